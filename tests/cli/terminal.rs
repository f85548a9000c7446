//! The binary on a real pseudo-terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::process::{Child, Command};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

use crate::world::{BINARY, Reply, World};

pub struct Terminal {
    keyboard: File,
    child: Child,
    pub screen: String,
    /// How much of the screen has been answered.
    read: usize,
}

impl World {
    pub fn at_terminal(&self, arguments: &[&str]) -> Terminal {
        let mut command = self.command(BINARY);
        command.args(arguments);
        Terminal::start(command)
    }

    pub fn confirmed(&self, arguments: &[&str]) -> Reply {
        let reply = self.at_terminal(arguments).answer("[y/N]", "y").finish();
        reply.exits(0);
        reply
    }
}

impl Terminal {
    pub fn start(mut command: Command) -> Self {
        let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        rustix::io::fcntl_setfd(&master, rustix::io::FdFlags::CLOEXEC).unwrap();
        grantpt(&master).and_then(|()| unlockpt(&master)).unwrap();
        let name = ptsname(&master, Vec::new()).unwrap();
        let end = || {
            File::from(
                rustix::fs::open(
                    &name,
                    rustix::fs::OFlags::RDWR | rustix::fs::OFlags::NOCTTY | rustix::fs::OFlags::CLOEXEC,
                    rustix::fs::Mode::empty(),
                )
                .unwrap(),
            )
        };
        let child = command.stdin(end()).stdout(end()).stderr(end()).spawn().unwrap();
        Self { keyboard: master.into(), child, screen: String::new(), read: 0 }
    }

    fn read_more(&mut self) -> bool {
        let is_ready =
            poll(&mut [PollFd::new(&self.keyboard, PollFlags::IN)], Some(&Timespec { tv_sec: 60, tv_nsec: 0 }))
                .unwrap()
                > 0;
        assert!(is_ready, "it is waiting for something: {}", self.screen);
        let mut bytes = [0; 4096];
        let length = self.keyboard.read(&mut bytes).unwrap_or(0);
        self.screen += &String::from_utf8_lossy(&bytes[..length]);
        length > 0
    }

    #[track_caller]
    pub fn wait_for(mut self, text: &str) -> Self {
        while !self.screen[self.read..].contains(text) {
            assert!(self.read_more(), "it ended without asking `{text}`: {}", self.screen);
        }
        self
    }

    #[track_caller]
    pub fn answer(self, question: &str, answer: &str) -> Self {
        let mut this = self.wait_for(question);
        this.read = this.screen.len();
        writeln!(this.keyboard, "{answer}").unwrap();
        this
    }

    pub fn finish(mut self) -> Reply {
        while self.read_more() {}
        Reply { code: self.child.wait().unwrap().code(), stdout: self.screen, stderr: String::new() }
    }
}
