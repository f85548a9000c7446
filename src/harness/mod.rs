//! One module for each agent: its payloads to neutral events, replies to its own format, and where its hook goes.
//!
//! It knows nothing of rules or storage. Loose JSON stops here.

mod claude_code;
mod codex;
mod copilot;
mod cursor;
mod gemini_cli;
mod opencode;
mod payload;
pub mod setup;
mod tools;
mod unknown_tools;

use std::path::PathBuf;
use std::time::Duration;

pub use payload::{MAX_PAYLOAD_BYTES, Occasion, Payload};

use crate::call::Call;
use crate::consent::Caller;
use crate::dirs::Dirs;
use crate::gate::session::Reply;
use crate::phrase;
use crate::profile::Profile;

pub static HARNESSES: [&Harness; 6] = [
    &claude_code::HARNESS,
    &codex::HARNESS,
    &cursor::HARNESS,
    &gemini_cli::HARNESS,
    &copilot::HARNESS,
    &opencode::HARNESS,
];

pub struct Harness {
    /// As in `allowit hook NAME`.
    pub name: &'static str,
    pub title: &'static str,
    /// Its key in `status --json`.
    pub key: &'static str,
    /// The variables by which the shell that it gives the agent can be told.
    pub variables: &'static str,
    pub profile: Profile,
    pub read: fn(Payload, &Delivery) -> anyhow::Result<Event>,
    pub reply: fn(&Reply) -> String,
    pub if_killed: IfKilled,
    pub setup: setup::Setup,
}

/// What a harness does with a call whose hook is killed outright.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IfKilled {
    Refuses,
    /// With nothing on standard output it takes the reply from there, and with none there either it runs the call.
    ReadsStandardError,
}

/// Which configured hook received a payload. Harnesses load each other's, so several may receive one call.
pub struct Delivery<'a> {
    pub hook: &'static Harness,
    pub is_project_hook: bool,
    pub dirs: &'a Dirs,
}

pub struct Event {
    pub kind: Kind,
    pub caller: Caller,
    /// The directory that the session started in.
    pub started_in: PathBuf,
    pub phrases: Phrases,
    /// An id that stands in for the session from now on: a sub-agent's own, or that of the call which starts one.
    pub alias: Option<String>,
    /// An id, recorded earlier as an alias, that may lead to the session in which the human answers.
    pub parent: Option<String>,
    /// After this, the harness goes on without the hook's answer.
    pub longest_hold: Duration,
    /// Whether this is known to be a run with no interface, which ends its session when it exits.
    pub is_headless: Box<dyn Fn() -> bool>,
}

pub enum Kind {
    Call(Call),
    /// A prompt that nothing marks as machine-made, and the harness's id for it.
    Prompt(phrase::Heard, Option<String>),
    /// With how long it ran, if that is reported.
    CallEnded(Option<Duration>),
    /// The end of a turn. Not every harness shows the human a reply to it.
    Stop {
        can_show: bool,
    },
    SessionEnd,
    /// Nothing to do: another event, a machine's prompt, or a call that another hook answers.
    Other,
}

/// Whether a typed phrase can approve in this session.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phrases {
    Count,
    /// They count, but are only offered once a prompt has shown that they reach the hook.
    Unproven,
    Never,
}

pub fn profiles() -> Vec<&'static Profile> {
    HARNESSES.iter().map(|harness| &harness.profile).collect()
}

/// A call that a human has typed out: one of Claude Code's tools or `server/tool`, and its input as JSON.
pub fn typed_call(tool: &str, input: &str, cwd: PathBuf) -> anyhow::Result<Call> {
    let input =
        serde_json::from_str(input).map_err(|error| anyhow::anyhow!("the tool's input is not JSON: {error}"))?;
    match tool.split_once('/') {
        Some((server, name)) => tools::mcp(server, name, input, cwd),
        None => tools::builtin(claude_code::TOOLS, tool, input, cwd),
    }
}

pub fn named(name: &str) -> Option<&'static Harness> {
    HARNESSES.into_iter().find(|harness| harness.name == name)
}

/// The harness that really sent a payload. Cursor and Copilot also run Claude Code's hooks, in their own dialects.
pub fn sender(hook: &'static Harness, payload: &Payload) -> &'static Harness {
    match () {
        () if hook.name != claude_code::HARNESS.name => hook,
        () if payload.cursor_version.is_some() => &cursor::HARNESS,
        () if payload.timestamp.is_some() && payload.permission_mode.is_none() => &copilot::HARNESS,
        () => hook,
    }
}

/// A variable which shows that an agent, not a human, started this process.
pub fn agent_variable() -> Option<&'static str> {
    HARNESSES
        .iter()
        .flat_map(|harness| harness.variables.split(' '))
        .find(|name| std::env::var_os(name).is_some_and(|value| !value.is_empty()))
}
