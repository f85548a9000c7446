//! What the docs show is run, or is made from the code.

use allowit::policy::builtin::RULES;

use crate::world::{Reply, World, files_below};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The fenced blocks of one language in the README and the docs.
fn blocks(language: &str) -> Vec<String> {
    let mut pages = files_below(format!("{ROOT}/docs").as_ref());
    pages.push(format!("{ROOT}/README.md").into());
    let text: String = pages
        .iter()
        .filter(|page| page.extension().is_some_and(|end| end == "md"))
        .map(|page| std::fs::read_to_string(page).unwrap())
        .collect();
    let blocks: Vec<_> = text
        .split("```")
        .skip(1)
        .step_by(2)
        .filter_map(|block| block.strip_prefix(&format!("{language}\n")))
        .map(String::from)
        .collect();
    assert!(!blocks.is_empty());
    blocks
}

#[test]
fn every_policy_in_the_docs_is_valid_and_its_examples_hold() {
    let world = World::new();
    world.write(".allowit/packs/backend.toml", "");
    for policy in blocks("toml") {
        if policy.contains("\nnotify = ") {
            world.user_policy(&policy);
        } else {
            world.write(".allowit/policy.toml", &policy);
        }
        world.cli(&["test"]).exits(0);
    }
}

#[test]
fn every_transcript_in_the_docs_is_what_the_commands_print() {
    let without_ids = |text: &str| {
        text.split_inclusive(|c: char| !c.is_ascii_hexdigit())
            .map(|piece| if piece.len() == 9 { "ID " } else { piece })
            .collect::<String>()
    };
    for transcript in blocks("console") {
        let world = World::with_policy();
        for exchange in format!("\n{transcript}").split("\n$ ").skip(1) {
            let (command, shown) = exchange.split_once('\n').unwrap_or((exchange, ""));
            assert!(command.starts_with("allowit "), "only allowit is run: {command}");
            let reply = Reply::of(world.command("bash").args(["-c", &format!("{command} 2>&1")]), "");
            assert_eq!(without_ids(&reply.stdout).trim(), without_ids(&format!("{shown}\n")).trim(), "{command}");
        }
    }
}

#[test]
fn every_allowit_command_in_the_docs_parses() {
    use clap::Parser;
    for block in [blocks("sh"), blocks("yaml")].concat() {
        for line in block
            .replace("\\\n", " ")
            .lines()
            .filter_map(|line| line.trim_start_matches([' ', '-']).trim_start_matches("run: ").strip_prefix("allowit "))
        {
            let words = shlex::split(&format!("allowit {}", line.split([';', '<', '>']).next().unwrap())).unwrap();
            assert!(allowit::cli::Cli::try_parse_from(words).is_ok(), "allowit {line}");
        }
    }
}

/// To rewrite the page, set `UPDATE_DOCS=1`.
#[test]
fn the_list_of_built_in_rules_is_made_from_the_table() {
    let code = |examples: &[&str]| {
        examples.iter().map(|example| format!("`{}`", example.replace('|', "\\|"))).collect::<Vec<_>>().join("<br>")
    };
    let rows: String = RULES
        .iter()
        .map(|rule| {
            format!(
                "| `{}` | {} | {} | {} | {} |\n",
                rule.id,
                rule.action.name(),
                rule.reason,
                code(rule.matches),
                code(rule.ignores)
            )
        })
        .collect();
    let path = format!("{ROOT}/docs/rules.md");
    let page = std::fs::read_to_string(&path).unwrap();
    let (before, rest) = page.split_once("|---|---|---|---|---|\n").unwrap();
    let wanted = format!("{before}|---|---|---|---|---|\n{rows}\n{}", &rest[rest.find("## ").unwrap()..]);
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, &wanted).unwrap();
    } else {
        assert!(page == wanted, "docs/rules.md is out of date: run `UPDATE_DOCS=1 cargo test --test cli docs`");
    }
}
