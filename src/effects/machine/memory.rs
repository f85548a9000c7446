//! What earlier parts of a call have done, other than to files, that changes what later parts would lose.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use crate::effects::value::Value;

#[derive(Clone, Default)]
pub struct Memory {
    /// The address of the last download.
    pub download: String,
    /// A repository that the call has made.
    pub repository: Option<PathBuf>,
    /// The local path that it was cloned from.
    pub cloned_from: Option<String>,
    /// The branch that the call has switched to.
    pub branch: Option<String>,
    /// The remotes that the call has added, with their addresses.
    pub remotes: BTreeMap<String, String>,
    pub added: Places,
    pub stashed: Places,
    /// The files whose staged content the call has taken out of the index, so that only the work tree has it.
    pub unstaged: Vec<PathBuf>,
    pub dropped_branches: BTreeSet<String>,
    /// The paths that git last printed a diff or an archive of.
    pub shown: Vec<Value>,
    /// What the call has given `git config`, each as `NAME=VALUE`.
    pub git_settings: Vec<String>,
    /// Where the call has moved the branch to, leaving the changes of its commits in the work tree.
    pub rewound_to: Option<Value>,
    pub in_chain: InChain,
}

/// What commands that may fail have done. It is known only for as long as `&&` says that they succeeded.
#[derive(Clone, Default)]
pub struct InChain {
    pub committed: Places,
    /// Branches that were merged or pushed, and so are not the only place for their commits.
    pub kept_branches: BTreeSet<String>,
    pub applied_stash: Option<usize>,
}

/// Paths, each with how much of what is below it git has taken.
pub type Places = BTreeMap<PathBuf, Saved>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Saved {
    Tracked,
    Untracked,
    Ignored,
}
