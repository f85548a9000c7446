//! What the disk has answered about one call. Scripts ask the same things over and over.
//!
//! It is not the workspace's own, because a call is worked out afresh once a human has answered.

use std::cell::RefCell;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use foldhash::HashMap;

use crate::effects::value::Value;
use crate::shell::{self, Dialect, List, SyntaxError};
use crate::workspace::Workspace;
use crate::workspace::files::{self, Entry, FileKind, TooMany};

/// Shorter shell is parsed about as quickly as it is looked up, and a tree takes many times the memory of its text.
const KEPT_TREE_BYTES: std::ops::Range<usize> = 512..256 << 10;
const MAX_KEPT_TREES: usize = 64;

/// Keyed by bytes, which hash and compare many times faster than paths do.
type Answers<T> = RefCell<HashMap<OsString, T>>;
type Tree = Rc<(List, Option<SyntaxError>)>;

pub struct Disk<'w> {
    pub workspace: &'w Workspace,
    kinds: Answers<Option<FileKind>>,
    listings: Answers<Result<Rc<[Entry]>, TooMany>>,
    programs: Answers<Option<PathBuf>>,
    scripts: Answers<Result<Value, Rc<io::Error>>>,
    trees: RefCell<Vec<(Value, Dialect, Tree)>>,
}

fn once<T: Clone>(answers: &Answers<T>, question: &Path, ask: impl FnOnce() -> T) -> T {
    let mut answers = answers.borrow_mut();
    match answers.get(question.as_os_str()) {
        Some(answer) => answer.clone(),
        None => answers.entry(question.into()).or_insert_with(ask).clone(),
    }
}

/// A file's text, as something to run. Other encodings, such as UTF-16, have zero bytes from the start.
pub(super) fn text_at(path: &Path) -> io::Result<String> {
    let text = files::read_text(path)?;
    if text.bytes().take(16).filter(|&byte| byte == 0).count() > 2 {
        return Err(io::Error::other("not UTF-8 text"));
    }
    Ok(text)
}

impl<'w> Disk<'w> {
    pub fn of(workspace: &'w Workspace) -> Self {
        let (kinds, listings, programs, scripts, trees) = Default::default();
        Self { workspace, kinds, listings, programs, scripts, trees }
    }

    pub(super) fn kind(&self, path: &Path) -> Option<FileKind> {
        once(&self.kinds, path, || self.workspace.kind(path))
    }

    pub(super) fn list(&self, directory: &Path) -> Result<Rc<[Entry]>, TooMany> {
        once(&self.listings, directory, || self.workspace.list(directory))
    }

    pub(super) fn on_path(&self, program: &str) -> Option<PathBuf> {
        once(&self.programs, program.as_ref(), || crate::dirs::on_path(program))
    }

    pub(super) fn script(&self, path: &Path) -> Result<Value, Rc<io::Error>> {
        once(&self.scripts, path, || Ok(text_at(path)?.into()))
    }

    /// The commands up to the first error, and that error.
    pub(super) fn parse(&self, code: &Value, dialect: Dialect) -> Tree {
        let parse = || Rc::new(shell::parse_up_to_error(code, dialect));
        if !KEPT_TREE_BYTES.contains(&code.len()) {
            return parse();
        }
        let mut trees = self.trees.borrow_mut();
        if let Some((.., tree)) = trees.iter().find(|(text, own, _)| *own == dialect && **text == **code) {
            return Rc::clone(tree);
        }
        let tree = parse();
        if trees.len() < MAX_KEPT_TREES {
            trees.push((code.clone(), dialect, Rc::clone(&tree)));
        }
        tree
    }
}
