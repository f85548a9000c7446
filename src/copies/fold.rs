//! Folding a journal's lines into its upper part, less what is too old to matter.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::time::Duration;

use super::blobs::LARGE;
use super::calls::{Call, Calls, End, LONGEST_CALL, TICK};
use super::journal::{Journal, Line, MAX_WATCHED, Scan, Standing};
use super::record::{How, Loss, Record, Worth};
use super::version::{Name, Time};

/// What changed during an older call, and has not been seen since, is the user's.
const MAX_CALLS: usize = 300;
const MAX_AWAITED: usize = 20;
const MAX_LOSSES: usize = 20_000;
const MAX_TURNS: usize = 50;
/// How long a file outside the project is looked after.
const OUTSIDE: Duration = Duration::from_secs(24 * 3600);

/// Whose a change is cannot be told while the call around it is running.
fn first_open(calls: &Calls) -> Option<Time> {
    let lately = calls.0.range(Time::now().minus(LONGEST_CALL)..);
    lately.map(|(_, call)| call).find(|call| call.end == End::Open && call.has_span).map(|call| call.start.minus(TICK))
}

impl Record {
    /// Drops the losses that have expired, and all but the first and the last of a large file's.
    pub fn thin(&mut self) {
        let oldest = Time::now().minus(self.scan.limits.unwrap_or_default().keep);
        self.losses.retain(|loss| loss.time > oldest);
        self.calls.0.retain(|start, _| *start > oldest.minus(LONGEST_CALL));
        let is_spare = |loss: &Loss| {
            loss.version.stamp.size > LARGE
                && !(loss.worth == Worth::Users && (loss.how == How::Deleted || loss.is_foreseen))
        };
        let mut ends = BTreeMap::<Name, [usize; 2]>::new();
        for (number, loss) in self.losses.iter().enumerate().filter(|(_, loss)| is_spare(loss)) {
            ends.entry(loss.path.clone()).or_insert([number; 2])[1] = number;
        }
        let numbered = std::mem::take(&mut self.losses).into_iter().enumerate();
        let mut kept: Vec<_> =
            numbered.filter(|(number, loss)| !is_spare(loss) || ends[&loss.path].contains(number)).collect();
        if kept.len() > MAX_LOSSES {
            kept.sort_by_key(|(number, loss)| std::cmp::Reverse((loss.worth, *number)));
            kept.truncate(MAX_LOSSES);
            kept.sort_by_key(|(number, _)| *number);
        }
        self.losses = kept.into_iter().map(|(_, loss)| loss).collect();
    }

    fn into_parts(mut self, unsettled: Vec<Line>) -> [Vec<Line>; 2] {
        let (now, scan) = (Time::now(), self.scan);
        self.files.retain(|path, known| match known.standing {
            Standing::Saved => known.seen >= scan.at,
            _ => path.starts_with(&*scan.project) || known.seen > now.minus(OUTSIDE),
        });
        let mut watched: Vec<_> = self.files.iter().filter(|(_, known)| known.standing == Standing::Unsaved).collect();
        watched.sort_by_key(|(_, known)| std::cmp::Reverse(known.version.stamp.changed));
        let mut turns: Vec<_> = self.turns.into_iter().collect();
        turns.sort_by_key(|(_, at)| std::cmp::Reverse(*at));
        let (mut upper, mut awaited, mut named) = (Vec::new(), Vec::new(), BTreeSet::new());
        for (age, call) in self.calls.0.into_values().rev().enumerate() {
            let is_awaited = |call: &Call| match call.end {
                _ if call.start < now.minus(LONGEST_CALL) => false,
                End::Reported { .. } => call.start > scan.at && age == 0,
                _ => call.end == End::Open || age < MAX_AWAITED,
            };
            if awaited.len() < MAX_AWAITED && is_awaited(&call) {
                let room = MAX_WATCHED.saturating_sub(named.len());
                named.extend(call.names.iter().take(room).map(|(path, _)| path.clone()));
                awaited.push(Line::Began(call));
            } else if age < MAX_CALLS || !call.remedies.is_empty() {
                upper.push(Line::Call(call));
            }
        }
        let mut lower = vec![Line::Scanned(scan)];
        lower.extend(turns.into_iter().take(MAX_TURNS).map(|(session, at)| Line::Prompt(session, at)));
        lower.extend(
            watched.iter().take(MAX_WATCHED).map(|(path, known)| Line::Watch((*path).clone(), known.version.stamp)),
        );
        lower.extend(named.into_iter().map(Line::Named));
        lower.extend(awaited.into_iter().rev().chain(unsettled).chain([Line::Folded]));
        upper.extend(self.files.into_iter().map(|(path, known)| Line::File(path, known)));
        upper.extend(self.losses.into_iter().map(Line::Loss));
        [upper, lower]
    }
}

impl Journal {
    /// `scan` is one that has just finished. Its sightings are judged by what the one before it had listed.
    pub fn fold(&self, scan: Option<Scan>, edit: impl FnOnce(&mut Record)) -> io::Result<()> {
        self.rewrite(|lines| {
            let (mut record, unsettled) = Record::of(lines, first_open);
            record.scan = scan.unwrap_or(record.scan);
            edit(&mut record);
            record.thin();
            record.into_parts(unsettled)
        })
    }

    /// The same for an edit that has to reach every sighting.
    pub fn fold_all(&self, edit: impl FnOnce(&mut Record)) -> io::Result<()> {
        self.rewrite(|lines| {
            let mut record = Record::of(lines, |_| None).0;
            edit(&mut record);
            record.into_parts(Vec::new())
        })
    }
}
