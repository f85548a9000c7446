//! A tool call, in words that belong to no harness.

use std::path::PathBuf;
use std::rc::Rc;

use crate::shell::Dialect;

#[derive(Debug, Clone)]
pub struct Call {
    pub tool: Tool,
    /// The input fields that decide the effect, sorted by name.
    pub input: Vec<Field>,
    pub operations: Vec<Operation>,
    pub cwd: PathBuf,
    pub shell: Shell,
}

/// What is particular to the shell that a harness runs commands in.
#[derive(Debug, Clone, Copy, Default)]
pub struct Shell {
    pub dialect: Dialect,
    /// The harness lets the agent type into a running program without showing the text to any hook.
    pub hides_typing: bool,
    /// A plain `grep` is a function that skips what git ignores.
    pub replaces_grep: bool,
}

impl Shell {
    /// For a harness that starts the user's own shell.
    pub fn of_user() -> Self {
        let is_zsh = std::env::var_os("SHELL").is_some_and(|shell| std::path::Path::new(&shell).ends_with("zsh"));
        Self { dialect: if is_zsh { Dialect::Zsh } else { Dialect::Bash }, ..Self::default() }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Tool {
    Builtin(String),
    Mcp { server: String, name: String },
}

/// One leaf of a tool's input. Nested names are joined with dots: `edits.0.newText`.
#[derive(Debug, Clone)]
pub struct Field {
    pub name: String,
    pub value: Rc<String>,
    pub is_text: bool,
}

/// What a tool is known to do with its input. Paths are as the agent wrote them.
#[derive(Debug, Clone)]
pub enum Operation {
    Shell(Rc<String>),
    PowerShell,
    /// A command for another machine.
    Remote {
        host: String,
        command: Rc<String>,
    },
    Sql {
        database: String,
        text: Rc<String>,
    },
    /// Deletes a whole repository, database or the like elsewhere, which one of these names.
    Destroy(Vec<String>),
    Read(String),
    /// Prints the lines that match a regex, from a file or from the files below a directory.
    Search {
        path: String,
        pattern: String,
        glob: Option<String>,
    },
    /// Removes the linked worktree that the call is made in, with its edits and its branch.
    DiscardWorktree,
    Write {
        path: String,
        text: Rc<String>,
    },
    Edit {
        path: String,
        old: Rc<String>,
        new: Rc<String>,
    },
    MakeDirectory(String),
    Delete(String),
    Move {
        from: String,
        to: String,
    },
    Patch(Rc<String>),
    /// Text that an agent will receive as a prompt.
    Prompt(String),
    /// Typing into a running program, with the text withheld.
    HiddenTyping,
}

impl Call {
    pub fn shell(command: &str, cwd: PathBuf) -> Self {
        let command = Rc::new(command.to_owned());
        Self {
            tool: Tool::Builtin("Bash".into()),
            input: vec![Field { name: "command".into(), value: Rc::clone(&command), is_text: true }],
            operations: vec![Operation::Shell(command)],
            cwd,
            shell: Shell::default(),
        }
    }

    pub fn command(&self) -> Option<&str> {
        self.operations.iter().find_map(|operation| match operation {
            Operation::Shell(command) => Some(command.as_str()),
            _ => None,
        })
    }
}

impl std::fmt::Display for Tool {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Builtin(name) => formatter.write_str(name),
            Self::Mcp { server, name } => write!(formatter, "{server}/{name}"),
        }
    }
}
