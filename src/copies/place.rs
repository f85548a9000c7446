//! Writing one file at exactly one path: through no link, whole or not at all, and over nothing unexpected.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStringExt;
use std::path::{Component, Path};

use rustix::fs::{self, AtFlags, CWD, Mode, OFlags, RawMode};
use rustix::io::Errno;

use super::version::Stamp;

#[cfg(target_os = "linux")]
const SEARCH: OFlags = OFlags::PATH;
#[cfg(not(target_os = "linux"))]
const SEARCH: OFlags = OFlags::RDONLY;

/// Opens each directory in turn, and makes those that are missing. A private file gets private ones.
fn directory(path: &Path, mode: u32) -> io::Result<OwnedFd> {
    let flags = SEARCH | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let mut directory = fs::open("/", flags, Mode::empty())?;
    for component in path.components().skip_while(|component| *component == Component::RootDir) {
        let Component::Normal(name) = component else { return Err(io::Error::other("its path is not plain")) };
        let _ = fs::mkdirat(&directory, name, Mode::from_raw_mode(if mode & 0o077 == 0 { 0o700 } else { 0o777 }));
        directory = fs::openat(&directory, name, flags, Mode::empty()).map_err(|error| match error {
            Errno::LOOP | Errno::NOTDIR => io::Error::other(format!("{} is now a link or a file", name.display())),
            other => other.into(),
        })?;
    }
    Ok(directory)
}

/// A file with no name, which leaves nothing behind if this process is killed. Not every file system has them.
#[cfg(target_os = "linux")]
fn nameless(directory: &OwnedFd) -> Option<File> {
    if Path::new("/proc/self/fd").is_dir() {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        return fs::openat(directory, ".", flags, Mode::from_raw_mode(0o600)).ok().map(File::from);
    }
    None
}

#[cfg(not(target_os = "linux"))]
fn nameless(_: &OwnedFd) -> Option<File> {
    None
}

fn remove(directory: &OwnedFd, name: &OsStr) {
    let _ = fs::unlinkat(directory, name, AtFlags::empty());
}

/// Makes the file or the link under `name`, which must be free.
fn create(directory: &OwnedFd, name: &OsStr, mut content: File, stamp: &Stamp) -> io::Result<()> {
    if stamp.is_link {
        let mut target = Vec::new();
        content.read_to_end(&mut target)?;
        return Ok(fs::symlinkat(OsString::from_vec(target), directory, name)?);
    }
    let mut fill = |mut file: &File| {
        io::copy(&mut content, &mut file)?;
        fs::fchmod(file, Mode::from_raw_mode(stamp.mode as RawMode))?;
        file.set_modified(stamp.modified.into())?;
        file.sync_all()
    };
    if let Some(file) = nameless(directory) {
        fill(&file)?;
        let own = format!("/proc/self/fd/{}", file.as_raw_fd());
        return Ok(fs::linkat(CWD, own, directory, name, AtFlags::SYMLINK_FOLLOW)?);
    }
    let flags = OFlags::CREATE | OFlags::EXCL | OFlags::WRONLY | OFlags::CLOEXEC;
    let file = File::from(fs::openat(directory, name, flags, Mode::from_raw_mode(0o600))?);
    fill(&file).inspect_err(|_| remove(directory, name))
}

/// `replaces` is what is there. If that has changed by the time the new file is ready, it stays.
pub fn write(path: &Path, content: File, stamp: &Stamp, replaces: Option<Stamp>) -> io::Result<()> {
    let (parent, name) =
        path.parent().zip(path.file_name()).ok_or_else(|| io::Error::other("its path is not plain"))?;
    let directory = directory(parent, stamp.mode)?;
    if replaces.is_none() {
        return create(&directory, name, content, stamp);
    }
    // The name is always the same, so that trying again clears what a killed attempt left.
    let draft = format!(".allowit-{}", crate::digest::file_name(name.as_encoded_bytes()));
    remove(&directory, draft.as_ref());
    create(&directory, draft.as_ref(), content, stamp)?;
    let replace = || match Stamp::at(path) == replaces {
        true => Ok(fs::renameat(&directory, &draft, &directory, name)?),
        false => Err(io::Error::other("it changed meanwhile")),
    };
    replace().inspect_err(|_| remove(&directory, draft.as_ref()))
}
