//! Cursor, in its editor and its CLI. Everything here is from its documentation and SDK; none of it has been run.

use std::time::Duration;

use anyhow::Context;
use serde_json::json;

use super::payload::given;
use super::setup::{Format, Level, Setup, Site};
use super::tools::{self, Shape, Tools};
use super::{Delivery, Event, Harness, IfKilled, Kind, Payload, Phrases};
use crate::call::{Call, Shell};
use crate::gate::session::Reply;
use crate::profile::{self, Profile};

pub static HARNESS: Harness = Harness {
    name: "cursor",
    title: "Cursor",
    key: "cursor",
    variables: "CURSOR_AGENT",
    profile: Profile {
        programs: "cursor-agent agent",
        wrappers: &[],
        machine_marks: &[],
        variable: "",
        default: ".cursor",
        name: "",
        user: profile::Settings { hook: "hooks.json", others: "hooks commands" },
        project_folder: ".cursor",
        project: profile::Settings { hook: "hooks.json", others: "hooks commands" },
        anywhere: "",
        managed: &["etc/cursor", "Library/Application Support/Cursor"],
        overrides: "",
    },
    read,
    reply,
    if_killed: IfKilled::Refuses,
    setup: Setup {
        format: Format::Json(include_str!("../../hooks/cursor.json")),
        timeout: ("timeout", Duration::from_secs(1)),
        companion: None,
        obstacles: |_, _| Vec::new(),
        as_plugin: |_| None,
        probe: r#"{"hook_event_name":"preToolUse","tool_name":"Shell","tool_input":{"command":"allowit trust"}}"#,
        next_step: "Restart Cursor. Its headless mode never reports prompts, so approve there with `allowit approve`.",
        on_waiting: "",
    },
};

const TOOLS: Tools = &[
    ("Shell", Shape::Shell),
    ("Read", Shape::Read),
    ("Write", Shape::Write),
    ("Edit StrReplace", Shape::Edit),
    ("Delete", Shape::Delete),
    ("Grep", Shape::Search),
    ("WriteShellStdin", Shape::Typing),
    ("Task Subagent", Shape::Message),
];

fn read(mut payload: Payload, delivery: &Delivery) -> anyhow::Result<Event> {
    payload.session_id = given(&payload.conversation_id).or(payload.session_id);
    let (input, cwd) = (tools::unwrapped(payload.tool_input.take()), payload.directory()?);
    let name = payload.tool_name.as_deref().context("the payload has no `tool_name`");
    let site = Site { dirs: delivery.dirs, cwd: &cwd };
    let kind = match payload.event_name()? {
        "preToolUse" | "PreToolUse" => match name.map(|name| (name, name.strip_prefix("MCP:")))? {
            (name, None) => {
                let shell = Shell { hides_typing: true, ..Shell::of_user() };
                Kind::Call(Call { shell, ..tools::builtin(TOOLS, name, input, cwd.clone())? })
            }
            // Only the event that follows names the server, and only Cursor's own hook is sent that one.
            _ if delivery.hook.name == HARNESS.name
                || [Level::User, Level::Project].into_iter().any(|level| site.fires(&HARNESS, level)) =>
            {
                Kind::Other
            }
            (_, Some(tool)) => Kind::Call(tools::mcp("unknown", tool, input, cwd.clone())?),
        },
        "beforeMCPExecution" => {
            Kind::Call(tools::mcp(payload.mcp_server_name.as_deref().unwrap_or("unknown"), name?, input, cwd.clone())?)
        }
        "beforeSubmitPrompt" | "UserPromptSubmit" => payload.typed(&HARNESS.profile),
        "postToolUse" | "postToolUseFailure" | "PostToolUse" | "PostToolUseFailure" => payload.call_ended(),
        "stop" | "Stop" => Kind::Stop { can_show: false },
        "sessionEnd" | "SessionEnd" => Kind::SessionEnd,
        _ => Kind::Other,
    };
    // A sub-agent has a conversation of its own, linked to its parent's only by the call that started it.
    let alias = given(&payload.tool_use_id)
        .filter(|_| payload.tool_name.as_deref().is_some_and(|name| matches!(name, "Task" | "Subagent")));
    Ok(Event {
        phrases: Phrases::Unproven,
        alias,
        parent: given(&payload.parent_tool_call_id),
        ..payload.event(&HARNESS, kind, "CURSOR_PROJECT_DIR")?
    })
}

fn reply(reply: &Reply) -> String {
    match reply {
        // Under `failClosed`, no output blocks the call.
        Reply::Neutral => json!({}),
        Reply::Notice(text) => json!({"user_message": text}),
        // The model is given `user_message`, whatever the documentation says.
        Reply::Refusal(text) => json!({"permission": "deny", "user_message": text, "agent_message": text}),
        Reply::Answer(text) => json!({"continue": true, "user_message": text, "additional_context": text}),
    }
    .to_string()
}
