//! From a tool's name and input to a call. Each harness lists its tools; the names of their fields are pooled here.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::Context;
use serde_json::Value;

use super::unknown_tools;
use crate::call::{Call, Field, Operation, Shell, Tool};
use crate::text::listed;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Shell,
    /// Runs a command if it is given one.
    MaybeShell,
    PowerShell,
    Read,
    /// Reads the file that it is given, if it is asked for the matching lines.
    Search,
    /// The same, but it lists only names unless it is told otherwise.
    Listing,
    Write,
    Edit,
    Delete,
    Move,
    MakeDirectory,
    Patch,
    /// Types into a running program.
    Typing,
    /// Its text reaches an agent as a prompt.
    Message,
    LeaveWorktree,
}

pub type Tools = &'static [(&'static str, Shape)];

/// The tools of editors and of the well-known MCP servers, which mean the same whoever offers them.
const COMMON_TOOLS: Tools = &[
    ("read_file read_text_file read_media_file read_multiple_files", Shape::Read),
    ("write_file create_file create_text_file", Shape::Write),
    ("edit_file edit_block insert_edit_into_file edit_notebook_file", Shape::Edit),
    ("replace_string_in_file multi_replace_string_in_file", Shape::Edit),
    ("delete_file remove_file delete_directory remove_directory", Shape::Delete),
    ("move_file rename_file", Shape::Move),
    ("create_directory", Shape::MakeDirectory),
    ("send_message_to_thread create_thread", Shape::Message),
];

const MAX_FIELDS: usize = 500_000;
const PATH: &str = "file_path filePath path paths notebook_path absolute_path relative_path dir_path";
const NEW_TEXT: &str = "content file_text new_string newString new_str newText new_source code newCode";
const OLD_TEXT: &str = "old_string oldString old_str oldText";
pub(super) const DIRECTORY: &str = "cwd workdir dir_path working_directory";
/// Fields of built-in tools that do not decide what happens.
const COSMETIC: &str = "description timeout timeout_ms initial_wait delay_ms instruction explanation offset \
    limit pages allow_large start_line end_line view_range";
/// A file tool that is given one of these works on a code host, not on this machine.
const REMOTE: &str = "owner repo project_id bucket";

pub fn builtin(tools: Tools, name: &str, input: Value, cwd: PathBuf) -> anyhow::Result<Call> {
    let shape = tools.iter().find(|(names, _)| listed(names, name)).map(|(_, shape)| *shape);
    // Copilot gives a patch the name of its edit tool, and no field.
    let shape = if input.is_string() && shape == Some(Shape::Edit) { Some(Shape::Patch) } else { shape };
    let mut fields = leaves(input)?;
    fields.retain(|field| {
        !listed(COSMETIC, field.name.split('.').next().unwrap_or_default()) && field.name != "wait_for_previous"
    });
    let operations = shape.map_or_else(|| Some(guessed("", name, &fields)), |shape| operations(shape, &fields));
    let operations = operations.with_context(|| format!("the input of the tool {name} lacks its command or path"))?;
    let directory = if shape == Some(Shape::Shell) { text(&fields, DIRECTORY) } else { None };
    let cwd =
        directory.map_or(cwd.clone(), |directory| crate::workspace::normalised(&cwd.join(Path::new(&**directory))));
    Ok(Call { tool: Tool::Builtin(name.into()), input: fields, operations, cwd, shell: Shell::default() })
}

pub fn mcp(server: &str, name: &str, input: Value, cwd: PathBuf) -> anyhow::Result<Call> {
    let mut fields = leaves(input)?;
    fields.retain(|field| field.name != "wait_for_previous");
    let operations = guessed(server, name, &fields);
    Ok(Call {
        tool: Tool::Mcp { server: server.into(), name: name.into() },
        input: fields,
        operations,
        cwd,
        shell: Shell::default(),
    })
}

/// What a tool that its harness does not list seems to do.
fn guessed(server: &str, name: &str, fields: &[Field]) -> Vec<Operation> {
    match COMMON_TOOLS.iter().find(|(names, _)| listed(names, name)) {
        Some(_) if text(fields, REMOTE).is_some() => Vec::new(),
        Some((_, shape)) => operations(*shape, fields).unwrap_or_default(),
        None => unknown_tools::operations(server, name, fields),
    }
}

/// Splits a name in which a harness has joined server and tool. The longest known server wins; else the first joint.
pub fn split<'a>(joined: &'a str, joint: char, servers: &'a [String]) -> Option<(&'a str, &'a str)> {
    let is_start = |server: &&String| {
        let mut pairs = server.chars().chain([joint]).zip(joined.chars());
        joined.len() > server.len() + 1 && pairs.all(|(a, b)| a == b || (b == joint && !a.is_ascii_alphanumeric()))
    };
    let known = servers.iter().filter(is_start).max_by_key(|server| server.len());
    known
        .and_then(|server| Some((server.as_str(), joined.get(server.chars().count() + 1..)?)))
        .or_else(|| joined.split_once(joint))
}

/// Some harnesses send a tool's arguments as JSON inside a string.
pub fn unwrapped(input: Value) -> Value {
    input
        .as_str()
        .filter(|text| text.starts_with('{'))
        .and_then(|text| serde_json::from_str(text).ok())
        .unwrap_or(input)
}

fn leaves(input: Value) -> anyhow::Result<Vec<Field>> {
    let (mut fields, mut waiting) = (Vec::new(), vec![(String::new(), input)]);
    while let Some((name, value)) = waiting.pop() {
        let size = value.as_array().filter(|items| !items.iter().all(Value::is_number)).map_or(0, Vec::len);
        anyhow::ensure!(
            fields.len() + waiting.len() + size <= MAX_FIELDS,
            "the call's input has more than {MAX_FIELDS} fields"
        );
        // A name is copied into every leaf below it, so a long one is replaced by its digest.
        let inside = |key: &dyn std::fmt::Display| match name.len() {
            0 => key.to_string(),
            1..200 => format!("{name}.{key}"),
            _ => format!("{name:.100}.{}.{key}", crate::digest::file_name(&name)),
        };
        match value {
            Value::Object(object) if !object.is_empty() => {
                waiting.extend(object.into_iter().rev().map(|(key, value)| (inside(&key), value)))
            }
            // A long list of numbers is one leaf, since no path or text can be in it.
            Value::Array(items) if items.iter().any(|item| item.is_string() || item.is_object() || item.is_array()) => {
                waiting.extend(items.into_iter().enumerate().rev().map(|(index, value)| (inside(&index), value)))
            }
            Value::String(text) => fields.push(Field { name, value: Rc::new(text), is_text: true }),
            other => fields.push(Field { name, value: Rc::new(other.to_string()), is_text: false }),
        }
    }
    Ok(fields)
}

/// The strings under any of these names, however deep, and in lists too.
pub(super) fn texts<'a>(fields: &'a [Field], names: &'a str) -> impl Iterator<Item = &'a Rc<String>> {
    let is_named = move |field: &&Field| {
        field.name.rsplit('.').find(|part| part.parse::<usize>().is_err()).is_some_and(|key| listed(names, key))
    };
    fields.iter().filter(|field| field.is_text).filter(is_named).map(|field| &field.value)
}

pub(super) fn text<'a>(fields: &'a [Field], names: &'a str) -> Option<&'a Rc<String>> {
    texts(fields, names).next()
}

/// `None` if the input lacks something that the shape needs.
fn operations(shape: Shape, fields: &[Field]) -> Option<Vec<Operation>> {
    let owned = |names| text(fields, names).map(|text| text.to_string());
    let joined = |names| texts(fields, names).map(|text| text.as_str()).collect::<Vec<_>>().join("\n");
    let each_path = |operation: fn(String) -> Operation| {
        texts(fields, PATH).map(|path| operation(path.to_string())).collect::<Vec<_>>()
    };
    let command = fields
        .iter()
        .find(|field| field.is_text && listed("command cmd", &field.name))
        .map(|field| Rc::clone(&field.value));
    Some(match shape {
        Shape::Shell => vec![Operation::Shell(command?)],
        Shape::MaybeShell => Vec::from_iter(command.map(Operation::Shell)),
        Shape::PowerShell => vec![Operation::PowerShell],
        Shape::Search if owned("output_mode").is_some_and(|mode| mode != "content") => Vec::new(),
        Shape::Listing if owned("output_mode").is_none_or(|mode| mode != "content") => Vec::new(),
        Shape::Search | Shape::Listing => {
            let ignores_case = fields.iter().any(|field| field.name == "-i" && *field.value == "true");
            let pattern =
                format!("{}{}", if ignores_case { "(?i)" } else { "" }, owned("pattern query").unwrap_or_default());
            let search = |path: &str| Operation::Search {
                path: path.into(),
                pattern: pattern.clone(),
                glob: owned("glob include include_pattern"),
            };
            let named: Vec<_> = texts(fields, PATH).map(|path| search(path)).collect();
            if named.is_empty() { vec![search(".")] } else { named }
        }
        Shape::LeaveWorktree => {
            let discards = fields.iter().any(|field| field.name == "discard_changes" && *field.value == "true");
            Vec::from_iter((discards && owned("action")? == "remove").then_some(Operation::DiscardWorktree))
        }
        Shape::Read => Some(each_path(Operation::Read)).filter(|reads| !reads.is_empty())?,
        Shape::Delete => Some(each_path(Operation::Delete)).filter(|deletes| !deletes.is_empty())?,
        Shape::Write => {
            vec![Operation::Write { path: owned(PATH)?, text: text(fields, NEW_TEXT).cloned().unwrap_or_default() }]
        }
        Shape::Edit => {
            let paths: BTreeSet<_> = texts(fields, PATH).collect();
            paths.first()?;
            let (old, new) = (Rc::new(joined(OLD_TEXT)), Rc::new(joined(NEW_TEXT)));
            let edit = |path: &Rc<String>| Operation::Edit {
                path: path.to_string(),
                old: Rc::clone(&old),
                new: Rc::clone(&new),
            };
            paths.into_iter().map(edit).collect()
        }
        Shape::Move => {
            vec![Operation::Move { from: owned("source from old_path")?, to: owned("destination to new_path")? }]
        }
        Shape::MakeDirectory => each_path(Operation::MakeDirectory),
        Shape::Patch => vec![Operation::Patch(Rc::clone(
            &fields
                .iter()
                .find(|field| field.value.contains("*** "))
                .or(fields.first().filter(|field| field.is_text))?
                .value,
        ))],
        Shape::Typing => match text(fields, "input chars") {
            Some(typed) => typed
                .replace("{enter}", "\n")
                .lines()
                .map(|line| Operation::Prompt(line.into()))
                .chain([Operation::Shell(Rc::new(typed.replace("{enter}", "\n")))])
                .collect(),
            None => vec![Operation::HiddenTyping],
        },
        Shape::Message => fields
            .iter()
            .filter(|field| field.is_text)
            .map(|field| Operation::Prompt(field.value.to_string()))
            .collect(),
    })
}
