//! What a journal's lines add up to: the files as last seen, whose each is, and what has been lost.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::calls::{Call, Calls, Naming, TICK, id_at};
use super::claim::Claim;
use super::journal::{Doom, Found, Line, Scan, Sighting, Standing};
use super::version::{Name, Stamp, Time, Version};

/// A file as it was last seen.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Known {
    pub version: Version,
    pub seen: Time,
    pub standing: Standing,
    pub claim: Option<Claim>,
    /// The turn whose calls wrote this version.
    pub turn: Option<Time>,
    pub doom: Option<Doom>,
}

/// When the store is full, the least goes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Worth {
    Output,
    Own,
    /// A version that the user replaced.
    Between,
    Users,
    /// A sweep's rank for the user's files in the project that is in use.
    InUse,
    /// Its rank for the user's losses.
    Lost,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum How {
    Deleted,
    Replaced,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Notice {
    None,
    /// It is yet to be seen whether much of this version, which the call found, has gone.
    Due(Version),
    Told,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Cause {
    pub session: String,
    /// `None` if it could be any of a turn's calls.
    pub action: Option<String>,
    /// The call named the file, so the agent meant to change it.
    pub is_named: bool,
    pub is_approved: bool,
}

/// A version that is no longer at its path.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Loss {
    pub id: String,
    pub path: Name,
    pub version: Version,
    pub time: Time,
    pub turn: Option<Time>,
    /// `None` if it happened outside the agents' calls.
    pub cause: Option<Cause>,
    pub how: How,
    /// What the calls left in its place.
    pub left: Option<Stamp>,
    pub worth: Worth,
    /// It was copied because a call was about to destroy it.
    pub is_foreseen: bool,
    pub notice: Notice,
}

#[derive(Default)]
pub struct Record {
    pub scan: Scan,
    pub turns: BTreeMap<String, Time>,
    pub calls: Calls,
    pub files: BTreeMap<Name, Known>,
    /// Oldest first.
    pub losses: Vec<Loss>,
    /// Each path's newest loss.
    newest: BTreeMap<Name, usize>,
    /// The files by what they keep when they are renamed.
    identities: BTreeMap<(u64, Time), (Name, Known)>,
}

impl Known {
    pub fn worth(&self) -> Worth {
        match &self.claim {
            _ if self.standing == Standing::Output => Worth::Output,
            Some(claim) if claim.is_whole() => Worth::Own,
            _ => Worth::Users,
        }
    }
}

impl Record {
    /// Whose a change is depends on when calls ended, so all of them are taken in before any sighting.
    /// The sightings of what changed from `until` on are given back.
    pub fn of(lines: Vec<Line>, until: impl Fn(&Calls) -> Option<Time>) -> (Self, Vec<Line>) {
        let (mut record, mut later) = (Self::default(), Vec::new());
        for line in lines {
            match line {
                Line::Settled(_) | Line::Watch(..) | Line::Named(_) | Line::Gap(_) | Line::Folded => {}
                Line::Call(call) => drop(record.calls.0.insert(call.start, call)),
                Line::File(path, known) => record.remember(path, known),
                Line::Loss(loss) => record.add(loss),
                Line::Scanned(scan) => record.scan = scan,
                Line::Prompt(session, at) => {
                    record.calls.abandon(&session, at);
                    record.turns.insert(session, at);
                }
                Line::Began(call) => record.calls.begin(call),
                Line::Ended { key, at, duration } => record.calls.report(&key, at, duration),
                Line::WentOn(agent, at) => record.calls.go_on(&agent, at),
                Line::Saw(_) | Line::Noticed { .. } => later.push(line),
            }
        }
        let (until, mut unsettled) = (until(&record.calls), Vec::new());
        for line in later {
            match line {
                Line::Saw(ref sighting) if until.is_some_and(|until| sighting.time() >= until) => unsettled.push(line),
                Line::Saw(sighting) => record.see(sighting),
                Line::Noticed { ref id, ref paths, is_told } => {
                    for loss in record.losses.iter_mut().filter(|loss| loss.id == *id && paths.contains(&loss.path)) {
                        loss.notice = if is_told { Notice::Told } else { Notice::None };
                    }
                    unsettled.extend((!unsettled.is_empty()).then_some(line));
                }
                _ => {}
            }
        }
        (record, unsettled)
    }

    fn remember(&mut self, path: Name, known: Known) {
        self.identities.insert(known.version.stamp.identity(), (path.clone(), known.clone()));
        self.files.insert(path, known);
    }

    fn add(&mut self, loss: Loss) {
        self.newest.insert(loss.path.clone(), self.losses.len());
        self.losses.push(loss);
    }

    /// What the file at `path` was before it got this stamp: another file that was renamed, or else itself.
    pub fn forerunner(&self, path: &Path, stamp: &Stamp) -> Option<&Known> {
        let renamed = self.identities.get(&stamp.identity()).filter(|(name, _)| **name != *path);
        let own = self.files.get(path);
        own.filter(|own| own.version.stamp.identity() == stamp.identity()).or(renamed.map(|(_, known)| known)).or(own)
    }

    pub fn see(&mut self, sighting: Sighting) {
        let Sighting { path, seen, found, doom } = sighting;
        let old = self.files.get(&path).cloned();
        // A slow scan can report after a hook that looked later.
        if old.as_ref().is_some_and(|old| old.seen > seen) {
            return;
        }
        let (mut version, standing) = match found {
            Found::File(version, standing) => (version, standing),
            Found::Gone { since, by } => {
                self.files.remove(&path);
                return old.into_iter().for_each(|old| self.lose(&path, &old, None, [since.max(old.seen), by], seen));
            }
        };
        let before = self.forerunner(&path, &version.stamp).filter(|before| before.version.has_content_of(&version));
        version.content = version.content.or(before.and_then(|before| before.version.content.clone()));
        let is_kept = old.as_ref().filter(|old| old.version.has_content_of(&version));
        let changed = version.stamp.changed;
        let known = Known {
            standing: match (standing, &old) {
                (Standing::AsScanned, Some(old)) => old.standing,
                (Standing::AsScanned, None) if before.is_none() => Standing::Saved,
                (Standing::AsScanned, None) => Standing::Unsaved,
                _ => standing,
            },
            claim: self.claim(&path, &version, seen),
            turn: is_kept.map_or_else(|| self.calls.maker(&path, changed, seen).map(|call| call.turn), |old| old.turn),
            version,
            seen,
            doom,
        };
        if let (Some(old), None) = (&old, is_kept) {
            self.lose(&path, old, Some(known.version.stamp), [changed, changed], seen);
        }
        self.remember(path, known);
    }

    /// The calls that may have destroyed a file at some time in `between`, newest first.
    fn suspects(&self, path: &Path, old: &Known, between: [Time; 2], seen: Time) -> Vec<&Call> {
        if let Some(call) = old.doom.and_then(|doom| self.calls.0.get(&doom.call)) {
            return vec![call];
        }
        let [from, to] = between;
        let ran = || self.calls.0.range(..=seen).rev().map(|(_, call)| call).filter(|call| call.overlaps(from, to));
        match ran().find(|call| call.naming(path).is_some() && call.start.plus(TICK) >= old.seen) {
            Some(call) => vec![call],
            None if self.calls.around(to, seen).next().is_none() => Vec::new(),
            None => ran().filter(|call| call.has_span).collect(),
        }
    }

    /// A turn has one loss for each file: what the user last saved, or the last of the session's own versions.
    fn lose(&mut self, path: &Name, old: &Known, now: Option<Stamp>, between: [Time; 2], seen: Time) {
        if old.standing == Standing::Saved {
            return;
        }
        let suspects = self.suspects(path, old, between, seen);
        let (call, is_sure) = (suspects.first().copied(), suspects.len() == 1);
        let naming = call.and_then(|call| call.naming(path));
        let worth = if call.is_none() && now.is_some() { old.worth().min(Worth::Between) } else { old.worth() };
        let is_meant = old.doom.is_some_and(|doom| doom.is_agreed)
            || naming == Some(Naming::MovesAway)
            || call.is_none_or(|call| call.is_edit_tool);
        let loss = Loss {
            id: call.map_or_else(|| id_at(between[1]), |call| if is_sure { call.id() } else { id_at(call.turn) }),
            path: path.clone(),
            version: old.version.clone(),
            time: between[1],
            turn: call.map(|call| call.turn),
            cause: call.map(|call| Cause {
                session: call.agent.session.clone(),
                action: is_sure.then(|| call.action.clone()),
                is_named: naming.is_some(),
                is_approved: call.request.is_some(),
            }),
            how: if now.is_some() { How::Replaced } else { How::Deleted },
            left: now.filter(|now| self.calls.maker(path, now.changed, seen).is_some()),
            worth,
            is_foreseen: old.doom.is_some(),
            notice: if worth == Worth::Users && !is_meant { Notice::Due(old.version.clone()) } else { Notice::None },
        };
        let is_requested = call.is_some_and(|call| call.request.is_some());
        let is_in_turn = loss.turn.is_some() && loss.turn == old.turn && !is_requested;
        let is_edit = naming.is_some() && loss.how == How::Replaced && !loss.is_foreseen;
        let number = self.newest.get(path).filter(|&&number| is_in_turn && self.losses[number].turn == loss.turn);
        let Some(&number) = number else { return self.add(loss) };
        let earlier = self.losses[number].clone();
        // The user's file with the session's edits in it is worth having too, under an id of its own.
        let edited = Loss { id: id_at(loss.time), worth: Worth::Own, notice: Notice::None, ..loss.clone() };
        let keeps_edited = earlier.worth == Worth::Users && !is_edit;
        let merged = match earlier.notice {
            // Once it has been reported, or if it is the user's and this is not, it keeps its id.
            Notice::Told => Loss { left: loss.left, ..earlier },
            _ if earlier.worth > loss.worth => Loss { left: loss.left, ..earlier },
            Notice::Due(_) if loss.how == How::Replaced => Loss { left: loss.left, ..earlier },
            _ if earlier.worth == Worth::Users => Loss { version: earlier.version, ..loss },
            _ => loss,
        };
        if keeps_edited {
            self.losses[number] = edited;
            self.add(merged);
        } else {
            self.losses[number] = merged;
        }
    }

    /// What a loss's file held last, if the turn's calls edited it before they destroyed it.
    pub fn edited_version(&self, loss: &Loss) -> Option<&Loss> {
        let is_later = |other: &&Loss| other.worth == Worth::Own && other.path == loss.path && other.turn == loss.turn;
        self.losses.iter().rfind(is_later).filter(|_| loss.worth == Worth::Users && loss.turn.is_some())
    }
}
