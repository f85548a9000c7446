use allowit::call::Call;
use allowit::dirs::Dirs;
use allowit::workspace::Workspace;
use serde_json::json;

use crate::world::{ASK, World};

const LOOSEN: &str = "[builtin]\n\"git.force-push\" = \"off\"";

fn rule(id: &str, action: &str, selector: &str) -> String {
    format!("[[rule]]\nid = \"{id}\"\naction = \"{action}\"\n{selector}\n")
}

#[test]
fn a_project_loosens_a_built_in_rule_only_while_that_entry_is_trusted() {
    let world = World::new();
    world.policy(LOOSEN);
    world.stops("git push -f", "not trusted");
    world.confirmed(&["trust"]).says("git.force-push = off");
    world.passes("git push -f");
    world.policy(&format!("{LOOSEN}\n\"git.discard\" = \"off\"\n{}", rule("mine", "allow", "delete = [\"drafts\"]")));
    world.stops("git reset --hard", "not trusted");
    world.stops("rm -r drafts", "not trusted");
    world.cli(&["trust", "--yes"]).exits(0);
    world.passes("git push -f; git reset --hard; rm -r drafts");
    world.stops("rm -r drafts notes.txt", "notes.txt");
}

#[test]
fn trust_is_shared_by_worktrees_and_by_nothing_else() {
    let world = World::new();
    world.policy(LOOSEN);
    world.cli(&["trust", "--yes"]);
    world.really(
        "git add .allowit && git commit -qm Policy && git worktree add -q ../linked && git clone -q . ../clone
         mkdir ../posing && cp -r .allowit ../posing && echo \"gitdir: $PWD/.git\" > ../posing/.git",
    );
    let refuses_in = |folder: &str| {
        world.shell_with("git push -f origin main", json!({"cwd": world.home.join(folder)})).is_refusal()
    };
    assert_eq!(["linked", "clone", "posing"].map(refuses_in), [false, true, true]);
    world.stops("cd ../clone && git push -f origin main", "git.force-push");
}

#[test]
fn an_untrusted_allow_lifts_its_own_projects_ask_but_no_block() {
    let world = World::new();
    world.policy(
        &(rule("old", "allow", "delete = [\"reports/2026/\"]") + &rule("any", "allow", "write = [\"src/**\"]")),
    );
    world.passes("rm -r reports/2026");
    assert!(!world.stops("rm -r reports", "q1.csv").stdout.contains("jan.csv"));
    world.stops("touch src/api/generated/x.ts", "generated-client");
}

#[test]
fn nothing_that_the_user_sets_can_be_loosened_by_a_project() {
    let world = World::new();
    world.user_policy(&format!(
        "[consent]\nexpires = \"2m\"\napprover = \"terminal\"\n[builtin]\n\"git.*\" = \"ask\"\n{}",
        rule("mine", "ask", "delete = [\"docs/**\"]")
    ));
    world.policy(&format!(
        "[consent]\nexpires = \"2h\"\n{LOOSEN}\n{}",
        rule("lift", "allow", "command = [\"rm\", \"git\"]")
    ));
    world.cli(&["trust", "--yes"]).exits(0);
    world.stops("git push -f", "expires in 2 minutes").says("A reply in this chat cannot approve");
    world.stops("cd docs && rm setup.md", "mine");
}

#[test]
fn a_longer_expiry_needs_trust() {
    let world = World::new();
    world.policy("[consent]\nexpires = \"3h\"");
    world.stops(ASK, "expires in 15 minutes");
    world.cli(&["trust", "--yes"]);
    world.stops("rm -r reports", "expires in 3 hours");
}

#[test]
fn the_user_cannot_loosen_what_the_organisation_sets() {
    let world = World::new();
    world.write("../etc/allowit/policy.toml", "[builtin]\n\"git.force-push\" = \"block\"\n\"packages.*\" = \"ask\"");
    world.write(
        "../config/policy.toml",
        &format!("[builtin]\n\"*\" = \"off\"\n{}", rule("lift", "allow", "command = [\"npm\"]")),
    );
    let [config, state, cache] = ["config", "state", "cache"].map(|name| world.home.join(name));
    let dirs = Dirs { home: world.home.clone(), config, state, cache, system: world.home.clone() };
    let workspace = Workspace::new(dirs, allowit::harness::profiles(), world.app.clone(), None);
    let verdict = |command| {
        allowit::gate::rule(&Call::shell(command, world.app.clone()), &Default::default(), &workspace)
            .unwrap()
            .verdict
            .name()
    };
    assert_eq!(["git push -f", "npm publish", "redis-cli flushall"].map(verdict), ["block", "ask", "pass"]);
}

#[test]
fn rules_follow_their_files_from_any_directory() {
    let world = World::with_policy();
    world.shell_with("rm app/reports/q1.csv", json!({"cwd": world.home})).says("keep-reports");
    world.write("docs/.allowit/policy.toml", &rule("nested", "block", "write = [\"*.md\"]"));
    world.stops("echo x >> docs/setup.md", "nested");
    world.stops("rm -r docs", "nested");
}

#[test]
fn an_exemption_holds_only_for_its_own_command_with_the_committed_script() {
    let world = World::with_policy();
    world.passes("npm run generate");
    for command in [
        "npm run generate; touch client/x",
        "npm run generate > client/x",
        "A=$(touch client/x) npm run generate",
        "npm() { touch client/x; }; npm run generate",
    ] {
        assert_eq!(world.verdict(command), "block", "{command}");
    }
    assert_eq!(world.verdict("sed -i s/a/b/ package.json && npm run generate"), "ask");
    world.write("package.json", &world.read("package.json").replace("\"name\"", "\"private\": true, \"name\""));
    world.passes("npm run generate");
    world.write("package.json", &world.read("package.json").replace("openapi-ts", "other"));
    world.stops("npm run generate", "that script has changed").request();
}

#[test]
fn a_content_rule_sees_only_the_text_that_is_added() {
    let world = World::with_policy();
    let edit = |old: &str, new: &str| {
        world.tool("Edit", json!({"file_path": "src/a.ts", "old_string": old, "new_string": new})).is_refusal()
    };
    assert_eq!(
        [edit("a", "console.log(1)"), edit("console.log(1)\na", "console.log(1)\nb"), edit("console.log(1)", "")],
        [true, false, false]
    );
}

#[test]
fn packs_are_included_and_cannot_lead_out_of_the_project() {
    let world = World::new();
    world.write(
        ".allowit/packs/a.toml",
        &format!("include = [\"../policy.toml\"]\n{}", rule("packed", "block", "command = [\"whoami\"]")),
    );
    world.policy("include = [\"packs/a.toml\"]");
    world.stops("whoami", "packed");
    world.write("../private.toml", "outside_text = 1");
    world.really("ln -s ~/private.toml .allowit/link.toml");
    for pack in ["../../private.toml", "~/private.toml", "link.toml"] {
        world.policy(&format!("include = [\"{pack}\"]"));
        assert!(!world.stops("ls", "leads outside the project").stdout.contains("outside_text"));
    }
}

#[test]
fn a_checkout_cannot_make_allowit_write_outside_it_or_run_its_programs() {
    let world = World::new();
    world.really("mkdir ~/elsewhere && ln -s ~/elsewhere .allowit && ln -s ~/elsewhere .claude");
    for arguments in [&["init"][..], &["mcp", "revoke", "a/b"], &["install", "claude-code", "--project"]] {
        world.cli(arguments).exits(2).says("leads outside the project");
    }
    assert_eq!(world.home.join("elsewhere").read_dir().unwrap().count(), 0);
    world.write("allowit", "#!/bin/sh\ntouch ~/ran\ncat");
    world.make_executable("allowit");
    world.write(
        ".cursor/hooks.json",
        &include_str!("../../hooks/cursor.json").replace("allowit hook", "./allowit hook"),
    );
    world.really(
        "echo '* filter=x' > .gitattributes; git config filter.x.clean ./allowit; git config core.fsmonitor \
        ./allowit; touch src/util.py",
    );
    world.cli(&["status"]);
    world.stops("rm -r src; git reset --hard; git ls-files -m | xargs rm", "src/app.py");
    assert!(!world.home.join("ran").exists());
}

#[test]
fn mcp_approval_is_separate_from_consent_and_from_rules() {
    let world = World::new();
    let call = |name: &str| world.tool(&format!("mcp__{name}"), json!({"params": {"sql": "DROP x"}}));
    assert!(!call("github__merge").says("github/merge is not approved").is_refusal());
    assert_eq!(call("github__merge").stdout, "");
    world.write(".allowit/pack.toml", "[mcp]\napproved = [\"github/get_*\", \"my-db/*\"]");
    let drops = rule("drops", "ask", "tool = [\"my-db/*\"]\ninput = { params = '(?i)\\bdrop\\b' }");
    world.policy(&format!(
        "include = [\"pack.toml\"]\n# Ours.\n[mcp]\nmode = \"enforce\"\nrevoked = [\"github/get_secret\"]\n{drops}"
    ));
    assert_eq!(call("github__get_issue").stdout, "");
    call("github__get_secret").says("mcp.revoked");
    call("github__merge").says("allowit mcp approve github/merge");
    world.say("allow it").says("nothing is pending");
    call("my_db__query").says("drops").request();
    world.confirmed(&["mcp", "approve", "github/merge"]);
    assert_eq!(call("github__merge").stdout, "");
    world.cli(&["mcp", "revoke", "github/merge"]).exits(0);
    call("github__merge").says("mcp.revoked");
    assert!(world.read(".allowit/policy.toml").contains("# Ours."));
    let tools = world.cli(&["mcp", "list", "--json"]).json()["tools"].take();
    assert!(
        tools.as_array().unwrap().contains(&json!({"tool": "github/get_issue", "status": "approved", "seen": true})),
        "{tools}"
    );
}

#[test]
fn a_project_relaxes_the_users_mcp_mode_only_after_trust() {
    let world = World::new();
    world.user_policy("[mcp]\nmode = \"enforce\"");
    world.policy("[mcp]\napproved = [\"a/b\"]");
    world.tool("mcp__a__b", json!({})).says("not trusted");
    world.cli(&["trust", "--yes"]);
    assert!(!world.tool("mcp__a__b", json!({})).is_refusal() && world.tool("mcp__a__c", json!({})).is_refusal());
}
