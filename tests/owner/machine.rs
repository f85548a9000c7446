//! A scratch home with allowit's hook, and a project whose reports are guarded. No guarded command is ever run.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::contract::checked;
use crate::server::{Client, Server};

pub const DELETE: &str = "rm reports/q1.csv";
pub const POLICY: &str = "[[rule]]\nid = 'reports'\naction = 'ask'\ndelete = ['reports/**']\nreason = 'Keep them.'\n";
pub const CONNECTION: &str = "state/allowit/private/connection";

pub struct Machine {
    home: TempDir,
    pub env: Vec<(&'static str, String)>,
}

/// An exit status, and both streams.
#[derive(Debug)]
pub struct Said(pub i32, pub String);

impl Machine {
    pub fn new() -> Self {
        let machine = Self { home: TempDir::new().unwrap(), env: Vec::new() };
        machine.write("app/.allowit/policy.toml", POLICY);
        machine.write("app/reports/q1.csv", "1\n");
        machine.run(&["install", "claude-code"], "").is(0, "");
        machine
    }

    /// A server, its owner, and a machine that is connected to it.
    pub fn connected() -> (Server, Client, Self) {
        let (server, machine) = (Server::start(&[]), Self::new());
        machine.run(&["onboard", &server.url], &server.token("agent", "runner")).is(0, "as runner");
        let owner = checked(server.client("owner", "on-call"));
        (server, owner, machine)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    pub fn write(&self, name: &str, content: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_allowit"));
        command.env_clear().env("HOME", self.home.path()).env("XDG_STATE_HOME", self.path("state"));
        command.env("PATH", "/usr/bin:/bin").envs(self.env.clone()).current_dir(self.path("app")).args(arguments);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, arguments: &[&str], input: &str) -> Said {
        let mut child = self.command(arguments).spawn().unwrap();
        feed(&mut child, input);
        Said::by(child)
    }

    /// Runs a command at a terminal, with everything typed ahead.
    pub fn type_into(&self, arguments: &[&str], typed: &str) -> Said {
        use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
        let mut keyboard = fs::File::from(openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap());
        grantpt(&keyboard).and_then(|()| unlockpt(&keyboard)).unwrap();
        let flags = rustix::fs::OFlags::RDWR | rustix::fs::OFlags::NOCTTY;
        let terminal = rustix::fs::open(ptsname(&keyboard, []).unwrap(), flags, rustix::fs::Mode::empty()).unwrap();
        keyboard.write_all(typed.as_bytes()).unwrap();
        Said::by(self.command(arguments).stdin(terminal.try_clone().unwrap()).stderr(terminal).spawn().unwrap())
    }

    pub fn payload(&self, event: &str, mut fields: Value) -> String {
        fields["hook_event_name"] = event.into();
        fields["session_id"] = "harness-session".into();
        fields["cwd"] = json!(self.path("app"));
        fields.to_string()
    }

    pub fn call_payload(&self, command: &str) -> String {
        let id = format!("toolu_{}", fastrand::u64(..));
        self.payload("PreToolUse", json!({"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": id}))
    }

    fn hook(&self, payload: &str) -> Said {
        self.run(&["hook", "claude-code"], payload)
    }

    pub fn call(&self, command: &str) -> Said {
        self.hook(&self.call_payload(command))
    }

    pub fn prompt(&self, text: &str) -> Said {
        self.hook(&self.payload("UserPromptSubmit", json!({"prompt": text})))
    }

    pub fn end_session(&self) {
        self.hook(&self.payload("SessionEnd", json!({"reason": "other"}))).passes();
    }

    /// Tries the deletion, and gives the id in the refusal's link.
    #[track_caller]
    pub fn pause(&self) -> String {
        let said = self.call(DELETE).refuses("An owner has to approve this");
        said.1.split_once("/#").unwrap().1[..8].into()
    }
}

pub fn feed(child: &mut Child, input: &str) {
    // A command that refuses early has closed its input.
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
}

impl Said {
    pub fn by(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        Self(output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    }

    #[track_caller]
    pub fn is(self, status: i32, text: &str) -> Self {
        assert!(self.0 == status && self.1.contains(text), "expected {status} and {text:?}: {self:?}");
        self
    }

    pub fn is_neutral(&self) -> bool {
        self.0 == 0 && self.1.is_empty()
    }

    #[track_caller]
    pub fn passes(self) {
        assert!(self.is_neutral(), "{self:?}");
    }

    #[track_caller]
    pub fn refuses(self, why: &str) -> Self {
        self.is(0, r#""permissionDecision":"deny""#).is(0, why)
    }
}
