use serde_json::{Value, json};

use crate::world::{ASK, BINARY, Reply, World, files_below};

const PAYLOADS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/payloads");

fn sample(name: &str) -> Value {
    serde_json::from_str(&std::fs::read_to_string(format!("{PAYLOADS}/{name}.json")).unwrap()).unwrap()
}

/// A sample in session `s1`, with a new call id, and with each of `changes` made where the sample has that field.
fn changed(name: &str, changes: &[(&str, Value)]) -> String {
    let (mut payload, call) = (sample(name), json!(fastrand::u64(..).to_string()));
    let ids =
        ["/session_id", "/sessionId", "/conversation_id", "/input/sessionID"].map(|pointer| (pointer, json!("s1")));
    for (pointer, value) in ids.iter().chain(&[("/tool_use_id", call.clone()), ("/input/callID", call)]).chain(changes)
    {
        payload.pointer_mut(pointer).into_iter().for_each(|field| *field = value.clone());
    }
    payload.to_string()
}

fn asking(name: &str) -> String {
    changed(name, &["/tool_input", "/toolArgs", "/output/args"].map(|pointer| (pointer, json!({"command": ASK}))))
}

fn allowing(name: &str) -> String {
    changed(name, &[("/prompt", json!("allow it"))])
}

/// Each harness's shell call and typed prompt.
const LOOPS: [(&str, &str, &str); 7] = [
    ("claude-code", "pre-bash", "prompt-human"),
    ("codex", "pre-bash", "prompt-human"),
    ("cursor", "pre-shell", "prompt-allow-it"),
    ("gemini-cli", "pre-shell", "prompt-allow-it"),
    ("copilot", "pascal-pre-shell", "pascal-prompt"),
    ("copilot", "camel-pre-shell", "camel-prompt"),
    ("opencode", "pre-shell", "prompt-allow-it"),
];

#[test]
fn the_loop_runs_in_every_dialect() {
    for (harness, call, prompt) in LOOPS {
        let world = World::with_policy();
        let refuses = || world.send(harness, &asking(&format!("{harness}/{call}"))).is_refusal();
        assert!(refuses(), "{harness}");
        world.send(harness, &allowing(&format!("{harness}/{prompt}"))).says("is approved");
        assert_eq!([refuses(), refuses()], [false, true], "{harness}");
    }
}

#[test]
fn every_captured_payload_is_understood() {
    let world = World::new();
    let rule =
        |kind: &str, glob: &str| format!("[[rule]]\nid = \"any-{kind}\"\naction = \"block\"\n{kind} = [\"{glob}\"]\n");
    world.user_policy(
        &[
            rule("command", "*"),
            rule("read", "/**"),
            rule("write", "/**"),
            rule("tool", "{demo/echo,my_notes/add_note}"),
        ]
        .concat(),
    );
    let kinds = [
        ("mcp", "any-tool"),
        ("bash", "any-command"),
        ("shell", "any-command"),
        ("monitor", "any-command"),
        ("read", "any-read"),
        ("image", "any-read"),
    ];
    for file in files_below(PAYLOADS.as_ref()) {
        let (harness, name) = (
            file.parent().unwrap().file_name().unwrap().to_str().unwrap(),
            file.file_stem().unwrap().to_str().unwrap(),
        );
        let mut payload = sample(&format!("{harness}/{name}"));
        payload["mcpServers"] = json!(["my", "my_notes"]);
        let reply = world.send(harness, &payload.to_string());
        let is_call =
            (name.contains("pre-") && (harness, name) != ("cursor", "pre-mcp")) || name == "before-mcp-execution";
        let changes =
            ["write", "edit", "patch", "delete"].iter().any(|word| name.contains(word)).then_some("any-write");
        let sends = payload.to_string().contains(":\"allow it\"").then_some("self.prompt");
        match kinds
            .iter()
            .find(|(word, _)| name.contains(word))
            .map(|(_, rule)| *rule)
            .or(changes)
            .or(sends)
            .filter(|_| is_call)
        {
            Some(rule) => assert!(reply.is_refusal() && reply.stdout.contains(rule), "{harness}/{name}: {reply:?}"),
            None => assert!(!reply.is_refusal() && !reply.stdout.contains("could not"), "{harness}/{name}: {reply:?}"),
        }
    }
}

#[test]
fn no_captured_prompt_that_shows_a_machine_made_it_approves() {
    let looks_typed =
        ["prompt-machine-cron", "prompt-machine-wakeup", "prompt-machine-send-input-to-root", "prompt-from-subagent"];
    for (harness, call, _) in LOOPS {
        let world = World::with_policy();
        let id = world.send(harness, &asking(&format!("{harness}/{call}"))).request();
        for file in files_below(&std::path::Path::new(PAYLOADS).join(harness)) {
            let name = file.file_stem().unwrap().to_str().unwrap();
            if (name.contains("prompt-machine") || name.contains("prompt-from"))
                && (harness == "opencode" || !looks_typed.contains(&name))
            {
                world.send(harness, &changed(&format!("{harness}/{name}"), &[]));
            }
        }
        assert_eq!(world.cli(&["show", &id, "--json"]).json()["status"], "pending", "{harness}");
    }
}

#[test]
fn a_denial_for_codex_has_no_field_that_it_does_not_know() {
    let mut reply = World::with_policy().send("codex", &asking("codex/pre-bash")).json();
    reply["hookSpecificOutput"]["permissionDecisionReason"].take();
    assert_eq!(
        reply,
        json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": null}})
    );
}

#[test]
fn claude_codes_hook_answers_cursor_and_copilot_in_their_own_dialects() {
    let world = World::with_policy();
    assert_eq!(world.send("claude-code", &asking("cursor/pre-shell")).json()["permission"], "deny");
    assert_eq!(world.send("claude-code", &changed("cursor/pre-shell", &[])).json(), json!({}));
    assert_eq!(world.send("claude-code", &asking("copilot/pascal-pre-shell")).json()["permissionDecision"], "deny");
}

#[test]
fn without_a_call_id_only_one_of_the_installed_hooks_answers() {
    let world = World::with_policy();
    world.cli(&["install", "copilot", "gemini-cli"]).exits(0);
    let as_project = |harness: &str, name: &str| {
        let payload = asking(name).replace("/home/dev", world.home.to_str().unwrap());
        Reply::of(world.command(BINARY).args(["hook", harness, "--project"]), &payload).is_refusal()
    };
    let answers = || {
        [
            as_project("claude-code", "copilot/pascal-pre-shell"),
            as_project("copilot", "copilot/pascal-pre-shell"),
            as_project("gemini-cli", "gemini-cli/pre-shell"),
        ]
    };
    assert_eq!(answers(), [false; 3]);
    world.cli(&["uninstall"]);
    assert_eq!(answers(), [true; 3]);
}

#[test]
fn a_sub_agents_request_is_answered_in_the_root_session() {
    let world = World::with_policy();
    let from = |own: &str, parent: &str, command: &str| {
        let changes = [
            ("/session_id", json!(own)),
            ("/agent_id", json!(own)),
            ("/parent_agent_id", json!(parent)),
            ("/tool_input", json!({"command": command})),
        ];
        world.send("copilot", &changed("copilot/pascal-pre-shell-in-subagent", &changes)).is_refusal()
    };
    assert_eq!([from("child", "s1", "ls"), from("grandchild", "child", ASK)], [false, true]);
    for answer in ["nothing is approved yet", "is approved"] {
        world.send("copilot", &allowing("copilot/pascal-prompt")).says(answer);
    }
    assert!(!from("grandchild", "child", ASK));
}

#[test]
fn where_a_phrase_cannot_work_the_refusal_offers_the_terminal_instead() {
    let world = World::with_policy();
    let offers_phrase =
        |harness: &str, payload: &str| world.send(harness, payload).says("allowit approve").stdout.contains("Reply ");
    assert!(!offers_phrase("cursor", &asking("cursor/pre-shell")));
    world.send("cursor", &changed("cursor/prompt", &[]));
    assert!(offers_phrase("cursor", &asking("cursor/pre-shell")));
    assert!(!offers_phrase("cursor", &asking("cursor/pre-shell").replace("\"s1\"", "\"\"")));
    let editor = json!({"session_id": "s1", "cwd": world.app, "timestamp": "", "transcript_path": "", "hook_event_name": "PreToolUse", "tool_name": "run_in_terminal", "tool_input": {"command": ASK}, "prompt": "allow it"});
    assert!(!offers_phrase("claude-code", &editor.to_string()));
    world
        .send("claude-code", &editor.to_string().replace("PreToolUse", "UserPromptSubmit"))
        .says("nothing was decided");
}
