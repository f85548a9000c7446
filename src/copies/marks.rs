//! The few paths that are worth more than their names and places say, because of what a session put there.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Context;
use serde::{Deserialize, Serialize};

use super::calls::TICK;
use super::version::{Name, Time};
use crate::effects::Effects;
use crate::store::lines;
use crate::workspace::{Loss, Own, Workspace, files, normalised};

/// Past this many files, a move's destination stands for them.
const MAX_FILES: usize = 1000;
/// Stands for the part of a name that is not known.
const UNKNOWN: char = '…';

/// Marks are only ever added, so calls that overlap lose none of each other's.
#[derive(Serialize, Deserialize)]
enum Mark {
    /// Unsaved work that was moved among scratch files or build output.
    Unsaved(Name),
    /// The same, under a name of which only the start is known.
    Starting(Name, String, Time),
    Secret(Name),
}

#[derive(Default)]
pub struct Marks {
    unsaved: BTreeSet<PathBuf>,
    secret: BTreeSet<PathBuf>,
}

fn file(workspace: &Workspace) -> Option<PathBuf> {
    workspace.session.as_ref().map(|session| workspace.store.path(session.name("moved")))
}

impl Marks {
    pub fn of(workspace: &Workspace) -> Self {
        let bytes = file(workspace).and_then(|file| std::fs::read(file).ok()).unwrap_or_default();
        let mut marks = Self::default();
        for mark in lines::decode(&bytes) {
            match mark {
                Mark::Unsaved(path) => drop(marks.unsaved.insert(path.0)),
                Mark::Secret(path) => drop(marks.secret.insert(path.0)),
                Mark::Starting(directory, start, since) => {
                    let entries = std::fs::read_dir(&*directory).into_iter().flatten().flatten();
                    let named =
                        entries.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(start.as_bytes()));
                    let new = named.filter(|entry| entry.metadata().is_ok_and(|file| Time::of_change(&file) >= since));
                    marks.unsaved.extend(new.map(|entry| entry.path()));
                }
            }
        }
        marks
    }

    pub fn holds_secret(&self, path: &Path) -> bool {
        self.secret.contains(path)
    }

    /// The marked work at or below `path`.
    pub fn displaced(&self, path: &Path) -> Vec<PathBuf> {
        if self.unsaved.is_empty() {
            return Vec::new();
        }
        let found: Vec<_> = if path.ancestors().any(|above| self.unsaved.contains(above)) {
            vec![path.into()]
        } else {
            self.unsaved.range(path.to_path_buf()..).take_while(|inner| inner.starts_with(path)).cloned().collect()
        };
        found.into_iter().filter(|path| files::kind(path).is_some()).collect()
    }
}

/// Marks where a call puts secrets and unsaved work. If it cannot, deleting that work there would pass, so it fails.
pub fn note(effects: &Effects, workspace: &Workspace) -> anyhow::Result<()> {
    let Some(file) = file(workspace) else { return Ok(()) };
    let secrets = effects.changes().filter(|change| change.holds_secret && change.at.is_certain);
    let secrets: Vec<_> = secrets.map(|change| Mark::Secret((&*change.at.path).into())).collect();
    if !secrets.is_empty() {
        let _ = lines::append(&file, &secrets);
    }
    let moves = effects.changes().filter_map(|change| Some((change.moved_from.as_deref()?, &change.at)));
    let moves: Vec<_> = moves.filter(|(_, to)| workspace.looks_disposable(&to.path)).collect();
    if moves.is_empty() {
        return Ok(());
    }
    let sources: Vec<_> = moves.iter().map(|(source, _)| (*source, Loss::Delete)).collect();
    let unsaved = workspace.unsaved(&sources);
    let own =
        workspace.history.own(&unsaved.iter().flatten().flatten().map(|path| &**path).collect::<Vec<_>>(), workspace);
    let is_users = |file: &&PathBuf| !matches!(own.get(*file), Some(Own::Named | Own::Made));
    let mut marks = Vec::new();
    for ((source, to), lost) in moves.into_iter().zip(&unsaved) {
        let lost = lost.as_ref().map(|lost| lost.iter().filter(is_users).collect::<Vec<_>>());
        let is_known = !source.to_string_lossy().contains(UNKNOWN) || files::kind(source).is_some();
        match lost {
            Ok(lost) if lost.is_empty() && is_known => {}
            _ if !to.is_certain => {
                let text = to.path.to_string_lossy();
                let (directory, start) =
                    text.split(UNKNOWN).next().and_then(|known| known.rsplit_once('/')).unwrap_or_default();
                marks.push(Mark::Starting(
                    Path::new("/").join(directory).as_path().into(),
                    start.into(),
                    Time::now().minus(TICK),
                ));
            }
            Ok(lost) if is_known && lost.len() <= MAX_FILES => {
                let inside = lost.into_iter().filter_map(|file| file.strip_prefix(source).ok());
                marks.extend(inside.map(|inside| Mark::Unsaved(Name(normalised(&to.path.join(inside))))));
            }
            _ => marks.push(Mark::Unsaved((&*to.path).into())),
        }
    }
    if marks.is_empty() {
        return Ok(());
    }
    lines::append(&file, &marks)
        .map(drop)
        .context("it moves unsaved work among disposable files, and that cannot be recorded")
}
