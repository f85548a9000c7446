//! Adding and committing: which secrets that takes in, and what it saves for the rest of the call.

use super::top_level;
use super::{Args, repository, worktree};
use crate::effects::Sink;
use crate::effects::machine::Machine;
use crate::effects::memory::Saved;
use crate::effects::programs::content;
use crate::effects::value::Value;
use crate::workspace::has_secret_name;

/// Records the secrets that staging `paths` takes in: named ones, ones lying in a directory, and copies just made.
fn stage(machine: &mut Machine, paths: &[Value], is_forced: bool, adds_new: bool) {
    let Some(repository) = repository(machine) else { return };
    let mut files = Vec::new();
    for path in paths {
        if let Some(directory) = machine.place(path).filter(|_| machine.is_directory(path)) {
            files.extend(machine.files_made_in(&directory).iter().map(|file| Value::from(file.as_path())));
            let names = if adds_new { machine.entries(path).unwrap_or_default() } else { Vec::new() };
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
        let reads = machine.effects.list.len();
        let content = machine.read(file);
        machine.effects.list.truncate(reads);
        let Some(path) = machine.place(file).filter(|_| content.taint.holds_secret()) else { continue };
        let is_ignored =
            machine.workspace.git.holds(&repository, &["check-ignore", "-q", "--", &path.to_string_lossy()])
                == Ok(true);
        // What is committed already, and unchanged, is no secret any more.
        let is_old = machine.on_disk(file).as_ref() == Some(&path) && machine.workspace.git.matches_head(&path);
        if (is_forced || !is_ignored) && !is_old {
            machine.expose(&content.taint, Sink::Commit);
        }
    }
}

pub fn add(machine: &mut Machine, args: &Args) {
    let paths = if args.operands().is_empty() { top_level(machine) } else { args.operands().to_vec() };
    stage(machine, &paths, args.has("-f --force"), !args.has("-u --update"));
    if !args.has("-p --patch -N -i") {
        let level = if args.has("-u --update") { Saved::Tracked } else { Saved::Untracked };
        worktree::save(machine, |memory| &mut memory.added, &paths, level);
    }
}

pub fn commit(machine: &mut Machine, args: &Args) {
    let message = content(machine, &args.values("-F --file").cloned().collect::<Vec<_>>());
    args.values("-m --message").chain([&message]).for_each(|text| machine.expose(&text.taint, Sink::Commit));
    let paths = if args.has("-a --all") { top_level(machine) } else { args.operands().to_vec() };
    stage(machine, &paths, false, false);
    worktree::save(machine, |memory| &mut memory.in_chain.committed, &paths, Saved::Tracked);
    if args.operands().is_empty() && machine.is_sure() {
        for (path, level) in std::mem::take(&mut machine.memory.added) {
            machine.mark_saved(&path);
            machine.memory.in_chain.committed.insert(path, level);
        }
    }
}
