use std::time::Duration;

use super::output::{complain, say};
use super::{Finished, Here, decline, harness_name};
use crate::harness::setup::{Level, wait_time};
use crate::harness::{HARNESSES, Harness};
use crate::text::{self, printable};

#[derive(clap::Args)]
pub struct Args {
    /// The agents to hook into [default: every one found on this machine]
    #[arg(value_name = "HARNESS", value_parser = harness_name())]
    harnesses: Vec<&'static Harness>,
    /// Put the hook in this project, to be committed, rather than in your home
    #[arg(long)]
    project: bool,
    /// For unattended machines: hold a call that asks for up to this long, and go on once it is approved.
    /// Later installs keep it, and 0s ends it
    #[arg(long, value_name = "TIME", value_parser = wait_time, conflicts_with = "project")]
    wait: Option<Duration>,
}

pub fn run(args: &Args, here: &Here) -> Finished {
    let found = || HARNESSES.into_iter().filter(|harness| harness.is_on_this_machine(&here.workspace.dirs)).collect();
    let harnesses = if args.harnesses.is_empty() { found() } else { args.harnesses.clone() };
    if harnesses.is_empty() {
        return decline(format!(
            "No agent was found on this machine. Name one to install anyway: {}.",
            HARNESSES.map(|harness| harness.name).join(", ")
        ));
    }
    // A package manager's link on the PATH outlives the versioned folder that it points into.
    let own = std::env::current_exe()?;
    let binary = crate::dirs::on_path("allowit").filter(|link| here.workspace.real(link) == own).unwrap_or(own);
    let level = if args.project { Level::Project } else { Level::User };
    let (mut status, mut any_waits) = (0, false);
    for harness in harnesses {
        let wait = args.wait.or_else(|| here.site().wait(harness)).filter(|time| !time.is_zero() && !args.project);
        match here.site().install(harness, level, &binary, wait, &here.workspace) {
            Ok(change) => {
                say(&format!(
                    "{}: {} in {}",
                    harness.title,
                    if change.is_changed { "installed" } else { "already installed" },
                    here.show(&change.file)
                ));
                if let Some(time) = wait {
                    say(&format!(
                        "  A call that asks is held for up to {}.{}",
                        text::span(time),
                        harness.setup.on_waiting
                    ));
                    any_waits = true;
                }
                let problems = here.site().health(harness).problems;
                problems
                    .iter()
                    .for_each(|problem| say(&printable(&format!("  Left to do: {} ({}).", problem.fix, problem.what))));
                if problems.is_empty() && change.is_changed {
                    say(&format!("  {}", harness.setup.next_step));
                }
            }
            Err(error) => {
                complain(&printable(&format!("allowit: {}: {error:#}", harness.title)));
                status = 2;
            }
        }
    }
    if status == 0 {
        say("\nAt each prompt, allowit copies the project's unsaved work, .env files too, so that `allowit undo` can \
             bring it back.\nThe copies are private to you. They go after 7 days, unless [copies] in a policy says \
             otherwise.");
    }
    if any_waits && !here.tells_someone() {
        complain(
            "\nWarning: nobody would be told of a held call. Set `notify` under [consent] in your own policy, or \
             connect this machine to an owner with `allowit onboard`.",
        );
    }
    Ok(status.into())
}
