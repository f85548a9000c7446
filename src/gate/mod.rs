//! The pipeline: effects, policy, consent. `hook`, `check`, `run` and `authorize` all go through it.

pub mod access;
pub mod hold;
mod keeping;
mod lifts;
pub mod message;
pub mod notify;
pub mod question;
pub mod session;
pub mod shown;

pub use lifts::GrantCheck;

use crate::call::Call;
use crate::consent::{Answer, Caller, Hold, Ledger, LocalLedger, Pause, Question, Request, RequestId};
use crate::copies::Copies;
use crate::effects::{self, Effects};
use crate::owner::{Connection, RemoteLedger};
use crate::policy::lift::OnTheSpot;
use crate::policy::{AtRisk, Finding, Policy, Verdict};
use crate::store::log::{self, Entry};
use crate::target::Approver;
use crate::workspace::Workspace;

/// What the rules say about a call. Working it out changes nothing.
pub struct Ruling<'a> {
    pub call: &'a Call,
    pub caller: &'a Caller,
    pub workspace: &'a Workspace,
    pub effects: Effects,
    pub policy: Policy<'a>,
    pub verdict: Verdict,
    /// The asks that a standing grant has lifted.
    pub granted: Vec<Finding>,
    pub at_risk: Vec<AtRisk>,
    /// Why those cannot be copied.
    pub gap: Option<String>,
}

#[must_use]
pub enum Outcome {
    /// With the request whose approval it spent.
    Runs(Option<RequestId>),
    Paused(Box<Pause>),
    /// Its request was denied or cancelled while it was held.
    Denied(Box<Request>),
    /// A fix or a block, which no approval lifts.
    Refused,
}

/// Asks whoever is there for an answer that makes a request needless.
pub type AskHere<'a> = &'a dyn Fn(&Question) -> anyhow::Result<Option<OnTheSpot>>;

/// What a caller brings along with its call.
#[derive(Clone, Copy, Default)]
pub struct Terms<'a> {
    /// What the call's end will be reported by, if it will be.
    pub key: Option<&'a str>,
    /// A step that needs consent whatever the rules say.
    pub step: Option<&'a question::Named>,
    pub ask_here: Option<AskHere<'a>>,
    pub hold: Option<Hold>,
}

/// Rules on a call, copies what it would destroy, gets consent, and puts all that on record.
pub fn admit<'a>(
    call: &'a Call,
    caller: &'a Caller,
    workspace: &'a Workspace,
    terms: &Terms,
) -> anyhow::Result<(Ruling<'a>, Outcome)> {
    // The second ruling takes a failed copy into account.
    for _ in 0..2 {
        let ruling = rule(call, caller, workspace)?;
        let question = ruling.question(terms.step)?;
        let decide = || ruling.enforce(question.as_ref(), terms);
        if let Ok(outcome) = ruling.keeping(question.as_ref(), terms.key, decide)? {
            return Ok((ruling, outcome));
        }
    }
    anyhow::bail!("what it would destroy cannot be copied")
}

/// Where requests go on this machine, and the most lenient approver that can decide them there.
pub fn ledger(workspace: &Workspace) -> anyhow::Result<(Box<dyn Ledger + '_>, Approver)> {
    let store = &workspace.store;
    Ok(match Connection::stored(store)? {
        Some(connection) => (Box::new(RemoteLedger { connection, store }), Approver::Owner),
        None => (Box::new(LocalLedger(store)), Approver::Session),
    })
}

/// Puts a question to the ledger, and tells a human if that files a request.
pub fn spend_or_file(
    ledger: &dyn Ledger,
    question: Question,
    policy: &Policy,
    workspace: &Workspace,
) -> anyhow::Result<Answer> {
    let project = workspace.project().file_name().map(|name| name.to_string_lossy().into());
    let answer = ledger.spend_or_file(Question { project, ..question })?;
    if let Answer::Paused(pause) = &answer {
        notify::announce(pause, policy, &workspace.store);
    }
    Ok(answer)
}

pub fn rule<'a>(call: &'a Call, caller: &'a Caller, workspace: &'a Workspace) -> anyhow::Result<Ruling<'a>> {
    workspace.git.steadily(|| work_out(call, caller, workspace))
}

fn work_out<'a>(call: &'a Call, caller: &'a Caller, workspace: &'a Workspace) -> anyhow::Result<Ruling<'a>> {
    let (effects, policy) = effects_and_policy(call, workspace);
    let (mut findings, mut at_risk) = policy.judge(call, &effects, true);
    let mut gap = if at_risk.is_empty() { None } else { keeping::earlier_failure(call, caller, workspace) };
    if gap.is_some() {
        (findings, at_risk) = policy.judge(call, &effects, false);
    } else if at_risk.iter().any(|file| file.own.is_none()) {
        gap = Copies::of(workspace).obstacle(&at_risk, &policy).map(|gap| gap.to_string());
    }
    let granted = lifts::apply(&mut findings, call, caller, &effects, workspace)?;
    Ok(Ruling { call, caller, workspace, effects, policy, verdict: Verdict::of(findings), granted, at_risk, gap })
}

/// What only a written rule could mind is worked out only where there is such a rule.
fn effects_and_policy<'a>(call: &Call, workspace: &'a Workspace) -> (Effects, Policy<'a>) {
    let governed = |effects: Effects| {
        let policy = Policy::governing(&call.cwd, &effects, workspace);
        (effects, policy)
    };
    let (mut effects, mut policy) = governed(effects::of(call, workspace));
    if effects.has_unwalked_caches && policy.has_written_rules() {
        (effects, policy) = governed(effects::with_caches(call, workspace));
    }
    if effects.has_unlisted_reads && policy.has_rules_on_reading() {
        (effects, policy) = governed(effects::with_all_reads(call, workspace));
    }
    (effects, policy)
}

impl Ruling<'_> {
    /// What else the reader of a verdict should know.
    pub fn notes(&self) -> Vec<String> {
        let notes: std::collections::BTreeSet<_> =
            self.verdict.findings().iter().filter_map(|finding| finding.note.clone()).collect();
        let failure = self.workspace.git.failure().filter(|_| !self.verdict.lets_run());
        let failure = failure.map(|failure| {
            format!("{}, so saved files there may be taken for unsaved.", failure.describe(self.workspace))
        });
        notes.into_iter().chain(failure).chain(self.outlook()).collect()
    }

    /// What needs consent. A fix or a block gives no question, so no approval can lift one.
    pub fn question(&self, step: Option<&question::Named>) -> anyhow::Result<Option<Question>> {
        let own = match self.verdict {
            Verdict::Fix(_) | Verdict::Block(_) => return Ok(None),
            Verdict::Ask(_) => Some(question::about_call(self)),
            Verdict::Pass | Verdict::Flag(_) => None,
        };
        let Some(step) = step else { return Ok(own) };
        let approver = self.policy.approver().max(ledger(self.workspace)?.1);
        Ok(Some(step.question(own, approver, self.policy.expiry())))
    }

    fn enforce(&self, question: Option<&Question>, terms: &Terms) -> anyhow::Result<Outcome> {
        let outcome = match question {
            Some(question) => self.consent(question, terms)?,
            None if self.verdict.lets_run() => Outcome::Runs(None),
            None => Outcome::Refused,
        };
        let logged = match &self.verdict {
            _ if matches!(outcome, Outcome::Paused(_)) => return Ok(outcome),
            Verdict::Pass | Verdict::Ask(_) => None,
            Verdict::Flag(_) => Some(log::Outcome::Flagged),
            Verdict::Fix(_) => Some(log::Outcome::Fix),
            Verdict::Block(_) => Some(log::Outcome::Blocked),
        };
        if let Some(logged) = logged {
            self.log(self.entry(logged, self.verdict.findings()));
        }
        if self.verdict.lets_run() && !self.granted.is_empty() {
            let detail = Some("by a standing grant".into());
            self.log(Entry { detail, ..self.entry(log::Outcome::Granted, &self.granted) });
        }
        Ok(outcome)
    }

    /// In order: an approval, an answer on the spot, and else a request.
    fn consent(&self, question: &Question, terms: &Terms) -> anyhow::Result<Outcome> {
        let answer = match terms.ask_here {
            Some(ask) if !ledger(self.workspace)?.0.is_approved(question)? => ask(question)?,
            _ => None,
        };
        let detail = match answer.filter(|answer| answer.satisfies(question.approver)) {
            None => return self.ask(question, terms.hold),
            Some(OnTheSpot::Yes) => "by --yes",
            Some(OnTheSpot::Code) => {
                // What was shown is what runs, however long the human took.
                let now = rule(self.call, self.caller, self.workspace)?;
                let is_same = question::about_call(&now).fingerprint == question::about_call(self).fingerprint;
                anyhow::ensure!(is_same, "its targets changed while it was being shown");
                "by a code"
            }
        };
        let entry = Entry { detail: Some(detail.into()), ..question.entry(log::Outcome::Granted) };
        log::append(&self.workspace.store, entry)?;
        Ok(Outcome::Runs(None))
    }

    /// Nothing that needs consent runs unless that is on record.
    fn ask(&self, question: &Question, hold: Option<Hold>) -> anyhow::Result<Outcome> {
        let (ledger, floor) = ledger(self.workspace)?;
        anyhow::ensure!(question.approver < Approver::Owner || floor == Approver::Owner, message::NO_OWNER);
        log::probe(&self.workspace.store)?;
        let entry =
            |outcome, request: &dyn ToString| Entry { request: Some(request.to_string()), ..question.entry(outcome) };
        let asked = Question { approver: question.approver.max(floor), hold, ..question.clone() };
        Ok(match spend_or_file(&*ledger, asked, &self.policy, self.workspace)? {
            Answer::Pass(permit) => {
                if !permit.is_redelivery {
                    log::append(&self.workspace.store, entry(log::Outcome::Spent, &permit.request))?;
                }
                Outcome::Runs(Some(permit.request))
            }
            Answer::Paused(pause) => {
                let detail = pause.request.held_until.map(|_| "held for the answer".into());
                log::append(&self.workspace.store, Entry { detail, ..entry(log::Outcome::Paused, &pause.request.id) })?;
                Outcome::Paused(pause)
            }
        })
    }

    pub fn entry(&self, outcome: log::Outcome, findings: &[Finding]) -> Entry {
        let entry = Entry {
            rules: question::reasons(findings).into_iter().map(|reason| reason.rule).collect(),
            harness: self.caller.harness.clone(),
            session: self.caller.session.clone(),
            cwd: Some(self.call.cwd.to_string_lossy().into()),
            ..Entry::new(outcome, shown::summary(self.call, &self.effects, findings))
        };
        entry.with_targets(&shown::Shown::of(self.call, &self.effects, findings).targets(findings))
    }

    /// A log that cannot be written stops no call that needs no consent.
    pub fn log(&self, entry: Entry) {
        let _ = log::append(&self.workspace.store, entry);
    }
}
