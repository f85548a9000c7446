//! While a policy is broken, every call is refused except what it takes to mend it.

use super::{Action, Finding, Policy};
use crate::effects::{Effect, Effects, Kind};
use crate::target::Target;
use crate::text::listed;

pub const RULE: &str = "policy.broken";
const CHECKS: &str = "test status rules";

impl Policy<'_> {
    pub(super) fn broken_finding(&self, effects: &Effects) -> Option<Finding> {
        let first = self.errors.first()?;
        let is_broken = |path: &std::path::Path| {
            self.errors
                .iter()
                .flat_map(|error| &error.files)
                .any(|file| file.starts_with(path) && file.parent().is_some_and(|folder| path.starts_with(folder)))
        };
        // What an effect needs, and whether it has anything to do with mending.
        let need = |effect: &Effect| match &effect.kind {
            Kind::Read(at) if is_broken(&at.path) => (Action::Allow, true),
            Kind::Change(change) if is_broken(&change.at.path) => (Action::Ask, true),
            Kind::Run(run) if run.program() == "git" && run.only_reads() => (Action::Allow, true),
            Kind::Run(run)
                if run.program() == "allowit"
                    && run.arguments().next().is_some_and(|command| listed(CHECKS, command)) =>
            {
                (Action::Allow, true)
            }
            _ if effect.origin.commands().any(|run| run.program() == "git") => (Action::Ask, true),
            Kind::Run(run) if run.is_transparent() => (Action::Allow, false),
            Kind::Tool => (Action::Allow, false),
            _ => (Action::Block, false),
        };
        let (action, mends) =
            effects.list.iter().map(need).fold((Action::Allow, false), |all, one| (all.0.max(one.0), all.1 || one.1));
        let action = if mends { action } else { Action::Block };
        let targets = first.files.last().map(|file| Target::new("mend", file.to_string_lossy())).into_iter().collect();
        let note = Some("Until it is mended, only reading it and read-only git pass. Editing it asks.".into());
        (action != Action::Allow)
            .then(|| Finding { note, ..Finding::new(RULE, action, format!("The policy is broken: {first}"), targets) })
    }
}
