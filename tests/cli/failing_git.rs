//! Whatever goes wrong with git, a loss still asks, and the refusal says why.

use crate::world::World;

/// Between them, these reach every place where git is asked. Each loses something.
const COMMANDS: [&str; 16] = [
    "rm -r src",
    "rm -rf dist",
    "rm docs/setup.md",
    "rm -rf ../clone",
    "git reset --hard",
    "git clean -fd",
    "git checkout src",
    "git rm -f src/app.py",
    "git branch -D feature",
    "git stash drop",
    "git push origin --delete feature",
    "git add -f .env",
    "git wipe",
    "sh tidy.sh",
    "git diff --name-only | xargs rm",
    "sqlite3 ../Documents/ledger.db 'DROP TABLE a'; sqlite3 notes.txt 'DROP TABLE a'",
];

fn world() -> World {
    let world = World::new();
    world.write("tidy.sh", "rm $(git ls-files --others --exclude-standard)\n");
    world.really(
        "git config alias.wipe 'reset --hard' && git push -q origin feature && git branch -r -d -q origin/feature
         git update-index --assume-unchanged docs/setup.md && echo more >> docs/setup.md
         git add -f dist && git commit -qm Built dist && echo edit >> dist/bundle.js
         git clone -q . ../clone && echo mine > ../clone/plan.md",
    );
    world
}

/// Puts a git on the `PATH` that does `fault` instead of its nth run from now, and counts its runs.
pub fn break_git(world: &World, nth: usize, fault: &str) {
    let git = allowit::dirs::on_path("git").unwrap();
    let script = format!(
        "#!/bin/sh\necho >> ~/runs\n[ $(wc -l < ~/runs) -ne {nth} ] || {{ {fault}; }}\nexec '{}' \"$@\"\n",
        git.display()
    );
    world.write("../bin/git", &script);
    world.make_executable("../bin/git");
    world.write("../runs", "");
}

pub fn runs_of(world: &World, command: &str) -> usize {
    break_git(world, 0, ":");
    assert_eq!(world.verdict(command), "ask", "{command}");
    world.read("../runs").len()
}

#[test]
fn git_runs_as_often_for_many_overlooked_files_as_for_one() {
    let world = World::new();
    world.really(
        "git config core.autocrlf input && mkdir many && for n in $(seq 50); do echo $n > many/$n; done
         git add many && git commit -qm Many many && git update-index --skip-worktree many/*
         for n in $(seq 50); do printf '%s\\r\\n' $n > many/$n; done",
    );
    world.passes("rm -r many");
    world.really("for file in many/*; do echo edit >> $file; done");
    assert_eq!(runs_of(&world, "rm -r many"), runs_of(&world, "rm many/1"));
}

#[test]
fn a_loss_asks_whichever_run_of_git_fails() {
    let (world, mut random) = (world(), fastrand::Rng::with_seed(8));
    let faults = [
        ("echo 'fatal: it broke' >&2; exit 128", "it broke"),
        ("echo 'no developer tools' >&2; exit 1", "no developer tools"),
        ("printf ' M half'; kill -9 $$", "SIGKILL"),
    ];
    for command in COMMANDS {
        let runs = runs_of(&world, command);
        assert!(runs > 0, "{command}");
        for nth in 1..=runs {
            let (fault, why) = faults[random.usize(..faults.len())];
            break_git(&world, nth, fault);
            world.stops(command, "allowit approve").says("Git failed in ~/").says(why);
        }
    }
}

#[test]
fn a_loss_asks_whichever_run_of_git_stalls() {
    let counted = world();
    let stall = |command, nth| {
        let world = world();
        break_git(&world, nth, "exec sleep 60");
        world.stops(command, "allowit approve").says("it took too long");
    };
    std::thread::scope(|scope| {
        for command in COMMANDS {
            for nth in 1..=runs_of(&counted, command) {
                scope.spawn(move || stall(command, nth));
            }
        }
    });
}

#[test]
fn a_repository_that_git_cannot_read_asks_can_be_approved_and_shows_in_status() {
    for damage in [
        "mkdir ../b && echo 'gitdir: /nowhere' > ../b/.git",
        "mkdir -p ../b/.git && echo mine > ../b/plan.md",
        "git clone -q . ../b && echo damaged > ../b/.git/index",
        "git clone -q . ../c && git -C ../c worktree add -q ../b && rm -rf ../c",
    ] {
        let world = World::new();
        world.really(damage);
        world.stops("rm -rf ../b", "Git failed in ~/b");
        world.cli(&["status"]).says("Git failed in ~/b");
        world.say("allow it");
        world.passes("rm -rf ../b");
        world.really("rm -rf ../b");
        assert!(!world.cli(&["status"]).stdout.contains("Git failed"));
    }
}

#[test]
fn a_sparse_worktree_takes_no_more_runs_of_git_than_a_full_one() {
    let world = World::new();
    world.really(
        "mkdir many && for n in $(seq 300); do echo $n > many/$n; done && git add many && git commit -qm Many
         git worktree add -q --detach ../full && git worktree add -q --detach ../sparse
         git -C ../sparse sparse-checkout set docs && echo mine | tee ../full/plan.md > ../sparse/plan.md",
    );
    assert_eq!(runs_of(&world, "rm -rf ../sparse"), runs_of(&world, "rm -rf ../full"));
}
