//! Adding and committing: which secrets that takes in, and what it saves for the rest of the call.

use super::{Args, repository, worktree};
use super::{pathspecs, top_level};
use crate::effects::Sink;
use crate::effects::machine::Machine;
use crate::effects::patch::{self, DiffOptions};
use crate::effects::programs::content;
use crate::effects::programs::producers::deferred;
use crate::effects::value::{Depth, Value};
use crate::workspace::git::{Scope, State};
use crate::workspace::{Repository, has_secret_name};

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
            machine.workspace.git.lines(&repository, &["check-ignore", "-q", "--", &path.to_string_lossy()]).is_ok();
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
    let places: Vec<_> = paths.iter().filter_map(|path| machine.place(path)).collect();
    let level = if args.has("-u --update") { worktree::Saved::Tracked } else { worktree::Saved::Untracked };
    if !args.has("-p --patch -N -i") {
        places.iter().for_each(|place| level.note(machine, "added", place));
    }
}

pub fn commit(machine: &mut Machine, args: &Args) {
    let message = content(machine, &args.values("-F --file").cloned().collect::<Vec<_>>());
    args.values("-m --message").chain([&message]).for_each(|text| machine.expose(&text.taint, Sink::Commit));
    let paths = if args.has("-a --all") { top_level(machine) } else { args.operands().to_vec() };
    stage(machine, &paths, false, false);
    for place in paths.iter().filter_map(|path| machine.place(path)).collect::<Vec<_>>() {
        worktree::Saved::Tracked.note(machine, "committed", &place);
    }
    if args.operands().is_empty() {
        let added = machine
            .notes
            .iter()
            .filter_map(|(key, level)| Some((format!("committed {}", key.strip_prefix("added ")?), level.clone())));
        for (key, level) in added.collect::<Vec<_>>() {
            machine.mark_saved(key.trim_start_matches("committed ").as_ref());
            machine.notes.insert(key, level);
        }
    }
}
