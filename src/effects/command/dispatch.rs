//! Doing what a row says.

use std::cell::Cell;

use super::reading::{Reader, Reading};
use super::{Act, Args, Program, Role, risk, target, unlisted};
use crate::effects::machine::Machine;
use crate::effects::origin::Conduct;
use crate::effects::stage::Stage;
use crate::effects::value::{Source, Value};
use crate::effects::{Extent, Hazard, Verb};

/// Records the effects of a program that is called `name` and is given `words`.
pub fn run(machine: &mut Machine, row: &'static Program, name: &str, words: &[Value]) -> Conduct {
    read_and_act(machine, &Reader { row, name, words, outer: None })
}

fn read_and_act(machine: &mut Machine, reader: &Reader) -> Conduct {
    let ((plain, others), conduct) = (reader.readings(), Cell::default());
    // The plain reading comes last, so it is the one whose conduct stays.
    machine.read_every_way(&plain, &others, |machine, reading| conduct.set(act(machine, reader.row, reading)));
    if plain.args.has_role(Role::Configures) { Conduct::Opaque } else { conduct.get() }
}

fn act(machine: &mut Machine, row: &'static Program, reading: &Reading) -> Conduct {
    let (args, conduct) = (&reading.args, reading.case.and_then(|case| case.conduct).unwrap_or(row.conduct));
    if args.asks_for_help() || args.has_role(Role::DryRun) {
        return conduct;
    }
    // A loop's item may be what picks the case, or what a handler looks up.
    let fits_no_case = reading.case.is_none() && !row.cases.is_empty();
    if conduct != Conduct::OnlyReads && (fits_no_case || matches!(reading.act, Some(Act::Code(_)))) {
        machine.want_items(args.operands());
    }
    act_on_options(machine, reading);
    if let Some(prepare) = row.prepare {
        prepare(machine, args);
    }
    let Some(act) = reading.act else {
        machine.ran_unknown_program();
        unlisted::judge(machine, args);
        return Conduct::Opaque;
    };
    match act {
        Act::Nothing => {}
        Act::Shows => {
            let content = machine.content(args.operands()).obscured();
            machine.output(args.values_that(Role::Writes).last(), content);
        }
        Act::Reads => drop(machine.content(args.operands())),
        Act::Edits(types) => edit_all(machine, args.operands(), types),
        Act::Wraps(own) => machine.run_wrapped(args.words_from_operand(own)),
        Act::Cleans(outputs) => {
            for output in outputs.split(' ') {
                machine.change(&output.into(), Verb::Remove, Extent::Tree);
            }
        }
        Act::PrintsCache(cache) => machine.print_lines([&Value::from(machine.workspace.home()).child(cache)]),
        Act::PrintsCredential => print_credential(machine, args),
        Act::Risks(hazard) => risk(machine, args, hazard),
        Act::Deploys if target::stage(machine, args) == Some(Stage::Production) => risk(machine, args, Hazard::Deploy),
        Act::DeploysToContext if target::selected_stage(machine, args) == Some(Stage::Production) => {
            risk(machine, args, Hazard::Deploy)
        }
        Act::Deploys | Act::DeploysToContext => {}
        Act::Then(inner) => {
            let reader = Reader { row: inner, name: args.program, words: reading.rest, outer: Some((row, args)) };
            return read_and_act(machine, &reader);
        }
        Act::Code(handler) => handler(machine, args),
    }
    conduct
}

fn act_on_options(machine: &mut Machine, reading: &Reading) {
    for directory in reading.args.values_that(Role::Enters) {
        machine.enter(directory);
    }
    for line in reading.args.values_that(Role::RunsLine) {
        machine.run_line(line);
    }
    // What a program would print goes to such a file instead.
    if !matches!(reading.act, Some(Act::Shows | Act::PrintsCredential)) {
        for file in reading.args.values_that(Role::Writes).filter(|file| &***file != "-") {
            machine.write(file, Verb::Overwrite, &Value::unknown());
        }
    }
}

pub fn print_credential(machine: &mut Machine, args: &Args) {
    let credential = Value::from_source(Source::Credential(format!("what `{}` prints", machine.command_line())));
    machine.output(args.values_that(Role::Writes).last(), credential);
}

pub fn edit_all(machine: &mut Machine, operands: &[Value], types: &'static str) {
    let here = [Value::from(".")];
    for operand in if operands.is_empty() && !types.is_empty() { &here } else { operands } {
        // Formatters expand quoted globs themselves, and Go's tools take `./...`.
        let matches = machine.glob(operand);
        let operand = operand.with(operand.trim_end_matches("..."));
        for path in if matches.is_empty() { std::slice::from_ref(&operand) } else { &matches } {
            if machine.is_directory(path) {
                machine.change(path, Verb::Edit, Extent::Typed(types));
            } else if !path.is_known() || types.is_empty() || machine.kind(path).is_some() {
                machine.change(path, Verb::Edit, Extent::Itself);
            }
        }
    }
}
