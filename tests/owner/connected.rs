//! The hook and the commands on a connected world.

use std::io::Write;

use crate::machine::PAUSED;
use crate::world::{ASK, BINARY, Reply, World};

#[test]
fn a_paused_call_passes_once_after_an_owner_grants_it() {
    let (server, owner, world) = World::connected();
    let id = world.pause();
    world.stops(ASK, &format!("{}/#{id}", server.url));
    let granted = owner.decide(&id, "grant").ok();
    assert_eq!([&granted["action"], &granted["targets"][0], &granted["connection"]], [ASK, "reports/q1.csv", "runner"]);
    world.passes(ASK);
    assert_ne!(world.pause(), id);
}

#[test]
fn sixty_four_racing_retries_spend_one_grant_once() {
    let (_server, owner, world) = World::connected();
    owner.decide(&world.pause(), "grant").ok();
    // Each waits for its payload, so all are running before any asks.
    let mut racers: Vec<_> =
        (0..64).map(|_| world.command(BINARY).args(["hook", "claude-code"]).spawn().unwrap()).collect();
    for racer in &mut racers {
        racer.stdin.take().unwrap().write_all(world.ask_payload().as_bytes()).unwrap();
    }
    let (refused, passed): (Vec<_>, Vec<_>) = racers.into_iter().map(Reply::from).partition(Reply::is_refusal);
    assert_eq!(passed.len(), 1);
    assert!(refused.iter().all(|reply| reply.stdout.contains(PAUSED)), "{refused:?}");
    let statuses: Vec<_> = owner.listed("?status=all").iter().map(|consent| consent["status"].clone()).collect();
    assert_eq!(statuses, ["pending", "spent"]);
}

#[test]
fn a_phrase_local_approve_and_yes_grant_nothing_and_say_who_can() {
    let (server, _owner, world) = World::connected();
    let id = world.pause();
    world.say("allow it").says("only an owner").says(&server.url);
    world.at_terminal(&["approve", &id]).finish().exits(1).says("only an owner");
    world.cli(&["run", "--yes", "--dry-run", "--", ASK]).exits(77).says("would pause");
    assert_eq!(world.pause(), id);
}

#[test]
fn an_approval_from_before_the_connection_counts_for_nothing() {
    let (server, world) = (crate::server::Server::start(&[]), World::guarded());
    world.stops(ASK, "allowit approve");
    world.say("allow it").says("is approved");
    world.onboard(&[&server.url], &server.token("agent", "runner")).exits(0).says("Connected");
    world.pause();
}

#[test]
fn the_end_of_a_session_cancels_its_grant() {
    let (_server, owner, world) = World::connected();
    let id = world.pause();
    owner.decide(&id, "grant").ok();
    world.end_session();
    assert_eq!(owner.consent(&id)["status"], "cancelled");
}

#[test]
fn a_session_that_ended_while_the_server_was_down_cannot_resume_and_spend() {
    let (mut server, owner, world) = World::connected();
    let id = world.pause();
    owner.decide(&id, "grant").ok();
    server.kill();
    world.end_session();
    server.restart(&[]);
    assert_ne!(world.pause(), id);
    assert_eq!(owner.consent(&id)["status"], "cancelled");
}

#[test]
fn status_list_show_and_deny_work_on_the_servers_requests() {
    let (server, owner, world) = World::connected();
    let id = world.pause();
    world.cli(&["status"]).exits(0).says(&server.url);
    world.cli(&["list"]).exits(0).says(&id);
    let shown = world.cli(&["show", &id, "--json"]).json();
    assert_eq!(shown["sessionId"], owner.consent(&id)["sessionId"]);
    world.cli(&["show", "00000000"]).exits(1).says("There is no request");
    world.cli(&["deny", &id, "--reason", "Wrong folder"]).exits(0).says("cancelled");
    assert_eq!(owner.consent(&id)["decided"]["reason"], "Wrong folder");
    world.cli(&["deny", &id]).exits(1).says("already cancelled");
    world.cli(&["list"]).exits(0).says("Nothing is pending");
    world.cli(&["list", "--all"]).exits(0).says(&id);
}

#[test]
fn a_scripts_action_is_filed_ahead_granted_and_run_once() {
    let (_server, owner, world) = World::connected();
    let step = ["deploy", "--resource", "site", "--target", "eu"];
    let request = || world.cli(&[&["request"], &step[..]].concat()).exits(0).stdout[..8].to_owned();
    let run = || world.cli(&[&["run", "--action"], &step[..], &["--", "echo", "deployed"]].concat());
    let id = request();
    assert_eq!(owner.decide(&id, "grant").ok()["harness"], "cli");
    assert_eq!(request(), id);
    run().exits(0).says("deployed");
    run().exits(77).says(PAUSED);
}

#[test]
fn a_rule_that_needs_an_owner_refuses_with_no_connection() {
    let world = World::guarded();
    world
        .policy("[[rule]]\nid = 'owned'\naction = 'ask'\ndelete = ['reports/**']\nreason = 'Ask.'\napprover = 'owner'");
    world.stops(ASK, "not connected");
    world.say("allow it").says("nothing is pending");
}
