//! Why git gave no answer, kept so that `status` can say whether that is still so.

use std::path::Path;
use std::process::Output;

use serde::{Deserialize, Serialize};

use super::{Git, PATIENCE, Scope};
use crate::workspace::{Repository, Workspace};

const RECORD: &str = "git-failure";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Failure {
    pub(super) root: String,
    pub(super) why: String,
}

impl Failure {
    pub fn describe(&self, workspace: &Workspace) -> String {
        format!("Git failed in {} ({})", workspace.show_in_full(self.root.as_ref()), self.why)
    }
}

/// Git's first error. It may follow warnings, and be followed by advice.
pub(super) fn complaint(output: &Output) -> String {
    let text = String::from_utf8_lossy(&output.stderr);
    let error = text.lines().find_map(|line| line.strip_prefix("fatal: ").or(line.strip_prefix("error: ")));
    let line = error.or(text.lines().next()).map_or_else(|| output.status.to_string(), crate::mask::text);
    crate::text::shortened(&line, 300).into()
}

impl Workspace {
    pub fn note_git_failure(&self) {
        if let Some(failure) = self.git.failure() {
            let _ = self.store.jot(RECORD, failure);
        }
    }

    /// How git fails now, in the project and wherever it last failed a call.
    pub fn git_failures(&self) -> Vec<Failure> {
        let last: Option<Failure> = self.store.read(RECORD).ok().flatten();
        let mut roots =
            Vec::from_iter([self.project()].into_iter().chain(last.iter().map(|last| Path::new(&last.root))));
        roots.dedup();
        let try_in = |repository: Repository| {
            let git = Git::with_patience(PATIENCE);
            // It reads the configuration, `HEAD` and the index, and looks at one file.
            let _ = git.status(&repository, Scope::Paths(&[repository.root.join(".gitignore")]));
            git.failure().cloned()
        };
        roots.into_iter().filter_map(Repository::at).filter_map(try_in).collect()
    }
}
