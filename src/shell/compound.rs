//! Commands that start with a reserved word or a parenthesis.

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
        Ok(Some(match () {
            () if self.eat("(") => {
                let body = self.body()?;
                self.expect(")")?;
                Form::Subshell(body)
            }
            () if self.keyword("{") => Form::Group(self.body_until("}")?),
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

    fn body(&mut self) -> Parsed<List> {
        let list = self.list()?;
        if list.is_empty() { self.unexpected() } else { Ok(list) }
    }

    fn body_until(&mut self, keyword: &'static str) -> Parsed<List> {
        let list = self.body()?;
        self.expect_keyword(keyword)?;
        Ok(list)
    }

    fn conditional(&mut self) -> Parsed<Form> {
        let mut arms = vec![(self.body_until("then")?, self.body()?)];
        while self.keyword("elif") {
            arms.push((self.body_until("then")?, self.body()?));
        }
        let otherwise = if self.keyword("else") { self.body()? } else { Vec::new() };
        self.expect_keyword("fi")?;
        Ok(Form::If { arms, otherwise })
    }

    fn repetition(&mut self, until: bool) -> Parsed<Form> {
        Ok(Form::While { until, condition: self.body_until("do")?, body: self.body_until("done")? })
    }

    fn iteration(&mut self) -> Parsed<Form> {
        self.blanks();
        if let Some(header) = self.arithmetic()? {
            return Ok(Form::ArithmeticFor { header, body: self.loop_body()? });
        }
        let Some(name) = self.word()?.literal() else { return self.fail(Problem::Expected("a name")) };
        self.newlines()?;
        let mut items = None;
        if self.keyword("in") {
            let items = items.insert(Vec::new());
            self.blanks();
            while self.at_word() {
                items.push(self.word()?);
                self.blanks();
            }
        }
        Ok(Form::For { name, items, body: self.loop_body()? })
    }

    fn loop_body(&mut self) -> Parsed<List> {
        self.blanks();
        self.eat(";");
        self.newlines()?;
        if self.keyword("{") {
            return self.body_until("}");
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
                Word { parts: vec![Part::Bare(operator.into())], span: start..self.at }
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
