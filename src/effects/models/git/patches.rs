//! Showing what git has stored, applying patches, and putting git's own content back over the work tree.

use super::top_level;
use super::worktree::{Discard, discard};
use crate::effects::command::{Args, dry_run, options, switch, value};
use crate::effects::machine::Machine;
use crate::effects::models::patch::{self, DiffOptions};
use crate::effects::value::{Source, Value};
use crate::workspace::files::FileKind;

options!(APPLY {
    STRIP = value("-p");
    REVERSE = switch("-R --reverse");
    DIRECTORY = value("--directory");
} and value("--exclude --include"), dry_run("--check --stat --numstat --summary --cached"),
    switch("-3 -v -q --3way --index --reject --ignore-whitespace"));

/// The file in `REVISION:PATH`, which starts at the top of the work tree unless it starts with a dot.
fn stored_file(machine: &Machine, operand: &Value) -> Option<Value> {
    let path = operand.split_once(':')?.1.trim_start_matches(|c: char| c.is_ascii_digit() || c == ':');
    if path.starts_with("./") || path.starts_with("../") {
        Some(operand.with(path))
    } else {
        Some(top_level(machine).pop()?.child(path))
    }
}

/// Prints content that git has stored, or the difference from it. Put back into the work tree, it undoes edits.
pub fn from_history(machine: &mut Machine, args: &Args) {
    let paths = args.operands().iter().filter(|path| machine.kind(path).is_some()).map(|path| machine.absolute(path));
    machine.memory.shown = paths.collect();
    let mut content = Value::unknown();
    for operand in args.operands() {
        match stored_file(machine, operand) {
            Some(file) => content
                .taint
                .add(&machine.read(&file).obscured().without(|source| matches!(source, Source::Plain(_))).taint),
            None if machine.kind(operand) == Some(FileKind::File) => drop(machine.read(operand)),
            None => {}
        }
    }
    content.taint.committed = true;
    machine.print(content);
}

/// Records the edits that are lost when `content` from git is unpacked or applied in reverse here.
pub fn put_back(machine: &mut Machine, content: &Value) {
    if content.taint.committed && !content.is_known() {
        let paths = machine.memory.shown.clone();
        discard(machine, &if paths.is_empty() { vec![".".into()] } else { paths }, Discard::All);
    }
}

pub fn apply(machine: &mut Machine, args: &Args) {
    let diff = machine.content(args.operands());
    let strip = Some(args.value(STRIP).and_then(|count| count.parse().ok()).unwrap_or(1));
    if let Some(directory) = args.value(DIRECTORY) {
        machine.enter(directory);
    }
    if args.has(REVERSE) {
        put_back(machine, &diff);
    }
    patch::apply_diff(machine, &diff, &DiffOptions { strip, reverse: args.has(REVERSE), file: None });
}
