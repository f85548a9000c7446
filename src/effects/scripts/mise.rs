//! Mise tasks: those in its TOML file, and those that are files of their own.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use super::execute;
use crate::effects::machine::Machine;
use crate::effects::machine::follow::{Script, load_nearest};
use crate::effects::value::Value;
use crate::text::wildcard;

const TASK_FOLDERS: [&str; 4] = ["mise-tasks", ".mise-tasks", ".mise/tasks", ".config/mise/tasks"];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    tasks: BTreeMap<String, Task>,
    env: Option<serde::de::IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Task {
    Short(Lines),
    Full {
        run: Option<Lines>,
        depends: Option<Lines>,
        depends_post: Option<Lines>,
        dir: Option<String>,
        file: Option<String>,
        alias: Option<Lines>,
    },
    Other(serde::de::IgnoredAny),
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Lines {
    One(String),
    Many(Vec<String>),
}

fn lines(lines: Option<&Lines>) -> &[String] {
    match lines {
        Some(Lines::One(line)) => std::slice::from_ref(line),
        Some(Lines::Many(lines)) => lines,
        None => &[],
    }
}

pub fn run(machine: &mut Machine, words: &[Value]) {
    machine.ran_unknown_program();
    let Some(file) = load_nearest(machine, "mise.toml .mise.toml") else { return };
    let config: Config = match toml::from_str(&file.text) {
        Ok(config) => config,
        Err(error) => return file.does_not_parse(machine, &error.message()),
    };
    if config.env.is_some() {
        machine.load_unseen_variables();
    }
    machine.enter(&file.directory());
    for task in words.split(|word| &**word == ":::") {
        if let Some((name, arguments)) = task.split_first() {
            run_task(machine, &file, &config, name, arguments, &mut BTreeSet::new());
        }
    }
}

fn run_task(
    machine: &mut Machine,
    file: &Script,
    config: &Config,
    name: &str,
    arguments: &[Value],
    done: &mut BTreeSet<String>,
) {
    if !done.insert(name.into()) || !machine.spend(config.tasks.len()) {
        return;
    }
    for folder in TASK_FOLDERS {
        execute(machine, &[&[format!("./{folder}/{}", name.replace(':', "/")).into()], arguments].concat());
    }
    for (entry, task) in &config.tasks {
        let (run, directory) = match task {
            Task::Short(run) if wildcard(name, entry) => (Some(run), None),
            Task::Full { run, depends, depends_post, dir, file: script, alias }
                if wildcard(name, entry) || lines(alias.as_ref()).iter().any(|alias| alias == name) =>
            {
                for other in lines(depends.as_ref()).iter().chain(lines(depends_post.as_ref())) {
                    machine.nested(|machine| run_task(machine, file, config, other, &[], done));
                }
                if let Some(script) = script {
                    machine.run(vec![format!("./{script}").into()]);
                }
                (run.as_ref(), dir.as_deref())
            }
            _ => continue,
        };
        machine.subshell(|machine| {
            let root = file.directory();
            let fill =
                |text: &str| Value::from(text.replace("{{config_root}}", &root).replace("{{ config_root }}", &root));
            if let Some(directory) = directory {
                machine.enter(&fill(directory));
            }
            for line in lines(run) {
                file.run_entry(machine, entry, &fill(line));
            }
        });
    }
}
