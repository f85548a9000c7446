//! Which statements in a text of SQL destroy data. It reads tokens, so strings, comments and names are never keywords.

use sqlparser::dialect::Dialect;
use sqlparser::tokenizer::{Token, TokenWithSpan, Tokenizer};

use crate::text::listed;

const HOLD_DATA: &str = "TABLE DATABASE SCHEMA KEYSPACE TABLESPACE OWNED DATASET";
/// What `ALTER TABLE … DROP` can drop without losing data.
const HOLD_NONE: &str = "CONSTRAINT INDEX KEY FOREIGN PRIMARY CHECK DEFAULT NOT IDENTITY EXPRESSION";

pub enum Step {
    Destroy { statement: String, line: usize },
    Include(String),
    Shell(String),
}

/// Only what tokens need. The library's own dialects would link in its whole parser.
#[derive(Debug)]
struct Lexicon {
    is_mysql: bool,
}

impl Dialect for Lexicon {
    fn is_identifier_start(&self, c: char) -> bool {
        c.is_alphabetic() || c == '_'
    }

    fn is_identifier_part(&self, c: char) -> bool {
        c.is_alphanumeric() || matches!(c, '_' | '$')
    }

    fn supports_string_literal_backslash_escape(&self) -> bool {
        self.is_mysql
    }

    fn supports_string_escape_constant(&self) -> bool {
        !self.is_mysql
    }
}

pub fn steps(text: &str, is_mysql: bool) -> Vec<Step> {
    let mut steps = Vec::new();
    // A client's own commands take the rest of their line, and are not SQL.
    let sql: Vec<_> = text
        .lines()
        .zip(1..)
        .map(|(line, number)| match line.trim().split_once(' ').unwrap_or((line.trim(), "")) {
            ("\\i" | "\\ir" | "\\include" | ".read" | "source" | "SOURCE", file) if !file.contains(',') => {
                steps.push(Step::Include(file.trim_matches([';', '\'', '"', ' ']).into()));
                ";"
            }
            ("\\!" | ".shell" | ".system", command) => {
                steps.push(Step::Shell(command.into()));
                ";"
            }
            (".restore", _) => {
                steps.push(Step::Destroy { statement: line.trim().into(), line: number });
                ";"
            }
            (first, _) if first.starts_with(['\\', '.']) || first.eq_ignore_ascii_case("go") => ";",
            (first, _) if is_mysql && first.starts_with('#') => "",
            _ => line,
        })
        .collect();
    destructive(&sql.join("\n"), is_mysql, &mut steps, true);
    steps
}

fn destructive(text: &str, is_mysql: bool, steps: &mut Vec<Step>, enters_blocks: bool) {
    let mut tokens = Vec::new();
    // The statements before a fault still run.
    let _ = Tokenizer::new(&Lexicon { is_mysql }, text).tokenize_with_location_into_buf(&mut tokens);
    tokens.retain(|token| !matches!(token.token, Token::Whitespace(_)));
    let (mut created, mut transaction) = (std::collections::BTreeSet::new(), None);
    for statement in tokens.split(|token| token.token == Token::SemiColon).filter(|statement| !statement.is_empty()) {
        let words: Vec<_> = statement.iter().map(word).collect();
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        match words[..] {
            ["BEGIN"] | ["BEGIN" | "START", "TRANSACTION", ..] => transaction = Some(steps.len()),
            ["COMMIT" | "END", ..] => transaction = None,
            // MySQL commits a change of schema at once.
            ["ROLLBACK"] if !is_mysql => steps.truncate(transaction.take().unwrap_or(usize::MAX)),
            ["CREATE", "TABLE", name, ..] | ["CREATE", "TEMP" | "TEMPORARY", "TABLE", name, ..] if name != "IF" => {
                created.extend([name.to_owned()])
            }
            ["DROP" | "TRUNCATE", "TABLE", name] | ["DELETE", "FROM", name] if created.contains(name) => {}
            ["DO", ..] if enters_blocks => {
                statement.iter().filter_map(string).for_each(|body| destructive(body, is_mysql, steps, false));
            }
            _ if let Some(at) = words.iter().position(|word| *word == "EXECUTE").filter(|_| words[0] != "GRANT") => {
                // The statement is built from the first string, and its placeholders stand for names.
                if let Some(built) = statement[at..].iter().find_map(string) {
                    destructive(&format!("{} name", built.replace('%', "")), is_mysql, steps, false);
                }
            }
            ["EXPLAIN", ..] if !words.contains(&"ANALYZE") => {}
            ["CREATE" | "GRANT" | "REVOKE" | "INSERT" | "MERGE" | "SELECT", ..] => {}
            _ if (0..words.len()).any(|at| destroys(&words, at)) => {
                let shown: Vec<_> = statement.iter().take(12).map(|token| token.token.to_string()).collect();
                steps.push(Step::Destroy { statement: shown.join(" "), line: statement[0].span.start.line as usize });
            }
            _ => {}
        }
    }
}

fn word(token: &TokenWithSpan) -> String {
    match &token.token {
        Token::Word(word) if word.quote_style.is_none() => word.value.to_ascii_uppercase(),
        other => other.to_string(),
    }
}

fn string(token: &TokenWithSpan) -> Option<&str> {
    match &token.token {
        Token::SingleQuotedString(text) => Some(text),
        Token::DollarQuotedString(text) => Some(&text.value),
        _ => None,
    }
}

fn destroys(words: &[&str], at: usize) -> bool {
    let starts_statement = at == 0 || listed("( ) BEGIN THEN ELSE LOOP ANALYZE", words[at - 1]);
    match words[at..] {
        ["DROP", kind, ..] if starts_statement => listed(HOLD_DATA, kind),
        ["DROP", kind, ..] => words.starts_with(&["ALTER", "TABLE"]) && !listed(HOLD_NONE, kind),
        ["TRUNCATE", next, ..] => starts_statement && next != "(",
        ["DELETE" | "UPDATE", _, ..] if starts_statement => {
            let condition = words[at..].iter().position(|word| *word == "WHERE").map(|start| &words[at + start + 1..]);
            condition.is_none_or(|condition| condition.split(|word| *word == "OR").any(is_always_true))
        }
        _ => false,
    }
}

fn is_always_true(condition: &[&str]) -> bool {
    let terms: Vec<_> =
        condition.iter().copied().filter(|word| !listed("( )", word)).take_while(|word| *word != "RETURNING").collect();
    match terms[..] {
        ["TRUE" | "1"] | [_, ">" | ">=", "0"] | ["ID", "IS", "NOT", "NULL"] => terms.len() == 1 || terms[0] == "ID",
        [left, "=", right] => left == right,
        _ => false,
    }
}
