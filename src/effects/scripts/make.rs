//! Makefiles: variables, rules and includes. Prerequisites are taken as out of date, and both arms of `ifeq` count.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::{Script, load, load_nearest};
use crate::effects::machine::Machine;
use crate::effects::value::{HOLE, Value};

/// How deep variables may refer to variables.
const MAX_EXPANSION: usize = 16;

#[derive(Default)]
struct Makefile {
    variables: BTreeMap<String, String>,
    /// Those set on the command line, which the file cannot change.
    overrides: BTreeMap<String, String>,
    rules: Vec<Rule>,
    done: BTreeSet<String>,
}

#[derive(Clone)]
struct Rule {
    file: Rc<Script>,
    targets: Vec<String>,
    prerequisites: String,
    recipe: Vec<(usize, String)>,
}

pub fn run(machine: &mut Machine, file: Option<&Value>, operands: &[Value]) {
    machine.ran_unknown_program();
    let Some(script) = (match file {
        Some(file) => load(machine, file),
        None => load_nearest(machine, "GNUmakefile makefile Makefile", false),
    }) else {
        return;
    };
    let (settings, goals): (Vec<_>, Vec<_>) =
        operands.iter().filter(|word| word.parse::<u32>().is_err()).partition(|word| word.contains('='));
    let overrides = settings
        .iter()
        .filter_map(|word| word.split_once('='))
        .map(|(name, value)| (name.into(), value.into()))
        .collect();
    let mut makefile = Makefile { overrides, ..Makefile::default() };
    makefile.read(machine, &Rc::new(script));
    let first = makefile
        .rules
        .iter()
        .flat_map(|rule| &rule.targets)
        .find(|target| !target.starts_with('.') && !target.contains('%'));
    let default = makefile.variables.get(".DEFAULT_GOAL").or(first).map(|goal| Value::from(goal.as_str()));
    // Each goal is a command of its own, so that an exemption for one does not cover the others.
    let origin = machine.origin.clone();
    if goals.len() > 1 {
        machine.origin = origin.outer();
    }
    for goal in if goals.is_empty() { Vec::from_iter(&default) } else { goals } {
        machine.as_command(vec!["make".into(), goal.clone()], |machine| makefile.build(machine, goal));
    }
    machine.origin = origin;
}

/// Lines with their numbers, and with continuations joined.
pub(super) fn logical_lines(text: &str) -> Vec<(usize, String)> {
    let (mut lines, mut continues) = (Vec::<(usize, String)>::new(), false);
    for (number, line) in text.lines().enumerate() {
        let start = line.strip_suffix('\\');
        match lines.last_mut().filter(|_| continues) {
            Some((_, last)) => last.extend([" ", start.unwrap_or(line).trim_start()]),
            None => lines.push((number + 1, start.unwrap_or(line).into())),
        }
        continues = start.is_some();
    }
    lines
}

impl Makefile {
    fn read(&mut self, machine: &mut Machine, file: &Rc<Script>) {
        let mut in_rule = false;
        for (number, line) in logical_lines(&file.text) {
            if let (Some(command), Some(rule)) = (line.strip_prefix('\t').filter(|_| in_rule), self.rules.last_mut()) {
                rule.recipe.push((number, command.into()));
                continue;
            }
            let line = line
                .split('#')
                .next()
                .unwrap_or_default()
                .trim()
                .trim_start_matches("export ")
                .trim_start_matches("override ");
            let assignment = line.split_once('=').filter(|(name, _)| !name.trim_end_matches(':').contains(':'));
            if let Some(files) = ["include ", "-include "].iter().find_map(|word| line.strip_prefix(word)) {
                for name in self
                    .expand(machine, files, 0)
                    .split_whitespace()
                    .filter(|name| !crate::workspace::has_secret_name(name.as_ref()))
                {
                    let is_new =
                        machine.place(&name.into()).is_some_and(|path| !machine.effects.followed.contains_key(&path));
                    if let Some(included) = is_new.then(|| load(machine, &name.into())).flatten() {
                        machine.nested(|machine| self.read(machine, &Rc::new(included)));
                    }
                }
            } else if let Some((name, value)) = assignment {
                let (operator, value) = (name.chars().last(), value.trim());
                let value = if operator == Some(':') {
                    self.expand(machine, value, 0).replace('$', "$$")
                } else {
                    value.into()
                };
                let name = name.trim_end_matches([':', '?', '+', '!']).trim();
                let old = self.variables.entry(name.into()).or_insert_with(|| {
                    machine.variable(name).filter(|_| operator == Some('?')).unwrap_or_default().to_string()
                });
                match operator {
                    Some('+') => old.extend([" ", &value]),
                    Some('?') if !old.is_empty() => {}
                    Some('!') => *old = format!("$(shell {value})"),
                    _ => *old = value,
                }
                in_rule = false;
            } else if let Some((targets, rest)) = line.split_once(':') {
                let (prerequisites, inline) =
                    rest.trim_start_matches(':').split_once(';').unwrap_or((rest.trim_start_matches(':'), ""));
                let targets = self.expand(machine, targets, 0).split_whitespace().map(Into::into).collect();
                self.rules.push(Rule {
                    file: Rc::clone(file),
                    targets,
                    prerequisites: prerequisites.into(),
                    recipe: vec![(number, inline.into())],
                });
                in_rule = true;
            }
        }
    }

    fn build(&mut self, machine: &mut Machine, goal: &str) {
        if !self.done.insert(goal.into()) || !machine.spend(self.rules.len() / 8) {
            return;
        }
        let stem =
            |target: &str| target.split_once('%').and_then(|(start, end)| goal.strip_prefix(start)?.strip_suffix(end));
        let is_named = self.rules.iter().any(|rule| rule.targets.iter().any(|target| target == goal));
        let applies = |rule: &&Rule| {
            rule.targets
                .iter()
                .any(|target| if is_named { target == goal } else { target != "%" && stem(target).is_some() })
        };
        for rule in self.rules.iter().filter(applies).cloned().collect::<Vec<_>>() {
            let stem = rule.targets.iter().find_map(|target| stem(target)).unwrap_or_default();
            let prerequisites = self.expand(machine, &rule.prerequisites, 0).replace('%', stem);
            let is_phony = |rule: &Rule| {
                rule.targets == [".PHONY"]
                    && (rule.prerequisites.contains('$') || crate::text::listed(&rule.prerequisites, goal))
            };
            // A file that is there, and depends on nothing, is up to date.
            if prerequisites.trim().is_empty()
                && machine.kind(&goal.into()).is_some()
                && !self.rules.iter().any(is_phony)
            {
                continue;
            }
            for prerequisite in prerequisites.split_whitespace() {
                machine.nested(|machine| self.build(machine, prerequisite));
            }
            let first = prerequisites.split_whitespace().next().unwrap_or_default();
            self.variables.extend(
                [("@", goal), ("*", stem), ("<", first), ("^", &prerequisites)]
                    .map(|(name, value)| (name.into(), value.into())),
            );
            for (number, line) in &rule.recipe {
                let line = Value::from(self.expand(machine, line, 0).trim_start_matches(['@', '-', '+', ' ', '\t']));
                rule.file.run_line(machine, *number, &line);
            }
        }
    }

    fn expand(&self, machine: &mut Machine, text: &str, depth: usize) -> String {
        let (mut out, mut rest, mut buffer) = (String::new(), text, [0; 4]);
        if depth > MAX_EXPANSION || !machine.spend_on(text) {
            return HOLE.into();
        }
        while let Some((before, after)) = rest.split_once('$') {
            out.push_str(before);
            let mut open = 0;
            let closes = |c: char| {
                open += i32::from(matches!(c, '(' | '{')) - i32::from(matches!(c, ')' | '}'));
                open == 0
            };
            let end = after.find(closes).map_or(after.len(), |at| after.ceil_char_boundary(at + 1));
            rest = &after[end..];
            let inner = after[..end]
                .strip_prefix(['(', '{'])
                .map_or(&after[..end], |inner| inner.strip_suffix([')', '}']).unwrap_or(inner));
            let name = if inner == "$" { inner.into() } else { self.expand(machine, inner, depth + 1) };
            match (self.overrides.get(&name).or(self.variables.get(&name)), name.split_once(' ')) {
                (Some(value), _) => out += &self.expand(machine, value, depth + 1),
                (_, Some(("shell", command))) => out += &format!("$({command})"),
                (_, Some(("addprefix", rest))) if let Some((prefix, words)) = rest.split_once(',') => {
                    out.extend(words.split_whitespace().map(|word| format!("{prefix}{word} ")));
                }
                (_, Some(("call", rest))) => {
                    let mut words = rest.split(',');
                    let body =
                        words.next().and_then(|name| self.variables.get(name.trim())).cloned().unwrap_or(HOLE.into());
                    let body = words.zip(1..).fold(body, |body, (word, number)| {
                        body.replace(&format!("$({number})"), word).replace(&format!("${number}"), word)
                    });
                    out += &self.expand(machine, &body, depth + 1);
                }
                (_, Some(("wildcard" | "strip" | "sort", words))) => out += words,
                _ => {
                    out += match name.as_str() {
                        "$" => "$",
                        "MAKE" => "make",
                        "RM" => "rm -f",
                        "CURDIR" | "PWD" => machine.cwd(),
                        "HOME" => "$HOME",
                        _ => HOLE.encode_utf8(&mut buffer),
                    }
                }
            }
        }
        out + rest
    }
}
