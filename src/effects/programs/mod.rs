//! What is known of each program: tables of rows, one option parser, and code only where a row cannot say it.
//!
//! A program's cases are tried in order, and the first whose pattern matches says what it does. So a dry run is a
//! case that comes first and does [`Act::Nothing`].

mod agents;
mod archives;
mod args;
mod containers;
mod context;
mod databases;
mod disks;
mod files;
mod filters;
mod find;
mod formatters;
mod git;
mod grep;
mod interpreters;
mod network;
mod packages;
mod pattern;
mod producers;
mod sed;
mod services;
mod sql;
mod wrappers;

use args::{Args, Syntax, flags, gnu, leading, single_dash};
use context::Context;
pub use databases::{query, sqlite_is_disposable, sqlite_opens};
pub use files::{copy_to, move_to};
pub use git::is_read_only_git;
pub use pattern::CommandPattern;
pub use producers::{TEMPORARY, printf, temporary, which};

use super::machine::Machine;
use super::value::Value;
use super::{Extent, Hazard, Run, Sink, Verb, scripts};
use crate::text::listed;

/// The commonest programs come first.
const TABLES: &[&[Program]] = &[
    git::PROGRAMS,
    filters::PROGRAMS,
    grep::PROGRAMS,
    producers::PROGRAMS,
    files::PROGRAMS,
    find::PROGRAMS,
    packages::PROGRAMS,
    wrappers::PROGRAMS,
    interpreters::PROGRAMS,
    services::PROGRAMS,
    network::PROGRAMS,
    formatters::PROGRAMS,
    archives::PROGRAMS,
    containers::PROGRAMS,
    databases::PROGRAMS,
    disks::PROGRAMS,
    agents::PROGRAMS,
];

type Cases = &'static [(&'static str, Act)];

pub struct Program {
    names: &'static str,
    syntax: Syntax,
    cases: Cases,
    /// Options that name a file which it overwrites.
    outputs: &'static str,
    /// Options that name a directory which it runs in.
    directory: &'static str,
    context: Option<&'static Context>,
}

/// What a program does with the operands that its case's pattern leaves.
#[derive(Clone, Copy)]
enum Act {
    Nothing,
    /// Prints something made from them, or from its input.
    Shows,
    /// Reads them, and prints nothing of their content.
    Reads,
    /// Sends them, or its input, over the network.
    Sends,
    /// Changes them in place. In a directory, or with none, it changes the files that have these extensions.
    Edits(&'static str),
    /// Runs them as a command, after this many of its own.
    Wraps(usize),
    /// Deletes these directories of build output.
    Cleans(&'static str),
    /// Prints where its cache usually is, below the home.
    PrintsCache(&'static str),
    Risks(Hazard),
    /// The words that follow are read by another set of options and cases.
    Then(&'static Program),
    Code(fn(&mut Machine, &Args)),
}

const fn program(names: &'static str, syntax: Syntax, cases: Cases) -> Program {
    Program { names, syntax, cases, outputs: "", directory: "", context: None }
}

impl Program {
    const fn writing(self, outputs: &'static str) -> Self {
        Self { outputs, ..self }
    }

    const fn running_in(self, directory: &'static str) -> Self {
        Self { directory, ..self }
    }

    const fn against(self, context: &'static Context) -> Self {
        Self { context: Some(context), ..self }
    }
}

pub fn find(name: &str) -> Option<&'static Program> {
    let named = |name| TABLES.iter().flat_map(|table| table.iter()).find(|program| listed(program.names, name));
    // `python3.12`, `mkfs.ext4` and `prettier@latest` are `python`, `mkfs` and `prettier`.
    let stem = name.split('@').next().unwrap_or(name);
    let stem =
        stem.strip_prefix("mkfs.").map_or(stem.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'), |_| "mkfs");
    named(name).or_else(|| if stem == name { None } else { named(stem) })
}

pub fn is_transparent(run: &Run) -> bool {
    let tables =
        [filters::PROGRAMS, grep::PROGRAMS, producers::PROGRAMS, files::PROGRAMS, find::PROGRAMS, wrappers::PROGRAMS];
    tables.into_iter().flatten().any(|program| listed(program.names, run.program()))
        || listed("bash sh", run.program())
        || is_read_only_git(run)
}

pub fn run(machine: &mut Machine, run: &Run) {
    machine.printing_unknown(|machine| {
        let (path, words) = (&run.words[0], &run.words[1..]);
        if path.contains('/') && agents::is_this_binary(machine, path) {
            return dispatch(machine, &agents::ALLOWIT, "allowit", words, None);
        }
        if path.contains('/') && scripts::execute(machine, &run.words) {
            return;
        }
        match find(run.program()) {
            Some(program) => dispatch(machine, program, run.program(), words, None),
            None if agents::is_agent(machine, run.program()) => {
                dispatch(machine, &agents::AGENT, run.program(), words, None)
            }
            // An unknown word in front of a known program is a wrapper or nothing, as in `$SUDO rm …`.
            None if !path.is_known() && words.first().is_some_and(|next| may_be_program(machine, next)) => {
                machine.run(words.to_vec())
            }
            None => unknown(machine),
        }
    });
}

fn may_be_program(machine: &Machine, word: &Value) -> bool {
    !word.is_known() || find(word).is_some() || agents::is_agent(machine, word)
}

/// An unknown program passes, but what is piped into it may come out again.
fn unknown(machine: &mut Machine) {
    machine.ran_unknown_program();
    if let Some(input) = machine.input() {
        machine.print(input.obscured());
    }
}

fn dispatch(machine: &mut Machine, program: &'static Program, name: &str, words: &[Value], outer: Option<&Args>) {
    let mut args = Args::parse(program.syntax, name, words);
    let case = program.cases.iter().find_map(|(pattern, act)| Some((pattern::leading_operands(pattern, &args)?, *act)));
    if case.is_none() {
        machine.ran_unknown_program();
    }
    let (used, act) = case.unwrap_or((0, Act::Nothing));
    let rest = args.words_after(used);
    if let Act::Then(_) = act {
        args.forget_from(words.len() - rest.len());
    }
    if args.asks_for_help() {
        return;
    }
    for directory in args.values(program.directory) {
        machine.enter(directory);
    }
    for output in args.values(program.outputs).filter(|output| &***output != "-" && !matches!(act, Act::Shows)) {
        machine.write(output, Verb::Overwrite, &Value::unknown());
    }
    args.drop_operands(used);
    args.inherit(outer, program.context);
    match act {
        Act::Nothing => {}
        Act::Shows => {
            let content = content(machine, args.operands()).obscured();
            output(machine, args.value(program.outputs), content);
        }
        Act::Reads => drop(content(machine, args.operands())),
        Act::Sends => {
            let content = content(machine, args.operands());
            machine.expose(&content.taint, Sink::Network);
        }
        Act::Edits(types) => edit_all(machine, args.operands(), types),
        Act::Wraps(own) => wrappers::run_command(machine, args.words_from_operand(own)),
        Act::Cleans(outputs) => {
            outputs.split(' ').for_each(|output| machine.change(&output.into(), Verb::Remove, Extent::Tree))
        }
        // The tools that have hazards all take a bare `-h` for help.
        Act::Risks(_) if words.last().is_some_and(|last| &**last == "-h") => {}
        Act::Risks(hazard) => risk(machine, &args, hazard),
        Act::PrintsCache(cache) => machine.print_lines([&Value::from(machine.workspace.home()).child(cache)]),
        Act::Then(inner) => dispatch(machine, inner, name, rest, Some(&args)),
        Act::Code(code) => code(machine, &args),
    }
}

/// The content of `files`, or standard input if there are none.
fn content(machine: &mut Machine, files: &[Value]) -> Value {
    if files.is_empty() { machine.input().unwrap_or_else(Value::unknown) } else { machine.read_all(files) }
}

/// Prints `text`, or writes it to the file that an option named.
fn output(machine: &mut Machine, file: Option<&Value>, text: Value) {
    match file.filter(|file| !listed("- /dev/stdout", file)) {
        Some(file) => machine.write(file, Verb::Overwrite, &text),
        None => machine.print(text),
    }
}

fn edit_all(machine: &mut Machine, operands: &[Value], types: &'static str) {
    let here = [Value::from(".")];
    for operand in if operands.is_empty() && !types.is_empty() { &here } else { operands } {
        // Formatters expand quoted globs themselves, and Go's tools take `./...`.
        let matches = machine.glob(operand);
        let operand = operand.with(operand.trim_end_matches("..."));
        for path in if matches.is_empty() { std::slice::from_ref(&operand) } else { &matches } {
            if machine.is_directory(path) {
                machine.change(path, Verb::Edit, Extent::Typed(types));
            } else if !path.is_known() || machine.kind(path).is_some() {
                machine.change(path, Verb::Edit, Extent::Itself);
            }
        }
    }
}

/// Records a hazard whose subject is the command itself, and whatever selects the account or cluster.
fn risk(machine: &mut Machine, args: &Args, hazard: Hazard) {
    let command = machine.origin.commands().next().map(Run::line).unwrap_or_default();
    machine.hazard(hazard, command + &context::describe(machine, args));
}
