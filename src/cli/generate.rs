use std::process::ExitCode;

use clap::{CommandFactory, ValueEnum};
use clap_complete::Shell;

use super::output::say;
use super::{Cli, Finished};

#[derive(clap::Args)]
pub struct Args {
    /// A shell to complete for, or the manual page
    what: What,
}

#[derive(Clone, Copy, ValueEnum)]
enum What {
    Bash,
    Zsh,
    Fish,
    Man,
}

pub fn run(args: &Args) -> Finished {
    let (mut command, mut text) = (Cli::command(), Vec::new());
    let mut complete = |shell| clap_complete::generate(shell, &mut command, "allowit", &mut text);
    match args.what {
        What::Bash => complete(Shell::Bash),
        What::Zsh => complete(Shell::Zsh),
        What::Fish => complete(Shell::Fish),
        What::Man => manual(command, &mut text)?,
    }
    say(String::from_utf8_lossy(&text).trim_end());
    Ok(ExitCode::SUCCESS)
}

/// One page, with each command's own help in a section of its own.
fn manual(mut command: clap::Command, text: &mut Vec<u8>) -> std::io::Result<()> {
    use std::io::Write;
    command.build();
    let page = clap_mangen::Man::new(command.clone());
    page.render_title(text)?;
    page.render_name_section(text)?;
    page.render_synopsis_section(text)?;
    writeln!(text, ".SH COMMANDS")?;
    for subcommand in command.get_subcommands_mut().filter(|subcommand| subcommand.get_name() != "help") {
        let help = subcommand
            .clone()
            .term_width(70)
            .render_help()
            .to_string()
            .replace('\\', "\\e")
            .replace("\n.", "\n\\&.")
            .replace("\n'", "\n\\&'");
        writeln!(text, ".SS {}\n.nf\n{}\n.fi", subcommand.get_name(), help.trim_end())?;
    }
    page.render_extra_section(text)
}
