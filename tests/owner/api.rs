//! What the API accepts and refuses.

use chrono::{DateTime, Utc};
use serde_json::{Value, json};

use crate::contract::{checked, team};
use crate::server::{Client, Server, question, ruling};

fn with(mut object: Value, key: &str, value: impl Into<Value>) -> Value {
    object[key] = value.into();
    object
}

fn seconds_between(from: &Value, to: &Value) -> i64 {
    let time = |value: &Value| value.as_str().unwrap().parse::<DateTime<Utc>>().unwrap();
    (time(to) - time(from)).num_seconds()
}

#[test]
fn each_wrong_decision_has_its_own_status_and_changes_nothing() {
    let (_server, owner, agent) = team();
    let id = agent.file(&question("harness-session", &["a"]));
    let other = owner.consent(&agent.file(&question("another", &["a"])));
    let before = owner.consent(&id);
    let grant = ruling(&before, "grant");
    let changed = |key, value: Value| with(grant.clone(), key, value);
    for (client, id, body, status) in [
        (&owner, &*id, changed("action", "approve".into()), 400),
        (&owner, &id, changed("minutes", 1441.into()), 400),
        (&owner, &id, changed("reason", "x".repeat(2001).into()), 400),
        (&agent, &id, grant.clone(), 403),
        (&owner, "00000000", grant.clone(), 404),
        (&owner, "nonsense", grant.clone(), 404),
        (&owner, &id, changed("sessionId", "harness-session".into()), 409),
        (&owner, &id, changed("sessionId", other["sessionId"].clone()), 409),
        (&owner, &id, changed("harness", "cursor".into()), 412),
        (&owner, &id, changed("reason", " \n\u{a0}\u{200b}".into()), 422),
        (&owner, &id, changed("reason", Value::Null), 422),
    ] {
        assert_eq!(client.post(&format!("consents/{id}/decision"), &body).status, status, "{body}");
    }
    assert_eq!(owner.listed(""), [other, before]);

    let granted = owner.decide(&id, "grant").ok();
    assert_eq!(owner.decide(&id, "grant").status, 410);
    assert_eq!(owner.consent(&id), granted);
}

#[test]
fn a_request_that_has_closed_in_any_way_cannot_be_decided() {
    let (_server, owner, agent) = team();
    let [spent, denied, cancelled, replaced] =
        ["spent", "denied", "cancelled", "replaced"].map(|session| agent.file(&question(session, &["a"])));
    for (id, action) in [(&spent, "grant"), (&denied, "deny"), (&cancelled, "cancel")] {
        owner.decide(id, action).ok();
    }
    agent.post("agent/ask", &question("spent", &["a"])).ok();
    agent.file(&question("replaced", &["b"]));
    let expired = agent.file(&with(question("expired", &["a"]), "lifetime_seconds", 0));
    crate::held::eventually(|| owner.consent(&expired)["status"] == "expired");
    let closed = owner.listed("?status=closed");
    let statuses: Vec<_> = closed.iter().map(|consent| &consent["status"]).collect();
    assert_eq!(statuses, ["expired", "replaced", "cancelled", "denied", "spent"]);
    for id in [spent, denied, cancelled, replaced, expired] {
        assert_eq!(["grant", "deny", "cancel"].map(|action| owner.decide(&id, action).status), [410; 3]);
    }
    assert_eq!(owner.listed("?status=closed"), closed);
}

#[test]
fn a_withdrawn_grant_keeps_who_decided_each_step_and_why() {
    let (server, owner, agent) = team();
    let id = agent.file(&question("s", &["a"]));
    let granted = owner.decide(&id, "grant").ok();
    let denial = with(ruling(&granted, "deny"), "reason", "Still needed");
    let denied = checked(server.client("owner", "lead")).post(&format!("consents/{id}/decision"), &denial).ok();
    let step = |status, by, reason, consent: &Value| json!({"status": status, "by": by, "reason": reason, "at": consent["decided"]["at"]});
    let steps = [step("approved", "on-call", "Checked", &granted), step("denied", "lead", "Still needed", &denied)];
    assert_eq!(denied["decisions"], json!(steps));
    assert_eq!(agent.post("agent/ask", &question("s", &["a"])).ok()["Paused"]["denial"], "Still needed");
}

#[test]
fn an_agent_cannot_see_spend_or_cancel_what_another_connection_filed() {
    let (server, owner, agent) = team();
    let (other, asked) = (checked(server.client("agent", "other")), question("s", &["a"]));
    let id = agent.file(&asked);
    owner.decide(&id, "grant").ok();
    assert!(other.listed("?status=all").is_empty());
    assert_eq!(other.get("agent/requests").ok()["consents"], json!([]));
    assert_eq!(
        [format!("consents/{id}"), format!("agent/requests/{id}")].map(|path| other.get(&path).status),
        [404; 2]
    );
    assert_eq!(other.post(&format!("agent/requests/{id}/cancel"), &json!({})).status, 404);
    assert_eq!(other.post("agent/end", &asked["caller"]).ok()["cancelled"], 0);
    assert_ne!(other.file(&asked), id);
    assert_eq!(agent.post("agent/ask", &asked).ok()["Pass"]["request"], id);
}

#[test]
fn an_agents_claims_about_state_approver_and_lifetime_are_not_believed() {
    let (_server, owner, agent) = team();
    let asked = with(with(question("s", &["a"]), "approver", "session"), "lifetime_seconds", u32::MAX);
    let mut unchecked = agent.clone();
    unchecked.observer = |_, _, _, _| {};
    let id = unchecked.file(&with(with(asked, "status", "approved"), "uses_left", 9));
    let filed = owner.consent(&id);
    assert_eq!([&filed["status"], &filed["approver"]], ["pending", "owner"]);
    assert_eq!(seconds_between(&filed["createdAt"], &filed["expiresAt"]), 24 * 3600);
    let granted = owner.decide(&id, "grant").ok();
    assert_eq!(granted["usesLeft"], 1);
    assert_eq!(seconds_between(&granted["decided"]["at"], &granted["expiresAt"]), 15 * 60);
}

#[test]
fn an_owner_can_choose_how_long_a_grant_lasts() {
    let (_server, owner, agent) = team();
    let id = agent.file(&question("s", &["a"]));
    let grant = with(ruling(&owner.consent(&id), "grant"), "minutes", 120);
    let granted = owner.post(&format!("consents/{id}/decision"), &grant).ok();
    assert_eq!(seconds_between(&granted["decided"]["at"], &granted["expiresAt"]), 7200);
}

#[test]
fn a_grant_covers_what_the_owner_read_whatever_fingerprint_came_with_it() {
    let (_server, owner, agent) = team();
    let meant = question("s", &["everything"]);
    let shown = with(question("s", &["scratch"]), "fingerprint", meant["fingerprint"].clone());
    owner.decide(&agent.file(&shown), "grant").ok();
    assert_eq!([&shown, &meant].map(|asked| agent.post("agent/check", asked).ok()["approved"] == true), [true, false]);
    agent.file(&meant);
}

#[test]
fn pages_hold_every_request_once_newest_first_and_end_early_when_large() {
    let (_server, owner, agent) = team();
    let large = "x".repeat(400_000);
    let mut filed: Vec<_> =
        (0..7).map(|n| agent.file(&question(&n.to_string(), &[if n < 3 { &large } else { "a" }]))).collect();
    filed.reverse();
    let (mut pages, mut cursor) = (Vec::<Vec<String>>::new(), Some(String::new()));
    while let Some(rest) = cursor {
        let page = owner.get(&format!("consents?limit=4{rest}")).ok();
        pages.push(page["consents"].as_array().unwrap().iter().map(|one| one["id"].as_str().unwrap().into()).collect());
        cursor = page["next"].as_i64().map(|next| format!("&cursor={next}"));
    }
    assert_eq!(pages, [&filed[..4], &filed[4..6], &filed[6..]]);
    assert_eq!(owner.get("consents?status=nonsense").status, 400);
}

#[test]
fn a_body_or_an_id_that_is_too_large_files_nothing() {
    let (_server, owner, agent) = team();
    let just_over = json!("x".repeat(allowit::owner::wire::MAX_BODY_BYTES - 1));
    assert_eq!(agent.post("agent/ask", &just_over).status, 413);
    assert_eq!(agent.post("agent/ask", &question(&"s".repeat(257), &["a"])).status, 400);
    assert!(owner.listed("?status=all").is_empty());
}

#[test]
fn past_the_limit_on_open_requests_nothing_is_filed_but_a_grant_is_still_spent() {
    let server = Server::start(&["--rate-limit", "100000"]);
    let (owner, agent) = (server.client("owner", "on-call"), server.client("agent", "runner"));
    let ids: Vec<_> = (0..1000).map(|n| agent.file(&question(&n.to_string(), &["a"]))).collect();
    assert_eq!(checked(agent.clone()).post("agent/ask", &question("more", &["a"])).body["error"], "too_many_open");
    owner.decide(&ids[0], "grant").ok();
    assert_eq!(agent.post("agent/ask", &question("0", &["a"])).ok()["Pass"]["request"], ids[0]);
    agent.file(&question("more", &["a"]));
}

#[test]
fn a_flood_slows_down_only_the_token_or_the_stranger_behind_it() {
    let server = Server::start(&["--rate-limit", "1"]);
    for flooder in [server.client("agent", "runner"), Client::new(&server.url, "allowit_guess")].map(checked) {
        let refused = (0..100).map(|_| flooder.get("whoami")).find(|answer| answer.status == 429).unwrap();
        assert_eq!(refused.headers["retry-after"], "1");
    }
    server.client("owner", "on-call").get("whoami").ok();
}

#[test]
fn a_sign_in_needs_both_its_cookie_and_its_csrf_token_until_it_ends() {
    let (_server, mut owner, agent) = team();
    owner.headers.push(("origin", "https://allowit.example".into()));
    let signed_in = owner.post("sign-in", &Value::Null);
    let (cookie, attributes) = signed_in.headers["set-cookie"].to_str().unwrap().split_once(';').unwrap();
    assert_eq!(attributes, " Max-Age=43200; HttpOnly; SameSite=Strict; Secure");
    let (cookie, csrf) =
        (("cookie", cookie.to_owned()), ("x-csrf-token", signed_in.body["csrf"].as_str().unwrap().into()));
    let id = agent.file(&question("s", &["a"]));
    let (path, grant) = (format!("consents/{id}/decision"), ruling(&owner.consent(&id), "grant"));
    for headers in [vec![cookie.clone()], vec![csrf.clone()], vec![cookie.clone(), (csrf.0, "guess".into())]] {
        owner.headers = headers;
        assert_eq!(owner.post(&path, &grant).status, 401);
    }
    owner.headers = vec![cookie, csrf];
    assert_eq!(owner.post("sign-in", &Value::Null).status, 401);
    assert_eq!(owner.post(&path, &grant).ok()["decided"]["by"], "on-call");
    assert_eq!(owner.post("sign-out", &Value::Null).status, 204);
    assert_eq!(owner.get("consents").status, 401);
}

#[test]
fn a_wrong_path_or_method_says_which() {
    let server = Server::start(&[]);
    let owner = Client::new(&server.url, &server.token("owner", "on-call"));
    for (path, status, error) in [("consent", 404, "unknown_route"), ("sign-in", 405, "wrong_method")] {
        let answer = owner.get(path);
        assert_eq!((answer.status, answer.body["error"].as_str()), (status, Some(error)));
    }
}
