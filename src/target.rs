//! A path or subject that tripped a rule: what a human is shown, and what an approval is bound to.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Target {
    pub subject: String,
    /// What would be done to it, in a word.
    pub verb: String,
    /// The files that it comes through, when it is not in the call itself.
    pub origin: Option<String>,
    /// The directory that stands for it if that directory's files keep changing.
    pub within: Option<String>,
}

impl Target {
    pub fn new(verb: &str, subject: impl Into<String>) -> Self {
        Self { subject: subject.into(), verb: verb.into(), origin: None, within: None }
    }

    /// What identifies it.
    pub fn key(&self) -> String {
        format!("{} {}", self.verb, self.subject)
    }

    pub fn is_file(&self) -> bool {
        self.within.is_some()
    }

    /// As the log keeps it: without text that may have come from a file or a heredoc.
    pub fn logged(&self) -> String {
        match self.verb.as_str() {
            _ if self.is_file() => self.key(),
            "prompt" => "prompt …".into(),
            _ => crate::mask::without_strings(&self.key()),
        }
    }

    pub fn sorted(mut targets: Vec<Self>) -> Vec<Self> {
        targets.sort_unstable();
        targets.dedup_by(|a, b| a.subject == b.subject && a.verb == b.verb);
        targets
    }
}

/// Who may approve, from the most lenient to the strictest.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Approver {
    #[default]
    Session,
    Terminal,
    Owner,
}
