//! Archivers and compressors.

use std::path::{Component, Path};

use crate::effects::command::{Args, Opt, Role, Secret, Style, Syntax, options, switch, value};
use crate::effects::detail::Depth;
use crate::effects::machine::{Machine, Transfer, glob_matches};
use crate::effects::value::{Source, Value};
use crate::effects::{Extent, Verb};
use crate::workspace::files::FileKind;
use crate::workspace::{archive, is_within};

const SUFFIXES: [(&str, &str); 4] = [("gz", ".gz"), ("bz", ".bz2"), ("xz", ".xz"), ("zstd", ".zst")];

options!(TAR {
    FILE = value("-f --file");
    DIRECTORY = value("-C --directory");
    EXTRACT = switch("-x --extract --get");
    CREATE = switch("-c --create");
    ADD = switch("-r --append -u --update");
    TO_OUTPUT = switch("-O --to-stdout");
    KEEPS_OLD = switch("-k --keep-old-files --skip-old-files --keep-newer-files");
    EXCLUDE = value("--exclude");
    STRIP = value("--strip-components");
    REMOVES = switch("--remove-files");
} and value("-T --files-from -X --exclude-from -I"),
    switch("-z -j -J -a -v -t -p -h -m --gzip --zstd --verbose --overwrite"));

options!(ZIP {
    MOVES = switch("-m --move");
} and LEAVES_OUT, value("-b -n"), PASSWORD, switch("-r -q -j -u -y -X -v"));

options!(UNZIP {
    INTO = value("-d");
    OVERWRITES = switch("-o");
    FLATTENS = switch("-j");
} and LEAVES_OUT, PASSWORD, switch("-q -n -u -a"));

options!(COMPRESS {
    EXPANDS = switch("-d --decompress");
    PRINTS = switch("-c --stdout");
    FORCE = switch("-f --force");
    KEEPS = switch("-k --keep");
    DELETES = switch("--rm");
    RESULT = value("-o");
} and value("-S -T"), switch("-v -q -r -n"));

/// All the operands after it are patterns.
const LEAVES_OUT: Opt = switch("-x");
const PASSWORD: Opt = value("-P").that(Role::Secret(Secret::Whole));

/// How an archive's members are put on disk.
struct Unpacking<'a> {
    directory: Value,
    /// With none, all of them.
    wanted: &'a [Value],
    excluded: Vec<&'a Value>,
    /// How many leading names are dropped. The last one always stays.
    strip: usize,
    verb: Verb,
}

pub fn tar(machine: &mut Machine, args: &Args) {
    // In the old style, as in `tar czf`, the first word is options without a dash.
    let [first, rest @ ..] = args.words else { return };
    if first.starts_with('-') {
        return modern_tar(machine, args);
    }
    let (mut words, mut rest) = (Vec::new(), rest.iter().cloned());
    for letter in first.chars() {
        words.push(Value::from(format!("-{letter}")));
        words.extend("fCTXI".contains(letter).then(|| rest.next()).flatten());
    }
    words.extend(rest);
    modern_tar(machine, &Syntax::with(Style::Gnu, TAR).parse(args.program, &words));
}

fn modern_tar(machine: &mut Machine, args: &Args) {
    let archive = args.value(FILE).map(|file| if &**file == "-" { file.clone() } else { machine.absolute(file) });
    if let Some(directory) = args.value(DIRECTORY) {
        if args.has(EXTRACT) {
            machine.make_directory(directory);
        }
        machine.enter(directory);
    }
    if args.has(EXTRACT) && !args.has(TO_OUTPUT) {
        let packed = machine.content(archive.as_slice());
        super::git::patches::put_back(machine, &packed);
        let strip = args.value(STRIP).and_then(|count| count.parse().ok()).unwrap_or(0);
        let verb = if args.has(KEEPS_OLD) { Verb::Create } else { Verb::Overwrite };
        Unpacking {
            directory: ".".into(),
            wanted: args.operands(),
            excluded: args.values(EXCLUDE).collect(),
            strip,
            verb,
        }
        .run(machine, &packed);
    } else if args.has_any(&[CREATE, ADD]) {
        let is_excluded = |name: &str| args.values(EXCLUDE).any(|glob| glob_matches(glob.base_name(), name));
        let members: Vec<_> = args.operands().iter().filter(|path| !is_excluded(path.base_name())).cloned().collect();
        let removal = args.has(REMOVES).then(|| removal(archive.as_ref()));
        let packed = pack(machine, &members, removal).without(|source| source.secret_name().is_some_and(is_excluded));
        match archive {
            Some(archive) if args.has(ADD) => machine.write(&archive, Verb::Edit, &packed),
            archive => machine.output(archive.as_ref(), packed),
        }
    }
}

fn before_patterns<'a>(args: &Args<'a>) -> Args<'a> {
    args.up_to(args.options.iter().find(|option| option.is(LEAVES_OUT)).map_or(args.words.len(), |option| option.at))
}

pub fn zip(machine: &mut Machine, args: &Args) {
    if let [archive, members @ ..] = before_patterns(args).operands() {
        let packed = pack(machine, members, args.has(MOVES).then(|| removal(Some(archive))));
        if &**archive == "-" { machine.print(packed) } else { machine.write(archive, Verb::Edit, &packed) }
    }
}

pub fn unzip(machine: &mut Machine, args: &Args) {
    let named = before_patterns(args);
    let Some((archive, wanted)) = named.operands().split_first() else { return };
    let (packed, directory) = (machine.peek(archive), args.value(INTO).cloned().unwrap_or_else(|| ".".into()));
    let is_answered = machine.input().is_some_and(|input| input.starts_with(['y', 'A']));
    let verb = if args.has(OVERWRITES) || is_answered { Verb::Overwrite } else { Verb::Create };
    let excluded = args.operands()[named.operands().len()..].iter().collect();
    machine.make_directory(&directory);
    Unpacking { directory, wanted, excluded, strip: if args.has(FLATTENS) { usize::MAX } else { 0 }, verb }
        .run(machine, &packed);
}

/// Removing members afterwards moves them into the archive, if that is a file which keeps them.
fn removal(archive: Option<&Value>) -> Verb {
    if archive.is_some_and(|archive| &**archive == "/dev/null") { Verb::Remove } else { Verb::MoveAway }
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

impl Unpacking<'_> {
    /// Only the members that would replace a file are recorded one by one.
    fn run(&self, machine: &mut Machine, packed: &Value) {
        machine.ran_unknown_program();
        let Some(members) = self.members(machine, packed) else {
            for member in self.wanted {
                machine.change(&self.directory.child(member), self.verb, Extent::Itself);
            }
            return self.unknown_rest(machine);
        };
        for member in members.iter().filter(|member| self.takes(member)) {
            let names: Vec<_> = member.components().filter(|name| *name != Component::RootDir).collect();
            let kept = if self.strip == usize::MAX { names.len().saturating_sub(1) } else { self.strip };
            let file = self.directory.child(&Value::from(&*names.iter().skip(kept).collect::<std::path::PathBuf>()));
            if machine.spend(4) && kept < names.len() && machine.kind(&file) == Some(FileKind::File) {
                machine.change(&file, self.verb, Extent::Itself);
            }
        }
        self.unknown_rest(machine);
    }

    fn unknown_rest(&self, machine: &mut Machine) {
        if self.wanted.is_empty() {
            machine.change(&self.directory.child(&Value::unknown()), Verb::Create, Extent::Itself);
        }
    }

    /// What a local archive lists, if anything could be lost to it.
    fn members(&self, machine: &mut Machine, packed: &Value) -> Option<Vec<std::path::PathBuf>> {
        let is_scratch = machine.workspace.is_scratch(&machine.place(&self.directory)?);
        if self.verb != Verb::Overwrite
            || machine.depth == Depth::Patterns
            || is_scratch
            || machine.entries(&self.directory).is_ok_and(|all| all.is_empty())
        {
            return None;
        }
        let [source] = &packed.taint.sources[..] else { return None };
        let Source::Plain(at) = &**source else { return None };
        archive::members(&at.path).ok().filter(|members| !members.is_empty())
    }

    fn takes(&self, member: &Path) -> bool {
        let name = member.to_string_lossy();
        let name = name.trim_start_matches("./");
        let is_meant = |pattern: &Value| {
            let pattern = pattern.trim_start_matches("./");
            is_within(name, pattern) || glob_matches(pattern, name)
        };
        let is_excluded =
            |pattern: &&Value| is_meant(pattern) || name.split('/').any(|part| glob_matches(pattern, part));
        (self.wanted.is_empty() || self.wanted.iter().any(is_meant)) && !self.excluded.iter().any(is_excluded)
    }
}

/// Prints its files unpacked. That is not worked out, unless something runs it.
pub fn print_unpacked(machine: &mut Machine, args: &Args) {
    let mut text = machine.content(args.operands()).obscured();
    text.taint.is_unreadable = text.taint.sources.iter().any(|source| matches!(**source, Source::Plain(_)));
    machine.print(text);
}

pub fn compress(machine: &mut Machine, args: &Args) {
    let expands = args.has(EXPANDS) || args.program.contains("un");
    if args.has(PRINTS) || args.operands().is_empty() {
        return print_unpacked(machine, args);
    }
    let name = args.program.replace("un", "");
    let suffix = SUFFIXES.iter().find(|(start, _)| name.starts_with(start)).map_or("", |(_, suffix)| suffix);
    let keeps = args.has(KEEPS) || (suffix == ".zst" && !args.has(DELETES));
    for file in args.operands() {
        let result = file.with(if expands { file.trim_end_matches(suffix).into() } else { [file, suffix].concat() });
        let verb = if args.has(FORCE) { Verb::Overwrite } else { Verb::Create };
        machine.transfer(
            file,
            args.value(RESULT).unwrap_or(&result),
            verb,
            if keeps { Transfer::Copy } else { Transfer::Move },
        );
    }
}
