//! What stored decisions change about the findings: a pending request, a snooze, a standing grant.

use std::path::PathBuf;

use super::access;
use crate::call::Call;
use crate::consent::grants::{self, Grant, Grants};
use crate::consent::snooze::{self, Snooze};
use crate::consent::{Caller, LocalLedger};
use crate::effects::Effects;
use crate::policy::{self, Action, Finding, Reach, SetBy, builtin, trust};
use crate::target::Approver;
use crate::user_file;
use crate::workspace::Workspace;

/// How a command stands with the project's standing grants.
pub enum GrantCheck {
    None,
    /// There is a grant for the command, which no longer covers it, for these reasons.
    Outdated(Vec<String>),
    Covers {
        root: PathBuf,
        grant: Grant,
    },
}

impl GrantCheck {
    pub fn of(call: &Call, effects: &Effects, workspace: &Workspace) -> anyhow::Result<Self> {
        let root = policy::project_root(&call.cwd, workspace);
        let file = root.join(grants::FILE);
        let Some(command) = call.command().filter(|_| file.exists()) else { return Ok(Self::None) };
        let identity = access::Identity::of(command, call, &root, workspace);
        let mut grants = Grants::load(&user_file::confined(workspace, &file, &root)?)?.all.into_iter();
        let Some(grant) = grants.find(|grant| identity.is_of(grant)) else {
            return Ok(Self::None);
        };
        let gaps = grant.gaps(&access::needed(command, call, effects, &root, workspace).0);
        Ok(if gaps.is_empty() { Self::Covers { root, grant } } else { Self::Outdated(gaps) })
    }

    pub fn explain(gaps: &[String]) -> String {
        format!("The standing grant for this command no longer holds: {}.", gaps.join("; "))
    }
}

/// Changes the findings in place, and gives back those that a standing grant has lifted.
pub fn apply(
    findings: &mut Vec<Finding>,
    call: &Call,
    caller: &Caller,
    effects: &Effects,
    workspace: &Workspace,
) -> anyhow::Result<Vec<Finding>> {
    let is_pending =
        || caller.session_key().is_some_and(|key| !matches!(LocalLedger(&workspace.store).pending(&key), Ok(None)));
    findings.retain(|finding| finding.rule != builtin::UNKNOWN_PROMPT || is_pending());
    if findings.iter().map(|finding| finding.action).max() != Some(Action::Ask) {
        return Ok(Vec::new());
    }
    let floor = super::ledger(workspace)?.1;
    findings.iter_mut().for_each(|finding| finding.approver = finding.approver.max(floor));
    apply_snoozes(findings, call, workspace);
    let is_liftable = |finding: &Finding| {
        finding.action == Action::Ask && finding.approver == Approver::Session && finding.rule != policy::BROKEN
    };
    if !findings.iter().any(is_liftable) {
        return Ok(Vec::new());
    }
    let (lifted, note) = match GrantCheck::of(call, effects, workspace) {
        Ok(GrantCheck::None) => return Ok(Vec::new()),
        Err(error) => (Vec::new(), Some(format!("No standing grant counts: {error:#}."))),
        Ok(GrantCheck::Outdated(gaps)) => (Vec::new(), Some(GrantCheck::explain(&gaps))),
        Ok(GrantCheck::Covers { root, grant }) => {
            let is_trusted = trust::load(workspace, &root)
                .is_ok_and(|entries| entries.contains(&trust::Entry::Grant(&grant.key).to_string()));
            let is_lifted = |finding: &mut Finding| {
                is_liftable(finding)
                    && (finding.set_by == SetBy::Project(root.clone())
                        || (is_trusted && finding.set_by == SetBy::Default))
            };
            let lifted = findings.extract_if(.., is_lifted).collect();
            let would_lift = findings.iter().any(|finding| is_liftable(finding) && finding.set_by == SetBy::Default);
            (
                lifted,
                would_lift.then(|| {
                    "A standing grant would let this pass, but it is not trusted. If you agree with it, run \
                `allowit trust`."
                        .into()
                }),
            )
        }
    };
    if let Some(finding) = findings.iter_mut().find(|finding| is_liftable(finding) && finding.note.is_none()) {
        finding.note = note;
    }
    Ok(lifted)
}

fn apply_snoozes(findings: &mut [Finding], call: &Call, workspace: &Workspace) {
    let snoozes = snooze::current(&workspace.store, &workspace.top_level(&workspace.real(&call.cwd)));
    for finding in findings.iter_mut().filter(|finding| {
        finding.action == Action::Ask && finding.set_by == SetBy::Default && finding.approver < Approver::Owner
    }) {
        let covers = |snooze: &Snooze| match finding.reach {
            Reach::Inside => builtin::is_snoozed_by(snooze.rule.as_deref(), &finding.rule),
            Reach::Unknown => snooze.rule.as_ref() == Some(&finding.rule),
            Reach::Outside => false,
        };
        if snoozes.iter().any(covers) {
            finding.action = Action::Flag;
        }
    }
}
