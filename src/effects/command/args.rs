//! A program's words, once they have been sorted into options and operands.

use super::{Context, Opt, Role, Style};
use crate::effects::value::Value;
use crate::text::{listed, wildcard};

/// An option as it was given.
#[derive(Clone)]
pub struct Given {
    pub declared: Option<&'static Opt>,
    pub name: String,
    pub value: Option<Value>,
    /// The position of the word that it is in.
    pub at: usize,
}

#[derive(Clone)]
pub struct Args<'a> {
    pub program: &'a str,
    pub words: &'a [Value],
    pub options: Vec<Given>,
    pub(super) context: Option<&'static Context>,
    operands: Vec<Value>,
    /// The operands that picked the subcommand.
    pub(super) leading: Vec<Value>,
    /// Each operand's position.
    pub(super) places: Vec<usize>,
    /// The positions of the options that are not listed, and might take the next word.
    pub(super) doubts: Vec<usize>,
    /// The position of `--`.
    pub(super) separator: Option<usize>,
    style: Style,
}

impl Given {
    /// It is not switched off, as in `--dry-run=none`.
    pub fn is_on(&self) -> bool {
        !(self.name.len() > 2 && self.value.as_ref().is_some_and(|value| listed("false none", value)))
    }

    pub fn is(&self, option: Opt) -> bool {
        self.declared.is_some_and(|declared| declared.names == option.names)
    }

    /// Whether a glob matches its name, or the long name that it is cut from.
    pub fn is_spelled(&self, glob: &str) -> bool {
        let is_cut =
            self.name.starts_with("--") && self.declared.is_some_and(|declared| !declared.is_called(&self.name));
        wildcard(glob, &self.name) || (is_cut && glob.starts_with(&self.name))
    }

    pub fn role(&self) -> Role {
        self.declared.map_or(Role::Plain, |declared| declared.role)
    }
}

impl<'a> Args<'a> {
    pub(super) fn new(program: &'a str, words: &'a [Value], style: Style) -> Self {
        let (options, operands, leading, places, doubts) = Default::default();
        Self { program, words, options, context: None, operands, leading, places, doubts, separator: None, style }
    }

    pub(super) fn add_operand(&mut self, at: usize) {
        self.operands.push(self.words[at].clone());
        self.places.push(at);
    }

    pub fn has(&self, option: Opt) -> bool {
        let fits = |given: &Given| match option.wanted {
            "" => given.is_on(),
            wanted => given.value.as_ref().is_some_and(|value| wildcard(wanted, value)),
        };
        self.options.iter().any(|given| given.is(option) && fits(given))
    }

    pub fn has_any(&self, options: &[Opt]) -> bool {
        options.iter().any(|option| self.has(*option))
    }

    pub fn values(&self, option: Opt) -> impl Iterator<Item = &Value> {
        self.options.iter().filter(move |given| given.is(option)).filter_map(|given| given.value.as_ref())
    }

    pub fn value(&self, option: Opt) -> Option<&Value> {
        self.values(option).last()
    }

    pub fn has_role(&self, role: Role) -> bool {
        self.options.iter().any(|given| given.role() == role && given.is_on())
    }

    pub fn values_that(&self, role: Role) -> impl Iterator<Item = &Value> {
        self.options.iter().filter(move |given| given.role() == role).filter_map(|given| given.value.as_ref())
    }

    pub fn operands(&self) -> &[Value] {
        &self.operands
    }

    pub fn operand(&self, number: usize) -> Option<&str> {
        self.operands.get(number).map(|operand| &**operand)
    }

    /// The option in front of an operand, if that is not listed and so might take it as its value.
    pub fn doubted_by(&self, operand: usize) -> Option<&Given> {
        let before = self.places[operand].checked_sub(1).filter(|before| self.doubts.contains(before))?;
        self.options.iter().rfind(|option| option.at == before)
    }

    /// The operands before and after `--`.
    pub fn around_separator(&self) -> (&[Value], Option<&[Value]>) {
        let Some(separator) = self.separator else { return (&self.operands, None) };
        let (before, after) = self.operands.split_at(self.places.partition_point(|at| *at < separator));
        (before, Some(after))
    }

    /// Every word from an operand on, options included.
    pub fn words_from_operand(&self, number: usize) -> &'a [Value] {
        self.places.get(number).map_or(&[], |at| &self.words[*at..])
    }

    /// Every word after the first `count` operands.
    pub fn words_after(&self, count: usize) -> &'a [Value] {
        count.checked_sub(1).map_or(self.words, |last| &self.words[self.places[last] + 1..])
    }

    pub(super) fn drop_operands(&mut self, count: usize) {
        self.leading = self.operands.drain(..count).collect();
        self.places.drain(..count);
    }

    /// Forgets what comes from a position on, which belongs to a subcommand.
    pub(super) fn forget_from(&mut self, position: usize) {
        self.options.retain(|option| option.at < position);
        self.doubts.retain(|at| *at < position);
        self.places.retain(|at| *at < position);
        self.operands.truncate(self.places.len());
    }

    /// Only the options and operands in front of a position.
    pub fn up_to(&self, position: usize) -> Self {
        let mut start = self.clone();
        start.forget_from(position);
        start
    }

    pub fn asks_for_help(&self) -> bool {
        // BSD's tools take everything after an operand for a file name, `--help` included.
        let end = if self.style == Style::Gnu { self.places.first().copied() } else { None };
        let is_help = |option: &Given| {
            listed("--help -help", &option.name) || (self.words.len() == 1 && option.name == "--version")
        };
        self.options.iter().any(|option| end.is_none_or(|end| option.at < end) && is_help(option))
    }
}
