//! The builtins that change the shell itself. Those that only print or wrap are in the tables of programs.

use std::rc::Rc;

use super::scope::{Jump, Status};
use super::{Machine, conditions, directories, follow, getopts, printf};
use crate::effects::detail::Depth;
use crate::effects::value::{HOLE, Value};
use crate::shell;
use crate::text::listed;

type Builtin = fn(&mut Machine, &[Value]);

pub fn find(name: &str) -> Option<Builtin> {
    Some(match name {
        "cd" | "chdir" => directories::cd,
        "pushd" => directories::pushd,
        "popd" => directories::popd,
        "setopt" => setopt,
        ":" | "true" | "wait" | "shopt" | "umask" | "ulimit" | "hash" | "alias" | "unalias" | "jobs" | "disown" => {
            options
        }
        "false" => |machine, _| machine.set_status(Status::Failed),
        "test" | "[" => conditions::test,
        "set" => set,
        "unset" => unset,
        "shift" => shift,
        "read" => read,
        "mapfile" | "readarray" => read_lines,
        "getopts" => getopts::getopts,
        "let" => calculate,
        "eval" => eval,
        "source" | "." => source,
        "trap" => trap,
        "exit" => |machine, _| machine.scope.jump = Some(Jump::Exit),
        "return" => leave_function,
        "break" => |machine, _| machine.scope.jump = (machine.loops > 0).then_some(Jump::Break),
        "continue" => |machine, _| machine.scope.jump = (machine.loops > 0).then_some(Jump::Continue),
        "command" | "builtin" => command,
        "printf" => printf::printf,
        _ if declares(name) => print_declared,
        _ => return None,
    })
}

pub fn declares(name: &str) -> bool {
    matches!(name, "export" | "local" | "declare" | "typeset" | "readonly")
}

fn print_declared(machine: &mut Machine, words: &[Value]) {
    match words {
        [only] if &**only == "-p" => machine.print(machine.environment()),
        [first, names @ ..] if &**first == "-p" => {
            let values: Vec<_> = names.iter().filter_map(|name| machine.variable(name)).collect();
            machine.print(Value::join(&values, "\n").obscured());
        }
        _ => {}
    }
}

fn calculate(machine: &mut Machine, words: &[Value]) {
    machine.forget_assigned(&format!("= {}", &*Value::join(words, " ")));
    machine.set_status(Status::Either);
}

fn leave_function(machine: &mut Machine, words: &[Value]) {
    let succeeds = words.first().is_none_or(|code| &**code == "0");
    machine.scope.status = if succeeds { Status::Succeeded } else { Status::Either };
    machine.scope.jump = (machine.in_file || !machine.callers.is_empty()).then_some(Jump::Return);
}

fn command(machine: &mut Machine, words: &[Value]) {
    match words.iter().position(|word| !word.starts_with('-')) {
        Some(start) if !words[..start].iter().any(|option| option.contains(['v', 'V'])) => {
            machine.run(words[start..].to_vec())
        }
        start => machine.which(&words[start.unwrap_or(words.len())..]),
    }
}

fn options(machine: &mut Machine, words: &[Value]) {
    machine.scope.options.globs_hidden_files |= words.iter().any(|word| &**word == "dotglob");
}

/// Zsh ignores case and underscores in an option's name.
fn setopt(machine: &mut Machine, words: &[Value]) {
    let has = |names| words.iter().any(|word| listed(names, &word.to_lowercase().replace('_', "")));
    machine.scope.options.globs_hidden_files |= has("globdots dotglob");
    machine.scope.options.splits_words |= has("shwordsplit");
    machine.scope.options.fails_on_unset |= has("nounset");
}

fn unset(machine: &mut Machine, names: &[Value]) {
    for name in names {
        machine.set_elements(name, Vec::new());
    }
}

fn eval(machine: &mut Machine, words: &[Value]) {
    let code = Value::join(words, " ");
    machine.scope.options.has_unseen_variables |= !code.is_known();
    machine.evaluate(&code);
}

fn set(machine: &mut Machine, words: &[Value]) {
    if words.is_empty() {
        return machine.print(machine.environment());
    }
    let is_option = |at: usize| words[at].starts_with(['-', '+']) || (at > 0 && words[at - 1].ends_with('o'));
    let end = (0..words.len()).find(|&at| &*words[at] == "--" || !is_option(at));
    machine.set_options(&words[..end.unwrap_or(words.len())]);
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
    follow::source(machine, file);
    machine.land(Jump::Return);
    for scope in machine.all_scopes() {
        scope.arguments = Rc::clone(&outer);
    }
}

fn trap(machine: &mut Machine, words: &[Value]) {
    let action =
        words.iter().find(|word| &***word != "--").filter(|action| !action.starts_with('-') && words.len() > 1);
    if let Some(action) = action.filter(|action| !machine.scope.traps.contains(action)) {
        machine.spend(machine.scope.traps.len());
        machine.scope.traps.push(action.clone());
    }
}

impl Machine<'_> {
    /// Takes a shell's options, as `set` and its command line give them.
    pub fn set_options(&mut self, words: &[Value]) {
        let mut is_on = true;
        for word in words.iter().filter(|word| !word.starts_with("--")) {
            let letters = word.strip_prefix(['-', '+']);
            if letters.is_some() {
                is_on = word.starts_with('-');
            }
            let has = |letter, name| letters.map_or(&**word == name, |letters| letters.contains(letter));
            if has('e', "errexit") {
                self.scope.options.exits_on_error = is_on;
            }
            if has('u', "nounset") {
                self.scope.options.fails_on_unset = is_on;
            }
        }
    }

    /// Prints where programs are. A script mostly goes on to run them. Elsewhere, looking waits until something does.
    pub fn which(&mut self, names: &[Value]) {
        let looks = self.depth >= Depth::Listings || (self.in_file && self.depth > Depth::Patterns);
        let mut has_all = looks && !names.is_empty();
        for name in names {
            let found = if looks { self.disk.on_path(name) } else { None };
            has_all &= found.is_some();
            match found {
                Some(path) => self.print_lines([&path.as_path().into()]),
                None if looks => self.print_guess(name),
                None => self.print_lines([&Value::unknown().needing(Depth::Listings)]),
            }
        }
        // After a success, `which python3 || which python` prints one name. The agent's path may have more than ours.
        self.set_status(if has_all { Status::Succeeded } else { Status::Either });
    }
}
