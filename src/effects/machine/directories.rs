//! The working directory, and the stack of `pushd` and `popd`.

use super::scope::{Scope, Status};
use super::{Machine, limits};
use crate::effects::detail::Depth;
use crate::effects::value::{UNSET, Value};
use crate::text::listed;
use crate::workspace::normalised;

fn operand(words: &[Value]) -> Option<&Value> {
    words.iter().find(|word| !listed("-P -L -e -n -q --", word))
}

fn has_option(words: &[Value], option: &str) -> bool {
    words.iter().any(|word| &**word == option)
}

pub fn cd(machine: &mut Machine, words: &[Value]) {
    let target = match operand(words) {
        None => machine.variable("HOME"),
        Some(word) if &**word == "-" => machine.variable("OLDPWD"),
        Some(word) => Some(word.clone()),
    };
    go(machine, &target.unwrap_or_else(Value::unknown), machine.scope.clone());
    if has_option(words, "-P")
        && let Some(real) = machine.local_cwd()
    {
        machine.scope.cwd = (*real).into();
    }
}

/// If the directory is not there, what follows a `;` runs with things as they were `before`.
fn go(machine: &mut Machine, target: &Value, before: Scope) {
    machine.set_variable("OLDPWD", before.cwd.clone());
    machine.enter(target);
    let is_missing = machine.local_cwd().is_some() && !machine.is_directory(&".".into());
    if is_missing && !machine.ran_unknown && !before.options.exits_on_error && !machine.in_file {
        machine.forks.push(Scope { status: Status::Halted, ..before });
    }
}

/// The place that `+N` or `-N` names among `count` directories, the current one first.
fn position(word: &str, count: usize) -> Option<usize> {
    let number = word.get(1..)?.parse::<usize>().ok().filter(|number| *number < count)?;
    if word.starts_with('+') { Some(number) } else { word.starts_with('-').then_some(count - 1 - number) }
}

fn rearrange(machine: &mut Machine, change: impl FnOnce(&mut Vec<Value>)) {
    let before = machine.scope.clone();
    let mut all = [std::slice::from_ref(&before.cwd), &before.directories].concat();
    change(&mut all);
    machine.spend(all.len() / 8);
    let top = all.remove(0);
    machine.scope.directories = all.into();
    go(machine, &top, before);
}

pub fn pushd(machine: &mut Machine, words: &[Value]) {
    let previous = machine.variable("OLDPWD").unwrap_or_else(Value::unknown);
    let target = operand(words).map(|word| if &**word == "-" { previous } else { word.clone() });
    let at = usize::from(has_option(words, "-n"));
    rearrange(machine, |all| match target {
        None if all.len() > 1 => all.swap(0, 1),
        None => {}
        Some(word) if let Some(place) = position(&word, all.len()) => all.rotate_left(place),
        Some(directory) => all.insert(at, directory),
    });
}

pub fn popd(machine: &mut Machine, words: &[Value]) {
    // The shell of an earlier call may have left something on the stack.
    if machine.scope.directories.is_empty() {
        return machine.set_status(Status::Either);
    }
    let first = usize::from(has_option(words, "-n"));
    rearrange(machine, |all| {
        drop(all.remove(operand(words).and_then(|word| position(word, all.len())).unwrap_or(first)))
    });
}

impl Machine<'_> {
    /// Moves to a directory, as `cd` and options such as `-C` do.
    pub fn enter(&mut self, directory: &Value) {
        if self.depth > Depth::Patterns {
            self.want(directory);
        }
        // With an empty operand, the shell stays where it is.
        let absolute = if &**directory == UNSET { self.scope.cwd.child(UNSET) } else { self.absolute(directory) };
        if absolute.matches('/').count() > limits::NESTING {
            return self.give_up(format!("a directory more than {} deep", limits::NESTING));
        }
        self.scope.cwd = match absolute.known() {
            Some(_) if directory.taint.is_choice && directory.contains('\n') => Value::unknown(),
            Some(known) => normalised(known.as_ref()).as_path().into(),
            None => absolute,
        };
    }

    pub fn cwd(&self) -> &Value {
        &self.scope.cwd
    }
}
