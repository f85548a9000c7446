use std::process::ExitCode;

use allowit::copies::background::Job;
use allowit::gate::notify;
use allowit::harness::setup::Options;
use allowit::{cli, harness, hook};

fn main() -> ExitCode {
    // The hook runs before every tool call, so it is dispatched before clap is set up.
    let arguments: Vec<_> = std::env::args_os().skip(1).take(5).collect();
    if let [command, name, rest @ ..] = &arguments[..]
        && command == "hook"
        && let Some(options) = Options::read(rest).or_else(|| Options::despite_a_bad_time(rest))
        && let Some(harness) = name.to_str().and_then(harness::named)
    {
        hook::run(harness, options);
    }
    if let [command, name, ..] = &arguments[..]
        && command == "hook"
        && name == notify::JOB
    {
        return notify::run(std::env::args_os().skip(3)).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    if let [command, name, started_in] = &arguments[..]
        && command == "hook"
        && let Some(job) = name.to_str().and_then(Job::named)
    {
        return hook::background(job, started_in.into());
    }
    cli::main()
}
