use std::process::ExitCode;

use super::output::say;
use super::{Finished, Here, approve, human};
use crate::consent::{Decision, LocalLedger, RequestId};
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
    human::require_local("allowit deny", here)?;
    let reason = args.reason.filter(|reason| !reason.trim().is_empty()).map(|reason| redact(&reason));
    LocalLedger(&here.workspace.store)
        .decide(args.id, Decision::Deny, "a terminal", reason)?
        .or_else(|why| approve::not_open(args.id, why))?;
    say(&format!("Request {} is denied.", args.id));
    Ok(ExitCode::SUCCESS)
}
