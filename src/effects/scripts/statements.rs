//! Which statements in a text of SQL destroy data. It reads tokens, so strings, comments and names are never keywords.

use sqlparser::dialect::Dialect;
use sqlparser::tokenizer::{Token, TokenWithSpan, Tokenizer};

use crate::effects::stage::Stage;
use crate::text::listed;

const HOLD_DATA: &str = "TABLE DATABASE SCHEMA KEYSPACE TABLESPACE OWNED DATASET";
/// What `ALTER TABLE … DROP` can drop without losing data.
const HOLD_NONE: &str = "CONSTRAINT INDEX KEY FOREIGN PRIMARY CHECK DEFAULT NOT IDENTITY EXPRESSION";

pub const DESTROYING: &str = "DROP TRUNCATE DELETE UPDATE ALTER";
/// Columns in which every row has a positive value.
const KEYS: &str = "ID ROWID PK";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flavour {
    Standard,
    MySql,
}

pub enum Step {
    Destroy {
        statement: String,
        line: usize,
        reach: Reach,
    },
    /// Changes the schema, and loses nothing.
    Alter {
        statement: String,
        line: usize,
    },
    /// The tokens end before a part that may destroy something.
    Unread,
    Include(String),
    Shell(String),
}

/// What a statement destroys.
pub enum Reach {
    /// Whole databases, whichever one the client is connected to.
    Databases(Vec<String>),
    Tables(Vec<String>),
}

impl Reach {
    fn of(words: &[&str]) -> Self {
        let names = |words: &[&str]| {
            let names = words.iter().filter(|word| !listed("IF EXISTS TABLE FROM ONLY CASCADE WITH FORCE ( ) ,", word));
            names.map(|name| name.trim_matches(['"', '`']).to_lowercase()).collect()
        };
        match words {
            ["DROP", "DATABASE", rest @ ..] => Self::Databases(names(rest)),
            ["DROP", _, rest @ ..] | ["TRUNCATE" | "DELETE", rest @ ..] => Self::Tables(names(rest)),
            _ => Self::Tables(Vec::new()),
        }
    }

    pub fn is_throwaway(&self, database: Option<Stage>) -> bool {
        let are_all =
            |names: &[String], test: fn(&str) -> bool| !names.is_empty() && names.iter().all(|name| test(name));
        match self {
            _ if database == Some(Stage::Production) => false,
            Self::Databases(names) => are_all(names, |name| Stage::of(name) == Some(Stage::Throwaway)),
            Self::Tables(names) => database == Some(Stage::Throwaway) || are_all(names, Stage::is_temporary),
        }
    }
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

/// Whether the lines that follow are data, up to one that holds only `\.`.
pub fn starts_rows(line: &str) -> bool {
    let mut words = line.split([' ', ';', '\n', '\r']);
    words.next().is_some_and(|first| first.trim_start_matches('\\').eq_ignore_ascii_case("copy"))
        && words.any(|word| word.eq_ignore_ascii_case("stdin"))
}

pub fn steps(text: &str, flavour: Flavour) -> Vec<Step> {
    let (mut steps, mut sql, mut is_copying) = (Vec::new(), String::new(), false);
    for (line, number) in text.lines().zip(1..) {
        // A client's own commands take the rest of their line, and are not SQL.
        sql += match line.trim().split_once(' ').unwrap_or((line.trim(), "")) {
            _ if is_copying => "",
            ("\\i" | "\\ir" | "\\include" | ".read" | "source" | "SOURCE" | ":r", file) if !file.contains(',') => {
                steps.push(Step::Include(file.trim_matches([';', '\'', '"', ' ']).into()));
                ";"
            }
            ("\\!" | ".shell" | ".system", command) => {
                steps.push(Step::Shell(command.into()));
                ";"
            }
            (".restore", _) => {
                steps.push(Step::Destroy { statement: line.trim().into(), line: number, reach: Reach::of(&[]) });
                ";"
            }
            (first, _) if first.starts_with(['\\', '.']) || first.eq_ignore_ascii_case("go") => ";",
            (first, _) if flavour == Flavour::MySql && first.starts_with('#') => "",
            // MySQL runs what is in a comment that starts with a version.
            (first, rest) if flavour == Flavour::MySql && first.starts_with("/*!") && rest.starts_with("DROP ") => rest,
            _ => line,
        };
        sql.push('\n');
        is_copying = if is_copying { line.trim() != "\\." } else { starts_rows(line) };
    }
    read(&sql, flavour, Nesting::Top, &mut steps);
    steps
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Nesting {
    Top,
    InString,
}

fn read(text: &str, flavour: Flavour, nesting: Nesting, steps: &mut Vec<Step>) {
    let (mut tokens, is_mysql) = (Vec::new(), flavour == Flavour::MySql);
    // The statements before a fault still run, and the client may not see a fault there at all.
    if let Err(fault) = Tokenizer::new(&Lexicon { is_mysql }, text).tokenize_with_location_into_buf(&mut tokens) {
        let read = tokens.last().map_or(fault.location.line, |last| last.span.end.line);
        let mut rest = text.lines().skip(read.saturating_sub(1) as usize).flat_map(|line| line.split([' ', ';']));
        if nesting == Nesting::Top && rest.any(|word| listed(DESTROYING, &word.to_ascii_uppercase())) {
            steps.push(Step::Unread);
        }
    }
    tokens.retain(|token| !matches!(token.token, Token::Whitespace(_)));
    let (mut created, mut transaction) = (std::collections::BTreeSet::new(), None);
    for statement in tokens.split(|token| token.token == Token::SemiColon).filter(|statement| !statement.is_empty()) {
        let words: Vec<_> = statement.iter().map(word).collect();
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        let shown = || statement.iter().take(12).map(|token| token.token.to_string()).collect::<Vec<_>>().join(" ");
        let line = statement[0].span.start.line as usize;
        let destroy = || Step::Destroy { statement: shown(), line, reach: Reach::of(&words) };
        match words[..] {
            ["BEGIN"] | ["BEGIN" | "START", "TRANSACTION", ..] => transaction = Some(steps.len()),
            ["COMMIT" | "END", ..] => transaction = None,
            // MySQL commits a change of schema at once.
            ["ROLLBACK"] if !is_mysql => steps.truncate(transaction.take().unwrap_or(usize::MAX)),
            ["CREATE", "TABLE", name, ..] | ["CREATE", "TEMP" | "TEMPORARY", "TABLE", name, ..] if name != "IF" => {
                created.insert(name.to_owned());
                steps.extend((words[1] == "TABLE").then(|| Step::Alter { statement: shown(), line }));
            }
            ["DROP" | "TRUNCATE", "TABLE", name] | ["DELETE", "FROM", name] if created.contains(name) => {}
            ["DO", ..] if nesting == Nesting::Top => {
                for body in statement.iter().filter_map(string) {
                    read(body, flavour, Nesting::InString, steps);
                }
            }
            ["GRANT" | "REVOKE", ..] => {}
            _ if let Some(at) = words.iter().position(|word| listed("EXECUTE EXEC PREPARE", word)) => {
                // The statement is built from the first string, and its placeholders stand for names.
                if let Some(built) = statement[at..].iter().find_map(string) {
                    read(&format!("{} name", built.replace('%', "")), flavour, Nesting::InString, steps);
                }
            }
            ["EXPLAIN", ..] if !words.contains(&"ANALYZE") => {}
            ["CREATE", "OR", "REPLACE", "TABLE", ..] | ["INSERT", "OVERWRITE", ..] => steps.push(destroy()),
            ["CREATE", "TEMP" | "TEMPORARY", ..] | ["INSERT" | "MERGE" | "SELECT", ..] => {}
            [first, ..] if first != "CREATE" && (0..words.len()).any(|at| destroys(&words, at)) => {
                steps.push(destroy())
            }
            ["CREATE" | "ALTER" | "DROP", ..] => steps.push(Step::Alter { statement: shown(), line }),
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
            condition.is_none_or(|condition| {
                condition.split(|word| *word == "OR").any(|arm| arm.split(|word| *word == "AND").all(is_always_true))
            })
        }
        _ => false,
    }
}

fn is_always_true(condition: &[&str]) -> bool {
    let terms: Vec<_> =
        condition.iter().copied().filter(|word| !listed("( )", word)).take_while(|word| *word != "RETURNING").collect();
    let is_key = |column: &[&str]| match column {
        [name] | [.., ".", name] => listed(KEYS, &name.trim_matches(['"', '`']).to_ascii_uppercase()),
        _ => false,
    };
    match &terms[..] {
        ["TRUE" | "1"] | [.., "LIKE", "'%'"] => true,
        [column @ .., ">" | ">=" | "<>", "0"] | [column @ .., ">=", "1"] | [column @ .., ">", "-", "1"] => {
            is_key(column)
        }
        [column @ .., "IS", "NOT", "NULL"] => is_key(column),
        _ => terms.iter().position(|term| *term == "=").is_some_and(|at| terms[..at] == terms[at + 1..]),
    }
}
