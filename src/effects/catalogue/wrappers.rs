//! Programs that run another command.

use super::shared::PASSWORD;
use crate::effects::command::Act::{Nothing, Wraps};
use crate::effects::command::Example;
use crate::effects::command::Role::{Enters, Names, RunsLine, Writes};
use crate::effects::command::Style::Leading;
use crate::effects::command::{
    Case, Opt, Program, code, harmless, on, pass, program, reveals, stop, subcommand, switch, then, value,
};
use crate::effects::models::{wrappers, xargs};

const WRAPS: &[Example] = &[stop("files.unsaved", "rm -rf drafts"), pass("rm -rf dist")];
const WRAPS_AFTER_ONE: &[Example] = &[stop("files.unsaved", "1 rm -rf drafts"), pass("1 rm -rf dist")];
const WRAPS_LINE: &[Example] = &[stop("files.unsaved", "'rm -rf drafts'"), pass("'rm -rf dist'")];
const LINE_OPTION: &[Example] = &[stop("files.unsaved", "-c 'rm -rf drafts'"), pass("-c 'rm -rf dist'")];
const EXEC: &[Case] = &[then("exec", &subcommand().style(Leading).does(Wraps(0)))];
const EXECS: &[Example] = &[stop("files.unsaved", "exec rm -rf drafts"), pass("exec rm -rf dist")];
const RUNS: &[Example] = &[stop("files.unsaved", "run -- rm -rf drafts"), pass("run -- rm -rf dist")];

/// A program whose operands are the command.
const fn wrapper(names: &'static str, options: &'static [Opt]) -> Program {
    program(names).style(Leading).options(options).does(Wraps(0)).modelled().examples(WRAPS)
}

/// The same after one operand of its own.
const fn after_one(names: &'static str, options: &'static [Opt]) -> Program {
    wrapper(names, options).does(Wraps(1)).examples(WRAPS_AFTER_ONE)
}

pub const PROGRAMS: &[Program] = &[
    program("xargs gxargs")
        .style(Leading)
        .options(xargs::XARGS)
        .code(xargs::xargs)
        .modelled()
        .examples(&[stop("files.unsaved", "echo notes.txt | @ rm"), pass("echo dist | @ rm -r")]),
    after_one("timeout gtimeout", &[value("-s --signal -k --kill-after"), switch("--foreground --preserve-status -v")]),
    wrapper("env genv", wrappers::ENV).code(wrappers::env),
    wrapper("sudo", wrappers::SUDO).cases(&[harmless("").when(&[switch("-l --list")])]).code(wrappers::sudo),
    wrapper("doas", wrappers::SUDO).code(wrappers::sudo),
    wrapper("run0", wrappers::SUDO).code(wrappers::sudo),
    wrapper("pkexec", &[value("--user")]),
    wrapper("exec", &[value("-a"), switch("-c -l")]),
    wrapper(
        "nohup noglob nocorrect chronic unbuffer eatmydata busybox toybox cross-env shx \
            dbus-run-session firejail proxychains torsocks",
        &[],
    ),
    wrapper("setsid", &[switch("-f --fork -w --wait -c")]),
    wrapper("time gtime", &[value("-o --output").that(Writes), value("-f --format"), switch("-p -v -l -h")])
        .cases(&[on("", Wraps(0)).when(&[switch("-a --append")]).options(&[value("-o --output")])]),
    wrapper("caffeinate", &[value("-t -w"), switch("-d -i -m -s -u")]),
    wrapper("fakeroot", &[value("-i -s -l")]),
    wrapper("xvfb-run", &[value("-e -f -n -p -s --server-args"), switch("-a --auto-servernum -l")]),
    wrapper("valgrind", &[switch("-q -v -s")]),
    wrapper("nice", &[value("-n --adjustment")]),
    wrapper("ionice", &[value("-c --class -n --classdata -p"), switch("-t")]),
    wrapper("stdbuf", &[value("-i -o -e")]),
    wrapper("strace ltrace", &[value("-o").that(Writes), value("-e -p -s -u"), switch("-f -c -t -T -y -q")]),
    wrapper("unshare", &[value("-S -G"), switch("-m -n -p -u -i -U -r -f --fork --net --pid --mount --user")]),
    wrapper("nsenter", &[value("-t --target"), switch("-m -n -p -u -i -a")]),
    wrapper("setpriv", &[value("--reuid --regid")]),
    wrapper("prlimit", &[]),
    wrapper("numactl", &[value("-C -N -m")]),
    wrapper("cpulimit", &[value("-l")]),
    wrapper(
        "systemd-run",
        &[
            value("-u --unit -p --property -E --setenv --uid"),
            value("--working-directory").that(Enters),
            switch("--user --wait --scope -q -t -P -d"),
        ],
    ),
    wrapper("systemd-inhibit", &[value("--what --who --why --mode")]),
    wrapper("arch", &[switch("-x86_64 -arm64 -arm64e")]),
    wrapper("xcrun", &[value("--sdk -sdk --toolchain")]),
    wrapper("sandbox-exec", &[value("-f -p -n -D")]),
    wrapper("k3s k0s microk8s", &[]),
    wrapper("sshpass", &[value("-p").that(PASSWORD), value("-f -d"), switch("-e")]),
    wrapper("retry", &[value("-t --times -d --delay")]),
    wrapper("entr", &[switch("-c -d -n -p -r -s -z")]).code(wrappers::joined),
    wrapper("watch", &[value("-n --interval"), switch("-d -t -c -e -g -x")]).code(wrappers::joined),
    after_one("taskset", &[switch("-a -c")]),
    after_one("chrt", &[switch("-f -r -o -b -i")]),
    after_one("chroot", &[]),
    after_one("gosu su-exec", &[]),
    after_one("faketime", &[switch("-f")]),
    after_one("flock", &[value("-w --timeout -E"), switch("-n -x -s -u -o")]).code(wrappers::after_one),
    after_one("sg", &[]).code(wrappers::after_one),
    program("su").options(wrappers::AS_USER).code(wrappers::as_user).modelled().examples(LINE_OPTION),
    program("runuser").options(wrappers::AS_USER).code(wrappers::as_user).modelled().examples(LINE_OPTION),
    program("script")
        .options(wrappers::AS_USER)
        .options(&[switch("-q -e -f")])
        .code(wrappers::record)
        .modelled()
        .examples(LINE_OPTION),
    program("parallel")
        .style(Leading)
        .options(xargs::PARALLEL)
        .code(xargs::parallel)
        .modelled()
        .examples(&[stop("files.unsaved", "rm ::: notes.txt"), pass("--dry-run rm ::: notes.txt")]),
    program("concurrently")
        .options(&[value("-n --names -c -p -s -m"), switch("-k -r")])
        .code(wrappers::lines)
        .modelled()
        .examples(WRAPS_LINE),
    program("hyperfine")
        .options(&[
            value("-p --prepare -s --setup -c --cleanup").that(RunsLine),
            value("-n -w --warmup -r --runs"),
            switch("-N -i"),
        ])
        .code(wrappers::lines)
        .modelled()
        .examples(WRAPS_LINE),
    program("at batch")
        .code(wrappers::later)
        .modelled()
        .examples(&[stop("files.unsaved", "echo rm notes.txt | @ now"), pass("echo ls | @ now")]),
    program("dotenv")
        .options(&[value("-e -f -c").that(Names), value("-v")])
        .cases(&[code("run", wrappers::with_secrets)])
        .code(wrappers::with_secrets)
        .modelled()
        .examples(WRAPS),
    program("dotenvx")
        .options(&[value("-e"), value("-f --env-file").that(Names)])
        .cases(&[code("run", wrappers::with_secrets), reveals("{get,keypair}")])
        .examples(RUNS),
    program("env-cmd")
        .style(Leading)
        .options(&[value("-f -e").that(Names), value("-r")])
        .code(wrappers::in_environment)
        .examples(WRAPS),
    program("direnv")
        .cases(&[then("exec *", &subcommand().style(Leading).code(wrappers::in_environment))])
        .examples(&[stop("files.unsaved", "exec . rm -rf drafts"), pass("allow")]),
    program("nix")
        .cases(&[code("{run,develop,shell}", wrappers::in_environment)])
        .examples(&[stop("files.unsaved", "develop --command rm -rf drafts"), pass("build")]),
    program("nix-shell")
        .options(&[value("--run --command").that(RunsLine)])
        .does(Nothing)
        .examples(&[stop("files.unsaved", "--run 'rm -rf drafts'"), pass("-p git")]),
    program("devbox").cases(&[code("run", wrappers::in_environment)]).examples(RUNS),
    program("bundle").cases(EXEC).does(Nothing).examples(EXECS),
    program("rbenv pyenv asdf nodenv").cases(EXEC).does(Nothing).examples(EXECS),
    program("nvm fnm").cases(EXEC).does(Nothing).examples(EXECS),
    program("volta")
        .cases(&[then("run", &subcommand().style(Leading).options(&[value("--node --npm --yarn")]).does(Wraps(0)))])
        .does(Nothing)
        .examples(RUNS),
    program("rustup")
        .cases(&[then("run", &subcommand().style(Leading).does(Wraps(1)))])
        .does(Nothing)
        .examples(&[stop("packages.publish", "run stable cargo publish"), pass("toolchain remove -y beta")]),
    program("corepack")
        .style(Leading)
        .cases(EXEC)
        .does(Wraps(0))
        .examples(&[stop("packages.publish", "pnpm publish"), pass("enable")]),
    program("perf")
        .cases(&[then(
            "{stat,record,trace}",
            &subcommand().style(Leading).options(&[value("-e -o -r -F"), switch("-g -a -d")]).does(Wraps(0)),
        )])
        .does(Nothing)
        .examples(&[stop("files.unsaved", "stat rm -rf drafts"), pass("report")]),
];
