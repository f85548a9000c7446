//! A call as a human reads it, and as the log keeps it. Nothing leaves here with a secret in it.

use std::collections::BTreeSet;

use crate::call::{Call, Field, Operation};
use crate::effects::{Effects, Kind};
use crate::mask::{self, Secrets};
use crate::policy::Finding;
use crate::target::Target;
use crate::text::{Piece, abridged, shortened};
use crate::workspace::has_secret_name;

/// How much of a command or an input is kept for a human to read. A line break counts as a short line.
pub const WHOLE: usize = 50_000;
/// Short enough that no harness cuts it.
pub const BRIEF: usize = 1200;
const SUMMARY: usize = 800;
/// How many words of the commands behind a call's hazards are searched for secrets.
const MAX_SEARCHED: usize = 20_000;

pub struct Shown {
    pieces: Vec<Piece>,
    secrets: Secrets,
}

impl Shown {
    /// When it has to be cut, the commands that led to `findings` stay.
    pub fn of(call: &Call, effects: &Effects, findings: &[Finding]) -> Self {
        let pieces = match call.command() {
            Some(command) => mask::commands(command, &causes(findings)),
            None => vec![Piece { text: tool_and_input(call, WHOLE / 10), is_needed: true }],
        };
        let mut secrets = Secrets::default();
        effects.secrets.iter().for_each(|value| secrets.learn(value));
        if let Some(command) = call.command() {
            secrets.learn_from(command);
        }
        let hazards = effects.list.iter().filter(|effect| matches!(effect.kind, Kind::Hazard(..)));
        let mut searched = 0;
        for run in hazards.flat_map(|effect| effect.origin.commands()) {
            if searched > MAX_SEARCHED {
                break;
            }
            searched += 1 + run.arguments().count();
            secrets.learn_from(&run.line());
        }
        pieces.iter().for_each(|piece| secrets.forget_those_in(&piece.text));
        Self { pieces, secrets }
    }

    pub fn action(&self, most: usize) -> String {
        abridged(&self.pieces, most)
    }

    /// A command line, or what a hazard is done to.
    pub fn subject(&self, subject: &str) -> String {
        self.secrets.mask(&shortened(subject, WHOLE))
    }

    /// A file's name is never a secret.
    pub fn target(&self, target: Target) -> Target {
        if target.is_file() { target } else { Target { subject: self.subject(&target.subject), ..target } }
    }

    pub fn targets(&self, findings: &[Finding]) -> Vec<Target> {
        Finding::targets_of(findings).into_iter().map(|target| self.target(target)).collect()
    }
}

fn causes(findings: &[Finding]) -> BTreeSet<usize> {
    findings.iter().flat_map(|finding| &finding.typed_at).copied().collect()
}

pub fn uncut(call: &Call) -> String {
    call.command().map_or_else(|| tool_and_input(call, usize::MAX), mask::shell)
}

fn tool_and_input(call: &Call, longest_field: usize) -> String {
    let is_secret = |operation: &Operation| match operation {
        Operation::Write { path, .. } | Operation::Edit { path, .. } => has_secret_name(path.as_ref()),
        Operation::Patch(patch) => {
            let mut named = patch.lines().filter_map(|line| line.strip_prefix("*** ")?.split_once(": "));
            named.any(|(_, path)| has_secret_name(path.trim().as_ref()))
        }
        _ => false,
    };
    if call.operations.iter().any(is_secret) {
        return format!("{} (the text is not shown, since the file is a secret one)", call.tool);
    }
    let line = |field: &Field| {
        format!("\n{}: {}", field.name, shortened(&mask::field(&field.name, &field.value), longest_field))
    };
    call.tool.to_string() + &call.input.iter().filter(|field| &**field.value != "{}").map(line).collect::<String>()
}

/// The call in one line, as it was typed, less its heredocs and the text that it writes.
pub fn summary(call: &Call, effects: &Effects, findings: &[Finding]) -> String {
    let Some(Operation::Shell(command)) = call.operations.first() else {
        let paths = effects.list.iter().filter_map(|effect| effect.location()).take(3);
        let paths: BTreeSet<_> = paths.map(|at| at.path.strip_prefix(&call.cwd).unwrap_or(&at.path)).collect();
        return paths.iter().fold(call.tool.to_string(), |line, path| format!("{line} {}", path.display()));
    };
    let mut pieces = mask::commands_without_contents(command.trim_end(), &causes(findings));
    for piece in &mut pieces {
        piece.text = piece.text.replace("\\\n", "").replace('\n', " ⏎ ");
    }
    abridged(&pieces, SUMMARY)
}
