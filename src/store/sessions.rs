//! Each session's own folder, and the small facts kept in it.

use std::fs::OpenOptions;
use std::path::PathBuf;

use super::{Store, open};
use crate::digest;

#[derive(Debug, Clone)]
pub struct SessionFiles {
    pub store: Store,
    session: String,
}

impl SessionFiles {
    pub const FOLDER: &str = "sessions";

    pub fn new(store: &Store, session: &str) -> Self {
        Self { store: store.clone(), session: session.into() }
    }

    /// The name, in the store, of one of this session's records.
    pub fn name(&self, record: &str) -> PathBuf {
        [Self::FOLDER, &digest::file_name(&self.session), record].iter().collect()
    }

    pub fn has(&self, fact: &str) -> bool {
        self.store.path(self.name(&digest::file_name(fact))).exists()
    }

    /// Notes a fact, and says whether it is new. A fact that cannot be stored stays new.
    pub fn note(&self, fact: &str) -> bool {
        let is_new = !self.has(fact);
        if is_new {
            let _ = self.store.jot(self.name(&digest::file_name(fact)), &());
        }
        is_new
    }

    /// Takes a note away, and says whether it was there.
    pub fn forget(&self, fact: &str) -> bool {
        std::fs::remove_file(self.store.path(self.name(&digest::file_name(fact)))).is_ok()
    }

    /// Sets a flag, and says whether that changed it. It is a file's length, which costs less to change than making and
    /// removing a file does.
    pub fn set(&self, flag: &str, is_on: bool) -> bool {
        let path = self.store.path(self.name(&digest::file_name(flag)));
        let was_on = path.metadata().is_ok_and(|file| file.len() > 0);
        was_on != is_on
            && open(&path, OpenOptions::new().write(true)).and_then(|file| file.set_len(is_on.into())).is_ok()
    }

    /// Records that this is a sub-agent of `root`, where the human answers.
    pub fn belongs_to(&self, root: &str) {
        if self.root().as_deref() != Some(root) {
            let _ = self.store.jot(self.name("root"), &root);
        }
    }

    pub fn root(&self) -> Option<String> {
        self.store.read(self.name("root")).ok().flatten()
    }
}
