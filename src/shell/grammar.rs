//! Lists, pipelines and simple commands.

use std::rc::Rc;

use super::cursor::{Parsed, Parser};
use super::word::Context;
use super::{Assignment, Chain, Command, Connector, Form, List, Part, Pipeline, Problem, Word};

/// Reserved words that end a list, and so cannot start a command.
const CLOSERS: &[&str] = &["then", "elif", "else", "fi", "do", "done", "esac", "}", "]]", "in"];
/// Commands whose arguments may be array assignments.
const DECLARATIONS: &[&str] = &["declare", "typeset", "local", "export", "readonly", "alias", "eval", "let"];

impl Parser<'_> {
    /// Adds commands to `list` up to the end of the text, or up to the first error.
    pub fn program(&mut self, list: &mut List) -> Parsed<()> {
        self.extend(list)?;
        if self.peek().is_some() { self.unexpected() } else { Ok(()) }
    }

    /// Commands up to whatever cannot start one.
    pub fn list(&mut self) -> Parsed<List> {
        let mut list = Vec::new();
        self.extend(&mut list).map(|()| list)
    }

    fn extend(&mut self, list: &mut List) -> Parsed<()> {
        loop {
            self.newlines()?;
            if matches!(self.peek(), None | Some(b')')) || self.at_case_break() || self.at_closer() {
                return Ok(());
            }
            let mut chain = self.chain()?;
            chain.background = (self.is_zsh() && (self.eat("&!") || self.eat("&|"))) || self.eat("&");
            let separated = chain.background || self.peek() == Some(b'\n') || (!self.at_case_break() && self.eat(";"));
            list.push(chain);
            if !separated {
                return Ok(());
            }
        }
    }

    fn at_closer(&mut self) -> bool {
        self.sees_keyword(CLOSERS) || (self.is_zsh() && self.sees_keyword(&["end"]))
    }

    fn at_case_break(&mut self) -> bool {
        self.sees(";;") || self.sees(";&")
    }

    pub fn chain(&mut self) -> Parsed<Chain> {
        let mut chain = Chain { first: self.pipeline()?, rest: Vec::new(), background: false };
        loop {
            let connector = match () {
                () if self.eat("&&") => Connector::And,
                () if self.eat("||") => Connector::Or,
                () => return Ok(chain),
            };
            self.newlines()?;
            chain.rest.push((connector, self.pipeline()?));
        }
    }

    fn pipeline(&mut self) -> Parsed<Pipeline> {
        self.count_word()?;
        let mut pipeline = Pipeline { negated: false, commands: Vec::with_capacity(1) };
        let start = self.at;
        loop {
            if self.keyword("!") {
                pipeline.negated = !pipeline.negated;
            } else if self.keyword("time") {
                for option in ["-p", "--"] {
                    self.blanks();
                    self.keyword(option);
                }
            } else {
                break;
            }
            self.blanks();
        }
        if self.at > start && matches!(self.peek(), None | Some(b'\n' | b';')) {
            return Ok(pipeline);
        }
        loop {
            pipeline.commands.push(self.command()?);
            if self.sees("||") || !(self.eat("|&") || self.eat("|")) {
                return Ok(pipeline);
            }
            self.newlines()?;
        }
    }

    pub fn command(&mut self) -> Parsed<Command> {
        self.nested(|parser| {
            let (start, line) = (parser.at, parser.line());
            let mut redirects = Vec::new();
            let form = match parser.compound()? {
                Some(form) => form,
                None if parser.sees_keyword(CLOSERS) || parser.sees_keyword(&["!"]) => return parser.unexpected(),
                None => parser.simple(&mut redirects)?,
            };
            parser.redirects(&mut redirects)?;
            Ok(Command { form, redirects, span: start..parser.at, line })
        })
    }

    fn simple(&mut self, redirects: &mut Vec<super::Redirect>) -> Parsed<Form> {
        let (mut assignments, mut words) = (Vec::new(), Vec::<Word>::new());
        let (mut spans, mut start) = (Vec::new(), None);
        loop {
            if let Some(start) = start.filter(|_| self.outline.is_some()) {
                spans.push(start..self.at);
            }
            self.redirects(redirects)?;
            if self.is_zsh()
                && !words.is_empty()
                && let Some(word) = self.zsh_argument()?
            {
                words.push(word);
                continue;
            }
            // Zsh needs no `;` in front of a closing brace.
            if !self.at_word() || (self.is_zsh() && self.sees_keyword(&["}"])) {
                break;
            }
            start = Some(self.at);
            let Some(program) = words.first() else {
                match self.assignment()? {
                    Ok(assignment) => assignments.push(assignment),
                    Err(word) => words.push(word),
                }
                continue;
            };
            let declares = program.bare().is_some_and(|name| DECLARATIONS.contains(&name));
            let mut word = self.word()?;
            if declares && matches!(word.parts.last(), Some(Part::Bare(text)) if text.ends_with('=')) {
                self.array(&mut word)?;
            }
            words.push(word);
        }
        if let Some(outline) = &mut self.outline {
            outline.commands.push(spans);
        }
        match (words.as_slice(), assignments.is_empty() && redirects.is_empty()) {
            ([], true) => self.unexpected(),
            ([name], true) if self.eat("(") => {
                self.blanks();
                self.expect(")")?;
                self.function(name)
            }
            _ => Ok(Form::Simple { assignments, words }),
        }
    }

    pub fn function(&mut self, name: &Word) -> Parsed<Form> {
        self.newlines()?;
        if !self.at_compound() && !self.is_zsh() {
            return self.unexpected();
        }
        let Some(name) = name.literal() else { return self.fail(Problem::Expected("a name")) };
        Ok(Form::Function { name, body: Rc::new(self.command()?) })
    }

    /// An assignment, or else the word that starts the command.
    fn assignment(&mut self) -> Parsed<Result<Assignment, Word>> {
        let start = self.at;
        let name = self.name();
        if !super::is_name(&name) {
            self.at = start;
            return self.word().map(Err);
        }
        let index = if self.eat("[") { Some(self.bracketed(Context::Subscript)?) } else { None };
        let append = self.eat("+=");
        if append || self.eat("=") {
            let mut value = self.word_in(Context::Word)?;
            if value.parts.is_empty() {
                self.array(&mut value)?;
            }
            return Ok(Ok(Assignment { name, index, append, value }));
        }
        let Some(index) = index else {
            self.at = start;
            return self.word().map(Err);
        };
        let mut parts = vec![Part::Bare(Rc::new(name + "["))];
        parts.extend(index);
        parts.push(Part::Bare(Rc::new("]".into())));
        parts.extend(self.word_in(Context::Word)?.parts);
        Ok(Err(Word { parts, span: start..self.at }))
    }

    /// Adds `( … )` to the word, if that follows.
    fn array(&mut self, word: &mut Word) -> Parsed<()> {
        if !self.eat("(") {
            return Ok(());
        }
        let mut items = Vec::new();
        self.newlines()?;
        while !self.eat(")") {
            items.push(self.word()?);
            self.newlines()?;
        }
        word.parts.push(Part::Array(items));
        word.parts.extend(self.word_in(Context::Word)?.parts);
        word.span.end = self.at;
        Ok(())
    }
}
