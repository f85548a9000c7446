//! Unsaved work: content that git cannot bring back and that no tool can make again.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::files::{self, FileKind, TooMany, Visit};
use super::git::{NoAnswer, Scope, State};
use super::{Repository, Workspace, is_within, kinds};

/// How a path's content would go.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Loss {
    /// Deleted or emptied.
    Delete,
    /// Replaced with new text.
    Overwrite,
    /// Git has said that it holds edits, and would drop them.
    Discard,
}

pub type Lost = Result<Vec<PathBuf>, TooMany>;

/// What git says about the paths in question in one repository.
#[derive(Default)]
struct Survey {
    states: BTreeMap<OsString, State>,
    /// Git's own view could not be had, so nothing counts as tracked.
    failed: bool,
}

impl Workspace {
    /// For each path, the unsaved files at or below it. Git is asked once for each repository.
    pub fn unsaved(&self, losses: &[(&Path, Loss)]) -> Vec<Lost> {
        let mut lost: Vec<Lost> = vec![Ok(Vec::new()); losses.len()];
        let mut groups = BTreeMap::<Option<Repository>, (Vec<usize>, Vec<PathBuf>)>::new();
        let mut directories = BTreeMap::new();
        for (number, &(path, loss)) in losses.iter().enumerate() {
            if loss == Loss::Discard {
                lost[number] = Ok(Vec::from_iter((!self.is_scratch(path)).then(|| path.into())));
                continue;
            }
            lost[number] = Ok(self.displaced(path));
            let kind = self.kind(path);
            if kind.is_none() && files::is_hidden_from_us(path) && !self.is_scratch(path) {
                lost[number] = Ok(vec![path.into()]);
            }
            for path in self.precious_parts(path, kind) {
                let parent = path.parent().unwrap_or(&path);
                let look = || (Repository::containing(parent), self.ignores_case(&path));
                let (repository, ignores_case) = directories.entry(parent.as_os_str().to_owned()).or_insert_with(look);
                let (numbers, paths) = groups.entry(repository.clone()).or_default();
                numbers.push(number);
                paths.push(if *ignores_case { self.as_listed(&path) } else { path });
            }
        }
        for (repository, (numbers, paths)) in groups {
            for (number, found) in numbers.into_iter().zip(self.unsaved_in(repository.as_ref(), &paths)) {
                let was_clean =
                    |file: &PathBuf| losses[number].1 == Loss::Overwrite && self.was_clean_at_first_edit(file);
                match (&mut lost[number], found) {
                    (Ok(all), Ok(found)) => all.extend(found.into_iter().filter(|file| !was_clean(file))),
                    (all, _) => *all = Err(TooMany),
                }
            }
        }
        lost
    }

    /// Whether a repository's history can go without a question.
    pub fn is_disposable(&self, repository: &Repository) -> bool {
        let history = repository.common_directory();
        self.is_scratch(&history) || self.is_sessions_own(&history)
    }

    /// `path`, unless it is missing, a link or scratch. Scratch can still have the home or the project inside it.
    fn precious_parts(&self, path: &Path, kind: Option<FileKind>) -> Vec<PathBuf> {
        match kind {
            None | Some(FileKind::Link | FileKind::Special) => Vec::new(),
            _ if self.is_scratch(path) => {
                self.kept_places().filter(|kept| kept.starts_with(path)).last().into_iter().map(Into::into).collect()
            }
            Some(FileKind::File) if self.is_sessions_own(path) => Vec::new(),
            _ => vec![path.into()],
        }
    }

    fn unsaved_in(&self, repository: Option<&Repository>, paths: &[PathBuf]) -> Vec<Lost> {
        let Some(repository) = repository else {
            let in_cache = |path: &Path| {
                self.is_below(path, self.project(), |above| {
                    kinds::has_cache_name(above) || kinds::is_conventional_output(above)
                })
            };
            return paths
                .iter()
                .map(|path| if in_cache(path) { Ok(Vec::new()) } else { self.untracked(path, None, None) })
                .collect();
        };
        if self.are_ignored_output(repository, paths) {
            return vec![Ok(Vec::new()); paths.len()];
        }
        let survey = self.survey(repository, paths).unwrap_or(Survey { failed: true, ..Survey::default() });
        let submodules = repository.submodules();
        paths.iter().map(|path| self.unsaved_below(path, repository, &survey, &submodules)).collect()
    }

    /// The commonest deletion, answered with one quick question: names of build output with nothing but ignored files.
    fn are_ignored_output(&self, repository: &Repository, paths: &[PathBuf]) -> bool {
        let is_output = |path: &PathBuf| {
            (kinds::has_cache_name(path) || kinds::has_output_name(path))
                && path.is_dir()
                && Repository::at(path).is_none()
        };
        paths.iter().all(is_output)
            && self
                .git
                .files(repository, Scope::Paths(paths), &["--cached", "--others", "--exclude-standard"])
                .is_ok_and(|seen| seen.is_empty())
    }

    fn survey(&self, repository: &Repository, paths: &[PathBuf]) -> Result<Survey, NoAnswer> {
        let entries = self.git.status(repository, Scope::Paths(paths))?;
        let mut states: BTreeMap<_, _> =
            entries.into_iter().map(|entry| (entry.path.into_os_string(), entry.state)).collect();
        for path in self.git.overlooked_edits(repository, Scope::Paths(paths))? {
            states.insert(path.into(), State::Modified { staged: false });
        }
        Ok(Survey { states, failed: false })
    }

    fn unsaved_below(&self, path: &Path, repository: &Repository, survey: &Survey, submodules: &[Repository]) -> Lost {
        if is_within(path, repository.root.join(".git")) {
            return Ok(Vec::from_iter(self.is_history(path).then(|| path.into())));
        }
        if survey.failed {
            let is_cached = self.is_below(path, &repository.root, kinds::has_cache_name);
            return if is_cached {
                Ok(Vec::new())
            } else {
                self.untracked(path, Some(State::Untracked), Some(repository))
            };
        }
        let around =
            path.ancestors().find_map(|above| survey.states.get(above.as_os_str()).map(|&state| (path, state)));
        let start = path.join("").into_os_string();
        let inside = survey
            .states
            .range(start.clone()..)
            .take_while(|(inner, _)| inner.as_encoded_bytes().starts_with(start.as_encoded_bytes()));
        let mut lost = BTreeSet::new();
        for (path, state) in around.into_iter().chain(inside.map(|(inner, &state)| (Path::new(inner), state))) {
            let is_made = |above: &Path| {
                kinds::has_cache_name(above) || (state == State::Ignored && kinds::has_output_name(above))
            };
            match state {
                State::Staged { .. } | State::Deleted | State::Conflicted => {}
                State::Modified { .. } => {
                    lost.extend((path.is_file() && !self.is_sessions_own(path)).then(|| path.into()))
                }
                // A `lib/` or `public/` with tracked files in it is not output, whatever else it holds.
                _ if self.is_below(path, &repository.root, |above| {
                    is_made(above) && self.is_wholly(above, state, survey)
                }) => {}
                _ => lost.extend(self.untracked(path, Some(state), Some(repository))?),
            }
        }
        for submodule in submodules.iter().filter(|submodule| submodule.root.starts_with(path)) {
            lost.extend(self.whole_repository(submodule)?);
        }
        Ok(lost.into_iter().collect())
    }

    /// Whether all of `directory` is untracked or ignored, or its name leaves no doubt.
    fn is_wholly(&self, directory: &Path, state: State, survey: &Survey) -> bool {
        kinds::has_cache_name(directory)
            || kinds::is_conventional_output(directory)
            || directory.ancestors().any(|above| survey.states.get(above.as_os_str()) == Some(&state))
            || directory.ends_with("tmp")
    }

    /// Whether a directory between `top` and `path` passes `test`.
    fn is_below(&self, path: &Path, top: &Path, test: impl Fn(&Path) -> bool) -> bool {
        path.ancestors().skip(1).take_while(|above| !top.starts_with(above)).any(test)
    }

    /// The files at or below a path that git does not track, less what tools and this session made.
    /// Only repositories other than `within` are asked about, so each step goes deeper.
    fn untracked(&self, root: &Path, state: Option<State>, within: Option<&Repository>) -> Lost {
        let mut repositories = Vec::new();
        let is_within = |path: &Path| within.is_some_and(|repository| repository.root == path);
        let mut lost = self.walk(root, |path, kind| {
            let is_made = kinds::has_cache_name(path)
                || match (kind, state) {
                    (FileKind::Link | FileKind::Special, _) => true,
                    (FileKind::File, Some(State::Ignored)) => kinds::is_output_file(path) || self.is_sessions_own(path),
                    (FileKind::File, _) => self.is_sessions_own(path),
                    (FileKind::Directory, _) if is_within(path) => false,
                    (FileKind::Directory, _) if path.ends_with(".git") && path.parent().is_some_and(is_within) => true,
                    (FileKind::Directory, _)
                        if Repository::at(path).map(|found| repositories.push(found)).is_some() =>
                    {
                        true
                    }
                    (FileKind::Directory, _)
                        if kinds::is_cache_directory(path) || (path != root && self.is_scratch(path)) =>
                    {
                        true
                    }
                    (FileKind::Directory, Some(State::Ignored)) => kinds::has_output_name(path),
                    (FileKind::Directory, Some(_)) => false,
                    (FileKind::Directory, None) => kinds::is_conventional_output(path),
                };
            if is_made { Visit::Skip } else { Visit::Take }
        })?;
        for repository in repositories {
            lost.extend(self.whole_repository(&repository)?);
        }
        Ok(lost)
    }

    fn whole_repository(&self, repository: &Repository) -> Lost {
        let mut lost =
            self.unsaved_in(Some(repository), std::slice::from_ref(&repository.root)).pop().unwrap_or(Err(TooMany))?;
        // A linked worktree or a submodule keeps its history elsewhere.
        if repository.git_directory.starts_with(&repository.root) && self.is_history(&repository.git_directory) {
            lost.push(repository.git_directory.clone());
        }
        Ok(lost)
    }

    /// Whether a path in `.git` is worth keeping. Stale locks and git's passing notes are not.
    fn is_history(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_passing = [".lock", ".sample", ".swp", "_MSG", "_EDITMSG", "_HEAD", "gc.log", "gc.pid"]
            .iter()
            .any(|end| name.ends_with(end));
        !is_passing && !self.is_sessions_own(path)
    }
}
