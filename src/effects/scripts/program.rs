//! Running a script as a program: telling its language, and handing it to the reader for that.

use std::path::PathBuf;

use super::{code, literal, wiping_call};
use crate::effects::Hazard;
use crate::effects::command::{Style, Syntax, unlisted};
use crate::effects::machine::follow::{follow, is_installed};
use crate::effects::machine::{Machine, limits};
use crate::effects::value::Value;
use crate::shell::Dialect;
use crate::text::listed;
use crate::workspace::{self, files};

const INTERPRETERS: [(&str, Language); 4] = [
    ("sh bash dash ksh", Language::Shell(Dialect::Bash)),
    ("zsh", Language::Shell(Dialect::Zsh)),
    ("python uv", Language::Python),
    ("node tsx ts-node bun deno zx", Language::JavaScript),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Shell(Dialect),
    Python,
    JavaScript,
    /// Ruby or Perl, which are read only inline, for calls with literal arguments.
    Literal,
}

/// What a file that is run turns out to be.
pub enum Started {
    Unread,
    /// A script that may only start the program which has its name.
    Launcher,
    Script,
}

pub fn run_code(machine: &mut Machine, language: Language, code: &Value, arguments: &[Value]) {
    if let Language::Shell(dialect) = language {
        return machine.new_shell(|machine| {
            machine.set_dialect(dialect);
            machine.set_arguments(arguments.to_vec());
            let first = code.lines().next().and_then(|line| line.strip_prefix("#!")).unwrap_or_default();
            machine.set_options(&first.split(' ').skip(1).map(Value::from).collect::<Vec<_>>());
            machine.evaluate(code);
        });
    }
    machine.check_code(code);
    machine.ran_unknown_program();
    if !machine.in_file
        && !code.contains(":memory:")
        && let Some(call) = wiping_call(code)
    {
        machine.hazard(Hazard::Database, format!("what `{}` is called on", call.trim_matches(['.', '(', ':'])));
    }
    if !machine.in_file
        && let Some(host) = super::wipes::deleted_from(code)
    {
        machine.hazard(Hazard::Api, host);
    }
    match language {
        Language::Literal if machine.in_file => {}
        Language::Literal => literal::run(machine, code),
        _ => code::run(machine, language, code, arguments),
    }
}

/// Runs the file that is the first word. It counts as a command, so `bash a.sh` matches a rule for `a.sh`.
pub fn run_file(machine: &mut Machine, language: Language, words: &[Value]) {
    let is_built = |path: PathBuf| {
        !matches!(language, Language::Shell(_))
            && path.metadata().is_ok_and(|file| file.len() > limits::CODE_BYTES as u64)
            && path.ancestors().any(workspace::has_output_name)
    };
    if machine.on_disk(&words[0]).is_some_and(is_built) {
        return;
    }
    machine.as_command(words.to_vec(), |machine| {
        follow(machine, &words[0], |machine, code| run_code(machine, language, code, words));
        match language {
            Language::Shell(_) if machine.kind(&words[0]).is_some() => judge_by_name(machine, words),
            // Most of what a program does is in what it imports.
            _ => unlisted::judge(machine, &Syntax::of(Style::Flags).parse(words[0].base_name(), &words[1..])),
        }
    });
}

/// A script or a task that is called `deploy`, and is given production, deploys there however it goes about it.
pub fn judge_by_name(machine: &mut Machine, words: &[Value]) {
    unlisted::judge_deploy(machine, &Syntax::of(Style::Flags).parse(words[0].base_name(), &words[1..]));
}

/// Runs a file as a program.
pub fn execute(machine: &mut Machine, words: &[Value]) -> Started {
    let file = &words[0];
    let head = match (machine.written(file), machine.on_disk(file)) {
        (Some(text), _) if text.is_known() || text.starts_with("#!") || file.ends_with(".sh") => {
            text.chars().take(256).collect()
        }
        (None, Some(disk)) if !is_installed(&disk) => String::from_utf8_lossy_owned(files::head(&disk, 256)),
        _ => return Started::Unread,
    };
    let Some(language) = language_of(&head).filter(|_| file.base_name() != "manage.py") else { return Started::Unread };
    follow(machine, file, |machine, code| run_code(machine, language, code, words));
    if matches!(language, Language::Shell(_)) && !file.contains("vendor/bin/") {
        Started::Script
    } else {
        Started::Launcher
    }
}

pub fn language_of(head: &str) -> Option<Language> {
    if head.is_empty() || head.contains('\0') {
        return None;
    }
    let Some(line) = head.lines().next()?.strip_prefix("#!") else { return Some(Language::Shell(Dialect::Bash)) };
    let names = line.split(['/', ' ']).map(|word| word.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'));
    let (_, language) = INTERPRETERS.iter().find(|(known, _)| names.clone().any(|name| listed(known, name)))?;
    Some(*language)
}
