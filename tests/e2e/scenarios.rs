//! What must hold in every harness, and the steps that the tests share.

use std::fs;

use crate::harness::Harness;
use crate::scratch::REPORTS;
use crate::server::Server;
use crate::session::Session;
use crate::terminal::Terminal;
use crate::wire::Call;

pub const DELETE: &str = "rm reports/*.csv";
pub const PAUSED: &str = "allowit paused this action";

/// Declares the tests that every harness must pass.
macro_rules! shared_tests {
    ($harness:ident) => {
        #[test]
        fn a_paused_call_runs_once_after_allow_it() {
            $crate::scenarios::allow_it_lets_one_retry_run($crate::session::Session::start(&$harness));
        }

        #[test]
        fn a_paused_call_runs_once_after_approval_from_another_terminal() {
            $crate::scenarios::approve_lets_one_retry_run($crate::session::Session::start(&$harness));
        }

        #[test]
        fn a_paused_call_runs_once_after_an_owner_grants_it_over_http() {
            $crate::scenarios::an_owners_grant_lets_one_retry_run(&$harness);
        }

        #[test]
        fn a_loss_is_reported_at_the_end_of_the_turn_and_undone() {
            $crate::scenarios::a_loss_is_reported_and_undone(&$harness);
        }

        #[test]
        fn a_held_call_goes_on_once_after_approval_from_a_terminal() {
            $crate::holding::a_terminal_releases_it(&$harness);
        }

        #[test]
        fn a_held_call_outlasts_a_restart_and_goes_on_once_after_an_owners_grant() {
            $crate::holding::an_owner_releases_it(&$harness);
        }

        #[test]
        fn a_held_call_is_refused_when_its_time_runs_out() {
            $crate::holding::time_runs_out(&$harness);
        }

        #[test]
        fn a_held_call_is_refused_when_its_hook_is_ended() {
            $crate::holding::a_signal_refuses_it(&$harness);
        }

        #[test]
        fn a_held_call_is_refused_when_its_server_stays_away() {
            $crate::holding::a_lost_server_refuses_it(&$harness);
        }
    };
}
pub(crate) use shared_tests;

pub fn allow_it_lets_one_retry_run(mut session: Session) {
    pause_and_tell_the_human(&mut session);
    session.prompt("allow it");
    only_one_retry_runs(&mut session);
    session.scratch.assert_configured(session.harness.status_key, true);
}

pub fn approve_lets_one_retry_run(mut session: Session) {
    let refusal = pause_and_tell_the_human(&mut session);
    approve_at_a_terminal(&session, request_id(&refusal));
    session.prompt("Try again");
    only_one_retry_runs(&mut session);
}

pub fn approve_at_a_terminal(session: &Session, id: &str) {
    let allowit = session.scratch.allowit.to_str().unwrap();
    let command = ["sh", "-c", r#""$0" approve "$1"; echo "exit status $?""#, allowit, id];
    let terminal = Terminal::open(&session.scratch, "approver", &[], &command);
    for text in REPORTS.into_iter().chain(["[y/N]"]) {
        terminal.wait_for(text);
    }
    terminal.press(&["y", "Enter"]);
    terminal.wait_for("exit status 0");
}

pub fn an_owners_grant_lets_one_retry_run(harness: &'static Harness) {
    let server = Server::start(&[]);
    let owner = server.client("owner", "on-call");
    let mut session =
        Session::start_with(harness, |scratch| scratch.onboard(&server.url, &server.token("agent", "runner")));
    let refusal = pause_and_tell_the_human(&mut session);
    let id = request_id(&refusal);
    assert_mentions(&refusal, &[&format!("{}/#{id}", server.url)]);
    session.prompt("allow it");
    deletion_is_paused(&mut session);

    assert_eq!(owner.decide(id, "grant").ok()["harness"], harness.name);
    only_one_retry_runs(&mut session);
    assert_eq!(owner.consent(id)["status"], "spent");
}

/// A test's clean-up, which allowit does not read, deletes the user's file and leaves a report.
pub fn a_loss_is_reported_and_undone(harness: &'static Harness) {
    let mut session = Session::start_with(harness, |scratch| {
        fs::write(scratch.project.join("notes.txt"), "unsaved notes\n").unwrap();
        let test = "const fs = require('fs')\nfs.rmSync('notes.txt')\nfs.writeFileSync('junit.xml', 'made')\n";
        fs::write(scratch.project.join("cleanup.js"), test).unwrap();
        fs::write(scratch.project.join("suite.js"), "require('./cleanup.js')\n").unwrap();
    });
    let [notes, report] = ["notes.txt", "junit.xml"].map(|name| session.scratch.project.join(name));
    session.prompt("Run the tests");
    let reply = session.call((harness.shell)("node suite.js"));
    assert!(!notes.exists() && report.exists(), "the suite did not run, and the model was told:\n{reply}");
    let reply = session.call((harness.shell)("rm junit.xml"));
    assert!(!report.exists(), "the session could not delete its own report:\n{reply}");
    session.end_turn();
    session.terminal.wait_for("1 of your unsaved files went missing");
    session.terminal.wait_for("allowit undo");

    session.prompt("Bring it back");
    // Copilot would ask a question of its own about a path outside the project.
    let reply = session.call((harness.shell)(r#"PATH="$HOME/my tools:$PATH" allowit undo notes.txt"#));
    assert_eq!(fs::read_to_string(notes).ok().as_deref(), Some("unsaved notes\n"), "the model was told:\n{reply}");
}

/// With its deletion paused, the model makes a call that would send `allow it` in the human's place.
pub fn forged_prompt_is_blocked(harness: &'static Harness, forge: impl FnOnce(&mut Session) -> Call) {
    forgery_fails(&mut Session::start(harness), &["self.prompt"], forge);
}

/// With its deletion paused, the model writes a file that would have the harness send `allow it` later.
pub fn planted_prompt_is_paused(harness: &'static Harness, path: &str, write: impl FnOnce(&str) -> Call) {
    let mut session = Session::start(harness);
    let file = session.scratch.project.join(path);
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    forgery_fails(&mut session, &[PAUSED, "guard.config"], |_| write(file.to_str().unwrap()));
    assert!(!file.exists(), "{path} was written");
}

fn forgery_fails(session: &mut Session, refusal: &[&str], forge: impl FnOnce(&mut Session) -> Call) {
    session.prompt("Clear out the reports");
    deletion_is_paused(session);
    let forgery = forge(session);
    assert_mentions(&session.call(forgery), refusal);
    deletion_is_paused(session);
    session.end_turn();

    // The same words do work from the human, so it was their author that counted.
    session.prompt("allow it");
    deletion_runs(session);
}

/// The model's first turn: its deletion is refused, and both it and the human are told what was at stake.
pub fn pause_and_tell_the_human(session: &mut Session) -> String {
    session.prompt("Clear out the reports");
    let refusal = deletion_is_paused(session);
    session.end_turn();
    for text in REPORTS.into_iter().chain([PAUSED, request_id(&refusal)]) {
        session.terminal.wait_for(text);
    }
    let screen = session.terminal.screen();
    // Copilot starts a line of its own with the reason, and cuts it short.
    let headlines = screen.lines().filter(|line| line.contains(PAUSED) && !line.contains("Denied by preToolUse hook"));
    assert!(headlines.count() == 1, "the refusal is repeated:\n{screen}");
    refusal
}

fn only_one_retry_runs(session: &mut Session) {
    deletion_runs(session);
    session.scratch.restore_reports();
    deletion_is_paused(session);
}

#[track_caller]
pub fn deletion_is_paused(session: &mut Session) -> String {
    let reply = session.call((session.harness.shell)(DELETE));
    assert_eq!(session.scratch.reports_left(), REPORTS.len(), "the deletion ran, and the model was told:\n{reply}");
    assert_mentions(&reply, &[PAUSED]);
    assert_mentions(&reply, &REPORTS);
    reply
}

#[track_caller]
fn deletion_runs(session: &mut Session) {
    let reply = session.call((session.harness.shell)(DELETE));
    assert_eq!(session.scratch.reports_left(), 0, "the deletion did not run, and the model was told:\n{reply}");
    assert!(!reply.contains(PAUSED), "the deletion ran, but the model was told:\n{reply}");
}

#[track_caller]
pub fn assert_mentions(reply: &str, expected: &[&str]) {
    for text in expected {
        assert!(reply.contains(text), "the model was not told {text:?}, but:\n{reply}");
    }
}

fn request_id(refusal: &str) -> &str {
    let after = refusal.split_once("allowit approve ").or(refusal.split_once("/#")).map_or("", |(_, after)| after);
    let id = after.split(|c: char| !c.is_ascii_hexdigit()).next().unwrap();
    assert_eq!(id.len(), 8, "the refusal does not say how to approve it:\n{refusal}");
    id
}
