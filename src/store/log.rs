//! The log of flags, refusals and decisions: JSON Lines, appended whole, rotated by size.

use std::fs::{self, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::FileExt;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::{Store, Stored, at, open};
use crate::target::Target;
use crate::text::{printable, shortened};

/// Newest first.
const FILES: [&str; 4] = ["log.jsonl", "log.1.jsonl", "log.2.jsonl", "log.3.jsonl"];
pub const MAX_FILE_BYTES: u64 = 4 << 20;
const MAX_TARGETS: usize = 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Flagged,
    Paused,
    Fix,
    Blocked,
    /// Refused because something failed.
    Error,
    Approved,
    Denied,
    Cancelled,
    Spent,
    /// Let through by a standing grant, a code or `--yes`.
    Granted,
    /// The human changed what allowit does: trust, a grant, a snooze, a factor.
    Configured,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Entry {
    pub time: DateTime<Utc>,
    pub outcome: Outcome,
    pub rules: Vec<String>,
    pub action: String,
    pub targets: Vec<String>,
    /// How many targets there were besides those.
    #[serde(default, rename = "moreTargets")]
    pub more_targets: usize,
    pub harness: Option<String>,
    pub session: Option<String>,
    pub cwd: Option<String>,
    pub request: Option<String>,
    pub detail: Option<String>,
}

impl Entry {
    pub fn new(outcome: Outcome, action: impl Into<String>) -> Self {
        let (rules, targets, action) = (Vec::new(), Vec::new(), action.into());
        let (harness, session, cwd, request, detail) = (None, None, None, None, None);
        Self {
            time: Utc::now(),
            outcome,
            rules,
            action,
            targets,
            more_targets: 0,
            harness,
            session,
            cwd,
            request,
            detail,
        }
    }

    pub fn with_targets(self, targets: &[Target]) -> Self {
        let (first, rest) = targets.split_at(targets.len().min(MAX_TARGETS));
        Self { targets: first.iter().map(Target::logged).collect(), more_targets: rest.len(), ..self }
    }
}

/// Secrets must be masked already.
pub fn append(store: &Store, mut entry: Entry) -> Stored<()> {
    let optional = [&mut entry.session, &mut entry.cwd, &mut entry.detail].into_iter().flatten();
    for text in entry.targets.iter_mut().chain([&mut entry.action]).chain(optional) {
        *text = printable(&shortened(text, 2000)).into_owned();
    }
    let path = store.path(FILES[0]);
    let write = || -> io::Result<u64> {
        let mut file = open(&path, OpenOptions::new().read(true).append(true))?;
        let (length, mut last) = (file.metadata()?.len(), *b"\n");
        file.read_at(&mut last, length.saturating_sub(1))?;
        // A line torn by a full disk or a kill must not take this one with it.
        let mut line = if last == *b"\n" { Vec::new() } else { vec![b'\n'] };
        serde_json::to_writer(&mut line, &entry)?;
        line.push(b'\n');
        file.write_all(&line).map(|()| length)
    };
    if write().map_err(at(&path))? > MAX_FILE_BYTES { store.locked("log", || rotate(store)) } else { Ok(()) }
}

/// Proves that the log can be opened for writing.
pub fn probe(store: &Store) -> Stored<()> {
    let path = store.path(FILES[0]);
    open(&path, OpenOptions::new().append(true)).map(drop).map_err(at(&path))
}

fn rotate(store: &Store) -> Stored<()> {
    // Another writer may have rotated while this one waited for the lock.
    if store.path(FILES[0]).metadata().is_ok_and(|file| file.len() > MAX_FILE_BYTES) {
        for pair in FILES.windows(2).rev().filter(|pair| store.path(pair[0]).exists()) {
            fs::rename(store.path(pair[0]), store.path(pair[1])).map_err(at(&store.path(pair[0])))?;
        }
    }
    Ok(())
}

/// Every entry, oldest first, less the lines that are damaged.
pub fn read(store: &Store) -> Stored<Vec<Entry>> {
    let mut entries = Vec::new();
    for path in FILES.iter().rev().map(|name| store.path(name)) {
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => continue,
            bytes => bytes.map_err(at(&path))?,
        };
        entries
            .extend(bytes.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice::<Entry>(line).ok()));
    }
    Ok(entries)
}
