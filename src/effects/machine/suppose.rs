//! Judging a command by more than one reading of its words.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::Machine;
use super::memory::Memory;
use super::overlay::Overlay;
use crate::effects::detail::Depth;
use crate::effects::value::Value;
use crate::effects::{Effect, Kind};

fn identity(effect: &Effect) -> (&'static str, Cow<'_, str>) {
    let subject = match &effect.kind {
        Kind::Run(run) => run.line().into(),
        Kind::Hazard(_, subject) | Kind::Push(subject) => subject.into(),
        _ => effect.location().map_or_default(|at| at.path.to_string_lossy()),
    };
    (effect.label(), subject)
}

/// What commands change outside their own shell.
pub(super) struct Checkpoint<'a> {
    overlay: Overlay<'a>,
    memory: Memory,
    ran_unknown: bool,
    input_position: Option<usize>,
}

impl<'a> Machine<'a> {
    /// Acts on the plain reading, and adds the effects that only the others have. The call goes on from the plain one.
    pub fn read_every_way<T>(&mut self, plain: &T, others: &[T], act: impl Fn(&mut Self, &T)) {
        // A standing grant lists what its command plainly does, and is bound to the command's text.
        if others.is_empty() || self.depth == Depth::Patterns {
            return act(self, plain);
        }
        let start = self.effects.list.len();
        for other in others {
            self.suppose(|machine| act(machine, other));
        }
        let supposed = self.effects.list.split_off(start);
        act(self, plain);
        let mut known: BTreeSet<_> = self.effects.list[start..].iter().map(identity).collect();
        let are_new: Vec<_> = supposed.iter().map(|effect| known.insert(identity(effect))).collect();
        self.effects.list.extend(supposed.into_iter().zip(are_new).filter_map(|(effect, new)| new.then_some(effect)));
    }

    pub(super) fn checkpoint(&self) -> Checkpoint<'a> {
        Checkpoint {
            overlay: self.overlay.clone(),
            memory: self.memory.clone(),
            ran_unknown: self.ran_unknown,
            input_position: self.input_position(),
        }
    }

    pub(super) fn go_back_to(&mut self, Checkpoint { overlay, memory, ran_unknown, input_position }: Checkpoint<'a>) {
        self.spend(self.overlay.copied_since(&overlay) / 8);
        (self.overlay, self.memory, self.ran_unknown) = (overlay, memory, ran_unknown);
        self.rewind_input(input_position);
    }

    fn suppose(&mut self, work: impl FnOnce(&mut Self)) {
        let (before, was_supposing, status) = (self.checkpoint(), self.is_supposing, self.scope.status);
        self.is_supposing = true;
        let printed = self.capture(|machine| machine.subshell(work));
        self.go_back_to(before);
        (self.is_supposing, self.scope.status) = (was_supposing, status);
        let mut trace = Value::default();
        trace.taint.sources = printed.taint.sources;
        self.pass_on(trace);
    }
}
