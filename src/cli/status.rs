use std::collections::BTreeMap;
use std::time::Duration;

use chrono::Utc;
use serde_json::json;

use super::output::{self, coloured, say};
use super::{Finished, Here, authorize, exit_code};
use crate::consent::snooze::{self, Snooze};
use crate::consent::{Status, authenticator};
use crate::copies::Copies;
use crate::copies::losses::Group;
use crate::gate::{self, notify};
use crate::harness::setup::{Health, Problem};
use crate::harness::{HARNESSES, Harness};
use crate::owner::Connection;
use crate::policy::{self, McpMode, Policy};
use crate::text::{self, printable};

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// Everything that `status` finds out.
struct Report {
    harnesses: [(&'static Harness, Health); HARNESSES.len()],
    /// By harness key, for the hooks that hold calls.
    waits: BTreeMap<&'static str, Duration>,
    policy_files: Vec<String>,
    /// `None` while the policy is broken.
    mcp_mode: Option<McpMode>,
    /// `None` while requests cannot be stored or read.
    pending: Option<usize>,
    server: Option<String>,
    snoozes: Vec<Snooze>,
    /// The losses that the human was told of: each one's id, and what it was.
    missing: Vec<(String, String)>,
    gaps: Vec<String>,
    problems: Vec<Problem>,
}

pub fn run(args: &Args, here: &Here) -> Finished {
    let report = Report::of(here);
    if args.json {
        report.print_json()?
    } else {
        report.print()
    }
    exit_code(report.is_active())
}

impl Report {
    fn of(here: &Here) -> Self {
        let (workspace, store) = (&here.workspace, &here.workspace.store);
        let harnesses = HARNESSES.map(|harness| (harness, here.site().health(harness)));
        let mut problems: Vec<_> = harnesses.iter().flat_map(|(_, health)| health.problems.clone()).collect();
        for (harness, health) in &harnesses {
            if health.files.is_empty() && harness.is_on_this_machine(&workspace.dirs) {
                let what = format!("{} is on this machine, and has no hook", harness.title);
                problems.push(Problem::new(what, format!("allowit install {}", harness.name)));
            }
        }
        if problems.is_empty() && !harnesses.iter().any(|(_, health)| health.fires) {
            problems.push(Problem::new("No hook is installed", "allowit install"));
        }

        let policy = Policy::at(&here.cwd, workspace);
        let rules = policy.layers.iter().flat_map(|layer| &layer.rules);
        let faulty = rules.filter_map(|rule| Some(format!("rule `{}`: {}", rule.id, rule.faulty_regex()?)));
        let mistakes: Vec<_> = policy.errors.iter().map(ToString::to_string).chain(faulty).collect();
        problems.extend(mistakes.iter().map(|mistake| Problem::new(mistake, "Mend it, then run `allowit test`")));

        for words in policy.notifiers() {
            if let Some(failure) = notify::failure(words, store) {
                let what = format!("`notify` failed the last time that it ran {}: {failure}", words[0]);
                problems.push(Problem::new(what, "Mend it. Until then, it tells nobody of new requests"));
            }
        }
        let waits = HARNESSES.iter().filter_map(|harness| Some((harness.key, here.site().wait(harness)?)));
        let waits: BTreeMap<_, _> = waits.collect();
        if !waits.is_empty() && !here.tells_someone() {
            let fix = "Set `notify` under [consent] in your own policy, or run `allowit onboard`";
            problems.push(Problem::new("Calls are held, and nobody is told of them", fix));
        }

        let stored = store.probe().map_err(Into::into);
        let requests = stored.and_then(|()| gate::ledger(workspace)?.0.list(false));
        let grants = authorize::load(&policy::project_root(&here.cwd, workspace), here);
        let faults = [
            (requests.as_ref().err(), "Restore access to it. Until then, calls that ask are refused"),
            (authenticator::enrolled(store).as_ref().err(), "Until you do, nothing can be approved from a terminal"),
            (grants.as_ref().err(), "Mend it, or restore it from git. Until then, no standing grant counts"),
        ]
        .map(|(error, fix)| Some(Problem::new(format!("{:#}", error?), fix)));
        problems.extend(faults.into_iter().flatten());
        for failure in workspace.git_failures() {
            let fix =
                "Mend that until `git status` works there. Until then, saved files there may be taken for unsaved";
            problems.push(Problem::new(failure.describe(workspace), fix));
        }

        let copies = Copies::of(workspace);
        let describe = |group: Group| (group.id, copies.went_missing(&group.losses.iter().collect::<Vec<_>>()));
        Self {
            missing: copies.missing().into_iter().map(describe).collect(),
            gaps: copies.gaps(),
            harnesses,
            waits,
            policy_files: policy.layers.iter().map(|layer| here.show(&layer.files[0])).collect(),
            mcp_mode: mistakes.is_empty().then(|| policy.mcp_mode()),
            pending: requests.ok().map(|all| all.iter().filter(|request| request.status == Status::Pending).count()),
            server: Connection::stored(store).ok().flatten().map(|connection| connection.url.to_string()),
            snoozes: snooze::current(store, workspace.project()),
            problems,
        }
    }

    fn is_active(&self) -> bool {
        self.harnesses.iter().any(|(_, health)| health.fires) && self.mcp_mode.is_some() && self.pending.is_some()
    }

    fn print_json(&self) -> anyhow::Result<()> {
        let fires: BTreeMap<_, _> =
            self.harnesses.iter().map(|(harness, health)| (harness.key, health.fires)).collect();
        let waits: BTreeMap<_, _> = self.waits.iter().map(|(key, time)| (key, time.as_secs())).collect();
        let snoozes: Vec<_> = self.snoozes.iter().map(|one| json!({"rule": one.rule, "until": one.until})).collect();
        output::json(&json!({
            "version": env!("CARGO_PKG_VERSION"),
            "configuredHarnesses": fires,
            "waitSeconds": waits,
            "health": {
                "enforcement": {"active": self.is_active(), "mcpApprovalMode": self.mcp_mode},
                "storage": {"ok": self.pending.is_some()},
                "policy": {"ok": self.mcp_mode.is_some()},
            },
            "ownerServer": self.server,
            "pending": self.pending.unwrap_or(0),
            "snoozes": snoozes,
            "copies": {"missing": self.missing.iter().map(|(id, _)| id).collect::<Vec<_>>(), "gaps": self.gaps},
            "problems": self.problems,
        }))
    }

    fn print(&self) {
        let verdict = if self.is_active() { "is guarding here." } else { "is not guarding here." };
        say(&format!("allowit {} {}\n", env!("CARGO_PKG_VERSION"), coloured(verdict, self.is_active())));
        let row = |name: &str, value: &str| say(&format!("  {name:12} {value}"));
        for (harness, health) in &self.harnesses {
            row(
                harness.title,
                &match (health.fires, health.files.is_empty()) {
                    (true, _) if let Some(time) = self.waits.get(harness.key) => {
                        format!("{}, and holds a call for up to {}", coloured("guarded", true), text::span(*time))
                    }
                    (true, _) => coloured("guarded", true),
                    (false, false) => coloured("installed, but will not fire", false),
                    (false, true) => "no hook".into(),
                },
            );
        }
        say("");
        match self.mcp_mode {
            Some(mode) => {
                row("Policy", &[&["the built-in rules".into()], &self.policy_files[..]].concat().join(", "));
                row("MCP tools", if mode == McpMode::Enforce { "enforce" } else { "observe" });
            }
            None => row("Policy", "broken"),
        }
        self.server.iter().for_each(|url| row("Approver", &format!("an owner, at {url}")));
        row("Pending", &self.pending.map_or("unknown".into(), |count| count.to_string()));
        for Snooze { rule, until, .. } in &self.snoozes {
            let rules = rule.as_deref().unwrap_or("the built-in asks");
            row("Snoozed", &format!("{rules}, for {} more", text::duration(*until - Utc::now())));
        }
        self.gaps.iter().for_each(|gap| row("Not copied", &printable(gap)));
        for (id, what) in &self.missing {
            say(&format!("\nMissing: {what}\n    Fix: allowit undo {id}"));
        }
        for Problem { what, fix, .. } in &self.problems {
            say(&format!("\nProblem: {}\n    Fix: {}", printable(what), printable(fix)));
        }
    }
}
