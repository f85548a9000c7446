//! Redirections and heredoc bodies.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::rc::Rc;

use super::cursor::{Parsed, Parser};
use super::{Open, Part, Problem, Redirect, Target, Word};

/// A heredoc whose body starts after the next newline.
#[derive(Clone)]
pub struct PendingDocument {
    delimiter: String,
    expands: bool,
    strips_tabs: bool,
    body: Rc<OnceCell<Vec<Part>>>,
}

const MAX_SIZED_AHEAD: usize = 1 << 20;
/// Longest first, since some start with others.
const OPERATORS: [&str; 12] = ["<<<", "<<-", "&>>", "<<", "<&", "<>", ">>", ">&", ">|", "&>", "<", ">"];

impl Parser<'_> {
    /// Reads the redirections that come next, and the blanks around them.
    pub fn redirects(&mut self, redirects: &mut Vec<Redirect>) -> Parsed<()> {
        self.blanks();
        while let Some(redirect) = self.redirect()? {
            redirects.push(redirect);
            self.blanks();
        }
        Ok(())
    }

    fn redirect(&mut self) -> Parsed<Option<Redirect>> {
        let start = self.at;
        let descriptor = self.descriptor();
        let starts = matches!((self.peek(), descriptor), (Some(b'<' | b'>'), _) | (Some(b'&'), None));
        let operator = (starts && !self.sees_process_substitution())
            .then(|| OPERATORS.into_iter().find(|operator| self.eat(operator)));
        let Some(Some(operator)) = operator else {
            self.at = start;
            return Ok(None);
        };
        if self.is_zsh() && operator.contains('>') && !self.eat("!") && !self.sees("||") {
            self.eat("|");
        }
        self.blanks();
        let word = self.word()?;
        let target = match operator {
            "<<<" => {
                self.mark(|outline| &mut outline.here_strings, word.span.start);
                Target::HereString(word)
            }
            "<<" | "<<-" => self.document(&word, operator == "<<-")?,
            "<&" => Target::DuplicateInput(word),
            ">&" => Target::DuplicateOutput(word),
            "<" => Target::File(Open::Read, word),
            "<>" => Target::File(Open::ReadWrite, word),
            ">>" | "&>>" => Target::File(Open::Append, word),
            _ => Target::File(Open::Truncate, word),
        };
        Ok(Some(Redirect { descriptor, target }))
    }

    fn descriptor(&mut self) -> Option<u32> {
        let start = self.at;
        let descriptor = match self.peek()? {
            b'{' => (self.eat("{") && super::is_name(&self.name()) && self.eat("}")).then_some(u32::MAX),
            b'0'..=b'9' => self.name().parse().ok(),
            _ => None,
        };
        if descriptor.is_none() {
            self.at = start;
        }
        descriptor
    }

    fn document(&mut self, word: &Word, strips_tabs: bool) -> Parsed<Target> {
        let quotes = ['\'', '"', '\\'];
        let spelled = self.text[word.span.clone()].replace("\\\n", "");
        // Bash prints a substitution in a delimiter back in its own way, so where the body ends cannot be told.
        if word.literal().is_none() && spelled.contains(['(', '`']) {
            return self.fail(Problem::Unexpected(spelled));
        }
        let delimiter = word.literal().unwrap_or_else(|| spelled.replace(quotes, ""));
        let expands = !word.parts.iter().any(|part| matches!(part, Part::Quoted(_) | Part::DoubleQuoted(_)));
        let body = Rc::new(OnceCell::new());
        self.pending.push(PendingDocument { delimiter, expands, strips_tabs, body: Rc::clone(&body) });
        Ok(Target::HereDocument(body))
    }

    pub fn read_documents(&mut self) -> Parsed<()> {
        for document in std::mem::take(&mut self.pending) {
            let start = self.at;
            let (text, end) = self.document_text(&document);
            if let Some(outline) = &mut self.outline {
                outline.documents.push(start..end);
            }
            let parts = if document.expands { self.deferred(&text)? } else { vec![Part::Quoted(text.into())] };
            // Backtracking out of `((` can read one body twice; both readings are the same.
            let _ = document.body.set(parts);
        }
        Ok(())
    }

    /// The body, and where it ends.
    fn document_text(&mut self, document: &PendingDocument) -> (String, usize) {
        // The body usually ends where the delimiter first stands. Growing the text to that would copy it.
        let rest = &self.rest().as_bytes()[..self.rest().len().min(MAX_SIZED_AHEAD)];
        let size = memchr::memmem::find(rest, document.delimiter.as_bytes()).unwrap_or(0);
        let mut text = String::with_capacity(size);
        if !document.expands && !document.strips_tabs {
            let whole_lines = memchr::memrchr(b'\n', &rest[..size]).map_or(0, |end| end + 1);
            text.push_str(&self.rest()[..whole_lines]);
            self.at += whole_lines;
        }
        while self.at < self.text.len() {
            let start = self.at;
            let whole = self.document_line(document.expands);
            let line = if document.strips_tabs { whole.trim_start_matches('\t') } else { &whole };
            match line.strip_prefix(&document.delimiter) {
                Some("") => return (text, start),
                // In `$( )`, bash also ends the body at a line that starts with the delimiter and has a `)` after it.
                Some(rest) if self.in_substitution && rest.contains(')') && matches!(whole, Cow::Borrowed(_)) => {
                    self.at = start + whole.len() - rest.len();
                    return (text, start);
                }
                _ => text.extend([line, "\n"]),
            }
        }
        (text, self.at)
    }
}

impl<'a> Parser<'a> {
    fn document_line(&mut self, joins: bool) -> Cow<'a, str> {
        let mut whole = Cow::Borrowed("");
        loop {
            let rest = self.rest();
            let line = &rest[..memchr::memchr(b'\n', rest.as_bytes()).unwrap_or(rest.len())];
            self.at += rest.len().min(line.len() + 1);
            let continued = joins && line.bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 1;
            if !continued {
                return whole + line;
            }
            whole.to_mut().push_str(&line[..line.len() - 1]);
        }
    }
}
