//! Loading the files that a command runs. Each one's digest is kept, so that an approval is bound to it.

use std::path::Path;
use std::rc::Rc;

use super::{Machine, limits};
use crate::effects::origin::Step;
use crate::effects::stage::Stage;
use crate::effects::value::{Source, Value};
use crate::effects::{Hazard, Kind, Location, Place};
use crate::text::listed;
use crate::workspace::{self, files};
use crate::{digest, dirs, shell};

/// Large generated scripts that only set a tool up. They count as unknown programs.
const TOOL_SCRIPTS: &str = "configure config.status libtool gradlew mvnw nvm.sh sdkman-init.sh conda.sh";
const INSTALLED: [&str; 5] = ["/usr/bin", "/bin", "/usr/sbin", "/sbin", "/usr/share"];

/// A file's path and text, as the call would find them.
pub struct Script {
    pub path: Rc<Path>,
    pub text: Value,
}

pub fn is_installed(path: &Path) -> bool {
    let is_tool = path.file_name().and_then(|name| name.to_str()).is_some_and(|name| listed(TOOL_SCRIPTS, name));
    // Version managers such as pyenv and asdf put a script in front of each program.
    let has_shims = |folder: &Path| folder.ends_with("shims") && dirs::path_folders().iter().any(|on| on == folder);
    is_tool
        || path.parent().is_some_and(has_shims)
        || INSTALLED.iter().any(|folder| path.starts_with(folder))
        || path.ancestors().any(|above| above.ends_with("node_modules") || above.ends_with(".venv"))
}

pub fn load(machine: &mut Machine, file: &Value) -> Option<Script> {
    machine.want(file);
    let path: Rc<Path> = machine.place(file)?.into();
    if let Some(text) = machine.written(file) {
        machine.want(&text);
        return Some(Script { path, text });
    }
    let disk = machine.on_disk(file).filter(|disk| !is_installed(disk) && !machine.is_directory(file))?;
    if machine.effects.followed.len() == limits::FOLLOWED_FILES {
        machine.give_up(format!("more than {} scripts to follow", limits::FOLLOWED_FILES));
    }
    match machine.disk.script(&disk) {
        Ok(text) if machine.spend_on(&text) => {
            machine.effects.followed.entry(disk).or_insert_with(|| digest::of(&*text));
            Some(Script { path, text })
        }
        Ok(_) => None,
        Err(error) => {
            machine.hazard(Hazard::Unreadable, format!("{}: {error}", file.shown()));
            None
        }
    }
}

pub fn is_followed(machine: &Machine, file: &Value) -> bool {
    machine.place(file).is_some_and(|path| machine.effects.followed.contains_key(&path))
}

/// The first of `names` in the working directory.
pub fn load_here(machine: &mut Machine, names: &str) -> Option<Script> {
    let found = names.split(' ').map(Value::from).find(|file| machine.kind(file).is_some())?;
    load(machine, &found)
}

/// The same, or else in the nearest directory above it.
pub fn load_nearest(machine: &mut Machine, names: &str) -> Option<Script> {
    let cwd = machine.local_cwd()?;
    let mut candidates = cwd
        .ancestors()
        .flat_map(|directory| names.split(' ').map(move |name| Value::from(directory.join(name).as_path())));
    let found = candidates.find(|file| machine.kind(file).is_some())?;
    load(machine, &found)
}

impl Script {
    pub fn directory(&self) -> Value {
        self.path.parent().unwrap_or(&self.path).into()
    }

    /// Records that it does not parse, so that what it would run is not known.
    pub fn does_not_parse(&self, machine: &mut Machine, why: &dyn std::fmt::Display) {
        let (name, why) = (machine.workspace.show(&self.path, machine.workspace.project()), why.to_string());
        machine.hazard(Hazard::Unreadable, format!("{name}: {}", why.lines().next().unwrap_or_default()));
    }

    /// Runs `work` as part of this file, unless that place in it is already running.
    pub fn at(&self, machine: &mut Machine, place: Place, work: impl FnOnce(&mut Machine)) {
        let is_same =
            |(file, running): (&Path, &Place)| file == &*self.path && (*running == place || place == Place::Line(1));
        if machine.origin.files().filter(|running| is_same(*running)).count() < 2 {
            machine.through(Step::File(Rc::clone(&self.path), place), work);
        }
    }

    /// Runs shell that starts on this line of the file.
    pub fn run_line(&self, machine: &mut Machine, number: usize, line: &Value) {
        if !line.is_empty() {
            self.at(machine, Place::Recipe(number), |machine| machine.run_line(line));
        }
    }

    /// Runs a line of shell from this file's entry called `name`.
    pub fn run_entry(&self, machine: &mut Machine, name: &str, line: &Value) {
        self.at(machine, Place::Entry(name.into()), |machine| machine.run_line(line));
    }
}

/// Hands the text of a file, or of a stream with a file's name, to `read`.
pub fn follow(machine: &mut Machine, file: &Value, read: impl FnOnce(&mut Machine, &Value)) {
    if let Some(stream) = machine.stream_named(file) {
        read(machine, &stream);
    } else if let Some(script) = load(machine, file) {
        script.at(machine, Place::Line(1), |machine| read(machine, &script.text));
    }
}

/// Runs a file in the current shell. A secret one only sets its variables, to values that are never loaded.
pub(super) fn source(machine: &mut Machine, file: &Value) {
    let Some(secret) = machine.on_disk(file).filter(|disk| workspace::is_secret(disk)) else {
        let mut is_read = false;
        follow(machine, file, |machine, code| {
            is_read = code.is_known();
            machine.evaluate(code);
        });
        machine.scope.options.has_unseen_variables |= !is_read;
        return;
    };
    let text = files::read_text(&secret).unwrap_or_default();
    let at = Location::of(secret.clone());
    let loaded = Value::from_source(Source::Loaded(at.clone()));
    machine.emit(Kind::Read(at));
    let mut commands = Vec::new();
    for line in text.lines() {
        match line.trim().trim_start_matches("export ").split_once('=') {
            Some((name, value)) if shell::is_name(name) => {
                let is_sensitive = crate::secret_names::names_a_secret(name)
                    || ["KEY", "URL", "DSN"].iter().any(|part| name.contains(part));
                let mut hidden = if is_sensitive { loaded.clone() } else { Value::unknown() };
                hidden.taint.stage = Stage::of(value.trim_matches(['"', '\''])).max(file.stage());
                machine.set_variable(name, hidden);
            }
            _ => commands.push(line),
        }
    }
    // Calling a script `.env` must not hide what it runs.
    let script = Script { path: secret.as_path().into(), text: commands.join("\n").into() };
    machine.effects.followed.insert(secret, digest::of(&text));
    script.at(machine, Place::Entry("sourced".into()), |machine| {
        machine.subshell(|machine| machine.evaluate(&script.text))
    });
}
