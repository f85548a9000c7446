//! Shells and other interpreters: where their code comes from.

use super::Act::{Code, Nothing, Then};
use super::sed::{edit_by_script, substitutions};
use super::wrappers::run_line;
use super::{Args, Program, content, leading, program};
use crate::effects::Hazard;
use crate::effects::machine::Machine;
use crate::effects::scripts::{self, Language};
use crate::effects::value::Value;
use crate::text::listed;

pub const PROGRAMS: &[Program] = &[
    program(
        "bash sh zsh dash ksh ash fish",
        leading("-o= -O= --rcfile= --init-file="),
        &[("-n", Nothing), ("", Code(shell))],
    ),
    program("python pypy ipython", leading("-W= -X= -c= -m="), &[("", Code(python))]),
    program("node nodejs tsx ts-node zx", leading(NODE_OPTIONS), &[("{-c,--check,--test}", Nothing), ("", Code(node))]),
    program(
        "deno",
        leading(""),
        &[
            ("eval", Code(|machine, args| inline(machine, Language::JavaScript, args.operands().last(), &[]))),
            ("run", Then(&JAVASCRIPT)),
            ("publish", Then(&super::packages::PUBLISH)),
        ],
    ),
    program("perl", leading("-e= -E= -i? -M? -m? -I= -F? -0? -C?"), &[("", Code(perl))]),
    program("ruby irb", leading("-e= -i? -r= -I= -C="), &[("", Code(perl))]),
    program("php", leading("-r= -d="), &[("", Code(php))]),
    program(
        "pwsh powershell pwsh.exe powershell.exe",
        leading(""),
        &[("", Code(|machine, _| machine.hazard(Hazard::PowerShell, "a PowerShell command")))],
    ),
];

const NODE_OPTIONS: &str = "-e= --eval= -p= --print= -r= --require= --import= --loader= --env-file= --input-type= -C=";
pub(super) const JAVASCRIPT: Program = program("", leading(NODE_OPTIONS), &[("", Code(node))]);

fn content_or_nothing(machine: &Machine, args: &Args) -> Value {
    machine.input().filter(|_| args.words.is_empty()).unwrap_or_default()
}

/// Standard input. Without any, the program would take what the agent types, which some harnesses hide.
pub(super) fn typed_input(machine: &mut Machine) -> Option<Value> {
    let input = machine.input();
    if input.is_none() && machine.call.hides_typing && !machine.in_file {
        let command = machine.origin.commands().next().map(crate::effects::Run::line).unwrap_or_default();
        machine.hazard(Hazard::HiddenInput, command);
    }
    input
}

pub(super) fn shell_on_input(machine: &mut Machine) {
    if let Some(code) = typed_input(machine) {
        machine.feed(Some(code.obscured().with("")), |machine| run_line(machine, &code));
    }
}

fn shell(machine: &mut Machine, args: &Args) {
    machine.new_shell(|machine| match args.operands() {
        [code, arguments @ ..] if args.has("-c") => {
            machine.set_arguments(if arguments.is_empty() { vec![args.program.into()] } else { arguments.to_vec() });
            if args.has("-e") {
                machine.exit_on_error();
            }
            machine.evaluate(code);
        }
        [file, ..] if !args.has("-s") && &**file != "-" => scripts::run_file(machine, Language::Shell, args.operands()),
        arguments => {
            machine.set_arguments([&[args.program.into()], arguments].concat());
            shell_on_input(machine);
        }
    });
}

fn inline(machine: &mut Machine, language: Language, code: Option<&Value>, arguments: &[Value]) {
    if let Some(code) = code {
        scripts::run_code(machine, language, code, &[&["-c".into()], arguments].concat());
    }
}

/// Runs the code that an option gives, or else the file that is the first operand, or else standard input.
fn interpret(machine: &mut Machine, args: &Args, language: Language, code_options: &str) {
    let code = Value::join(args.values(code_options), "\n");
    match args.operand(0) {
        _ if args.has(code_options) => inline(machine, language, Some(&code), args.operands()),
        Some("ace") => machine.run(args.operands().to_vec()),
        Some(file) if file != "-" => scripts::run_file(machine, language, args.operands()),
        _ if args.has("-V -v -h") => {}
        _ => {
            let code = typed_input(machine);
            inline(machine, language, code.as_ref(), args.operands().get(1..).unwrap_or_default());
        }
    }
}

fn python(machine: &mut Machine, args: &Args) {
    if let Some(module) = args.options.iter().find(|option| option.name == "-m") {
        // Everything after the module's name is its own.
        let own =
            args.words.get(module.at + if args.words[module.at].ends_with("-m") { 2 } else { 1 }..).unwrap_or_default();
        let path = module.value.as_ref().map(|name| name.replace('.', "/")).unwrap_or_default();
        let local = [format!("{path}.py"), format!("{path}/__main__.py")]
            .map(Value::from)
            .into_iter()
            .find(|file| machine.kind(file).is_some());
        if let Some(file) = local {
            return scripts::run_file(machine, Language::Python, &[&[file], own].concat());
        }
        return machine.run(module.value.iter().chain(own).cloned().collect());
    }
    match args.operands().first() {
        Some(script) if script.base_name() == "manage.py" => {
            machine.run([&["django-admin".into()], &args.operands()[1..]].concat())
        }
        _ => interpret(machine, args, Language::Python, "-c"),
    }
}

fn node(machine: &mut Machine, args: &Args) {
    match args.value("-p --print").filter(|code| &***code != "e") {
        Some(code) => inline(
            machine,
            Language::JavaScript,
            Some(&code.with(format!("console.log({})", code.trim_end_matches([';', ' '])))),
            args.operands(),
        ),
        // `-pe CODE` reads as `-p` with the value `e`.
        None if args.has("-p") => inline(machine, Language::JavaScript, args.operands().first(), &[]),
        None => interpret(machine, args, Language::JavaScript, "-e --eval"),
    }
}

fn perl(machine: &mut Machine, args: &Args) {
    // `-0pi` and `-0777pi` are clusters in which `-0` takes only the digits.
    let has =
        |letter: char| args.has(&format!("-{letter}")) || args.value("-0").is_some_and(|rest| rest.contains(letter));
    let (script, files) = match args.operands().split_first() {
        Some((script, files)) if !args.has("-e -E") && has('e') => (script.clone(), files),
        _ => (Value::join(args.values("-e -E"), "\n"), args.operands()),
    };
    if has('i') {
        files.iter().for_each(|file| edit_by_script(machine, file, &script));
    } else if has('p') || has('n') {
        let text = content(machine, files).obscured();
        machine.print(text);
    }
    // What a substitution looks for and puts in is only text.
    let data =
        substitutions(&script).into_iter().flat_map(|(old, new, _)| [old, new]).filter(|text| text.len() > 2).take(20);
    let script = script.with(data.fold(script.to_string(), |code, text| code.replacen(text, "", 1)));
    if script.is_empty() {
        interpret(machine, args, Language::Literal, "")
    } else {
        inline(machine, Language::Literal, Some(&script), files)
    }
}

fn php(machine: &mut Machine, args: &Args) {
    match args.operand(0).and_then(|script| script.rsplit('/').next()) {
        Some(script) if listed("artisan console", script) => machine.run(args.operands().to_vec()),
        _ => machine.check_code(&content_or_nothing(machine, args)),
    }
}
