//! Loops: item by item where the items are known, and otherwise until nothing more can be learnt.

use super::Machine;
use super::flow::Odds;
use super::scope::{Jump, Status};
use crate::effects::value::Value;
use crate::shell::{List, Word};

impl Machine<'_> {
    pub(super) fn in_loop(&mut self, work: impl FnOnce(&mut Self)) {
        self.loops += 1;
        work(self);
        self.loops -= 1;
        self.land(Jump::Break);
    }

    pub(super) fn round(&mut self, body: &List) {
        self.list(body);
        self.land(Jump::Continue);
    }

    pub(super) fn iteration(&mut self, names: &[String], items: Option<&[Word]>, body: &List) {
        let items = match items {
            Some(items) => self.expand(items),
            None => self.scope.arguments.iter().skip(1).cloned().collect(),
        };
        for items in items.chunks(names.len()) {
            let round = |machine: &mut Self| {
                for (number, name) in names.iter().enumerate() {
                    machine.set_variable(name, items.get(number).cloned().unwrap_or_default());
                }
                machine.round(body);
            };
            self.each(|machine| if items.iter().all(Value::is_known) { round(machine) } else { machine.repeat(round) });
        }
    }

    pub(super) fn repetition(&mut self, until: bool, condition: &List, body: &List) {
        // `while read` goes through known input line by line.
        loop {
            let before = self.input_position();
            self.list(condition);
            if until || self.input_position() == before {
                break;
            }
            self.round(body);
        }
        self.each(|machine| match machine.scope.status {
            Status::Known(known) if known == until => {}
            _ => machine.repeat(|machine| machine.round(body)),
        });
    }

    /// Runs a loop's body for any number of rounds: once as things stand, then once with what it changes unknown.
    pub(super) fn repeat(&mut self, round: impl Fn(&mut Self)) {
        let before = self.scope.clone();
        let mut scopes = self.attempt(Odds::Maybe, &round);
        for scope in scopes.iter().filter(|scope| scope.jump.is_none()) {
            self.scope.widen(scope);
        }
        let changed = |(name, value): (&String, _)| self.scope.variables.get(name) != Some(value);
        if self.scope.cwd != before.cwd
            || self.scope.arguments != before.arguments
            || before.variables.iter().any(changed)
        {
            scopes.extend(self.attempt(Odds::Maybe, &round));
        }
        scopes.push(before);
        self.adopt(scopes);
    }
}
