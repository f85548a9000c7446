//! `rsync` and `scp`.

use crate::effects::command::{Args, Role, dry_run, options, risk, switch, value};
use crate::effects::detail::Depth;
use crate::effects::machine::{Host, HostKind, Machine, glob_matches};
use crate::effects::stage::Stage;
use crate::effects::value::Value;
use crate::effects::{Extent, Hazard, Sink, Verb};

options!(RSYNC {
    EXCLUDE = value("--exclude");
    PRUNES = switch("--del --delete --delete-before --delete-during --delete-delay --delete-after");
    PRUNES_EXCLUDED = switch("--delete-excluded");
    KEEPS_OLD = switch("--ignore-existing");
    BACKS_UP = switch("-b --backup");
    MOVES = switch("--remove-source-files");
} and dry_run("-n --dry-run --list-only"), value("--write-batch").that(Role::Writes),
    value("-e --rsh --include --exclude-from --files-from -f --filter --chmod --link-dest --backup-dir --timeout \
        --bwlimit -T -B -M"),
    switch("-a -v -z -r -h -P -u -c -l -t -p -q -i -H -L -R -x --archive --verbose --compress --recursive \
        --progress --partial"));

fn remote(path: &Value) -> Option<(Value, Value)> {
    let (host, inside) = path.split_once(':').filter(|(host, _)| !host.contains('/'))?;
    Some((path.with(host), path.with(inside)))
}

pub fn synchronise(machine: &mut Machine, args: &Args) {
    let Some((target, sources)) = args.operands().split_last() else { return };
    let excluded: Vec<_> = args.values(EXCLUDE).map(|pattern| pattern.trim_matches('/')).collect();
    let prunes = args.has_any(&[PRUNES, PRUNES_EXCLUDED]) && !args.has(BACKS_UP);
    for source in sources {
        let is_whole = !source.ends_with('/')
            && source.base_name() != "."
            && (machine.is_directory(target) || target.ends_with('/') || machine.is_directory(source));
        let name = remote(source).map_or(source.clone(), |(_, path)| path);
        let destination = if is_whole { target.child(name.base_name()) } else { target.clone() };
        if let Some((host, path)) = remote(target) {
            let is_excluded = |name: &str| excluded.iter().any(|glob| glob_matches(glob, name));
            let content = machine.read_tree(source).without(|source| source.secret_name().is_some_and(is_excluded));
            machine.expose(&content.taint, Sink::Network);
            let host = Host::new(&host, HostKind::Machine);
            if host.stage == Some(Stage::Production) && !crate::workspace::has_disposable_name((*path).as_ref()) {
                risk(machine, args, Hazard::Deploy);
            }
            machine.on_host(host, |machine| match prunes {
                true => machine.change(&path, Verb::Remove, Extent::Tree),
                false => machine.change(&path, Verb::Create, Extent::Itself),
            });
            continue;
        }
        if prunes && (sources.len() == 1 || is_whole) {
            prune(machine, source, &destination, if args.has(PRUNES_EXCLUDED) { &[] } else { &excluded });
        }
        let verb = if args.has_any(&[KEEPS_OLD, BACKS_UP]) { Verb::Create } else { Verb::Overwrite };
        match remote(source) {
            Some(_) if machine.is_directory(&destination) => machine.change(&destination, Verb::Create, Extent::Itself),
            Some(_) => machine.change(&destination, verb, Extent::Itself),
            None => machine.copy(source, &destination, verb, &excluded),
        }
        if args.has(MOVES) {
            machine.change(source, Verb::MoveAway, Extent::Tree);
        }
    }
}

/// Deletes from `target` what `source` does not have. Of a source that cannot be seen, nothing is assumed.
pub(super) fn prune(machine: &mut Machine, source: &Value, target: &Value, excluded: &[&str]) {
    let is_listable = machine.depth > Depth::Patterns && machine.place(target).is_some();
    let entries = if is_listable { machine.entries(target).ok() } else { None };
    let Some(entries) = entries else {
        return machine.change(&target.child(&Value::unknown()), Verb::Remove, Extent::Tree);
    };
    for (name, _) in entries.iter().filter(|(name, _)| !excluded.iter().any(|pattern| glob_matches(pattern, name))) {
        let (from, to) = (source.child(name), target.child(name));
        if machine.kind(&from).is_none() {
            machine.change(&to, Verb::Remove, Extent::Tree);
        } else if machine.is_directory(&from) {
            machine.nested(|machine| prune(machine, &from, &to, excluded));
        }
    }
}
