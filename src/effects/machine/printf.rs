//! The `printf` builtin.

use super::Machine;
use crate::effects::value::Value;
use crate::shell::unescape;

pub fn printf(machine: &mut Machine, words: &[Value]) {
    let (variable, words) = match words {
        [option, name, rest @ ..] if &**option == "-v" => (Some(name), rest),
        [option, rest @ ..] if &**option == "--" => (None, rest),
        _ => (None, words),
    };
    let Some((format, mut values)) = words.split_first() else { return };
    let (pattern, mut text) = (unescape(format), format.with(""));
    while machine.spend_on(&pattern) {
        let (mut rest, before) = (pattern.as_str(), values.len());
        while let Some((literal, directive)) = rest.split_once('%') {
            text.push_str(literal);
            let length =
                directive.find(|c: char| c.is_ascii_alphabetic() || c == '%').map_or(directive.len(), |at| at + 1);
            rest = &directive[length..];
            let value = if directive.starts_with('%') {
                "%".into()
            } else {
                values.split_off_first().cloned().unwrap_or_default()
            };
            text.push(&match &directive[..length] {
                "%" | "s" | "d" | "q" => value,
                "b" => value.with(unescape(&value)),
                _ => value.obscured(),
            });
        }
        text.push_str(rest);
        if values.is_empty() || values.len() == before {
            break;
        }
    }
    match variable {
        Some(name) => machine.set_variable(name, text),
        None => machine.print(text),
    }
}
