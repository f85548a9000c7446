//! The request state machine, over the requests of one session.
//!
//! ```text
//! pending ─ approve ─▶ approved ─ identical retry ─▶ spent
//!    └─ denied │ cancelled │ replaced │ expired
//! ```
//!
//! A session has one slot for a pending request. One whose call is held stays outside it, until that call is refused.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};

use super::{Decided, Decision, Hold, Question, Request, RequestId, Status};
use crate::phrase::Phrase;
use crate::target::{Approver, Target};

/// For how long a second delivery of the call that spent an approval passes too.
const REDELIVERY: TimeDelta = TimeDelta::seconds(5);
/// How far a clock may step back before nothing timed by it is believed.
const CLOCK_SLACK: TimeDelta = TimeDelta::seconds(2);
/// For how long a prompt with the same id is a second delivery of one reply.
const ECHO: TimeDelta = TimeDelta::seconds(1);
/// How long a held request outlasts its hold, so that the call can still be refused with it.
const HOLD_SLACK: TimeDelta = TimeDelta::seconds(30);
const REPLY: &str = "a reply in the session";
const REMEMBERED_DENIALS: usize = 100;
const NO_REASON: &str = "no reason was given";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Book {
    /// The open requests, and those that closed since [`Book::take_closed`].
    requests: Vec<Request>,
    receipts: Vec<Receipt>,
    /// What was denied, by its command or else its fingerprint, and why.
    denials: Vec<(String, String)>,
    pauses: BTreeMap<String, u32>,
    /// The pending request took the place of one that the human may have meant.
    is_contested: bool,
    /// The last request that was shown in answer to a phrase.
    #[serde(default)]
    shown: Option<RequestId>,
    /// The prompt that was answered so, and when.
    shown_by: Option<(String, DateTime<Utc>)>,
    /// The last pending request expired unanswered.
    has_lapsed: bool,
    latest: Option<DateTime<Utc>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Receipt {
    call: String,
    at: DateTime<Utc>,
    request: RequestId,
    targets: BTreeSet<String>,
}

/// Lets one call through. Only a book makes one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Permit {
    pub request: RequestId,
    /// The same call has already spent the approval.
    pub is_redelivery: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pause {
    pub request: Request,
    /// It was filed just now.
    #[serde(default)]
    pub is_new: bool,
    pub replaced: Option<RequestId>,
    /// Why this was denied last time.
    pub denial: Option<String>,
    /// The rules that have now paused this session for the third time.
    pub frequent: Vec<String>,
    /// An approval that differs only in its targets, with those added and those removed since.
    pub differs_from: Option<(RequestId, Vec<Target>, Vec<Target>)>,
    /// Where an owner can see it.
    pub link: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[must_use]
pub enum Answer {
    Pass(Permit),
    Paused(Box<Pause>),
}

/// What came of a phrase.
#[derive(Debug, Clone, PartialEq)]
pub enum Heard {
    Decided(Vec<Request>),
    /// The human may not have seen this request, so it is only shown.
    Shown(Request),
    /// A phrase is not enough for this request.
    NeedsMore(Request),
    AlreadyApproved(Request),
    Expired,
    NothingPending,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NotOpen {
    Unknown,
    Already(Status),
}

impl Book {
    pub fn open(&self) -> impl Iterator<Item = &Request> {
        self.requests.iter().filter(|request| request.status.is_open())
    }

    pub fn pending(&self) -> Option<&Request> {
        self.open().find(|request| request.has_slot())
    }

    /// Hands over the requests that have closed, for whoever keeps history.
    pub fn take_closed(&mut self) -> Vec<Request> {
        self.requests.extract_if(.., |request| !request.status.is_open()).collect()
    }

    /// Expires what is due. A clock that was set back could stretch an approval, so that expires everything.
    pub fn advance(&mut self, now: DateTime<Utc>) {
        let went_back = self.latest.is_some_and(|latest| now + CLOCK_SLACK < latest);
        for request in self
            .requests
            .iter_mut()
            .filter(|request| request.status.is_open() && (went_back || now >= request.expires_at))
        {
            self.has_lapsed |= request.has_slot();
            request.status = Status::Expired;
        }
        self.receipts.retain(|receipt| !went_back && now < receipt.at + REDELIVERY);
        if went_back {
            self.latest = Some(now);
        }
    }

    fn note_time(&mut self, now: DateTime<Utc>) {
        self.advance(now);
        self.latest = self.latest.max(Some(now));
    }

    pub fn is_approved(&self, question: &Question) -> bool {
        self.open().any(|request| request.status == Status::Approved && request.covers(question))
    }

    /// `new_id` is used only if a request is filed.
    pub fn ask(&mut self, question: Question, new_id: RequestId, now: DateTime<Utc>) -> Answer {
        self.note_time(now);
        let ids = [&question.caller.call, &question.caller.parent_call];
        let is_same_call = |receipt: &&Receipt| {
            ids.iter().any(|id| id.as_ref() == Some(&receipt.call))
                && question.targets.iter().all(|target| receipt.targets.contains(&target.key()))
        };
        if let Some(receipt) = self.receipts.iter().find(is_same_call) {
            return Answer::Pass(Permit { request: receipt.request, is_redelivery: true });
        }
        match self.requests.iter().position(|request| request.status == Status::Approved && request.covers(&question)) {
            Some(approved) => Answer::Pass(self.spend(approved, &question, now)),
            None => Answer::Paused(Box::new(self.pause(question, new_id, now))),
        }
    }

    fn spend(&mut self, approved: usize, question: &Question, now: DateTime<Utc>) -> Permit {
        let request = &mut self.requests[approved];
        request.uses_left = request.uses_left.saturating_sub(1);
        if request.uses_left == 0 {
            request.status = Status::Spent;
        }
        let id = request.id;
        // Earlier tries at the same action, whose targets had changed, have now had their retry.
        let is_superseded = |other: &&mut Request| {
            other.id != id && other.status.is_open() && other.question.likeness == question.likeness
        };
        self.requests.iter_mut().filter(is_superseded).for_each(|other| other.replace_with(id));
        if let Some(call) = question.caller.call.clone() {
            self.receipts.push(Receipt {
                call,
                at: now,
                request: id,
                targets: question.targets.iter().map(Target::key).collect(),
            });
        }
        Permit { request: id, is_redelivery: false }
    }

    fn pause(&mut self, question: Question, id: RequestId, now: DateTime<Utc>) -> Pause {
        let keys = [&question.command_key(), &question.fingerprint];
        let denial = self.denials.iter().rfind(|(key, _)| keys.contains(&key)).map(|(_, reason)| reason.clone());
        let is_alike = |request: &&Request| {
            (&request.question.action, &request.question.resource) == (&question.action, &question.resource)
        };
        let differs_from =
            self.open().filter(is_alike).filter(|request| request.status == Status::Approved).last().map(|approved| {
                (
                    approved.id,
                    missing(&question.targets, &approved.question.targets),
                    missing(&approved.question.targets, &question.targets),
                )
            });
        let same = self.requests.iter().position(|request| request.status.is_open() && request.covers(&question));
        let (caller, hold) = (question.caller.clone(), question.hold);
        let frequent = if same.is_none() { self.count_pause(&question) } else { Vec::new() };
        let place = same.unwrap_or_else(|| self.file(question, id, denial.clone(), now));
        let request = &mut self.requests[place];
        let had_slot = same.is_some() && request.has_slot();
        match hold {
            Some(Hold::Seconds(seconds)) => {
                let until = now + TimeDelta::seconds(seconds.into());
                request.held_until = request.held_until.max(Some(until));
                request.expires_at = request.expires_at.max(until + HOLD_SLACK);
                request.question.caller = caller;
            }
            // A second hook has been sent the call that the first one holds.
            None if request.holds_call(&caller) => {}
            _ if request.held_until.is_some() => {
                (request.held_until, request.expires_at) = (None, now + request.question.lifetime());
            }
            _ => {}
        }
        let request = request.clone();
        let replaced = if request.has_slot() && !had_slot { self.give_slot(&request) } else { None };
        Pause { request, is_new: same.is_none(), replaced, denial, frequent, differs_from, link: None }
    }

    /// Adds a pending request, and gives its place.
    fn file(&mut self, question: Question, id: RequestId, denied_before: Option<String>, now: DateTime<Utc>) -> usize {
        let alike = self.open().filter(|request| request.question.likeness == question.likeness);
        let churn = alike.map(|request| request.churn + 1).max().unwrap_or(0).min(2);
        self.requests.push(Request {
            id,
            status: Status::Pending,
            created_at: now,
            expires_at: now + question.lifetime(),
            question,
            uses_left: 0,
            churn,
            decided: None,
            denied_before,
            held_until: None,
            replaced_by: None,
        });
        self.requests.len() - 1
    }

    /// Gives the rules that have now paused the session for the third time.
    fn count_pause(&mut self, question: &Question) -> Vec<String> {
        let mut rules = question.rules();
        rules.retain(|rule| {
            let count = self.pauses.entry(rule.clone()).or_default();
            *count = count.saturating_add(1);
            *count == 3
        });
        rules
    }

    /// Makes `new` the session's one pending request, and gives the one that it replaces.
    fn give_slot(&mut self, new: &Request) -> Option<RequestId> {
        // With no session there is no phrase that must mean one request, so they stand side by side.
        let has_session = new.question.caller.session.is_some();
        let old = self.requests.iter_mut().find(|old| has_session && old.has_slot() && old.id != new.id);
        self.is_contested = old.as_ref().is_some_and(|old| {
            old.question.caller.agent.is_some() || (self.is_contested && self.shown != Some(old.id))
        });
        self.has_lapsed = false;
        let old = old?;
        old.replace_with(new.id);
        Some(old.id)
    }

    pub fn decide(&mut self, id: RequestId, decision: Decision, decided: Decided) -> Result<Request, NotOpen> {
        self.note_time(decided.at);
        let request = self.requests.iter_mut().find(|request| request.id == id).ok_or(NotOpen::Unknown)?;
        request.status = match (request.status, decision) {
            (Status::Pending, Decision::Approve { uses, lasts }) => {
                (request.uses_left, request.expires_at) = (uses, decided.at + lasts);
                Status::Approved
            }
            (Status::Pending | Status::Approved, Decision::Deny) => Status::Denied,
            (Status::Pending | Status::Approved, Decision::Cancel) => Status::Cancelled,
            (status, _) => return Err(NotOpen::Already(status)),
        };
        let (key, reason) = (request.question.command_key(), decided.reason.as_deref());
        if decision == Decision::Deny || (decision == Decision::Cancel && reason.is_some()) {
            // A bare denial does not wipe out the reason of an earlier one.
            let earlier = self.denials.extract_if(.., |(old, _)| *old == key).last().map(|(_, reason)| reason);
            self.denials.drain(..self.denials.len().saturating_sub(REMEMBERED_DENIALS));
            self.denials.push((key, reason.or(earlier.as_deref()).unwrap_or(NO_REASON).into()));
        } else if request.status == Status::Approved && request.question.caller.session.is_none() {
            // With no session to end it, a denial would stay with a script's action for good.
            self.denials.clear();
        }
        request.decided = Some(decided);
        let request = request.clone();
        if decision == Decision::Deny {
            // A no to an action outweighs an earlier yes to it, from before its targets changed.
            let is_outweighed = |other: &&mut Request| {
                other.status == Status::Approved
                    && other.question.likeness == request.question.likeness
                    && other.created_at <= request.created_at
            };
            self.requests.iter_mut().filter(is_outweighed).for_each(|other| other.replace_with(id));
        }
        Ok(request)
    }

    /// `prompt` is the harness's id for the prompt, which tells a second delivery from a second reply.
    pub fn hear(&mut self, phrase: &Phrase, prompt: Option<&str>, now: DateTime<Utc>) -> Heard {
        self.advance(now);
        let (decision, reason) = match phrase {
            Phrase::Allow => return self.hear_allow(prompt, now),
            Phrase::Deny(reason) => (Decision::Deny, reason),
            Phrase::Cancel(reason) => (Decision::Cancel, reason),
        };
        let chosen = match self.pending() {
            Some(pending) => vec![pending.id],
            None => self.open().map(|request| request.id).collect(),
        };
        let reply = Decided { by: REPLY.into(), at: now, reason: reason.clone() };
        match self.decide_all(chosen, decision, &reply) {
            decided if decided.is_empty() => self.nothing_to_decide(),
            decided => Heard::Decided(decided),
        }
    }

    fn hear_allow(&mut self, prompt: Option<&str>, now: DateTime<Utc>) -> Heard {
        let Some(pending) = self.pending().cloned() else {
            if let Some(held) = self.open().find(|request| request.status == Status::Pending) {
                return Heard::NeedsMore(held.clone());
            }
            return match self.open().last() {
                Some(approved) if !self.has_lapsed => Heard::AlreadyApproved(approved.clone()),
                _ => self.nothing_to_decide(),
            };
        };
        if pending.question.approver > Approver::Session {
            return Heard::NeedsMore(pending);
        }
        // A sub-agent's refusal does not reach the screen.
        let may_be_unseen = self.is_contested || pending.question.caller.agent.is_some();
        let is_echo = self.shown_by.as_ref().is_some_and(|(id, at)| Some(id.as_str()) == prompt && now < *at + ECHO);
        if is_echo || (may_be_unseen && self.shown != Some(pending.id)) {
            (self.shown, self.shown_by) = (Some(pending.id), prompt.map(|id| (id.into(), now)));
            return Heard::Shown(pending);
        }
        let approval = Decision::Approve { uses: 1, lasts: pending.question.lifetime() };
        Heard::Decided(self.decide_all(
            vec![pending.id],
            approval,
            &Decided { by: REPLY.into(), at: now, reason: None },
        ))
    }

    fn nothing_to_decide(&self) -> Heard {
        if self.has_lapsed { Heard::Expired } else { Heard::NothingPending }
    }

    /// Cancels everything, so that resuming a finished session cannot approve or spend.
    pub fn end(&mut self, now: DateTime<Utc>) -> Vec<Request> {
        self.receipts.clear();
        self.cancel(|_| true, &Decided { by: "the end of the session".into(), at: now, reason: None })
    }

    pub fn cancel(&mut self, is_chosen: impl Fn(&Request) -> bool, decided: &Decided) -> Vec<Request> {
        self.advance(decided.at);
        let chosen = self.open().filter(|request| is_chosen(request)).map(|request| request.id).collect();
        self.decide_all(chosen, Decision::Cancel, decided)
    }

    fn decide_all(&mut self, ids: Vec<RequestId>, decision: Decision, decided: &Decided) -> Vec<Request> {
        ids.into_iter().filter_map(|id| self.decide(id, decision, decided.clone()).ok()).collect()
    }
}

/// The targets that `others` does not have.
fn missing(targets: &[Target], others: &[Target]) -> Vec<Target> {
    let others: BTreeSet<_> = others.iter().map(Target::key).collect();
    targets.iter().filter(|target| !others.contains(&target.key())).cloned().collect()
}
