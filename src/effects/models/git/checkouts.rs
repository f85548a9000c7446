//! Making repositories and worktrees, removing them, and commands that reach into submodules.

use std::path::{Path, PathBuf};

use super::worktree::{Discard, discard, unclean};
use super::{branches, repository};
use crate::effects::command::{Args, options, switch, value};
use crate::effects::machine::Machine;
use crate::effects::value::Value;
use crate::effects::{Extent, Verb};
use crate::workspace::Repository;
use crate::workspace::git::State;

options!(WORKTREE {
    FORCE = switch("-f --force");
} and value("-b -B --reason"), switch("-q -d --detach --quiet --lock --no-checkout"));

fn make_repository(machine: &mut Machine, directory: Option<Value>) {
    let Some(directory) = directory else { return };
    let is_empty = machine.entries(&directory).is_ok_and(|entries| entries.is_empty());
    machine.make_directory(&directory);
    machine.make_directory(&directory.child(".git"));
    if is_empty && let Some(made) = machine.place(&directory) {
        (machine.memory.repository, machine.memory.cloned_from) = (Some(made), None);
    }
    machine.ran_unknown_program();
}

pub fn init(machine: &mut Machine, args: &Args) {
    make_repository(machine, Some(args.operands().first().cloned().unwrap_or_else(|| ".".into())));
}

pub fn clone(machine: &mut Machine, args: &Args) {
    let named = args.operands().first().map(|address| {
        address.with(address.base_name().rsplit(':').next().unwrap_or_default().trim_end_matches(".git"))
    });
    let is_local = |address: &&Value| address.starts_with(['/', '.']);
    let origin = args.operands().first().filter(is_local).map(|address| machine.absolute(address).to_string());
    make_repository(machine, args.operands().get(1).cloned().or(named));
    machine.memory.cloned_from = origin;
}

pub fn add_worktree(machine: &mut Machine, args: &Args) {
    make_repository(machine, args.operands().first().cloned());
}

pub fn remove_worktree(machine: &mut Machine, args: &Args) {
    // Git also takes the last part of a worktree's path as its name.
    let named = |name: &Value| -> Option<PathBuf> {
        let pointer = repository(machine)?.common_directory().join("worktrees").join(&**name).join("gitdir");
        Some(Path::new(crate::workspace::files::read_text(&pointer).ok()?.trim()).parent()?.into())
    };
    let Some(name) = args.operands().first() else { return };
    let by_name = if machine.kind(name).is_none() { named(name) } else { None };
    let path = machine.absolute(&by_name.map_or(name.clone(), |path| path.as_path().into()));
    machine.enter(&path);
    if let Some(worktree) = machine.on_disk(&path).and_then(|disk| Repository::at(&disk)) {
        // A branch stays behind. Commits that were made with none do not.
        if machine.workspace.git.branch(&worktree) == Ok(None) {
            branches::leave_current(machine, None);
        }
        // Without force git refuses to remove a worktree that has edits or untracked files, but not ignored ones.
        let entries = if args.has(FORCE) { Vec::new() } else { unclean(machine, &[".".into()], Verb::Clean) };
        for ignored in entries.into_iter().filter(|entry| entry.state == State::Ignored) {
            machine.change_at(ignored.path, Verb::Clean, Extent::Tree);
        }
    }
    if args.has(FORCE) {
        machine.change(&path, Verb::Remove, Extent::Tree);
    }
}

/// Removes the linked worktree that the call is made in, and its branch.
pub fn discard_this_one(machine: &mut Machine) {
    if let Some(worktree) = repository(machine).filter(|found| found.common_directory() != found.git_directory) {
        branches::leave_current(machine, None);
        machine.change_at(worktree.root, Verb::Remove, Extent::Tree);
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
    each_submodule(machine, &[], |machine| machine.run_line(&Value::join(args.operands(), " ")));
}

pub fn discard_in_named_submodules(machine: &mut Machine, args: &Args) {
    let paths: Vec<_> = args.operands().iter().filter(|path| machine.kind(path).is_some()).cloned().collect();
    discard_in_submodules(machine, &paths);
}

pub(super) fn discard_in_submodules(machine: &mut Machine, paths: &[Value]) {
    each_submodule(machine, paths, |machine| discard(machine, &[".".into()], Discard::All));
}
