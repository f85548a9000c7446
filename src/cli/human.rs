//! Making sure that a human, at their own terminal, is the one who says yes.

use std::io::{self, IsTerminal, Write};

use super::{Here, decline};
use crate::consent::authenticator;
use crate::harness;

/// Refuses where someone other than the user themselves could be running the command.
fn refuse_others(command: &str) -> anyhow::Result<()> {
    if ["SUDO_USER", "SUDO_UID"].iter().any(|name| std::env::var_os(name).is_some()) {
        return decline(format!(
            "`{command}` does not work under sudo. Run it without sudo, as the user whose agent it is."
        ));
    }
    match harness::agent_variable() {
        Some(name) => decline(format!(
            "`{command}` does not work in an agent's environment ({name} is set). Run it in a terminal of your own."
        )),
        None => Ok(()),
    }
}

pub fn has_terminal() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

pub fn is_present() -> bool {
    has_terminal() && refuse_others("").is_ok()
}

pub fn require(command: &str) -> anyhow::Result<()> {
    refuse_others(command)?;
    if has_terminal() {
        Ok(())
    } else {
        decline(format!(
            "`{command}` needs an interactive terminal. Run it in one, with nothing piped in; in a container, \
             use `docker exec -it`."
        ))
    }
}

/// What `--yes` needs: no terminal, but no agent either, and no second factor to get around.
pub fn require_for_yes(command: &str, here: &Here) -> anyhow::Result<()> {
    refuse_others(command)?;
    match authenticator::enrolled(&here.workspace.store)? {
        Some(_) => decline(format!(
            "`{command}` does not work once an authenticator is enrolled. Run it at a terminal, without --yes."
        )),
        None => Ok(()),
    }
}

pub fn ask(question: &str) -> anyhow::Result<String> {
    write!(io::stderr(), "{question} ")?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(answer.trim().into())
}

pub fn agrees(question: &str) -> anyhow::Result<bool> {
    Ok(matches!(ask(question)?.to_lowercase().as_str(), "y" | "yes"))
}

/// Shows `what`, asks, and then takes a code if a factor is enrolled. No is the default.
pub fn confirm(what: &str, question: &str, here: &Here) -> anyhow::Result<()> {
    let is_enrolled = authenticator::enrolled(&here.workspace.store)?.is_some();
    writeln!(io::stderr(), "{what}")?;
    if !agrees(&format!("{question} [y/N]"))? {
        return decline("Nothing was changed.");
    }
    if is_enrolled { take_code(here) } else { Ok(()) }
}

pub fn take_code(here: &Here) -> anyhow::Result<()> {
    match ask("Code from your authenticator:")?.as_str() {
        "" => decline("No code was given, so nothing was changed."),
        code => authenticator::verify(&here.workspace.store, code)?.or_else(|rejection| decline(rejection.to_string())),
    }
}

/// Refuses on a machine whose requests only an owner decides.
pub fn require_local(command: &str, here: &Here) -> anyhow::Result<()> {
    match crate::gate::ledger(&here.workspace)?.1 {
        crate::target::Approver::Owner => decline(format!(
            "`{command}` grants nothing on this machine: only an owner can decide its requests, on the server \
             that `allowit status` names."
        )),
        _ => Ok(()),
    }
}
