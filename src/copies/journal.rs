//! A project's one file: what is known so far, and below it what has happened since.
//!
//! Hooks read only the lower part, and append to it. A background job folds that part into the upper one.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{File, OpenOptions};
use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::calls::{Agent, Call};
use super::record::{Known, Loss};
use super::version::{Name, Stamp, Time, Version};
use crate::policy::CopyLimits;
use crate::store::{self, lines};

pub const MAX_WATCHED: usize = 200;
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Line {
    /// The first line: how many bytes of the next three kinds follow it.
    Settled(u64),
    Call(Call),
    File(Name, Known),
    Loss(Loss),
    Scanned(Scan),
    /// One of the files that changed last.
    Watch(Name, Stamp),
    /// A file that a call names, and that has not been seen yet.
    Named(Name),
    /// A session's turn starts.
    Prompt(String, Time),
    Began(Call),
    Ended {
        key: String,
        at: Time,
        duration: Option<Duration>,
    },
    WentOn(Agent, Time),
    Saw(Sighting),
    /// These losses have been reported, or need not be.
    Noticed {
        id: String,
        paths: BTreeSet<Name>,
        is_told: bool,
    },
    /// Why a hook could not make a copy.
    Gap(String),
    /// The last line that a fold wrote.
    Folded,
}

/// The last scan, and the limits under which it ran.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Scan {
    pub project: Name,
    pub at: Time,
    pub head: Option<String>,
    pub limits: Option<CopyLimits>,
    /// The places whose unsaved files it did not list in full.
    pub unlisted: Vec<Name>,
    /// What has no copy, and why.
    pub gaps: Vec<String>,
}

impl Scan {
    /// Whether it would have listed `path`, had that been unsaved.
    pub fn covers(&self, path: &Path) -> bool {
        self.at > Time::default()
            && path.starts_with(&*self.project)
            && !self.unlisted.iter().any(|place| path.starts_with(&**place))
    }
}

/// A look at one path.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Sighting {
    pub path: Name,
    pub seen: Time,
    pub found: Found,
    /// The call that is about to destroy it.
    pub doom: Option<Doom>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Found {
    File(Version, Standing),
    /// It was there at `since`, and its directory last changed at `by`.
    Gone {
        since: Time,
        by: Time,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Standing {
    /// Git lacks it, for all that is known.
    Unsaved,
    /// It has not changed since the scan, so if that did not list it, git has it.
    AsScanned,
    /// A scan no longer lists it.
    Saved,
    Output,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Doom {
    pub call: Time,
    /// The human agreed, or it is the session's own.
    pub is_agreed: bool,
}

impl Sighting {
    pub fn of(path: &Path, version: Version, standing: Standing) -> Self {
        Self { path: path.into(), seen: Time::now(), found: Found::File(version, standing), doom: None }
    }

    pub fn gone(path: &Path, since: Time) -> Self {
        let directory = path.ancestors().skip(1).find_map(|above| above.symlink_metadata().ok());
        let by = directory.map_or_else(Time::now, |directory| Time::of_change(&directory));
        Self { path: path.into(), seen: Time::now(), found: Found::Gone { since, by }, doom: None }
    }

    /// When what it shows came about.
    pub fn time(&self) -> Time {
        match &self.found {
            Found::File(version, _) => version.stamp.changed,
            Found::Gone { by, .. } => *by,
        }
    }
}

/// What a hook needs to know, which the lower part alone tells.
#[derive(Default)]
pub struct Recent {
    pub scan: Scan,
    pub turns: BTreeMap<String, Time>,
    pub last_call: Option<Call>,
    /// The files that are looked at before each call, as they were last seen. A call has only named those with none.
    pub watched: BTreeMap<Name, Option<Stamp>>,
    /// How many lines have been added since the last fold.
    pub added: usize,
    pub gaps: Vec<String>,
}

impl Recent {
    fn take_in(&mut self, line: Line) {
        match line {
            Line::Folded => self.added = 0,
            Line::Scanned(scan) => (self.gaps, self.scan) = (scan.gaps.clone(), scan),
            Line::Gap(gap) if !self.gaps.contains(&gap) => self.gaps.push(gap),
            Line::Prompt(session, at) => drop(self.turns.insert(session, at)),
            Line::Watch(path, stamp) => drop(self.watched.insert(path, Some(stamp))),
            Line::Named(path) => drop(self.watched.entry(path).or_default()),
            Line::Saw(Sighting { path, found: Found::File(version, _), .. }) => {
                self.watched.insert(path, Some(version.stamp));
            }
            Line::Saw(gone) => drop(self.watched.remove(&gone.path)),
            Line::Began(call) => self.last_call = Some(call),
            _ => {}
        }
    }

    /// The watched files that changed last.
    pub fn latest(&self) -> Vec<(&Path, Option<Stamp>)> {
        let mut latest: Vec<_> = self.watched.iter().map(|(path, stamp)| (&**path, *stamp)).collect();
        if latest.len() > MAX_WATCHED {
            let named = self.last_call.iter().flat_map(|call| call.names.iter().map(|(path, _)| (&**path, call.start)));
            let named: BTreeMap<_, _> = named.collect();
            latest.sort_by_cached_key(|(path, stamp)| {
                std::cmp::Reverse(stamp.map(|stamp| stamp.changed).or_else(|| named.get(path).copied()))
            });
            latest.truncate(MAX_WATCHED);
        }
        latest
    }

    /// When those were last known to be there.
    pub fn last_look(&self) -> Time {
        self.last_call.as_ref().map_or(self.scan.at, |call| call.start.max(self.scan.at))
    }
}

pub struct Journal {
    pub folder: PathBuf,
}

impl Journal {
    pub fn path(&self) -> PathBuf {
        self.folder.join("journal")
    }

    /// A journal that is missing or damaged says less, and what is not known is the user's.
    pub fn lines(&self) -> Vec<Line> {
        self.read().unwrap_or_default()
    }

    /// For those who must not take a journal that cannot be read just now for an empty one.
    pub fn read(&self) -> io::Result<Vec<Line>> {
        match crate::workspace::files::read_bytes(&self.path(), u64::MAX) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(Vec::new()),
            bytes => Ok(lines::decode(&bytes?).collect()),
        }
    }

    pub fn is_idle_for(&self, time: Duration) -> bool {
        [&self.folder, &self.path()].into_iter().all(|path| store::unchanged_for(path, time))
    }

    /// Hands over each line of the lower part, through one small buffer.
    fn read_lower_part(&self, mut take: impl FnMut(&[u8])) -> io::Result<()> {
        let (mut file, mut line) = (BufReader::new(crate::workspace::files::open(&self.path())?.0), Vec::new());
        file.read_until(b'\n', &mut line)?;
        match lines::decode(&line).next() {
            Some(Line::Settled(length)) => file.seek_relative(length.try_into().unwrap_or(i64::MAX))?,
            _ => take(&line),
        }
        loop {
            line.clear();
            match file.read_until(b'\n', &mut line)? {
                0 => return Ok(()),
                1 => {}
                _ => take(&line),
            }
        }
    }

    /// Whether a call with this key has begun lately.
    pub fn awaits(&self, key: &str) -> bool {
        let finder = memchr::memmem::Finder::new(key);
        self.lower_part_has(|line| finder.find(line).is_some())
    }

    pub fn has_call_in(&self, turn: Time) -> bool {
        let is_in_turn = |line: Line| matches!(line, Line::Began(call) if call.turn == turn);
        self.lower_part_has(|line| lines::decode(line).any(is_in_turn))
    }

    fn lower_part_has(&self, test: impl Fn(&[u8]) -> bool) -> bool {
        let mut is_there = false;
        let _ = self.read_lower_part(|line| is_there = is_there || test(line));
        is_there
    }

    /// Most lines are about calls, and only the last call matters here, so the others are not parsed.
    pub fn recent(&self) -> Recent {
        let (mut recent, mut last_call) = (Recent::default(), Vec::new());
        let _ = self.read_lower_part(|line| {
            recent.added += 1;
            match lines::variant(line) {
                Some(b"Began") => line.clone_into(&mut last_call),
                Some(b"Ended" | b"WentOn") => {}
                _ => lines::decode(line).for_each(|line| recent.take_in(line)),
            }
        });
        lines::decode(&last_call).for_each(|line| recent.take_in(line));
        recent
    }

    fn lock(&self) -> io::Result<File> {
        store::lock(&self.folder.join("lock"), File::try_lock, PATIENCE)
    }

    pub fn append(&self, new: &[Line]) -> io::Result<()> {
        if new.is_empty() {
            return Ok(());
        }
        let _lock = self.lock()?;
        let file = lines::append(&self.path(), new)?;
        // File times are coarse. From Linux 6.13, changing a file that has just been looked at moves them up to the
        // present for every file, so no later change can seem to come before these lines.
        file.set_permissions(file.metadata()?.permissions())
    }

    /// Replaces all the lines at once. `fold` makes the upper and the lower part from them.
    pub fn rewrite(&self, fold: impl FnOnce(Vec<Line>) -> [Vec<Line>; 2]) -> io::Result<()> {
        let _lock = self.lock()?;
        let [upper, lower] = fold(self.read()?).map(|part| lines::encode(&part));
        let upper = upper?;
        let first = lines::encode(&[Line::Settled(upper.len() as u64)])?;
        let draft = self.folder.join("draft");
        let write = || {
            let mut file = store::open(&draft, OpenOptions::new().write(true).truncate(true))?;
            file.write_all(&[first, upper, lower?].concat())?;
            file.sync_data()?;
            std::fs::rename(&draft, self.path())
        };
        write().inspect_err(|_| drop(std::fs::remove_file(&draft)))
    }
}
