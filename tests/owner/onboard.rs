//! Connecting and disconnecting, and who may.

use std::os::unix::fs::PermissionsExt;

use allowit::consent::authenticator::{self, Factor};
use allowit::store::Store;

use crate::server::Server;
use crate::terminal::Terminal;
use crate::world::{ASK, BINARY, Reply, World};

fn at_terminal(world: &World, url: &str, token: &str, answer: &str) -> Terminal {
    let terminal = world.at_terminal(&["onboard", url]).answer("Paste the agent token", token).answer("[y/N]", answer);
    assert!(!terminal.screen.contains(token), "the token was echoed");
    terminal
}

#[test]
fn only_an_agent_token_that_the_server_knows_is_stored() {
    let (server, world) = (Server::start(&[]), World::guarded());
    let onboard = |token: &str| world.onboard(&[&server.url], token);
    onboard(&server.token("owner", "on-call")).exits(1).says("an owner's token");
    onboard("allowit_guess").exits(2).says("unknown or revoked");
    onboard("").exits(1).says("standard input");
    assert!(!world.connection_file().exists());
    onboard(&server.token("agent", "runner")).exits(0).says("Connected");
    assert_eq!(world.connection_file().metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn an_agent_can_neither_onboard_nor_disconnect_nor_read_the_token() {
    let (server, _owner, world) = World::connected();
    let read = format!("cat {}", world.connection_file().display());
    for command in [&format!("allowit onboard {}", server.url), "allowit onboard --disconnect", &read] {
        world.stops(command, "blocked");
    }
    let token = server.token("agent", "second");
    Reply::of(world.command(BINARY).args(["onboard", &server.url]).env("CLAUDECODE", "1"), &token)
        .exits(1)
        .says("agent's environment");
}

#[test]
fn a_token_is_replaced_without_a_terminal_but_a_server_is_not() {
    let (server, owner, world) = World::connected();
    let other = Server::start(&[]);
    let token = other.token("agent", "elsewhere");
    world.onboard(&[&other.url], &format!("{token}\ny\n")).exits(1).says("needs an interactive terminal");
    at_terminal(&world, &other.url, &token, "n").finish().exits(1);
    world.onboard(&[&server.url], &server.token("agent", "second")).exits(0).says("Connected");
    assert_eq!(owner.consent(&world.pause())["connection"], "second");
    at_terminal(&world, &other.url, &token, "y").finish().exits(0).says("Connected");
    world.stops(ASK, &other.url);
}

#[test]
fn with_an_authenticator_connecting_needs_a_code() {
    let (server, world) = (Server::start(&[]), World::guarded());
    let ((factor, recovery_codes), token) = (Factor::generate().unwrap(), server.token("agent", "runner"));
    authenticator::replace(&Store::at(&world.state()), Some(&factor)).unwrap();
    world.onboard(&[&server.url], &token).exits(1).says("authenticator");
    at_terminal(&world, &server.url, &token, "y").answer("Code", "wrong").finish().exits(1);
    assert!(!world.connection_file().exists());
    at_terminal(&world, &server.url, &token, "y")
        .answer("Code", &recovery_codes[0])
        .finish()
        .exits(0)
        .says("Connected");
}

#[test]
fn disconnecting_takes_a_human_and_brings_local_approval_back() {
    let (_server, _owner, world) = World::connected();
    world.onboard(&["--disconnect"], "y\n").exits(1).says("needs an interactive terminal");
    world.pause();
    world.confirmed(&["onboard", "--disconnect"]).says("Disconnected");
    world.stops(ASK, "allowit approve");
}

#[test]
fn a_damaged_connection_refuses_until_a_human_mends_it() {
    let (server, _owner, world) = World::connected();
    let token = server.token("agent", "second");
    for damage in
        ["", "{", r#"{"version":1,"data":null}"#, r#"{"version":1,"data":{"url":"ftp://localhost","token":"t"}}"#]
    {
        world.store_connection(damage);
        world.stops(ASK, "is damaged");
        world.say("allow it").says("nothing was decided");
        world.passes("ls");
        world.cli(&["status"]).exits(1).says("is damaged");
        world.onboard(&[&server.url], &token).exits(1).says("needs an interactive terminal");
    }
    at_terminal(&world, &server.url, &token, "y").finish().exits(0).says("Connected");
    world.pause();
}
