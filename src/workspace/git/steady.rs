//! Starting git less often while a call is ruled on, since nothing changes meanwhile.

use std::collections::{BTreeMap, BTreeSet, btree_map};
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, Output};

use super::{Entry, Git, MAX_PATHSPECS, NoAnswer, Scope};
use crate::workspace::{Repository, is_within};

/// A task that goes through many packages asks about each. Past this many, git is asked about all of them at once.
const MAX_NARROW_QUESTIONS: usize = 4;

#[derive(Default)]
pub(super) struct Steady {
    /// By the command's words and its input.
    answers: BTreeMap<(Vec<OsString>, Vec<u8>), Output>,
    narrow_questions: BTreeSet<Vec<PathBuf>>,
}

impl Git {
    /// Runs `work`, which changes nothing, and so puts each question to git only once.
    pub fn steadily<T>(&self, work: impl FnOnce() -> T) -> T {
        self.steady.replace(Some(Steady::default()));
        let result = work();
        self.steady.take();
        result
    }

    pub(super) fn once(
        &self,
        command: &mut Command,
        input: &[u8],
        run: impl FnOnce(&mut Command) -> Result<Output, NoAnswer>,
    ) -> Result<Output, NoAnswer> {
        let mut steady = self.steady.borrow_mut();
        let Some(steady) = steady.as_mut() else { return run(command) };
        match steady.answers.entry((command.get_args().map(Into::into).collect(), input.into())) {
            btree_map::Entry::Occupied(known) => Ok(known.get().clone()),
            btree_map::Entry::Vacant(new) => Ok(new.insert(run(command)?).clone()),
        }
    }

    /// The status of `paths`, if it is worth taking from that of the whole work tree, and can be.
    pub(super) fn part_of_whole_status(
        &self,
        repository: &Repository,
        paths: &[PathBuf],
    ) -> Result<Option<Vec<Entry>>, NoAnswer> {
        if paths.is_empty() || paths.len() > MAX_PATHSPECS || !self.is_one_of_many(paths) {
            return Ok(None);
        }
        let mut all = self.status(repository, Scope::Paths(&[]))?;
        // What is inside an untracked or an ignored directory is listed only when it is asked for.
        let hides = |entry: &Entry| paths.iter().any(|path| is_within(path, &entry.path) && *path != entry.path);
        if all.iter().any(hides) {
            return Ok(None);
        }
        all.retain(|entry| paths.iter().any(|path| is_within(&entry.path, path)));
        Ok(Some(all))
    }

    fn is_one_of_many(&self, question: &[PathBuf]) -> bool {
        self.steady.borrow_mut().as_mut().is_some_and(|Steady { narrow_questions: asked, .. }| {
            if asked.len() < MAX_NARROW_QUESTIONS {
                asked.insert(question.into());
            }
            !asked.contains(question)
        })
    }
}
