//! Shell patterns, and expanding them against the files as the call has left them so far.

use std::cell::Cell;

use super::{Machine, limits};
use crate::effects::detail::Depth;
use crate::effects::value::{HOLE, Value};
use crate::shell::Dialect;
use crate::workspace::files::{FileKind, TooMany};

type Class = (&'static str, fn(char) -> bool);

const CLASSES: [Class; 6] = [
    ("[:alpha:]", char::is_alphabetic),
    ("[:digit:]", char::is_numeric),
    ("[:alnum:]", char::is_alphanumeric),
    ("[:upper:]", char::is_uppercase),
    ("[:lower:]", char::is_lowercase),
    ("[:space:]", char::is_whitespace),
];

/// Whether a shell pattern matches all of `text`. One `@(…)` or `!(…)` is exact; other groups match anything.
pub fn matches(pattern: &str, text: &str) -> bool {
    let group = pattern.split_once('(').and_then(|(before, rest)| {
        let (choices, after) = rest.split_once(')')?;
        Some((before.strip_suffix(['@', '!', '?', '*', '+'])?, before.chars().last()?, choices, after))
    });
    let Some((before, kind, choices, after)) = group else { return matches_plain(pattern, text) };
    let after = if after.contains('(') { "*" } else { after };
    let with = |middle: &str| matches_plain(&[before, middle, after].concat(), text);
    match kind {
        '@' => choices.split('|').any(with),
        '!' => with("*") && !choices.split('|').any(with),
        _ => with("*"),
    }
}

fn matches_plain(mut pattern: &str, mut text: &str) -> bool {
    let mut last_star = None;
    loop {
        if let Some(rest) = pattern.strip_prefix('*') {
            pattern = rest;
            let Some(start) = next_start(pattern, text) else { return false };
            text = start;
            last_star = Some((pattern, text));
            continue;
        }
        let mut chars = text.chars();
        match (chars.next().and_then(|c| take(pattern, c)), last_star) {
            (Some(rest), _) => (pattern, text) = (rest, chars.as_str()),
            _ if pattern.is_empty() && text.is_empty() => return true,
            (None, Some((after_star, from))) if !from.is_empty() => {
                let Some(start) = next_start(after_star, &from[from.ceil_char_boundary(1)..]) else { return false };
                (pattern, text) = (after_star, start);
                last_star = Some((pattern, text));
            }
            _ => return false,
        }
    }
}

/// The text from the first place where what follows a `*` could match.
fn next_start<'t>(pattern: &str, text: &'t str) -> Option<&'t str> {
    let literal = pattern.as_bytes().split(|byte| matches!(byte, b'*' | b'?' | b'[' | b'\\')).next()?;
    let Some(first) = literal.first() else { return Some(if pattern.is_empty() { "" } else { text }) };
    let bytes = text.as_bytes();
    let start = (0..bytes.len()).find(|&at| bytes[at] == *first && bytes[at..].starts_with(literal))?;
    Some(&text[start..])
}

/// The rest of the pattern, if its first element matches `c`.
fn take(pattern: &str, c: char) -> Option<&str> {
    let mut chars = pattern.chars();
    let is_match = match chars.next()? {
        '?' => true,
        '\\' => chars.next() == Some(c),
        '[' if let Some((is_member, rest)) = bracket(chars.as_str(), c) => return is_member.then_some(rest),
        literal => literal == c,
    };
    is_match.then_some(chars.as_str())
}

fn bracket(set: &str, c: char) -> Option<(bool, &str)> {
    let members = set.strip_prefix(['!', '^']);
    let (mut rest, mut is_member) = (members.unwrap_or(set), false);
    loop {
        if let Some((name, test)) = CLASSES.iter().find(|(name, _)| rest.starts_with(name)) {
            (rest, is_member) = (&rest[name.len()..], is_member || test(c));
        } else {
            let mut chars = rest.trim_prefix('\\').chars();
            let low = chars.next()?;
            let is_range = chars.as_str().starts_with('-') && !chars.as_str().starts_with("-]");
            let high = if is_range { chars.nth(1)? } else { low };
            (rest, is_member) = (chars.as_str(), is_member || (low..=high).contains(&c));
        }
        if let Some(after) = rest.strip_prefix(']') {
            return Some((is_member != members.is_some(), after));
        }
    }
}

impl Machine<'_> {
    /// The paths that a pattern matches, spelled as the shell would spell them.
    pub fn glob(&mut self, pattern: &Value) -> Vec<Value> {
        if self.scope.options.dialect == Dialect::Zsh && pattern.contains('(') {
            return self.zsh_glob(pattern);
        }
        self.plain_glob(pattern)
    }

    /// A group at the end with no `|` in it holds qualifiers. Those that pick a kind of file are followed.
    fn zsh_glob(&mut self, pattern: &Value) -> Vec<Value> {
        let last = pattern.strip_suffix(')').and_then(|rest| rest.rsplit_once('('));
        let (start, qualifiers) = last.filter(|(_, group)| !group.contains('|')).unwrap_or((pattern, ""));
        let options = self.scope.options;
        self.scope.options.globs_hidden_files |= qualifiers.contains('D');
        let start = pattern.with(start.replace('(', "@(").replace("\\@(", "\\("));
        let mut found = self.plain_glob(&start);
        self.scope.options = options;
        if found.is_empty() && self.kind(&start).is_some() {
            found.push(start);
        }
        let kinds = [('.', FileKind::File), ('/', FileKind::Directory), ('@', FileKind::Link)];
        let is_plain = !qualifiers.contains(['^', ',', '-', ':']);
        for (_, kind) in kinds.into_iter().filter(|(mark, _)| is_plain && qualifiers.contains(*mark)) {
            found.retain(|path| self.kind(path).is_none_or(|own| own == kind));
        }
        found
    }

    fn plain_glob(&mut self, pattern: &Value) -> Vec<Value> {
        let has_wildcard =
            pattern.contains(['*', '?', '(']) || pattern.find('[').is_some_and(|open| pattern[open..].contains(']'));
        if self.depth == Depth::Patterns
            || !has_wildcard
            || !pattern.is_known()
            || pattern.len() > libc::PATH_MAX as usize
        {
            return Vec::new();
        }
        let fixed = &pattern[..pattern.find(['*', '?', '[', '(', '\\']).unwrap_or(0)];
        let fixed =
            if pattern[fixed.len()..].starts_with('(') { fixed.trim_end_matches(['@', '!', '+']) } else { fixed };
        let somewhere = pattern.with(format!("{}{fixed}{HOLE}", if fixed.is_empty() { "./" } else { "" }));
        if pattern.contains("**/") && self.depth < Depth::Listings {
            return vec![somewhere.needing(Depth::Listings)];
        }
        let mut found = vec![String::from(if pattern.starts_with('/') { "/" } else { "" })];
        let mut components = pattern.trim_start_matches('/').split('/').peekable();
        while let Some(component) = components.next() {
            let separator = if components.peek().is_some() { "/" } else { "" };
            match self.glob_component(found, component, separator) {
                Ok(next) => found = next,
                Err(TooMany) => return vec![somewhere],
            }
        }
        found.into_iter().map(|path| pattern.with(path)).collect()
    }

    fn glob_component(
        &mut self,
        mut directories: Vec<String>,
        component: &str,
        separator: &str,
    ) -> Result<Vec<String>, TooMany> {
        if !component.contains(['*', '?', '[', '(', '\\']) {
            let paths = directories.into_iter().map(|directory| directory + component + separator);
            return Ok(paths.filter(|path| self.kind(&path.as_str().into()).is_some()).collect());
        }
        // `**` goes down as it does in zsh, which is what agents' shells are on macOS.
        let descends = component == "**" && !separator.is_empty();
        let shows_hidden = component.starts_with('.') || self.scope.options.globs_hidden_files;
        let (mut found, cost) = (Vec::new(), component.len() / 64);
        directories.reverse();
        while let Some(directory) = directories.pop() {
            let (place, seen) = (Value::from(if directory.is_empty() { "." } else { &directory }), Cell::new(0));
            let path_if_matching = |name: &str| {
                seen.set(seen.get() + 1);
                let is_tried = seen.get() * cost < limits::STEPS && (shows_hidden || !name.starts_with('.'));
                (is_tried && matches(component, name)).then(|| [&directory, name, separator].concat())
            };
            let matching = self.entries_as(&place, path_if_matching)?;
            if !self.spend(seen.get() * cost) {
                break;
            }
            for (path, kind) in matching {
                match (descends, kind) {
                    (true, FileKind::Directory) => directories.push(path),
                    (false, FileKind::Directory | FileKind::Link) => found.push(path),
                    (false, _) if separator.is_empty() => found.push(path),
                    _ => {}
                }
            }
            found.extend(descends.then_some(directory));
        }
        Ok(found)
    }
}

#[cfg(test)]
mod tests {
    use super::matches;

    #[test]
    fn patterns_match_as_they_do_in_bash() {
        for (pattern, text) in [
            ("*.c?v", "é.csv"),
            ("[!a-c]x", "dx"),
            ("[]a]", "]"),
            ("[[:digit:]]*", "1a"),
            ("!(a|b).md", "c.md"),
            ("a\\*", "a*"),
            ("[", "["),
            ("*/ab/*.é", "x/a/ab/ab/y.é.é"),
            ("a**", "a"),
        ] {
            assert!(matches(pattern, text), "{pattern} {text}");
        }
        for (pattern, text) in [
            ("*.csv", "a.csvx"),
            ("[!a-c]x", "bx"),
            ("!(a|b).md", "a.md"),
            ("a\\*", "ab"),
            ("?", ""),
            ("*ab*c", "aabab"),
        ] {
            assert!(!matches(pattern, text), "{pattern} {text}");
        }
    }
}
