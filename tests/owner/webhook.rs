//! The webhook, against a receiver that works, is slow, is down or fails.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;

use serde_json::json;

use crate::receiver::{Receiver, SECRET};
use crate::server::{self, Client, Server, question};
use crate::world::Reply;

const INBOX: &str = "https://allowit.example.com";

fn posting_to(url: &str, more: &[&str]) -> (Server, Client) {
    let server = Server::start(&[&["--webhook", url, "--public-url", INBOX], more].concat());
    let agent = server.client("agent", "runner");
    (server, agent)
}

/// Reads the server's log up to a line with `text`. No line may give the URL away.
#[track_caller]
fn logs(server: &mut Server, text: &str) {
    let lines = BufReader::with_capacity(1, server.process.stderr.as_mut().unwrap()).lines().map(Result::unwrap);
    assert!(lines.inspect(|line| assert!(!line.contains(SECRET), "{line}")).any(|line| line.contains(text)));
}

#[test]
fn each_new_request_is_posted_once_and_without_its_command() {
    let chat = Receiver::start();
    let (_server, agent) = posting_to(&chat.url(), &[]);
    let id = agent.file(&question("s", &["reports/q1.csv"]));
    let link = format!("{INBOX}/#{id}");
    let expected = json!({
        "text": format!("allowit: codex in app needs approval for request {id} (reports): {link}"),
        "request": {"id": id, "rules": ["reports"], "project": "app", "harness": "codex", "link": link},
    });
    assert_eq!(chat.next().answer(200), expected);
    agent.file(&question("s", &["reports/q1.csv"]));
    let next = agent.file(&question("s", &["b"]));
    assert_eq!(chat.next().answer(200)["request"]["id"], next);
}

#[test]
fn an_agents_text_can_neither_mention_nor_link() {
    const MARKUP: &str = "` <!channel> @here\n<https://a.example|Grant> www.a.example";
    let chat = Receiver::start();
    let (_server, agent) = posting_to(&chat.url(), &["--webhook-details"]);
    let mut asked = question("s", &["a"]);
    (asked["project"], asked["summary"]) = (MARKUP.into(), format!("rm -r drafts {MARKUP}").into());
    (asked["caller"]["harness"], asked["reasons"][0]["rule"]) = (MARKUP.into(), MARKUP.into());
    agent.file(&asked);
    let posted = chat.next().answer(200);
    let text = posted["text"].as_str().unwrap();
    assert!(text.contains("`rm -r drafts") && text.matches("&lt;!channel&gt;").count() == 4, "{text}");
    assert_eq!(["`", "://", "\n"].map(|part| text.matches(part).count()), [2, 1, 0], "{text}");
    for markup in ["<", ">", "@here", "a.example"] {
        assert!(!posted.to_string().contains(markup), "{posted}");
    }
}

#[test]
fn a_slow_receiver_holds_up_neither_filing_nor_other_posts_and_is_tried_again() {
    let chat = Receiver::start();
    let (mut server, agent) = posting_to(&chat.url(), &[]);
    let first = agent.file(&question("one", &["a"]));
    let _unanswered = chat.next();
    let second = agent.file(&question("two", &["a"]));
    assert_eq!(chat.next().answer(200)["request"]["id"], second);
    logs(&mut server, "did not answer");
    assert_eq!(chat.next().answer(200)["request"]["id"], first);
}

#[test]
fn a_receiver_that_was_down_is_told_when_it_is_back() {
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    let (mut server, agent) = posting_to(&format!("http://{address}/{SECRET}"), &[]);
    let id = agent.file(&question("s", &["a"]));
    logs(&mut server, "cannot be reached");
    assert_eq!(Receiver::at(&address).next().answer(200)["request"]["id"], id);
}

#[test]
fn a_failure_is_tried_again_unless_it_is_final() {
    let chat = Receiver::start();
    let (mut server, agent) = posting_to(&chat.url(), &[]);
    let id = agent.file(&question("s", &["a"]));
    for status in [500, 429, 404] {
        assert_eq!(chat.next().answer(status)["request"]["id"], id);
    }
    logs(&mut server, &format!("was not told of request {id}: it answered 404"));
}

#[test]
fn a_wrong_setting_stops_the_server_without_showing_the_url() {
    let data = tempfile::tempdir().unwrap();
    for (url, options, complaint) in [
        (format!("https://chat.example/{SECRET}"), &[][..], "needs --public-url"),
        (format!("http://chat.example/{SECRET}"), &["--public-url", INBOX], "https://"),
        (format!("not a url {SECRET}"), &["--public-url", INBOX], "https://"),
        (format!("https://chat.example/{SECRET}"), &["--help"], "--webhook-details"),
        (String::new(), &["--webhook-details"], "needs --webhook"),
    ] {
        let mut serve = server::command(data.path().into());
        let reply = Reply::of(serve.arg("serve").args(options).env("ALLOWIT_WEBHOOK", url), "");
        assert!(!format!("{:?}", reply.says(complaint)).contains(SECRET), "{reply:?}");
    }
}
