//! Putting a call, or a script's action, as a question: what is shown, and what an approval is bound to.

use std::collections::BTreeSet;
use std::time::Duration;

use super::Ruling;
use crate::call::{Call, Operation};
use crate::consent::{Caller, Question, Reason};
use crate::digest::Hasher;
use crate::effects::{Effects, Kind};
use crate::policy::Finding;
use crate::target::{Approver, Target};
use crate::text::{listed, redact, shortened};
use crate::workspace::has_secret_name;

/// How much of a command or an input is kept for a human to read.
const MAX_SHOWN: usize = 20_000;
/// Programs whose arguments are text for a file or code, which the log must not hold.
const TAKE_TEXT: &str = "echo printf sed awk perl ruby python python3 node apply_patch eval sh bash zsh";

/// An irreversible step that a script gates by name.
pub struct Named {
    pub action: String,
    pub resource: String,
    pub targets: Vec<String>,
}

/// The call as a human should read it.
pub fn shown(call: &Call) -> String {
    let is_secret = |operation: &Operation| match operation {
        Operation::Write { path, .. } | Operation::Edit { path, .. } => has_secret_name(path.as_ref()),
        _ => false,
    };
    if call.operations.iter().any(is_secret) {
        return format!("{} (the text is not shown, since the file is a secret one)", call.tool);
    }
    let field = |field: &crate::call::Field| format!("\n{}: {}", field.name, shortened(&field.value, MAX_SHOWN / 10));
    let whole = call.command().map_or_else(
        || {
            call.tool.to_string()
                + &call.input.iter().filter(|field| &**field.value != "{}").take(100).map(field).collect::<String>()
        },
        Into::into,
    );
    redact(&shortened(&whole, MAX_SHOWN))
}

/// The call in one line. It is made from the effects, so it holds no heredoc, no assignment and no file's content.
pub fn summary(call: &Call, effects: &Effects) -> String {
    if !matches!(call.operations.first(), Some(Operation::Shell(_))) {
        let paths = effects
            .list
            .iter()
            .filter_map(|effect| effect.location())
            .take(3)
            .map(|at| format!(" {}", at.path.strip_prefix(&call.cwd).unwrap_or(&at.path).display()));
        return call.tool.to_string() + &paths.collect::<BTreeSet<_>>().into_iter().collect::<String>();
    }
    let own = effects.list.iter().filter(|effect| effect.origin.files().next().is_none());
    let lines = own.filter_map(|effect| match &effect.kind {
        Kind::Run(run) if listed(TAKE_TEXT, run.program()) => Some(format!("{} …", run.program())),
        Kind::Run(run) => Some(shortened(&redact(&shortened(&run.line(), 2000)), 300).into()),
        _ => None,
    });
    let line = lines.take(10).collect::<Vec<_>>().join("; ");
    if line.is_empty() { call.tool.to_string() } else { line }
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
    let subject = Subject {
        identity,
        action: shown(call),
        summary: summary(call, effects),
        resource: call.cwd.to_string_lossy().into(),
    };
    subject.question(ruling.verdict.findings(), policy.expiry(), ruling.caller)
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
                "run.action",
                crate::policy::Action::Ask,
                format!("A script asks for consent to this step on {}.", redact(self.resource.trim())),
                normalised.collect(),
            )
        }];
        let mut identity = Hasher::default();
        identity.list([self.action.trim(), self.resource.trim()]).list(own.iter().map(|own| &own.fingerprint));
        let mut action = self.action.trim().to_owned();
        if let Some(own) = &own {
            action = format!("{action}\n{}", own.action);
            findings[0].targets.extend(own.targets.iter().cloned());
            findings.extend(own.reasons.iter().map(|reason| Finding {
                approver: own.approver,
                ..Finding::new(&reason.rule, crate::policy::Action::Ask, &reason.text, Vec::new())
            }));
        }
        let subject = Subject {
            identity,
            action: redact(&action),
            summary: redact(self.action.trim()),
            resource: redact(self.resource.trim()),
        };
        subject.question(&findings, lifetime, &Caller::default())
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
        let mut targets = Target::sorted(findings.iter().flat_map(|finding| &finding.targets).cloned().collect());
        let approver = findings.iter().map(|finding| finding.approver).max().unwrap_or_default();
        // An approval given under a lenient approver must not outlive a change to a stricter one.
        identity.field([approver as u8]);
        let directories: BTreeSet<_> =
            targets.iter().map(|target| [&target.verb, target.within.as_ref().unwrap_or(&target.subject)]).collect();
        let likeness = identity.clone().list(directories.into_iter().flatten()).hex();
        let fingerprint = identity.list(targets.iter().flat_map(|target| [&target.verb, &target.subject])).hex();
        for target in targets.iter_mut().filter(|target| target.within.is_none()) {
            target.subject = redact(&shortened(&target.subject, MAX_SHOWN));
        }
        let reasons = findings
            .iter()
            .map(|finding| Reason { rule: finding.rule.clone(), text: finding.reason.clone() })
            .collect();
        let lifetime_seconds = lifetime.as_secs().try_into().unwrap_or(u32::MAX);
        Question {
            fingerprint,
            likeness,
            action,
            summary,
            resource,
            reasons,
            targets,
            approver,
            lifetime_seconds,
            caller: caller.clone(),
        }
    }
}
