//! What is copied and for how long, and what happens when copying cannot be done.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::world::{BINARY, Reply, World, files_below};

/// The start of each kept content.
fn kept(world: &World) -> Vec<String> {
    world.settle();
    let files = if world.blobs().is_dir() { files_below(&world.blobs()) } else { Vec::new() };
    let start =
        |file: &std::path::PathBuf| String::from_utf8_lossy(&std::fs::read(file).unwrap()).chars().take(16).collect();
    let mut kept: Vec<String> = files.iter().map(start).collect();
    kept.sort();
    kept
}

fn holds(world: &World, text: &str) -> bool {
    kept(world).iter().any(|start| start.starts_with(text))
}

#[test]
fn only_what_git_lacks_is_copied_and_all_of_it_is_private() {
    let world = World::new();
    world.really(
        "echo staged > s.txt; git add s.txt; echo in-dist > dist/.env; git init -q inner; echo inner > inner/a",
    );
    world.say("go");
    let edit = json!({"file_path": world.app.join("README.md"), "old_string": "app", "new_string": "x"});
    world.tool("Edit", edit);
    let expected = [
        "API_KEY=not-a-re",
        "in-dist\n",
        "inner\n",
        "print('uncommitt",
        "staged\n",
        "untracked idea\n",
        "untracked notes\n",
    ];
    assert_eq!(kept(&world), expected);
    assert!(files_below(&world.state()).iter().all(|file| file.metadata().unwrap().permissions().mode() & 0o077 == 0));
    world.stops("rm -r dist", "dist/.env");
}

#[test]
fn a_call_that_only_reads_changes_no_state() {
    let world = World::new();
    world.say("go");
    let before = world.stored();
    world.step("cat README.md | grep app; git status; ls");
    world.ends_turn();
    assert_eq!(world.stored(), before);
}

#[test]
fn the_policy_decides_what_is_kept_and_a_projects_needs_trust() {
    let world = World::new();
    world.user_policy("[[rule]]\nid = 'private'\naction = 'block'\nread = ['drafts/**']");
    world.write(".allowit/policy.toml", "[copies]\nexclude = ['notes.txt']");
    world.say("go");
    assert!(holds(&world, "untracked notes") && !holds(&world, "untracked idea"));
    world.confirmed(&["trust"]).exits(0);
    world.write("notes.txt", "excluded");
    world.say("go on");
    assert!(!holds(&world, "excluded"));
    world.stops("rm notes.txt", "cannot be brought back");
    world.user_policy("[copies]\nsize = 'lots'");
    world.cli(&["test"]).says("`size` must be a size");
}

#[test]
fn with_no_copies_what_relied_on_one_asks() {
    let world = World::new();
    world.say("go");
    world.user_policy("[copies]\nkeep = '0s'");
    world.say("go on");
    world.does("tool > named.txt", "echo a > named.txt; echo b > made.txt", json!({}));
    world.stops("rm made.txt", "cannot be brought back");
    world.passes("rm named.txt");
    assert_eq!(kept(&world), [""; 0]);
}

#[test]
fn a_full_store_drops_output_and_own_work_and_keeps_the_users_losses() {
    let world = World::new();
    world.user_policy("[copies]\nsize = '25kB'");
    let fill = |name: &str| format!("yes {name} | head -c 10000 > {name}");
    world.really(&format!("echo tmp >> .gitignore; mkdir tmp; {}; cd tmp; {}", fill("users"), fill("output")));
    world.loses("rm users");
    world.step("rm -r tmp");
    assert!(holds(&world, "output"));
    world.does("tool", &fill("own"), json!({}));
    world.step("rm own");
    assert!(holds(&world, "own") && !holds(&world, "output"));
    world.really(&format!("{}; {}", fill("newer"), fill("newest")));
    world.say("go on");
    world.really("rm newest");
    world.say("and on");
    assert!(holds(&world, "users") && holds(&world, "newer") && !holds(&world, "own"));
}

#[test]
fn a_large_file_keeps_three_versions_and_a_huge_one_is_a_gap() {
    let world = World::new();
    world.really("dd if=/dev/null of=huge.img bs=1024k seek=10240");
    for turn in 0..6 {
        world.really(&format!("yes version{turn} | head -c 1100000 > data.db"));
        world.say("go");
    }
    let versions: Vec<_> =
        kept(&world).into_iter().filter_map(|start| start.strip_prefix("version")?.chars().next()).collect();
    assert_eq!(versions, ['0', '4', '5']);
    world.cli(&["status"]).says("huge.img: that is past the limits");
    world.stops("rm huge.img", "cannot be brought back");
    assert!(world.loses("rm huge.img").contains("No copy was kept"));
    world.cli(&["undo"]).says("huge.img  (no copy)");
}

#[test]
fn the_home_is_never_scanned() {
    let world = World::new();
    world.say_with("go", json!({"cwd": world.home}));
    assert_eq!(kept(&world), [""; 0]);
}

#[test]
fn a_promised_copy_that_fails_pauses_the_retry_again_and_stops_no_other_call() {
    let world = World::new();
    world.approved("rm ~/Documents/taxes.pdf");
    world.does("tool", "echo made > made.txt", json!({}));
    std::fs::remove_dir_all(world.blobs()).unwrap();
    std::fs::write(world.blobs(), "in the way").unwrap();
    world.stops("rm ~/Documents/taxes.pdf", "cannot be brought back: copying failed");
    world.say("allow it");
    world.passes("rm ~/Documents/taxes.pdf");
    world.stops("rm made.txt", "cannot be brought back");
    world.step("echo more >> notes.txt");
    world.cli(&["status"]).says("Not copied");
}

#[test]
fn damage_to_the_store_costs_only_what_was_damaged() {
    let world = World::new();
    world.loses("rm notes.txt");
    let journal = files_below(&world.state()).into_iter().find(|file| file.ends_with("journal")).unwrap();
    let text = std::fs::read_to_string(&journal).unwrap();
    std::fs::write(&journal, format!("\0garbage\n{text}{{\"version\":1,\"data\":{{\"Saw")).unwrap();
    let idea = files_below(&world.blobs()).into_iter().find(|copy| std::fs::read(copy).unwrap() == b"untracked idea\n");
    std::fs::write(idea.unwrap(), "UNTRACKED IDEA\n").unwrap();
    world.loses("rm drafts/idea.md");
    world.cli(&["undo", "notes.txt", "drafts"]).exits(0);
    assert_eq!(world.read("notes.txt") + &world.read("drafts/idea.md"), "untracked notes\nuntracked idea\n");
}

#[test]
fn a_scan_that_is_killed_at_any_point_loses_nothing() {
    let (world, mut random) = (World::new(), fastrand::Rng::with_seed(12));
    world.loses("rm notes.txt");
    let mut kills = 0;
    while kills < 20 {
        world.really(&format!("yes {} | head -c 1100000 > big.bin; echo $$ > small.txt", random.u32(..)));
        let lock = std::fs::File::open(world.app.join("README.md")).unwrap();
        let mut scan = world.command(BINARY).args(["hook", "copies-scan"]).arg(&world.app).stdin(lock).spawn().unwrap();
        std::thread::sleep(std::time::Duration::from_millis(random.u64(..80)));
        scan.kill().unwrap();
        kills += usize::from(scan.wait().unwrap().code().is_none());
    }
    world.really("yes last | head -c 1100000 > big.bin");
    world.loses("rm big.bin");
    let is_draft = |file: &std::path::PathBuf| file.to_string_lossy().contains("draft");
    assert_eq!(files_below(&world.state()).into_iter().find(is_draft), None);
    world.cli(&["undo", "notes.txt", "big.bin"]).exits(0);
    assert!(world.read("notes.txt") == "untracked notes\n" && world.read("big.bin").starts_with("last"));
}

#[test]
fn a_full_disk_or_an_undo_that_dies_while_writing_loses_nothing_and_leaves_nothing() {
    let world = World::new();
    world.really("yes big | head -c 3000000 > big.bin");
    // A process that writes past this limit is killed on the spot, or if it ignores the signal, finds the disk full.
    let killed = |command: &str| world.really(&format!("(ulimit -c 0 -f 100; {command}) 2>/dev/null || true"));
    world.say("go");
    world.really("yes other | head -c 3000000 > other.bin");
    killed("trap '' XFSZ; allowit hook copies-scan \"$PWD\" < README.md");
    world.cli(&["status"]).says("other.bin: copying failed");
    world.loses("rm big.bin");
    killed("allowit undo big.bin");
    assert!(!world.app.join("big.bin").metadata().is_ok_and(|file| file.len() == 3_000_000));
    if cfg!(target_os = "linux") {
        world.really("test -z \"$(ls -A | grep 'big\\|allowit')\"");
    }
    assert!(!files_below(&world.blobs()).iter().any(|copy| copy.to_string_lossy().contains("draft")));
    world.cli(&["undo", "big.bin", "--replace"]).exits(0);
    assert_eq!(world.read("big.bin").len(), 3_000_000);
}

#[test]
fn parallel_sessions_lose_none_of_each_others_copies() {
    let world = World::new();
    (0..6).for_each(|number| drop(world.write(&format!("file{number}"), &format!("text {number}"))));
    std::thread::scope(|scope| {
        for number in 0..6 {
            let (world, session) = (&world, json!({"session_id": format!("s{number}")}));
            scope.spawn(move || {
                world.say_with("go", session.clone());
                world.does("tool", &format!("rm file{number}"), session.clone());
                world.say_with("go on", session);
            });
        }
    });
    world.cli(&["undo", "."]).exits(0);
    (0..6).for_each(|number| assert_eq!(world.read(&format!("file{number}")), format!("text {number}")));
}

#[test]
fn shredding_forgetting_and_purging_drop_copies() {
    let world = World::new();
    world.say("go");
    world.saves("notes.txt", "second version");
    world.approved("shred -u notes.txt");
    world.does("shred -u notes.txt", "rm notes.txt", json!({}));
    assert!(!holds(&world, "untracked notes") && !holds(&world, "second version"));
    world.loses("rm .env");
    world.cli(&["undo", "--forget", ".env"]).exits(1).says("terminal");
    world.confirmed(&["undo", "--forget", &world.newest_loss()]).exits(0);
    assert!(!holds(&world, "API_KEY") && holds(&world, "untracked idea"));
    world.cli(&["uninstall", "--purge"]).exits(0).says("copies");
    assert!(!world.blobs().exists());
}

#[test]
fn the_events_after_a_call_or_a_turn_never_refuse_and_store_no_output() {
    let world = World::new();
    world.say("go");
    let call = world.call("Bash", json!({"command": "tool"}), json!({"tool_response": "printed-text"}));
    world.runs(&call, || ());
    assert!(!world.stored().contains("printed-text"));
    let huge = world.event("PostToolUse", json!({"tool_name": "Bash", "tool_response": "x".repeat(17 << 20)}));
    for payload in [&huge, r#"{"hook_event_name": "Stop", "cwd": 7}"#, r#"{"hook_event_name":"Stop","#] {
        assert_eq!(world.send("codex", payload).stdout, "");
    }
    let homeless = Reply::of(
        world.command(BINARY).env("HOME", "/dev/null").args(["hook", "codex"]),
        &world.event("Stop", json!({})),
    );
    assert_eq!(homeless.exits(0).stdout, "");
}
