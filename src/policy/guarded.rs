//! The files that keep the guard switched on. This is the only place that lists them.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use super::{FOLDER, Policy};
use crate::dirs::absolute_variable;
use crate::effects::{Change, Extent, Verb};
use crate::store::PRIVATE;
use crate::text::listed;
use crate::workspace::{Workspace, is_within};

/// Each harness's folder, the variable that moves it, and what in it sets hooks, commands or schedules.
const HARNESSES: [(&str, &str, &str); 8] = [
    (".claude", "CLAUDE_CONFIG_DIR", "settings.json settings.local.json commands hooks plugins scheduled_tasks.json"),
    (".codex", "CODEX_HOME", "hooks.json config.toml prompts plugins automations"),
    (".cursor", "", "hooks.json hooks commands"),
    (".gemini", "", "settings.json trustedfolders.json extensions commands hooks"),
    (".copilot", "COPILOT_HOME", "hooks settings.json config.json"),
    (".github", "", "hooks copilot"),
    (".opencode", "OPENCODE_CONFIG_DIR", OPENCODE),
    ("opencode", "", OPENCODE),
];
const OPENCODE: &str = "plugin plugins command commands";
const ANYWHERE: &str = "opencode.json opencode.jsonc";
const MANAGED: &str = "/etc/claude-code /etc/codex /etc/cursor /etc/gemini-cli /etc/github-copilot";

pub struct Guarded<'a> {
    policy: &'a Policy<'a>,
    workspace: &'a Workspace,
    state: OnceCell<PathBuf>,
    binary: OnceCell<PathBuf>,
    places: OnceCell<Vec<PathBuf>>,
}

/// Whether a change to a directory removes or replaces what is below it.
fn sweeps(change: &Change) -> bool {
    change.at.is_certain
        && (change.verb.deletes() || matches!(change.extent, Extent::Like(_)) || change.verb == Verb::Overwrite)
}

/// Whether a change is to `place`, to something in it, or to a directory that takes it along.
fn reaches(change: &Change, place: &Path) -> bool {
    let exists = |below: &Path| {
        if let Extent::Like(source) = &change.extent { source.join(below) } else { place.into() }.exists()
    };
    is_within(&change.at.path, place)
        || (sweeps(change)
            && is_within(place, &change.at.path)
            && place.strip_prefix(&change.at.path).is_ok_and(exists))
}

impl<'a> Guarded<'a> {
    pub fn new(policy: &'a Policy, workspace: &'a Workspace) -> Self {
        Self { policy, workspace, state: OnceCell::new(), binary: OnceCell::new(), places: OnceCell::new() }
    }

    fn state(&self) -> &Path {
        self.state.get_or_init(|| self.workspace.real(&self.workspace.dirs.state))
    }

    pub fn is_own(&self, change: &Change) -> bool {
        let binary = self.binary.get_or_init(|| std::env::current_exe().unwrap_or_else(|_| self.state().into()));
        // A project's hook finds the binary by name, so another of that name on the path would replace it.
        let is_on_path = || {
            std::env::var_os("PATH").is_some_and(|path| {
                std::env::split_paths(&path)
                    .any(|folder| Some(&*self.workspace.real(&folder)) == change.at.path.parent())
            })
        };
        reaches(change, self.state())
            || reaches(change, binary)
            || (change.at.path.ends_with("allowit") && is_on_path())
    }

    pub fn is_own_secret(&self, path: &Path) -> bool {
        let private = self.state().join(PRIVATE);
        // A search of a directory around them reads them too, unless it is as wide as the home.
        let around = if path.ends_with("…") { path.parent().unwrap_or(path) } else { path };
        path.starts_with(&private)
            || (private.starts_with(around) && !self.workspace.home().starts_with(around) && private.exists())
    }

    pub fn is_configuration(&self, change: &Change) -> bool {
        if change.verb == Verb::MakeDirectory
            || matches!(change.extent, Extent::Typed(_)) && !change.at.path.iter().any(|name| name == FOLDER)
        {
            return false;
        }
        let is_named = change.at.spellings().any(|path| is_named(path, change) && !self.workspace.is_scratch(path));
        is_named
            || self.places().iter().any(|place| reaches(change, place))
            || self.is_linked_from_home(&change.at.path)
    }

    /// The guarded paths that are not known by their names alone.
    fn places(&self) -> &[PathBuf] {
        self.places.get_or_init(|| {
            let dirs = &self.workspace.dirs;
            let mut places = vec![self.workspace.real(&dirs.config), dirs.organisation.clone()];
            places.extend(MANAGED.split(' ').map(PathBuf::from));
            places.extend(
                self.policy
                    .layers
                    .iter()
                    .filter(|layer| self.policy.started_under(layer))
                    .flat_map(|layer| layer.files.clone()),
            );
            for (_, variable, names) in HARNESSES.iter().filter(|(_, variable, _)| !variable.is_empty()) {
                places.extend(
                    absolute_variable(variable)
                        .iter()
                        .flat_map(|folder| names.split(' ').map(|name| self.workspace.real(&folder.join(name)))),
                );
            }
            places
        })
    }

    /// People keep their settings in a repository of dotfiles, and link to them.
    fn is_linked_from_home(&self, path: &Path) -> bool {
        let Some(name) = path
            .file_name()
            .and_then(|name| name.to_str())
            .filter(|name| name.ends_with(".json") || name.ends_with(".toml"))
        else {
            return false;
        };
        let settings = HARNESSES.iter().flat_map(|(folder, _, names)| {
            names
                .split(' ')
                .filter(|known| known.contains('.') && name.ends_with(known))
                .map(move |name| (folder, name))
        });
        settings
            .into_iter()
            .any(|(folder, name)| self.workspace.real(&self.workspace.home().join(folder).join(name)) == path)
    }
}

/// Names are compared without case: where case matters, nothing else is spelled so nearly the same.
fn is_named(path: &Path, change: &Change) -> bool {
    let text = path.to_string_lossy().to_ascii_lowercase();
    let (mut names, mut previous) = (text.split('/').peekable(), "");
    while let Some(name) = names.next() {
        let harness =
            HARNESSES.iter().find(|(folder, ..)| *folder == name && (name.starts_with('.') || previous == ".config"));
        let is_guarded = match (harness, names.peek()) {
            (Some((_, _, guarded)), Some(inside)) => listed(guarded, inside),
            (Some(_), None) if change.verb == Verb::Overwrite => true,
            (Some((_, _, guarded)), None) => {
                guarded.split(' ').any(|inside| reaches(change, &change.at.path.join(inside)))
            }
            (None, inside) => name == FOLDER || (inside.is_none() && listed(ANYWHERE, name)),
        };
        if is_guarded {
            return true;
        }
        previous = name;
    }
    false
}
