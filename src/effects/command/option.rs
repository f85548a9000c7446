//! An option's one declaration: its names, how many values it takes, and what it is for.

use crate::text::listed;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Arity {
    Switch,
    Value,
    Pair,
    /// It takes a value only in the same word, as in `-i.bak` and `--backup=numbered`.
    Attached,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Plain,
    DryRun,
    /// It names a file that is overwritten.
    Writes,
    RunsLine,
    Enters,
    /// It can change what the program does in any way.
    Configures,
    /// It picks the account, cluster or host.
    Selects,
    /// It says which of several things is meant, as a project's or an app's name does.
    Names,
    /// Its value is for a database to run.
    Statements,
    StatementFile,
    Secret(Secret),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Secret {
    Whole,
    /// `user:SECRET`.
    Login,
}

/// The names have spaces between them. They are one option's, or those of several that need not be told apart.
#[derive(Debug, Clone, Copy)]
pub struct Opt {
    pub names: &'static str,
    pub arity: Arity,
    pub role: Role,
    /// Where it is a condition, a glob that its value must match.
    pub(super) wanted: &'static str,
}

const fn option(names: &'static str, arity: Arity) -> Opt {
    Opt { names, arity, role: Role::Plain, wanted: "" }
}

pub const fn switch(names: &'static str) -> Opt {
    option(names, Arity::Switch)
}

pub const fn value(names: &'static str) -> Opt {
    option(names, Arity::Value)
}

pub const fn pair(names: &'static str) -> Opt {
    option(names, Arity::Pair)
}

pub const fn attached(names: &'static str) -> Opt {
    option(names, Arity::Attached)
}

pub const fn dry_run(names: &'static str) -> Opt {
    switch(names).that(Role::DryRun)
}

impl Opt {
    pub const fn that(self, role: Role) -> Self {
        Self { role, ..self }
    }

    pub const fn is(self, wanted: &'static str) -> Self {
        Self { wanted, ..self }
    }

    pub(super) fn is_called(&self, name: &str) -> bool {
        listed(self.names, name)
    }
}

/// Declares a list of options, and a constant for each that code asks about, so that none can be left out of the list.
macro_rules! options {
    ($list:ident { $($name:ident = $option:expr;)* } $(and $($other:expr),+)? $(,)?) => {
        $(const $name: $crate::effects::command::Opt = $option;)*
        pub const $list: &[$crate::effects::command::Opt] = &[$($name,)* $($($other),+)?];
    };
}
pub(crate) use options;

impl Role {
    /// Whether giving the option has an effect by itself, which must then be recorded only once.
    pub(super) fn is_acted_on(self) -> bool {
        matches!(self, Self::Writes | Self::RunsLine | Self::Enters)
    }
}
