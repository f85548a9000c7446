//! Shells and other interpreters.

use super::shared::PUBLISH;
use crate::effects::command::Example;
use crate::effects::command::Style::Leading;
use crate::effects::command::{Program, code, dry_run, harmless, pass, program, stop, subcommand, switch, then};
use crate::effects::models::{interpreters, tasks};

const RUNS_JAVASCRIPT: &[Example] =
    &[stop("files.unsaved", "-e 'fs.rmSync(\"notes.txt\")'"), pass("-e 'fs.rmSync(\"dist\")'")];
const UNLINKS: &[Example] = &[stop("files.unsaved", "-e 'unlink \"notes.txt\"'"), pass("-e 'print 1'")];
pub const JAVASCRIPT: Program = subcommand().style(Leading).options(interpreters::NODE).code(interpreters::node);

pub const PROGRAMS: &[Program] = &[
    program("bash sh zsh dash ksh ash")
        .style(Leading)
        .options(interpreters::SHELL)
        .options(&[dry_run("-n")])
        .code(interpreters::shell)
        .modelled()
        .examples(&[stop("files.unsaved", "-ec 'rm notes.txt'"), pass("-n -c 'rm notes.txt'")]),
    program("fish")
        .style(Leading)
        .options(interpreters::SHELL)
        .options(&[dry_run("-n")])
        .code(interpreters::shell)
        .examples(&[stop("files.unsaved", "-c 'rm notes.txt'")]),
    program("python pypy ipython")
        .style(Leading)
        .options(interpreters::PYTHON)
        .code(interpreters::python)
        .examples(&[stop("files.unsaved", "-c 'import os; os.remove(\"notes.txt\")'"), pass("-m pytest")]),
    program("node nodejs tsx ts-node zx")
        .style(Leading)
        .options(interpreters::NODE)
        .cases(&[harmless("").when(&[switch("-c --check --test")])])
        .code(interpreters::node)
        .examples(RUNS_JAVASCRIPT),
    program("deno")
        .style(Leading)
        .cases(&[
            code("eval", interpreters::evaluate_javascript),
            then("run", &JAVASCRIPT),
            code("task", tasks::deno_task),
            then("publish", &PUBLISH),
        ])
        .examples(&[
            stop("files.unsaved", "eval 'Deno.remove(\"notes.txt\")'"),
            stop("packages.publish", "publish"),
            pass("publish --dry-run"),
        ]),
    program("perl").style(Leading).options(interpreters::PERL).code(interpreters::perl).examples(UNLINKS),
    program("ruby irb").style(Leading).options(interpreters::PERL).code(interpreters::perl).examples(UNLINKS),
    program("php").style(Leading).options(interpreters::PHP).code(interpreters::php).examples(&[
        stop("data.database", "artisan migrate:fresh"),
        stop("files.unsaved", "-r 'unlink(\"notes.txt\");'"),
        pass("artisan migrate"),
    ]),
    program("pwsh powershell pwsh.exe powershell.exe")
        .code(interpreters::powershell)
        .examples(&[stop("shell.unreadable", "-c ls")]),
];
