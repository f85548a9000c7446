//! Making copies within the limits.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::record::Worth;
use super::version::{Stamp, Version};
use super::{Copies, sweep};
use crate::policy::{AtRisk, Policy};
use crate::store;
use crate::workspace::files::{TooMany, Visit};

pub const MAX_FILE_BYTES: u64 = 32 << 20;
pub const MAX_LOSS_FILES: usize = 20_000;
pub const MAX_LOSS_BYTES: u64 = 512 << 20;
const MIN_FREE_BYTES: u64 = 2 << 30;
const PATIENCE: Duration = Duration::from_secs(2);

/// Why a file has no copy.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Gap {
    #[error("the policy allows no copy")]
    Excluded,
    #[error("that is past the limits on size and number")]
    TooLarge,
    #[error("copying took too long")]
    TooSlow,
    #[error("the disk has under 2 GiB free")]
    DiskFull,
    #[error("the store is full")]
    StoreFull,
    #[error("copying failed: {0}")]
    Failed(String),
}

impl From<io::Error> for Gap {
    fn from(error: io::Error) -> Self {
        Self::Failed(error.kind().to_string())
    }
}

/// While one exists, no sweep runs, so a copy is safe until the journal has heard of it.
pub struct Keeper<'a> {
    copies: &'a Copies<'a>,
    policy: &'a Policy<'a>,
    /// The lock, and the count of bytes in the store.
    usage: Result<File, Gap>,
    free: u64,
    pub written: u64,
}

pub fn read_usage(file: &File) -> u64 {
    let mut bytes = [0; 8];
    file.read_exact_at(&mut bytes, 0).map_or(0, |()| u64::from_le_bytes(bytes))
}

pub fn write_usage(file: &File, bytes: u64) -> io::Result<()> {
    file.write_all_at(&bytes.to_le_bytes(), 0)
}

impl Copies<'_> {
    pub(super) fn lock(&self, how: store::Locking) -> io::Result<File> {
        store::lock(&self.folder.join("usage"), how, PATIENCE)
    }

    /// How many bytes can be written before the disk is too full.
    fn free(&self) -> u64 {
        let disk = self.folder.ancestors().find_map(|folder| rustix::fs::statvfs(folder).ok());
        disk.map_or(0, |disk| disk.f_bavail.saturating_mul(disk.f_frsize)).saturating_sub(MIN_FREE_BYTES)
    }

    /// The files that go with one that is at risk: all of a directory's, and a SQLite file's log.
    pub(super) fn parts(&self, path: &Path) -> Result<Vec<(PathBuf, Stamp)>, TooMany> {
        let mut parts = self.workspace.walk(path, |_, _| Visit::Take)?;
        parts.push([path.as_os_str(), "-wal".as_ref()].into_iter().collect::<std::ffi::OsString>().into());
        Ok(parts.into_iter().filter_map(|path| Stamp::at(&path).map(|stamp| (path, stamp))).collect())
    }

    /// Why these could not all be copied, as far as that can be told without trying.
    pub fn obstacle(&self, at_risk: &[AtRisk], policy: &Policy) -> Option<Gap> {
        let mut files = Vec::new();
        for AtRisk { path, .. } in at_risk {
            match self.parts(path) {
                Ok(parts) if at_risk.len().max(files.len() + parts.len()) <= MAX_LOSS_FILES => files.extend(parts),
                _ => return Some(Gap::TooLarge),
            }
        }
        let size: u64 = files.iter().map(|(_, stamp)| stamp.size).sum();
        match () {
            () if !files.iter().all(|(path, _)| policy.keeps_copy_of(path)) => Some(Gap::Excluded),
            () if size > MAX_LOSS_BYTES.min(policy.copies().size) => Some(Gap::TooLarge),
            () if size >= self.free() => Some(Gap::DiskFull),
            () => None,
        }
    }
}

impl<'a> Keeper<'a> {
    /// Makes room for `need` bytes, by dropping nothing that is worth more than `worth`.
    pub fn new(copies: &'a Copies, policy: &'a Policy, need: u64, worth: Worth) -> Self {
        let lock = || copies.lock(File::try_lock_shared).map_err(Gap::from);
        let mut usage = lock();
        let size = policy.copies().size;
        if need <= size && usage.as_ref().is_ok_and(|usage| read_usage(usage).saturating_add(need) > size) {
            drop(usage);
            let _ = sweep::run(copies, Some((size - need, worth)));
            usage = lock();
        }
        Self { copies, policy, usage, free: copies.free(), written: 0 }
    }

    pub fn used(&self) -> u64 {
        self.usage.as_ref().map_or(0, read_usage)
    }

    /// A version with a copy. `most` is how large it may be.
    pub fn keep(&mut self, path: &Path, stamp: Stamp, most: u64) -> Result<Version, Gap> {
        let usage = self.usage.as_ref().map_err(Gap::clone)?;
        let size = self.policy.copies().size;
        match () {
            () if !self.policy.keeps_copy_of(path) => return Err(Gap::Excluded),
            () if stamp.size > most => return Err(Gap::TooLarge),
            () if self.written + stamp.size >= self.free => return Err(Gap::DiskFull),
            () if read_usage(usage).saturating_add(stamp.size) > size => return Err(Gap::StoreFull),
            () => {}
        }
        let (content, is_new) = self.copies.blobs.add(path, &stamp)?;
        if is_new {
            self.written += content.size;
            // Writers can overlap here, and the next sweep counts again.
            let _ = write_usage(usage, read_usage(usage).saturating_add(content.size));
        }
        Ok(Version { stamp, content: Some(content) })
    }
}
