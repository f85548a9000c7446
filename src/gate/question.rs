//! Putting a call, or a script's action, as a question: what is shown, and what an approval is bound to.

use std::collections::BTreeSet;
use std::time::Duration;

use super::Ruling;
use super::shown::{self, BRIEF, Shown, WHOLE};
use crate::consent::{Caller, Question, Reason};
use crate::digest::Hasher;
use crate::mask;
use crate::policy::{Action, Finding};
use crate::target::{Approver, Target};

/// An irreversible step that a script gates by name.
pub struct Named {
    pub action: String,
    pub resource: String,
    pub targets: Vec<String>,
}

pub fn about_call(ruling: &Ruling) -> Question {
    let Ruling { call, effects, policy, .. } = ruling;
    let mut identity = Hasher::default();
    identity.field(call.tool.to_string()).field(call.cwd.as_os_str().as_encoded_bytes());
    identity.list(
        call.input
            .iter()
            .flat_map(|field| [field.name.as_str(), if field.is_text { "text" } else { "json" }, &field.value]),
    );
    identity.list(
        effects.followed.iter().flat_map(|(path, digest)| [path.as_os_str().as_encoded_bytes(), digest.as_bytes()]),
    );
    // An approval given in the belief that a copy would be kept does not cover a loss without one.
    if ruling.gap.is_some() {
        identity.field("no copies");
    }
    let findings = ruling.verdict.findings();
    let shown = Shown::of(call, effects, findings);
    // An owner has nowhere else to read the rest.
    let is_for_owner = findings.iter().any(|finding| finding.approver == Approver::Owner);
    let subject = Subject {
        identity,
        action: if is_for_owner { shown::uncut(call) } else { shown.action(WHOLE) },
        summary: shown::summary(call, effects, findings),
        resource: call.cwd.to_string_lossy().into(),
    };
    let question = subject.question(findings, policy.expiry(), ruling.caller);
    Question {
        brief: Some(shown.action(BRIEF)).filter(|brief| *brief != question.action),
        targets: question.targets.into_iter().map(|target| shown.target(target)).collect(),
        ..question
    }
}

impl Named {
    /// It is bound to nothing but its own words, so `request` can file it before the command is known.
    /// `own` is the command's own question, if the command asks too.
    pub fn question(&self, own: Option<Question>, approver: Approver, lifetime: Duration) -> Question {
        let normalised =
            self.targets.iter().map(|target| Target::new("target", target.trim().trim_start_matches("./")));
        let mut findings = vec![Finding {
            approver,
            ..Finding::new(
                Question::NAMED_STEP,
                Action::Ask,
                format!("A script asks for consent to this step on {}.", mask::text(self.resource.trim())),
                normalised.collect(),
            )
        }];
        let mut identity = Hasher::default();
        identity.list([self.action.trim(), self.resource.trim()]).list(own.iter().map(|own| &own.fingerprint));
        let name = mask::shell(self.action.trim());
        let mut action = name.clone();
        if let Some(own) = &own {
            action = format!("{name}, in {}\n{}", own.resource, own.action);
            findings[0].targets.extend(own.targets.iter().cloned());
            findings.extend(own.reasons.iter().map(|reason| Finding {
                approver: own.approver,
                ..Finding::new(&reason.rule, Action::Ask, &reason.text, Vec::new())
            }));
        }
        let subject = Subject { identity, action, summary: name, resource: mask::text(self.resource.trim()) };
        let mut question = subject.question(&findings, lifetime, &Caller::default());
        for target in question.targets.iter_mut().filter(|target| !target.is_file()) {
            target.subject = mask::text(&target.subject);
        }
        question
    }
}

struct Subject {
    identity: Hasher,
    action: String,
    summary: String,
    resource: String,
}

impl Subject {
    fn question(self, findings: &[Finding], lifetime: Duration, caller: &Caller) -> Question {
        let Self { mut identity, action, summary, resource } = self;
        let targets = Finding::targets_of(findings);
        let approver = findings.iter().map(|finding| finding.approver).max().unwrap_or_default();
        // An approval given under a lenient approver must not outlive a change to a stricter one.
        identity.field([approver as u8]);
        let directories: BTreeSet<_> =
            targets.iter().map(|target| [&target.verb, target.within.as_ref().unwrap_or(&target.subject)]).collect();
        let likeness = identity.clone().list(directories.into_iter().flatten()).hex();
        let fingerprint = identity.list(targets.iter().flat_map(|target| [&target.verb, &target.subject])).hex();
        let reasons = reasons(findings);
        let lifetime_seconds = lifetime.as_secs().try_into().unwrap_or(u32::MAX);
        Question {
            fingerprint,
            likeness,
            action,
            brief: None,
            summary,
            resource,
            reasons,
            targets,
            approver,
            lifetime_seconds,
            caller: caller.clone(),
            project: None,
            hold: None,
        }
    }
}

/// Each rule once, though it may have findings both inside the project and outside.
pub fn reasons(findings: &[Finding]) -> Vec<Reason> {
    let distinct: BTreeSet<_> = findings.iter().map(|finding| (&finding.rule, &finding.reason)).collect();
    distinct.into_iter().map(|(rule, text)| Reason { rule: rule.clone(), text: text.clone() }).collect()
}
