//! A server that is down, silent or talking nonsense.

use std::io::{ErrorKind, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::time::Duration;
use std::{io, thread};

use serde_json::json;

use crate::world::{ASK, World};

/// A machine whose server is a bare socket.
fn connected_to_a_socket() -> (World, TcpListener) {
    let (world, socket) = (World::guarded(), TcpListener::bind("127.0.0.1:0").unwrap());
    let url = format!("http://{}", socket.local_addr().unwrap());
    world.store_connection(&json!({"version": 1, "data": {"url": url, "token": "allowit_test"}}).to_string());
    (world, socket)
}

fn assert_refusal_and_status_say(why: &str, answer: impl Fn(&mut TcpStream) -> io::Result<()> + Send + 'static) {
    let (world, socket) = connected_to_a_socket();
    thread::spawn(move || {
        for mut stream in socket.incoming().flatten() {
            let _ = stream.read(&mut [0]).and_then(|_| answer(&mut stream));
            let _ = io::copy(&mut stream, &mut io::sink());
        }
    });
    world.stops(ASK, why);
    world.cli(&["status"]).exits(1).says(why);
}

#[test]
fn whatever_does_not_ask_never_touches_the_network() {
    let (world, socket) = connected_to_a_socket();
    world.passes("ls");
    world.stops("allowit trust", "blocked");
    world.say("Carry on");
    world.say("allow it").says("only an owner");
    world.cli(&["check", ASK]).exits(1).says("reports");
    world.cli(&["run", "--", "true"]).exits(0);
    world.end_session();
    socket.set_nonblocking(true).unwrap();
    assert_eq!(socket.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn a_server_that_is_down_or_has_revoked_the_token_refuses_even_a_granted_call() {
    let (mut server, owner, world) = World::connected();
    owner.decide(&world.pause(), "grant").ok();
    server.kill();
    world.stops(ASK, "cannot be reached");
    world.cli(&["status"]).exits(1).says("cannot be reached").says(&server.url);
    server.restart(&[]);
    assert!(server.command().args(["token", "revoke", "runner"]).output().unwrap().status.success());
    world.stops(ASK, "revoked");
    world.cli(&["status"]).exits(1).says("revoked");
}

#[test]
fn a_silent_server_is_given_up_on_before_the_hooks_own_deadline() {
    assert_refusal_and_status_say("did not answer within 3 seconds", |_| Ok(()));
}

#[test]
fn a_server_that_trickles_is_given_up_on_too() {
    assert_refusal_and_status_say("did not answer within 3 seconds", |stream| {
        stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 100000\r\n\r\n")?;
        loop {
            stream.write_all(b" ")?;
            thread::sleep(Duration::from_millis(100));
        }
    });
}

#[test]
fn nonsense_lets_nothing_through() {
    const PASS: &str = r#"{"Pass":{"request":"00000001","is_redelivery":false}}"#;
    for (head, body) in [
        ("200 OK", ""),
        ("200 OK", "<html>Sign in to the network</html>"),
        ("200 OK", r#"{"Pass":{}}"#),
        ("500 Internal Server Error", PASS),
        ("302 Found\r\nlocation: /elsewhere", PASS),
    ] {
        assert_refusal_and_status_say("not allowit's", move |stream| {
            write!(stream, "HTTP/1.1 {head}\r\ncontent-length: {}\r\n\r\n{body}", body.len())
        });
    }
    assert_refusal_and_status_say("cannot be used", |stream| stream.write_all(b"SSH-2.0-server\r\n"));
}
