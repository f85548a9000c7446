//! Programs that make, copy, move and delete files.

use crate::effects::command::{Args, attached, options, switch, value};
use crate::effects::machine::{Machine, Transfer};
use crate::effects::value::Value;
use crate::effects::{Extent, Hazard, Verb};
use crate::workspace::files::FileKind;

/// BSD's `cp` takes `dir/` for what is in the directory.
const IS_BSD: bool = cfg!(target_os = "macos");

options!(REMOVE {
    RECURSIVE = switch("-r -R --recursive");
} and switch("-f --force -d --dir -v --verbose -i -I"));

options!(PLACE {
    TARGET = value("-t --target-directory");
    NO_TARGET = switch("-T --no-target-directory");
    BACKUP = attached("--backup");
    SIMPLE_BACKUP = switch("-b");
    FORCE = switch("-f --force");
} and value("-S --suffix"), switch("-v --verbose -i --interactive"));

options!(COPY {
    WHOLE_TREE = switch("-r -R -a --recursive --archive");
    NO_CLOBBER = switch("-n --no-clobber");
    UPDATE = attached("--update");
    PARENTS = switch("--parents");
} and switch("-p -u -L -P -H -d -l -s -x -c"));

options!(LINK {
    SYMBOLIC = switch("-s --symbolic");
    RELATIVE = switch("-r --relative");
    NO_FOLLOW = switch("-n -h --no-dereference");
});

options!(TEE {
    APPEND = switch("-a --append");
});

options!(PERMISSIONS {
    WITH_CONTENTS = switch("-R --recursive");
    REFERENCE = value("--reference");
    // A mode such as `-x` reads as an option.
    MODE = switch("-r -w -x");
} and value("--from"), switch("-v -c -f -h"));

options!(TRUNCATE {
    SIZE = value("-s --size");
} and value("-r --reference"));

fn each<'a>(machine: &mut Machine<'a>, args: &Args, act: impl Fn(&mut Machine<'a>, &Value)) {
    for operand in args.operands() {
        act(machine, operand);
    }
    machine.print(Value::default());
}

pub fn make_directories(machine: &mut Machine, args: &Args) {
    each(machine, args, Machine::make_directory);
}

pub fn remove(machine: &mut Machine, args: &Args) {
    each(machine, args, |machine, path| match machine.kind(path) {
        _ if args.has(RECURSIVE) => machine.change(path, Verb::Remove, Extent::Tree),
        Some(FileKind::Directory) => {}
        _ => machine.change(path, Verb::Remove, Extent::Itself),
    });
}

pub fn remove_directories(machine: &mut Machine, args: &Args) {
    each(machine, args, remove_if_empty);
}

/// An empty directory goes with nothing lost, as if it had been moved.
pub(super) fn remove_if_empty(machine: &mut Machine, directory: &Value) {
    if machine.is_directory(directory) && machine.entries(directory).is_ok_and(|entries| entries.is_empty()) {
        machine.change(directory, Verb::MoveAway, Extent::Itself);
    }
}

/// For programs that expand quoted globs themselves.
fn globbing(machine: &mut Machine, args: &Args, verb: Verb) {
    each(machine, args, |machine, operand| {
        let matches = machine.glob(operand);
        for path in if matches.is_empty() { std::slice::from_ref(operand) } else { &matches } {
            machine.change(path, verb, Extent::Tree);
        }
    });
}

pub fn remove_trees(machine: &mut Machine, args: &Args) {
    globbing(machine, args, Verb::Remove);
}

/// To the trash, or to a name that is not worked out. Either way the file can be had again.
pub fn move_away(machine: &mut Machine, args: &Args) {
    globbing(machine, args, Verb::MoveAway);
}

/// Each source of `cp`, `mv` or `ln`, with the path that it would get.
fn destinations(machine: &Machine, args: &Args) -> Vec<(Value, Value)> {
    let directory = args.value(TARGET);
    let given = directory.map(|directory| (directory, args.operands()));
    let given = given.or(args.operands().split_last()).filter(|(target, _)| !target.is_empty());
    let Some((target, sources)) = given else { return Vec::new() };
    let is_linked = args.has(NO_FOLLOW) && machine.kind(target) == Some(FileKind::Link);
    let is_directory = !args.has(NO_TARGET)
        && !is_linked
        && (directory.is_some()
            || sources.len() > 1
            || machine.is_directory(target)
            || (target.ends_with('/') && !sources.iter().any(|source| machine.is_directory(source))));
    let destination = |source: &Value| {
        let is_contents = IS_BSD && args.program == "cp" && source.ends_with('/');
        if !is_directory || is_contents {
            return target.clone();
        }
        target.child(if args.has(PARENTS) { source } else { source.base_name() }).tainted(&source.taint)
    };
    sources.iter().filter(|source| !source.is_empty()).map(|source| (source.clone(), destination(source))).collect()
}

fn landing(args: &Args) -> Verb {
    let keeps_old = args.has_any(&[NO_CLOBBER, SIMPLE_BACKUP, BACKUP, UPDATE.is("none*")]);
    if keeps_old { Verb::Create } else { Verb::Overwrite }
}

pub fn rename(machine: &mut Machine, args: &Args) {
    for (source, destination) in destinations(machine, args) {
        machine.transfer(&source, &destination, landing(args), Transfer::Move);
    }
    machine.print(Value::default());
}

pub fn copy(machine: &mut Machine, args: &Args) {
    for (source, destination) in destinations(machine, args) {
        if args.has(WHOLE_TREE) || !machine.is_directory(&source) {
            machine.copy(&source, &destination, landing(args), &[]);
        }
    }
    machine.print(Value::default());
}

/// `ditto` merges a directory's contents into the destination.
pub fn merge(machine: &mut Machine, args: &Args) {
    let Some((target, sources)) = args.operands().split_last() else { return };
    for source in sources {
        machine.copy_to(source, target);
    }
}

pub fn link(machine: &mut Machine, args: &Args) {
    for (target, link) in destinations(machine, args) {
        if args.has(FORCE) || machine.kind(&link).is_none() {
            let target = if args.has(SYMBOLIC) && !args.has(RELATIVE) { target } else { machine.absolute(&target) };
            machine.make_link(&link, &target);
        }
    }
}

fn tee_verb(args: &Args) -> Verb {
    if args.has(APPEND) { Verb::Edit } else { Verb::Overwrite }
}

pub fn tee(machine: &mut Machine, args: &Args) {
    let text = machine.content(&[]);
    for file in args.operands() {
        machine.write_while_running(file, tee_verb(args), &text);
    }
    machine.print(text);
}

/// It reads all of its input before it opens the file.
pub fn sponge(machine: &mut Machine, args: &Args) {
    let text = machine.content(&[]);
    each(machine, args, |machine, file| machine.write(file, tee_verb(args), &text));
}

pub fn permissions(machine: &mut Machine, args: &Args) {
    let extent = if args.has(WITH_CONTENTS) { Extent::Tree } else { Extent::Itself };
    let modes = usize::from(!args.has_any(&[REFERENCE, MODE]));
    let is_setuid =
        |mode: &str| (mode.len() == 4 && mode.starts_with(['4', '6'])) || mode == "+s" || mode.contains("u+s");
    for path in args.operands().iter().skip(modes) {
        machine.change(path, Verb::Permissions, extent.clone());
        if args.program == "chmod" && args.operand(0).is_some_and(is_setuid) {
            machine.hazard(Hazard::Access, format!("its owner's rights to whoever runs {}", path.shown()));
        }
    }
}

pub fn truncate(machine: &mut Machine, args: &Args) {
    let grows = args.value(SIZE).is_some_and(|size| size.starts_with(['+', '>', '%']));
    let verb = if grows { Verb::Edit } else { Verb::Overwrite };
    each(machine, args, |machine, file| machine.write(file, verb, &Value::default()));
}

pub fn dd(machine: &mut Machine, args: &Args) {
    let setting = |name: &str| args.words.iter().rev().find_map(|word| Some(word.with(word.strip_prefix(name)?)));
    let text = machine.content(setting("if=").as_slice());
    match setting("of=") {
        Some(file) if setting("oflag=").is_some_and(|flags| flags.contains("append")) => {
            machine.write(&file, Verb::Edit, &text)
        }
        file => machine.output(file.as_ref(), text),
    }
}

pub fn touch(machine: &mut Machine, args: &Args) {
    each(machine, args, |machine, file| machine.write(file, Verb::Edit, &Value::default()))
}

pub fn shred(machine: &mut Machine, args: &Args) {
    each(machine, args, |machine, file| machine.change(file, Verb::Empty, Extent::Itself))
}
