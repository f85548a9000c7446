//! Command patterns: leading operands, then options that must be present. The tables and policies share them.

use std::path::Path;

use super::{Args, flags};
use crate::effects::Run;
use crate::text::{listed, wildcard};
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

/// A program, then its leading operands (globs allowed), then any options that must be present.
#[derive(Debug, Clone)]
pub struct CommandPattern {
    program: String,
    words: Vec<String>,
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
    pub fn matches(&self, run: &Run, root: impl FnOnce() -> std::path::PathBuf) -> bool {
        let name = run.program().split('@').next().unwrap_or_default();
        let is_program = match self.program.contains('/') {
            false => wildcard(&self.program, name),
            true => {
                let spelled = run.cwd.as_deref().unwrap_or(Path::new("/")).join(&*run.words[0]);
                let name_matches = wildcard(self.program.rsplit('/').next().unwrap_or_default(), name);
                name_matches
                    && wildcard(
                        &normalised(&root().join(&self.program)).to_string_lossy(),
                        &normalised(&spelled).to_string_lossy(),
                    )
            }
        };
        if !is_program {
            return false;
        }
        let syntax = super::find(name).map_or(flags(""), |program| program.syntax.anywhere());
        let args = Args::parse(syntax, name, &run.words[1..]);
        let words = || self.words.iter().map(String::as_str);
        let is_run = listed(RUN_IS_OPTIONAL, name) && words().next() == Some("run") && self.words.len() > 1;
        matches(words(), &args).is_some() || (is_run && matches(words().skip(1), &args).is_some())
    }
}

/// If a table's pattern matches, how many operands it accounts for.
pub fn leading_operands(pattern: &str, args: &Args) -> Option<usize> {
    matches(pattern.split_ascii_whitespace(), args)
}

fn is_option(word: &str) -> bool {
    word.len() > 1 && word.trim_start_matches('{').starts_with('-')
}

fn matches<'p>(pattern: impl Iterator<Item = &'p str> + Clone, args: &Args) -> Option<usize> {
    let used = match_operands(pattern.clone().take_while(|word| !is_option(word)), args)?;
    let mut rest = pattern.skip_while(|word| !is_option(word)).peekable();
    while let Some(word) = rest.next() {
        let is_present = match word.split_once('=') {
            _ if !is_option(word) => args.operands().iter().any(|operand| wildcard(word, operand)),
            Some((name, value)) => has_option(args, name, Some(value)),
            None => {
                rest.next_if(|next| !is_option(next) && has_option(args, word, Some(next))).is_some()
                    || has_option(args, word, None)
            }
        };
        if !is_present {
            return None;
        }
    }
    Some(used)
}

fn has_option(args: &Args, name: &str, value: Option<&str>) -> bool {
    let is_present = args.options.iter().filter(|option| wildcard(name, &option.name)).any(|option| match value {
        Some(value) => {
            option.value.as_ref().or(args.words.get(option.at + 1)).is_some_and(|given| wildcard(value, given))
        }
        None => option.is_on(),
    });
    // `-rf` in a pattern is `-r` and `-f`.
    let letters =
        name.strip_prefix('-').filter(|letters| letters.len() > 1 && letters.chars().all(|c| c.is_ascii_alphabetic()));
    is_present || letters.is_some_and(|letters| letters.chars().all(|letter| args.has(&format!("-{letter}"))))
}

/// Goes through the operands once, with a bit for each place in the pattern that they may have reached.
fn match_operands<'p>(pattern: impl Iterator<Item = &'p str> + Clone, args: &Args) -> Option<usize> {
    let end = 1_u64 << pattern.clone().count();
    // `**` stands for any operands, or for none.
    let skipping = |places: u64| {
        pattern
            .clone()
            .enumerate()
            .fold(places, |places, (at, word)| places | (u64::from(word == "**") & (places >> at)) << (at + 1))
    };
    let mut places = skipping(1);
    for (number, operand) in args.operands().iter().enumerate() {
        if places == 0 || places & end != 0 {
            return (places != 0).then_some(number);
        }
        let mut next = if args.might_be_value(number) { places } else { 0 };
        for (at, word) in pattern.clone().enumerate().filter(|(at, _)| places >> at & 1 == 1) {
            let is_alias = |(programs, usual, others): &(&str, &str, &str)| {
                *usual == word && listed(others, operand) && listed(programs, args.program)
            };
            match word {
                "**" => next |= 1 << at,
                _ if wildcard(word, operand) || (at == 0 && ALIASES.iter().any(is_alias)) => next |= 2 << at,
                _ => {}
            }
        }
        places = skipping(next);
    }
    (places & end != 0).then_some(args.operands().len())
}
