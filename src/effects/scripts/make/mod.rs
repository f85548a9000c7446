//! Makefiles. Prerequisites are taken as out of date, and both arms count of a condition that cannot be decided.

mod expand;
mod read;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

pub(super) use read::logical_lines;

use crate::effects::machine::Machine;
use crate::effects::machine::follow::{Script, load, load_here};
use crate::effects::value::{UNSET, Value};

#[derive(Default)]
struct Makefile {
    /// Each variable's text, not yet expanded.
    variables: BTreeMap<String, String>,
    /// Those set on the command line, which the file cannot change.
    overrides: BTreeMap<String, String>,
    exported: BTreeSet<String>,
    /// The text of its conditions. A variable that is named there is taken to be checked.
    conditions: String,
    /// An included file was not read, so any variable may be set.
    is_partial: bool,
    /// The file that is being read.
    file: Option<Rc<Script>>,
    rules: Vec<Rule>,
    /// For each target that is no pattern, its rules.
    named: BTreeMap<String, Vec<usize>>,
    patterns: Vec<(String, usize)>,
    /// Assignments that hold only while a target is being built.
    local: Vec<(String, String)>,
    first_goal: Option<String>,
    done: BTreeSet<String>,
    /// The rules whose prerequisites are being built. Make uses no pattern twice in one chain.
    chain: Vec<usize>,
}

#[derive(Clone)]
struct Rule {
    file: Rc<Script>,
    /// In `a.o b.o: %.o: %.c`, the middle part.
    static_pattern: Option<String>,
    prerequisites: String,
    recipe: Rc<Vec<(usize, String)>>,
}

pub fn run(machine: &mut Machine, file: Option<&Value>, operands: &[Value]) {
    machine.ran_unknown_program();
    let script = match file {
        Some(file) => load(machine, file),
        None => load_here(machine, "GNUmakefile makefile Makefile"),
    };
    let Some(script) = script else { return };
    let (mut makefile, mut goals) = (Makefile::default(), Vec::new());
    for word in operands.iter().filter(|word| word.parse::<u32>().is_err()) {
        match word.split_once('=') {
            Some((name, value)) => {
                makefile.overrides.insert(name.into(), value.into());
                makefile.exported.insert(name.into());
            }
            None => goals.push(word.clone()),
        }
    }
    makefile.variables.insert("MAKECMDGOALS".into(), Value::join(&goals, " ").to_string());
    makefile.read_file(machine, script);
    for name in makefile.exported.clone() {
        let value = makefile.variable(machine, &name, 0);
        machine.set_variable(&name, expand::as_variable(&value));
    }
    if goals.is_empty() {
        goals.extend(
            makefile.variables.get(".DEFAULT_GOAL").or(makefile.first_goal.as_ref()).map(|goal| goal.as_str().into()),
        );
    }
    let mut build_all = |machine: &mut Machine| {
        for goal in &goals {
            machine.as_command(vec!["make".into(), goal.clone()], |machine| makefile.build(machine, goal));
        }
    };
    // Each goal is a command of its own, so that an exemption for one does not cover the others.
    if goals.len() > 1 { machine.beside_command(build_all) } else { build_all(machine) }
}

/// What `%` stands for, if `name` matches the pattern.
fn stem<'n>(pattern: &str, name: &'n str) -> Option<&'n str> {
    match pattern.split_once('%') {
        Some((start, end)) => name.strip_circumfix(start, end),
        None => (pattern == name).then_some(""),
    }
}

impl Makefile {
    /// The rules for a goal, each with its stem. Patterns count only if no rule that names it has a recipe.
    fn rules_for<'g>(&self, goal: &'g str) -> Vec<(usize, &'g str)> {
        let named = self.named.get(goal).into_iter().flatten();
        let own_stem =
            |number: usize| self.rules[number].static_pattern.as_ref().and_then(|pattern| stem(pattern, goal));
        let mut rules: Vec<_> = named.map(|&number| (number, own_stem(number).unwrap_or_default())).collect();
        if rules.iter().all(|(number, _)| self.rules[*number].recipe.is_empty()) && !self.is_phony(goal) {
            let fitting =
                self.patterns.iter().filter(|(pattern, number)| pattern != "%" && !self.chain.contains(number));
            rules.extend(fitting.filter_map(|(pattern, number)| Some((*number, stem(pattern, goal)?))));
        }
        rules
    }

    fn is_phony(&self, goal: &str) -> bool {
        let mut rules = self.named.get(".PHONY").into_iter().flatten();
        rules.any(|&number| crate::text::listed(&self.rules[number].prerequisites, goal))
    }

    fn build(&mut self, machine: &mut Machine, goal: &str) {
        if !self.done.insert(goal.into()) || !machine.spend(1 + (self.patterns.len() + self.local.len()) / 8) {
            return;
        }
        let own: Vec<_> = self.local.iter().filter(|(target, _)| stem(target, goal).is_some()).cloned().collect();
        let outer = (!own.is_empty()).then(|| self.variables.clone());
        machine.spend(outer.as_ref().map_or(0, BTreeMap::len));
        for (_, assignment) in own {
            self.assign(machine, &assignment);
        }
        let rules = self.rules_for(goal);
        let all: Vec<_> =
            rules.iter().map(|(number, stem)| self.rules[*number].prerequisites.replace('%', stem)).collect();
        let prerequisites = all.join(" ");
        // A file that is there, and depends on nothing, is up to date.
        if !rules.is_empty()
            && (!prerequisites.trim().is_empty() || machine.kind(&goal.into()).is_none() || self.is_phony(goal))
        {
            self.chain.extend(rules.iter().map(|(number, _)| number));
            for prerequisite in prerequisites.split_whitespace() {
                machine.nested(|machine| self.build(machine, prerequisite));
            }
            self.chain.truncate(self.chain.len() - rules.len());
            for ((number, stem), own) in rules.iter().zip(&all) {
                let first = own.split_whitespace().next().unwrap_or_default();
                let automatic = [("@", goal), ("*", stem), ("<", first), ("^", &prerequisites), ("?", &prerequisites)];
                self.variables.extend(automatic.map(|(name, value)| (name.into(), value.into())));
                self.run_recipe(machine, &self.rules[*number].clone());
            }
        }
        if let Some(outer) = outer {
            self.variables = outer;
        }
    }

    fn run_recipe(&mut self, machine: &mut Machine, rule: &Rule) {
        let mut lines = Vec::new();
        for (number, text) in rule.recipe.iter() {
            for line in self.expand(machine, text, 0).lines() {
                // A variable in front of a command, as in `$(Q)rm`, is there to hold a `@` or nothing.
                let line = line.trim_start().trim_start_matches(UNSET).trim_start_matches(['@', '-', '+', ' ', '\t']);
                lines.push((*number, expand::as_shell(line)));
            }
        }
        if self.named.contains_key(".ONESHELL")
            && let Some(&(first, _)) = lines.first()
        {
            lines = vec![(first, Value::join(lines.iter().map(|(_, line)| line), "\n"))];
        }
        for (number, line) in lines {
            rule.file.run_line(machine, number, &line);
        }
    }
}
