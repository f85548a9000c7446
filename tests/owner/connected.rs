//! The hook and the commands on a connected machine.

use serde_json::Value;

use crate::machine::{DELETE, Machine, POLICY, Said, feed};

#[test]
fn a_paused_call_passes_once_after_an_owner_grants_it() {
    let (server, owner, machine) = Machine::connected();
    let id = machine.pause();
    machine.call(DELETE).refuses(&format!("{}/#{id}", server.url));
    let granted = owner.decide(&id, "grant").ok();
    assert_eq!(
        [&granted["action"], &granted["targets"][0], &granted["connection"]],
        [DELETE, "reports/q1.csv", "runner"]
    );
    machine.call(DELETE).passes();
    assert_ne!(machine.pause(), id);
}

#[test]
fn sixty_four_racing_retries_spend_one_grant_once() {
    let (_server, owner, machine) = Machine::connected();
    let id = machine.pause();
    owner.decide(&id, "grant").ok();
    // Each waits for its payload, so all are running before any asks.
    let mut racers: Vec<_> = (0..64).map(|_| machine.command(&["hook", "claude-code"]).spawn().unwrap()).collect();
    racers.iter_mut().for_each(|racer| feed(racer, &machine.call_payload(DELETE)));
    let (passed, refused): (Vec<_>, Vec<_>) = racers.into_iter().map(Said::by).partition(Said::is_neutral);
    assert_eq!(passed.len(), 1);
    refused.into_iter().for_each(|said| drop(said.refuses("An owner has to approve this")));
    let statuses: Vec<_> = owner.listed("?status=all").iter().map(|consent| consent["status"].clone()).collect();
    assert_eq!(statuses, ["pending", "spent"]);
}

#[test]
fn a_phrase_local_approve_and_yes_grant_nothing_and_say_who_can() {
    let (server, _owner, machine) = Machine::connected();
    let id = machine.pause();
    machine.prompt("allow it").is(0, "only an owner").is(0, &server.url);
    machine.run(&["approve", &id], "y\n").is(1, "only an owner");
    machine.type_into(&["approve", &id], "y\n").is(1, "");
    machine.run(&["run", "--yes", "--dry-run", "--", DELETE], "").is(77, "would pause");
    assert_eq!(machine.pause(), id);
}

#[test]
fn an_approval_from_before_the_connection_counts_for_nothing() {
    let (server, machine) = (crate::server::Server::start(&[]), Machine::new());
    machine.call(DELETE).refuses("allowit approve");
    machine.prompt("allow it").is(0, "is approved");
    machine.run(&["onboard", &server.url], &server.token("agent", "runner")).is(0, "Connected");
    machine.pause();
}

#[test]
fn the_end_of_a_session_cancels_its_grant() {
    let (_server, owner, machine) = Machine::connected();
    let id = machine.pause();
    owner.decide(&id, "grant").ok();
    machine.end_session();
    assert_eq!(owner.consent(&id)["status"], "cancelled");
}

#[test]
fn a_session_that_ended_while_the_server_was_down_cannot_resume_and_spend() {
    let (mut server, owner, machine) = Machine::connected();
    let id = machine.pause();
    owner.decide(&id, "grant").ok();
    server.kill();
    machine.end_session();
    server.restart(&[]);
    assert_ne!(machine.pause(), id);
    assert_eq!(owner.consent(&id)["status"], "cancelled");
}

#[test]
fn status_list_show_and_deny_work_on_the_servers_requests() {
    let (server, owner, machine) = Machine::connected();
    let id = machine.pause();
    machine.run(&["status"], "").is(0, &server.url);
    machine.run(&["list"], "").is(0, &id);
    let shown: Value = serde_json::from_str(&machine.run(&["show", &id, "--json"], "").1).unwrap();
    assert_eq!(shown["sessionId"], owner.consent(&id)["sessionId"]);
    machine.run(&["show", "00000000"], "").is(1, "There is no request");
    machine.run(&["deny", &id, "--reason", "Wrong folder"], "").is(0, "cancelled");
    assert_eq!(owner.consent(&id)["decided"]["reason"], "Wrong folder");
    machine.run(&["deny", &id], "").is(1, "already cancelled");
    machine.run(&["list"], "").is(0, "Nothing is pending");
    machine.run(&["list", "--all"], "").is(0, &id);
}

#[test]
fn a_scripts_action_is_filed_ahead_granted_and_run_once() {
    let (_server, owner, machine) = Machine::connected();
    let step = ["deploy", "--resource", "site", "--target", "eu"];
    let request = || machine.run(&[&["request"], &step[..]].concat(), "").is(0, "").1[..8].to_owned();
    let run = || machine.run(&[&["run", "--action"], &step[..], &["--", "echo", "deployed"]].concat(), "");
    let id = request();
    assert_eq!(owner.decide(&id, "grant").ok()["harness"], "cli");
    assert_eq!(request(), id);
    run().is(0, "deployed");
    run().is(77, "An owner has to approve this");
}

#[test]
fn a_rule_that_needs_an_owner_refuses_with_no_connection() {
    let machine = Machine::new();
    machine.write("app/.allowit/policy.toml", &format!("{POLICY}approver = 'owner'\n"));
    machine.call(DELETE).refuses("not connected");
    machine.prompt("allow it").is(0, "nothing is pending");
}
