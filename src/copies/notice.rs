//! Telling the human, once, that some of their unsaved work went missing during a session's calls.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::Copies;
use super::blobs::LARGE;
use super::calls::Agent;
use super::journal::Line;
use super::keeper::Keeper;
use super::record::{How, Loss, Notice, Record, Worth};
use super::version::{Stamp, Version};
use crate::policy::Policy;
use crate::text::printable;
use crate::workspace::git::Content;
use crate::workspace::{Repository, files, has_secret_name};

const SHOWN_FILES: usize = 5;
const SHOWN_GROUPS: usize = 5;
const MAX_TRACED: usize = 500;
/// Fewer lines than this can all differ after an ordinary edit.
const FEWEST_LINES: usize = 4;
const SAMPLED_LINES: usize = 200;
const PATIENCE: Duration = Duration::from_secs(2);

/// Whether over half of the lines have gone. Rewritten lines count only in a file that had at least `fewest`.
fn is_halved(old: &[u8], new: &[u8], fewest: usize) -> bool {
    if old.contains(&0) {
        return new.len() * 2 < old.len();
    }
    // A formatter changes spaces, quotes and line breaks, and leaves the words.
    let words = |text: &[u8]| -> Vec<u8> {
        text.iter().copied().filter(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii()).collect()
    };
    let lines = |text: &[u8]| -> Vec<_> {
        text.split(|&byte| byte == b'\n').map(words).filter(|line| !line.is_empty()).collect()
    };
    let (old, count, new) = (lines(old), lines(new).len(), words(new));
    let sample: Vec<_> = old.iter().step_by(old.len().div_ceil(SAMPLED_LINES).max(1)).collect();
    let gone = sample.iter().filter(|line| memchr::memmem::find(&new, line).is_none()).count();
    gone * 2 > sample.len() && (count * 2 < old.len() || old.len() >= fewest)
}

impl Copies<'_> {
    /// The losses that are worth telling of. `head` is the project's commit at the last prompt.
    pub(super) fn news(&self, losses: &[&Loss], head: Option<&str>) -> Vec<Loss> {
        let reverted = self.reverted(losses.iter().copied().filter(|loss| matches!(loss.notice, Notice::Due(_))), head);
        let is_news = |loss: &&Loss| match &loss.notice {
            Notice::Due(found) => reverted.contains(&*loss.path) || self.has_mostly_gone(loss, found),
            Notice::Told => true,
            Notice::None => false,
        };
        losses.iter().copied().filter(is_news).cloned().collect()
    }

    /// Whether little or nothing of this version is at a loss's path.
    pub(super) fn has_mostly_gone(&self, loss: &Loss, version: &Version) -> bool {
        let Some(now) = Stamp::at(&loss.path).filter(|_| loss.how == How::Replaced) else { return true };
        let is_named = loss.cause.as_ref().is_some_and(|cause| cause.is_named);
        // Each of a secret file's few lines may be the only record of a key.
        let fewest = if has_secret_name(&loss.path) { 1 } else { FEWEST_LINES };
        match self.then_and_now(&loss.path, version) {
            Some((old, new)) => is_halved(&old, &new, if is_named { usize::MAX } else { fewest }),
            None => now.size * 2 < version.stamp.size,
        }
    }

    /// Whether every line of a lost version is still in its file.
    pub(super) fn is_only_added_to(&self, loss: &Loss) -> bool {
        self.then_and_now(&loss.path, &loss.version).is_some_and(|(old, new)| {
            let mut lines = new.split(|&byte| byte == b'\n');
            old.trim_ascii_end().split(|&byte| byte == b'\n').all(|line| lines.any(|kept| kept == line))
        })
    }

    fn then_and_now(&self, path: &Path, version: &Version) -> Option<(Vec<u8>, Vec<u8>)> {
        let read = |path: &Path| files::read_bytes(path, LARGE).ok();
        let now = read(path)?;
        Some((read(&self.blobs.path(version.content.as_ref()?))?, now))
    }

    /// The replaced files that now hold what the commit does.
    pub(super) fn reverted<'l>(&self, losses: impl Iterator<Item = &'l Loss>, head: Option<&str>) -> BTreeSet<PathBuf> {
        let is_small = |path: &&Path| Stamp::at(path).is_some_and(|now| !now.is_link && now.size <= LARGE);
        let replaced = losses.filter(|loss| loss.how == How::Replaced && loss.version.content.is_some());
        let paths: Vec<_> = replaced.map(|loss| &*loss.path).filter(is_small).collect();
        let (git, mut reverted) = (&self.workspace.git, BTreeSet::new());
        for (repository, paths) in Repository::group(paths, |path| path) {
            let Some(repository) = repository else { continue };
            let revision = head.filter(|_| repository.root == self.workspace.project()).unwrap_or("HEAD");
            let then = git.ids_at(&repository, revision, paths.into_iter()).unwrap_or_default();
            let now = git.ids(&repository, then.keys().map(PathBuf::as_path), Content::OnDisk).unwrap_or_default();
            reverted
                .extend(then.into_iter().zip(now).filter(|((_, then), now)| then == now).map(|((path, _), _)| path));
        }
        reverted
    }

    /// Records what has become of the known files. Large ones that are still there are left to the next scan.
    pub(super) fn settle(&self, agent: &Agent, can_show: bool) -> Option<String> {
        let mut record = Record::of(self.journal.lines(), |_| None).0;
        let (policy, mut keeper, start) = (std::cell::OnceCell::new(), None, Instant::now());
        let sightings = record.differences(&self.journal.recent(), |path, known, stamp| {
            if stamp.size > LARGE || start.elapsed() > PATIENCE {
                return (stamp.size * 2 < known.version.stamp.size).then(|| Version::unread(stamp));
            }
            let policy = policy.get_or_init(|| Policy::at(self.workspace.project(), self.workspace));
            let keeper = keeper.get_or_insert_with(|| Keeper::new(self, policy, 0, Worth::Output));
            let may_keep = known.version.content.is_some();
            Some(may_keep.then(|| keeper.keep(path, stamp, LARGE).ok()).flatten().unwrap_or(Version::unread(stamp)))
        });
        let lines: Vec<_> = sightings.iter().cloned().map(Line::Saw).collect();
        let _ = self.journal.append(&lines);
        drop(keeper);
        sightings.into_iter().for_each(|sighting| record.see(sighting));
        let is_due = |loss: &&Loss| {
            matches!(loss.notice, Notice::Due(_))
                && loss.cause.as_ref().is_some_and(|cause| cause.session == agent.session)
        };
        let due: Vec<_> = record.losses.iter().filter(is_due).filter(|_| can_show).collect();
        let mut news = self.still_lost(&record, self.news(&due, record.scan.head.as_deref()));
        // A file that was edited and then committed or stashed has not gone.
        let edited: Vec<_> =
            news.iter().take(MAX_TRACED).filter_map(|loss| record.edited_version(loss)).cloned().collect();
        let gone = self.still_lost(&record, edited.clone());
        news.retain(|loss| {
            let is_of_it = |other: &Loss| other.path == loss.path;
            !edited.iter().any(is_of_it) || gone.iter().any(is_of_it)
        });
        let lines: Vec<_> = noticed(due.into_iter(), false).chain(noticed(news.iter(), true)).collect();
        let _ = self.journal.append(&lines);
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        news.iter().for_each(|loss| groups.entry(&loss.id).or_default().push(loss));
        let mut told: Vec<_> = groups.values().take(SHOWN_GROUPS).map(|losses| self.tell(losses)).collect();
        told.extend((groups.len() > SHOWN_GROUPS).then(|| "There is more: allowit undo".into()));
        (!told.is_empty()).then(|| told.join("\n"))
    }

    /// "2 of your unsaved files went missing during `make`: a, b"
    pub fn went_missing(&self, losses: &[&Loss]) -> String {
        let paths: BTreeSet<_> =
            losses.iter().map(|loss| self.workspace.show(&loss.path, self.workspace.project())).collect();
        let mut names: Vec<_> = paths.iter().take(SHOWN_FILES).cloned().collect();
        names.extend((paths.len() > SHOWN_FILES).then(|| format!("and {} more", paths.len() - SHOWN_FILES)));
        let action = losses.first().and_then(|loss| loss.cause.as_ref()?.action.as_ref());
        let during = action.map_or("the agent's turn".into(), |action| format!("`{action}`"));
        printable(&format!("{} of your unsaved files went missing during {during}: {}", paths.len(), names.join(", ")))
            .into()
    }

    fn tell(&self, losses: &[&Loss]) -> String {
        let kept = losses.iter().filter(|loss| self.is_kept(loss)).count();
        let id = &losses[0].id;
        let remedy = match (kept, losses.len()) {
            (0, _) => "No copy was kept.".into(),
            (1, 1) => format!("To bring it back: allowit undo {id}"),
            (kept, all) if kept == all => format!("To bring them back: allowit undo {id}"),
            (kept, _) => format!("To bring back the {kept} with a copy: allowit undo {id}"),
        };
        format!("allowit: {}\n{remedy}", self.went_missing(losses))
    }
}

pub(super) fn noticed<'a>(losses: impl Iterator<Item = &'a Loss>, is_told: bool) -> impl Iterator<Item = Line> {
    let mut paths = BTreeMap::<_, BTreeSet<_>>::new();
    for loss in losses {
        paths.entry(loss.id.clone()).or_default().insert(loss.path.clone());
    }
    paths.into_iter().map(move |(id, paths)| Line::Noticed { id, paths, is_told })
}

#[cfg(test)]
mod tests {
    use super::is_halved;

    #[test]
    fn formatting_and_small_edits_lose_no_lines_while_emptying_and_replacing_do() {
        let old = b"a = f('one',\n  'two')\nb = 2\nc = 3\nd = 4\n";
        assert!(!is_halved(old, b"a = f(\"one\", \"two\"); b = 2; c = 3; d = 4\n", 4));
        assert!(!is_halved(old, b"a = f('one',\n  'two')\nb = 2\n", 4));
        assert!(!is_halved(b"count 1\n", b"count 2\n", 4));
        assert!(is_halved(old, b"b = 2\n", usize::MAX) && is_halved(b"one line\n", b"", usize::MAX));
        let other = b"u\nv\nw\nx\ny\nz\n";
        assert!(is_halved(old, other, 4) && !is_halved(old, other, usize::MAX));
    }
}
