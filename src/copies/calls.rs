//! The calls that may have written files, and when each was running.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::version::{Name, Time};
use crate::consent::{Caller, RequestId};
use crate::digest;

/// File times come from a clock that can lag by this much.
pub const TICK: Duration = Duration::from_millis(10);
/// How long a call that only writes what it names is given, if its end is not reported.
const NAMED_TIME: Duration = Duration::from_secs(2);
/// A call's reported duration ends this long before its hook hears of it, at most.
const REPORT_DELAY: Duration = Duration::from_millis(250);
/// A call that is still open after this long has been forgotten by its harness.
pub const LONGEST_CALL: Duration = Duration::from_secs(3600);

/// Who makes calls: a session's main agent, or one of its sub-agents.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Agent {
    /// Empty for allowit's own commands.
    pub session: String,
    pub sub_agent: Option<String>,
}

impl From<&Caller> for Agent {
    fn from(caller: &Caller) -> Self {
        let session = caller.session_key().map_or_default(digest::file_name);
        Self { session, sub_agent: caller.agent.as_ref().map(digest::file_name) }
    }
}

/// What a call says that it does to a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Naming {
    /// Makes it, and whatever is in it.
    Makes,
    Writes,
    MovesHere,
    MovesAway,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum End {
    #[default]
    Open,
    Reported {
        ran_from: Time,
        at: Time,
    },
    /// Its agent went on to something else.
    Assumed(Time),
    /// The human spoke, and it had never been closed.
    Abandoned(Time),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Call {
    /// This is also its identity.
    pub start: Time,
    pub end: End,
    pub agent: Agent,
    /// What its end will be reported by.
    pub key: String,
    /// When its session was last prompted.
    pub turn: Time,
    pub action: String,
    pub request: Option<RequestId>,
    pub names: Vec<(Name, Naming)>,
    /// It may write more than it names.
    pub has_span: bool,
    /// The scan at its turn's prompt had finished.
    pub follows_scan: bool,
    pub is_edit_tool: bool,
    /// All that it writes is in its own text, or in git.
    pub is_literal: bool,
    /// The git commands that bring back the branches and stashes that it drops.
    pub remedies: Vec<String>,
}

impl Call {
    pub fn naming(&self, path: &Path) -> Option<Naming> {
        let covers = |(name, naming): &&(Name, Naming)| {
            **name == *path || (*naming != Naming::Writes && crate::workspace::is_within(path, &**name))
        };
        self.names.iter().rfind(covers).map(|(_, naming)| *naming)
    }

    pub fn id(&self) -> String {
        self.request.map_or_else(|| id_at(self.start), |request| request.to_string())
    }

    /// Whether a change at `time` is surely this call's.
    fn owns(&self, time: Time, is_named: bool) -> bool {
        let soon = self.start.plus(NAMED_TIME);
        let (from, to) = match self.end {
            End::Reported { ran_from, at } => (ran_from, at),
            End::Assumed(at) if self.has_span => (self.start, at),
            _ if !is_named => return false,
            End::Assumed(at) | End::Abandoned(at) => (self.start, at.min(soon)),
            End::Open => (self.start, soon),
        };
        // Its hook has just looked at what it names, so there the lag of the clock hides nothing.
        (if is_named { from.minus(TICK) } else { from }..=to).contains(&time)
    }

    /// Whether it may have been running at some moment from `from` to `to`.
    pub fn overlaps(&self, from: Time, to: Time) -> bool {
        let end = match self.end {
            End::Reported { at, .. } => at,
            _ if !self.has_span => self.start.plus(NAMED_TIME),
            End::Assumed(at) | End::Abandoned(at) => at,
            End::Open => self.start.plus(LONGEST_CALL),
        };
        self.start.minus(TICK) <= to && from <= end
    }
}

/// Eight hex digits that stand for a moment.
pub fn id_at(time: Time) -> String {
    digest::of(time.0.to_le_bytes())[..8].into()
}

#[derive(Default)]
pub struct Calls(pub BTreeMap<Time, Call>);

impl Calls {
    pub fn begin(&mut self, call: Call) {
        self.go_on(&call.agent, call.start);
        self.0.insert(call.start, call);
    }

    /// The time since the call's hook includes the harness's own dialog, so a reported duration is better.
    pub fn report(&mut self, key: &str, at: Time, duration: Option<Duration>) {
        let is_awaited = |call: &&mut Call| call.key == key && !matches!(call.end, End::Reported { .. });
        if let Some(call) = self.0.values_mut().rfind(is_awaited) {
            let ran_from = duration.map_or(call.start, |time| at.minus(time).minus(REPORT_DELAY).max(call.start));
            call.end = End::Reported { ran_from, at };
        }
    }

    pub fn go_on(&mut self, agent: &Agent, at: Time) {
        self.close(agent, at, End::Assumed(at));
    }

    pub fn abandon(&mut self, session: &str, at: Time) {
        self.close(&Agent { session: session.into(), sub_agent: None }, at, End::Abandoned(at));
    }

    fn close(&mut self, agent: &Agent, at: Time, end: End) {
        let open = self.0.range_mut(..at).filter(|(_, call)| call.end == End::Open && call.agent == *agent);
        open.for_each(|(_, call)| call.end = end);
    }

    /// The calls that had begun by `seen` and may have been running at `time`, newest first.
    pub fn around(&self, time: Time, seen: Time) -> impl Iterator<Item = &Call> {
        self.0
            .range(..=seen.min(time.plus(TICK)))
            .rev()
            .map(|(_, call)| call)
            .filter(move |call| call.overlaps(time, time))
    }

    /// The call that changed `path` at `time`. One that names it comes before any that only ran meanwhile,
    /// and if that leaves two sessions, it is neither's.
    pub fn maker(&self, path: &Path, time: Time, seen: Time) -> Option<&Call> {
        let is_naming = |call: &&Call| call.naming(path).is_some() && call.owns(time, true);
        let mut makers: Vec<_> = self.around(time, seen).filter(is_naming).collect();
        if makers.is_empty() {
            makers.extend(self.around(time, seen).filter(|call| call.has_span && call.owns(time, false)));
        }
        let first = *makers.first()?;
        makers.iter().all(|call| call.agent.session == first.agent.session).then_some(first)
    }

    /// Whether `path` is in a directory that this session made.
    pub fn is_in_made(&self, path: &Path, session: &str) -> bool {
        self.0.values().any(|call| call.agent.session == session && call.naming(path) == Some(Naming::Makes))
    }
}
