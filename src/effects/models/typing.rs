//! Programs that type into a terminal, where an agent or a shell may be reading.

use crate::effects::Hazard;
use crate::effects::command::{Args, Role, Style, Syntax, options, risk, switch, value};
use crate::effects::machine::Machine;
use crate::effects::value::Value;

options!(KEYS {
    LITERAL = switch("-l");
    HEX = switch("-H");
    INTO_PANE = switch("-I");
} and value("-t -N -b -c"));

options!(TERMINAL {
    DETACHED = switch("-d");
    DIRECTORY = value("-c");
} and value("-s -S -n -t -x -y -e -F -l -p"), switch("-m -h -v -b -A -P -L"));

options!(SCRIPTED {
    SCRIPT = value("-e -c");
});

pub fn tmux(machine: &mut Machine, args: &Args) {
    for words in args.words_from_operand(0).split(|word| &**word == ";") {
        let Some((command, rest)) = words.split_first() else { continue };
        let inner = Syntax::with(Style::Leading, KEYS).parse(args.program, rest);
        match &**command {
            "send-keys" | "send" | "send-key" => send_keys(machine, &inner),
            "set-buffer" | "setb" => machine.prompt(&Value::join(inner.operands(), " ")),
            "paste-buffer" | "pasteb" => types_unknown(machine, &inner),
            "pipe-pane" if inner.has(INTO_PANE) => types_unknown(machine, &inner),
            // The agent and the user's other sessions are on the default server.
            "kill-server" if !args.has_role(Role::Names) => risk(machine, args, Hazard::Processes),
            "new-session" | "new" | "new-window" | "neww" | "split-window" | "splitw" | "run-shell" | "run"
            | "attach" | "attach-session" | "a" => {
                new_terminal(machine, &Syntax::with(Style::Leading, TERMINAL).parse(args.program, rest));
            }
            _ => {}
        }
    }
}

fn send_keys(machine: &mut Machine, args: &Args) {
    let key = |word: &Value| match &**word {
        _ if args.has(LITERAL) => word.clone(),
        "Enter" | "C-m" | "C-j" | "KPEnter" => "\n".into(),
        "Space" | "Tab" => " ".into(),
        "C-c" | "C-d" | "Escape" | "C-l" | "C-u" => Value::default(),
        "BSpace" | "Up" | "Down" | "Left" | "Right" | "Home" | "End" | "DC" => Value::unknown(),
        _ if args.has(HEX) || word.starts_with("C-") || word.starts_with("M-") || word.starts_with("0x") => {
            Value::unknown()
        }
        _ => word.clone(),
    };
    type_text(machine, &Value::join(&args.operands().iter().map(key).collect::<Vec<_>>(), ""));
}

pub fn types(machine: &mut Machine, args: &Args) {
    let text = if args.operands().is_empty() { machine.content(&[]) } else { Value::join(args.operands(), " ") };
    type_text(machine, &text.with(crate::shell::unescape(&text).replace("^M", "\n").replace('\r', "\n")));
}

pub fn types_unknown(machine: &mut Machine, _: &Args) {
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
        machine.feed(Some(Value::default()), |machine| machine.run_line(text));
    }
}

pub fn scripted_typing(machine: &mut Machine, args: &Args) {
    let script = Value::join(args.values(SCRIPT).chain(&machine.input()), "\n");
    if ["keystroke", "write text", "do script", "send"].iter().any(|verb| script.contains(verb)) {
        for text in script.split('"').skip(1).step_by(2) {
            machine.prompt(&script.with(crate::shell::unescape(text)));
        }
    }
    // AppleScript's way to run a command.
    for rest in script.split("do shell script \"").skip(1) {
        machine.run_line(&script.with(rest.split('"').next().unwrap_or_default()));
    }
    if script.contains("System Events") && ["to shut down", "to restart"].iter().any(|verb| script.contains(verb)) {
        risk(machine, args, Hazard::Power);
    }
}

pub fn new_terminal(machine: &mut Machine, args: &Args) {
    machine.ran_unknown_program();
    if let Some(directory) = args.value(DIRECTORY) {
        machine.enter(directory);
    }
    match args.operands() {
        [] if args.has(DETACHED) => {}
        [] => machine.new_shell(Machine::run_input),
        [line] => machine.feed(Some(Value::default()), |machine| machine.run_line(line)),
        command => machine.feed(Some(Value::default()), |machine| machine.run(command.to_vec())),
    }
}
