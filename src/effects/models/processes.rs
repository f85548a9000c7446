//! Killing processes, and whether the selection takes the user's other programs with it.

use crate::effects::Hazard;
use crate::effects::command::{Args, options, risk, switch, value};
use crate::effects::machine::{Machine, Status};
use crate::effects::value::{Source, Value};
use crate::text::listed;

/// Runtimes, shells and applications, of which a user has many running for other ends.
const GENERAL: &str = "node nodejs npm bun deno python java ruby php perl dotnet bash zsh sh fish ssh sshd tmux screen \
    code cursor electron chrome google-chrome firefox safari terminal iterm claude codex docker dockerd xorg \
    gnome-shell loginwindow windowserver systemd launchd";

options!(SELECT {
    BY_RELATION = value("-P --parent -g --pgroup -s --session -F --pidfile -t --terminal");
    BY_USER = value("-u --euid -U --uid --user");
    ONE = switch("-n --newest -o --oldest");
    ONLY_TESTS = switch("-0");
} and value("--signal -d"),
    switch("-f --full -x --exact -i -e -a -l -q -v -KILL -TERM -INT -HUP -SIGKILL -SIGTERM -STOP"));

options!(PS {
    BY_ID = value("-p --pid --ppid -q");
    BY_NAME = value("-C");
} and value("-o -u -U --sort"));

/// Whether some choice in a pattern is a general name, or matches anything.
fn is_general(pattern: &str) -> bool {
    pattern.split('|').any(|choice| {
        let name = choice.to_lowercase().replace(['[', ']', '(', ')', '^', '$', '\\'], "").replace(' ', "-");
        let name = name
            .trim_end_matches(".exe")
            .trim_matches(['.', '*'])
            .trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        name.is_empty() && !choice.contains(|c: char| c.is_ascii_digit()) || listed(GENERAL, name)
    })
}

/// What is left of a listing once a pattern has picked from it.
pub(super) fn narrowed(text: Value, pattern: &str) -> Value {
    text.without(|source| match source {
        Source::Processes => !is_general(pattern),
        other => *other == Source::AllContainers,
    })
}

fn selects_broadly(args: &Args) -> bool {
    let is_broad = if args.operands().is_empty() {
        args.has(BY_USER)
    } else {
        args.operands().iter().any(|name| is_general(name))
    };
    is_broad && !args.has_any(&[BY_RELATION, ONE])
}

pub fn kill_selected(machine: &mut Machine, args: &Args) {
    if selects_broadly(args) && !args.has(ONLY_TESTS) {
        risk(machine, args, Hazard::Processes);
    }
}

pub fn list_selected(machine: &mut Machine, args: &Args) {
    if selects_broadly(args) {
        machine.print_lines([&Value::from_source(Source::Processes)]);
    }
    machine.set_status(Status::Either);
}

pub fn list(machine: &mut Machine, args: &Args) {
    if !args.has(BY_ID) && args.values(BY_NAME).all(|name| is_general(name)) {
        machine.print_lines([&Value::from_source(Source::Processes)]);
    }
}

/// The first word may be a signal. After it, `-1` stands for every process.
pub fn kill(machine: &mut Machine, args: &Args) {
    let targets = match args.words {
        [first, ..] if listed("-0 -l -L", first) => return,
        [first, _, rest @ ..] if listed("-s -n", first) => rest,
        [first, rest @ ..] if first.starts_with('-') => rest,
        all => all,
    };
    if targets.iter().any(|id| listed("-1 1", id) || id.taint.has(&Source::Processes)) {
        risk(machine, args, Hazard::Processes);
    }
}
