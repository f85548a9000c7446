//! Reading and assigning variables.

use std::rc::Rc;

use super::Machine;
use super::scope::{Hidden, Scope};
use crate::effects::stage::Stage;
use crate::effects::value::{HOLE, Source, Value};
use crate::secret_names::names_a_secret;
use crate::shell::{self, Assignment, Part, Word};
use crate::text::listed;

/// Where the `[key]=` in front of an array's element ends.
fn key_end(element: &str) -> Option<usize> {
    element.strip_prefix('[')?.find("]=").map(|end| end + 3)
}

/// A variable from outside the call. Only what its name and value say of it is kept.
fn inherited(name: &str, value: Option<&str>) -> Value {
    let is_credential = value.map_or(names_a_secret(name), |value| holds_credential(name, value));
    let mut unknown =
        if is_credential { Value::from_source(Source::Credential(format!("${name}"))) } else { Value::unknown() };
    unknown.taint.stage = Stage::of(name).max(value.and_then(Stage::of));
    unknown
}

/// A path, a switch or a number is no credential, whatever it is called.
fn holds_credential(name: &str, value: &str) -> bool {
    names_a_secret(name) && value.len() > 5 && !value.starts_with('/')
}

impl Scope {
    pub(super) fn restore(&mut self, hidden: &[Hidden]) {
        for (name, values) in hidden.iter().rev().cloned() {
            match values {
                Some(values) => Rc::make_mut(&mut self.variables).insert(name, values),
                None => Rc::make_mut(&mut self.variables).remove(&name),
            };
        }
    }
}

impl Machine<'_> {
    /// A variable's elements. `None` means that nothing is known of it, not even whether it is set.
    pub(super) fn elements(&self, name: &str) -> Option<Rc<Vec<Value>>> {
        let one = |value: Value| Some(Rc::new(vec![value]));
        match (name, self.scope.variables.get(name)) {
            ("PWD", _) => one(self.scope.cwd.clone()),
            (_, Some(values)) => Some(Rc::clone(values)),
            ("BASH_SOURCE", _) => self.origin.files().next().and_then(|(file, _)| one(file.into())),
            _ if self.host.is_some() && names_a_secret(name) => one(inherited(name, None)),
            _ if self.host.is_some() => None,
            ("HOME", _) => one(self.workspace.dirs.home.as_path().into()),
            // Only paths are taken from the environment. Anything else might be a secret, and would end up shown.
            _ => match std::env::var(name) {
                Ok(value) if (value.starts_with('/') && name != "OLDPWD") || name == "USER" => one(value.into()),
                Ok(value) => one(inherited(name, Some(&value))),
                Err(_) if name == "TMPDIR" => one("/tmp".into()),
                // The agent's shell may have more variables than the hook does.
                Err(_) if !self.in_file && names_a_secret(name) => one(inherited(name, None)),
                Err(_) => None,
            },
        }
    }

    pub fn variable(&self, name: &str) -> Option<Value> {
        self.elements(name)?.first().cloned()
    }

    /// A variable that selects a profile, host or context, from the call or else from the environment.
    pub fn setting(&self, name: &str) -> Option<Value> {
        match self.scope.variables.get(name) {
            Some(values) => values.first().cloned(),
            None => std::env::var(name).ok().filter(|_| self.host.is_none()).map(Value::from),
        }
    }

    pub fn has_variables(&self) -> bool {
        !self.scope.variables.is_empty()
    }

    /// A variable, if the call itself has set it.
    pub fn assigned(&self, name: &str) -> Option<Value> {
        self.scope.variables.get(name)?.first().cloned()
    }

    /// The variables that the call has set.
    pub fn assignments(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.scope.variables.iter().filter_map(|(name, values)| Some((&**name, values.first()?)))
    }

    /// What `env` would print.
    pub fn environment(&self) -> Value {
        let mut all = Value::join(self.scope.variables.values().flat_map(|values| values.iter()), "\n").obscured();
        if self.host.is_none() {
            let texts =
                std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
            for (name, _) in texts.filter(|(name, value)| holds_credential(name, value)) {
                all.taint.add(&Value::from_source(Source::Environment(name)).taint);
            }
        }
        all
    }

    pub fn set_variable(&mut self, name: &str, value: Value) {
        self.set_elements(name, vec![value]);
    }

    pub(super) fn set_elements(&mut self, name: &str, values: Vec<Value>) {
        if let [value] = &values[..]
            && value.is_known()
            && names_a_secret(name)
        {
            self.effects.secrets.insert(value.to_string());
        }
        self.spend(if Rc::strong_count(&self.scope.variables) > 1 { self.scope.variables.len() / 8 } else { 0 });
        Rc::make_mut(&mut self.scope.variables).insert(name.into(), Rc::new(values));
    }

    /// Takes leading `NAME=value` words as assignments, as `env` and `sudo` do, and gives the rest.
    pub fn take_assignments<'w>(&mut self, mut words: &'w [Value]) -> &'w [Value] {
        while let [word, rest @ ..] = words
            && let Some((name, value)) = word.split_once('=').filter(|(name, _)| shell::is_name(name))
        {
            self.set_variable(name, word.with(value));
            words = rest;
        }
        words
    }

    pub(super) fn hide(&self, name: &str) -> Hidden {
        (name.into(), self.scope.variables.get(name).cloned())
    }

    pub(super) fn assign(&mut self, assignment: &Assignment) {
        if let Some(index) = &assignment.index {
            self.expand_whole(index);
        }
        self.assign_parts(&assignment.name, "", &assignment.value.parts, assignment.append, assignment.index.is_some());
    }

    /// Assigns `start` followed by `parts`. Keys are not tracked: an array that has them is any one of its values.
    fn assign_parts(&mut self, name: &str, start: &str, parts: &[Part], append: bool, is_element: bool) {
        let new = match parts.first() {
            Some(Part::Array(items)) => self.expand(items),
            _ => vec![self.expand_assigned(start, parts)],
        };
        let old = (append || is_element).then(|| self.elements(name)).flatten();
        // With the variable let go of, its old value is extended in place, unless another scope shares it.
        self.set_elements(name, Vec::new());
        let shared = old.as_ref().filter(|old| Rc::strong_count(old) > 1 || is_element);
        self.spend(shared.map_or(0, |old| old.len() / 8 + old.first().map_or(0, |first| first.len() / 64)));
        let is_keyed =
            matches!(parts.first(), Some(Part::Array(_))) && new.iter().any(|value| key_end(value).is_some());
        let mut values = old.map_or_default(Rc::unwrap_or_clone);
        match values.first_mut() {
            Some(first) if !is_element && !matches!(parts.first(), Some(Part::Array(_))) => first.push(&new[0]),
            _ => values.extend(new),
        }
        if is_element || is_keyed {
            let bare: Vec<_> = values.iter().map(|value| value.with(&value[key_end(value).unwrap_or(0)..])).collect();
            values = vec![Value::any_of(&bare)];
        }
        self.set_elements(name, values);
    }

    /// Makes the assignments among the arguments of `export`, `local` and their kin, and gives the command's words.
    pub(super) fn declare(&mut self, builtin: &str, words: &[Word]) -> Vec<Value> {
        let is_local = !self.callers.is_empty() && matches!(builtin, "local" | "declare" | "typeset");
        let mut shown = vec![Value::from(builtin)];
        for word in words {
            let split = match word.parts.as_slice() {
                [Part::Bare(text), rest @ ..] => text.split_once('=').map(|(name, start)| (name, start, rest)),
                _ => None,
            };
            let name =
                split.map(|(name, ..)| name.trim_end_matches('+')).or(word.bare()).filter(|name| shell::is_name(name));
            if is_local && let Some(name) = name {
                let hidden = self.hide(name);
                Rc::make_mut(&mut self.scope.hidden).push(hidden);
            }
            match (name, split) {
                (Some(name), _) if words.iter().any(|option| option.bare() == Some("-n")) && builtin != "export" => {
                    self.set_variable(name, Value::unknown())
                }
                (Some(name), Some((spelled, start, rest))) => {
                    self.assign_parts(name, start, rest, spelled.ends_with('+'), false)
                }
                (Some(name), None) if is_local => self.set_elements(name, Vec::new()),
                _ => {
                    for word in self.expand(std::slice::from_ref(word)) {
                        // As in `export $(cat .env | xargs)`.
                        self.scope.options.has_unseen_variables |= word.starts_with(HOLE);
                        self.take_assignments(&[word]);
                    }
                }
            }
            shown.extend(name.map(Value::from));
        }
        let prints = |word: &Word| word.bare().is_some_and(|word| listed("-p -x -px", word));
        if (shown.len() == 1 && !is_local && words.iter().all(prints))
            || words.first().and_then(Word::bare) == Some("-p")
        {
            shown.insert(1, "-p".into());
        }
        shown
    }

    /// Evaluates arithmetic for what it runs and assigns. Numbers are not computed.
    pub(super) fn arithmetic(&mut self, parts: &[Part]) {
        let expression = self.expand_whole(parts);
        self.forget_assigned(&expression);
    }

    pub(super) fn forget_assigned(&mut self, expression: &str) {
        if expression.contains('=') || expression.contains("++") || expression.contains("--") {
            for name in
                expression.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|name| shell::is_name(name))
            {
                self.set_variable(name, Value::unknown());
            }
        }
    }
}
