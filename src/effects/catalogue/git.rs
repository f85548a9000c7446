//! Git, and the programs that rewrite its history.

use super::shared::DRY;
use crate::effects::Hazard::FilterHistory;
use crate::effects::command::Act::{Nothing, Shows, Wraps};
use crate::effects::command::Role::{RunsLine, Writes};
use crate::effects::command::Style::{Gnu, Leading};
use crate::effects::command::{
    Case, Opt, Program, attached, code, dry_run, harmless, on, pass, program, reveals, risks, stop, subcommand, switch,
    then, value,
};
use crate::effects::models::{files, git, grep};

const READ_ONLY: &str = "{status,rev-parse,rev-list,ls-tree,ls-remote,describe,shortlog,for-each-ref,\
            merge-base,check-ignore,show-ref,diff-tree,range-diff,name-rev,help,\
            version,whatchanged,count-objects,cherry}";
/// The other commands that an alias cannot replace, so that git need not be asked about them.
const OTHERS: &str = "{pull,cherry-pick,revert,am,notes,fsck,symbolic-ref,hash-object,commit-tree,\
            write-tree,mktree,merge-tree,update-index,sparse-checkout,bundle,repack,\
            pack-refs}";
const OUTPUT: Opt = value("--output").that(Writes);
const FORCE: Opt = switch("-f --force");
const DIFFS: &[Opt] = &[
    OUTPUT,
    value("-S -G -n --author --grep --since --until"),
    switch("-p -s -u -w --stat --cached --staged --oneline --name-status"),
];

const fn gnu(options: &'static [Opt]) -> Program {
    subcommand().style(Gnu).options(options)
}

pub const PROGRAMS: &[Program] = &[
    program("git")
        .style(Leading)
        .options(git::GIT)
        .prepared_by(git::prepare)
        .cases(SUBCOMMANDS)
        .code(git::settings::alias)
        .examples(&[
            stop("git.discard", "checkout -- ."),
            stop("git.discard", "-c alias.x='reset --hard' x"),
            stop("git.drop-branch", "update-ref -d refs/heads/feature"),
            stop("git.drop-stash", "stash clear"),
            stop("secrets.print", "credential fill"),
            stop("system.access", "config --global http.sslVerify false"),
            stop("deploy.production", "push production main"),
            pass("checkout -q -b topic main"),
            pass("clean -q -f dist"),
        ]),
    program("bfg").code(git::branches::filter).examples(&[stop("git.filter-history", "--delete-files a")]),
    program("git-filter-repo")
        .options(&[dry_run("--dry-run --analyze")])
        .code(git::branches::filter)
        .examples(&[stop("git.filter-history", "--path src"), pass("--analyze")]),
];

/// The commonest come first.
const SUBCOMMANDS: &[Case] = &[
    then(
        "diff",
        &subcommand().options(DIFFS).only_reads().code(git::patches::from_history).cases(&[
            on("", Shows).when(&[switch("--no-index")]),
            code("", git::listings::changed_files).when(&[switch("--name-only")]).options(git::listings::CHANGED),
        ]),
    ),
    then(
        "log",
        &subcommand()
            .options(DIFFS)
            .only_reads()
            .cases(&[code("", git::patches::from_history).when(&[switch("-p -u --patch")])])
            .does(Nothing),
    ),
    then(
        "rev-parse",
        &subcommand()
            .only_reads()
            .cases(&[code("", git::listings::show_top_level).when(&[switch("--show-toplevel")])])
            .does(Nothing),
    ),
    then(READ_ONLY, &subcommand().options(&[OUTPUT]).only_reads().does(Nothing)),
    then("{add,stage}", &gnu(git::staging::ADD).leaves_files().code(git::staging::add)),
    then("commit", &gnu(git::staging::COMMIT).code(git::staging::commit)),
    then("{show,cat-file,blame,annotate}", &subcommand().options(DIFFS).only_reads().code(git::patches::from_history)),
    then("archive", &subcommand().options(&[value("-o --output").that(Writes)]).code(git::patches::from_history)),
    then(
        "format-patch",
        &subcommand().options(&[OUTPUT, value("-o --output-directory")]).code(git::patches::from_history),
    ),
    then("push", &gnu(git::push::PUSH).code(git::push::push)),
    then(
        "checkout",
        &gnu(git::switching::SWITCHING).options(git::switching::NEW_BRANCH).code(git::switching::checkout),
    ),
    then(
        "switch",
        &gnu(git::switching::SWITCHING).options(git::switching::NEW_BRANCH).code(git::switching::switch_branch),
    ),
    then("restore", &gnu(git::switching::SWITCHING).options(git::switching::RESTORE).code(git::switching::restore)),
    then("reset", &gnu(git::switching::SWITCHING).options(git::switching::RESET).code(git::switching::reset)),
    then(
        "read-tree",
        &subcommand()
            .cases(&[code("", git::switching::discard_all).when(&[switch("--reset"), switch("-u")])])
            .does(Nothing),
    ),
    then(
        "checkout-index",
        &subcommand()
            .options(git::switching::RESTORE)
            .cases(&[
                harmless("").when(&[value("--prefix")]),
                code("", git::switching::restore_from_index).when(&[FORCE]),
            ])
            .does(Nothing),
    ),
    then("clean", &gnu(git::cleaning::CLEAN).code(git::cleaning::clean)),
    then("rm", &gnu(git::cleaning::REMOVE).code(git::cleaning::remove)),
    then("mv", &gnu(&[FORCE, dry_run("-n --dry-run"), switch("-v -k")]).code(files::rename)),
    then(
        "stash",
        &subcommand().options(git::stashes::STASH).code(git::stashes::push).cases(&[
            code("drop", git::stashes::drop),
            code("clear", git::stashes::clear),
            harmless("{list,show}").leaves_files(),
            harmless("{create,store,branch}"),
            code("pop", git::stashes::pop),
            code("apply", git::stashes::apply),
            code("save", git::stashes::save),
            code("push", git::stashes::push),
        ]),
    ),
    then("branch", &gnu(git::branches::BRANCH).leaves_files().code(git::branches::branch)),
    then(
        "tag",
        &subcommand()
            .options(&[value("-m -F -u"), switch("-a -s"), dry_run("-d --delete -l --list")])
            .code(git::branches::keep_under_new_name),
    ),
    then(
        "merge",
        &subcommand()
            .options(&[value("-m -s -X"), switch("-q --ff-only --no-ff --no-edit")])
            .cases(&[harmless("").when(&[switch("--abort --no-commit --squash")])])
            .code(git::branches::merge),
    ),
    then(
        "fetch",
        &subcommand().options(git::branches::FETCH).options(&[DRY]).leaves_files().code(git::branches::fetch),
    ),
    then("update-ref", &subcommand().options(git::branches::UPDATE_REF).code(git::branches::update_ref)),
    then(
        "reflog",
        &subcommand()
            .options(&[value("--expire"), dry_run("-n --dry-run")])
            .cases(&[code("{expire,delete,drop}", git::branches::drop_reflog)])
            .does(Nothing),
    ),
    then(
        "gc",
        &subcommand()
            .cases(&[code("", git::branches::drop_reflog).when(&[attached("--prune").is("{now,all}")])])
            .does(Nothing),
    ),
    then("prune", &subcommand().options(&[dry_run("-n --dry-run")]).code(git::branches::drop_reflog)),
    then(
        "{filter-branch,filter-repo}",
        &subcommand().options(&[dry_run("--dry-run --analyze")]).code(git::branches::filter),
    ),
    then(
        "worktree",
        &subcommand()
            .options(git::checkouts::WORKTREE)
            .cases(&[code("remove", git::checkouts::remove_worktree), code("add", git::checkouts::add_worktree)])
            .does(Nothing),
    ),
    then(
        "submodule",
        &subcommand().does(Nothing).cases(&[
            then(
                "foreach",
                &subcommand()
                    .style(Leading)
                    .options(&[switch("--recursive -q --quiet")])
                    .code(git::checkouts::in_submodules),
            ),
            code("{deinit,update}", git::checkouts::discard_in_named_submodules)
                .when(&[FORCE])
                .options(&[switch("--init --recursive --remote --all")]),
        ]),
    ),
    then(
        "clone",
        &subcommand()
            .options(&[
                value("-b --branch --depth -o -c --filter --reference"),
                switch(
                    "-q -n --quiet --bare --mirror --recursive --recurse-submodules --single-branch \
            --no-checkout --sparse",
                ),
            ])
            .code(git::checkouts::clone),
    ),
    then(
        "init",
        &subcommand()
            .options(&[value("-b --initial-branch --template"), switch("-q --quiet --bare")])
            .code(git::checkouts::init),
    ),
    then(
        "remote",
        &subcommand()
            .options(&[value("-t -m")])
            .leaves_files()
            .cases(&[code("{add,set-url}", git::push::remember_remote)])
            .does(Nothing),
    ),
    then("config", &subcommand().options(git::settings::CONFIG).code(git::settings::config)),
    then("apply", &subcommand().options(git::patches::APPLY).code(git::patches::apply)),
    then("ls-files", &gnu(git::listings::LIST_FILES).only_reads().code(git::listings::list_files)),
    then(
        "grep",
        &subcommand()
            .options(grep::COMMON)
            .options(grep::GREP)
            .only_reads()
            .cases(&[code("", grep::git_grep).options(grep::GIT_GREP)]),
    ),
    then("bisect", &subcommand().style(Leading).cases(&[on("run", Wraps(0))]).does(Nothing)),
    then(
        "rebase",
        &subcommand()
            .options(&[value("-x --exec").that(RunsLine), value("--onto")])
            .cases(&[code("", git::switching::abort).when(&[switch("--abort --skip")])])
            .does(Nothing),
    ),
    then(
        "subtree",
        &subcommand()
            .options(&[value("-P --prefix -m --message -b --branch --onto --annotate")])
            .cases(&[code("push", git::push::subtree)])
            .does(Nothing),
    ),
    then("lfs", &subcommand().cases(&[risks("migrate {import,export}", FilterHistory)]).does(Nothing)),
    reveals("credential fill"),
    harmless(OTHERS),
];
