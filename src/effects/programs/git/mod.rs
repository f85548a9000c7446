//! Git: which subcommands lose work, and what the others leave behind for the rest of the call.

mod history;
mod push;
mod worktree;

use super::Act::{Code, Nothing, Risks, Then};
use super::producers::deferred;
use super::{Args, Program, content, flags, gnu, leading, program};
use crate::effects::machine::Machine;
use crate::effects::patch::{self, DiffOptions};
use crate::effects::value::{Depth, Value};
use crate::effects::{Extent, Hazard, Run, Sink, Verb};
use crate::text::listed;
use crate::workspace::git::{Scope, State};
use crate::workspace::{Repository, has_secret_name};

const READ_ONLY: &str = "status log diff show blame grep rev-parse rev-list ls-files ls-tree ls-remote cat-file \
    describe shortlog for-each-ref merge-base check-ignore show-ref diff-tree range-diff name-rev help \
    version whatchanged count-objects cherry";
/// The other commands that an alias cannot replace, so that git need not be asked about them.
const OTHERS: &str = "pull rebase cherry-pick revert config remote tag bisect am notes fsck symbolic-ref \
    hash-object commit-tree write-tree mktree merge-tree update-index sparse-checkout lfs bundle repack \
    pack-refs";

pub const PROGRAMS: &[Program] =
    &[program("git", leading("-C= -c= --git-dir= --work-tree= --namespace= --config-env="), &[("", Code(git))])
        .running_in("-C --work-tree")];

/// Each is found by its name, and reads its own options.
const SUBCOMMANDS: &[Program] = &[
    program("add stage", gnu("--force --all --dry-run --chmod="), &[("{-n,--dry-run}", Nothing), ("", Code(add))]),
    program(
        "commit",
        gnu("-m= --message= -F= --file= -C= -c= --author= --date= --fixup= --trailer= --all --dry-run"),
        &[("--dry-run", Nothing), ("", Code(commit))],
    ),
    program(
        "diff",
        flags("-S= -G= --output="),
        &[("--no-index", super::Act::Shows), ("--name-only", Code(changed_files)), ("", Code(from_history))],
    )
    .writing("--output"),
    program("show cat-file archive format-patch", flags("-o= --output="), &[("", Code(from_history))])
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
    program(
        "clone",
        flags("-b= --branch= --depth= -o= -c= --filter= --reference="),
        &[(
            "",
            Code(|machine, args| {
                let named = args.operands().first().map(|address| {
                    address.with(address.base_name().rsplit(':').next().unwrap_or_default().trim_end_matches(".git"))
                });
                make_repository(machine, args.operands().get(1).cloned().or(named));
            }),
        )],
    ),
    program(
        "init",
        flags("-b= --initial-branch= --template="),
        &[("", Code(|machine, args| make_repository(machine, args.operands().first().cloned().or(Some(".".into())))))],
    ),
    program("remote", flags("-t= -m="), &[("{add,set-url}", Code(push::remember_remote))]),
    program(
        "apply",
        flags("-p= --directory= --exclude= --include="),
        &[("{--check,--stat,--numstat,--summary,--cached}", Nothing), ("", Code(apply))],
    ),
    program(
        "rev-parse",
        flags(""),
        &[(
            "--show-toplevel",
            Code(|machine, _| {
                let top = repository(machine).map(|repository| Value::from(repository.root.as_path()));
                let made = machine
                    .notes
                    .get("repository")
                    .filter(|made| machine.cwd().starts_with(made.as_str()))
                    .map(|made| made.as_str().into());
                machine.print_lines(
                    made.or(top)
                        .as_slice()
                        .iter()
                        .chain(machine.local_cwd().is_none().then_some(&Value::unknown()))
                        .cloned()
                        .collect::<Vec<_>>()
                        .iter(),
                );
            }),
        )],
    ),
    program(
        "ls-files",
        gnu("-x= --exclude= --others --exclude-standard --modified --cached --ignored --deleted --directory"),
        &[("", Code(list_files))],
    ),
    program(
        "grep",
        flags("-e= -f= -A= -B= -C= -m="),
        &[(
            "{-l,--name-only,--files-with-matches}",
            Code(|machine, args| {
                let paths = args
                    .around_separator()
                    .1
                    .unwrap_or(&args.operands()[args.operands().len().min(usize::from(!args.has("-e")))..]);
                listing(machine, paths, |machine, repository, scope| {
                    machine.workspace.git.files(repository, scope, &[]).ok()
                });
            }),
        )],
    ),
    program("bisect", flags(""), &[("run", super::Act::Wraps(0))]),
    program(
        "rebase",
        flags("-x= --exec= --onto="),
        &[
            ("{--abort,--skip}", Code(worktree::abort)),
            (
                "",
                Code(|machine, args| {
                    args.values("-x --exec").for_each(|line| super::wrappers::run_line(machine, line))
                }),
            ),
        ],
    ),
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
    let Some((name, words)) = args.operands().split_first() else { return };
    if args.values("-c").any(|setting| setting.to_lowercase().starts_with("clean.requireforce")) {
        machine.notes.insert(worktree::NEEDS_NO_FORCE.into(), String::new());
    }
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
    let configured = || machine.workspace.git.lines(&repository(machine)?, &["config", "--get", &key]).ok()?.pop();
    if let Some(alias) = given.or_else(configured) {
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
    let is_new = machine.notes.get("repository").is_some_and(|made| cwd.starts_with(made));
    Repository::containing(&machine.on_disk(&".".into()).filter(|_| !is_new)?)
}

fn make_repository(machine: &mut Machine, directory: Option<Value>) {
    let Some(directory) = directory else { return };
    let is_empty = machine.entries(&directory).is_ok_and(|entries| entries.is_empty());
    machine.make_directory(&directory);
    machine.make_directory(&directory.child(".git"));
    if let Some(made) = machine.place(&directory).filter(|_| is_empty) {
        machine.notes.insert("repository".into(), made.to_string_lossy().into());
    }
    machine.ran_unknown_program();
}

fn pathspecs(paths: &[Value]) -> Vec<String> {
    paths.iter().map(|path| path.replace(crate::effects::value::HOLE, "*")).collect()
}

/// Prints the files that `list` finds, relative to the working directory.
fn listing(
    machine: &mut Machine,
    paths: &[Value],
    list: impl FnOnce(&Machine, &Repository, Scope) -> Option<Vec<std::path::PathBuf>>,
) {
    if machine.depth < Depth::Listings {
        return machine.print(Value::from(format!("./{}", &*deferred(&Value::default()))).needing(Depth::Listings));
    }
    let (Some(repository), Some(cwd)) = (repository(machine), machine.local_cwd()) else { return };
    if let Some(files) = list(machine, &repository, Scope::Pathspecs(&cwd, &pathspecs(paths))) {
        machine.print_lines(
            &files.iter().map(|file| Value::from(file.strip_prefix(&cwd).unwrap_or(file))).collect::<Vec<_>>(),
        );
    }
}

fn modified(machine: &Machine, repository: &Repository, scope: Scope) -> Option<Vec<std::path::PathBuf>> {
    let entries = machine.workspace.git.status(repository, scope).ok()?.into_iter();
    Some(
        entries
            .filter(|entry| !matches!(entry.state, State::Untracked | State::Ignored))
            .map(|entry| entry.path)
            .collect(),
    )
}

fn list_files(machine: &mut Machine, args: &Args) {
    let passed =
        ["-o", "--others", "-c", "--cached", "-i", "--ignored", "-d", "--deleted", "--exclude-standard", "--directory"];
    let options: Vec<_> = passed.into_iter().filter(|option| args.has(option)).collect();
    listing(machine, args.operands(), |machine, repository, scope| {
        // `ls-files --modified` would run the repository's filters, so status stands in for it.
        let mut files = if args.has("-m --modified") { modified(machine, repository, scope)? } else { Vec::new() };
        if !args.has("-m --modified") || args.has("-o --others") {
            files.extend(machine.workspace.git.files(repository, scope, &options).ok()?);
        }
        Some(files)
    });
}

fn changed_files(machine: &mut Machine, args: &Args) {
    let (revisions, paths) = args.around_separator();
    listing(machine, paths.unwrap_or_default(), |machine, repository, scope| {
        match revisions.iter().all(|revision| &**revision == "HEAD") {
            true => {
                let entries = machine.workspace.git.status(repository, scope).ok()?.into_iter();
                let only_conflicts = args.value("--diff-filter").is_some_and(|filter| &**filter == "U");
                let is_listed = |state| {
                    if only_conflicts {
                        state == State::Conflicted
                    } else {
                        !matches!(state, State::Untracked | State::Ignored)
                    }
                };
                Some(entries.filter(|entry| is_listed(entry.state)).map(|entry| entry.path).collect())
            }
            false => machine.workspace.git.files(repository, scope, &[]).ok(),
        }
    });
}

/// Prints content that git has stored, or the difference from it. Put back into the work tree, it undoes edits.
fn from_history(machine: &mut Machine, args: &Args) {
    let paths = args.operands().iter().filter(|path| machine.kind(path).is_some()).map(|path| machine.absolute(path));
    machine.notes.insert("history".into(), Value::join(&paths.collect::<Vec<_>>(), "\n").to_string());
    let mut content = Value::unknown();
    content.taint.committed = true;
    machine.print(content);
}

/// Records the edits that are lost when `content` from git is unpacked or applied in reverse here.
pub(super) fn put_back(machine: &mut Machine, content: &Value) {
    if content.taint.committed && !content.is_known() {
        let paths = Value::from(machine.notes.get("history").map_or("", String::as_str)).items();
        worktree::discard(machine, &if paths.is_empty() { vec![".".into()] } else { paths }, false, false);
    }
}

fn apply(machine: &mut Machine, args: &Args) {
    let diff = content(machine, args.operands());
    let strip = Some(args.value("-p").and_then(|count| count.parse().ok()).unwrap_or(1));
    args.values("--directory").for_each(|directory| machine.enter(directory));
    if args.has("-R --reverse") {
        put_back(machine, &diff);
    }
    patch::apply_diff(machine, &diff, &DiffOptions { strip, reverse: args.has("-R --reverse"), file: None });
}

/// Records the secrets that staging `paths` takes in: named ones, ones lying in a directory, and copies just made.
fn stage(machine: &mut Machine, paths: &[Value], is_forced: bool, adds_new: bool) {
    let Some(repository) = repository(machine) else { return };
    let mut files = Vec::new();
    for path in paths {
        if let Some(directory) = machine.place(path).filter(|_| machine.is_directory(path)) {
            files.extend(machine.files_made_in(&directory).iter().map(|file| Value::from(file.as_path())));
            let names = if adds_new { machine.entries(path).unwrap_or_default() } else { Vec::new() };
            files.extend(
                names
                    .iter()
                    .filter(|(name, _)| has_secret_name(std::path::Path::new(&**name)))
                    .map(|(name, _)| path.child(name)),
            );
        } else {
            files.push(path.clone());
        }
    }
    for file in files.iter().filter(|file| file.is_known()) {
        let reads = machine.effects.list.len();
        let content = machine.read(file);
        machine.effects.list.truncate(reads);
        let Some(path) = machine.place(file).filter(|_| content.taint.holds_secret()) else { continue };
        let is_ignored =
            machine.workspace.git.lines(&repository, &["check-ignore", "-q", "--", &path.to_string_lossy()]).is_ok();
        // What is committed already, and unchanged, is no secret any more.
        let is_old = machine.on_disk(file).as_ref() == Some(&path) && machine.workspace.git.matches_head(&path);
        if (is_forced || !is_ignored) && !is_old {
            machine.expose(&content.taint, Sink::Commit);
        }
    }
}

fn top_level(machine: &Machine) -> Vec<Value> {
    Vec::from_iter(repository(machine).map(|repository| repository.root.as_path().into()))
}

fn add(machine: &mut Machine, args: &Args) {
    let paths = if args.operands().is_empty() { top_level(machine) } else { args.operands().to_vec() };
    stage(machine, &paths, args.has("-f --force"), !args.has("-u --update"));
    let places: Vec<_> = paths.iter().filter_map(|path| machine.place(path)).collect();
    let level = if args.has("-u --update") { worktree::Saved::Tracked } else { worktree::Saved::Untracked };
    if !args.has("-p --patch -N -i") {
        places.iter().for_each(|place| level.note(machine, "added", place));
    }
}

fn commit(machine: &mut Machine, args: &Args) {
    let message = content(machine, &args.values("-F --file").cloned().collect::<Vec<_>>());
    args.values("-m --message").chain([&message]).for_each(|text| machine.expose(&text.taint, Sink::Commit));
    let paths = if args.has("-a --all") { top_level(machine) } else { args.operands().to_vec() };
    stage(machine, &paths, false, false);
    for place in paths.iter().filter_map(|path| machine.place(path)).collect::<Vec<_>>() {
        worktree::Saved::Tracked.note(machine, "committed", &place);
    }
    if args.operands().is_empty() {
        let added = machine
            .notes
            .iter()
            .filter_map(|(key, level)| Some((format!("committed {}", key.strip_prefix("added ")?), level.clone())));
        for (key, level) in added.collect::<Vec<_>>() {
            machine.mark_saved(key.trim_start_matches("committed ").as_ref());
            machine.notes.insert(key, level);
        }
    }
}

/// A change that git makes to a path without losing anything there.
fn touch(machine: &mut Machine, path: &Value) {
    if machine.kind(path).is_some() {
        machine.change(path, Verb::Edit, if machine.is_directory(path) { Extent::Tree } else { Extent::Itself });
    }
}
