//! The state directory: private, versioned files that are replaced whole or not at all.
//!
//! It knows what a record's file looks like, and nothing of what records mean.

pub mod lines;
pub mod log;
mod sessions;

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
pub use sessions::SessionFiles;

pub const FORMAT_VERSION: u32 = 1;
/// The folder of the records that an agent must not even read.
pub const PRIVATE: &str = "private";
const LOCK_WAIT: Duration = Duration::from_secs(3);

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("cannot use {}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("{} is damaged", .0.display())]
    Damaged(PathBuf),
    #[error("{} was written by a newer allowit: upgrade this one", .0.display())]
    Newer(PathBuf),
    #[error("another process is holding {}", .0.display())]
    Locked(PathBuf),
}

pub type Stored<T> = Result<T, Fault>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Durability {
    /// Survives a killed process.
    Cached,
    /// Survives a power cut too.
    OnDisk,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    data: T,
}

#[derive(Deserialize)]
struct VersionOnly {
    version: u32,
}

#[derive(Debug, Clone)]
pub struct Store {
    root: PathBuf,
}

impl Store {
    pub fn at(root: &Path) -> Self {
        Self { root: root.into() }
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root.join(name)
    }

    pub fn read<T: DeserializeOwned>(&self, name: impl AsRef<Path>) -> Stored<Option<T>> {
        let path = self.path(name);
        let bytes = match crate::regular_file::read_bytes(&path, u64::MAX) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
            Err(error) if error.kind() == ErrorKind::InvalidInput => return Err(Fault::Damaged(path)),
            bytes => bytes.map_err(at(&path))?,
        };
        match serde_json::from_slice::<Versioned<T>>(&bytes) {
            Ok(record) if record.version == FORMAT_VERSION => Ok(Some(record.data)),
            _ => match serde_json::from_slice(&bytes) {
                Ok(VersionOnly { version }) if version > FORMAT_VERSION => Err(Fault::Newer(path)),
                _ => Err(Fault::Damaged(path)),
            },
        }
    }

    /// Reads a record whose loss grants nothing, so that a damaged one can count as absent.
    pub fn read_or_forget<T: DeserializeOwned>(&self, name: impl AsRef<Path>) -> Stored<Option<T>> {
        match self.read(name) {
            Err(Fault::Damaged(path)) => {
                fs::rename(&path, path.with_extension("damaged")).map_err(at(&path))?;
                Ok(None)
            }
            record => record,
        }
    }

    pub fn write(&self, name: impl AsRef<Path>, data: &impl Serialize, durability: Durability) -> Stored<()> {
        let path = self.path(name);
        let draft = path.with_extension(format!("{}.draft", std::process::id()));
        let replace = || {
            let mut file = open(&draft, OpenOptions::new().write(true).truncate(true))?;
            file.write_all(&encode(data)?)?;
            if durability == Durability::OnDisk {
                file.sync_all()?;
            }
            fs::rename(&draft, &path)?;
            match path.parent().filter(|_| durability == Durability::OnDisk) {
                Some(directory) => File::open(directory)?.sync_all(),
                None => Ok(()),
            }
        };
        replace().inspect_err(|_| drop(fs::remove_file(&draft))).map_err(at(&path))
    }

    /// Writes a record in place, which is quicker than replacing it. For records that may be lost.
    pub fn jot(&self, name: impl AsRef<Path>, data: &impl Serialize) -> Stored<()> {
        let path = self.path(name);
        let write = || open(&path, OpenOptions::new().write(true).truncate(true))?.write_all(&encode(data)?);
        write().map_err(at(&path))
    }

    pub fn remove(&self, name: impl AsRef<Path>) -> Stored<()> {
        let path = self.path(name);
        match fs::remove_file(&path) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(at(&path)(error)),
            _ => Ok(()),
        }
    }

    /// The records in a folder, by name.
    pub fn names(&self, folder: impl AsRef<Path>) -> Stored<Vec<String>> {
        let path = self.path(folder);
        let entries = match fs::read_dir(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.map_err(at(&path))?,
        };
        let names = entries.flatten().filter_map(|entry| entry.file_name().into_string().ok());
        Ok(names.filter(|name| !name.contains('.')).collect())
    }

    /// Removes up to `most` entries of a folder that have not changed for `age`, and says how many.
    pub fn prune(&self, folder: &str, age: Duration, most: usize) -> usize {
        let entries = fs::read_dir(self.path(folder)).into_iter().flatten().flatten();
        let old = entries.filter(|entry| unchanged_for(&entry.path(), age)).take(most).map(|entry| entry.path());
        old.filter(|path| fs::remove_dir_all(path).or_else(|_| fs::remove_file(path)).is_ok()).count()
    }

    /// Runs `work` while no other process holds the lock called `name`.
    pub fn locked<T, E: From<Fault>>(&self, name: &str, work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        let path = self.path(name).with_extension("lock");
        let _held = lock(&path, File::try_lock, LOCK_WAIT).map_err(|error| match error.kind() {
            ErrorKind::WouldBlock => Fault::Locked(path.clone()),
            _ => at(&path)(error),
        })?;
        work()
    }

    /// Proves that a record can be written.
    pub fn probe(&self) -> Stored<()> {
        self.locked("requests", || self.write("probe", &(), Durability::Cached))?;
        log::probe(self)?;
        self.remove("probe")
    }
}

/// True of a missing file, and of one dated in the future.
pub fn unchanged_for(path: &Path, age: Duration) -> bool {
    let changed = path.symlink_metadata().and_then(|file| file.modified()).unwrap_or(SystemTime::UNIX_EPOCH);
    changed.elapsed().map_or_else(|ahead| ahead.duration() > age, |elapsed| elapsed > age)
}

fn encode(data: &impl Serialize) -> io::Result<Vec<u8>> {
    Ok(serde_json::to_vec(&Versioned { version: FORMAT_VERSION, data })?)
}

pub type Locking = fn(&File) -> Result<(), TryLockError>;

/// Opens and locks a private file. The lock lasts for as long as the file is open.
pub fn lock(path: &Path, how: Locking, patience: Duration) -> io::Result<File> {
    let (file, start) = (open(path, OpenOptions::new().read(true).write(true))?, Instant::now());
    loop {
        match how(&file) {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) if start.elapsed() < patience => std::thread::sleep(Duration::from_millis(1)),
            Err(error) => return Err(error.into()),
        }
    }
}

pub fn make_folder(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

/// Opens a private file, making it and its folders if need be.
pub fn open(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    options.create(true).mode(0o600).custom_flags(libc::O_NONBLOCK);
    match (options.open(path), path.parent()) {
        (Err(error), Some(folder)) if error.kind() == ErrorKind::NotFound => {
            make_folder(folder)?;
            options.open(path)
        }
        (file, _) => file,
    }
}

fn at(path: &Path) -> impl FnOnce(io::Error) -> Fault {
    |cause| Fault::Io { path: path.into(), cause }
}
