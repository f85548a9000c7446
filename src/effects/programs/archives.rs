//! Archivers and compressors.

use super::Act::{Code, Nothing, Shows};
use super::{Args, Program, flags, gnu, output, program};
use crate::effects::machine::Machine;
use crate::effects::value::Value;
use crate::effects::{Extent, Verb};

const TAR_OPTIONS: &str = "-f= --file= -C= --directory= -T= --files-from= -X= --exclude= --exclude-from= -I= \
    --strip-components= --remove-files";
const SUFFIXES: [(&str, &str); 4] = [("gz", ".gz"), ("bz", ".bz2"), ("xz", ".xz"), ("zstd", ".zst")];

pub const PROGRAMS: &[Program] = &[
    program("tar gtar bsdtar", gnu(TAR_OPTIONS), &[("", Code(tar))]),
    program("zip", flags("-b= -n= -P="), &[("", Code(zip))]),
    program("unzip", flags("-d= -P="), &[("{-l,-t,-p,-v,-Z}", Nothing), ("", Code(unzip))]),
    program(
        "gzip gunzip bzip2 bunzip2 xz unxz zstd unzstd",
        gnu("-S= -T= -o= --keep --stdout --decompress"),
        &[("{-l,-t,--list,--test}", Nothing), ("{-c,--stdout}", Shows), ("", Code(compress))],
    ),
];

fn tar(machine: &mut Machine, args: &Args) {
    // In the old style, as in `tar czf`, the first word is options without a dash.
    if let [first, rest @ ..] = args.words
        && !first.starts_with('-')
    {
        let (mut words, mut rest) = (Vec::new(), rest.iter().cloned());
        for letter in first.chars() {
            words.push(Value::from(format!("-{letter}")));
            words.extend("fCTXI".contains(letter).then(|| rest.next()).flatten());
        }
        words.extend(rest);
        return if !first.is_empty() {
            tar(machine, &Args::parse(gnu(TAR_OPTIONS), args.program, &words))
        };
    }
    let (archive, directory) = (
        args.value("-f --file").map(|file| if &**file == "-" { file.clone() } else { machine.absolute(file) }),
        args.value("-C --directory"),
    );
    if args.has("-x --extract --get") && !args.has("-O --to-stdout") {
        let packed = super::content(machine, archive.as_slice());
        machine.subshell(|machine| {
            directory.into_iter().for_each(|directory| machine.enter(directory));
            super::git::put_back(machine, &packed);
        });
        extract(machine, directory, args.operands(), !args.has("-k --keep-old-files --skip-old-files"));
    } else if args.has("-c --create -r --append -u --update") {
        directory.into_iter().for_each(|directory| machine.enter(directory));
        let is_excluded =
            |path: &&Value| args.values("--exclude").any(|excluded| excluded.base_name() == path.base_name());
        let members: Vec<_> = args.operands().iter().filter(|path| !is_excluded(path)).cloned().collect();
        let mut packed = pack(machine, &members, removal(args.has("--remove-files"), archive.as_ref()));
        if args.has("--exclude -X --exclude-from") && members.iter().any(|member| machine.is_directory(member)) {
            let is_left_out = |name: &str| {
                args.values("--exclude").any(|glob| crate::effects::machine::glob_matches(glob.base_name(), name))
            };
            packed.taint.sources.retain(|source| !source.file_name().is_some_and(is_left_out));
        }
        match archive {
            Some(archive) if !args.has("-c --create") => machine.write(&archive, Verb::Edit, &packed),
            archive => output(machine, archive.as_ref(), packed),
        }
    }
}

fn zip(machine: &mut Machine, args: &Args) {
    let end = args.words.iter().position(|word| &**word == "-x").unwrap_or(args.words.len());
    let args = Args::parse(flags("-b= -n= -P="), args.program, &args.words[..end]);
    if let [archive, members @ ..] = args.operands() {
        let packed = pack(machine, members, removal(args.has("-m --move"), Some(archive)));
        if &**archive == "-" { machine.print(packed) } else { machine.write(archive, Verb::Edit, &packed) }
    }
}

/// Removing members afterwards moves them into the archive, if that is a file which keeps them.
fn removal(removes: bool, archive: Option<&Value>) -> Option<Verb> {
    let is_kept = archive.is_none_or(|archive| &**archive != "/dev/null");
    removes.then_some(if is_kept { Verb::MoveAway } else { Verb::Remove })
}

/// What an archive of `members` holds.
fn pack(machine: &mut Machine, members: &[Value], removal: Option<Verb>) -> Value {
    let mut packed = Value::unknown();
    for member in members {
        packed.taint.add(&machine.read_tree(member).taint);
        if let Some(verb) = removal {
            machine.change(member, verb, Extent::Tree);
        }
    }
    packed
}

/// An archive is not opened, so only the members that the command names are known.
fn extract(machine: &mut Machine, directory: Option<&Value>, members: &[Value], overwrites: bool) {
    machine.ran_unknown_program();
    let directory = directory.cloned().unwrap_or_else(|| ".".into());
    machine.make_directory(&directory);
    for member in members {
        machine.change(
            &directory.child(member),
            if overwrites { Verb::Overwrite } else { Verb::Create },
            Extent::Itself,
        );
    }
    if members.is_empty() {
        machine.change(&directory.child(&Value::unknown()), Verb::Create, Extent::Itself);
    }
}

fn compress(machine: &mut Machine, args: &Args) {
    let expands = args.has("-d --decompress") || args.program.contains("un");
    let name = args.program.replace("un", "");
    let suffix = SUFFIXES.iter().find(|(start, _)| name.starts_with(start)).map_or("", |(_, suffix)| suffix);
    if args.operands().is_empty() {
        machine.print(machine.input().unwrap_or_default().obscured());
    }
    for file in args.operands() {
        let result = file.with(if expands { file.trim_end_matches(suffix).into() } else { [file, suffix].concat() });
        let verb = if args.has("-f --force") { Verb::Overwrite } else { Verb::Create };
        machine.transfer(
            file,
            args.value("-o").unwrap_or(&result),
            verb,
            !args.has("-k --keep") && (suffix != ".zst" || args.has("--rm")),
        );
    }
}

fn unzip(machine: &mut Machine, args: &Args) {
    extract(machine, args.value("-d"), args.operands().get(1..).unwrap_or_default(), args.has("-o"));
}
