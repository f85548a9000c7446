//! What this session did to which files.
//!
//! Each path has a record of its own, so a look-up costs the same after ten thousand calls as after one. A record
//! that is missing or damaged only ever means that a file is taken for the user's.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use sha1::{Digest, Sha1};

use super::{Loss, Repository, Workspace, files, kinds, normalised};
use crate::digest;
use crate::store::{Durability, SessionFiles};

/// File times come from a clock that can lag by a few ticks.
const CLOCK_SLACK: Duration = Duration::from_millis(20);
/// How many paths one call may record as created or edited.
const MAX_RECORDS: usize = 2000;
/// How many of one call's moves, and of one move's files, are looked at one by one.
const MAX_MARKS: usize = 100;
const MAX_EDITED_BYTES: u64 = 16 << 20;

/// What a call that is about to run will do to a path.
#[derive(Debug, Clone, Copy)]
pub enum Touch<'a> {
    Write,
    MoveFrom(&'a Path),
    /// It gets a secret file's content.
    Secret,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
enum Record {
    /// Absent until then. What was born at or below the path since is the session's.
    Created { since: SystemTime },
    /// The user's file, moved here.
    Moved,
    /// The id that git gives the content that the first edit found.
    Edited { blob: String },
}

/// The few paths that are worth more than their names and places say.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct Marks {
    /// Unsaved work that was moved among scratch files or build output.
    unsaved: BTreeSet<PathBuf>,
    secret: BTreeSet<PathBuf>,
}

pub struct Journal {
    marks: OnceCell<Marks>,
    files: SessionFiles,
    folder: OnceCell<PathBuf>,
    is_empty: OnceCell<bool>,
    directories: RefCell<BTreeMap<OsString, Option<Record>>>,
}

impl Journal {
    pub fn new(files: SessionFiles) -> Self {
        Self {
            files,
            marks: OnceCell::new(),
            folder: OnceCell::new(),
            is_empty: OnceCell::new(),
            directories: RefCell::default(),
        }
    }

    fn marks(&self) -> &Marks {
        self.marks.get_or_init(|| self.files.store.read(self.files.name("marks")).ok().flatten().unwrap_or_default())
    }

    fn folder(&self) -> &Path {
        self.folder.get_or_init(|| self.files.name("files"))
    }

    fn name(&self, path: &Path) -> PathBuf {
        self.folder().join(digest::file_name(path.as_os_str().as_encoded_bytes()))
    }

    fn record(&self, path: &Path) -> Option<Record> {
        if *self.is_empty.get_or_init(|| !self.files.store.path(self.folder()).exists()) {
            return None;
        }
        // A record that cannot be read might have said that the file was moved here.
        self.files.store.read(self.name(path)).unwrap_or(Some(Record::Moved))
    }

    fn nearest_above(&self, path: &Path) -> Option<Record> {
        let mut known = self.directories.borrow_mut();
        path.ancestors()
            .skip(1)
            .find_map(|above| known.entry(above.into()).or_insert_with(|| self.record(above)).clone())
    }

    /// Since when `path` has been the session's own, if it is.
    fn owned_since(&self, path: &Path) -> Option<SystemTime> {
        let named = self.record(path);
        let Record::Created { since } = named.clone().or_else(|| self.nearest_above(path))? else { return None };
        let born = path.symlink_metadata().and_then(|file| file.created().or_else(|_| file.modified())).ok()?;
        // An older file in the session's directory was moved there by someone.
        (named.is_some() || born + CLOCK_SLACK >= since).then_some(since)
    }
}

impl Workspace {
    pub fn is_sessions_own(&self, path: &Path) -> bool {
        self.journal.as_ref().is_some_and(|journal| journal.owned_since(path).is_some())
    }

    /// Whether this session has copied a secret to `path`.
    pub fn holds_copied_secret(&self, path: &Path) -> bool {
        self.journal.as_ref().is_some_and(|journal| journal.marks().secret.contains(path))
    }

    /// The unsaved work at or below `path` that this session has moved to where it would look disposable.
    pub(super) fn displaced(&self, path: &Path) -> Vec<PathBuf> {
        let marked = self.journal.iter().flat_map(|journal| &journal.marks().unsaved);
        let inner = marked.filter_map(move |marked| {
            if path.starts_with(marked) { Some(path) } else { marked.starts_with(path).then_some(marked) }
        });
        inner.filter(|path| files::kind(path).is_some()).map(Into::into).collect()
    }

    /// What moving `source` to `path` would put among disposable files.
    fn displacing(&self, source: &Path, path: &Path) -> Vec<PathBuf> {
        let top = self.top_level(path);
        let is_output = |above: &Path| kinds::has_cache_name(above) || kinds::has_output_name(above);
        if !self.is_scratch(path)
            && !path.ancestors().take_while(|above| *above != top || above == &path).any(is_output)
        {
            return Vec::new();
        }
        match self.unsaved(&[(source, Loss::Delete)]).pop() {
            Some(Ok(lost)) if lost.len() <= MAX_MARKS => {
                lost.iter().filter_map(|file| Some(normalised(&path.join(file.strip_prefix(source).ok()?)))).collect()
            }
            _ => vec![path.into()],
        }
    }

    /// Whether git can bring back what `path` held before this session first edited it.
    pub(super) fn was_clean_at_first_edit(&self, path: &Path) -> bool {
        let Some(Record::Edited { blob }) = self.journal.as_ref().and_then(|journal| journal.record(path)) else {
            return false;
        };
        Repository::containing(path).is_some_and(|repository| self.git.has_object(&repository, &blob))
    }

    /// Notes what a call is about to do. Storage that fails here costs a needless pause later, never a refusal now.
    pub fn record<'a>(&self, touches: impl Iterator<Item = (&'a Path, Touch<'a>)>) {
        let Some(journal) = &self.journal else { return };
        let (mut written, mut moved_in) = (0, BTreeSet::<&Path>::new());
        let mut new = Marks::default();
        for (path, touch) in touches {
            let records = match touch {
                Touch::Write if written >= MAX_RECORDS || moved_in.contains(path) => continue,
                Touch::Write => Vec::from_iter(self.first_write(journal, path)),
                Touch::Secret => {
                    new.secret.insert(path.into());
                    continue;
                }
                Touch::MoveFrom(source) => {
                    if moved_in.len() < MAX_MARKS {
                        new.unsaved.extend(self.displacing(source, path));
                    }
                    let next = moved_in.range::<&Path, _>(source..).next();
                    let holds_moved = next.is_some_and(|inner| inner.starts_with(source));
                    moved_in.insert(path);
                    self.after_move(journal, source, path, holds_moved)
                }
            };
            written += records.len();
            for (path, record) in records {
                let _ = self.store.jot(journal.name(&path), &record);
            }
        }
        if new != Marks::default() {
            new.unsaved.extend(journal.marks().unsaved.iter().cloned());
            new.secret.extend(journal.marks().secret.iter().cloned());
            let _ = self.store.write(journal.files.name("marks"), &new, Durability::Cached);
        }
    }

    fn first_write(&self, journal: &Journal, path: &Path) -> Option<(PathBuf, Record)> {
        let recorded = journal.record(path);
        // The highest missing directory is made along with the file.
        if let Some(new) = path.ancestors().take_while(|path| files::kind(path).is_none()).last() {
            let is_covered = recorded.is_none() && new.parent().is_some_and(|parent| self.is_sessions_own(parent));
            return (!is_covered && !self.is_scratch(path))
                .then(|| (new.into(), Record::Created { since: SystemTime::now() }));
        }
        if recorded.is_some() || self.is_scratch(path) || self.is_sessions_own(path) {
            return None;
        }
        let content = files::read_bytes(path, MAX_EDITED_BYTES).ok()?;
        let blob = Sha1::new().chain_update(format!("blob {}\0", content.len())).chain_update(content).finalize();
        Some((path.into(), Record::Edited { blob: hex::encode(blob) }))
    }

    fn after_move(&self, journal: &Journal, source: &Path, path: &Path, holds_moved: bool) -> Vec<(PathBuf, Record)> {
        if self.is_scratch(path) {
            return Vec::new();
        }
        let since = journal.owned_since(source).filter(|_| !holds_moved);
        let is_new_text = files::kind(source).is_none() && !holds_moved;
        if is_new_text || (since.is_some() && !source.is_dir()) {
            return Vec::from_iter(self.first_write(journal, path));
        }
        // A directory of the session's may hold files that it moved there, so each of its own is named.
        let inside = since.and_then(|_| self.walk(source, |_, _| files::Visit::Take).ok()).unwrap_or_default();
        let own = inside.iter().filter_map(|file| {
            Some((path.join(file.strip_prefix(source).ok()?), Record::Created { since: journal.owned_since(file)? }))
        });
        let own: Vec<_> = own.collect();
        match since.filter(|_| !own.is_empty() && own.len() == inside.len()) {
            Some(since) => vec![(path.into(), Record::Created { since })],
            None => own.into_iter().take(MAX_RECORDS).chain([(path.into(), Record::Moved)]).collect(),
        }
    }
}
