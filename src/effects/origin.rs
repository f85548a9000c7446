//! How an effect comes about: the chain of commands and files between the call and the effect.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::value::Value;
use crate::text;

/// A program with its arguments, as far as they are known.
#[derive(Debug)]
pub struct Run {
    pub(super) words: Vec<Value>,
    /// `None` when it cannot be worked out, or is on another machine.
    pub cwd: Option<Rc<Path>>,
    pub(super) conduct: Cell<Conduct>,
}

/// How much is known of what a program does.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Conduct {
    #[default]
    Opaque,
    /// It works on a server, or inside `.git`, and writes no other file that it does not name.
    LeavesFiles,
    /// All that it does shows in its other effects.
    Modelled,
    /// The same, and it changes nothing but the files that its options name.
    OnlyReads,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Place {
    /// The line that is running now.
    Line(usize),
    /// The line on which a piece of shell starts, in a file that is not shell.
    Recipe(usize),
    /// A named entry, such as a script in `package.json`.
    Entry(Rc<str>),
}

#[derive(Debug)]
pub(super) enum Step {
    Command(Rc<Run>),
    File(Rc<Path>, Place),
    /// Through `allowit run`, which will do its own asking.
    Gated,
}

/// The steps, innermost first. With none, the effect is the call's own.
#[derive(Debug, Clone, Default)]
pub struct Origin(Option<Rc<(Step, Origin)>>);

impl Run {
    pub(super) fn new(words: Vec<Value>, cwd: Option<Rc<Path>>) -> Rc<Self> {
        Rc::new(Self { words, cwd, conduct: Cell::default() })
    }

    /// The program's name, without its directory.
    pub fn program(&self) -> &str {
        self.words.first().filter(|word| !word.ends_with('/')).map_or_default(Value::base_name)
    }

    pub fn arguments(&self) -> impl Iterator<Item = &str> {
        self.words.iter().skip(1).map(|word| &**word)
    }

    pub fn line(&self) -> String {
        let words: Vec<_> = self.words.iter().map(Value::shown).collect();
        text::command_line(words.iter().map(|word| &**word))
    }

    /// Whether all that this program does shows in its other effects.
    pub fn is_transparent(&self) -> bool {
        matches!(self.conduct.get(), Conduct::Modelled | Conduct::OnlyReads)
    }

    pub fn may_write_any_file(&self) -> bool {
        self.conduct.get() == Conduct::Opaque
    }

    pub fn only_reads(&self) -> bool {
        self.conduct.get() == Conduct::OnlyReads
    }
}

impl Origin {
    pub(super) fn then(&self, step: Step) -> Self {
        Self(Some(Rc::new((step, self.clone()))))
    }

    /// Whether nothing stands between the call's own text and the effect.
    pub(super) fn is_direct(&self) -> bool {
        self.0.is_none()
    }

    pub(super) fn outer(&self) -> Self {
        self.0.as_ref().map_or_default(|link| link.1.clone())
    }

    /// The shell script that is running, if no command stands between.
    pub(super) fn script(&self) -> Option<&Rc<Path>> {
        if let Step::File(file, Place::Line(_)) = self.steps().next()? { Some(file) } else { None }
    }

    /// The same origin at another line, if its innermost step is a line of a file.
    pub(super) fn at_line(&self, line: usize) -> Option<Self> {
        let (Step::File(file, Place::Line(old)), outer) = self.0.as_deref()? else { return None };
        (*old != line).then(|| outer.then(Step::File(Rc::clone(file), Place::Line(line))))
    }

    fn steps(&self) -> impl Iterator<Item = &Step> {
        std::iter::successors(self.0.as_deref(), |(_, outer)| outer.0.as_deref()).map(|(step, _)| step)
    }

    pub fn commands(&self) -> impl Iterator<Item = &Run> {
        self.steps().filter_map(|step| if let Step::Command(run) = step { Some(&**run) } else { None })
    }

    pub fn files(&self) -> impl Iterator<Item = (&Path, &Place)> {
        self.steps().filter_map(|step| if let Step::File(file, place) = step { Some((&**file, place)) } else { None })
    }

    pub fn is_gated(&self) -> bool {
        self.steps().any(|step| matches!(step, Step::Gated))
    }

    /// If the effect comes through a command that passes `test`, the files that stand between the two.
    pub fn through(&self, test: impl Fn(&Run) -> bool) -> Option<Vec<PathBuf>> {
        let inside = self.steps().position(|step| matches!(step, Step::Command(run) if test(run)))?;
        let files = self
            .steps()
            .take(inside)
            .filter_map(|step| if let Step::File(file, _) = step { Some(file.to_path_buf()) } else { None });
        Some(files.collect())
    }

    /// The files that it comes through, outermost first, or `None` if it is in the call itself.
    pub fn describe(&self, show: impl Fn(&Path) -> String) -> Option<String> {
        let place = |(file, place): (&Path, &Place)| match place {
            Place::Line(line) | Place::Recipe(line) => format!("{}:{line}", show(file)),
            Place::Entry(name) => format!("{} \"{name}\"", show(file)),
        };
        let mut places: Vec<_> = self.files().map(place).collect();
        places.reverse();
        (!places.is_empty()).then(|| places.join(" → "))
    }
}
