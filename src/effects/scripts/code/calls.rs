//! Calls and members: the code's own functions, and the methods of strings, paths, lists and files.

use super::library::{self, Arguments};
use super::syntax::fill;
use super::tree::Node;
use super::{Datum, Evaluator, Language};
use crate::effects::Verb;
use crate::effects::machine::{Machine, TEMPORARY};
use crate::effects::scripts::sql::{self, Database};
use crate::effects::value::Value;
use crate::text::listed;

/// Methods of `pathlib.Path`, each with the function that does the same to its first argument.
pub(super) const PATH_METHODS: [(&str, &str); 11] = [
    ("unlink", "os.remove"),
    ("write_text write_bytes", "fs.writeFile"),
    ("read_text read_bytes", "fs.readFile"),
    ("open", "open"),
    ("rename", "os.rename"),
    ("mkdir", "os.makedirs"),
    ("joinpath", "os.path.join"),
    ("expanduser", "os.path.expanduser"),
    ("resolve absolute", "os.path.abspath"),
    ("as_posix toString strip trim decode encode read", "str"),
    ("iterdir", "os.scandir"),
];

impl<'t> Evaluator<'t> {
    pub(super) fn member(&mut self, machine: &mut Machine, node: Node<'t>) -> Datum<'t> {
        let object = self.field(machine, node, "object");
        self.property(machine, object, self.member_name(node))
    }

    fn member_name(&self, node: Node<'t>) -> &'t str {
        node.field("attribute").or(node.field("property")).map_or("", |name| self.spelling(name))
    }

    pub(super) fn property(&mut self, machine: &Machine, object: Datum<'t>, name: &str) -> Datum<'t> {
        match (object, name) {
            (Datum::Name(module), "argv") => {
                let interpreter = (module == "process" && machine.in_file).then(Datum::unknown);
                Datum::List(interpreter.into_iter().chain(self.arguments.iter().cloned().map(Datum::Text)).collect())
            }
            (Datum::Name(module), _) if listed("os.environ process.env", &module) => {
                Datum::Text(machine.variable(name).unwrap_or_else(Value::unknown))
            }
            (Datum::Name(module), _) if module == "import.meta" => {
                self.look_up(machine, if name == "dirname" { "import.meta.dirname" } else { "import.meta.url" })
            }
            (Datum::Name(module), "promises" | "default" | "posix") => Datum::Name(module),
            (Datum::Name(module), _) if module.len() < 64 => Datum::Name(format!("{module}.{name}")),
            (Datum::Fields(fields), _) => {
                fields.into_iter().find(|(key, _)| key == name).map_or_else(Datum::unknown, |(_, value)| value)
            }
            (Datum::Text(path), "parent") => Datum::Text(path.directory_name()),
            (Datum::Text(path), "parents") => Datum::List(
                std::iter::successors(Some(path.directory_name()), |path| Some(path.directory_name()))
                    .take(6)
                    .map(Datum::Text)
                    .collect(),
            ),
            // A temporary file's `name` is its whole path.
            (Datum::Text(path), "name") if path.base_name().starts_with(TEMPORARY) => Datum::Text(path),
            (Datum::Text(path), "name") if path.is_known() => Datum::Text(path.with(path.base_name())),
            (Datum::Text(path), "suffix") if path.is_known() => {
                Datum::Text(path.base_name().rfind('.').map_or("", |dot| &path.base_name()[dot..]).into())
            }
            (Datum::Text(path), "path") => Datum::Text(path),
            (_, "length" | "size") => Datum::unknown(),
            (other, _) => Datum::Text(other.text().obscured()),
        }
    }

    pub(super) fn call(&mut self, machine: &mut Machine, node: Node<'t>) -> Datum<'t> {
        let Some(callee) = node.field("function").or(node.field("constructor")) else {
            return Datum::unknown();
        };
        let is_method = matches!(callee.kind(), "attribute" | "member_expression");
        let target = if is_method { self.field(machine, callee, "object") } else { self.evaluate(machine, callee) };
        let arguments = self.arguments_of(machine, node);
        machine.at_line(node.line());
        let name = self.member_name(callee);
        match if is_method && matches!(target, Datum::Name(_) | Datum::Fields(_)) {
            (self.property(machine, target, name), None)
        } else {
            (target, is_method.then_some(name))
        } {
            (Datum::Function(function), None) => self.apply(machine, function, arguments.positional),
            (Datum::Name(full), None) if let Some(result) = library::call(self, machine, &full, &arguments) => result,
            (Datum::Name(_), None) if callee.kind() == "import" => Datum::Name(library::module(&arguments.text(0))),
            (object, Some(name)) if let Some(result) = self.method(machine, &object, name, &arguments) => result,
            (target, _) => self.unknown_call(machine, &target, name, arguments),
        }
    }

    fn arguments_of(&mut self, machine: &mut Machine, call: Node<'t>) -> Arguments<'t> {
        let mut arguments = Arguments::default();
        let Some(list) = call.field("arguments") else { return arguments };
        for node in if matches!(list.kind(), "argument_list" | "arguments") {
            Vec::from_iter(list.children())
        } else {
            vec![list]
        } {
            match (node.kind(), node.field("name")) {
                ("keyword_argument", Some(name)) => {
                    arguments.named.push((self.spelling(name).into(), self.field(machine, node, "value")))
                }
                ("list_splat" | "spread_element", _) => {
                    arguments.positional.extend(self.evaluate(machine, node).items())
                }
                _ => match self.evaluate(machine, node) {
                    Datum::Fields(fields) if self.language == Language::JavaScript => arguments.named.extend(fields),
                    datum => arguments.positional.push(datum),
                },
            }
        }
        arguments
    }

    /// Something unknown may call the functions that it is given, and may give back any of its input.
    fn unknown_call(
        &mut self,
        machine: &mut Machine,
        target: &Datum<'t>,
        name: &str,
        arguments: Arguments<'t>,
    ) -> Datum<'t> {
        if let Some(&method) = self.methods.get(name) {
            let own = (self.language == Language::Python).then(Datum::unknown);
            return self.apply(machine, method, own.into_iter().chain(arguments.positional).collect());
        }
        let mut result = target.text().obscured();
        for argument in arguments.positional.into_iter().chain(arguments.named.into_iter().map(|(_, value)| value)) {
            match argument {
                Datum::Function(function) => drop(self.apply(machine, function, Vec::new())),
                other => result.taint.add(&other.text().obscured().taint),
            }
        }
        Datum::Text(result)
    }

    pub(super) fn apply(&mut self, machine: &mut Machine, function: Node<'t>, arguments: Vec<Datum<'t>>) -> Datum<'t> {
        if self.running.contains(&function) || !machine.spend(self.variables.len() / 8) {
            return Datum::unknown();
        }
        let parameters = function
            .field("parameters")
            .map(|list| Vec::from_iter(list.children()))
            .or(function.field("parameter").map(|one| vec![one]));
        let (outer, returned, mut arguments) = (self.variables.clone(), self.returned.take(), arguments.into_iter());
        // Its variables end with it.
        let is_up_to = std::mem::take(&mut self.is_up_to);
        for parameter in parameters.unwrap_or_default() {
            let value = arguments.next().unwrap_or_else(|| self.field(machine, parameter, "value"));
            self.bind(parameter, value, 0);
        }
        self.running.push(function);
        let value = self.field(machine, function, "body");
        self.running.pop();
        (self.variables, self.has_jumped, self.is_up_to) = (outer, false, is_up_to);
        std::mem::replace(&mut self.returned, returned).unwrap_or(value)
    }

    fn method(
        &mut self,
        machine: &mut Machine,
        object: &Datum<'t>,
        name: &str,
        arguments: &Arguments<'t>,
    ) -> Option<Datum<'t>> {
        let first = arguments.text(0);
        Some(match (object, name) {
            (Datum::List(items), "forEach") if let Some(&Datum::Function(function)) = arguments.positional.first() => {
                self.for_each(machine, items.clone(), |code, machine, item| {
                    drop(code.apply(machine, function, vec![item]))
                });
                Datum::unknown()
            }
            (Datum::List(items), "forEach" | "map" | "filter") => {
                let mut results = Vec::new();
                for item in items {
                    let result = match arguments.positional.first()? {
                        Datum::Function(function) => self.apply(machine, *function, vec![item.clone()]),
                        Datum::Name(full) => library::call(self, machine, full, &Arguments::of(vec![item.clone()]))?,
                        _ => return None,
                    };
                    results.extend(if name == "filter" {
                        (!matches!(result, Datum::Truth(false))).then(|| item.clone())
                    } else {
                        Some(result)
                    });
                }
                Datum::List(results)
            }
            (Datum::List(items), "slice") => {
                machine.want_items(&[object.text()]);
                Datum::List(items.iter().skip(first.parse().ok()?).cloned().collect())
            }
            (Datum::List(items), "join") => {
                Datum::Text(Value::join(&items.iter().map(Datum::text).collect::<Vec<_>>(), &first))
            }
            (Datum::Output(path), "write" | "writelines" | "end") => {
                machine.write(path, Verb::Edit, &first);
                Datum::unknown()
            }
            (Datum::Database(_), "cursor") => object.clone(),
            (Datum::Database(database), "execute" | "executescript" | "exec" | "query") => {
                if !machine.in_file {
                    sql::query(machine, &first, &Database::in_file(database));
                }
                object.clone()
            }
            (Datum::Text(text), "endswith" | "endsWith") => Datum::Truth(text.known()?.ends_with(first.known()?)),
            (Datum::Text(text), "startswith" | "startsWith") => Datum::Truth(text.known()?.starts_with(first.known()?)),
            (Datum::Text(text), "includes") => Datum::Truth(text.known()?.contains(first.known()?)),
            (Datum::Text(text), "format") => Datum::Text(fill(text, "{}", arguments.positional.clone())),
            (Datum::Text(text), "split")
                if text.is_known() && first.trim_matches(crate::effects::value::HOLE).trim().is_empty() =>
            {
                Datum::List(text.split_whitespace().map(|word| Datum::Text(text.with(word))).collect())
            }
            (Datum::Text(separator), "join") if let Some(Datum::List(items)) = arguments.positional.first() => {
                Datum::Text(Value::join(&items.iter().map(Datum::text).collect::<Vec<_>>(), separator))
            }
            (Datum::Text(path), "glob" | "rglob") => {
                library::glob(machine, &path.child(&format!("{}{}", if name == "rglob" { "**/" } else { "" }, &*first)))
            }
            (Datum::Text(_), "keys" | "exists" | "is_file" | "is_dir" | "hexdigest" | "count") => Datum::unknown(),
            (Datum::Text(_), _) => {
                let (_, function) = PATH_METHODS.iter().find(|(names, _)| listed(names, name))?;
                let positional = std::iter::once(object).chain(&arguments.positional).cloned().collect();
                library::call(self, machine, function, &Arguments { positional, named: arguments.named.clone() })?
            }
            _ => return None,
        })
    }
}
