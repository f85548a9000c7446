//! The two patch formats: the `*** Begin Patch` envelope that agents' tools take, and unified diffs.

use crate::effects::command::{Args, Role, dry_run, options, switch, value};
use crate::effects::machine::Machine;
use crate::effects::value::Value;
use crate::effects::{Extent, Verb};
use crate::shell;

options!(PATCH {
    STRIP = value("-p --strip");
    INPUT = value("-i --input");
    REVERSE = switch("-R --reverse");
    OUTPUT = value("-o --output").that(Role::Writes);
} and value("-d --directory").that(Role::Enters), dry_run("--dry-run -C --check"), value("-F -r -z -B -V -D"),
    switch("-f -s -N -t -u -b -l -E"));

pub fn patch(machine: &mut Machine, args: &Args) {
    if args.has(OUTPUT) {
        return;
    }
    let diff = machine.content(args.value(INPUT).or(args.operands().get(1)).cloned().as_slice());
    let strip = args.value(STRIP).and_then(|count| count.parse().ok());
    if args.has(REVERSE) {
        super::git::patches::put_back(machine, &diff);
    }
    apply_diff(machine, &diff, &DiffOptions { strip, reverse: args.has(REVERSE), file: args.operand(0) });
    if let Some(file) = args.operands().first() {
        machine.change(file, Verb::Edit, Extent::Itself);
    }
}

pub fn apply_patch(machine: &mut Machine, args: &Args) {
    let text = args.words.first().cloned().or_else(|| machine.input()).unwrap_or_default();
    machine.want(&text);
    apply_envelope(machine, &text);
}

#[derive(Debug, Default, PartialEq, Eq)]
struct FilePatch {
    /// `None` for a new file.
    from: Option<String>,
    /// `None` for a deleted file.
    to: Option<String>,
    removed: String,
    added: String,
}

impl FilePatch {
    fn take_line(&mut self, line: &str) {
        match line.split_at_checked(1) {
            Some(("+", added)) => self.added.extend([added, "\n"]),
            Some(("-", removed)) => self.removed.extend([removed, "\n"]),
            _ => {}
        }
    }

    fn apply(&self, machine: &mut Machine) {
        match (self.from.as_deref().map(Value::from), self.to.as_deref().map(Value::from)) {
            (None, Some(to)) => machine.write(&to, Verb::Replace, &self.added.as_str().into()),
            (Some(from), None) => machine.change(&from, Verb::Remove, Extent::Itself),
            (Some(from), Some(to)) => {
                if from != to {
                    machine.move_to(&from, &to);
                }
                machine.edit(&to, &self.removed, &self.added);
            }
            (None, None) => {}
        }
    }
}

pub fn apply_envelope(machine: &mut Machine, text: &str) {
    let mut patches = Vec::<FilePatch>::new();
    for line in text.lines() {
        let header = line.trim().strip_prefix("*** ").and_then(|header| header.split_once(':'));
        let (from, to) = match (header.map(|(kind, path)| (kind, Some(path.trim().to_owned()))), patches.last_mut()) {
            (Some(("Add File", path)), _) => (None, path),
            (Some(("Delete File", path)), _) => (path, None),
            (Some(("Update File", path)), _) => (path.clone(), path),
            (Some(("Move to", path)), Some(patch)) => {
                patch.to = path;
                continue;
            }
            (_, Some(patch)) => {
                patch.take_line(line);
                continue;
            }
            (_, None) => continue,
        };
        patches.push(FilePatch { from, to, ..FilePatch::default() });
    }
    for patch in patches {
        patch.apply(machine);
    }
}

/// How a program is told to read a unified diff.
pub struct DiffOptions<'a> {
    /// Leading components to drop from each name. With `None` only the last is kept, as `patch` does.
    pub strip: Option<usize>,
    pub reverse: bool,
    /// The file to patch, whatever the diff names.
    pub file: Option<&'a str>,
}

pub fn apply_diff(machine: &mut Machine, diff: &Value, options: &DiffOptions) {
    machine.want(diff);
    // It may leave `.orig` and `.rej` files.
    machine.ran_unknown_program();
    for mut patch in read_diff(diff, options) {
        if options.reverse {
            patch = FilePatch { from: patch.to, to: patch.from, removed: patch.added, added: patch.removed };
        }
        patch.apply(machine);
    }
}

fn read_diff(diff: &str, options: &DiffOptions) -> Vec<FilePatch> {
    let name = |header: &str, strip: Option<usize>| {
        let quoted =
            header.strip_prefix('"').and_then(|rest| rest.rsplit_once('"')).map(|(name, _)| shell::unescape(name));
        let name = quoted.unwrap_or_else(|| header.split('\t').next().unwrap_or_default().trim_end().into());
        let kept = strip.map_or(name.rsplit('/').next(), |strip| name.splitn(strip.saturating_add(1), '/').last());
        if name == "/dev/null" { None } else { options.file.or(kept).map(String::from) }
    };
    let (mut patches, mut lines) = (Vec::<FilePatch>::new(), diff.lines().peekable());
    while let Some(line) = lines.next() {
        let mut pair = |first: &str, second: &str| {
            let from = line.strip_prefix(first)?;
            Some((from, &lines.next_if(|next| next.starts_with(second))?[second.len()..]))
        };
        if let Some((from, to)) = pair("--- ", "+++ ") {
            // The two names of a plain diff are two versions of one file, as in `a.orig` and `a`.
            let (from, to) = (name(from, options.strip), name(to, options.strip));
            patches.push(FilePatch { from: from.map(|from| to.clone().unwrap_or(from)), to, ..FilePatch::default() });
        } else if let Some((from, to)) = pair("rename from ", "rename to ") {
            patches.push(FilePatch { from: name(from, Some(0)), to: name(to, Some(0)), ..FilePatch::default() });
        } else if let Some(patch) = patches.last_mut() {
            patch.take_line(line);
        }
    }
    patches
}
