//! Git's configuration as the running command sees it, its aliases, and changing it.

use std::rc::Rc;

use super::repository;
use crate::effects::Hazard;
use crate::effects::command::{Args, options, risk, switch, unlisted};
use crate::effects::machine::Machine;
use crate::effects::models::credentials::print_if_named;
use crate::text::listed;
use crate::workspace::git::{NoAnswer, Settings};

/// The variable that holds what `-c` gave, a line each.
pub(super) const GIVEN: &str = "GIT_CONFIG_PARAMETERS";

options!(CONFIG {
    EVERYWHERE = switch("--global --system");
} and switch("--local --get --add --replace-all --unset --bool"));

pub(super) fn current(machine: &Machine) -> Result<Settings, NoAnswer> {
    let stored = repository(machine).map(|repository| machine.workspace.git.settings(&repository)).transpose()?;
    Ok(with_given(machine, stored.map_or_default(Rc::unwrap_or_clone)))
}

fn aliases(machine: &Machine) -> Result<Settings, NoAnswer> {
    let stored = repository(machine).map(|repository| machine.workspace.git.aliases(&repository)).transpose()?;
    Ok(with_given(machine, stored.unwrap_or_default()))
}

/// Adds what the call itself sets.
fn with_given(machine: &Machine, mut settings: Settings) -> Settings {
    let numbered = (0..).map_while(|number| {
        let [name, value] = ["KEY", "VALUE"].map(|part| machine.assigned(&format!("GIT_CONFIG_{part}_{number}")));
        Some(format!("{}={}", &*name?, &*value?))
    });
    let given = machine.assigned(GIVEN).unwrap_or_default();
    for setting in machine.memory.git_settings.iter().cloned().chain(numbered).chain(given.lines().map(String::from)) {
        settings.add(&setting);
    }
    settings
}

pub fn config(machine: &mut Machine, args: &Args) {
    let operands = &args.operands()[usize::from(args.operand(0).is_some_and(|first| listed("set get", first)))..];
    let [name, value] = operands else { return print_if_named(machine, args) };
    let setting = format!("{}={}", &**name, &**value);
    let mut alone = Settings::default();
    alone.add(&setting);
    if args.has(EVERYWHERE) && alone.is_on("http.sslVerify") == Some(false) {
        risk(machine, args, Hazard::Access);
    }
    machine.memory.git_settings.push(setting);
}

/// A subcommand that git does not have is an alias, or a program of its own.
pub fn alias(machine: &mut Machine, args: &Args) {
    let Some(name) = args.operands().first().filter(|name| name.is_known()) else { return };
    let Ok(settings) = aliases(machine) else {
        return machine.hazard(Hazard::Unreadable, format!("git {}, which may be an alias", &**name));
    };
    let Some(alias) = settings.get(&format!("alias.{}", &**name)) else { return unlisted::judge(machine, args) };
    let line = alias.strip_prefix('!').map_or_else(|| format!("git {alias}"), Into::into);
    machine.new_shell(|machine| {
        machine.set_arguments(args.operands().to_vec());
        machine.evaluate(&format!("{line} \"$@\"").into());
    });
}
