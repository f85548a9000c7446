//! Everything that starts with `$`.

use super::cursor::{Parsed, Parser};
use super::word::Context;
use super::{List, Parameter, Part, Problem, unescape};

/// Longest first, since some start with others.
const OPERATORS: [&str; 22] = [
    ":-", ":=", ":?", ":+", "##", "%%", "//", "/#", "/%", "^^", ",,", "-", "=", "?", "+", "#", "%", "/", "^", ",", ":",
    "@",
];

impl Parser<'_> {
    /// What follows a `$`, or `None` if it is only a dollar sign.
    pub fn dollar(&mut self, quoted: bool, quotes_are_live: bool) -> Parsed<Option<Part>> {
        self.count_word()?;
        if let Some(expression) = self.arithmetic()? {
            return Ok(Some(Part::Arithmetic(expression)));
        }
        Ok(Some(match () {
            () if self.eat("(") => Part::Substitution(self.substitution(")")?),
            () if self.eat("[") => Part::Arithmetic(self.bracketed(Context::Subscript)?),
            () if self.eat("{") => self.braced(quoted)?,
            () if quotes_are_live && self.eat("'") => self.ansi_c()?,
            () if quotes_are_live && self.eat("\"") => Part::DoubleQuoted(self.bracketed(Context::DoubleQuotes)?),
            () => {
                let name = match self.peek() {
                    Some(b'0'..=b'9') => self.take_char().into_iter().collect(),
                    _ => self.parameter_name(),
                };
                if name.is_empty() {
                    return Ok(None);
                }
                let mut parameter = Parameter { name, ..Parameter::default() };
                if self.is_zsh() {
                    self.parameter_suffixes(&mut parameter)?;
                }
                Part::Parameter(Box::new(parameter))
            }
        }))
    }

    /// `(( … ))`, unless the two parentheses close apart.
    pub fn arithmetic(&mut self) -> Parsed<Option<Vec<Part>>> {
        let start = self.at;
        if self.not_arithmetic.contains(&start) || !self.eat("((") {
            return Ok(None);
        }
        let pending = self.pending.len();
        let expression = self.bracketed(Context::Arithmetic)?;
        if self.eat(")") {
            return Ok(Some(expression));
        }
        self.not_arithmetic.insert(start);
        self.pending.truncate(pending);
        self.at = start;
        Ok(None)
    }

    pub fn substitution(&mut self, close: &'static str) -> Parsed<List> {
        // A heredoc opened before the substitution starts after it, whatever newlines it holds.
        let outer = (std::mem::take(&mut self.pending), std::mem::replace(&mut self.in_substitution, true));
        let list = self.list()?;
        let unread = std::mem::replace(&mut self.pending, outer.0);
        self.pending.extend(unread);
        self.in_substitution = outer.1;
        self.expect(close)?;
        Ok(list)
    }

    fn parameter_name(&mut self) -> String {
        match self.peek() {
            Some(b'@' | b'*' | b'#' | b'?' | b'-' | b'$' | b'!') => self.take_char().into_iter().collect(),
            _ => self.name(),
        }
    }

    fn braced(&mut self, quoted: bool) -> Parsed<Part> {
        // Since bash 5.3, `${ command; }` runs a command.
        if self.eat("|") || matches!(self.peek(), Some(b' ' | b'\t' | b'\n')) {
            return self.substitution("}").map(Part::Substitution);
        }
        let prefix = self.peek().filter(|byte| matches!(byte, b'#' | b'!') && !self.rest()[1..].starts_with('}'));
        self.at += usize::from(prefix.is_some());
        let prefix = if self.is_zsh() && prefix.is_none() { self.parameter_flags()? } else { prefix };
        let starts_expansion = ["${", "$(", "$[", "$'"].into_iter().any(|token| self.sees(token));
        let name = if starts_expansion { String::new() } else { self.parameter_name() };
        let index = if self.eat("[") { Some(self.bracketed(Context::Subscript)?) } else { None };
        let mut parameter = Parameter { prefix, name, index, ..Parameter::default() };
        if self.is_zsh() {
            self.parameter_suffixes(&mut parameter)?;
        }
        let operator = OPERATORS.into_iter().find(|operator| self.eat(operator)).unwrap_or_default();
        // Double quotes around the expansion do not quote a pattern inside it.
        let is_pattern = operator.starts_with(['#', '%', '/']);
        let operand = self.bracketed(Context::Operand { quoted: (quoted && !is_pattern) || operator == ":" })?;
        Ok(Part::Parameter(Box::new(Parameter { operator, operand, ..parameter })))
    }

    fn ansi_c(&mut self) -> Parsed<Part> {
        let start = self.at;
        loop {
            self.take_until(|byte| matches!(byte, b'\'' | b'\\'));
            match self.take_char() {
                Some('\'') => break,
                Some(_) => drop(self.take_char()),
                None => return self.fail(Problem::Expected("'")),
            }
        }
        let mut text = unescape(&self.text[start..self.at - 1]);
        text.truncate(text.find('\0').unwrap_or(text.len()));
        Ok(Part::Quoted(text.into()))
    }
}
