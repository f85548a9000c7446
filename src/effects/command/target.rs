//! What a command is pointed at. That is part of a hazard's subject, so an approval is bound to it, and its name may
//! say that it is production, or a throwaway.

use super::args::Given;
use super::{Args, Role};
use crate::effects::Hazard;
use crate::effects::machine::Machine;
use crate::effects::stage::{Stage, is_local};
use crate::effects::value::Value;
use crate::text::{has_part, listed, name_parts};
use crate::workspace::files;

/// An option or a variable whose name ends in one of these says which thing is meant.
const NAMING: &str = "name id identifier bucket table db database dbname env environment stack stage app project topic \
    queue index namespace profile context cluster group workspace instance host server url uri endpoint registry \
    repository target site tenant module";
const NOT_NAMING: &str = "snapshot exclude final user";
/// These hold free text, or say what is left out.
const BESIDE_THE_POINT: &str = "message description title notes comment exclude omit";
/// At a local address, these are a stand-in for the real service.
const STAND_INS: &str = "endpoint registry repository emulator source";

/// What picks the far end, besides options.
pub struct Context {
    pub variables: &'static str,
    pub file: Option<Choice>,
}

/// A file that holds the current choice.
pub struct Choice {
    pub path: &'static str,
    /// What comes before the choice on its line.
    pub label: &'static str,
    /// A variable that names another such file.
    pub moved_by: &'static str,
}

/// Each thing that picks the far end, with the name of its variable if it is one.
fn selected(machine: &Machine, args: &Args) -> Vec<(&'static str, Value)> {
    let mut all: Vec<_> = args.values_that(Role::Selects).map(|value| ("", value.clone())).collect();
    let Some(context) = args.context else { return all };
    all.extend(context.variables.split(' ').filter_map(|name| Some((name, machine.setting(name)?))));
    all.extend(context.file.as_ref().and_then(|file| chosen(machine, args, file)).map(|choice| ("", choice)));
    all
}

fn chosen(machine: &Machine, args: &Args, choice: &Choice) -> Option<Value> {
    let option =
        args.options.iter().find(|option| option.name.trim_start_matches('-').eq_ignore_ascii_case(choice.moved_by));
    let moved = option.and_then(|option| option.value.clone()).or_else(|| machine.setting(choice.moved_by));
    let file = match (moved, choice.path.strip_prefix("~/")) {
        (Some(files), _) => files.with(files.split(':').next()?),
        (None, Some(inside)) => Value::from(machine.workspace.home()).child(inside),
        (None, None) => choice.path.into(),
    };
    let text = files::read_text(&machine.on_disk(&file)?).ok()?;
    Some(text.lines().find_map(|line| line.trim().strip_prefix(choice.label))?.trim_matches([' ', '"', ',']).into())
}

/// What picks the far end, in brackets, or nothing.
pub fn describe(machine: &Machine, args: &Args) -> String {
    let part =
        |(name, value): &(&str, Value)| format!("{name}{}{}", if name.is_empty() { "" } else { "=" }, value.shown());
    let parts: Vec<_> = selected(machine, args).iter().map(part).collect();
    if parts.is_empty() { String::new() } else { format!(" ({})", parts.join(", ")) }
}

fn is_naming(name: &str) -> bool {
    name_parts(name).last().is_some_and(|last| listed(NAMING, last.trim_end_matches('s')))
        && !has_part(name, NOT_NAMING)
}

/// What an option or a variable says by its name and its value.
fn stage_of_setting(name: &str, value: &Value) -> Option<Stage> {
    let is_stand_in = has_part(name, STAND_INS) && is_local(value);
    if is_stand_in { Some(Stage::Throwaway) } else { value.stage() }
}

/// What the account, cluster or host that the command is pointed at is named as.
pub fn selected_stage(machine: &Machine, args: &Args) -> Option<Stage> {
    let settings = selected(machine, args).into_iter().map(|(name, value)| stage_of_setting(name, &value));
    settings.chain(machine.host.iter().map(|host| host.stage)).max().flatten()
}

/// The same, or else what its options that give a name say.
pub fn named_stage(machine: &Machine, args: &Args) -> Option<Stage> {
    args.values_that(Role::Names).map(Value::stage).fold(selected_stage(machine, args), Option::max)
}

/// The options with their values, and the operands that are no option's. An option that is not listed takes a value
/// here if its name says that it must.
fn sorted<'a>(args: &'a Args) -> (Vec<(&'a Given, Option<&'a Value>)>, Vec<&'a Value>) {
    let mut options: Vec<_> = args.options.iter().map(|option| (option, option.value.as_ref())).collect();
    let mut operands = Vec::new();
    for (number, operand) in args.operands().iter().enumerate() {
        match args.doubted_by(number) {
            Some(option) if is_naming(&option.name) || has_part(&option.name, BESIDE_THE_POINT) => {
                options.push((option, Some(operand)))
            }
            _ => operands.push(operand),
        }
    }
    options.retain(|(option, _)| !has_part(&option.name, BESIDE_THE_POINT));
    (options, operands)
}

/// Any word can name production. A throwaway must be named by what picks the target, or by every operand.
pub fn stage(machine: &Machine, args: &Args) -> Option<Stage> {
    let (options, operands) = sorted(args);
    let mut spelled = Vec::from_iter(operands.iter().map(|operand| operand.stage()));
    spelled.extend(args.leading.iter().map(Value::stage).filter(|stage| *stage == Some(Stage::Production)));
    let mut marks = vec![selected_stage(machine, args), Stage::of(args.program)];
    for (option, value) in options {
        let own = if option.is_on() && value.is_none() { Stage::of(&option.name) } else { None };
        let given = value.and_then(|value| stage_of_setting(&option.name, value));
        if option.role() == Role::Names || is_naming(&option.name) {
            marks.push(given);
        }
        marks.push(listed("--local --emulator", &option.name).then_some(Stage::Throwaway));
        spelled.extend([own, given]);
    }
    let is_lesser = spelled.iter().any(|stage| stage.is_some_and(|stage| stage < Stage::Production));
    for (name, value) in machine.assignments().filter(|(name, _)| !name.contains(char::is_lowercase)) {
        match stage_of_setting(name, value) {
            // `NODE_ENV=production` says how to build, and goes with a deploy to staging too.
            Some(Stage::Production) if !(is_lesser && name.ends_with("ENV")) => spelled.push(Some(Stage::Production)),
            stage if has_part(name, "emulator") || (args.context.is_none() && is_naming(name)) => marks.push(stage),
            _ => {}
        }
    }
    if spelled.iter().chain(&marks).any(|stage| *stage == Some(Stage::Production)) {
        return Some(Stage::Production);
    }
    let are_throwaways =
        !operands.is_empty() && operands.iter().all(|operand| operand.stage() == Some(Stage::Throwaway));
    marks.into_iter().max().flatten().or(are_throwaways.then_some(Stage::Throwaway))
}

/// Only the registry says whether publishing can be taken back. A package or a tag called `test` says nothing.
fn publishes_to_stand_in(machine: &Machine, args: &Args) -> bool {
    let (options, operands) = sorted(args);
    let given = options.into_iter().filter_map(|(option, value)| {
        let is_registry = option.role() == Role::Names || has_part(&option.name, STAND_INS);
        value.filter(|_| is_registry)
    });
    let assigned = machine.assignments().filter(|(name, _)| has_part(name, STAND_INS)).map(|(_, value)| value);
    given.chain(assigned).any(|registry| is_local(registry) || registry.stage() == Some(Stage::Throwaway))
        || operands.iter().any(|operand| operand.contains('/') && is_local(operand))
}

/// Records a hazard whose subject is the command itself, unless its target is marked as a throwaway.
pub fn risk(machine: &mut Machine, args: &Args, hazard: Hazard) {
    let is_spared = match hazard {
        Hazard::Publish => publishes_to_stand_in(machine, args),
        _ => hazard.spares_throwaways() && stage(machine, args) == Some(Stage::Throwaway),
    };
    if !is_spared {
        risk_anyway(machine, args, hazard);
    }
}

pub fn risk_anyway(machine: &mut Machine, args: &Args, hazard: Hazard) {
    // Unless it is declared as something else, a last `-h` asks for help.
    let last = args.options.last().filter(|option| option.at + 1 == args.words.len());
    if !last.is_some_and(|option| option.declared.is_none() && &*args.words[option.at] == "-h") {
        machine.hazard(hazard, machine.command_line() + &describe(machine, args));
    }
}
