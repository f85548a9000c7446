//! Justfiles: variables, recipes, their parameters and their dependencies.

use std::collections::{BTreeMap, BTreeSet};

use super::make::logical_lines;
use super::program::{language_of, run_code};
use crate::effects::Place;
use crate::effects::machine::Machine;
use crate::effects::machine::follow::{Script, load, load_nearest};
use crate::effects::value::{HOLE, Value};

/// Variables can double each other, so a longer value is taken as unknown.
const MAX_VALUE: usize = 4096;

#[derive(Default)]
struct Recipe {
    name: String,
    parameters: Vec<String>,
    dependencies: Vec<String>,
    body: Vec<(usize, String)>,
}

struct Justfile {
    file: Script,
    /// Variables, and aliases under `alias NAME`.
    variables: BTreeMap<String, String>,
    exported: Vec<String>,
    recipes: Vec<Recipe>,
}

pub fn run(machine: &mut Machine, file: Option<&Value>, mut words: &[Value]) {
    machine.ran_unknown_program();
    let Some(file) = (match file {
        Some(file) => load(machine, file),
        None => load_nearest(machine, "justfile Justfile .justfile"),
    }) else {
        return;
    };
    machine.enter(&file.directory());
    if ["dotenv-", "export"].iter().any(|setting| file.text.contains(setting)) {
        machine.load_unseen_variables();
    }
    let mut justfile = Justfile::read(file);
    while let Some((name, value)) = words.first().and_then(|word| word.split_once('=')) {
        justfile.variables.insert(name.into(), value.into());
        words = &words[1..];
    }
    for name in &justfile.exported {
        machine.set_variable(name, justfile.variables[name].as_str().into());
    }
    let mut done = BTreeSet::new();
    if let ([], Some(first)) = (words, justfile.recipes.first()) {
        justfile.run(machine, first, &[], &mut done);
    }
    while let Some(recipe) = words.split_off_first().and_then(|name| justfile.recipe(name)) {
        let is_variadic = recipe.parameters.last().is_some_and(|last| last.starts_with(['*', '+']));
        let arguments = words
            .split_off(..if is_variadic { words.len() } else { recipe.parameters.len().min(words.len()) })
            .unwrap_or_default();
        justfile.run(machine, recipe, arguments, &mut done);
    }
}

/// Strings, variables and the justfile's directory, joined with `+` and `/`. Any other term is unknown.
fn evaluate(expression: &str, variables: &BTreeMap<String, String>) -> String {
    let term = |term: &str| {
        let quoted = ['"', '\'']
            .into_iter()
            .find_map(|quote| term.strip_circumfix(quote, quote).filter(|text| !text.contains(quote)));
        let known =
            quoted.or(variables.get(term).map(String::as_str)).or((term == "justfile_directory()").then_some("."));
        known.filter(|text| text.len() < MAX_VALUE).map_or(HOLE.into(), String::from)
    };
    let sum = |sum: &str| sum.split(" + ").map(str::trim).map(term).collect::<String>();
    expression.split(" / ").map(sum).collect::<Vec<_>>().join("/")
}

impl Justfile {
    fn read(file: Script) -> Self {
        let (mut variables, mut exported, mut recipes) = (BTreeMap::new(), Vec::new(), Vec::<Recipe>::new());
        for (number, line) in logical_lines(&file.text) {
            if let (true, Some(recipe)) = (line.starts_with([' ', '\t']), recipes.last_mut()) {
                recipe.body.push((number, line));
            } else if let Some((name, value)) = line.split_once(":=") {
                exported.extend(name.trim().strip_prefix("export ").map(String::from));
                let name = name.trim().trim_prefix("export ");
                let value = if name.starts_with("alias ") { value.trim().into() } else { evaluate(value, &variables) };
                variables.insert(name.into(), value);
            } else if let Some((head, dependencies)) = line.split_once(':').filter(|_| !line.starts_with(['#', '['])) {
                let mut words = head.trim_start_matches('@').split_whitespace().map(String::from);
                // Every other piece is in parentheses, where a name is followed by its arguments.
                let pieces = dependencies.split(['(', ')']).enumerate();
                let dependencies = pieces
                    .flat_map(
                        |(number, piece)| {
                            if number % 2 == 1 { vec![piece] } else { piece.split_whitespace().collect() }
                        },
                    )
                    .map(Into::into)
                    .collect();
                recipes.push(Recipe {
                    name: words.next().unwrap_or_default(),
                    parameters: words.collect(),
                    dependencies,
                    body: Vec::new(),
                });
            }
        }
        Self { file, variables, exported, recipes }
    }

    fn recipe(&self, name: &str) -> Option<&Recipe> {
        let name = self.variables.get(&format!("alias {name}")).map_or(name, |name| name);
        self.recipes.iter().find(|recipe| recipe.name == name)
    }

    fn run(&self, machine: &mut Machine, recipe: &Recipe, arguments: &[Value], done: &mut BTreeSet<String>) {
        if !done.insert(format!("{} {}", recipe.name, &*Value::join(arguments, " ")))
            || !machine.spend(self.recipes.len() + self.variables.len())
        {
            return;
        }
        for mut words in recipe.dependencies.iter().map(|dependency| dependency.split_whitespace()) {
            let dependency = words.next().and_then(|name| self.recipe(name));
            let arguments: Vec<_> = words.map(|word| evaluate(word, &self.variables).into()).collect();
            if let Some(dependency) = dependency {
                machine.nested(|machine| self.run(machine, dependency, &arguments, done));
            }
        }
        let mut variables = self.variables.clone();
        for (number, parameter) in recipe.parameters.iter().enumerate() {
            let (name, default) = parameter.split_once('=').unwrap_or((parameter, ""));
            let given = arguments.iter().skip(number).take(if name.starts_with(['*', '+']) { usize::MAX } else { 1 });
            let value = if number < arguments.len() {
                Value::join(given, " ").to_string()
            } else {
                evaluate(default, &variables)
            };
            if let Some(exported) = name.trim_start_matches(['*', '+']).strip_prefix('$') {
                machine.set_variable(exported, value.as_str().into());
            }
            variables.insert(name.trim_start_matches(['*', '+', '$']).into(), value);
        }
        let fill = |line: &str| -> String {
            let mut pieces = line.split("{{");
            let start = pieces.next().unwrap_or_default().to_owned();
            pieces
                .filter_map(|piece| piece.split_once("}}"))
                .fold(start, |line, (name, rest)| line + &evaluate(name, &variables) + rest)
        };
        let Some((number, first)) = recipe.body.first() else { return };
        if first.trim_start().starts_with("#!") {
            let indent = &first[..first.len() - first.trim_start().len()];
            let lines = recipe.body.iter().map(|(_, line)| fill(line.trim_prefix(indent)));
            let script = lines.collect::<Vec<_>>().join("\n");
            if let Some(language) = language_of(&script) {
                self.file
                    .at(machine, Place::Recipe(*number), |machine| run_code(machine, language, &script.into(), &[]));
            }
            return;
        }
        for (number, line) in &recipe.body {
            self.file.run_line(machine, *number, &fill(line.trim_start().trim_start_matches(['@', '-'])).into());
        }
    }
}
