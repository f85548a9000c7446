//! Git: which subcommands lose work, and what the others leave behind for the rest of the call.

pub mod branches;
pub mod checkouts;
pub mod cleaning;
pub mod listings;
pub mod patches;
pub mod push;
pub mod settings;
pub mod staging;
pub mod stashes;
pub mod switching;
mod worktree;

use crate::effects::command::{Args, Role, options, switch, value};
use crate::effects::machine::Machine;
use crate::effects::value::Value;
use crate::text::command_line;
use crate::workspace::{Layout, Repository};

options!(GIT {
    GIT_DIRECTORY = value("--git-dir");
    WORK_TREE = value("--work-tree");
    SETTING = value("-c").that(Role::Configures);
} and value("-C").that(Role::Enters), value("--config-env").that(Role::Configures), value("--namespace"),
    switch("--no-pager -P -p --paginate --bare --no-optional-locks --literal-pathspecs --no-replace-objects"));

/// Like git itself, this passes its own options on in variables.
pub fn prepare(machine: &mut Machine, args: &Args) {
    for (option, name) in [(GIT_DIRECTORY, "GIT_DIR"), (WORK_TREE, "GIT_WORK_TREE")] {
        if let Some(path) = args.value(option).cloned().or_else(|| machine.assigned(name)) {
            machine.set_variable(name, machine.absolute(&path));
        }
    }
    if args.has(SETTING) {
        machine.set_variable(settings::GIVEN, Value::join(args.values(SETTING), "\n"));
    }
    if let Some(top) = machine.assigned("GIT_WORK_TREE") {
        if machine.assigned("GIT_DIR").is_none()
            && let Some(found) = found_repository(machine)
        {
            machine.set_variable("GIT_DIR", found.git_directory.as_path().into());
        }
        let is_inside = machine.local_cwd().zip(machine.place(&top)).is_some_and(|(cwd, top)| cwd.starts_with(top));
        if !is_inside {
            machine.enter(&top);
        }
    }
}

/// The repository that git would find from where it runs, unless the call itself has just made it.
fn found_repository(machine: &Machine) -> Option<Repository> {
    let cwd = machine.local_cwd()?;
    if machine.memory.repository.as_ref().is_some_and(|made| cwd.starts_with(made)) {
        return None;
    }
    let here = machine.on_disk(&".".into())?;
    here.ancestors().find_map(|above| {
        if above.ends_with(".git") { None } else { Repository::at(above).or_else(|| Repository::bare(above)) }
    })
}

/// The repository that the command works on.
fn repository(machine: &Machine) -> Option<Repository> {
    let Some(given) = machine.assigned("GIT_DIR") else { return found_repository(machine) };
    let git_directory = machine.on_disk(&given)?;
    let root = match machine.assigned("GIT_WORK_TREE") {
        Some(top) => machine.place(&top)?,
        None if git_directory.ends_with(".git") => machine.local_cwd()?.to_path_buf(),
        None => return Repository::bare(&git_directory),
    };
    Some(Repository { root, git_directory, layout: Layout::Apart })
}

/// Which history a command would drop commits from.
enum History {
    /// There is none, or it is scratch or the session's own.
    Disposable,
    Unknown,
    Of(Repository),
}

fn history(machine: &Machine) -> History {
    let is_lost = machine.local_cwd().is_none() && machine.host.is_none() && !machine.cwd().starts_with("/tmp/");
    match repository(machine) {
        _ if is_lost || machine.assigned("GIT_DIR").is_some_and(|given| !given.is_known()) => History::Unknown,
        Some(repository) if !machine.workspace.is_disposable(&repository) => History::Of(repository),
        _ => History::Disposable,
    }
}

/// Notes the git command that would bring back what is dropped.
fn remedy(machine: &mut Machine, repository: &Repository, arguments: &[&str]) {
    let (root, folder) = (repository.root.to_string_lossy(), repository.git_directory.to_string_lossy());
    let place = match repository.layout {
        Layout::Usual if repository.root == machine.workspace.project() => Vec::new(),
        Layout::Usual => vec!["-C", &root],
        Layout::Apart | Layout::Bare => vec!["--git-dir", &folder],
    };
    machine.note_remedy(command_line(["git"].iter().chain(&place).chain(arguments).copied()));
}

fn pathspecs(paths: &[Value]) -> Vec<String> {
    paths.iter().map(|path| path.shown().replace('…', "*")).collect()
}

fn top_level(machine: &Machine) -> Vec<Value> {
    Vec::from_iter(repository(machine).map(|repository| repository.root.as_path().into()))
}
