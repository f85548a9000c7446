//! Applying patches, and putting git's own content back over the work tree.

use super::{Args, worktree};
use crate::effects::machine::Machine;
use crate::effects::patch::{self, DiffOptions};
use crate::effects::programs::content;
use crate::effects::value::Value;

/// Prints content that git has stored, or the difference from it. Put back into the work tree, it undoes edits.
pub fn from_history(machine: &mut Machine, args: &Args) {
    let paths = args.operands().iter().filter(|path| machine.kind(path).is_some()).map(|path| machine.absolute(path));
    machine.memory.shown = paths.collect();
    let mut content = Value::unknown();
    content.taint.committed = true;
    machine.print(content);
}

/// Records the edits that are lost when `content` from git is unpacked or applied in reverse here.
pub fn put_back(machine: &mut Machine, content: &Value) {
    if content.taint.committed && !content.is_known() {
        let paths = machine.memory.shown.clone();
        worktree::discard(machine, &if paths.is_empty() { vec![".".into()] } else { paths }, false, false);
    }
}

pub fn apply(machine: &mut Machine, args: &Args) {
    let diff = content(machine, args.operands());
    let strip = Some(args.value("-p").and_then(|count| count.parse().ok()).unwrap_or(1));
    args.values("--directory").for_each(|directory| machine.enter(directory));
    if args.has("-R --reverse") {
        put_back(machine, &diff);
    }
    patch::apply_diff(machine, &diff, &DiffOptions { strip, reverse: args.has("-R --reverse"), file: None });
}
