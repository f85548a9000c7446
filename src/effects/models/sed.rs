//! `sed`, as an editor and as a filter.

use crate::effects::command::{Args, Opt, attached, options, switch, value};
use crate::effects::machine::{Machine, Transfer};
use crate::effects::value::{HOLE, Value};
use crate::effects::{Extent, Verb};
use crate::workspace::files::FileKind;

options!(SED {
    SCRIPT = value("-e --expression");
    SCRIPT_FILE = value("-f --file");
    IN_PLACE = attached("-i --in-place");
    QUIET = switch("-n --quiet --silent");
} and value("-l --line-length"), switch("-E -r --regexp-extended -s -u -z --posix --follow-symlinks"));

/// The scripts that options gave, or else the first operand, and then the files.
pub(super) fn script_and_files<'a>(args: &'a Args, inline: Opt, from_file: Opt) -> (Value, &'a [Value]) {
    match args.operands().split_first() {
        Some((script, files)) if !args.has(inline) && !args.has(from_file) => (script.clone(), files),
        _ => (Value::join(args.values(inline), "\n"), args.operands()),
    }
}

/// The pattern and replacement of each `s` command, and whether it has an address.
pub(super) fn substitutions(script: &str) -> Vec<(&str, &str, bool)> {
    let (mut found, mut rest) = (Vec::new(), script);
    while let Some(at) = rest.find('s') {
        let (before, after) = (&rest[..at], &rest[at + 1..]);
        rest = after;
        let Some(mark) =
            after.chars().next().filter(|mark| "/|#@,:!~%".contains(*mark) && !before.ends_with(char::is_alphabetic))
        else {
            continue;
        };
        let mut marks = after.match_indices(mark).map(|(at, _)| at).filter(|&at| !after[..at].ends_with('\\')).skip(1);
        let (Some(middle), Some(end)) = (marks.next(), marks.next()) else { break };
        found.push((
            &after[1..middle],
            &after[middle + 1..end],
            !before.rsplit([';', '\n']).next().unwrap_or_default().trim().is_empty(),
        ));
        rest = &after[end + 1..];
    }
    found
}

/// Records an edit by a script of substitutions, whose replacements are the text that it adds.
pub(super) fn edit_by_script(machine: &mut Machine, file: &Value, script: &str) {
    let changes = substitutions(script);
    let mut added: Vec<_> = changes.iter().map(|(_, new, _)| new.replace('\\', "")).collect();
    if changes.is_empty() && !script.trim_end().ends_with('d') {
        added.push(script.into());
    }
    machine.edit(file, "", &added.join("\n"));
    // Editing in place puts a new file where a link was. Some versions edit the link's target instead.
    if machine.kind(file) == Some(FileKind::Link)
        && let Some(directory) = machine.place(&file.directory_name())
    {
        machine.change_at(directory.join(file.base_name()), Verb::Edit, Extent::Itself);
    }
}

pub fn sed(machine: &mut Machine, args: &Args) {
    let (script, files) = script_and_files(args, SCRIPT, SCRIPT_FILE);
    if args.has(IN_PLACE) {
        // BSD's `-i ''` leaves its empty suffix where the script would be.
        return match (&*script, files) {
            ("", [script, files @ ..]) if !args.has(SCRIPT_FILE) => edit_in_place(machine, args, script, files),
            _ => edit_in_place(machine, args, &script, files),
        };
    }
    let text = machine.content(files);
    if !masks_values(&script) {
        machine.print(text.obscured());
    }
}

fn edit_in_place(machine: &mut Machine, args: &Args, script: &str, files: &[Value]) {
    let prints_nothing = args.has(QUIET) && !args.has(SCRIPT_FILE) && !script.contains(['p', 'P', HOLE]);
    for file in files.iter().filter(|file| !file.is_empty()) {
        if let Some(suffix) = args.value(IN_PLACE) {
            machine.transfer(file, &file.with([&**file, suffix].concat()), Verb::Create, Transfer::Copy);
        }
        if prints_nothing || matches!(script.trim(), "d" | "1,$d") {
            machine.change(file, Verb::Empty, Extent::Itself);
        } else {
            edit_by_script(machine, file, script);
        }
    }
}

/// Whether a script replaces everything after the `=` of every line, and prints no line before that.
fn masks_values(script: &str) -> bool {
    let prints_early = script
        .split([';', '\n'])
        .take_while(|command| !command.contains('='))
        .any(|command| command.trim_end().ends_with(['p', 'P', 'l']));
    let masks = |(old, new, is_addressed): &(&str, &str, bool)| {
        let old = old.trim_end_matches('$');
        // A pattern that spells out a name masks only that name's value.
        let mut outside = old.split(['[', ']']).step_by(2);
        let spells_name = outside.any(|text| text.replace("export", "").contains(|c: char| c.is_ascii_uppercase()));
        !is_addressed
            && !spells_name
            && old.contains('=')
            && (old.ends_with(".*") || old.ends_with(".+"))
            && !new.contains('&')
    };
    !prints_early && substitutions(script).iter().any(masks)
}
