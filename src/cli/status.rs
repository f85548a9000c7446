use std::collections::BTreeMap;

use chrono::Utc;
use serde_json::json;

use super::output::{self, coloured, say};
use super::{Finished, Here, exit_code};
use crate::consent::{Status, authenticator, snooze};
use crate::gate;
use crate::harness::HARNESSES;
use crate::harness::setup::Problem;
use crate::owner::Connection;
use crate::policy::{McpMode, Policy};
use crate::text::{self, printable};

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, here: &Here) -> Finished {
    let workspace = &here.workspace;
    let healths = HARNESSES.map(|harness| (harness, here.site().health(harness)));
    let mut problems: Vec<_> = healths.iter().flat_map(|(_, health)| health.problems.clone()).collect();
    let has_hook = healths.iter().any(|(_, health)| health.fires);
    for (harness, _) in healths
        .iter()
        .filter(|(harness, health)| health.files.is_empty() && harness.setup.is_on_this_machine(&workspace.dirs))
    {
        problems.push(Problem::new(
            format!("{} is on this machine, and has no hook", harness.title),
            format!("allowit install {}", harness.name),
        ));
    }
    if !has_hook && problems.is_empty() {
        problems.push(Problem::new("No hook is installed", "allowit install"));
    }

    let policy = Policy::at(&here.cwd, workspace);
    let faulty = policy
        .layers
        .iter()
        .flat_map(|layer| &layer.rules)
        .filter_map(|rule| Some(format!("rule `{}`: {}", rule.id, rule.faulty_regex()?)));
    let policy_errors: Vec<_> = policy.errors.iter().map(ToString::to_string).chain(faulty).collect();
    problems.extend(policy_errors.iter().map(|error| Problem::new(error, "Mend it, then run `allowit test`")));

    let requests = workspace
        .store
        .probe()
        .map_err(Into::into)
        .and_then(|()| authenticator::enrolled(&workspace.store))
        .and_then(|_| gate::ledger(workspace)?.0.list(false));
    if let Err(error) = &requests {
        problems.push(Problem::new(format!("{error:#}"), "Until this is mended, every call that asks is refused"));
    }
    let pending = requests.iter().flatten().filter(|request| request.status == Status::Pending).count();
    let server = Connection::stored(&workspace.store).ok().flatten().map(|connection| connection.url);
    let snoozes = snooze::current(&workspace.store, workspace.project());
    let is_active = has_hook && policy_errors.is_empty() && requests.is_ok();
    let mode = policy_errors.is_empty().then(|| policy.mcp_mode());

    if args.json {
        output::json(&json!({
            "version": env!("CARGO_PKG_VERSION"),
            "configuredHarnesses": healths.iter().map(|(harness, health)| (harness.key, health.fires)).collect::<BTreeMap<_, _>>(),
            "health": {
                "enforcement": {"active": is_active, "mcpApprovalMode": mode},
                "storage": {"ok": requests.is_ok()},
                "policy": {"ok": policy_errors.is_empty()},
            },
            "ownerServer": server,
            "pending": pending,
            "snoozes": snoozes.iter().map(|snooze| json!({"rule": snooze.rule, "until": snooze.until})).collect::<Vec<_>>(),
            "problems": problems,
        }))?;
        return exit_code(is_active);
    }
    say(&format!(
        "allowit {} {}\n",
        env!("CARGO_PKG_VERSION"),
        coloured(if is_active { "is guarding here." } else { "is not guarding here." }, is_active)
    ));
    for (harness, health) in &healths {
        let state = match (health.fires, health.files.is_empty()) {
            (true, _) => coloured("guarded", true),
            (false, false) => coloured("installed, but will not fire", false),
            (false, true) => "no hook".into(),
        };
        say(&format!("  {:12} {state}", harness.title));
    }
    let files: Vec<_> = policy.layers.iter().map(|layer| here.show(&layer.files[0])).collect();
    let policies = if mode.is_none() {
        "broken".into()
    } else {
        files.iter().fold("the built-in rules".into(), |all: String, file| format!("{all}, {file}"))
    };
    say(&format!("\n  Policy       {policies}"));
    mode.iter().for_each(|mode| {
        say(&format!("  MCP tools    {}", if *mode == McpMode::Enforce { "enforce" } else { "observe" }))
    });
    server.iter().for_each(|url| say(&format!("  Approver     an owner, at {url}")));
    say(&format!("  Pending      {pending}"));
    for snooze in snoozes {
        say(&format!(
            "  Snoozed      {}, for {} more",
            snooze.rule.as_deref().unwrap_or("the built-in asks"),
            text::duration(snooze.until - Utc::now())
        ));
    }
    for problem in problems {
        say(&format!("\nProblem: {}\n    Fix: {}", printable(&problem.what), printable(&problem.fix)));
    }
    exit_code(is_active)
}
