//! Dropping copies: those that nothing needs, those that have expired, and the least valuable when the store is full.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::time::Duration;

use super::Copies;
use super::blobs::LARGE;
use super::journal::Standing;
use super::keeper::{Keeper, write_usage};
use super::record::{Notice, Record, Worth};
use super::version::{Content, Time};
use crate::policy::{CopyLimits, Policy};
use crate::store;

const SWEPT_EVERY: Duration = Duration::from_secs(3600);

/// For each content, the most that it is worth to anyone, and when it was last on disk.
#[derive(Default)]
struct Needed(BTreeMap<Content, (Worth, Time)>);

impl Needed {
    fn add(&mut self, content: Option<&Content>, rank: (Worth, Time)) {
        if let Some(content) = content {
            let best = self.0.entry(content.clone()).or_insert(rank);
            *best = rank.max(*best);
        }
    }

    /// The copies of the project in use are not dropped to make room for more of them.
    fn by(record: &Record, is_in_use: bool) -> Self {
        let (mut needed, is_small) = (Self::default(), |content: &&Content| content.size <= LARGE);
        for known in record.files.values().filter(|known| known.standing != Standing::Saved) {
            let worth = if is_in_use && known.worth() == Worth::Users { Worth::InUse } else { known.worth() };
            let time = known.seen.max(record.scan.at);
            needed.add(known.version.content.as_ref(), (worth, time));
            for earlier in known.claim.iter().flat_map(|claim| &claim.earlier).filter(is_small) {
                needed.add(Some(earlier), (Worth::Own, known.seen));
            }
        }
        for loss in &record.losses {
            let worth = if loss.worth == Worth::Users { Worth::Lost } else { loss.worth };
            needed.add(loss.version.content.as_ref(), (worth, loss.time));
            if let Notice::Due(found) = &loss.notice {
                needed.add(found.content.as_ref().filter(is_small), (Worth::Between, loss.time));
            }
        }
        needed
    }

    fn bytes(&self) -> u64 {
        self.0.keys().map(|content| content.size).sum()
    }

    /// Drops the least valuable, and of those the oldest, until `size` is reached or the rest is worth over `worth`.
    fn shrink(&mut self, size: u64, worth: Worth) {
        let mut ranked: Vec<_> = self.0.iter().map(|(content, rank)| (*rank, content.clone())).collect();
        ranked.sort_unstable();
        let mut bytes = self.bytes();
        for (_, content) in ranked.into_iter().take_while(|((own, _), _)| *own <= worth) {
            if bytes <= size {
                break;
            }
            bytes -= content.size;
            self.0.remove(&content);
        }
    }

    fn limit(&mut self, limits: CopyLimits) {
        let oldest = Time::now().minus(limits.keep);
        self.0.retain(|_, (_, time)| *time > oldest);
        self.shrink(limits.size, Worth::Lost);
    }
}

pub fn is_due(copies: &Copies, keeper: &Keeper, limits: CopyLimits) -> bool {
    keeper.used() > limits.size || store::unchanged_for(&copies.folder.join("swept"), limits.keep.min(SWEPT_EVERY))
}

/// `room` is a size to get under, and the most that a copy which is dropped for it may be worth.
pub fn run(copies: &Copies, room: Option<(u64, Worth)>) -> io::Result<()> {
    let usage = copies.lock(File::try_lock)?;
    let limits = Policy::at(copies.workspace.project(), copies.workspace).copies_in_all();
    let mut all = Needed::default();
    for journal in copies.journals() {
        let is_in_use = journal.folder == copies.journal.folder;
        if !is_in_use && journal.is_idle_for(limits.keep.max(SWEPT_EVERY)) {
            fs::remove_dir_all(&journal.folder)?;
            continue;
        }
        let mut record = Record::of(journal.read()?, |_| None).0;
        record.thin();
        let mut needed = Needed::by(&record, is_in_use);
        needed.0.retain(|content, _| copies.blobs.may_have(content));
        needed.limit(record.scan.limits.unwrap_or(limits));
        needed.0.iter().for_each(|(content, rank)| all.add(Some(content), *rank));
    }
    all.limit(limits);
    if let Some((size, worth)) = room {
        all.shrink(size, worth);
    }
    let names: std::collections::BTreeSet<_> = all.0.keys().map(|content| copies.blobs.path(content)).collect();
    for file in fs::read_dir(&copies.blobs.0).into_iter().flatten().flatten() {
        if !names.contains(&file.path()) {
            fs::remove_file(file.path()).or_else(|_| fs::remove_dir_all(file.path()))?;
        }
    }
    write_usage(&usage, all.bytes())?;
    store::open(&copies.folder.join("swept"), File::options().write(true))?.set_modified(Time::now().into())
}

impl Copies<'_> {
    /// Drops the copies that `is_meant` picks by their loss's id and their path, in every project.
    pub fn forget(&self, is_meant: impl Fn(Option<&str>, &Path) -> bool) -> io::Result<()> {
        for journal in self.journals() {
            journal.fold_all(|record| {
                let (meant, rest) = record.losses.drain(..).partition(|loss| is_meant(Some(&loss.id), &loss.path));
                record.losses = rest;
                let meant: Vec<_> = meant;
                let dropped: std::collections::BTreeSet<_> =
                    meant.into_iter().filter_map(|loss| loss.version.content).collect();
                for (path, known) in &mut record.files {
                    let is_meant = is_meant(None, path);
                    known.version.content.take_if(|_| is_meant);
                    if let Some(claim) = &mut known.claim {
                        claim.earlier.retain(|content| !is_meant && !dropped.contains(content));
                    }
                }
                for call in record.calls.0.values_mut().filter(|call| is_meant(Some(&call.id()), Path::new(""))) {
                    (call.remedies, call.action) = Default::default();
                }
            })?;
        }
        if self.folder.exists() { run(self, None) } else { Ok(()) }
    }
}
