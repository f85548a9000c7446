//! A session's note of what git said of its configuration. Starting git costs more than all the rest of a refusal.
//!
//! The note holds while git, and every file that git read or would have read, is as it was.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::Repository;
use super::settings::{Listed, Settings};
use crate::digest::Hasher;
use crate::dirs::absolute_variable;
use crate::regular_file::Edition;
use crate::store::SessionFiles;

/// Some file systems count whole seconds, so a file that is younger than this could change again unnoticed.
const SETTLED: Duration = Duration::from_millis(1100);

#[derive(Serialize, Deserialize)]
struct Note {
    files: Vec<(PathBuf, Option<Edition>)>,
    settings: Settings,
}

pub(super) struct Remembered<'a> {
    session: &'a SessionFiles,
    name: PathBuf,
    /// Git itself, and where it looks. It names only the files that it finds settings in.
    usual: Vec<PathBuf>,
}

impl<'a> Remembered<'a> {
    pub fn of(repository: &Repository, git: &Path, session: &'a SessionFiles) -> Option<Self> {
        let home = absolute_variable("HOME")?;
        let usual = vec![
            git.into(),
            git.parent()?.with_file_name("etc/gitconfig"),
            "/etc/gitconfig".into(),
            absolute_variable("XDG_CONFIG_HOME").unwrap_or(home.join(".config")).join("git/config"),
            home.join(".gitconfig"),
            repository.common_directory().join("config"),
            repository.git_directory.join("config.worktree"),
        ];
        let identity = Hasher::default().list(usual.iter().map(|file| file.as_os_str().as_encoded_bytes())).hex();
        Some(Self { session, name: session.name(&identity), usual })
    }

    pub fn recall(&self) -> Option<Settings> {
        let note: Note = self.session.store.read(&self.name).ok()??;
        note.files.iter().all(|(file, edition)| Edition::of(file) == *edition).then_some(note.settings)
    }

    /// Notes what git listed when it was asked at `asked`, unless that may not hold or has a secret in it.
    pub fn note(self, listed: &[Listed], settings: &Settings, asked: SystemTime) {
        if listed.iter().any(Listed::depends_on_the_branch) || settings.hold_a_secret() {
            return;
        }
        let read = listed.iter().filter_map(|setting| setting.file.clone());
        let files: BTreeSet<_> = read.chain(listed.iter().filter_map(Listed::included)).chain(self.usual).collect();
        let files: Vec<_> = files.into_iter().map(|file| (file.clone(), Edition::of(&file))).collect();
        if files.iter().flat_map(|(_, edition)| edition).all(|edition| edition.changed + SETTLED < asked) {
            let _ = self.session.store.jot(self.name, &Note { files, settings: settings.clone() });
        }
    }
}
