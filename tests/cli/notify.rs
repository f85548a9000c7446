//! The program that a policy has told of each new request.

use crate::held::eventually;
use crate::world::{ASK, World};

/// Appends its message to `~/told`.
const RECORDER: &str = r#"[consent]
notify = ["sh", "-c", 'printf "%s\n" "$0" >> ~/told']"#;

fn told(world: &World, count: usize) -> Vec<String> {
    let lines = || std::fs::read_to_string(world.home.join("told")).unwrap_or_default();
    eventually(|| lines().lines().count() >= count);
    lines().lines().map(String::from).collect()
}

#[test]
fn each_new_request_is_told_once_and_without_its_command() {
    let world = World::with_policy();
    world.user_policy(RECORDER);
    let id = world.stops(ASK, "paused").request();
    let line =
        format!("allowit: claude-code in app needs approval for request {id} (keep-reports): allowit approve {id}");
    assert_eq!(told(&world, 1), [line]);
    world.stops(ASK, &id);
    world.stops("allowit trust", "blocked");
    let step = world.cli(&["request", "deploy", "--resource", "site", "--target", "eu"]).request();
    let lines = told(&world, 2);
    assert!(lines.len() == 2 && lines[1].contains(&step) && !lines[1].contains("deploy"), "{lines:?}");
}

#[test]
fn a_projects_name_stays_text() {
    let world = World::with_policy();
    world.user_policy(RECORDER);
    let folder = world.write("../$(touch run) <!here>\n@all/notes.txt", "unsaved");
    world.shell_with("git push -f origin main; npm publish", serde_json::json!({"cwd": folder.parent()}));
    let lines = told(&world, 1);
    assert!(lines.len() == 1 && lines[0].contains(r"in $(touch run) &lt;!here&gt;\n[@]all needs"), "{lines:?}");
    assert!(!world.home.join("run").exists());
}

#[test]
fn no_call_waits_for_the_program_and_its_failure_shows_in_status_until_it_works() {
    let world = World::with_policy();
    world.cli(&["install", "claude-code"]).exits(0);
    world.user_policy("[consent]\nnotify = ['~/bin/buzz', 'a-secret-topic']");
    let status_says = |text: &str| world.cli(&["status"]).exits(0).stdout.contains(text);
    world.stops(ASK, "paused");
    eventually(|| status_says("~/bin/buzz: it cannot be run"));

    world.write("../bin/buzz", "#!/bin/sh\nuntil [ -s ~/status ]; do sleep 0.1; done\nexit $(cat ~/status)");
    world.make_executable("../bin/buzz");
    world.stops("rm notes.txt", "paused");
    world.write("../status", "3");
    eventually(|| status_says("exit status: 3"));
    assert!(!status_says("a-secret-topic") && !world.stored().contains("a-secret-topic"));

    world.write("../status", "0");
    world.stops(ASK, "paused");
    eventually(|| !status_says("notify"));
}

#[test]
fn a_project_cannot_name_the_program_and_an_empty_one_is_a_mistake() {
    let world = World::with_policy();
    world.policy(RECORDER);
    world.cli(&["test"]).exits(1).says("policy.toml:2").says("not in a project's");
    world.policy("");
    for wrong in ["[]", "['']", "'notify-send allowit'"] {
        world.user_policy(&format!("[consent]\nnotify = {wrong}"));
        world.cli(&["test"]).exits(1).says("policy.toml:2");
    }
}
