//! Programs whose output other commands take as paths or words. They are modelled, never run.

use crate::effects::command::{Args, attached, options, switch, value};
use crate::effects::detail::Depth;
use crate::effects::machine::Machine;
use crate::effects::value::{HOLE, Value};
use crate::shell::unescape;
use crate::workspace::files::FileKind;

/// How many of `seq`'s numbers are spelled out.
const MAX_SEQUENCE: i64 = 100;

options!(BASENAME {
    SUFFIX = value("-s --suffix");
});

options!(MKTEMP {
    PARENT = value("-p");
    IN_TEMP = attached("--tmpdir");
    PREFIXED = switch("-t");
    DIRECTORY = switch("-d --directory");
} and value("--suffix"), switch("-q -u"));

options!(LS {
    ITSELF = switch("-d --directory");
    HIDDEN_TOO = switch("-a -A --all --almost-all");
} and value("-I --ignore -w"), switch("-1 -t -r -S -h -p -v -U"));

fn map(machine: &mut Machine, args: &Args, change: fn(&Machine, &Value) -> Value) {
    let lines: Vec<_> = args.operands().iter().map(|operand| change(machine, operand)).collect();
    machine.print_lines(&lines);
}

pub fn dirname(machine: &mut Machine, args: &Args) {
    map(machine, args, |_, path| path.directory_name());
}

pub fn pwd(machine: &mut Machine, _: &Args) {
    machine.print_lines([&machine.cwd().clone()]);
}

pub fn which(machine: &mut Machine, args: &Args) {
    machine.which(args.operands());
}

/// Prints its operands on a line.
pub fn print(machine: &mut Machine, args: &Args) {
    machine.print_lines([&Value::join(args.operands(), " ")]);
}

pub fn yes(machine: &mut Machine, args: &Args) {
    if args.words.is_empty() { machine.print("y\n".into()) } else { print(machine, args) }
}

pub fn echo(machine: &mut Machine, args: &Args) {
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

pub fn basename(machine: &mut Machine, args: &Args) {
    let Some(path) = args.operands().first() else { return };
    let suffix = args.value(SUFFIX).or(args.operands().get(1)).map_or("", |suffix| suffix);
    let name = path.base_name();
    machine.print_lines([&path.with(if name.contains(HOLE) {
        HOLE.into()
    } else {
        name.trim_suffix(suffix).to_owned()
    })]);
}

pub fn seq(machine: &mut Machine, args: &Args) {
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

pub fn mktemp(machine: &mut Machine, args: &Args) {
    let template = if args.has_any(&[PREFIXED, IN_TEMP]) { None } else { args.operands().first() };
    let directory = args.value(PARENT).or(args.value(IN_TEMP)).cloned().or(template.map(Value::directory_name));
    let path = machine.temporary(directory, if args.has(DIRECTORY) { FileKind::Directory } else { FileKind::File });
    machine.print_lines([&path]);
}

pub fn ls(machine: &mut Machine, args: &Args) {
    let here = [Value::from(".")];
    let mut lines = Vec::new();
    for path in if args.operands().is_empty() { &here } else { args.operands() } {
        if args.has(ITSELF) || !machine.is_directory(path) {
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
                let is_shown = |name: &Value| args.has(HIDDEN_TOO) || !name.starts_with('.');
                lines.extend(entries.into_iter().map(|(name, _)| name).filter(is_shown));
            }
            _ => lines.push(Value::from(format!("./{HOLE}")).needing(Depth::Listings)),
        }
    }
    machine.print_lines(&lines);
}

pub fn real_path(machine: &mut Machine, args: &Args) {
    map(machine, args, |machine, path| {
        machine.place(path).map_or_else(|| machine.absolute(path), |real| real.as_path().into())
    });
}
