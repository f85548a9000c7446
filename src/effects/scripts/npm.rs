//! Scripts in `package.json`, here or in the packages of a monorepo.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::effects::machine::Machine;
use crate::effects::machine::follow::{Script, load, load_nearest};
use crate::effects::value::Value;
use crate::text::wildcard;
use crate::workspace::files::{self, FileKind};

/// How far below the top of the repository packages are looked for.
const PACKAGE_DEPTH: usize = 3;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Manifest {
    name: Option<Entry>,
    #[serde(alias = "tasks")]
    scripts: Option<BTreeMap<String, Entry>>,
}

/// People keep comments among their scripts, in any shape.
#[derive(Deserialize)]
#[serde(untagged)]
enum Entry {
    Line(String),
    Full { command: String },
    Other(serde::de::IgnoredAny),
}

impl Entry {
    fn text(&self) -> Option<&str> {
        match self {
            Self::Line(text) | Self::Full { command: text } => Some(text),
            Self::Other(_) => None,
        }
    }
}

fn scripts(machine: &mut Machine, file: &Script) -> BTreeMap<String, Entry> {
    match serde_json::from_str::<Manifest>(&file.text) {
        Ok(manifest) => return manifest.scripts.unwrap_or_default(),
        Err(error) if file.text.is_known() && !file.text.trim().is_empty() => file.does_not_parse(machine, &error),
        Err(_) => {}
    }
    BTreeMap::new()
}

pub fn has_script(machine: &mut Machine, name: &str) -> bool {
    load_nearest(machine, "package.json").is_some_and(|file| scripts(machine, &file).contains_key(name))
}

/// Runs the scripts that `name` matches, in the packages that `filters` select, or else in the nearest.
pub fn run(machine: &mut Machine, name: &str, filters: &[Value], arguments: &[Value]) {
    if filters.is_empty() {
        return run_from(machine, "package.json", name, arguments);
    }
    machine.ran_unknown_program();
    for file in selected(machine, filters) {
        run_in(machine, &file, name, arguments);
    }
}

/// The same from the nearest of these manifests.
pub fn run_from(machine: &mut Machine, manifests: &str, name: &str, arguments: &[Value]) {
    machine.ran_unknown_program();
    if let Some(file) = load_nearest(machine, manifests) {
        run_in(machine, &file, name, arguments);
    }
}

/// Does `work` in the directory of each package that `filters` select, and says how many those are.
pub fn in_directories(machine: &mut Machine, filters: &[Value], work: impl Fn(&mut Machine)) -> usize {
    let files = selected(machine, filters);
    for file in &files {
        machine.subshell(|machine| {
            machine.enter(&file.directory());
            work(machine);
        });
    }
    files.len()
}

fn selected(machine: &mut Machine, filters: &[Value]) -> Vec<Script> {
    let root =
        machine.local_cwd().map_or_else(|| ".".into(), |cwd| Value::from(machine.workspace.top_level(&cwd).as_path()));
    let mut chosen = Vec::new();
    for file in packages(machine, &root) {
        let text = machine.on_disk(&file).and_then(|disk| files::read_text(&disk).ok());
        let manifest: Manifest = text.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default();
        let package = manifest.name.as_ref().and_then(Entry::text).unwrap_or_default();
        let selects = |filter: &Value| {
            let filter = filter.trim_matches(['.', '^', '{', '}', '/']);
            wildcard(filter, package)
                || [package, &file.directory_name()].iter().any(|name| wildcard(&format!("*/{filter}"), name))
        };
        if filters.iter().any(selects) {
            chosen.extend(load(machine, &file));
        }
    }
    chosen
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
    let scripts = scripts(machine, file);
    machine.subshell(|machine| {
        machine.enter(&file.directory());
        for wanted in [format!("pre{name}"), name.into(), format!("post{name}")] {
            for (entry, line) in scripts.iter().filter(|(entry, _)| wildcard(&wanted, entry)) {
                let (Some(line), own) = (line.text(), if entry == name { arguments } else { &[] }) else { continue };
                machine.set_arguments([&["sh".into()], own].concat());
                file.run_entry(
                    machine,
                    entry,
                    &format!("{line}{}", if own.is_empty() { "" } else { " \"$@\"" }).into(),
                );
            }
        }
    });
}
