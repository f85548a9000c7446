//! The effects of what a harness says that its tool does.

use std::rc::Rc;

use super::machine::{Host, HostKind, Machine};
use super::models::{git, patch};
use super::scripts::sql::{self, Database};
use super::stage::Stage;
use super::value::Value;
use super::{Extent, Hazard, Matcher, Search, Verb};
use crate::call::Operation;

fn located(machine: &Machine, path: &str) -> Value {
    match path.strip_prefix("~/") {
        Some(inside) => Value::from(machine.workspace.home()).child(inside),
        None => path.trim_prefix("file://").into(),
    }
}

pub fn perform(machine: &mut Machine, operation: &Operation) {
    match operation {
        Operation::Shell(command) => machine.new_shell(|machine| {
            machine.set_dialect(machine.call.shell.dialect);
            machine.evaluate(&Rc::clone(command).into());
        }),
        Operation::Remote { host, command } => {
            let host = Host::new(&host.as_str().into(), HostKind::Machine);
            machine.on_host(host, |machine| machine.run_line(&Rc::clone(command).into()));
        }
        Operation::Sql { database, text } => {
            machine.ran_unknown_program();
            sql::query(machine, &Rc::clone(text).into(), &Database::named(&database.as_str().into()));
        }
        Operation::Destroy(names) => {
            if names.iter().filter_map(|name| Stage::of(name)).max() != Some(Stage::Throwaway) {
                machine.hazard(Hazard::Api, format!("{} {}", machine.call.tool, names.join(" ")));
            }
        }
        Operation::PowerShell => machine.hazard(Hazard::PowerShell, "a PowerShell command"),
        Operation::HiddenTyping => machine.hazard(Hazard::UnknownPrompt, "text typed into a terminal"),
        Operation::Prompt(text) => machine.prompt(&text.as_str().into()),
        Operation::Patch(text) => patch::apply_envelope(machine, text),
        Operation::Read(file) => read(machine, &located(machine, file)),
        Operation::Search { path, pattern, glob } => search(machine, &located(machine, path), pattern, glob.as_deref()),
        Operation::DiscardWorktree => git::checkouts::discard_this_one(machine),
        Operation::Write { path, text } => {
            machine.write(&located(machine, path), Verb::Replace, &Rc::clone(text).into())
        }
        Operation::Edit { path, old, new } => machine.edit(&located(machine, path), old, new),
        Operation::MakeDirectory(directory) => machine.make_directory(&located(machine, directory)),
        Operation::Delete(file) => machine.change(&located(machine, file), Verb::Remove, Extent::Tree),
        Operation::Move { from, to } => machine.move_to(&located(machine, from), &located(machine, to)),
    }
}

fn read(machine: &mut Machine, file: &Value) {
    let content = machine.read(file);
    machine.print(content);
}

/// The harnesses' search tools run ripgrep, on hidden files too.
fn search(machine: &mut Machine, path: &Value, pattern: &str, glob: Option<&str>) {
    read(machine, path);
    let mut search = Search { matcher: Matcher::new(Some(pattern.into())), skips_ignored: true, ..Search::default() };
    for glob in glob.iter().flat_map(|globs| globs.split(' ')) {
        search.add_glob(glob);
    }
    machine.search(path, &Rc::new(search));
}
