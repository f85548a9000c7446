use anyhow::Context;

use super::output::{complain, say};
use super::{Finished, Here, decline, harness_name, human};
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
    /// Remove this project's hook, which your team may share, rather than your own
    #[arg(long)]
    project: bool,
    /// Also delete the state that every hook shares: requests, trust, the log, the copies and the authenticator
    #[arg(long)]
    purge: bool,
}

pub fn run(args: &Args, here: &Here) -> Finished {
    let chosen = if args.harnesses.is_empty() { &HARNESSES[..] } else { &args.harnesses };
    let level = if args.project { Level::Project } else { Level::User };
    let purges = args.purge && here.workspace.dirs.state.exists();
    if purges {
        refuse_while_in_use(chosen, level, here)?;
        confirm_purge(here)?;
    }
    let (mut status, mut removed) = (0, Vec::new());
    for harness in chosen {
        match here.site().uninstall(harness, level, &here.workspace) {
            Ok(None) => {}
            Ok(Some(file)) => {
                say(&format!("{}: removed from {}", harness.title, here.show(&file)));
                removed.push(harness.name);
            }
            Err(error) => {
                complain(&printable(&format!("allowit: {}: {error:#}", harness.title)));
                status = 2;
            }
        }
    }
    if removed.is_empty() {
        say("There was no hook to remove.");
    }
    list_the_rest(here);
    if purges && status == 0 {
        let state = &here.workspace.dirs.state;
        std::fs::remove_dir_all(state).with_context(|| format!("cannot delete {}", state.display()))?;
        say(&format!("Emptied {}. Its log now says only that.", here.show(state)));
    }
    let options = [("--project", args.project), ("--purge", purges && status == 0)];
    let options = options.into_iter().filter(|(_, is_given)| *is_given).map(|(option, _)| option);
    if !removed.is_empty() || purges {
        here.log(["uninstall"].into_iter().chain(removed).chain(options).collect::<Vec<_>>().join(" "));
    }
    Ok(status.into())
}

/// A project's hook is the team's, so it does not keep someone who removes all of their own from purging.
fn refuse_while_in_use(chosen: &[&Harness], level: Level, here: &Here) -> anyhow::Result<()> {
    let is_leaving = chosen.len() == HARNESSES.len() && level == Level::User;
    for harness in HARNESSES {
        let is_chosen = chosen.iter().any(|one| one.name == harness.name);
        for other in [Level::User, Level::Project, Level::Plugin] {
            let is_excused = (is_chosen && other == level) || (is_leaving && other == Level::Project);
            if !is_excused && let Ok(Some(installed)) = here.site().installed(harness, other) {
                return decline(format!(
                    "Nothing was removed: {}'s hook in {} would go on using the state. Remove that hook too, or \
                     leave out --purge.",
                    harness.title,
                    here.show(&installed.file)
                ));
            }
        }
    }
    Ok(())
}

/// Purging removes the second factor and the connection to an owner, so it takes what removing those takes.
fn confirm_purge(here: &Here) -> anyhow::Result<()> {
    let store = &here.workspace.store;
    let is_enrolled = authenticator::enrolled(store)?.is_some();
    let is_connected = !matches!(Connection::stored(store), Ok(None));
    let mut what = format!("This deletes all of {}:\n", here.show(&here.workspace.dirs.state));
    what += "  every project's requests, approvals, trust and snoozes, and the log\n";
    what += "  the copies of unsaved work, so `allowit undo` can bring nothing back\n";
    for (is_there, line) in [(is_enrolled, "the authenticator"), (is_connected, "the connection to an owner's server")]
    {
        if is_there {
            human::require("allowit uninstall --purge")?;
            what += &format!("  {line}\n");
        }
    }
    if human::has_terminal() {
        return human::confirm(&what, "Delete it?", here);
    }
    say(&what);
    Ok(())
}

fn list_the_rest(here: &Here) {
    let project = here.site().project();
    for harness in HARNESSES {
        for file in here.site().health(harness).files {
            let how = if file == project.join(harness.profile.project_hook()) { " (--project removes it)" } else { "" };
            say(&format!("{}: still configured in {}{how}", harness.title, here.show(&file)));
        }
    }
    say("Hooks in other projects stay. A plugin is removed with its harness's own command.");
}
