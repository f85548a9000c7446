//! Searching: as a reader of files, as a filter of listings, and as a maker of them.

use regex::bytes::{Regex, RegexBuilder};

use super::Act::Code;
use super::producers::{deferred, walk};
use super::sed::script_and_files;
use super::{Args, Program, content, flags, program};
use crate::effects::machine::{Machine, Status};
use crate::effects::value::{Depth, Value};
use crate::text::{listed, wildcard};
use crate::workspace::files::{self, FileKind};
use crate::workspace::{has_cache_name, is_secret_directory};

/// How much is searched to see which files `grep -l` lists. The files after that all count.
const MAX_SEARCHED_BYTES: usize = 32 << 20;

pub const PROGRAMS: &[Program] = &[
    program(
        "grep egrep fgrep ggrep zgrep",
        flags("-e= --regexp= -f= --file= -m= --max-count= -A= -B= -C= -d= --include= --exclude= --exclude-dir="),
        &[("", Code(grep))],
    ),
    program(
        "rg ag ack",
        flags(
            "-e= --regexp= -f= --file= -m= --max-count= -A= -B= -C= -g= --glob= -t= --type= -T= -r= --replace= \
             -j= -M= --max-depth=",
        ),
        &[("", Code(grep))],
    ),
];

fn grep(machine: &mut Machine, args: &Args) {
    let (pattern, paths) = script_and_files(args, "-e --regexp", "-f --file --files");
    let lists =
        args.has("-l --files-with-matches --files-without-match --files") || (args.has("-L") && args.program != "rg");
    if lists {
        list(machine, args, &pattern, paths);
    } else {
        // A search through a listing is as recursive as `-r`, and is not worth making the listing for.
        let named: Vec<_> = paths.iter().filter(|path| path.is_known()).cloned().collect();
        let mut text = if paths.is_empty() { content(machine, &[]) } else { machine.read_all(&named) };
        let shows_names_only = args.has("-o --only-matching")
            && pattern.starts_with('^')
            && !pattern.contains('.')
            && !pattern.replace("[^=]", "").trim_end_matches('=').contains('=');
        for vault in named
            .iter()
            .filter(|path| machine.place(path).is_some_and(|path| is_secret_directory(&path)))
            .collect::<Vec<_>>()
        {
            text.taint.add(&machine.read_tree(vault).taint);
        }
        if args.has("-q --quiet --silent -c --count") || shows_names_only {
            text = Value::unknown();
        } else if args.has("-o --only-matching -n -H -b -r -R") || paths.len() > 1 {
            text = text.obscured();
        } else if machine.depth < Depth::Listings {
            text = deferred(&text);
        } else if let Some(regex) = compile(args, &pattern).filter(|_| !args.has("-A -B -C")) {
            let is_kept = |line: &&str| {
                !Value::from(*line).is_known()
                    || regex.is_match(line.trim_end_matches(['\n', '\0']).as_bytes()) != args.has("-v --invert-match")
            };
            text = text.with(text.split_inclusive(['\n', '\0']).filter(is_kept).collect::<String>());
        }
        machine.print(if args.has("-q --quiet --silent") { Value::default() } else { text });
    }
    machine.set_status(Status::Either);
}

/// Prints the files that match. If none seems to, then all might: the pattern may mean something else to the program.
fn list(machine: &mut Machine, args: &Args, pattern: &Value, paths: &[Value]) {
    let is_grep = args.program.ends_with("grep");
    let is_excluded = |name: &str, kind| match kind {
        FileKind::Directory => args.values("--exclude-dir").any(|glob| wildcard(glob, name)),
        _ => {
            let mut wanted = args.values("--include -g --glob").filter(|glob| !glob.contains(['!', '/'])).peekable();
            (wanted.peek().is_some() && !wanted.any(|glob| wildcard(glob, name)))
                || args.values("--exclude").any(|glob| wildcard(glob, name))
        }
    };
    let is_skipped = |name: &str| {
        !is_grep && !args.has("-u --hidden --no-ignore") && (name.starts_with('.') || has_cache_name(name.as_ref()))
    };
    let mut all = Vec::new();
    for path in if paths.is_empty() { vec![".".into()] } else { paths.to_vec() } {
        let descends = !is_grep || args.has("-r -R --recursive");
        let unlisted = walk(machine, &path, |_, found| {
            let is_wanted = found.depth == 0
                || !(is_excluded(found.path.base_name(), found.kind) || is_skipped(found.path.base_name()));
            all.extend((is_wanted && found.kind == FileKind::File).then(|| found.path.clone()));
            is_wanted && descends
        });
        all.extend(unlisted);
    }
    let regex = all
        .iter()
        .any(Value::is_known)
        .then(|| compile(args, pattern))
        .flatten()
        .filter(|_| !args.has("-v -L --files --files-without-match"));
    let mut searched = 0;
    let matching: Vec<_> = all
        .iter()
        .filter(|file| {
            let bytes = machine
                .on_disk(file)
                .filter(|_| regex.is_some() && searched < MAX_SEARCHED_BYTES)
                .and_then(|disk| files::read_bytes(&disk, files::MAX_TEXT_BYTES).ok());
            searched += bytes.as_ref().map_or(0, |bytes| bytes.len() + 1024);
            regex.as_ref().zip(bytes).is_none_or(|(regex, bytes)| regex.is_match(&bytes))
        })
        .collect();
    machine.print_lines(if matching.is_empty() { all.iter().collect() } else { matching });
}

fn compile(args: &Args, pattern: &Value) -> Option<Regex> {
    let is_fixed = args.has("-F --fixed-strings") || args.program == "fgrep";
    let is_basic = listed("grep ggrep zgrep", args.program) && !args.has("-E -P --extended-regexp --perl-regexp");
    let translate = |line: &str| match () {
        () if is_fixed => regex::escape(line),
        () if is_basic => from_basic(line),
        () => line.into(),
    };
    let choices =
        pattern.known().filter(|_| !args.has("-f --file"))?.lines().map(translate).collect::<Vec<_>>().join("|");
    let (start, end) = if args.has("-x --line-regexp") {
        ("^", "$")
    } else if args.has("-w --word-regexp") {
        (r"\b", r"\b")
    } else {
        ("", "")
    };
    RegexBuilder::new(&format!("{start}(?:{choices}){end}"))
        .unicode(false)
        .multi_line(true)
        .case_insensitive(args.has("-i --ignore-case"))
        .size_limit(1 << 20)
        .build()
        .ok()
}

/// In a basic regular expression these operators are the ones that need a backslash.
fn from_basic(pattern: &str) -> String {
    let (mut out, mut chars) = (String::new(), pattern.chars().peekable());
    let is_swapped = |c: &char| "(){}|+?".contains(*c);
    while let Some(c) = chars.next() {
        match c {
            '\\' if chars.peek().is_some_and(is_swapped) => out.extend(chars.next()),
            '\\' => out.extend([c].into_iter().chain(chars.next())),
            _ if is_swapped(&c) => out.extend(['\\', c]),
            _ => out.push(c),
        }
    }
    out
}
