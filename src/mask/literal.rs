//! A word as its program would get it, with the way back to where each part of it was typed.

use crate::shell::{Outline, Span};

/// Stands for an expansion.
const EXPANSION: char = '\u{fffc}';

pub struct Literal {
    text: String,
    /// Stretches of `text` that were typed just so, each with its offset in the source.
    runs: Vec<(Span, usize)>,
    /// Each expansion's offset in `text`, and where it was typed.
    expansions: Vec<(usize, Span)>,
}

impl Literal {
    pub fn of(source: &str, word: Span, outline: &Outline) -> Self {
        let mut literal = Self { text: String::new(), runs: Vec::new(), expansions: Vec::new() };
        let mut expansions = &outline.expansions[outline.expansions.partition_point(|span| span.start < word.start)..];
        let (mut at, mut quote, mut has_escapes) = (word.start, None, false);
        while let Some(c) = source[at..word.end].chars().next() {
            if let Some(expansion) = expansions.first().filter(|span| span.start == at) {
                literal.expansions.push((literal.text.len(), expansion.clone()));
                literal.text.push(EXPANSION);
                at = expansion.end.min(word.end);
                expansions = &expansions[expansions.partition_point(|span| span.start < at)..];
                continue;
            }
            let next = source[at + c.len_utf8()..word.end].chars().next();
            match (c, quote, next) {
                ('$', None, Some('\'' | '"')) => has_escapes = true,
                ('\'' | '"', None, _) => quote = Some(c),
                _ if quote == Some(c) => (quote, has_escapes) = (None, false),
                ('\\', _, Some(escaped)) if quote.is_none() || is_escaped(escaped, quote, has_escapes) => {
                    at += 1;
                    literal.push(escaped, at);
                    at += escaped.len_utf8();
                    continue;
                }
                _ => literal.push(c, at),
            }
            at += c.len_utf8();
        }
        literal
    }

    fn push(&mut self, c: char, offset: usize) {
        let start = self.text.len();
        self.text.push(c);
        match self.runs.last_mut() {
            Some((run, typed_at)) if run.end == start && *typed_at + run.len() == offset => run.end = self.text.len(),
            _ => self.runs.push((start..self.text.len(), offset)),
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Where the expansions in a part of the text were typed.
    pub fn expansions_in(&self, part: Span) -> impl Iterator<Item = Span> {
        let later = &self.expansions[self.expansions.partition_point(|(at, _)| *at < part.start)..];
        later.iter().take_while(move |(at, _)| *at < part.end).map(|(_, typed)| typed.clone())
    }

    /// Where a part of the text was typed. Quotes and expansions are left out.
    pub fn in_source(&self, part: Span) -> Vec<Span> {
        let runs = &self.runs[self.runs.partition_point(|(run, _)| run.end <= part.start)..];
        let typed = |(run, typed_at): &(Span, usize)| {
            typed_at + (part.start.max(run.start) - run.start)..typed_at + (part.end.min(run.end) - run.start)
        };
        runs.iter().take_while(|(run, _)| run.start < part.end).map(typed).collect()
    }
}

/// Whether a backslash before `c` is removed inside quotes.
fn is_escaped(c: char, quote: Option<char>, has_escapes: bool) -> bool {
    match quote {
        Some('"') => matches!(c, '$' | '`' | '\\' | '"'),
        _ => has_escapes && matches!(c, '\\' | '\''),
    }
}
