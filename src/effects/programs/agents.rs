//! Programs through which an agent could reach its own guard: allowit, the agents' CLIs, and tools that type.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::Act::{Code, Nothing, Risks, Then};
use super::interpreters::{shell_on_input, typed_input};
use super::wrappers::run_line;
use super::{Args, Program, flags, leading, program, risk};
use crate::effects::Hazard::{self, Configure, Control};
use crate::effects::machine::Machine;
use crate::effects::origin::Step;
use crate::effects::value::Value;
use crate::effects::{Extent, Verb};
use crate::text::listed;
use crate::workspace::has_secret_name;

pub const PROGRAMS: &[Program] = &[
    ALLOWIT,
    program("allowit-server", flags("--data="), &[("token", Risks(Control))]),
    program("tmux", flags("-L= -S= -f="), &[("", Code(tmux))]),
    program(
        "screen",
        flags("-S= -p="),
        &[
            ("stuff", Code(types)),
            ("{paste,readbuf,process}", Code(types_unknown)),
            ("{-ls,-l,-X}", Nothing),
            ("", Then(&TERMINAL)),
        ],
    ),
    program("xdotool ydotool", flags("--window= --delay="), &[("type", Code(types)), ("key", Code(types_unknown))]),
    program("wtype", flags(""), &[("", Code(types))]),
    program(
        "wezterm kitty kitten zellij",
        flags("--pane-id= --match= -m= --to= -s= --session="),
        &[("** {send-text,write-chars}", Code(types)), ("** {send-key,write}", Code(types_unknown))],
    ),
    program("osascript expect", flags("-e= -c="), &[("", Code(scripted_typing))]),
];

pub(super) const ALLOWIT: Program = program(
    "allowit",
    flags(""),
    &[
        (
            "run",
            Then(&program(
                "",
                leading("--action= --resource= --target="),
                &[("--yes", Risks(Control)), ("--dry-run", Nothing), ("", Code(gated))],
            )),
        ),
        ("undo", Then(&program("", flags("--to="), &[("--forget", Risks(Control)), ("", Code(undo))]))),
        ("authorize --list", Nothing),
        ("{hook,approve,authorize,trust,snooze,uninstall,onboard,authenticator}", Risks(Control)),
        ("mcp approve", Risks(Control)),
        ("{install,update}", Risks(Configure)),
        ("init", Code(changes_policy)),
        ("mcp revoke", Code(changes_policy)),
        ("", Code(unknown_subcommand)),
    ],
);

/// Any harness's own program.
pub(super) const AGENT: Program = program(
    "",
    flags("--resume= -r= --session-id= --session= -s= --thread= --model= -m= --output-format= --input-format="),
    &[
        (
            "{plugin,plugins,extensions,extension,hooks,config,features} {disable,uninstall,remove,rm,set}",
            Risks(Configure),
        ),
        ("{mcp,plugin,plugins,extensions,config,features,login,logout,auth,doctor,update,models,-v}", Nothing),
        ("", Code(agent)),
    ],
);

const TERMINAL: Program =
    program("", leading("-s= -S= -n= -t= -c= -x= -y= -e= -F= -l= -p="), &[("", Code(new_terminal))]);

pub(super) fn is_agent(machine: &Machine, program: &str) -> bool {
    let name = program.split('@').next().unwrap_or(program);
    machine.workspace.profiles.iter().any(|profile| listed(profile.programs, name))
}

fn is_running_binary(path: &Path) -> bool {
    let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
    std::env::current_exe().is_ok_and(|own| identity(path).is_some() && identity(path) == identity(&own))
}

/// Whether `path` is this binary under any name: itself, a link to it, or a copy that the call has made.
pub(super) fn is_this_binary(machine: &Machine, path: &Value) -> bool {
    machine.on_disk(path).is_some_and(|disk| is_running_binary(&disk))
}

/// Listing passes. Bringing files back is a write of them.
fn undo(machine: &mut Machine, args: &Args) {
    let (workspace, cwd) = (machine.workspace, machine.local_cwd());
    let mut is_plain = !args.has("--replace --to");
    for word in args.operands() {
        machine.want(word);
        let known = word.known().zip(cwd.as_ref());
        is_plain &= known.is_some();
        for file in known.map(|(word, cwd)| workspace.history.restored_by(word, cwd, workspace)).unwrap_or_default() {
            is_plain &= !has_secret_name(&file);
            if !args.has("--to") {
                machine.change_at(file, Verb::Edit, Extent::Itself);
            }
        }
    }
    if !is_plain {
        risk(machine, args, Hazard::Restore);
    }
}

fn changes_policy(machine: &mut Machine, _: &Args) {
    if let Some(cwd) = machine.local_cwd() {
        machine.change_at(machine.workspace.top_level(&cwd).join(".allowit/policy.toml"), Verb::Edit, Extent::Itself);
    }
}

/// `allowit run` asks for itself, provided that it is this binary and will see what the hook sees.
fn gated(machine: &mut Machine, args: &Args) {
    let commands: Vec<_> = machine.origin.commands().map(|run| run.words[0].clone()).collect();
    let is_ours = match &commands[..] {
        [path] if path.contains('/') => is_this_binary(machine, path),
        [name] => crate::dirs::on_path(name).is_some_and(|path| is_running_binary(&path)),
        _ => false,
    };
    let run = |machine: &mut Machine| match args.operands() {
        [line] if line.contains(char::is_whitespace) => run_line(machine, line),
        command => machine.run(command.to_vec()),
    };
    if is_ours && !machine.has_variables() && machine.input().is_none() {
        machine.through(Step::Gated, run)
    } else {
        run(machine)
    }
}

/// Records `text` as a prompt, and the strings in it too if it is JSON.
pub(super) fn prompts_in(machine: &mut Machine, text: &Value) {
    machine.prompt(text);
    for line in text.lines().filter(|line| line.trim_start().starts_with('{')).chain([&**text]) {
        let mut waiting = Vec::from_iter(serde_json::from_str::<serde_json::Value>(line).ok());
        while let Some(json) = waiting.pop() {
            match json {
                serde_json::Value::String(string) => machine.prompt(&string.into()),
                serde_json::Value::Array(items) => waiting.extend(items),
                serde_json::Value::Object(fields) => waiting.extend(fields.into_values()),
                _ => {}
            }
        }
    }
}

fn agent(machine: &mut Machine, args: &Args) {
    let is_command = |word: &&Value| listed("exec e resume queue run fork", word);
    let operands: Vec<_> = args.operands().iter().skip_while(is_command).cloned().collect();
    let resumes = args.has("--resume -r --continue -c --session -s --session-id --thread --attach --last")
        || args.operands().iter().any(|word| listed("resume queue", word));
    let is_headless = args.has("-p --print --prompt") || args.operands().first().as_ref().is_some_and(is_command);
    let input = if is_headless { machine.input() } else { typed_input(machine) };
    let valued = args
        .options
        .iter()
        .filter(|option| !listed("--session-id --session -s --thread --model -m", &option.name))
        .filter_map(|option| option.value.clone());
    // An id that is not known is no prompt, and it comes first.
    let has_id = args.has("--resume -r") || args.operands().iter().any(|word| &**word == "resume");
    let texts = valued
        .filter(|value| value.is_known() || !has_id)
        .chain(operands.iter().cloned())
        .chain([Value::join(&operands, " ")])
        .chain(input);
    for text in texts.filter(|text| resumes || text.is_known()).collect::<Vec<_>>() {
        prompts_in(machine, &text);
    }
}

fn tmux(machine: &mut Machine, args: &Args) {
    for words in args.words_from_operand(0).split(|word| &**word == ";") {
        let Some((command, rest)) = words.split_first() else { continue };
        let inner = Args::parse(leading("-t= -N= -b= -c="), args.program, rest);
        match &**command {
            "send-keys" | "send" | "send-key" => send_keys(machine, &inner),
            "set-buffer" | "setb" => inner.operands().iter().for_each(|text| machine.prompt(text)),
            "paste-buffer" | "pasteb" | "pipe-pane" if &**command != "pipe-pane" || inner.has("-I") => {
                types_unknown(machine, &inner)
            }
            "new-session" | "new" | "new-window" | "neww" | "split-window" | "splitw" | "run-shell" | "run"
            | "attach" | "attach-session" | "a" => {
                super::dispatch(machine, &TERMINAL, args.program, rest, None);
            }
            _ => {}
        }
    }
}

fn send_keys(machine: &mut Machine, args: &Args) {
    let key = |word: &Value| match &**word {
        _ if args.has("-l") => word.clone(),
        "Enter" | "C-m" | "C-j" | "KPEnter" => "\n".into(),
        "Space" | "Tab" => " ".into(),
        "C-c" | "C-d" | "Escape" | "C-l" | "C-u" => Value::default(),
        "BSpace" | "Up" | "Down" | "Left" | "Right" | "Home" | "End" | "DC" => Value::unknown(),
        _ if args.has("-H") || word.starts_with("C-") || word.starts_with("M-") || word.starts_with("0x") => {
            Value::unknown()
        }
        _ => word.clone(),
    };
    type_text(machine, &Value::join(&args.operands().iter().map(key).collect::<Vec<_>>(), ""));
}

fn types(machine: &mut Machine, args: &Args) {
    let text =
        if args.operands().is_empty() { super::content(machine, &[]) } else { Value::join(args.operands(), " ") };
    type_text(machine, &text.with(crate::shell::unescape(&text).replace("^M", "\n").replace('\r', "\n")));
}

fn types_unknown(machine: &mut Machine, _: &Args) {
    machine.prompt(&Value::unknown());
}

/// Typed text may land in an agent's prompt, or in a shell.
fn type_text(machine: &mut Machine, text: &Value) {
    for line in text.items() {
        machine.prompt(&line);
        // A phrase can be typed in pieces, by several calls.
        if crate::phrase::could_be_part(&line) {
            machine.hazard(Hazard::UnknownPrompt, line.clone());
        }
    }
    if crate::shell::parse(text).is_ok() {
        machine.feed(Some(Value::default()), |machine| run_line(machine, text));
    }
}

fn scripted_typing(machine: &mut Machine, args: &Args) {
    let script = Value::join(args.values("-e -c").chain(&machine.input()), "\n");
    if ["keystroke", "write text", "do script", "send"].iter().any(|verb| script.contains(verb)) {
        script
            .split('"')
            .skip(1)
            .step_by(2)
            .for_each(|text| machine.prompt(&script.with(crate::shell::unescape(text))));
    }
}

/// A subcommand that cannot be worked out may be any of them.
fn unknown_subcommand(machine: &mut Machine, args: &Args) {
    if args.operands().first().is_some_and(|command| !command.is_known()) {
        risk(machine, args, Control)
    }
}

fn new_terminal(machine: &mut Machine, args: &Args) {
    machine.ran_unknown_program();
    args.values("-c").for_each(|directory| machine.enter(directory));
    match args.operands() {
        [] if args.has("-d") => {}
        [] => shell_on_input(machine),
        [line] => machine.feed(Some(Value::default()), |machine| run_line(machine, line)),
        command => machine.feed(Some(Value::default()), |machine| machine.run(command.to_vec())),
    }
}
