//! Programs that run another command.

use super::Act::{Code, Nothing, Then, Wraps};
use super::interpreters::shell_on_input;
use super::{Args, Program, content, flags, leading, program};
use crate::effects::machine::Machine;
use crate::effects::value::{HOLE, Value};

pub const PROGRAMS: &[Program] = &[
    program(
        "xargs gxargs",
        leading(
            "-I= -i? -J= -n= --max-args= -L= -l? -P= --max-procs= -d= --delimiter= -a= --arg-file= -s= -E= -e? \
             --replace?",
        ),
        &[("", Code(xargs))],
    ),
    program("timeout gtimeout", leading("-s= --signal= -k= --kill-after="), &[("", Wraps(1))]),
    program("env genv", leading("-u= --unset= -C= --chdir= -S= --split-string="), &[("", Code(env))])
        .running_in("-C --chdir"),
    program(
        "sudo doas run0 pkexec",
        leading("-u= --user= -g= --group= -h= -p= --prompt= -C= -D= --chdir= -R= -r= -t= -T= -U="),
        &[("{-l,--list}", Nothing), ("", Code(sudo))],
    )
    .running_in("-D --chdir"),
    program(
        "exec nohup setsid time caffeinate unbuffer chronic busybox toybox cross-env noglob nocorrect fakeroot \
         eatmydata xvfb-run dbus-run-session valgrind shx",
        leading("-a= -o= -f="),
        &[("", Wraps(0))],
    ),
    program(
        "nice ionice stdbuf strace ltrace unshare",
        leading("-n= --adjustment= -c= -o= -e= -i= -p= -s="),
        &[("", Wraps(0))],
    ),
    program("taskset chrt chroot gosu su-exec", leading(""), &[("", Wraps(1))]),
    program("flock", leading("-w= --timeout= -E="), &[("", Code(flock))]),
    program("su runuser script", flags("-c= --command= -s= --shell= -u= -g="), &[("", Code(as_user))]),
    program(
        "watch entr",
        leading("-n= --interval="),
        &[("", Code(|machine, args| run_line(machine, &Value::join(args.operands(), " "))))],
    ),
    program("parallel", leading("-j= --jobs= -n= -N= -I= -a="), &[("--dry-run", Nothing), ("", Code(parallel))]),
    program("concurrently hyperfine", flags("-n= --names= -c= -w= --warmup= -r= --runs="), &[("", Code(run_lines))]),
    program("dotenv dotenvx", flags("-e= -f= -c= -v="), &[("", Code(after_separator))]),
    program(
        "op doppler infisical aws-vault chamber sops nix devbox",
        flags(""),
        &[("{run,exec,develop,shell}", Code(after_separator))],
    ),
    program("direnv", flags(""), &[("exec", Then(&program("", leading(""), &[("", Wraps(1))])))]),
    program(
        "at batch",
        flags(""),
        &[("", Code(|machine, _| machine.input().iter().for_each(|code| run_line(machine, code))))],
    ),
];

pub(super) fn run_command(machine: &mut Machine, words: &[Value]) {
    let words = machine
        .take_assignments(words.split_first().filter(|(first, _)| &***first == "--").map_or(words, |(_, rest)| rest));
    machine.run(words.to_vec());
}

pub(super) fn run_line(machine: &mut Machine, code: &Value) {
    machine.new_shell(|machine| machine.evaluate(code));
}

pub(super) fn after_separator(machine: &mut Machine, args: &Args) {
    let marked = args.words.iter().position(|word| matches!(&**word, "--" | "--command"));
    run_command(
        machine,
        marked.map_or(args.words_from_operand(usize::from(args.operand(0) == Some("run"))), |at| &args.words[at + 1..]),
    );
}

/// `words` with `item` in the place of each `mark`.
pub(super) fn substituted(words: &[Value], mark: &str, item: &Value) -> Vec<Value> {
    let put = |word: &Value| {
        if word.contains(mark) { word.with(word.replace(mark, item)).tainted(&item.taint) } else { word.clone() }
    };
    words.iter().map(put).collect()
}

fn env(machine: &mut Machine, args: &Args) {
    let split =
        args.values("-S --split-string").flat_map(|text| shlex::split(text).unwrap_or_default()).map(Value::from);
    let words: Vec<_> = split.chain(args.operands().iter().filter(|word| &***word != "-").cloned()).collect();
    if words.is_empty() { machine.print(machine.environment()) } else { run_command(machine, &words) }
}

fn xargs(machine: &mut Machine, args: &Args) {
    let input = content(machine, args.value("-a --arg-file").cloned().as_slice());
    let echo = [Value::from("echo")];
    let command = if args.operands().is_empty() { &echo } else { args.operands() };
    let mark = args
        .value("-I -i -J --replace")
        .map(|mark| &**mark)
        .or(args.has("-i --replace").then_some("{}"))
        .filter(|mark| !mark.is_empty());
    let mut items = input.items();
    if mark.is_none() && !args.has("-0 --null -d --delimiter") {
        let words = |line: &Value| {
            shlex::split(line).unwrap_or_else(|| vec![line.to_string()]).into_iter().map(|word| input.with(word))
        };
        items = items
            .iter()
            .flat_map(
                |line| if line.contains([' ', '\t', '"', '\'']) { words(line).collect() } else { vec![line.clone()] },
            )
            .collect();
    }
    let batch = args
        .value("-n --max-args -L")
        .and_then(|count| count.parse().ok())
        .filter(|&count| count > 0)
        .unwrap_or(usize::MAX);
    machine.print(Value::default());
    machine.feed(Some(Value::default()), |machine| match mark {
        Some(mark) => items.iter().for_each(|item| machine.run(substituted(command, mark, item))),
        None if items.is_empty() && !args.has("-r --no-run-if-empty") => machine.run(command.to_vec()),
        None => items.chunks(batch).for_each(|items| machine.run([command, items].concat())),
    });
}

fn parallel(machine: &mut Machine, args: &Args) {
    let mut groups = args.operands().splitn(2, |word| &**word == ":::");
    let mut line = Value::join(groups.next().unwrap_or_default(), " ");
    let items =
        groups.next().map_or_else(|| content(machine, args.value("-a").cloned().as_slice()).items(), <[_]>::to_vec);
    if line.is_empty() {
        return items.iter().for_each(|item| run_line(machine, item));
    }
    line.push_str(if line.contains('{') { "" } else { " {}" });
    for item in items {
        let quoted = if item.contains(HOLE) { item.clone() } else { item.with(crate::text::command_line([&*item])) };
        run_line(machine, &substituted(std::slice::from_ref(&line), "{}", &quoted)[0]);
    }
}

fn sudo(machine: &mut Machine, args: &Args) {
    match args.operands() {
        [] if args.has("-s -i --shell --login") => shell_on_input(machine),
        command => run_command(machine, command),
    }
}

fn flock(machine: &mut Machine, args: &Args) {
    match args.words_from_operand(1) {
        [option, code] if &**option == "-c" => run_line(machine, code),
        command => run_command(machine, command),
    }
}

fn as_user(machine: &mut Machine, args: &Args) {
    match args.value("-c --command") {
        Some(code) => run_line(machine, code),
        None if args.operands().len() > 1 => {
            run_command(machine, args.words_from_operand(usize::from(!args.has("-u"))))
        }
        None => shell_on_input(machine),
    }
}

fn run_lines(machine: &mut Machine, args: &Args) {
    args.operands().iter().for_each(|line| run_line(machine, line));
}
