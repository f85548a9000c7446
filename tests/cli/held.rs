//! Calls that are held, in processes of their own.

use std::io::Write;
use std::process::Child;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::world::{BINARY, Reply, World};

pub struct Held {
    pub id: String,
    pub process: Child,
}

/// Only a failing test waits this long.
#[track_caller]
pub fn eventually(condition: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting");
        std::thread::sleep(Duration::from_millis(50));
    }
}

impl World {
    pub fn start(&self, arguments: &[&str], input: &str) -> Child {
        let mut process = self.command(BINARY).args(arguments).spawn().unwrap();
        process.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        process
    }

    pub fn start_waiting(&self, command: &str, time: &str) -> Child {
        self.start(&["hook", "claude-code", "--wait", time], &self.call("Bash", json!({"command": command}), json!({})))
    }

    #[track_caller]
    pub fn hold(&self, command: &str) -> Held {
        let process = self.start_waiting(command, "2m");
        Held { id: self.held_request(command), process }
    }

    /// The id of the newest request for which this action is held, once there is one.
    #[track_caller]
    pub fn held_request(&self, action: &str) -> String {
        eventually(|| !self.held_requests(action).is_empty());
        self.held_requests(action).pop().unwrap()
    }

    pub fn held_requests(&self, action: &str) -> Vec<String> {
        let requests: Vec<Value> = serde_json::from_value(self.cli(&["list", "--json"]).json()).unwrap();
        let held = requests.iter().filter(|request| request["action"] == action && request["heldUntil"].is_string());
        held.map(|request| request["id"].as_str().unwrap().into()).collect()
    }

    pub fn status_of(&self, id: &str) -> Value {
        self.cli(&["show", id, "--json"]).json()["status"].take()
    }
}

impl Held {
    #[track_caller]
    pub fn goes_on(self) {
        assert_eq!(Reply::from(self.process).exits(0).stdout, "");
    }

    #[track_caller]
    pub fn refuses(self, text: &str) -> Reply {
        let reply = Reply::from(self.process);
        assert!(reply.exits(0).says(text).is_refusal(), "{reply:?}");
        reply
    }
}
