//! Bash or zsh text to a typed syntax tree, in linear time and to a bounded depth.
//!
//! It knows nothing of programs or files, and expands nothing. The parser is ours because a guard cannot afford a
//! clean parse that silently drops a command; the tests hold it against `bash -n`.

mod compound;
mod cursor;
mod dollar;
mod escapes;
mod grammar;
mod outline;
mod redirect;
mod tree;
mod word;
mod zsh;

pub use escapes::unescape;
pub use outline::Outline;
pub use tree::*;

/// How deep compound commands, substitutions and quotes may nest.
pub const MAX_DEPTH: usize = 100;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Dialect {
    #[default]
    Bash,
    Zsh,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{problem} on line {line}")]
pub struct SyntaxError {
    pub problem: Problem,
    pub line: usize,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Problem {
    #[error("expected `{0}`")]
    Expected(&'static str),
    #[error("unexpected `{0}`")]
    Unexpected(String),
    #[error("unexpected end of text")]
    End,
    #[error("nested more than {MAX_DEPTH} deep")]
    TooDeep,
    #[error("more than {MAX_WORDS} words and expansions")]
    TooLong,
}

/// How many words and expansions one text may hold. It bounds the tree's memory.
pub const MAX_WORDS: usize = 1_000_000;

pub fn parse(text: &str) -> Result<List, SyntaxError> {
    let (list, error) = parse_up_to_error(text, Dialect::Bash);
    error.map_or(Ok(list), Err)
}

/// The commands that come before the first error, which bash would run, and that error.
pub fn parse_up_to_error(text: &str, dialect: Dialect) -> (List, Option<SyntaxError>) {
    let mut list = Vec::new();
    let mut parser = cursor::Parser::new(text);
    parser.dialect = dialect;
    let error = parser.program(&mut list).err();
    (list, error)
}

/// Whether `text` can name a variable.
pub fn is_name(text: &str) -> bool {
    !text.is_empty() && !text.as_bytes()[0].is_ascii_digit() && text.bytes().all(cursor::is_name_byte)
}
