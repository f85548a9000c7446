use serde::Serialize;
use serde_json::json;

use super::output::{self, coloured, say};
use super::{Finished, Here, exit_code};
use crate::call::{Call, Shell};
use crate::consent::Caller;
use crate::effects::{Effect, Kind};
use crate::gate::message::{self, Extent};
use crate::gate::{self, shown::Shown};
use crate::target::Target;
use crate::text::{command_line, printable};

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Try this tool of Claude Code's, or an MCP `server/tool`. The argument is then its input, as JSON
    #[arg(long, value_name = "NAME")]
    tool: Option<String>,
    /// The command, as one quoted line of shell or as separate words
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<String>,
}

#[derive(Serialize, PartialEq)]
struct Listed {
    /// `run`, `read`, `write`, `delete`, `push` or `hazard`.
    kind: &'static str,
    verb: &'static str,
    subject: String,
    origin: Option<String>,
}

/// One word with a space in it is a line of shell. Anything else is a program and its arguments.
pub fn shell_line(words: &[String]) -> String {
    match words {
        [line] if !std::path::Path::new(line).is_file() => line.clone(),
        // Only a shell takes a leading assignment.
        [first, ..] if first.split_once('=').is_some_and(|(name, _)| crate::shell::is_name(name)) => {
            command_line(["env"].into_iter().chain(words.iter().map(String::as_str)))
        }
        _ => command_line(words.iter().map(String::as_str)),
    }
}

fn listed(effect: &Effect, shown: &Shown, here: &Here) -> Option<Listed> {
    let show = |path: &std::path::Path| here.workspace.show(path, &here.cwd);
    let (kind, subject) = match &effect.kind {
        Kind::Tool => return None,
        Kind::Run(run) => ("run", shown.subject(&run.line())),
        Kind::Push(branch) => ("push", branch.clone()),
        Kind::Read(at) | Kind::Search(at, _) | Kind::Expose(at, _) => ("read", show(&at.path)),
        Kind::Change(change) => (if change.verb.deletes() { "delete" } else { "write" }, show(&change.at.path)),
        Kind::Hazard(_, subject) => ("hazard", shown.subject(subject)),
    };
    Some(Listed { kind, verb: effect.label(), subject, origin: effect.origin.describe(show) })
}

fn call(args: &Args, here: &Here) -> anyhow::Result<Call> {
    match &args.tool {
        Some(tool) => crate::harness::typed_call(tool, &args.command.join(" "), here.cwd.clone()),
        None => Ok(Call::shell(&shell_line(&args.command), here.cwd.clone())),
    }
}

pub fn run(args: &Args, here: &Here) -> Finished {
    let (call, caller) = (Call { shell: Shell::of_user(), ..call(args, here)? }, Caller::default());
    let ruling = gate::rule(&call, &caller, &here.workspace)?;
    let findings = ruling.verdict.findings();
    let shown = Shown::of(&call, &ruling.effects, findings);
    let mut effects: Vec<_> = ruling.effects.list.iter().filter_map(|effect| listed(effect, &shown, here)).collect();
    effects.dedup();
    let targets = shown.targets(findings);
    if args.json {
        let rules: std::collections::BTreeSet<_> = findings.iter().map(|finding| &finding.rule).collect();
        let targets: Vec<_> = targets.iter().map(|target| &target.subject).collect();
        output::json(
            &json!({"verdict": ruling.verdict.name(), "rules": rules, "targets": targets, "effects": effects}),
        )?;
        return exit_code(ruling.verdict.lets_run());
    }
    say(&coloured(ruling.verdict.name(), ruling.verdict.lets_run()));
    let reasons =
        gate::question::reasons(findings).into_iter().map(|reason| format!("{}: {}", reason.rule, reason.text));
    for line in reasons.chain(ruling.notes()) {
        say(&format!("  {}", printable(&line)));
    }
    if args.tool.is_some() && call.operations.is_empty() {
        say("  allowit sees no effect in this call, or knows no tool of exactly that name.");
    }
    if !ruling.granted.is_empty() {
        say("  A standing grant covers it.");
    }
    let effects: Vec<_> = effects
        .into_iter()
        .map(|effect| Target { origin: effect.origin, ..Target::new(effect.verb, effect.subject) })
        .collect();
    for (title, list) in
        [("Because of", &targets), ("Effects", &effects)].into_iter().filter(|(_, list)| !list.is_empty())
    {
        say(&format!("\n{title}:{}", message::body("", list, Extent::Whole, "").trim_end()));
    }
    exit_code(ruling.verdict.lets_run())
}
