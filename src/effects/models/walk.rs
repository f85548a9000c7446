//! Going through a tree as a program would, once something depends on what it finds.

use crate::effects::machine::Machine;
use crate::effects::value::{Depth, HOLE, Value};
use crate::workspace::files::{FileKind, MAX_FILES};

/// Stands for a listing or a search until something turns out to depend on it.
pub(super) fn deferred(source: &Value) -> Value {
    source.with(format!("{HOLE}\n")).needing(Depth::Listings)
}

pub(super) struct Found {
    pub path: Value,
    pub kind: FileKind,
    pub depth: usize,
}

/// Visits `start` and what is below it, entering a directory if `visit` says so.
///
/// If it cannot be listed, or not yet, the result stands for whatever is there.
pub(super) fn walk(
    machine: &mut Machine,
    start: &Value,
    mut visit: impl FnMut(&mut Machine, &Found) -> bool,
) -> Option<Value> {
    let somewhere = start.child(&HOLE.to_string());
    let kind = match (machine.place(start), machine.kind(start)) {
        (None, _) => return Some(somewhere),
        (Some(path), None) => {
            return (machine.depth == Depth::Patterns || machine.workspace.is_system(&path)).then_some(somewhere);
        }
        (_, Some(FileKind::Directory)) if machine.depth < Depth::Listings => {
            return Some(somewhere.needing(Depth::Listings));
        }
        (_, Some(kind)) => kind,
    };
    let (mut waiting, mut seen) = (vec![Found { path: start.clone(), kind, depth: 0 }], 0);
    while let Some(found) = waiting.pop() {
        if visit(machine, &found) && found.kind == FileKind::Directory {
            if found.depth > 0 && machine.passes_over(&found.path) {
                continue;
            }
            let entries = machine.entries_as(&found.path, |name| Some(found.path.child(name)));
            let Some(entries) = entries.ok().filter(|_| seen < 2 * MAX_FILES) else { return Some(somewhere) };
            seen += entries.len();
            waiting.extend(entries.into_iter().rev().map(|(path, kind)| Found { path, kind, depth: found.depth + 1 }));
        }
    }
    None
}
