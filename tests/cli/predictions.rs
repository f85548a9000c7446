//! Generated file commands run for real in a scratch directory, to see that what they change was predicted.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::world::{Reply, World, files_below};

const SET_UP: &str = "rm -rf box && mkdir -p box/one/deep box/two && cd box
    for f in a.txt b.txt c.log 'with space.txt' .hidden one/d.txt one/deep/e.log two/f.txt; do echo \"x $f\" > \"$f\"; done
    ln -s one link && ln -s a.txt pointer";
/// Every path stays inside the box.
const FILES: &[&str] = &[
    "a.txt",
    "./b.txt",
    "'with space.txt'",
    "one/d.txt",
    "link/d.txt",
    "pointer",
    "two/../c.log",
    "new.txt",
    "*.log",
    "one/*",
    "{a,b}.txt",
    "\"$V\"",
    "[ab].*",
];
const DIRECTORIES: &[&str] = &["one", "two/", "one/deep", "link/", "fresh", "t*"];
const COMMANDS: &[&str] = &[
    "rm -f F F",
    "rm -rf D",
    "mv F F",
    "mv F D",
    "mv D D",
    "cp F F",
    "cp F F D",
    "cp -r D D",
    "echo y > F",
    "echo y >> F",
    "echo y | tee F F",
    "sed -i.bak s/x/y/ F",
    "sort -o F F",
    "touch F",
    "mkdir -p D",
    "ln -sf a.txt F",
    "dd if=a.txt of=F",
    "cat F > F",
    "(cd D && rm -f *.txt)",
    "for f in F F; do rm -f \"$f\"; done",
    "for f in *.txt; do mv \"$f\" \"${f%.txt}.md\"; done",
    "find D -name '*.txt' -delete",
    "find . -type f -name '*.log' -exec rm {} +",
    "ls | grep -v '^one$' | grep log | xargs rm -f",
    "grep -rl deep . | xargs rm -f",
    "find D -type f | while read -r f; do echo z > \"$f\"; done",
    "V=F",
    "wipe() { rm -f \"$@\"; }; wipe F",
    "bash -c 'rm -f \"$1\"' _ F",
    "[ -f F ] && rm -f F",
    "echo 'rm -f b.txt' > s.sh && sh s.sh",
    "rm -f $(echo F)",
    "gzip -f F",
    "if [ -d D ]; then V=c.log; else V=a.txt; fi",
];

fn snapshot(directory: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let content = |file: &Path| {
        file.read_link()
            .map_or_else(|_| std::fs::read(file).unwrap(), |target| target.into_os_string().into_encoded_bytes())
    };
    files_below(directory).into_iter().map(|file| (file.clone(), content(&file))).collect()
}

#[test]
fn every_file_that_a_command_changes_was_among_its_effects() {
    let (world, mut random) = (World::new(), fastrand::Rng::with_seed(3));
    let (directory, mut changes, mut missed) = (world.app.join("box"), 0, Vec::new());
    for _ in 0..400 {
        world.really(SET_UP);
        let mut script = String::from("cd box || exit; V=b.txt");
        for _ in 0..random.usize(1..4) {
            script += "\n";
            for c in COMMANDS[random.usize(..COMMANDS.len())].chars() {
                match c {
                    'F' => script += FILES[random.usize(..FILES.len())],
                    'D' => script += DIRECTORIES[random.usize(..DIRECTORIES.len())],
                    _ => script.push(c),
                }
            }
        }
        let effects = world.cli(&["check", "--json", &script]).json()["effects"].take();
        let is_change = |effect: &&serde_json::Value| effect["kind"] == "write" || effect["kind"] == "delete";
        let predicted: Vec<_> = effects
            .as_array()
            .unwrap()
            .iter()
            .filter(is_change)
            .map(|effect| world.app.join(effect["subject"].as_str().unwrap()))
            .collect();
        let before = snapshot(&directory);
        Reply::of(world.command("bash").args(["-c", &format!("ulimit -f 100\n{script}")]), "");
        let after = snapshot(&directory);
        for file in before.keys().chain(after.keys()).filter(|file| before.get(*file) != after.get(*file)) {
            changes += 1;
            if !predicted.iter().any(|path| file.starts_with(path)) {
                missed.push(format!("{} by: {script}", file.strip_prefix(&directory).unwrap().display()));
            }
        }
    }
    missed.dedup();
    assert!(changes > 500 && missed.is_empty(), "{missed:#?}");
}
