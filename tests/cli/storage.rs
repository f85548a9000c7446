use std::io::Write;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::world::{ASK, BINARY, Reply, World, files_below};

fn book(world: &World) -> std::path::PathBuf {
    files_below(&world.state().join("sessions")).into_iter().find(|file| file.ends_with("requests")).unwrap()
}

#[test]
fn state_is_private_and_stays_inside_its_directory() {
    let world = World::with_policy();
    world.shell_with(ASK, json!({"session_id": "../../../../escaped"})).request();
    for path in files_below(&world.state())
        .iter()
        .flat_map(|file| file.ancestors().take_while(|path| path.starts_with(world.state())))
    {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{}", path.display());
    }
    assert!(!files_below(world.home.parent().unwrap()).iter().any(|file| file.to_string_lossy().contains("escaped")));
}

#[test]
fn unavailable_storage_refuses_only_the_calls_that_ask() {
    let world = World::with_policy();
    world.approved(ASK);
    std::fs::remove_dir_all(world.state()).unwrap();
    std::fs::write(world.state(), "not a directory").unwrap();
    world.stops(ASK, "cannot use");
    world.passes("touch new; pnpm add zod");
    assert_eq!(world.cli(&["status", "--json"]).json()["health"]["storage"]["ok"], false);
}

#[test]
fn an_approval_is_not_spent_unless_that_can_be_written() {
    let world = World::with_policy();
    world.approved(ASK);
    let script = format!("ulimit -f 0; exec '{BINARY}' hook claude-code");
    assert!(
        Reply::of(world.command("bash").args(["-c", &script]), &world.call("Bash", json!({"command": ASK}), json!({})))
            .says("cannot use")
            .is_refusal()
    );
    world.passes(ASK);
    world.stops(ASK, "request");
}

#[test]
fn nothing_that_needs_consent_runs_without_a_log() {
    let world = World::with_policy();
    world.approved(ASK);
    let log = world.state().join("log.jsonl");
    std::fs::remove_file(&log).and_then(|()| std::fs::create_dir(&log)).unwrap();
    world.stops(ASK, "log.jsonl");
    world.cli(&["status"]).says("log.jsonl");
    std::fs::remove_dir(log).unwrap();
    world.passes(ASK);
}

#[test]
fn damaged_state_grants_nothing_and_the_next_call_recovers() {
    let world = World::with_policy();
    world.approved(ASK);
    for file in files_below(&world.state()) {
        let bytes = std::fs::read(&file).unwrap();
        std::fs::write(file, &bytes[..bytes.len().saturating_sub(9)]).unwrap();
    }
    world.approved(ASK);
    world.passes(ASK);
    assert!(book(&world).with_extension("damaged").exists());
    let log = world.cli(&["log", "--json"]).stdout;
    assert_eq!(["paused", "spent"].map(|outcome| log.matches(outcome).count()), [2, 1]);
}

#[test]
fn state_from_a_newer_version_is_refused_and_left_alone() {
    let world = World::with_policy();
    world.approved(ASK);
    let newer = r#"{"version":99,"data":"something else"}"#;
    std::fs::write(book(&world), newer).unwrap();
    world.stops(ASK, "newer allowit");
    world.say("allow it");
    world.send("claude-code", &world.event("SessionEnd", json!({})));
    assert_eq!(std::fs::read_to_string(book(&world)).unwrap(), newer);
}

#[test]
fn a_held_lock_refuses_and_spends_nothing() {
    let world = World::with_policy();
    world.approved(ASK);
    let lock = std::fs::File::open(world.state().join("requests.lock")).unwrap();
    lock.lock().unwrap();
    world.stops(ASK, "another process is holding");
    world.passes("ls");
    lock.unlock().unwrap();
    world.passes(ASK);
}

#[test]
fn a_thousand_kills_across_racing_retries_never_let_two_through() {
    let (world, mut random) = (World::new(), fastrand::Rng::with_seed(4));
    let (mut kills, mut passes) = (0, 0);
    while kills < 1000 {
        world.approved("npm publish");
        let mut racers: Vec<_> =
            (0..8).map(|_| world.command(BINARY).args(["hook", "claude-code"]).spawn().unwrap()).collect();
        for racer in &mut racers {
            racer
                .stdin
                .take()
                .unwrap()
                .write_all(world.call("Bash", json!({"command": "npm publish"}), json!({})).as_bytes())
                .unwrap();
        }
        random.shuffle(&mut racers);
        for racer in &mut racers[1..] {
            std::thread::sleep(std::time::Duration::from_micros(random.u64(..600)));
            racer.kill().unwrap();
        }
        let replies: Vec<_> = racers.into_iter().map(Reply::from).chain([world.shell("npm publish")]).collect();
        let through = replies.iter().filter(|reply| reply.code == Some(0) && !reply.is_refusal()).count();
        assert!(through <= 1, "{replies:?}");
        (kills, passes) = (kills + replies.iter().filter(|reply| reply.code.is_none()).count(), passes + through);
    }
    assert!(passes > 0);
}

#[test]
fn the_log_holds_no_secret_content_or_prompt() {
    let world = World::with_policy();
    let token = format!("ghp_{}", "a1B2".repeat(9));
    world.passes(&format!(
        "GITHUB_TOKEN={token} pnpm add zod --otp-token {token}; cat > a.md <<E\nfile text\nE\necho file text > b.md"
    ));
    world.stops("psql postgres://app:hunter2@db/app -c 'DROP TABLE a'", "request");
    world.say("a private remark");
    let stored = world.stored();
    assert!(
        [token.as_str(), "hunter2", "file text", "private remark"].iter().all(|secret| !stored.contains(secret)),
        "{stored}"
    );
    let lines = |arguments: &[&str]| world.cli(&[&["log", "--json"], arguments].concat()).stdout.lines().count();
    assert_eq!(
        [
            lines(&[]),
            lines(&["--flagged"]),
            lines(&["--session", "other"]),
            lines(&["--since", "1h"]),
            lines(&["--since", "2999-01-01"])
        ],
        [2, 1, 0, 2, 0]
    );
}

#[test]
fn the_log_rotates_and_loses_nothing_to_concurrent_writers() {
    let world = World::with_policy();
    world.passes("pnpm add first");
    let log = world.state().join("log.jsonl");
    for _ in 0..6 {
        std::fs::OpenOptions::new().append(true).open(&log).unwrap().write_all(&vec![b' '; 5 << 20]).unwrap();
        std::thread::scope(|scope| (0..8).for_each(|_| drop(scope.spawn(|| world.passes("pnpm add zod")))));
        world.passes("pnpm add last");
    }
    let files =
        files_below(&world.state()).into_iter().filter(|file| file.extension().is_some_and(|end| end == "jsonl"));
    assert_eq!(files.count(), 4);
    let kept = world.cli(&["log"]).stdout;
    assert!(!kept.contains("first") && kept.matches("zod").count() >= 24, "{kept}");
}
