//! Package managers and task runners: which task of which file they run.

use crate::effects::command::{Args, Role, attached, dry_run, options, pair, switch, unlisted, value};
use crate::effects::machine::Machine;
use crate::effects::scripts::{self, Language, just, make, mise, npm};
use crate::effects::value::Value;
use crate::text::listed;

/// What these do is not running a script, even if there is one of that name.
const NODE_COMMANDS: &str = "add remove rm uninstall update up upgrade list ls why outdated audit link unlink \
    init create pack view info config cache store prune dedupe rebuild version pkg help";

options!(PACKAGES {
    FILTER = value("--filter -F --workspace");
    EVERY = switch("-r --recursive --workspaces -ws --all");
} and value("--prefix -C --dir --cwd").that(Role::Enters),
    value("--registry --tag --access --otp --omit --include --loglevel --reporter --cache"),
    switch("-s --silent -g --global -D --save-dev -y --if-present --parallel --stream --bun --frozen-lockfile"));

options!(NPM {
    WORKSPACE = value("-w");
});

options!(EXECUTE {
    CALL = value("-c --call").that(Role::RunsLine);
} and WORKSPACE, FILTER, value("-p --package"), switch("-y --yes --no --no-install -q --quiet --bun -s --silent"));

options!(MAKE {
    MAKEFILE = value("-f --file --makefile");
} and value("-C --directory").that(Role::Enters), dry_run("-n --dry-run --just-print --recon -q --question"),
    attached("-j --jobs -l"), value("-I -o -W"),
    switch("-s --silent --quiet -k --keep-going -B --always-make -i -e -r -w --no-print-directory"));

options!(JUST {
    JUSTFILE = value("-f --justfile");
} and dry_run("-n --dry-run -l --list -s --show --summary --dump --evaluate --fmt"), value("-d --working-directory"),
    pair("--set"), switch("-q --quiet -v --verbose --yes --unstable"));

fn packages(args: &Args) -> Vec<Value> {
    let selected: Vec<_> = args.values(FILTER).chain(args.values(WORKSPACE)).cloned().collect();
    if selected.is_empty() && (args.has(EVERY) || listed("turbo lerna", args.program)) {
        vec!["*".into()]
    } else {
        selected
    }
}

pub fn install(machine: &mut Machine, _: &Args) {
    for name in ["install", "prepare"] {
        npm::run(machine, name, &[], &[]);
    }
}

/// Each operand names a script.
pub fn run_scripts(machine: &mut Machine, args: &Args) {
    for task in args.operands() {
        npm::run(machine, task, &packages(args), &[]);
        scripts::judge_by_name(machine, std::slice::from_ref(task));
    }
}

pub fn run_script(machine: &mut Machine, args: &Args) {
    let Some(name) = args.operands().first() else { return };
    let is_npm = args.program == "npm";
    let own = if is_npm { &args.operands()[1..] } else { &args.words_from_operand(0)[1..] };
    if is_npm || !packages(args).is_empty() || npm::has_script(machine, name) {
        npm::run(machine, if is_npm && &**name == "t" { "test" } else { name }, &packages(args), own);
        scripts::judge_by_name(machine, &[std::slice::from_ref(name), own].concat());
    } else {
        // The others run an installed program of that name.
        machine.run(args.words_from_operand(0).to_vec());
    }
}

/// Its own `deploy DIRECTORY` only copies a package there, with `--prod` less its development dependencies.
pub fn pnpm(machine: &mut Machine, args: &Args) {
    if args.operand(0) != Some("deploy") || packages(args).is_empty() {
        maybe_script(machine, args);
    }
}

/// With no `run` in front, a word may be one of the package manager's own commands.
pub fn maybe_script(machine: &mut Machine, args: &Args) {
    let name = args.operand(0).unwrap_or_default();
    if !listed(NODE_COMMANDS, name) && (args.program != "npm" || listed("test t start stop restart", name)) {
        run_script(machine, args);
    }
}

/// `yarn workspace NAME …` is `yarn …` in that package.
pub fn in_workspace(machine: &mut Machine, args: &Args) {
    let Some((package, rest)) = args.words.split_first() else { return };
    let command = [&[args.program.into()], rest].concat();
    // A package that is not found may be in a place that is not searched.
    if npm::in_directories(machine, std::slice::from_ref(package), |machine| machine.run(command.clone())) == 0
        && rest.first().is_some_and(|first| listed("npm publish exec dlx", first))
    {
        machine.run(command);
    }
}

pub fn execute(machine: &mut Machine, args: &Args) {
    if args.has(CALL) {
        return;
    }
    if packages(args).is_empty()
        || npm::in_directories(machine, &packages(args), |machine| machine.run_wrapped(args.operands())) == 0
    {
        machine.run_wrapped(args.operands());
    }
}

/// The archive's name comes from the manifest. This one stands for it.
pub fn pack(machine: &mut Machine, _: &Args) {
    machine.print("package-version.tgz\n".into());
}

pub fn run_javascript(machine: &mut Machine, args: &Args) {
    let start = args.words.iter().position(|word| word.contains('.') && !word.starts_with('-')).unwrap_or(0);
    scripts::run_file(machine, Language::JavaScript, &args.words[start..]);
}

pub fn deno_task(machine: &mut Machine, args: &Args) {
    if let Some((name, own)) = args.operands().split_first() {
        npm::run_from(machine, "deno.json package.json", name, own);
    }
}

pub fn composer_script(machine: &mut Machine, args: &Args) {
    if let Some((name, own)) = args.operands().split_first() {
        npm::run_from(machine, "composer.json", name, own);
    }
}

/// As in `uv run`, where a Python file needs no `python` in front of it.
pub fn run_in_environment(machine: &mut Machine, args: &Args) {
    machine.load_unseen_variables();
    let is_python = args.operand(0).is_some_and(|first| first.ends_with(".py") || first == "-");
    let interpreter = is_python.then(|| Value::from("python"));
    machine.run_wrapped(&[interpreter.as_slice(), args.operands()].concat());
}

pub fn make(machine: &mut Machine, args: &Args) {
    make::run(machine, args.value(MAKEFILE), args.operands());
    unlisted::judge_deploy(machine, args);
}

pub fn just(machine: &mut Machine, args: &Args) {
    just::run(machine, args.value(JUSTFILE), args.operands());
    unlisted::judge_deploy(machine, args);
}

pub fn mise(machine: &mut Machine, args: &Args) {
    mise::run(machine, args.operands());
    unlisted::judge_deploy(machine, args);
}
