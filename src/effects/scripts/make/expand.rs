//! Make's variables and functions.

use super::{Makefile, stem};
use crate::effects::machine::Machine;
use crate::effects::value::{HOLE, UNSET, Value};

/// How deep variables may refer to variables.
const MAX_DEPTH: usize = 24;
/// `$(shell …)` is left for the shell to work out where it is used. Until then this stands for each space in it, and
/// for its start, so that it stays one word.
const GLUE: char = '\u{fdd2}';
const BUILT_IN: [(&str, &str); 8] = [
    ("MAKE", "make"),
    ("RM", "rm -f"),
    ("CC", "cc"),
    ("CXX", "c++"),
    ("AR", "ar"),
    ("SHELL", "sh"),
    ("MAKEFLAGS", ""),
    ("HOME", "$HOME"),
];

pub fn as_shell(text: &str) -> Value {
    text.replace(&format!("{GLUE}$("), "$(").replace(GLUE, " ").into()
}

pub fn as_variable(text: &str) -> Value {
    if text.contains([GLUE, '$']) { Value::unknown() } else { text.into() }
}

/// Whether it is plain text, with nothing in it that the disk or a shell has yet to decide.
pub fn is_definite(text: &str) -> bool {
    !text.contains([HOLE, GLUE, '*', '$'])
}

/// Splits at the first `mark` that is not inside parentheses or braces.
pub fn split_outside(text: &str, mark: char) -> Option<(&str, &str)> {
    let (mut open, mut counted) = (0_usize, 0);
    for (at, _) in text.match_indices(mark) {
        for byte in &text.as_bytes()[counted..at] {
            match byte {
                b'(' | b'{' => open += 1,
                b')' | b'}' => open = open.saturating_sub(1),
                _ => {}
            }
        }
        if open == 0 {
            return Some((&text[..at], &text[at + 1..]));
        }
        counted = at;
    }
    None
}

fn arguments(mut text: &str, most: usize) -> Vec<&str> {
    let mut all = Vec::new();
    while all.len() + 1 < most
        && let Some((first, rest)) = split_outside(text, ',')
    {
        all.push(first);
        text = rest;
    }
    all.push(text);
    all
}

/// Changes each word, or drops it. What a shell will print is not known here.
fn each_word(words: &str, change: impl Fn(&str) -> Option<String>) -> String {
    let changed =
        words.split_whitespace().filter_map(|word| if word.contains(GLUE) { Some(HOLE.into()) } else { change(word) });
    changed.collect::<Vec<_>>().join(" ")
}

fn substitute(from: &str, to: &str, words: &str) -> String {
    each_word(words, |word| match stem(from, word) {
        _ if word.contains(HOLE) => Some(HOLE.into()),
        Some(stem) => Some(to.replacen('%', stem, 1)),
        None => Some(word.into()),
    })
}

/// The functions whose arguments are all expanded first.
fn apply(machine: &Machine, name: &str, given: &[String]) -> Option<String> {
    let given: Vec<_> = given.iter().map(String::as_str).collect();
    let dot = |word: &str| word.rfind('.').filter(|dot| !word[*dot..].contains('/'));
    let slash = |word: &str| word.rfind('/').map_or(0, |at| at + 1);
    let fits = |patterns: &str, word: &str| patterns.split_whitespace().any(|pattern| stem(pattern, word).is_some());
    Some(match (name, &given[..]) {
        ("shell", _) => format!("{GLUE}$({})", given.join(",").replace(char::is_whitespace, &GLUE.to_string())),
        ("subst", [from, to, text]) if !text.contains(GLUE) && !from.is_empty() => text.replace(from, to),
        ("patsubst", [from, to, words]) => substitute(from.trim(), to.trim(), words),
        ("strip" | "sort", [words]) => words.split_whitespace().collect::<Vec<_>>().join(" "),
        ("addprefix", [start, words]) => each_word(words, |word| Some([start.trim(), word].concat())),
        ("addsuffix", [end, words]) => each_word(words, |word| Some([word, end.trim()].concat())),
        ("filter" | "filter-out", [patterns, words]) if is_definite(patterns) && !words.contains('*') => {
            each_word(words, |word| {
                (word.contains(HOLE) || fits(patterns, word) == (name == "filter")).then(|| word.into())
            })
        }
        ("findstring", [part, text]) if is_definite(text) => if text.contains(part) { part } else { "" }.into(),
        ("dir", [words]) => {
            each_word(words, |word| Some(if word.contains('/') { &word[..slash(word)] } else { "./" }.into()))
        }
        ("notdir", [words]) => each_word(words, |word| Some(word[slash(word)..].into())),
        ("basename", [words]) => each_word(words, |word| Some(word[..dot(word).unwrap_or(word.len())].into())),
        ("suffix", [words]) => each_word(words, |word| Some(word[dot(word)?..].into())),
        ("abspath" | "realpath", [words]) => each_word(words, |word| Some(machine.absolute(&word.into()).to_string())),
        // A glob is left for the shell too.
        ("wildcard", [words]) => {
            each_word(words, |word| (!is_definite(word) || machine.kind(&word.into()).is_some()).then(|| word.into()))
        }
        ("firstword", [words]) if is_definite(words) => words.split_whitespace().next().unwrap_or_default().into(),
        ("lastword", [words]) if is_definite(words) => words.split_whitespace().last().unwrap_or_default().into(),
        ("word", [number, words]) if is_definite(words) => words
            .split_whitespace()
            .nth(number.trim().parse::<usize>().ok()?.checked_sub(1)?)
            .unwrap_or_default()
            .into(),
        ("info" | "warning" | "error", _) => String::new(),
        _ => return None,
    })
}

impl Makefile {
    pub(super) fn expand(&mut self, machine: &mut Machine, text: &str, depth: usize) -> String {
        let (mut out, mut rest) = (String::new(), text);
        if depth > MAX_DEPTH || !machine.spend_on(text) {
            return HOLE.into();
        }
        while let Some((before, after)) = rest.split_once('$') {
            out.push_str(before);
            let (inner, after) = match after.chars().next() {
                Some('(') => split_outside(&after[1..], ')').unwrap_or((&after[1..], "")),
                Some('{') => split_outside(&after[1..], '}').unwrap_or((&after[1..], "")),
                _ => after.split_at(after.ceil_char_boundary(1)),
            };
            let value = if inner == "$" { inner.into() } else { self.reference(machine, inner, depth + 1) };
            if !machine.spend_on(&value) {
                return HOLE.into();
            }
            out += &value;
            rest = after;
        }
        out + rest
    }

    /// What is inside `$( … )`.
    fn reference(&mut self, machine: &mut Machine, inner: &str, depth: usize) -> String {
        if let Some((name, given)) = inner.split_once([' ', '\t']).filter(|(name, _)| !name.contains(['$', ':'])) {
            return self.function(machine, name, given.trim_start(), depth).unwrap_or(HOLE.into());
        }
        let inner = self.expand(machine, inner, depth);
        let Some((name, (from, to))) =
            inner.split_once(':').and_then(|(name, rest)| Some((name, rest.split_once('=')?)))
        else {
            return self.variable(machine, &inner, depth);
        };
        let [from, to] = [from, to].map(|part| if from.contains('%') { part.into() } else { format!("%{part}") });
        substitute(&from, &to, &self.variable(machine, name, depth))
    }

    pub(super) fn variable(&mut self, machine: &mut Machine, name: &str, depth: usize) -> String {
        if let Some(text) = self.overrides.get(name).or(self.variables.get(name)).cloned() {
            return self.expand(machine, &text, depth);
        }
        let file = || self.file.as_ref().map(|file| file.path.to_string_lossy().into());
        match (name, BUILT_IN.iter().find(|(known, _)| *known == name)) {
            (_, Some((_, value))) => (*value).into(),
            ("CURDIR" | "PWD", _) => machine.cwd().to_string(),
            ("MAKEFILE_LIST", _) => file().unwrap_or_default(),
            ("@D" | "<D", _) => Value::from(self.variable(machine, &name[..1], depth)).directory_name().to_string(),
            ("@F" | "<F", _) => Value::from(self.variable(machine, &name[..1], depth)).base_name().into(),
            _ if self.is_partial || self.conditions.contains(name) => HOLE.into(),
            _ => machine.variable(name).unwrap_or_else(|| machine.missing_variable(name)).to_string(),
        }
    }

    fn function(&mut self, machine: &mut Machine, name: &str, given: &str, depth: usize) -> Option<String> {
        let most = if name == "call" || name == "or" { usize::MAX } else { 3 };
        match (name, &arguments(given, most)[..]) {
            ("eval", _) => {
                let text = self.expand(machine, given, depth);
                machine.nested(|machine| self.read(machine, &text));
                Some(String::new())
            }
            ("if", [test, arms @ ..]) => {
                self.conditions.extend([test, " "]);
                let test = self.expand(machine, test, depth);
                let is_taken = |arm: &usize| !is_definite(&test) || *arm == usize::from(test.trim().is_empty());
                let taken = (0..arms.len()).filter(is_taken).map(|arm| self.expand(machine, arms[arm], depth));
                let taken: Vec<_> = taken.filter(|text| !text.is_empty()).collect();
                (taken.len() < 2).then(|| taken.concat())
            }
            ("or", choices) => {
                let mut values = choices.iter().map(|choice| self.expand(machine, choice.trim(), depth));
                Some(values.find(|value| !value.is_empty() && value != UNSET).unwrap_or_default())
            }
            ("foreach", [variable, words, body]) => {
                let words = self.expand(machine, words, depth);
                let round = |word: &str| self.with(machine, vec![(variable.trim().into(), word.into())], body, depth);
                Some(words.split_whitespace().map(round).collect::<Vec<_>>().join(" "))
            }
            ("call", [function, given @ ..]) => {
                let function = self.expand(machine, function.trim(), depth);
                let body = self.variables.get(&function)?.clone();
                let values = given.iter().chain([&""; 3]).map(|argument| self.expand(machine, argument, depth));
                let numbered = (1..).map(|number: usize| number.to_string()).zip(values).collect();
                Some(self.with(machine, numbered, &body, depth))
            }
            (_, given) => {
                let given: Vec<_> = given.iter().map(|argument| self.expand(machine, argument, depth)).collect();
                // Replacing can multiply the text.
                machine
                    .spend(given.iter().map(|text| text.len() / 16 + 1).product::<usize>() / 4)
                    .then(|| apply(machine, name, &given))?
            }
        }
    }

    /// Expands `body` with some variables set for just that long.
    fn with(&mut self, machine: &mut Machine, values: Vec<(String, String)>, body: &str, depth: usize) -> String {
        let set =
            |(name, value): (String, String)| (name.clone(), self.variables.insert(name, value.replace('$', "$$")));
        let hidden: Vec<_> = values.into_iter().map(set).collect();
        let text = self.expand(machine, body, depth);
        for (name, old) in hidden {
            match old {
                Some(old) => self.variables.insert(name, old),
                None => self.variables.remove(&name),
            };
        }
        text
    }
}
