//! A request, and the question that it puts to a human.

use std::fmt;

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};

use crate::store::log;
use crate::target::{Approver, Target};

/// Eight hex digits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct RequestId(pub u32);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Pending,
    Approved,
    Spent,
    Denied,
    Cancelled,
    Replaced,
    Expired,
}

/// Who makes a call.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Caller {
    /// `None` for allowit's own `run` and `request`.
    pub harness: Option<String>,
    /// The session in which the human answers.
    pub session: Option<String>,
    /// The sub-agent, if it is one.
    pub agent: Option<String>,
    pub call: Option<String>,
    pub parent_call: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reason {
    pub rule: String,
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Question {
    /// Covers everything that an approval is bound to.
    pub fingerprint: String,
    /// The same, with each file among the targets replaced by its directory.
    pub likeness: String,
    /// The command, or the tool and its input, or the name of a script's action.
    pub action: String,
    /// The same, cut to fit a refusal, if it does not fit as it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub brief: Option<String>,
    /// The same in one line, with no file contents, for lists and the log.
    pub summary: String,
    /// The working directory, or what a script's action is on.
    pub resource: String,
    pub reasons: Vec<Reason>,
    pub targets: Vec<Target>,
    pub approver: Approver,
    pub lifetime_seconds: u32,
    pub caller: Caller,
    /// The name of the project's folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    /// `None` from a caller that never holds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hold: Option<Hold>,
}

/// For how much longer a call will wait for its answer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Hold {
    Seconds(u32),
    Over,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Decision {
    Approve { uses: u32, lasts: TimeDelta },
    Deny,
    Cancel,
}

/// Who decided, when and why.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Decided {
    pub by: String,
    pub at: DateTime<Utc>,
    pub reason: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request {
    pub id: RequestId,
    pub status: Status,
    pub question: Question,
    pub created_at: DateTime<Utc>,
    pub expires_at: DateTime<Utc>,
    pub uses_left: u32,
    /// On how many retries running the files among its targets have changed.
    pub churn: u8,
    pub decided: Option<Decided>,
    /// Why the same action was denied earlier in its session.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub denied_before: Option<String>,
    /// Its call waits for the answer until then. This stays if the call is ended, since no refusal has shown it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub held_until: Option<DateTime<Utc>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replaced_by: Option<RequestId>,
}

impl RequestId {
    pub fn random() -> anyhow::Result<Self> {
        getrandom::u32().map(Self).map_err(|error| anyhow::anyhow!("no random numbers: {error}"))
    }
}

impl fmt::Display for RequestId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:08x}", self.0)
    }
}

impl std::str::FromStr for RequestId {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_id = text.len() == 8 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        u32::from_str_radix(text, 16)
            .ok()
            .filter(|_| is_id)
            .map(Self)
            .ok_or("a request id is eight hex digits, as `allowit list` shows")
    }
}

impl From<RequestId> for String {
    fn from(id: RequestId) -> Self {
        id.to_string()
    }
}

impl TryFrom<String> for RequestId {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl Status {
    pub fn is_open(self) -> bool {
        matches!(self, Self::Pending | Self::Approved)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Approved => "approved",
            Self::Spent => "spent",
            Self::Denied => "denied",
            Self::Cancelled => "cancelled",
            Self::Replaced => "replaced",
            Self::Expired => "expired",
        }
    }
}

impl Decided {
    pub fn describe(&self) -> String {
        self.reason.iter().fold(format!("by {}", self.by), |by, reason| format!("{by}: {reason}"))
    }
}

impl Caller {
    /// What names the session among those of every harness.
    pub fn session_key(&self) -> Option<String> {
        Some([self.harness.as_deref()?, self.session.as_deref()?].join(":"))
    }
}

impl Question {
    /// The rule of a step that a script gates by name.
    pub const NAMED_STEP: &str = "run.action";

    /// Where the call would run. A script's step has a resource instead.
    pub fn directory(&self) -> Option<&std::path::Path> {
        self.reasons.iter().all(|reason| reason.rule != Self::NAMED_STEP).then(|| self.resource.as_ref())
    }

    /// What stays the same when the same command is tried again, whatever has become of its targets.
    pub(super) fn command_key(&self) -> String {
        crate::digest::Hasher::default().field(&self.action).field(&self.resource).hex()
    }

    /// The book that it belongs in: its session's or, with no session, one for this action on this resource.
    pub fn book_key(&self) -> String {
        self.caller.session_key().unwrap_or_else(|| format!("action:{}", self.command_key()))
    }

    pub fn lifetime(&self) -> TimeDelta {
        TimeDelta::seconds(self.lifetime_seconds.into())
    }

    pub fn entry(&self, outcome: log::Outcome) -> log::Entry {
        let Caller { harness, session, .. } = self.caller.clone();
        let entry = log::Entry {
            rules: self.rules(),
            harness,
            session,
            cwd: Some(self.resource.clone()),
            ..log::Entry::new(outcome, &self.summary)
        };
        entry.with_targets(&self.targets)
    }

    pub fn rules(&self) -> Vec<String> {
        self.reasons.iter().map(|reason| reason.rule.clone()).collect()
    }
}

impl Request {
    /// Whether it is bound to the directories of its targets rather than to the files.
    pub fn binds_directories(&self) -> bool {
        self.churn >= 2
    }

    /// Whether it has its session's one pending slot, which is what a phrase speaks of.
    pub(super) fn has_slot(&self) -> bool {
        self.status == Status::Pending && self.held_until.is_none()
    }

    /// Until when its call is waiting for an answer, if it still is.
    pub fn holding(&self, now: DateTime<Utc>) -> Option<DateTime<Utc>> {
        self.held_until.filter(|until| self.status == Status::Pending && now < *until)
    }

    /// Whether this very call is, or was, held for it.
    pub fn holds_call(&self, caller: &Caller) -> bool {
        self.held_until.is_some() && caller.call.is_some() && self.question.caller.call == caller.call
    }

    pub(super) fn replace_with(&mut self, successor: RequestId) {
        (self.status, self.replaced_by) = (Status::Replaced, Some(successor));
    }

    pub(super) fn covers(&self, question: &Question) -> bool {
        self.question.fingerprint == question.fingerprint
            || (self.binds_directories() && self.question.likeness == question.likeness)
    }
}
