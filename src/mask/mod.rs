//! Takes secrets out of text that is about to be stored or shown, and contents out of what is logged.
//!
//! Shell is parsed first, so a secret ends where its word does, and an option is read with its own program.
//! Expansions are never masked: nothing that would run is hidden from the person who approves.

mod contents;
mod literal;
mod prose;
mod variables;
mod words;

use std::collections::BTreeSet;

use crate::secret_names::names_a_secret;
pub use contents::without_strings;
use literal::Literal;

use crate::shell::{Outline, Span};
use crate::text::Piece;

const MASK: &str = "[redacted]";
/// How many levels of shell inside quotes are parsed, as in `ssh host "sh -c '…'"`.
const MAX_DEPTH: usize = 3;
/// A shorter value would be found in too many names.
const SHORTEST_VALUE: usize = 4;

/// A span of the text, and what is shown in its place.
type Edit = (Span, &'static str);

/// Shell with its secrets masked.
pub fn shell(source: &str) -> String {
    edited(source, masks(secrets_in_shell(source, &Outline::of(source), 0)))
}

/// Text of any other kind: JSON, code, a message.
pub fn text(text: &str) -> String {
    edited(text, masks(prose::secrets(text)))
}

/// The value of one of a tool's fields.
pub fn field(name: &str, value: &str) -> String {
    if names_a_secret(name.rsplit('.').next().unwrap_or(name)) { MASK.into() } else { text(value) }
}

/// Masked shell, split where each command starts. A piece is needed if one of `causes` starts in it.
pub fn commands(source: &str, causes: &BTreeSet<usize>) -> Vec<Piece> {
    let outline = Outline::of(source);
    pieces(source, &outline, masks(secrets_in_shell(source, &outline, 0)), causes)
}

/// The same, also without the text that the commands write or feed to a program.
pub fn commands_without_contents(source: &str, causes: &BTreeSet<usize>) -> Vec<Piece> {
    let mut outline = Outline::of(source);
    let mut edits = contents::edits(source, &outline, 0);
    outline.documents.clear();
    edits.extend(masks(secrets_in_shell(source, &outline, 0)));
    pieces(source, &outline, edits, causes)
}

/// Whether two masked texts could have been made from one text, by versions that masked different parts of it.
pub fn may_be_same(one: &str, other: &str) -> bool {
    let fits = |masked: &str, text: &str| {
        let parts: Vec<_> = masked.split(MASK).collect();
        let [first, parts @ .., last] = &parts[..] else { return masked == text };
        let middle = text.strip_circumfix(first, last);
        middle.and_then(|middle| parts.iter().try_fold(middle, |rest, part| Some(rest.split_once(part)?.1))).is_some()
    };
    fits(one, other) || fits(other, one)
}

/// The secrets of one call, to be masked wherever its variables and options have carried them.
#[derive(Debug, Default)]
pub struct Secrets(BTreeSet<String>);

impl Secrets {
    pub fn learn_from(&mut self, source: &str) {
        for span in secrets_in_shell(source, &Outline::of(source), 0) {
            self.learn(&source[span]);
        }
    }

    /// A value with a space in it could be a command, and is masked only where a name or an option gives it away.
    pub fn learn(&mut self, value: &str) {
        if value.len() >= SHORTEST_VALUE && !value.contains(char::is_whitespace) {
            self.0.insert(value.into());
        }
    }

    /// Forgets the values that `shown` spells out anyway, such as a password that is also a database's name.
    pub fn forget_those_in(&mut self, shown: &str) {
        self.0.retain(|value| !shown.contains(value.as_str()));
    }

    /// A command line, or a phrase made from one.
    pub fn mask(&self, line: &str) -> String {
        let mut spans = secrets_in_shell(line, &Outline::of(line), 0);
        // A phrase quotes nothing, so an address in it may not have parsed as one word.
        let is_subject = |span: &Span| {
            let before = line[..span.start].rsplit_once(' ').map_or("", |(before, _)| before);
            before.rsplit(' ').next().is_some_and(words::names_its_subject)
        };
        spans.extend(prose::secrets(line).into_iter().filter(|span| !is_subject(span)));
        let stands_alone = |span: &Span| {
            !line[span.end..].starts_with(char::is_alphanumeric)
                && (!line[..span.start].ends_with(char::is_alphanumeric) || follows_short_option(&line[..span.start]))
        };
        for value in &self.0 {
            spans.extend(line.match_indices(value.as_str()).map(|(at, _)| at..at + value.len()).filter(stands_alone));
        }
        edited(line, masks(spans))
    }
}

fn follows_short_option(before: &str) -> bool {
    before.rsplit([' ', '\'']).next().is_some_and(|word| word.len() == 2 && word.starts_with('-'))
}

fn secrets_in_shell(source: &str, outline: &Outline, depth: usize) -> Vec<Span> {
    let literal = |span: &Span| Literal::of(source, span.clone(), outline);
    let (mut found, mut carrying, mut ids) = (Vec::new(), Vec::new(), BTreeSet::new());
    let mut printed: Vec<Literal> = Vec::new();
    for spans in &outline.commands {
        let command: Vec<_> = spans.iter().map(literal).collect();
        let texts: Vec<_> = command.iter().map(Literal::text).collect();
        for (number, secret) in words::secrets(&texts) {
            carrying.extend(command[number].expansions_in(secret.clone()));
            found.extend(command[number].in_source(secret));
        }
        ids.extend((1..texts.len()).filter(|&at| words::names_its_subject(texts[at - 1])).map(|at| spans[at].start));
        if words::takes_secret_as_input(&texts) {
            let end = spans.last().map_or(0, |word| word.end);
            let given = outline.here_strings.iter().find(|string| string.start >= end).map(literal);
            found.extend(printed.iter().chain(&given).flat_map(|word| word.in_source(0..word.text().len())));
        }
        let prints = matches!(texts.first(), Some(&("echo" | "printf")));
        printed = command.into_iter().skip(1).filter(|word| prints && !word.text().starts_with(['-', '%'])).collect();
    }
    for word in outline.words.iter().filter(|span| !ids.contains(&span.start)).map(literal) {
        for secret in secrets_in_text(word.text(), depth) {
            carrying.extend(word.expansions_in(secret.clone()));
            found.extend(word.in_source(secret));
        }
    }
    let words: Vec<_> = outline.commands.iter().flatten().filter(|_| !carrying.is_empty()).map(literal).collect();
    found.extend(variables::secrets(source, &words, &outline.expansions, &carrying));
    outline.prose.iter().for_each(|span| found.extend(secrets_in_unparsed(source, span)));
    let backticks = outline.expansions.iter().filter(|span| source[span.start..].starts_with('`'));
    let inside = backticks.map(|span| span.start + 1..span.end - 1);
    for span in outline.documents.iter().chain(&outline.prose).cloned().chain(inside) {
        let secrets = secrets_in_text(&source[span.clone()], depth);
        found.extend(secrets.into_iter().map(|secret| span.start + secret.start..span.start + secret.end));
    }
    found
}

/// Shell that does not parse still has words, more or less.
fn secrets_in_unparsed(source: &str, part: &Span) -> Vec<Span> {
    let (mut words, mut starts, mut at) = (Vec::new(), Vec::new(), part.start);
    for word in source[part.clone()].split([' ', '\n']) {
        words.extend((!word.is_empty()).then_some(word));
        starts.extend((!word.is_empty()).then_some(at));
        at += word.len() + 1;
    }
    let secrets = words::secrets(&words).into_iter();
    secrets.map(|(number, secret)| starts[number] + secret.start..starts[number] + secret.end).collect()
}

/// Quoted text may be shell for another program to run, or anything else.
fn secrets_in_text(text: &str, depth: usize) -> Vec<Span> {
    let mut found = prose::secrets(text);
    if depth < MAX_DEPTH && text.contains(' ') {
        found.extend(secrets_in_shell(text, &Outline::of(text), depth + 1));
    }
    found
}

fn masks(secrets: Vec<Span>) -> Vec<Edit> {
    secrets.into_iter().filter(|span| !span.is_empty()).map(|span| (span, MASK)).collect()
}

/// In order, with those that overlap or touch made into one.
fn merged(mut edits: Vec<Edit>) -> Vec<Edit> {
    edits.sort_by_key(|(span, _)| (span.start, usize::MAX - span.end));
    edits.dedup_by(|(next, _), (kept, _)| {
        let overlaps = next.start <= kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
    edits
}

fn edited(text: &str, edits: Vec<Edit>) -> String {
    apply(text, 0..text.len(), &merged(edits))
}

/// `edits` are merged, and lie within `part`.
fn apply(text: &str, part: Span, edits: &[Edit]) -> String {
    let (mut out, mut at) = (String::new(), part.start);
    for (span, replacement) in edits {
        out.extend([&text[at..span.start], replacement]);
        at = span.end;
    }
    out + &text[at..part.end]
}

fn pieces(source: &str, outline: &Outline, edits: Vec<Edit>, causes: &BTreeSet<usize>) -> Vec<Piece> {
    let edits = merged(edits);
    let first_ending_after = |at: usize| edits.partition_point(|(span, _)| span.end <= at);
    let is_inside_edit = |at: usize| edits.get(first_ending_after(at)).is_some_and(|(span, _)| span.start < at);
    let starts = outline.commands.iter().filter_map(|words| Some(words.first()?.start));
    let cuts: BTreeSet<_> = starts.chain(causes.iter().copied()).chain([0, source.len()]).collect();
    let cuts: Vec<_> = cuts.into_iter().filter(|&at| source.is_char_boundary(at) && !is_inside_edit(at)).collect();
    let piece = |ends: &[usize]| Piece {
        text: apply(source, ends[0]..ends[1], &edits[first_ending_after(ends[0])..first_ending_after(ends[1])]),
        is_needed: causes.range(ends[0]..ends[1]).next().is_some(),
    };
    cuts.windows(2).map(piece).collect()
}
