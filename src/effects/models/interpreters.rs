//! Shells and other interpreters: where their code comes from.

use super::sed::{edit_by_script, substitutions};
use crate::effects::Hazard;
use crate::effects::command::{Args, Opt, attached, options, risk, switch, target, value};
use crate::effects::machine::Machine;
use crate::effects::scripts::{self, Language};
use crate::effects::stage::Stage;
use crate::effects::value::Value;
use crate::shell::Dialect;
use crate::text::listed;

options!(SHELL {
    LINE = switch("-c");
    FROM_INPUT = switch("-s");
} and value("-o -O --rcfile --init-file"), switch("-e -u -x -v -l -i -f -a --login --norc --noprofile --posix"));

options!(PYTHON {
    PYTHON_CODE = value("-c");
    MODULE = value("-m");
} and ABOUT, value("-W -X"), switch("-u -B -O -I -E -s -S -q -i -P"));

options!(NODE {
    NODE_CODE = value("-e --eval");
    PRINT = switch("-p --print");
} and ABOUT, value("-r --require --import --loader --env-file --input-type -C --project -P --tsconfig"),
    attached("--inspect --inspect-brk"),
    switch("--no-warnings --watch --enable-source-maps --experimental-strip-types"));

options!(PERL {
    SCRIPT = value("-e -E");
    IN_PLACE = attached("-i");
    EACH_LINE = switch("-n -p");
    RECORD_END = attached("-0");
} and ABOUT, attached("-M -m -F -C"), value("-I -r"), switch("-l -a -w -s"));

const ABOUT: Opt = switch("-V -v -h");
/// These scripts are the programs of the same name.
const FRAMEWORK_SCRIPTS: &str = "manage.py artisan console ace rails rake";

pub fn shell(machine: &mut Machine, args: &Args) {
    let dialect = if args.program == "zsh" { Dialect::Zsh } else { Dialect::Bash };
    let options = &args.words[..args.words.len() - args.words_from_operand(0).len()];
    machine.new_shell(|machine| {
        machine.set_dialect(dialect);
        machine.set_options(options);
        match args.operands() {
            [code, arguments @ ..] if args.has(LINE) => {
                machine.set_arguments(if arguments.is_empty() {
                    vec![args.program.into()]
                } else {
                    arguments.to_vec()
                });
                machine.evaluate(code);
            }
            [file, ..] if !args.has(FROM_INPUT) && &**file != "-" => {
                // The script gets a shell of its own, to which `-u` has to carry over.
                if machine.fails_on_unset() {
                    machine.load_unseen_variables();
                }
                scripts::run_file(machine, Language::Shell(dialect), args.operands());
            }
            arguments => {
                machine.set_arguments([&[args.program.into()], arguments].concat());
                machine.run_input();
            }
        }
    });
}

pub fn powershell(machine: &mut Machine, _: &Args) {
    machine.hazard(Hazard::PowerShell, "a PowerShell command");
}

fn inline(machine: &mut Machine, language: Language, code: &Value, arguments: &[Value]) {
    scripts::run_code(machine, language, code, &[&["-c".into()], arguments].concat());
}

/// Runs the code that an option gives, or else the file that is the first operand, or else standard input.
fn interpret(machine: &mut Machine, args: &Args, language: Language, code: Opt) {
    match args.operand(0) {
        _ if args.has(code) => inline(machine, language, &Value::join(args.values(code), "\n"), args.operands()),
        Some(file) if listed(FRAMEWORK_SCRIPTS, file.rsplit('/').next().unwrap_or(file)) => {
            machine.run([&[args.operands()[0].base_name().into()], &args.operands()[1..]].concat())
        }
        Some(file) if file != "-" => scripts::run_file(machine, language, args.operands()),
        _ if args.has(ABOUT) => {}
        _ => {
            if let Some(code) = machine.typed_input() {
                inline(machine, language, &code, args.operands().get(1..).unwrap_or_default());
            }
        }
    }
}

pub fn python(machine: &mut Machine, args: &Args) {
    let Some((at, module)) = args
        .options
        .iter()
        .find(|option| option.is(MODULE))
        .and_then(|option| Some((option.at, option.value.as_ref()?)))
    else {
        return interpret(machine, args, Language::Python, PYTHON_CODE);
    };
    // Everything after the module's name is its own.
    let own = args
        .words
        .get(at + if args.words[at].ends_with('m') && args.words.get(at + 1) == Some(module) { 2 } else { 1 }..)
        .unwrap_or_default();
    let path = module.replace('.', "/");
    let files = [format!("{path}.py"), format!("{path}/__main__.py")].map(Value::from);
    match files.into_iter().find(|file| machine.kind(file).is_some()) {
        Some(file) => scripts::run_file(machine, Language::Python, &[&[file], own].concat()),
        None => machine.run([std::slice::from_ref(module), own].concat()),
    }
}

pub fn node(machine: &mut Machine, args: &Args) {
    // `-pe CODE` reads as `-p -e CODE`.
    match args.value(NODE_CODE).or(args.operands().first()) {
        Some(code) if args.has(PRINT) => {
            let printing = code.with(format!("console.log({})", code.trim_end_matches([';', ' '])));
            inline(machine, Language::JavaScript, &printing, &[]);
        }
        _ => interpret(machine, args, Language::JavaScript, NODE_CODE),
    }
}

/// Code that a runtime's or a framework's subcommand is given, as operands or as input.
fn evaluate(machine: &mut Machine, args: &Args, language: Language) {
    let given: Vec<_> =
        args.operands().iter().chain(args.options.iter().flat_map(|option| &option.value)).cloned().collect();
    for code in if given.is_empty() { Vec::from_iter(machine.typed_input()) } else { given } {
        inline(machine, language, &code, &[]);
        if scripts::changes_rows(&code) && target::selected_stage(machine, args) == Some(Stage::Production) {
            risk(machine, args, Hazard::Database);
        }
    }
}

pub fn evaluate_javascript(machine: &mut Machine, args: &Args) {
    evaluate(machine, args, Language::JavaScript);
}

pub fn evaluate_python(machine: &mut Machine, args: &Args) {
    evaluate(machine, args, Language::Python);
}

pub fn evaluate_other(machine: &mut Machine, args: &Args) {
    evaluate(machine, args, Language::Literal);
}

/// Perl and Ruby.
pub fn perl(machine: &mut Machine, args: &Args) {
    // `-0pi` and `-0777pi` are clusters in which `-0` takes only the digits.
    let has = |option, letters: &[char]| {
        args.has(option) || args.value(RECORD_END).is_some_and(|rest| rest.contains(letters))
    };
    let (script, files) = match args.operands().split_first() {
        Some((script, files)) if !args.has(SCRIPT) && has(SCRIPT, &['e']) => (script.clone(), files),
        _ => (Value::join(args.values(SCRIPT), "\n"), args.operands()),
    };
    if has(IN_PLACE, &['i']) {
        for file in files {
            edit_by_script(machine, file, &script);
        }
    } else if has(EACH_LINE, &['n', 'p']) {
        let text = machine.content(files).obscured();
        machine.print(text);
    }
    // What a substitution looks for and puts in is only text.
    let data =
        substitutions(&script).into_iter().flat_map(|(old, new, _)| [old, new]).filter(|text| text.len() > 2).take(20);
    let script = script.with(data.fold(script.to_string(), |code, text| code.replacen(text, "", 1)));
    if script.is_empty() {
        interpret(machine, args, Language::Literal, SCRIPT)
    } else {
        inline(machine, Language::Literal, &script, files)
    }
}

options!(PHP {
    PHP_CODE = value("-r");
} and ABOUT, value("-d -c -S -t"), switch("-l -m -i -n"));

pub fn php(machine: &mut Machine, args: &Args) {
    if args.options.is_empty() || !args.operands().is_empty() || args.has(PHP_CODE) {
        interpret(machine, args, Language::Literal, PHP_CODE);
    }
}
