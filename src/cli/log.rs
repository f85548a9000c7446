use std::process::ExitCode;

use chrono::{DateTime, Local, NaiveDate, TimeDelta, Utc};

use super::output::say;
use super::{Finished, Here};
use crate::store::log::{self, Entry, Outcome};
use crate::text::printable;

#[derive(clap::Args)]
pub struct Args {
    /// Only the calls that ran and were flagged
    #[arg(long)]
    flagged: bool,
    /// Only the session whose id starts with this
    #[arg(long)]
    session: Option<String>,
    /// Only since a time: 2h, 3d, 2026-01-31 or 2026-01-31T09:00:00Z
    #[arg(long, value_name = "TIME", value_parser = moment)]
    since: Option<DateTime<Utc>>,
    /// Print JSON Lines
    #[arg(long)]
    json: bool,
}

fn moment(text: &str) -> Result<DateTime<Utc>, &'static str> {
    let ago = || Utc::now().checked_sub_signed(TimeDelta::from_std(humantime::parse_duration(text).ok()?).ok()?);
    let midnight =
        || Some(text.parse::<NaiveDate>().ok()?.and_hms_opt(0, 0, 0)?.and_local_timezone(Local).earliest()?.to_utc());
    text.parse()
        .ok()
        .or_else(midnight)
        .or_else(ago)
        .ok_or("give a length of time such as 2h, a date such as 2026-01-31, or an RFC 3339 time")
}

fn line(entry: &Entry) -> String {
    let outcome = format!("{:?}", entry.outcome).to_lowercase();
    let facts: Vec<_> = entry.rules.iter().chain(&entry.request).chain(&entry.detail).map(String::as_str).collect();
    let facts = if facts.is_empty() { String::new() } else { format!("  ({})", facts.join(", ")) };
    printable(&format!("{}  {outcome:10} {}{facts}", entry.time.with_timezone(&Local).format("%F %T"), entry.action))
        .into_owned()
}

pub fn run(args: &Args, here: &Here) -> Finished {
    let is_wanted = |entry: &Entry| {
        (!args.flagged || entry.outcome == Outcome::Flagged)
            && args
                .session
                .as_ref()
                .is_none_or(|start| entry.session.as_ref().is_some_and(|session| session.starts_with(start)))
            && args.since.is_none_or(|since| entry.time >= since)
    };
    let entries: Vec<_> = log::read(&here.workspace.store)?.into_iter().filter(is_wanted).collect();
    for batch in entries.chunks(500) {
        let lines: Result<Vec<_>, _> =
            batch.iter().map(|entry| if args.json { serde_json::to_string(entry) } else { Ok(line(entry)) }).collect();
        say(&lines?.join("\n"));
    }
    if entries.is_empty() && !args.json {
        say("Nothing has been logged that fits.");
    }
    Ok(ExitCode::SUCCESS)
}
