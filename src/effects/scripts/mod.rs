//! Following the files that a command runs. Each one's digest is kept, so that an approval is bound to it.

mod code;
pub mod just;
mod literal;
pub mod make;
pub mod mise;
pub mod npm;

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::machine::{Machine, limits};
use super::origin::Step;
use super::value::{Source, Taint, Value};
use super::{Hazard, Kind, Location, Place};
use crate::text::listed;
use crate::workspace::{self, files};
use crate::{digest, shell};

/// Calls of ORMs and drivers that empty a table or a database, as they are written without spaces.
const WIPES: [&str; 14] = [
    ".drop_all(",
    ".objects.all().delete()",
    ".deleteMany()",
    ".deleteMany({})",
    ".delete_many({})",
    ".dropDatabase(",
    ".drop_database(",
    ".drop()",
    ".remove({})",
    "dropDatabase:",
    ".flushall(",
    ".flushdb(",
    ".delete_all",
    ".destroy_all",
];
/// Large generated scripts that only set a tool up. They count as unknown programs.
const TOOL_SCRIPTS: &str = "configure config.status libtool gradlew mvnw nvm.sh sdkman-init.sh conda.sh";
const INSTALLED: [&str; 5] = ["/usr/bin", "/bin", "/usr/sbin", "/sbin", "/usr/share"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Shell,
    Python,
    JavaScript,
    /// Ruby or Perl, which are read only inline, for calls with literal arguments.
    Literal,
}

/// A file's path and text, as the call would find them.
struct Script {
    path: Rc<Path>,
    text: Value,
}

fn is_installed(path: &Path) -> bool {
    let is_tool = path.file_name().and_then(|name| name.to_str()).is_some_and(|name| listed(TOOL_SCRIPTS, name));
    is_tool
        || INSTALLED.iter().any(|folder| path.starts_with(folder))
        || path.ancestors().any(|above| above.ends_with("node_modules") || above.ends_with(".venv"))
}

fn load(machine: &mut Machine, file: &Value) -> Option<Script> {
    machine.want(file);
    let path: Rc<Path> = machine.place(file)?.into();
    if let Some(text) = machine.written(file) {
        machine.want(&text);
        return Some(Script { path, text });
    }
    let disk = machine.on_disk(file).filter(|disk| !is_installed(disk) && !disk.is_dir())?;
    if machine.effects.followed.len() == limits::FOLLOWED_FILES {
        machine.give_up(format!("more than {} scripts to follow", limits::FOLLOWED_FILES));
    }
    match files::read_text(&disk) {
        Ok(text) if machine.spend_on(&text) => {
            machine.effects.followed.insert(disk, digest::of(&text));
            Some(Script { path, text: text.into() })
        }
        Ok(_) => None,
        Err(error) => {
            machine.hazard(Hazard::Unreadable, format!("{}: {error}", file.shown()));
            None
        }
    }
}

/// The first of `names` in the working directory or, if `upward`, in the nearest one above it.
fn load_nearest(machine: &mut Machine, names: &str, upward: bool) -> Option<Script> {
    let cwd = machine.local_cwd()?;
    let directories = cwd.ancestors().take(if upward { usize::MAX } else { 1 });
    let mut candidates =
        directories.flat_map(|directory| names.split(' ').map(move |name| Value::from(directory.join(name).as_path())));
    let found = candidates.find(|file| machine.kind(file).is_some())?;
    load(machine, &found)
}

impl Script {
    fn directory(&self) -> Value {
        self.path.parent().unwrap_or(&self.path).into()
    }

    /// Runs `work` as part of this file, unless that place in it is already running.
    fn at(&self, machine: &mut Machine, place: Place, work: impl FnOnce(&mut Machine)) {
        let is_same =
            |(file, running): (&Path, &Place)| file == &*self.path && (*running == place || place == Place::Line(1));
        if machine.origin.files().filter(|running| is_same(*running)).count() < 2 {
            machine.through(Step::File(Rc::clone(&self.path), place), work);
        }
    }

    /// Runs shell that starts on this line of the file.
    fn run_line(&self, machine: &mut Machine, number: usize, line: &Value) {
        if !line.is_empty() {
            self.at(machine, Place::Recipe(number), |machine| machine.new_shell(|machine| machine.evaluate(line)));
        }
    }

    /// Runs a line of shell from this file's entry called `name`.
    fn run_entry(&self, machine: &mut Machine, name: &str, line: &Value) {
        self.at(machine, Place::Entry(name.into()), |machine| machine.new_shell(|machine| machine.evaluate(line)));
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

/// The first call in `code` that wipes data. One that follows a `where` is narrowed by it.
pub fn wiping_call(code: &str) -> Option<&'static str> {
    // Every other piece between quotes is a string, which is only data.
    let outside =
        ["\"\"\"", "'''", "`"].iter().fold(code.to_owned(), |code, quote| code.split(quote).step_by(2).collect());
    let lines = outside.lines().filter(|line| !line.trim_start().starts_with(['#', '/']));
    let mut lines =
        lines.map(|line| line.split(['"', '\'']).step_by(2).flat_map(str::split_whitespace).collect::<String>());
    lines.find_map(|line| {
        WIPES.into_iter().find(|call| line.split_once(call).is_some_and(|(before, _)| !before.contains(".where(")))
    })
}

pub fn run_code(machine: &mut Machine, language: Language, code: &Value, arguments: &[Value]) {
    if language == Language::Shell {
        return machine.new_shell(|machine| {
            machine.set_arguments(arguments.to_vec());
            machine.evaluate(code);
        });
    }
    machine.check_code(code);
    machine.ran_unknown_program();
    if let Some(call) = wiping_call(code).filter(|_| !machine.in_file && !code.contains(":memory:")) {
        machine.hazard(Hazard::Database, format!("what `{}` is called on", call.trim_matches(['.', '(', ':'])));
    }
    match language {
        Language::Literal if machine.in_file => {}
        Language::Literal => literal::run(machine, code),
        _ => code::run(machine, language, code, arguments),
    }
}

/// Runs the file that is the first word. It counts as a command, so `bash a.sh` matches a rule for `a.sh`.
pub fn run_file(machine: &mut Machine, language: Language, words: &[Value]) {
    let is_built = |path: PathBuf| {
        language != Language::Shell
            && path.metadata().is_ok_and(|file| file.len() > limits::CODE_BYTES as u64)
            && path.ancestors().any(workspace::has_output_name)
    };
    if !machine.on_disk(&words[0]).is_some_and(is_built) {
        machine.as_command(words.to_vec(), |machine| {
            follow(machine, &words[0], |machine, code| run_code(machine, language, code, words))
        });
    }
}

/// Runs a file as a program, and says whether it is a script that has now been followed.
pub fn execute(machine: &mut Machine, words: &[Value]) -> bool {
    let file = &words[0];
    let head = match (machine.written(file), machine.on_disk(file)) {
        (Some(text), _) if text.is_known() || text.starts_with("#!") || file.ends_with(".sh") => {
            text.chars().take(256).collect()
        }
        (None, Some(disk)) if !is_installed(&disk) => String::from_utf8_lossy(&files::head(&disk, 256)).into_owned(),
        _ => return false,
    };
    let line = head.lines().next().unwrap_or_default().strip_prefix("#!");
    let named = |names: &str| {
        line.is_some_and(|line| {
            line.split(['/', ' '])
                .any(|word| listed(names, word.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')))
        })
    };
    let language = match () {
        () if head.is_empty() || head.contains('\0') || file.base_name() == "manage.py" => return false,
        () if line.is_none() || named("sh bash zsh dash ksh") => Language::Shell,
        () if named("python uv") => Language::Python,
        () if named("node tsx ts-node bun deno zx") => Language::JavaScript,
        () => return false,
    };
    follow(machine, file, |machine, code| run_code(machine, language, code, words));
    // A project's `bin/rails` is a script, and is also the program of that name.
    super::programs::find(file.base_name()).is_none() || (language == Language::Shell && !file.contains("vendor/bin/"))
}

/// Runs a file in the current shell. A secret one only sets its variables, to values that are never loaded.
pub fn source(machine: &mut Machine, file: &Value) {
    let Some(secret) = machine.on_disk(file).filter(|disk| workspace::is_secret(disk)) else {
        return follow(machine, file, |machine, code| machine.evaluate(code));
    };
    let text = files::read_text(&secret).unwrap_or_default();
    let at = Location::of(secret.clone());
    let loaded =
        Value::unknown().tainted(&Taint { sources: vec![Rc::new(Source::Loaded(at.clone()))], ..Taint::default() });
    machine.emit(Kind::Read(at));
    let (settings, commands): (Vec<_>, Vec<_>) = text
        .lines()
        .map(|line| {
            (
                line.trim()
                    .trim_start_matches("export ")
                    .split_once('=')
                    .map(|(name, _)| name)
                    .filter(|name| shell::is_name(name)),
                line,
            )
        })
        .partition(|(name, _)| name.is_some());
    for name in settings.iter().filter_map(|(name, _)| *name) {
        let is_sensitive =
            crate::mask::names_a_secret(name) || ["KEY", "URL", "DSN"].iter().any(|part| name.contains(part));
        machine.set_variable(name, if is_sensitive { loaded.clone() } else { Value::unknown() });
    }
    // Calling a script `.env` must not hide what it runs.
    let script = Script {
        path: secret.as_path().into(),
        text: commands.iter().map(|(_, line)| *line).collect::<Vec<_>>().join("\n").into(),
    };
    machine.effects.followed.insert(secret, digest::of(&text));
    script.at(machine, Place::Entry("sourced".into()), |machine| {
        machine.subshell(|machine| machine.evaluate(&script.text))
    });
}
