//! `checkout`, `switch`, `restore` and `reset`: which of their many forms put git's content over the work tree.

use super::worktree::{Discard, discard, overwrite_ignored, overwrite_untracked, save, unstage};
use super::{branches, checkouts, repository, settings, top_level};
use crate::effects::command::{Args, attached, options, switch, value};
use crate::effects::machine::Machine;
use crate::effects::machine::memory::Saved;
use crate::effects::value::Value;
use crate::effects::{Extent, Verb};
use crate::workspace::Repository;

options!(SWITCHING {
    FORCE = switch("-f --force --discard-changes");
    SIDE = switch("--ours --theirs");
    MERGE = switch("-m --merge");
    CONFLICT = value("--conflict");
    LIST_FILE = value("--pathspec-from-file");
    SUBMODULES = switch("--recurse-submodules");
    NO_SUBMODULES = switch("--no-recurse-submodules");
} and attached("-t --track"), switch("-q --quiet -d --detach -p --patch --no-track --progress --no-progress"));

options!(NEW_BRANCH {
    CREATE = value("-b -c --create --orphan");
    RECREATE = value("-B -C --force-create");
});

options!(RESTORE {
    SOURCE = value("-s --source");
    INDEX = switch("-S --staged");
    WORK_TREE = switch("-W --worktree");
    EVERYTHING = switch("-a --all");
});

options!(RESET {
    HARD = switch("--hard");
    SOFT = switch("--soft");
    KEEP = switch("--keep");
} and switch("--mixed -N"));

/// A change that git makes to a path without losing anything there.
fn touch(machine: &mut Machine, paths: &[Value]) {
    for path in paths {
        if machine.kind(path).is_some() {
            machine.change(path, Verb::Edit, if machine.is_directory(path) { Extent::Tree } else { Extent::Itself });
        }
    }
}

fn discard_in(machine: &mut Machine, args: &Args, paths: &[Value], how: Discard) {
    discard(machine, paths, how);
    if repository(machine).is_none_or(|repository| repository.submodules().is_empty()) || args.has(NO_SUBMODULES) {
        return;
    }
    let is_configured = || settings::current(machine).map_or(true, |all| all.is_on("submodule.recurse") == Some(true));
    if args.has(SUBMODULES) || is_configured() {
        checkouts::discard_in_submodules(machine, paths);
    }
}

pub fn discard_all(machine: &mut Machine, args: &Args) {
    let top = if machine.local_cwd().is_some() { top_level(machine) } else { Vec::new() };
    discard_in(machine, args, &top, Discard::All);
    if let Some(start) = machine.memory.rewound_to.take() {
        branches::leave_current(machine, Some(&start));
    }
}

/// A command's revision, if it gives one, and its paths.
fn revision_and_paths<'a>(machine: &mut Machine, args: &'a Args) -> (Option<&'a Value>, &'a [Value]) {
    let is_path = |word: &Value| word.contains(['*', ':']) || machine.kind(word).is_some();
    match args.around_separator() {
        (before, Some(paths)) => (before.first(), paths),
        (before, None) if args.has_any(&[CREATE, RECREATE]) => (before.first(), &[]),
        (all @ [first, rest @ ..], None)
            if is_path(first) && (!rest.is_empty() || !branches::is_branch(machine, first)) =>
        {
            (None, all)
        }
        (all @ [_], None) if args.has(SIDE) => (None, all),
        ([first, rest @ ..], None) => {
            machine.want(first);
            (Some(first), rest)
        }
        ([], None) => (None, &[]),
    }
}

/// Puts `paths` back as `revision` has them, or else as the index does.
fn put_back(machine: &mut Machine, args: &Args, revision: Option<&Value>, paths: &[Value]) {
    let how = match () {
        () if revision.is_none() && !args.has_any(&[FORCE, INDEX]) => Discard::WorkTree,
        () if args.has_any(&[SIDE, MERGE, CONFLICT]) => Discard::AllButConflicts,
        () => Discard::All,
    };
    discard_in(machine, args, paths, how);
    if let Some(revision) = revision.filter(|revision| &***revision != "HEAD") {
        overwrite_untracked(machine, revision, paths);
        touch(machine, paths);
    }
}

pub fn checkout(machine: &mut Machine, args: &Args) {
    match revision_and_paths(machine, args) {
        _ if args.has(LIST_FILE) => discard_all(machine, args),
        (_, []) => switch_branch(machine, args),
        (revision, paths) => put_back(machine, args, revision, paths),
    }
}

pub fn switch_branch(machine: &mut Machine, args: &Args) {
    let start = args.operands().first();
    if let Some(branch) = args.value(RECREATE) {
        branches::reset(machine, branch, start);
    }
    if args.has(FORCE) {
        discard_all(machine, args);
    }
    match start {
        Some(start) if args.has(FORCE) => overwrite_untracked(machine, start, &[]),
        Some(start) => overwrite_ignored(machine, start),
        None => {}
    }
    if machine.is_sure()
        && let Some(branch) = args.value(CREATE).or(args.value(RECREATE)).or(start)
    {
        machine.memory.branch = Some(branch.shown().into());
    }
}

pub fn restore(machine: &mut Machine, args: &Args) {
    if args.has(INDEX) && !args.has(WORK_TREE) {
        unstage(machine, args.operands());
    } else if !args.operands().is_empty() || args.has_any(&[EVERYTHING, LIST_FILE]) {
        put_back(machine, args, args.value(SOURCE), args.operands());
    }
}

/// `checkout-index -f` takes its content from the index.
pub fn restore_from_index(machine: &mut Machine, args: &Args) {
    if !args.operands().is_empty() || args.has(EVERYTHING) {
        discard(machine, args.operands(), Discard::WorkTree);
    }
}

pub fn reset(machine: &mut Machine, args: &Args) {
    let (revision, paths) = revision_and_paths(machine, args);
    let moves_to = revision.filter(|revision| paths.is_empty() && &***revision != "HEAD");
    if args.has(HARD) {
        discard_all(machine, args);
    }
    match moves_to {
        Some(start) if args.has_any(&[HARD, KEEP, MERGE]) => {
            if args.has(HARD) {
                overwrite_untracked(machine, start, &[])
            } else {
                overwrite_ignored(machine, start)
            }
            branches::leave_current(machine, Some(start));
        }
        Some(start) => machine.memory.rewound_to = Some(start.clone()),
        None => {}
    }
    if !args.has_any(&[HARD, SOFT]) {
        unstage(machine, &if paths.is_empty() { top_level(machine) } else { paths.to_vec() });
    }
}

/// Giving up a rebase resets the work tree. Its conflicts and what it staged are the rebase's; other edits are not.
pub fn abort(machine: &mut Machine, _: &Args) {
    let is_rebasing = |repository: &Repository| {
        ["rebase-merge", "rebase-apply"].iter().any(|name| repository.git_directory.join(name).exists())
    };
    if repository(machine).as_ref().is_some_and(is_rebasing) {
        discard(machine, &top_level(machine), Discard::WorkTree);
        save(machine, |memory| &mut memory.in_chain.committed, &top_level(machine), Saved::Tracked);
    }
}
