//! The syntax tree.

use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

/// Byte offsets into the parsed text. Inside backticks and heredocs they count from the start of the enclosed text.
pub type Span = Range<usize>;

/// Commands separated by `;`, `&` or newlines.
pub type List = Vec<Chain>;

/// Pipelines joined by `&&` and `||`.
#[derive(Debug)]
pub struct Chain {
    pub first: Pipeline,
    pub rest: Vec<(Connector, Pipeline)>,
    pub background: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Connector {
    And,
    Or,
}

#[derive(Debug)]
pub struct Pipeline {
    pub negated: bool,
    pub commands: Vec<Command>,
}

#[derive(Debug)]
pub struct Command {
    pub form: Form,
    pub redirects: Vec<Redirect>,
    pub span: Span,
    pub line: usize,
}

#[derive(Debug)]
pub enum Form {
    Simple {
        assignments: Vec<Assignment>,
        words: Vec<Word>,
    },
    Subshell(List),
    Group(List),
    /// Each arm is a condition and its body.
    If {
        arms: Vec<(List, List)>,
        otherwise: List,
    },
    While {
        until: bool,
        condition: List,
        body: List,
    },
    /// `for` and `select`. Without `items` it goes over the positional parameters.
    For {
        /// In zsh, each round can take several items.
        names: Vec<String>,
        items: Option<Vec<Word>>,
        body: List,
    },
    ArithmeticFor {
        header: Vec<Part>,
        body: List,
    },
    Case {
        subject: Word,
        arms: Vec<CaseArm>,
    },
    Arithmetic(Vec<Part>),
    /// `[[ … ]]`, with its operators among the words.
    Test(Vec<Word>),
    Function {
        name: String,
        body: Rc<Command>,
    },
    Coprocess(Box<Command>),
}

#[derive(Debug)]
pub struct CaseArm {
    pub patterns: Vec<Word>,
    pub body: List,
    /// Ends in `;&` or `;;&`, so later arms may run too.
    pub falls_through: bool,
}

#[derive(Debug)]
pub struct Assignment {
    pub name: String,
    pub index: Option<Vec<Part>>,
    pub append: bool,
    pub value: Word,
}

#[derive(Debug)]
pub struct Redirect {
    /// The descriptor written before the operator. `{name}` is `u32::MAX`.
    pub descriptor: Option<u32>,
    pub target: Target,
}

#[derive(Debug)]
pub enum Target {
    File(Open, Word),
    /// `<&`: a descriptor or `-`.
    DuplicateInput(Word),
    /// `>&`: a descriptor, `-`, or a file for both output streams.
    DuplicateOutput(Word),
    HereString(Word),
    /// Filled in when the parser reaches the end of the line.
    HereDocument(Rc<OnceCell<Vec<Part>>>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Open {
    Read,
    Truncate,
    Append,
    ReadWrite,
}

#[derive(Debug)]
pub struct Word {
    pub parts: Vec<Part>,
    pub span: Span,
}

/// Text is shared, so that it is not copied when it becomes a value.
#[derive(Debug)]
pub enum Part {
    /// Unquoted text, in which globs, braces and `~` are live.
    Bare(Rc<String>),
    Quoted(Rc<String>),
    DoubleQuoted(Vec<Part>),
    Parameter(Box<Parameter>),
    Substitution(List),
    /// `<( … )`, or `>( … )` when it `reads` what the command writes.
    Process {
        body: List,
        reads: bool,
    },
    Arithmetic(Vec<Part>),
    Array(Vec<Word>),
    /// Text that bash parses only when it runs (backticks, heredoc bodies), and that does not parse.
    Unparsed(super::SyntaxError),
}

/// `$name`, or `${name[index] operator operand}` with an optional `#` or `!` in front.
#[derive(Debug, Default)]
pub struct Parameter {
    pub prefix: Option<u8>,
    pub name: String,
    pub index: Option<Vec<Part>>,
    pub operator: &'static str,
    pub operand: Vec<Part>,
    /// Zsh's, a letter each.
    pub modifiers: String,
}

impl Word {
    /// The text of a word with no quotes and no expansions.
    pub fn bare(&self) -> Option<&str> {
        match self.parts.as_slice() {
            [Part::Bare(text)] => Some(text),
            _ => None,
        }
    }

    /// The text of a word with no expansions, quotes removed.
    pub fn literal(&self) -> Option<String> {
        literal(&self.parts)
    }
}

fn literal(parts: &[Part]) -> Option<String> {
    let text = |part: &Part| match part {
        Part::Bare(text) | Part::Quoted(text) => Some(text.to_string()),
        Part::DoubleQuoted(parts) => literal(parts),
        _ => None,
    };
    parts.iter().map(text).collect()
}
