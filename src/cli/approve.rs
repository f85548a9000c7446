use std::process::ExitCode;

use chrono::{TimeDelta, Utc};

use super::output::say;
use super::{Finished, Here, decline, human, list, show};
use crate::consent::{Decision, LocalLedger, NotOpen, Request, RequestId, Status};
use crate::text::{self, counted};

#[derive(clap::Args)]
pub struct Args {
    /// The request's id, or the start of it [default: offer what is pending]
    id: Option<show::Prefix>,
    /// How many identical retries may run
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=1000))]
    uses: u32,
    /// How long the approval lasts
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..=10_080))]
    minutes: u32,
}

pub fn not_open<T>(id: RequestId, why: NotOpen) -> anyhow::Result<T> {
    decline(match why {
        NotOpen::Already(Status::Approved) => format!(
            "Request {id} is already approved. Retry the action, or withdraw the approval with `allowit deny {id}`."
        ),
        NotOpen::Already(Status::Replaced) => {
            format!("Request {id} was replaced by a newer one. `allowit list` shows it.")
        }
        NotOpen::Already(Status::Expired) => {
            format!("Request {id} has expired. Retry the action to file a new request.")
        }
        NotOpen::Already(status) => {
            format!("Request {id} is already {}. Retry the action to file a new request.", status.name())
        }
        NotOpen::Unknown => format!("Request {id} is not open. `allowit list` shows the ones that are."),
    })
}

fn choose(here: &Here) -> anyhow::Result<Request> {
    let mut pending = crate::gate::ledger(&here.workspace)?.0.list(false)?;
    pending.retain(|request| request.status == Status::Pending);
    match pending.len() {
        0 => decline("Nothing is pending."),
        1 => Ok(pending.remove(0)),
        _ => {
            list::print(&pending, here);
            match human::ask("\nWhich one? Type its id, or the start of it:")?.parse() {
                Ok(id) => show::find(&id, here),
                Err(_) => decline("Nothing was changed."),
            }
        }
    }
}

pub fn run(args: &Args, here: &Here) -> Finished {
    human::require_local("allowit approve", here)?;
    human::require("allowit approve")?;
    let request = match &args.id {
        Some(id) => show::find(id, here)?,
        None => choose(here)?,
    };
    if request.status != Status::Pending {
        return not_open(request.id, NotOpen::Already(request.status));
    }
    let lasts = TimeDelta::minutes(args.minutes.into());
    let terms = format!("{} within {}", counted(args.uses as usize, "use"), text::duration(lasts));
    human::confirm(&show::describe(&request, here), &format!("Approve {terms}?"), here)?;
    // What an id stands for never changes, so this is the request that was shown, or it is no longer open.
    LocalLedger(&here.workspace.store)
        .decide(request.id, Decision::Approve { uses: args.uses, lasts }, "a terminal", None)?
        .or_else(|why| not_open(request.id, why))?;
    let next = match request.question.caller.harness {
        _ if request.holding(Utc::now()).is_some() => "The call that is held for it goes on now.",
        Some(_) => "Tell the agent to retry.",
        None => "Run the command again.",
    };
    say(&format!("Approved for {terms}. {next}"));
    Ok(ExitCode::SUCCESS)
}
