//! Resolving paths as the kernel would, including ones that do not exist yet.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use unicase::UniCase;

use super::Workspace;
use super::files::FileKind;

/// As many links as Linux follows for one path.
const MAX_LINKS: u32 = 40;

/// Whether a link in the last component is followed (`cat`) or is itself the file (`rm`).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Last {
    Follow,
    Keep,
}

/// An absolute path with `.` and `..` removed by spelling alone, as `cd` does.
pub fn normalised(path: &Path) -> PathBuf {
    let mut clean = PathBuf::with_capacity(path.as_os_str().len());
    for component in path.components() {
        match component {
            Component::ParentDir => drop(clean.pop()),
            Component::CurDir => {}
            _ => clean.push(component),
        }
    }
    clean
}

/// `Path::starts_with` for resolved paths. It compares bytes, which matters when a call touches 100,000 files.
pub fn is_within(path: impl AsRef<Path>, base: impl AsRef<Path>) -> bool {
    let (path, base) = (path.as_ref().as_os_str().as_encoded_bytes(), base.as_ref().as_os_str().as_encoded_bytes());
    matches!(path.strip_prefix(base.trim_suffix(b"/")), Some([] | [b'/', ..]))
}

/// `Path::ancestors` for a resolved path, which needs no parsing.
pub fn ancestors(path: &Path) -> impl Iterator<Item = &Path> {
    let bytes = path.as_os_str().as_bytes();
    let ends = (0..bytes.len()).rev().filter(|&at| bytes[at] == b'/' && bytes.len() > 1);
    std::iter::once(path).chain(ends.map(|end| Path::new(OsStr::from_bytes(&bytes[..end.max(1)]))))
}

impl Workspace {
    /// An absolute path with every link followed.
    pub fn real(&self, path: &Path) -> PathBuf {
        self.real_directory(path, &mut { MAX_LINKS })
    }

    pub fn resolve(&self, path: &Path, last: Last) -> PathBuf {
        self.resolve_within(path, last, &mut { MAX_LINKS })
    }

    fn resolve_within(&self, path: &Path, last: Last, links: &mut u32) -> PathBuf {
        let Some(parent) = path.parent() else { return path.into() };
        let mut resolved = self.real_directory(parent, links);
        let Some(name) = path.file_name() else {
            resolved.pop();
            return resolved;
        };
        // Git, the rules and the guard all know a file by the name that its directory lists.
        if *self.folds_case.get_or_init(|| self.ignores_case(&self.dirs.home)) && !self.dirs.home.starts_with(path) {
            resolved = self.join_as_listed(&resolved, name);
        } else {
            resolved.push(name);
        }
        let may_be_link = || self.listed_kind(&resolved).is_none_or(|kind| kind == FileKind::Link);
        match (last == Last::Follow && *links > 0 && may_be_link()).then(|| resolved.read_link()) {
            // The links in /dev and /proc describe this process, not the one that will run.
            Some(Ok(target)) if !resolved.starts_with("/dev") && !resolved.starts_with("/proc") => {
                *links -= 1;
                resolved.pop();
                self.resolve_within(&resolved.join(target), last, links)
            }
            _ => resolved,
        }
    }

    fn real_directory(&self, path: &Path, links: &mut u32) -> PathBuf {
        if let Some(known) = self.real_directories.borrow().get(path.as_os_str()) {
            return known.clone();
        }
        // No system call takes a longer path, and recursing through one could exhaust the stack.
        if path.as_os_str().len() > libc::PATH_MAX as usize {
            return normalised(path);
        }
        let real = self.resolve_within(path, Last::Follow, links);
        self.real_directories.borrow_mut().insert(path.into(), real.clone());
        real
    }

    /// Whether the file system that holds `path` takes `A` and `a` for the same name.
    pub fn ignores_case(&self, path: &Path) -> bool {
        let identity = |path: &Path| path.symlink_metadata().ok().map(|file| (file.dev(), file.ino()));
        let swap = |c: char| if c.is_ascii_lowercase() { c.to_ascii_uppercase() } else { c.to_ascii_lowercase() };
        let probe = |existing: &Path| {
            let name =
                existing.file_name()?.to_str().filter(|name| name.contains(|c: char| c.is_ascii_alphabetic()))?;
            let swapped = existing.with_file_name(name.chars().map(swap).collect::<String>());
            Some(Some(identity(existing)?) == identity(&swapped))
        };
        path.ancestors().find_map(probe).unwrap_or(false)
    }

    /// `path` with each name as the directory lists it, which is how git knows it.
    pub fn as_listed(&self, path: &Path) -> PathBuf {
        path.iter().fold(PathBuf::new(), |parent, name| self.join_as_listed(&parent, name))
    }

    fn join_as_listed(&self, parent: &Path, name: &OsStr) -> PathBuf {
        let path = parent.join(name);
        if self.kind(&path).is_none() {
            return path;
        }
        if !self.listings.borrow().contains_key(parent.as_os_str()) {
            let _ = self.list(parent);
        }
        let (listings, wanted) = (self.listings.borrow(), UniCase::new(name.to_string_lossy()));
        let entries = listings.get(parent.as_os_str()).map_or(&[][..], |entries| entries);
        if entries.binary_search_by(|entry| (*entry.name).cmp(name)).is_ok() {
            return path;
        }
        let alike = entries.iter().find(|entry| UniCase::new(entry.name.to_string_lossy()) == wanted);
        alike.map_or(path, |entry| parent.join(&entry.name))
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    #[test]
    fn ancestors_are_those_that_the_standard_library_gives() {
        for path in ["/", "/a", "/a/é b/c.d"].map(Path::new) {
            assert!(super::ancestors(path).eq(path.ancestors()), "{path:?}");
        }
    }
}
