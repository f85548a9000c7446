//! Commands that start with a reserved word or a parenthesis.

use std::rc::Rc;

use super::cursor::{Parsed, Parser};
use super::word::Context;
use super::{CaseArm, Form, List, Part, Problem, Word};

const OPENERS: &[&str] = &["{", "if", "while", "until", "for", "select", "case", "[["];

impl Parser<'_> {
    pub fn at_compound(&mut self) -> bool {
        self.peek() == Some(b'(') || self.sees_keyword(OPENERS)
    }

    pub fn compound(&mut self) -> Parsed<Option<Form>> {
        if let Some(expression) = self.arithmetic()? {
            return Ok(Some(Form::Arithmetic(expression)));
        }
        if self.is_zsh()
            && let Some(form) = self.zsh_compound()?
        {
            return Ok(Some(form));
        }
        Ok(Some(match () {
            () if self.eat("(") => {
                let body = self.body()?;
                self.expect(")")?;
                Form::Subshell(body)
            }
            () if self.keyword("{") => {
                let mut body = self.body_until("}")?;
                body.extend(self.always()?);
                Form::Group(body)
            }
            () if self.keyword("if") => self.conditional()?,
            () if self.keyword("while") => self.repetition(false)?,
            () if self.keyword("until") => self.repetition(true)?,
            () if self.keyword("for") || self.keyword("select") => self.iteration()?,
            () if self.keyword("case") => self.case()?,
            () if self.keyword("[[") => self.test()?,
            () if self.keyword("function") => self.named_function()?,
            () if self.keyword("coproc") => self.coprocess()?,
            () => return Ok(None),
        }))
    }

    pub fn body(&mut self) -> Parsed<List> {
        let list = self.list()?;
        if list.is_empty() && !self.is_zsh() { self.unexpected() } else { Ok(list) }
    }

    pub fn body_until(&mut self, keyword: &'static str) -> Parsed<List> {
        let list = self.body()?;
        self.expect_keyword(keyword)?;
        Ok(list)
    }

    fn conditional(&mut self) -> Parsed<Form> {
        let condition = self.body()?;
        if self.is_zsh() && !self.sees_keyword(&["then"]) {
            return self.short_conditional(condition);
        }
        self.expect_keyword("then")?;
        let mut arms = vec![(condition, self.body()?)];
        while self.keyword("elif") {
            arms.push((self.body_until("then")?, self.body()?));
        }
        let otherwise = if self.keyword("else") { self.body()? } else { Vec::new() };
        self.expect_keyword("fi")?;
        Ok(Form::If { arms, otherwise })
    }

    fn repetition(&mut self, until: bool) -> Parsed<Form> {
        let condition = self.body()?;
        if self.is_zsh() && !self.sees_keyword(&["do"]) {
            return Ok(Form::While { until, condition, body: self.short_body()? });
        }
        self.expect_keyword("do")?;
        Ok(Form::While { until, condition, body: self.body_until("done")? })
    }

    fn iteration(&mut self) -> Parsed<Form> {
        self.blanks();
        if let Some(header) = self.arithmetic()? {
            return Ok(Form::ArithmeticFor { header, body: self.loop_body()? });
        }
        let (names, items) = self.loop_header()?;
        Ok(Form::For { names, items, body: self.loop_body()? })
    }

    /// A loop's variables, and its items if it names any.
    pub fn loop_header(&mut self) -> Parsed<(Vec<String>, Option<Vec<Word>>)> {
        let mut names = Vec::new();
        self.blanks();
        while names.is_empty() || (self.is_zsh() && self.at_word() && !self.sees_keyword(&["in", "do", "{"])) {
            let Some(name) = self.word()?.literal() else { return self.fail(Problem::Expected("a name")) };
            names.push(name);
            self.blanks();
        }
        if self.is_zsh() && self.eat("(") {
            let items = self.words_of_line()?;
            self.expect(")")?;
            self.blanks();
            self.eat(";");
            return Ok((names, Some(items)));
        }
        self.newlines()?;
        Ok((names, if self.keyword("in") { Some(self.words_of_line()?) } else { None }))
    }

    pub fn words_of_line(&mut self) -> Parsed<Vec<Word>> {
        let mut words = Vec::new();
        self.blanks();
        while self.at_word() {
            words.push(self.word()?);
            self.blanks();
        }
        Ok(words)
    }

    pub fn loop_body(&mut self) -> Parsed<List> {
        self.blanks();
        self.eat(";");
        self.newlines()?;
        if self.sees_keyword(&["{"]) || (self.is_zsh() && !self.sees_keyword(&["do"])) {
            return self.short_body();
        }
        self.expect_keyword("do")?;
        self.body_until("done")
    }

    fn case(&mut self) -> Parsed<Form> {
        self.blanks();
        let subject = self.word()?;
        self.newlines()?;
        self.expect_keyword("in")?;
        let mut arms = Vec::new();
        loop {
            self.newlines()?;
            if self.keyword("esac") {
                return Ok(Form::Case { subject, arms });
            }
            self.eat("(");
            let mut patterns = Vec::new();
            while patterns.is_empty() || self.eat("|") {
                self.blanks();
                patterns.push(self.word()?);
                self.blanks();
            }
            self.expect(")")?;
            let body = self.list()?;
            let falls_through = self.eat(";;&") || self.eat(";&");
            if !falls_through && !self.eat(";;") && !self.sees_keyword(&["esac"]) {
                return self.unexpected();
            }
            arms.push(CaseArm { patterns, body, falls_through });
        }
    }

    fn test(&mut self) -> Parsed<Form> {
        let mut words = Vec::<Word>::new();
        loop {
            self.newlines()?;
            if self.keyword("]]") {
                return Ok(Form::Test(words));
            }
            let start = self.at;
            let word = if words.last().and_then(Word::bare) == Some("=~") {
                self.word_in(Context::Regex)?
            } else if self.at_word() {
                self.word()?
            } else if let Some(operator) = ["&&", "||", "(", ")", "<", ">"].into_iter().find(|token| self.eat(token)) {
                self.count_word()?;
                Word { parts: vec![Part::Bare(Rc::new(operator.into()))], span: start..self.at }
            } else {
                return self.unexpected();
            };
            words.push(word);
        }
    }

    fn named_function(&mut self) -> Parsed<Form> {
        self.blanks();
        let name = self.word()?;
        self.blanks();
        let start = self.at;
        if self.eat("(") {
            self.blanks();
            if !self.eat(")") {
                self.at = start;
            }
        }
        self.function(&name)
    }

    fn coprocess(&mut self) -> Parsed<Form> {
        self.blanks();
        if !self.at_compound() {
            let start = self.at;
            self.name();
            self.blanks();
            if !self.at_compound() {
                self.at = start;
            }
        }
        Ok(Form::Coprocess(Box::new(self.command()?)))
    }
}
