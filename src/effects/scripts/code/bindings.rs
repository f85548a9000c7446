//! Giving names their values: assignments, patterns, definitions and imports.

use super::tree::Node;
use super::{Datum, Evaluator};
use crate::effects::machine::Machine;
use crate::effects::value::Value;
impl<'t> Evaluator<'t> {
    pub(super) fn look_up(&mut self, machine: &Machine, name: &str) -> Datum<'t> {
        let file = || machine.origin().files().next().map_or_else(Value::unknown, |(file, _)| file.into());
        match (self.variables.get(name), name) {
            (Some(datum), _) => datum.clone(),
            (None, "__file__" | "__filename" | "import.meta.url") => Datum::Text(file()),
            (None, "__dirname" | "import.meta.dirname") => Datum::Text(file().directory_name()),
            (None, "__name__") => Datum::Text("__main__".into()),
            (None, _) => Datum::Name(name.into()),
        }
    }

    pub(super) fn assign(&mut self, machine: &mut Machine, node: Node<'t>, target: &str, value: &str) {
        let value = self.field(machine, node, value);
        self.bind_field(node, target, value);
    }

    pub(super) fn bind_field(&mut self, node: Node<'t>, field: &str, value: Datum<'t>) {
        if let Some(target) = node.field(field) {
            self.bind(target, value, 0);
        }
    }

    pub(super) fn bind(&mut self, target: Node<'t>, value: Datum<'t>, depth: usize) {
        match (target.kind(), value) {
            _ if depth > 8 => {}
            ("identifier", mut value) if self.is_up_to.any() => {
                value.forget(self.is_up_to.and(value.needs_rounds()));
                self.variables.insert(self.spelling(target).into(), value);
            }
            ("identifier", value) => drop(self.variables.insert(self.spelling(target).into(), value)),
            ("object_pattern", value) => {
                for part in target.children() {
                    let (key, name) = (part.field("key").unwrap_or(part), part.field("value").unwrap_or(part));
                    let member = if let Datum::Name(module) = &value {
                        Datum::Name(format!("{module}.{}", self.spelling(key)))
                    } else {
                        Datum::Text(value.text().obscured())
                    };
                    self.variables.insert(self.spelling(name).into(), member);
                }
            }
            ("pattern_list" | "tuple_pattern" | "array_pattern", value) => {
                let (rest, mut items) = (Datum::Text(value.text().obscured()), value.items().into_iter());
                target
                    .children()
                    .for_each(|part| self.bind(part, items.next().unwrap_or_else(|| rest.clone()), depth + 1));
            }
            ("attribute" | "member_expression" | "subscript" | "subscript_expression", _) => {}
            (_, value) => target.first_child().into_iter().for_each(|inner| self.bind(inner, value.clone(), depth + 1)),
        }
    }

    pub(super) fn define(&mut self, function: Node<'t>) {
        if let Some(name) = function.field("name").map(|name| self.spelling(name)) {
            self.methods.insert(name.into(), function);
            self.variables.insert(name.into(), Datum::Function(function));
        }
    }

    pub(super) fn import(&mut self, node: Node<'t>) {
        let module =
            node.field("module_name").or(node.field("source")).map(|name| super::library::module(self.spelling(name)));
        let mut waiting = Vec::from_iter(node.children());
        while let Some(part) = waiting.pop() {
            let name = self.spelling(part.field("name").unwrap_or(part));
            let local = part.field("alias").map_or(name, |alias| self.spelling(alias));
            let full = match (part.kind(), &module) {
                ("import_clause" | "named_imports" | "namespace_import", _) => {
                    waiting.extend(part.children());
                    continue;
                }
                ("identifier", Some(module)) => module.clone(),
                (_, Some(module)) if name != module && part.kind() != "string" => format!("{module}.{name}"),
                _ => name.into(),
            };
            self.variables.insert(local.into(), Datum::Name(full));
        }
    }
}
