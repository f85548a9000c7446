use serde_json::json;

use crate::world::{ASK, BINARY, Reply, World};

/// The hook under a cap on memory and on processor time.
fn capped(world: &World, payload: &str) -> Reply {
    let script = format!("ulimit -v 2000000 2>/dev/null; ulimit -t 20; exec '{BINARY}' hook claude-code");
    let reply = Reply::of(world.command("bash").args(["-c", &script]), payload);
    reply.exits(0);
    reply
}

#[test]
fn an_unreadable_payload_is_refused_in_each_harnesss_own_format() {
    let world = World::new();
    for (harness, pointer) in [
        ("claude-code", "/hookSpecificOutput/permissionDecision"),
        ("codex", "/hookSpecificOutput/permissionDecision"),
        ("cursor", "/permission"),
        ("gemini-cli", "/decision"),
        ("copilot", "/permissionDecision"),
        ("opencode", "/decision"),
    ] {
        for payload in ["", "{", "{}", "[]", &format!("{{\"tool_input\":{}", "[".repeat(5000))] {
            assert_eq!(
                world.send(harness, payload).says("payload").json().pointer(pointer),
                Some(&json!("deny")),
                "{harness} {payload:.20}"
            );
        }
    }
    world.tool("Bash", json!({"command": 7})).says("lacks its command");
}

#[test]
fn past_a_limit_the_refusal_names_it() {
    let world = World::new();
    for (command, limit) in [
        (format!("echo {}", "x".repeat(17 << 20)), "16 MiB"),
        (format!("echo {}ls{}", "$(".repeat(5000), ")".repeat(5000)), "nested more than"),
        ("(".repeat(5000) + "a" + &") ".repeat(5000), "nested more than"),
        ("env ".repeat(5000) + "ls", "shell.limit"),
        (format!("rm {}", "{a,b}".repeat(40)), "shell.limit"),
        (format!("cp {{1..9000}} {}/", "a".repeat(4000)), "steps"),
        (format!("a=xx; {}", "a=$a$a; ".repeat(60)), "steps"),
        (format!("python3 -c 'open({}1{})'", "[".repeat(5000), "]".repeat(5000)), "nested more than"),
    ] {
        capped(&world, &world.call("Bash", json!({"command": command}), json!({}))).says(limit);
    }
    world.write(".allowit/policy.toml", &"#\n".repeat(600_000));
    world.stops("ls", "at most 1 MiB");
}

#[test]
fn large_input_below_the_limits_is_judged_like_any_other() {
    let world = World::with_policy();
    world.passes(&format!("cat > docs/big.md <<'EOF'\n{}EOF", "text\n".repeat(400_000)));
    world.stops(&("true; ".repeat(20_000) + ASK), "keep-reports");
    assert_eq!(world.say(&"x".repeat(1 << 20)).stdout, "");
    assert!(!world.say(&"x".repeat(17 << 20)).is_refusal());
}

#[test]
fn a_script_that_is_a_fifo_or_a_device_is_not_waited_for() {
    let world = World::new();
    world.really("mkfifo pipe.sh");
    for command in ["bash pipe.sh", "source /dev/zero", "psql -f pipe.sh"] {
        world.stops(command, "not a regular file");
    }
    world.passes("./pipe.sh; cat pipe.sh | wc");
}

#[test]
fn a_hook_that_cannot_finish_refuses_before_the_harness_gives_up() {
    let world = World::new();
    let mut hook = world.command(BINARY).args(["hook", "gemini-cli"]).spawn().unwrap();
    let _never_closed = hook.stdin.take();
    assert!(Reply::from(hook).exits(0).says("ran out of time").is_refusal());
}

#[test]
fn a_stack_overflow_refuses() {
    let world = World::new();
    let nested = format!("echo {}x{}", "$(echo ".repeat(40), ")".repeat(40));
    let payload = world.call("Bash", json!({"command": nested}), json!({}));
    assert_eq!(capped(&world, &payload).stdout, "");
    let script = format!("ulimit -s 96; exec '{BINARY}' hook claude-code");
    Reply::of(world.command("bash").args(["-c", &script]), &payload).exits(0).says("ran out of time or memory");
}

#[test]
fn each_of_many_policies_governs_its_own_package() {
    let world = World::new();
    for number in 0..200 {
        let rule =
            |selector: &str| format!("[[rule]]\nid = \"{}{number}x\"\naction = \"ask\"\n{selector}\n", &selector[..3]);
        let policy = [r#"delete = ["data/**"]"#, r#"command = ["ship"]"#].map(rule).concat();
        world.write(&format!("packages/p{number}/.allowit/policy.toml"), &policy);
        world.write(&format!("packages/p{number}/old.txt"), "old");
    }
    world.write("packages/p12/data/a.csv", "1");
    world.really("git add packages && git commit -qm Packages packages");
    world.passes("rm packages/*/old.txt; ship");
    world.stops("rm packages/*/old.txt packages/p12/data/a.csv", "(rule del12x,");
    world.stops("rm packages/*/old.txt; rm -r packages/p12/data", "(rule del12x,");
    world.stops("rm packages/*/old.txt; cd packages/p1 && ship", "(rule com1x,");
}
