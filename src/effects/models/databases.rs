//! Database clients: where their statements come from, and which database they go to.

use crate::effects::Hazard;
use crate::effects::command::{Args, Role, options, risk, switch, target, value};
use crate::effects::machine::Machine;
use crate::effects::machine::follow::follow;
use crate::effects::scripts::sql::{self, Database, Flavour};
use crate::effects::scripts::wiping_call;
use crate::effects::value::Value;
use crate::text::listed;

options!(SQLITE {
    FIRST = value("-cmd");
    LINE = value("-c -s");
    FROM_FILE = value("-init -f");
} and value("-separator -nullvalue"), switch("-header -column -json -csv -batch -line -box -table -bail"));

options!(REDIS {
    SCANS = switch("--scan --bigkeys --stat --latency");
} and value("--pattern -r -i"));

options!(MONGO {
    EVALUATE = value("--eval");
    SCRIPT = value("-f --file");
} and switch("--quiet"));

fn database(machine: &Machine, args: &Args, operands: &[Value]) -> Database {
    let named: String = operands.iter().map(|operand| format!(" {}", operand.shown())).collect();
    let name = format!("{}{named}{}", args.program, target::describe(machine, args));
    let flavour = if listed("mysql mariadb mycli", args.program) { Flavour::MySql } else { Flavour::Standard };
    Database { name, stage: target::stage(machine, args), flavour, file: None }
}

/// A client that takes statements from options, or else from its input.
pub fn client(machine: &mut Machine, args: &Args) {
    let database = database(machine, args, args.operands());
    // Several statements share one session, and so one transaction.
    sql::query(machine, &Value::join(args.values_that(Role::Statements), ";\n"), &database);
    for file in args.values_that(Role::StatementFile) {
        sql::query_file(machine, file, &database);
    }
    if !args.has_role(Role::Statements)
        && !args.has_role(Role::StatementFile)
        && let Some(text) = machine.typed_input()
    {
        sql::query(machine, &text, &database);
    }
}

/// A client whose statements are among its operands.
pub fn operands(machine: &mut Machine, args: &Args) {
    let (statements, names): (Vec<_>, Vec<_>) = args.operands().iter().cloned().partition(|word| word.contains(' '));
    let database = database(machine, args, &names);
    for text in statements.into_iter().chain(machine.input()) {
        sql::query(machine, &text, &database);
    }
}

pub fn sqlite(machine: &mut Machine, args: &Args) {
    let (file, statements) =
        args.operands().split_first().map_or((Value::default(), &[][..]), |(file, rest)| (file.clone(), rest));
    let mut text = Value::join(args.values(FIRST).chain(args.values(LINE)).chain(statements), ";\n");
    if statements.is_empty() && !args.has(LINE) {
        text.push_str(";\n");
        text.push(&machine.typed_input().unwrap_or_default());
    }
    let database = Database::open(machine, &file);
    for file in args.values(FROM_FILE) {
        sql::query_file(machine, file, &database);
    }
    sql::query(machine, &text, &database);
}

pub fn redis(machine: &mut Machine, args: &Args) {
    let commands = if args.operands().is_empty() && !args.has(SCANS) {
        machine.typed_input().unwrap_or_default()
    } else {
        Value::join(args.operands(), " ")
    };
    machine.check_code(&commands);
    let is_sweeping = |command: &Value| {
        let name = command.split_whitespace().next().unwrap_or_default().to_ascii_lowercase();
        // Keys that come from a scan are all the keys that match it.
        listed("flushall flushdb", &name) || (listed("del unlink", &name) && !command.is_known())
    };
    if commands.items().iter().any(is_sweeping) {
        risk(machine, args, Hazard::Database);
    }
}

pub fn mongo(machine: &mut Machine, args: &Args) {
    let destroys = |machine: &mut Machine, code: &Value| {
        machine.check_code(code);
        if wiping_call(code).is_some() {
            risk(machine, args, Hazard::Database);
        }
    };
    let files: Vec<_> =
        args.values(SCRIPT).chain(args.operands().iter().filter(|operand| operand.ends_with(".js"))).collect();
    for file in &files {
        follow(machine, file, destroys);
    }
    let typed = if files.is_empty() && !args.has(EVALUATE) { machine.typed_input() } else { None };
    for code in args.values(EVALUATE).chain(&typed) {
        destroys(machine, code);
    }
}

/// Deleting what a pattern matches takes everything, unless a property or a `WHERE` narrows it.
pub fn cypher(machine: &mut Machine, args: &Args) {
    let destroys = |machine: &mut Machine, text: &Value| {
        machine.check_code(text);
        let is_sweeping = |statement: &str| {
            let words: Vec<_> = statement.split(|c: char| c.is_whitespace() || c == ')').collect();
            let is_narrowed = words.contains(&"where") || statement.contains('{');
            (words.contains(&"delete") && !is_narrowed)
                || statement.contains("drop database")
                || statement.contains("replace database")
        };
        if text.to_lowercase().split(';').any(is_sweeping) {
            risk(machine, args, Hazard::Database);
        }
    };
    for file in args.values(SCRIPT) {
        follow(machine, file, destroys);
    }
    for text in args.operands().iter().cloned().chain(machine.input()).collect::<Vec<_>>() {
        destroys(machine, &text);
    }
}
