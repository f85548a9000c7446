//! What may stand in for a human's approval of an ask. Nothing lifts a fix or a block.

use std::path::Path;

use super::builtin::Builtin;
use super::{Action, BROKEN, Finding, Layer, Policy, Reach, SetBy};
use crate::target::Approver;
use crate::text::wildcard;

/// With these snoozed, an agent could switch the guard off for good, hide a blocked command, or delete anywhere.
const SNOOZED_BY_NAME: [&str; 3] = ["guard.*", "shell.*", "files.unknown"];
/// These are never about the project alone, and a snooze is.
const NEVER_SNOOZED: [&str; 5] = ["files.system", "data.disk", "data.remote", "containers.escape", "system.*"];

#[derive(Clone, Copy)]
pub enum Lift<'a> {
    /// Of the rules that match a pattern, or with none, of all.
    Snooze(Option<&'a str>),
    /// A standing grant of the project at this root.
    Grant(&'a Path),
    /// The same, once the user has trusted it.
    TrustedGrant(&'a Path),
}

/// An answer that is given while `allowit run` waits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnTheSpot {
    Yes,
    Code,
}

impl Lift<'_> {
    pub fn lifts(self, finding: &Finding) -> bool {
        let is_for = |root: &Path| finding.set_by == SetBy::Project(root.into());
        let is_default = finding.set_by == SetBy::Default;
        let is_grantable = finding.approver == Approver::Session && finding.rule != BROKEN;
        match self {
            _ if finding.action != Action::Ask => false,
            Self::Snooze(_) if !is_default || finding.approver == Approver::Owner => false,
            Self::Snooze(pattern) => match finding.reach {
                Reach::Inside => is_snoozed_by(pattern, &finding.rule),
                Reach::Unknown => pattern == Some(&finding.rule),
                Reach::Outside => false,
            },
            Self::Grant(root) => is_grantable && is_for(root),
            Self::TrustedGrant(root) => is_grantable && (is_for(root) || is_default),
        }
    }
}

impl OnTheSpot {
    pub fn satisfies(self, approver: Approver) -> bool {
        match self {
            Self::Yes => approver == Approver::Session,
            Self::Code => approver < Approver::Owner,
        }
    }
}

/// Whether a snooze of `pattern`, or with none of everything, is one of the rule `id`.
pub fn is_snoozed_by(pattern: Option<&str>, id: &str) -> bool {
    let needs_name = SNOOZED_BY_NAME.iter().any(|kind| wildcard(kind, id));
    !NEVER_SNOOZED.iter().any(|kind| wildcard(kind, id))
        && (pattern == Some(id) || (!needs_name && wildcard(pattern.unwrap_or("*"), id)))
}

impl Policy<'_> {
    /// Whether a layer's `allow` rules may lift a built-in rule that is set to `action` by `set_by`.
    pub(super) fn may_allow(&self, layer: &Layer, rule: &Builtin, action: Action, set_by: &SetBy) -> bool {
        match set_by {
            _ if action > Action::Ask || rule.is_fixed() => false,
            SetBy::Default => true,
            SetBy::Project(root) => layer.root() == Some(root),
            // The user cannot lift what the organisation has set.
            SetBy::Above => {
                let first = self.layers.iter().find(|layer| layer.setting(rule.id).is_some());
                layer.root().is_none() && first.is_some_and(|first| first.owner == layer.owner)
            }
        }
    }
}
