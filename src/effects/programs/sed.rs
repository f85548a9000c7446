//! Programs that edit or filter text by a script: `sed` and `awk`.

use super::{Args, content};
use crate::effects::machine::Machine;
use crate::effects::value::Value;
use crate::effects::{Extent, Verb};
use crate::workspace::files::FileKind;

/// The scripts that options gave, or else the first operand, and then the files.
pub(super) fn script_and_files<'a>(args: &'a Args, inline: &str, from_file: &str) -> (Value, &'a [Value]) {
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
    if let Some(directory) =
        machine.place(&file.directory_name()).filter(|_| machine.kind(file) == Some(FileKind::Link))
    {
        machine.change_at(directory.join(file.base_name()), Verb::Edit, Extent::Itself);
    }
}

pub(super) fn sed(machine: &mut Machine, args: &Args) {
    let (mut script, mut files) = script_and_files(args, "-e --expression", "-f --file");
    if args.has("-i --in-place") {
        // BSD's `-i ''` leaves its empty suffix where the script would be.
        if let ("", [next, rest @ ..]) = (&*script, files)
            && !args.has("-f --file")
        {
            (script, files) = (next.clone(), rest);
        }
        let empties = matches!(script.trim(), "d" | "1,$d");
        for file in files.iter().filter(|file| !file.is_empty()) {
            if let Some(suffix) = args.value("-i --in-place") {
                machine.transfer(file, &file.with([&**file, suffix].concat()), Verb::Create, false);
            }
            if empties {
                machine.change(file, Verb::Empty, Extent::Itself)
            } else {
                edit_by_script(machine, file, &script)
            }
        }
        return;
    }
    let text = content(machine, files);
    let masks_values = substitutions(&script).iter().any(|(old, new, is_addressed)| {
        let old = old.trim_end_matches('$');
        // A pattern that spells out a name masks only that name's value.
        let spells_name = old
            .split(['[', ']'])
            .step_by(2)
            .any(|outside| outside.replace("export", "").contains(|c: char| c.is_ascii_uppercase()));
        !is_addressed
            && !spells_name
            && old.contains('=')
            && (old.ends_with(".*") || old.ends_with(".+"))
            && !new.contains('&')
    });
    if !masks_values {
        machine.print(text.obscured());
    }
}

pub(super) fn awk(machine: &mut Machine, args: &Args) {
    let (script, files) = script_and_files(args, "-e", "-f");
    if args.value("-i").is_some_and(|library| library.starts_with("inplace")) {
        return files.iter().for_each(|file| machine.change(file, Verb::Edit, Extent::Itself));
    }
    // A string right after a redirection is a file, and one given to `system` is a command.
    let pieces: Vec<_> = script.split('"').collect();
    for (before, string) in pieces.chunks_exact(2).map(|pair| (pair[0].trim_end(), script.with(pair[1]))) {
        match () {
            () if before.ends_with("system(") => super::wrappers::run_line(machine, &string),
            () if !script.contains("print") || !before.ends_with('>') => {}
            () => machine.write(
                &string,
                if before.ends_with(">>") { Verb::Edit } else { Verb::Overwrite },
                &Value::unknown(),
            ),
        }
    }
    let text = content(machine, files);
    let prints_names = args.value("-F").is_some_and(|separator| &**separator == "=")
        && script.contains("$1")
        && !script.replace("length($2)", "").replace("$1", "").contains('$');
    if !prints_names {
        machine.print(text.obscured());
    }
}
