//! What the rules need to know of a harness, in words that belong to none: how it is started, and where its hook is.
//!
//! Each harness's module fills one in. The same value says where `install` writes and what an agent may not change.

use std::path::PathBuf;

use crate::dirs::{Dirs, absolute_variable};
use crate::phrase::Wrapper;

pub struct Profile {
    /// The programs that take a prompt. By the first, the harness is found on this machine.
    pub programs: &'static str,
    /// What it puts around a typed prompt.
    pub wrappers: &'static [Wrapper],
    /// How the prompts start that it writes itself.
    pub machine_marks: &'static [&'static str],
    /// The user's folder is `name` inside what `variable` names, or else inside `default` in the home.
    pub variable: &'static str,
    pub default: &'static str,
    pub name: &'static str,
    pub user: Settings,
    pub project_folder: &'static str,
    pub project: Settings,
    /// Settings files that it reads in any folder.
    pub anywhere: &'static str,
    /// An administrator's folders, from the root.
    pub managed: &'static [&'static str],
    /// Variables that name more settings: a file, or a folder like the user's.
    pub overrides: &'static str,
}

/// What is in one of a harness's folders.
pub struct Settings {
    /// Where the hook goes.
    pub hook: &'static str,
    /// What else sets hooks, commands or schedules.
    pub others: &'static str,
}

impl Settings {
    /// The names, directly in the folder, that an agent may not change unasked.
    pub fn guarded(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.hook.split('/').take(1).chain(self.others.split_ascii_whitespace())
    }
}

impl Profile {
    pub fn folder(&self, dirs: &Dirs) -> PathBuf {
        self.moved_folder().unwrap_or_else(|| self.with_name(dirs.home.join(self.default)))
    }

    /// The user's folder, if a variable has moved it.
    pub fn moved_folder(&self) -> Option<PathBuf> {
        absolute_variable(self.variable).map(|base| self.with_name(base))
    }

    fn with_name(&self, base: PathBuf) -> PathBuf {
        if self.name.is_empty() { base } else { base.join(self.name) }
    }

    /// Whether a folder called `name`, in one called `parent`, is where the user's is by default.
    pub fn is_usual_folder(&self, parent: &str, name: &str) -> bool {
        match (self.default, self.name) {
            (only, "") | ("", only) => name == only,
            both => (parent, name) == both,
        }
    }

    pub fn user_hook(&self, dirs: &Dirs) -> PathBuf {
        self.folder(dirs).join(self.user.hook)
    }

    /// From the top of a project.
    pub fn project_hook(&self) -> PathBuf {
        [self.project_folder, self.project.hook].iter().collect()
    }

    pub fn managed_folders(&self, dirs: &Dirs) -> impl Iterator<Item = PathBuf> {
        self.managed.iter().map(|folder| dirs.system.join(folder))
    }
}
