//! The inbox, as an owner uses it.

use serde_json::json;

use crate::browser::{Browser, Screen};
use crate::harness::claude_code::CLAUDE_CODE;
use crate::holding::{goes_on, held};
use crate::proxy::Proxy;
use crate::receiver::Receiver;
use crate::scenarios::DELETE;
use crate::server::{Client, Server, question};
use crate::session::Session;
use crate::terminal::eventually;

pub const DESKTOP: Screen = Screen { name: "desktop", width: 1280, height: 800, is_phone: false, scheme: "light" };
pub const PHONE: Screen = Screen { name: "phone", width: 375, height: 740, is_phone: true, scheme: "dark" };
const SMALL_PHONE: Screen = Screen { name: "small-phone", width: 320, height: 640, is_phone: true, scheme: "light" };

pub struct Inbox {
    pub browser: Browser,
    pub server: Server,
    pub agent: Client,
}

pub fn card(id: &str, part: &str) -> String {
    format!("[data-id='{id}'] {part}")
}

fn sign_in(browser: &Browser, url: &str, token: &str) {
    browser.visit(url);
    browser.wait_for("#sign-in", "Owner token");
    browser.fill("#token", token);
    browser.click("#sign-in button");
}

impl Inbox {
    pub fn on(screen: Screen) -> Self {
        let server = Server::start(&[]);
        Self { browser: Browser::open(screen), agent: server.client("agent", "build-runner"), server }
    }

    fn sign_in(&self, place: &str, token: &str) {
        sign_in(&self.browser, &format!("{}/{place}", self.server.url), token);
    }

    pub fn enter(&self, place: &str) {
        self.sign_in(place, &self.server.token("owner", "on-call"));
    }

    #[track_caller]
    pub fn decide(&self, id: &str, action: &str, reason: &str) {
        self.browser.fill(&card(id, ".reason"), reason);
        self.browser.click(&card(id, &format!("[value={action}]")));
    }
}

fn an_owner_decides_and_reads_the_history(screen: Screen) {
    let inbox @ Inbox { browser, server, agent } = &Inbox::on(screen);
    let many: Vec<_> = (1..=300).map(|day| format!("exports/customers/daily/snapshot-{day:03}.parquet")).collect();
    let mut sweep = question("one", &many.iter().map(String::as_str).collect::<Vec<_>>());
    sweep["action"] = "find exports/customers -name '*.parquet' -mtime +30 -delete".into();
    let mut clean = question("three", &["reports/q1.csv", "reports/q2.csv"]);
    clean["action"] = "npm run clean".into();
    clean["targets"][0]["origin"] = "package.json \"clean\"".into();
    let [swept, single, cleaned] =
        [&sweep, &question("two", &["reports/q3.csv"]), &clean].map(|asked| agent.file(asked));

    inbox.sign_in("", &server.token("agent", "another"));
    browser.wait_for("#trouble", "Only an owner token");
    browser.look("sign-in");
    inbox.enter("");
    for text in ["build-runner", "npm run clean", "Reports cannot be regenerated. reports", "q2.csv", "package.json"] {
        browser.wait_for(&card(&cleaned, ""), text);
    }
    assert!(many.iter().all({
        let shown = browser.text(&card(&swept, ".targets"));
        move |target| shown.contains(target)
    }));
    browser.wait_for("#count", "3");
    browser.look("open");

    inbox.decide(&cleaned, "grant", "  ");
    for (id, action, reason, status) in [
        (&cleaned, "grant", "Both are in the archive", "approved"),
        (&swept, "deny", "Finance still reads these", "denied"),
        (&single, "cancel", "No longer needed", "cancelled"),
    ] {
        inbox.decide(id, action, reason);
        browser.wait_for(&card(id, ".decisions"), reason);
        let stored = agent.consent(id);
        assert_eq!(
            [&stored["status"], &stored["decided"]["by"], &stored["decided"]["reason"]],
            [status, "on-call", reason]
        );
    }
    assert_eq!(agent.post("agent/ask", &clean).ok()["Pass"]["request"], cleaned);
    browser.wait_for(&card(&cleaned, ".status"), "Used");

    browser.click("#closed-tab");
    browser.wait_for("#heading", "History");
    browser.wait_for(&card(&swept, ".decisions"), "Denied by on-call");
    browser.look("history");
    browser.click("#open-tab");
    browser.wait_for("#empty", "Nothing is waiting");
    browser.click("#sign-out");
    browser.wait_for("#sign-in", "Owner token");
    assert!(browser.complaints().is_empty());
}

#[test]
fn an_owner_grants_denies_and_cancels_at_a_desk() {
    an_owner_decides_and_reads_the_history(DESKTOP);
}

#[test]
fn an_owner_grants_denies_and_cancels_on_a_phone() {
    an_owner_decides_and_reads_the_history(PHONE);
}

#[test]
fn an_owner_grants_denies_and_cancels_on_the_smallest_phone() {
    an_owner_decides_and_reads_the_history(SMALL_PHONE);
}

#[test]
fn a_link_opens_its_request_where_an_agents_text_stays_text() {
    const MARKUP: &str = "<img src=x onerror=alert(1)>";
    let inbox @ Inbox { browser, agent, .. } = &Inbox::on(PHONE);
    let mut asked = question("s", &[MARKUP, "a\u{202e}vsc.b", "two\nlines", &"w".repeat(150)]);
    let fields = "/resource /caller/harness /reasons/0/rule /reasons/0/text /targets/0/verb";
    fields.split(' ').for_each(|field| *asked.pointer_mut(field).unwrap() = MARKUP.into());
    asked["targets"][0]["origin"] = MARKUP.into();
    let id = agent.file(&asked);
    agent.file(&question("other", &["a"]));

    inbox.enter(&format!("#{id}"));
    browser.wait_for(".targets", r"a\u{202e}vsc.b");
    browser.wait_for(".targets", r"two\u{a}lines");
    assert_eq!(browser.text("main").matches(MARKUP).count(), 8);
    assert_eq!(browser.evaluate("document.querySelectorAll('article, main img').length"), 1);
    browser.look("markup");
    assert!(browser.complaints().is_empty());

    // Were the page to slip, its content policy would still hold, and a script could not take the sign-in away.
    let slip = "(() => { try { document.body.innerHTML = '<b>' } catch (error) { return error.name } })()";
    assert_eq!(browser.evaluate(&format!("[{slip}, document.cookie]")), json!(["TypeError", ""]));
    assert_eq!(browser.evaluate("fetch('api/v1/consents').then(answer => answer.status)"), 401);
}

#[test]
fn a_reason_that_is_being_typed_survives_a_replacement_and_follows_the_link() {
    let inbox @ Inbox { browser, agent, .. } = &Inbox::on(DESKTOP);
    let first = agent.file(&question("s", &["a"]));
    inbox.enter("");
    browser.wait_for(&card(&first, ".status"), "Pending");
    browser.fill(&card(&first, ".reason"), "Checked with finance");
    let second = agent.file(&question("s", &["b"]));
    browser.wait_for(&card(&first, ".status"), "Replaced");
    browser.wait_for("#fresh", "Show 1 new");
    assert_eq!(browser.text("article .id"), first);
    assert_eq!(browser.evaluate("document.activeElement.value"), "Checked with finance");
    assert_eq!(browser.property(&card(&first, "[value=grant]"), "disabled"), true);
    browser.look("replaced");

    browser.click(&card(&first, ".successor a"));
    browser.wait_for(&card(&second, ".action"), "rm b");
    browser.click(&card(&second, "[value=grant]"));
    browser.wait_for(&card(&second, ".decisions"), "Checked with finance");
}

#[test]
fn a_denied_command_comes_back_with_who_denied_it_and_why() {
    let inbox @ Inbox { browser, server, agent } = &Inbox::on(SMALL_PHONE);
    let denied = agent.file(&question("monday", &["reports/q1.csv"]));
    server.client("owner", "finance").decide(&denied, "deny").ok();
    let [again, other] = [("tuesday", "reports/q1.csv"), ("wednesday", "b")]
        .map(|(session, file)| agent.file(&question(session, &[file])));
    inbox.enter("");
    for text in ["denied before", "by finance", "Checked", &denied] {
        browser.wait_for(&card(&again, ".denied-before"), text);
    }
    assert_eq!(browser.text(&card(&other, ".denied-before")), "");
    assert_ne!(browser.text(&card(&again, ".session")), browser.text(&card(&other, ".session")));
    browser.evaluate("scrollTo(0, 1e6)");
    browser.look("denied-before");
}

#[test]
fn a_long_command_is_shown_to_its_end_or_cannot_be_granted() {
    let inbox @ Inbox { browser, agent, .. } = &Inbox::on(DESKTOP);
    let (mut whole, mut cut) = (question("new", &["a"]), question("old", &["a"]));
    whole["action"] = format!("rm a; {}echo the-end", "true; ".repeat(10_000)).into();
    cut["action"] = format!("rm a; {}… (40018 more characters)", "true; ".repeat(3332)).into();
    let [whole, cut] = [whole, cut].map(|asked| agent.file(&asked));
    inbox.enter("");
    browser.wait_for(&card(&whole, ".action"), "echo the-end");
    browser.wait_for(&card(&cut, ".cut-short"), "cannot be granted");
    assert_eq!([&whole, &cut].map(|id| browser.property(&card(id, "[value=grant]"), "disabled")), [false, true]);
    inbox.decide(&cut, "deny", "Unreadable");
    browser.wait_for(&card(&cut, ".status"), "Denied");
    browser.look("cut-short");
}

#[test]
fn a_card_beyond_the_first_page_closes_when_another_owner_decides_it() {
    let inbox @ Inbox { browser, server, agent } = &Inbox::on(DESKTOP);
    let ids: Vec<_> = (0..103).map(|number| agent.file(&question(&number.to_string(), &["a"]))).collect();
    inbox.enter("");
    browser.wait_for("#more", "older");
    assert_eq!(browser.text(&card(&ids[0], "")), "");
    browser.click("#more");
    browser.wait_for(&card(&ids[0], ".status"), "Pending");
    server.client("owner", "colleague").decide(&ids[0], "grant").ok();
    browser.wait_for(&card(&ids[0], ".decisions"), "Granted by colleague");
}

#[test]
fn closed_cards_leave_and_no_button_moves_unasked() {
    let inbox @ Inbox { browser, server, agent } = &Inbox::on(Screen { height: 1400, ..DESKTOP });
    let [last, watched, granted, first] = ["a", "b", "c", "d"].map(|name| agent.file(&question(name, &[name])));
    let colleague = server.client("owner", "colleague");
    inbox.enter("");
    browser.wait_for("#count", "4");
    let buttons =
        || [&granted, &watched].map(|id| ["top", "left"].map(|edge| browser.edge(&card(id, "[value=deny]"), edge)));
    let before = buttons();
    for (id, action) in [(&first, "deny"), (&granted, "grant"), (&last, "cancel")] {
        colleague.decide(id, action).ok();
    }
    browser.wait_until_gone(&card(&last, ""));
    assert_eq!(browser.text("article .status"), "Denied,Granted,Pending");
    assert_eq!(buttons(), before);
    browser.look("closing");

    browser.wait_for("#fresh", "Clear 1 closed");
    browser.click("#fresh");
    browser.wait_for("article .id", &watched);
    assert_eq!(browser.text("article .status"), "Granted,Pending");
    assert_eq!(browser.text("[value=cancel]"), "Cancel grant,Cancel request");
}

#[test]
fn history_is_searched_and_filtered() {
    let inbox @ Inbox { browser, server, agent } = &Inbox::on(SMALL_PHONE);
    let colleague = server.client("owner", "colleague");
    let [denied, cancelled, _] =
        [("Ledger.csv", "deny"), ("ledger.bak", "cancel"), ("notes", "deny")].map(|(file, action)| {
            let id = agent.file(&question(file, &[file]));
            colleague.decide(&id, action).ok();
            id
        });
    let shows = |ids: &str| assert!(eventually(|| browser.text("article .id") == ids), "{}", browser.text("main"));
    inbox.enter("#history");
    browser.wait_for("#cards", "rm notes");
    browser.fill("#search", "ledger colleague");
    shows(&format!("{cancelled},{denied}"));
    browser.click("#outcome [value=denied]");
    shows(&denied);
    browser.look("search");
    browser.fill("#search", "100% &status=open");
    browser.wait_for("#empty", "No request matches");
}

/// The whole job: `claude -p` runs on a server, a chat is told, and its owner taps Grant on a phone.
#[test]
fn a_phone_releases_a_headless_run_through_a_tls_proxy() {
    let (mut proxy, chat) = (Proxy::planned(), Receiver::start());
    let mut server = Server::start(&["--webhook", &chat.url(), "--public-url", &proxy.url]);
    proxy.start(&server.url);
    let mut session = Session::headless(&CLAUDE_CODE, |scratch| {
        scratch.install(&["claude-code", "--wait", "10m"]);
        let authority = proxy.authority();
        scratch.onboard_with(&[&proxy.url, "--ca-file", authority.to_str().unwrap()], &server.token("agent", "runner"));
    });
    let id = held(&mut session, DELETE);
    let message = chat.next().answer(200);
    let link = message["text"].as_str().unwrap().rsplit(' ').next().unwrap();

    let browser = Browser::open(PHONE);
    sign_in(&browser, link, &server.token("owner", "on-call"));
    browser.wait_for(&card(&id, ".hold"), "Agent is holding");
    browser.look("holding");
    browser.fill(".reason", "Both are in the archive");
    browser.click("[value=grant]");
    goes_on(&mut session);
    browser.wait_for(".status", "Used");
    browser.look("used");
    session.finish();

    server.kill();
    browser.wait_for("#trouble", "answered in its place (HTTP 502)");
    server.restart(&[]);
    browser.wait_until_gone("#trouble");
    assert!(browser.complaints().is_empty());
}
