//! The one option parser.

use super::Context;
use crate::effects::value::Value;
use crate::text::listed;

/// A program's options, separated by spaces. `-o=` takes a value, `--arg==` takes two, and `-i?` takes one only if it
/// is attached. An option that is not listed takes none, though a pattern allows that it might.
#[derive(Clone, Copy)]
pub struct Syntax {
    style: Style,
    options: &'static str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    Flags,
    Gnu,
    Leading,
    SingleDash,
}

/// Options anywhere, and short ones in clusters.
pub const fn flags(options: &'static str) -> Syntax {
    Syntax { style: Style::Flags, options }
}

/// The same, and a long option that is listed may be cut short.
pub const fn gnu(options: &'static str) -> Syntax {
    Syntax { style: Style::Gnu, options }
}

/// Options end at the first operand.
pub const fn leading(options: &'static str) -> Syntax {
    Syntax { style: Style::Leading, options }
}

/// Long options with one dash, as in Go. Two dashes mean the same.
pub const fn single_dash(options: &'static str) -> Syntax {
    Syntax { style: Style::SingleDash, options }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Arity {
    Values(usize),
    Attached,
    Unlisted,
}

impl Syntax {
    /// The same options, wherever they stand.
    pub fn anywhere(self) -> Self {
        if self.style == Style::Leading { flags(self.options) } else { self }
    }

    fn look_up(self, name: &str) -> (&str, Arity) {
        let listed = self.options.split_ascii_whitespace().filter(|option| option.starts_with(name)).map(|option| {
            let full = option.trim_end_matches(['=', '?']);
            (full, if option.ends_with('?') { Arity::Attached } else { Arity::Values(option.len() - full.len()) })
        });
        let may_be_cut = self.style == Style::Gnu && name.starts_with("--");
        listed
            .clone()
            .find(|(full, _)| *full == name)
            .or_else(|| listed.clone().find(|_| may_be_cut))
            .unwrap_or((name, Arity::Unlisted))
    }
}

#[derive(Clone)]
pub struct Opt {
    pub name: String,
    pub value: Option<Value>,
    /// The position of the word that it is in.
    pub at: usize,
}

pub struct Args<'a> {
    pub program: &'a str,
    pub words: &'a [Value],
    pub options: Vec<Opt>,
    pub context: Option<&'static Context>,
    operands: Vec<Value>,
    /// For each operand, its position, and whether it might be the value of an unlisted option.
    places: Vec<(usize, bool)>,
    /// The position of `--`.
    separator: Option<usize>,
    style: Style,
}

impl<'a> Args<'a> {
    pub fn parse(syntax: Syntax, program: &'a str, words: &'a [Value]) -> Self {
        let (options, operands, places) = (Vec::new(), Vec::new(), Vec::new());
        let mut args =
            Self { program, words, options, context: None, operands, places, separator: None, style: syntax.style };
        let (mut at, mut might_be_value) = (0, false);
        while let Some(word) = words.get(at) {
            let has_ended = args.separator.is_some() || (syntax.style == Style::Leading && !args.operands.is_empty());
            let mut arity = Arity::Values(0);
            if has_ended || !word.starts_with('-') || word.len() == 1 {
                args.operands.push(word.clone());
                args.places.push((at, might_be_value));
            } else if &**word == "--" {
                args.separator = Some(at);
            } else {
                arity = args.take_option(syntax, at);
            }
            might_be_value = arity == Arity::Unlisted;
            at += 1 + if let Arity::Values(count) = arity { count } else { 0 };
        }
        args
    }

    /// Reads the word at `at`, and says how many more words it takes.
    fn take_option(&mut self, syntax: Syntax, at: usize) -> Arity {
        let word = &self.words[at];
        let mut add = |name: &str, attached: Option<&str>, arity| {
            let next = self.words.get(at + 1).filter(|_| matches!(arity, Arity::Values(1..))).cloned();
            self.options.push(Opt { name: name.into(), value: attached.map(|value| word.with(value)).or(next), at });
            if attached.is_some() { Arity::Values(0) } else { arity }
        };
        if word.starts_with("--") || syntax.style == Style::SingleDash {
            let spelled = &word[usize::from(syntax.style == Style::SingleDash && word.starts_with("--"))..];
            let (name, attached) = spelled.split_once('=').map_or((spelled, None), |(name, value)| (name, Some(value)));
            let (name, arity) = syntax.look_up(name);
            return add(name, attached, arity);
        }
        let mut arity = Arity::Unlisted;
        // No real cluster is this long, and each letter costs a look-up.
        for (offset, letter) in word.char_indices().skip(1).take(64) {
            let name = String::from_iter(['-', letter]);
            let rest = &word[offset + letter.len_utf8()..];
            arity = syntax.look_up(&name).1;
            if matches!(arity, Arity::Values(1..) | Arity::Attached) || rest.starts_with('=') {
                let value = if rest == "=" { rest } else { rest.strip_prefix('=').unwrap_or(rest) };
                return add(&name, Some(value).filter(|value| !value.is_empty()), arity);
            }
            add(&name, None, arity);
        }
        arity
    }

    /// Whether any of these options is given, and not switched off as in `--dry-run=none`.
    pub fn has(&self, names: &str) -> bool {
        self.options.iter().any(|option| listed(names, &option.name) && option.is_on())
    }

    pub fn values(&self, names: &str) -> impl Iterator<Item = &Value> {
        self.options.iter().filter(move |option| listed(names, &option.name)).filter_map(|option| option.value.as_ref())
    }

    pub fn value(&self, names: &str) -> Option<&Value> {
        self.values(names).last()
    }

    pub fn operands(&self) -> &[Value] {
        &self.operands
    }

    pub fn operand(&self, number: usize) -> Option<&str> {
        self.operands.get(number).map(|operand| &**operand)
    }

    pub fn might_be_value(&self, operand: usize) -> bool {
        self.places[operand].1
    }

    /// The operands before and after `--`.
    pub fn around_separator(&self) -> (&[Value], Option<&[Value]>) {
        let Some(separator) = self.separator else { return (&self.operands, None) };
        let (before, after) = self.operands.split_at(self.places.partition_point(|(at, _)| *at < separator));
        (before, Some(after))
    }

    /// Every word from an operand on, options included.
    pub fn words_from_operand(&self, number: usize) -> &'a [Value] {
        self.places.get(number).map_or(&[], |(at, _)| &self.words[*at..])
    }

    /// Every word after the first `count` operands.
    pub fn words_after(&self, count: usize) -> &'a [Value] {
        count.checked_sub(1).map_or(self.words, |last| &self.words[self.places[last].0 + 1..])
    }

    pub fn drop_operands(&mut self, count: usize) {
        self.operands.drain(..count);
        self.places.drain(..count);
    }

    /// Forgets the options from a position on, which belong to a subcommand.
    pub fn forget_from(&mut self, position: usize) {
        self.options.retain(|option| option.at < position);
    }

    /// Takes over the outer command's context, and the long options that it was given.
    pub fn inherit(&mut self, outer: Option<&Args>, context: Option<&'static Context>) {
        self.context = context.or(outer.and_then(|outer| outer.context));
        let is_inherited = |option: &&Opt| {
            option.name.starts_with("--") || self.context.is_some_and(|context| listed(context.options, &option.name))
        };
        let inherited: Vec<_> = outer.iter().flat_map(|outer| &outer.options).filter(is_inherited).cloned().collect();
        self.options.splice(..0, inherited);
    }

    pub fn asks_for_help(&self) -> bool {
        // BSD's tools take everything after an operand for a file name, `--help` included.
        let end = self.places.first().filter(|_| self.style == Style::Gnu).map_or(usize::MAX, |(at, _)| *at);
        let is_help = |option: &Opt| {
            listed("--help -help", &option.name) || (self.words.len() == 1 && option.name == "--version")
        };
        self.options.iter().any(|option| option.at < end && is_help(option))
    }
}

impl Opt {
    pub fn is_on(&self) -> bool {
        !(self.name.len() > 2 && self.value.as_ref().is_some_and(|value| listed("false none", value)))
    }
}
