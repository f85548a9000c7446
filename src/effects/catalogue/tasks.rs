//! Package managers and task runners.

use super::shared::{DRY, PASSWORD, PUBLISH};
use crate::effects::Hazard::{Access, Publish};
use crate::effects::command::Act::{Nothing, PrintsCache, Then};
use crate::effects::command::Example;
use crate::effects::command::Role::{Enters, Names};
use crate::effects::command::Style::Leading;
use crate::effects::command::{
    Case, Program, Role, attached, code, harmless, on, pass, program, risks, stop, subcommand, switch, then, value,
};
use crate::effects::models::{credentials, files, tasks, wrappers};

const EXECUTE: Program = subcommand().style(Leading).options(tasks::EXECUTE).code(tasks::execute);
const NODE_CASES: &[Case] = &[
    then("{publish,pub,unpublish}", &PUBLISH),
    then("npm publish", &PUBLISH),
    on("config get cache", PrintsCache(".npm")),
    code("config get", credentials::print_if_named),
    risks("config set strict-ssl=false", Access),
    risks("config set strict-ssl false", Access),
    code("pack", tasks::pack).options(&[DRY]),
    then("{exec,x,dlx}", &EXECUTE),
    harmless("{install,i,ci} *"),
    harmless("{install,i,ci}").when(&[switch("--ignore-scripts")]),
    code("{install,i,ci}", tasks::install),
    code("{run,run-script,rum,urn}", tasks::run_script),
    then("workspace", &subcommand().style(Leading).code(tasks::in_workspace)),
];
const NODE_EXAMPLES: &[Example] = &[
    stop("packages.publish", "publish"),
    stop("files.unsaved", "exec rimraf drafts"),
    pass("--dry-run publish"),
    pass("run build"),
];
const RUN: Program = subcommand()
    .style(Leading)
    .options(&[value("-n --name -p --prefix -e --spec"), switch("--no-capture-output")])
    .code(tasks::run_in_environment);
const RUNS: &[Example] = &[stop("files.unsaved", "run rm notes.txt"), pass("run pytest")];
const UV_RUN: Program = subcommand().style(Leading).code(tasks::run_in_environment).options(&[
    value(
        "--with -w --with-requirements --with-editable --python -p --project --package \
            --group --extra --env-file --from --index",
    ),
    value("--directory").that(Enters),
    switch("-q --frozen --locked --no-sync --no-project --isolated --all-extras --script"),
]);
/// These ask before they publish, and `-n` only stops them asking.
const PYTHON_PROJECT: &[Case] = &[
    then("run", &RUN),
    risks("{publish,upload}", Publish).options(&[
        DRY,
        value("-r --repository --repo").that(Names),
        value("-p --password").that(PASSWORD),
    ]),
];
const PUBLISHES: &[Example] =
    &[stop("packages.publish", "publish -n"), pass("publish -r testpypi"), stop("files.unsaved", "run rm notes.txt")];
const OWN_PACKAGES: &[Example] = &[pass("remove -y zod")];

pub const PROGRAMS: &[Program] = &[
    program("npm")
        .options(tasks::PACKAGES)
        .options(tasks::NPM)
        .cases(NODE_CASES)
        .code(tasks::maybe_script)
        .examples(NODE_EXAMPLES),
    program("pnpm")
        .options(tasks::PACKAGES)
        .options(&[switch("-w --workspace-root")])
        .cases(NODE_CASES)
        .code(tasks::pnpm)
        .examples(NODE_EXAMPLES),
    program("yarn").options(tasks::PACKAGES).cases(NODE_CASES).code(tasks::maybe_script).examples(NODE_EXAMPLES),
    program("bun")
        .options(tasks::PACKAGES)
        .cases(&[
            then("", &super::interpreters::JAVASCRIPT).when(&[value("-e --eval -p --print")]),
            code("*.{js,ts,mjs,mts,tsx}", tasks::run_javascript),
            code("run *.{js,ts,mjs,mts,tsx}", tasks::run_javascript),
            harmless("test"),
            then("", &subcommand().options(tasks::PACKAGES).cases(NODE_CASES).code(tasks::maybe_script)),
        ])
        .examples(NODE_EXAMPLES),
    program("npx bunx pnpx")
        .style(Leading)
        .options(tasks::EXECUTE)
        .code(tasks::execute)
        .examples(&[stop("files.unsaved", "-y rimraf drafts"), pass("rimraf dist")]),
    program("run-s run-p npm-run-all")
        .options(&[switch("-s -p -c -l")])
        .code(tasks::run_scripts)
        .examples(&[stop("deploy.production", "build deploy:prod"), pass("lint test")]),
    program("turbo")
        .options(tasks::PACKAGES)
        .options(&[attached("--dry --dry-run").that(Role::DryRun)])
        .cases(&[code("run", tasks::run_scripts)])
        .code(tasks::run_scripts)
        .examples(&[stop("deploy.production", "run deploy:prod"), pass("run build")]),
    program("lerna")
        .cases(&[then("publish", &PUBLISH), code("run", tasks::run_scripts)])
        .examples(&[stop("packages.publish", "publish from-git"), pass("run build")]),
    program("make gmake")
        .options(tasks::MAKE)
        .code(tasks::make)
        .examples(&[stop("files.unsaved", "purge OUT='notes.txt x'"), pass("-n purge OUT='notes.txt x'")]),
    program("just")
        .style(Leading)
        .options(tasks::JUST)
        .code(tasks::just)
        .examples(&[stop("deploy.production", "deploy prod"), pass("-n deploy prod")]),
    program("mise")
        .options(&[value("-C --cd").that(Enters), value("-E --env -j --jobs")])
        .cases(&[
            code("{exec,x}", wrappers::in_environment),
            harmless("").when(&[switch("-n --dry-run")]),
            code("{run,r}", tasks::mise),
        ])
        .code(tasks::mise)
        .examples(&[stop("files.unsaved", "exec node@20 -- rm notes.txt"), pass("run test")]),
    program("composer")
        .options(&[value("-d --working-dir").that(Enters)])
        .cases(&[code("{run,run-script}", tasks::composer_script), then("exec", &RUN)])
        .code(tasks::composer_script)
        .examples(&[stop("files.unsaved", "exec rm notes.txt"), pass("remove --no-interaction a/b")]),
    program("uv")
        .options(&[value("--directory").that(Enters), value("--project --python")])
        .cases(&[
            then("run", &UV_RUN),
            then("tool run", &UV_RUN),
            risks("publish", Publish).options(&[
                DRY,
                value("--publish-url --index").that(Names),
                value("-p --password -t --token").that(PASSWORD),
            ]),
            code("venv", files::remove_trees).when(&[switch("--clear")]),
        ])
        .does(Nothing)
        .examples(&[
            stop("packages.publish", "publish"),
            stop("files.unsaved", "run --with a rm notes.txt"),
            pass("run pytest"),
        ]),
    program("uvx").does(Then(&UV_RUN)).examples(&[stop("packages.publish", "twine upload dist/*"), pass("ruff check")]),
    program("poetry")
        .options(&[value("-C --directory").that(Enters), switch("-n --no-interaction")])
        .cases(PYTHON_PROJECT)
        .does(Nothing)
        .examples(PUBLISHES),
    program("pdm").cases(PYTHON_PROJECT).does(Nothing).examples(PUBLISHES),
    program("hatch")
        .options(&[value("-a --auth").that(PASSWORD)])
        .cases(PYTHON_PROJECT)
        .does(Nothing)
        .examples(PUBLISHES),
    program("rye").cases(PYTHON_PROJECT).does(Nothing).examples(PUBLISHES),
    program("pixi").cases(PYTHON_PROJECT).does(Nothing).examples(RUNS),
    program("flit").cases(PYTHON_PROJECT).does(Nothing).examples(&[stop("packages.publish", "publish"), pass("build")]),
    program("maturin")
        .cases(PYTHON_PROJECT)
        .does(Nothing)
        .examples(&[stop("packages.publish", "publish"), pass("develop")]),
    program("pipenv").cases(&[then("run", &RUN)]).does(Nothing).examples(RUNS),
    program("pipx").cases(&[then("run", &RUN)]).does(Nothing).examples(RUNS),
    program("conda mamba micromamba").cases(&[then("run", &RUN)]).does(Nothing).examples(RUNS),
    program("pip")
        .cases(&[on("cache dir", PrintsCache(".cache/pip"))])
        .does(Nothing)
        .examples(&[pass("rm -rf \"$(@ cache dir)\""), pass("uninstall -y requests")]),
    program("venv virtualenv")
        .options(&[value("-p --python --prompt")])
        .cases(&[code("", files::remove_trees).when(&[switch("--clear")])])
        .examples(&[stop("files.unsaved", "--clear drafts"), pass("--clear .venv")]),
    // What these remove, they can install again.
    program("apt apt-get aptitude dpkg").does(Nothing).examples(OWN_PACKAGES),
    program("dnf yum zypper rpm").does(Nothing).examples(OWN_PACKAGES),
    program("apk pacman snap flatpak brew port").does(Nothing).examples(OWN_PACKAGES),
    program("ollama sdk sdkmanager").does(Nothing).examples(OWN_PACKAGES),
];
