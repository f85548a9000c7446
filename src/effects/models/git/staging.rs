//! Adding and committing: which secrets that takes in, and what it saves for the rest of the call.

use super::{repository, top_level, worktree};
use crate::effects::Sink;
use crate::effects::command::{Args, dry_run, options, switch, value};
use crate::effects::machine::Machine;
use crate::effects::machine::memory::Saved;
use crate::effects::value::Value;
use crate::workspace::has_secret_name;

options!(ADD {
    FORCE = switch("-f --force");
    ONLY_TRACKED = switch("-u --update");
    ONLY_PART = switch("-p --patch -N --intent-to-add -i");
} and dry_run("-n --dry-run"), value("--chmod"), switch("-A --all -v --renormalize"));

options!(COMMIT {
    MESSAGE = value("-m --message");
    MESSAGE_FILE = value("-F --file");
    ALL = switch("-a --all");
} and dry_run("--dry-run"), value("-C -c --author --date --fixup --trailer"),
    switch("-q -s -n -v -e --amend --no-edit --no-verify --quiet --signoff --allow-empty"));

/// Records the secrets that staging `paths` takes in: named ones, ones lying in a directory, and copies just made.
fn stage(machine: &mut Machine, paths: &[Value], reach: Saved) {
    let Some(repository) = repository(machine) else { return };
    let mut files = Vec::new();
    for path in paths {
        if machine.is_directory(path)
            && let Some(directory) = machine.place(path)
        {
            files.extend(machine.files_made_in(&directory).iter().map(|file| Value::from(file.as_path())));
            let names = if reach > Saved::Tracked { machine.entries(path).unwrap_or_default() } else { Vec::new() };
            files.extend(
                names
                    .iter()
                    .filter(|(name, _)| has_secret_name(std::path::Path::new(&**name)))
                    .map(|(name, _)| path.child(name)),
            );
        } else {
            files.push(path.clone());
        }
    }
    for file in files.iter().filter(|file| file.is_known()) {
        let content = machine.peek(file);
        let (true, Some(path)) = (content.taint.holds_secret(), machine.place(file)) else { continue };
        let is_ignored =
            machine.workspace.git.holds(&repository, &["check-ignore", "-q", "--", &path.to_string_lossy()])
                == Ok(true);
        // What is committed already, and unchanged, is no secret any more.
        let is_old = machine.on_disk(file).as_ref() == Some(&path) && machine.workspace.git.matches_head(&path);
        if (reach == Saved::Ignored || !is_ignored) && !is_old {
            machine.expose(&content.taint, Sink::Commit);
        }
    }
}

pub fn add(machine: &mut Machine, args: &Args) {
    let paths = if args.operands().is_empty() { top_level(machine) } else { args.operands().to_vec() };
    let level = if args.has(ONLY_TRACKED) { Saved::Tracked } else { Saved::Untracked };
    stage(machine, &paths, if args.has(FORCE) { Saved::Ignored } else { level });
    if !args.has(ONLY_PART) {
        worktree::save(machine, |memory| &mut memory.added, &paths, level);
    }
}

pub fn commit(machine: &mut Machine, args: &Args) {
    let message = machine.read_all(&args.values(MESSAGE_FILE).cloned().collect::<Vec<_>>());
    for text in args.values(MESSAGE).chain([&message]) {
        machine.expose(&text.taint, Sink::Commit);
    }
    machine.memory.rewound_to = None;
    let paths = if args.has(ALL) { top_level(machine) } else { args.operands().to_vec() };
    stage(machine, &paths, Saved::Tracked);
    worktree::save(machine, |memory| &mut memory.in_chain.committed, &paths, Saved::Tracked);
    if args.operands().is_empty() && machine.is_sure() {
        for (path, level) in std::mem::take(&mut machine.memory.added) {
            machine.mark_saved(&path);
            machine.memory.in_chain.committed.insert(path, level);
        }
    }
}
