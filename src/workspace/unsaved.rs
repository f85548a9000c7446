//! Unsaved work: content that git cannot bring back and that no tool can make again.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::files::{self, FileKind, TooMany, Visit};
use super::git::{NoAnswer, Overlooked, Refs, Scope, State};
use super::{Repository, Workspace, has_secret_name, is_within, kinds};

/// How many of an output directory's entries are searched for secrets.
const MAX_SEARCHED: usize = 2000;
const MAX_COMPARED: usize = 500;

/// How a path's content would go.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Loss {
    /// Deleted, emptied or overwritten.
    Delete,
    /// Git has said that it holds edits, and would drop them.
    Discard,
}

pub type Lost = Result<Vec<PathBuf>, TooMany>;

/// What git says about the paths in question in one repository.
#[derive(Default)]
pub(super) struct Survey {
    pub states: BTreeMap<OsString, State>,
    /// Git's own view could not be had, so nothing counts as tracked.
    failed: bool,
}

impl Workspace {
    /// For each path, the unsaved files at or below it, the session's own among them. Git is asked once for each
    /// repository.
    pub fn unsaved(&self, losses: &[(&Path, Loss)]) -> Vec<Lost> {
        let mut lost: Vec<Lost> = vec![Ok(Vec::new()); losses.len()];
        let mut groups = BTreeMap::<Option<Repository>, (Vec<usize>, Vec<PathBuf>)>::new();
        let (mut directories, mut volumes) = (BTreeMap::new(), BTreeMap::new());
        for (number, &(path, loss)) in losses.iter().enumerate() {
            if loss == Loss::Discard {
                lost[number] = Ok(Vec::from_iter((!self.is_scratch(path)).then(|| path.into())));
                continue;
            }
            lost[number] = Ok(self.history.displaced(path, self));
            let kind = self.kind(path);
            if kind.is_none() && files::is_hidden_from_us(path) && !self.is_scratch(path) {
                lost[number] = Ok(vec![path.into()]);
            }
            for path in self.precious_parts(path, kind) {
                // A volume may ignore case though the home's does not.
                let parent = |path: &Path| path.parent().unwrap_or(path).as_os_str().to_owned();
                let ignores_case = *volumes.entry(parent(&path)).or_insert_with(|| self.ignores_case(&path));
                let path = if ignores_case { self.as_listed(&path) } else { path };
                let repository = directories
                    .entry(parent(&path))
                    .or_insert_with_key(|parent| Repository::containing(parent.as_ref()));
                let (numbers, paths) = groups.entry(repository.clone()).or_default();
                numbers.push(number);
                paths.push(path);
            }
        }
        let search = Search { workspace: self, is_thorough: false };
        for (repository, (numbers, paths)) in groups {
            for (number, found) in numbers.into_iter().zip(search.unsaved_in(repository.as_ref(), &paths)) {
                match (&mut lost[number], found) {
                    (Ok(all), Ok(found)) => all.extend(found),
                    (all, _) => *all = Err(TooMany),
                }
            }
        }
        lost
    }

    /// The files whose content a commit holds, under any name. Among very many, the rest would ask anyway.
    pub fn committed(&self, files: Vec<PathBuf>) -> BTreeSet<PathBuf> {
        let groups = Repository::group(if files.len() > MAX_COMPARED { Vec::new() } else { files }, |file| file);
        let held = groups
            .into_iter()
            .filter_map(|(repository, files)| Some(self.git.committed(&repository?, &files, Refs::Lasting)));
        held.flatten().collect()
    }

    /// Those that the checked-out commit has a version of.
    pub fn in_head(&self, files: Vec<PathBuf>) -> Vec<PathBuf> {
        let ids = |(repository, files): (Option<Repository>, Vec<PathBuf>)| {
            self.git.ids_at(&repository?, "HEAD", files.iter().map(PathBuf::as_path)).ok()
        };
        Repository::group(files, |file| file).into_iter().filter_map(ids).flat_map(BTreeMap::into_keys).collect()
    }

    /// Those that their repositories ignore.
    pub fn ignored(&self, files: Vec<PathBuf>) -> BTreeSet<PathBuf> {
        let groups = Repository::group(files, |file| file).into_iter();
        groups.filter_map(|(repository, files)| self.git.ignored(&repository?, &files).ok()).flatten().collect()
    }

    /// Those that git says it does not track.
    pub fn untracked_among(&self, files: Vec<PathBuf>) -> BTreeSet<PathBuf> {
        let others = |(repository, mut files): (Option<Repository>, Vec<PathBuf>)| {
            let tracked = BTreeSet::from_iter(self.git.files(&repository?, Scope::Paths(&files), &[]).ok()?);
            files.retain(|file| !tracked.contains(file));
            Some(files)
        };
        Repository::group(files, |file| file).into_iter().filter_map(others).flatten().collect()
    }

    /// Whether a repository's history can go without a question.
    pub fn is_disposable(&self, repository: &Repository) -> bool {
        let git_directory = repository.common_directory();
        self.is_scratch(&git_directory)
            || self.history.is_own_repository(&Repository { git_directory, ..repository.clone() }, self)
    }

    /// `path`, unless it is missing, a link or scratch. Scratch can still have the home or the project inside it.
    fn precious_parts(&self, path: &Path, kind: Option<FileKind>) -> Vec<PathBuf> {
        match kind {
            None | Some(FileKind::Link | FileKind::Special) => Vec::new(),
            _ if self.is_scratch(path) => {
                self.kept_places().filter(|kept| kept.starts_with(path)).last().into_iter().map(Into::into).collect()
            }
            _ => vec![path.into()],
        }
    }
}

pub(super) struct Search<'w> {
    pub workspace: &'w Workspace,
    /// Links and staged files count too. Deleting one loses no work, but a copy of it is still worth having.
    pub is_thorough: bool,
}

impl std::ops::Deref for Search<'_> {
    type Target = Workspace;

    fn deref(&self) -> &Workspace {
        self.workspace
    }
}

/// A secret's name is never build output. Tools' hidden directories have files that only look like secrets.
fn secrets_in(output: &Path) -> Vec<PathBuf> {
    let is_hidden = output.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    let entries = (!is_hidden && !kinds::has_cache_name(output)).then(|| std::fs::read_dir(output).ok()).flatten();
    let paths = entries.into_iter().flatten().flatten().take(MAX_SEARCHED).map(|entry| entry.path());
    paths.filter(|path| has_secret_name(path) && path.is_file()).collect()
}

impl Search<'_> {
    pub fn unsaved_in(&self, repository: Option<&Repository>, paths: &[PathBuf]) -> Vec<Lost> {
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
            return paths.iter().map(|path| Ok(secrets_in(path))).collect();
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
                && !is_within(path, repository.root.join(".git"))
        };
        paths.iter().all(is_output)
            && self
                .git
                .files(repository, Scope::Paths(paths), &["--cached", "--others", "--exclude-standard"])
                .is_ok_and(|seen| seen.is_empty())
    }

    pub fn survey(&self, repository: &Repository, paths: &[PathBuf]) -> Result<Survey, NoAnswer> {
        let entries = self.git.status(repository, Scope::Paths(paths))?;
        let mut states: BTreeMap<_, _> =
            entries.into_iter().map(|entry| (entry.path.into_os_string(), entry.state)).collect();
        for path in self.git.overlooked_edits(repository, Scope::Paths(paths), Overlooked::Any)? {
            states.insert(path.into(), State::Modified { staged: false });
        }
        Ok(Survey { states, failed: false })
    }

    pub fn unsaved_below(
        &self,
        path: &Path,
        repository: &Repository,
        survey: &Survey,
        submodules: &[Repository],
    ) -> Lost {
        if is_within(path, repository.root.join(".git")) {
            return Ok(Vec::from_iter(self.is_history(path, repository).then(|| path.into())));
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
                State::Staged { .. } | State::Conflicted if !self.is_thorough => {}
                State::Deleted => {}
                State::Modified { .. } | State::Staged { .. } | State::Conflicted => {
                    lost.extend((path.is_file() || (self.is_thorough && path.is_symlink())).then(|| path.into()))
                }
                _ if has_secret_name(path)
                    && path.parent().is_some_and(|output| secrets_in(output).contains(&path.into())) =>
                {
                    lost.insert(path.into());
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

    /// The files at or below a path that git does not track, less what tools made.
    /// Only repositories other than `within` are asked about, so each step goes deeper.
    fn untracked(&self, root: &Path, state: Option<State>, within: Option<&Repository>) -> Lost {
        let (mut repositories, mut secrets) = (Vec::new(), Vec::new());
        let is_within = |path: &Path| within.is_some_and(|repository| repository.root == path);
        let mut lost = self.walk(root, |path, kind| {
            let is_made = kinds::has_cache_name(path)
                || match (kind, state) {
                    (FileKind::Link, _) => !self.is_thorough,
                    (FileKind::Special, _) => true,
                    (FileKind::File, Some(State::Ignored)) => kinds::is_output_file(path),
                    (FileKind::File, _) => false,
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
            if is_made && kind == FileKind::Directory && kinds::has_output_name(path) {
                secrets.extend(secrets_in(path));
            }
            if is_made { Visit::Skip } else { Visit::Take }
        })?;
        lost.extend(secrets);
        for repository in repositories {
            lost.extend(self.whole_repository(&repository)?);
        }
        Ok(lost)
    }

    /// A tree about which git says nothing.
    pub fn untracked_tree(&self, root: &Path) -> Lost {
        let repository = Repository::at(root);
        self.untracked(root, repository.as_ref().map(|_| State::Untracked), repository.as_ref())
    }

    pub fn whole_repository(&self, repository: &Repository) -> Lost {
        let mut lost =
            self.unsaved_in(Some(repository), std::slice::from_ref(&repository.root)).pop().unwrap_or(Err(TooMany))?;
        // A linked worktree or a submodule keeps its history elsewhere.
        if repository.git_directory.starts_with(&repository.root)
            && self.is_history(&repository.git_directory, repository)
        {
            lost.push(repository.git_directory.clone());
        }
        Ok(lost)
    }

    /// Whether a path in `.git` is worth keeping. Stale locks and git's passing notes are not.
    fn is_history(&self, path: &Path, repository: &Repository) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_passing = [".lock", ".sample", ".swp", "_MSG", "_EDITMSG", "_HEAD", "gc.log", "gc.pid"]
            .iter()
            .any(|end| name.ends_with(end));
        !is_passing && !self.history.is_own_repository(repository, self)
    }
}
