//! The programs that allowit knows, a domain to a file. The tests run each row's examples under each of its names.

mod agents;
mod archives;
mod builds;
mod clouds;
mod clusters;
mod code_hosts;
mod containers;
mod databases;
mod disks;
mod files;
mod frameworks;
mod git;
mod hosting;
mod infrastructure;
mod interpreters;
mod network;
mod releases;
mod secrets;
mod shared;
mod stores;
mod system;
mod tasks;
mod text;
mod wrappers;

pub use agents::{AGENT, ALLOWIT};

use super::command::{Index, Opt, Program, Role, Secret};

const TABLES: &[&[Program]] = &[
    text::PROGRAMS,
    files::PROGRAMS,
    git::PROGRAMS,
    wrappers::PROGRAMS,
    interpreters::PROGRAMS,
    tasks::PROGRAMS,
    builds::PROGRAMS,
    network::PROGRAMS,
    archives::PROGRAMS,
    system::PROGRAMS,
    containers::PROGRAMS,
    code_hosts::PROGRAMS,
    databases::PROGRAMS,
    frameworks::PROGRAMS,
    clouds::PROGRAMS,
    clusters::PROGRAMS,
    infrastructure::PROGRAMS,
    hosting::PROGRAMS,
    releases::PROGRAMS,
    stores::PROGRAMS,
    secrets::PROGRAMS,
    disks::PROGRAMS,
    agents::PROGRAMS,
];

static INDEX: Index = Index::of(TABLES);

pub fn programs() -> impl Iterator<Item = &'static Program> {
    TABLES.iter().copied().flatten()
}

/// `python3.12`, `mkfs.ext4` and `prettier@latest` are `python`, `mkfs` and `prettier`.
pub fn find(name: &str) -> Option<&'static Program> {
    let stem = name.split('@').next().unwrap_or(name);
    let stem = if stem.starts_with("mkfs.") {
        "mkfs"
    } else {
        stem.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
    };
    INDEX.find(name).or_else(|| if stem == name { None } else { INDEX.find(stem) })
}

/// A program's options that take a secret, each with the words of the subcommand that it belongs to.
pub fn secret_options(name: &str) -> Vec<(&'static str, &'static Opt, Secret)> {
    let secret = |(words, option): (_, &'static Opt)| match option.role {
        Role::Secret(secret) => Some((words, option, secret)),
        _ => None,
    };
    find(name).map(Program::declared).into_iter().flatten().filter_map(secret).collect()
}
