//! What git would discard or overwrite in the work tree. That comes from git's own status.

use std::path::{Path, PathBuf};

use super::{pathspecs, repository};
use crate::effects::detail::Depth;
use crate::effects::machine::Machine;
use crate::effects::machine::memory::{Memory, Places, Saved};
use crate::effects::value::{HOLE, Value};
use crate::effects::{Extent, Hazard, Verb};
use crate::workspace::git::{Entry, Overlooked, Scope, State};
use crate::workspace::{Layout, Repository, files, normalised};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Discard {
    /// What is staged survives.
    WorkTree,
    /// It picks a side of each conflict, which is no loss.
    AllButConflicts,
    All,
}

/// Notes in `places` that git has taken this much of each path.
pub(super) fn save(machine: &mut Machine, places: fn(&mut Memory) -> &mut Places, paths: &[Value], level: Saved) {
    if !machine.is_sure() {
        return;
    }
    for path in paths.iter().filter_map(|path| machine.place(path)).collect::<Vec<_>>() {
        machine.memory.unstaged.retain(|file| !file.starts_with(&path));
        let saved = places(&mut machine.memory).entry(path).or_insert(level);
        *saved = level.max(*saved);
    }
}

/// Whether an earlier stash or commit in the call has put this entry away.
fn is_saved(memory: &Memory, entry: &Entry) -> bool {
    let needed = match entry.state {
        State::Untracked => Saved::Untracked,
        State::Ignored => Saved::Ignored,
        _ => Saved::Tracked,
    };
    let covers = |places: &Places| entry.path.ancestors().any(|place| places.get(place) >= Some(&needed));
    covers(&memory.stashed) || covers(&memory.in_chain.committed)
}

/// What is not clean under `paths`. If that cannot be told, `verb` is recorded for the paths themselves.
pub(super) fn unclean(machine: &mut Machine, paths: &[Value], verb: Verb) -> Vec<Entry> {
    for path in paths {
        machine.want(path);
    }
    let Some(cwd) = machine.local_cwd() else {
        if machine.host.is_none() && !machine.in_file {
            match machine.cwd().split(HOLE).next().map(Path::new) {
                Some(known) if known.is_absolute() && machine.workspace.is_scratch(known) => {}
                _ => machine.hazard(Hazard::UnknownTarget, machine.cwd().clone()),
            }
        }
        return Vec::new();
    };
    let Some(repository) = with_work(machine) else { return Vec::new() };
    // Git follows no link in a pathspec.
    let plain_place = |path: &Value| {
        let is_plain =
            |place: &PathBuf| !path.contains(['*', '?', '[', ':']) && *place == normalised(&cwd.join(&**path));
        machine.place(path).filter(is_plain)
    };
    let places: Option<Vec<_>> = paths.iter().map(plain_place).collect();
    let specs = pathspecs(paths);
    let scope =
        places.as_deref().filter(|places| !places.is_empty()).map_or(Scope::Pathspecs(&cwd, &specs), Scope::Paths);
    let git = &machine.workspace.git;
    let status = if machine.depth > Depth::Patterns { git.status(&repository, scope).ok() } else { None };
    let Some(mut entries) = status else {
        for place in places.unwrap_or_else(|| vec![cwd.to_path_buf()]) {
            machine.change_at(place, verb, Extent::Itself);
        }
        return Vec::new();
    };
    if verb == Verb::Discard {
        let overlooked = git.overlooked_edits(&repository, scope, Overlooked::AssumedUnchanged).unwrap_or_default();
        entries.extend(overlooked.into_iter().map(|path| Entry { path, state: State::Modified { staged: false } }));
    }
    for entry in entries.iter_mut().filter(|entry| machine.memory.unstaged.contains(&entry.path)) {
        let is_new = entry.state == State::Staged { new: true };
        entry.state = if is_new { State::Untracked } else { State::Modified { staged: false } };
    }
    entries.into_iter().filter(|entry| !is_saved(&machine.memory, entry)).collect()
}

/// The repository, if it has a work tree that matters.
fn with_work(machine: &Machine) -> Option<Repository> {
    repository(machine).filter(|found| found.layout != Layout::Bare && !machine.workspace.is_scratch(&found.root))
}

/// Whether `paths` take in a whole work tree that is not the session's own, and so name nothing in it.
pub(super) fn is_sweep(machine: &Machine, paths: &[Value]) -> bool {
    let Some(repository) = repository(machine) else { return false };
    let is_whole = |path: &Value| {
        matches!(&**path, "." | "./" | ":/" | "*") || machine.place(path).is_some_and(|path| path == repository.root)
    };
    (paths.is_empty() || paths.iter().any(is_whole)) && !machine.workspace.is_disposable(&repository)
}

pub(super) fn discard(machine: &mut Machine, paths: &[Value], how: Discard) {
    // Edits made earlier in this call are the agent's own, and git has not seen them.
    let (entries, is_swept) = (unclean(machine, paths, Verb::Discard), is_sweep(machine, paths));
    // A file that is both staged and edited has two versions, and only one of them can be compared.
    let single =
        entries.iter().filter(|entry| matches!(entry.state, State::Modified { staged: false } | State::Staged { .. }));
    let committed = machine.workspace.committed(single.map(|entry| entry.path.clone()).collect());
    for Entry { path, state } in entries.into_iter().filter(|entry| !committed.contains(&entry.path)) {
        match state {
            State::Conflicted if how != Discard::All => machine.change_at(path, Verb::Edit, Extent::Itself),
            State::Staged { .. } if how == Discard::WorkTree => {}
            State::Untracked | State::Ignored | State::Deleted => {}
            _ if path.is_dir() => {}
            _ if is_swept => machine.sweep(path, Verb::Discard, Extent::Itself),
            _ => machine.change_at(path, Verb::Discard, Extent::Itself),
        }
    }
}

/// Notes the files below `paths` whose staged content is then only in the work tree.
pub(super) fn unstage(machine: &mut Machine, paths: &[Value]) {
    let (Some(repository), Some(cwd)) = (with_work(machine), machine.local_cwd()) else { return };
    if machine.depth > Depth::Patterns {
        let entries = machine.workspace.git.status(&repository, Scope::Pathspecs(&cwd, &pathspecs(paths)));
        let staged = entries.into_iter().flatten().filter(|entry| matches!(entry.state, State::Staged { .. }));
        machine.memory.unstaged.extend(staged.map(|entry| entry.path));
    }
}

/// The files on disk that `HEAD` lacks and `revision` has, below `paths`.
fn in_the_way(machine: &Machine, revision: &Value, paths: &[Value]) -> Option<(Repository, Vec<PathBuf>)> {
    if machine.depth == Depth::Patterns || !revision.is_known() || revision.starts_with('-') || &**revision == "HEAD" {
        return None;
    }
    let (repository, cwd, git) = (with_work(machine)?, machine.local_cwd()?, &machine.workspace.git);
    let (commit, head) = (git.commit(&repository, revision).ok()??, git.head(&repository)?);
    let specs = pathspecs(paths);
    let scope = if paths.is_empty() { Scope::Paths(&[]) } else { Scope::Pathspecs(&cwd, &specs) };
    let mut added = git.differing(&repository, &["--diff-filter=A", &head, &commit], scope).ok()?;
    added.retain(|file| files::kind(file).is_some());
    Some((repository, added))
}

fn overwrite(machine: &mut Machine, files: Vec<PathBuf>, state: State) {
    for path in files {
        let entry = Entry { path, state };
        if !is_saved(&machine.memory, &entry) {
            machine.change_at(entry.path, Verb::Revert, Extent::Itself);
        }
    }
}

/// Told to go ahead, git writes a revision's files over untracked ones.
pub(super) fn overwrite_untracked(machine: &mut Machine, revision: &Value, paths: &[Value]) {
    if let Some((repository, mut files)) = in_the_way(machine, revision, paths) {
        let ignored = machine.workspace.git.ignored(&repository, &files).unwrap_or_default();
        files.retain(|file| !ignored.contains(file));
        overwrite(machine, files, State::Untracked);
        overwrite(machine, ignored, State::Ignored);
    }
}

/// Otherwise it refuses to, unless they are ignored.
pub(super) fn overwrite_ignored(machine: &mut Machine, revision: &Value) {
    if let Some((repository, files)) = in_the_way(machine, revision, &[]) {
        overwrite(machine, machine.workspace.git.ignored(&repository, &files).unwrap_or(files), State::Ignored);
    }
}
