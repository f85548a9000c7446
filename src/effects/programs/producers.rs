//! Programs whose output other commands take as paths or code. They are modelled, never run.

use super::Act::{Code, Nothing};
use super::{Args, Program, flags, gnu, program};
use crate::effects::Verb;
use crate::effects::machine::{Machine, Status};
use crate::effects::value::{Depth, HOLE, Value};
use crate::shell::unescape;
use crate::workspace::files::{FileKind, MAX_FILES};

/// Stands for the random part of a temporary name.
pub const TEMPORARY: &str = "tmp.XXXXXX";
/// How many of `seq`'s numbers are spelled out.
const MAX_SEQUENCE: i64 = 100;

pub const PROGRAMS: &[Program] = &[
    program("echo", flags(""), &[("", Code(echo))]),
    program("ls", flags("-I= --ignore= -w="), &[("{-l,-o,-g,-s,-i,-F,-R}", Nothing), ("", Code(ls))]),
    program("pwd", flags(""), &[("", Code(|machine, _| machine.print_lines([&machine.cwd().clone()])))]),
    program("dirname", gnu(""), &[("", Code(|machine, args| map(machine, args, |_, path| path.directory_name())))]),
    program("basename", gnu("-s= --suffix="), &[("", Code(basename))]),
    program("realpath readlink greadlink", gnu("--relative-to="), &[("", Code(real_path))]),
    program("mktemp", gnu("-p= --tmpdir? --suffix= --directory"), &[("", Code(mktemp))]),
    program("seq", flags("-s= -f="), &[("", Code(seq))]),
    program("printenv", flags(""), &[("", Code(printenv))]),
    program("yes", flags(""), &[("", Code(|machine, args| machine.print_lines([&Value::join(args.words, " ")])))]),
    program("which", flags(""), &[("", Code(|machine, args| which(machine, args.operands())))]),
    program(
        "false true test date sleep whoami id uname hostname stat du df ps type man tree",
        flags(""),
        &[("", Nothing)],
    ),
];

/// Stands for a listing or a search until something turns out to depend on it.
pub(super) fn deferred(source: &Value) -> Value {
    source.with(format!("{HOLE}\n")).needing(Depth::Listings)
}

fn map(machine: &mut Machine, args: &Args, change: fn(&Machine, &Value) -> Value) {
    let lines: Vec<_> = args.operands().iter().map(|operand| change(machine, operand)).collect();
    machine.print_lines(&lines);
}

fn echo(machine: &mut Machine, args: &Args) {
    let is_option =
        |word: &&Value| word.len() > 1 && word.starts_with('-') && word[1..].chars().all(|c| "neE".contains(c));
    let (options, words) = args.words.split_at(args.words.iter().take_while(is_option).count());
    let mut text = Value::join(words, " ");
    if options.iter().any(|option| option.contains('e')) {
        text = text.with(unescape(&text));
    }
    text.push_str(if options.iter().any(|option| option.contains('n')) { "" } else { "\n" });
    machine.print(text);
}

pub fn printf(machine: &mut Machine, words: &[Value]) {
    let (variable, words) = match words {
        [option, name, rest @ ..] if &**option == "-v" => (Some(name), rest),
        [option, rest @ ..] if &**option == "--" => (None, rest),
        _ => (None, words),
    };
    let Some((format, mut values)) = words.split_first() else { return };
    let (pattern, mut text) = (unescape(format), format.with(""));
    while machine.spend_on(&pattern) {
        let (mut rest, before) = (pattern.as_str(), values.len());
        while let Some((literal, directive)) = rest.split_once('%') {
            text.push_str(literal);
            let length =
                directive.find(|c: char| c.is_ascii_alphabetic() || c == '%').map_or(directive.len(), |at| at + 1);
            rest = &directive[length..];
            let value = if directive.starts_with('%') {
                "%".into()
            } else {
                values.split_off_first().cloned().unwrap_or_default()
            };
            text.push(&match &directive[..length] {
                "%" | "s" | "d" | "q" => value,
                "b" => value.with(unescape(&value)),
                _ => value.obscured(),
            });
        }
        text.push_str(rest);
        if values.is_empty() || values.len() == before {
            break;
        }
    }
    match variable {
        Some(name) => machine.set_variable(name, text),
        None => machine.print(text),
    }
}

fn basename(machine: &mut Machine, args: &Args) {
    let Some(path) = args.operands().first() else { return };
    let suffix = args.value("-s --suffix").or(args.operands().get(1)).map_or("", |suffix| suffix);
    let name = path.base_name();
    machine.print_lines([&path.with(if name.contains(HOLE) {
        HOLE.into()
    } else {
        name.strip_suffix(suffix).unwrap_or(name).to_owned()
    })]);
}

fn seq(machine: &mut Machine, args: &Args) {
    let numbers: Option<Vec<i32>> = args.words.iter().map(|word| word.parse().ok()).collect();
    let (first, last) = match numbers.as_deref() {
        Some(&[last]) => (1, last),
        Some(&[first, last]) => (first, last),
        _ => return,
    };
    if i64::from(last) - i64::from(first) < MAX_SEQUENCE {
        machine.print((first..=last).map(|number| format!("{number}\n")).collect::<String>().into());
    }
}

fn mktemp(machine: &mut Machine, args: &Args) {
    let template = args.operands().first().filter(|_| !args.has("-t --tmpdir") || args.has("-p"));
    let directory = args.value("-p --tmpdir").cloned().or(template.map(Value::directory_name));
    let path = temporary(machine, directory, args.has("-d --directory"));
    machine.print_lines([&path]);
}

/// Makes a new file or directory, with a name that stands for the random one.
pub fn temporary(machine: &mut Machine, directory: Option<Value>, is_directory: bool) -> Value {
    let directory = directory.or_else(|| machine.variable("TMPDIR")).unwrap_or_else(|| "/tmp".into());
    let path = directory.child(&format!("{TEMPORARY}{}", machine.effects.list.len()));
    if is_directory {
        machine.make_directory(&path)
    } else {
        machine.write(&path, Verb::Create, &Value::default())
    }
    path
}

fn ls(machine: &mut Machine, args: &Args) {
    let here = [Value::from(".")];
    let mut lines = Vec::new();
    for path in if args.operands().is_empty() { &here } else { args.operands() } {
        if args.has("-d --directory") || !machine.is_directory(path) {
            lines.extend(
                (!path.is_known()
                    || machine.depth == Depth::Patterns
                    || machine.place(path).is_none()
                    || machine.kind(path).is_some())
                .then(|| path.clone()),
            );
            continue;
        }
        match (machine.depth >= Depth::Listings).then(|| machine.entries(path)) {
            Some(Ok(entries)) => {
                let is_shown = |name: &Value| args.has("-a -A --all --almost-all") || !name.starts_with('.');
                lines.extend(entries.into_iter().map(|(name, _)| name).filter(is_shown));
            }
            _ => lines.push(Value::from(format!("./{HOLE}")).needing(Depth::Listings)),
        }
    }
    machine.print_lines(&lines);
}

pub(super) struct Found {
    pub path: Value,
    pub kind: FileKind,
    pub depth: usize,
}

/// Visits `start` and what is below it, entering a directory if `visit` says so.
///
/// If it cannot be listed, or not yet, the result stands for whatever is there.
pub(super) fn walk(
    machine: &mut Machine,
    start: &Value,
    mut visit: impl FnMut(&mut Machine, &Found) -> bool,
) -> Option<Value> {
    let somewhere = start.child(&HOLE.to_string());
    let kind = match (machine.place(start), machine.kind(start)) {
        (None, _) => return Some(somewhere),
        (Some(path), None) => {
            return (machine.depth == Depth::Patterns || machine.workspace.is_system(&path)).then_some(somewhere);
        }
        (_, Some(FileKind::Directory)) if machine.depth < Depth::Listings => {
            return Some(somewhere.needing(Depth::Listings));
        }
        (_, Some(kind)) => kind,
    };
    let (mut waiting, mut seen) = (vec![Found { path: start.clone(), kind, depth: 0 }], 0);
    while let Some(found) = waiting.pop() {
        if visit(machine, &found) && found.kind == FileKind::Directory {
            let Some(entries) = machine.entries(&found.path).ok().filter(|_| seen < 2 * MAX_FILES) else {
                return Some(somewhere);
            };
            seen += entries.len();
            waiting.extend(entries.into_iter().rev().map(|(name, kind)| Found {
                path: found.path.child(&name),
                kind,
                depth: found.depth + 1,
            }));
        }
    }
    None
}

fn real_path(machine: &mut Machine, args: &Args) {
    map(machine, args, |machine, path| {
        machine.place(path).map_or_else(|| machine.absolute(path), |real| real.as_path().into())
    });
}

fn printenv(machine: &mut Machine, args: &Args) {
    match args.operand(0) {
        Some(name) => machine.print_lines([&machine.variable(name).unwrap_or_else(Value::unknown)]),
        None => machine.print(machine.environment()),
    }
}

pub fn which(machine: &mut Machine, names: &[Value]) {
    for name in names {
        // Looking along the path is put off until something runs what was found.
        let found = (machine.depth >= Depth::Listings)
            .then(|| crate::dirs::on_path(name).map_or(name.clone(), |path| path.as_path().into()));
        machine.print_lines([&found.unwrap_or_else(|| Value::unknown().needing(Depth::Listings))]);
    }
    machine.set_status(Status::Either);
}
