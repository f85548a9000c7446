//! The scratch home of the other suites, as a machine that connects to a server. No guarded command is ever run.

use std::path::PathBuf;

use serde_json::json;

use crate::contract::checked;
use crate::server::{Client, Server};
use crate::world::{ASK, BINARY, Reply, World};

pub const PAUSED: &str = "An owner has to approve this";

impl World {
    /// With a hook, so that only the server can make `status` fail.
    pub fn guarded() -> Self {
        let world = Self::with_policy();
        world.cli(&["install", "claude-code"]).exits(0);
        world
    }

    /// A server, its owner, and a machine that is connected to it.
    pub fn connected() -> (Server, Client, Self) {
        let (server, world) = (Server::start(&[]), Self::guarded());
        world.onboard(&[&server.url], &server.token("agent", "runner")).exits(0).says("as runner");
        let owner = checked(server.client("owner", "on-call"));
        (server, owner, world)
    }

    pub fn onboard(&self, arguments: &[&str], input: &str) -> Reply {
        Reply::of(self.command(BINARY).arg("onboard").args(arguments), input)
    }

    pub fn connection_file(&self) -> PathBuf {
        self.state().join("private/connection")
    }

    pub fn store_connection(&self, record: &str) {
        self.write(self.connection_file().to_str().unwrap(), record);
    }

    pub fn ask_payload(&self) -> String {
        self.call("Bash", json!({"command": ASK}), json!({}))
    }

    pub fn end_session(&self) {
        self.send("claude-code", &self.event("SessionEnd", json!({"reason": "other"})));
    }

    /// Tries the deletion, and gives the id in the refusal's link.
    #[track_caller]
    pub fn pause(&self) -> String {
        self.stops(ASK, PAUSED).stdout.split_once("/#").unwrap().1[..8].into()
    }
}
