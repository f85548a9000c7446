use std::process::ExitCode;

use chrono::Utc;

use super::output::{self, say};
use super::{Finished, Here};
use crate::consent::View;
use crate::gate;
use crate::text::{self, counted};

#[derive(clap::Args)]
pub struct Args {
    /// Also list the requests that have closed
    #[arg(long)]
    all: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, here: &Here) -> Finished {
    let requests = gate::ledger(&here.workspace)?.0.list(args.all)?;
    if args.json {
        output::json(&requests.iter().map(View::of).collect::<Vec<_>>())?;
    } else if requests.is_empty() {
        say(if args.all { "There are no requests." } else { "Nothing is pending or approved." });
    } else {
        output::table(
            ["ID", "STATE", "LEFT", "SIZE", "ACTION"],
            4,
            requests.iter().map(|request| {
                let left =
                    if request.status.is_open() { text::duration(request.expires_at - Utc::now()) } else { "-".into() };
                let size = counted(request.question.targets.len(), "target");
                [
                    request.id.to_string(),
                    request.status.name().into(),
                    left,
                    size,
                    text::shortened(&request.question.summary, 100).into(),
                ]
            }),
        );
    }
    Ok(ExitCode::SUCCESS)
}
