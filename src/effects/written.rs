//! A policy's command pattern: a program, its leading operands, then options that must be present.

use std::path::{Path, PathBuf};

use super::command::pattern::{Fit, match_operands};
use super::command::{Args, Role, Style, Syntax};
use super::value::{HOLE, Value};
use super::{Run, catalogue};
use crate::text::{listed, may_start, wildcard};
use crate::workspace::normalised;

/// Other spellings of a subcommand: the programs, the usual word, and the others.
const ALIASES: [(&str, &str, &str); 4] = [
    ("npm pnpm bun", "install", "i"),
    ("npm", "install", "add in"),
    ("npm pnpm bun", "run", "run-script"),
    ("npm", "uninstall", "rm remove un r"),
];
/// These run a script whether or not `run` is written.
const RUN_IS_OPTIONAL: &str = "pnpm yarn bun mise";
const MAX_WORDS: usize = 32;

#[derive(Debug, Clone)]
pub struct CommandPattern {
    program: String,
    words: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    Different,
    /// It matches if the operands that cannot be worked out are the right ones.
    Possible,
    Same,
}

impl CommandPattern {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let mut words = shlex::split(text).ok_or("has an unclosed quote")?;
        match words.first() {
            None => Err("is empty"),
            Some(first) if first.starts_with('-') || first.contains(['=', '(']) => {
                Err("must start with a program, as in \"npm run deploy\"")
            }
            Some(_) if words.len() > MAX_WORDS => Err("has too many words"),
            Some(_) if words.iter().any(|word| listed("| || && ; > >>", word)) => {
                Err("must be one command, with no pipes or redirections")
            }
            Some(_) if words.iter().any(|word| fast_glob::validate(word).is_err()) => Err("has a malformed glob"),
            Some(_) => Ok(Self { program: words.remove(0), words }),
        }
    }

    /// A program that is written as a path is looked for from `root`.
    pub fn likeness(&self, run: &Run, root: impl FnOnce() -> PathBuf) -> Likeness {
        let name = run.program().split('@').next().unwrap_or_default();
        if !self.is_program(name, run, root) {
            return Likeness::Different;
        }
        let mut syntax = catalogue::find(name).map_or(Syntax::of(Style::Flags), |row| row.syntax());
        if syntax.style == Style::Leading {
            syntax.style = Style::Flags;
        }
        let args = syntax.parse(name, &run.words[1..]);
        let is_run = listed(RUN_IS_OPTIONAL, name) && self.words.len() > 1 && self.words[0] == "run";
        let fits = |test| matches(&self.words, &args, test) || (is_run && matches(&self.words[1..], &args, test));
        if fits(|glob, word| wildcard(glob, word)) {
            Likeness::Same
        } else if fits(may_match) {
            Likeness::Possible
        } else {
            Likeness::Different
        }
    }

    fn is_program(&self, name: &str, run: &Run, root: impl FnOnce() -> PathBuf) -> bool {
        let Some((_, file)) = self.program.rsplit_once('/') else { return wildcard(&self.program, name) };
        let spelled = || normalised(&run.cwd.as_deref().unwrap_or(Path::new("/")).join(&*run.words[0]));
        wildcard(file, name)
            && wildcard(&normalised(&root().join(&self.program)).to_string_lossy(), &spelled().to_string_lossy())
    }
}

impl Run {
    /// Where it does its work, which an option such as `-C` or `-chdir` may say.
    pub fn directory(&self) -> Option<PathBuf> {
        let mut directory = self.cwd.as_deref()?.to_path_buf();
        if let Some(row) = catalogue::find(self.program()) {
            for entered in row.syntax().parse(self.program(), &self.words[1..]).values_that(Role::Enters) {
                directory.push(entered.known()?);
            }
        }
        Some(normalised(&directory))
    }
}

/// Whether the known start and end of a word leave room for it to match.
fn may_match(glob: &str, word: &Value) -> bool {
    let Some((start, rest)) = word.split_once(HOLE) else { return wildcard(glob, word) };
    let end = rest.rsplit(|c: char| !c.is_ascii()).next().unwrap_or_default();
    let is_special = |c: char| "*?[]{}\\".contains(c);
    let tail = glob.rsplit(is_special).next().unwrap_or_default();
    may_start(glob, start) && (tail.ends_with(end) || (tail != glob && end.ends_with(tail)))
}

fn is_option(word: &str) -> bool {
    word.len() > 1 && word.trim_start_matches('{').starts_with('-')
}

fn matches(pattern: &[String], args: &Args, test: fn(&str, &Value) -> bool) -> bool {
    let (leading, rest) = pattern.split_at(pattern.iter().position(|word| is_option(word)).unwrap_or(pattern.len()));
    let fit = |number: usize, at: usize, word: &str| {
        let operand = &args.operands()[number];
        let is_alias = |(programs, usual, others): &(&str, &str, &str)| {
            *usual == word && listed(others, operand) && listed(programs, args.program)
        };
        let matches = test(word, operand) || (at == 0 && ALIASES.iter().any(is_alias));
        Fit { matches, may_be_skipped: args.doubted_by(number).is_some() }
    };
    if match_operands(leading.iter().map(String::as_str), args.operands().len(), fit).is_none() {
        return false;
    }
    let mut rest = rest.iter().peekable();
    while let Some(word) = rest.next() {
        let has_value = |name: &str, glob: &str| values(args, name).any(|value| test(glob, value));
        let is_present = match word.split_once('=') {
            _ if !is_option(word) => args.operands().iter().any(|operand| test(word, operand)),
            Some((name, value)) => has_value(name, value),
            None => rest.next_if(|next| !is_option(next) && has_value(word, next)).is_some() || has_option(args, word),
        };
        if !is_present {
            return false;
        }
    }
    true
}

/// What may be the values of an option, whether or not it is known to take one.
fn values<'a>(args: &'a Args, name: &'a str) -> impl Iterator<Item = &'a Value> {
    let given = args.options.iter().filter(move |option| wildcard(name, &option.name));
    given.filter_map(|option| option.value.as_ref().or(args.words.get(option.at + 1)))
}

fn has_option(args: &Args, name: &str) -> bool {
    let is_given = |name: &str| args.options.iter().any(|option| option.is_on() && option.is_spelled(name));
    // `-rf` in a pattern is `-r` and `-f`.
    let letters =
        name.strip_prefix('-').filter(|letters| letters.len() > 1 && letters.chars().all(|c| c.is_ascii_alphabetic()));
    is_given(name) || letters.is_some_and(|letters| letters.chars().all(|letter| is_given(&format!("-{letter}"))))
}
