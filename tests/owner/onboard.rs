//! Connecting and disconnecting, and who may.

use std::os::unix::fs::PermissionsExt;

use allowit::consent::authenticator::{self, Factor};
use allowit::store::Store;

use crate::machine::{CONNECTION, DELETE, Machine};
use crate::server::Server;

#[test]
fn only_an_agent_token_that_the_server_knows_is_stored() {
    let (server, machine) = (Server::start(&[]), Machine::new());
    let onboard = |token: &str| machine.run(&["onboard", &server.url], token);
    onboard(&server.token("owner", "on-call")).is(1, "an owner's token");
    onboard("allowit_guess").is(2, "unknown or revoked");
    onboard("").is(1, "standard input");
    assert!(!machine.path(CONNECTION).exists());
    onboard(&server.token("agent", "runner")).is(0, "Connected");
    assert_eq!(machine.path(CONNECTION).metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn an_agent_can_neither_onboard_nor_disconnect_nor_read_the_token() {
    let (server, _owner, mut machine) = Machine::connected();
    let read = format!("cat {}", machine.path(CONNECTION).display());
    for command in [&format!("allowit onboard {}", server.url), "allowit onboard --disconnect", &read] {
        machine.call(command).refuses("blocked");
    }
    machine.env.push(("CLAUDECODE", "1".into()));
    machine.run(&["onboard", &server.url], &server.token("agent", "second")).is(1, "agent's environment");
}

#[test]
fn a_token_is_replaced_without_a_terminal_but_a_server_is_not() {
    let (server, owner, machine) = Machine::connected();
    let other = Server::start(&[]);
    let token = other.token("agent", "elsewhere");
    machine.run(&["onboard", &other.url], &format!("{token}\ny\n")).is(1, "needs an interactive terminal");
    machine.type_into(&["onboard", &other.url], &format!("{token}\nn\n")).is(1, "");
    machine.run(&["onboard", &server.url], &server.token("agent", "second")).is(0, "Connected");
    assert_eq!(owner.consent(&machine.pause())["connection"], "second");
    machine.type_into(&["onboard", &other.url], &format!("{token}\ny\n")).is(0, "Connected");
    machine.call(DELETE).refuses(&other.url);
}

#[test]
fn with_an_authenticator_connecting_needs_a_code() {
    let (server, machine) = (Server::start(&[]), Machine::new());
    let ((factor, recovery_codes), token) = (Factor::generate().unwrap(), server.token("agent", "runner"));
    authenticator::replace(&Store::at(&machine.path("state/allowit")), Some(&factor)).unwrap();
    machine.run(&["onboard", &server.url], &token).is(1, "authenticator");
    machine.type_into(&["onboard", &server.url], &format!("{token}\ny\nwrong\n")).is(1, "");
    assert!(!machine.path(CONNECTION).exists());
    machine.type_into(&["onboard", &server.url], &format!("{token}\ny\n{}\n", recovery_codes[0])).is(0, "Connected");
}

#[test]
fn disconnecting_takes_a_human_and_brings_local_approval_back() {
    let (_server, _owner, machine) = Machine::connected();
    machine.run(&["onboard", "--disconnect"], "y\n").is(1, "needs an interactive terminal");
    machine.pause();
    machine.type_into(&["onboard", "--disconnect"], "y\n").is(0, "Disconnected");
    machine.call(DELETE).refuses("allowit approve");
}

#[test]
fn a_damaged_connection_refuses_until_a_human_mends_it() {
    let (server, _owner, machine) = Machine::connected();
    let token = server.token("agent", "second");
    for damage in
        ["", "{", r#"{"version":1,"data":null}"#, r#"{"version":1,"data":{"url":"ftp://localhost","token":"t"}}"#]
    {
        machine.write(CONNECTION, damage);
        machine.call(DELETE).refuses("is damaged");
        machine.prompt("allow it").is(0, "nothing was decided");
        machine.call("ls").passes();
        machine.run(&["status"], "").is(1, "is damaged");
        machine.run(&["onboard", &server.url], &token).is(1, "needs an interactive terminal");
    }
    machine.type_into(&["onboard", &server.url], &format!("{token}\ny\n")).is(0, "Connected");
    machine.pause();
}
