//! An abstract interpreter for shell. It runs the syntax tree over values that may be unknown, and records effects.
//!
//! Where a condition cannot be decided it goes on with several scopes, one for each way things may have gone.

mod braces;
mod builtins;
mod changes;
mod command;
mod conditions;
mod directories;
mod disk;
mod expand;
mod flow;
pub mod follow;
mod getopts;
mod glob;
mod locate;
mod loops;
pub mod memory;
mod modifiers;
mod overlay;
mod parameter;
mod printf;
mod reading;
mod remote;
mod scope;
mod streams;
mod suppose;
mod transfer;
mod unset;
mod variables;

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;

pub use disk::Disk;
pub use glob::matches as glob_matches;
pub use remote::{Host, HostKind, Mount};
pub use scope::Status;
pub use transfer::{TEMPORARY, Transfer};

use memory::Memory;

use super::detail::{Depth, Detail};
use super::origin::{Conduct, Step};
use super::stage::Stage;
use super::value::Value;
use super::{Effect, Effects, Hazard, Kind, Origin, Run};
use crate::call::{Call, Tool};
use crate::shell::Span;
use crate::workspace::Workspace;

/// What one call may cost to analyse. They are counts, never times, so that a verdict does not depend on the load.
pub mod limits {
    /// Commands run, words expanded, and each 64 bytes of text made.
    pub const STEPS: usize = 2_000_000;
    /// Commands inside commands: substitutions, functions, wrappers and scripts.
    pub const NESTING: usize = 128;
    pub const BRACE_WORDS: usize = 100_000;
    pub const FOLLOWED_FILES: usize = 5000;
    /// Python or JavaScript, which costs more to parse than shell does.
    pub const CODE_BYTES: usize = 1 << 20;
}

/// Works out what a program does, and says how much of that is known.
pub type Programs = fn(&mut Machine, &Run) -> Conduct;

pub struct Machine<'a> {
    pub call: &'a Call,
    pub workspace: &'a Workspace,
    pub depth: Depth,
    pub host: Option<Rc<Host>>,
    /// Inside a followed file, where only definite effects count.
    pub in_file: bool,
    pub memory: Memory,
    programs: Programs,
    effects: Effects,
    origin: Origin,
    /// Working out a reading that is probably not the one meant.
    is_supposing: bool,
    scope: scope::Scope,
    /// It stands in for a scope that is taken away, since a copy of it costs less than a new one.
    blank: scope::Scope,
    /// The other ways that things may stand.
    forks: Vec<scope::Scope>,
    overlay: overlay::Overlay<'a>,
    disk: &'a Disk<'a>,
    /// The working directory that was last resolved, and what it is on disk. Every command asks.
    last_cwd: RefCell<(Value, Option<Rc<Path>>)>,
    streams: streams::Streams,
    wanted: Detail,
    rounds: loops::Rounds,
    steps_left: usize,
    nesting: usize,
    /// How many undecided conditions enclose the current command.
    doubt: usize,
    /// Each partly known path that something was moved to, and what on disk that was.
    moved_to_unknown: Vec<(Value, std::path::PathBuf)>,
    loops: usize,
    /// The files that an enclosing test has found missing, as in `[ -f .env ] || …`. Writing one loses nothing.
    absent: Vec<std::path::PathBuf>,
    /// The functions being run, outermost first.
    callers: Vec<String>,
    /// Whether a program has run that may have made directories unseen.
    ran_unknown: bool,
    /// The innermost command that is running, of those in the call's own text.
    typed: Span,
}

impl<'a> Machine<'a> {
    pub fn new(call: &'a Call, disk: &'a Disk<'a>, detail: Detail, programs: Programs) -> Self {
        let blank = scope::Scope::default();
        let mut machine = Self {
            programs,
            is_supposing: false,
            call,
            workspace: disk.workspace,
            depth: detail.depth,
            effects: Effects::default(),
            origin: Origin::default(),
            host: None,
            in_file: false,
            memory: Memory::default(),
            scope: scope::Scope { cwd: call.cwd.as_path().into(), ..blank.clone() },
            blank,
            forks: Vec::new(),
            overlay: overlay::Overlay::over(disk),
            disk,
            last_cwd: RefCell::default(),
            streams: streams::Streams::default(),
            wanted: detail,
            rounds: loops::Rounds::Lazy,
            steps_left: limits::STEPS,
            nesting: 0,
            doubt: 0,
            loops: 0,
            moved_to_unknown: Vec::new(),
            absent: Vec::new(),
            callers: Vec::new(),
            ran_unknown: false,
            typed: 0..usize::MAX,
        };
        machine.emit(Kind::Tool);
        machine
    }

    /// The call's effects, and the detail that would make them complete.
    pub fn finish(self) -> (Effects, Detail) {
        let is_unknown_tool = matches!(self.call.tool, Tool::Mcp { .. }) && self.call.operations.is_empty();
        (Effects { ran_unknown: self.ran_unknown || is_unknown_tool, ..self.effects }, self.wanted)
    }

    pub fn emit(&mut self, kind: Kind) {
        let directory = match (&kind, self.scope.variables.get("GIT_DIR").and_then(|values| values.first())) {
            (Kind::Hazard(..), Some(directory)) => self.place(directory).map(Into::into),
            (Kind::Hazard(..), None) => self.local_cwd(),
            _ => None,
        };
        self.effects.list.push(Effect { kind, origin: self.origin.clone(), typed_at: self.typed.start, directory });
    }

    pub fn hazard(&mut self, hazard: Hazard, subject: impl Into<Value>) {
        let mut subject = subject.into().shown().into_owned();
        if let Some(host) = self.host.as_ref().filter(|_| hazard != Hazard::Prompt) {
            subject += &format!(" on {}", host.name);
        }
        let stage = self.host.as_ref().and_then(|host| host.stage);
        let is_contained = self.host.as_ref().is_some_and(|host| host.kind != HostKind::Machine);
        let is_about_the_machine = matches!(hazard, Hazard::Processes | Hazard::Power | Hazard::Access);
        let is_spared = stage == Some(Stage::Throwaway) && hazard.spares_throwaways();
        if !(is_spared || (is_contained && is_about_the_machine)) {
            self.emit(Kind::Hazard(hazard, subject));
        }
    }

    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    /// The command that is running, as a person would type it.
    pub fn command_line(&self) -> String {
        self.origin.commands().next().map_or_default(Run::line)
    }

    /// Whether the running command is in the call's own text, with no wrapper in front of it.
    pub fn is_typed(&self) -> bool {
        self.origin.outer().is_direct()
    }

    pub fn has_changed_files(&self) -> bool {
        self.effects.changes().next().is_some()
    }

    pub fn note_image(&mut self, image: &Value) {
        if !self.is_supposing {
            self.effects.images.push(image.shown().into());
        }
    }

    /// Notes the git command that would bring back what is dropped.
    pub fn note_remedy(&mut self, command: String) {
        if !self.effects.remedies.contains(&command) {
            self.effects.remedies.push(command);
        }
    }

    pub fn note_unlisted_reads(&mut self) {
        self.effects.has_unlisted_reads = true;
    }

    pub fn note_unstashed(&mut self, files: Vec<std::path::PathBuf>) {
        self.effects.unstashed.extend(files);
    }

    /// Records text that an agent will take as a prompt.
    pub fn prompt(&mut self, text: &Value) {
        self.want(text);
        self.hazard(if text.is_known() { Hazard::Prompt } else { Hazard::UnknownPrompt }, text.clone());
    }

    /// Says that something depends on `value`, so it is worth looking deeper for it.
    pub fn want(&mut self, value: &Value) {
        // Past a limit, looking deeper would only run into it again.
        if self.steps_left == 0 {
            return;
        }
        let before = self.wanted;
        self.wanted.depth = self.wanted.depth.max(value.taint.needs);
        if value.taint.needs_rounds.any() {
            self.want_rounds(value.taint.needs_rounds);
        }
        // The deeper analysis replaces this one, so the rest of it is not worth doing.
        if self.wanted != before && self.depth > Depth::Patterns {
            self.steps_left = 0;
        }
    }

    /// Takes steps from the budget. Once it is gone, everything that asks is told to stop.
    pub fn spend(&mut self, steps: usize) -> bool {
        if self.steps_left > 0 && steps >= self.steps_left {
            self.give_up(format!("more than {} steps to work out", limits::STEPS));
        }
        self.steps_left = self.steps_left.saturating_sub(steps);
        self.steps_left > 0 && self.rounds != loops::Rounds::Refuted
    }

    pub fn spend_on(&mut self, text: &str) -> bool {
        self.spend(1 + text.len() / 64)
    }

    pub fn give_up(&mut self, limit: String) {
        if self.steps_left > 0 {
            self.emit(Kind::Hazard(Hazard::Limit, limit));
        }
        self.steps_left = 0;
    }

    pub fn nested(&mut self, work: impl FnOnce(&mut Self)) {
        if self.nesting == limits::NESTING {
            self.give_up(format!("nested more than {} deep", limits::NESTING));
        } else if self.spend(1) {
            self.nesting += 1;
            work(self);
            self.nesting -= 1;
        }
    }

    /// Runs `work` with one more step in the origin of its effects.
    pub(super) fn through(&mut self, step: Step, work: impl FnOnce(&mut Self)) {
        let (outer, in_file) = (self.origin.clone(), self.in_file);
        self.in_file |= matches!(step, Step::File(..));
        self.origin = outer.then(step);
        self.nested(work);
        (self.origin, self.in_file) = (outer, in_file);
    }

    pub fn at_line(&mut self, line: usize) {
        if let Some(origin) = self.origin.at_line(line) {
            self.origin = origin;
        }
    }

    /// Whether the current command is sure to run, given that the ones before it succeed.
    pub fn is_sure(&self) -> bool {
        self.doubt == 0
    }
}
