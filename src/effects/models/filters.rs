//! Programs that print their input, or part of it, closely enough for what they print to be followed.

use crate::effects::command::{Args, Opt, options, pair, switch, value};
use crate::effects::machine::{Machine, Status};
use crate::effects::value::{HOLE, Source};
use crate::effects::{Extent, Verb};
use crate::text::listed;
use crate::workspace::files::FileKind;

options!(SOME_LINES {
    BYTES = value("-c --bytes");
} and value("-n --lines"), switch("-q -v -z"));

options!(BASE64 {
    DECODE = switch("-d -D --decode");
    FROM = value("-i --input");
} and value("-w --wrap -b"), OUTPUT);

options!(QUERY {
    IN_PLACE = switch("-i --inplace --in-place");
    FILTER_FILE = value("-f --from-file");
} and pair("--arg --argjson --slurpfile --rawfile"), value("--indent -L"), switch("-r -c -e -s -n -S -j -R -M -C -P"));

/// Filters that give the shape of a document, and none of its values.
const SHAPES: &str = "keys keys[] keys_unsorted keys_unsorted[] length type empty";

pub fn cat(machine: &mut Machine, args: &Args) {
    let text = machine.content(args.operands());
    machine.print(text);
}

/// `head` and `tail`. A few of a long list of processes are no longer all of them.
pub fn some_lines(machine: &mut Machine, args: &Args) {
    let mut text = machine.content(args.operands());
    text.taint.is_choice = true;
    if args.program == "head" {
        text = text.without(|source| matches!(source, Source::Processes | Source::AllContainers));
    }
    // The start of a credential tells which one it is, and gives nothing away.
    let text = match args.value(BYTES).map(|count| count.parse::<u8>()) {
        Some(Ok(..=12)) => text.obscured().without_credentials(),
        Some(_) => text.obscured(),
        None => text,
    };
    machine.print(text);
}

pub const OUTPUT: Opt = value("-o --output");

/// Prints its input's lines in some other order.
pub fn reorder(machine: &mut Machine, args: &Args) {
    let mut text = machine.content(args.operands());
    text.taint.is_choice = true;
    machine.output(args.value(OUTPUT), text);
}

pub fn uniq(machine: &mut Machine, args: &Args) {
    let text = machine.content(&args.operands()[..args.operands().len().min(1)]);
    machine.output(args.operands().get(1), text);
}

fn gives_only_shape(filter: &str) -> bool {
    filter.split(',').all(|output| {
        let last = output.rsplit('|').next().unwrap_or_default().trim();
        listed(SHAPES, last) || (last.starts_with("has(") && last.ends_with(')') && last.matches('(').count() == 1)
    })
}

/// `jq` and `yq`.
pub fn query(machine: &mut Machine, args: &Args) {
    let (filter, files) = match args.operands().split_first() {
        Some((filter, files)) if !args.has(FILTER_FILE) && machine.kind(filter) != Some(FileKind::File) => {
            (&**filter, files)
        }
        _ => ("", args.operands()),
    };
    if args.has(IN_PLACE) {
        for file in files {
            machine.change(file, Verb::Edit, Extent::Itself);
        }
        return;
    }
    let mut text = machine.content(files).obscured();
    // One field of what a program prints is a credential only if its name says so, or says nothing.
    let field = filter.rsplit('.').next().unwrap_or_default();
    if !filter.contains([',', '|', ' '])
        && listed("name Name ARN arn metadata labels annotations type VersionId", field)
    {
        text = text.without_credentials();
    }
    if !gives_only_shape(filter) {
        machine.print(text);
    }
    machine.set_status(Status::Either);
}

/// Changing only the separators of a listing leaves it a listing.
pub fn translate(machine: &mut Machine, args: &Args) {
    let text = machine.content(&[]);
    let keeps_items = args.operands().iter().all(|set| matches!(&**set, "\\n" | "\\0" | "\\r" | "\n" | " "))
        && args.operand(0) != Some(" ");
    machine.print(if keeps_items { text } else { text.obscured() });
}

pub fn base64(machine: &mut Machine, args: &Args) {
    use base64::Engine;
    let text = machine.content(args.value(FROM).map_or(args.operands(), std::slice::from_ref));
    let encoded = args.has(DECODE).then(|| text.replace(char::is_whitespace, ""));
    let decoded = encoded.and_then(|encoded| base64::engine::general_purpose::STANDARD.decode(encoded).ok());
    let text = text.with(decoded.map_or(HOLE.into(), String::from_utf8_lossy_owned));
    machine.output(args.value(OUTPUT), text);
}

/// `sd`, whose operands are a pattern, its replacement, and files.
pub fn replace_in_files(machine: &mut Machine, args: &Args) {
    for file in args.operands().iter().skip(2) {
        machine.change(file, Verb::Edit, Extent::Itself);
    }
}
