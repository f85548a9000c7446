//! Git: which subcommands lose work, and what the others leave behind for the rest of the call.

mod history;
mod listings;
mod patches;
mod push;
mod staging;
mod worktree;

pub(super) use patches::put_back;

use super::Act::{Code, Nothing, Risks, Then};
use super::{Args, Program, flags, gnu, leading, program};
use crate::effects::machine::Machine;
use crate::effects::value::Value;
use crate::effects::{Extent, Hazard, Run, Verb};
use crate::text::listed;
use crate::workspace::Repository;

const READ_ONLY: &str = "status log diff show blame grep rev-parse rev-list ls-files ls-tree ls-remote cat-file \
    describe shortlog for-each-ref merge-base check-ignore show-ref diff-tree range-diff name-rev help \
    version whatchanged count-objects cherry";
/// The other commands that an alias cannot replace, so that git need not be asked about them.
const OTHERS: &str = "pull rebase cherry-pick revert config remote tag bisect am notes fsck symbolic-ref \
    hash-object commit-tree write-tree mktree merge-tree update-index sparse-checkout lfs bundle repack \
    pack-refs";

pub const PROGRAMS: &[Program] = &[
    program("git", leading("-C= -c= --git-dir= --work-tree= --namespace= --config-env="), &[("", Code(git))])
        .running_in("-C --work-tree"),
    program("bfg git-filter-repo", flags(""), &[("{--dry-run,--analyze}", Nothing), ("", Code(history::filter))]),
];

/// Each is found by its name, and reads its own options.
const SUBCOMMANDS: &[Program] = &[
    program(
        "add stage",
        gnu("--force --all --dry-run --chmod="),
        &[("{-n,--dry-run}", Nothing), ("", Code(staging::add))],
    ),
    program(
        "commit",
        gnu("-m= --message= -F= --file= -C= -c= --author= --date= --fixup= --trailer= --all --dry-run"),
        &[("--dry-run", Nothing), ("", Code(staging::commit))],
    ),
    program(
        "diff",
        flags("-S= -G= --output="),
        &[
            ("--no-index", super::Act::Shows),
            ("--name-only", Code(listings::changed_files)),
            ("", Code(patches::from_history)),
        ],
    )
    .writing("--output"),
    program("show cat-file archive format-patch", flags("-o= --output="), &[("", Code(patches::from_history))])
        .writing("--output"),
    program(
        "push",
        gnu("-o= --push-option= --repo= --force --force-with-lease? --force-if-includes --delete --mirror \
             --prune --dry-run --all --tags"),
        &[("{-n,--dry-run}", Nothing), ("", Code(push::push))],
    ),
    program(
        "checkout",
        gnu("-b= -B= --orphan= --force --ours --theirs --conflict= --patch"),
        &[("", Code(worktree::checkout))],
    ),
    program(
        "switch",
        gnu("-c= --create= -C= --force-create= --force --discard-changes --orphan="),
        &[("", Code(worktree::switch))],
    ),
    program("restore", gnu("-s= --source= --staged --worktree --ours --theirs"), &[("", Code(worktree::restore))]),
    program("reset", gnu("--hard --soft --mixed --merge --keep"), &[("--hard", Code(worktree::discard_all))]),
    program("read-tree", flags(""), &[("--reset -u", Code(worktree::discard_all))]),
    program("checkout-index", flags("--prefix="), &[("--prefix", Nothing), ("{-f,--force}", Code(worktree::restore))]),
    program(
        "clean",
        gnu("-e= --exclude= --force --dry-run"),
        &[("{-n,--dry-run}", Nothing), ("", Code(worktree::clean))],
    ),
    program(
        "rm",
        gnu("--cached --force --dry-run"),
        &[("{-n,--dry-run,--cached}", Nothing), ("", Code(worktree::remove))],
    ),
    program("mv", gnu("--force --dry-run"), &[("{-n,--dry-run}", Nothing), ("", Code(worktree::rename))]),
    program(
        "stash",
        flags("-m= --message="),
        &[
            ("drop", Code(history::drop_stash)),
            ("clear", Code(history::clear_stashes)),
            ("{list,show,create,store,branch}", Nothing),
            ("{pop,apply}", Code(history::apply_stash)),
            ("{push,save}", Code(worktree::stash)),
            ("", Code(worktree::stash)),
        ],
    ),
    program(
        "branch",
        gnu("--delete --force --move --remotes -u= --contains= --merged? --sort= --format="),
        &[("", Code(history::branch))],
    ),
    program("merge", flags("-m= -s= -X="), &[("{--abort,--no-commit}", Nothing), ("", Code(history::merge))]),
    program("fetch", flags("--depth="), &[("--dry-run", Nothing), ("", Code(history::fetch))]),
    program("update-ref", flags("-m="), &[("-d", Code(history::delete_ref))]),
    program(
        "reflog",
        flags("--expire="),
        &[("{-n,--dry-run}", Nothing), ("{expire,delete,drop}", Code(history::drop_reflog))],
    ),
    program("gc", flags("--prune?"), &[("--prune={now,all}", Code(history::drop_reflog))]),
    program("prune", flags(""), &[("{-n,--dry-run}", Nothing), ("", Code(history::drop_reflog))]),
    program("filter-branch filter-repo", flags(""), &[("{--dry-run,--analyze}", Nothing), ("", Code(history::filter))]),
    program(
        "worktree",
        flags("-b= -B= --reason="),
        &[
            ("remove", Code(worktree::remove_worktree)),
            ("add", Code(|machine, args| make_repository(machine, args.operands().first().cloned()))),
        ],
    ),
    program(
        "submodule",
        flags(""),
        &[
            ("foreach", Then(&program("", leading(""), &[("", Code(worktree::in_submodules))]))),
            ("{deinit,update} {-f,--force}", Code(worktree::discard_in_submodules)),
        ],
    ),
    program("clone", flags("-b= --branch= --depth= -o= -c= --filter= --reference="), &[("", Code(clone))]),
    program(
        "init",
        flags("-b= --initial-branch= --template="),
        &[("", Code(|machine, args| make_repository(machine, args.operands().first().cloned().or(Some(".".into())))))],
    ),
    program("remote", flags("-t= -m="), &[("{add,set-url}", Code(push::remember_remote))]),
    program(
        "apply",
        flags("-p= --directory= --exclude= --include="),
        &[("{--check,--stat,--numstat,--summary,--cached}", Nothing), ("", Code(patches::apply))],
    ),
    program("rev-parse", flags(""), &[("--show-toplevel", Code(listings::show_top_level))]),
    program(
        "ls-files",
        gnu("-x= --exclude= --others --exclude-standard --modified --cached --ignored --deleted --directory"),
        &[("", Code(listings::list_files))],
    ),
    program(
        "grep",
        flags("-e= -f= -A= -B= -C= -m="),
        &[("{-l,--name-only,--files-with-matches}", Code(listings::grep_files))],
    ),
    program("bisect", flags(""), &[("run", super::Act::Wraps(0))]),
    program("rebase", flags("-x= --exec= --onto="), &[("{--abort,--skip}", Code(worktree::abort)), ("", Code(rebase))]),
    program("lfs", flags(""), &[("migrate {import,export}", Risks(Hazard::FilterHistory))]),
];

pub fn is_read_only_git(run: &Run) -> bool {
    let args = Args::parse(PROGRAMS[0].syntax, "git", &run.words[1..]);
    run.program() == "git"
        && !args.has("-c")
        && args.operand(0).is_some_and(|name| listed(READ_ONLY, name))
        && !run.arguments().any(|word| word.starts_with("--output"))
}

fn git(machine: &mut Machine, args: &Args) {
    let variable = machine.has_variables().then(|| machine.setting("GIT_DIR")).flatten();
    let given = args.value("--git-dir").cloned().or(variable).map(|directory| machine.absolute(&directory));
    let outer = std::mem::replace(&mut machine.memory.git_directory, given);
    subcommand(machine, args);
    machine.memory.git_directory = outer;
}

fn subcommand(machine: &mut Machine, args: &Args) {
    let Some((name, words)) = args.operands().split_first() else { return };
    machine.memory.cleans_without_force =
        args.values("-c").any(|setting| setting.to_lowercase().starts_with("clean.requireforce"));
    if let Some(work_tree) = machine.has_variables().then(|| machine.setting("GIT_WORK_TREE")).flatten() {
        machine.enter(&work_tree);
    }
    if let Some(subcommand) = SUBCOMMANDS.iter().find(|subcommand| listed(subcommand.names, name)) {
        // Git shows its usage for `-h` too, and for `--help` wherever it stands.
        let is_help = words.iter().take_while(|word| &***word != "--").any(|word| &**word == "-h") && words.len() == 1;
        return if !is_help {
            super::dispatch(machine, subcommand, args.program, words, None)
        };
    }
    if listed(READ_ONLY, name) || listed(OTHERS, name) || !name.is_known() {
        return;
    }
    let key = format!("alias.{}", &**name);
    let given = args.values("-c").find_map(|setting| Some(setting.strip_prefix(&key)?.strip_prefix('=')?.to_owned()));
    let configured = match repository(machine) {
        Some(repository) if given.is_none() => machine.workspace.git.lines(&repository, &["config", "--get", &key]),
        _ => Ok(Vec::new()),
    };
    let Ok(mut configured) = configured else {
        return machine.hazard(Hazard::Unreadable, format!("git {}, which may be an alias", &**name));
    };
    if let Some(alias) = given.or(configured.pop()) {
        let line = alias.strip_prefix('!').map_or_else(|| format!("git {alias}"), Into::into);
        machine.new_shell(|machine| {
            machine.set_arguments(args.operands().to_vec());
            machine.evaluate(&format!("{line} \"$@\"").into());
        });
    }
}

/// The repository that the command runs in, unless the call itself has just made it.
fn repository(machine: &Machine) -> Option<Repository> {
    let cwd = machine.local_cwd()?;
    let is_new = machine.memory.repository.as_ref().is_some_and(|made| cwd.starts_with(made));
    Repository::containing(&machine.on_disk(&".".into()).filter(|_| !is_new)?)
}

fn make_repository(machine: &mut Machine, directory: Option<Value>) {
    let Some(directory) = directory else { return };
    let is_empty = machine.entries(&directory).is_ok_and(|entries| entries.is_empty());
    machine.make_directory(&directory);
    machine.make_directory(&directory.child(".git"));
    if let Some(made) = machine.place(&directory).filter(|_| is_empty) {
        (machine.memory.repository, machine.memory.cloned_from) = (Some(made), None);
    }
    machine.ran_unknown_program();
}

fn pathspecs(paths: &[Value]) -> Vec<String> {
    paths.iter().map(|path| path.replace(crate::effects::value::HOLE, "*")).collect()
}

fn top_level(machine: &Machine) -> Vec<Value> {
    Vec::from_iter(repository(machine).map(|repository| repository.root.as_path().into()))
}

/// A change that git makes to a path without losing anything there.
fn touch(machine: &mut Machine, path: &Value) {
    if machine.kind(path).is_some() {
        machine.change(path, Verb::Edit, if machine.is_directory(path) { Extent::Tree } else { Extent::Itself });
    }
}

fn clone(machine: &mut Machine, args: &Args) {
    let named = args.operands().first().map(|address| {
        address.with(address.base_name().rsplit(':').next().unwrap_or_default().trim_end_matches(".git"))
    });
    let is_local = |address: &&Value| address.starts_with(['/', '.']);
    let origin = args.operands().first().filter(is_local).map(|address| machine.absolute(address).to_string());
    make_repository(machine, args.operands().get(1).cloned().or(named));
    machine.memory.cloned_from = origin;
}

fn rebase(machine: &mut Machine, args: &Args) {
    args.values("-x --exec").for_each(|line| super::wrappers::run_line(machine, line))
}
