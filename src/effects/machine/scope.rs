//! The state of one shell, and the set of states that a shell may be in.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::{Machine, limits};
use crate::effects::value::Value;
use crate::shell::{Command, Dialect};

/// Past this many, scopes are merged into one that knows only what they agree on.
const MAX_SCOPES: usize = 8;
/// Past this many steps, a call's scripts go on with one scope, as each scope multiplies the work that is left.
const LEISURELY_STEPS: usize = 12_000;

type Elements = Rc<Vec<Value>>;
type Variables = BTreeMap<Rc<str>, Elements>;
pub(super) type Hidden = (Rc<str>, Option<Elements>);

#[derive(Clone, Default)]
pub struct Scope {
    pub cwd: Value,
    /// What `pushd` has stacked, the latest first.
    pub directories: Rc<[Value]>,
    /// A plain variable is an array of one. One that was unset is empty.
    pub variables: Rc<Variables>,
    pub functions: Rc<BTreeMap<Rc<str>, Function>>,
    /// `$0` and the positional parameters.
    pub arguments: Rc<Vec<Value>>,
    pub traps: Vec<Value>,
    /// The running function's locals, with the values that they hide.
    pub hidden: Rc<Vec<Hidden>>,
    pub options: Options,
    pub status: Status,
    /// The file that the last command tested for, and the status which means that it is missing.
    pub tested: Option<(Rc<std::path::Path>, bool)>,
    pub jump: Option<Jump>,
}

#[derive(Clone)]
pub struct Function {
    pub body: Rc<Command>,
    /// The script that defines it.
    pub file: Option<Rc<std::path::Path>>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Options {
    pub exits_on_error: bool,
    pub globs_hidden_files: bool,
    pub dialect: Dialect,
    /// Zsh has been told to split variables into words, as bash does.
    pub splits_words: bool,
    pub fails_on_unset: bool,
    /// Something that was not read may have set any variable.
    pub has_unseen_variables: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Status {
    /// Taken to have succeeded, as ordinary commands are.
    #[default]
    Succeeded,
    Failed,
    Either,
    /// A comparison of known text.
    Known(bool),
    /// This scope exists only to stand for the command having failed.
    Halted,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Jump {
    Continue,
    Break,
    Return,
    Exit,
}

/// Each variable of `theirs` that `ours` lacks or has otherwise, with both values. It goes through them side by side.
pub(super) fn differences<'v>(
    ours: &'v Variables,
    theirs: &'v Variables,
) -> impl Iterator<Item = (&'v Rc<str>, Option<&'v Elements>, &'v Elements)> {
    let (is_shared, mut ours) = (std::ptr::eq(ours, theirs), ours.iter().peekable());
    theirs.iter().take_while(move |_| !is_shared).filter_map(move |(name, theirs)| {
        while ours.next_if(|(own, _)| *own < name).is_some() {}
        let own = ours.next_if(|(own, _)| *own == name).map(|(_, own)| own);
        (own != Some(theirs)).then_some((name, own, theirs))
    })
}

impl Scope {
    pub fn is_like(&self, other: &Self) -> bool {
        self.jump == other.jump
            && self.cwd == other.cwd
            && self.directories == other.directories
            && self.variables == other.variables
            && self.arguments == other.arguments
            && self.traps == other.traps
            && Rc::ptr_eq(&self.functions, &other.functions)
            && (self.status == Status::Halted) == (other.status == Status::Halted)
    }

    /// Forgets whatever `other` disagrees about.
    pub fn widen(&mut self, other: &Self) {
        let either = |ours: &[Value], theirs: &[Value]| -> Vec<Value> {
            let unknown = Value::unknown();
            let at = |values: &[Value], index: usize| values.get(index).unwrap_or(&unknown).clone();
            (0..ours.len().max(theirs.len())).map(|index| at(ours, index).or(&at(theirs, index))).collect()
        };
        self.cwd = self.cwd.or(&other.cwd);
        if self.directories != other.directories {
            self.directories = either(&self.directories, &other.directories).into();
        }
        if self.arguments != other.arguments {
            self.arguments = Rc::new(either(&self.arguments, &other.arguments));
        }
        let ours = Rc::clone(&self.variables);
        for (name, ours, theirs) in differences(&ours, &other.variables) {
            // A variable that only one side set keeps that value: the other side has nothing to lose through it.
            let merged = ours.map_or_else(|| Rc::clone(theirs), |ours| Rc::new(either(ours, theirs)));
            Rc::make_mut(&mut self.variables).insert(Rc::clone(name), merged);
        }
        if !Rc::ptr_eq(&self.functions, &other.functions) {
            Rc::make_mut(&mut self.functions)
                .extend(other.functions.iter().map(|(name, body)| (name.clone(), body.clone())));
        }
        let new_traps: Vec<_> = other.traps.iter().filter(|trap| !self.traps.contains(trap)).cloned().collect();
        self.traps.extend(new_traps);
        self.status = Status::Either;
    }
}

impl Machine<'_> {
    /// Whether this is a script, in a call that has already taken long.
    pub(super) fn must_hurry(&self) -> bool {
        self.in_file && limits::STEPS - self.steps_left >= LEISURELY_STEPS
    }

    /// Runs `work` once for each scope that is still running.
    pub(super) fn each(&mut self, mut work: impl FnMut(&mut Self)) {
        if self.forks.is_empty() {
            if self.scope.jump.is_none() && self.spend(1) {
                work(self);
            }
            return;
        }
        let mut results = Vec::new();
        self.doubt += 1;
        let mut waiting = self.take_scopes();
        while !waiting.is_empty() {
            self.scope = waiting.remove(0);
            // One command may be all that is left of a script, so there is no waiting for its end to merge them.
            if self.must_hurry() {
                let jump = self.scope.jump;
                for other in waiting.extract_if(.., |other| other.jump == jump) {
                    self.scope.widen(&other);
                }
            }
            if self.scope.jump.is_none() && self.spend(1) {
                work(self);
            }
            results.extend(self.take_scopes());
        }
        self.doubt -= 1;
        self.adopt(results);
    }

    pub(super) fn all_scopes(&mut self) -> impl Iterator<Item = &mut Scope> {
        std::iter::once(&mut self.scope).chain(&mut self.forks)
    }

    pub(super) fn take_scopes(&mut self) -> Vec<Scope> {
        let mut scopes = std::mem::take(&mut self.forks);
        scopes.insert(0, std::mem::replace(&mut self.scope, self.blank.clone()));
        scopes
    }

    /// Makes `scopes` the ways that things may stand. With none, nothing changes.
    pub(super) fn adopt(&mut self, mut scopes: Vec<Scope>) {
        if scopes.iter().any(|scope| scope.jump != Some(Jump::Exit)) {
            scopes.retain(|scope| scope.jump != Some(Jump::Exit));
        }
        let mut kept = Vec::<Scope>::new();
        let most = if self.must_hurry() { 1 } else { MAX_SCOPES };
        for scope in scopes {
            self.spend(scope.variables.len() / 8);
            let is_full = kept.len() >= most;
            if let Some(same) = kept.iter_mut().find(|kept| kept.is_like(&scope)) {
                same.status = if same.status == scope.status { same.status } else { Status::Either };
            } else if let Some(nearest) = kept.iter_mut().rfind(|kept| is_full && kept.jump == scope.jump) {
                nearest.widen(&scope);
            } else {
                kept.push(scope);
            }
        }
        if !kept.is_empty() {
            self.scope = kept.remove(0);
            self.forks = kept;
        }
    }

    pub(super) fn land(&mut self, jump: Jump) {
        for scope in self.all_scopes() {
            scope.jump.take_if(|own| *own == jump);
        }
    }

    /// Runs `work` in a copy of the shell, whose changes to variables and directory are lost.
    pub fn subshell(&mut self, work: impl FnOnce(&mut Self)) {
        let (outer, forks) = (self.scope.clone(), std::mem::take(&mut self.forks));
        self.scope.traps.clear();
        work(self);
        if self.all_scopes().any(|scope| !scope.traps.is_empty()) {
            for scope in self.all_scopes() {
                scope.jump = None;
            }
            self.each(|machine| {
                for trap in std::mem::take(&mut machine.scope.traps) {
                    machine.each(|machine| machine.evaluate(&trap));
                }
            });
        }
        let is_plain = self.forks.is_empty() && self.scope.status != Status::Halted;
        let status = if is_plain { self.scope.status } else { Status::Either };
        (self.scope, self.forks) = (Scope { status, ..outer }, forks);
    }

    /// Runs `work` in a shell of its own, as `bash -c` does. Variables are taken to be exported.
    pub fn new_shell(&mut self, work: impl FnOnce(&mut Self)) {
        let loops = std::mem::take(&mut self.loops);
        self.subshell(|machine| {
            let has_unseen_variables = machine.scope.options.has_unseen_variables;
            machine.scope.options = Options { has_unseen_variables, ..Options::default() };
            machine.scope.directories = Rc::default();
            machine.restart_options();
            work(machine);
        });
        self.loops = loops;
    }

    pub fn set_status(&mut self, status: Status) {
        self.scope.status = status;
    }

    pub fn set_arguments(&mut self, arguments: Vec<Value>) {
        self.scope.arguments = Rc::new(arguments);
    }

    pub fn fails_on_unset(&self) -> bool {
        self.scope.options.fails_on_unset
    }

    pub fn set_dialect(&mut self, dialect: Dialect) {
        self.scope.options.dialect = dialect;
    }
}
