//! Going through a tree as a program would, once something depends on what it finds.

use crate::effects::detail::Depth;
use crate::effects::machine::Machine;
use crate::effects::value::{HOLE, Value};
use crate::workspace::files::{FileKind, MAX_FILES};
use crate::workspace::has_cache_name;

/// Going through this many entries costs about as much as asking git whether they hold any work.
const SMALL_CACHE: usize = 1000;

/// Stands for a listing or a search until something turns out to depend on it.
pub(super) fn deferred(source: &Value) -> Value {
    source.with(format!("{HOLE}\n")).needing(Depth::Listings)
}

pub(super) struct Found {
    pub path: Value,
    pub kind: FileKind,
    pub depth: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// What is found is deleted, and nothing else comes of it. So a large cache need not be walked.
    Deleting,
    Any,
}

/// The cache that a walk is in. It is done with one before it enters the next.
#[derive(Default)]
struct Caches {
    current: Value,
    seen: usize,
    is_left_out: Option<bool>,
}

impl Caches {
    fn leaves_out(&mut self, machine: &mut Machine, cache: &Value) -> bool {
        if self.current != *cache {
            *self = Self { current: cache.clone(), ..Self::default() };
        }
        self.seen > SMALL_CACHE && *self.is_left_out.get_or_insert_with(|| machine.passes_over(cache))
    }
}

/// Visits `start` and what is below it, entering a directory if `visit` says so.
///
/// If it cannot be listed, or not yet, the result stands for whatever is there.
pub(super) fn walk(
    machine: &mut Machine,
    start: &Value,
    purpose: Purpose,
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
    let (mut waiting, mut seen) = (vec![(Found { path: start.clone(), kind, depth: 0 }, None)], 0);
    let mut caches = Caches::default();
    while let Some((found, cache)) = waiting.pop() {
        if !visit(machine, &found) || found.kind != FileKind::Directory {
            continue;
        }
        let is_cache = || purpose == Purpose::Deleting && has_cache_name(found.path.base_name().as_ref());
        let cache: Option<Value> = cache.or_else(|| is_cache().then(|| found.path.clone()));
        if cache.as_ref().is_some_and(|cache| caches.leaves_out(machine, cache)) {
            continue;
        }
        let entries = machine.entries_as(&found.path, |name| Some(found.path.child(name)));
        let Some(entries) = entries.ok().filter(|_| seen < 2 * MAX_FILES) else { return Some(somewhere) };
        seen += entries.len();
        caches.seen += entries.len();
        let below = |(path, kind)| (Found { path, kind, depth: found.depth + 1 }, cache.clone());
        waiting.extend(entries.into_iter().rev().map(below));
    }
    None
}
