//! What the rules say about a call.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::target::{Approver, Target};

/// From the most lenient to the strictest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Allow,
    Flag,
    Ask,
    Fix,
    Block,
}

/// One rule that matched, and everything that tripped it.
#[derive(Debug, Clone)]
pub struct Finding {
    pub rule: String,
    pub action: Action,
    pub reason: String,
    pub approver: Approver,
    pub targets: Vec<Target>,
    /// Where, in the call's text, the commands that tripped it start.
    pub typed_at: BTreeSet<usize>,
    pub reach: Reach,
    pub set_by: SetBy,
    /// What else the reader should know, such as that an untrusted entry would have let the call pass.
    pub note: Option<String>,
}

/// Where a finding's effects are, seen from the project that the call is made in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Inside,
    Outside,
    Unknown,
}

/// Whose decision the action is, which says what may lift it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum SetBy {
    /// A built-in rule, as it comes.
    Default,
    Project(PathBuf),
    /// The user or the organisation, or allowit for its own sake.
    Above,
}

#[derive(Debug, Clone)]
#[must_use]
pub enum Verdict {
    Pass,
    Flag(Vec<Finding>),
    Ask(Vec<Finding>),
    Fix(Vec<Finding>),
    Block(Vec<Finding>),
}

impl Action {
    pub fn name(self) -> &'static str {
        match self {
            Self::Allow => "allow",
            Self::Flag => "flag",
            Self::Ask => "ask",
            Self::Fix => "fix",
            Self::Block => "block",
        }
    }
}

impl Finding {
    pub fn new(rule: &str, action: Action, reason: impl Into<String>, targets: Vec<Target>) -> Self {
        Self {
            rule: rule.into(),
            action,
            reason: reason.into(),
            approver: Approver::Session,
            targets,
            typed_at: BTreeSet::new(),
            reach: Reach::Unknown,
            set_by: SetBy::Above,
            note: None,
        }
    }

    /// Sorted, and each once.
    pub fn targets_of(findings: &[Self]) -> Vec<Target> {
        Target::sorted(findings.iter().flat_map(|finding| &finding.targets).cloned().collect())
    }
}

impl Verdict {
    /// The strictest action, with every finding that has it.
    pub fn of(findings: Vec<Finding>) -> Self {
        let strictest = findings.iter().map(|finding| finding.action).max().unwrap_or(Action::Allow);
        let findings = findings.into_iter().filter(|finding| finding.action == strictest).collect();
        match strictest {
            Action::Allow => Self::Pass,
            Action::Flag => Self::Flag(findings),
            Action::Ask => Self::Ask(findings),
            Action::Fix => Self::Fix(findings),
            Action::Block => Self::Block(findings),
        }
    }

    pub fn findings(&self) -> &[Finding] {
        match self {
            Self::Pass => &[],
            Self::Flag(findings) | Self::Ask(findings) | Self::Fix(findings) | Self::Block(findings) => findings,
        }
    }

    pub fn name(&self) -> &'static str {
        self.findings().first().map_or("pass", |finding| finding.action.name())
    }

    pub fn lets_run(&self) -> bool {
        matches!(self, Self::Pass | Self::Flag(_))
    }
}
