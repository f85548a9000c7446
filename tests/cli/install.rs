use allowit::dirs::Dirs;
use allowit::harness::setup::Site;
use serde_json::{Value, json};

use crate::world::{ASK, BINARY, Reply, World, files_below};

const SETTINGS: &str = "../.claude/settings.json";
const ALL: [&str; 6] = ["claude-code", "codex", "cursor", "gemini-cli", "copilot", "opencode"];
const THEIRS: &str = "\u{feff}{\r\n    // Mine.\r\n    \"model\": \"x\",\r\n    \"hooks\": {\r\n        \
    \"PreToolUse\": [\r\n            {\"matcher\": \"Bash\", \"hooks\": [{\"type\": \"command\", \
    \"command\": \"other\"}]}\r\n        ]\r\n    }\r\n}\r\n";

fn status(world: &World) -> Value {
    world.cli(&["status", "--json"]).json()
}

#[test]
fn installing_is_idempotent_and_uninstalling_gives_back_every_byte() {
    let world = World::new();
    world.write(SETTINGS, THEIRS);
    world.cli(&["install", "claude-code"]).exits(0);
    let once = world.read(SETTINGS);
    world.cli(&["update", "claude-code"]).exits(0).says("already installed");
    assert!(world.read(SETTINGS) == once && once.contains("\"onFailure\": \"block\"") && once.contains("// Mine."));
    world.cli(&["status"]).exits(1).says("not plain JSON");
    world.cli(&["uninstall"]).exits(0);
    assert_eq!(world.read(SETTINGS), THEIRS);
    world.cli(&["status"]).exits(1);
}

#[test]
fn the_installed_command_works_from_a_path_with_spaces_and_is_repaired_when_that_goes() {
    let world = World::with_policy();
    world.really(&format!("mkdir ~/\"it's my tools\" && cp '{BINARY}' ~/\"it's my tools\"/"));
    Reply::of(world.command(world.home.join("it's my tools/allowit")).args(["install", "claude-code"]), "").exits(0);
    let settings: Value = serde_json::from_str(&world.read(SETTINGS)).unwrap();
    let command = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap();
    Reply::of(world.command("sh").args(["-c", command]), &world.call("Bash", json!({"command": ASK}), json!({})))
        .request();
    world.really("printf '#!/bin/sh\\n' > ~/it*/allowit");
    world.cli(&["status"]).exits(1).says("failed its self-test");
    world.really("rm -r ~/it*");
    world.cli(&["status"]).exits(1).says("which is not there").says("allowit install claude-code");
    world.cli(&["install", "claude-code"]);
    assert_eq!(world.read(SETTINGS).matches("hook claude-code").count(), 6);
    world.cli(&["status"]).exits(0);
}

#[test]
fn settings_that_cannot_be_read_are_left_as_they_are() {
    let world = World::new();
    for text in ["{\"model\": ", "[]", "{\"hooks\": 7}"] {
        world.write(SETTINGS, text);
        world.cli(&["install", "claude-code"]).exits(2).says("left as it is");
        assert_eq!(world.read(SETTINGS), text);
    }
}

#[test]
fn every_harness_installs_at_both_levels_and_uninstall_leaves_only_the_users_empty_settings() {
    let world = World::new();
    let before = files_below(&world.home);
    world.cli(&[&["install"][..], &ALL].concat()).exits(0).says("accept the hook review");
    let expected = json!({"claudeCode": true, "codex": false, "cursor": true, "geminiCli": true, "copilot": true, "opencode": true});
    assert_eq!(status(&world)["configuredHarnesses"], expected);
    world.cli(&[&["install", "--project"][..], &ALL].concat()).exits(0);
    let text: String = [".claude", ".codex", ".cursor", ".gemini", ".github", ".opencode"]
        .iter()
        .flat_map(|folder| files_below(&world.app.join(folder)))
        .map(|file| std::fs::read_to_string(file).unwrap())
        .collect();
    assert!(!text.contains(BINARY));
    world.cli(&["uninstall", "cursor"]).says("Codex: still configured in");
    world.cli(&["uninstall"]).exits(0).says("--project removes it");
    assert!(world.app.join(".cursor/hooks.json").exists());
    world.cli(&["uninstall", "--project"]).exits(0);
    let is_new = |file: &std::path::PathBuf| !before.contains(file) && !file.starts_with(world.state());
    let left: Vec<_> = files_below(&world.home).into_iter().filter(is_new).collect();
    assert!(
        left.len() == 3 && left.iter().all(|file| !std::fs::read_to_string(file).unwrap().contains("hook")),
        "{left:?}"
    );
}

#[test]
fn a_projects_hook_does_not_guard_claude_code_in_a_subfolder() {
    let world = World::new();
    world.cli(&["install", "claude-code", "--project"]);
    world.cli(&["status"]).exits(0);
    Reply::of(world.command(BINARY).arg("status").current_dir(world.app.join("src")), "").exits(1).says("subfolder");
}

#[test]
fn status_sees_a_hook_that_is_installed_but_would_not_fire() {
    for (harness, key, file, text, problem) in [
        ("claude-code", "claudeCode", ".claude/settings.local.json", r#"{"disableAllHooks": true}"#, "disableAllHooks"),
        ("copilot", "copilot", ".github/copilot/settings.json", r#"{"disableAllHooks": true}"#, "disableAllHooks"),
        ("codex", "codex", "../.codex/config.toml", "features.hooks = false", "switches Codex's hooks off"),
        ("codex", "codex", "../.codex/config.toml", "features.codex_hooks = false", "switches Codex's hooks off"),
        ("claude-code", "claudeCode", ".claude/settings.json", r#"{"env": {"CLAUDE_CODE_SIMPLE": "1"}}"#, "SIMPLE"),
        ("gemini-cli", "geminiCli", ".gemini/settings.json", r#"{"hooksConfig": {"enabled": false}}"#, "hooksConfig"),
        (
            "gemini-cli",
            "geminiCli",
            "../.gemini/extensions/extension-enablement.json",
            r#"{"allowit": {"overrides": ["!/*"]}}"#,
            "extensions enable",
        ),
        ("opencode", "opencode", "../.config/opencode/plugins/allowit.js", "export const =", "has been edited"),
        (
            "cursor",
            "cursor",
            "../.cursor/hooks.json",
            r#"{"hooks": {"preToolUse": [{"command": "allowit hook cursor"}]}}"#,
            "would let a call run",
        ),
    ] {
        let world = World::new();
        world.cli(&["install", harness]);
        world.write(file, text);
        assert_eq!(world.cli(&["status", "--json"]).exits(1).says(problem).json()["configuredHarnesses"][key], false);
    }
}

#[test]
fn a_purge_waits_for_the_last_hook_says_what_it_deletes_and_is_logged() {
    let world = World::with_policy();
    world.cli(&["install", "claude-code", "cursor"]).exits(0);
    let id = world.shell(ASK).request();
    world.cli(&["uninstall", "--purge", "cursor"]).exits(1).says("Claude Code's hook");
    world.cli(&["uninstall", "cursor"]).exits(0);
    world.cli(&["log"]).says("uninstall cursor").says(&id);
    world.cli(&["uninstall", "--purge", "claude-code"]).exits(0).says("requests, approvals, trust");
    assert_eq!(files_below(&world.state()), [world.state().join("log.jsonl")]);
    assert!(!world.cli(&["log"]).says("uninstall claude-code --purge").stdout.contains(&id));
}

#[test]
fn status_sees_a_variable_that_switches_hooks_off() {
    let world = World::new();
    for (harness, variable) in
        [("claude-code", "CLAUDE_CODE_SIMPLE"), ("claude-code", "CLAUDE_CODE_SAFE_MODE"), ("opencode", "OPENCODE_PURE")]
    {
        world.cli(&["uninstall"]);
        world.cli(&["install", harness]);
        let status = |value| Reply::of(world.command(BINARY).arg("status").env(variable, value), "");
        status("1").exits(1).says(variable);
        status("0").exits(0);
    }
}

#[test]
fn an_administrators_settings_count_and_only_theirs() {
    let drop_in = "etc/claude-code/managed-settings.d/a.json";
    let managed = "etc/claude-code/managed-settings.json";
    for (harness, file, text, is_off) in [
        ("claude-code", drop_in, r#"{"allowManagedHooksOnly": true}"#, true),
        ("claude-code", managed, r#"{"strictPluginOnlyCustomization": ["hooks"]}"#, true),
        ("claude-code", managed, r#"{"strictPluginOnlyCustomization": ["mcp"]}"#, false),
        ("claude-code", "../app/.claude/settings.json", r#"{"allowManagedHooksOnly": true}"#, false),
        ("codex", "etc/codex/requirements.toml", "allow_managed_hooks_only = true", true),
        ("codex", "etc/codex/config.toml", "[features]\nhooks = false", true),
        ("codex", "etc/codex/config.toml", "allow_managed_hooks_only = true", false),
        ("gemini-cli", "etc/gemini-cli/settings.json", r#"{"hooksConfig": {"enabled": false}}"#, true),
    ] {
        let world = World::new();
        world.cli(&["install", harness]);
        std::fs::create_dir(world.home.join("root")).unwrap();
        world.write(&format!("../root/{file}"), text);
        let [config, state, cache, system] = ["config", "state", "cache", "root"].map(|name| world.home.join(name));
        let dirs = Dirs { home: world.home.clone(), config, state, cache, system };
        let problems = Site { dirs: &dirs, cwd: &world.app }.health(allowit::harness::named(harness).unwrap()).problems;
        assert_eq!(problems.iter().any(|problem| problem.what.contains(" switches ")), is_off, "{file}: {problems:?}");
    }
}

#[test]
fn wherever_a_hook_is_installed_it_is_guarded() {
    let world = World::new();
    let variables = ["XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "COPILOT_HOME"];
    for moved in [&variables[..], &[]] {
        let allowit = |arguments: &[&str]| {
            let mut command = world.command(BINARY);
            command.args(arguments).envs(moved.iter().map(|name| (name, world.home.join(name))));
            Reply::of(&mut command, "")
        };
        for (harness, level) in ALL.into_iter().flat_map(|harness| [(harness, "--"), (harness, "--project")]) {
            let installed = allowit(&["install", harness, level]).stdout;
            let file = installed.lines().next().unwrap().split_once("installed in ").unwrap().1;
            allowit(&["check", &format!("echo x >> {file}")]).says("guard.config");
        }
    }
}

#[test]
fn help_groups_the_commands() {
    let help = World::new().cli(&["--help"]).stdout;
    let places = ["Everyday:", "  approve ", "Policy:", "  trust ", "Teams and CI:", "  run ", "Other:", "  hook "];
    assert!(places.map(|text| help.find(text).unwrap()).is_sorted(), "{help}");
}
