//! Which rules apply to a call's effects, and what they say.
//!
//! It loads the policies that the effects' paths select, layers them over the built-in rules, and matches. It knows
//! nothing of harnesses or of the ledger.

mod broken;
pub mod builtin;
mod copies;
mod file;
mod glob;
mod guarded;
mod judge;
mod layer;
pub mod lift;
mod losses;
mod mcp;
mod paths;
mod places;
mod rule;
mod searches;
mod select;
mod triggers;
pub mod trust;
mod verdict;

use std::path::{Path, PathBuf};
use std::time::Duration;

pub use broken::RULE as BROKEN;
pub use copies::CopyLimits;
pub use layer::{Layer, MAX_EXPIRY, Owner, PolicyError};
pub use losses::AtRisk;
pub use mcp::{McpMode, McpStanding, check_name as check_tool_name, same_tool};
pub use rule::Rule;
pub use verdict::{Action, Finding, Reach, SetBy, Verdict};

use crate::effects::{Effects, Extent, Kind};
use crate::target::Approver;
use crate::workspace::Workspace;

pub const FOLDER: &str = ".allowit";
pub const FILE: &str = "policy.toml";
pub const DEFAULT_EXPIRY: Duration = Duration::from_secs(15 * 60);

pub struct Policy<'w> {
    workspace: &'w Workspace,
    /// The organisation's, the user's, and then each project's.
    pub layers: Vec<Layer>,
    pub errors: Vec<PolicyError>,
    /// The directories in which a project's policy has been looked for.
    searched: foldhash::HashSet<std::ffi::OsString>,
}

impl<'w> Policy<'w> {
    /// The policies in force in a directory.
    pub fn at(directory: &Path, workspace: &'w Workspace) -> Self {
        let mut policy = Self { workspace, layers: Vec::new(), errors: Vec::new(), searched: Default::default() };
        policy.load(&workspace.dirs.organisation(), Owner::Organisation);
        policy.load(&workspace.dirs.config, Owner::User);
        policy.search(&workspace.real(directory));
        policy.search(&workspace.started_in());
        policy
    }

    /// Those, and every policy at or above a path that the effects touch.
    pub fn governing(cwd: &Path, effects: &Effects, workspace: &'w Workspace) -> Self {
        let mut policy = Self::at(cwd, workspace);
        for effect in &effects.list {
            match &effect.kind {
                Kind::Run(run) => run.cwd.iter().for_each(|cwd| policy.search(cwd)),
                Kind::Change(change) if change.extent != Extent::Itself && change.at.path.is_dir() => {
                    policy.search(&change.at.path)
                }
                _ => {}
            }
            effect
                .location()
                .into_iter()
                .flat_map(|at| at.spellings())
                .filter_map(Path::parent)
                .for_each(|parent| policy.search(parent));
        }
        policy
    }

    /// The project's, and every policy above one of these files.
    pub fn over<'p>(files: impl Iterator<Item = &'p Path>, workspace: &'w Workspace) -> Self {
        let mut policy = Self::at(workspace.project(), workspace);
        files.filter_map(Path::parent).for_each(|parent| policy.search(parent));
        policy
    }

    fn search(&mut self, directory: &Path) {
        for root in directory.ancestors() {
            if self.searched.contains(root.as_os_str()) {
                break;
            }
            self.searched.insert(root.into());
            self.load(&root.join(FOLDER), Owner::Project(root.into()));
        }
    }

    fn load(&mut self, folder: &Path, owner: Owner) {
        match Layer::load(&folder.join(FILE), owner, self.workspace) {
            Ok(layer) => self.layers.extend(layer),
            Err(error) => self.errors.push(error),
        }
    }

    /// How long requests, and approvals given in a session, last.
    pub fn expiry(&self) -> Duration {
        let counted = |layer: &Layer| {
            let expires = layer.expires?;
            Some(if expires <= DEFAULT_EXPIRY || layer.trusts(&trust::Entry::Expires(expires), self.workspace) {
                expires
            } else {
                DEFAULT_EXPIRY
            })
        };
        self.layers.iter().filter_map(counted).min().unwrap_or(DEFAULT_EXPIRY)
    }

    pub fn has_written_rules(&self) -> bool {
        self.layers.iter().any(|layer| !layer.rules.is_empty())
    }

    pub fn has_rules_on_reading(&self) -> bool {
        let mut rules = self.layers.iter().flat_map(|layer| &layer.rules);
        rules.any(|rule| matches!(rule.selector, rule::Selector::Read(_)))
    }

    pub fn approver(&self) -> Approver {
        self.layers.iter().map(|layer| layer.approver).max().unwrap_or_default()
    }

    pub fn notifiers(&self) -> impl Iterator<Item = &[String]> {
        self.layers.iter().filter_map(|layer| layer.notify.as_deref())
    }
}

/// The folder whose `.allowit/` a command run in `directory` reads and writes.
pub fn project_root(directory: &Path, workspace: &Workspace) -> PathBuf {
    let (directory, top) = (workspace.real(directory), workspace.top_level(&workspace.real(directory)));
    let is_in_project = |above: &&Path| {
        above.starts_with(&top) || (top == directory && !top.join(".git").exists() && *above != workspace.home())
    };
    directory
        .ancestors()
        .take_while(is_in_project)
        .find(|above| above.join(FOLDER).is_dir())
        .map_or(top.clone(), Into::into)
}
