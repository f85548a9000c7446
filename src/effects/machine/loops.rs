//! Loops: item by item where the items are known, and otherwise until nothing more can be learnt.

use std::path::Path;

use super::Machine;
use super::flow::Odds;
use super::scope::{Jump, Status};
use crate::effects::Kind;
use crate::effects::value::{Depth, Value};
use crate::shell::{List, Word};
use crate::workspace::has_secret_name;

const MAX_PLAIN_ROUNDS: usize = 4;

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
        if self.puts_off(&items) {
            return self.round_for_all(names, &items, body);
        }
        for items in items.chunks(names.len()) {
            let round = |machine: &mut Self| machine.round_with(names, items, body);
            self.each(|machine| if items.iter().all(Value::is_known) { round(machine) } else { machine.repeat(round) });
        }
    }

    fn round_with(&mut self, names: &[String], items: &[Value], body: &List) {
        for (number, name) in names.iter().enumerate() {
            self.set_variable(name, items.get(number).cloned().unwrap_or_default());
        }
        self.round(body);
    }

    /// A script's long loops mostly compute and print. They are unrolled only once that turns out to matter.
    fn puts_off(&self, items: &[Value]) -> bool {
        self.may_hurry()
            && items.len() > MAX_PLAIN_ROUNDS
            && !items.iter().any(|item| has_secret_name(Path::new(&**item)))
    }

    /// One round that stands for all of them. If it changes anything, or anything depends on its item, each is wanted.
    fn round_for_all(&mut self, names: &[String], items: &[Value], body: &List) {
        let any = items.iter().fold(Value::unknown(), |any, item| any.tainted(&item.taint)).needing(Depth::Rounds);
        let (items, start) = (vec![any.clone(); names.len()], self.effects.list.len());
        self.each(|machine| machine.repeat(|machine| machine.round_with(names, &items, body)));
        if self.effects.list[start..].iter().any(|effect| !matches!(effect.kind, Kind::Run(_) | Kind::Read(_))) {
            self.want(&any);
        }
    }

    /// How many of its arguments the shell has yet to go through, and how much of the next.
    fn arguments_left(&self) -> (usize, usize) {
        let left = self.scope.arguments.get(self.option_index()..).unwrap_or_default();
        (left.len(), left.first().map_or(0, |next| next.len()))
    }

    pub(super) fn repetition(&mut self, until: bool, condition: &List, body: &List) {
        // `while read` goes through known input line by line, and other loops through their arguments.
        let mut left = (usize::MAX, 0);
        loop {
            let before = (self.input_position(), self.arguments_left());
            self.list(condition);
            let holds = self.all_scopes().all(|scope| scope.status == Status::Known(true) && scope.jump.is_none());
            let takes_arguments = holds && before.1 < std::mem::replace(&mut left, before.1);
            if until || (self.input_position() == before.0 && !takes_arguments) {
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
            self.scope.widen(scope, Depth::default());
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
