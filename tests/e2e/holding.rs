//! Headless runs whose calls are held, and everything that can end a hold.

use std::fs;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::harness::Harness;
use crate::scenarios::{DELETE, approve_at_a_terminal, assert_mentions, deletion_is_paused};
use crate::scratch::{REPORTS, Scratch, succeed};
use crate::server::Server;
use crate::session::Session;
use crate::terminal::eventually;

fn waiting(harness: &'static Harness, time: &str, prepare: impl FnOnce(&mut Scratch)) -> Session {
    Session::headless(harness, |scratch| {
        scratch.install(&[harness.name, "--wait", time]);
        prepare(scratch);
    })
}

fn connected(harness: &'static Harness, time: &str) -> (Server, Session) {
    let server = Server::start(&[]);
    let session = waiting(harness, time, |scratch| scratch.onboard(&server.url, &server.token("agent", "runner")));
    (server, session)
}

/// The model tries a command. Gives its request's id, once a call is held for that.
#[track_caller]
pub fn held(session: &mut Session, command: &str) -> String {
    session.send((session.harness.shell)(command));
    let find = || {
        let listed = succeed(session.scratch.command(&session.scratch.allowit).args(["list", "--json"]));
        let requests: Vec<Value> = serde_json::from_str(&listed).unwrap();
        let request = requests.into_iter().find(|one| one["action"] == command && one["heldUntil"].is_string())?;
        request["id"].as_str().map(String::from)
    };
    assert!(eventually(|| find().is_some()), "no call was held");
    assert_eq!(session.scratch.reports_left(), REPORTS.len());
    find().unwrap()
}

#[track_caller]
pub fn goes_on(session: &mut Session) {
    let reply = session.hear();
    assert_eq!(session.scratch.reports_left(), 0, "the call did not go on, and the model was told:\n{reply}");
    assert!(!reply.contains("this action"), "the call ran, but the model was told:\n{reply}");
    session.scratch.restore_reports();
}

#[track_caller]
fn is_refused(session: &mut Session, expected: &[&str]) -> String {
    let reply = session.hear();
    assert_eq!(session.scratch.reports_left(), REPORTS.len(), "the call ran, and the model was told:\n{reply}");
    assert_mentions(&reply, expected);
    reply
}

pub fn a_terminal_releases_it(harness: &'static Harness) {
    let mut session = waiting(harness, "10m", |scratch| {
        scratch.write(".config/allowit/policy.toml", "[consent]\nnotify = ['sh', '-c', 'echo \"$0\" >> told']");
    });
    let first = held(&mut session, DELETE);
    let told = session.scratch.home.join("told");
    assert!(eventually(|| fs::read_to_string(&told).is_ok_and(|told| told.contains(&first))));
    approve_at_a_terminal(&session, &first);
    goes_on(&mut session);

    let second = held(&mut session, DELETE);
    succeed(session.scratch.command(&session.scratch.allowit).args(["deny", &second, "--reason", "Once is enough"]));
    is_refused(&mut session, &["denied", "Once is enough"]);
    session.finish();
}

pub fn an_owner_releases_it(harness: &'static Harness) {
    let (mut server, mut session) = connected(harness, "10m");
    let owner = server.client("owner", "on-call");
    let first = held(&mut session, DELETE);
    server.restart(&[]);
    assert!(eventually(|| owner.consent(&first)["heldUntil"].is_string()));
    assert_eq!(session.scratch.reports_left(), REPORTS.len());
    owner.decide(&first, "grant").ok();
    goes_on(&mut session);
    assert_eq!(owner.consent(&first)["status"], "spent");

    owner.decide(&held(&mut session, DELETE), "deny").ok();
    is_refused(&mut session, &["denied by on-call: Checked"]);

    held(&mut session, DELETE);
    succeed(server.command().args(["token", "revoke", "runner"]));
    is_refused(&mut session, &["revok"]);
    session.finish();
}

/// For longer than an ordinary hook's timeout, and than Copilot's default. Gives the refusal.
pub fn time_runs_out(harness: &'static Harness) -> String {
    let mut session = waiting(harness, "35s", |_| {});
    held(&mut session, DELETE);
    let refusal = is_refused(&mut session, &["Nobody decided it"]);
    session.finish();
    refusal
}

pub fn a_lost_server_refuses_it(harness: &'static Harness) {
    let (mut server, mut session) = connected(harness, "10s");
    held(&mut session, DELETE);
    server.kill();
    is_refused(&mut session, &["cannot be reached"]);
}

pub fn a_signal_refuses_it(harness: &'static Harness) {
    let mut session = waiting(harness, "10m", |_| {});
    for signal in [Signal::TERM, Signal::INT, Signal::HUP, Signal::KILL] {
        held(&mut session, &format!("{DELETE} # {}", signal.as_raw()));
        assert!(eventually(|| sleeping_hook(&session.scratch).is_some()));
        kill_process(sleeping_hook(&session.scratch).unwrap(), signal).unwrap();
        is_refused(&mut session, if signal == Signal::KILL { &[] } else { &["was stopped"] });
    }
    session.finish();
}

/// The hook that this test's own harness has started, once it has begun to wait.
fn sleeping_hook(scratch: &Scratch) -> Option<Pid> {
    let start = format!("{}\0hook\0", scratch.allowit.display());
    let mut processes = fs::read_dir("/proc").unwrap().flatten();
    let hook = processes.find(|process| {
        let read = |name| fs::read_to_string(process.path().join(name)).unwrap_or_default();
        read("cmdline").starts_with(&start) && read("cmdline").contains("--wait") && read("stat").contains(") S ")
    })?;
    Pid::from_raw(hook.file_name().to_str()?.parse().ok()?)
}

pub fn a_headless_refusal_offers_only_what_can_work(harness: &'static Harness) {
    let mut session = Session::headless(harness, |_| {});
    let refusal = deletion_is_paused(&mut session);
    assert_mentions(&refusal, &["headless", "allowit install --wait"]);
    assert!(!refusal.contains("allow it") && !refusal.contains("allowit approve"), "{refusal}");
}

pub fn a_projects_hook_does_not_cut_the_hold_short(harness: &'static Harness) {
    let mut session = waiting(harness, "10m", |scratch| {
        scratch.link("allowit", &scratch.allowit);
        scratch.install(&[harness.name, "--project"]);
    });
    let id = held(&mut session, DELETE);
    approve_at_a_terminal(&session, &id);
    goes_on(&mut session);
}
