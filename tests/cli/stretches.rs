//! Whole stretches of work on real files. Each step must pass, and then it really runs.

use serde_json::json;

use crate::world::World;

#[test]
fn a_conflicted_rebase() {
    let world = World::new();
    world.really(
        "git commit -qam Mine && git switch -qc topic HEAD~1 && echo theirs > src/app.py && git commit -qam Theirs",
    );
    for step in [
        "git rebase main || true",
        "git checkout --ours src/app.py",
        "git checkout --theirs -- src/app.py",
        "git rebase --abort",
        "git rebase main || true",
        "cat > src/app.py <<'EOF'\nresolved\nEOF",
        "git add src/app.py && GIT_EDITOR=true git rebase --continue",
        "git reset --hard HEAD",
        "git switch -q main && git merge -q topic && git branch -D topic",
    ] {
        world.step(step);
    }
    world.write("src/app.py", "new work");
    world.stops("git checkout --ours src/app.py", "git.discard");
}

#[test]
fn a_scratch_repository_in_the_temp_directory() {
    let (world, scratch) = (World::new(), tempfile::tempdir().unwrap());
    let repository = scratch.path().join("repro").display().to_string();
    world.step(&format!("git init -qb main {repository}"));
    for step in [
        "echo a > a && git add a && git commit -qm A && git switch -qc side && git commit -qm B --allow-empty \
         && git switch -q main",
        "echo b > a && git stash -q && echo c > a && touch junk",
        "git reset --hard && git clean -fdx && git stash drop && git branch -D side",
        "mkdir .claude && echo '{}' > .claude/settings.json",
    ] {
        world.step(&format!("cd {repository} && {step}"));
    }
    world.step(&format!("rm -rf {repository}"));
}

#[test]
fn a_linked_worktree() {
    let world = World::new();
    world.really("git worktree add -q ../linked -b topic");
    world.step("cd ../linked && echo new > new.md && git add -A && git commit -qm New && git reset --hard");
    world.passes("rm -rf ../linked");
    world.write("../linked/README.md", "the user's edit");
    world.stops("git worktree remove --force linked", "linked/README.md");
    world.really("git -C ../linked checkout -q .");
    world.step("git worktree remove --force ../linked");
    world.stops("git branch -D topic", "git.drop-branch");
}

#[test]
fn a_monorepo_with_a_submodule() {
    let world = World::new();
    world.write("packages/web/package.json", r#"{"name": "@app/web", "scripts": {"clean": "rm -rf dist .next"}}"#);
    world.write("packages/api/package.json", r#"{"name": "@app/api", "scripts": {"clean": "rm -rf dist data"}}"#);
    world.really(
        "echo data/ >> .gitignore && git -c protocol.file.allow=always submodule add -q -b main ~/.origin.git lib
         git add packages .gitignore && git commit -qm Packages",
    );
    for file in ["web/dist/a.js", "web/node_modules/a/b.js", "api/dist/a.js", "api/data/local.db"] {
        world.write(&format!("packages/{file}"), "x");
    }
    world.passes("pnpm --filter web clean; npm run clean -w packages/web; cd packages/web && yarn clean");
    world.stops("pnpm -r run clean", "packages/api/data/local.db");
    world.step("find . -name node_modules -type d -prune -exec rm -rf {} +");
    world.step("rm -rf packages/*/dist");
    world.passes("rm -rf lib");
    world.write("lib/README.md", "edited in the submodule");
    world.stops("rm -rf lib", "lib/README.md");
    world.stops("git submodule foreach git reset --hard", "lib/README.md");
}

#[test]
fn a_folder_outside_git() {
    let world = World::new();
    world.really("rm -rf .git");
    for step in [
        "rm -rf node_modules dist __pycache__",
        "mkdir out && cp README.md out/ && sort README.md > out/sorted",
        "echo again > out/sorted",
        "rm -r out",
        "sed -i.bak s/a/b/ README.md",
        "rm README.md.bak",
    ] {
        world.step(step);
    }
    world.stops("rm README.md", "files.unsaved");
}

#[test]
fn an_agent_that_edits_through_cat() {
    let world = World::new();
    for round in 0..3 {
        world.step(&format!("cat > src/util.py <<'EOF'\nANSWER = {round}\nEOF"));
        world.step(&format!("cat > src/new.py <<'EOF'\nNEW = {round}\nEOF"));
    }
    world.step("sed s/edit/change/ src/app.py > next && mv next src/app.py");
    world.step("mv src/new.py src/renamed.py");
    world.step("rm src/renamed.py");
    for command in [
        "echo x > src/app.py",
        "git checkout src/app.py",
        "git show HEAD:src/app.py > src/app.py",
        "git checkout .",
        "sort notes.txt > notes.txt",
    ] {
        world.stops(command, "request");
    }
    assert!(world.shell_with("echo x > src/util.py", json!({"session_id": "other"})).is_refusal());
    world.step("git checkout src/util.py");
}

#[test]
fn what_a_session_only_moved_is_still_the_users() {
    let world = World::new();
    world.step("mkdir old && mv notes.txt old/ && echo own > old/own.txt");
    world.step("mv old older");
    assert!(!world.stops("rm -rf older", "older/notes.txt").stdout.contains("own.txt"));
    world.stops("mv drafts /tmp/gone-$$ && rm -rf /tmp/gone-$$", "drafts/idea.md");
    world.step("mv drafts/idea.md docs/ && rm -r drafts");
}

#[test]
fn a_move_or_a_copy_does_not_launder_a_file_for_a_later_call() {
    let world = World::new();
    world.step("mv drafts dist/ && mv target/release/app node_modules/ && cp .env settings.txt");
    world.stops("rm -rf dist", "dist/drafts/idea.md");
    world.stops("cat settings.txt", "secrets.read");
    world.passes("rm -rf node_modules dist/bundle.js");
}

#[test]
fn a_large_cache_is_left_out_of_a_walk_only_where_nothing_in_it_can_matter() {
    let (world, tidy) = (World::new(), "find . -name '*.txt' -path '*/node_modules/*' -delete");
    world.really("mkdir -p node_modules/{a,z/deep} && touch node_modules/a/{1..1100}.js node_modules/z/deep/last.txt");
    assert!(!world.cli(&["check", tidy]).says("pass").stdout.contains("last.txt"));
    world.stops(r"find . -name last.txt -exec cp {} notes.txt \;", "notes.txt");
    world.stops(&format!("mv notes.txt node_modules/z/deep/ && {tidy}"), "notes.txt");
    for selector in [r#"delete = ["**/deep/**"]"#, r#"command = ["rm **last.txt"]"#] {
        world.user_policy(&format!("[[rule]]\nid = \"mine\"\naction = \"ask\"\n{selector}"));
        world.stops("find . -name last.txt -exec rm {} +", "rule mine");
    }
    world.user_policy("");
    world.really(
        "git add -f node_modules/z && git commit -qm Vendored node_modules && echo a > node_modules/z/deep/last.txt",
    );
    world.stops(tidy, "last.txt");
    world.really("git checkout -q node_modules");
    world.step("mv notes.txt node_modules/z/deep/");
    world.stops(tidy, "node_modules/z/deep/notes.txt");
}

#[test]
fn edits_that_git_is_told_to_overlook_are_unsaved_too() {
    let world = World::new();
    world.really("git update-index --assume-unchanged README.md docs/setup.md && echo more >> README.md");
    world.stops("rm README.md", "files.unsaved");
    world.passes("rm docs/setup.md");
}
