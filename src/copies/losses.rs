//! Which kept content is now neither on disk nor in git.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};

use super::Copies;
use super::journal::{Recent, Sighting, Standing};
use super::record::{How, Known, Loss, Record, Worth};
use super::version::{Content, Name, Stamp, Version};
use crate::workspace::git::Refs;
use crate::workspace::{Last, Repository, Workspace, normalised};

const SHORTEST_ID: usize = 4;

/// What one call or turn lost.
pub struct Group {
    pub id: String,
    pub time: DateTime<Utc>,
    pub action: String,
    pub project: PathBuf,
    pub losses: Vec<Loss>,
    /// The git commands that bring back its branches and stashes.
    pub remedies: Vec<String>,
}

impl Loss {
    /// Whether `undo` lists it unasked. The user's own edits are no news to them.
    fn is_of_interest(&self) -> bool {
        matches!(self.worth, Worth::Users | Worth::Output) || self.cause.as_ref().is_some_and(|cause| cause.is_approved)
    }

    pub fn describe_cause(&self) -> String {
        match &self.cause {
            Some(cause) => cause.action.clone().unwrap_or_else(|| "one of a turn's calls".into()),
            None => "outside the agent's calls".into(),
        }
    }
}

impl Record {
    /// How the known files differ from the record. `read` makes a version of one that has changed, or leaves it out.
    pub fn differences(
        &self,
        recent: &Recent,
        mut read: impl FnMut(&Path, &Known, Stamp) -> Option<Version>,
    ) -> Vec<Sighting> {
        let watched: BTreeSet<_> = recent.latest().into_iter().map(|(path, _)| path).collect();
        let mut sightings = Vec::new();
        for (path, known) in self.files.iter().filter(|(_, known)| known.standing != Standing::Saved) {
            sightings.extend(match Stamp::at(path) {
                Some(stamp) if stamp == known.version.stamp => None,
                Some(stamp) => read(path, known, stamp).map(|version| Sighting::of(path, version, known.standing)),
                None if watched.contains(&**path) => Some(Sighting::gone(path, recent.last_look())),
                None => Some(Sighting::gone(path, self.scan.at)),
            });
        }
        sightings
    }
}

impl Copies<'_> {
    /// The record as the disk now stands, and the sightings that the journal lacks for that. It writes nothing.
    pub(super) fn current(&self) -> (Record, Vec<Sighting>) {
        let mut record = Record::of(self.journal.lines(), |_| None).0;
        let lost: BTreeSet<_> = record.losses.iter().map(|loss| (loss.path.clone(), loss.version.stamp.size)).collect();
        let sightings = record.differences(&self.journal.recent(), |path, known, stamp| {
            let is_worth_reading = known.version.may_be_same(&stamp) || lost.contains(&(path.into(), stamp.size));
            Some(Version { stamp, content: is_worth_reading.then(|| Content::at(path, &stamp).ok()).flatten() })
        });
        sightings.iter().for_each(|sighting| record.see(sighting.clone()));
        record.thin();
        (record, sightings)
    }

    /// The losses whose content has not come back, been moved, or been committed or stashed.
    pub(super) fn still_lost(&self, record: &Record, mut losses: Vec<Loss>) -> Vec<Loss> {
        let returned: BTreeSet<Name> =
            losses.iter().filter(|loss| loss.is_in_place()).map(|loss| loss.path.clone()).collect();
        losses.retain(|loss| !returned.contains(&loss.path) || !loss.is_in_place());
        if losses.is_empty() {
            return losses;
        }
        let sizes: BTreeSet<_> = losses.iter().map(|loss| loss.version.stamp.size).collect();
        let is_scanned = record.scan.covers(self.workspace.project());
        let listed = if is_scanned { self.workspace.all_unsaved().files } else { Vec::new() };
        let places = listed.iter().map(|(_, path)| &**path).chain(record.files.keys().map(|path| &**path));
        let named = record.calls.0.values().flat_map(|call| &call.names).map(|(path, _)| &**path);
        let earliest = losses.iter().filter_map(|loss| loss.turn).min();
        let (mut identities, mut arrivals) = (BTreeMap::new(), BTreeMap::new());
        for path in places.chain(named).collect::<BTreeSet<_>>() {
            let Some(stamp) = Stamp::at(path).filter(|stamp| sizes.contains(&stamp.size)) else { continue };
            identities.insert(stamp.identity(), (path, stamp.modified));
            let is_new = earliest.is_some_and(|turn| stamp.changed >= turn) && !returned.contains(path);
            if is_new
                && stamp.size <= super::keeper::MAX_FILE_BYTES
                && let Ok(content) = Content::at(path, &stamp)
            {
                let latest = arrivals.entry(content).or_insert(stamp.changed);
                *latest = stamp.changed.max(*latest);
            }
        }
        losses.retain(|Loss { path, version, turn, .. }| {
            let renamed = identities.get(&version.stamp.identity());
            let arrival = version.content.as_ref().and_then(|content| arrivals.get(content));
            !renamed.is_some_and(|(to, modified)| **to != **path && *modified == version.stamp.modified)
                && arrival.zip(*turn).is_none_or(|(arrival, turn)| *arrival < turn)
        });
        let mut lost = Vec::new();
        for (repository, mut losses) in Repository::group(losses, |loss| &loss.path) {
            let copy = |loss: &Loss| loss.version.content.as_ref().map(|content| self.blobs.path(content));
            let copies: Vec<_> = losses.iter().filter_map(copy).collect();
            let committed = repository.map(|repository| self.workspace.git.committed(&repository, &copies, Refs::Any));
            losses.retain(|loss| !copy(loss).zip(committed.as_ref()).is_some_and(|(copy, all)| all.contains(&copy)));
            lost.extend(losses);
        }
        lost
    }

    /// The groups that have a loss which `is_wanted`, newest first.
    fn groups(&self, is_wanted: impl Fn(&Loss) -> bool, with_remedies: impl Fn(&str) -> bool) -> Vec<Group> {
        let record = self.current().0;
        let wanted = record.losses.iter().filter(|loss| is_wanted(loss)).cloned().collect();
        self.groups_of(&record, wanted, with_remedies)
    }

    fn groups_of(&self, record: &Record, wanted: Vec<Loss>, with_remedies: impl Fn(&str) -> bool) -> Vec<Group> {
        let mut groups = BTreeMap::new();
        let new = |id: &str, time, action| Group {
            id: id.into(),
            time: std::time::SystemTime::from(time).into(),
            action,
            project: self.workspace.project().into(),
            losses: Vec::new(),
            remedies: Vec::new(),
        };
        for loss in self.still_lost(record, wanted) {
            let group =
                groups.entry(loss.id.clone()).or_insert_with(|| new(&loss.id, loss.time, loss.describe_cause()));
            group.losses.push(loss);
        }
        for call in record.calls.0.values().filter(|call| !call.remedies.is_empty() && with_remedies(&call.id())) {
            let group = groups.entry(call.id()).or_insert_with(|| new(&call.id(), call.start, call.action.clone()));
            group.remedies.extend(call.remedies.clone());
        }
        let mut groups: Vec<Group> = groups.into_values().collect();
        groups.iter_mut().for_each(|group| group.losses.sort_by(|a, b| (&a.path, a.time).cmp(&(&b.path, b.time))));
        groups.sort_by_key(|group| std::cmp::Reverse(group.time));
        groups
    }

    pub fn listed(&self) -> Vec<Group> {
        self.groups(|loss| loss.is_of_interest() && !self.is_only_added_to(loss), |_| true)
    }

    /// What the human has been told of, and has not brought back.
    pub fn missing(&self) -> Vec<Group> {
        let record = self.current().0;
        self.groups_of(&record, self.news(&Vec::from_iter(&record.losses), None), |_| false)
    }

    /// Asks each project in turn, starting with this one.
    fn everywhere(&self, ask: impl Fn(&Copies) -> Vec<Group>) -> Vec<Group> {
        let others = self.journals().into_iter().filter(|journal| journal.folder != self.journal.folder);
        let mut groups = ask(self);
        for journal in others {
            let workspace = self.workspace.elsewhere(&journal.recent().scan.project);
            groups.extend(ask(&Copies { journal, ..Copies::of(&workspace) }));
        }
        groups.sort_by_key(|group| std::cmp::Reverse(group.time));
        groups
    }

    /// The id of the later version of each of these files, which has the agent's edits in it.
    pub fn edited_versions<'l>(&self, losses: &'l [Loss]) -> Vec<(&'l Path, String)> {
        let record = self.current().0;
        let later = losses.iter().filter_map(|loss| Some((&*loss.path, record.edited_version(loss)?)));
        later.filter(|(_, edited)| self.is_kept(edited)).map(|(path, edited)| (path, edited.id.clone())).collect()
    }

    pub fn all(&self) -> Vec<Group> {
        self.everywhere(|copies| copies.groups(|_| true, |_| true))
    }
}

impl Loss {
    /// Without a copy there is nothing to compare, so any file there will do for one that was deleted.
    pub(super) fn is_in_place(&self) -> bool {
        let Some(stamp) = Stamp::at(&self.path) else { return false };
        match &self.version.content {
            Some(content) => {
                (stamp.size, stamp.is_link) == (content.size, self.version.stamp.is_link)
                    && Content::at(&self.path, &stamp).is_ok_and(|now| now == *content)
            }
            None => self.how == How::Deleted || stamp.size >= self.version.stamp.size / 2,
        }
    }
}

pub fn is_id(word: &OsStr, id: &str) -> bool {
    word.len() >= SHORTEST_ID && id.as_bytes().starts_with(word.as_encoded_bytes())
}

/// A path as it is now, and as it was if a link has appeared in it since.
pub fn places(workspace: &Workspace, word: &OsStr, cwd: &Path) -> [PathBuf; 2] {
    [workspace.resolve(&cwd.join(word), Last::Keep), normalised(&workspace.real(cwd).join(word))]
}

/// What `allowit undo WORD` means: the loss with that id, or else the newest loss of each file at or below that path.
pub fn chosen(workspace: &Workspace, word: &OsStr, cwd: &Path) -> Vec<Group> {
    let copies = Copies::of(workspace);
    let is_hex = word.len() <= 8 && word.as_encoded_bytes().iter().all(u8::is_ascii_hexdigit);
    let by_id = |copies: &Copies| copies.groups(|loss| is_id(word, &loss.id), |id| is_id(word, id));
    let mut groups = if is_hex { copies.everywhere(by_id) } else { Vec::new() };
    if groups.is_empty() {
        let places = places(workspace, word, cwd);
        let is_there = |loss: &Loss| places.iter().any(|place| loss.path.starts_with(place));
        groups = copies.everywhere(|copies| copies.groups(is_there, |_| false));
        let is_named = |loss: &Loss| places.iter().any(|place| *place == *loss.path);
        // A directory stands for what went missing in it, not for each edit, nor for what the user deleted since.
        let reverted = copies.reverted(groups.iter().flat_map(|group| &group.losses), None);
        let has_gone = |loss: &Loss| reverted.contains(&*loss.path) || copies.has_mostly_gone(loss, &loss.version);
        let is_missing = |loss: &Loss| loss.how == How::Deleted || (loss.is_of_interest() && has_gone(loss));
        let has_cause =
            groups.iter().flat_map(|group| &group.losses).any(|loss| loss.cause.is_some() && is_missing(loss));
        keep_best(&mut groups, |loss| is_named(loss) || (loss.cause.is_some() == has_cause && is_missing(loss)));
    }
    for group in &mut groups {
        // The session's own files come back with an id only if it lost nothing else.
        if is_id(word, &group.id) && group.losses.iter().any(Loss::is_of_interest) {
            group.losses.retain(|loss| loss.is_of_interest() || loss.how == How::Deleted);
        }
    }
    groups.retain(|group| !group.losses.is_empty() || !group.remedies.is_empty());
    groups
}

/// Leaves one loss for each path: the newest of those that `undo` lists, or else the newest.
fn keep_best(groups: &mut [Group], counts: impl Fn(&Loss) -> bool) {
    let rank = |loss: &Loss| (loss.version.content.is_some(), loss.is_of_interest(), loss.time);
    let mut best = BTreeMap::new();
    for loss in groups.iter().flat_map(|group| &group.losses).filter(|loss| counts(loss)) {
        let top = best.entry(loss.path.clone()).or_insert(rank(loss));
        *top = rank(loss).max(*top);
    }
    for group in groups {
        group.losses.retain(|loss| best.get(&loss.path) == Some(&rank(loss)) && best.remove(&loss.path).is_some());
    }
}
