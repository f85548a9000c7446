//! The hook's side of a hold: it outlives its deadline one step at a time, and only while its harness is listening.

use std::cell::Cell;
use std::io::{self, Write};
use std::thread;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, getpid, getppid, kill_process};

use super::last_resort;
use crate::gate::hold::Waiter;
use crate::harness::{Harness, IfKilled};

const ABANDONED: &str = "its agent went away while the call was held";
const LOOKED_OUT_EVERY: Duration = Duration::from_secs(1);

pub struct HookWaiter {
    harness: &'static Harness,
    parent: Option<Pid>,
    has_begun: Cell<bool>,
}

impl HookWaiter {
    pub fn new(harness: &'static Harness) -> Self {
        Self { harness, parent: getppid(), has_begun: Cell::new(false) }
    }

    /// What to print for a reply. An empty one would leave the refusal on standard error standing.
    pub fn outrank(&self, reply: String) -> String {
        let has_left_refusal = self.has_begun.get() && self.harness.if_killed == IfKilled::ReadsStandardError;
        if has_left_refusal && reply.is_empty() { "{}".into() } else { reply }
    }
}

fn is_abandoned(parent: Option<Pid>) -> bool {
    let stdout = io::stdout();
    let mut reply = [PollFd::new(&stdout, PollFlags::OUT)];
    let _ = poll(&mut reply, Some(&Timespec::default()));
    getppid() != parent || reply[0].revents().intersects(PollFlags::ERR | PollFlags::HUP)
}

/// Ends the hook once its harness has gone, even in the middle of a long wait for the ledger.
fn look_out(harness: &Harness, parent: Option<Pid>) {
    while !is_abandoned(parent) {
        thread::sleep(LOOKED_OUT_EVERY);
    }
    super::log_failure(ABANDONED, harness);
    // The signal's handler knows whether a reply is already on its way.
    let _ = kill_process(getpid(), Signal::TERM);
}

impl Waiter for HookWaiter {
    fn goes_on(&self, idle: Duration) -> anyhow::Result<()> {
        if !self.has_begun.replace(true) {
            last_resort::catch_every_signal();
            let (harness, parent) = (self.harness, self.parent);
            thread::Builder::new().spawn(move || look_out(harness, parent))?;
            if self.harness.if_killed == IfKilled::ReadsStandardError {
                writeln!(io::stderr(), "{}", last_resort::on_signal_reply())?;
            }
        }
        last_resort::postpone(idle);
        anyhow::ensure!(!is_abandoned(self.parent), ABANDONED);
        Ok(())
    }
}
