//! A database that version 0.1 of the server wrote, for a client at 0.1.

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::contract::checked;
use crate::server::{Client, Server};

#[derive(Deserialize)]
struct Stored {
    owner: String,
    agent: String,
    /// As that version listed them.
    consents: Vec<Map<String, Value>>,
}

#[test]
fn all_that_the_first_release_stored_still_counts() {
    let stored: Stored = serde_json::from_str(include_str!("../../fixtures/stored/server-1.json")).unwrap();
    let mut server = Server::start(&[]);
    server.kill();
    server.data = tempfile::tempdir().unwrap();
    let file = server.data.path().join("allowit.db");
    std::fs::write(&file, include_bytes!("../../fixtures/stored/server-1.db")).unwrap();
    // Its one grant has to outlive the day on which it was given.
    let later = "UPDATE requests SET expires_at = 1e14, request = json_set(request, '$.expires_at', '3000-01-01T00:00:00Z')
            WHERE closed_at IS NULL;
        UPDATE books SET state = json_replace(state, '$.requests[0].expires_at', '3000-01-01T00:00:00Z', '$.latest', NULL)";
    rusqlite::Connection::open(&file).unwrap().execute_batch(later).unwrap();
    server.restart(&["--keep", "1000y"]);
    let [owner, agent] = [&stored.owner, &stored.agent].map(|token| checked(Client::new(&server.url, token)));

    let listed = owner.listed("?status=all");
    let statuses: Vec<_> = listed.iter().map(|consent| &consent["status"]).collect();
    assert_eq!(statuses, ["approved", "cancelled", "replaced", "denied", "spent"]);
    for (now, then) in listed.iter().zip(&stored.consents) {
        for (key, value) in then.iter().filter(|(key, _)| *key != "expiresAt") {
            assert_eq!(now[key], *value, "{key}");
        }
    }
    let question = |consent: &Value| {
        let path = format!("agent/requests/{}", consent["id"].as_str().unwrap());
        let mut asked = agent.get(&path).ok()["question"].take();
        asked["caller"]["session"] = "s2".into();
        asked
    };
    assert_eq!(agent.post("agent/ask", &question(&listed[0])).ok()["Pass"]["request"], listed[0]["id"]);
    let mut again = question(&listed[3]);
    again["caller"]["call"] = "another".into();
    assert_eq!(owner.consent(&agent.file(&again))["deniedBefore"]["reason"], "Finance reads these");
}
