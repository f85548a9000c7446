//! Git commands whose output other commands take as paths.

use super::{pathspecs, repository, top_level};
use crate::effects::Hazard;
use crate::effects::command::{Args, options, switch, value};
use crate::effects::detail::Depth;
use crate::effects::machine::Machine;
use crate::effects::models::walk::deferred;
use crate::effects::value::Value;
use crate::workspace::Repository;
use crate::workspace::git::{Scope, State};

options!(LIST_FILES {
    MODIFIED = switch("-m --modified");
    OTHERS = switch("-o --others");
    SELECTS = switch("-c --cached -i --ignored -d --deleted --exclude-standard --directory");
} and value("-x --exclude"), switch("-z -s --full-name --error-unmatch"));

options!(CHANGED {
    KINDS = value("--diff-filter");
});

/// Prints the files that `list` finds, relative to the working directory.
fn listing(
    machine: &mut Machine,
    paths: &[Value],
    list: impl FnOnce(&Machine, &Repository, Scope) -> Option<Vec<std::path::PathBuf>>,
) {
    if machine.depth < Depth::Listings {
        return machine.print(Value::from(format!("./{}", &*deferred(&Value::default()))).needing(Depth::Listings));
    }
    let (Some(repository), Some(cwd)) = (repository(machine), machine.local_cwd()) else { return };
    let Some(files) = list(machine, &repository, Scope::Pathspecs(&cwd, &pathspecs(paths))) else {
        return machine.hazard(Hazard::Unreadable, "the files that git would list");
    };
    machine.print_lines(&files.iter().map(|file| Value::from(file.trim_prefix(&cwd))).collect::<Vec<_>>());
}

fn modified(machine: &Machine, repository: &Repository, scope: Scope) -> Option<Vec<std::path::PathBuf>> {
    let entries = machine.workspace.git.status(repository, scope).ok()?.into_iter();
    Some(
        entries
            .filter(|entry| !matches!(entry.state, State::Untracked | State::Ignored))
            .map(|entry| entry.path)
            .collect(),
    )
}

pub fn list_files(machine: &mut Machine, args: &Args) {
    let passed = args.options.iter().filter(|option| option.is(OTHERS) || option.is(SELECTS));
    let options: Vec<_> = passed.map(|option| option.name.as_str()).collect();
    listing(machine, args.operands(), |machine, repository, scope| {
        // `ls-files --modified` would run the repository's filters, so status stands in for it.
        let mut files = if args.has(MODIFIED) { modified(machine, repository, scope)? } else { Vec::new() };
        if !args.has(MODIFIED) || args.has(OTHERS) {
            files.extend(machine.workspace.git.files(repository, scope, &options).ok()?);
        }
        Some(files)
    });
}

pub fn changed_files(machine: &mut Machine, args: &Args) {
    let (revisions, paths) = args.around_separator();
    listing(machine, paths.unwrap_or_default(), |machine, repository, scope| {
        match revisions.iter().all(|revision| &**revision == "HEAD") {
            true => {
                let entries = machine.workspace.git.status(repository, scope).ok()?.into_iter();
                let only_conflicts = args.has(KINDS.is("U"));
                let is_listed = |state| {
                    if only_conflicts {
                        state == State::Conflicted
                    } else {
                        !matches!(state, State::Untracked | State::Ignored)
                    }
                };
                Some(entries.filter(|entry| is_listed(entry.state)).map(|entry| entry.path).collect())
            }
            false => machine.workspace.git.files(repository, scope, &[]).ok(),
        }
    });
}

pub fn tracked_files(machine: &mut Machine, paths: &[Value]) {
    listing(machine, paths, |machine, repository, scope| machine.workspace.git.files(repository, scope, &[]).ok());
}

pub fn show_top_level(machine: &mut Machine, _: &Args) {
    let made = machine
        .memory
        .repository
        .as_deref()
        .filter(|made| machine.local_cwd().is_some_and(|cwd| cwd.starts_with(made)));
    let top = made.map(Value::from).or_else(|| top_level(machine).pop());
    // Outside a repository it prints nothing, which leaves a fallback such as `|| pwd` to speak.
    if top.is_some() || machine.local_cwd().is_some() {
        machine.print_lines(&top);
    }
}
