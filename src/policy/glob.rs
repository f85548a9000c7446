//! A rule's path pattern, and finding the files that it matches.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use crate::text::has_wildcard;
use crate::workspace::files::{FileKind, TooMany, Visit};
use crate::workspace::{Workspace, normalised};

/// Matching tries each choice of each pair of braces in turn.
const MAX_BRACES: usize = 6;

pub struct PathGlob {
    /// The leading names that have no wildcard. It is relative only in a policy that has no folder of its own.
    base: PathBuf,
    /// What must match below `base`. When it is empty, `base` and everything below it match.
    rest: String,
    real_base: OnceCell<PathBuf>,
}

impl PathGlob {
    pub fn parse(text: &str, root: Option<&Path>, home: &Path) -> Result<Self, &'static str> {
        let text = text.trim();
        match () {
            () if text.is_empty() => return Err("is empty"),
            () if text.starts_with('!') => return Err("cannot be negated: write an `allow` rule for the exception"),
            () if text.contains('\\') && !text.contains('/') => {
                return Err("has a backslash: separate folders with `/`");
            }
            () if text.contains(", ") => return Err("looks like several patterns: quote each one"),
            () if text.starts_with('$') => return Err("cannot use variables: start it with `~/` or `/`"),
            () if text.matches('{').count() > MAX_BRACES || text.len() > 1024 || fast_glob::validate(text).is_err() => {
                return Err("is not a valid glob");
            }
            () => {}
        }
        let first = text.strip_prefix('/').and_then(|text| text.split('/').next()).unwrap_or_default();
        if root.is_some_and(|root| root.join(first).exists()) && !Path::new("/").join(first).exists() {
            return Err("starts at the root of the file system: leave out the `/` to start in the project");
        }
        let (mut base, inside) = match (text.strip_prefix("~/"), text.starts_with('/')) {
            (Some(inside), _) => (home.into(), inside),
            (None, true) => (PathBuf::from("/"), text),
            // With no folder of its own, a policy's "anywhere" does not stop at the edge of a repository.
            (None, false) if root.is_none() && text.starts_with("**/") => (PathBuf::from("/"), text),
            (None, false) => (root.map_or_default(PathBuf::from), text),
        };
        let mut names = inside.split('/').filter(|name| !matches!(*name, "" | ".")).peekable();
        base.extend(std::iter::from_fn(|| names.next_if(|name| !has_wildcard(name))));
        let mut rest = names.collect::<Vec<_>>().join("/");
        // A pattern that ends in a plain name or a slash names a folder too, and so what is in it.
        if !rest.is_empty() && (text.ends_with('/') || !has_wildcard(rest.rsplit('/').next().unwrap_or_default())) {
            rest += "{,/**}";
        }
        let base = if inside.contains("..") && base.is_absolute() { normalised(&base) } else { base };
        Ok(Self { base, rest: if rest == "**" { String::new() } else { rest }, real_base: OnceCell::new() })
    }

    pub fn is_anchored(&self) -> bool {
        self.base.is_absolute()
    }

    /// Where the base is for a path whose repository starts at `top`, as it is spelled and as it really is.
    pub fn bases(&self, top: &Path, workspace: &Workspace) -> [std::borrow::Cow<'_, Path>; 2] {
        match self.is_anchored() {
            true => [self.base.as_path().into(), self.real_base.get_or_init(|| workspace.real(&self.base)).into()],
            false => [top.join(&self.base).into(), workspace.real(&top.join(&self.base)).into()],
        }
    }

    pub fn matches(&self, base: &Path, path: &Path, workspace: &Workspace) -> bool {
        let (base, text) = (base.as_os_str().as_encoded_bytes(), path.as_os_str().as_encoded_bytes());
        if matches_below(base, self.rest.as_bytes(), text) {
            return true;
        }
        let is_near = !text.is_ascii() || text.get(..base.len()).is_some_and(|start| start.eq_ignore_ascii_case(base));
        let fold = |bytes| unicase::UniCase::new(String::from_utf8_lossy(bytes)).to_folded_case();
        is_near
            && matches_below(fold(base).as_bytes(), fold(self.rest.as_bytes()).as_bytes(), fold(text).as_bytes())
            && workspace.ignores_case(path)
    }

    /// The matching files below the directory `path`, as they are laid out in `model`, which is `path` itself or what
    /// is copied to it. `reaches` is asked about each file and directory there.
    pub fn files_below(
        &self,
        base: &Path,
        [path, model]: [&Path; 2],
        workspace: &Workspace,
        reaches: impl Fn(&Path, FileKind) -> bool,
    ) -> Result<Vec<PathBuf>, TooMany> {
        let start = match () {
            () if base.starts_with(path) => base,
            () if path.starts_with(base) => path,
            () => return Ok(Vec::new()),
        };
        let rebase = |file: &Path, from: &Path, to: &Path| normalised(&to.join(file.trim_prefix(from)));
        let found = workspace.walk(&rebase(start, path, model), |file, kind| {
            let is_wanted = kind == FileKind::Directory
                || self.rest.is_empty()
                || self.matches(base, &rebase(file, model, path), workspace);
            if is_wanted && reaches(file, kind) { Visit::Take } else { Visit::Skip }
        })?;
        Ok(if model == path { found } else { found.iter().map(|file| rebase(file, model, path)).collect() })
    }
}

fn matches_below(base: &[u8], rest: &[u8], path: &[u8]) -> bool {
    match path.strip_prefix(base.trim_suffix(b"/")) {
        Some([]) => rest.is_empty(),
        Some([b'/', below @ ..]) => rest.is_empty() || fast_glob::glob_match(rest, below),
        _ => false,
    }
}
