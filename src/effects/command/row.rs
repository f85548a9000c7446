//! The types that the catalogue is written in.

use super::{Args, Context, Opt, Style, Syntax};
use crate::effects::Hazard;
use crate::effects::machine::Machine;
use crate::effects::origin::Conduct;

pub type Handler = fn(&mut Machine, &Args);

/// One program, under each of its names.
pub struct Program {
    pub names: &'static str,
    pub examples: &'static [Example],
    pub(super) style: Style,
    pub(super) options: [&'static [Opt]; 2],
    /// Tried in order. If none fits and there is no `otherwise`, it is judged as a program that is not listed.
    pub(super) cases: &'static [Case],
    pub(super) otherwise: Option<Act>,
    pub(super) context: Option<&'static Context>,
    pub(super) conduct: Conduct,
    pub(super) prepare: Option<Handler>,
}

/// A subcommand, or another way of using a program.
pub struct Case {
    /// Globs for the leading operands. `**` stands for any number of them.
    pub(super) words: &'static str,
    /// Options that must all be given.
    pub(super) when: &'static [Opt],
    pub(super) options: &'static [Opt],
    pub(super) act: Act,
    pub(super) conduct: Option<Conduct>,
}

/// What a program does with the operands that its case leaves.
#[derive(Clone, Copy)]
pub enum Act {
    Nothing,
    /// Prints something made from them, or from its input.
    Shows,
    /// Reads them, and prints nothing of their content.
    Reads,
    /// Changes them in place. In a directory, or with none, it changes the files that have these extensions.
    Edits(&'static str),
    /// Runs them as a command, after this many of its own.
    Wraps(usize),
    /// Deletes these directories of build output.
    Cleans(&'static str),
    /// Prints where its cache usually is, below the home.
    PrintsCache(&'static str),
    PrintsCredential,
    Risks(Hazard),
    /// Changes a deployment, which any of its words may name.
    Deploys,
    /// The same, where only the account, cluster or host that it is pointed at says which.
    DeploysToContext,
    /// The words that follow are read by another row.
    Then(&'static Program),
    Code(Handler),
}

/// Arguments for each of a row's names, or a whole command with `@` where the name goes.
pub struct Example {
    pub command: &'static str,
    /// The rule that stops it in the project that the tests set up.
    pub rule: Option<&'static str>,
}

pub const fn stop(rule: &'static str, command: &'static str) -> Example {
    Example { command, rule: Some(rule) }
}

pub const fn pass(command: &'static str) -> Example {
    Example { command, rule: None }
}

pub const fn program(names: &'static str) -> Program {
    Program {
        names,
        examples: &[],
        style: Style::Flags,
        options: [&[], &[]],
        cases: &[],
        otherwise: None,
        context: None,
        conduct: Conduct::Opaque,
        prepare: None,
    }
}

pub const fn subcommand() -> Program {
    program("")
}

impl Program {
    pub const fn style(self, style: Style) -> Self {
        Self { style, ..self }
    }

    /// Given twice, the second list adds to the first, and wins where they differ.
    pub const fn options(self, options: &'static [Opt]) -> Self {
        assert!(self.options[1].is_empty(), "a row has room for two lists of options");
        Self { options: [options, self.options[0]], ..self }
    }

    pub const fn cases(self, cases: &'static [Case]) -> Self {
        Self { cases, ..self }
    }

    pub const fn does(self, act: Act) -> Self {
        Self { otherwise: Some(act), ..self }
    }

    pub const fn code(self, handler: Handler) -> Self {
        self.does(Act::Code(handler))
    }

    /// Runs before any of its cases.
    pub const fn prepared_by(self, handler: Handler) -> Self {
        Self { prepare: Some(handler), ..self }
    }

    pub const fn against(self, context: &'static Context) -> Self {
        Self { context: Some(context), ..self }
    }

    pub const fn leaves_files(self) -> Self {
        Self { conduct: Conduct::LeavesFiles, ..self }
    }

    pub const fn modelled(self) -> Self {
        Self { conduct: Conduct::Modelled, ..self }
    }

    pub const fn only_reads(self) -> Self {
        Self { conduct: Conduct::OnlyReads, ..self }
    }

    pub const fn examples(self, examples: &'static [Example]) -> Self {
        Self { examples, ..self }
    }

    pub fn syntax(&self) -> Syntax {
        Syntax { own: self.options, ..Syntax::of(self.style) }
    }

    /// Every option that it declares, with the subcommand that it belongs to.
    pub fn declared(&self) -> Vec<(&'static str, &'static Opt)> {
        let mut all: Vec<_> = self.options.iter().copied().flatten().map(|option| ("", option)).collect();
        for case in self.cases {
            all.extend(case.when.iter().chain(case.options).map(|option| (case.words, option)));
            if let Act::Then(inner) = case.act {
                all.extend(inner.options.iter().copied().flatten().map(|option| (case.words, option)));
            }
        }
        all
    }
}

pub const fn on(words: &'static str, act: Act) -> Case {
    Case { words, when: &[], options: &[], act, conduct: None }
}

pub const fn harmless(words: &'static str) -> Case {
    on(words, Act::Nothing)
}

pub const fn risks(words: &'static str, hazard: Hazard) -> Case {
    on(words, Act::Risks(hazard))
}

pub const fn deploys(words: &'static str) -> Case {
    on(words, Act::Deploys)
}

pub const fn reveals(words: &'static str) -> Case {
    on(words, Act::PrintsCredential)
}

pub const fn code(words: &'static str, handler: Handler) -> Case {
    on(words, Act::Code(handler))
}

pub const fn then(words: &'static str, inner: &'static Program) -> Case {
    on(words, Act::Then(inner))
}

impl Case {
    pub const fn when(self, when: &'static [Opt]) -> Self {
        Self { when, ..self }
    }

    pub const fn options(self, options: &'static [Opt]) -> Self {
        Self { options, ..self }
    }

    pub const fn leaves_files(self) -> Self {
        Self { conduct: Some(Conduct::LeavesFiles), ..self }
    }

    pub const fn only_reads(self) -> Self {
        Self { conduct: Some(Conduct::OnlyReads), ..self }
    }
}
