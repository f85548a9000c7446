//! Whose work a file is, in sessions whose calls really change the disk.

use serde_json::json;

use crate::world::{World, tick};

fn started() -> World {
    let world = World::new();
    world.say("go");
    world
}

#[test]
fn what_a_program_made_passes_by_name_and_a_sweep_still_asks() {
    let world = started();
    world.does("report-tool", "mkdir site && echo a > site/a.html && echo b > junit.xml", json!({}));
    world.step("echo mine > scratch.py");
    world.ends_turn();
    world.say("tidy up");
    world.stops("git clean -fd -e notes.txt -e drafts", "junit.xml");
    assert!(world.shell_with("rm junit.xml", json!({"session_id": "other"})).is_refusal());
    world.step("rm -r site *.xml");
    world.step("git clean -fd -e notes.txt -e drafts");
    assert_eq!(world.ends_turn().stdout, "");
    assert_eq!(world.cli(&["undo", "--json"]).json(), json!([]));
    world.cli(&["undo", "junit.xml"]).exits(0);
    assert_eq!(world.read("junit.xml"), "b\n");
}

#[test]
fn what_appears_while_a_call_only_watches_a_server_is_the_users() {
    let world = started();
    for (number, command) in ["gh run watch 7", "git fetch", "kubectl logs -f api"].into_iter().enumerate() {
        world.does(command, &format!("echo typed > meanwhile-{number}.md"), json!({}));
        world.stops(&format!("rm meanwhile-{number}.md"), "files.unsaved");
    }
}

#[test]
fn what_the_user_saves_in_the_middle_of_a_turn_is_theirs() {
    let world = started();
    world.step("echo template > form.md && echo x > kept.md");
    world.does("report-tool", "echo a > a.xml; echo b > b.xml", json!({}));
    world.saves("form.md", "filled in");
    world.saves("new.md", "typed while the agent thinks");
    // An editor that puts the old time back changes the ctime all the same.
    world.really("touch -r b.xml a.xml.time && echo c > b.xml && touch -r a.xml.time b.xml && rm a.xml.time");
    tick();
    world.does("format-tool", "echo ' ' >> form.md; echo ' ' >> new.md", json!({}));
    for file in ["form.md", "new.md", "b.xml"] {
        world.stops(&format!("rm {file}"), "files.unsaved");
    }
    world.passes("rm a.xml kept.md");
}

#[test]
fn a_program_that_rewrites_the_users_files_does_not_come_to_own_them() {
    let world = started();
    let rewrite =
        "for f in notes.txt src/util.py; do sed s/$/!/ $f > next; mv next $f; done; mv drafts/idea.md idea.md";
    world.does("format-tool", rewrite, json!({}));
    for command in ["rm notes.txt", "git checkout src/util.py", "rm idea.md"] {
        world.stops(command, "request");
    }
}

#[test]
fn two_sessions_in_one_tree_own_only_what_is_surely_theirs() {
    let world = started();
    let other = json!({"session_id": "other"});
    world.say_with("go", other.clone());
    world.step("echo one > shared.txt");
    world.does("echo two >> shared.txt", "echo two >> shared.txt", other.clone());
    world.runs(&world.call("Bash", json!({"command": "slow-tool"}), json!({})), || {
        world.does("echo b > named.txt", "echo b > named.txt", other.clone());
        world.does("quick-tool", "echo c > either.txt", other.clone());
        tick();
        world.write("first.txt", "a");
    });
    for file in ["shared.txt", "named.txt", "either.txt"] {
        world.stops(&format!("rm {file}"), "files.unsaved");
    }
    assert!(world.shell_with("rm either.txt", other.clone()).is_refusal());
    assert!(!world.shell_with("rm named.txt", other).is_refusal());
    world.passes("rm first.txt");
}

#[test]
fn a_sub_agent_may_outlive_its_parents_turn() {
    let world = started();
    world.runs(&world.call("Bash", json!({"command": "slow-tool"}), json!({"agent_id": "a1"})), || {
        world.write("early.xml", "early");
        world.does("quick-tool", "true", json!({}));
        world.ends_turn();
        world.say("meanwhile, something else");
        world.write("late.xml", "late");
        world.really("rm notes.txt");
    });
    world.ends_turn().says("during `slow-tool`: notes.txt");
    world.passes("rm early.xml late.xml");
}

#[test]
fn a_span_whose_end_is_not_reported_ends_at_the_next_call_and_owns_nothing_after_an_interrupt() {
    let world = started();
    world.passes("report-tool");
    world.saves("made.xml", "made");
    world.passes("ls");
    world.saves("mine.txt", "mine");
    world.passes("endless-tool");
    world.saves("after-escape.txt", "mine too");
    world.say("stop that");
    world.stops("rm mine.txt", "files.unsaved");
    world.stops("rm after-escape.txt", "files.unsaved");
    world.passes("rm made.xml");
}

#[test]
fn a_reported_duration_leaves_out_the_harnesss_own_dialog() {
    let world = started();
    let call = world.call("Bash", json!({"command": "report-tool"}), json!({"duration_ms": 20}));
    world.runs(&call, || {
        world.write("mine.txt", "saved while the dialog was open");
        std::thread::sleep(std::time::Duration::from_millis(400));
    });
    world.stops("rm mine.txt", "files.unsaved");
}

#[test]
fn the_users_content_stays_theirs_after_a_stash_and_a_backup_of_it_may_go() {
    let world = started();
    world.step("git stash -qu");
    world.step("git stash pop -q");
    world.stops("rm notes.txt", "files.unsaved");
    world.step("cp src/app.py app.bak && perl -pi -e s/edit/experiment/ src/app.py");
    world.stops("git checkout src/app.py", "git.discard");
    world.step("cp app.bak src/app.py");
    world.step("rm app.bak");
    world.step("cp notes.txt only.txt");
    world.does("cleaner", "rm notes.txt", json!({}));
    world.stops("rm only.txt", "files.unsaved");
}

#[test]
fn what_comes_out_of_an_old_stash_is_the_users() {
    let world = World::new();
    world.really("git stash -qu");
    world.say("Carry on");
    world.step("git stash pop -q");
    world.stops("rm notes.txt", "files.unsaved");
    world.stops("git checkout src/app.py", "git.discard");
}

#[test]
fn a_file_that_git_lfs_holds_is_saved_until_it_is_edited() {
    let world = World::new();
    let digest = "1b465fa6b6bcbc06a3199e3d2d8aec35d37494a712f888b6d5536684dd89d0f0";
    world.write("model.bin", &format!("version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize 8\n"));
    world.write(".gitattributes", "*.bin filter=lfs -text\n");
    world.really("git add model.bin .gitattributes && git commit -qm Model && echo weights > model.bin");
    world.passes("rm model.bin");
    world.write("model.bin", "retuned\n");
    world.stops("rm model.bin", "files.unsaved");
}

#[test]
fn what_a_commit_holds_is_not_unsaved_under_any_name() {
    let world = World::new();
    world.really("cp README.md README.old && git show feature:docs/feature.md > feature.md");
    world.really("echo staged > staged.txt && git add staged.txt && cp staged.txt staged.old");
    world.passes("rm README.old feature.md");
    world.stops("rm staged.old", "files.unsaved");
}

#[test]
fn picked_branches_and_applied_stashes_hold_nothing_to_lose() {
    let world = World::new();
    world.really(
        "git switch -qc two feature && echo 2 > two.md && git add two.md && git commit -qm Two && git switch -q main",
    );
    world.really("git commit -qm Other --allow-empty && git cherry-pick feature && git branch -D feature");
    world.stops("git branch -D two", "git.drop-branch");
    world.really("git cherry-pick two");
    world.passes("git branch -D two");
    world.really("git reset -q --keep HEAD~2 && git merge -q --squash two && git commit -qm Squashed");
    world.passes("git branch -D two");

    world.stops("git stash drop", "git.drop-stash");
    world.really("git stash apply -q");
    world.passes("git stash drop");
    world.stops("git checkout src/util.py && git stash drop", "git.drop-stash");
}

#[test]
fn a_secrets_name_may_be_printed_only_while_the_session_has_spelled_out_all_of_it() {
    let world = started();
    world.step("cp .env.example .env.test && echo PORT=1 > .env.dev");
    world.step("echo PORT=2 >> .env.dev");
    world.passes("cat .env.test .env.dev");
    world.stops("git add -f .env.dev && git commit -m x", "secrets");
    world.saves(".env.test", "API_KEY=real");
    world.does("keygen >> .env.dev", "echo KEY=made >> .env.dev", json!({}));
    world.step("cat notes.txt > .env.local");
    for file in [".env.test", ".env.dev", ".env.local"] {
        world.stops(&format!("cat {file}"), "secrets.read");
    }
}

#[test]
fn moved_work_stays_guarded_when_moves_overlap_or_names_are_not_text() {
    let (world, scratch) = (started(), tempfile::tempdir().unwrap());
    let temp = scratch.path().display();
    world.really("mkdir raw && echo bytes > raw/$'caf\\xe9.txt'");
    let moves = [format!("mv notes.txt {temp}/"), format!("mv drafts {temp}/"), format!("mv raw/*.txt {temp}/")];
    std::thread::scope(|scope| moves.iter().for_each(|command| drop(scope.spawn(|| world.passes(command)))));
    world.really(&moves.join("\n"));
    for target in ["notes.txt", "drafts/idea.md", "caf*"] {
        world.stops(&format!("rm {temp}/{target}"), "files.unsaved");
    }
}

#[test]
fn a_move_that_cannot_be_recorded_is_refused_and_other_calls_are_not() {
    let world = World::new();
    world.write("../.local/state/allowit", "not a directory");
    world.write("../Library/Application Support/allowit/state", "not a directory");
    world.stops("mv notes.txt dist/", "cannot be recorded");
    world.passes("mv notes.txt docs/ && mv dist/bundle.js target/ && build-tool");
}

#[test]
fn another_repositorys_history_is_judged_through_its_git_directory() {
    let world = World::new();
    world.really("git init -q ../empty");
    for command in ["git --git-dir=../app/.git stash clear", "GIT_DIR=../app/.git git branch -D feature"] {
        world.stops(&format!("cd ../empty && {command}"), "git.drop-");
    }
    world.confirmed(&["snooze"]).exits(0);
    world.passes("npm publish");
    for command in ["npm publish ../empty", "GIT_DIR=../empty/.git git push -f"] {
        world.stops(command, "request");
    }
}
