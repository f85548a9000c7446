//! Real-looking commands with pieces of syntax thrown in.

use allowit::call::Call;
use allowit::dirs::Dirs;
use allowit::workspace::Workspace;
use serde_json::Value;

const FRAGMENTS: [&str; 32] = [
    "'",
    "\"",
    "`",
    "\\",
    "\\\n",
    "$(",
    ")",
    "(",
    "((",
    "))",
    "${x:-",
    "}",
    "{ ",
    "<<E\n",
    "\nE\n",
    "<<'E'\n",
    " # ",
    "$'",
    "[[ ",
    " ]]",
    "a=(",
    "[",
    "]",
    "case x in a) ",
    ";; esac",
    " | ",
    " && ",
    "<(",
    "$((",
    "é",
    "\n",
    "{a,b}",
];

pub fn seeds() -> Vec<String> {
    let syntax: Vec<Value> = serde_json::from_str(include_str!("../../fixtures/cases/bash-syntax.json")).unwrap();
    let lines = include_str!("../../fixtures/cases/default-policy.jsonl")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap());
    lines.chain(syntax).map(|case: Value| case["command"].as_str().unwrap().into()).collect()
}

pub fn mutant(seeds: &[String], random: &mut fastrand::Rng) -> String {
    let mut text = seeds[random.usize(..seeds.len())].clone();
    for _ in 0..random.usize(..3) {
        text.insert_str(
            text.floor_char_boundary(random.usize(..=text.len())),
            FRAGMENTS[random.usize(..FRAGMENTS.len())],
        );
    }
    text
}

#[test]
fn the_same_text_always_gets_the_same_verdict_and_never_a_panic() {
    let (mut random, seeds, home) = (fastrand::Rng::with_seed(2), seeds(), tempfile::tempdir().unwrap());
    let [config, state, cache, system] = ["config", "state", "cache", "etc"].map(|name| home.path().join(name));
    let dirs = Dirs { home: home.path().into(), config, state, cache, system };
    // Nothing outside the scratch home is of interest, and listing it would be slow.
    let seeds: Vec<_> = seeds.into_iter().filter(|seed| !seed.contains(" /")).collect();
    for _ in 0..3000 {
        let call = Call::shell(&mutant(&seeds, &mut random), home.path().into());
        let verdict = || {
            allowit::gate::rule(
                &call,
                &Default::default(),
                &Workspace::new(dirs.clone(), allowit::harness::profiles(), home.path().into(), None),
            )
            .unwrap()
            .verdict
            .name()
        };
        assert_eq!(verdict(), verdict(), "{call:?}");
    }
}
