//! The commands that a person runs: one file each, for its arguments and what it prints.

mod approve;
mod authenticator;
mod authorize;
mod check;
mod deny;
mod generate;
mod help;
mod human;
mod init;
mod install;
mod list;
mod log;
mod mcp;
mod onboard;
mod output;
mod request;
mod rules;
mod run;
mod show;
mod snooze;
mod status;
mod test;
mod trust;
mod undo;
mod uninstall;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::copies::Authorship;
use crate::dirs::Dirs;
use crate::harness::setup::{Options, Site};
use crate::harness::{self, HARNESSES, Harness};
use crate::owner::Connection;
use crate::policy::Policy;
use crate::store::log::{Entry, Outcome};
use crate::text::printable;
use crate::workspace::Workspace;

/// Pauses a coding agent's risky tool calls until you reply "allow it".
#[derive(Parser)]
#[command(
    name = "allowit",
    version,
    after_help = "Start with `allowit install`. Exit status: 0 yes, 1 no, 2 a usage or internal error, 77 `run` \
        refused."
)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Add or repair the hook in your agents (also: update)
    #[command(alias = "update")]
    Install(install::Args),
    /// Remove your hooks
    Uninstall(uninstall::Args),
    /// Say whether allowit is really guarding here, and how to mend it
    Status(status::Args),
    /// List the unsaved work that was lost, or bring it back
    Undo(undo::Args),
    /// Show a command's verdict and effects, without running it
    Check(check::Args),
    /// Write a starter policy for this project
    Init,
    /// Validate the policies in force here, and run their rules' examples
    Test,
    /// List the rules in force here
    Rules(rules::Args),
    /// Accept what this project loosens of the built-in rules, or take that back
    Trust(trust::Args),
    /// List the requests that are pending or approved
    List(list::Args),
    /// Show a request in full
    Show(show::Args),
    /// Approve a request from your own terminal
    Approve(approve::Args),
    /// Deny a request, or withdraw its approval
    Deny(deny::Args),
    /// File a request for a script's action ahead of time, and print its id
    Request(request::Args),
    /// Turn built-in asks into flags in this project for a while
    Snooze(snooze::Args),
    /// Run a command if the policy, an approval or a standing grant lets it
    Run(run::Args),
    /// Record, list or revoke standing grants; runs nothing
    Authorize(authorize::Args),
    /// Manage the second factor that approvals need
    #[command(subcommand)]
    Authenticator(authenticator::Command),
    /// Manage which MCP tools are approved
    #[command(subcommand)]
    Mcp(mcp::Command),
    /// Show flags, refusals and decisions
    Log(log::Args),
    /// Send this machine's requests to an owner's server
    Onboard(onboard::Args),
    /// Answer one hook event from standard input (harnesses run this)
    Hook {
        #[arg(value_parser = harness_name())]
        harness: &'static Harness,
        #[command(flatten)]
        options: Options,
    },
    /// Print shell completions or the manual page
    Generate(generate::Args),
}

/// Where a command is run, and by whom.
struct Here {
    cwd: PathBuf,
    workspace: Workspace,
}

/// A "no" that is not an error: its text says what to do instead, and the exit status is 1.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Declined(String);

type Finished = anyhow::Result<ExitCode>;

fn decline<T>(text: impl Into<String>) -> anyhow::Result<T> {
    Err(Declined(text.into()).into())
}

fn exit_code(is_yes: bool) -> Finished {
    Ok(if is_yes { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn harness_name() -> impl TypedValueParser<Value = &'static Harness> {
    PossibleValuesParser::new(HARNESSES.map(|harness| harness.name))
        .try_map(|name| harness::named(&name).ok_or("no such harness"))
}

impl Here {
    fn new() -> anyhow::Result<Self> {
        let cwd = std::env::current_dir().context("the working directory cannot be read")?;
        let workspace = Workspace::new(Dirs::of_user()?, harness::profiles(), cwd.clone(), None);
        Ok(Self { workspace: workspace.with_history(Authorship::of(&Default::default())), cwd })
    }

    fn site(&self) -> Site<'_> {
        Site { dirs: &self.workspace.dirs, cwd: &self.cwd }
    }

    /// The policies in force here, or the first error in them.
    fn policy(&self) -> anyhow::Result<Policy<'_>> {
        let policy = Policy::at(&self.cwd, &self.workspace);
        policy.errors.first().cloned().map_or(Ok(policy), |error| Err(error.into()))
    }

    /// Whether a request would reach a human who is not looking. An owner's server has its own ways to tell.
    fn tells_someone(&self) -> bool {
        matches!(Connection::stored(&self.workspace.store), Ok(Some(_)))
            || Policy::at(&self.cwd, &self.workspace).notifiers().next().is_some()
    }

    fn show(&self, path: &std::path::Path) -> String {
        printable(&self.workspace.show(path, &self.cwd)).into_owned()
    }

    /// Logs that the human has changed what allowit does.
    fn log(&self, what: String) {
        let entry = Entry { cwd: Some(self.cwd.to_string_lossy().into()), ..Entry::new(Outcome::Configured, what) };
        let _ = crate::store::log::append(&self.workspace.store, entry);
    }
}

pub fn main() -> ExitCode {
    let matches = help::grouped(Cli::command()).get_matches();
    let command = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()).command;
    Here::new().and_then(|here| dispatch(command, &here)).unwrap_or_else(|error| {
        output::complain(&printable(&format!("allowit: {error:#}")));
        ExitCode::from(if error.is::<Declined>() { 1 } else { 2 })
    })
}

fn dispatch(command: Command, here: &Here) -> Finished {
    match command {
        Command::Install(args) => install::run(&args, here),
        Command::Uninstall(args) => uninstall::run(&args, here),
        Command::Status(args) => status::run(&args, here),
        Command::Undo(args) => undo::run(&args, here),
        Command::Check(args) => check::run(&args, here),
        Command::Init => init::run(here),
        Command::Test => test::run(here),
        Command::Rules(args) => rules::run(&args, here),
        Command::Trust(args) => trust::run(&args, here),
        Command::List(args) => list::run(&args, here),
        Command::Show(args) => show::run(&args, here),
        Command::Approve(args) => approve::run(&args, here),
        Command::Deny(args) => deny::run(args, here),
        Command::Request(args) => request::run(args, here),
        Command::Snooze(args) => snooze::run(&args, here),
        Command::Run(args) => run::run(&args, here),
        Command::Authorize(args) => authorize::run(&args, here),
        Command::Authenticator(command) => authenticator::run(&command, here),
        Command::Mcp(command) => mcp::run(&command, here),
        Command::Log(args) => log::run(&args, here),
        Command::Onboard(args) => onboard::run(args, here),
        Command::Hook { harness, options } => crate::hook::run(harness, options),
        Command::Generate(args) => generate::run(&args),
    }
}
