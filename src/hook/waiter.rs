//! The hook's side of a hold: it outlives its deadline one step at a time, and only while its harness is listening.

use std::cell::Cell;
use std::io::{self, Write};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, getppid};

use super::last_resort;
use crate::gate::hold::Waiter;
use crate::harness::{Harness, IfKilled};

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

    fn is_abandoned(&self) -> bool {
        let stdout = io::stdout();
        let mut reply = [PollFd::new(&stdout, PollFlags::OUT)];
        let _ = poll(&mut reply, Some(&Timespec::default()));
        getppid() != self.parent || reply[0].revents().intersects(PollFlags::ERR | PollFlags::HUP)
    }
}

impl Waiter for HookWaiter {
    fn goes_on(&self, idle: Duration) -> anyhow::Result<()> {
        if !self.has_begun.replace(true) {
            last_resort::catch_every_signal();
            if self.harness.if_killed == IfKilled::ReadsStandardError {
                writeln!(io::stderr(), "{}", last_resort::on_signal_reply())?;
            }
        }
        last_resort::postpone(idle);
        anyhow::ensure!(!self.is_abandoned(), "its agent went away while the call was held");
        Ok(())
    }
}
