//! Answering the workspace's questions about what this session made.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::Copies;
use super::calls::Agent;
use super::claim::{Basis, Claim};
use super::journal::Line;
use super::marks::Marks;
use super::record::{Record, Worth};
use super::version::{Content, Stamp, Time, Version};
use crate::consent::Caller;
use crate::workspace::git::Refs;
use crate::workspace::{History, Own, Repository, Workspace};

pub struct Authorship {
    agent: Agent,
    record: OnceCell<Record>,
    marks: OnceCell<Marks>,
}

impl Authorship {
    pub fn of(caller: &Caller) -> Box<Self> {
        Box::new(Self { agent: caller.into(), record: OnceCell::new(), marks: OnceCell::new() })
    }

    /// The call that is being judged closes its agent's earlier ones.
    fn record(&self, workspace: &Workspace) -> Option<&Record> {
        let load = || {
            let mut lines = Copies::of(workspace).journal.lines();
            lines.push(Line::WentOn(self.agent.clone(), Time::now()));
            Record::of(lines, |_| None).0
        };
        (!self.agent.session.is_empty()).then(|| self.record.get_or_init(load))
    }

    fn claim(&self, record: &Record, path: &Path) -> Option<(Claim, Stamp)> {
        let stamp = Stamp::at(path)?;
        let may_be_same = record.forerunner(path, &stamp).is_some_and(|before| before.version.may_be_same(&stamp));
        let content = may_be_same.then(|| Content::at(path, &stamp).ok()).flatten();
        let claim = record.claim(path, &Version { stamp, content }, Time::now())?;
        (claim.session == self.agent.session).then_some((claim, stamp))
    }
}

/// The user's content that is no longer where it was kept from, with that place.
fn displaced(record: &Record) -> BTreeMap<&Content, &Path> {
    let files = record.files.iter().filter(|(_, known)| known.worth() == Worth::Users);
    let (intact, changed): (Vec<_>, Vec<_>) =
        files.partition(|(path, known)| Stamp::at(path) == Some(known.version.stamp));
    let lost = record.losses.iter().filter(|loss| loss.worth >= Worth::Between).map(|loss| (&loss.path, &loss.version));
    let versions = lost.chain(changed.iter().map(|(path, known)| (*path, &known.version)));
    let mut displaced: BTreeMap<_, _> =
        versions.filter_map(|(path, version)| Some((version.content.as_ref()?, &**path))).collect();
    for content in intact.iter().filter_map(|(_, known)| known.version.content.as_ref()) {
        displaced.remove(content);
    }
    displaced.retain(|content, _| content.size > 0);
    displaced
}

impl History for Authorship {
    fn own(&self, files: &[&Path], workspace: &Workspace) -> BTreeMap<PathBuf, Own> {
        // Nearly every call asks about no file, and must not pay for reading the record.
        if files.is_empty() {
            return BTreeMap::new();
        }
        let Some(record) = self.record(workspace) else { return BTreeMap::new() };
        let mut claims: Vec<_> = files.iter().filter_map(|&path| Some((path, self.claim(record, path)?))).collect();
        if claims.is_empty() {
            return BTreeMap::new();
        }
        let displaced = displaced(record);
        let sizes: BTreeSet<_> = displaced.keys().map(|content| content.size).collect();
        claims.retain_mut(|(path, (claim, stamp))| {
            let content = sizes.contains(&stamp.size).then(|| Content::at(path, stamp).ok()).flatten();
            let Some((content, &origin)) = content.and_then(|content| displaced.get_key_value(&content)) else {
                return true;
            };
            // The backup of a file that the session went on to edit holds no more than that edit has replaced.
            claim.basis = Basis::Born;
            origin != *path && self.claim(record, origin).is_some_and(|(edited, _)| edited.earlier.contains(content))
        });
        let blobs = Copies::of(workspace).blobs;
        let mut own = BTreeMap::new();
        for (repository, claims) in Repository::group(claims, |(path, _)| path) {
            let (git, repository) = (&workspace.git, repository.as_ref());
            let unsure = claims.iter().filter(|(_, (claim, _))| claim.basis != Basis::Named);
            let tracked = repository.map(|repository| git.ids_at(repository, "HEAD", unsure.map(|(path, _)| *path)));
            let Ok(tracked) = tracked.unwrap_or(Ok(BTreeMap::new())) else { continue };
            let is_ours = repository.is_some_and(|repository| self.is_own_repository(repository, workspace));
            let is_plainly_made = |path: &Path, basis| match basis {
                Basis::Named => true,
                Basis::Born => is_ours || !tracked.contains_key(path),
                Basis::Clean => tracked.contains_key(path),
                Basis::Edits => false,
            };
            let edited = claims.iter().filter(|(path, (claim, _))| !is_plainly_made(path, claim.basis));
            let earlier: Vec<_> =
                edited.flat_map(|(_, (claim, _))| &claim.earlier).map(|old| blobs.path(old)).collect();
            let committed = repository.map(|repository| git.committed(repository, &earlier, Refs::Lasting));
            let is_committed = |old: &Content| committed.as_ref().is_some_and(|all| all.contains(&blobs.path(old)));
            for (path, (claim, _)) in claims {
                let kind = match claim.basis {
                    Basis::Named => Own::Named,
                    basis if is_plainly_made(path, basis) || claim.earlier.iter().any(is_committed) => Own::Made,
                    Basis::Edits if let Some(first) = claim.earlier.first() => Own::EditsOf(blobs.path(first)),
                    _ => continue,
                };
                own.insert(path.into(), kind);
            }
        }
        own
    }

    fn is_own_repository(&self, repository: &Repository, workspace: &Workspace) -> bool {
        let claim = || {
            let (record, folder, now) = (self.record(workspace)?, &repository.git_directory, Time::now());
            let born = Stamp::of(&folder.symlink_metadata().ok()?).born;
            // Every commit and checkout touches one of these.
            let last = ["HEAD", "logs/HEAD"].iter().filter_map(|name| Stamp::at(&folder.join(name)));
            let call = record.maker(folder, last.map(|stamp| stamp.changed).max()?, now)?;
            record.claim_to_new(folder, call, born, now)
        };
        claim().is_some_and(|claim| claim.session == self.agent.session)
    }

    fn is_literal(&self, file: &Path, workspace: &Workspace) -> bool {
        self.record(workspace).and_then(|record| self.claim(record, file)).is_some_and(|(claim, _)| claim.is_literal)
    }

    fn holds_copied_secret(&self, file: &Path, workspace: &Workspace) -> bool {
        self.marks.get_or_init(|| Marks::of(workspace)).holds_secret(file)
    }

    fn displaced(&self, path: &Path, workspace: &Workspace) -> Vec<PathBuf> {
        self.marks.get_or_init(|| Marks::of(workspace)).displaced(path)
    }

    fn restored_by(&self, word: &str, cwd: &Path, workspace: &Workspace) -> Vec<PathBuf> {
        let chosen = super::losses::chosen(workspace, word.as_ref(), cwd);
        chosen.into_iter().flat_map(|group| group.losses).map(|loss| loss.path.0).collect()
    }
}
