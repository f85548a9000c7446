//! Evaluating statements and expressions. The two grammars name their nodes differently, so arms list both names.

use super::tree::Node;
use super::{Datum, Evaluator, Language};
use crate::effects::machine::Machine;
use crate::effects::value::Value;
use crate::shell::unescape;

impl<'t> Evaluator<'t> {
    pub(super) fn spelling(&self, node: Node) -> &'t str {
        self.source.get(node.bytes()).unwrap_or_default()
    }

    pub(super) fn field(&mut self, machine: &mut Machine, node: Node<'t>, name: &str) -> Datum<'t> {
        node.field(name).map_or_else(Datum::unknown, |child| self.evaluate(machine, child))
    }

    pub(super) fn evaluate(&mut self, machine: &mut Machine, node: Node<'t>) -> Datum<'t> {
        let (mut result, outer) = (Datum::unknown(), std::mem::take(&mut self.uses));
        if !self.has_jumped {
            machine.nested(|machine| result = self.evaluate_kind(machine, node));
        }
        if self.uses.any() {
            result.blame(self.uses);
        }
        self.uses = outer.and(result.needs_rounds());
        if machine.spend(result.size() / 8) { result } else { Datum::unknown() }
    }

    fn evaluate_kind(&mut self, machine: &mut Machine, node: Node<'t>) -> Datum<'t> {
        match node.kind() {
            "identifier" | "shorthand_property_identifier" => return self.look_up(machine, self.spelling(node)),
            "string" | "template_string" | "concatenated_string" => {
                return Datum::Text(self.string(machine, node, false));
            }
            "integer" | "number" => return Datum::Text(self.spelling(node).into()),
            "meta_property" => return Datum::Name("import.meta".into()),
            "true" | "false" => return Datum::Truth(node.kind() == "true"),
            "call" | "call_expression" | "new_expression" => return self.call(machine, node),
            "attribute" | "member_expression" => return self.member(machine, node),
            "subscript" | "subscript_expression" => return self.subscript(machine, node),
            "binary_operator" | "binary_expression" | "comparison_operator" | "boolean_operator" => {
                return self.binary(machine, node);
            }
            "lambda" | "arrow_function" | "function_expression" => return Datum::Function(node),
            "list" | "tuple" | "set" | "array" | "expression_list" => {
                let mut items = Vec::new();
                for child in node.children() {
                    let item = self.evaluate(machine, child);
                    if matches!(child.kind(), "list_splat" | "spread_element") {
                        items.extend(item.items())
                    } else {
                        items.push(item)
                    }
                }
                return Datum::List(items);
            }
            "object" | "dictionary" => {
                let key = |this: &Self, pair: Node| {
                    this.spelling(pair.field("key").unwrap_or(pair)).trim_matches(['"', '\'']).to_owned()
                };
                return Datum::Fields(
                    node.children()
                        .map(|pair| (key(self, pair), self.evaluate(machine, pair.field("value").unwrap_or(pair))))
                        .collect(),
                );
            }
            "list_comprehension" | "generator_expression" | "set_comprehension" => {
                return self.comprehension(machine, node);
            }
            "not_operator" | "unary_expression" => {
                let operand = self.field(machine, node, "argument");
                return if let (Datum::Truth(truth), true) = (&operand, self.spelling(node).starts_with(['n', '!'])) {
                    Datum::Truth(!truth)
                } else {
                    Datum::unknown()
                };
            }
            "parenthesized_expression"
            | "await"
            | "await_expression"
            | "list_splat"
            | "spread_element"
            | "as_expression"
            | "non_null_expression" => {
                return node.first_child().map_or_else(Datum::unknown, |inner| self.evaluate(machine, inner));
            }
            "assignment" | "assignment_expression" => self.assign(machine, node, "left", "right"),
            "variable_declarator" | "named_expression" => self.assign(machine, node, "name", "value"),
            "augmented_assignment" | "augmented_assignment_expression" => {
                let (old, more) = (self.field(machine, node, "left"), self.field(machine, node, "right"));
                self.bind_field(
                    node,
                    "left",
                    if self.spelling(node).contains("+=") { add(old, more) } else { Datum::unknown() },
                );
            }
            "as_pattern" => {
                let value = node.first_child().map_or_else(Datum::unknown, |value| self.evaluate(machine, value));
                self.bind_field(node, "alias", value);
            }
            "import_statement" | "import_from_statement" => self.import(node),
            "function_definition" | "function_declaration" | "method_definition" => self.define(node),
            "decorated_definition" => {
                // A decorator may register the function to be run, as command-line libraries do.
                self.field(machine, node, "definition");
                let is_command = node
                    .children()
                    .any(|child| child.kind() == "decorator" && self.spelling(child).contains("command"));
                if let Some(function) = node.field("definition").filter(|_| is_command) {
                    self.apply(machine, function, Vec::new());
                }
            }
            "if_statement" | "elif_clause" => self.conditional(machine, node),
            "for_statement" | "for_in_statement" if node.field("right").is_some() => {
                let items = self.field(machine, node, "right").items();
                self.for_each(machine, items, |code, machine, item| {
                    code.bind_field(node, "left", item);
                    code.field(machine, node, "body");
                    code.has_jumped = false;
                });
            }
            "return_statement" | "continue_statement" => {
                let value = node.first_child().map(|value| self.evaluate(machine, value));
                self.returned = match (self.returned.take(), value) {
                    (Some(earlier), Some(value)) => Some(Datum::Text(earlier.text().or(&value.text()))),
                    (earlier, value) => value.or(earlier),
                };
                self.has_jumped = true;
            }
            kind => return self.others(machine, node, !matches!(kind, "block" | "statement_block" | "else_clause")),
        }
        Datum::unknown()
    }

    /// Evaluates the children of a node that has no meaning of its own here.
    fn others(&mut self, machine: &mut Machine, node: Node<'t>, may_be_skipped: bool) -> Datum<'t> {
        // JavaScript's functions can be called above the place where they stand.
        node.children().filter(|child| child.kind() == "function_declaration").for_each(|child| self.define(child));
        let mut result = Value::unknown();
        for child in node.children() {
            result.taint.add(&self.evaluate(machine, child).text().obscured().taint);
            self.has_jumped &= !may_be_skipped;
        }
        Datum::Text(result)
    }

    fn conditional(&mut self, machine: &mut Machine, node: Node<'t>) {
        let (condition, outer) = (self.field(machine, node, "condition"), self.is_up_to);
        let truth = if let Datum::Truth(truth) = condition { Some(truth) } else { None };
        self.is_up_to = outer.and(condition.needs_rounds());
        let alternatives: Vec<_> = node.fields("alternative").filter(|_| truth != Some(true)).collect();
        for arm in node.field("consequence").filter(|_| truth != Some(false)).into_iter().chain(alternatives) {
            machine.depending_on(condition.needs_rounds(), |machine| drop(self.evaluate(machine, arm)));
            self.has_jumped &= truth == Some(true);
        }
        self.is_up_to = outer;
    }

    fn string(&mut self, machine: &mut Machine, node: Node<'t>, mut is_raw: bool) -> Value {
        let mut text = Value::default();
        for part in node.children() {
            match part.kind() {
                "string_start" => is_raw = self.spelling(part).contains(['r', 'R']),
                "string_end" => {}
                "string" => text.push(&self.string(machine, part, false)),
                "interpolation" | "template_substitution" => {
                    text.push(
                        &part.first_child().map_or_else(Value::unknown, |inner| self.evaluate(machine, inner).text()),
                    );
                }
                _ if is_raw => text.push_str(self.spelling(part)),
                _ => text.push_str(&unescape(self.spelling(part))),
            }
        }
        if machine.spend_on(&text) { text.needing_as(&self.source.taint) } else { Value::unknown() }
    }

    fn binary(&mut self, machine: &mut Machine, node: Node<'t>) -> Datum<'t> {
        // A long chain such as `a + b + c` leans left, so it is walked down rather than recursed into.
        let mut spine = vec![node];
        while let Some(left) =
            spine.last().and_then(|last| last.first_child()).filter(|left| left.kind() == node.kind())
        {
            spine.push(left);
        }
        let mut left = spine
            .last()
            .and_then(|last| last.first_child())
            .map_or_else(Datum::unknown, |first| self.evaluate(machine, first));
        for node in spine.into_iter().rev() {
            let [first, .., last] = Vec::from_iter(node.children())[..] else { continue };
            let operator = self.source.get(first.bytes().end..last.bytes().start).unwrap_or_default().trim();
            let right = self.evaluate(machine, last);
            left = self.operate(operator, left, right);
            if !machine.spend_on(&left.text()) {
                break;
            }
        }
        left
    }

    fn operate(&self, operator: &str, left: Datum<'t>, right: Datum<'t>) -> Datum<'t> {
        let (a, b) = (left.text(), right.text());
        let are_known = a.is_known() && b.is_known();
        match (operator, &left, &right) {
            ("+", ..) => add(left, right),
            ("/", ..) if self.language == Language::Python => Datum::Text(super::library::join(&[a, b])),
            ("%", Datum::Text(_), _) => {
                Datum::Text(fill(&a, "%s", if let Datum::List(items) = right { items } else { vec![right] }))
            }
            ("==" | "===" | "!=" | "!==", ..) if are_known => Datum::Truth((*a == *b) == operator.starts_with('=')),
            ("in" | "not in", _, Datum::List(items))
                if a.is_known() && items.iter().all(|item| item.text().is_known()) =>
            {
                Datum::Truth(items.iter().any(|item| *item.text() == *a) == (operator == "in"))
            }
            ("in" | "not in", ..) if are_known => Datum::Truth(b.contains(&*a) == (operator == "in")),
            ("and" | "&&", Datum::Truth(false), _) | ("or" | "||", Datum::Truth(true), _) => left,
            ("and" | "&&", _, Datum::Truth(false)) | ("and" | "&&" | "or" | "||", Datum::Truth(_), _) => right,
            ("or" | "||" | "??", ..) => Datum::Text(a.or(&b)),
            _ => Datum::unknown(),
        }
    }

    fn subscript(&mut self, machine: &mut Machine, node: Node<'t>) -> Datum<'t> {
        let [container, index] = Vec::from_iter(node.children())[..] else { return self.others(machine, node, true) };
        let (container, key) = (self.evaluate(machine, container), self.evaluate(machine, index).text());
        let from = self.spelling(index).strip_suffix(':').and_then(|start| start.parse().ok());
        if container.size() > 1 {
            machine.want_items(&[container.text(), key.clone()]);
        }
        match container {
            Datum::List(items) if let Some(from) = from => Datum::List(items.into_iter().skip(from).collect()),
            Datum::List(ref items) if let Some(item) = key.parse().ok().and_then(|at: usize| items.get(at)) => {
                item.clone()
            }
            container => self.property(machine, container, &key),
        }
    }

    fn comprehension(&mut self, machine: &mut Machine, node: Node<'t>) -> Datum<'t> {
        let clauses = Vec::from_iter(node.children());
        let Some(source) = clauses.iter().find(|clause| clause.kind() == "for_in_clause") else {
            return Datum::unknown();
        };
        let mut results = Vec::new();
        for item in self.field(machine, *source, "right").items() {
            self.bind_field(*source, "left", item);
            let mut tests =
                clauses.iter().filter(|clause| clause.kind() == "if_clause").filter_map(|clause| clause.first_child());
            if !tests.any(|test| matches!(self.evaluate(machine, test), Datum::Truth(false))) {
                results.push(self.field(machine, node, "body"));
            }
        }
        Datum::List(results)
    }
}

fn add<'t>(left: Datum<'t>, right: Datum<'t>) -> Datum<'t> {
    match left {
        Datum::List(items) => Datum::List([items, right.items()].concat()),
        left => Datum::Text(Value::join(&[left.text(), right.text()], "")),
    }
}

/// A format string with `values` in the places of `mark`.
pub(super) fn fill(format: &Value, mark: &str, values: Vec<Datum>) -> Value {
    let (mut text, mut values) = (format.with(""), values.iter());
    for (number, piece) in format.split(mark).enumerate() {
        if number > 0 {
            text.push(&values.next().map_or_else(Value::unknown, Datum::text));
        }
        // Any other kind of placeholder makes the rest unknown.
        match piece.split_once(&mark[..1]) {
            Some((known, _)) => text.push_str(&format!("{known}{}", &*Value::unknown())),
            None => text.push_str(piece),
        }
    }
    text
}
