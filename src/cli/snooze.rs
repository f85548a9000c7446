use std::process::ExitCode;

use chrono::{TimeDelta, Utc};

use super::output::say;
use super::{Finished, Here, human};
use crate::consent::snooze::{self, Snooze};
use crate::policy::lift::is_snoozed_by;
use crate::policy::{Action, builtin};
use crate::text;

#[derive(clap::Args)]
pub struct Args {
    /// A built-in rule, or a pattern such as "git.*" [default: all that ask, except guard.*, shell.* and files.unknown]
    #[arg(value_parser = snoozable)]
    rule: Option<String>,
    /// How long, up to a day: 30m, 2h
    #[arg(long = "for", value_name = "TIME", default_value = "1h", value_parser = length)]
    length: TimeDelta,
    /// End the snooze now
    #[arg(long, conflicts_with = "length")]
    end: bool,
}

fn covered(pattern: Option<&str>) -> Vec<&'static str> {
    let asks = builtin::RULES.iter().filter(|rule| rule.action == Action::Ask);
    asks.map(|rule| rule.id).filter(|id| is_snoozed_by(pattern, id)).collect()
}

fn snoozable(pattern: &str) -> Result<String, String> {
    if covered(Some(pattern)).is_empty() {
        let named = builtin::RULES.iter().flat_map(|rule| covered(Some(rule.id)));
        return Err(format!("these rules can be snoozed: {}", named.collect::<Vec<_>>().join(", ")));
    }
    Ok(pattern.into())
}

fn length(text: &str) -> Result<TimeDelta, &'static str> {
    let time = humantime::parse_duration(text).ok().and_then(|time| TimeDelta::from_std(time).ok());
    time.filter(|time| (TimeDelta::seconds(1)..=TimeDelta::days(1)).contains(time))
        .ok_or("give a time from 1s to 24h, such as 30m")
}

pub fn run(args: &Args, here: &Here) -> Finished {
    let (store, project) = (&here.workspace.store, here.workspace.project());
    if args.end {
        if snooze::current(store, project).is_empty() {
            say("Nothing is snoozed in this project.");
            return Ok(ExitCode::SUCCESS);
        }
        snooze::update(store, project, |snoozes| {
            snoozes.retain(|snooze| args.rule.is_some() && snooze.rule != args.rule)
        })?;
        here.log("snooze --end".into());
        say("The snooze has ended.");
        return Ok(ExitCode::SUCCESS);
    }
    human::require_local("allowit snooze", here)?;
    human::require("allowit snooze")?;
    let time = text::duration(args.length);
    let what = format!(
        "For {time}, these rules will only flag what happens in {}: calls will run, and be logged.\n\n  {}\n\n\
         Anything outside it still asks. Blocks, fixes and written rules stay as they are.\n",
        here.show(project),
        covered(args.rule.as_deref()).join("\n  ")
    );
    human::confirm(&what, "Snooze?", here)?;
    snooze::update(store, project, |snoozes| {
        snoozes.retain(|snooze| snooze.rule != args.rule);
        snoozes.push(Snooze { rule: args.rule.clone(), since: Utc::now(), until: Utc::now() + args.length });
    })?;
    here.log(format!("snooze {} for {time}", args.rule.as_deref().unwrap_or("all")));
    say("Snoozed. To end it early: allowit snooze --end");
    Ok(ExitCode::SUCCESS)
}
