use std::process::{Command, Stdio};

use allowit::shell;
use serde_json::Value;

use crate::{commands, mutants};

/// `bash -n` reads the text and runs none of it.
fn bash_accepts(text: &str) -> bool {
    Command::new("bash").args(["-n", "-c", "--", text]).env_clear().stderr(Stdio::null()).status().unwrap().success()
}

#[test]
fn hard_syntax_gives_exactly_its_commands() {
    let cases: Vec<Value> = serde_json::from_str(include_str!("../../fixtures/cases/bash-syntax.json")).unwrap();
    for case in cases {
        let sorted = |mut names: Vec<String>| {
            names.sort();
            names
        };
        let found = shell::parse(case["command"].as_str().unwrap()).ok().map(|list| sorted(commands::in_list(&list)));
        assert_eq!(
            found,
            serde_json::from_value::<Option<_>>(case["expect"].clone()).unwrap().map(sorted),
            "{}",
            case["name"]
        );
    }
}

/// A marker is live code if bash accepts the text with `zz` there, and rejects it with `fi` there.
#[test]
fn no_command_that_bash_would_run_is_lost_from_a_clean_parse() {
    let (mut random, seeds, mut live) = (fastrand::Rng::with_seed(1), mutants::seeds(), 0);
    for _ in 0..std::env::var("SPLICES").map_or(1500, |count| count.parse().unwrap()) {
        let text = mutants::mutant(&seeds, &mut random);
        let at = text.floor_char_boundary(random.usize(..=text.len()));
        let form = ["$(M)", "\nM\n", "; M;", "\"$(M)\""][random.usize(..4)];
        let with = |marker: &str| format!("{}{}{}", &text[..at], form.replace('M', marker), &text[at..]);
        let Ok(list) = shell::parse(&with("zz")) else { continue };
        let is_seen = commands::in_list(&list).iter().any(|name| name.starts_with("zz/") || name == "unparsed");
        live += usize::from(is_seen);
        assert!(is_seen || !bash_accepts(&with("zz")) || bash_accepts(&with("fi")), "{:?}", with("zz"));
    }
    assert!(live > 300);
}

#[test]
fn spans_and_lines_point_at_their_text() {
    let text = "a\n  bé 'c' > d";
    let command = &shell::parse(text).unwrap()[1].first.commands[0];
    assert_eq!((&text[command.span.clone()], command.line), ("bé 'c' > d", 2));
}
