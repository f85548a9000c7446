//! Compilers, build tools and formatters.

use super::shared::DRY;
use crate::effects::Hazard::{Control, Database, Deploy, Publish};
use crate::effects::command::Act::{Cleans, Edits, Nothing, PrintsCache};
use crate::effects::command::Example;
use crate::effects::command::Role::{Enters, Writes};
use crate::effects::command::Style::SingleDash;
use crate::effects::command::{
    Opt, Program, attached, code, deploys, dry_run, harmless, on, pass, program, risks, stop, switch, then, value,
};
use crate::effects::models::builds;

const COMPILES: &[Example] = &[stop("files.unsaved", "a.c -o notes.txt"), pass("a.c -o a.out")];
const FORMATS: &[Example] = &[pass("--write --fix -w -i .")];
const FIX: Opt = switch("--fix");
const CHECK: Opt = dry_run("--check --check-only --diff");

pub const PROGRAMS: &[Program] = &[
    program("go")
        .style(SingleDash)
        .options(&[value("-C").that(Enters)])
        .cases(&[
            code("{build,test,tool}", builds::compile).options(builds::COMPILE),
            on("fmt", Edits("go")),
            on("env GOCACHE", PrintsCache(".cache/go-build")),
            on("env GOMODCACHE", PrintsCache("go/pkg/mod")),
            harmless("{vet,mod,list,doc,env,get,install,clean,version}"),
        ])
        .examples(&[stop("files.unsaved", "build -o notes.txt"), pass("test ./...")]),
    program("cargo")
        .options(&[
            value(
                "-C -p --package --manifest-path --config -Z --target --target-dir --root --path --features -F --bin",
            ),
            DRY,
            switch("-q --quiet --release --locked --workspace --all"),
        ])
        .cases(&[
            code("+*", builds::without_toolchain),
            harmless("{test,nextest,build,check,clippy,bench,doc,add,remove,rm}"),
            risks("{publish,yank}", Publish).options(&[dry_run("-n")]),
            risks("release", Publish).when(&[switch("-x --execute")]),
            risks("{install,uninstall} ** allowit", Control),
            on("clean", Cleans("target")),
            code("fmt", builds::cargo_fmt),
            then("sqlx", &super::frameworks::SQLX),
        ])
        .examples(&[stop("packages.publish", "+nightly publish"), pass("publish -n"), pass("clean")]),
    program("cc gcc g++ c++ clang clang++")
        .style(SingleDash)
        .options(builds::COMPILE)
        .options(&[switch("-c -g -Wall -O2 -O3 -fPIC -shared")])
        .code(builds::compile)
        .examples(COMPILES),
    program("rustc swiftc ld as nasm esbuild pandoc")
        .style(SingleDash)
        .options(builds::COMPILE)
        .code(builds::compile)
        .examples(COMPILES),
    program("cmake")
        .style(SingleDash)
        .cases(&[code("", builds::cmake_command).when(&[switch("-E")])])
        .does(Nothing)
        .examples(&[stop("files.unsaved", "-E remove_directory drafts"), pass("--build build")]),
    program("vite")
        .options(builds::VITE)
        .cases(&[code("build", builds::empty_output).when(&[switch("--emptyOutDir")])])
        .examples(&[stop("files.unsaved", "build --outDir drafts --emptyOutDir"), pass("build --outDir drafts")]),
    program("mvn mvnw")
        .style(SingleDash)
        .cases(&[
            harmless("").when(&[attached("-DaltDeploymentRepository").is("*file:*")]),
            risks("** {deploy,deploy:*,release:perform}", Publish),
            risks("** {flyway:clean,liquibase:dropAll}", Database),
            deploys("** {flyway:migrate,liquibase:update}"),
        ])
        .does(Nothing)
        .examples(&[stop("packages.publish", "clean deploy"), pass("clean install")]),
    program("gradle gradlew")
        .options(&[value("-x"), dry_run("-m --dry-run")])
        .cases(&[
            harmless("** *ToMavenLocal"),
            risks("** {publish,*:publish,publishPlugins,publish*Sonatype,publish*Central*,publishAll*}", Publish),
            risks("** {publish*Bundle,publish*Apk,promote*Artifact,*:publish*Bundle}", Deploy),
            risks("** flywayClean", Database),
            deploys("** {flywayMigrate,deploy*}"),
        ])
        .does(Nothing)
        .examples(&[
            stop("packages.publish", "publish"),
            stop("deploy.production", "publishReleaseBundle"),
            pass("publishToMavenLocal"),
        ]),
    program("sbt")
        .cases(&[risks("** {publish,publishSigned,ci-release}", Publish)])
        .does(Nothing)
        .examples(&[stop("packages.publish", "publishSigned"), pass("publishLocal")]),
    // Their operands name tests and files, whatever words are in those names.
    program("pytest jest vitest mocha rspec phpunit tsc").does(Nothing).examples(&[pass("delete --force")]),
    program("gofmt goimports gofumpt")
        .style(SingleDash)
        .options(&[value("-r -local")])
        .cases(&[on("", Edits("go")).when(&[switch("-w")])])
        .examples(FORMATS),
    program("golangci-lint")
        .options(&[value("-c --config --timeout")])
        .cases(&[on("run", Edits("go")).when(&[FIX]), on("fmt", Edits("go"))])
        .examples(FORMATS),
    program("prettier")
        .options(&[
            value("--config --ignore-path --parser --plugin --log-level"),
            switch("--cache -u --ignore-unknown -l"),
        ])
        .cases(&[code("", builds::prettier).when(&[switch("-w --write")])])
        .examples(FORMATS),
    program("eslint")
        .options(&[
            value("-c --config --ext -f --format --rule --max-warnings"),
            value("-o --output-file").that(Writes),
            switch("--cache --quiet"),
        ])
        .cases(&[code("", builds::eslint).when(&[FIX])])
        .examples(FORMATS),
    program("oxlint standard xo").cases(&[code("", builds::eslint).when(&[FIX])]).examples(FORMATS),
    program("stylelint")
        .options(&[value("--config")])
        .cases(&[on("", Edits("css scss less")).when(&[FIX])])
        .examples(FORMATS),
    program("biome")
        .options(&[value("--config-path")])
        .cases(&[on("{check,format,lint}", Edits(builds::WEB)).when(&[switch("--write --fix --apply")])])
        .examples(FORMATS),
    program("dprint").options(&[value("-c --config")]).cases(&[on("fmt", Edits(builds::WEB))]).examples(FORMATS),
    program("ruff")
        .options(&[CHECK, value("--config --select --ignore --exclude --line-length --target-version")])
        .cases(&[on("format", Edits("py pyi")), on("check", Edits("py pyi")).when(&[FIX])])
        .examples(FORMATS),
    program("black")
        .options(&[CHECK, value("-l --line-length --config -t --exclude -c")])
        .does(Edits("py pyi"))
        .examples(FORMATS),
    program("isort")
        .options(&[CHECK, dry_run("-c"), value("-l --line-length --profile")])
        .does(Edits("py pyi"))
        .examples(FORMATS),
    program("autopep8 autoflake yapf").cases(&[on("", Edits("py")).when(&[switch("-i --in-place")])]).examples(FORMATS),
    program("rustfmt")
        .options(&[CHECK, value("--edition --config --config-path --emit")])
        .does(Edits(""))
        .examples(FORMATS),
    program("clang-format")
        .style(SingleDash)
        .options(&[value("-style")])
        .cases(&[on("", Edits("")).when(&[switch("-i")])])
        .examples(FORMATS),
    program("shfmt")
        .style(SingleDash)
        .options(&[value("-i -ln")])
        .cases(&[on("", Edits("sh bash")).when(&[switch("-w")])])
        .examples(FORMATS),
    program("rubocop standardrb")
        .options(&[value("-c --config --only --except")])
        .cases(&[on("", Edits("rb")).when(&[switch("-a -A --autocorrect --autocorrect-all --fix")])])
        .examples(FORMATS),
    program("stylua").options(&[CHECK]).does(Edits("lua")).examples(FORMATS),
    program("markdownlint markdownlint-cli2")
        .options(&[value("-c --config")])
        .cases(&[on("", Edits("md")).when(&[switch("-f --fix")])])
        .examples(FORMATS),
];
