//! The inbox, when its server or its sign-in fails.

use rustix::process::{Pid, Signal, kill_process};

use crate::inbox::{DESKTOP, Inbox, PHONE, card};
use crate::scratch::succeed;
use crate::server::question;

/// An inbox that shows one pending request, and that request's id.
fn showing_one() -> (Inbox, String) {
    let inbox = Inbox::on(DESKTOP);
    let id = inbox.agent.file(&question("s", &["a"]));
    inbox.enter("");
    inbox.browser.wait_for(&card(&id, ".status"), "Pending");
    (inbox, id)
}

/// Keeps the page from hearing any news, as between two polls.
fn between_polls(inbox: &Inbox) {
    let quiet = "(fetch => (url, options) => options.method ? fetch(url, options) : new Promise(() => {}))(fetch)";
    inbox.browser.evaluate(&format!("void (window.fetch = {quiet})"));
}

#[test]
fn a_hung_server_is_reported_and_the_errors_go_when_it_is_back() {
    let (inbox, id) = &showing_one();
    let signal = |signal| kill_process(Pid::from_child(&inbox.server.process), signal).unwrap();
    signal(Signal::STOP);
    inbox.decide(id, "grant", "Looks right");
    inbox.browser.wait_for(&card(id, ".problem"), "may not have been saved");
    inbox.browser.wait_for("#trouble", "did not answer within 8 seconds");
    inbox.browser.look("hung");
    assert_eq!(inbox.browser.property(".reason", "value"), "Looks right");
    signal(Signal::CONT);
    inbox.browser.wait_until_gone(".problem");
}

#[test]
fn signing_out_needs_no_server() {
    let (mut inbox, _) = showing_one();
    inbox.server.kill();
    inbox.browser.click("#sign-out");
    inbox.browser.wait_for("#trouble", "This browser is signed out");
    inbox.server.restart(&[]);
    inbox.browser.visit(&format!("{}/?again", inbox.server.url));
    inbox.browser.wait_for("#sign-in", "Owner token");
}

#[test]
fn a_decision_with_a_revoked_token_says_that_nothing_was_saved() {
    let (inbox, id) = &showing_one();
    between_polls(inbox);
    succeed(inbox.server.command().args(["token", "revoke", "on-call"]));
    inbox.decide(id, "grant", "Looks right");
    inbox.browser.wait_for("#trouble", "Nothing was saved");
    inbox.browser.wait_for("#sign-in", "Owner token");
    inbox.browser.look("revoked");
    assert_eq!(inbox.agent.consent(id)["status"], "pending");
}

#[test]
fn a_revoked_token_is_signed_out_and_told_why() {
    let (inbox, _) = &showing_one();
    succeed(inbox.server.command().args(["token", "revoke", "on-call"]));
    inbox.browser.wait_for("#sign-in", "Owner token");
    inbox.browser.wait_for("#trouble", "its token was revoked");
}

#[test]
fn an_error_uses_the_words_of_the_badges() {
    let (inbox, id) = &showing_one();
    between_polls(inbox);
    inbox.server.client("owner", "colleague").decide(id, "grant").ok();
    inbox.decide(id, "grant", "Me too");
    inbox.browser.wait_for(&card(id, ".problem"), "The request is already granted. Nothing was saved.");
}

#[test]
fn a_page_of_a_proxys_own_is_not_taken_for_an_answer() {
    let (inbox, id) = &showing_one();
    inbox.browser.evaluate("void (window.fetch = async () => new Response('<html>Sign in to the network'))");
    inbox.decide(id, "grant", "Looks right");
    inbox.browser.wait_for(&card(id, ".problem"), "answered in its place (HTTP 200)");
    assert_eq!(inbox.browser.text(".status"), "Pending");
}

#[test]
fn news_and_errors_stay_in_view_on_a_phone_that_has_scrolled() {
    let mut inbox = Inbox::on(PHONE);
    for session in ["a", "b", "c", "d"] {
        inbox.agent.file(&question(session, &[session]));
    }
    inbox.enter("");
    inbox.browser.wait_for("#count", "4");
    inbox.browser.evaluate("scrollTo(0, 900)");
    inbox.agent.file(&question("new", &["new"]));
    inbox.browser.wait_for("#fresh", "Show 1 new");
    inbox.server.kill();
    inbox.browser.wait_for("#trouble", "cannot be reached");
    assert_eq!(inbox.browser.evaluate("scrollY"), 900);
    assert!(inbox.browser.is_in_view("#fresh") && inbox.browser.is_in_view("#trouble"));
    inbox.browser.look("scrolled");
}
