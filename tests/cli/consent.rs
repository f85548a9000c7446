use std::io::Write;

use serde_json::json;

use crate::world::{ASK, BINARY, Reply, World};

#[test]
fn allow_it_lets_exactly_one_identical_retry_through() {
    let world = World::with_policy();
    assert_eq!(world.say("please fix the tests").stdout, "");
    world.stops(ASK, "keep-reports").says("reports/q1.csv").says("reports/q2.csv");
    world.say("Allow it.").says(ASK);
    world.stops("rm reports/q1.csv", "request");
    assert!(world.shell_with(ASK, json!({"session_id": "other"})).is_refusal());
    assert_eq!(world.tool("Bash", json!({"command": ASK, "description": "Reworded", "timeout": 9})).stdout, "");
    world.stops(ASK, "request");
}

#[test]
fn a_reply_that_only_sounds_like_an_approval_gets_a_hint_and_decides_nothing() {
    let world = World::with_policy();
    for reply in ["allow it but keep q2", "yes", "Yes, allow it"] {
        assert_eq!(world.say(reply).stdout, "");
        world.stops(ASK, "request");
        world.say(reply).says("did not count");
        world.stops(ASK, "request");
        world.say("cancel it");
    }
}

#[test]
fn a_denial_and_its_reason_stay_with_the_command() {
    let world = World::with_policy();
    assert_eq!(world.say("cancel it and start again").stdout, "");
    world.stops(ASK, "request");
    world.say("deny it, stash first\nand a private remark").says("is denied");
    for round in 0..3 {
        world.write(&format!("reports/{round}.csv"), "new");
        let id = world.stops(ASK, "denied before: stash first").request();
        world.cli(&["show", &id]).says("stash first");
        world.say("deny it");
    }
    assert!(!world.shell("rm -r reports").stdout.contains("denied") && !world.stored().contains("private remark"));
}

#[test]
fn the_directory_is_shown_wherever_a_request_is() {
    let world = World::new();
    let id =
        world.shell_with("terraform destroy", json!({"cwd": world.app.join("docs")})).says("In ~/app/docs:").request();
    for arguments in [&["list"][..], &["log"], &["show", &id]] {
        world.cli(arguments).says("~/app/docs");
    }
    world.say("allow it").says("~/app/docs");
}

#[test]
fn nothing_can_be_approved_in_advance_or_after_it_has_closed() {
    let world = World::with_policy();
    world.say("allow it").says("nothing is pending");
    for (phrase, state) in [("deny it", "denied"), ("Cancel it!", "cancelled")] {
        world.stops(ASK, "request");
        world.say(phrase).says(state);
        world.say("allow it").says("nothing is pending");
    }
    world.approved(ASK);
    world.say("cancel it");
    world.stops(ASK, "request");
}

#[test]
fn the_same_action_keeps_its_id_and_another_replaces_it() {
    let world = World::with_policy();
    let id = world.shell(ASK).request();
    assert_eq!(world.shell(ASK).request(), id);
    world.stops("rm -r reports", &format!("replaces request {id}"));
    assert_eq!(world.cli(&["show", &id, "--json"]).json()["status"], "replaced");
}

#[test]
fn a_sub_agents_request_or_one_that_replaced_it_is_only_shown_at_first() {
    for agents in [&[Some("one")][..], &[Some("one"), Some("two")], &[Some("one"), None], &[Some("one"), None, None]] {
        let world = World::new();
        for (number, agent) in agents.iter().enumerate() {
            world.shell_with(&format!("git push -f origin b{number}"), json!({"agent_id": agent}));
        }
        world.say("how is it going?");
        world.say("<task-notification>done</task-notification>");
        world.say("allow it").says("nothing is approved yet").says(&format!("origin b{}", agents.len() - 1));
        world.say("allow it").says("is approved");
    }
}

#[test]
fn a_reply_that_is_delivered_twice_does_not_both_show_and_approve() {
    let world = World::with_policy();
    world.shell_with(ASK, json!({"agent_id": "one"}));
    let reply = || world.command(BINARY).args(["hook", "claude-code"]).spawn().unwrap();
    let mut hooks = [reply(), reply()];
    for hook in &mut hooks {
        let prompt = world.event("UserPromptSubmit", json!({"prompt": "allow it", "prompt_id": "p1"}));
        hook.stdin.take().unwrap().write_all(prompt.as_bytes()).unwrap();
    }
    for hook in hooks {
        Reply::from(hook).says("nothing is approved yet");
    }
}

#[test]
fn an_approval_is_bound_to_targets_and_scripts_but_not_to_build_output() {
    let world = World::with_policy();
    world.approved("npm run clean");
    world.write("dist/new.js", "");
    world.passes("npm run clean");
    world.approved(ASK);
    world.write("reports/q3.csv", "new");
    world.stops(ASK, "added    reports/q3.csv");
    world.approved("./scripts/rotate.sh");
    world.really("echo ./other >> scripts/rotate.sh");
    world.stops("./scripts/rotate.sh", "a script, an input or the approver has changed");
}

#[test]
fn a_directory_whose_files_keep_changing_is_bound_itself() {
    let world = World::with_policy();
    for round in 0..2 {
        world.approved("rm -r reports");
        world.write(&format!("reports/{round}.csv"), "new");
    }
    world.stops("rm -r reports", "bound to the directory");
    world.say("allow it");
    world.write("reports/last.csv", "new");
    world.passes("rm -r reports");
    assert!(!world.stops("rm -r reports", "request").stdout.contains("bound to the directory"));
}

#[test]
fn a_request_expires() {
    let world = World::new();
    world.policy("[consent]\nexpires = \"1s\"");
    world.stops(ASK, "expires in 1 second");
    std::thread::sleep(std::time::Duration::from_millis(1100));
    world.say("allow it").says("has expired");
    world.stops(ASK, "request");
}

#[test]
fn the_end_of_a_session_cancels_only_its_own_approvals() {
    let world = World::with_policy();
    let other = || json!({"session_id": "other"});
    world.shell_with(ASK, other());
    world.say_with("allow it", other());
    world.approved(ASK);
    world.send("claude-code", &world.event("SessionEnd", json!({"reason": "other"})));
    world.stops(ASK, "request");
    assert!(!world.shell_with(ASK, other()).is_refusal());
}

#[test]
fn a_block_or_a_fix_files_no_request() {
    let world = World::with_policy();
    world.stops(&format!("{ASK}; echo x > src/api/generated/client.ts"), "generated-client");
    world.stops(&format!("{ASK}; echo 'console.log(1)' > src/new.ts"), "Use the logger");
    assert_eq!(world.cli(&["list", "--all", "--json"]).json(), json!([]));
}

#[test]
fn one_of_64_racing_retries_wins() {
    let world = World::with_policy();
    world.approved(ASK);
    let mut racers: Vec<_> =
        (0..64).map(|_| world.command(BINARY).args(["hook", "claude-code"]).spawn().unwrap()).collect();
    for racer in &mut racers {
        racer
            .stdin
            .as_mut()
            .unwrap()
            .write_all(world.call("Bash", json!({"command": ASK}), json!({})).as_bytes())
            .unwrap();
    }
    racers.iter_mut().for_each(|racer| drop(racer.stdin.take()));
    assert_eq!(racers.into_iter().map(Reply::from).filter(|reply| !reply.is_refusal()).count(), 1);
}

#[test]
fn a_patch_that_codex_delivers_twice_spends_one_use() {
    let world = World::with_policy();
    let patch = "*** Begin Patch\n*** Delete File: reports/q1.csv\n*** End Patch";
    let outer = || world.call("Bash", json!({"command": format!("apply_patch <<'EOF'\n{patch}\nEOF")}), json!({}));
    assert!(world.send("codex", &outer()).is_refusal());
    world.send("codex", &world.event("UserPromptSubmit", json!({"prompt": "allow it"})));
    let retry = outer();
    let parent =
        json!({"parent_tool_use_id": serde_json::from_str::<serde_json::Value>(&retry).unwrap()["tool_use_id"]});
    assert!(!world.send("codex", &retry).is_refusal());
    assert!(!world.send("codex", &world.call("apply_patch", json!({"command": patch}), parent.clone())).is_refusal());
    assert!(
        world
            .send("codex", &world.call("apply_patch", json!({"command": patch.replace("q1", "q2")}), parent))
            .is_refusal()
    );
}

#[test]
fn a_denial_outweighs_an_approval_from_before_the_targets_changed() {
    let world = World::new();
    world.approved("rm *.txt");
    world.write("more.txt", "mine");
    let changed = world.stops("rm *.txt", "more.txt").request();
    world.cli(&["deny", &changed]).exits(0);
    world.really("rm more.txt");
    world.stops("rm *.txt", "notes.txt");
}

#[test]
fn what_keeps_being_denied_is_not_offered_a_snooze_or_its_old_reason() {
    let world = World::new();
    for reason in ["it is my diary", "stash first"] {
        world.stops("rm notes.txt", "files.unsaved");
        assert!(!world.say(&format!("deny it, {reason}")).says("is denied").stdout.contains("denied before"));
    }
    assert!(!world.stops("rm notes.txt", "stash first").stdout.contains("snooze"));
}
