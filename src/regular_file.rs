//! Reading a file without ever blocking, and within a limit, and telling whether it needs reading again.

use std::fs::OpenOptions;
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

/// It differs once a file has been changed or replaced. No program can set a file's time of change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edition {
    inode: u64,
    size: u64,
    pub changed: SystemTime,
}

impl Edition {
    pub fn of(path: &Path) -> Option<Self> {
        let file = path.metadata().ok()?;
        let since = Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec().try_into().ok()?);
        Some(Self { inode: file.ino(), size: file.len(), changed: SystemTime::UNIX_EPOCH + since })
    }
}

/// A regular file, opened so that a FIFO or a device put in its place cannot make us wait.
pub fn open(path: &Path) -> io::Result<(std::fs::File, u64)> {
    let not_regular = || io::Error::new(ErrorKind::InvalidInput, "not a regular file");
    // Opening some devices has effects of its own, so look first.
    if !path.metadata()?.is_file() {
        return Err(not_regular());
    }
    let file = OpenOptions::new().read(true).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY).open(path)?;
    let metadata = file.metadata()?;
    if metadata.is_file() { Ok((file, metadata.len())) } else { Err(not_regular()) }
}

pub fn read_bytes(path: &Path, most: u64) -> io::Result<Vec<u8>> {
    let (file, length) = open(path)?;
    if length > most {
        return Err(io::Error::new(ErrorKind::FileTooLarge, format!("larger than {} MiB", most >> 20)));
    }
    let mut bytes = Vec::with_capacity(usize::try_from(length).unwrap_or(0));
    file.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}
