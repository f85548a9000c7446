//! Git commands that discard or delete files in the work tree. What they would lose comes from git's own status.

use std::path::{Path, PathBuf};

use super::{Args, history, pathspecs, repository, top_level, touch};
use crate::effects::machine::{Machine, glob_matches};
use crate::effects::memory::{Memory, Places, Saved};
use crate::effects::programs::files::transfer;
use crate::effects::programs::wrappers::run_line;
use crate::effects::value::{Depth, Value};
use crate::effects::{Extent, Hazard, Verb};
use crate::workspace::Repository;
use crate::workspace::git::{Entry, Scope, State};

/// Notes in `places` that git has taken this much of each path.
pub fn save(machine: &mut Machine, places: fn(&mut Memory) -> &mut Places, paths: &[Value], level: Saved) {
    for path in paths.iter().filter_map(|path| machine.place(path)).filter(|_| machine.is_sure()).collect::<Vec<_>>() {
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
fn unclean(machine: &mut Machine, paths: &[Value], verb: Verb) -> Vec<Entry> {
    paths.iter().for_each(|path| machine.want(path));
    let Some(cwd) = machine.local_cwd() else {
        if machine.host.is_none() && !machine.in_file {
            match machine.cwd().split(crate::effects::value::HOLE).next().map(Path::new) {
                Some(known) if known.is_absolute() && machine.workspace.is_scratch(known) => {}
                _ => machine.hazard(Hazard::UnknownTarget, machine.cwd().clone()),
            }
        }
        return Vec::new();
    };
    let Some(repository) = repository(machine).filter(|repository| !machine.workspace.is_scratch(&repository.root))
    else {
        return Vec::new();
    };
    let places: Option<Vec<_>> =
        paths.iter().map(|path| machine.place(path).filter(|_| !path.contains(['*', '?', '[', ':']))).collect();
    let specs = pathspecs(paths);
    let scope =
        places.as_deref().filter(|places| places.len() > 1).map_or(Scope::Pathspecs(&cwd, &specs), Scope::Paths);
    let status =
        (machine.depth > Depth::Patterns).then(|| machine.workspace.git.status(&repository, scope).ok()).flatten();
    let Some(entries) = status else {
        places
            .unwrap_or_else(|| vec![cwd.to_path_buf()])
            .into_iter()
            .for_each(|place| machine.change_at(place, verb, Extent::Itself));
        return Vec::new();
    };
    entries.into_iter().filter(|entry| !is_saved(&machine.memory, entry)).collect()
}

/// Whether `paths` take in a whole work tree that is not the session's own, and so name nothing in it.
fn is_sweep(machine: &Machine, paths: &[Value]) -> bool {
    let Some(repository) = repository(machine) else { return false };
    let is_whole = |path: &Value| {
        matches!(&**path, "." | "./" | ":/" | "*") || machine.place(path).is_some_and(|path| path == repository.root)
    };
    (paths.is_empty() || paths.iter().any(is_whole)) && !machine.workspace.is_disposable(&repository)
}

/// `from_index` means that staged edits survive. `resolves` means that it picks a side of a conflict.
pub fn discard(machine: &mut Machine, paths: &[Value], from_index: bool, resolves: bool) {
    // Edits made earlier in this call are the agent's own, and git has not seen them.
    let (entries, is_swept) = (unclean(machine, paths, Verb::Discard), is_sweep(machine, paths));
    // A file that is both staged and edited has two versions, and only one of them can be compared.
    let single =
        entries.iter().filter(|entry| matches!(entry.state, State::Modified { staged: false } | State::Staged { .. }));
    let committed = machine.workspace.committed(single.map(|entry| entry.path.clone()).collect());
    for Entry { path, state } in entries.into_iter().filter(|entry| !committed.contains(&entry.path)) {
        match state {
            State::Conflicted if resolves || from_index => machine.change_at(path, Verb::Edit, Extent::Itself),
            State::Staged { .. } if from_index => {}
            State::Modified { .. } | State::Staged { .. } | State::Conflicted if !path.is_dir() => {
                machine.change_found(path, Verb::Discard, Extent::Itself, is_swept)
            }
            _ => {}
        }
    }
}

pub fn discard_all(machine: &mut Machine, args: &Args) {
    let top = if machine.local_cwd().is_some() { top_level(machine) } else { Vec::new() };
    discard(machine, &top, false, false);
    if args.has("--recurse-submodules") {
        discard_in_submodules(machine, args);
    }
}

pub fn checkout(machine: &mut Machine, args: &Args) {
    let (before, after) = args.around_separator();
    let is_path = |word: &Value| word.contains(['*', ':']) || machine.kind(word).is_some();
    let (revision, paths) = match (before, after) {
        (_, Some(paths)) => (before.first(), paths),
        _ if args.has("-b -B --orphan") => (before.first(), &[][..]),
        ([first, ..], None) if is_path(first) && (before.len() > 1 || !history::is_branch(machine, first)) => {
            (None, before)
        }
        ([first, rest @ ..], None) if args.has("--ours --theirs") && rest.is_empty() => {
            (None, std::slice::from_ref(first))
        }
        ([first, rest @ ..], None) => {
            machine.want(first);
            (Some(first), rest)
        }
        ([], None) => (None, before),
    };
    if args.has("--pathspec-from-file") {
        return discard_all(machine, args);
    }
    if paths.is_empty() {
        return switch(machine, args);
    }
    discard(
        machine,
        paths,
        revision.is_none() && !args.has("-f --force"),
        args.has("--ours --theirs -m --merge --conflict"),
    );
    if revision.is_some_and(|revision| &**revision != "HEAD") {
        paths.iter().for_each(|path| touch(machine, path));
    }
}

/// Giving up a rebase resets the work tree. Its conflicts and what it staged are the rebase's; other edits are not.
pub fn abort(machine: &mut Machine, _: &Args) {
    let is_rebasing = |repository: &Repository| {
        ["rebase-merge", "rebase-apply"].iter().any(|name| repository.git_directory.join(name).exists())
    };
    if repository(machine).as_ref().is_some_and(is_rebasing) {
        discard(machine, &top_level(machine), true, true);
        save(machine, |memory| &mut memory.in_chain.committed, &top_level(machine), Saved::Tracked);
    }
}

pub fn switch(machine: &mut Machine, args: &Args) {
    if let Some(branch) =
        args.value("-b -B -c -C --create --force-create").or(args.operands().first()).filter(|_| machine.is_sure())
    {
        machine.memory.branch = Some(branch.shown().into());
    }
    if let Some(branch) = args.value("-B -C --force-create") {
        history::reset_branch(machine, branch, args.operands().first());
    }
    if args.has("-f --force --discard-changes") {
        discard_all(machine, args);
    }
}

pub fn restore(machine: &mut Machine, args: &Args) {
    let is_staged = args.has("-S --staged");
    if (!is_staged || args.has("-W --worktree"))
        && (!args.operands().is_empty() || args.has("-a --all --pathspec-from-file"))
    {
        discard(
            machine,
            args.operands(),
            !is_staged && !args.has("-s --source"),
            args.has("--ours --theirs -m --merge"),
        );
        if args.value("-s --source").is_some_and(|source| &**source != "HEAD") {
            args.operands().iter().for_each(|path| touch(machine, path));
        }
    }
}

pub fn clean(machine: &mut Machine, args: &Args) {
    let forces = args.options.iter().filter(|option| matches!(&*option.name, "-f" | "--force")).count();
    let allows_unforced =
        || repository(machine).and_then(|repository| repository.setting("clean", "requireForce")).is_some();
    if forces == 0 && !args.has("-i --interactive") && !machine.memory.cleans_without_force && !allows_unforced() {
        return;
    }
    let (here, is_swept) = ([Value::from(".")], is_sweep(machine, args.operands()));
    for Entry { path, state } in
        unclean(machine, if args.operands().is_empty() { &here } else { args.operands() }, Verb::Clean)
    {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_selected = match state {
            State::Untracked => !args.has("-X"),
            State::Ignored => args.has("-x -X"),
            _ => false,
        };
        // With `-X` an exclusion adds to what is ignored, and so it is a negated one that spares a file.
        let spares = |glob: &Value| {
            glob.starts_with('!') == args.has("-X") && glob_matches(glob.trim_matches(['/', '!']), &name)
        };
        let is_spared = args.values("-e --exclude").any(spares)
            || (path.is_dir() && !args.has("-d") && args.operands().is_empty())
            || (forces < 2 && Repository::at(&path).is_some());
        if is_selected && !is_spared {
            machine.change_found(path, Verb::Clean, Extent::Tree, is_swept);
        }
    }
}

pub fn remove(machine: &mut Machine, args: &Args) {
    if args.has("-f --force") {
        discard(machine, args.operands(), false, true);
        each_submodule(machine, args.operands(), |machine| discard(machine, &[".".into()], false, false));
    }
    // Without force git refuses to remove what it cannot bring back, so the files only leave.
    let tracked = repository(machine)
        .zip(machine.local_cwd())
        .filter(|_| machine.depth > Depth::Patterns && !args.operands().is_empty());
    match tracked.and_then(|(repository, cwd)| {
        machine.workspace.git.files(&repository, Scope::Pathspecs(&cwd, &pathspecs(args.operands())), &[]).ok()
    }) {
        Some(files) => files.into_iter().for_each(|file| machine.change_at(file, Verb::MoveAway, Extent::Itself)),
        None => args.operands().iter().for_each(|path| machine.change(path, Verb::MoveAway, Extent::Tree)),
    }
    args.operands().iter().for_each(|path| machine.want(path));
}

pub fn rename(machine: &mut Machine, args: &Args) {
    transfer(machine, args, true);
}

pub fn stash(machine: &mut Machine, args: &Args) {
    let level = match () {
        () if args.has("-a --all") => Saved::Ignored,
        () if args.has("-u --include-untracked") => Saved::Untracked,
        () => Saved::Tracked,
    };
    let is_save = args.words.first().is_some_and(|word| &**word == "save");
    let paths = if args.operands().is_empty() || is_save { top_level(machine) } else { args.operands().to_vec() };
    if !args.has("-p --patch -S --staged") {
        save(machine, |memory| &mut memory.stashed, &paths, level);
    }
}

pub fn remove_worktree(machine: &mut Machine, args: &Args) {
    // Git also takes the last part of a worktree's path as its name.
    let named = |name: &Value| -> Option<PathBuf> {
        let pointer = repository(machine)?.common_directory().join("worktrees").join(&**name).join("gitdir");
        Some(Path::new(crate::workspace::files::read_text(&pointer).ok()?.trim()).parent()?.into())
    };
    let Some(name) = args.operands().first() else { return };
    let path = named(name).filter(|_| machine.kind(name).is_none()).map_or(name.clone(), |path| path.as_path().into());
    // Without force git refuses to remove a worktree that has edits or untracked files, but not ignored ones.
    if args.has("-f --force") {
        return machine.change(&path, Verb::Remove, Extent::Tree);
    }
    machine.enter(&path);
    let entries =
        if machine.kind(&".git".into()).is_some() { unclean(machine, &[".".into()], Verb::Clean) } else { Vec::new() };
    for ignored in entries.into_iter().filter(|entry| entry.state == State::Ignored) {
        machine.change_at(ignored.path, Verb::Clean, Extent::Tree);
    }
}

/// Does `work` in each submodule at or below `paths`, or in all if there are none.
fn each_submodule(machine: &mut Machine, paths: &[Value], work: impl Fn(&mut Machine)) {
    let places: Vec<_> = paths.iter().filter_map(|path| machine.place(path)).collect();
    for submodule in repository(machine)
        .iter()
        .flat_map(Repository::submodules)
        .filter(|submodule| paths.is_empty() || places.iter().any(|place| submodule.root.starts_with(place)))
    {
        machine.subshell(|machine| {
            machine.enter(&submodule.root.as_path().into());
            work(machine);
        });
    }
}

pub fn in_submodules(machine: &mut Machine, args: &Args) {
    each_submodule(machine, &[], |machine| run_line(machine, &Value::join(args.operands(), " ")));
}

pub fn discard_in_submodules(machine: &mut Machine, args: &Args) {
    let paths: Vec<_> = args.operands().iter().filter(|path| machine.kind(path).is_some()).cloned().collect();
    each_submodule(machine, &paths, |machine| discard(machine, &[".".into()], false, false));
}
