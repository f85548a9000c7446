//! Calls that are held on a connected machine, and the server's side of that.

use std::io::{Read, Write};
use std::net::TcpStream;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::contract::team;
use crate::held::{Held, eventually};
use crate::server::{Client, Server, held_question};
use crate::world::{ASK, Reply, World};

#[test]
fn a_grant_releases_the_held_call_once_and_a_denial_refuses_it() {
    let (_server, owner, world) = World::connected();
    let held = world.hold(ASK);
    let id = held.id.clone();
    assert!(owner.consent(&id)["heldUntil"].is_string());
    owner.decide(&id, "grant").ok();
    held.goes_on();
    assert_eq!(owner.consent(&id)["status"], "spent");
    for (action, told) in [("deny", "denied by on-call: Checked"), ("cancel", "cancelled by on-call")] {
        let held = world.hold(ASK);
        owner.decide(&held.id, action).ok();
        held.refuses(told);
    }
}

#[test]
fn a_hold_outlasts_a_crash_and_a_stop_and_starts_while_the_server_is_away() {
    let (mut server, owner, world) = World::connected();
    server.kill();
    let process = world.start_waiting(ASK, "2m");
    // Its session is noted just before the server is first tried.
    eventually(|| world.stored().contains("Filed"));
    server.restart(&[]);
    let held = Held { id: world.held_request(ASK), process };
    server.restart(&[]);
    eventually(|| owner.consent(&held.id)["heldUntil"].is_string());
    kill_process(Pid::from_child(&server.process), Signal::TERM).unwrap();
    assert!(server.process.wait().unwrap().success());
    server.restart(&[]);
    owner.decide(&held.id, "grant").ok();
    held.goes_on();
}

#[test]
fn a_server_that_stays_away_or_revokes_the_token_refuses_the_held_call() {
    let (mut server, _owner, world) = World::connected();
    let held = world.hold(ASK);
    assert!(server.command().args(["token", "revoke", "runner"]).output().unwrap().status.success());
    held.refuses("revok");
    assert!(Reply::from(world.start_waiting(ASK, "1h")).says("revoked").is_refusal());
    server.kill();
    assert!(Reply::from(world.start_waiting(ASK, "2s")).says("cannot be reached").is_refusal());
}

#[test]
fn a_request_stops_saying_that_it_is_held_when_its_hook_has_gone() {
    let (_server, owner, world) = World::connected();
    let Held { id, mut process } = world.hold(ASK);
    process.kill().unwrap();
    process.wait().unwrap();
    eventually(|| owner.consent(&id)["heldUntil"].is_null());
    assert!(world.held_requests(ASK).is_empty());
    assert_eq!(owner.consent(&id)["status"], "pending");
}

#[test]
fn only_its_own_connection_can_wait_for_a_request() {
    let (server, _owner, agent) = team();
    let path = format!("agent/requests/{}", agent.file(&held_question("s")));
    assert_eq!(server.client("agent", "another").get(&format!("{path}?wait=30000")).status, 404);
    assert_eq!(agent.get(&format!("{path}?wait=10")).ok()["status"], "pending");
    assert_eq!(agent.get(&format!("{path}?wait=soon")).status, 400);
}

#[test]
fn agents_that_wait_never_take_every_connection() {
    const WAITING: usize = 700;
    let server = Server::start(&["--rate-limit", "100000"]);
    let (owner, token) = (server.client("owner", "on-call"), server.token("agent", "runner"));
    let id = Client::new(&server.url, &token).file(&held_question("s"));
    let head = format!("host: a\r\nconnection: close\r\nauthorization: Bearer {token}");
    let wait = |_| {
        let mut call = TcpStream::connect(server.url.replace("http://", "")).unwrap();
        write!(call, "GET /api/v1/agent/requests/{id}?wait=30000 HTTP/1.1\r\n{head}\r\n\r\n").unwrap();
        call
    };
    let calls: Vec<_> = (0..=WAITING).map(wait).collect();
    let has_answer = |call: &TcpStream| call.set_nonblocking(true).and_then(|()| call.peek(&mut [0])).is_ok();
    eventually(|| calls.iter().any(has_answer));
    owner.decide(&id, "grant").ok();
    let is_granted = |mut call: &TcpStream| {
        let mut answer = String::new();
        call.set_nonblocking(false).and_then(|()| call.read_to_string(&mut answer)).unwrap();
        answer.contains(r#""status":"approved""#)
    };
    assert_eq!(calls.iter().filter(|call| is_granted(call)).count(), WAITING);
}

#[test]
fn an_owner_is_sent_all_of_a_long_command_or_input_or_nothing() {
    let (_server, owner, world) = World::connected();
    let long = |size: usize| format!("{ASK}; echo {}; echo the-end", "a".repeat(size));
    world.stops(&long(200_000), "An owner has to approve");
    assert_eq!(owner.listed("")[0]["action"], long(200_000));
    world.stops(&long(3 << 20), "too long");

    let content = format!("# {}\n", "a".repeat(60_000));
    world.tool("Write", json!({"file_path": world.app.join(".allowit/policy.toml"), "content": content})).says("owner");
    assert!(owner.listed("")[0]["action"].as_str().unwrap().contains(&content));
}
