use std::process::ExitCode;

use serde::Serialize;

use super::{Finished, Here, output};
use crate::policy::{Action, builtin, trust};

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Row {
    id: String,
    action: &'static str,
    source: String,
    about: String,
}

pub fn run(args: &Args, here: &Here) -> Finished {
    let policy = here.policy()?;
    let mut rows = Vec::new();
    for layer in &policy.layers {
        for rule in &layer.rules {
            let is_untrusted =
                rule.action == Action::Allow && !layer.trusts(&trust::Entry::Allow(&rule.summary), &here.workspace);
            let about = rule.summary.clone()
                + if is_untrusted { " (untrusted: lifts only this policy's own rules)" } else { "" };
            rows.push(Row {
                id: rule.id.clone(),
                action: rule.action.name(),
                source: here.show(&layer.files[0]),
                about,
            });
        }
    }
    for rule in builtin::RULES {
        let level = policy.level(rule, &here.workspace.real(&here.cwd));
        let source = if level == rule.action { "built in" } else { "built in, changed" }.into();
        rows.push(Row {
            id: rule.id.into(),
            action: if level == Action::Allow { "off" } else { level.name() },
            source,
            about: rule.reason.into(),
        });
    }
    if args.json {
        output::json(&rows)?;
    } else {
        output::table(
            ["RULE", "ACTION", "FROM", "ABOUT"],
            2,
            rows.into_iter().map(|row| [row.id, row.action.into(), row.source, row.about]),
        );
    }
    Ok(ExitCode::SUCCESS)
}
