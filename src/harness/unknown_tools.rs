//! A tool that nobody has listed is judged by any field that plainly holds a command or SQL, and by its name.

use std::rc::Rc;

use super::tools::{DIRECTORY, text, texts};
use crate::call::{Field, Operation};
use crate::text::{command_line, listed, name_parts};

const COMMAND: &str = "command cmd commands commandLine command_line CommandLine shell_command shellCommand";
const SQL: &str = "sql sql_query sqlQuery sql_statement statement statements ddl";
/// Other fields hold shell or SQL only in a tool whose name says so.
const SHELL_TOOLS: &str = "shell bash zsh terminal";
const SQL_TOOLS: &str = "sql postgres postgresql pg mysql mariadb sqlite duckdb bigquery snowflake clickhouse db \
    database migration supabase neon query execute";
/// These keep or look for text, and run none of it.
const TEXT_TOOLS: &str = "search explain validate lint format suggest save comment issue docs";
const DESTROYING: &str = "delete destroy drop purge terminate wipe";
/// What holds much else, so that deleting one is never routine.
const STORES: &str = "repository repo project database bucket cluster namespace volume instance instances stack \
    workspace organization account dataset";
const KIND: &str = "kind resourceType resource_type";
const HOST: &str = "host hostname server pod";

pub fn operations(server: &str, name: &str, fields: &[Field]) -> Vec<Operation> {
    let [own, of_server] = [name, server].map(|name| name_parts(name).map(String::from).collect::<Vec<_>>());
    let is_named = |list: &str| own.iter().chain(&of_server).any(|part| listed(list, part));
    if own.iter().any(|part| listed(TEXT_TOOLS, part)) {
        return Vec::new();
    }
    let loose_sql = if is_named(SQL_TOOLS) { "query queries" } else { "" };
    let database = text(fields, "database database_name db").map_or(server, |name| name);
    let sql = texts(fields, SQL).chain(texts(fields, loose_sql));
    let sql = sql.map(|text| Operation::Sql { database: database.into(), text: Rc::clone(text) });
    let loose_shell = if is_named(SHELL_TOOLS) { "script code input text" } else { "" };
    let commands = command_lines(fields).into_iter().chain(texts(fields, loose_shell).map(|text| text.to_string()));
    let commands = commands.filter(|line| crate::shell::parse(line).is_ok()).map(|line| {
        let command = Rc::new(match text(fields, DIRECTORY) {
            Some(directory) => format!("{} || exit\n{line}", command_line(["cd", directory])),
            None => line,
        });
        match text(fields, HOST) {
            Some(host) => Operation::Remote { host: host.to_string(), command },
            None => Operation::Shell(command),
        }
    });
    let destroys = own.iter().any(|part| listed(DESTROYING, part));
    let mut kinds = own.last().cloned().into_iter().chain(texts(fields, KIND).map(|kind| kind.to_lowercase()));
    let names = fields.iter().filter(|field| field.is_text).map(|field| field.value.to_string()).collect();
    let destroyed = (destroys && kinds.any(|kind| listed(STORES, &kind))).then_some(Operation::Destroy(names));
    commands.chain(sql).chain(destroyed).collect()
}

/// A command is a line, a list of words, or a program with `args`. A list of `commands` has one line each.
fn command_lines(fields: &[Field]) -> Vec<String> {
    let given: Vec<_> = texts(fields, COMMAND).map(|text| text.as_str()).collect();
    let arguments = command_line(texts(fields, "args argv arguments").map(|word| word.as_str()));
    match given[..] {
        [line] => vec![format!("{line} {arguments}").trim_end().into()],
        [_, _, ..] if fields.iter().any(|field| listed("command.0 cmd.0", &field.name)) => vec![command_line(given)],
        _ => given.into_iter().map(Into::into).collect(),
    }
}
