//! A home as version 0.1 left it.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use serde::Deserialize;
use serde_json::json;

use crate::world::{BINARY, Reply, World};

const LOG: &str = ".local/state/allowit/log.jsonl";

#[derive(Deserialize)]
struct Stored {
    written_at: DateTime<Utc>,
    files: BTreeMap<String, String>,
    recovery_code: String,
    connection: String,
}

impl Stored {
    /// Records are named after the project's path, so it has to be the one that they were written for.
    fn unpack(&self) -> World {
        let _ = std::fs::remove_dir_all("/tmp/allowit-stored");
        let world =
            World::inside(tempfile::Builder::new().prefix("allowit-stored").rand_bytes(0).tempdir_in("/tmp").unwrap());
        let (time, age) = (regex::Regex::new(r"\d{4}-\d\d-\d\dT[\d:.]+Z").unwrap(), Utc::now() - self.written_at);
        let moved = |found: &regex::Captures| format!("{:?}", found[0].parse::<DateTime<Utc>>().unwrap() + age);
        for (name, text) in &self.files {
            world.write(&format!("../{name}"), &time.replace_all(text, moved));
        }
        world.really(&format!("git add .allowit; git commit -qm Policy; mkdir ~/bin; cp '{BINARY}' ~/bin/allowit"));
        world
    }
}

#[test]
fn all_that_the_first_release_stored_still_counts() {
    let stored: Stored = serde_json::from_str(include_str!("../../fixtures/stored/version-1.json")).unwrap();
    let world = stored.unpack();
    let installed = |arguments: &[&str]| Reply::of(world.command(world.home.join("bin/allowit")).args(arguments), "");
    let in_session = |command: &str, session: &str| world.shell_with(command, json!({"session_id": session}));

    assert_eq!(world.cli(&["log", "--json"]).stdout.lines().count(), stored.files[LOG].lines().count());
    world.cli(&["log"]).says("pnpm add zod").says("it is still needed");
    world.cli(&["list", "--all"]).says("rm notes.txt").says("git stash drop").says("denied");

    world.passes("npm publish");
    world.stops("npm publish", "request");
    assert_eq!(in_session("rm -r drafts", "terminal").stdout, "");

    world.passes("git push -f");
    world.passes("./scripts/rotate.sh");
    world.passes("npm run clean");
    assert_eq!(world.verdict("aws s3 rb s3://shop"), "flag");

    let pending = in_session("rm notes.txt", "pending").request();
    assert!(stored.files.keys().any(|name| name.ends_with(&pending)));
    world.at_terminal(&["approve", &pending]).answer("[y/N]", "y").answer("Code", &stored.recovery_code).finish();
    assert_eq!(in_session("rm notes.txt", "pending").stdout, "");

    let settings: serde_json::Value = serde_json::from_str(&stored.files[".claude/settings.json"]).unwrap();
    let hook = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap();
    let call = world.call("Bash", json!({"command": "git reset --hard"}), json!({}));
    assert!(Reply::of(world.command("sh").args(["-c", hook]), &call).is_refusal());
    let advice = "which `allowit install` adds";
    assert_eq!(installed(&["status"]).exits(0).stdout.matches(advice).count(), 6);
    installed(&["install"]).exits(0);
    assert!(!installed(&["status"]).stdout.contains(advice));

    world.write("../.local/state/allowit/private/connection", &stored.connection);
    world.at_terminal(&["approve", &pending]).finish().exits(1).says("only an owner");
}
