//! Claude Code.

use anyhow::Context;
use serde::Deserialize;
use serde_json::json;

use super::setup::{Format, Installed, Problem, Setup, Site, read_settings};
use super::tools::{self, Shape, Tools};
use super::{Delivery, Event, Harness, Kind, Payload};
use crate::call::Call;
use crate::gate::session::Reply;
use crate::phrase;

pub static HARNESS: Harness = Harness {
    name: "claude-code",
    title: "Claude Code",
    key: "claudeCode",
    variables: "CLAUDECODE CLAUDE_CODE_SESSION_ID CLAUDE_PID",
    read,
    reply,
    setup: Setup {
        programs: "claude",
        folder: |dirs| dirs.in_home_unless("CLAUDE_CONFIG_DIR", ".claude"),
        user_file: "settings.json",
        project_file: ".claude/settings.json",
        format: Format::Json(include_str!("../../hooks/claude-code.json")),
        companion: None,
        obstacles,
        next_step: "Restart any Claude Code session that is open.",
    },
};

const TOOLS: Tools = &[
    ("Bash", Shape::Shell),
    ("Read", Shape::Read),
    ("Edit MultiEdit NotebookEdit", Shape::Edit),
    ("Write", Shape::Write),
    ("Grep", Shape::Search),
    ("Monitor", Shape::MaybeShell),
    ("PowerShell", Shape::PowerShell),
    ("Agent Task CronCreate ScheduleWakeup SendMessage RemoteTrigger Skill", Shape::Message),
];

fn read(mut payload: Payload, _: &Delivery) -> anyhow::Result<Event> {
    let kind = match payload.event_name()? {
        "PreToolUse" => Kind::Call(call(&mut payload, TOOLS)?),
        "UserPromptSubmit" => payload.typed(phrase::CLAUDE_IDE),
        "SessionEnd" => Kind::SessionEnd,
        _ => Kind::Other,
    };
    payload.event(&HARNESS, kind, "CLAUDE_PROJECT_DIR")
}

/// A call whose MCP tools are named `mcp__server__tool`.
pub(super) fn call(payload: &mut Payload, tools: Tools) -> anyhow::Result<Call> {
    let (input, cwd) = (payload.tool_input.take(), payload.directory()?);
    let name = payload.tool_name.as_deref().context("the payload has no `tool_name`")?;
    let Some(joined) = name.strip_prefix("mcp__").filter(|joined| !joined.starts_with("codex_tui__")) else {
        return tools::builtin(tools, name, input, cwd);
    };
    let named = payload
        .mcp_server
        .as_ref()
        .and_then(|server| Some((server.name.as_str(), joined.get(server.name.len()..)?.strip_prefix("__")?)));
    let (server, tool) = named.or_else(|| joined.split_once("__")).unwrap_or((joined, ""));
    tools::mcp(server, tool, input, cwd)
}

pub(super) fn denial(reason: &str) -> serde_json::Value {
    json!({"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason})
}

/// Codex takes the same replies, and runs the call if a denial has any field that it does not know.
pub(super) fn reply(reply: &Reply) -> String {
    match reply {
        Reply::Neutral => return String::new(),
        Reply::Notice(text) => json!({"systemMessage": text}),
        // Claude Code shows the human only the first line of a reason.
        Reply::Refusal(text) => json!({
            "systemMessage": text,
            "hookSpecificOutput": denial(text),
        }),
        Reply::Answer(text) => json!({
            "systemMessage": text,
            "hookSpecificOutput": {"hookEventName": "UserPromptSubmit", "additionalContext": text},
        }),
    }
    .to_string()
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Switches {
    pub disable_all_hooks: bool,
    allow_managed_hooks_only: bool,
    pub enabled_plugins: std::collections::BTreeMap<String, serde_json::Value>,
}

fn obstacles(site: &Site, installed: &Installed) -> Vec<Problem> {
    let managed =
        ["/etc/claude-code/managed-settings.json", "/Library/Application Support/ClaudeCode/managed-settings.json"]
            .map(Into::into);
    let files = [HARNESS.setup.user_path(site.dirs)]
        .into_iter()
        .chain(site.project_files(".claude/settings.json .claude/settings.local.json"))
        .chain(managed);
    let problem = |file: std::path::PathBuf| {
        let switches: Switches = read_settings(&file);
        let key = if switches.disable_all_hooks {
            "disableAllHooks"
        } else {
            switches.allow_managed_hooks_only.then_some("allowManagedHooksOnly")?
        };
        Some(Problem::new(
            format!("{} switches Claude Code's hooks off", file.display()),
            format!("Remove \"{key}\" from that file"),
        ))
    };
    files
        .filter_map(problem)
        .chain(installed.unless_strict_json(HARNESS.title))
        .chain(installed.unless_at_top(HARNESS.title, site))
        .collect()
}
