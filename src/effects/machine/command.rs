//! Simple commands: assignments, then a function, a builtin or a program.

use std::rc::Rc;

use super::scope::{Function, Jump, Status};
use super::{Machine, builtins};
use crate::effects::origin::{Conduct, Step};
use crate::effects::value::Value;
use crate::effects::{Hazard, Kind, Place, Run};
use crate::shell::{Assignment, Dialect, Open, Redirect, Target, Word};

impl Machine<'_> {
    pub(super) fn simple(&mut self, assignments: &[Assignment], words: &[Word], redirects: &[Redirect]) {
        let is_zsh = self.scope.options.dialect == Dialect::Zsh;
        let mut words = match words.first().and_then(Word::bare) {
            Some(builtin) if builtins::declares(builtin) => self.declare(builtin, &words[1..]),
            Some("test" | "[") => {
                self.guard(words);
                self.expand(words)
            }
            _ => self.expand(words),
        };
        if words.is_empty() {
            self.assign_all(assignments);
            self.scope.status = Status::Succeeded;
            // `$(<file)` is `$(cat file)`. In zsh a bare `<file` prints it too.
            let prints = self.printed().is_some() || is_zsh;
            let copies = prints && matches!(redirects, [Redirect { target: Target::File(Open::Read, _), .. }]);
            return self.redirected(redirects, |machine| {
                if copies && let Some(text) = machine.input() {
                    machine.print(text);
                }
            });
        }
        // In zsh, `=rm` is the path of `rm`.
        if let Some(name) = words[0].strip_prefix('=').filter(|name| is_zsh && !name.is_empty()) {
            words[0] = words[0].with(name);
        }
        let run = Run::new(words, self.local_cwd());
        // Redirections and assignments are the shell's doing, so an exemption for the command does not cover them.
        self.redirected(redirects, |machine| {
            let hidden: Vec<_> = assignments.iter().map(|assignment| machine.hide(&assignment.name)).collect();
            machine.assign_all(assignments);
            if !machine.call_function(&run.words) {
                machine.through(Step::Command(Rc::clone(&run)), |machine| machine.start(&run));
            }
            for scope in machine.all_scopes() {
                scope.restore(&hidden);
            }
        });
    }

    fn assign_all(&mut self, assignments: &[Assignment]) {
        for assignment in assignments {
            self.assign(assignment);
        }
    }

    /// Runs a wrapper's command, which may start with `--` and with assignments.
    pub fn run_wrapped(&mut self, words: &[Value]) {
        let start = usize::from(words.first().is_some_and(|first| &**first == "--"));
        let words = self.take_assignments(&words[start..]);
        self.run(words.to_vec());
    }

    pub fn run_line(&mut self, code: &Value) {
        self.new_shell(|machine| machine.evaluate(code));
    }

    /// Standard input. Without any, the program would take what the agent types, which some harnesses hide.
    pub fn typed_input(&mut self) -> Option<Value> {
        let input = self.input();
        if input.is_none() && self.call.shell.hides_typing && !self.in_file && !self.is_supposing {
            self.hazard(Hazard::HiddenInput, self.command_line());
        }
        input
    }

    /// Runs standard input as shell.
    pub fn run_input(&mut self) {
        if let Some(code) = self.typed_input() {
            self.feed(Some(code.obscured().with("")), |machine| machine.evaluate(&code));
        }
    }

    /// Runs `work` as if the running command were not there, so that an exemption for it does not reach that far.
    pub fn beside_command(&mut self, work: impl FnOnce(&mut Self)) {
        let origin = self.origin.clone();
        self.origin = origin.outer();
        work(self);
        self.origin = origin;
    }

    /// Runs a command that another program starts.
    pub fn run(&mut self, words: Vec<Value>) {
        if !words.is_empty() && self.spend(words.len()) {
            let run = Run::new(words, self.local_cwd());
            self.through(Step::Command(Rc::clone(&run)), |machine| machine.start(&run));
        }
    }

    /// Runs `work` as the doing of a command that is not spelled out in the call, such as one goal of several.
    pub fn as_command(&mut self, words: Vec<Value>, work: impl FnOnce(&mut Self)) {
        let run = Run::new(words, self.local_cwd());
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
            Some(builtin) => {
                run.conduct.set(Conduct::Modelled);
                builtin(self, &run.words[1..]);
            }
            None => self.subshell(|machine| {
                machine.printing_unknown(|machine| run.conduct.set((machine.programs)(machine, run)));
            }),
        }
    }

    fn call_function(&mut self, words: &[Value]) -> bool {
        let Some(Function { body, file }) = self.scope.functions.get(&*words[0]).cloned() else { return false };
        // A function that calls itself is followed one level down, which shows what it can do.
        if self.callers.iter().filter(|caller| **caller == *words[0]).count() < 2 {
            let name = self.scope.arguments.first().cloned().unwrap_or_else(Value::unknown);
            let arguments = std::iter::once(name).chain(words[1..].iter().cloned()).collect();
            let outer = (
                std::mem::replace(&mut self.scope.arguments, Rc::new(arguments)),
                std::mem::take(&mut self.scope.hidden),
            );
            self.callers.push(words[0].to_string());
            // Its lines are those of the script that defines it.
            match file.filter(|file| self.origin.script().is_some_and(|running| running != file)) {
                Some(file) => self.through(Step::File(file, Place::Line(body.line)), |machine| machine.command(&body)),
                None => self.command(&body),
            }
            self.callers.pop();
            self.land(Jump::Return);
            for scope in self.all_scopes() {
                let locals = std::mem::replace(&mut scope.hidden, Rc::clone(&outer.1));
                scope.restore(&locals);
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
