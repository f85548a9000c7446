//! Git commands that drop commits which nothing else keeps.

use super::{Args, repository};
use crate::effects::Hazard;
use crate::effects::machine::Machine;
use crate::effects::programs::risk;
use crate::effects::value::{Depth, Value};
use crate::text::command_line;
use crate::workspace::Repository;

/// The repository, if its history matters. `Err` means that it cannot be told which repository this is.
fn kept(machine: &Machine) -> Result<Option<Repository>, ()> {
    if machine.local_cwd().is_none() && machine.host.is_none() && !machine.cwd().starts_with("/tmp/") {
        return Err(());
    }
    let repository = match machine.memory.git_directory.as_ref().map(|directory| machine.place(directory)) {
        None => repository(machine),
        Some(Some(directory)) if directory.ends_with(".git") => directory.parent().and_then(Repository::at),
        Some(_) => return Err(()),
    };
    Ok(repository.filter(|repository| !machine.workspace.is_disposable(repository)))
}

pub fn is_branch(machine: &Machine, name: &Value) -> bool {
    let exists = |repository| {
        machine.workspace.git.holds(&repository, &["show-ref", "--verify", "-q", &format!("refs/heads/{}", &**name)])
            == Ok(true)
    };
    &**name != "." && machine.is_directory(name) && repository(machine).is_some_and(exists)
}

pub fn branch(machine: &mut Machine, args: &Args) {
    let is_forced = args.has("-f --force");
    match args.operands() {
        _ if args.has("-r --remotes") => {}
        names if args.has("-D") || (is_forced && args.has("-d --delete")) => {
            names.iter().for_each(|name| drop_branch(machine, name, names, None))
        }
        [_, .., new] | [new] if args.has("-M -C") || (is_forced && args.has("-m --move -c --copy")) => {
            reset_branch(machine, new, args.operands().first().filter(|_| args.operands().len() > 1));
        }
        [name, start @ ..] if is_forced => reset_branch(machine, name, start.first()),
        [_, start] if args.options.is_empty() => keep(machine, std::slice::from_ref(start)),
        _ => {}
    }
}

pub fn merge(machine: &mut Machine, args: &Args) {
    keep(machine, args.operands());
}

/// A branch that the call has merged or pushed is no longer the only place for its commits.
pub fn keep(machine: &mut Machine, branches: &[Value]) {
    if machine.is_sure() {
        machine.memory.in_chain.kept_branches.extend(branches.iter().map(|branch| branch.to_string()));
    }
}

pub fn fetch(machine: &mut Machine, args: &Args) {
    for refspec in args.operands().iter().skip(1).filter(|refspec| refspec.starts_with('+') || args.has("-f --force")) {
        if let Some((_, branch)) = refspec.split_once(':') {
            drop_branch(machine, &refspec.with(branch.trim_start_matches("refs/heads/")), &[], None);
        }
    }
}

pub fn apply_stash(machine: &mut Machine, args: &Args) {
    machine.memory.stashed.clear();
    if args.words.first().is_some_and(|word| &**word == "apply") {
        machine.memory.in_chain.applied_stash = stash_number(args);
    }
}

fn stash_number(args: &Args) -> Option<usize> {
    args.operand(0).map_or(Some(0), |name| name.trim_start_matches("stash@{").trim_end_matches('}').parse().ok())
}

pub fn delete_ref(machine: &mut Machine, args: &Args) {
    match args.operands().first() {
        Some(name) if &**name == "refs/stash" => clear_stashes(machine, args),
        Some(name) => name
            .strip_prefix("refs/heads/")
            .into_iter()
            .for_each(|branch| drop_branch(machine, &name.with(branch), &[], None)),
        None => {}
    }
}

pub fn reset_branch(machine: &mut Machine, name: &Value, start: Option<&Value>) {
    drop_branch(machine, name, &[], Some(start.map_or("HEAD", |start| start)));
}

/// Asks git for a commit of the branch that no other ref reaches, leaving out the branches that go with it.
fn drop_branch(machine: &mut Machine, name: &Value, others: &[Value], new_start: Option<&str>) {
    let repository = match kept(machine) {
        Ok(None) => return,
        _ if machine.memory.in_chain.kept_branches.contains(&**name) => return,
        Ok(Some(repository)) if name.is_known() && machine.depth > Depth::Patterns => repository,
        _ if machine.in_file && !name.is_known() => return,
        _ => return machine.hazard(Hazard::DropBranch, format!("branch {}", name.shown())),
    };
    machine.memory.dropped_branches.insert(name.to_string());
    let dropped = machine.memory.dropped_branches.iter().map(String::as_str).chain(others.iter().map(|other| &**other));
    let excluded: Vec<_> = dropped.map(|name| format!("--exclude={name}")).collect();
    let branch = format!("refs/heads/{}", &**name);
    let mut others: Vec<_> = excluded.iter().map(String::as_str).chain(["--branches", "--remotes", "--tags"]).collect();
    others.extend(new_start.filter(|start| !start.starts_with('-')));
    let query = [&["rev-list", "--ignore-missing", "--max-count=1", &branch, "--not"], &others[..], &["--"]].concat();
    let git = &machine.workspace.git;
    match git.lines(&repository, &query).as_deref() {
        Ok([]) => {}
        Ok([tip, ..]) if git.is_picked(&repository, tip, &others) == Ok(true) => {}
        Ok([tip, ..]) => {
            let name = name.shown();
            let restored = if new_start.is_some() { format!("{name}-before") } else { name.to_string() };
            remedy(machine, &repository, &["branch", &restored, tip]);
            machine.hazard(Hazard::DropBranch, format!("branch {name}, unmerged at {tip:.12}"));
        }
        Err(_) => machine.hazard(Hazard::DropBranch, format!("branch {}", name.shown())),
    }
}

fn remedy(machine: &mut Machine, repository: &Repository, arguments: &[&str]) {
    let root = repository.root.to_string_lossy();
    let place = if repository.root == machine.workspace.project() { &[][..] } else { &["-C", &root] };
    machine.effects.remedies.push(command_line(["git"].iter().chain(place).chain(arguments).copied()));
}

pub fn drop_stash(machine: &mut Machine, args: &Args) {
    // Applying a stash and then dropping it is a pop.
    if machine.memory.in_chain.applied_stash.take().is_none_or(|applied| Some(applied) != stash_number(args)) {
        drop_stashes(machine, stash_number(args));
    }
}

pub fn clear_stashes(machine: &mut Machine, _: &Args) {
    drop_stashes(machine, None);
}

fn drop_stashes(machine: &mut Machine, only: Option<usize>) {
    let kept = kept(machine);
    let stashes = match &kept {
        Ok(None) => return,
        Ok(Some(repository)) if machine.depth > Depth::Patterns => {
            let query = [
                "rev-list",
                "--ignore-missing",
                "--walk-reflogs",
                "--no-commit-header",
                "--format=%h %s",
                "refs/stash",
                "--",
            ];
            machine.workspace.git.lines(repository, &query).ok()
        }
        _ => None,
    };
    let repository = kept.ok().flatten().filter(|_| stashes.is_some());
    // What the call does to the work tree first is not known to git yet.
    let is_untouched = machine.memory.stashed.is_empty() && machine.effects.changes().next().is_none();
    let mut stashes = stashes.unwrap_or_else(|| vec!["of this repository".into(); only.unwrap_or(0).min(100) + 1]);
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

pub fn drop_reflog(machine: &mut Machine, args: &Args) {
    if kept(machine) != Ok(None) {
        risk(machine, args, Hazard::DropReflog);
    }
}

pub fn filter(machine: &mut Machine, args: &Args) {
    if kept(machine) != Ok(None) {
        risk(machine, args, Hazard::FilterHistory);
    }
}
