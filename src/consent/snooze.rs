//! For a while, in one project, built-in asks become flags.

use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::digest;
use crate::store::{Durability, Store, Stored};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Snooze {
    /// A rule's id or a pattern such as `git.*`. With none, every rule that can be snoozed.
    pub rule: Option<String>,
    pub since: DateTime<Utc>,
    pub until: DateTime<Utc>,
}

fn record(project: &Path) -> PathBuf {
    Path::new("snoozes").join(digest::file_name(project.as_os_str().as_encoded_bytes()))
}

/// The snoozes in force. Any that cannot be read are over.
pub fn current(store: &Store, project: &Path) -> Vec<Snooze> {
    let all: Vec<Snooze> = store.read(record(project)).ok().flatten().unwrap_or_default();
    all.into_iter().filter(|snooze| (snooze.since..snooze.until).contains(&Utc::now())).collect()
}

pub fn update(store: &Store, project: &Path, change: impl FnOnce(&mut Vec<Snooze>)) -> Stored<()> {
    store.locked("snoozes", || {
        store.read_or_forget::<Vec<Snooze>>(record(project))?;
        let mut snoozes = current(store, project);
        change(&mut snoozes);
        store.write(record(project), &snoozes, Durability::OnDisk)
    })
}
