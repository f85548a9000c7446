//! Which of a project's loosening entries the user has accepted. Trust is a place and the text of each entry.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Action, DEFAULT_EXPIRY, Layer, McpMode, builtin};
use crate::digest::Hasher;
use crate::store::{Durability, Stored};
use crate::text::wildcard;
use crate::workspace::{Repository, Workspace};

pub enum Entry<'a> {
    /// An `allow` rule, by what it selects.
    Allow(&'a str),
    Builtin(&'a str, Action),
    Expires(Duration),
    Observe,
    /// The `[copies]` table, as written.
    Copies(&'a str),
    Approved(&'a str),
    /// A standing grant, by its key.
    Grant(&'a str),
}

impl fmt::Display for Entry<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Allow(summary) => write!(formatter, "allow {summary}"),
            Self::Builtin(pattern, Action::Allow) => write!(formatter, "builtin {pattern} = off"),
            Self::Builtin(pattern, action) => write!(formatter, "builtin {pattern} = {}", action.name()),
            Self::Expires(time) => write!(formatter, "expires after {} seconds", time.as_secs()),
            Self::Copies(summary) => write!(formatter, "copies{summary}"),
            Self::Observe => write!(formatter, "mcp mode = observe"),
            Self::Approved(pattern) => write!(formatter, "mcp approved {pattern}"),
            Self::Grant(key) => write!(formatter, "standing grant {key}"),
        }
    }
}

impl Layer {
    /// The entries that need trust to take full effect.
    pub fn loosening(&self) -> Vec<Entry<'_>> {
        let lowers = |(pattern, action): &(&String, &Action)| {
            builtin::RULES.iter().any(|rule| !rule.is_fixed() && wildcard(pattern, rule.id) && **action < rule.action)
        };
        let mut entries: Vec<_> = self
            .rules
            .iter()
            .filter(|rule| rule.action == Action::Allow)
            .map(|rule| Entry::Allow(&rule.summary))
            .collect();
        entries.extend(self.builtin.iter().filter(lowers).map(|(pattern, action)| Entry::Builtin(pattern, *action)));
        entries.extend(self.expires.filter(|expires| *expires > DEFAULT_EXPIRY).map(Entry::Expires));
        entries.extend((self.mcp_mode == Some(McpMode::Observe)).then_some(Entry::Observe));
        entries.extend((!self.copies.summary.is_empty()).then_some(Entry::Copies(&self.copies.summary)));
        entries.extend(self.approved.iter().map(|pattern| Entry::Approved(pattern)));
        entries
    }
}

/// The record for the project at `root`. Worktrees of one repository share it.
fn record(workspace: &Workspace, root: &Path) -> PathBuf {
    let (place, inside) = Repository::containing(root).map_or((root.into(), root), |repository| {
        (workspace.real(&repository.identity()), root.trim_prefix(&repository.root))
    });
    Path::new("trust").join(
        Hasher::default()
            .field(place.as_os_str().as_encoded_bytes())
            .field(inside.as_os_str().as_encoded_bytes())
            .hex(),
    )
}

pub fn load(workspace: &Workspace, root: &Path) -> Stored<BTreeSet<String>> {
    Ok(workspace.store.read_or_forget(record(workspace, root))?.unwrap_or_default())
}

/// Changes what is trusted for the project at `root`.
pub fn update(workspace: &Workspace, root: &Path, change: impl FnOnce(&mut BTreeSet<String>)) -> Stored<()> {
    workspace.store.locked("trust", || {
        let mut entries = load(workspace, root)?;
        change(&mut entries);
        workspace.store.write(record(workspace, root), &entries, Durability::OnDisk)
    })
}
