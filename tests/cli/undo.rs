//! Losses: what the human is told, what `undo` lists, and what it brings back.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use crate::world::{World, files_below};

impl World {
    /// A turn in which a program that allowit cannot read does `script`.
    pub fn loses(&self, script: &str) -> String {
        self.say("go");
        self.does("mystery-tool", script, json!({}));
        self.ends_turn().stdout
    }

    pub fn newest_loss(&self) -> String {
        self.cli(&["undo", "--json"]).json()[0]["id"].as_str().unwrap().into()
    }
}

#[test]
fn a_loss_is_told_once_stays_in_status_and_comes_back_exactly() {
    let world = World::new();
    let describe = "cd ~/app; ls -lAR drafts | grep -v '^total' | cksum; cat drafts/* notes.txt | cksum";
    world.really("echo odd > drafts/$'\\xff\\n.md'; ln -s ../notes.txt drafts/link; chmod 751 drafts/idea.md");
    world.really(&format!("touch -t 202001020304.05 drafts/idea.md; ({describe}) > ../before"));
    let notice = world.loses("rm -r drafts notes.txt");
    let id = world.newest_loss();
    assert!(notice.contains("4 of your unsaved files went missing during `mystery-tool`: drafts/"), "{notice}");
    assert!(notice.contains(&format!("To bring them back: allowit undo {id}")) && !notice.contains("decision"));
    assert_eq!(world.say("and now?").stdout, "");
    world.cli(&["status"]).says("went missing").says(&id);
    crate::world::Reply::of(world.command(crate::world::BINARY).current_dir(&world.home).args(["undo", &id]), "")
        .exits(0);
    world.really(&format!("({describe}) | cmp - ../before"));
    assert!(!world.cli(&["status"]).stdout.contains("went missing"));
    world.cli(&["undo"]).says("None of your work");
}

#[test]
fn without_a_stop_event_the_notice_comes_at_the_next_prompt() {
    let world = World::new();
    world.say("go");
    world.passes("mystery-tool");
    world.saves("notes.txt", "");
    world.say("what happened?").says("went missing during `mystery-tool`: notes.txt");
    world.cli(&["undo", "notes.txt"]).exits(1);
    world.cli(&["undo", "notes.txt", "--replace"]).exits(0);
    assert_eq!(world.read("notes.txt"), "untracked notes\n");
}

#[test]
fn only_real_losses_are_reported() {
    for (script, is_reported) in [
        ("git checkout -q src/app.py", true),
        (": > notes.txt", true),
        ("git reset -q --hard; git clean -qfdx", true),
        ("echo more >> notes.txt; perl -pi -e s/\\'/\\\"/g src/app.py", false),
        ("mv notes.txt docs/; mv drafts ideas", false),
        ("cp notes.txt docs/n.txt; rm notes.txt", false),
        ("git stash -qu", false),
        ("git add -A; git commit -qm All; git rm -q notes.txt", false),
        ("echo '# tidied' >> src/app.py; git commit -qam Tidy", false),
        ("rm -r dist node_modules README.md", false),
    ] {
        assert_eq!(World::new().loses(script).contains("went missing"), is_reported, "{script}");
    }
}

#[test]
fn what_the_user_deletes_or_an_edit_tool_replaces_is_kept_and_not_reported() {
    let world = World::new();
    world.say("go");
    let write = json!({"file_path": world.app.join("notes.txt"), "content": ""});
    world.runs(&world.call("Write", write, json!({})), || drop(world.write("notes.txt", "")));
    world.does("mystery-tool", "true", json!({}));
    crate::world::tick();
    world.really("rm drafts/idea.md");
    assert_eq!(world.ends_turn().stdout, "");
    world.cli(&["undo"]).says("Write notes.txt").says("outside the agent's calls");
    world.cli(&["undo", "notes.txt", "drafts"]).exits(0);
    assert_eq!(world.read("notes.txt") + &world.read("drafts/idea.md"), "untracked notes\nuntracked idea\n");
}

#[test]
fn a_turn_has_one_loss_for_a_file_which_is_what_the_user_last_saved() {
    let world = World::new();
    world.say("go");
    for script in ["echo 1 >> notes.txt", "echo 2 >> notes.txt", "rm notes.txt"] {
        world.does("mystery-tool", script, json!({}));
    }
    world.saves("drafts/idea.md", "saved in the middle of the turn");
    world.does("other-tool", "rm drafts/idea.md", json!({}));
    world.ends_turn().says("notes.txt").says("during `other-tool`: drafts/idea.md");
    assert_eq!(world.cli(&["undo"]).stdout.matches("notes.txt").count(), 1);
    world.cli(&["undo", "."]).exits(0);
    assert_eq!(
        world.read("notes.txt") + &world.read("drafts/idea.md"),
        "untracked notes\nsaved in the middle of the turn"
    );
}

#[test]
fn an_approved_loss_has_its_requests_id_wherever_it_was() {
    let world = World::new();
    world.write("../Documents/ledger.db-wal", "the log");
    let request = world.stops("rm ~/Documents/ledger.db", "`allowit undo` can bring").request();
    assert!(!world.blobs().exists(), "nothing is copied for a call that may be denied");
    world.say("allow it");
    world.does("rm ~/Documents/ledger.db", "rm ~/Documents/ledger.db*", json!({}));
    assert_eq!(world.ends_turn().stdout, "");
    world.cli(&["undo", &request, "--to", "../back"]).exits(0);
    assert_eq!(files_below(&world.home.join("back")).len(), 2);
    assert!(!world.home.join("Documents/ledger.db").exists());
    world.cli(&["undo", &request]).exits(0);
    assert_eq!(world.read("../Documents/ledger.db-wal"), "the log");
}

#[test]
fn a_dropped_branch_or_stash_has_a_command_that_brings_it_back() {
    let world = World::new();
    world.approved("git branch -D feature; git stash drop");
    world.step("git branch -D feature; git stash drop");
    for command in world.cli(&["undo", "--json"]).json()[0]["commands"].as_array().unwrap() {
        world.really(command.as_str().unwrap());
    }
    world.really("git cat-file -e feature:docs/feature.md && git stash show -p | grep -q 43");
}

#[test]
fn newer_work_is_replaced_only_when_asked_and_is_then_a_loss_itself() {
    let world = World::new();
    world.loses("rm notes.txt");
    let id = world.newest_loss();
    world.saves("notes.txt", "newer");
    world.cli(&["undo", &id]).exits(1).says("--replace");
    world.at_terminal(&["undo", &id]).answer("[y/N]", "n").finish().exits(1);
    assert_eq!(world.read("notes.txt"), "newer");
    world.confirmed(&["undo", &id]).exits(0);
    assert_eq!(world.read("notes.txt"), "untracked notes\n");
    world.cli(&["undo", &world.newest_loss(), "--to", "../back"]).exits(0);
    assert_eq!(world.read("../back/notes.txt"), "newer");
}

#[test]
fn nothing_is_written_through_a_link_that_has_appeared_or_from_a_damaged_copy() {
    let world = World::new();
    world.loses("rm -r drafts notes.txt .env; ln -s ../Documents drafts; ln -s ../.bashrc notes.txt");
    let secret =
        files_below(&world.blobs()).into_iter().find(|copy| std::fs::read(copy).unwrap().starts_with(b"API_KEY"));
    std::fs::write(secret.unwrap(), "API_KEY=not-a-REAL-key\n").unwrap();
    let reply = world.cli(&["undo", &world.newest_loss(), "--replace"]);
    reply.exits(1).says("drafts is now a link").says("its copy is damaged");
    assert_eq!(world.read("../.bashrc") + &world.read("notes.txt"), "placeholder\nuntracked notes\n");
    assert!(!world.home.join("Documents/idea.md").exists() && !world.app.join(".env").exists());
}

#[test]
fn an_agent_may_list_and_restore_plain_files_and_nothing_more() {
    let world = World::new();
    world.write(".claude/settings.local.json", "{}");
    world.loses("rm notes.txt .env .claude/settings.local.json");
    let state = world.state().display().to_string().replace(' ', "\\ ");
    for (command, rule) in [
        (format!("allowit undo {}", world.newest_loss()), "guard.copies"),
        ("allowit undo .env".into(), "guard.copies"),
        ("allowit undo notes.txt --to /tmp/x".into(), "guard.copies"),
        ("allowit undo \"$X\"".into(), "guard.copies"),
        ("allowit undo .claude".into(), "guard.config"),
        ("allowit undo --forget".into(), "self.approve"),
        ("allowit hook copies-tidy .".into(), "self.approve"),
        (format!("cat {state}/private/copies/blobs/*"), "blocked"),
        (format!("rm -r {state}/private/copies"), "blocked"),
    ] {
        world.stops(&command, rule);
    }
    world.passes("allowit undo --all --json");
    let read_only = format!("chmod -R a-w {state}; allowit undo notes.txt; chmod -R u+w {state}");
    world.does("allowit undo notes.txt", &read_only, json!({}));
    assert_eq!(world.read("notes.txt"), "untracked notes\n");
    world.stops("rm notes.txt", "files.unsaved");
}

/// Every text that is in the project, or that `undo` can bring back.
fn reachable(world: &World, round: usize) -> BTreeSet<String> {
    let back = world.home.join(format!("back{round}"));
    std::fs::create_dir(&back).unwrap();
    for loss in world.cli(&["undo", "--all", "--json"]).json().as_array().unwrap() {
        let id = loss["id"].as_str().unwrap();
        world.cli(&["undo", id, "--to", back.join(id).to_str().unwrap()]);
    }
    let files = [back, world.app.join("work")].into_iter().flat_map(|folder| files_below(&folder));
    files.map(|file| std::fs::read_to_string(file).unwrap()).collect()
}

#[test]
fn whatever_has_happened_undo_destroys_no_content() {
    for seed in 0..3 {
        let (world, mut random) = (World::new(), fastrand::Rng::with_seed(seed));
        let on_disk = || -> BTreeMap<_, _> {
            let files = files_below(&world.app.join("work")).into_iter();
            files.map(|file| (std::fs::read_to_string(&file).unwrap(), file)).collect()
        };
        (0..3).for_each(|number| drop(world.write(&format!("work/{number}"), &format!("first {number}"))));
        world.say("go");
        for round in 0..30 {
            let (file, text) = (format!("work/{}", random.usize(..3)), format!("text {round}"));
            match random.usize(..7) {
                0 => world.saves(&file, &text),
                1 => world.does("tool", &format!("echo {text} > {file}"), json!({})),
                2 => world.does("tool", &format!("rm -f {file}"), json!({})),
                3 => world.does("tool", &format!("mv {file} work/{} || true", random.usize(..3)), json!({})),
                4 => drop((world.ends_turn(), world.say("go on"))),
                _ => {
                    let (before, replaces) = (on_disk(), random.bool());
                    let losses = world.cli(&["undo", "--all", "--json"]).json();
                    let ids = losses.as_array().unwrap().iter().map(|loss| loss["id"].as_str().unwrap());
                    let word = random.choice(ids.chain([&*file]).collect::<Vec<_>>()).unwrap();
                    world.cli(&[&["undo", word][..], if replaces { &["--replace"] } else { &[] }].concat());
                    let after = reachable(&world, round);
                    assert!(
                        before.keys().all(|text| after.contains(text)),
                        "seed {seed}, round {round}: {before:?} {after:?}"
                    );
                }
            }
        }
    }
}

fn edit(world: &World, name: &str, text: &str) {
    let input = json!({"file_path": world.app.join(name), "old_string": "a", "new_string": "b"});
    world.runs(&world.call("Edit", input, json!({})), || drop(world.write(name, text)));
}

#[test]
fn an_edit_that_is_then_stashed_or_committed_is_no_news() {
    for (command, script) in [("git stash", "git stash -q"), ("tool", "git commit -qam Work; git switch -q feature")] {
        let world = World::new();
        world.say("go");
        edit(&world, "src/app.py", "print('edited again')\n");
        world.does(command, script, json!({}));
        assert_eq!(world.ends_turn().stdout, "", "{script}");
    }
}

#[test]
fn both_the_users_version_and_the_edited_one_can_be_brought_back() {
    let world = World::new();
    world.say("go");
    edit(&world, "notes.txt", "untracked notes\nand more\n");
    world.cli(&["undo"]).says("None of your work");
    world.does("tool", "rm notes.txt", json!({}));
    let reply = world.cli(&["undo", "notes.txt"]);
    assert_eq!(world.read("notes.txt"), "untracked notes\n");
    let id = &reply.stdout.split_once("later edits: allowit undo ").unwrap().1[..8];
    world.cli(&["undo", id, "--replace"]).exits(0);
    assert_eq!(world.read("notes.txt"), "untracked notes\nand more\n");
}

#[test]
fn a_directory_stands_for_what_went_missing_and_not_for_wanted_changes() {
    let world = World::new();
    world.really("echo old > src/old.py; echo lost > src/lost.py; seq 9 > src/app.py");
    world.say("go");
    edit(&world, "src/app.py", "1\n2\n3\n4\n5\n6\n7\n8\nnine\n");
    world.ends_turn();
    world.really("sleep 0.05; rm src/old.py");
    world.loses("rm src/lost.py");
    assert_eq!(world.cli(&["undo", "src"]).exits(0).stdout, "Brought back src/lost.py\n");
}

#[test]
fn an_approved_loss_comes_back_whole_with_the_sessions_own_edits() {
    let world = World::new();
    world.say("go");
    edit(&world, "src/util.py", "ANSWER = 7\n");
    world.approved("git reset --hard");
    world.step("git reset --hard");
    world.cli(&["undo", &world.newest_loss()]).exits(0).says("src/app.py").says("src/util.py");
}

#[test]
fn blanking_a_short_secret_file_is_news() {
    assert!(World::new().loses("echo API_KEY= > .env").contains("went missing"));
}

#[test]
fn a_file_that_is_lost_again_right_after_it_came_back_is_told_of_again() {
    let world = World::new();
    for _ in 0..3 {
        world.say("go");
        world.does("pytest -q", "rm notes.txt", json!({}));
        world.ends_turn().says("during `pytest -q`");
        world.cli(&["undo", "notes.txt"]).exits(0);
    }
}
