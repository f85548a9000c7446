//! What is noted of a file: its name, what `stat` says, and its content's digest.

use std::ffi::OsString;
use std::fs::Metadata;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

/// Nanoseconds since 1970.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Time(pub u64);

impl Time {
    pub fn now() -> Self {
        SystemTime::now().into()
    }

    pub fn plus(self, time: Duration) -> Self {
        Self(self.0.saturating_add(time.as_nanos().try_into().unwrap_or(u64::MAX)))
    }

    pub fn minus(self, time: Duration) -> Self {
        Self(self.0.saturating_sub(time.as_nanos().try_into().unwrap_or(u64::MAX)))
    }

    /// When a file or a directory last changed in any way. Unlike its mtime, no program can set this.
    pub fn of_change(file: &Metadata) -> Self {
        Self(u64::try_from(file.ctime().saturating_mul(1_000_000_000).saturating_add(file.ctime_nsec())).unwrap_or(0))
    }
}

impl From<SystemTime> for Time {
    fn from(time: SystemTime) -> Self {
        Self::default().plus(time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default())
    }
}

impl From<Time> for SystemTime {
    fn from(time: Time) -> Self {
        Self::UNIX_EPOCH + Duration::from_nanos(time.0)
    }
}

/// An absolute path that is stored exactly, even if it is not UTF-8.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Name(pub PathBuf);

/// Text starts with a slash, and the hex digits of anything else do not.
impl From<Name> for String {
    fn from(Name(path): Name) -> Self {
        path.into_string().unwrap_or_else(|raw| hex::encode(raw.as_os_str().as_bytes()))
    }
}

impl TryFrom<String> for Name {
    type Error = hex::FromHexError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Ok(Self(if text.starts_with('/') { text.into() } else { OsString::from_vec(hex::decode(text)?).into() }))
    }
}

impl From<&Path> for Name {
    fn from(path: &Path) -> Self {
        Self(path.into())
    }
}

impl std::ops::Deref for Name {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.0
    }
}

impl std::borrow::Borrow<Path> for Name {
    fn borrow(&self) -> &Path {
        &self.0
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub inode: u64,
    pub size: u64,
    pub mode: u32,
    pub is_link: bool,
    /// The last change, where the file system keeps no time of birth.
    pub born: Time,
    pub changed: Time,
    pub modified: Time,
}

impl Stamp {
    /// The stamp of a file or a link. Nothing else has one.
    pub fn at(path: &Path) -> Option<Self> {
        path.symlink_metadata().ok().filter(|file| file.is_file() || file.is_symlink()).map(|file| Self::of(&file))
    }

    pub fn of(file: &Metadata) -> Self {
        let changed = Time::of_change(file);
        Self {
            inode: file.ino(),
            size: file.len(),
            mode: file.mode() & 0o7777,
            is_link: file.is_symlink(),
            born: file.created().map_or(changed, Into::into),
            changed,
            modified: file.modified().map_or(changed, Into::into),
        }
    }

    /// What a file keeps when it is renamed. An inode alone is soon used again.
    pub fn identity(&self) -> (u64, Time) {
        (self.inode, self.born)
    }
}

/// A file's bytes, or a link's target.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Content {
    pub digest: String,
    pub size: u64,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Version {
    pub stamp: Stamp,
    /// `None` if it was not read.
    pub content: Option<Content>,
}

impl Version {
    pub fn unread(stamp: Stamp) -> Self {
        Self { stamp, content: None }
    }

    pub fn has_content_of(&self, other: &Self) -> bool {
        self.stamp == other.stamp
            || (self.content.is_some() && self.content == other.content && self.stamp.is_link == other.stamp.is_link)
    }

    /// Whether only reading a file with this other stamp can tell if it has the same content.
    pub fn may_be_same(&self, stamp: &Stamp) -> bool {
        self.stamp != *stamp && self.content.as_ref().is_some_and(|content| content.size == stamp.size)
    }
}
