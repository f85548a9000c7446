//! Formatters and fixers, and when they change files rather than check them.

use super::Act::{Code, Edits, Nothing};
use super::{Args, Program, edit_all, flags, program, single_dash};
use crate::effects::machine::Machine;

const SCRIPTS: &str = "js jsx mjs cjs ts tsx mts cts vue svelte";
const WEB: &str = "js jsx mjs cjs ts tsx mts cts vue svelte json css scss less html md yaml yml";

pub const PROGRAMS: &[Program] = &[
    program("gofmt goimports gofumpt", single_dash("-r= -local="), &[("-w", Edits("go"))]),
    program("golangci-lint", flags("-c= --config= --timeout="), &[("run --fix", Edits("go")), ("fmt", Edits("go"))]),
    program(
        "prettier",
        flags("--config= --ignore-path= --parser= --plugin= --log-level="),
        &[("{-w,--write}", Code(prettier))],
    ),
    program(
        "eslint oxlint standard xo",
        flags("-c= --config= --ext= -f= --format= --rule= --max-warnings="),
        &[("--fix", Edits(SCRIPTS))],
    ),
    program("stylelint", flags("--config="), &[("--fix", Edits("css scss less"))]),
    program("biome", flags("--config-path="), &[("{check,format,lint} {--write,--fix,--apply}", Edits(WEB))]),
    program("dprint", flags("-c= --config="), &[("fmt", Edits(WEB))]),
    program(
        "ruff",
        flags("--config= --select= --ignore= --exclude= --line-length= --target-version="),
        &[("{--check,--diff}", Nothing), ("format", Edits("py pyi")), ("check --fix", Edits("py pyi"))],
    ),
    program(
        "black isort",
        flags("-l= --line-length= --config= -t= --profile= --exclude="),
        &[("{--check,--check-only,--diff,-c}", Nothing), ("", Edits("py pyi"))],
    ),
    program("autopep8 autoflake yapf", flags(""), &[("{-i,--in-place}", Edits("py"))]),
    program("rustfmt", flags("--edition= --config= --config-path= --emit="), &[("--check", Nothing), ("", Edits(""))]),
    program("clang-format", single_dash("-style="), &[("-i", Edits(""))]),
    program("shfmt", single_dash("-i= -ln="), &[("-w", Edits("sh bash"))]),
    program(
        "rubocop standardrb",
        flags("-c= --config= --only= --except="),
        &[("{-a,-A,--autocorrect,--autocorrect-all,--fix}", Edits("rb"))],
    ),
    program("stylua", flags(""), &[("--check", Nothing), ("", Edits("lua"))]),
    program("markdownlint markdownlint-cli2", flags("-c= --config="), &[("{-f,--fix}", Edits("md"))]),
];

/// In a directory, prettier leaves out what `.prettierignore` lists, which is where generated files usually are.
fn prettier(machine: &mut Machine, args: &Args) {
    let has_ignores = machine.kind(&".prettierignore".into()).is_some();
    let named: Vec<_> =
        args.operands().iter().filter(|path| !has_ignores || !machine.is_directory(path)).cloned().collect();
    if !named.is_empty() {
        edit_all(machine, &named, WEB);
    }
}
