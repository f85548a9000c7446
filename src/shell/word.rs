//! Words: bare text, quotes, and where each kind of text ends.

use std::rc::Rc;

use super::cursor::{Parsed, Parser, ends_word};
use super::{Part, Problem, Word};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Context {
    Word,
    /// The right side of `=~`, where `|` and parentheses belong to the word.
    Regex,
    DoubleQuotes,
    Document,
    /// After the operator in `${…}`.
    Operand {
        quoted: bool,
    },
    Arithmetic,
    Subscript,
}

impl Context {
    fn quoted(self) -> bool {
        matches!(self, Self::DoubleQuotes | Self::Document | Self::Operand { quoted: true } | Self::Arithmetic)
    }

    /// The brackets that nest here.
    fn brackets(self) -> (u8, u8) {
        if self == Self::Subscript { (b'[', b']') } else { (b'(', b')') }
    }

    fn ends_at(self, byte: u8, open_brackets: usize) -> bool {
        match self {
            Self::Word => open_brackets == 0 && ends_word(byte),
            Self::Regex => open_brackets == 0 && ends_word(byte) && !matches!(byte, b'(' | b'|'),
            Self::DoubleQuotes => byte == b'"',
            Self::Document => false,
            Self::Operand { .. } => byte == b'}',
            Self::Arithmetic | Self::Subscript => open_brackets == 0 && byte == self.brackets().1,
        }
    }

    fn is_special(self, byte: u8) -> bool {
        match self {
            Self::DoubleQuotes | Self::Document => matches!(byte, b'\\' | b'$' | b'`' | b'"'),
            _ => matches!(byte, b'\\' | b'$' | b'`' | b'"' | b'\'' | b'[' | b']' | b'}') || ends_word(byte),
        }
    }

    /// Whether a backslash before `next` is removed.
    fn escapes(self, next: char) -> bool {
        match self {
            Self::Document => matches!(next, '$' | '`' | '\\'),
            Self::Operand { .. } if next == '}' => true,
            _ => !self.quoted() || matches!(next, '$' | '`' | '\\' | '"'),
        }
    }
}

fn push_text(parts: &mut Vec<Part>, text: &str, quoted: bool) {
    match (parts.last_mut(), quoted) {
        (Some(Part::Quoted(last)), true) | (Some(Part::Bare(last)), false) => Rc::make_mut(last).push_str(text),
        (_, true) => parts.push(Part::Quoted(Rc::new(text.into()))),
        (_, false) => parts.push(Part::Bare(Rc::new(text.into()))),
    }
}

impl Parser<'_> {
    pub fn word(&mut self) -> Parsed<Word> {
        if self.at_word() { self.word_in(Context::Word) } else { self.unexpected() }
    }

    pub fn word_in(&mut self, context: Context) -> Parsed<Word> {
        let start = self.at;
        let parts = self.parts(context)?;
        self.mark(|outline| &mut outline.words, start);
        Ok(Word { parts, span: start..self.at })
    }

    /// The text after an opening bracket, and its closing bracket.
    pub fn bracketed(&mut self, context: Context) -> Parsed<Vec<Part>> {
        let parts = self.nested(|parser| parser.parts(context))?;
        self.expect(match context {
            Context::Subscript => "]",
            Context::DoubleQuotes => "\"",
            Context::Operand { .. } => "}",
            _ => ")",
        })?;
        Ok(parts)
    }

    /// Text in which only expansions are live, and which bash reads when the command runs.
    pub fn deferred(&mut self, text: &str) -> Parsed<Vec<Part>> {
        let parts = self.enclosed(text, |inner| inner.parts(Context::Document))?;
        Ok(parts.unwrap_or_else(|error| vec![Part::Unparsed(error)]))
    }

    fn parts(&mut self, context: Context) -> Parsed<Vec<Part>> {
        let (mut parts, mut open_brackets) = (Vec::with_capacity(1), 0_usize);
        let (quoted, (open, close)) = (context.quoted(), context.brackets());
        let quotes_are_live = !matches!(context, Context::DoubleQuotes | Context::Document);
        self.count_word()?;
        while let Some(byte) = self.peek() {
            let starts_process = matches!(byte, b'<' | b'>') && !quoted && self.sees_process_substitution();
            let starts_extglob = byte == b'('
                && match parts.last() {
                    Some(Part::Bare(text)) if text.ends_with(['?', '*', '+', '@', '!']) => true,
                    Some(Part::Bare(text)) if text.ends_with('=') => false,
                    last => last.is_some() && self.at_group(),
                };
            if context.ends_at(byte, open_brackets) && !starts_process && !(starts_extglob && context == Context::Word)
            {
                return Ok(parts);
            }
            if !context.is_special(byte) {
                push_text(&mut parts, self.take_until(|byte| context.is_special(byte)), quoted);
                continue;
            }
            let start = self.at;
            self.at += 1;
            if matches!(byte, b'\\' | b'\'') && !quoted {
                self.count_word()?;
            }
            match byte {
                b'\\' => match self.take_char() {
                    Some(next) if context.escapes(next) => push_text(&mut parts, next.encode_utf8(&mut [0; 4]), true),
                    next => push_text(&mut parts, &String::from_iter(['\\'].into_iter().chain(next)), true),
                },
                b'\'' if quotes_are_live => {
                    let text = self.take_until(|byte| byte == b'\'');
                    self.expect("'")?;
                    // In a quoted operand, a subscript or arithmetic, these quotes hide a bracket but no expansion.
                    if quoted || context == Context::Subscript {
                        parts.extend(self.deferred(&format!("'{text}'"))?);
                    } else {
                        push_text(&mut parts, text, true);
                    }
                }
                b'"' if quotes_are_live => parts.push(Part::DoubleQuoted(self.bracketed(Context::DoubleQuotes)?)),
                b'`' => {
                    parts.push(self.backticks(context == Context::DoubleQuotes)?);
                    self.mark(|outline| &mut outline.expansions, start);
                }
                b'$' => match self.dollar(quoted, quotes_are_live)? {
                    Some(part @ (Part::Quoted(_) | Part::DoubleQuoted(_))) => parts.push(part),
                    Some(part) => {
                        parts.push(part);
                        self.mark(|outline| &mut outline.expansions, start);
                    }
                    None => push_text(&mut parts, "$", quoted),
                },
                _ if starts_process => {
                    self.eat("(");
                    parts.push(Part::Process { body: self.substitution(")")?, reads: byte == b'>' });
                    self.mark(|outline| &mut outline.expansions, start);
                }
                _ => {
                    open_brackets = (open_brackets + usize::from(byte == open)).saturating_sub((byte == close).into());
                    push_text(&mut parts, &self.text[self.at - 1..self.at], quoted);
                }
            }
        }
        if open_brackets > 0 { self.fail(Problem::End) } else { Ok(parts) }
    }

    fn backticks(&mut self, in_double_quotes: bool) -> Parsed<Part> {
        let mut text = String::new();
        loop {
            text.push_str(self.take_until(|byte| matches!(byte, b'`' | b'\\')));
            match self.take_char() {
                Some('`') => break,
                Some(_) => match self.take_char() {
                    Some('\n') => {}
                    Some(next @ ('$' | '`' | '\\')) => text.push(next),
                    Some('"') if in_double_quotes => text.push('"'),
                    next => text.extend(['\\'].into_iter().chain(next)),
                },
                None => return self.fail(Problem::Expected("`")),
            }
        }
        self.count_word()?;
        let mut list = Vec::new();
        Ok(self
            .enclosed(&text, |inner| inner.program(&mut list))?
            .map_or_else(Part::Unparsed, |()| Part::Substitution(list)))
    }
}
