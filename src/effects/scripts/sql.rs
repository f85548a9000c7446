//! Running SQL against a database, from a text or from a file of any size.

use std::io::{self, BufRead, BufReader};
use std::path::Path;

pub use super::statements::Flavour;
use super::statements::{self, Step};
use crate::effects::detail::Depth;
use crate::effects::machine::Machine;
use crate::effects::machine::follow::follow;
use crate::effects::stage::Stage;
use crate::effects::value::{Source, Value};
use crate::effects::{Extent, Hazard, Verb};
use crate::workspace::archive::{self, MAX_UNPACKED_BYTES};
use crate::workspace::files::MAX_TEXT_BYTES;
use crate::workspace::{Loss, Own};

pub struct Database {
    pub name: String,
    pub stage: Option<Stage>,
    pub flavour: Flavour,
    /// For one that is a file on this machine.
    pub file: Option<Value>,
}

impl Database {
    pub fn named(name: &Value) -> Self {
        Self { name: name.shown().into(), stage: name.stage(), flavour: Flavour::Standard, file: None }
    }

    /// Opening one that is not there makes it.
    pub fn open(machine: &mut Machine, file: &Value) -> Self {
        if file.is_known() && !file.contains(':') && machine.kind(file).is_none() {
            machine.change(file, Verb::Create, Extent::Itself);
        }
        Self::in_file(file)
    }

    pub fn in_file(file: &Value) -> Self {
        Self { file: Some(file.clone()), ..Self::named(file) }
    }
}

/// Whether a database file is in memory, missing, scratch, or otherwise no loss.
fn is_disposable(machine: &Machine, file: &Value) -> bool {
    let workspace = machine.workspace;
    let is_saved = |disk: std::path::PathBuf| {
        workspace.unsaved(&[(&disk, Loss::Delete)]) == [Ok(Vec::new())]
            || matches!(workspace.history.own(&[&disk], workspace).get(&disk), Some(Own::Named | Own::Made))
    };
    let is_scratch =
        machine.place(file).is_some_and(|path| workspace.is_scratch(&path)) && machine.held_at(file).is_none();
    is_scratch
        || file.is_empty()
        || file.contains(":memory:")
        || (machine.place(file).is_some() && machine.on_disk(file).is_none_or(is_saved))
}

/// Records what a text of SQL would do to `database`.
pub fn query(machine: &mut Machine, text: &Value, database: &Database) {
    machine.want(text);
    if text.taint.is_unreadable {
        for source in &text.taint.sources {
            if let Source::Plain(at) = &**source {
                query_dump(machine, &at.path, database);
            }
        }
    }
    if !machine.spend(text.len() / 8) {
        return;
    }
    let (mut is_precious, mut has_deployed) = (None, false);
    for step in statements::steps(text, database.flavour) {
        match step {
            Step::Destroy { statement, line, reach } => {
                let is_throwaway = reach.is_throwaway(database.stage);
                // Git is asked about a file only if there is something to lose in it.
                let look = || !database.file.as_ref().is_some_and(|file| is_disposable(machine, file));
                if !is_throwaway && *is_precious.get_or_insert_with(look) {
                    record(machine, Hazard::Database, &statement, line, database);
                }
            }
            Step::Alter { statement, line } => {
                if database.stage == Some(Stage::Production) && !std::mem::replace(&mut has_deployed, true) {
                    record(machine, Hazard::Deploy, &statement, line, database);
                }
            }
            Step::Unread => {
                machine.hazard(Hazard::Unreadable, format!("SQL with an unclosed quote, in {}", database.name))
            }
            Step::Include(file) => query_file(machine, &file.into(), database),
            Step::Shell(line) => machine.run_line(&line.into()),
        }
    }
}

fn record(machine: &mut Machine, hazard: Hazard, statement: &str, line: usize, database: &Database) {
    machine.at_line(line);
    machine.subshell(|machine| {
        if let Some(file) = &database.file {
            machine.enter(&file.directory_name());
        }
        machine.hazard(hazard, format!("{statement} in {}", database.name));
    });
}

pub fn query_file(machine: &mut Machine, file: &Value, database: &Database) {
    match machine.on_disk(file) {
        Some(disk) if disk.metadata().is_ok_and(|file| file.len() > MAX_TEXT_BYTES) => {
            query_dump(machine, &disk, database)
        }
        _ => follow(machine, file, |machine, text| query(machine, text, database)),
    }
}

fn query_dump(machine: &mut Machine, path: &Path, database: &Database) {
    if machine.depth < Depth::Contents {
        return machine.want(&Value::default().needing(Depth::Contents));
    }
    match without_rows(path) {
        Ok(text) => query(machine, &text.into(), database),
        Err(error) => machine.hazard(
            Hazard::Unreadable,
            format!("{}: {error}", machine.workspace.show(path, machine.workspace.project())),
        ),
    }
}

/// A dump, perhaps compressed, less the lines that only add rows. Those are nearly all of it.
fn without_rows(path: &Path) -> io::Result<String> {
    let (mut dump, mut line, mut text) = (BufReader::new(archive::unpacked(path)?), Vec::new(), String::new());
    let (mut is_copying, mut total) = (false, 0);
    while dump.read_until(b'\n', &mut line)? > 0 {
        total += line.len() as u64;
        let is_end = line.trim_ascii() == b"\\.";
        if (!is_copying || is_end) && !is_row(&line) {
            let line = String::from_utf8_lossy(&line);
            is_copying = !is_end && statements::starts_rows(&line);
            text += &line;
        }
        if total >= MAX_UNPACKED_BYTES || text.len() as u64 > MAX_TEXT_BYTES {
            return Err(io::Error::other("too large to read"));
        }
        line.clear();
    }
    if text.contains('\0') { Err(io::Error::other("not UTF-8 text")) } else { Ok(text) }
}

/// One whole `INSERT`, or one row of a longer one, with nothing that destroys after any `;` in it.
fn is_row(line: &[u8]) -> bool {
    let line = line.trim_ascii();
    let is_insert =
        line.get(..12).is_some_and(|start| start.eq_ignore_ascii_case(b"INSERT INTO ")) && line.ends_with(b";");
    let has_more = || {
        memchr::memchr_iter(b';', line).any(|at| {
            let next = line[at + 1..].trim_ascii_start();
            statements::DESTROYING
                .split(' ')
                .any(|verb| next.get(..verb.len()).is_some_and(|word| word.eq_ignore_ascii_case(verb.as_bytes())))
        })
    };
    (is_insert || (line.starts_with(b"(") && line.ends_with(b"),"))) && !has_more()
}
