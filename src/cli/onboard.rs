use std::io::{self, BufRead, IsTerminal, Read};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use rustix::termios::{LocalModes, OptionalActions, tcgetattr, tcsetattr};

use super::output::{complain, say};
use super::{Finished, Here, decline, human};
use crate::consent::authenticator;
use crate::owner::wire::Role;
use crate::owner::{Connection, ServerUrl};
use crate::text::printable;

const COMMAND: &str = "allowit onboard";
const MAX_TOKEN_BYTES: u64 = 1024;

#[derive(clap::Args)]
pub struct Args {
    /// The server's address. The agent token is read from standard input
    #[arg(required_unless_present = "disconnect")]
    url: Option<ServerUrl>,
    /// Trust only the certificate authorities in this PEM file, in place of the system's
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,
    /// Go back to approving on this machine
    #[arg(long, conflicts_with_all = ["url", "ca_file"])]
    disconnect: bool,
}

pub fn run(args: Args, here: &Here) -> Finished {
    let Some(url) = args.url else { return disconnect(here) };
    let store = &here.workspace.store;
    let read = |file| std::fs::read_to_string(file).with_context(|| format!("cannot read {}", here.show(file)));
    let authorities = args.ca_file.as_deref().map(read).transpose()?;

    // Whoever picks the server picks who approves. So only a human may replace a server, or a second factor, with one.
    let keeps_server = Connection::stored(store)
        .is_ok_and(|old| old.is_none_or(|old| (&old.url, &old.authorities) == (&url, &authorities)));
    let at_stake = match authenticator::enrolled(store)? {
        _ if !keeps_server => Some("This machine already has a connection, which this would replace."),
        Some(_) => Some("An authenticator is enrolled, and an owner's approval would take its place."),
        None => None,
    };
    match at_stake {
        Some(what) => human::require(COMMAND).context(what.trim_end_matches('.'))?,
        None => human::require_for_yes(COMMAND, here)?,
    }

    let connection = Connection { url, token: read_token()?, authorities };
    let (identity, url) = (connection.identity()?, &connection.url);
    if identity.role != Role::Agent {
        return decline(
            "That is an owner's token, with which an agent could approve itself. Make one for this machine with \
             `allowit-server token create --role agent NAME`.",
        );
    }
    if let Some(what) = at_stake {
        human::confirm(what, &format!("Send this machine's requests to {url}?"), here)?;
    }
    connection.save(store)?;
    here.log(format!("connected to {url}"));
    say(&format!("Connected to {url} as {}. Only an owner there can now approve.", printable(&identity.name)));
    Ok(ExitCode::SUCCESS)
}

fn disconnect(here: &Here) -> Finished {
    let server = match Connection::stored(&here.workspace.store) {
        Ok(None) => return decline("This machine is not connected to an owner's server."),
        Ok(Some(connection)) => connection.url.to_string(),
        Err(_) => "an owner's server".into(),
    };
    human::require("allowit onboard --disconnect")?;
    human::confirm(&format!("Requests would be approved on this machine, not at {server}."), "Disconnect?", here)?;
    Connection::remove(&here.workspace.store)?;
    here.log(format!("disconnected from {server}"));
    say("Disconnected. The token works until an owner revokes it.");
    Ok(ExitCode::SUCCESS)
}

/// One line, which a terminal does not echo.
fn read_token() -> anyhow::Result<String> {
    let stdin = io::stdin();
    let modes = stdin.is_terminal().then(|| tcgetattr(&stdin)).transpose()?;
    if let Some(mut quiet) = modes.clone() {
        quiet.local_modes.remove(LocalModes::ECHO);
        tcsetattr(&stdin, OptionalActions::Now, &quiet)?;
        complain("Paste the agent token, and press Enter.");
    }
    let mut line = String::new();
    let read = stdin.lock().take(MAX_TOKEN_BYTES).read_line(&mut line);
    modes.map(|modes| tcsetattr(&stdin, OptionalActions::Now, &modes)).transpose()?;
    match line.trim() {
        token if read.is_ok() && !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic()) => {
            Ok(token.into())
        }
        _ => decline("Give the agent token, and nothing else, on standard input."),
    }
}
