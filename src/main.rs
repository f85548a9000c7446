use std::process::ExitCode;

use allowit::{cli, harness, hook};

fn main() -> ExitCode {
    // The hook runs before every tool call, so it is dispatched before clap is set up.
    let arguments: Vec<_> = std::env::args_os().skip(1).take(4).collect();
    if let [command, name, rest @ ..] = &arguments[..]
        && command == "hook"
        && rest.iter().all(|flag| flag == "--project")
        && let Some(harness) = name.to_str().and_then(harness::named)
    {
        hook::run(harness, !rest.is_empty());
    }
    cli::main()
}
