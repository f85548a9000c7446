use std::process::ExitCode;

use chrono::Utc;

use super::output::{self, say};
use super::{Finished, Here, decline};
use crate::consent::{Request, RequestId, Status, View};
use crate::gate::{self, message};
use crate::text::{self, counted, printable};

#[derive(clap::Args)]
pub struct Args {
    /// The request's id, or the start of it
    id: Prefix,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// One to eight hex digits.
#[derive(Clone)]
pub struct Prefix(String);

impl std::str::FromStr for Prefix {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_prefix = (1..=8).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        if is_prefix {
            Ok(Self(text.to_ascii_lowercase()))
        } else {
            Err("an id is up to eight hex digits, as `allowit list` shows")
        }
    }
}

/// The one request whose id starts so. Closed requests are looked at only if no open one fits.
pub fn find(Prefix(start): &Prefix, here: &Here) -> anyhow::Result<Request> {
    let ledger = gate::ledger(&here.workspace)?.0;
    let fitting = |all| -> anyhow::Result<Vec<_>> {
        Ok(ledger.list(all)?.into_iter().filter(|request| request.id.to_string().starts_with(start)).collect())
    };
    let mut found = match start.parse::<RequestId>() {
        Ok(id) => Vec::from_iter(ledger.find(id)?),
        Err(_) => match fitting(false)? {
            open if open.is_empty() => fitting(true)?,
            open => open,
        },
    };
    match found.len() {
        0 => decline(format!(
            "There is no request {start}. `allowit list` shows the open ones of this user on this machine."
        )),
        1 => Ok(found.remove(0)),
        count => decline(format!(
            "The ids of {count} requests start with {start}. Give more of it, as `allowit list` shows."
        )),
    }
}

pub fn describe(request: &Request, here: &Here) -> String {
    let (question, left) = (&request.question, text::duration(request.expires_at - Utc::now()));
    let state = match request.status {
        _ if let Some(until) = request.holding(Utc::now()) => {
            format!("pending, and its call is held for {} more", text::duration(until - Utc::now()))
        }
        Status::Pending => format!("pending, and expires in {left}"),
        Status::Approved => format!("approved for {} within {left}", counted(request.uses_left as usize, "use")),
        status => status.name().into(),
    };
    let mut facts: Vec<_> =
        question.reasons.iter().map(|reason| ("Rule", format!("{}: {}", reason.rule, reason.text))).collect();
    if question.directory().is_none() {
        facts.push(("On", question.resource.clone()));
    }
    facts.extend(question.caller.harness.iter().map(|harness| {
        ("From", format!("{harness}, session {}", question.caller.session.as_deref().unwrap_or("unknown")))
    }));
    facts.extend(request.decided.iter().map(|decided| ("Decided", decided.describe())));
    let facts: String = facts.iter().map(|(name, fact)| format!("{name:8} {}\n", printable(fact))).collect();
    format!(
        "Request {} is {state}.\n\n{}\n{facts}",
        request.id,
        message::request_body(request, message::Extent::Whole, &here.workspace)
    )
}

pub fn run(args: &Args, here: &Here) -> Finished {
    let request = find(&args.id, here)?;
    if args.json {
        output::json(&View::of(&request))?
    } else {
        say(describe(&request, here).trim_end())
    }
    Ok(ExitCode::SUCCESS)
}
