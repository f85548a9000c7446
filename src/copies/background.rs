//! The work that no hook waits for, in a process of its own.

use std::fs::File;
use std::io::ErrorKind;
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use super::version::Time;
use super::{Copies, scan, sweep};
use crate::store;
use crate::workspace::Workspace;
use crate::workspace::git::Git;

const WAIT_FOR_SCAN: Duration = Duration::from_secs(2);
const POLLED_EVERY: Duration = Duration::from_millis(20);
const GIT_PATIENCE: Duration = Duration::from_secs(120);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Job {
    Scan,
    /// Folds the journal, and drops the copies that are no longer needed.
    Tidy,
}

impl Job {
    /// As in `allowit hook NAME`, which no agent may run.
    fn name(self) -> &'static str {
        match self {
            Self::Scan => "copies-scan",
            Self::Tidy => "copies-tidy",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        [Self::Scan, Self::Tidy].into_iter().find(|job| job.name() == name)
    }
}

/// The job's lock is its standard input, so that it is held from before the hook ends until the job does.
/// It gets none of the hook's streams, which a harness would wait for.
pub(super) fn start(copies: &Copies, job: Job) {
    let spawn = || {
        let lock = store::open(&copies.journal.folder.join(job.name()), File::options().read(true).write(true))?;
        if lock.try_lock().is_err() && job == Job::Tidy {
            return Ok(());
        }
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["hook", job.name()]).arg(copies.workspace.started_in()).process_group(0);
        command.stdin(lock).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(drop)
    };
    let _: std::io::Result<()> = spawn();
}

/// Waits until a scan that started after `turn` has been recorded, or none is running.
pub(super) fn wait_for_scan(copies: &Copies, turn: Time) {
    let (lock, start) = (copies.journal.folder.join(Job::Scan.name()), Instant::now());
    let is_running = || {
        store::lock(&lock, File::try_lock_shared, POLLED_EVERY)
            .is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
    };
    while is_running() && start.elapsed() < WAIT_FOR_SCAN && copies.journal.recent().scan.at < turn {}
}

pub fn run(job: Job, mut workspace: Workspace) -> anyhow::Result<()> {
    let (asked_at, lock) = (Time::now(), File::from(std::io::stdin().as_fd().try_clone_to_owned()?));
    lock.lock()?;
    workspace.git = Git::with_patience(GIT_PATIENCE);
    let copies = Copies::of(&workspace);
    // Nothing is put back into a state directory that has been purged meanwhile.
    let is_wanted = || lock.metadata().is_ok_and(|file| file.is_file() && file.nlink() > 0);
    let needs_sweep = match job {
        Job::Scan if copies.journal.recent().scan.at > asked_at => false,
        Job::Scan => scan::run(&copies, is_wanted)?,
        Job::Tidy => is_wanted() && copies.journal.fold(None, |_| ()).is_ok(),
    };
    if needs_sweep && is_wanted() {
        sweep::run(&copies, None)?;
    }
    Ok(())
}
