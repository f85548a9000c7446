//! Copies of unsaved work, whose work each file is, and bringing back what was lost.
//!
//! Hooks and a background scan note calls and sightings of files in a project's [`journal`]. The [`record`] that those
//! add up to says who changed what, and which kept content has gone. Nothing here deletes a file of the user's, or
//! changes git's index or refs.

mod authorship;
pub mod background;
mod before;
mod blobs;
mod calls;
mod claim;
mod fold;
mod journal;
mod keeper;
pub mod losses;
mod marks;
mod notice;
mod place;
mod record;
pub mod restore;
mod scan;
mod sweep;
mod turns;
mod version;

use std::path::PathBuf;

pub use authorship::Authorship;
pub use before::Prepared;
pub use keeper::Gap;
pub use record::{How, Loss};
pub use turns::went_on;

use crate::store::PRIVATE;
use crate::workspace::Workspace;

/// The store, as seen from one project.
pub struct Copies<'w> {
    workspace: &'w Workspace,
    folder: PathBuf,
    blobs: blobs::Blobs,
    journal: journal::Journal,
}

impl<'w> Copies<'w> {
    pub fn of(workspace: &'w Workspace) -> Self {
        let folder = workspace.store.path(PRIVATE).join("copies");
        let project = crate::digest::file_name(workspace.project().as_os_str().as_encoded_bytes());
        let journal = journal::Journal { folder: folder.join("projects").join(project) };
        Self { workspace, blobs: blobs::Blobs(folder.join("blobs")), journal, folder }
    }

    /// Every project's journal.
    fn journals(&self) -> Vec<journal::Journal> {
        let folders = std::fs::read_dir(self.folder.join("projects")).into_iter().flatten().flatten();
        folders.map(|folder| journal::Journal { folder: folder.path() }).collect()
    }

    /// What has no copy in this project, and why.
    pub fn gaps(&self) -> Vec<String> {
        self.journal.recent().gaps
    }

    pub fn is_kept(&self, loss: &Loss) -> bool {
        loss.version.content.as_ref().is_some_and(|content| self.blobs.may_have(content))
    }
}
