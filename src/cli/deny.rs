use std::process::ExitCode;

use super::output::say;
use super::{Finished, Here, approve, show};
use crate::consent::{Decision, LocalLedger, NotOpen, RequestId};
use crate::owner::{Connection, RemoteLedger};
use crate::text::redact;

#[derive(clap::Args)]
pub struct Args {
    /// The request's eight hex digits
    id: RequestId,
    /// Why. The agent is told if it tries the same action again
    #[arg(long)]
    reason: Option<String>,
}

pub fn run(args: Args, here: &Here) -> Finished {
    let reason = args.reason.filter(|reason| !reason.trim().is_empty()).map(|reason| redact(&reason));
    let store = &here.workspace.store;
    if let Some(connection) = Connection::stored(store)? {
        // Only an owner denies, but a machine may always give up its own request.
        let request = show::find(args.id, here)?;
        if !request.status.is_open() {
            return approve::not_open(args.id, NotOpen::Already(request.status));
        }
        RemoteLedger { connection, store }.withdraw(args.id, reason)?;
        say(&format!("Request {} is cancelled.", args.id));
        return Ok(ExitCode::SUCCESS);
    }
    LocalLedger(store)
        .decide(args.id, Decision::Deny, "a terminal", reason)?
        .or_else(|why| approve::not_open(args.id, why))?;
    say(&format!("Request {} is denied.", args.id));
    Ok(ExitCode::SUCCESS)
}
