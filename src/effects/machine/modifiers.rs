//! Zsh's subscripts, and its modifiers of paths, as in `$files[1]` and `$file:h`.

use super::Machine;
use crate::effects::value::Value;
use crate::workspace::normalised;

/// Elements count from 1, or from the end. A subscript of plain text picks characters, which is not worked out.
pub fn subscripted(elements: &[Value], index: &str) -> Vec<Value> {
    let position = |number: &str| {
        let number: isize = number.trim().parse().ok()?;
        if number < 0 { elements.len().checked_add_signed(number + 1) } else { Some(number.unsigned_abs()) }
    };
    let (from, to) = index.split_once(',').unwrap_or((index, index));
    match position(from).zip(position(to)) {
        Some((from, to)) if !elements.iter().any(|element| element.taint.is_choice) => {
            elements.iter().take(to).skip(from.saturating_sub(1)).cloned().collect()
        }
        _ => vec![Value::any_of(elements)],
    }
}

impl Machine<'_> {
    pub(super) fn modified(&self, value: Value, modifiers: &str) -> Value {
        modifiers.chars().fold(value, |value, modifier| {
            let dot = value.rfind('.').filter(|dot| !value[*dot..].contains('/'));
            match modifier {
                'h' => value.directory_name(),
                _ if !value.is_known() => value.obscured(),
                't' => value.with(value.base_name()),
                'r' => value.with(&value[..dot.unwrap_or(value.len())]),
                'e' => value.with(dot.map_or("", |dot| &value[dot + 1..])),
                'a' => Value::from(normalised((*self.absolute(&value)).as_ref()).as_path()),
                'A' | 'P' => self.place(&value).map_or_else(Value::unknown, |real| real.as_path().into()),
                'l' => value.with(value.to_lowercase()),
                'u' => value.with(value.to_uppercase()),
                _ => value.obscured(),
            }
        })
    }
}
