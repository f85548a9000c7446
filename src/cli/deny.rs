use std::process::ExitCode;

use super::output::say;
use super::{Finished, Here, approve, show};
use crate::consent::{Decision, LocalLedger, NotOpen};
use crate::mask::Secrets;
use crate::owner::{Connection, RemoteLedger};

#[derive(clap::Args)]
pub struct Args {
    /// The request's id, or the start of it
    id: show::Prefix,
    /// Why. The agent is told if it tries the same action again
    #[arg(long)]
    reason: Option<String>,
}

pub fn run(args: Args, here: &Here) -> Finished {
    let reason = args.reason.filter(|reason| !reason.trim().is_empty()).map(|reason| Secrets::default().mask(&reason));
    let store = &here.workspace.store;
    let request = show::find(&args.id, here)?;
    if let Some(connection) = Connection::stored(store)? {
        // Only an owner denies, but a machine may always give up its own request.
        if !request.status.is_open() {
            return approve::not_open(request.id, NotOpen::Already(request.status));
        }
        RemoteLedger { connection, store }.withdraw(request.id, reason)?;
        say(&format!("Request {} is cancelled.", request.id));
        return Ok(ExitCode::SUCCESS);
    }
    LocalLedger(store)
        .decide(request.id, Decision::Deny, "a terminal", reason)?
        .or_else(|why| approve::not_open(request.id, why))?;
    say(&format!("Request {} is denied.", request.id));
    Ok(ExitCode::SUCCESS)
}
