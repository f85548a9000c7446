//! The builtins that change the shell itself. Those that only print or wrap are in the tables of programs.

use std::rc::Rc;

use super::scope::{Jump, Scope, Status};
use super::{Machine, glob, limits};
use crate::effects::value::{Depth, HOLE, Value};
use crate::effects::{programs, scripts};
use crate::shell::{self, Word};
use crate::text::listed;
use crate::workspace::normalised;

type Builtin = fn(&mut Machine, &[Value]);

const DECLARATIONS: &str = "export local declare typeset readonly";
const BUILTINS: &[(&str, Builtin)] = &[
    ("cd pushd", change_directory),
    ("popd", |machine, _| change_directory(machine, &["-".into()])),
    (": true wait shopt umask ulimit hash alias unalias jobs disown", options),
    (DECLARATIONS, |_, _| {}),
    ("false", |machine, _| machine.set_status(Status::Failed)),
    ("test [", test),
    ("set", set),
    ("unset", |machine, names| names.iter().for_each(|name| machine.set_elements(name, Vec::new()))),
    ("shift", shift),
    ("read", read),
    ("mapfile readarray", read_lines),
    ("getopts let", |machine, words| {
        machine.forget_assigned(&format!("= OPTARG {}", &*Value::join(words, " ")));
        machine.set_status(Status::Either);
    }),
    ("eval", |machine, words| machine.evaluate(&Value::join(words, " "))),
    ("source .", source),
    ("trap", trap),
    ("exit", |machine, _| machine.scope.jump = Some(Jump::Exit)),
    ("return", |machine, words| {
        machine.scope.status =
            if words.first().is_none_or(|code| &**code == "0") { Status::Succeeded } else { Status::Either };
        machine.scope.jump = (machine.in_file || !machine.callers.is_empty()).then_some(Jump::Return);
    }),
    ("break", |machine, _| machine.scope.jump = (machine.loops > 0).then_some(Jump::Break)),
    ("continue", |machine, _| machine.scope.jump = (machine.loops > 0).then_some(Jump::Continue)),
    ("command builtin", |machine, words| match words.iter().position(|word| !word.starts_with('-')) {
        Some(start) if !words[..start].iter().any(|option| option.contains(['v', 'V'])) => {
            machine.run(words[start..].to_vec())
        }
        start => programs::which(machine, &words[start.unwrap_or(words.len())..]),
    }),
    ("printf", programs::printf),
];

pub fn find(name: &str) -> Option<Builtin> {
    BUILTINS.iter().find(|(names, _)| listed(names, name)).map(|(_, builtin)| *builtin)
}

pub fn is_builtin(name: &str) -> bool {
    find(name).is_some()
}

pub fn declares(name: &str) -> bool {
    listed(DECLARATIONS, name)
}

fn change_directory(machine: &mut Machine, words: &[Value]) {
    let target = match words.iter().find(|word| !listed("-P -L -e -n --", word)) {
        None => machine.variable("HOME"),
        Some(word) if &**word == "-" => machine.variable("OLDPWD"),
        Some(word) => Some(word.clone()),
    };
    let target = target.unwrap_or_else(Value::unknown);
    let before = machine.scope.clone();
    machine.set_variable("OLDPWD", before.cwd.clone());
    machine.enter(&target);
    if words.iter().any(|word| &**word == "-P")
        && let Some(real) = machine.local_cwd()
    {
        machine.scope.cwd = (*real).into();
    }
    // If the directory is not there, what follows a `;` runs where the shell already was.
    let is_missing = machine.local_cwd().is_some() && !machine.is_directory(&".".into());
    if is_missing && !machine.ran_unknown && !before.options.exits_on_error && !machine.in_file {
        machine.forks.push(Scope { status: Status::Halted, ..before });
    }
}

fn options(machine: &mut Machine, words: &[Value]) {
    machine.scope.options.globs_hidden_files |= words.iter().any(|word| &**word == "dotglob");
}

fn set(machine: &mut Machine, words: &[Value]) {
    if words.is_empty() {
        return machine.print(machine.environment());
    }
    let is_option = |at: usize| words[at].starts_with(['-', '+']) || (at > 0 && words[at - 1].ends_with('o'));
    let end = (0..words.len()).find(|&at| &*words[at] == "--" || !is_option(at));
    for option in
        words[..end.unwrap_or(words.len())].iter().filter(|word| word.starts_with(['-', '+']) && word.contains('e'))
    {
        machine.scope.options.exits_on_error = option.starts_with('-');
    }
    if let Some(end) = end {
        let name = machine.scope.arguments.first().cloned().unwrap_or_else(Value::unknown);
        let rest = words[end..].iter().skip(usize::from(&*words[end] == "--")).cloned();
        machine.set_arguments(std::iter::once(name).chain(rest).collect());
    }
}

fn shift(machine: &mut Machine, words: &[Value]) {
    machine.spend(machine.scope.arguments.len() / 8);
    let arguments = Rc::make_mut(&mut machine.scope.arguments);
    let count = words.first().and_then(|count| count.parse().ok()).unwrap_or(1_usize);
    arguments.drain(arguments.len().min(1)..arguments.len().min(count.saturating_add(1)));
}

/// The variable names among the arguments of `read` or `mapfile`.
fn names(words: &[Value]) -> Vec<&Value> {
    let takes_value = |word: &Value| word.starts_with('-') && word.ends_with(['d', 'n', 'N', 'p', 'u', 'i']);
    let is_name = |&(at, word): &(usize, &Value)| shell::is_name(word) && (at == 0 || !takes_value(&words[at - 1]));
    words.iter().enumerate().filter(is_name).map(|(_, word)| word).collect()
}

fn read(machine: &mut Machine, words: &[Value]) {
    let (line, status) = machine.read_line();
    let (reply, mut names) = (Value::from("REPLY"), names(words));
    names.extend(names.is_empty().then_some(&reply));
    let separators: Vec<_> =
        machine.variable("IFS").map_or_else(|| vec![' ', '\t'], |separators| separators.chars().collect());
    if words.iter().any(|word| word.starts_with('-') && word.ends_with('a')) {
        machine.set_elements(names[0], line.split(&separators[..]).map(|field| line.with(field)).collect());
    } else {
        let mut fields = line.trim_matches(&separators[..]).splitn(names.len(), &separators[..]);
        for name in names {
            let missing = || if line.is_known() { Value::default() } else { line.with(HOLE) };
            machine.set_variable(
                name,
                fields.next().map_or_else(missing, |field| line.with(field.trim_start_matches(&separators[..]))),
            );
        }
    }
    machine.set_status(status);
}

fn read_lines(machine: &mut Machine, words: &[Value]) {
    let lines = machine.input().unwrap_or_else(Value::unknown).items();
    machine.set_elements(names(words).last().map_or("MAPFILE", |name| name), lines);
}

fn source(machine: &mut Machine, words: &[Value]) {
    let Some(file) = words.first() else { return };
    let outer = Rc::clone(&machine.scope.arguments);
    if words.len() > 1 {
        machine.set_arguments(words.to_vec());
    }
    scripts::source(machine, file);
    machine.land(Jump::Return);
    machine.all_scopes().for_each(|scope| scope.arguments = Rc::clone(&outer));
}

fn trap(machine: &mut Machine, words: &[Value]) {
    let action =
        words.iter().find(|word| &***word != "--").filter(|action| !action.starts_with('-') && words.len() > 1);
    if let Some(action) = action.filter(|action| !machine.scope.traps.contains(action)) {
        machine.spend(machine.scope.traps.len());
        machine.scope.traps.push(action.clone());
    }
}

fn test(machine: &mut Machine, words: &[Value]) {
    let words = words.split_last().filter(|(last, _)| &***last == "]").map_or(words, |(_, inside)| inside);
    machine.scope.status = machine.compare(words, |left, right| left == right);
}

/// Decides a test on known text. Tests of files and numbers could go either way.
fn compare(words: &[Value], is_same: fn(&str, &str) -> bool) -> Status {
    let Some(words) = words.iter().map(Value::known).collect::<Option<Vec<_>>>() else { return Status::Either };
    let (negated, words) =
        words.split_first().filter(|(first, _)| **first == "!").map_or((false, &words[..]), |(_, rest)| (true, rest));
    let holds = match *words {
        ["-z", text] => text.is_empty(),
        ["-n", text] | [text] => !text.is_empty(),
        [left, "=" | "==", right] => is_same(left, right),
        [left, "!=", right] => !is_same(left, right),
        _ => return Status::Either,
    };
    Status::Known(holds != negated)
}

impl Machine<'_> {
    pub(super) fn double_bracket_test(&mut self, words: &[Word]) -> Status {
        let is_pattern = |at: usize| at > 0 && words[at - 1].bare().is_some_and(|operator| listed("= == !=", operator));
        let expand = |(at, word): (usize, &Word)| {
            if is_pattern(at) { self.expand_pattern(&word.parts) } else { self.expand_whole(&word.parts) }
        };
        let words: Vec<_> = words.iter().enumerate().map(expand).collect();
        self.compare(&words, |text, pattern| glob::matches(pattern, text))
    }

    fn compare(&mut self, words: &[Value], is_same: fn(&str, &str) -> bool) -> Status {
        if let [not @ .., test, file] = words
            && listed("-f -e -d -s", test)
            && not.iter().all(|word| &**word == "!")
        {
            // `-f` also fails on a directory, which is not missing.
            let is_apt = &**test == "-e" || (&**test == "-d") == self.is_directory(file);
            self.scope.tested = self.place(file).filter(|_| is_apt).map(|path| (path.into(), not.len() % 2 == 1));
        }
        compare(words, is_same)
    }

    /// Moves to a directory, as `cd` and options such as `-C` do.
    pub fn enter(&mut self, directory: &Value) {
        if self.depth > Depth::Patterns {
            self.want(directory);
        }
        let absolute = self.absolute(directory);
        if absolute.matches('/').count() > limits::NESTING {
            return self.give_up(format!("a directory more than {} deep", limits::NESTING));
        }
        self.scope.cwd = match absolute.known().filter(|_| !(directory.taint.is_choice && directory.contains('\n'))) {
            Some(known) => normalised(known.as_ref()).as_path().into(),
            None if absolute.is_known() => Value::unknown(),
            None => absolute,
        };
    }

    pub fn cwd(&self) -> &Value {
        &self.scope.cwd
    }
}
