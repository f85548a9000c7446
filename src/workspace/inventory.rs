//! All of a project's unsaved files, as far as a bounded look finds them.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::{Path, PathBuf};

use super::git::State;
use super::unsaved::Search;
use super::{Repository, Workspace};

/// How many directory entries are looked at below one place, and in all.
const MAX_ENTRIES_IN_PLACE: usize = 20_000;
const MAX_ENTRIES: usize = 200_000;
const MAX_FILES: usize = 50_000;
/// So many files together are more likely data than someone's work.
const CROWD: usize = 500;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Tracked,
    Untracked,
    InCrowd,
}

#[derive(Default)]
pub struct Unsaved {
    pub files: Vec<(Rank, PathBuf)>,
    /// The places with too many to list.
    pub crowded: BTreeSet<PathBuf>,
}

/// What makes files one crowd.
fn kind(path: &Path) -> (Option<&Path>, Option<&std::ffi::OsStr>) {
    (path.parent(), path.extension())
}

impl Workspace {
    pub fn all_unsaved(&self) -> Unsaved {
        let (search, project) = (Search { workspace: self, is_thorough: true }, self.project());
        let repository = Repository::at(project);
        let survey = repository.as_ref().and_then(|repository| search.survey(repository, &[project.into()]).ok());
        let mut unsaved = Unsaved::default();
        let Some((repository, survey)) = repository.zip(survey) else {
            self.entries_left.set(MAX_ENTRIES_IN_PLACE);
            match search.untracked_tree(project) {
                Ok(files) => unsaved.files.extend(files.into_iter().map(|file| (Rank::Untracked, file))),
                Err(_) => drop(unsaved.crowded.insert(project.into())),
            }
            return unsaved;
        };
        let mut counts = BTreeMap::<_, usize>::new();
        survey.states.keys().for_each(|path| *counts.entry(kind(path.as_ref())).or_default() += 1);
        let rank = |path: &Path, state| match state {
            State::Untracked | State::Ignored if counts[&kind(path)] > CROWD => Rank::InCrowd,
            State::Untracked | State::Ignored => Rank::Untracked,
            _ => Rank::Tracked,
        };
        let mut places: Vec<_> =
            survey.states.iter().map(|(path, &state)| (rank(path.as_ref(), state), PathBuf::from(path))).collect();
        places.sort_by_key(|(rank, _)| *rank);
        let (mut places, mut entries_left) = (VecDeque::from(places), MAX_ENTRIES);
        for submodule in repository.submodules() {
            match search.whole_repository(&submodule) {
                Ok(files) => unsaved.files.extend(files.into_iter().map(|file| (Rank::Untracked, file))),
                Err(_) => drop(unsaved.crowded.insert(submodule.root)),
            }
        }
        while let Some((rank, place)) = places.pop_front() {
            if unsaved.files.len() >= MAX_FILES || entries_left == 0 {
                let is_directory = rank != Rank::InCrowd && place.is_dir();
                unsaved.crowded.insert(if is_directory { place } else { place.parent().unwrap_or(project).into() });
                continue;
            }
            self.entries_left.set(MAX_ENTRIES_IN_PLACE);
            let found = search.unsaved_below(&place, &repository, &survey, &[]);
            entries_left = entries_left.saturating_sub(MAX_ENTRIES_IN_PLACE - self.entries_left.get());
            self.entries_left.set(CROWD);
            match found {
                Ok(files) => {
                    let rank = if files.len() > CROWD { Rank::InCrowd } else { rank };
                    unsaved.files.extend(files.into_iter().map(|file| (rank, file)));
                }
                // Someone's notes may lie beside the data.
                Err(_)
                    if Repository::at(&place).is_none()
                        && let Ok(entries) = self.list(&place) =>
                {
                    for entry in entries.iter() {
                        let inner = (rank, place.join(&entry.name));
                        if entry.kind == super::files::FileKind::Directory {
                            places.push_back(inner)
                        } else {
                            places.push_front(inner)
                        }
                    }
                }
                Err(_) => drop(unsaved.crowded.insert(place)),
            }
            self.listings.borrow_mut().clear();
        }
        self.entries_left.set(super::files::MAX_ENTRIES);
        unsaved
    }
}
