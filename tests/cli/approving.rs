use serde_json::json;

use crate::terminal::Terminal;
use crate::world::{ASK, BINARY, World};

struct App {
    totp: totp_rs::Totp,
    recovery: Vec<String>,
}

impl App {
    /// The code of this time step, or of one after it.
    fn code(&self, steps_ahead: u64) -> String {
        self.totp.generate(chrono::Utc::now().timestamp().unsigned_abs() + 30 * steps_ahead).to_string()
    }
}

fn enrol(world: &World) -> App {
    let terminal = world.at_terminal(&["authenticator", "init"]).wait_for("Code from the app");
    assert!(terminal.screen.contains('█'));
    let secret = totp_rs::Secret::try_from_base32(&terminal.screen.split_once("secret: ").unwrap().1[..32]).unwrap();
    let app = App { totp: totp_rs::Builder::new().with_secret(secret).build().unwrap(), recovery: Vec::new() };
    let terminal = terminal.answer("Code from the app", "not a code").wait_for("try again");
    let screen = terminal.answer("Code from the app", &app.code(0)).finish().exits(0).stdout.clone();
    App { recovery: screen.split_whitespace().rev().take(8).map(Into::into).collect(), ..app }
}

#[test]
fn approve_shows_everything_defaults_to_no_and_counts_uses() {
    let world = World::with_policy();
    let id = world.shell("npm run clean").request();
    world.cli(&["list"]).says(&id).says("pending").says("15 minutes").says("2 targets").says("npm run clean");
    world.at_terminal(&["approve", &id]).answer("[y/N]", "").finish().exits(1);
    world.stops("npm run clean", &id);
    world
        .confirmed(&["approve", &id, "--uses", "2"])
        .says("reports/q2.csv")
        .says("from package.json \"clean\"")
        .says("2 uses within 10 minutes");
    world.at_terminal(&["approve", &id]).finish().exits(1).says("already approved");
    assert_eq!([(); 3].map(|()| world.shell("npm run clean").is_refusal()), [false, false, true]);
    let shown = world.cli(&["show", &id, "--json"]).json();
    assert_eq!((&shown["status"], &shown["targets"]), (&json!("spent"), &json!(["reports/q1.csv", "reports/q2.csv"])));
}

#[test]
fn the_start_of_an_id_is_enough_and_a_bare_approve_offers_what_is_pending() {
    let world = World::with_policy();
    world.at_terminal(&["approve"]).finish().exits(1).says("Nothing is pending");
    let ids: Vec<_> =
        (0..17).map(|session| world.shell_with(ASK, json!({"session_id": session.to_string()})).request()).collect();
    let shared = ids.iter().find(|id| ids.iter().filter(|other| other[..1] == id[..1]).count() > 1).unwrap();
    world.cli(&["show", &shared[..1]]).exits(1).says("Give more of it");
    world.cli(&["show", &ids[0][..7]]).exits(0).says(&ids[0]);
    world.at_terminal(&["approve"]).answer("Which one?", &ids[1][..7]).answer("[y/N]", "y").finish().exits(0);
    assert!(!world.shell_with(ASK, json!({"session_id": "1"})).is_refusal());
    for id in &ids[2..] {
        world.cli(&["deny", &id[..7]]).exits(0).says(id);
    }
    world.confirmed(&["approve"]).says(&ids[0]);
}

#[test]
fn trust_can_be_taken_back() {
    let world = World::new();
    world.policy("[builtin]\n\"git.force-push\" = \"off\"");
    world.cli(&["trust", "--yes"]).exits(0);
    world.passes("git push -f");
    world.cli(&["trust", "--revoke"]).exits(0).says("no longer trusted");
    world.stops("git push -f", "not trusted");
}

#[test]
fn each_refusal_to_approve_says_what_to_do_instead() {
    let world = World::with_policy();
    let id = world.shell(ASK).request();
    for arguments in [
        &["approve", &id][..],
        &["trust"],
        &["snooze"],
        &["authorize", "ls"],
        &["mcp", "approve", "a/b"],
        &["authenticator", "init"],
    ] {
        world.cli(arguments).exits(1).says("needs an interactive terminal");
        for (variable, advice) in [("SUDO_UID", "without sudo"), ("CODEX_THREAD_ID", "a terminal of your own")] {
            let mut command = world.command(BINARY);
            command.args(arguments).env(variable, "1");
            Terminal::start(command).finish().exits(1).says(advice);
        }
    }
    world.at_terminal(&["approve", "00000000"]).finish().exits(1).says("allowit list");
}

#[test]
fn approve_approves_only_the_request_that_it_showed() {
    let world = World::with_policy();
    let terminal = world.at_terminal(&["approve", &world.shell(ASK).request()]).wait_for("[y/N]");
    world.stops("rm -r reports", "replaces");
    terminal.answer("[y/N]", "y").finish().exits(1).says("was replaced");
    world.stops("rm -r reports", "request");
}

#[test]
fn a_terminal_rule_ignores_the_phrase_and_a_denials_reason_is_passed_on() {
    let world = World::new();
    world.policy("[[rule]]\nid = \"deploy\"\naction = \"ask\"\napprover = \"terminal\"\ncommand = [\"deploy\"]");
    let id = world.stops("deploy", "cannot approve").request();
    world.say("allow it").says(&format!("allowit approve {id}"));
    world.cli(&["deny", &id, "--reason", "Not on a Friday"]).exits(0);
    world.cli(&["show", &id]).says("Not on a Friday");
    world.stops("deploy", "denied before: Not on a Friday");
    world.approved(ASK);
}

#[test]
fn a_snooze_lifts_only_built_in_asks_in_this_project() {
    let world = World::with_policy();
    let mentions = ["a", "b", "c", "d"].map(|branch| {
        world.shell(&format!("git push -f origin {branch}")).stdout.contains("allowit snooze git.force-push")
    });
    assert_eq!(mentions, [false, false, true, false]);
    world.confirmed(&["snooze", "--for", "1h"]).says("files.unsaved").says("data.cloud");
    world.really("git clone -q . ../other && git -C ../other commit -q --allow-empty -m Mine");
    for outside in [
        "rm -rf ~/Documents",
        "rm -r drafts ../Documents",
        "rm -rf \"$X\"/*",
        "git -C ../other reflog expire --all",
        "sqlite3 ~/Documents/ledger.db 'DROP TABLE a'",
        "ssh db 'redis-cli flushall'",
    ] {
        assert_eq!(world.verdict(outside), "ask", "{outside}");
    }
    assert_eq!(world.verdict("rm -r drafts"), "flag");
    assert_eq!(
        ["git push -f", ASK, "rm -rf ~", "rm -r .allowit"].map(|command| world.verdict(command)),
        ["flag", "ask", "block", "ask"]
    );
    assert!(world.shell_with("npm publish", json!({"cwd": world.home})).is_refusal());
    world.cli(&["status"]).says("Snoozed");
    world.cli(&["snooze", "--end"]).exits(0);
    assert_eq!(world.verdict("git push -f"), "ask");
}

#[test]
fn with_an_authenticator_a_code_is_needed_and_works_once() {
    let world = World::with_policy();
    let app = enrol(&world);
    let approve = |code: &str| {
        world.at_terminal(&["approve", &world.shell(ASK).request()]).answer("[y/N]", "y").answer("Code", code).finish()
    };
    for code in [&app.code(1), &app.recovery[0]] {
        approve(code).exits(0);
        world.passes(ASK);
        approve(code).exits(1).says("wrong, or has been used");
    }
    world.cli(&["authenticator", "status"]).says("7 recovery codes");
    world.cli(&["trust", "--yes"]).exits(1).says("once an authenticator is enrolled");
    world.cli(&["run", "--yes", "--", "rm", "reports/q1.csv"]).exits(77);
    world.cli(&["uninstall", "--purge"]).exits(1);
    world
        .at_terminal(&["run", "--", "rm", "reports/q1.csv"])
        .wait_for("reports/q1.csv")
        .answer("Code", &app.recovery[1])
        .finish()
        .exits(0);
    assert!(!world.app.join("reports/q1.csv").exists());
    world
        .at_terminal(&["authenticator", "remove"])
        .answer("[y/N]", "y")
        .answer("Code", &app.recovery[2])
        .finish()
        .exits(0);
    world.confirmed(&["approve", &world.shell(ASK).request()]);
}

#[test]
fn wrong_codes_are_throttled_across_processes() {
    let world = World::new();
    let app = enrol(&world);
    let replace =
        |code: &str| world.at_terminal(&["authenticator", "init"]).answer("[y/N]", "y").answer("Code", code).finish();
    for _ in 0..3 {
        replace("nonsense").exits(1).says("wrong");
    }
    replace(&app.recovery[0]).exits(1).says("Too many wrong codes");
}

#[test]
fn damaged_factor_state_never_reads_as_not_enrolled() {
    let world = World::with_policy();
    enrol(&world);
    std::fs::write(world.state().join("private/authenticator"), "").unwrap();
    for arguments in [&["approve", &world.shell(ASK).request()][..], &["trust", "--yes"], &["authenticator", "init"]] {
        world.at_terminal(arguments).finish().exits(2).says("damaged");
    }
}
