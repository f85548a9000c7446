//! `allowit --help`, with the commands in groups.

use clap::Command;

/// A command that is in none of these is listed last.
const GROUPS: [(&str, &str); 3] = [
    ("Everyday", "install status undo list show approve deny snooze log uninstall"),
    ("Policy", "check init test rules trust mcp"),
    ("Teams and CI", "run request authorize onboard authenticator"),
];

pub fn grouped(command: Command) -> Command {
    let style = *command.get_styles().get_header();
    let line = |one: &Command| format!("  {:15}{}\n", one.get_name(), one.get_about().unwrap_or_default());
    let mut listing = String::new();
    for (title, names) in GROUPS {
        listing += &format!("{style}{title}:{style:#}\n");
        listing.extend(names.split(' ').filter_map(|name| command.find_subcommand(name)).map(line));
        listing += "\n";
    }
    let is_grouped = |one: &&Command| GROUPS.iter().any(|(_, names)| crate::text::listed(names, one.get_name()));
    listing += &format!("{style}Other:{style:#}\n");
    listing.extend(command.get_subcommands().filter(|one| !is_grouped(one)).map(line));
    command.help_template(format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{listing}\n{style}Options:{style:#}\n{{options}}{{after-help}}"
    ))
}
