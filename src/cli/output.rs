//! Printing: lines, JSON, and tables that fit the terminal.

use std::io::{self, IsTerminal, Write};

use comfy_table::{ColumnConstraint, ContentArrangement, Table, presets};

use crate::text::printable;

/// A reader that has gone away, as `head` does, ends the command quietly.
pub fn say(text: &str) {
    if let Err(error) = writeln!(io::stdout(), "{text}") {
        std::process::exit(if error.kind() == io::ErrorKind::BrokenPipe { 0 } else { 2 });
    }
}

pub fn complain(text: &str) {
    let _ = writeln!(io::stderr(), "{text}");
}

pub fn json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    say(&serde_json::to_string_pretty(value)?);
    Ok(())
}

/// Green for good and red for bad, unless the output is piped or `NO_COLOR` is set.
pub fn coloured(text: &str, is_good: bool) -> String {
    let is_wanted = io::stdout().is_terminal()
        && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
        && std::env::var_os("TERM").is_some_and(|term| term != "dumb");
    if is_wanted { format!("\u{1b}[{}m{text}\u{1b}[0m", if is_good { 32 } else { 31 }) } else { text.into() }
}

/// The first `fixed` columns never wrap. In a pipe nothing does, so each row is one line.
pub fn table<const N: usize>(header: [&str; N], fixed: usize, rows: impl IntoIterator<Item = [String; N]>) {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header);
    table.add_rows(rows.into_iter().map(|row| row.map(|cell| printable(&cell).into_owned())));
    if let Some((terminal_size::Width(width), _)) = terminal_size::terminal_size_of(io::stdout()) {
        table.set_content_arrangement(ContentArrangement::Dynamic).set_width(width);
    }
    for (number, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, if number + 1 < N { 2 } else { 0 }));
        if number < fixed {
            column.set_constraint(ColumnConstraint::ContentWidth);
        }
    }
    say(&table.trim_fmt());
}
