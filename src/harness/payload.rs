//! The fields of a hook's payload. The harnesses borrowed so much from each other that one shape reads them all.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, ensure};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::{Event, Harness, Kind, Phrases, opencode};
use crate::consent::{Caller, LONGEST_HOLD};
use crate::digest;
use crate::dirs::absolute_variable;
use crate::phrase;
use crate::profile::Profile;
use crate::text::listed;

pub const MAX_PAYLOAD_BYTES: usize = 16 << 20;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Payload {
    #[serde(alias = "hookEventName", alias = "callback")]
    pub(super) hook_event_name: String,
    #[serde(alias = "sessionId")]
    pub(super) session_id: Option<String>,
    #[serde(alias = "directory")]
    pub(super) cwd: Option<PathBuf>,
    #[serde(alias = "toolName")]
    pub(super) tool_name: Option<String>,
    #[serde(alias = "toolArgs")]
    pub(super) tool_input: Value,
    pub(super) tool_use_id: Option<String>,
    pub(super) parent_tool_use_id: Option<String>,
    #[serde(alias = "agentId")]
    pub(super) agent_id: Option<String>,
    pub(super) prompt: Option<String>,
    pub(super) prompt_id: Option<String>,
    pub(super) turn_id: Option<String>,
    pub(super) source: Option<String>,
    pub(super) reason: Option<IgnoredAny>,
    pub(super) permission_mode: Option<IgnoredAny>,
    pub(super) timestamp: Option<IgnoredAny>,
    #[serde(alias = "duration")]
    duration_ms: Value,
    pub(super) mcp_server: Option<McpServer>,
    // Cursor
    pub(super) cursor_version: Option<IgnoredAny>,
    pub(super) conversation_id: Option<String>,
    pub(super) generation_id: Option<String>,
    pub(super) workspace_roots: Vec<PathBuf>,
    pub(super) mcp_server_name: Option<String>,
    pub(super) parent_tool_call_id: Option<String>,
    // Gemini CLI
    pub(super) mcp_context: Option<McpContext>,
    // Copilot
    #[serde(alias = "parentAgentId")]
    pub(super) parent_agent_id: Option<String>,
    #[serde(alias = "toolResult")]
    pub(super) tool_result: Option<IgnoredAny>,
    pub(super) transcript_path: Option<Value>,
    // OpenCode
    pub(super) input: opencode::Input,
    pub(super) output: opencode::Output,
    #[serde(rename = "rootSessionID")]
    pub(super) root_session_id: Option<String>,
    #[serde(rename = "mcpServers")]
    pub(super) mcp_servers: Vec<String>,
    #[serde(rename = "isHeadless")]
    pub(super) is_headless: bool,
}

#[derive(Deserialize)]
pub(super) struct McpServer {
    pub name: String,
}

#[derive(Deserialize)]
pub(super) struct McpContext {
    pub server_name: String,
    pub tool_name: String,
}

pub(super) fn given(id: &Option<String>) -> Option<String> {
    id.clone().filter(|id| !id.is_empty())
}

/// The events that come after a call or a turn, in every harness.
pub(super) const AFTERWARDS: &str = "PostToolUse PostToolUseFailure Stop AfterTool AfterAgent postToolUse \
    postToolUseFailure stop tool.execute.after session.idle";
pub(super) const BEFORE_CALLS: &str = "PreToolUse BeforeTool preToolUse beforeMCPExecution tool.execute.before";

/// What a failure has to be answered with. Only a call is ever refused.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Occasion {
    Call,
    Prompt,
    Afterwards,
}

impl Occasion {
    /// For bytes that cannot be read as a payload. When in doubt they are a call's.
    pub fn guess(bytes: &[u8]) -> Self {
        let has = |text: &str| memchr::memmem::find(bytes, text.as_bytes()).is_some();
        let names = |events: &str| events.split_ascii_whitespace().any(|event| has(&format!("\"{event}\"")));
        let has_tool = ["\"tool_name\"", "\"toolName\"", "\"tool\"", "ToolUse\""].into_iter().any(has);
        let is_event = |event: &str| {
            ["\":\"", "\": \""]
                .iter()
                .any(|colon| ["hook_event_name", "callback"].iter().any(|key| has(&format!("\"{key}{colon}{event}\""))))
        };
        match () {
            () if AFTERWARDS.split_ascii_whitespace().any(is_event) && !names(BEFORE_CALLS) => Self::Afterwards,
            () if (has("\"prompt\":") || has("\"chat.message\"")) && !has_tool => Self::Prompt,
            () => Self::Call,
        }
    }
}

impl Payload {
    pub fn parse(bytes: &[u8]) -> anyhow::Result<Self> {
        ensure!(
            bytes.len() <= MAX_PAYLOAD_BYTES,
            "the call is larger than the limit of {} MiB",
            MAX_PAYLOAD_BYTES >> 20
        );
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        ensure!(bytes.trim_ascii_start().starts_with(b"{"), "the hook's payload is not a JSON object");
        serde_json::from_slice(bytes).context("the hook's payload cannot be read")
    }

    pub fn occasion(&self) -> Occasion {
        if listed(AFTERWARDS, &self.hook_event_name) { Occasion::Afterwards } else { Occasion::Call }
    }

    /// What a call and its end have in common: its id, or in a harness without ids its tool and input.
    pub fn call_key(&self) -> String {
        let call = given(&self.tool_use_id).or(given(&self.input.call));
        let call = call.unwrap_or_else(|| format!("{:?}{}", self.tool_name, self.tool_input));
        digest::file_name([self.session_id.as_deref().unwrap_or_default(), &call].join("\0"))
    }

    pub(super) fn call_ended(&self) -> Kind {
        Kind::CallEnded(self.duration_ms.as_f64().and_then(|time| Duration::try_from_secs_f64(time / 1000.0).ok()))
    }

    /// The call's directory. A hook starts there, or in the session's, so its own stands in for a missing one.
    pub(super) fn directory(&self) -> anyhow::Result<PathBuf> {
        let given = self.cwd.iter().chain(&self.workspace_roots).find(|path| path.is_absolute()).cloned();
        given
            .or_else(|| absolute_variable("CURSOR_PROJECT_DIR"))
            .map_or_else(std::env::current_dir, Ok)
            .context("the payload has no working directory")
    }

    /// The event's name. A tool call whose event is missing is not taken for something to ignore.
    pub(super) fn event_name(&self) -> anyhow::Result<&str> {
        ensure!(!self.hook_event_name.is_empty(), "the payload has no `hook_event_name`");
        Ok(&self.hook_event_name)
    }

    pub(super) fn typed(&self, profile: &Profile) -> Kind {
        let Some(prompt) = self.prompt.as_deref() else { return Kind::Other };
        // Claude Code is starting to say who wrote a prompt. A host such as an editor passes on typing as `sdk`.
        let is_human = given(&self.agent_id).is_none()
            && self.source.as_deref().is_none_or(|source| matches!(source, "user" | "sdk"))
            && !profile.machine_marks.iter().any(|mark| prompt.trim_start().starts_with(mark));
        let id = [&self.prompt_id, &self.turn_id, &self.generation_id].into_iter().find_map(given);
        if is_human { Kind::Prompt(phrase::hear(prompt, profile.wrappers), id) } else { Kind::Other }
    }

    /// `project` is the variable in which the harness tells hooks where the session started.
    pub(super) fn event(&self, harness: &Harness, kind: Kind, project: &str) -> anyhow::Result<Event> {
        let caller = Caller {
            harness: Some(harness.name.into()),
            session: given(&self.session_id),
            agent: given(&self.agent_id),
            call: given(&self.tool_use_id),
            parent_call: given(&self.parent_tool_use_id),
        };
        let started_in = absolute_variable(project)
            .or(self.workspace_roots.first().cloned())
            .map_or_else(|| self.directory(), Ok)?;
        Ok(Event {
            kind,
            caller,
            started_in,
            phrases: Phrases::Count,
            alias: None,
            parent: None,
            longest_hold: LONGEST_HOLD,
            is_headless: Box::new(|| false),
        })
    }
}
