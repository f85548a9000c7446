//! The `getopts` builtin, by which a script picks its work.

use super::Machine;
use super::scope::Status;
use crate::effects::value::Value;

impl Machine<'_> {
    /// Which argument `getopts` takes next.
    pub(super) fn option_index(&self) -> usize {
        self.assigned("OPTIND").and_then(|index| index.parse().ok()).unwrap_or(1)
    }

    /// A new shell starts at its first argument, wherever its caller had got to.
    pub(super) fn restart_options(&mut self) {
        if self.scope.variables.contains_key("OPTIND") {
            self.set_variable("OPTIND", "1".into());
        }
    }
}

/// What one call finds.
enum Next {
    /// The letter, its value, and how many arguments those took.
    Option(char, Value, usize),
    /// A switch, and the rest of the cluster that it starts.
    Cluster(char, Value),
    End,
}

/// `None` for an option that is not declared, or an argument that is not known.
fn next(letters: &str, arguments: &[Value]) -> Option<Next> {
    let Some(word) = arguments.first() else { return Some(Next::End) };
    let Some(letter) = word.known()?.strip_prefix('-').and_then(|rest| rest.chars().next()) else {
        return Some(Next::End);
    };
    let attached = &word[1 + letter.len_utf8()..];
    match letters.split_once(letter)?.1.starts_with(':') {
        true if attached.is_empty() => Some(Next::Option(letter, arguments.get(1)?.clone(), 2)),
        true => Some(Next::Option(letter, word.with(attached), 1)),
        false if attached.is_empty() => Some(Next::Option(letter, Value::default(), 1)),
        false => Some(Next::Cluster(letter, word.with(format!("-{attached}")))),
    }
}

pub fn getopts(machine: &mut Machine, words: &[Value]) {
    let index = machine.option_index();
    let is_known = machine.in_file && machine.assigned("OPTIND").is_none_or(|index| index.is_known());
    let found = match words {
        [letters, name] if is_known && letters.is_known() => {
            next(letters, machine.scope.arguments.get(index..).unwrap_or_default()).map(|next| (name, next))
        }
        _ => None,
    };
    let (taken, status) = match found {
        Some((name, Next::Option(letter, value, taken))) => {
            machine.set_variable(name, letter.to_string().into());
            machine.set_variable("OPTARG", value);
            (Some(taken), Status::Known(true))
        }
        Some((name, Next::Cluster(letter, rest))) => {
            machine.set_variable(name, letter.to_string().into());
            std::rc::Rc::make_mut(&mut machine.scope.arguments)[index] = rest;
            (Some(0), Status::Known(true))
        }
        Some((_, Next::End)) => (Some(0), Status::Known(false)),
        None => {
            machine.forget_assigned(&format!("= OPTARG {}", &*Value::join(words, " ")));
            (None, Status::Either)
        }
    };
    machine.set_variable("OPTIND", taken.map_or_else(Value::unknown, |taken| (index + taken).to_string().into()));
    machine.set_status(status);
}
