//! The effects of what a harness says that its tool does.

use std::rc::Rc;

use super::machine::Machine;
use super::value::Value;
use super::{Extent, Hazard, Verb, patch, programs};
use crate::call::Operation;

pub fn perform(machine: &mut Machine, operation: &Operation) {
    let path = |machine: &Machine, path: &str| match path.strip_prefix("~/") {
        Some(inside) => Value::from(machine.workspace.home()).child(inside),
        None => path.strip_prefix("file://").unwrap_or(path).into(),
    };
    match operation {
        Operation::Shell(command) => machine.new_shell(|machine| machine.evaluate(&Rc::clone(command).into())),
        Operation::PowerShell => machine.hazard(Hazard::PowerShell, "a PowerShell command"),
        Operation::HiddenTyping => machine.hazard(Hazard::UnknownPrompt, "text typed into a terminal"),
        Operation::Prompt(text) => machine.prompt(&text.as_str().into()),
        Operation::Patch(text) => patch::apply_envelope(machine, text),
        Operation::Read(file) => {
            let content = machine.read(&path(machine, file));
            machine.print(content);
        }
        Operation::Write { path: file, text } => {
            machine.write(&path(machine, file), Verb::Replace, &Rc::clone(text).into())
        }
        Operation::Edit { path: file, old, new } => machine.edit(&path(machine, file), old, new),
        Operation::MakeDirectory(directory) => machine.make_directory(&path(machine, directory)),
        Operation::Delete(file) => machine.change(&path(machine, file), Verb::Remove, Extent::Tree),
        Operation::Move { from, to } => programs::move_to(machine, &path(machine, from), &path(machine, to)),
    }
}
