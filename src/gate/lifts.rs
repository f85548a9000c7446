//! What stored decisions change about the findings: a pending request, a snooze, a standing grant.

use super::access;
use crate::call::Call;
use crate::consent::grants::{self, Grant, Grants};
use crate::consent::snooze;
use crate::consent::{Caller, LocalLedger};
use crate::effects::Effects;
use crate::policy::lift::Lift;
use crate::policy::{self, Action, Finding, builtin, trust};
use crate::user_file;
use crate::workspace::Workspace;

const UNTRUSTED: &str =
    "A standing grant would let this pass, but it is not trusted. If you agree with it, run `allowit trust`.";

/// How a command stands with the project's standing grants.
pub enum GrantCheck {
    None,
    /// There is a grant for the command, which no longer covers it, for these reasons.
    Outdated(Vec<String>),
    Covers(Grant),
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
        Ok(if gaps.is_empty() { Self::Covers(grant) } else { Self::Outdated(gaps) })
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
    let snoozes = snooze::current(&workspace.store, &workspace.top_level(&workspace.real(&call.cwd)));
    for finding in findings.iter_mut() {
        if snoozes.iter().any(|snooze| Lift::Snooze(snooze.rule.as_deref()).lifts(finding)) {
            finding.action = Action::Flag;
        }
    }
    Ok(apply_grant(findings, call, effects, workspace))
}

fn apply_grant(findings: &mut Vec<Finding>, call: &Call, effects: &Effects, workspace: &Workspace) -> Vec<Finding> {
    let root = policy::project_root(&call.cwd, workspace);
    let trusted = Lift::TrustedGrant(&root);
    if !findings.iter().any(|finding| trusted.lifts(finding)) {
        return Vec::new();
    }
    let (lifted, note) = match GrantCheck::of(call, effects, workspace) {
        Ok(GrantCheck::None) => return Vec::new(),
        Err(error) => (Vec::new(), format!("No standing grant counts: {error:#}.")),
        Ok(GrantCheck::Outdated(gaps)) => (Vec::new(), GrantCheck::explain(&gaps)),
        Ok(GrantCheck::Covers(grant)) => {
            let entry = trust::Entry::Grant(&grant.key).to_string();
            let is_trusted = trust::load(workspace, &root).is_ok_and(|entries| entries.contains(&entry));
            let lift = if is_trusted { trusted } else { Lift::Grant(&root) };
            (findings.extract_if(.., |finding| lift.lifts(finding)).collect(), UNTRUSTED.into())
        }
    };
    if let Some(finding) = findings.iter_mut().find(|finding| trusted.lifts(finding) && finding.note.is_none()) {
        finding.note = Some(note);
    }
    lifted
}
