//! Lists, pipelines, and conditions.

use std::rc::Rc;

use super::scope::{Function, Jump, Scope, Status};
use super::{Machine, glob};
use crate::effects::Hazard;
use crate::effects::value::Value;
use crate::shell::{CaseArm, Chain, Command, Connector, Form, List, Pipeline, Problem, SyntaxError, Word};

/// Whether an arm of a condition runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Odds {
    Sure,
    Maybe,
    /// Its effects count, but the shell goes on as if it had not run.
    Unlikely,
    Never,
}

impl Machine<'_> {
    /// Runs shell text in the current shell, as `eval` does.
    pub fn evaluate(&mut self, code: &Value) {
        self.check_code(code);
        if !self.spend_on(code) {
            return;
        }
        let (list, error) = &*self.disk.parse(code, self.scope.options.dialect);
        if let Some(error) = error {
            self.unparsed(error);
        }
        self.nested(|machine| machine.list(list));
    }

    /// What must be asked of any text before it is run as code.
    pub fn check_code(&mut self, code: &Value) {
        self.want(code);
        if code.taint.is_unreadable && code.trim_start().starts_with(crate::effects::value::HOLE) {
            self.hazard(
                Hazard::Unreadable,
                format!("what is given to `{}`, which is not text or is too large", self.command_line()),
            );
        }
        if code.taint.downloaded && code.trim_start().starts_with(crate::effects::value::HOLE) {
            let program = self.origin.commands().next().map_or_default(|run| run.program().to_owned());
            self.hazard(Hazard::RunDownload, format!("{} with {program}", self.memory.download));
        }
    }

    pub(super) fn unparsed(&mut self, error: &SyntaxError) {
        if matches!(error.problem, Problem::TooDeep | Problem::TooLong) {
            self.hazard(Hazard::Limit, format!("shell {}", error.problem));
        } else if !self.in_file {
            self.hazard(Hazard::Unreadable, format!("shell that does not parse: {error}"));
        }
    }

    pub(super) fn list(&mut self, list: &List) {
        for chain in list {
            // What follows an `exit` still counts in the call itself, in case the exit was misjudged.
            if !self.in_file && self.scope.jump == Some(Jump::Exit) && self.scope.status != Status::Halted {
                self.scope.jump = None;
                self.attempt(Odds::Unlikely, |machine| machine.chain(chain));
                self.scope.jump = Some(Jump::Exit);
            }
            self.each(|machine| match chain.background {
                true => machine.subshell(|machine| machine.chain(chain)),
                false => machine.chain(chain),
            });
        }
    }

    fn chain(&mut self, chain: &Chain) {
        self.in_turn(|machine| machine.links(chain));
    }

    fn links(&mut self, chain: &Chain) {
        self.pipeline(&chain.first);
        for (connector, pipeline) in &chain.rest {
            self.each(|machine| match machine.odds(*connector == Connector::And) {
                Odds::Sure => machine.pipeline(pipeline),
                odds => {
                    let mut scopes = machine.attempt(odds, |machine| {
                        machine.knowing(*connector == Connector::And, |machine| machine.pipeline(pipeline))
                    });
                    let status = if odds == Odds::Maybe { Status::Either } else { machine.scope.status };
                    scopes.push(Scope { status, ..machine.scope.clone() });
                    // After two commands, the status no longer says which of them failed.
                    machine.adopt_untested(scopes);
                }
            });
        }
        if self.nesting <= 1 {
            self.memory.in_chain = Default::default();
        }
    }

    /// The odds of an arm that runs when the last status is `wanted`.
    fn odds(&self, wanted: bool) -> Odds {
        match (self.scope.status, wanted) {
            (Status::Either, _) => Odds::Maybe,
            (Status::Halted, true) => Odds::Never,
            (Status::Succeeded, true) | (Status::Failed | Status::Halted, false) => Odds::Sure,
            (Status::Known(known), _) if known == wanted => Odds::Sure,
            (Status::Known(_), _) => self.ruled_out(),
            _ => Odds::Unlikely,
        }
    }

    /// Both arms count in a call. But a script picks its work by its arguments, and a loop its files by their names.
    fn ruled_out(&self) -> Odds {
        if self.in_file || self.loops > 0 { Odds::Never } else { Odds::Unlikely }
    }

    /// Runs an arm with what the last command's having had this status says about a file.
    fn knowing(&mut self, status: bool, arm: impl FnOnce(&mut Self)) {
        let known = self.absent.len();
        self.absent.extend(
            self.scope.tested.iter().filter(|(_, missing)| *missing == status).map(|(file, _)| file.to_path_buf()),
        );
        arm(self);
        self.absent.truncate(known);
    }

    /// Runs an arm from the current scope, which it leaves as it was, and gives the scopes that the arm ends in.
    pub(super) fn attempt(&mut self, odds: Odds, arm: impl FnOnce(&mut Self)) -> Vec<Scope> {
        if odds == Odds::Never {
            return Vec::new();
        }
        let (before, printed, doubt) = (self.scope.clone(), self.printed(), usize::from(odds != Odds::Sure));
        self.doubt += doubt;
        arm(self);
        self.doubt -= doubt;
        let after = self.take_scopes();
        self.scope = before;
        if odds == Odds::Unlikely {
            self.unprint(printed);
            return Vec::new();
        }
        after
    }

    fn pipeline(&mut self, pipeline: &Pipeline) {
        match pipeline.commands.as_slice() {
            [] => {}
            [command] => self.command(command),
            [first, middle @ .., last] => self.together(|machine| {
                let run = |machine: &mut Self, command| machine.subshell(|machine| machine.command(command));
                let mut flowing = machine.capture(|machine| run(machine, first));
                for command in middle {
                    flowing = machine.capture(|machine| machine.feed(Some(flowing), |machine| run(machine, command)));
                }
                machine.feed(Some(flowing), |machine| run(machine, last));
            }),
        }
        if pipeline.negated {
            for scope in self.all_scopes() {
                if let Some((_, missing)) = &mut scope.tested {
                    *missing = !*missing;
                }
                scope.status =
                    if let Status::Known(known) = scope.status { Status::Known(!known) } else { Status::Either };
            }
        }
    }

    pub(super) fn command(&mut self, command: &Command) {
        self.at_line(command.line);
        self.scope.tested = None;
        let outer = self.typed.clone();
        if self.origin.is_direct() && outer.start <= command.span.start && command.span.end <= outer.end {
            self.typed = command.span.clone();
        }
        match &command.form {
            Form::Simple { assignments, words } => self.simple(assignments, words, &command.redirects),
            form => self.redirected(&command.redirects, |machine| machine.nested(|machine| machine.compound(form))),
        }
        self.typed = outer;
    }

    fn compound(&mut self, form: &Form) {
        match form {
            Form::Simple { .. } => {}
            Form::Subshell(body) => self.subshell(|machine| machine.list(body)),
            Form::Coprocess(command) => self.subshell(|machine| machine.command(command)),
            Form::Group(body) => self.list(body),
            Form::If { arms, otherwise } => self.conditional(arms, otherwise),
            Form::Case { subject, arms } => self.case(subject, arms),
            Form::While { until, condition, body } => {
                self.in_loop(|machine| machine.repetition(*until, condition, body))
            }
            Form::For { names, items, body } => {
                self.in_loop(|machine| machine.iteration(names, items.as_deref(), body))
            }
            Form::ArithmeticFor { header, body } => {
                self.arithmetic(header);
                self.in_loop(|machine| machine.repeat(|machine| machine.round(body)));
            }
            Form::Arithmetic(expression) => {
                self.arithmetic(expression);
                self.scope.status = Status::Either;
            }
            Form::Test(words) => self.scope.status = self.double_bracket_test(words),
            Form::Function { name, body } => {
                self.spend(if Rc::strong_count(&self.scope.functions) > 1 {
                    self.scope.functions.len() / 8
                } else {
                    0
                });
                let function = Function { body: Rc::clone(body), file: self.origin.script().cloned() };
                Rc::make_mut(&mut self.scope.functions).insert(name.as_str().into(), function);
            }
        }
    }

    fn conditional(&mut self, arms: &[(List, List)], otherwise: &List) {
        let (mut done, mut rest_odds) = (Vec::new(), Odds::Sure);
        for (condition, body) in arms {
            let (mut undecided, mut last_odds) = (Vec::new(), Odds::Never);
            let scopes = self.attempt(rest_odds, |machine| machine.list(condition));
            let is_plain = scopes.len() == 1 && rest_odds == Odds::Sure;
            if scopes.is_empty() {
                self.attempt(rest_odds, |machine| machine.list(body));
                continue;
            }
            for scope in scopes {
                self.scope = scope;
                if self.scope.status == Status::Succeeded {
                    self.scope.status = Status::Either;
                }
                let doubted = |odds| if odds == Odds::Sure && !is_plain { Odds::Maybe } else { odds };
                let (taken, passed) = (doubted(self.odds(true)), doubted(self.odds(false)));
                done.extend(self.attempt(taken, |machine| machine.knowing(true, |machine| machine.list(body))));
                if matches!(passed, Odds::Sure | Odds::Maybe) {
                    undecided.push(self.scope.clone());
                }
                last_odds = if matches!(last_odds, Odds::Sure | Odds::Maybe) { last_odds } else { passed };
            }
            self.adopt(undecided);
            rest_odds = last_odds;
        }
        done.extend(self.attempt(rest_odds, |machine| {
            for scope in machine.all_scopes() {
                scope.status = Status::Succeeded;
            }
            machine.knowing(false, |machine| machine.list(otherwise));
        }));
        self.adopt_untested(done);
    }

    fn adopt_untested(&mut self, mut scopes: Vec<Scope>) {
        for scope in &mut scopes {
            scope.tested = None;
        }
        self.adopt(scopes);
    }

    fn case(&mut self, subject: &Word, arms: &[CaseArm]) {
        self.guard(std::slice::from_ref(subject));
        let subject = self.expand_whole(&subject.parts);
        let (mut done, mut is_decided, mut falls) = (Vec::new(), false, false);
        for arm in arms {
            let patterns: Vec<_> = arm.patterns.iter().map(|word| self.expand_pattern(&word.parts)).collect();
            let is_known = subject.is_known() && patterns.iter().all(Value::is_known);
            let odds = match () {
                () if falls => Odds::Maybe,
                () if is_decided => self.ruled_out(),
                () if !is_known => Odds::Maybe,
                () if patterns.iter().any(|pattern| glob::matches(pattern, &subject)) => Odds::Sure,
                () => self.ruled_out(),
            };
            is_decided |= odds == Odds::Sure;
            falls = arm.falls_through && (falls || matches!(odds, Odds::Sure | Odds::Maybe));
            done.extend(self.attempt(odds, |machine| machine.list(&arm.body)));
        }
        done.extend((!is_decided).then(|| self.scope.clone()));
        self.adopt(done);
    }
}
