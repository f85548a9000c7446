//! The secrets in text whose language is not known: addresses, JSON, SQL, code, settings.
//!
//! It scans by hand because compiling regexes would cost more than the rest of a refusal.

use super::names_a_secret;
use crate::shell::Span;
use crate::text::listed;

const TOKEN_PREFIXES: &str = "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- sk- sk_live_ sk_test_ rk_live_ xoxb- \
    xoxp- xoxa- xapp- AKIA ASIA AIza ya29. npm_ pypi- hf_ dop_v1_ shpat_ SG. hvs. eyJ allowit_";
const SHORTEST_TOKEN: usize = 20;
const LONGEST_WORD: usize = 12;
/// No secret is longer, other than a key in PEM. It bounds the search for where one ends.
const LONGEST_VALUE: usize = 4096;
const QUOTES: [char; 2] = ['\'', '"'];

fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.')
}

/// Whether this could be the first word of an `Authorization` header, such as `Bearer` or `AWS4-HMAC-SHA256`.
pub fn is_scheme(word: &str) -> bool {
    word.len() <= 20 && word.starts_with(|c: char| c.is_ascii_alphabetic()) && word.chars().all(is_name_character)
}

pub fn secrets(text: &str) -> Vec<Span> {
    let (mut found, mut at, mut is_identifying) = (Vec::new(), 0, false);
    while let Some(skipped) = text[at..].find(is_name_character) {
        let start = at + skipped;
        at = text[start..].find(|c| !is_name_character(c)).map_or(text.len(), |length| start + length);
        let name = &text[start..at];
        let after = &text[at..text.floor_char_boundary(at + LONGEST_VALUE)];
        is_identifying |= name.eq_ignore_ascii_case("identified");
        let secret = if is_token(name) {
            found.push(start..at);
            continue;
        } else if name == "-----BEGIN" {
            private_key(&text[at..])
        } else if after.starts_with("://") {
            in_address(name, after)
        } else if is_identifying && name.eq_ignore_ascii_case("by") {
            after_keyword(after)
        } else {
            after_name(&text[..start], name, after)
        };
        if let Some(secret) = secret {
            found.push(at + secret.start..at + secret.end);
            at += secret.end;
        }
    }
    found
}

fn is_token(word: &str) -> bool {
    is_random(word) && TOKEN_PREFIXES.split_ascii_whitespace().any(|prefix| word.starts_with(prefix))
}

fn is_random(word: &str) -> bool {
    word.len() >= SHORTEST_TOKEN
        && !word.contains('/')
        && word.contains(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase())
        // A name such as `sk-prod-backups-2024` is made of short lower-case words.
        && word.split(['-', '_', '.']).any(|part| part.len() > LONGEST_WORD || part.contains(|c: char| c.is_ascii_uppercase()))
}

/// The lines of base 64 after `-----BEGIN`.
fn private_key(after: &str) -> Option<Span> {
    let start = after[..after.floor_char_boundary(60)].find("-----")? + "-----".len();
    let body = &after[start..];
    let length = body.find(|c: char| !c.is_ascii_alphanumeric() && !"+/=\\\r\n".contains(c)).unwrap_or(body.len());
    Some(start..start + length)
}

/// The password in `://user:password@host`, or on the web a token that stands alone there.
fn in_address(scheme: &str, after: &str) -> Option<Span> {
    let start = "://".len();
    let address = after[start..].split(|c: char| c.is_whitespace() || QUOTES.contains(&c)).next()?;
    let authority = address.split('/').next()?;
    // A password may hold a slash, but then what follows the colon is not a port.
    let has_password = authority.split_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_err());
    let end = authority.rfind('@').or(if has_password { address.rfind('@') } else { None })?;
    match address[..end].split_once(':') {
        Some((user, "" | "x-oauth-basic")) => Some(start..start + user.len()),
        Some((user, _)) => Some(start + user.len() + 1..start + end),
        None => scheme.starts_with("http").then_some(start..start + end),
    }
}

/// SQL's `PASSWORD 'secret'`.
fn after_keyword(after: &str) -> Option<Span> {
    let value = after.strip_prefix(' ')?.trim_start();
    quoted(value).map(|span| shifted(span, after.len() - value.len()))
}

fn after_name(before: &str, name: &str, after: &str) -> Option<Span> {
    if name.eq_ignore_ascii_case("bearer") && after.starts_with(' ') {
        return bare(&after[1..], &[]).filter(|span| span.len() >= 8).map(|span| shifted(span, 1));
    }
    if name.eq_ignore_ascii_case("password") && after.starts_with(" '") {
        return after_keyword(after);
    }
    if let Some(value) = after.strip_prefix(" is ").filter(|_| names_a_secret(name)) {
        let span = quoted(value).or_else(|| bare(value, &[',']).filter(|span| !is_word(&value[span.clone()])))?;
        return Some(shifted(span, " is ".len()));
    }
    // In a query, a `key` is a credential unless it looks like a name.
    if before.ends_with(['?', '&']) && name == "key" {
        let value = after.strip_prefix('=')?;
        return bare(value, &['&', '#']).filter(|span| is_random(&value[span.clone()])).map(|span| shifted(span, 1));
    }
    let signed = after.trim_start_matches(['\'', '"', '\\', ']', ' ']);
    let spaced = ["=>", ":=", "=", ":"].iter().find_map(|sign| signed.strip_prefix(sign))?;
    let mut value = spaced.trim_start_matches(' ');
    if name.starts_with("--") || before.ends_with('/') || value.starts_with(['=', ':']) || !names_a_secret(name) {
        return None;
    }
    let is_header = name.to_ascii_lowercase().ends_with("authorization");
    if is_header && let Some((_, rest)) = value.split_once(' ').filter(|(scheme, _)| is_scheme(scheme)) {
        value = rest;
    }
    let is_assignment = after.starts_with('=') && spaced == value;
    // `secret:name` is more often part of a name, as in an ARN, than a setting.
    let is_setting = after.starts_with(": ") || (after.starts_with(':') && (is_header || name.starts_with("X-")));
    let is_sentence = value.split_once(' ').is_some_and(|(first, _)| is_word(first) && first.len() <= 5);
    let is_setting = is_setting && (is_header || !is_sentence);
    let ends: &[char] = match before.trim_end_matches(' ').chars().last() {
        Some('?' | '&') => &['&', '#'],
        Some('(' | ',' | '{') => &[',', ')', '}'],
        _ => &[],
    };
    let span = quoted(value).or_else(|| if is_assignment || is_setting { bare(value, ends) } else { None })?;
    Some(shifted(span, after.len() - value.len()))
}

fn quoted(value: &str) -> Option<Span> {
    let opened = value.trim_start_matches('\\');
    let quote = opened.chars().next().filter(|c| QUOTES.contains(c))?;
    let (closing, start) = (&value[..=value.len() - opened.len()], value.len() - opened.len() + 1);
    let ends = value[start..].match_indices(closing).map(|(at, _)| start + at);
    let end = ends.into_iter().find(|&at| closing.len() > 1 || !value[..at].ends_with('\\'))?;
    let inside = &value[start..end];
    let runs = quote == '"' && (inside.contains("$(") || inside.contains('`') || is_variable(inside));
    (!runs && !inside.contains('\n')).then_some(start..end)
}

/// A value with no quotes. It ends at a space, or at anything that a shell would run.
fn bare(value: &str, ends: &[char]) -> Option<Span> {
    let word = value.split(|c: char| c.is_whitespace() || "'\"`;|<>".contains(c) || ends.contains(&c)).next()?;
    let word = word.split("&&").next()?.split("$(").next()?;
    let is_call = word.ends_with(['(', '[']) || word.ends_with("()");
    (!word.is_empty() && !is_call && !is_variable(word) && !listed("true false null None", word))
        .then_some(0..word.len())
}

fn is_word(text: &str) -> bool {
    text.trim_end_matches('.').chars().all(|c| c.is_ascii_lowercase())
}

fn is_variable(text: &str) -> bool {
    let name = text.strip_prefix('$').unwrap_or_default().trim_matches(['{', '}']);
    !name.is_empty() && name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
}

fn shifted(span: Span, by: usize) -> Span {
    span.start + by..span.end + by
}
