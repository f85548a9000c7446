//! The one option parser.

use super::args::{Args, Given};
use super::{Arity, Opt};
use crate::effects::value::Value;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// Options anywhere, and short ones in clusters.
    Flags,
    /// The same, and a long option may be cut short.
    Gnu,
    /// Options end at the first operand.
    Leading,
    /// Long options with one dash, as in Go. Two dashes mean the same.
    SingleDash,
}

/// The declarations that words are read by.
#[derive(Clone, Copy)]
pub struct Syntax {
    pub style: Style,
    pub(super) own: [&'static [Opt]; 2],
    /// A subcommand's. From its word on, they come before the program's own.
    pub(super) inner: [&'static [Opt]; 2],
    pub(super) inner_from: usize,
    /// Those of the command that this is part of. Only their long names still count.
    pub(super) outer: [&'static [Opt]; 2],
}

/// Which of the options that are not listed take the word after them.
#[derive(Clone, Default)]
pub struct Guess {
    pub takes_value: bool,
    /// The positions of those that do the opposite.
    pub except: Vec<usize>,
}

impl Syntax {
    pub const fn of(style: Style) -> Self {
        Self { style, own: [&[], &[]], inner: [&[], &[]], inner_from: 0, outer: [&[], &[]] }
    }

    pub const fn with(style: Style, options: &'static [Opt]) -> Self {
        Self { own: [options, &[]], ..Self::of(style) }
    }

    pub(super) fn look_up(&self, name: &str, at: usize) -> Option<&'static Opt> {
        let (first, second) = if at >= self.inner_from { (self.inner, self.own) } else { (self.own, self.inner) };
        let is_long = name.starts_with("--");
        let outer = if is_long { self.outer } else { [&[][..]; 2] };
        let mut declared = [first, second, outer].into_iter().flatten().flatten();
        let exact = declared.clone().find(|option| option.is_called(name));
        if exact.is_some() || self.style != Style::Gnu || !is_long {
            return exact;
        }
        declared.find(|option| option.names.split(' ').any(|full| full.starts_with(name)))
    }

    pub fn parse<'a>(&self, program: &'a str, words: &'a [Value]) -> Args<'a> {
        self.parse_guessing(program, words, &Guess::default())
    }

    pub(super) fn parse_guessing<'a>(&self, program: &'a str, words: &'a [Value], guess: &Guess) -> Args<'a> {
        let (mut args, mut at) = (Args::new(program, words, self.style), 0);
        while let Some(word) = words.get(at) {
            let has_ended = args.separator.is_some() || (self.style == Style::Leading && !args.operands().is_empty());
            if has_ended || !word.starts_with('-') || word.len() == 1 {
                args.add_operand(at);
            } else if &**word == "--" {
                args.separator = Some(at);
            } else {
                self.split(word, at, &mut args.options);
                at += take_values(&mut args, at, guess);
            }
            at += 1;
        }
        args
    }

    /// Adds the options that are in one word.
    fn split(&self, word: &Value, at: usize, options: &mut Vec<Given>) {
        let given = |name: &str, attached: Option<&str>| Given {
            declared: self.look_up(name, at),
            name: name.into(),
            value: attached.map(|value| word.with(value)),
            at,
        };
        if word.starts_with("--") || self.style == Style::SingleDash {
            let spelled = &word[usize::from(self.style == Style::SingleDash && word.starts_with("--"))..];
            let (name, attached) = spelled.split_once('=').map_or((spelled, None), |(name, value)| (name, Some(value)));
            return options.push(given(name, attached));
        }
        // Some programs have a few long names with one dash.
        if word.len() > 2 && self.look_up(word, at).is_some() {
            return options.push(given(word, None));
        }
        // No real cluster is this long, and each letter costs a look-up.
        for (offset, letter) in word.char_indices().skip(1).take(64) {
            let option = given(&String::from_iter(['-', letter]), None);
            let rest = &word[offset + letter.len_utf8()..];
            if option.declared.is_some_and(|declared| declared.arity != Arity::Switch) || rest.starts_with('=') {
                let value = if rest == "=" { rest } else { rest.trim_prefix('=') };
                return options.push(Given { value: (!value.is_empty()).then(|| word.with(value)), ..option });
            }
            options.push(option);
        }
    }
}

/// Gives the last option the words after it that it takes, and says how many those are.
fn take_values(args: &mut Args, at: usize, guess: &Guess) -> usize {
    let (next, Some(option)) = (args.words.get(at + 1), args.options.last_mut()) else { return 0 };
    let is_number = option.name[1..].starts_with(|c: char| c.is_ascii_digit());
    let count = match option.declared.map(|declared| declared.arity) {
        _ if option.value.is_some() => 0,
        Some(Arity::Value) => 1,
        Some(Arity::Pair) => 2,
        Some(Arity::Switch | Arity::Attached) => 0,
        None if is_number || next.is_none_or(|next| next.starts_with('-')) => 0,
        None => {
            args.doubts.push(at);
            usize::from(guess.takes_value != guess.except.contains(&at))
        }
    };
    if count > 0 {
        option.value = next.cloned();
    }
    count
}
