//! Running the server: tokens, crashes, stopping, pruning and backups.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::sync::mpsc;
use std::{fs, thread};

use rustix::process::{Pid, Signal, kill_process};

use crate::contract::team;
use crate::held::eventually;
use crate::server::{self, Client, Server, question};
use crate::world::Reply;

#[test]
fn the_first_start_says_how_to_create_a_token() {
    let mut server = Server::start(&[]);
    let mut said = BufReader::new(server.process.stderr.take().unwrap()).lines();
    assert!(said.nth(1).unwrap().unwrap().ends_with("token create --role owner NAME"));
}

#[test]
fn the_data_is_private_and_holds_no_token_and_no_session_id_of_a_harness() {
    let server = Server::start(&[]);
    let token = server.token("agent", "runner");
    Client::new(&server.url, &token).file(&question("harness-session", &["reports/q1.csv"]));
    let files = fs::read_dir(server.data.path()).unwrap().map(|file| file.unwrap().path());
    let private = files.inspect(|file| assert_eq!(file.metadata().unwrap().permissions().mode() & 0o077, 0));
    let stored =
        String::from_utf8_lossy(&private.flat_map(|file| fs::read(file).unwrap()).collect::<Vec<_>>()).into_owned();
    assert_eq!(
        ["reports/q1.csv", &token[8..], "harness-session"].map(|text| stored.contains(text)),
        [true, false, false]
    );
}

#[test]
fn revoking_a_token_stops_it_at_once_and_cancels_its_requests() {
    let (server, owner, agent) = team();
    let id = agent.file(&question("s", &["a"]));
    Reply::of(server.command().args(["token", "create", "--role", "owner", "runner"]), "").exits(2);
    Reply::of(server.command().args(["token", "revoke", "runner"]), "").exits(0);
    assert_eq!(agent.get("whoami").status, 401);
    assert_eq!(owner.consent(&id)["status"], "cancelled");
    assert_eq!(owner.consent(&id)["decided"]["by"], "revoking the token runner");
    let listed = Reply::of(server.command().args(["token", "list"]), "").stdout;
    assert!(listed.starts_with("owner") && listed.ends_with("on-call\n"), "{listed}");
    assert!(server.client("agent", "runner").listed("?status=all").is_empty());
}

#[test]
fn revoking_an_owner_cancels_their_unused_grants_and_nothing_else() {
    let (server, owner, agent) = team();
    let leaver = server.client("owner", "leaver");
    let ids @ [theirs, used, others, _] = &["a", "b", "c", "d"].map(|session| agent.file(&question(session, &["a"])));
    for (granter, id) in [(&leaver, theirs), (&leaver, used), (&owner, others)] {
        granter.decide(id, "grant").ok();
    }
    agent.post("agent/ask", &question("b", &["a"])).ok();
    Reply::of(server.command().args(["token", "revoke", "leaver"]), "").exits(0).says("cancelled 1 request.");
    let statuses = ids.each_ref().map(|id| owner.consent(id)["status"].take());
    assert_eq!(statuses, ["cancelled", "spent", "approved", "pending"]);
    assert_ne!(agent.file(&question("a", &["a"])), *theirs);
}

#[test]
#[cfg(target_os = "linux")]
fn a_client_that_stops_reading_is_dropped() {
    let server = Server::start(&[]);
    let files = || fs::read_dir(format!("/proc/{}/fd", server.process.id())).unwrap().count();
    let token = server.token("agent", "runner");
    let agent = Client::new(&server.url, &token);
    let id = agent.file(&question("s", &[&"a".repeat(500_000)]));
    let mut stalled = TcpStream::connect(server.url.replace("http://", "")).unwrap();
    let call = format!("GET /api/v1/consents/{id} HTTP/1.1\r\nhost: a\r\nauthorization: Bearer {token}\r\n\r\n");
    stalled.write_all(call.repeat(100).as_bytes()).unwrap();
    stalled.read_exact(&mut [0]).unwrap();
    let with_both = files();
    drop(agent);
    eventually(|| files() == with_both - 2);
}

#[test]
fn a_kill_under_load_loses_no_acknowledged_grant_and_revives_no_spent_one() {
    const OPTIONS: [&str; 2] = ["--rate-limit", "100000"];
    let mut server = Server::start(&OPTIONS);
    let (owner, agent) = (server.token("owner", "on-call"), server.token("agent", "runner"));
    let url = server.url.clone();
    for round in 0..5 {
        let (sender, acknowledged) = mpsc::channel();
        for worker in 0..16 {
            let (owner, agent, sender) = (Client::new(&url, &owner), Client::new(&url, &agent), sender.clone());
            thread::spawn(move || {
                let (asked, mut id) = (question(&format!("{round}-{worker}"), &["a"]), String::new());
                let tell = |id: &str, is_spent| sender.send((id.to_owned(), is_spent)).unwrap();
                while agent.cycle(&owner, &asked, |granted| (tell(granted, false), id = granted.into()).0).is_ok() {
                    tell(&id, true);
                }
            });
        }
        drop(sender);
        let mut promises: Vec<_> = acknowledged.iter().take(200).collect();
        server.kill();
        promises.extend(acknowledged);
        assert!(promises.len() >= 200);

        server.restart(&OPTIONS);
        let owner = Client::new(&url, &owner);
        for (id, is_spent) in promises {
            let consent = owner.consent(&id);
            assert_eq!(consent["decisions"][0]["status"], "approved", "{consent}");
            assert!(consent["status"] == "spent" || (!is_spent && consent["status"] == "approved"), "{consent}");
        }
    }
}

#[test]
fn a_stop_lets_a_call_that_has_begun_finish() {
    let mut server = Server::start(&[]);
    let (token, body) = (server.token("agent", "runner"), question("s", &["a"]).to_string());
    let address = server.url.replace("http://", "");
    let mut call = TcpStream::connect(&address).unwrap();
    let head = format!("authorization: Bearer {token}\r\ncontent-length: {}\r\nexpect: 100-continue", body.len());
    write!(call, "POST /api/v1/agent/ask HTTP/1.1\r\nhost: {address}\r\n{head}\r\n\r\n").unwrap();
    call.read_exact(&mut [0; "HTTP/1.1 100 Continue\r\n\r\n".len()]).unwrap();
    kill_process(Pid::from_child(&server.process), Signal::TERM).unwrap();
    eventually(|| TcpStream::connect(&address).is_err());
    call.write_all(body.as_bytes()).unwrap();
    assert!(std::io::read_to_string(call).unwrap().starts_with("HTTP/1.1 200"));
    assert!(server.process.wait().unwrap().success());
}

#[test]
fn pruning_removes_closed_requests_and_keeps_open_ones() {
    let (mut server, owner, agent) = team();
    let [closed, open] = ["closed", "open"].map(|session| agent.file(&question(session, &["a"])));
    owner.decide(&closed, "deny").ok();
    server.restart(&[]);
    assert_eq!(owner.listed("?status=all").len(), 2);
    server.restart(&["--keep", "0s"]);
    eventually(|| owner.get(&format!("consents/{closed}")).status == 404);
    owner.decide(&open, "grant").ok();
}

#[test]
fn a_backup_of_a_running_server_can_be_served() {
    let (mut server, owner, agent) = team();
    let denied = owner.decide(&agent.file(&question("s", &["a"])), "deny").ok();
    let restored = tempfile::tempdir().unwrap();
    let back_up = || Reply::of(server.command().arg("backup").arg(restored.path().join("allowit.db")), "");
    back_up().exits(0);
    back_up().exits(2).says("exists");
    agent.file(&question("later", &["a"]));
    server.kill();
    server.data = restored;
    server.restart(&[]);
    assert_eq!(owner.listed("?status=all"), [denied]);
}

#[test]
fn a_database_from_a_newer_version_is_refused() {
    let data = tempfile::tempdir().unwrap();
    rusqlite::Connection::open(data.path().join("allowit.db"))
        .unwrap()
        .pragma_update(None, "user_version", 99)
        .unwrap();
    Reply::of(server::command(data.path().into()).args(["token", "list"]), "").exits(2).says("newer");
}

#[test]
fn a_mistyped_data_directory_is_not_taken_for_an_empty_one() {
    let parent = tempfile::tempdir().unwrap();
    let data = parent.path().join("mistyped");
    for args in [&["token", "list"][..], &["token", "revoke", "runner"]] {
        Reply::of(server::command(data.clone()).args(args), "").exits(2).says("no database");
    }
    assert!(!data.exists());
}
