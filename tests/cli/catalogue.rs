//! The catalogue's rows, held against their own examples and against the programs' help.

use std::collections::BTreeSet;

use allowit::effects::{Arity, Example, Program, programs};
use regex::Regex;

use crate::world::{Reply, World};

/// These print their help and do nothing else when they are asked for it.
const SAFE_TO_ASK: &str = "rm cp mv ln mkdir rmdir install touch tee chmod chown shred truncate head tail cat grep \
    sed wc sort shuf uniq cut diff base64 ls realpath readlink seq mktemp tar gzip xz zstd rsync curl wget xargs env \
    timeout nice ionice flock stdbuf setsid watch make patch jq rg pgrep pkill cmp sha256sum psql mysql pg_dump";

/// To these, an option in first place is an operand, or makes their examples invalid.
const TAKE_NO_OPTIONS: &str = "echo print kill test yes seq find dd time basename which apply_patch cargo tar";

fn spelled(example: &Example, name: &str) -> String {
    let is_place = |at: usize| example.command[at + 1..].chars().next().is_none_or(|next| " )".contains(next));
    match example.command.match_indices('@').any(|(at, _)| is_place(at)) {
        true => Regex::new(r"@( |\)|$)").unwrap().replace_all(example.command, format!("{name}$1")).into(),
        false => format!("{name} {}", example.command),
    }
}

fn names(row: &Program) -> impl Iterator<Item = &'static str> + use<> {
    row.names.split_ascii_whitespace()
}

/// The rules that stop a command.
fn stopping(world: &World, command: &str) -> Vec<String> {
    let result = world.cli(&["check", "--json", command]).json();
    let rules = result["rules"].as_array().unwrap().iter().map(|rule| rule.as_str().unwrap().to_owned());
    if result["verdict"] == "pass" || result["verdict"] == "flag" { Vec::new() } else { rules.collect() }
}

#[test]
fn no_name_is_in_two_rows_and_every_row_has_an_example() {
    let mut seen = BTreeSet::new();
    for row in programs() {
        assert!(!row.examples.is_empty(), "{}", row.names);
        for name in names(row) {
            assert!(seen.insert(name), "{name}");
        }
    }
}

#[test]
fn every_example_holds_under_every_name_of_its_row() {
    let (world, mut wrong) = (World::new(), Vec::new());
    for row in programs() {
        for (name, example) in names(row).flat_map(|name| row.examples.iter().map(move |example| (name, example))) {
            let command = spelled(example, name);
            let rules = stopping(&world, &command);
            if example.rule.map_or(!rules.is_empty(), |rule| !rules.iter().any(|found| found == rule)) {
                wrong.push(format!("{command}: {rules:?}, not {:?}", example.rule));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn an_option_that_is_not_listed_hides_nothing() {
    let (world, mut random, mut wrong) = (World::new(), fastrand::Rng::with_seed(13), Vec::new());
    for row in programs() {
        let name = names(row).next().unwrap();
        if allowit::text::listed(TAKE_NO_OPTIONS, name) {
            continue;
        }
        for example in row.examples.iter().filter(|example| example.rule.is_some()) {
            let mut inserted = String::new();
            for number in 0..random.usize(1..=3) {
                let value = random.choice(["", " 30", " some-value", "=30"]).unwrap();
                inserted += &format!(" --unheard-of-{number}{value}");
            }
            let command = spelled(example, &format!("{name}{inserted}"));
            if stopping(&world, &command).is_empty() {
                wrong.push(command);
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// How the line of a help text that introduces a long option says that it is used.
fn documented(help: &str, name: &str) -> Option<Arity> {
    let start =
        format!(r"(?m)^\s*(?:-[\w?](?: \S+)?,\s+|--[\w-]+,\s+)*{}(\[=|=| [A-Z<]{{2}}| <|  |,|$)", regex::escape(name));
    Some(match &Regex::new(&start).unwrap().captures(help)?[1] {
        "[=" => Arity::Attached,
        "," => return None,
        "  " | "" => Arity::Switch,
        _ => Arity::Value,
    })
}

#[test]
fn declared_arities_agree_with_the_help_of_installed_programs() {
    let (world, mut compared, mut wrong) = (World::new(), 0, Vec::new());
    for row in programs() {
        for name in names(row).filter(|name| allowit::text::listed(SAFE_TO_ASK, name)) {
            let asking = format!("{name} --help {} 2>&1", if name == "curl" { "all" } else { "" });
            let help = Reply::of(world.command("sh").args(["-c", &asking]), "").stdout;
            for (_, option) in row.declared().into_iter().filter(|(subcommand, _)| subcommand.is_empty()) {
                for long in option.names.split_ascii_whitespace().filter(|name| name.starts_with("--")) {
                    let Some(arity) = documented(&help, long) else { continue };
                    let takes_word = |arity| matches!(arity, Arity::Value | Arity::Pair);
                    compared += 1;
                    if takes_word(arity) != takes_word(option.arity) {
                        wrong.push(format!(
                            "{name} {long} is declared as {:?} and documented as {arity:?}",
                            option.arity
                        ));
                    }
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    // The BSD programs of a Mac have no long options.
    assert!(compared > 50 || cfg!(target_os = "macos"), "{compared}");
}
