//! Asking git, in a way that runs none of the repository's programs, takes no locks and cannot hang.

mod failure;
mod lfs;
mod objects;
mod process;
mod remembered;
mod settings;
mod steady;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::rc::Rc;
use std::time::{Duration, Instant};

pub use failure::Failure;
pub use objects::Refs;
pub use settings::Settings;

use super::{Layout, Repository};
use crate::store::SessionFiles;

/// How long one call may wait for git in all.
pub const PATIENCE: Duration = Duration::from_secs(3);
/// Git compares every path with every pathspec, so past this many it is asked about everything.
const MAX_PATHSPECS: usize = 100;

/// Git failed, is missing or took too long. [`Git::failure`] says which.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct NoAnswer;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum State {
    /// The work tree differs from the index.
    Modified {
        staged: bool,
    },
    /// Only the index differs from `HEAD`.
    Staged {
        new: bool,
    },
    /// Tracked, and gone from the work tree.
    Deleted,
    Conflicted,
    Untracked,
    Ignored,
}

/// A path that is not simply clean. An untracked or ignored directory is one entry.
#[derive(Debug, Clone)]
pub struct Entry {
    pub path: PathBuf,
    pub state: State,
}

/// Files that git has been told not to look at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Overlooked {
    /// Git still overwrites these. It leaves alone those that are marked skip-worktree.
    AssumedUnchanged,
    Any,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Content {
    OnDisk,
    /// With the line endings that git would store.
    Converted,
}

/// Which part of a work tree a question is about.
#[derive(Clone, Copy)]
pub enum Scope<'a> {
    Paths(&'a [PathBuf]),
    /// Pathspecs as a command wrote them, and the directory that it ran in.
    Pathspecs(&'a Path, &'a [String]),
}

pub struct Git {
    patience: Cell<Duration>,
    failure: OnceCell<Failure>,
    settings: RefCell<BTreeMap<PathBuf, Rc<Settings>>>,
    program: OnceCell<Option<PathBuf>>,
    /// Where settings are remembered from one call to the next.
    session: Option<SessionFiles>,
    steady: RefCell<Option<steady::Steady>>,
}

impl Git {
    pub fn with_patience(patience: Duration) -> Self {
        let (failure, settings, program, session, steady) = Default::default();
        Self { patience: Cell::new(patience), failure, settings, program, session, steady }
    }

    pub fn in_session(session: Option<SessionFiles>) -> Self {
        Self { session, ..Self::with_patience(PATIENCE) }
    }

    /// The first thing that went wrong.
    pub fn failure(&self) -> Option<&Failure> {
        self.failure.get()
    }

    pub fn status(&self, repository: &Repository, scope: Scope) -> Result<Vec<Entry>, NoAnswer> {
        if let Scope::Paths(paths) = scope
            && let Some(entries) = self.part_of_whole_status(repository, paths)?
        {
            return Ok(entries);
        }
        let mut status = self.without_filters(repository, scope.directory(repository))?;
        status.args(["status", "--porcelain", "-z", "-unormal", "--no-renames"]);
        status.args(["--ignore-submodules=dirty", "--ignored=matching", "--"]).args(scope.pathspecs());
        let output = self.run(repository, &mut status, &[], &[0])?.stdout;
        let entry =
            |record: &[u8]| Some(Entry { state: state(record.get(..2)?), path: repository.join(record.get(3..)?) });
        self.without_clean_lfs_files(repository, scope.narrow(records(&output).filter_map(entry), |entry| &entry.path))
    }

    /// What `git ls-files` lists with `options`.
    pub fn files(&self, repository: &Repository, scope: Scope, options: &[&str]) -> Result<Vec<PathBuf>, NoAnswer> {
        let output = self.list(repository, scope, options)?;
        Ok(scope.narrow(records(&output).map(|record| repository.join(record)), |path| path))
    }

    /// The edited files that status does not report.
    pub fn overlooked_edits(
        &self,
        repository: &Repository,
        scope: Scope,
        which: Overlooked,
    ) -> Result<Vec<PathBuf>, NoAnswer> {
        let output = self.list(repository, scope, &["-v", "--stage"])?;
        let hidden = records(&output)
            .filter(|record| record[0] == b'h' || (which == Overlooked::Any && b"Ss".contains(&record[0])));
        let entry = |record: &[u8]| {
            let (facts, path) = record.split_at(memchr::memchr(b'\t', record)?);
            Some((repository.join(&path[1..]), String::from_utf8_lossy(facts).split(' ').nth(2)?.to_owned()))
        };
        let mut hidden = scope.narrow(hidden.filter_map(entry), |(path, _)| path);
        // A sparse checkout leaves its other files out.
        hidden.retain(|(path, _)| super::files::kind(path) == Some(super::files::FileKind::File));
        // What differs only in line endings that git converts is no edit.
        for content in [Content::OnDisk, Content::Converted] {
            let mut ids = self.ids(repository, hidden.iter().map(|(path, _)| path.as_path()), content)?.into_iter();
            hidden.retain(|(_, staged)| ids.next().as_ref() != Some(staged));
        }
        Ok(hidden.into_iter().map(|(path, _)| path).collect())
    }

    /// The id that git gives each file's content.
    pub fn ids<'p>(
        &self,
        repository: &Repository,
        files: impl Iterator<Item = &'p Path>,
        content: Content,
    ) -> Result<Vec<String>, NoAnswer> {
        let mut input = Vec::new();
        for file in files {
            input.push(b'"');
            for &byte in file.as_os_str().as_bytes() {
                match byte {
                    b'"' | b'\\' | ..b' ' => input.extend(format!("\\{byte:03o}").bytes()),
                    _ => input.push(byte),
                }
            }
            input.extend(b"\"\n");
        }
        if input.is_empty() {
            return Ok(Vec::new());
        }
        let mut command = match content {
            Content::OnDisk => self.command(repository, &repository.root)?,
            Content::Converted => self.without_filters(repository, &repository.root)?,
        };
        command.args(["hash-object", "--stdin-paths"]).args((content == Content::OnDisk).then_some("--no-filters"));
        Ok(lines_of(&self.run(repository, &mut command, &input, &[0])?.stdout))
    }

    /// Whether `file` has the content that `HEAD` gives it.
    pub fn matches_head(&self, file: &Path) -> bool {
        self.head_and_now(file).is_some_and(|(head, now)| head.lines().eq(now.lines()))
    }

    /// A file's text at `HEAD`, and on disk.
    pub fn head_and_now(&self, file: &Path) -> Option<(String, String)> {
        let repository = Repository::containing(file.parent()?)?;
        let name = format!("HEAD:{}\n", file.strip_prefix(&repository.root).ok()?.to_str()?);
        let output = self.pipe(&repository, &["cat-file", "--batch=%(objecttype)"], name.as_bytes()).ok()?;
        let head = output.strip_circumfix(b"blob\n", b"\n")?;
        Some((super::files::text_of(head), super::files::read_text(file).ok()?))
    }

    /// The lines that a plumbing command prints. One that finds nothing, and says so by its status, prints none.
    pub fn lines(&self, repository: &Repository, arguments: &[&str]) -> Result<Vec<String>, NoAnswer> {
        let mut command = self.command(repository, &repository.root)?;
        Ok(lines_of(&self.run(repository, command.args(arguments), &[], &[0, 1])?.stdout))
    }

    /// The answer of a plumbing command that says yes or no by its status.
    pub fn holds(&self, repository: &Repository, arguments: &[&str]) -> Result<bool, NoAnswer> {
        let mut command = self.command(repository, &repository.root)?;
        Ok(self.run(repository, command.args(arguments), &[], &[0, 1])?.status.success())
    }

    /// What a plumbing command makes of `input`.
    fn pipe(&self, repository: &Repository, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>, NoAnswer> {
        let mut command = self.command(repository, &repository.root)?;
        Ok(self.run(repository, command.args(arguments), input, &[0])?.stdout)
    }

    fn list(&self, repository: &Repository, scope: Scope, options: &[&str]) -> Result<Vec<u8>, NoAnswer> {
        let mut command = self.command(repository, scope.directory(repository))?;
        command.args(["ls-files", "-z", "--full-name"]).args(options).arg("--").args(scope.pathspecs());
        Ok(self.run(repository, &mut command, &[], &[0])?.stdout)
    }

    /// For a command that compares files, which would run their clean filters.
    fn without_filters(&self, repository: &Repository, directory: &Path) -> Result<Command, NoAnswer> {
        let mut command = self.command(repository, directory)?;
        let drivers = &self.settings(repository)?.filters;
        let settings = drivers.iter().flat_map(|driver| {
            [("clean", ""), ("process", ""), ("required", "false")].map(|setting| (driver, setting))
        });
        // Names go through the environment, as they may hold `=`.
        command.env("GIT_CONFIG_COUNT", (drivers.len() * 3).to_string());
        for (number, (driver, (key, value))) in settings.enumerate() {
            let name = [b"filter.", &driver[..], b".", key.as_bytes()].concat();
            command
                .env(format!("GIT_CONFIG_KEY_{number}"), OsStr::from_bytes(&name))
                .env(format!("GIT_CONFIG_VALUE_{number}"), value);
        }
        Ok(command)
    }

    fn program(&self, repository: &Repository) -> Result<&Path, NoAnswer> {
        let program = self.program.get_or_init(|| crate::dirs::on_path("git"));
        program.as_deref().ok_or_else(|| self.fail(repository, "it is not on the PATH"))
    }

    fn command(&self, repository: &Repository, directory: &Path) -> Result<Command, NoAnswer> {
        let mut git = Command::new(self.program(repository)?);
        let kept = ["HOME", "PATH", "XDG_CONFIG_HOME", "DEVELOPER_DIR"];
        git.env_clear().envs(kept.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        // Past a `.git` that is no repository, git would answer for the one around it.
        git.envs(repository.root.parent().map(|above| ("GIT_CEILING_DIRECTORIES", above)));
        git.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "").arg("-C").arg(directory);
        git.args(["--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "safe.bareRepository=explicit"]);
        if repository.layout != Layout::Usual {
            git.arg("--git-dir").arg(&repository.git_directory);
        }
        if repository.layout == Layout::Apart {
            git.arg("--work-tree").arg(&repository.root);
        }
        Ok(git)
    }

    /// `answers` are the exit statuses that are not failures.
    fn run(
        &self,
        repository: &Repository,
        command: &mut Command,
        input: &[u8],
        answers: &[i32],
    ) -> Result<Output, NoAnswer> {
        self.once(command, input, |command| {
            let (start, patience) = (Instant::now(), self.patience.get());
            let output = if patience.is_zero() {
                Err(ErrorKind::TimedOut.into())
            } else {
                process::run(command, input, patience)
            };
            self.patience.set(patience.saturating_sub(start.elapsed()));
            let why = match output {
                Ok(output) if is_answer(&output, answers) => return Ok(output),
                Ok(output) => failure::complaint(&output),
                Err(error) if error.kind() == ErrorKind::TimedOut => "it took too long".into(),
                Err(error) => error.to_string(),
            };
            Err(self.fail(repository, &why))
        })
    }

    fn fail(&self, repository: &Repository, why: &str) -> NoAnswer {
        self.failure.get_or_init(|| Failure { root: repository.root.to_string_lossy().into(), why: why.into() });
        NoAnswer
    }
}

/// A "no" is silent. A shim that stands in for a missing git, as on macOS, also exits with 1, but says why.
fn is_answer(output: &Output, answers: &[i32]) -> bool {
    output.status.success()
        || (output.stderr.is_empty() && output.status.code().is_some_and(|code| answers.contains(&code)))
}

fn lines_of(output: &[u8]) -> Vec<String> {
    String::from_utf8_lossy(output).lines().map(Into::into).collect()
}

impl Repository {
    fn join(&self, relative: &[u8]) -> PathBuf {
        self.root.join(OsStr::from_bytes(relative.trim_suffix(b"/")))
    }
}

impl<'a> Scope<'a> {
    fn directory(self, repository: &'a Repository) -> &'a Path {
        match self {
            Self::Paths(_) => &repository.root,
            Self::Pathspecs(directory, _) => directory,
        }
    }

    fn pathspecs(self) -> Vec<OsString> {
        match self {
            Self::Paths(paths) if paths.len() > MAX_PATHSPECS => Vec::new(),
            Self::Paths(paths) => {
                paths.iter().map(|path| [OsStr::new(":(literal)"), path.as_os_str()].into_iter().collect()).collect()
            }
            Self::Pathspecs(_, pathspecs) => pathspecs.iter().map(Into::into).collect(),
        }
    }

    /// Does the filtering that git was spared.
    fn narrow<T>(self, items: impl Iterator<Item = T>, path: impl Fn(&T) -> &PathBuf) -> Vec<T> {
        let paths = match self {
            Self::Paths(paths) if paths.len() > MAX_PATHSPECS => paths,
            _ => return items.collect(),
        };
        let mut items = items.peekable();
        if items.peek().is_none() {
            return Vec::new();
        }
        let asked: BTreeSet<_> = paths.iter().map(|path| path.as_os_str()).collect();
        let above: BTreeSet<_> = paths.iter().filter_map(|path| path.parent()).map(Path::as_os_str).collect();
        let above: BTreeSet<_> =
            above.iter().flat_map(|path| Path::new(path).ancestors()).map(Path::as_os_str).collect();
        let is_related = |path: &Path| {
            above.contains(path.as_os_str()) || path.ancestors().any(|path| asked.contains(path.as_os_str()))
        };
        items.filter(|item| is_related(path(item))).collect()
    }
}

fn records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|&byte| byte == 0).filter(|record| !record.is_empty())
}

fn state(code: &[u8]) -> State {
    match code {
        b"??" => State::Untracked,
        b"!!" => State::Ignored,
        b"AA" | b"DD" | [b'U', _] | [_, b'U'] => State::Conflicted,
        [b' ', b'D'] | [b'D', b' '] => State::Deleted,
        [index, b' ' | b'D'] => State::Staged { new: *index == b'A' },
        _ => State::Modified { staged: !code.starts_with(b" ") },
    }
}
