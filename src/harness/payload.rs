//! The fields of a hook's payload. The harnesses borrowed so much from each other that one shape reads them all.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::{Event, Harness, Kind, Phrases, opencode};
use crate::consent::Caller;
use crate::dirs::absolute_variable;
use crate::phrase;
use crate::profile::Profile;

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
    pub(super) transcript_path: Option<IgnoredAny>,
    // OpenCode
    pub(super) input: opencode::Input,
    pub(super) output: opencode::Output,
    #[serde(rename = "rootSessionID")]
    pub(super) root_session_id: Option<String>,
    #[serde(rename = "mcpServers")]
    pub(super) mcp_servers: Vec<String>,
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

/// Whether bytes that cannot be read as a payload are a prompt's. A prompt is never blocked.
pub fn is_prompt(bytes: &[u8]) -> bool {
    let has = |text: &str| memchr::memmem::find(bytes, text.as_bytes()).is_some();
    (has("\"prompt\":") || has("\"chat.message\""))
        && !["\"tool_name\"", "\"toolName\"", "\"tool\"", "ToolUse\""].into_iter().any(has)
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
        Ok(Event { kind, caller, started_in, phrases: Phrases::Count, alias: None, parent: None })
    }
}
