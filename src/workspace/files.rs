//! Reading files and directories without ever blocking, and within limits.

use std::ffi::OsString;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::{Workspace, ancestors};
pub use crate::regular_file::{open, read_bytes};

/// How many files one directory tree is resolved into. Past it, the directory stands for them.
pub const MAX_FILES: usize = 200_000;
/// How many directory entries one call may look at in all.
pub const MAX_ENTRIES: usize = 1_000_000;
/// The largest script, policy or settings file that is read.
pub const MAX_TEXT_BYTES: u64 = 4 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TooMany;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum FileKind {
    File,
    Directory,
    Link,
    Special,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    pub name: OsString,
    pub kind: FileKind,
}

/// What a walk does with an entry.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Visit {
    /// Keep a file, or enter a directory.
    Take,
    Skip,
}

impl From<std::fs::FileType> for FileKind {
    fn from(kind: std::fs::FileType) -> Self {
        match () {
            () if kind.is_dir() => Self::Directory,
            () if kind.is_file() => Self::File,
            () if kind.is_symlink() => Self::Link,
            () => Self::Special,
        }
    }
}

/// What is at `path` itself, if anything.
pub fn kind(path: &Path) -> Option<FileKind> {
    path.symlink_metadata().ok().map(|file| file.file_type().into())
}

/// Whether `path` may hold files that cannot be seen without sudo.
pub fn is_hidden_from_us(path: &Path) -> bool {
    std::fs::read_dir(path).is_err_and(|error| error.kind() == ErrorKind::PermissionDenied)
}

/// The first bytes of a file, or none if it cannot be read.
pub fn head(path: &Path, most: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    let _ = open(path).and_then(|(file, _)| file.take(most).read_to_end(&mut bytes));
    bytes
}

pub fn read_text(path: &Path) -> io::Result<String> {
    Ok(text_of(&read_bytes(path, MAX_TEXT_BYTES)?))
}

pub fn have_same_content(a: &Path, b: &Path) -> bool {
    let length = |path: &Path| path.metadata().ok().map(|file| file.len());
    let content = |path| read_bytes(path, MAX_TEXT_BYTES).ok();
    length(a) == length(b) && content(a).is_some_and(|a| Some(a) == content(b))
}

pub fn text_of(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').into()
}

impl Workspace {
    /// What is at `path` itself. A file that has been listed costs no system call.
    pub fn kind(&self, path: &Path) -> Option<FileKind> {
        self.listed_kind(path).or_else(|| kind(path))
    }

    pub(super) fn listed_kind(&self, path: &Path) -> Option<FileKind> {
        let listings = self.listings.borrow();
        let (entries, name) = (listings.get(ancestors(path).nth(1)?.as_os_str())?, path.file_name()?);
        Some(entries[entries.binary_search_by(|entry| (*entry.name).cmp(name)).ok()?].kind)
    }

    /// A directory's entries, sorted. One that cannot be read has none.
    pub fn list(&self, directory: &Path) -> Result<Rc<[Entry]>, TooMany> {
        let most = self.entries_left.get().min(MAX_FILES);
        let entries = std::fs::read_dir(directory).into_iter().flatten().flatten().take(most + 1);
        let entry =
            |entry: std::fs::DirEntry| Some(Entry { kind: entry.file_type().ok()?.into(), name: entry.file_name() });
        let mut entries: Vec<_> = entries.filter_map(entry).collect();
        self.entries_left.set(self.entries_left.get().saturating_sub(entries.len()));
        if entries.len() > most {
            return Err(TooMany);
        }
        entries.sort_unstable();
        let entries = Rc::from(entries);
        self.listings.borrow_mut().insert(directory.into(), Rc::clone(&entries));
        Ok(entries)
    }

    /// The files at or below `root` that `visit` takes. Links are not followed.
    /// A link counts as a file, and so does a directory that cannot be read.
    pub fn walk(&self, root: &Path, mut visit: impl FnMut(&Path, FileKind) -> Visit) -> Result<Vec<PathBuf>, TooMany> {
        let mut found = Vec::new();
        let mut waiting = Vec::from_iter(self.kind(root).map(|kind| (root.to_path_buf(), kind)));
        while let Some((path, kind)) = waiting.pop() {
            match (visit(&path, kind), kind) {
                (Visit::Skip, _) => {}
                (Visit::Take, FileKind::Directory) => {
                    let entries = self.list(&path)?;
                    found.extend((entries.is_empty() && is_hidden_from_us(&path)).then(|| path.clone()));
                    waiting.extend(entries.iter().rev().map(|entry| (path.join(&entry.name), entry.kind)));
                }
                (Visit::Take, _) if found.len() == MAX_FILES => return Err(TooMany),
                (Visit::Take, _) => found.push(path),
            }
        }
        Ok(found)
    }
}
