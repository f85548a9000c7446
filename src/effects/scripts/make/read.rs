//! A Makefile's lines: assignments, rules, conditions and includes.

use std::rc::Rc;

use super::expand::{is_definite, split_outside};
use super::{Makefile, Rule};
use crate::effects::machine::Machine;
use crate::effects::machine::follow::{Script, is_followed, load};
use crate::effects::value::{UNSET, Value};
use crate::text::listed;
use crate::workspace::has_secret_name;

/// Compilers write files with these extensions, which list prerequisites and nothing else.
const DEPENDENCY_FILES: &str = "d dep deps P Po Plo";

/// A condition that is open. `None` stands for "cannot be told".
struct Condition {
    holds: Option<bool>,
    /// Whether an earlier arm surely held.
    is_decided: bool,
}

/// Lines with their numbers, and with continuations joined.
pub(in crate::effects::scripts) fn logical_lines(text: &str) -> Vec<(usize, String)> {
    let (mut lines, mut continues) = (Vec::<(usize, String)>::new(), false);
    for (number, line) in text.lines().enumerate() {
        let start = line.strip_suffix('\\');
        match lines.last_mut() {
            Some((_, last)) if continues => last.extend([" ", start.unwrap_or(line).trim_start()]),
            _ => lines.push((number + 1, start.unwrap_or(line).into())),
        }
        continues = start.is_some();
    }
    lines
}

fn first_word(line: &str) -> (&str, &str) {
    let (word, rest) = line.split_at(line.find([' ', '\t', '(']).unwrap_or(line.len()));
    (word, rest.trim())
}

/// The name with its operator's first part, and the value.
fn assignment(line: &str) -> Option<(&str, &str)> {
    let (name, value) = split_outside(line, '=')?;
    split_outside(name.trim_end_matches(':'), ':').is_none().then_some((name, value))
}

impl Makefile {
    pub(super) fn read_file(&mut self, machine: &mut Machine, script: Script) {
        let text = script.text.clone();
        let outer = self.file.replace(Rc::new(script));
        self.read(machine, &text);
        self.file = outer.or(self.file.take());
    }

    pub(super) fn read(&mut self, machine: &mut Machine, text: &str) {
        let (mut lines, mut conditions, mut rule) = (logical_lines(text).into_iter(), Vec::<Condition>::new(), None);
        let mut prefix = '\t';
        while let Some((number, whole)) = lines.next() {
            let is_skipped = conditions.iter().any(|condition| condition.holds == Some(false));
            if let Some(setting) = whole.strip_prefix(".RECIPEPREFIX") {
                prefix = setting.trim_start_matches([' ', ':', '=', '+']).chars().next().unwrap_or('\t');
                continue;
            }
            if let Some((command, rule)) = whole.strip_prefix(prefix).zip(rule) {
                let rule: &mut Rule = &mut self.rules[rule];
                Rc::make_mut(&mut rule.recipe).extend((!is_skipped).then(|| (number, command.into())));
                continue;
            }
            let line = split_outside(&whole, '#').map_or(&*whole, |(code, _)| code).trim();
            match first_word(line.trim_start_matches("override ").trim_start_matches("export define")) {
                ("", "") => {}
                ("ifeq" | "ifneq" | "ifdef" | "ifndef", _) => {
                    let holds = if is_skipped { Some(false) } else { self.holds(machine, line) };
                    conditions.push(Condition { holds, is_decided: false });
                }
                ("else", test) => {
                    if let Some(condition) = conditions.last_mut() {
                        condition.is_decided |= condition.holds == Some(true);
                        let own = if test.is_empty() { Some(true) } else { self.holds(machine, test) };
                        condition.holds = match condition.holds {
                            _ if condition.is_decided || own == Some(false) => Some(false),
                            None => None,
                            Some(_) => own,
                        };
                    }
                }
                ("endif", _) => drop(conditions.pop()),
                ("define" | "", name) if line.contains("define ") => {
                    let body: Vec<_> =
                        lines.by_ref().map(|(_, line)| line).take_while(|line| line.trim() != "endef").collect();
                    if !is_skipped {
                        self.assign(machine, &format!("{}={}", name.trim_end_matches('='), body.join("\n")));
                    }
                }
                _ if is_skipped => {}
                ("include" | "-include" | "sinclude", files) if assignment(line).is_none() => {
                    self.include(machine, files)
                }
                _ if assignment(line).is_some() => {
                    self.assign(machine, line);
                    rule = None;
                }
                ("export", "") => machine.load_unseen_variables(),
                ("export", names) => self.exported.extend(names.split_whitespace().map(String::from)),
                _ => rule = self.add_rule(machine, line, number).or(rule),
            }
        }
    }

    fn holds(&mut self, machine: &mut Machine, line: &str) -> Option<bool> {
        let (keyword, test) = first_word(line);
        self.conditions.extend([test, " "]);
        let sides = match test.strip_prefix('(').and_then(|inside| split_outside(inside.strip_suffix(')')?, ',')) {
            _ if keyword.ends_with("def") => (&*format!("$({test})"), ""),
            Some(sides) => sides,
            None => test.split_once(' ')?,
        };
        // What only the agent's shell might set could be either.
        let [left, right] =
            [sides.0, sides.1].map(|side| self.expand(machine, side.trim().trim_matches(['"', '\'']), 0));
        (is_definite(&left) && is_definite(&right))
            .then(|| (left.trim() == right.trim()) == listed("ifeq ifndef", keyword))
    }

    fn include(&mut self, machine: &mut Machine, files: &str) {
        for name in self.expand(machine, files, 0).split_whitespace().map(|name| Value::from(name.replace(UNSET, ""))) {
            if name.rsplit_once('.').is_some_and(|(_, extension)| listed(DEPENDENCY_FILES, extension)) {
                continue;
            }
            let matches = machine.glob(&name);
            for file in if matches.is_empty() { vec![name] } else { matches } {
                if is_followed(machine, &file) {
                    continue;
                }
                let script = if has_secret_name((*file).as_ref()) { None } else { load(machine, &file) };
                match script {
                    Some(script) => machine.nested(|machine| self.read_file(machine, script)),
                    None if file.is_known() && machine.kind(&file).is_none() => {}
                    None => {
                        self.is_partial = true;
                        machine.load_unseen_variables();
                    }
                }
            }
        }
    }

    pub(super) fn assign(&mut self, machine: &mut Machine, line: &str) {
        let line = line.trim_start().trim_start_matches("override ").trim_start_matches("private ");
        let Some((left, value)) = line.trim_prefix("export ").split_once('=') else { return };
        let name = self.expand(machine, left.trim_end_matches([':', '?', '+', '!']).trim(), 0);
        if line.starts_with("export ") {
            self.exported.insert(name.clone());
        }
        let (old, value) = (self.variables.get(&name).cloned(), value.trim());
        let new = match left.chars().last() {
            Some(':') => self.expand(machine, value, 0).replace('$', "$$"),
            Some('+') => format!("{} {value}", old.unwrap_or_default()).trim_start().into(),
            Some('?') => old.or(machine.variable(&name).map(|value| value.to_string())).unwrap_or(value.into()),
            Some('!') => format!("$(shell {value})"),
            _ => value.into(),
        };
        machine.spend_on(&new);
        self.variables.insert(name, new);
    }

    /// Gives the rule's number. Any other line is expanded for what `$(eval …)` does.
    fn add_rule(&mut self, machine: &mut Machine, line: &str, number: usize) -> Option<usize> {
        let Some((targets, rest)) = split_outside(line, ':') else {
            self.expand(machine, line, 0);
            return None;
        };
        let (targets, rest) = (self.expand(machine, targets, 0), rest.trim_start_matches(':'));
        let (rest, inline) = split_outside(rest, ';').unwrap_or((rest, ""));
        if assignment(rest).is_some() {
            self.local.extend(targets.split_whitespace().map(|target| (target.into(), rest.into())));
            return None;
        }
        let (pattern, rest) = split_outside(rest, ':').map_or((None, rest), |(pattern, rest)| (Some(pattern), rest));
        let rule = Rule {
            file: Rc::clone(self.file.as_ref()?),
            static_pattern: pattern.map(|pattern| self.expand(machine, pattern.trim(), 0)),
            prerequisites: self.expand(machine, rest, 0).replace('|', " "),
            recipe: Rc::new(Vec::from_iter((!inline.trim().is_empty()).then(|| (number, inline.into())))),
        };
        self.rules.push(rule);
        let number = self.rules.len() - 1;
        for target in targets.split_whitespace() {
            if target.contains('%') {
                self.patterns.push((target.into(), number));
                continue;
            }
            if self.first_goal.is_none() && !target.starts_with('.') {
                self.first_goal = Some(target.into());
            }
            self.named.entry(target.into()).or_default().push(number);
        }
        Some(number)
    }
}
