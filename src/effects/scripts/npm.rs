//! Scripts in `package.json`, here or in the packages of a monorepo.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{Script, load, load_nearest};
use crate::effects::machine::Machine;
use crate::effects::value::Value;
use crate::text::wildcard;
use crate::workspace::files::FileKind;

/// How far below the top of the repository packages are looked for.
const PACKAGE_DEPTH: usize = 3;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Manifest {
    name: String,
    scripts: BTreeMap<String, String>,
}

fn manifest(script: &Script) -> Manifest {
    serde_json::from_str(&script.text).unwrap_or_default()
}

pub fn has_script(machine: &mut Machine, name: &str) -> bool {
    load_nearest(machine, "package.json", true).is_some_and(|file| manifest(&file).scripts.contains_key(name))
}

/// Runs the scripts that `name` matches, in the packages that `filters` select, or else in the nearest.
pub fn run(machine: &mut Machine, name: &str, filters: &[Value], arguments: &[Value]) {
    machine.ran_unknown_program();
    if filters.is_empty() {
        return load_nearest(machine, "package.json", true)
            .iter()
            .for_each(|file| run_in(machine, file, name, arguments));
    }
    in_packages(machine, filters, |machine, file| run_in(machine, file, name, arguments));
}

/// Does `work` in the directory of each package that `filters` select.
pub fn in_directories(machine: &mut Machine, filters: &[Value], work: impl Fn(&mut Machine)) {
    in_packages(machine, filters, |machine, file| {
        machine.subshell(|machine| {
            machine.enter(&file.directory());
            work(machine);
        });
    });
}

fn in_packages(machine: &mut Machine, filters: &[Value], work: impl Fn(&mut Machine, &Script)) {
    let cwd = machine.local_cwd();
    let root = cwd.map_or_else(|| ".".into(), |cwd| Value::from(machine.workspace.top_level(&cwd).as_path()));
    for file in packages(machine, &root) {
        let followed = machine.effects.followed.clone();
        let Some(file) = load(machine, &file) else { continue };
        let (package, directory) = (manifest(&file).name, file.directory());
        let selects = |filter: &Value| {
            let filter = filter.trim_matches(['.', '^', '{', '}', '/']);
            wildcard(filter, &package)
                || wildcard(&format!("*/{filter}"), &package)
                || wildcard(&format!("*/{filter}"), &directory)
        };
        if filters.iter().any(selects) { work(machine, &file) } else { machine.effects.followed = followed }
    }
}

/// The manifests in the few levels of directories below `root`.
fn packages(machine: &mut Machine, root: &Value) -> Vec<Value> {
    let (mut found, mut level) = (Vec::new(), vec![root.clone()]);
    for _ in 0..=PACKAGE_DEPTH {
        for directory in std::mem::take(&mut level) {
            for (name, kind) in machine.entries(&directory).unwrap_or_default() {
                match (&*name, kind) {
                    ("package.json", _) if directory != *root => found.push(directory.child(&name)),
                    (name, FileKind::Directory) if !name.starts_with('.') && name != "node_modules" => {
                        level.push(directory.child(name))
                    }
                    _ => {}
                }
            }
        }
    }
    found
}

fn run_in(machine: &mut Machine, file: &Script, name: &str, arguments: &[Value]) {
    let scripts = manifest(file).scripts;
    machine.subshell(|machine| {
        machine.enter(&file.directory());
        for (entry, line) in [format!("pre{name}"), name.into(), format!("post{name}")]
            .iter()
            .flat_map(|name| scripts.iter().filter(move |(entry, _)| wildcard(name, entry)))
        {
            let own = if entry == name { arguments } else { &[] };
            machine.set_arguments([&["sh".into()], own].concat());
            file.run_entry(machine, entry, &format!("{line}{}", if own.is_empty() { "" } else { " \"$@\"" }).into());
        }
    });
}
