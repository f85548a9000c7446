//! Where things stand in a shell text, for those who show the text rather than run it.

use super::Span;
use super::cursor::Parser;

/// Every span is an offset into the whole text. What is inside backticks and heredocs is not listed.
#[derive(Debug, Default)]
pub struct Outline {
    /// The words of each simple command, assignments included. A command comes after those in its substitutions.
    pub commands: Vec<Vec<Span>>,
    /// Every word, wherever it stands.
    pub words: Vec<Span>,
    /// Parameters, substitutions and arithmetic.
    pub expansions: Vec<Span>,
    /// The bodies of heredocs.
    pub documents: Vec<Span>,
    pub here_strings: Vec<Span>,
    /// Comments, and whatever follows a syntax error.
    pub prose: Vec<Span>,
}

impl Outline {
    pub fn of(text: &str) -> Self {
        let mut parser = Parser::new(text);
        parser.outline = Some(Box::default());
        let parsed = parser.program(&mut Vec::new());
        let mut outline = *parser.outline.unwrap_or_default();
        if parsed.is_err() {
            let understood = outline.commands.iter().flatten().map(|word| word.end).max().unwrap_or(0);
            outline.prose.push(understood..text.len());
        }
        outline.expansions.sort_by_key(|span| span.start);
        outline
    }
}

impl Parser<'_> {
    /// Adds the text from `start` up to here to one of the outline's lists, if an outline is being made.
    pub fn mark(&mut self, list: fn(&mut Outline) -> &mut Vec<Span>, start: usize) {
        if let Some(outline) = &mut self.outline {
            list(outline).push(start..self.at);
        }
    }
}
