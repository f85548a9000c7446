//! `$name` and `${name…}`.

use super::expand::Fields;
use super::modifiers::subscripted;
use super::{Machine, glob};
use crate::effects::value::{HOLE, UNSET, Value};
use crate::shell::{Dialect, Parameter};

/// Trimming tries a pattern at every position, so on longer text the result is taken as unknown.
const MAX_TRIMMED: usize = 1024;

impl Machine<'_> {
    pub(super) fn parameter(&mut self, parameter: &Parameter, quoted: bool, fields: &mut Fields) {
        let Parameter { prefix, name, index, operator, operand, modifiers } = parameter;
        if operator.ends_with('?') {
            self.guard_variable(name);
        }
        let is_zsh = self.scope.options.dialect == Dialect::Zsh;
        let mut index = index.as_ref().map(|index| self.expand_whole(index));
        // In zsh an array's name stands for all of it.
        if is_zsh && index.is_none() && self.elements(name).is_some_and(|elements| elements.len() > 1) {
            index = Some(if quoted { "*" } else { "@" }.into());
        }
        let values = self.look_up(name, index.as_deref());
        let first = values.as_ref().and_then(|values| values.first());
        let is_set = first.is_some_and(|value| !operator.starts_with(':') || !value.is_empty());
        let values = match (prefix, operator.trim_start_matches(':'), &values) {
            (None, "-" | "=", _) if !is_set => {
                if operator.ends_with('=') {
                    let default = self.expand_whole(operand);
                    self.set_variable(name, default);
                }
                return self.parts(operand, quoted, fields);
            }
            (None, "+", Some(_)) if is_set => return self.parts(operand, quoted, fields),
            (None, "+", Some(_)) => vec![Value::default()],
            (None, "" | "%" | "%%" | "#" | "##", None) => vec![self.missing_variable(name)],
            (Some(b'#' | b'('), ..) | (None, "+", None) | (_, _, None) => vec![Value::unknown()],
            (Some(b'=' | b'~'), _, Some(values)) => values.clone(),
            (Some(b'!'), _, Some(values)) if matches!(index.as_deref(), Some("@" | "*")) => indices(values),
            (Some(_), _, Some(_)) => vec![first.and_then(|name| self.variable(name)).unwrap_or_else(Value::unknown)],
            (None, _, Some(values)) => values.clone(),
        };
        let pattern = self.expand_pattern(operand);
        let is_range = is_zsh && !quoted && index.as_ref().is_some_and(|index| index.contains([',', '*']));
        let is_list = name == "@" || index.as_deref() == Some("@") || is_range;
        let values = match pattern.trim().parse::<usize>() {
            Ok(skip) if *operator == ":" && is_list => {
                values.into_iter().skip(skip.saturating_sub(usize::from(name == "@"))).collect()
            }
            _ => values.iter().map(|value| self.operate(value, operator, &pattern)).collect::<Vec<_>>(),
        };
        let values: Vec<_> = values.into_iter().map(|value| self.modified(value, modifiers)).collect();
        let is_whole = is_zsh && !self.scope.options.splits_words && !matches!(prefix, Some(b'=' | b'~'));
        if is_whole && !quoted && values.iter().all(|value| value.is_empty()) {
            return;
        }
        let quoted = quoted || is_whole;
        if !is_list {
            return self.insert(&Value::join(&values, " "), quoted, fields);
        }
        for (number, value) in values.iter().enumerate() {
            if number > 0 {
                fields.end();
            }
            self.insert(value, quoted, fields);
        }
    }

    /// The values that a name and index select, or `None` if nothing is known of them.
    fn look_up(&mut self, name: &str, index: Option<&str>) -> Option<Vec<Value>> {
        let arguments = Some(&self.scope.arguments).filter(|arguments| !arguments.is_empty());
        let values: Vec<_> = match (name, name.parse::<usize>(), index) {
            ("@" | "*", ..) => arguments?[1..].to_vec(),
            ("#", ..) => vec![(arguments?.len() - 1).to_string().into()],
            (_, Ok(position), _) => arguments?.get(position).cloned().into_iter().collect(),
            (_, _, Some("@" | "*")) => self.elements(name)?.to_vec(),
            (_, _, index) => {
                let elements = self.elements(name)?;
                if self.scope.options.dialect == Dialect::Zsh
                    && let Some(index) = index
                {
                    return Some(subscripted(&elements, index));
                }
                // An index is arithmetic, in which a variable needs no `$`.
                let named = index.and_then(|name| self.assigned(name));
                match named.as_deref().or(index).map_or(Ok(0), str::parse::<usize>) {
                    Ok(position) if !elements.first().is_some_and(|first| first.taint.is_choice) || index.is_none() => {
                        elements.get(position).cloned().into_iter().collect()
                    }
                    _ => vec![Value::any_of(&elements)],
                }
            }
        };
        self.spend(values.len() / 8).then_some(values)
    }

    fn operate(&mut self, value: &Value, operator: &str, operand: &Value) -> Value {
        if matches!(operator, "" | "-" | ":-" | "=" | ":=" | "?" | ":?") {
            return value.clone();
        }
        // A few characters of a credential, shown to tell which one it is, give nothing away.
        let length = operand.rsplit(':').next().and_then(|length| length.trim().parse::<i32>().ok());
        if operator == ":" && length.is_some_and(|length| length.abs() <= 12 && (length < 0 || operand.contains(':'))) {
            return value.obscured().without_credentials();
        }
        if value.contains(UNSET) && operator.starts_with(['%', '#']) {
            return value.clone();
        }
        let is_workable = value.is_known()
            && operand.is_known()
            && value.len() <= MAX_TRIMMED
            && !(value.taint.is_choice && value.contains('\n'));
        if !is_workable || !self.spend(value.len() * operand.len() / 64) {
            // Trimming the end leaves the start as it was.
            let start = value.split(HOLE).next().filter(|_| operator.starts_with('%') && !value.is_known());
            return value.with(format!("{}{HOLE}", start.unwrap_or_default()));
        }
        let mut cuts = value.char_indices().map(|(at, _)| at).chain([value.len()]);
        let (is_start, is_end) =
            (|at: &usize| glob::matches(operand, &value[..*at]), |at: &usize| glob::matches(operand, &value[*at..]));
        let (from, to) = operand.split_once('/').unwrap_or((operand, ""));
        let is_literal = !from.is_empty() && !operand.contains(['*', '?', '[', '\\']);
        value.with(match operator {
            "#" => value[cuts.find(is_start).unwrap_or(0)..].to_owned(),
            "##" => value[cuts.rfind(is_start).unwrap_or(0)..].to_owned(),
            "%" => value[..cuts.rfind(is_end).unwrap_or(value.len())].to_owned(),
            "%%" => value[..cuts.find(is_end).unwrap_or(value.len())].to_owned(),
            "/" if is_literal => value.replacen(from, to, 1),
            "//" if is_literal && to.len() <= MAX_TRIMMED => value.replace(from, to),
            "^^" => value.to_uppercase(),
            ",," => value.to_lowercase(),
            _ => HOLE.into(),
        })
    }
}

/// What `${!array[@]}` gives. Keys are not tracked, and an unknown element may be any number of them.
fn indices(elements: &[Value]) -> Vec<Value> {
    match elements.iter().find(|element| element.taint.is_choice || !element.is_known()) {
        Some(unknown) => vec![Value::unknown().needing_as(&unknown.taint)],
        None => (0..elements.len()).map(|index| index.to_string().into()).collect(),
    }
}
