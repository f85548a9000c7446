//! Programs that run another command, in some way that a row cannot say.

use crate::effects::command::{Args, Role, options, switch, value};
use crate::effects::machine::Machine;
use crate::effects::value::{Source, Value};
use crate::effects::{Extent, Verb};

options!(ENV {
    SPLIT = value("-S --split-string");
} and value("-C --chdir").that(Role::Enters), value("-u --unset -P"), switch("-i --ignore-environment -0 -v"));

options!(SUDO {
    SHELL = switch("-s -i --shell --login");
} and value("-D --chdir").that(Role::Enters), value("-u --user -g --group -h -p --prompt -C -R -r -t -T -U"),
    switch("-n --non-interactive -E -H -S -k -A -b -v"));

options!(AS_USER {
    LINE = value("-c --command").that(Role::RunsLine);
    USER = value("-u --user");
} and value("-s --shell -g --group"), switch("-l --login -m -p"));

pub fn env(machine: &mut Machine, args: &Args) {
    let split = args.values(SPLIT).flat_map(|text| shlex::split(text).unwrap_or_default()).map(Value::from);
    let words: Vec<_> = split.chain(args.operands().iter().filter(|word| &***word != "-").cloned()).collect();
    if words.is_empty() { machine.print(machine.environment()) } else { machine.run_wrapped(&words) }
}

pub fn sudo(machine: &mut Machine, args: &Args) {
    match args.operands() {
        [] if args.has(SHELL) => machine.run_input(),
        command => machine.run_wrapped(command),
    }
}

pub fn as_user(machine: &mut Machine, args: &Args) {
    if args.has(LINE) {
        return;
    }
    match args.operands() {
        [_, ..] if args.has(USER) => machine.run_wrapped(args.words_from_operand(0)),
        [_, _, ..] => machine.run_wrapped(args.words_from_operand(1)),
        _ => machine.run_input(),
    }
}

/// After one operand of its own, it takes a command, or `-c` and a line.
pub fn after_one(machine: &mut Machine, args: &Args) {
    match args.words_from_operand(1) {
        [option, line] if matches!(&**option, "-c" | "--command") => machine.run_line(line),
        [line] if line.contains(' ') => machine.run_line(line),
        command => machine.run_wrapped(command),
    }
}

/// `script` records a session in a file. BSD's takes the command after that file.
pub fn record(machine: &mut Machine, args: &Args) {
    if let Some(file) = args.operands().first() {
        machine.change(file, Verb::Overwrite, Extent::Itself);
    }
    match args.words_from_operand(1) {
        _ if args.has(LINE) => {}
        [] => machine.run_input(),
        command => machine.run_wrapped(command),
    }
}

/// Its operands together are one line of shell.
pub fn joined(machine: &mut Machine, args: &Args) {
    machine.run_line(&Value::join(args.operands(), " "));
}

/// Each of its operands is a line of shell.
pub fn lines(machine: &mut Machine, args: &Args) {
    run_each(machine, args.operands());
}

pub(super) fn run_each(machine: &mut Machine, lines: &[Value]) {
    for line in lines {
        machine.run_line(line);
    }
}

pub fn later(machine: &mut Machine, _: &Args) {
    if let Some(code) = machine.input() {
        machine.run_line(&code);
    }
}

/// It sets up an environment, and runs the command that comes after `--`, or else its operands.
pub fn in_environment(machine: &mut Machine, args: &Args) {
    machine.load_unseen_variables();
    // A file of settings that is named for a stage points at that stage's database.
    if let Some(stage) = args.values_that(Role::Names).next().and_then(Value::stage) {
        let mut address = Value::unknown();
        address.taint.stage = Some(stage);
        machine.set_variable("DATABASE_URL", address);
    }
    match args.words.iter().position(|word| matches!(&**word, "--" | "--command")).map(|at| &args.words[at + 1..]) {
        Some([line]) if line.contains(' ') => machine.run_line(line),
        Some(command) => machine.run_wrapped(command),
        None => match args.words_from_operand(0) {
            [line] if line.contains(' ') => machine.run_line(line),
            command => machine.run_wrapped(command),
        },
    }
}

/// The same, where that environment is made of secrets, which `env` would then print.
pub fn with_secrets(machine: &mut Machine, args: &Args) {
    machine
        .set_variable("_", Value::from_source(Source::Credential(format!("the secrets that {} loads", args.program))));
    in_environment(machine, args);
}
