//! allowit's own commands, as an agent might run them.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use crate::effects::Hazard::{self, Control};
use crate::effects::command::{Args, options, risk, switch, value};
use crate::effects::machine::Machine;
use crate::effects::origin::Step;
use crate::effects::value::Value;
use crate::effects::{Extent, Verb};
use crate::workspace::has_secret_name;

options!(UNDO {
    REPLACE = switch("--replace");
    ELSEWHERE = value("--to");
} and switch("--all --json"));

fn is_running_binary(path: &Path) -> bool {
    let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
    std::env::current_exe().is_ok_and(|own| identity(path).is_some() && identity(path) == identity(&own))
}

/// Whether `path` is this binary under any name: itself, a link to it, or a copy that the call has made.
pub fn is_this_binary(machine: &Machine, path: &Value) -> bool {
    machine.on_disk(path).is_some_and(|disk| is_running_binary(&disk))
}

/// Listing passes. Bringing files back is a write of them.
pub fn undo(machine: &mut Machine, args: &Args) {
    let (workspace, cwd) = (machine.workspace, machine.local_cwd());
    let mut is_plain = !args.has_any(&[REPLACE, ELSEWHERE]);
    for word in args.operands() {
        machine.want(word);
        let known = word.known().zip(cwd.as_ref());
        is_plain &= known.is_some();
        for file in known.map_or_default(|(word, cwd)| workspace.history.restored_by(word, cwd, workspace)) {
            is_plain &= !has_secret_name(&file);
            if !args.has(ELSEWHERE) {
                machine.change_at(file, Verb::Edit, Extent::Itself);
            }
        }
    }
    if !is_plain {
        risk(machine, args, Hazard::Restore);
    }
}

pub fn changes_policy(machine: &mut Machine, _: &Args) {
    if let Some(cwd) = machine.local_cwd() {
        machine.change_at(machine.workspace.top_level(&cwd).join(".allowit/policy.toml"), Verb::Edit, Extent::Itself);
    }
}

/// `allowit run` asks for itself, provided that it is this binary and will see what the hook sees.
pub fn gated(machine: &mut Machine, args: &Args) {
    let commands: Vec<_> = machine.origin().commands().map(|run| run.words[0].clone()).collect();
    let is_ours = match &commands[..] {
        [path] if path.contains('/') => is_this_binary(machine, path),
        [name] => crate::dirs::on_path(name).is_some_and(|path| is_running_binary(&path)),
        _ => false,
    };
    let run = |machine: &mut Machine| match args.operands() {
        [line] if line.contains(char::is_whitespace) => machine.run_line(line),
        command => machine.run(command.to_vec()),
    };
    if is_ours && !machine.has_variables() && machine.input().is_none() {
        machine.through(Step::Gated, run)
    } else {
        run(machine)
    }
}

/// A subcommand that cannot be worked out may be any of them.
pub fn unknown_subcommand(machine: &mut Machine, args: &Args) {
    if args.operands().first().is_some_and(|command| !command.is_known()) {
        risk(machine, args, Control)
    }
}
