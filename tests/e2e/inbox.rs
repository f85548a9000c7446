//! The inbox, as an owner uses it.

use serde_json::json;

use crate::browser::{Browser, Screen};
use crate::server::{Client, Server, question};

const DESKTOP: Screen = Screen { name: "desktop", width: 1280, height: 800, is_phone: false, scheme: "light" };
const PHONE: Screen = Screen { name: "phone", width: 375, height: 740, is_phone: true, scheme: "dark" };

struct Inbox {
    browser: Browser,
    server: Server,
    agent: Client,
}

fn card(id: &str, part: &str) -> String {
    format!("[data-id='{id}'] {part}")
}

impl Inbox {
    fn on(screen: Screen) -> Self {
        let server = Server::start(&[]);
        Self { browser: Browser::open(screen), agent: server.client("agent", "build-runner"), server }
    }

    fn sign_in(&self, place: &str, token: &str) {
        self.browser.visit(&format!("{}/{place}", self.server.url));
        self.browser.wait_for("#sign-in", "Owner token");
        self.browser.fill("#token", token);
        self.browser.click("#sign-in button");
    }

    fn enter(&self, place: &str) {
        self.sign_in(place, &self.server.token("owner", "on-call"));
    }

    #[track_caller]
    fn decide(&self, id: &str, action: &str, reason: &str) {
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
fn a_replaced_request_closes_in_place_and_the_new_one_waits_to_be_shown() {
    let inbox @ Inbox { browser, server, agent } = &Inbox::on(DESKTOP);
    let first = agent.file(&question("s", &["a"]));
    inbox.enter("");
    browser.wait_for(&card(&first, ".status"), "Pending");
    let second = agent.file(&question("s", &["b"]));
    browser.wait_for(&card(&first, ".status"), "Replaced");
    assert_eq!(browser.text("article .id"), first);
    browser.wait_for("#fresh", "Show 1 new");
    browser.click("#fresh");
    assert_eq!(browser.text("article .id"), format!("{second},{first}"));

    assert!(server.command().args(["token", "revoke", "on-call"]).output().unwrap().status.success());
    browser.wait_for("#sign-in", "Owner token");
}

#[test]
fn older_requests_are_a_click_away() {
    let inbox @ Inbox { browser, agent, .. } = &Inbox::on(DESKTOP);
    let ids: Vec<_> = (0..101).map(|number| agent.file(&question(&number.to_string(), &["a"]))).collect();
    inbox.enter("");
    browser.wait_for("#more", "older");
    assert_eq!(browser.text(&card(&ids[0], "")), "");
    browser.click("#more");
    browser.wait_for(&card(&ids[0], ".status"), "Pending");
}
