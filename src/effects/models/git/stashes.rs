//! Putting work in a stash, taking it out again, and dropping it.

use super::{History, history, remedy, repository, top_level, worktree};
use crate::effects::Hazard;
use crate::effects::command::{Args, options, switch, value};
use crate::effects::detail::Depth;
use crate::effects::machine::Machine;
use crate::effects::machine::memory::Saved;
use crate::effects::value::Value;
use crate::workspace::git::Scope;

options!(STASH {
    IGNORED_TOO = switch("-a --all");
    UNTRACKED_TOO = switch("-u --include-untracked");
    ONLY_PART = switch("-p --patch -S --staged");
} and value("-m --message"), switch("-q --quiet -k --keep-index --index"));

fn put_away(machine: &mut Machine, args: &Args, paths: &[Value]) {
    let level = match () {
        () if args.has(IGNORED_TOO) => Saved::Ignored,
        () if args.has(UNTRACKED_TOO) => Saved::Untracked,
        () => Saved::Tracked,
    };
    if !args.has(ONLY_PART) {
        worktree::save(machine, |memory| &mut memory.stashed, paths, level);
    }
}

pub fn push(machine: &mut Machine, args: &Args) {
    if args.operands().is_empty() { save(machine, args) } else { put_away(machine, args, args.operands()) }
}

/// Its operands are a message.
pub fn save(machine: &mut Machine, args: &Args) {
    put_away(machine, args, &top_level(machine));
}

fn number(args: &Args) -> Option<usize> {
    args.operand(0).map_or(Some(0), |name| name.trim_start_matches("stash@{").trim_end_matches('}').parse().ok())
}

/// What comes out of a stash is as much the user's as it was when it went in.
pub fn pop(machine: &mut Machine, args: &Args) {
    let is_this_calls = !std::mem::take(&mut machine.memory.stashed).is_empty();
    let (Some(repository), Some(number)) = (repository(machine), number(args)) else { return };
    if is_this_calls || machine.depth == Depth::Patterns {
        return;
    }
    let git = &machine.workspace.git;
    let Ok(Some(stash)) = git.commit(&repository, &format!("refs/stash@{{{number}}}")) else { return };
    let mut files = git.differing(&repository, &[&format!("{stash}^"), &stash], Scope::Paths(&[])).unwrap_or_default();
    if let Ok(Some(untracked)) = git.commit(&repository, &format!("{stash}^3")) {
        files.extend(git.differing(&repository, &[&untracked], Scope::Paths(&[])).unwrap_or_default());
    }
    machine.note_unstashed(files);
}

pub fn apply(machine: &mut Machine, args: &Args) {
    pop(machine, args);
    machine.memory.in_chain.applied_stash = number(args);
}

pub fn drop(machine: &mut Machine, args: &Args) {
    // Applying a stash and then dropping it is a pop.
    if machine.memory.in_chain.applied_stash.take().is_none_or(|applied| Some(applied) != number(args)) {
        drop_stashes(machine, number(args));
    }
}

pub fn clear(machine: &mut Machine, _: &Args) {
    drop_stashes(machine, None);
}

fn drop_stashes(machine: &mut Machine, only: Option<usize>) {
    let query =
        ["rev-list", "--ignore-missing", "--walk-reflogs", "--no-commit-header", "--format=%h %s", "refs/stash", "--"];
    let (repository, mut stashes) = match history(machine) {
        History::Disposable => return,
        History::Of(repository)
            if machine.depth > Depth::Patterns
                && let Ok(stashes) = machine.workspace.git.lines(&repository, &query) =>
        {
            (Some(repository), stashes)
        }
        _ => (None, vec!["of this repository".into(); only.unwrap_or(0).min(100) + 1]),
    };
    // What the call does to the work tree first is not known to git yet.
    let is_untouched = machine.memory.stashed.is_empty() && !machine.has_changed_files();
    if !machine.memory.stashed.is_empty() {
        stashes.insert(0, "made by this command".into());
    }
    for (_, stash) in stashes.iter().enumerate().filter(|(number, _)| only.is_none_or(|only| only == *number)) {
        let listed = stash.split_once(' ').filter(|(id, _)| id.bytes().all(|byte| byte.is_ascii_hexdigit()));
        if let Some((repository, (id, subject))) = repository.as_ref().zip(listed) {
            if is_untouched && machine.workspace.git.is_applied(repository, id) == Ok(true) {
                continue;
            }
            remedy(machine, repository, &["stash", "store", "-m", subject, id]);
        }
        machine.hazard(Hazard::DropStash, format!("stash {stash}"));
    }
}
