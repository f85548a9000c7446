//! The copies themselves: one private file for each content, named by its SHA-256.

use std::fs::{self, File, OpenOptions, Permissions};
use std::io::{self, ErrorKind, Seek, Write};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::version::{Content, Stamp, Time};
use crate::workspace::files;
use crate::{digest, store};

/// Past this size a file is cloned rather than read into memory, and few of its versions are kept.
pub const LARGE: u64 = 1 << 20;
/// A copy's mtime is set to this last of all, so one that is unfinished or has been written to lacks it.
const SEAL: Duration = Duration::from_secs(1_000_000_000);

pub struct Blobs(pub PathBuf);

impl Content {
    fn of(bytes: &[u8]) -> Self {
        Self { digest: digest::of(bytes), size: bytes.len() as u64 }
    }

    fn of_stream(file: &mut File) -> io::Result<Self> {
        Ok(Self { digest: digest::of_stream(file)?, size: file.stream_position()? })
    }

    /// What is at `path` now.
    pub fn at(path: &Path, stamp: &Stamp) -> io::Result<Self> {
        if stamp.size > LARGE { Self::of_stream(&mut files::open(path)?.0) } else { Ok(Self::of(&read(path, stamp)?)) }
    }
}

fn read(path: &Path, stamp: &Stamp) -> io::Result<Vec<u8>> {
    if stamp.is_link { Ok(path.read_link()?.into_os_string().into_vec()) } else { files::read_bytes(path, 2 * LARGE) }
}

impl Blobs {
    pub fn path(&self, content: &Content) -> PathBuf {
        self.0.join(content.digest.replace(|c: char| !c.is_ascii_hexdigit(), "_"))
    }

    pub fn has(&self, content: &Content) -> bool {
        let is_whole = |file: fs::Metadata| {
            file.len() == content.size && file.modified().is_ok_and(|time| time == SystemTime::UNIX_EPOCH + SEAL)
        };
        self.path(content).symlink_metadata().is_ok_and(is_whole)
    }

    /// Whether a copy may be whole. Restoring a backup of the state can have changed its time.
    pub fn may_have(&self, content: &Content) -> bool {
        self.path(content).symlink_metadata().is_ok_and(|file| file.len() == content.size)
    }

    /// Copies a file, and says whether its content is new to the store.
    pub fn add(&self, path: &Path, stamp: &Stamp) -> io::Result<(Content, bool)> {
        if stamp.size > LARGE {
            let draft = self.0.join(format!("draft-{}-{}", std::process::id(), Time::now().0));
            let added = self.add_large(path, &draft);
            let _ = fs::remove_file(draft);
            return added;
        }
        let bytes = read(path, stamp)?;
        let content = Content::of(&bytes);
        let is_new = !self.has(&content);
        if is_new {
            // Whoever else is writing this name writes the same bytes.
            let mut copy = store::open(&self.path(&content), OpenOptions::new().write(true))?;
            copy.write_all(&bytes)?;
            copy.set_len(content.size)?;
            copy.set_modified(SystemTime::UNIX_EPOCH + SEAL)?;
        }
        Ok((content, is_new))
    }

    fn add_large(&self, path: &Path, draft: &Path) -> io::Result<(Content, bool)> {
        store::make_folder(&self.0)?;
        fs::copy(path, draft)?;
        fs::set_permissions(draft, Permissions::from_mode(0o600))?;
        let mut copy = File::open(draft)?;
        let content = Content::of_stream(&mut copy)?;
        let is_new = !self.has(&content);
        if is_new {
            copy.set_modified(SystemTime::UNIX_EPOCH + SEAL)?;
            fs::rename(draft, self.path(&content))?;
        }
        Ok((content, is_new))
    }

    /// A copy that has been checked against its digest.
    pub fn verified(&self, content: &Content) -> io::Result<File> {
        let mut copy = files::open(&self.path(content))?.0;
        if Content::of_stream(&mut copy)? != *content {
            return Err(io::Error::new(ErrorKind::InvalidData, "its copy is damaged"));
        }
        copy.rewind()?;
        Ok(copy)
    }
}
