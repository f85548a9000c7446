//! Asking git, in a way that runs none of the repository's programs, takes no locks and cannot hang.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use super::Repository;

/// How long one call may wait for git in all.
pub const PATIENCE: Duration = Duration::from_secs(3);
const MAX_OUTPUT_BYTES: u64 = 128 << 20;
/// Git compares every path with every pathspec, so past this many it is asked about everything.
const MAX_PATHSPECS: usize = 100;

/// Git failed, is missing or took too long.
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

/// Which part of a work tree a question is about.
#[derive(Clone, Copy)]
pub enum Scope<'a> {
    Paths(&'a [PathBuf]),
    /// Pathspecs as a command wrote them, and the directory that it ran in.
    Pathspecs(&'a Path, &'a [String]),
}

#[derive(Default)]
pub struct Git {
    waited: Cell<Duration>,
}

impl Git {
    pub fn status(&self, repository: &Repository, scope: Scope) -> Result<Vec<Entry>, NoAnswer> {
        let mut status = self.command(scope.directory(repository))?;
        // Status runs a file's clean filter to compare it. Names go through the environment, as they may hold `=`.
        let filters = self.ask(&repository.root, &["config", "-z", "--name-only", "--list"])?;
        let drivers: BTreeSet<_> = records(&filters).filter_map(driver_of).collect();
        let settings = drivers.iter().flat_map(|driver| {
            [("clean", ""), ("process", ""), ("required", "false")].map(|setting| (driver, setting))
        });
        status.env("GIT_CONFIG_COUNT", (drivers.len() * 3).to_string());
        for (number, (driver, (key, value))) in settings.enumerate() {
            let name = [b"filter.", *driver, b".", key.as_bytes()].concat();
            status
                .env(format!("GIT_CONFIG_KEY_{number}"), OsStr::from_bytes(&name))
                .env(format!("GIT_CONFIG_VALUE_{number}"), value);
        }
        status.args([
            "status",
            "--porcelain",
            "-z",
            "-unormal",
            "--no-renames",
            "--ignore-submodules=dirty",
            "--ignored=matching",
        ]);
        let output = self.run(status.arg("--").args(scope.pathspecs()))?;
        let entry =
            |record: &[u8]| Some(Entry { state: state(record.get(..2)?), path: repository.join(record.get(3..)?) });
        Ok(scope.narrow(records(&output).filter_map(entry), |entry| &entry.path))
    }

    /// What `git ls-files` lists with `options`.
    pub fn files(&self, repository: &Repository, scope: Scope, options: &[&str]) -> Result<Vec<PathBuf>, NoAnswer> {
        let output = self.list(repository, scope, options)?;
        Ok(scope.narrow(records(&output).map(|record| repository.join(record)), |path| path))
    }

    /// Tracked files whose edits status does not report: assume-unchanged and skip-worktree.
    pub fn unwatched(&self, repository: &Repository, scope: Scope) -> Result<Vec<PathBuf>, NoAnswer> {
        let output = self.list(repository, scope, &["-v"])?;
        let hidden = records(&output).filter(|record| record[0] == b'S' || record[0].is_ascii_lowercase());
        Ok(scope.narrow(hidden.filter_map(|record| Some(repository.join(record.get(2..)?))), |path| path))
    }

    /// Whether the repository holds an object with this id.
    pub fn has_object(&self, repository: &Repository, id: &str) -> bool {
        self.ask(&repository.root, &["cat-file", "-e", id]).is_ok()
    }

    /// Whether `file` has the content that `HEAD` gives it.
    pub fn matches_head(&self, file: &Path) -> bool {
        self.head_and_now(file).is_some_and(|(head, now)| head.lines().eq(now.lines()))
    }

    /// A file's text at `HEAD`, and on disk.
    pub fn head_and_now(&self, file: &Path) -> Option<(String, String)> {
        let head =
            self.ask(file.parent()?, &["cat-file", "blob", &format!("HEAD:./{}", file.file_name()?.to_str()?)]).ok()?;
        Some((super::files::text_of(&head), super::files::read_text(file).ok()?))
    }

    /// The lines that a plumbing command prints.
    pub fn lines(&self, repository: &Repository, arguments: &[&str]) -> Result<Vec<String>, NoAnswer> {
        Ok(String::from_utf8_lossy(&self.ask(&repository.root, arguments)?).lines().map(Into::into).collect())
    }

    fn list(&self, repository: &Repository, scope: Scope, options: &[&str]) -> Result<Vec<u8>, NoAnswer> {
        let mut command = self.command(scope.directory(repository))?;
        self.run(command.args(["ls-files", "-z", "--full-name"]).args(options).arg("--").args(scope.pathspecs()))
    }

    fn ask(&self, directory: &Path, arguments: &[&str]) -> Result<Vec<u8>, NoAnswer> {
        self.run(self.command(directory)?.args(arguments))
    }

    fn command(&self, directory: &Path) -> Result<Command, NoAnswer> {
        let mut git = Command::new(crate::dirs::on_path("git").ok_or(NoAnswer)?);
        let kept = ["HOME", "PATH", "XDG_CONFIG_HOME", "DEVELOPER_DIR"];
        git.env_clear().envs(kept.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        git.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "").arg("-C").arg(directory);
        git.args(["--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "safe.bareRepository=explicit"]);
        git.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        Ok(git)
    }

    fn run(&self, command: &mut Command) -> Result<Vec<u8>, NoAnswer> {
        let (start, patience) = (Instant::now(), PATIENCE.checked_sub(self.waited.get()).ok_or(NoAnswer)?);
        let mut git = command.spawn().map_err(|_| NoAnswer)?;
        let (sender, receiver) = mpsc::channel();
        let mut stdout = git.stdout.take().ok_or(NoAnswer)?.take(MAX_OUTPUT_BYTES);
        let reader = std::thread::Builder::new().spawn(move || {
            let mut output = Vec::new();
            sender.send(stdout.read_to_end(&mut output).map(|_| output))
        });
        let output = reader.ok().and_then(|_| receiver.recv_timeout(patience).ok()?.ok());
        if output.is_none() {
            let _ = git.kill();
        }
        let succeeded = git.wait().is_ok_and(|status| status.success());
        self.waited.set(self.waited.get() + start.elapsed());
        output.filter(|_| succeeded).ok_or(NoAnswer)
    }
}

impl Repository {
    fn join(&self, relative: &[u8]) -> PathBuf {
        self.root.join(OsStr::from_bytes(relative.strip_suffix(b"/").unwrap_or(relative)))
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

fn driver_of(key: &[u8]) -> Option<&[u8]> {
    let rest = key.strip_prefix(b"filter.")?;
    Some(&rest[..memchr::memrchr(b'.', rest)?])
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
