//! Written rules follow what a call means, not how it is spelled.

use serde_json::json;

use crate::world::World;

fn blocking(keys: &str) -> World {
    let world = World::new();
    world.write(".allowit/policy.toml", &format!("[[rule]]\nid = \"mine\"\naction = \"block\"\n{keys}\n"));
    world.really("git add .allowit && git commit -qm Policy && git push -q");
    world
}

#[track_caller]
fn expect(world: &World, verdict: &str, commands: &[&str]) {
    for command in commands {
        assert_eq!(world.verdict(command), verdict, "{command}");
    }
}

#[test]
fn modify_spares_only_the_files_that_the_session_made() {
    let world = blocking("modify = [\"docs/**\"]");
    expect(&world, "block", &["echo more >> docs/setup.md", "rm -r docs", "mv docs/setup.md ."]);
    world.say("Write the docs");
    world.step("echo new > docs/new.md");
    world.step("echo more >> docs/new.md");
    world.does("mystery", "echo more >> docs/setup.md", json!({}));
    world.stops("echo again >> docs/setup.md", "mine");
}

#[test]
fn push_matches_the_destination() {
    let world = blocking("push = [\"main\", \"release/*\"]");
    expect(&world, "block", &["git push", "git push origin feature:release/1", "git push origin HEAD"]);
    expect(&world, "block", &["git subtree push --prefix docs origin main"]);
    expect(&world, "ask", &["git push origin \"$BRANCH\""]);
    expect(&world, "pass", &["git push origin feature", "git push origin main:topic", "git push origin \"fix/$ID\""]);
}

#[test]
fn an_allowed_push_covers_no_other_branch() {
    let world = World::new();
    world.user_policy("[[rule]]\nid = \"wip\"\naction = \"allow\"\npush = [\"wip/*\"]\n");
    expect(&world, "pass", &["git push -f origin HEAD:wip/a"]);
    expect(&world, "ask", &["git push -f origin HEAD:wip/a main", "git push -f origin HEAD:wip/a && git push -f"]);
}

#[test]
fn in_narrows_a_command_to_where_it_works() {
    let world = blocking("command = [\"terraform apply\"]\nin = [\"src/api\"]");
    expect(&world, "block", &["cd src/api/generated && terraform apply", "terraform -chdir=src/api apply"]);
    expect(&world, "ask", &["cd \"$STACK\" && terraform apply"]);
    expect(&world, "pass", &["terraform apply", "cd src/api && terraform -chdir=../../docs apply"]);
}

#[test]
fn an_operand_that_is_not_known_asks_if_it_may_match() {
    let world = blocking("command = [\"acme ship prod\"]");
    expect(&world, "ask", &["acme ship \"$WHERE\""]);
    expect(&world, "pass", &["acme ship \"qa-$NUMBER\"", "acme status \"$WHERE\""]);
}

#[test]
fn read_covers_what_a_search_or_git_would_print() {
    let world = blocking("read = [\"reports/**\"]");
    expect(&world, "block", &["grep -rn 'a,b' .", "rg c,d", "git show HEAD:reports/q1.csv"]);
    expect(&world, "block", &["git blame reports/q1.csv", "git grep a,b HEAD", "find . -name '*.csv' | xargs grep a"]);
    expect(&world, "pass", &["git grep a,b HEAD -- src", "find . -name '*.py' | xargs grep a"]);
    world.write("each.sh", "for file in a b c d \"$2\"; do $1 $file; done\n");
    expect(&world, "block", &["sh each.sh cat reports/q1.csv", "sh each.sh 'grep a' reports/q1.csv"]);
    expect(&world, "pass", &["sh each.sh cat README.md"]);
    expect(&world, "pass", &["rg ANSWER", "rg c,d -g '*.py'", "rg -l c,d"]);
}

#[test]
fn a_clean_checkout_may_go_whole() {
    let world = blocking("write = [\"src/api/generated/**\"]");
    world.really("git worktree add -q --detach ../other");
    expect(&world, "pass", &["git worktree remove --force ../other"]);
    expect(&world, "block", &["rm -r ../other/src"]);
}

#[test]
fn a_key_in_the_wrong_place_is_named() {
    for (keys, message) in [
        ("delete = [\"a\"]\nin = [\"b\"]", "only goes with `command`"),
        ("command = [\"a\"]\nin = []", "has an empty `in`"),
        ("push = [\"[\"]", "not a valid glob"),
    ] {
        blocking(keys).cli(&["test"]).says(message);
    }
}

#[test]
fn check_tries_a_tool_call() {
    let world = World::new();
    world.cli(&["check", "--tool", "Read", r#"{"file_path": ".env"}"#]).exits(1).says("secrets.read");
    world.cli(&["check", "--tool", "db/execute_sql", r#"{"sql": "DROP TABLE a"}"#]).exits(1).says("data.database");
    world.cli(&["check", "--tool", "Read", r#"{"file_path": "README.md"}"#]).exits(0);
    world.cli(&["check", "--tool", "Read", "README.md"]).exits(2).says("not JSON");
}
