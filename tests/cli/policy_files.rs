use serde_json::json;

use crate::world::{ASK, POLICY, World};

const FILE: &str = ".allowit/policy.toml";

#[test]
fn a_policy_as_people_save_it_gives_the_same_verdicts() {
    let world = World::new();
    let globs = ["./reports/", "reports", "reports/", "./reports//**", " reports/** ", "**/reports/*.csv", "latest/**"]
        .map(|glob| POLICY.replace("reports/**", glob));
    for text in [
        POLICY.replace('\n', "\r\n"),
        format!("\u{feff}{POLICY}"),
        POLICY.replace("[\"reports/**\"]", "\"reports/**\""),
    ]
    .iter()
    .chain(&globs)
    {
        world.write(FILE, text);
        assert_eq!(
            [ASK, "rm -r reports", "rm myreports/old.csv"].map(|command| world.verdict(command)),
            ["ask", "ask", "pass"],
            "{text}"
        );
    }
}

#[test]
fn a_mistake_is_named_with_its_file_and_line() {
    let world = World::new();
    for (old, new, message) in [
        ("delete", "delte", "policy.toml:4: unknown key `delte`; did you mean `delete`?"),
        ("action = \"ask\"", "Action = \"Ask\"", "policy.toml:3: unknown key `Action`; did you mean `action`?"),
        ("\"ask\"", "\"Ask\"", "policy.toml:3: unknown value `Ask`; did you mean `ask`?"),
        ("\"ask\"", "“ask”", "use straight quotes"),
        ("reports/**", "reports\\\\**", "has a backslash"),
        ("reports/**", "reports/[", "not a valid glob"),
        ("reports/**", "/reports/**", "leave out the `/`"),
        ("reports/**", "reports/*, docs/*", "several patterns"),
        ("pnpm add", "CI=1 pnpm add", "must start with a program"),
        ("log\\(", "log(", "not a valid regex"),
        ("reason", "read = [\"a\"]\nreason", "needs exactly one of"),
        ("new-dependency", "keep-reports", "already a rule with the id"),
        ("[[rule]]", "[builtin]\n\"git.forcepush\" = \"block\"\n[[rule]]", "did you mean `git.force-push`?"),
        ("[[rule]]", "[builtin]\ngit.discard = \"block\"\n[[rule]]", "quote a key that has a dot"),
        ("[[rule]]", "[consent]\nexpires = \"15\"\n[[rule]]", "must be a time"),
        ("[[rule]]", "\0[\0[", "not UTF-8"),
    ] {
        world.write(FILE, &POLICY.replacen(old, new, 1));
        world.stops("ls", message);
        world.cli(&["test"]).exits(1).says(message);
    }
}

#[test]
fn a_broken_policy_lets_through_only_what_it_takes_to_mend_it() {
    let world = World::new();
    let file = world.write(FILE, "nonsense");
    let commands = [
        "cat .allowit/policy.toml",
        "git diff | head",
        "allowit test",
        "git checkout .allowit",
        "sed -i 1d .allowit/policy.toml",
        "git diff; npm test",
        "cat README.md",
    ];
    assert_eq!(
        commands.map(|command| world.verdict(command)),
        ["pass", "pass", "pass", "ask", "ask", "block", "block"]
    );
    assert!(!world.tool("Read", json!({"file_path": file})).is_refusal());
    world.tool("Write", json!({"file_path": file, "content": ""})).request();
    assert_eq!(
        world.cli(&["status", "--json"]).json()["health"]["enforcement"],
        json!({"active": false, "mcpApprovalMode": null})
    );
}

#[test]
fn test_runs_the_examples_and_init_writes_a_policy_that_passes() {
    let world = World::new();
    world.cli(&["init"]).exits(0);
    world.cli(&["init"]).exits(1).says("left as it is");
    world.cli(&["test"]).exits(0).says("1 rule and 2 examples");
    world.cli(&["rules"]).exits(0).says("new-dependency").says("files.unsaved");
    world.write(
        FILE,
        &POLICY.replacen(
            "reason",
            "matches = [\"ls\", \"rm reports/*.zip\"]\nignores = [\"rm -r reports\"]\nreason",
            1,
        ),
    );
    world
        .cli(&["test"])
        .exits(1)
        .says("should match, and does not: ls")
        .says("should ignore, and matches: rm -r reports")
        .says("2 failures");
}
