//! Loops. Like the shell's, a script's long loop is first tried with an item that is not known, and that will do
//! if it only reads.

use super::{Datum, Evaluator};
use crate::effects::detail::Loops;
use crate::effects::machine::Machine;
use crate::effects::value::Value;

impl Datum<'_> {
    /// More of it would be known, had these been gone through item by item.
    pub(super) fn needs_rounds(&self) -> Loops {
        match self {
            Self::Text(text) | Self::Output(text) | Self::Database(text) => text.taint.needs_rounds,
            Self::List(items) => items.iter().map(Self::needs_rounds).fold(Loops::NONE, Loops::and),
            Self::Fields(fields) => fields.iter().map(|(_, item)| item.needs_rounds()).fold(Loops::NONE, Loops::and),
            Self::Name(_) | Self::Function(_) | Self::Truth(_) => Loops::NONE,
        }
    }

    /// Unknown text in its place. Code stays what it is, so that calling it is still followed.
    pub(super) fn forget(&mut self, loops: Loops) {
        if !matches!(self, Self::Function(_) | Self::Name(_)) {
            *self = Self::Text(self.text().obscured());
            self.blame(loops);
        }
    }

    /// Says so of each part that is not known.
    pub(super) fn blame(&mut self, loops: Loops) {
        match self {
            Self::Text(text) | Self::Output(text) | Self::Database(text) if !text.is_known() => {
                text.taint.needs_rounds = text.taint.needs_rounds.and(loops)
            }
            Self::List(items) => items.iter_mut().for_each(|item| item.blame(loops)),
            Self::Fields(fields) => fields.iter_mut().for_each(|(_, item)| item.blame(loops)),
            _ => {}
        }
    }
}

impl<'t> Evaluator<'t> {
    pub(super) fn for_each(
        &mut self,
        machine: &mut Machine,
        items: Vec<Datum<'t>>,
        round: impl Fn(&mut Self, &mut Machine, Datum<'t>),
    ) {
        let text = |item: &Datum| if let Datum::Text(text) = item { Some(text.clone()) } else { None };
        let texts: Vec<Value> = items.iter().map(text).collect::<Option<_>>().unwrap_or_default();
        let mut before = None;
        let trial = |machine: &mut Machine, any: Value| {
            let before = before.insert(self.clone());
            // What one round leaves for the next is not known. Rounds go on until that changes nothing more.
            for _ in 0..texts.len() {
                let earlier = self.variables.clone();
                machine.depending_on(any.taint.needs_rounds, |machine| round(self, machine, Datum::Text(any.clone())));
                for (name, datum) in &mut self.variables {
                    if before.variables.get(name) != Some(datum) {
                        datum.forget(any.taint.needs_rounds);
                    }
                }
                if self.variables == earlier || !machine.spend(earlier.len() / 8) {
                    break;
                }
            }
        };
        if machine.round_for_all(&texts, trial) {
            return;
        }
        if let Some(before) = before {
            *self = before;
        }
        for item in items {
            round(self, machine, item);
        }
    }
}
