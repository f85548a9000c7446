//! The forms that only zsh has. The parser looks for them where bash would find an error, or something else.

use super::cursor::{Parsed, Parser};
use super::word::Context;
use super::{Dialect, Form, List, Parameter, Part, Word};

const MODIFIERS: &str = "htreaAPluqQ";

impl Parser<'_> {
    pub fn is_zsh(&self) -> bool {
        self.dialect == Dialect::Zsh
    }

    /// `repeat`, `foreach`, and a function with no name, which runs at once.
    pub fn zsh_compound(&mut self) -> Parsed<Option<Form>> {
        if self.keyword("repeat") {
            self.blanks();
            let header = self.word()?.parts;
            return Ok(Some(Form::ArithmeticFor { header, body: self.loop_body()? }));
        }
        if self.keyword("foreach") {
            let (names, items) = self.loop_header()?;
            let body = self.list()?;
            self.expect_keyword("end")?;
            return Ok(Some(Form::For { names, items, body }));
        }
        if self.eat("()") {
            self.blanks();
            self.expect_keyword("{")?;
            let body = self.body_until("}")?;
            self.words_of_line()?;
            return Ok(Some(Form::Group(body)));
        }
        Ok(None)
    }

    /// `always { … }` after a group.
    pub fn always(&mut self) -> Parsed<List> {
        self.blanks();
        if self.is_zsh() && self.keyword("always") { self.short_body() } else { Ok(Vec::new()) }
    }

    /// A body in braces, or one chain of commands.
    pub fn short_body(&mut self) -> Parsed<List> {
        self.blanks();
        if self.keyword("{") { self.body_until("}") } else { self.nested(|parser| Ok(vec![parser.chain()?])) }
    }

    /// The rest of `if [[ … ]] { … } elif … else { … }`, after its first condition.
    pub fn short_conditional(&mut self, condition: List) -> Parsed<Form> {
        let mut arms = vec![(condition, self.short_body()?)];
        self.blanks();
        while self.keyword("elif") {
            arms.push((self.body()?, self.short_body()?));
            self.blanks();
        }
        let otherwise = if self.keyword("else") { self.short_body()? } else { Vec::new() };
        Ok(Form::If { arms, otherwise })
    }

    /// An argument that starts with a group, as in `(a|b).txt`, or `=( … )`, which is a file with a command's output.
    pub fn zsh_argument(&mut self) -> Parsed<Option<Word>> {
        let start = self.at;
        if self.eat("=(") {
            let parts = vec![Part::Process { body: self.substitution(")")?, reads: false }];
            return Ok(Some(Word { parts, span: start..self.at }));
        }
        if self.at_group() { self.word_in(Context::Regex).map(Some) } else { Ok(None) }
    }

    /// `()` defines a function.
    pub fn at_group(&mut self) -> bool {
        self.is_zsh() && self.sees("(") && !self.rest()[1..].trim_start().starts_with(')')
    }

    /// What stands in front of the name in `${…}`. Flags in parentheses make the value unknown.
    pub fn parameter_flags(&mut self) -> Parsed<Option<u8>> {
        self.eat("^");
        let prefix = self.peek().filter(|byte| b"(=~+".contains(byte));
        self.at += usize::from(prefix.is_some());
        if prefix == Some(b'(') {
            let flags = self.take_until(|byte| byte == b')');
            self.expect(")")?;
            // These only split into lines, or keep elements apart.
            if flags.bytes().all(|flag| b"f@".contains(&flag)) {
                return Ok(Some(b'='));
            }
        }
        Ok(prefix.map(|prefix| if prefix == b'+' { b'#' } else { prefix }))
    }

    /// Adds a subscript and modifiers, which need no braces.
    pub fn parameter_suffixes(&mut self, parameter: &mut Parameter) -> Parsed<()> {
        let line = self.rest().bytes().take(80).take_while(|byte| !byte.is_ascii_whitespace());
        if line.clone().any(|byte| byte == b']') && self.eat("[") {
            parameter.index = Some(self.bracketed(Context::Subscript)?);
        }
        while let [b':', letter, ..] = *self.rest().as_bytes()
            && MODIFIERS.contains(char::from(letter))
        {
            parameter.modifiers.push(letter.into());
            self.at += 2;
        }
        Ok(())
    }
}
