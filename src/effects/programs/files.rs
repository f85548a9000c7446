//! Programs that make, copy, move and delete files.

use super::Act::{Code, Nothing};
use super::{Args, Program, content, flags, gnu, output, program};
use crate::effects::machine::{Machine, glob_matches};
use crate::effects::patch::{self, DiffOptions};
use crate::effects::value::{Depth, Value};
use crate::effects::{Extent, Verb};
use crate::workspace::files::FileKind;
use crate::workspace::has_cache_name;

const COPY_OPTIONS: &str = "-t= --target-directory= -S= --suffix= --recursive --archive --no-clobber \
    --no-target-directory --backup? --parents";

pub const PROGRAMS: &[Program] = &[
    program("rm grm unlink srm wipe", gnu("--recursive --force --dir"), &[("", Code(remove))]),
    program("mkdir", gnu("-m= --mode="), &[("", Code(|machine, args| each(machine, args, Machine::make_directory)))]),
    program("mv gmv", gnu(COPY_OPTIONS), &[("", Code(|machine, args| transfer(machine, args, true)))]),
    program("cp gcp", gnu(COPY_OPTIONS), &[("", Code(|machine, args| transfer(machine, args, false)))]),
    program(
        "install",
        gnu("-t= --target-directory= -m= --mode= -o= --owner= -g= --group= -S="),
        &[
            ("{-d,--directory}", Code(|machine, args| each(machine, args, Machine::make_directory))),
            ("", Code(|machine, args| transfer(machine, args, false))),
        ],
    ),
    program("ln", gnu("-t= --target-directory= -S= --force --symbolic"), &[("", Code(link))]),
    program("touch", gnu("-d= --date= -r= --reference= -t="), &[("", Code(touch))]),
    program("tee sponge", gnu("--append"), &[("", Code(tee))]),
    program("chmod chown chgrp chattr setfacl", gnu("--reference= --recursive --from="), &[("", Code(permissions))]),
    program("rmdir", gnu(""), &[("", Code(|machine, args| each(machine, args, remove_if_empty)))]),
    program(
        "rimraf del-cli premove",
        flags(""),
        &[("--dry-run", Nothing), ("", Code(|machine, args| globbing(machine, args, Verb::Remove)))],
    ),
    // What goes to the trash can be taken out again, so it is moved rather than lost.
    program("trash trash-put", flags(""), &[("", Code(|machine, args| globbing(machine, args, Verb::MoveAway)))]),
    program(
        "gio",
        flags(""),
        &[("trash", Code(|machine, args| globbing(machine, args, Verb::MoveAway))), ("{remove,rm}", Code(remove))],
    ),
    program(
        "shred",
        gnu("-n= --iterations= -s= --size= --random-source= --remove?"),
        &[("{-u,--remove}", Code(remove)), ("", Code(shred))],
    ),
    program("truncate", gnu("-s= --size= -r= --reference="), &[("", Code(truncate))]),
    // The new names come from a Perl expression, so only the moving away is known.
    program(
        "rename prename",
        flags(""),
        &[("{-n,--dry-run,--no-act}", Nothing), ("*", Code(|machine, args| globbing(machine, args, Verb::MoveAway)))],
    ),
    program("dd", flags(""), &[("", Code(dd))]),
    program(
        "patch",
        gnu("-p= --strip= -i= --input= -d= --directory= -o= --output= -F= -r= -z= -B= --reverse --dry-run"),
        &[("{--dry-run,-C,--check,-o,--output}", Nothing), ("", Code(apply_patch))],
    )
    .running_in("-d --directory")
    .writing("-o --output"),
    program("apply_patch applypatch", flags(""), &[("", Code(apply_envelope))]),
];

fn each<'a>(machine: &mut Machine<'a>, args: &Args, act: impl Fn(&mut Machine<'a>, &Value)) {
    args.operands().iter().for_each(|operand| act(machine, operand));
    machine.print(Value::default());
}

fn remove(machine: &mut Machine, args: &Args) {
    let is_recursive = args.has("-r -R --recursive");
    each(machine, args, |machine, path| match machine.kind(path) {
        _ if is_recursive => machine.change(path, Verb::Remove, Extent::Tree),
        Some(FileKind::Directory) => {}
        _ => machine.change(path, Verb::Remove, Extent::Itself),
    });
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

/// Each source of `cp`, `mv` or `ln`, with the path that it would get.
pub(super) fn destinations(machine: &Machine, args: &Args) -> Vec<(Value, Value)> {
    let directory = args.value("-t --target-directory");
    let Some((target, sources)) =
        directory.map(|directory| (directory, args.operands())).or(args.operands().split_last())
    else {
        return Vec::new();
    };
    let is_linked =
        args.program == "ln" && args.has("-n -h --no-dereference") && machine.kind(target) == Some(FileKind::Link);
    let is_directory = !args.has("-T --no-target-directory")
        && !is_linked
        && (directory.is_some()
            || sources.len() > 1
            || machine.is_directory(target)
            || (target.ends_with('/') && !sources.iter().any(|source| machine.is_directory(source))));
    let destination = |source: &Value| match is_directory {
        true => target.child(if args.has("--parents") { source } else { source.base_name() }).tainted(&source.taint),
        false => target.clone(),
    };
    sources.iter().map(|source| (source.clone(), destination(source))).collect()
}

pub(super) fn transfer(machine: &mut Machine, args: &Args, is_move: bool) {
    let keeps_old =
        args.has("-n --no-clobber -b --backup") || args.value("--update").is_some_and(|mode| mode.starts_with("none"));
    let verb = if keeps_old { Verb::Create } else { Verb::Overwrite };
    for (source, destination) in destinations(machine, args) {
        if is_move {
            machine.transfer(&source, &destination, verb, true);
        } else if args.has("-r -R -a --recursive --archive") || !machine.is_directory(&source) {
            copy(machine, &source, &destination, verb, &[]);
        }
    }
    machine.print(Value::default());
}

pub fn move_to(machine: &mut Machine, from: &Value, to: &Value) {
    let to = if machine.is_directory(to) { to.child(from.base_name()) } else { to.clone() };
    machine.transfer(from, &to, Verb::Overwrite, true);
}

pub fn copy_to(machine: &mut Machine, from: &Value, to: &Value) {
    let into = machine.is_directory(to) && !machine.is_directory(from);
    copy(machine, from, &if into { to.child(from.base_name()) } else { to.clone() }, Verb::Overwrite, &[]);
}

/// Copies a file, or merges one directory into another, less the names that match `excluded`.
pub(super) fn copy(machine: &mut Machine, from: &Value, to: &Value, verb: Verb, excluded: &[&str]) {
    // Each side is looked up several times, and that costs more the longer its path is.
    if !machine.spend(8 + (from.len() + to.len()) / 16) {
        return;
    }
    machine.read(from);
    let (source, target) = (machine.place(from), machine.place(to));
    if source.is_some() && source == target {
        return;
    }
    // Nothing in a cache can be lost, so it is not worth going through file by file.
    if !has_cache_name(to.base_name().as_ref())
        && machine.is_directory(from)
        && machine.is_directory(to)
        && machine.depth > Depth::Patterns
        && let Ok(entries) = machine.entries(from)
    {
        for (name, kind) in
            entries.iter().filter(|(name, _)| !excluded.iter().any(|pattern| glob_matches(pattern, name)))
        {
            if *kind != FileKind::Link {
                machine.nested(|machine| copy(machine, &from.child(name), &to.child(name), verb, excluded));
            }
        }
        return;
    }
    machine.transfer(from, to, verb, false);
}

fn link(machine: &mut Machine, args: &Args) {
    for (target, link) in destinations(machine, args) {
        if args.has("-f --force") || machine.kind(&link).is_none() {
            let target = if args.has("-s --symbolic") && !args.has("-r") { target } else { machine.absolute(&target) };
            machine.make_link(&link, &target);
        }
    }
}

fn tee(machine: &mut Machine, args: &Args) {
    let text = content(machine, &[]);
    let verb = if args.has("-a --append") { Verb::Edit } else { Verb::Overwrite };
    // `sponge` reads all of its input before it opens the file.
    let write = if args.program == "tee" { Machine::write_while_running } else { Machine::write };
    args.operands().iter().for_each(|file| write(machine, file, verb, &text));
    machine.print(if args.program == "tee" { text } else { Value::default() });
}

fn permissions(machine: &mut Machine, args: &Args) {
    let extent = if args.has("-R --recursive") { Extent::Tree } else { Extent::Itself };
    // A mode such as `-x` reads as an option, and then no operand is the mode.
    let has_mode = !args.has("--reference -r -w -x");
    for path in args.operands().iter().skip(usize::from(has_mode)) {
        machine.change(path, Verb::Permissions, extent.clone());
    }
}

fn truncate(machine: &mut Machine, args: &Args) {
    let grows = args.value("-s --size").is_some_and(|size| size.starts_with(['+', '>', '%']));
    each(machine, args, |machine, file| {
        machine.write(file, if grows { Verb::Edit } else { Verb::Overwrite }, &Value::default())
    });
}

fn dd(machine: &mut Machine, args: &Args) {
    let setting = |name: &str| args.words.iter().rev().find_map(|word| Some(word.with(word.strip_prefix(name)?)));
    let text = content(machine, setting("if=").as_slice());
    match setting("of=") {
        Some(file) if setting("oflag=").is_some_and(|flags| flags.contains("append")) => {
            machine.write(&file, Verb::Edit, &text)
        }
        file => output(machine, file.as_ref(), text),
    }
}

fn apply_patch(machine: &mut Machine, args: &Args) {
    let diff = content(machine, args.value("-i --input").or(args.operands().get(1)).cloned().as_slice());
    let strip = args.value("-p --strip").and_then(|count| count.parse().ok());
    if args.has("-R --reverse") {
        super::git::put_back(machine, &diff);
    }
    patch::apply_diff(machine, &diff, &DiffOptions { strip, reverse: args.has("-R --reverse"), file: args.operand(0) });
    args.operands().iter().take(1).for_each(|file| machine.change(file, Verb::Edit, Extent::Itself));
}

fn touch(machine: &mut Machine, args: &Args) {
    each(machine, args, |machine, file| machine.write(file, Verb::Edit, &Value::default()))
}

fn shred(machine: &mut Machine, args: &Args) {
    each(machine, args, |machine, file| machine.change(file, Verb::Empty, Extent::Itself))
}

fn apply_envelope(machine: &mut Machine, args: &Args) {
    let text = args.words.first().cloned().or_else(|| machine.input()).unwrap_or_default();
    machine.want(&text);
    patch::apply_envelope(machine, &text);
}
