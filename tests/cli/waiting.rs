//! Holding a call for its answer, and installing hooks that do.

use std::io::{BufRead, BufReader};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::held::{Held, eventually};
use crate::world::{ASK, BINARY, Reply, World};

#[test]
fn an_approval_lets_the_held_call_go_on_and_is_spent() {
    let world = World::with_policy();
    let held = world.hold(ASK);
    let id = held.id.clone();
    world.cli(&["list"]).says("held");
    world.confirmed(&["approve", &id]).says("goes on now");
    held.goes_on();
    assert_eq!(world.status_of(&id), "spent");
    assert_ne!(world.stops(ASK, "paused").request(), id);
}

#[test]
fn what_does_not_ask_is_answered_at_once() {
    let world = World::with_policy();
    assert_eq!(Reply::from(world.start_waiting("ls", "1h")).stdout, "");
    Reply::from(world.start_waiting("allowit trust", "1h")).says("blocked");
    Reply::from(world.start_waiting(ASK, "0s")).says("allow it");
}

#[test]
fn a_denial_or_the_end_of_the_session_refuses_the_held_call() {
    let world = World::with_policy();
    let held = world.hold(ASK);
    world.cli(&["deny", &held.id, "--reason", "Archive them first"]).exits(0);
    held.refuses("denied by a terminal: Archive them first");
    let held = world.hold(ASK);
    world.say("deny it, not today");
    held.refuses("not today");
    let held = world.hold(ASK);
    world.send("claude-code", &world.event("SessionEnd", json!({"reason": "other"})));
    held.refuses("cancelled by the end of the session");
}

#[test]
fn held_requests_stand_beside_the_pending_one_and_no_phrase_approves_them() {
    let world = World::with_policy();
    let pending = world.stops("rm notes.txt", "paused").request();
    let [first, second] = [ASK, "rm reports/q1.csv"].map(|command| world.hold(command));
    world.say("allow it").says(&format!("request {pending} is approved"));
    world.say("allow it").says("cannot approve");
    assert_eq!([&first.id, &second.id].map(|id| world.status_of(id)), ["pending", "pending"]);
    world.confirmed(&["approve", &second.id]);
    second.goes_on();
    world.cli(&["deny", &first.id]);
    first.refuses("denied");
}

#[test]
fn at_the_end_of_the_time_it_is_an_ordinary_request() {
    let world = World::with_policy();
    let earlier = world.stops("rm notes.txt", "paused").request();
    let refusal = Reply::from(world.start_waiting(ASK, "1s"));
    refusal.says("Nobody decided it within 1 second").says("allow it").says(&format!("replaces request {earlier}"));
    world.say("allow it").says(&refusal.request());
    world.passes(ASK);
}

#[test]
fn a_hold_outlasts_both_the_requests_lifetime_and_the_hooks_deadline() {
    let world = World::with_policy();
    world.user_policy("[consent]\nexpires = '1s'");
    let time = allowit::hook::DEADLINE_SECONDS + 1;
    Reply::from(world.start_waiting(ASK, &format!("{time}s"))).says("Nobody decided it");
    assert_eq!(world.cli(&["list", "--all", "--json"]).json().as_array().unwrap().len(), 1);
}

#[test]
fn the_call_is_judged_again_as_things_stand_after_the_approval() {
    let world = World::with_policy();
    let held = world.hold(ASK);
    world.write("reports/q3.csv", "new");
    world.confirmed(&["approve", &held.id]);
    let again = world.held_request(ASK);
    world.cli(&["show", &again]).says("q3.csv");

    world.user_policy("[[rule]]\nid = 'frozen'\naction = 'block'\ncommand = 'rm'\nreason = 'Frozen.'");
    world.confirmed(&["approve", &again]);
    held.refuses("Frozen.");
    assert_eq!(world.status_of(&again), "approved");
}

#[test]
fn the_copy_is_of_the_file_as_it_is_when_the_call_goes_on() {
    let world = World::with_policy();
    let held = world.hold("rm notes.txt");
    world.saves("notes.txt", "written during the hold\n");
    world.confirmed(&["approve", &held.id]);
    held.goes_on();
    world.really("rm notes.txt");
    world.cli(&["undo", "notes.txt"]).exits(0);
    assert_eq!(world.read("notes.txt"), "written during the hold\n");
}

#[test]
fn one_approval_releases_one_of_several_identical_calls() {
    let world = World::with_policy();
    let calls = [(); 3].map(|()| world.start_waiting(ASK, "2m"));
    let holds = || world.cli(&["log", "--json"]).stdout.matches("held for the answer").count();
    eventually(|| holds() == 3);
    world.confirmed(&["approve", &world.held_request(ASK)]);
    eventually(|| holds() == 5);
    world.cli(&["deny", &world.held_request(ASK)]).exits(0);
    assert_eq!(calls.map(Reply::from).iter().filter(|reply| reply.is_refusal()).count(), 2);
}

/// A held hook in Gemini CLI's dialect, and the refusal that it leaves on standard error as it starts to wait.
fn held_in_gemini(world: &World, command: &str) -> (Held, Value) {
    let call = world.event("BeforeTool", json!({"tool_name": "run_shell_command", "tool_input": {"command": command}}));
    let mut process = world.start(&["hook", "gemini-cli", "--wait", "2m"], &call);
    let left = BufReader::new(process.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap();
    (Held { id: world.held_request(command), process }, serde_json::from_str(&left).unwrap())
}

#[test]
fn a_hook_that_is_signalled_refuses_and_spends_nothing() {
    let world = World::with_policy();
    for signal in [Signal::TERM, Signal::INT, Signal::HUP, Signal::QUIT, Signal::USR1, Signal::ALARM] {
        let (held, _) = held_in_gemini(&world, &format!("{ASK} # {}", signal.as_raw()));
        let id = held.id.clone();
        kill_process(Pid::from_child(&held.process), signal).unwrap();
        assert_eq!(held.refuses("was stopped").json()["decision"], "deny");
        world.send("gemini-cli", &world.event("BeforeAgent", json!({"prompt": "allow it"}))).says("cannot approve");
        assert_eq!(world.status_of(&id), "pending");
    }
}

#[test]
fn the_refusal_left_for_a_kill_is_outranked_when_the_call_goes_on() {
    let world = World::with_policy();
    let (held, left) = held_in_gemini(&world, ASK);
    assert_eq!(left["decision"], "deny");
    world.confirmed(&["approve", &held.id]);
    assert_eq!(Reply::from(held.process).json(), json!({}));
}

#[test]
fn a_hook_that_nobody_listens_to_any_more_spends_nothing() {
    let world = World::with_policy();
    let Held { id, mut process } = world.hold(ASK);
    drop(process.stdout.take());
    world.confirmed(&["approve", &id]);
    assert!(!process.wait().unwrap().success());
    assert_eq!(world.status_of(&id), "approved");
}

#[test]
fn a_hook_that_nobody_listens_to_any_more_ends_without_a_decision() {
    let world = World::with_policy();
    let Held { mut process, .. } = world.hold(ASK);
    drop(process.stdout.take());
    assert_eq!(process.wait().unwrap().code(), Some(2));
    assert!(world.held_requests(ASK).is_empty());
    world.cli(&["log"]).says("went away");
}

#[test]
fn a_harness_that_runs_anothers_hook_is_never_held() {
    let world = World::with_policy();
    let mut call = json!({"hook_event_name": "PreToolUse", "session_id": "s", "timestamp": 1, "cwd": world.app});
    (call["tool_name"], call["tool_input"]) = ("Bash".into(), json!({"command": ASK}));
    Reply::from(world.start(&["hook", "claude-code", "--wait", "1h"], &call.to_string())).says("paused");
    // The agent in VS Code, which alone sends an id.
    call["tool_use_id"] = "1".into();
    Reply::from(world.start(&["hook", "copilot", "--wait", "1h"], &call.to_string())).says("paused");
}

#[test]
fn a_projects_hook_gives_way_only_to_a_hold_that_it_can_see() {
    let world = World::with_policy();
    world.cli(&["install", "claude-code", "--wait", "2m"]).exits(0);
    let call = || world.call("Bash", json!({"command": ASK}), json!({}));
    let in_project = |call: &str| Reply::from(world.start(&["hook", "claude-code", "--project"], call));
    in_project(&call()).says("paused");

    let call = call();
    let process = world.start(&["hook", "claude-code", "--wait", "2m"], &call);
    let held = Held { id: world.held_request(ASK), process };
    assert_eq!(in_project(&call).stdout, "");
    world.say("allow it").says("cannot approve");
    world.cli(&["deny", &held.id]);
    held.refuses("denied");
}

#[test]
fn a_script_waits_and_runs_once_approved() {
    let world = World::with_policy();
    let run = |time| {
        let step = ["--action", "deploy", "--resource", "site", "--target", "eu", "--", "echo", "deployed"];
        world.start(&[&["run", "--wait", time], &step[..]].concat(), "")
    };
    let (script, id) = (run("2m"), world.held_request("deploy"));
    world.confirmed(&["approve", &id]);
    let reply = Reply::from(script);
    assert_eq!(reply.exits(0).says(&format!("allowit approve {id}")).stdout, "deployed\n");

    let script = run("2m");
    world.cli(&["deny", &world.held_request("deploy"), "--reason", "Not on a Friday"]);
    assert_eq!(Reply::from(script).exits(77).says("Not on a Friday").stdout, "");
    assert_eq!(Reply::from(run("1s")).exits(77).says("Nobody decided it").stdout, "");
}

#[test]
fn a_headless_refusal_offers_waiting_in_place_of_a_reply() {
    let world = World::with_policy();
    let refusal = |entry| {
        let mut hook = world.command(BINARY);
        hook.args(["hook", "claude-code"]).env("CLAUDE_CODE_ENTRYPOINT", entry);
        Reply::of(&mut hook, &world.call("Bash", json!({"command": ASK}), json!({}))).stdout
    };
    let offers = |text: String| ["allow it", "allowit approve", "install --wait"].map(|offer| text.contains(offer));
    assert_eq!(offers(refusal("sdk-cli")), [false, false, true]);
    assert_eq!(offers(refusal("cli")), [true, true, false]);
}

#[test]
fn install_makes_only_the_handlers_of_calls_wait_and_later_installs_keep_that() {
    const FILES: [(&str, &str, usize); 6] = [
        (".claude/settings.json", "\"timeout\": 91800", 1),
        (".codex/hooks.json", "\"timeout\": 91800", 1),
        (".cursor/hooks.json", "\"timeout\": 91800", 2),
        (".gemini/extensions/allowit/hooks/hooks.json", "\"timeout\": 91800000", 1),
        (".copilot/hooks/allowit.json", "\"timeoutSec\": 91800", 1),
        (".config/opencode/plugins/allowit.js", "\"timeout\":91800000", 1),
    ];
    let world = World::new();
    let read = || FILES.map(|(file, ..)| world.read(&format!("../{file}")));
    world.cli(&["install", "claude-code", "codex", "cursor", "gemini-cli", "copilot", "opencode"]).exits(0);
    let plain = read();
    world.cli(&["install", "--wait", "90m"]).exits(0).says("new review").says("nobody would be told");
    let waiting = read();
    for (text, (file, timeout, handlers)) in waiting.iter().zip(FILES) {
        let counts = ["--wait", "1h30m", timeout].map(|part| text.matches(part).count());
        assert_eq!(counts, [handlers; 3], "{file}: {text}");
    }
    let status = world.cli(&["status", "--json"]).json();
    for key in ["claudeCode", "cursor", "geminiCli", "copilot", "opencode"] {
        assert_eq!([&status["configuredHarnesses"][key], &status["waitSeconds"][key]], [&json!(true), &json!(5400)]);
    }

    world.user_policy("[consent]\nnotify = ['true']");
    assert_eq!(world.cli(&["install"]).exits(0).says("1 hour 30 minutes").stderr, "");
    assert_eq!(read(), waiting);
    world.cli(&["install", "claude-code", "--project"]).exits(0);
    assert!(!world.read(".claude/settings.json").contains("--wait"));
    world.cli(&["install", "--wait", "0s"]).exits(0);
    assert_eq!(read(), plain);
}

#[test]
fn a_wait_that_cannot_be_honoured_is_refused_or_reported() {
    let world = World::new();
    world.cli(&["install", "copilot", "--wait", "1m", "--project"]).exits(2);
    for time in ["600", "soon", "25h", "1500ms"] {
        world.cli(&["install", "copilot", "--wait", time]).exits(2).says("such as 90s");
    }
    world.cli(&["install", "copilot", "--wait", "1m"]).exits(0);
    let file = "../.copilot/hooks/allowit.json";
    world.write(file, &world.read(file).replace("86460", "60"));
    world.cli(&["status"]).exits(1).says("too short a timeout");
    world.cli(&["install"]).exits(0);
    world.cli(&["status"]).exits(0).says("holds a call for up to 1 minute").says("nobody is told");
}

#[test]
fn an_approval_that_its_held_call_no_longer_needs_is_not_left_over() {
    let world = World::new();
    let held = world.hold("rm notes.txt");
    world.really("git add notes.txt && git commit -qm Notes");
    let id = held.id.clone();
    world.confirmed(&["approve", &id]);
    held.goes_on();
    assert_eq!(world.status_of(&id), "spent");
}

#[test]
fn a_call_whose_process_has_gone_is_no_longer_shown_as_held() {
    let world = World::new();
    let mut held = world.hold("rm notes.txt");
    held.process.kill().unwrap();
    held.process.wait().unwrap();
    assert_eq!(world.held_requests("rm notes.txt"), [""; 0]);
    assert_eq!(world.status_of(&held.id), "pending");
}

#[test]
fn a_hook_with_a_bad_time_still_guards() {
    Reply::from(World::new().start_waiting("rm notes.txt", "soon")).exits(0).says("paused");
}
