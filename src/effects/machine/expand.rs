//! Words to values: braces, `~`, parameters, substitutions, splitting and globs, in bash's order.

use std::ops::Range;
use std::rc::Rc;

use super::Machine;
use super::braces::{self, Piece};
use crate::effects::value::Value;
use crate::shell::{Part, Word};

/// Whether unquoted expansions are split into words.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Splitting {
    On,
    Off,
}

#[derive(Default)]
struct Field {
    value: Value,
    /// Quotes make a field even when they hold nothing.
    exists: bool,
    /// The stretches that were not quoted, where glob characters are live.
    live: Vec<Range<usize>>,
    /// A quoted stretch that is only one of its lines, as from `$(ls | head -1)`.
    choice: Option<Range<usize>>,
}

pub(super) struct Fields {
    done: Vec<Field>,
    current: Field,
    splitting: Splitting,
}

impl Field {
    fn has_glob(&self) -> bool {
        self.live.iter().any(|range| self.value[range.clone()].contains(['*', '?', '[', '(']))
    }

    /// The text as a glob, with what was quoted escaped.
    fn pattern(&self) -> Value {
        let (mut pattern, mut live) = (String::new(), self.live.iter().peekable());
        for (at, c) in self.value.char_indices() {
            while live.next_if(|range| range.end <= at).is_some() {}
            if "*?[]()\\".contains(c) && (c == '\\' || !live.peek().is_some_and(|range| range.contains(&at))) {
                pattern.push('\\');
            }
            pattern.push(c);
        }
        self.value.with(pattern)
    }
}

impl Fields {
    fn new(splitting: Splitting) -> Self {
        Self { done: Vec::new(), current: Field::default(), splitting }
    }

    fn bare(&mut self, text: &str) {
        let start = self.current.value.len();
        self.current.value.push_str(text);
        if text.bytes().any(|byte| matches!(byte, b'*' | b'?' | b'[' | b']' | b'(' | b')')) {
            self.current.live.push(start..start + text.len());
        }
        self.current.exists |= !text.is_empty();
    }

    pub(super) fn quoted(&mut self, value: &Value) {
        let start = self.current.value.len();
        self.current.value.push(value);
        self.current.exists = true;
        if value.taint.is_choice && value.contains('\n') {
            self.current.choice = Some(start..start + value.len());
        }
    }

    pub(super) fn end(&mut self) {
        match self.splitting {
            Splitting::Off => self.current.value.push_str(" "),
            Splitting::On if self.current.exists => self.done.push(std::mem::take(&mut self.current)),
            Splitting::On => {}
        }
    }

    fn unquoted(&mut self, value: &Value, separators: &str) {
        let splits = self.splitting == Splitting::On;
        for (number, piece) in value.split(|c| splits && separators.chars().any(|own| own == c)).enumerate() {
            if number > 0 {
                self.end();
            }
            self.bare(piece);
            self.current.value.taint.add(&value.taint);
        }
    }
}

impl Machine<'_> {
    /// The fields that `words` become as a command's arguments.
    pub(super) fn expand(&mut self, words: &[Word]) -> Vec<Value> {
        let mut values = Vec::with_capacity(words.len());
        for word in words {
            if !self.spend(1) {
                break;
            }
            if let [Part::Bare(text)] = &word.parts[..]
                && !text.bytes().any(|byte| matches!(byte, b'*' | b'?' | b'[' | b'(' | b'{' | b'~'))
            {
                values.push(Rc::clone(text).into());
                continue;
            }
            let mut fields = Fields::new(Splitting::On);
            for pieces in braces::expand(self, &word.parts) {
                self.pieces(&pieces, &mut fields);
                fields.end();
            }
            for field in fields.done {
                self.finish_field(field, &mut values);
            }
        }
        values
    }

    fn finish_field(&mut self, field: Field, values: &mut Vec<Value>) {
        if let Some(choice) = &field.choice {
            let (before, after) = (&field.value[..choice.start], &field.value[choice.end..]);
            for line in field.value[choice.clone()].lines() {
                if self.spend(1 + (before.len() + after.len()) / 64) {
                    values.push(field.value.with([before, line, after].concat()));
                }
            }
        } else if let Some(matches) =
            field.has_glob().then(|| self.glob(&field.pattern())).filter(|matches| !matches.is_empty())
        {
            values.extend(matches);
        } else {
            values.push(field.value);
        }
    }

    /// One value, with no splitting and no globs, as in a heredoc or a test.
    pub(super) fn expand_whole(&mut self, parts: &[Part]) -> Value {
        self.expand_assigned("", parts)
    }

    pub(super) fn expand_assigned(&mut self, start: &str, parts: &[Part]) -> Value {
        self.whole_field(start, parts).value
    }

    pub(super) fn expand_pattern(&mut self, parts: &[Part]) -> Value {
        if parts.is_empty() { Value::default() } else { self.whole_field("", parts).pattern() }
    }

    fn whole_field(&mut self, start: &str, parts: &[Part]) -> Field {
        let mut fields = Fields::new(Splitting::Off);
        let start = (!start.is_empty()).then(|| Piece::Bare(start.into()));
        self.pieces(&start.into_iter().chain(parts.iter().map(Piece::of)).collect::<Vec<_>>(), &mut fields);
        fields.current
    }

    fn pieces(&mut self, pieces: &[Piece], fields: &mut Fields) {
        for (number, piece) in pieces.iter().enumerate() {
            match piece {
                Piece::Bare(text) if number == 0 => self.tilde(text, fields),
                Piece::Bare(text) => fields.bare(text),
                Piece::Other(part) => self.part(part, false, fields),
            }
        }
    }

    fn tilde(&mut self, text: &str, fields: &mut Fields) {
        // Bash also expands it after the `=` of a word that looks like an assignment, as in `of=~/disk.img`.
        let start =
            text.split_once("=~").filter(|(name, _)| crate::shell::is_name(name)).map_or(0, |(name, _)| name.len() + 1);
        let Some(rest) = text[start..].strip_prefix('~') else { return fields.bare(text) };
        let (user, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let home = self.variable("HOME");
        let directory = match user {
            "" => home,
            "+" => self.variable("PWD"),
            "-" => self.variable("OLDPWD"),
            "root" => Some("/root".into()),
            _ => home.map(|home| home.directory_name().child(user)),
        };
        fields.bare(&text[..start]);
        fields.quoted(&directory.unwrap_or_else(Value::unknown));
        fields.bare(path);
    }

    pub(super) fn parts(&mut self, parts: &[Part], quoted: bool, fields: &mut Fields) {
        for (number, part) in parts.iter().enumerate() {
            match part {
                Part::Bare(text) if number == 0 => self.tilde(text, fields),
                _ => self.part(part, quoted, fields),
            }
        }
    }

    fn part(&mut self, part: &Part, quoted: bool, fields: &mut Fields) {
        let value = match part {
            Part::Bare(text) => return fields.bare(text),
            Part::Quoted(text) => {
                return if self.spend_on(text) {
                    fields.quoted(&Rc::clone(text).into())
                };
            }
            Part::DoubleQuoted(parts) if parts.is_empty() => return fields.quoted(&Value::default()),
            Part::DoubleQuoted(parts) => return self.nested(|machine| machine.parts(parts, true, fields)),
            Part::Parameter(parameter) => return self.nested(|machine| machine.parameter(parameter, quoted, fields)),
            Part::Substitution(body) => {
                let mut output =
                    self.capture(|machine| machine.subshell(|machine| machine.nested(|machine| machine.list(body))));
                output.truncate(output.trim_end_matches('\n').len());
                output
            }
            Part::Process { body, reads } => {
                let run = |machine: &mut Self| machine.subshell(|machine| machine.nested(|machine| machine.list(body)));
                let output = self
                    .capture(|machine| if *reads { machine.feed(Some(Value::unknown()), run) } else { run(machine) });
                return fields.quoted(&self.pipe_holding(output));
            }
            Part::Arithmetic(expression) => {
                self.arithmetic(expression);
                Value::unknown()
            }
            Part::Array(words) => Value::join(&self.expand(words), " "),
            Part::Unparsed(error) => {
                self.unparsed(error);
                Value::unknown()
            }
        };
        self.insert(&value, quoted, fields);
    }

    /// Adds the result of an expansion to the word being built.
    pub(super) fn insert(&mut self, value: &Value, quoted: bool, fields: &mut Fields) {
        if !self.spend_on(value) {
            return;
        }
        if quoted {
            return fields.quoted(value);
        }
        // Splitting looks at every character.
        if !self.spend(value.len() / 16) {
            return;
        }
        let separators = self.scope.variables.get("IFS").and_then(|values| values.first()).and_then(Value::known);
        let before = fields.done.len();
        fields.unquoted(value, separators.unwrap_or(" \t\n"));
        self.spend(fields.done.len() - before);
    }
}
