use std::process::ExitCode;

use chrono::Utc;

use super::output::{self, say};
use super::{Finished, Here};
use crate::consent::{Request, View};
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
        print(&requests, here);
    }
    Ok(ExitCode::SUCCESS)
}

pub fn print(requests: &[Request], here: &Here) {
    let row = |request: &Request| {
        let (question, now) = (&request.question, Utc::now());
        let held_until = request.holding(now);
        let left = held_until.unwrap_or(request.expires_at) - now;
        [
            request.id.to_string(),
            if held_until.is_some() { "held" } else { request.status.name() }.into(),
            if request.status.is_open() { text::duration(left) } else { "-".into() },
            counted(question.targets.len(), "target"),
            question.directory().map_or(question.resource.clone(), |directory| here.workspace.show_in_full(directory)),
            text::shortened(&question.summary, 100).into(),
        ]
    };
    output::table(["ID", "STATE", "LEFT", "SIZE", "WHERE", "ACTION"], 4, requests.iter().map(row));
}
