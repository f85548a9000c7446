//! Running a policy's `notify` program for each new request. No call waits for it, and its failure changes nothing.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};

use crate::consent::{Announcement, Pause};
use crate::dirs::{self, Dirs};
use crate::policy::Policy;
use crate::store::Store;

/// As in `allowit hook NAME`, which no agent may run.
pub const JOB: &str = "notify";
const PATIENCE: Duration = Duration::from_secs(60);
const POLLED_EVERY: Duration = Duration::from_millis(50);

/// Starts a child that runs each program and notes how that went. It gets none of the hook's streams, which a
/// harness would wait for.
pub fn announce(pause: &Pause, policy: &Policy, store: &Store) {
    if !pause.is_new {
        return;
    }
    for words in policy.notifiers() {
        let line = Announcement::of(&pause.request, pause.link.clone()).line();
        let start = || {
            let mut child = Command::new(std::env::current_exe()?);
            child.args(["hook", JOB]).args(words).arg(line).process_group(0);
            child.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()
        };
        if let Err(error) = start() {
            note(words, Err(error.into()), store);
        }
    }
}

/// That child. Its arguments are the policy's words, and then the message.
pub fn run(arguments: impl Iterator<Item = OsString>) -> anyhow::Result<()> {
    let (dirs, arguments) = (Dirs::of_user()?, arguments.map(|word| word.to_string_lossy().into_owned()));
    let arguments: Vec<_> = arguments.collect();
    let [words @ .., line] = &arguments[..] else { bail!("there is no message") };
    note(words, tell(words, line, &dirs), &Store::at(&dirs.state));
    Ok(())
}

fn tell(words: &[String], line: &str, dirs: &Dirs) -> anyhow::Result<()> {
    let (program, arguments) = words.split_first().context("it is empty")?;
    let mut command = Command::new(locate(program, dirs)?);
    let mut child = command.args(arguments).arg(line).current_dir(&dirs.home).spawn().context("it cannot be run")?;
    let start = Instant::now();
    while start.elapsed() < PATIENCE {
        if let Some(status) = child.try_wait()? {
            ensure!(status.success(), "it ended with {status}");
            return Ok(());
        }
        std::thread::sleep(POLLED_EVERY);
    }
    child.kill()?;
    child.wait()?;
    bail!("it was stopped after {} seconds", PATIENCE.as_secs())
}

/// Never in the project, whose files the agent writes.
fn locate(program: &str, dirs: &Dirs) -> anyhow::Result<PathBuf> {
    if program.contains('/') {
        Ok(dirs.home.join(program.trim_prefix("~/")))
    } else {
        dirs::on_path(program).context("it is not on the PATH")
    }
}

/// Its arguments may hold a secret, so only their digest is kept.
fn record(words: &[String]) -> String {
    format!("notify/{}", crate::digest::file_name(words.join("\0")))
}

fn note(words: &[String], result: anyhow::Result<()>, store: &Store) {
    let _ = match result {
        Ok(()) => store.remove(record(words)),
        Err(error) => store.jot(record(words), &format!("{error:#}")),
    };
}

/// Why the program failed the last time that it was run, if it did.
pub fn failure(words: &[String], store: &Store) -> Option<String> {
    store.read(record(words)).ok().flatten()
}
