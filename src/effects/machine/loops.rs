//! Loops: item by item where the items are known, and otherwise until nothing more can be learnt.

use std::path::Path;

use super::Machine;
use super::flow::Odds;
use super::scope::{Jump, Status, differences};
use crate::effects::detail::Loops;
use crate::effects::stage::Stage;
use crate::effects::value::Value;
use crate::effects::{Effect, Kind, Verb};
use crate::shell::{List, Word};
use crate::workspace::has_secret_name;

const MAX_PLAIN_ROUNDS: usize = 4;
/// Each script whose loops turn out to matter starts the analysis again. Past this many, all are taken to.
const MAX_UNROLLED_SCRIPTS: u32 = 2;

/// How the rounds of a script's long loops are taken.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rounds {
    /// As one, where that will do.
    Lazy,
    /// One is being tried.
    OnTrial,
    /// Something in it depends on its item, so the rest of it is not worth doing.
    Refuted,
}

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
        let trial = |machine: &mut Self, any| {
            let items = vec![any; names.len()];
            machine.each(|machine| machine.repeat(|machine| machine.round_with(names, &items, body)));
        };
        if self.round_for_all(&items, trial) {
            return;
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

    /// A script's long loops mostly compute and print, or do the same whatever their item is.
    fn puts_off(&self, items: &[Value]) -> bool {
        let is_telling = |item: &Value| has_secret_name(Path::new(&**item)) || item.stage() == Some(Stage::Production);
        self.in_file
            && self.rounds != Rounds::Refuted
            && items.len() > if self.must_hurry() { 1 } else { MAX_PLAIN_ROUNDS }
            && !self.wanted.unrolled.include(self.own_loops())
            && !items.iter().any(is_telling)
    }

    fn own_loops(&self) -> Loops {
        self.origin.files().next().map_or(Loops::ALL, |(script, _)| Loops::of(script))
    }

    /// May try one round, with an item that stands for all. It says whether that will do, and if not, leaves no trace.
    pub fn round_for_all(&mut self, items: &[Value], round: impl FnOnce(&mut Self, Value)) -> bool {
        if !self.puts_off(items) {
            return false;
        }
        let mut any = items.iter().fold(Value::unknown(), |any, item| any.tainted(&item.taint));
        any.taint.needs_rounds = any.taint.needs_rounds.and(self.own_loops());
        let (before, outer) = (self.checkpoint(), self.rounds);
        let (scopes, output) = ((self.scope.clone(), self.forks.clone()), self.streams.output.clone());
        let (effects, images) = (self.effects.list.len(), self.effects.images.len());
        self.rounds = Rounds::OnTrial;
        round(self, any);
        // A change asks for its path itself. But one that destroys may be under a condition that no item meets.
        let is_plain = |effect: &Effect| match &effect.kind {
            Kind::Change(change) => {
                change.verb == Verb::Edit || change.at_stake.as_ref().is_none_or(|path| self.workspace.is_scratch(path))
            }
            kind => matches!(kind, Kind::Run(_) | Kind::Read(_)),
        };
        let will_do = self.rounds == Rounds::OnTrial
            && self.effects.images.len() == images
            && self.effects.list[effects..].iter().all(is_plain);
        self.rounds = outer;
        if will_do || self.steps_left == 0 {
            return true;
        }
        self.go_back_to(before);
        ((self.scope, self.forks), self.streams.output) = (scopes, output);
        self.effects.list.truncate(effects);
        self.effects.images.truncate(images);
        false
    }

    /// Says that it matters which of a loop's items these words hold, if they hold any.
    pub fn want_items(&mut self, words: &[Value]) {
        if let Some(word) = words.iter().find(|word| word.taint.needs_rounds.any()) {
            self.want(word);
        }
    }

    /// Runs `work`, which these loops' rounds might rule out. That matters if it does more than read.
    pub fn depending_on(&mut self, loops: Loops, work: impl FnOnce(&mut Self)) {
        if !loops.any() {
            return work(self);
        }
        let (start, cwd) = (self.effects.list.len(), self.scope.cwd.clone());
        work(self);
        if self.scope.cwd != cwd
            || self.effects.list[start..].iter().any(|effect| !matches!(effect.kind, Kind::Read(_)))
        {
            let mut condition = Value::unknown();
            condition.taint.needs_rounds = loops;
            self.want(&condition);
        }
    }

    /// Something depends on an item of the loop that is on trial, or on what an earlier one worked out.
    pub(super) fn want_rounds(&mut self, loops: Loops) {
        let unrolled = self.wanted.unrolled.and(loops);
        match self.rounds {
            Rounds::OnTrial | Rounds::Refuted => self.rounds = Rounds::Refuted,
            Rounds::Lazy if unrolled.count() > MAX_UNROLLED_SCRIPTS => self.wanted.unrolled = Loops::ALL,
            Rounds::Lazy => self.wanted.unrolled = unrolled,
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
            self.scope.widen(scope);
        }
        let has_changed = self.scope.cwd != before.cwd
            || self.scope.arguments != before.arguments
            || differences(&self.scope.variables, &before.variables).next().is_some();
        // A second round doubles the work at each level of loops, and a script's unknown paths show no effect.
        if has_changed && self.must_hurry() {
            scopes.push(self.scope.clone());
        } else if has_changed {
            scopes.extend(self.attempt(Odds::Maybe, &round));
        }
        scopes.push(before);
        self.adopt(scopes);
    }
}
