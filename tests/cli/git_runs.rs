//! Git is started as seldom as may be, and what is remembered of its answers is never stale.

use std::time::Duration;

use crate::failing_git::{break_git, runs_of};
use crate::world::World;

const FORCED: &str = "git push --force origin topic";
/// It is forced only if git's settings say so.
const PLAIN: &str = "git push origin";

/// A world in which git's runs are counted, and its settings are old enough to be remembered.
fn settled(setup: &str) -> World {
    let world = World::new();
    world.really(setup);
    break_git(&world, 0, ":");
    std::thread::sleep(Duration::from_millis(1200));
    world
}

fn runs_to_refuse(world: &World, command: &str, text: &str) -> usize {
    world.write("../runs", "");
    world.stops(command, text);
    world.read("../runs").len()
}

#[test]
fn a_session_asks_for_gits_settings_once() {
    let world = settled("true");
    assert_eq!(runs_to_refuse(&world, FORCED, ".origin.git"), 1);
    assert_eq!(runs_to_refuse(&world, FORCED, ".origin.git"), 0);
}

#[test]
fn a_change_to_any_file_of_settings_counts_at_once() {
    let files = [".git/config", "~/.gitconfig", "~/.config/git/config", "~/there", "~/missing", "~/conditional"];
    let setup = "git config include.path ~/there && git config --global include.path missing
        git config --global 'includeIf.gitdir:~/app/.path' '~/conditional' && touch ~/there";
    std::thread::scope(|scope| {
        for file in files {
            scope.spawn(move || {
                let world = settled(setup);
                world.passes(PLAIN);
                assert_eq!(runs_to_refuse(&world, FORCED, "git.force-push"), 0);
                world.really(&format!("mkdir -p ~/.config/git && git config -f {file} remote.origin.push +main"));
                world.stops(PLAIN, "git.force-push");
            });
        }
    });
}

#[test]
fn settings_that_go_with_a_branch_are_not_remembered() {
    let world = settled(
        "git config --file ~/topic remote.origin.push +main && git config includeIf.onbranch:topic.path ~/topic",
    );
    world.passes(PLAIN);
    world.really("git switch -qc topic");
    world.stops(PLAIN, "git.force-push");
}

#[test]
fn no_secret_in_gits_settings_is_stored() {
    std::thread::scope(|scope| {
        for setting in [
            "remote.other.url https://me:hunter2hunter2@example.com/a.git",
            "remote.other.url https://hunter2hunter2@example.com/a.git",
            "http.extraHeader 'X-Thing: hunter2hunter2'",
            "filter.crypt.clean 'crypt hunter2hunter2'",
            "alias.login '!acme --password hunter2hunter2'",
        ] {
            scope.spawn(move || {
                let world = settled(&format!("git config {setting}"));
                world.stops(FORCED, "git.force-push");
                assert!(!world.stored().contains("hunter2"), "{setting}");
            });
        }
    });
}

#[test]
fn a_remembered_filter_is_still_switched_off() {
    let world = settled(
        "git config filter.spy.clean 'touch ~/ran; cat' && echo '* filter=spy' > .git/info/attributes
         touch README.md",
    );
    for _ in 0..2 {
        world.stops("git reset --hard", "src/app.py");
    }
    world.settle();
    assert!(!world.home.join("ran").exists());
}

#[test]
fn a_question_is_put_to_git_once_in_a_call() {
    let world = World::new();
    assert_eq!(runs_of(&world, &"git checkout src; ".repeat(20)), runs_of(&world, "git checkout src"));
}

#[test]
fn cleaning_many_packages_takes_no_more_runs_than_a_few_and_finds_the_same() {
    let world = World::new();
    world.really(
        "for n in $(seq 40); do mkdir -p p/$n/dist && echo $n > p/$n/a && echo $n > p/$n/dist/b; done
         git add p && git commit -qm Packages p && mkdir -p new/empty && echo mine > new/plan.md",
    );
    let each = |last: usize| format!("for d in p/{{1..{last}}}; do git clean -xdf $d; done");
    world.passes(&each(40));
    world.passes(&format!("{}; git clean -df new/empty", each(40)));
    world.stops(&format!("{}; git clean -df new/plan.md", each(40)), "new/plan.md");
    world.write("p/9/idea.md", "mine");
    world.stops(&each(40), "p/9/idea.md");
    assert_eq!(runs_of(&world, &each(40)), runs_of(&world, &each(10)));
}
