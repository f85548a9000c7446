//! Searching: as a reader of files, as a filter of listings, and as a maker of them.

use std::rc::Rc;

use super::processes::narrowed;
use super::sed::script_and_files;
use super::walk::{Purpose, deferred, walk};
use crate::effects::command::{Args, Opt, attached, options, switch, value};
use crate::effects::detail::Depth;
use crate::effects::machine::{Machine, Status};
use crate::effects::value::{HOLE, Source, Value};
use crate::effects::{Matcher, Search};
use crate::text::has_wildcard;
use crate::workspace::files::{self, FileKind};
use crate::workspace::{has_cache_name, is_secret_directory};

/// How much is searched to see which files `grep -l` lists. The files after that all count.
const MAX_SEARCHED_BYTES: usize = 32 << 20;

options!(COMMON {
    PATTERN = value("-e --regexp");
    PATTERN_FILE = value("-f --file");
    LISTS = switch("-l --files-with-matches --name-only");
    LISTS_OTHERS = switch("--files-without-match");
    QUIET = switch("-q --quiet --silent");
    COUNTS = switch("-c --count --count-matches");
    ONLY_MATCH = switch("-o --only-matching");
    DECORATES = switch("-n --line-number -H --with-filename -b");
    CONTEXT = value("-A -B -C --after-context --before-context --context");
    INVERTS = switch("-v --invert-match");
    ANY_CASE = switch("-i --ignore-case");
    FIXED = switch("-F --fixed-strings");
    WHOLE_WORD = switch("-w --word-regexp");
    WHOLE_LINE = switch("-x --line-regexp");
    UNNAMED = switch("-h -I --no-filename --heading --json");
} and value("-m --max-count"), switch("-a --text -s -z --null"));

options!(GREP {
    RECURSIVE = switch("-r -R --recursive --dereference-recursive");
    EXTENDED = switch("-E -P --extended-regexp --perl-regexp");
    LISTS_REST = switch("-L");
    INCLUDE = value("--include");
    EXCLUDE = value("--exclude --exclude-dir");
    ON_DIRECTORIES = value("-d --directories");
} and attached("--color --colour"), switch("-Z -G --line-buffered"));

options!(RIPGREP {
    GLOB = value("-g --glob --iglob");
    TYPE = value("-t --type");
    UNRESTRICTED = switch("-u --unrestricted");
    HIDDEN = switch("--hidden -.");
    IGNORED = switch("--no-ignore --no-ignore-vcs");
    LISTS_ALL = switch("--files");
} and value("-T --type-not -r --replace -j -M -E -d --max-depth --color --sort"),
    switch("-S -U -L -N -P -0 --no-heading"));

pub const EVERYTHING: Opt = switch("-u --unrestricted --no-index --no-exclude-standard");

options!(GIT_GREP {
    UNTRACKED = switch("--untracked");
} and EVERYTHING, value("--max-depth --threads"),
    switch("--full-name --cached --break --recurse-submodules --exclude-standard --all-match --column"));

/// Which program's habits a search has.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Grep,
    /// Recursive, with extended patterns, and with no hidden or ignored files.
    Ripgrep,
    Git,
}

pub fn grep(machine: &mut Machine, args: &Args) {
    run(machine, args, Kind::Grep);
}

pub fn ripgrep(machine: &mut Machine, args: &Args) {
    run(machine, args, Kind::Ripgrep);
}

pub fn git_grep(machine: &mut Machine, args: &Args) {
    if args.has(LISTS) {
        return super::git::listings::tracked_files(
            machine,
            args.around_separator().1.unwrap_or(pattern_and_paths(args).1),
        );
    }
    run(machine, args, Kind::Git);
}

fn pattern_and_paths<'a>(args: &'a Args) -> (Value, &'a [Value]) {
    if args.has(LISTS_ALL) {
        (Value::default(), args.operands())
    } else {
        script_and_files(args, PATTERN, PATTERN_FILE)
    }
}

fn run(machine: &mut Machine, args: &Args, kind: Kind) {
    let (pattern, paths) = pattern_and_paths(args);
    // Git takes revisions in front of the paths. The work tree stands for what they hold.
    let is_revision =
        |word: &&Value| kind == Kind::Git && word.is_known() && !has_wildcard(word) && machine.kind(word).is_none();
    let (revisions, paths) = paths.split_at(paths.iter().take_while(is_revision).count());
    let mut search = search_of(machine, args, kind, &pattern);
    // A commit may have a file that is no longer tracked.
    search.skips_untracked &= revisions.is_empty();
    let descends = kind != Kind::Grep || args.has_any(&[RECURSIVE, ON_DIRECTORIES.is("recurse")]);
    let searches_here = descends && paths.is_empty() && (kind != Kind::Ripgrep || machine.input().is_none());
    let here = [Value::from(".")];
    let paths = if searches_here { &here } else { paths };
    if args.has_any(&[LISTS, LISTS_OTHERS, LISTS_REST, LISTS_ALL]) {
        list(machine, args, &search, paths, if descends { usize::MAX } else { 0 });
        return machine.set_status(Status::Either);
    }
    for path in paths {
        if path.taint.needs_rounds.any() {
            machine.note_unlisted_reads();
        }
        if path.taint.needs == Depth::Listings && machine.depth < Depth::Listings {
            match may_list_a_match(machine, path, &search) {
                true => machine.want(path),
                false => machine.note_unlisted_reads(),
            }
        }
    }
    let named: Vec<_> = paths.iter().filter(|path| path.is_known() && !searches_here).cloned().collect();
    let mut text = if paths.is_empty() { machine.content(&[]) } else { machine.read_all(&named) };
    for path in &named {
        if machine.place(path).is_some_and(|path| is_secret_directory(&path)) {
            text.taint.add(&machine.read_tree(path).taint);
        }
    }
    if args.has(QUIET) {
        machine.print(Value::default());
    } else if args.has(COUNTS) || shows_names_only(args, &pattern) {
        machine.print(Value::unknown());
    } else {
        let text = filtered(
            machine,
            args,
            &search.matcher,
            if descends && !paths.is_empty() { text.obscured() } else { text },
        );
        machine.print(if args.has(INVERTS) { text } else { narrowed(text, &pattern) });
        let search = Rc::new(search);
        for path in if descends { paths } else { &[] } {
            machine.search(path, &search);
        }
    }
    machine.set_status(Status::Either);
}

/// A listing that is searched is only worth making if a secret file that it may name has a match.
fn may_list_a_match(machine: &Machine, listing: &Value, search: &Search) -> bool {
    let start = listing.split(HOLE).next().unwrap_or_default();
    let directory = machine.on_disk(&start.rsplit_once('/').map_or(".", |(directory, _)| directory).into());
    let secrets = directory.map(|directory| machine.workspace.secrets_below(&directory, |_| true));
    secrets.iter().flatten().any(|file| files::read_text(file).is_ok_and(|text| search.reveals(&text)))
}

fn shows_names_only(args: &Args, pattern: &str) -> bool {
    let is_name = |choice: &str| {
        choice.starts_with('^')
            && !choice.contains(['.', '\\'])
            && !choice.replace("[^=]", "").trim_end_matches('=').contains('=')
            && !choice.replace("[^=]", "").contains("[^")
    };
    args.has(ONLY_MATCH) && pattern.lines().all(is_name) && !pattern.is_empty()
}

/// The lines of `text` that may be printed.
fn filtered(machine: &Machine, args: &Args, matcher: &Matcher, text: Value) -> Value {
    let is_left_out = |source: &Source| {
        let Source::Environment(name) = source else { return false };
        let line = format!("{name}={}", std::env::var(name).unwrap_or_default());
        !args.has(CONTEXT) && matcher.picks(line.as_bytes()) == Some(false)
    };
    let mut text = text.without(is_left_out);
    if args.has(INVERTS) && !args.has(CONTEXT) {
        for source in &mut text.taint.sources {
            if let Source::Found(at, search) = &**source {
                *source = Rc::new(Source::Found(at.clone(), Rc::new(search.filtered_by(matcher))));
            }
        }
    }
    if args.has_any(&[ONLY_MATCH, DECORATES]) || pattern_and_paths(args).1.len() > 1 {
        text.obscured()
    } else if machine.depth < Depth::Listings {
        deferred(&text)
    } else if args.has(CONTEXT) {
        text
    } else {
        let is_kept = |line: &&str| {
            line.contains(HOLE) || matcher.picks(line.trim_end_matches(['\n', '\0']).as_bytes()) != Some(false)
        };
        text.with(text.split_inclusive(['\n', '\0']).filter(is_kept).collect::<String>())
    }
}

fn search_of(machine: &Machine, args: &Args, kind: Kind, pattern: &Value) -> Search {
    let unrestricted = args.options.iter().filter(|option| option.is(UNRESTRICTED)).count();
    let is_replaced = machine.call.shell.replaces_grep
        && machine.is_typed()
        && machine.origin().commands().all(|run| &*run.words[0] == "grep");
    let mut search = Search {
        matcher: Matcher::new(regex_of(args, kind, pattern)),
        skips_hidden: kind == Kind::Ripgrep && unrestricted < 2 && !args.has(HIDDEN),
        skips_ignored: if kind == Kind::Grep { is_replaced } else { unrestricted == 0 && !args.has(IGNORED) },
        skips_untracked: kind == Kind::Git
            && !args.has_any(&[UNTRACKED, EVERYTHING])
            && args.options.iter().all(|option| option.declared.is_some())
            && machine.memory.added.is_empty(),
        shows_neighbours: args.has(CONTEXT),
        filters: (!args.has(UNNAMED)).then(Vec::new),
        only: args.values(INCLUDE).map(|glob| glob.to_string()).collect(),
        except: args.values(EXCLUDE).map(|glob| glob.to_string()).collect(),
    };
    search.matcher.is_inverted = args.has(INVERTS);
    if args.has(EVERYTHING) || args.program == "ack" {
        (search.skips_hidden, search.skips_ignored) = (false, false);
    }
    // A type's usual extension starts as its name does.
    search.only.extend(args.values(TYPE).map(|name| format!("*.{}*", &name[..name.ceil_char_boundary(1)])));
    for glob in args.values(GLOB) {
        search.add_glob(glob);
    }
    search
}

/// Prints the files that match. If none seems to, then all might: the pattern may mean something else to the program.
fn list(machine: &mut Machine, args: &Args, search: &Search, paths: &[Value], deepest: usize) {
    let mut all = Vec::new();
    for path in paths {
        let unlisted = walk(machine, path, Purpose::Any, |_, found| {
            let name = found.path.base_name();
            let is_skipped = search.skips_hidden && (name.starts_with('.') || has_cache_name(name.as_ref()));
            let is_wanted = match found.kind {
                _ if found.depth == 0 => true,
                FileKind::Directory => !is_skipped && search.enters(name),
                _ => search.takes_in(found.path.strip_prefix(&**path).unwrap_or(name).trim_start_matches('/').as_ref()),
            };
            all.extend((is_wanted && found.kind == FileKind::File).then(|| found.path.clone()));
            is_wanted && found.depth < deepest
        });
        all.extend(unlisted);
    }
    let (mut matching, mut searched) = (Vec::new(), 0);
    for file in &all {
        let is_read = args.has(LISTS) && search.matcher.is_known() && searched < MAX_SEARCHED_BYTES;
        let disk = if is_read { machine.on_disk(file) } else { None };
        let bytes = disk.and_then(|disk| files::read_bytes(&disk, files::MAX_TEXT_BYTES).ok());
        searched += bytes.as_ref().map_or(0, |bytes| bytes.len() + 1024);
        matching.extend(bytes.is_none_or(|bytes| search.matcher.picks(&bytes) != Some(false)).then_some(file));
    }
    machine.print_lines(if matching.is_empty() { all.iter().collect() } else { matching });
}

fn regex_of(args: &Args, kind: Kind, pattern: &Value) -> Option<String> {
    if args.has(PATTERN_FILE) {
        return None;
    }
    let translate = |line: &str| match args.program {
        _ if args.has(FIXED) => regex::escape(line),
        "fgrep" => regex::escape(line),
        _ if kind == Kind::Ripgrep || args.has(EXTENDED) => line.into(),
        "egrep" => line.into(),
        _ => from_basic(line),
    };
    let choices = pattern.known()?.lines().map(translate).collect::<Vec<_>>().join("|");
    let (start, end) = match () {
        () if args.has(WHOLE_LINE) => ("^", "$"),
        () if args.has(WHOLE_WORD) => (r"\b", r"\b"),
        () => ("", ""),
    };
    Some(format!("{}{start}(?:{choices}){end}", if args.has(ANY_CASE) { "(?i)" } else { "" }))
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
