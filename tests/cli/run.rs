use std::os::unix::process::ExitStatusExt;

use crate::world::{BINARY, Reply, World};

const SCRIPT: &str = "./scripts/rotate.sh";
const GRANTS: &str = ".allowit/consent.json";

#[test]
fn run_passes_on_streams_status_and_signals() {
    let world = World::new();
    let reply = Reply::of(world.command(BINARY).args(["run", "--", "sh", "-c", "cat; echo err >&2; exit 3"]), "in");
    assert_eq!((reply.code, reply.stdout.as_str(), reply.stderr.as_str()), (Some(3), "in", "err\n"));
    assert_eq!(
        world.command(BINARY).args(["run", "--", "sh", "-c", "kill -TERM $$"]).status().unwrap().signal(),
        Some(15)
    );
    world.cli(&["run", "--", "no-such-program"]).exits(127);
    world.cli(&["run", "echo a | tr a b"]).says("b");
}

#[test]
fn an_action_is_bound_to_its_targets_and_a_refusal_lists_the_difference() {
    let world = World::with_policy();
    let run = |targets: &[&str], rest: &[&str]| {
        world.cli(&[&["run", "--action", "storage.delete", "--resource", "bucket", "--target"], targets, rest].concat())
    };
    let request = || {
        world
            .cli(&["request", "storage.delete", "--resource", "bucket", "--target", "b", "--target", "./a"])
            .stdout
            .trim()
            .to_owned()
    };
    let id = request();
    assert_eq!(run(&["a", "b", "a"], &["--yes", "--", "true"]).exits(77).request(), id);
    world.say("allow it").says("nothing is pending");
    world.confirmed(&["approve", &id]);
    assert_eq!(request(), id);
    run(&["a", "c"], &["--", "true"]).exits(77).says("added    c").says("removed  b");
    run(&["a", "b"], &["--", "rm", "reports/q1.csv"]).exits(77).says("keep-reports").says("run.action");
    run(&["a", "b"], &["--dry-run", "--", "false"]).exits(0);
    assert_eq!([(); 2].map(|()| run(&["a", "b"], &["--", "false"]).code), [Some(1), Some(77)]);
}

#[test]
fn yes_answers_an_ask_and_is_logged_but_lifts_nothing_stricter() {
    let world = World::with_policy();
    world.cli(&["run", "--dry-run", "--", SCRIPT]).exits(77);
    assert!(!world.state().exists());
    world
        .cli(&["run", "--", SCRIPT])
        .exits(77)
        .says("allowit authorize -- ./scripts/rotate.sh")
        .says("commit .allowit/consent.json");
    world.cli(&["run", "--yes", "--", "touch", "client/x"]).exits(77);
    world.cli(&["run", "--yes", "--", SCRIPT]).exits(0);
    world.cli(&["log"]).says("by --yes");
    world.policy("[consent]\napprover = \"terminal\"");
    world.cli(&["run", "--yes", "--", "rm", "reports/q2.csv"]).exits(77);
    assert_eq!(["q1", "q2"].map(|name| world.app.join(format!("reports/{name}.csv")).exists()), [false, true]);
}

#[test]
fn the_hook_leaves_asking_to_run_only_when_run_will_see_the_same() {
    let world = World::with_policy();
    world.passes("allowit run -- rm reports/q1.csv");
    world.stops("allowit run -- touch client/x", "generated-client");
    for command in [
        "XDG_STATE_HOME=/tmp/x allowit run -- rm reports/q1.csv",
        "./fake/allowit run -- rm reports/q1.csv",
        "echo 'rm notes.txt' | allowit run -- sh",
        "allowit run -- ls > notes.txt",
    ] {
        world.stops(command, "request");
    }
}

#[test]
fn a_standing_grant_works_in_another_checkout_until_something_changes() {
    let (world, other) = (World::with_policy(), World::with_policy());
    world.confirmed(&["authorize", "--", SCRIPT]).says("high").says("from scripts/rotate.sh:4");
    world.confirmed(&["authorize", "--", "npm", "run", "clean"]).says("delete reports/*.csv");
    let text = world.read(GRANTS);
    assert!(world.app.join("reports/q1.csv").exists() && !text.contains(world.home.to_str().unwrap()));
    other.write(GRANTS, &text);
    other.passes(SCRIPT);
    other.passes("npm  run 'clean'");
    other.stops("npm run clean; rm -r reports", "request");
    other.write("reports/unsaved.csv", "new");
    other.stops("npm run clean", "not trusted");
    other.cli(&["trust", "--yes"]).says("npm run clean");
    other.cli(&["run", "--strict", "--dry-run", "--", "npm", "run", "clean"]).exits(0);
    other.write(GRANTS, &text.replace("\"high\"", "\"low\""));
    other.stops("npm run clean", "edited by hand");
    world.really("echo 'touch new' >> scripts/rotate.sh");
    world.stops(SCRIPT, "the script scripts/rotate.sh has changed").says("`write new` is a new access");
    let key = world.cli(&["authorize", "--list"]).stdout.lines().find(|line| line.contains("clean")).unwrap()[..12]
        .to_owned();
    world.cli(&["authorize", "--revoke", &key]).exits(0);
    world.stops("npm run clean", "request");
}

#[test]
fn strict_needs_a_grant_for_anything_above_reading_and_pins_images() {
    let world = World::with_policy();
    world.cli(&["run", "--strict", "--", "cat", "README.md"]).exits(0);
    world.cli(&["run", "--strict", "--yes", "--", "touch", "new"]).exits(77).says("medium  write new");
    world.confirmed(&["run", "--strict", "--", "touch", "new"]);
    world.cli(&["run", "--strict", "--", "touch", "new"]).exits(0);
    world.at_terminal(&["authorize", "docker run --privileged alpine:3"]).finish().exits(1).says("named by a tag");
    let docker = |mount: &str| format!("docker run --privileged -v ./docs:/d{mount} alpine@sha256:{}", "a".repeat(64));
    world.confirmed(&["authorize", &docker(":ro")]).says("critical");
    world.passes(&docker(":ro"));
    world.stops(&docker(""), "containers.escape");
}
