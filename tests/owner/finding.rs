//! Searching, and what a request says of those before and after it.

use serde_json::{Value, json};

use crate::contract::team;
use crate::server::{Client, question};

fn ids(client: &Client, query: &str) -> Vec<Value> {
    client.listed(query).into_iter().map(|mut consent| consent["id"].take()).collect()
}

#[test]
fn a_list_takes_words_a_status_and_ids_and_shows_an_agent_only_its_own() {
    let (server, owner, agent) = team();
    let [denied, cancelled, open] =
        ["Straße.csv", "100%.csv", "b.csv"].map(|file| agent.file(&question(file, &[file])));
    owner.decide(&denied, "deny").ok();
    owner.decide(&cancelled, "cancel").ok();
    let [denied, cancelled, open] = [&*denied, &cancelled, &open];
    for (query, expected) in [
        ("status=denied", &[denied][..]),
        ("status=pending", &[open]),
        ("status=all&search=STRA%C3%9FE+on-call", &[denied]),
        ("status=all&search=%25", &[cancelled]),
        ("status=closed&search=checked", &[cancelled, denied]),
        ("status=all&search=fingerprint", &[]),
        (&format!("status=all&ids={denied},{open}"), &[open, denied]),
    ] {
        assert_eq!(ids(&owner, &format!("?{query}")), expected, "{query}");
        assert!(ids(&server.client("agent", &allowit::digest::of(query)), &format!("?{query}")).is_empty());
    }
    assert_eq!(["status=lost", "ids=1"].map(|query| owner.get(&format!("consents?{query}")).status), [400, 400]);
}

#[test]
fn a_long_search_comes_in_pages() {
    let (_server, owner, agent) = team();
    let wanted = agent.file(&question("first", &["needle"]));
    for session in ["a", "b", "c", "d"] {
        agent.file(&question(session, &[&"a".repeat(500_000)]));
    }
    let first = owner.get("consents?search=needle").ok();
    assert_eq!(first["consents"], json!([]));
    assert_eq!(ids(&owner, &format!("?search=needle&cursor={}", first["next"])), [wanted]);
}

#[test]
fn a_request_names_its_successor_and_the_last_denial_of_its_command_on_its_machine() {
    let (server, owner, agent) = team();
    let [replaced, denied] = ["b", "a"].map(|file| agent.file(&question("monday", &[file])));
    assert_eq!(owner.consent(&replaced)["replacedBy"], denied);
    assert!(owner.decide(&denied, "deny").ok()["deniedBefore"].is_null());
    let before = owner.consent(&agent.file(&question("tuesday", &["a"])))["deniedBefore"].take();
    assert_eq!([&before["id"], &before["by"], &before["reason"]], [&*denied, "on-call", "Checked"]);
    let elsewhere = server.client("agent", "another").file(&question("tuesday", &["a"]));
    assert!(owner.consent(&elsewhere)["deniedBefore"].is_null());
}

#[test]
fn a_command_whose_end_was_not_sent_can_be_denied_but_not_granted() {
    let (_server, owner, agent) = team();
    let mut asked = question("s", &["a"]);
    asked["action"] = format!("{}… (7 more characters)", "a".repeat(20_000)).into();
    let id = agent.file(&asked);
    assert_eq!(owner.decide(&id, "grant").body["error"], "cut_short");
    assert_eq!(owner.decide(&id, "deny").ok()["cutShort"], true);
}
