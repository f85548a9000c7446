//! Variables that a followed file uses and nothing sets. They are unknown, and are also judged as empty.

use super::Machine;
use crate::effects::stage::Stage;
use crate::effects::value::{HOLE, UNSET, Value};
use crate::effects::{Change, Extent, Hazard, Kind, Location, Verb};
use crate::shell::{self, Part, Word};
use crate::text::listed;

/// Set by the shell itself, or by the runner of a task.
const IMPLICIT: &str = "RANDOM SRANDOM SECONDS LINENO UID EUID PPID HOSTNAME HOSTTYPE OSTYPE MACHTYPE OLDPWD OPTIND \
    FUNCNAME PIPESTATUS SHLVL EPOCHSECONDS INIT_CWD PROJECT_CWD USER";
const IMPLICIT_PREFIXES: [&str; 5] = ["BASH", "ZSH", "npm_", "MISE_", "usage_"];

impl Machine<'_> {
    /// What stands for a variable of which nothing is known.
    pub fn missing_variable(&self, name: &str) -> Value {
        let is_implicit = listed(IMPLICIT, name) || IMPLICIT_PREFIXES.iter().any(|start| name.starts_with(start));
        let is_safe = self.scope.options.fails_on_unset || self.scope.options.has_unseen_variables;
        let is_set = is_implicit || is_safe || !shell::is_name(name) || self.host.is_some();
        let mut value = if is_set { Value::unknown() } else { UNSET.into() };
        value.taint.stage = Stage::of(name);
        value
    }

    /// Notes that a program gives its command variables from somewhere that is not read.
    pub fn load_unseen_variables(&mut self) {
        self.scope.options.has_unseen_variables = true;
    }

    /// A script that tests a variable is taken to deal with its being empty.
    pub(super) fn guard(&mut self, words: &[Word]) {
        let mut parts: Vec<_> = words.iter().flat_map(|word| &word.parts).collect();
        while let Some(part) = parts.pop() {
            match part {
                Part::DoubleQuoted(inner) => parts.extend(inner),
                Part::Parameter(parameter) if self.in_file => self.guard_variable(&parameter.name),
                _ => {}
            }
        }
    }

    pub(super) fn guard_variable(&mut self, name: &str) {
        let value = self.elements(name).map_or_else(|| Some(self.missing_variable(name)), |all| all.first().cloned());
        if let Some(value) = value.filter(|value| value.contains(UNSET)) {
            self.set_variable(name, value.with(value.replace(UNSET, &HOLE.to_string())));
        }
    }

    /// Records what deleting `path` comes to if such variables are empty, as far as that is a loss.
    pub(super) fn remove_as_if_empty(&mut self, path: &Value, extent: &Extent) {
        if self.host.is_some() || !(path.contains(UNSET) || self.scope.cwd.contains(UNSET)) {
            return;
        }
        let emptied = path.replace(UNSET, "");
        let whole = if emptied.starts_with('/') {
            emptied
        } else if emptied.is_empty() {
            return;
        } else {
            format!("{}/{emptied}", self.scope.cwd.replace(UNSET, ""))
        };
        let Some(top) = self.place(&whole.trim_end_matches(['*', '.']).into()) else { return };
        if self.workspace.home().starts_with(top) {
            if *extent == Extent::Tree || whole.contains('*') {
                self.hazard(
                    Hazard::UnknownTarget,
                    format!("{}, which is {whole} while a variable is not set", path.shown()),
                );
            }
            return;
        }
        let whole = Value::from(whole);
        let matches = self.glob(&whole);
        for file in if matches.is_empty() { std::slice::from_ref(&whole) } else { &matches } {
            let is_reached = self.kind(file).is_some() && (*extent == Extent::Tree || !self.is_directory(file));
            if is_reached && let Some(file) = self.place(file).filter(|file| !self.workspace.is_system(file)) {
                let at = Location { is_certain: false, ..Location::of(file) };
                let change = self.against_overlay(Change::new(at, Verb::Remove, extent.clone()));
                self.emit(Kind::Change(Box::new(change)));
            }
        }
    }
}
