use anyhow::Context;

use super::output::{complain, say};
use super::{Finished, Here, harness_name, human};
use crate::consent::authenticator;
use crate::harness::setup::Level;
use crate::harness::{HARNESSES, Harness};
use crate::owner::Connection;
use crate::text::printable;

#[derive(clap::Args)]
pub struct Args {
    /// The agents to remove the hook from [default: all]
    #[arg(value_name = "HARNESS", value_parser = harness_name())]
    harnesses: Vec<&'static Harness>,
    /// Also delete the state: requests, trust, the log and the authenticator
    #[arg(long)]
    purge: bool,
}

pub fn run(args: &Args, here: &Here) -> Finished {
    // Purging removes the second factor and the connection to an owner, so it takes what removing those takes.
    let is_enrolled = args.purge && authenticator::enrolled(&here.workspace.store)?.is_some();
    if is_enrolled || (args.purge && !matches!(Connection::stored(&here.workspace.store), Ok(None))) {
        human::require("allowit uninstall --purge")?;
    }
    if is_enrolled {
        human::take_code(here)?;
    }
    let (mut status, mut removed) = (0, 0);
    for harness in if args.harnesses.is_empty() { &HARNESSES[..] } else { &args.harnesses } {
        for level in [Level::User, Level::Project] {
            match here.site().uninstall(harness, level, &here.workspace) {
                Ok(None) => {}
                Ok(Some(file)) => {
                    say(&format!("{}: removed from {}", harness.title, here.show(&file)));
                    removed += 1;
                }
                Err(error) => {
                    complain(&printable(&format!("allowit: {}: {error:#}", harness.title)));
                    status = 2;
                }
            }
        }
    }
    if removed == 0 {
        say("There was no hook to remove.");
    }
    for harness in HARNESSES {
        here.site()
            .health(harness)
            .files
            .iter()
            .for_each(|file| say(&format!("{}: still configured in {}", harness.title, here.show(file))));
    }
    say("Hooks in other projects stay until you run this there. A plugin is removed with its harness's own command.");
    let state = &here.workspace.dirs.state;
    if args.purge && state.exists() {
        std::fs::remove_dir_all(state).with_context(|| format!("cannot delete {}", state.display()))?;
        say(&format!("Deleted {}", here.show(state)));
    }
    Ok(status.into())
}
