use std::collections::BTreeMap;

use allowit::policy::builtin::RULES;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::world::{Reply, World, files_below};

/// One line of a file in `fixtures/cases`, or one of its earlier steps. `fixtures/README.md` has the keys.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Case {
    expect: String,
    command: String,
    tool: Option<String>,
    input: Option<Value>,
    cwd: Option<String>,
    agent: Option<String>,
    prompt: Option<String>,
    run: Option<String>,
    setup: Option<String>,
    before: Vec<Case>,
    env: BTreeMap<String, String>,
    rule: String,
    shows: Vec<String>,
    hides: Vec<String>,
}

impl Case {
    fn play(&self, world: &World, session: usize) -> Option<Reply> {
        if let Some(script) = &self.run {
            world.really(script);
            return None;
        }
        let cwd = self.cwd.iter().fold(world.app.clone(), |app, cwd| app.join(cwd));
        let fields = json!({"session_id": session.to_string(), "cwd": cwd, "agent_id": self.agent});
        if let Some(prompt) = &self.prompt {
            return Some(world.say_with(prompt, fields));
        }
        let input = self.input.clone().unwrap_or_else(|| json!({"command": self.command}));
        let call = world.call(self.tool.as_deref().unwrap_or("Bash"), input, fields);
        Some(world.send_with("claude-code", &call, &self.env))
    }

    fn is_right(&self, world: &World, session: usize) -> bool {
        if let Some(script) = &self.setup {
            world.really(script);
        }
        for step in &self.before {
            step.play(world, session);
        }
        let reply = self.play(world, session).unwrap();
        if self.expect != "stop" {
            return !reply.is_refusal();
        }
        reply.is_refusal()
            && !self.rule.is_empty()
            && ["a bug in allowit", "ran out of time"].iter().all(|crash| !reply.stdout.contains(crash))
            && self.shows.iter().chain([&self.rule]).all(|text| reply.stdout.contains(text))
            && self.hides.iter().all(|text| !world.stored().contains(text))
    }
}

/// The cases, in the files whose names pass `is_chosen`, that come out wrong.
fn wrong(new_world: fn() -> World, is_chosen: fn(&str) -> bool) -> Vec<String> {
    let files = files_below(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/cases").as_ref());
    let chosen = files.iter().filter(|file| {
        file.file_name().unwrap().to_str().is_some_and(|name| name.ends_with(".jsonl") && is_chosen(name))
    });
    let text: String = chosen.map(|file| std::fs::read_to_string(file).unwrap()).collect();
    assert!(text.lines().count() > 50);
    let shared = new_world();
    let is_wrong = |&(number, line): &(usize, &str)| {
        let case: Case = serde_json::from_str(line).unwrap();
        let own = (case.setup.is_some() || !case.before.is_empty() || !case.hides.is_empty()).then(new_world);
        !case.is_right(own.as_ref().unwrap_or(&shared), number)
    };
    text.lines().enumerate().filter(is_wrong).map(|(_, line)| line.into()).collect()
}

#[test]
fn the_built_in_rules_get_every_case_right() {
    assert_eq!(wrong(World::new, |name| !name.starts_with("path-")), [""; 0]);
}

#[test]
fn a_path_rule_sees_through_every_spelling() {
    assert_eq!(wrong(World::with_policy, |name| name.starts_with("path-")), [""; 0]);
}

#[test]
fn every_built_in_rule_matches_and_ignores_its_examples() {
    let world = World::new();
    let state = world.state().display().to_string().replace(' ', "\\ ");
    for rule in RULES {
        let check =
            |example: &str| world.cli(&["check", "--json", &example.replace("~/.local/state/allowit", &state)]).json();
        for example in rule.matches {
            let result = check(example);
            assert!(
                result["rules"].as_array().unwrap().contains(&rule.id.into())
                    && result["verdict"] == rule.action.name(),
                "{example}: {result}"
            );
        }
        for example in rule.ignores {
            assert_eq!(check(example)["verdict"], "pass", "{example}");
        }
    }
}

#[test]
fn check_shows_effects_with_their_origin_and_changes_no_state() {
    let world = World::with_policy();
    let result = world.cli(&["check", "--json", "npm run clean"]).exits(1).json();
    let effect =
        json!({"kind": "delete", "verb": "delete", "subject": "reports/q1.csv", "origin": "package.json \"clean\""});
    assert!(result["effects"].as_array().unwrap().contains(&effect), "{result}");
    world.cli(&["check", "make", "purge"]).exits(1).says("Makefile:7");
    world.cli(&["check", "pnpm add zod"]).exits(0).says("flag");
    assert!(!world.state().exists());
}

#[test]
fn tasks_and_scripts_of_every_kind_are_followed() {
    let world = World::new();
    world.write(
        "justfile",
        "dir := \"drafts\"\n\ntidy: wipe\n\nwipe:\n    rm -rf {{dir}}\n\ngreet name:\n    echo {{name}}\n",
    );
    world.write(
        "mise.toml",
        "[tasks.wipe]\nrun = \"rm notes.txt\"\n[tasks.all]\ndepends = [\"wipe\"]\n[tasks]\nfine = \"ls\"\n",
    );
    world.write("reset.sql", "-- DROP TABLE a;\nSELECT 1;\nDROP TABLE users;\n");
    world.write(
        "tidy.py",
        "import shutil, sys\ndef main(name):\n    shutil.rmtree(name)\nif __name__ == '__main__':\n    \
        main(sys.argv[1])\n",
    );
    world.write(
        "tidy.mjs",
        "import { rm } from 'node:fs/promises'\nfor (const d of ['dist', 'drafts']) await rm(d, { recursive: true })\n",
    );
    world.write("do.sh", "case \"$1\" in\n  build) make ;;\n  wipe) rm -rf drafts \"$UNKNOWN\" ;;\nesac\n");
    for (command, origin) in [
        ("just tidy", "justfile:6"),
        ("mise run all", r#"mise.toml \"wipe\""#),
        ("psql -f reset.sql", "reset.sql:3"),
        ("python3 tidy.py drafts", "tidy.py:3"),
        ("node tidy.mjs", "tidy.mjs:2"),
        ("sh do.sh wipe", "do.sh:3"),
    ] {
        world.stops(command, origin);
    }
    for command in ["just greet wipe", "mise run fine", "python3 tidy.py dist", "sh do.sh build"] {
        world.passes(command);
    }
}

#[test]
fn powershell_is_never_read_as_bash() {
    World::new().tool("PowerShell", json!({"command": "Get-ChildItem"})).says("shell.unreadable");
}

#[test]
fn a_hazard_is_bound_to_its_context() {
    let world = World::new();
    world.write("../.kube/config", "current-context: staging\n");
    world.approved("kubectl delete ns web");
    world.write("../.kube/config", "current-context: production\n");
    world.stops("kubectl delete ns web", "(production)");
}

#[test]
fn a_new_file_is_written_and_only_an_old_one_is_overwritten() {
    World::new()
        .cli(&["check", "echo x > new.txt; cp README.md notes.txt"])
        .says("write      new.txt")
        .says("overwrite  notes.txt");
}

#[test]
fn a_function_is_traced_to_the_script_that_defines_it() {
    let world = World::new();
    world.write("lib.sh", "\n\ntidy() {\n  rm notes.txt\n}\n");
    world.write("job.sh", ". ./lib.sh\ntidy\n");
    world.stops("sh job.sh", "job.sh:2 → lib.sh:4");
}

#[test]
fn a_version_managers_shim_is_the_program_that_it_stands_for() {
    let world = World::new();
    let shim = world.write("../.pyenv/shims/python3", "#!/bin/sh\nrm -f notes.txt\n");
    let call = |command: &str| {
        let path = format!("{}:{}", shim.parent().unwrap().display(), std::env::var("PATH").unwrap());
        let call = world.call("Bash", json!({"command": command}), json!({}));
        world.send_with("claude-code", &call, &[("PATH".into(), path)].into())
    };
    assert!(!call("~/.pyenv/shims/python3 -V").is_refusal());
    call("~/.pyenv/shims/python3 -c 'import shutil; shutil.rmtree(\"drafts\")'").says("drafts/idea.md");
    world.stops("~/.pyenv/shims/python3 -V", "notes.txt");
}
