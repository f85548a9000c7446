//! The rest of what a session's hooks tell the journal: prompts, the ends of calls, and the ends of turns.

use std::time::Duration;

use super::Copies;
use super::background::{self, Job};
use super::calls::{Agent, Call};
use super::journal::{Line, Recent};
use super::version::Time;
use crate::consent::Caller;
use crate::workspace::Workspace;

/// The session has made a call that may write, and its losses have not been looked for since.
const UNSETTLED: &str = "unsettled";

/// Says whether this agent has a span that nothing has closed, and gives whether that is news.
fn set_busy(agent: &Agent, is_busy: bool, workspace: &Workspace) -> bool {
    let flag = ["busy", agent.sub_agent.as_deref().unwrap_or_default()].join(" ");
    workspace.session.as_ref().is_some_and(|session| session.set(&flag, is_busy))
}

/// Any call, even one that only reads or is refused, ends a span whose own end was not reported.
pub fn went_on(caller: &Caller, workspace: &Workspace) {
    let agent = Agent::from(caller);
    if set_busy(&agent, false, workspace) {
        let _ = Copies::of(workspace).journal.append(&[Line::WentOn(agent, Time::now())]);
    }
}

impl Copies<'_> {
    fn note(&self, fact: &str) {
        if let Some(session) = &self.workspace.session {
            session.note(fact);
        }
    }

    fn take_note(&self, fact: &str) -> bool {
        self.workspace.session.as_ref().is_some_and(|session| session.forget(fact))
    }

    pub(super) fn note_writing(&self, call: &Call) {
        self.note(UNSETTLED);
        if call.has_span {
            set_busy(&call.agent, true, self.workspace);
        }
    }

    fn start_turn(&self, agent: &Agent) -> Time {
        let turn = Time::now();
        if self.journal.append(&[Line::Prompt(agent.session.clone(), turn)]).is_ok() {
            background::start(self, Job::Scan);
        }
        turn
    }

    /// The journal, once the turn's scan has finished. Only a turn's first call waits for that.
    pub(super) fn after_scan(&self, agent: &Agent) -> Recent {
        let recent = self.journal.recent();
        let turn = match recent.turns.get(&agent.session) {
            _ if agent.session.is_empty() => return recent,
            Some(&turn) if recent.scan.at >= turn || self.journal.has_call_in(turn) => return recent,
            Some(&turn) => turn,
            None => self.start_turn(agent),
        };
        background::wait_for_scan(self, turn);
        self.journal.recent()
    }

    /// Gives the notice of what went missing, if the last turn's end did not.
    pub fn prompted(&self, caller: &Caller) -> Option<String> {
        let agent = Agent::from(caller);
        set_busy(&agent, false, self.workspace);
        let notice = self.take_note(UNSETTLED).then(|| self.settle(&agent, true)).flatten();
        self.start_turn(&agent);
        notice
    }

    pub fn call_ended(&self, caller: &Caller, key: &str, duration: Option<Duration>) {
        let at = Time::now();
        if self.journal.awaits(key) {
            let _ = self.journal.append(&[Line::Ended { key: key.into(), at, duration }]);
            set_busy(&caller.into(), false, self.workspace);
            self.note(UNSETTLED);
        }
    }

    /// Gives the notice of what went missing. If the harness cannot show it now, it waits for the next prompt.
    pub fn turn_ended(&self, caller: &Caller, can_show: bool) -> Option<String> {
        let agent = Agent::from(caller);
        if !self.take_note(UNSETTLED) {
            return None;
        }
        set_busy(&agent, false, self.workspace);
        let _ = self.journal.append(&[Line::WentOn(agent.clone(), Time::now())]);
        if !can_show {
            self.note(UNSETTLED);
        }
        self.settle(&agent, can_show)
    }
}
