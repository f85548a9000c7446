//! Copying a project's unsaved work as it stands at a prompt.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::blobs::LARGE;
use super::journal::{Line, Scan, Sighting, Standing};
use super::keeper::{Gap, Keeper, MAX_FILE_BYTES};
use super::record::{Record, Worth};
use super::version::{Content, Name, Stamp, Time, Version};
use super::{Copies, sweep};
use crate::policy::Policy;
use crate::text::counted;
use crate::workspace::{Repository, Unsaved, Workspace};

const MAX_FILES: usize = 5000;
const MAX_BYTES: u64 = 256 << 20;
/// How many places that are not listed are told apart.
const MAX_UNLISTED: usize = 100;
/// A scan that is killed has then recorded most of what it copied.
const BATCH: usize = 250;

/// The files to copy, in order, and the places that are left out.
#[derive(Default)]
struct Choice {
    files: Vec<(PathBuf, Stamp)>,
    unlisted: BTreeSet<PathBuf>,
    gaps: Vec<String>,
}

fn choose(workspace: &Workspace) -> Choice {
    let project = workspace.project();
    let nothing = |why: String| Choice { files: Vec::new(), unlisted: [project.into()].into(), gaps: vec![why] };
    if workspace.home().starts_with(project) || workspace.is_scratch(project) {
        return nothing(format!("{} is never scanned", workspace.show_in_full(project)));
    }
    let Unsaved { files, mut crowded } = workspace.all_unsaved();
    let mut files: Vec<_> =
        files.into_iter().filter_map(|(rank, path)| Some((rank, Stamp::at(&path)?, path))).collect();
    files.sort_by_key(|(rank, stamp, _)| (*rank, stamp.size));
    let rest = files.split_off(files.len().min(MAX_FILES));
    let files: Vec<_> = files.into_iter().map(|(_, stamp, path)| (path, stamp)).collect();
    crowded.extend(rest.iter().filter_map(|(_, _, path)| path.parent()).map(PathBuf::from));
    let fits = crowded.is_empty()
        && files.iter().all(|(_, stamp)| stamp.size <= MAX_FILE_BYTES)
        && files.iter().map(|(_, stamp)| stamp.size).sum::<u64>() <= MAX_BYTES;
    if !fits && let Some(failure) = workspace.git.failure() {
        return nothing(failure.describe(workspace));
    }
    if !fits && Repository::at(project).is_none() {
        return nothing("this project is not in git, and is too large to copy whole".into());
    }
    while crowded.len() > MAX_UNLISTED {
        crowded =
            crowded.iter().map(|place| place.parent().filter(|_| place != project).unwrap_or(project).into()).collect();
    }
    let names: Vec<_> = crowded.iter().take(3).map(|place| workspace.show(place, project)).collect();
    let gap = (!crowded.is_empty()).then(|| format!("not all of {}: there are too many files", names.join(", ")));
    Choice { files, unlisted: crowded, gaps: Vec::from_iter(gap) }
}

/// Says whether a sweep is due.
pub fn run(copies: &Copies, is_wanted: impl Fn() -> bool) -> anyhow::Result<bool> {
    let (workspace, at) = (copies.workspace, Time::now());
    let project = workspace.project();
    let head = Repository::at(project).and_then(|repository| workspace.git.head(&repository));
    let Choice { files, unlisted, mut gaps } = choose(workspace);
    let policy = Policy::over(files.iter().map(|(path, _)| &**path), workspace);
    let unlisted = unlisted.into_iter().map(Name).collect();
    let mut scan =
        Scan { project: project.into(), at, head, unlisted, limits: Some(policy.copies()), gaps: Vec::new() };
    let record = Record::of(copies.journal.lines(), |_| None).0;
    let known = |path: &Path, stamp: &Stamp| {
        let known = record.files.get(path)?;
        (known.version.stamp == *stamp && known.standing == Standing::Unsaved).then_some(&known.version)
    };
    let is_kept = |path: &Path, stamp: &Stamp| {
        known(path, stamp).and_then(|version| version.content.as_ref()).is_some_and(|content| copies.blobs.has(content))
    };
    let (kept, new): (Vec<_>, Vec<_>) = files.iter().partition(|(path, stamp)| is_kept(path, stamp));
    let mut left = MAX_BYTES.saturating_sub(kept.iter().map(|(_, stamp)| stamp.size).sum());
    let need: u64 = new.iter().map(|(_, stamp)| stamp.size).filter(|size| *size <= MAX_FILE_BYTES).sum();
    let listed: BTreeSet<&Path> = files.iter().map(|(path, _)| &**path).collect();
    let mut lines = no_longer_listed(&record, &listed, &scan);
    anyhow::ensure!(is_wanted(), "the state has been deleted");
    let mut keeper = Keeper::new(copies, &policy, need.min(left), Worth::Users);
    let mut missed = BTreeMap::<Gap, Vec<&Path>>::new();
    for (path, stamp) in new {
        anyhow::ensure!(is_wanted(), "the state has been deleted");
        match keeper.keep(path, *stamp, MAX_FILE_BYTES.min(left)) {
            Ok(version) => {
                left -= stamp.size;
                lines.push(Line::Saw(Sighting::of(path, version, Standing::Unsaved)));
            }
            Err(gap) => {
                missed.entry(gap).or_default().push(path);
                let sighting = || Line::Saw(Sighting::of(path, Version::unread(*stamp), Standing::Unsaved));
                lines.extend(known(path, stamp).is_none().then(sighting));
            }
        }
        if lines.len() >= BATCH {
            copies.journal.append(&std::mem::take(&mut lines))?;
        }
    }
    for (gap, paths) in missed.into_iter().filter(|(gap, _)| *gap != Gap::Excluded) {
        let others = (paths.len() > 1).then(|| format!(" and {}", counted(paths.len() - 1, "other file")));
        gaps.push(format!("{}{}: {gap}", workspace.show(paths[0], project), others.unwrap_or_default()));
    }
    scan.gaps = gaps;
    anyhow::ensure!(is_wanted(), "the state has been deleted");
    copies.journal.append(&lines)?;
    copies.journal.fold(Some(scan), |_| ())?;
    Ok(keeper.written > LARGE || sweep::is_due(copies, &keeper, policy.copies()))
}

/// What has become of the known files that git no longer reports: they have gone, or are saved.
fn no_longer_listed(record: &Record, listed: &BTreeSet<&Path>, scan: &Scan) -> Vec<Line> {
    let others =
        record.files.iter().filter(|(path, known)| !listed.contains(&***path) && known.standing != Standing::Saved);
    let look = |(path, known): (&Name, &super::record::Known)| {
        let Some(stamp) = Stamp::at(path) else { return Some(Sighting::gone(path, record.scan.at)) };
        let content = known.version.may_be_same(&stamp).then(|| Content::at(path, &stamp).ok()).flatten();
        // One that a call made after git was asked is not listed either.
        let is_saved = scan.covers(path) && stamp.changed.plus(super::calls::TICK) < scan.at;
        let standing = if is_saved { Standing::Saved } else { known.standing };
        (is_saved || stamp != known.version.stamp).then(|| Sighting::of(path, Version { stamp, content }, standing))
    };
    others.filter_map(look).map(Line::Saw).collect()
}
