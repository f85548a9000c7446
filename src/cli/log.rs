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

/// What happened, then where, then to what.
fn lines(entry: &Entry, here: &Here) -> String {
    let (time, outcome) =
        (entry.time.with_timezone(&Local).format("%F %T"), format!("{:?}", entry.outcome).to_lowercase());
    let facts: Vec<_> = entry.rules.iter().chain(&entry.request).chain(&entry.detail).map(String::as_str).collect();
    let facts = if facts.is_empty() { String::new() } else { format!("  ({})", facts.join(", ")) };
    let mut lines = vec![format!("{time}  {outcome:10} {}{facts}", entry.action)];
    let directory = entry.cwd.iter().map(|cwd| format!("in {}", here.workspace.show_in_full(cwd.as_ref())));
    let session = entry.session.iter().map(|session| format!("session {session}"));
    let place: Vec<_> = directory.chain(entry.harness.clone()).chain(session).collect();
    let more = (entry.more_targets > 0).then(|| format!("and {} more", entry.more_targets));
    let targets: Vec<_> = entry.targets.iter().cloned().chain(more).collect();
    lines
        .extend([place, targets].iter().filter(|list| !list.is_empty()).map(|list| format!("    {}", list.join(", "))));
    lines.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n")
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
        let text: Result<Vec<_>, _> = batch
            .iter()
            .map(|entry| if args.json { serde_json::to_string(entry) } else { Ok(lines(entry, here)) })
            .collect();
        say(&text?.join("\n"));
    }
    if entries.is_empty() && !args.json {
        say("Nothing has been logged that fits.");
    }
    Ok(ExitCode::SUCCESS)
}
