//! Simple commands: assignments, then a function, a builtin or a program.

use std::rc::Rc;

use super::scope::{Jump, Status};
use super::{Machine, builtins};
use crate::effects::origin::Step;
use crate::effects::value::Value;
use crate::effects::{Kind, Run, programs};
use crate::shell::{Assignment, Open, Redirect, Target, Word};

impl Machine<'_> {
    pub(super) fn simple(&mut self, assignments: &[Assignment], words: &[Word], redirects: &[Redirect]) {
        let words = match words.first().and_then(Word::bare) {
            Some(builtin) if builtins::declares(builtin) => self.declare(builtin, &words[1..]),
            _ => self.expand(words),
        };
        if words.is_empty() {
            assignments.iter().for_each(|assignment| self.assign(assignment));
            self.scope.status = Status::Succeeded;
            // `$(<file)` is `$(cat file)`.
            let copies =
                matches!(redirects, [Redirect { target: Target::File(Open::Read, _), .. }]) && self.printed().is_some();
            return self.redirected(redirects, |machine| {
                machine.input().filter(|_| copies).into_iter().for_each(|text| machine.print(text))
            });
        }
        let run = Rc::new(Run { words, cwd: self.local_cwd() });
        // Redirections and assignments are the shell's doing, so an exemption for the command does not cover them.
        self.redirected(redirects, |machine| {
            let hidden: Vec<_> = assignments.iter().map(|assignment| machine.hide(&assignment.name)).collect();
            assignments.iter().for_each(|assignment| machine.assign(assignment));
            if !machine.call_function(&run.words) {
                machine.through(Step::Command(Rc::clone(&run)), |machine| machine.start(&run));
            }
            machine.all_scopes().for_each(|scope| scope.restore(hidden.clone()));
        });
    }

    /// Runs a command that another program starts.
    pub fn run(&mut self, words: Vec<Value>) {
        if !words.is_empty() && self.spend(words.len()) {
            let run = Rc::new(Run { words, cwd: self.local_cwd() });
            self.through(Step::Command(Rc::clone(&run)), |machine| machine.start(&run));
        }
    }

    /// Runs `work` as the doing of a command that is not spelled out in the call, such as one goal of several.
    pub fn as_command(&mut self, words: Vec<Value>, work: impl FnOnce(&mut Self)) {
        let run = Rc::new(Run { words, cwd: self.local_cwd() });
        self.through(Step::Command(Rc::clone(&run)), |machine| {
            machine.emit(Kind::Run(run));
            work(machine);
        });
    }

    fn start(&mut self, run: &Rc<Run>) {
        self.emit(Kind::Run(Rc::clone(run)));
        self.want(&run.words[0]);
        self.scope.status = Status::Succeeded;
        match builtins::find(&run.words[0]) {
            Some(builtin) => builtin(self, &run.words[1..]),
            None => self.subshell(|machine| programs::run(machine, run)),
        }
    }

    fn call_function(&mut self, words: &[Value]) -> bool {
        let Some(body) = self.scope.functions.get(&*words[0]).cloned() else { return false };
        // A function that calls itself is followed one level down, which shows what it can do.
        if self.callers.iter().filter(|caller| **caller == *words[0]).count() < 2 {
            let name = self.scope.arguments.first().cloned().unwrap_or_else(Value::unknown);
            let arguments = std::iter::once(name).chain(words[1..].iter().cloned()).collect();
            let outer = (
                std::mem::replace(&mut self.scope.arguments, Rc::new(arguments)),
                std::mem::take(&mut self.scope.hidden),
            );
            self.callers.push(words[0].to_string());
            self.command(&body);
            self.callers.pop();
            self.land(Jump::Return);
            for scope in self.all_scopes() {
                let locals = std::mem::replace(&mut scope.hidden, outer.1.clone());
                scope.restore(locals);
                scope.arguments = Rc::clone(&outer.0);
            }
        }
        true
    }

    /// Notes that a program ran which may have made any directory.
    pub fn ran_unknown_program(&mut self) {
        self.ran_unknown = true;
    }
}
