use std::process::ExitCode;

use chrono::Utc;

use super::output::{self, say};
use super::{Finished, Here, decline};
use crate::consent::{Request, RequestId, Status, View};
use crate::gate::{self, message};
use crate::text::{self, counted, printable};

#[derive(clap::Args)]
pub struct Args {
    /// The request's eight hex digits
    id: RequestId,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn find(id: RequestId, here: &Here) -> anyhow::Result<Request> {
    let found = gate::ledger(&here.workspace)?.0.find(id)?;
    found.map_or_else(
        || {
            decline(format!(
                "There is no request {id}. `allowit list` shows the open ones of this user on this machine."
            ))
        },
        Ok,
    )
}

pub fn describe(request: &Request) -> String {
    let (question, left) = (&request.question, text::duration(request.expires_at - Utc::now()));
    let state = match request.status {
        Status::Pending => format!("pending, and expires in {left}"),
        Status::Approved => format!("approved for {} within {left}", counted(request.uses_left as usize, "use")),
        status => status.name().into(),
    };
    let mut facts: Vec<_> =
        question.reasons.iter().map(|reason| ("Rule", format!("{}: {}", reason.rule, reason.text))).collect();
    facts.push((if question.resource.starts_with('/') { "In" } else { "On" }, question.resource.clone()));
    facts.extend(question.caller.harness.iter().map(|harness| {
        ("From", format!("{harness}, session {}", question.caller.session.as_deref().unwrap_or("unknown")))
    }));
    facts.extend(request.decided.iter().map(|decided| ("Decided", decided.describe())));
    let facts: String = facts.iter().map(|(name, fact)| format!("{name:8} {}\n", printable(fact))).collect();
    format!("Request {} is {state}.\n\n{}\n{facts}", request.id, message::request_body(request, message::WHOLE))
}

pub fn run(args: &Args, here: &Here) -> Finished {
    let request = find(args.id, here)?;
    if args.json {
        output::json(&View::of(&request))?
    } else {
        say(describe(&request).trim_end())
    }
    Ok(ExitCode::SUCCESS)
}
