//! What the workspace cannot tell from the disk alone: what this session has done to it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{Repository, Workspace};

/// How a file is the session's own work.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Own {
    /// A call named it as new.
    Named,
    /// A call made it, or edited it from what git has.
    Made,
    /// Only the changes since the user's unsaved version are, and this file holds that version.
    EditsOf(PathBuf),
}

/// By default nothing is known, and so everything is the user's.
pub trait History {
    fn own(&self, _files: &[&Path], _: &Workspace) -> BTreeMap<PathBuf, Own> {
        BTreeMap::new()
    }

    fn is_own_repository(&self, _: &Repository, _: &Workspace) -> bool {
        false
    }

    /// Whether the session made this file, from text that the model has already seen.
    fn is_literal(&self, _file: &Path, _: &Workspace) -> bool {
        false
    }

    fn holds_copied_secret(&self, _file: &Path, _: &Workspace) -> bool {
        false
    }

    /// The unsaved work at or below a path that the session has moved to where it looks disposable.
    fn displaced(&self, _path: &Path, _: &Workspace) -> Vec<PathBuf> {
        Vec::new()
    }

    /// The files that `allowit undo WORD` would write.
    fn restored_by(&self, _word: &str, _cwd: &Path, _: &Workspace) -> Vec<PathBuf> {
        Vec::new()
    }
}

pub(super) struct Unknown;

impl History for Unknown {}
