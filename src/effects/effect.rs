//! The vocabulary that rules are written in.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::{Hazard, Origin, Run, Search};

#[derive(Debug)]
pub struct Effect {
    pub kind: Kind,
    pub origin: Origin,
    /// Where, in the call's own text, the command that leads to it starts.
    pub typed_at: usize,
    /// For a hazard, the directory on this machine that it belongs to, if there is one.
    pub directory: Option<Rc<Path>>,
}

#[derive(Debug)]
pub enum Kind {
    Run(Rc<Run>),
    Read(Location),
    /// Prints matching lines from the files below a directory.
    Search(Location, Rc<Search>),
    /// A secret file's content reaches somewhere.
    Expose(Location, Sink),
    Change(Box<Change>),
    /// The tool call itself: its name and input.
    Tool,
    /// Changes this branch on a remote. A `*` or a `…` in its name stands for any text.
    Push(String),
    Hazard(Hazard, String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sink {
    Model,
    Commit,
    Network,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Location {
    /// Absolute, with links resolved as the program would resolve them.
    pub path: PathBuf,
    /// The path as it was spelled, if it goes through a link.
    pub alias: Option<PathBuf>,
    /// False when only the start of the name is known, and this is something that it might be.
    pub is_certain: bool,
}

#[derive(Debug, Clone)]
pub struct Change {
    pub at: Location,
    pub verb: Verb,
    pub extent: Extent,
    /// The file, as it is on disk before the call, whose content is there when the change happens.
    pub at_stake: Option<PathBuf>,
    /// What earlier parts of the call have already taken out of `at_stake`.
    pub spared: Vec<PathBuf>,
    pub moved_from: Option<PathBuf>,
    /// The file on disk whose content it gets.
    pub copy_of: Option<PathBuf>,
    pub holds_secret: bool,
    /// It is part of a sweep of the whole work tree, so the call does not name it.
    pub is_swept: bool,
    /// Nothing is there before it.
    pub is_new: bool,
    /// The text that is written, as far as it is known.
    pub text: Option<Rc<String>>,
    /// The text that an edit takes out.
    pub old_text: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verb {
    /// Makes something where nothing is lost.
    Create,
    MakeDirectory,
    /// Changes a file and keeps its content: appending, patching, formatting.
    Edit,
    /// Replaces the content from the shell.
    Overwrite,
    /// Replaces the content through an agent's own file tool.
    Replace,
    /// Truncates or shreds.
    Empty,
    /// Git drops edits that it has reported.
    Discard,
    /// Is replaced with a version from git.
    Revert,
    Permissions,
    Remove,
    /// Git removes a file that it does not track.
    Clean,
    MoveAway,
}

/// Which files a change to a path reaches.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Extent {
    Itself,
    /// Everything that is below it now.
    Tree,
    /// The files below it that have one of these extensions.
    Typed(&'static str),
    /// A file below it for each file below this other directory.
    Like(PathBuf),
}

impl Verb {
    pub fn deletes(self) -> bool {
        matches!(self, Self::Remove | Self::Clean | Self::MoveAway)
    }

    fn replaces(self) -> bool {
        matches!(self, Self::Overwrite | Self::Replace | Self::Empty | Self::Revert)
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Create | Self::MakeDirectory | Self::Edit => "write",
            Self::Overwrite | Self::Replace => "overwrite",
            Self::Empty => "empty",
            Self::Discard | Self::Revert => "discard",
            Self::Permissions => "chmod",
            Self::Remove | Self::Clean => "delete",
            Self::MoveAway => "move",
        }
    }
}

impl Sink {
    pub fn label(self) -> &'static str {
        match self {
            Self::Model => "reveal",
            Self::Commit => "commit",
            Self::Network => "send",
        }
    }
}

impl Location {
    pub fn of(path: PathBuf) -> Self {
        Self { path, alias: None, is_certain: true }
    }

    pub fn spellings(&self) -> impl Iterator<Item = &Path> {
        std::iter::once(self.path.as_path()).chain(self.alias.as_deref())
    }
}

impl Effect {
    pub fn location(&self) -> Option<&Location> {
        match &self.kind {
            Kind::Read(at) | Kind::Search(at, _) | Kind::Expose(at, _) => Some(at),
            Kind::Change(change) => Some(&change.at),
            Kind::Run(_) | Kind::Tool | Kind::Push(_) | Kind::Hazard(..) => None,
        }
    }

    /// One word for what happens, as a refusal shows it.
    pub fn label(&self) -> &'static str {
        match &self.kind {
            Kind::Run(_) => "run",
            Kind::Read(_) => "read",
            Kind::Search(..) => "search",
            Kind::Push(_) => "push",
            Kind::Expose(_, sink) => sink.label(),
            Kind::Change(change) if change.is_new && change.verb.replaces() => Verb::Create.label(),
            Kind::Change(change) => change.verb.label(),
            Kind::Tool => "tool",
            Kind::Hazard(hazard, _) => hazard.label(),
        }
    }
}
