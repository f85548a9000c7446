//! The unsaved files that a call's changes would lose, and which of them may go without a question.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::builtin::{Builtin, RULES, Trigger};
use super::judge::{Hit, Judge};
use super::triggers::is_system;
use crate::effects::{Change, Effect, Extent, Kind, Place, Verb};
use crate::profile::Profile;
use crate::text::listed;
use crate::workspace::files::{self, TooMany};
use crate::workspace::{Loss, Own, Repository, is_secret};

/// A task makes such a file again, but not what was in it.
const DATA: &str = "db sqlite sqlite3 duckdb rdb tfstate";
/// Where, in a harness's folder, agents keep their plans and memories.
const NOTES: &str = "plans memory memories agent-memory todos tasks tmp session-state";

/// An unsaved file that the call would destroy, or a directory that stands for its files.
pub struct AtRisk {
    pub path: PathBuf,
    /// `Some` if it passes as the session's own.
    pub own: Option<Own>,
}

struct Losing<'a> {
    rule: &'static Builtin,
    effect: &'a Effect,
    change: &'a Change,
    files: Result<Vec<PathBuf>, TooMany>,
}

fn is_agents_own_place(path: &Path, judge: &Judge) -> bool {
    let workspace = judge.workspace;
    let is_note = |profile: &&Profile| {
        let inside = path.strip_prefix(workspace.real(&profile.folder(&workspace.dirs)));
        inside.is_ok_and(|inside| inside.iter().any(|name| listed(NOTES, &name.to_string_lossy())))
    };
    path.starts_with(workspace.project())
        || Repository::containing(&judge.cwd).is_some_and(|repository| path.starts_with(repository.root))
        || workspace.profiles.iter().any(is_note)
}

/// Whether a replacement leaves out over a quarter of a file's lines.
fn drops_lines(change: &Change, file: &Path) -> bool {
    let (Ok(old), Some(new)) = (files::read_text(file), &change.text) else { return true };
    let kept: BTreeSet<_> = new.lines().map(str::trim).collect();
    let lines: Vec<_> = old.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    lines.iter().filter(|line| !kept.contains(*line)).count() * 4 > lines.len()
}

fn losing<'a>(judge: &Judge<'a>) -> Vec<Losing<'a>> {
    let at_stake = |effect: &'a Effect| {
        let Kind::Change(change) = &effect.kind else { return None };
        let path = change.at_stake.as_deref()?;
        let loss = match change.verb {
            Verb::Discard => Loss::Discard,
            Verb::Overwrite if change.extent == Extent::Itself && !path.is_dir() => Loss::Delete,
            // An agent's own tools may replace the project's files, but for a secret one, which it cannot have read.
            Verb::Replace if is_secret(path) || (!is_agents_own_place(path, judge) && drops_lines(change, path)) => {
                Loss::Delete
            }
            Verb::Remove | Verb::Clean | Verb::Empty | Verb::Revert if !is_system(change, judge.workspace) => {
                Loss::Delete
            }
            _ => return None,
        };
        let rule =
            RULES.iter().find(|rule| matches!(rule.trigger, Trigger::Loses(verbs) if verbs.contains(&change.verb)))?;
        Some(((rule, effect, &**change), (path, loss)))
    };
    let (changes, losses): (Vec<_>, Vec<_>) = judge.effects.list.iter().filter_map(at_stake).unzip();
    let mut all = Vec::new();
    if losses.is_empty() {
        return all;
    }
    for ((rule, effect, change), mut lost) in changes.into_iter().zip(judge.workspace.unsaved(&losses)) {
        if let (Ok(lost), false) = (&mut lost, change.spared.is_empty()) {
            let spared: BTreeSet<_> = change.spared.iter().map(|path| path.as_os_str()).collect();
            lost.retain(|file| !file.ancestors().any(|above| spared.contains(above.as_os_str())));
        }
        if let (Ok(lost), Some(source)) = (&mut lost, &change.copy_of) {
            lost.retain(|file| !files::have_same_content(file, source));
        }
        all.push(Losing { rule, effect, change, files: lost });
    }
    all
}

/// Whether a committed task writes a path anew, or deletes it before it runs something that may make it again.
fn is_remade(judge: &Judge, Losing { effect, change, .. }: &Losing) -> bool {
    let Some((task, Place::Recipe(_) | Place::Entry(_))) = effect.origin.files().next() else { return false };
    let remakes = |later: &Effect| match &later.kind {
        Kind::Run(run) => run.may_write_any_file() && later.origin.files().any(|(file, _)| file == task),
        Kind::Change(other) => !other.verb.deletes() && other.at.path.starts_with(&change.at.path),
        _ => false,
    };
    let mut later = judge.effects.list.iter().skip_while(|other| !std::ptr::eq(*other, *effect));
    !change.is_swept && later.any(remakes) && judge.is_as_committed(task)
}

/// Takes out the ignored files that are remade, and gives them.
fn take_regenerated(judge: &Judge, all: &mut [Losing]) -> BTreeSet<PathBuf> {
    let is_plain = |file: &&PathBuf| {
        let holds_data = file.extension().is_some_and(|extension| listed(DATA, &extension.to_string_lossy()));
        !holds_data && !is_secret(file) && judge.policy.keeps_copy_of(file)
    };
    let loses = |one: &Losing| one.files.as_ref().is_ok_and(|files| !files.is_empty());
    let remade: Vec<_> = all.iter_mut().filter(|one| loses(one) && is_remade(judge, one)).collect();
    let files = remade.iter().flat_map(|one| one.files.iter().flatten()).filter(is_plain).cloned().collect();
    let ignored = judge.workspace.ignored(files);
    for files in remade.into_iter().flat_map(|one| &mut one.files) {
        files.retain(|file| !ignored.contains(file));
    }
    ignored
}

/// The hits, and all that should be copied first. With `has_copies` false, no copy can be counted on.
pub fn find<'a>(judge: &Judge<'a>, has_copies: bool) -> (Vec<(&'static Builtin, Hit<'a>)>, Vec<AtRisk>) {
    let (workspace, mut all) = (judge.workspace, losing(judge));
    if all.is_empty() {
        return Default::default();
    }
    let files: Vec<_> = all.iter().flat_map(|one| one.files.iter().flatten()).map(PathBuf::as_path).collect();
    let own = workspace.history.own(&files, workspace);
    let passes = |file: &Path, change: &Change| match own.get(file) {
        None => false,
        Some(Own::Named) => true,
        _ if change.is_swept || !has_copies || !judge.policy.keeps_copy_of(file) => false,
        Some(Own::Made) => true,
        Some(Own::EditsOf(users)) => change.copy_of.as_ref().is_some_and(|new| files::have_same_content(users, new)),
    };
    let (mut at_risk, mut compared) = (Vec::new(), Vec::new());
    if has_copies {
        let remade = take_regenerated(judge, &mut all);
        at_risk.extend(remade.into_iter().map(|path| AtRisk { path, own: Some(Own::Made) }));
    }
    for Losing { change, files, .. } in &mut all {
        let Ok(files) = files else { continue };
        let passing = files.extract_if(.., |file| passes(file, change));
        at_risk.extend(passing.map(|path| AtRisk { own: own.get(&path).cloned(), path }));
        // What git would discard has been compared already.
        compared.extend(files.iter().filter(|_| change.verb != Verb::Discard).cloned());
    }
    let (committed, mut hits) = (workspace.committed(compared), Vec::new());
    for Losing { rule, effect, change, mut files } in all {
        let paths = match &mut files {
            Ok(files) => {
                files.retain(|file| change.verb == Verb::Discard || !committed.contains(file));
                files.clone()
            }
            Err(TooMany) => Vec::from_iter(change.at_stake.clone()),
        };
        at_risk.extend(paths.into_iter().map(|path| AtRisk { path, own: None }));
        hits.extend(Hit::each(effect, files).into_iter().map(|hit| (rule, hit)));
    }
    (hits, at_risk)
}
