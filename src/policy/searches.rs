//! Which files a recursive search would print lines of.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::effects::Search;
use crate::workspace::{Workspace, files};

/// Whether the search looks into this directory.
pub fn enters(search: &Search, directory: &Path) -> bool {
    search.enters(&directory.file_name().unwrap_or_default().to_string_lossy())
}

/// Those of `files`, all below `root`, that it would print a line of. Git is asked last, as it is seldom needed.
pub fn printed(
    search: &Search,
    root: &Path,
    mut files: Vec<PathBuf>,
    workspace: &Workspace,
    picks: fn(&Search, &str) -> bool,
) -> Vec<PathBuf> {
    let is_picked = |file: &Path| files::read_text(file).map_or(search.matcher.is_known(), |text| picks(search, &text));
    files.retain(|file| search.takes_in(file.trim_prefix(root)) && is_picked(file));
    if search.skips_untracked {
        let untracked = workspace.untracked_among(files.clone());
        files.retain(|file| !untracked.contains(file));
    } else if search.skips_ignored {
        let ignored = workspace.ignored(files.clone());
        files.retain(|file| !ignored.contains(file));
    }
    files
}

/// The secret files below a directory, less those in the directories that a search leaves out. A script may search
/// one tree many times.
#[derive(Default)]
pub struct Secrets<'e>(BTreeMap<(&'e Path, &'e [String]), Vec<PathBuf>>);

impl<'e> Secrets<'e> {
    pub fn printed_by(&mut self, search: &'e Search, root: &'e Path, workspace: &Workspace) -> Vec<PathBuf> {
        let find = || workspace.secrets_below(root, |directory| enters(search, directory));
        let candidates = self.0.entry((root, &search.except)).or_insert_with(find).clone();
        let mut found = printed(search, root, candidates, workspace, Search::reveals);
        found.retain(|file| !workspace.history.is_literal(file, workspace));
        found
    }
}
