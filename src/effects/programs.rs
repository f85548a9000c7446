//! The one function that the machine is handed: it finds out which program a command starts, and runs its row.

use super::command::{self, Style, Syntax, unlisted};
use super::machine::Machine;
use super::models::{agents, guard};
use super::origin::Conduct;
use super::scripts::{self, Started};
use super::value::{Source, Value};
use super::{Run, catalogue};

pub fn run(machine: &mut Machine, run: &Run) -> Conduct {
    let (path, name, words) = (&run.words[0], run.program(), &run.words[1..]);
    if path.contains('/') && guard::is_this_binary(machine, path) {
        return command::run(machine, &catalogue::ALLOWIT, "allowit", words);
    }
    let started = if path.contains('/') { scripts::execute(machine, &run.words) } else { Started::Unread };
    match (started, catalogue::find(name)) {
        // A project's `bin/rails` is a script, and is also the program of that name.
        (Started::Unread | Started::Launcher, Some(row)) => return command::run(machine, row, name, words),
        (Started::Launcher | Started::Script, _) => scripts::judge_by_name(machine, &run.words),
        _ if agents::is_agent(machine, name) => return command::run(machine, &catalogue::AGENT, name, words),
        // An unknown word in front of a known program is a wrapper or nothing, as in `$SUDO rm …`.
        _ if !path.is_known() && words.first().is_some_and(|next| may_be_program(machine, next)) => {
            machine.run(words.to_vec())
        }
        _ => unknown(machine, name, words),
    }
    Conduct::Opaque
}

fn may_be_program(machine: &Machine, word: &Value) -> bool {
    !word.is_known() || catalogue::find(word).is_some() || agents::is_agent(machine, word)
}

/// What is piped into an unknown program may come out again. A credential is taken to be for its own use.
fn unknown(machine: &mut Machine, name: &str, words: &[Value]) {
    machine.ran_unknown_program();
    if let Some(input) = machine.input() {
        machine.print(input.obscured().without(|source| matches!(source, Source::Credential(_) | Source::Processes)));
    }
    let args = Syntax::of(Style::Flags).parse(name, words);
    if args.asks_for_help() {
        return;
    }
    // `--` in front of a listed program is how wrappers everywhere take their command.
    match args.around_separator().1 {
        Some(command @ [first, ..])
            if catalogue::find(first).is_some() && args.operands().len() < command.len() + 3 =>
        {
            machine.run(command.to_vec())
        }
        _ => unlisted::judge(machine, &args),
    }
}
