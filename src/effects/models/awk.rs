//! `awk`: the files that its script names, and whether it prints more than a line's first field.

use super::processes::narrowed;
use super::sed::script_and_files;
use crate::effects::command::{Args, options, value};
use crate::effects::machine::Machine;
use crate::effects::value::Value;
use crate::effects::{Extent, Verb};

options!(AWK {
    SCRIPT = value("-e --source");
    SCRIPT_FILE = value("-f --file");
    SEPARATOR = value("-F --field-separator");
    LIBRARY = value("-i --include");
} and value("-v --assign"));

pub fn awk(machine: &mut Machine, args: &Args) {
    let (script, files) = script_and_files(args, SCRIPT, SCRIPT_FILE);
    if args.has(LIBRARY.is("inplace*")) {
        for file in files {
            machine.change(file, Verb::Edit, Extent::Itself);
        }
        return;
    }
    // A string right after a redirection is a file, and one given to `system` is a command.
    let pieces: Vec<_> = script.split('"').collect();
    for (before, string) in pieces.as_chunks().0.iter().map(|&[code, string]| (code.trim_end(), script.with(string))) {
        if before.ends_with("system(") {
            machine.run_line(&string);
        } else if script.contains("print") && before.ends_with('>') {
            let verb = if before.ends_with(">>") { Verb::Edit } else { Verb::Overwrite };
            machine.write(&string, verb, &Value::unknown());
        }
    }
    let mut text = machine.content(files).obscured();
    if let Some(pattern) = script.split('{').next().and_then(|pattern| pattern.split('/').nth(1)) {
        text = narrowed(text, pattern);
    }
    if !(args.has(SEPARATOR.is("=")) && prints_only_names(&script)) {
        machine.print(text);
    }
}

/// A pattern with no action prints its whole line, and so does a bare `print`.
fn prints_only_names(script: &str) -> bool {
    let code: String = script.split('"').step_by(2).flat_map(str::split_whitespace).collect();
    let has_bare_print = code.split("print").skip(1).any(|rest| rest.starts_with(['}', ';', '>', '|']));
    let has_bare_pattern = !code.ends_with('}')
        || code
            .split('}')
            .any(|rule| rule.split('{').next().is_some_and(|pattern| pattern.trim_start_matches(';').contains(';')));
    let actions = code.split('}').filter_map(|rule| Some(rule.split_once('{')?.1));
    let uses_values = actions.clone().any(|action| action.replace("length($2)", "").replace("$1", "").contains('$'));
    !has_bare_print && !has_bare_pattern && !uses_values
}
