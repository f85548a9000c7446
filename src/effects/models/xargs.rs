//! Programs that run a command for each item of a list.

use crate::effects::command::{Args, attached, dry_run, options, switch, value};
use crate::effects::machine::Machine;
use crate::effects::value::{HOLE, Value};

options!(XARGS {
    FROM_FILE = value("-a --arg-file");
    MARK = value("-I -J");
    USUAL_MARK = attached("-i --replace");
    NUL = switch("-0 --null");
    DELIMITER = value("-d --delimiter");
    BATCH = value("-n --max-args -L");
    NOT_IF_EMPTY = switch("-r --no-run-if-empty");
} and value("-P --max-procs -s -E"), attached("-l -e"), switch("-t --verbose -p -x -o"));

options!(PARALLEL {
    LIST_FILE = value("-a --arg-file");
} and dry_run("--dry-run"), value("-j --jobs -n -N -I -P"), switch("-0 -k -u -v --bar --eta --will-cite"));

/// `words` with `item` in the place of each `mark`.
pub(super) fn substituted(words: &[Value], mark: &str, item: &Value) -> Vec<Value> {
    let put = |word: &Value| {
        if word.contains(mark) { word.with(word.replace(mark, item)).tainted(&item.taint) } else { word.clone() }
    };
    words.iter().map(put).collect()
}

pub fn xargs(machine: &mut Machine, args: &Args) {
    let input = machine.content(args.value(FROM_FILE).cloned().as_slice());
    let echo = [Value::from("echo")];
    let command = if args.operands().is_empty() { &echo } else { args.operands() };
    let mark = args
        .value(MARK)
        .or(args.value(USUAL_MARK))
        .map(|mark| &**mark)
        .or(args.has(USUAL_MARK).then_some("{}"))
        .filter(|mark| !mark.is_empty());
    let mut items = input.items();
    if mark.is_none() && !args.has_any(&[NUL, DELIMITER]) {
        let words = |line: &Value| {
            shlex::split(line).unwrap_or_else(|| vec![line.to_string()]).into_iter().map(|word| input.with(word))
        };
        items = items
            .iter()
            .flat_map(
                |line| if line.contains([' ', '\t', '"', '\'']) { words(line).collect() } else { vec![line.clone()] },
            )
            .collect();
    }
    let batch = args.value(BATCH).and_then(|count| count.parse().ok()).filter(|&count| count > 0).unwrap_or(usize::MAX);
    machine.print(Value::default());
    machine.feed(Some(Value::default()), |machine| match mark {
        Some(mark) => {
            for item in &items {
                machine.run(substituted(command, mark, item));
            }
        }
        None if items.is_empty() && !args.has(NOT_IF_EMPTY) => machine.run(command.to_vec()),
        None => {
            for items in items.chunks(batch) {
                machine.run([command, items].concat());
            }
        }
    });
}

pub fn parallel(machine: &mut Machine, args: &Args) {
    let mut groups = args.operands().splitn(2, |word| &**word == ":::");
    let mut line = Value::join(groups.next().unwrap_or_default(), " ");
    let items =
        groups.next().map_or_else(|| machine.content(args.value(LIST_FILE).cloned().as_slice()).items(), <[_]>::to_vec);
    if line.is_empty() {
        return super::wrappers::run_each(machine, &items);
    }
    line.push_str(if line.contains('{') { "" } else { " {}" });
    for item in items {
        let quoted = if item.contains(HOLE) { item.clone() } else { item.with(crate::text::command_line([&*item])) };
        machine.run_line(&substituted(std::slice::from_ref(&line), "{}", &quoted)[0]);
    }
}
