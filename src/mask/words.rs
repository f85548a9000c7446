//! The secrets among one command's words: after a telling name, or after a short option of a program known to take one.

use super::names_a_secret;
use crate::effects::{Arity, Opt, Secret, secret_options};
use crate::shell::Span;
use crate::text::{listed, wildcard};

/// The short options of curl that take no value, and so may stand in front of one that does, as in `-su`.
const SWITCHES: &str = "sSfkLvigG";
/// For these, a telling option takes no value, or takes a secret's name.
const NOT_SECRET: [(&str, &str); 2] = [
    ("psql pg_dump pg_dumpall pg_restore dropdb createdb mysql mysqldump mysqladmin mariadb", "--password"),
    ("gcloud docker podman kubectl oc az gh fly flyctl modal", "--secret"),
];
/// A program's name among the words of these is a file's, unless `-exec` runs it.
const TAKE_FILES: &str = "find rm ls mkdir cp mv grep rg git tar chown systemctl";
/// A program's name after these is a user's or a container's.
const TAKE_NAMES: &str = "-u --user --name -n --namespace -c --container -h --host";
/// A wrapper may come before the program, but not this many words.
const MAX_PROGRAM_AT: usize = 100;
const SECRET_INPUT: &str = "--password-stdin --with-token --token-stdin chpasswd";

fn program(word: &str) -> &str {
    word.rsplit('/').next().unwrap_or(word)
}

/// Each secret, as the number of its word and a span in that word.
pub fn secrets(words: &[&str]) -> Vec<(usize, Span)> {
    let mut found: Vec<_> = (0..words.len()).filter_map(|at| after_name(words, at)).collect();
    // `printf 'PASSWORD=%s' secret`
    if let ["printf", format, values @ ..] = words
        && super::prose::secrets(format).into_iter().any(|span| format[span].contains("%s"))
    {
        found.extend(values.iter().enumerate().map(|(number, value)| (number + 2, 0..value.len())));
    }
    let takes_files = words.first().is_some_and(|first| listed(TAKE_FILES, program(first)));
    let is_run = |at: usize| match at.checked_sub(1).map(|before| words[before]) {
        Some(before) if takes_files => before.starts_with("-exec"),
        before => !before.is_some_and(|before| listed(TAKE_NAMES, before)),
    };
    for start in (0..words.len().min(MAX_PROGRAM_AT)).filter(|&at| is_run(at)) {
        // The options of `sshpass` end where its command starts, and `ssh -p` takes a port.
        let end = if program(words[start]) == "sshpass" { words.len().min(start + 2) } else { words.len() };
        for (subcommand, option, secret) in secret_options(program(words[start])) {
            let is_given = |glob| glob == "**" || words[start..].iter().any(|word| wildcard(glob, word));
            if subcommand.split_ascii_whitespace().all(is_given) {
                found.extend((start + 1..end).filter_map(|at| after_option(words, at, option, secret)));
            }
        }
    }
    found
}

/// Whether the word after this option says what is acted on, however much it looks like a secret.
pub fn names_its_subject(option: &str) -> bool {
    listed("-l --selector --filter --prefix", option) || (option.starts_with("--") && option.ends_with("-id"))
}

pub fn takes_secret_as_input(words: &[&str]) -> bool {
    words.iter().any(|word| listed(SECRET_INPUT, word))
        || words.starts_with(&["sudo", "-S"])
        || words.windows(2).any(|pair| matches!(pair, ["secret", "set" | "put"]))
}

fn after_option(words: &[&str], at: usize, declared: &Opt, takes: Secret) -> Option<(usize, Span)> {
    let word = words[at];
    let attached = declared.names.split(' ').find_map(|option| {
        if option.len() > 2 {
            return word.strip_prefix(option).filter(|rest| rest.is_empty() || rest.starts_with('='));
        }
        let letters = word.strip_prefix('-')?;
        let letters =
            if takes == Secret::Login { letters.trim_start_matches(|c| SWITCHES.contains(c)) } else { letters };
        letters.strip_prefix(&option[1..])
    })?;
    let (number, value) = match attached {
        "" if declared.arity == Arity::Attached => return None,
        "" => (at + 1, *words.get(at + 1).filter(|next| !next.starts_with('-'))?),
        _ => (at, attached),
    };
    let secret = match value.split_once(':') {
        // An API key often stands where the user's name would.
        Some((key, "")) if takes == Secret::Login => {
            return Some((number, end_of(words[number], value).start..key.len()));
        }
        Some((_, password)) if takes == Secret::Login => password,
        _ => value,
    };
    Some((number, end_of(words[number], secret)))
}

/// `NAME=secret`, `--name secret`, `Name: secret` and `set name secret`.
fn after_name(words: &[&str], at: usize) -> Option<(usize, Span)> {
    let (word, before) = (words[at], at.checked_sub(1).map_or("", |before| words[before]));
    if names_its_subject(before) {
        return None;
    }
    let is_telling = |name: &str| {
        let is_excepted = |(programs, option): &(&str, &str)| {
            *option == name
                && (name == word || name == "--secret")
                && words[..at].iter().take(20).any(|word| listed(programs, program(word)))
        };
        names_a_secret(name) && !NOT_SECRET.iter().any(is_excepted)
    };
    let is_code = before.starts_with('-') && before.ends_with('c') || listed("eval ssh", words[0]);
    let is_header = before == "--header" || (before.starts_with('-') && before.ends_with('H'));
    let header = word.strip_prefix("--header=").or(word.strip_prefix("-H")).or(is_header.then_some(word));
    if let Some((name, value)) = header.and_then(|header| header.split_once(':')) {
        let value = value.trim_start();
        let credentials = value.split_once(' ').filter(|(scheme, _)| super::prose::is_scheme(scheme));
        return names_a_secret(name).then(|| (at, end_of(word, credentials.map_or(value, |(_, rest)| rest))));
    }
    // The name may be the second of two, as in `--env=TOKEN=x`.
    let mut rest = word;
    while let Some((name, value)) = rest.split_once('=').filter(|(name, _)| is_name(name) && !is_code) {
        if is_telling(name) {
            return (!listed("true false", value)).then(|| (at, end_of(word, value)));
        }
        rest = if name.starts_with('-') { value } else { "" };
    }
    let is_setting = listed("set config", before) && word.contains(['_', '.', '-']);
    let names_next = (word.starts_with("--") || is_setting || is_long_with_one_dash(word)) && !word.contains('=');
    let next = words.get(at + 1).filter(|next| !next.starts_with('-'))?;
    let follows = (names_next && is_telling(word)) || (word.eq_ignore_ascii_case("auth") && before.ends_with("-cli"));
    follows.then(|| (at + 1, 0..next.len()))
}

fn is_name(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c))
}

/// `-password`, as Go's and Java's tools write it.
fn is_long_with_one_dash(word: &str) -> bool {
    word.strip_prefix('-').is_some_and(|name| listed("password token storepass keypass", name))
}

fn end_of(word: &str, tail: &str) -> Span {
    word.len() - tail.len()..word.len()
}
