//! `git clean` and `git rm`.

use super::worktree::{Discard, discard, is_sweep, unclean, unstage};
use super::{checkouts, pathspecs, repository, settings};
use crate::effects::command::{Args, dry_run, options, switch, value};
use crate::effects::detail::Depth;
use crate::effects::machine::{Machine, glob_matches};
use crate::effects::value::Value;
use crate::effects::{Extent, Verb};
use crate::workspace::Repository;
use crate::workspace::git::{Entry, Scope, State};

options!(CLEAN {
    FORCE = switch("-f --force");
    INTERACTIVE = switch("-i --interactive");
    DIRECTORIES = switch("-d");
    IGNORED_TOO = switch("-x");
    ONLY_IGNORED = switch("-X");
    EXCLUDE = value("-e --exclude");
} and dry_run("-n --dry-run"), switch("-q --quiet"));

options!(REMOVE {
    ONLY_INDEX = switch("--cached");
} and FORCE, dry_run("-n --dry-run"), switch("-r -q --quiet --ignore-unmatch"));

pub fn clean(machine: &mut Machine, args: &Args) {
    let forces = args.options.iter().filter(|option| option.is(FORCE)).count();
    let needs_force = || settings::current(machine).is_ok_and(|all| all.is_on("clean.requireForce") != Some(false));
    if forces == 0 && !args.has(INTERACTIVE) && needs_force() {
        return;
    }
    let (here, is_swept) = ([Value::from(".")], is_sweep(machine, args.operands()));
    for Entry { path, state } in
        unclean(machine, if args.operands().is_empty() { &here } else { args.operands() }, Verb::Clean)
    {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_selected = match state {
            State::Untracked => !args.has(ONLY_IGNORED),
            State::Ignored => args.has_any(&[IGNORED_TOO, ONLY_IGNORED]),
            _ => false,
        };
        // With `-X` an exclusion adds to what is ignored, and so it is a negated one that spares a file.
        let spares = |glob: &Value| {
            glob.starts_with('!') == args.has(ONLY_IGNORED) && glob_matches(glob.trim_matches(['/', '!']), &name)
        };
        let is_spared = args.values(EXCLUDE).any(spares)
            || (path.is_dir() && !args.has(DIRECTORIES) && args.operands().is_empty())
            || (forces < 2 && Repository::at(&path).is_some());
        if is_selected && !is_spared {
            let record = if is_swept { Machine::sweep } else { Machine::change_at };
            // Git still has such a file in its index, but will not by then.
            let verb = if machine.memory.unstaged.contains(&path) { Verb::Discard } else { Verb::Clean };
            record(machine, path, verb, Extent::Tree);
        }
    }
}

pub fn remove(machine: &mut Machine, args: &Args) {
    let paths = args.operands();
    if paths.is_empty() {
        return;
    }
    if args.has(ONLY_INDEX) {
        return unstage(machine, paths);
    }
    if args.has(FORCE) {
        discard(machine, paths, Discard::AllButConflicts);
        checkouts::discard_in_submodules(machine, paths);
    }
    // Without force git refuses to remove what it cannot bring back, so the files only leave.
    if machine.depth > Depth::Patterns
        && let Some((repository, cwd)) = repository(machine).zip(machine.local_cwd())
        && let Ok(files) = machine.workspace.git.files(&repository, Scope::Pathspecs(&cwd, &pathspecs(paths)), &[])
    {
        for file in files {
            machine.change_at(file, Verb::MoveAway, Extent::Itself);
        }
        return machine.want(&Value::join(paths, " "));
    }
    for path in paths {
        machine.change(path, Verb::MoveAway, Extent::Tree);
    }
}
