//! Python and JavaScript, read with tree-sitter by one small evaluator.
//!
//! It follows strings, paths, lists, imports and functions far enough to see which files and commands the standard
//! library is given. Like the shell's, both arms of a condition count unless it compares known text.

mod bindings;
mod calls;
mod library;
mod loops;
mod syntax;
mod tree;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use tree::{Node, Tree};
use tree_sitter::Parser;

use super::Language;
use crate::effects::Hazard;
use crate::effects::detail::Loops;
use crate::effects::machine::{Machine, limits};
use crate::effects::value::Value;

#[derive(Clone, PartialEq)]
enum Datum<'t> {
    /// A string or a path. Anything that cannot be worked out is unknown text.
    Text(Value),
    List(Vec<Datum<'t>>),
    /// An object or dictionary literal.
    Fields(Vec<(String, Datum<'t>)>),
    /// A module, or something in one, by its dotted name.
    Name(String),
    Function(Node<'t>),
    /// A file that is open for writing.
    Output(Value),
    Database(Value),
    Truth(bool),
}

#[derive(Clone)]
struct Evaluator<'t> {
    source: &'t Value,
    language: Language,
    arguments: &'t [Value],
    variables: BTreeMap<String, Datum<'t>>,
    /// Methods, by name alone.
    methods: BTreeMap<String, Node<'t>>,
    running: Vec<Node<'t>>,
    /// What the running function returns, and whether it or the loop's round has surely ended.
    returned: Option<Datum<'t>>,
    has_jumped: bool,
    /// The files that the code has read. Writing one of them back is an edit, not an overwrite.
    read: BTreeSet<PathBuf>,
    /// Stands for those that loops have read, whose rounds were taken as one.
    read_in_loops: Value,
    /// The expression that is being evaluated has used what only these loops' rounds would tell.
    uses: Loops,
    /// The same for the conditions around it, on which whatever is assigned here depends.
    is_up_to: Loops,
}

pub fn run(machine: &mut Machine, language: Language, source: &Value, arguments: &[Value]) {
    let may_print_credential =
        !machine.in_file && ["environ", "getenv", "process.env"].iter().any(|name| source.contains(name));
    if !may_print_credential && !library::may_have_effects(source) {
        return;
    }
    if source.len() > limits::CODE_BYTES {
        return machine
            .hazard(Hazard::Limit, format!("more than {} MiB of code in one script", limits::CODE_BYTES >> 20));
    }
    // TypeScript's grammar reads JavaScript too.
    let grammar = if language == Language::Python {
        tree_sitter_python::LANGUAGE
    } else {
        tree_sitter_typescript::LANGUAGE_TYPESCRIPT
    };
    let mut parser = Parser::new();
    if parser.set_language(&grammar.into()).is_err() || !machine.spend(source.len() / 2) {
        return;
    }
    let Some(parsed) = parser.parse(&**source, None) else { return };
    let tree = Tree::of(&parsed);
    let (variables, methods, read) = Default::default();
    let mut evaluator = Evaluator {
        source,
        language,
        arguments,
        variables,
        methods,
        running: Vec::new(),
        returned: None,
        has_jumped: false,
        read,
        read_in_loops: Value::unknown(),
        uses: Loops::NONE,
        is_up_to: Loops::NONE,
    };
    machine.subshell(|machine| drop(evaluator.evaluate(machine, tree.root())));
}

impl Datum<'_> {
    fn unknown() -> Self {
        Self::Text(Value::unknown())
    }

    fn text(&self) -> Value {
        match self {
            Self::Text(text) | Self::Output(text) => text.clone(),
            Self::List(items) => items.iter().fold(Value::unknown(), |all, item| all.tainted(&item.text().taint)),
            Self::Fields(fields) => {
                fields.iter().fold(Value::unknown(), |all, (_, item)| all.tainted(&item.text().taint))
            }
            _ => Value::unknown(),
        }
    }

    fn items(self) -> Vec<Self> {
        let Self::List(items) = self else {
            let mut item = Self::Text(self.text().obscured());
            item.blame(self.needs_rounds());
            return vec![item];
        };
        items
    }

    /// How much it costs to copy.
    fn size(&self) -> usize {
        match self {
            Self::List(items) => 1 + items.iter().map(Self::size).sum::<usize>(),
            Self::Fields(fields) => 1 + fields.iter().map(|(_, item)| item.size()).sum::<usize>(),
            _ => 1,
        }
    }
}
