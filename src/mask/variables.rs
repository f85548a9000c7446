//! Secrets that reach their place through a variable: as its default, or as what it was set to.

use std::collections::BTreeSet;

use super::literal::Literal;
use super::names_a_secret;
use crate::shell::Span;

/// The name in `$NAME` or `${NAME:-default}`, and where that default is if it is plain text.
fn parts<'s>(source: &'s str, expansion: &Span) -> Option<(&'s str, Option<Span>)> {
    let text = source[expansion.clone()].strip_prefix('$')?;
    let text = text.strip_circumfix('{', '}').unwrap_or(text);
    let (name, rest) = text.split_at(text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len()));
    let default = rest.trim_start_matches(':').strip_prefix(['-', '=']).filter(|default| !default.contains(['$', '`']));
    Some((name, default.map(|default| expansion.end - 1 - default.len()..expansion.end - 1)))
}

/// `carrying` are those of the `expansions` that stand where a secret goes.
pub fn secrets(source: &str, words: &[Literal], expansions: &[Span], carrying: &[Span]) -> Vec<Span> {
    let carriers: BTreeSet<_> = carrying.iter().filter_map(|span| Some(parts(source, span)?.0)).collect();
    let defaults = expansions.iter().filter_map(|span| parts(source, span));
    let mut found: Vec<_> = defaults
        .filter_map(|(name, default)| default.filter(|_| carriers.contains(name) || names_a_secret(name)))
        .collect();
    for word in words {
        if let Some((name, _)) =
            word.text().split_once('=').filter(|(name, _)| !name.is_empty() && carriers.contains(name))
        {
            found.extend(word.in_source(name.len() + 1..word.text().len()));
        }
    }
    found
}
