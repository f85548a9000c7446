//! Formatters and fixers, and when they change files rather than check them.

use super::Act::{Code, Edits, Nothing};
use super::{Args, Program, edit_all, flags, program, single_dash};
use crate::effects::machine::Machine;

const SCRIPTS: &str = "js jsx mjs cjs ts tsx mts cts vue svelte";
const WEB: &str = "js jsx mjs cjs ts tsx mts cts vue svelte json css scss less html md yaml yml";

const ESLINT_IGNORES: &str = ".eslintignore eslint.config.js eslint.config.mjs eslint.config.cjs eslint.config.ts";

pub const PROGRAMS: &[Program] = &[
    program("gofmt goimports gofumpt", single_dash("-r= -local="), &[("-w", Edits("go"))]),
    program("golangci-lint", flags("-c= --config= --timeout="), &[("run --fix", Edits("go")), ("fmt", Edits("go"))]),
    program(
        "prettier",
        flags("--config= --ignore-path= --parser= --plugin= --log-level="),
        &[("{-w,--write}", Code(|machine, args| unless_ignored(machine, args, ".prettierignore", WEB)))],
    ),
    program(
        "eslint oxlint standard xo",
        flags("-c= --config= --ext= -f= --format= --rule= --max-warnings="),
        &[("--fix", Code(|machine, args| unless_ignored(machine, args, ESLINT_IGNORES, SCRIPTS)))],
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

/// In a directory, a formatter leaves out what its configuration ignores, which is where generated files usually are.
fn unless_ignored(machine: &mut Machine, args: &Args, ignore_files: &str, types: &'static str) {
    let has_ignores = ignore_files.split(' ').any(|name| machine.kind(&name.into()).is_some());
    let named: Vec<_> =
        args.operands().iter().filter(|path| !has_ignores || !machine.is_directory(path)).cloned().collect();
    if !named.is_empty() || !has_ignores {
        edit_all(machine, &named, types);
    }
}
