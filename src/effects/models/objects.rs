//! Copying to and from buckets.

use super::sync::prune;
use crate::effects::command::{Args, options, risk, switch, target, value};
use crate::effects::machine::Machine;
use crate::effects::stage::Stage;
use crate::effects::value::Value;
use crate::effects::{Extent, Hazard, Sink, Verb};

options!(COPY {
    PRUNES = switch("--delete -d --delete-removed --delete-unmatched-destination-objects --remove \
        --delete-destination");
    ACCESS = value("--acl --predefined-acl");
    PUBLIC = switch("--acl-public");
} and value("--exclude --include -x"),
    switch("-r -R --recursive -q --quiet --progress -v --only-show-errors --no-progress --overwrite"));

#[derive(Clone, Copy, PartialEq, Eq)]
enum Way {
    Copy,
    Move,
    Mirror,
}

pub fn copy(machine: &mut Machine, args: &Args) {
    transfer(machine, args, if args.has(PRUNES) { Way::Mirror } else { Way::Copy });
}

pub fn rename(machine: &mut Machine, args: &Args) {
    transfer(machine, args, Way::Move);
}

/// It deletes what the source lacks without being told to.
pub fn mirror(machine: &mut Machine, args: &Args) {
    transfer(machine, args, Way::Mirror);
}

/// MinIO's client names a bucket like a path, by an alias that is no directory here.
fn is_remote(machine: &Machine, args: &Args, path: &Value) -> bool {
    let alias = || path.with(path.split('/').next().unwrap_or_default());
    path.contains(':') || (args.program == "mc" && !path.starts_with(['/', '.']) && machine.kind(&alias()).is_none())
}

fn transfer(machine: &mut Machine, args: &Args, way: Way) {
    let [sources @ .., target] = args.operands() else { return };
    let Some(first) = sources.first() else { return };
    if !is_remote(machine, args, target) {
        if way == Way::Mirror {
            prune(machine, first, target, &[]);
        } else if !machine.is_directory(target) && &**target != "-" {
            machine.change(target, Verb::Overwrite, Extent::Itself);
        }
        return;
    }
    for source in sources {
        if !is_remote(machine, args, source) {
            let content = machine.read_tree(source);
            machine.expose(&content.taint, Sink::Network);
            if way == Way::Move {
                machine.change(source, Verb::MoveAway, Extent::Tree);
            }
        }
    }
    if args.has_any(&[ACCESS.is("public*"), PUBLIC]) {
        risk(machine, args, Hazard::Exposure);
    }
    let is_throwaway = target.stage().max(target::selected_stage(machine, args)) == Some(Stage::Throwaway);
    if way == Way::Mirror && !is_throwaway {
        risk(machine, args, Hazard::Cloud);
    } else if target.stage() == Some(Stage::Production) && args.words.iter().any(|word| word.ends_with("sync")) {
        risk(machine, args, Hazard::Deploy);
    }
}

/// Changes who may read a bucket, which makes it public if its words name everyone.
pub fn grant(machine: &mut Machine, args: &Args) {
    let names_everyone = |word: &Value| {
        let word = word.to_lowercase().replace([' ', '"'], "");
        ["allusers", "allauthenticatedusers", "public-read", "principal:*"].iter().any(|mark| word.contains(mark))
            || (word.contains("public") && word.contains("false"))
    };
    if args.words.iter().any(names_everyone) {
        risk(machine, args, Hazard::Exposure);
    }
}
