//! Where each harness's hook goes, putting it there, and telling whether it will really fire.

mod config;
mod health;
mod install;
mod options;

use std::path::{Path, PathBuf};
use std::time::Duration;

pub use health::Health;
pub use install::Change;
pub use options::{Options, wait_time};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::dirs::{self, Dirs};
use crate::harness::Harness;
use crate::workspace::{Repository, files};

pub struct Setup {
    pub(super) format: Format,
    /// The key of a handler's timeout, and its unit.
    pub(super) timeout: (&'static str, Duration),
    /// Another file that the user's hook needs, and its text.
    pub(super) companion: Option<(&'static str, &'static str)>,
    /// What else keeps a hook that is wired correctly from firing.
    pub(super) obstacles: fn(&Site, &Installed) -> Vec<Problem>,
    /// The file that says that the harness's own plugin system loads the hook, if it does.
    pub(super) as_plugin: fn(&Dirs) -> Option<PathBuf>,
    /// A call in the harness's format that must be blocked.
    pub(super) probe: &'static str,
    pub next_step: &'static str,
    /// What else to know about holding a call here, after a space.
    pub on_waiting: &'static str,
}

/// The template from `hooks/`, in which the program is plain `allowit`.
#[derive(Clone, Copy)]
pub(super) enum Format {
    /// Handlers that are merged into a settings file.
    Json(&'static str),
    /// A file that is wholly ours.
    Plugin(&'static str),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Level {
    User,
    Project,
    /// Loaded by the harness's own plugin system.
    Plugin,
}

/// A user, in a directory.
pub struct Site<'a> {
    pub dirs: &'a Dirs,
    pub cwd: &'a Path,
}

/// The handlers of ours in one file.
pub struct Installed {
    pub level: Level,
    pub file: PathBuf,
    pub(super) handlers: Vec<Handler>,
    /// The file's top-level keys besides `hooks`.
    pub(super) other_keys: Vec<String>,
}

pub(super) struct Handler {
    pub event: String,
    /// Its group among the event's, and its place in the group.
    pub position: (usize, usize),
    pub matcher: Option<String>,
    pub command: String,
    pub settings: serde_json::Value,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Problem {
    pub what: String,
    pub fix: String,
    /// The hook guards in spite of it.
    #[serde(skip)]
    is_minor: bool,
}

impl Problem {
    pub fn new(what: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { what: what.into(), fix: fix.into(), is_minor: false }
    }

    /// The problem of a hook that guards, but does not hear of the ends of calls and turns.
    pub(super) fn deaf(why: &str, fix: impl Into<String>) -> Self {
        let what =
            format!("{why}. It still guards, but pauses more often, and tells of a loss only at the next prompt");
        Self { is_minor: true, ..Self::new(what, fix) }
    }
}

impl Harness {
    pub fn is_on_this_machine(&self, dirs: &Dirs) -> bool {
        self.profile.folder(dirs).is_dir() || self.profile.programs.split(' ').next().and_then(dirs::on_path).is_some()
    }
}

impl Installed {
    /// For a harness that skips a whole file which has a comment or a trailing comma.
    pub(super) fn unless_strict_json(&self, harness: &str) -> Option<Problem> {
        let text = files::read_text(&self.file).ok().filter(|_| self.level != Level::Plugin)?;
        let error = serde_json::from_str::<serde::de::IgnoredAny>(&text).err()?;
        Some(Problem::new(
            format!("{harness} ignores all of {}, which is not plain JSON: {error}", self.file.display()),
            "Remove its comments and trailing commas",
        ))
    }

    /// For a harness that reads a project's settings only in the folder that it is started in.
    pub(super) fn unless_at_top(&self, harness: &str, site: &Site) -> Option<Problem> {
        let what = format!("{harness} does not load the project's hook when it is started in this subfolder");
        (self.level == Level::Project && site.project() != site.cwd).then(|| {
            Problem::new(what, "Start it at the top of the project, or run `allowit install` without --project")
        })
    }
}

impl Site<'_> {
    pub fn project(&self) -> PathBuf {
        Repository::containing(self.cwd).map_or_else(|| self.cwd.into(), |repository| repository.root)
    }

    /// Each of these names in the project's top folder, and in the working directory if that is another.
    pub(super) fn project_files(&self, names: &str) -> impl Iterator<Item = PathBuf> {
        let mut folders = vec![self.project(), self.cwd.into()];
        folders.dedup();
        folders.into_iter().flat_map(move |folder| names.split(' ').map(move |name| folder.join(name)))
    }
}

/// Some of a harness's settings. A file that is missing or cannot be read sets nothing.
pub(super) fn read_settings<T: DeserializeOwned + Default>(file: &Path) -> T {
    let text = files::read_text(file).unwrap_or_default();
    jsonc_parser::parse_to_serde_value(&text, &Default::default()).unwrap_or_default()
}

/// Whether a variable's value switches something on.
pub(super) fn is_on(value: &str) -> bool {
    crate::text::listed("1 true yes on", &value.trim().to_ascii_lowercase())
}

/// The problem of a variable that, as it is set here, has the harness skip its hooks.
pub(super) fn switched_off_by(variable: &str, harness: &str) -> Option<Problem> {
    let what = format!("{variable} is set, so {harness} skips the hook");
    std::env::var(variable).is_ok_and(|value| is_on(&value)).then(|| Problem::new(what, format!("Unset {variable}")))
}
