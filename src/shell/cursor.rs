//! The parser's position in the text: looking ahead, skipping blanks, counting depth and reporting errors.

use std::collections::BTreeSet;

use super::redirect::PendingDocument;
use super::{Dialect, MAX_DEPTH, MAX_WORDS, Outline, Problem, SyntaxError};

pub type Parsed<T> = Result<T, SyntaxError>;

pub struct Parser<'a> {
    pub text: &'a str,
    pub dialect: Dialect,
    pub at: usize,
    pub pending: Vec<PendingDocument>,
    pub in_substitution: bool,
    /// Where `((` turned out to be two parentheses. Without this, backtracking is exponential in the depth.
    pub not_arithmetic: BTreeSet<usize>,
    pub outline: Option<Box<Outline>>,
    depth: usize,
    words: usize,
    /// An offset and its line, so that lines are counted once.
    counted: (usize, usize),
}

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

pub fn ends_word(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>')
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str) -> Self {
        let not_arithmetic = BTreeSet::new();
        Self {
            text,
            dialect: Dialect::Bash,
            at: 0,
            pending: vec![],
            in_substitution: false,
            not_arithmetic,
            outline: None,
            depth: 0,
            words: 0,
            counted: (0, 1),
        }
    }

    /// Parses text that bash keeps for later, such as the inside of backticks, within this parser's limits.
    pub fn enclosed<T>(&mut self, text: &str, parse: impl FnOnce(&mut Parser) -> Parsed<T>) -> Parsed<Parsed<T>> {
        let mut inner = Parser { depth: self.depth, words: self.words, counted: (0, self.line()), ..Parser::new(text) };
        inner.dialect = self.dialect;
        let result = inner.nested(parse);
        self.words = inner.words;
        match result {
            Err(error) if matches!(error.problem, Problem::TooDeep | Problem::TooLong) => Err(error),
            result => Ok(result),
        }
    }

    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == MAX_DEPTH {
            return self.fail(Problem::TooDeep);
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    pub fn count_word(&mut self) -> Parsed<()> {
        self.words += 1;
        if self.words > MAX_WORDS { self.fail(Problem::TooLong) } else { Ok(()) }
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    /// The next byte, after any line continuations.
    pub fn peek(&mut self) -> Option<u8> {
        while self.text.as_bytes()[self.at..].starts_with(b"\\\n") {
            self.at += 2;
        }
        self.text.as_bytes().get(self.at).copied()
    }

    /// The next character, taken as it stands.
    pub fn take_char(&mut self) -> Option<char> {
        self.rest().chars().next().inspect(|next| self.at += next.len_utf8())
    }

    /// The bytes up to the first that `stop` accepts. `stop` must treat all non-ASCII bytes alike.
    pub fn take_until(&mut self, stop: impl Fn(u8) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.bytes().position(stop).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    pub fn name(&mut self) -> String {
        let mut name = String::new();
        while self.peek().is_some_and(is_name_byte) {
            name.push_str(self.take_until(|byte| !is_name_byte(byte)));
        }
        name
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let start = self.at;
        for byte in token.bytes() {
            if self.peek() != Some(byte) {
                self.at = start;
                return false;
            }
            self.at += 1;
        }
        true
    }

    pub fn sees(&mut self, token: &str) -> bool {
        let start = self.at;
        let seen = self.eat(token);
        self.at = start;
        seen
    }

    pub fn sees_process_substitution(&mut self) -> bool {
        self.sees("<(") || self.sees(">(")
    }

    pub fn at_word(&mut self) -> bool {
        self.peek().is_some_and(|byte| !ends_word(byte) || self.sees_process_substitution())
    }

    /// Takes `keyword` if it is the whole next word.
    pub fn keyword(&mut self, keyword: &str) -> bool {
        let start = self.at;
        let whole = self.eat(keyword) && !self.at_word();
        if !whole {
            self.at = start;
        }
        whole
    }

    pub fn sees_keyword(&mut self, keywords: &[&str]) -> bool {
        let start = self.at;
        let seen = keywords.iter().any(|keyword| self.keyword(keyword));
        self.at = start;
        seen
    }

    /// Skips spaces, tabs and a comment.
    pub fn blanks(&mut self) {
        while matches!(self.peek(), Some(b' ' | b'\t')) {
            self.at += 1;
        }
        if self.peek() == Some(b'#') {
            let start = self.at;
            self.take_until(|byte| byte == b'\n');
            self.mark(|outline| &mut outline.prose, start);
        }
    }

    /// Skips blanks and newlines, reading the heredoc bodies that each newline starts.
    pub fn newlines(&mut self) -> Parsed<()> {
        self.blanks();
        while self.eat("\n") {
            self.read_documents()?;
            self.blanks();
        }
        Ok(())
    }

    pub fn expect(&mut self, token: &'static str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { self.fail(Problem::Expected(token)) }
    }

    pub fn expect_keyword(&mut self, keyword: &'static str) -> Parsed<()> {
        if self.keyword(keyword) { Ok(()) } else { self.fail(Problem::Expected(keyword)) }
    }

    pub fn line(&mut self) -> usize {
        let (offset, line) = self.counted;
        let breaks = |from: usize, to| memchr::memchr_iter(b'\n', &self.text.as_bytes()[from..to]).count();
        let line = if offset <= self.at { line + breaks(offset, self.at) } else { line - breaks(self.at, offset) };
        self.counted = (self.at, line);
        line
    }

    pub fn fail<T>(&mut self, problem: Problem) -> Parsed<T> {
        Err(SyntaxError { problem, line: self.line() })
    }

    pub fn unexpected<T>(&mut self) -> Parsed<T> {
        let token: String = self.rest().trim_start().chars().take_while(|c| !c.is_whitespace()).take(20).collect();
        self.fail(if token.is_empty() { Problem::End } else { Problem::Unexpected(token) })
    }
}
