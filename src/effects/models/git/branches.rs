//! Git commands that drop commits which nothing else keeps.

use super::{History, history, remedy, repository, worktree};
use crate::effects::Hazard;
use crate::effects::command::{Args, attached, options, risk, switch, value};
use crate::effects::detail::Depth;
use crate::effects::machine::Machine;
use crate::effects::value::Value;
use crate::workspace::Repository;

options!(BRANCH {
    FORCE = switch("-f --force");
    DELETE = switch("-d --delete");
    FORCED_DELETE = switch("-D");
    MOVE = switch("-m --move -c --copy");
    FORCED_MOVE = switch("-M -C");
    REMOTES = switch("-r --remotes");
} and value("-u --set-upstream-to --contains --no-contains --points-at --sort --format"),
    attached("--merged --no-merged"),
    switch("-a -v -q -t -l --all --list --track --no-track --quiet --show-current"));

options!(FETCH {} and FORCE, value("--depth --deepen -j"), switch("-p -q -t -v --all --prune --tags --quiet \
    --unshallow"));

pub(super) fn is_branch(machine: &Machine, name: &Value) -> bool {
    let exists = |repository| {
        machine.workspace.git.holds(&repository, &["show-ref", "--verify", "-q", &format!("refs/heads/{}", &**name)])
            == Ok(true)
    };
    &**name != "." && machine.is_directory(name) && repository(machine).is_some_and(exists)
}

pub fn branch(machine: &mut Machine, args: &Args) {
    let is_forced = args.has(FORCE);
    match args.operands() {
        _ if args.has(REMOTES) => {}
        names if args.has(FORCED_DELETE) || (is_forced && args.has(DELETE)) => {
            for name in names {
                drop_branch(machine, name, names, None);
            }
        }
        [old @ .., new] if args.has(FORCED_MOVE) || (is_forced && args.has(MOVE)) => reset(machine, new, old.first()),
        [name, start @ ..] if is_forced => reset(machine, name, start.first()),
        _ if args.options.is_empty() => keep_under_new_name(machine, args),
        _ => {}
    }
}

/// As `git branch NAME [START]` and `git tag NAME [START]` do.
pub fn keep_under_new_name(machine: &mut Machine, args: &Args) {
    match args.operands() {
        [_] => keep(machine, &["HEAD".into()]),
        [_, start] => keep(machine, std::slice::from_ref(start)),
        _ => {}
    }
}

pub fn merge(machine: &mut Machine, args: &Args) {
    keep(machine, args.operands());
    if let Some(other) = args.operands().first() {
        worktree::overwrite_ignored(machine, other);
    }
}

/// A branch that the call has merged, pushed or tagged is no longer the only place for its commits.
pub(super) fn keep(machine: &mut Machine, branches: &[Value]) {
    if machine.is_sure() {
        machine.memory.in_chain.kept_branches.extend(branches.iter().map(|branch| branch.to_string()));
    }
}

pub fn fetch(machine: &mut Machine, args: &Args) {
    for refspec in args.operands().iter().skip(1).filter(|refspec| refspec.starts_with('+') || args.has(FORCE)) {
        if let Some((_, branch)) = refspec.split_once(':') {
            drop_branch(machine, &refspec.with(branch.trim_start_matches("refs/heads/")), &[], None);
        }
    }
}

pub fn update_ref(machine: &mut Machine, args: &Args) {
    let Some((name, new)) = args.operands().split_first() else { return };
    let new = if args.has(DELETE) { None } else { new.first() };
    match name.strip_prefix("refs/heads/") {
        Some(branch) => drop_branch(machine, &name.with(branch), &[], new.map(|new| &**new)),
        None if &**name == "refs/stash" && new.is_none() => super::stashes::clear(machine, args),
        None => {}
    }
}

options!(UPDATE_REF {} and DELETE, value("-m"), switch("--no-deref"));

pub(super) fn reset(machine: &mut Machine, name: &Value, start: Option<&Value>) {
    drop_branch(machine, name, &[], Some(start.map_or("HEAD", |start| start)));
}

/// Moves what is checked out to `start`, or with none, leaves it behind altogether.
pub(super) fn leave_current(machine: &mut Machine, start: Option<&Value>) {
    let History::Of(repository) = history(machine) else { return };
    let is_kept = machine.memory.in_chain.kept_branches.contains("HEAD");
    if is_kept || machine.depth == Depth::Patterns || start.is_some_and(|start| !start.is_known()) {
        return;
    }
    let start = start.map(|start| &**start);
    match machine.memory.branch.clone().map_or_else(|| machine.workspace.git.branch(&repository), |name| Ok(Some(name)))
    {
        Ok(Some(branch)) => drop_branch(machine, &branch.into(), &[], start),
        Ok(None) => drop_commits(machine, &repository, "HEAD", "HEAD", start),
        Err(_) => machine.hazard(Hazard::DropBranch, "the branch that is checked out"),
    }
}

/// `others` go with it.
fn drop_branch(machine: &mut Machine, name: &Value, others: &[Value], new_start: Option<&str>) {
    match history(machine) {
        History::Disposable => {}
        _ if machine.memory.in_chain.kept_branches.contains(&**name) => {}
        History::Of(repository) if name.is_known() && machine.depth > Depth::Patterns => {
            machine.memory.dropped_branches.extend(others.iter().chain([name]).map(|name| name.to_string()));
            drop_commits(machine, &repository, name, &format!("refs/heads/{}", &**name), new_start);
        }
        _ if machine.in_file && !name.is_known() => {}
        _ => machine.hazard(Hazard::DropBranch, format!("branch {}", name.shown())),
    }
}

/// Asks git for a commit that `tip` reaches and no lasting ref does.
fn drop_commits(machine: &mut Machine, repository: &Repository, name: &str, tip: &str, new_start: Option<&str>) {
    let excluded: Vec<_> = machine.memory.dropped_branches.iter().map(|name| format!("--exclude={name}")).collect();
    let mut others: Vec<_> = excluded.iter().map(String::as_str).chain(["--branches", "--remotes", "--tags"]).collect();
    others.extend(new_start.filter(|start| !start.starts_with('-')));
    let query = [&["rev-list", "--ignore-missing", "--max-count=1", tip, "--not"], &others[..], &["--"]].concat();
    let git = &machine.workspace.git;
    match git.lines(repository, &query).as_deref() {
        Ok([]) => {}
        Ok([tip, ..]) if git.is_picked(repository, tip, &others) == Ok(true) => {}
        Ok([tip, ..]) => {
            let restored = if new_start.is_some() || name == "HEAD" { format!("{name}-before") } else { name.into() };
            remedy(machine, repository, &["branch", &restored, tip]);
            machine.hazard(Hazard::DropBranch, format!("branch {name}, unmerged at {tip:.12}"));
        }
        Err(_) => machine.hazard(Hazard::DropBranch, format!("branch {name}")),
    }
}

pub fn drop_reflog(machine: &mut Machine, args: &Args) {
    if !matches!(history(machine), History::Disposable) {
        risk(machine, args, Hazard::DropReflog);
    }
}

pub fn filter(machine: &mut Machine, args: &Args) {
    if !matches!(history(machine), History::Disposable) {
        risk(machine, args, Hazard::FilterHistory);
    }
}
