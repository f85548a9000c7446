//! What the gate does with each thing that happens in an agent's session.

use super::message::{self, Reader};
use super::{Outcome, ledger, rule};
use crate::call::{Call, Tool};
use crate::consent::{Caller, Heard, LocalLedger};
use crate::owner::Connection;
use crate::phrase;
use crate::policy::McpStanding;
use crate::store::{SessionFiles, Store, Stored};
use crate::text::{command_line, printable};
use crate::workspace::Workspace;

const SEEN_TOOLS: &str = "mcp";

pub enum Reply {
    /// The harness's own prompts and permissions apply, as if there were no hook.
    Neutral,
    /// The call runs, and the human is told something.
    Notice(String),
    Refusal(String),
    /// Text for the human and the model to read with a prompt.
    Answer(String),
}

pub fn call(call: &Call, caller: &Caller, reader: Reader, workspace: &Workspace) -> anyhow::Result<Reply> {
    let ruling = rule(call, caller, workspace)?;
    let outcome = ruling.enforce()?;
    workspace.note_git_failure();
    let is_new_tool = matches!(call.tool, Tool::Mcp { .. }) && note_tool(&call.tool, caller, &workspace.store);
    let reply = match outcome {
        Outcome::Paused(pause) => Reply::Refusal(message::pause(&pause, &ruling, reader)),
        Outcome::Refused => Reply::Refusal(message::refusal(&ruling, reader)),
        Outcome::Runs if is_new_tool && ruling.policy.mcp_standing(&call.tool) == McpStanding::Unapproved => {
            let name = printable(&command_line([&*call.tool.to_string()])).into_owned();
            Reply::Notice(format!(
                "allowit: the MCP tool {name} is not approved, and ran because the mode is observe. To approve \
                 it: allowit mcp approve {name}"
            ))
        }
        Outcome::Runs => Reply::Neutral,
    };
    if !matches!(reply, Reply::Refusal(_)) {
        workspace.record(ruling.effects.touches());
    }
    Ok(reply)
}

/// Remembers a tool for `allowit mcp list`, and says whether this session is seeing it for the first time.
fn note_tool(tool: &Tool, caller: &Caller, store: &Store) -> bool {
    let name = tool.to_string();
    let is_new = SessionFiles::new(store, &caller.session_key().unwrap_or_default()).note(&format!("tool {name}"));
    if is_new {
        let _ = store.jot(format!("{SEEN_TOOLS}/{}", crate::digest::file_name(&name)), &name);
    }
    is_new
}

pub fn seen_tools(store: &Store) -> Stored<Vec<String>> {
    Ok(store
        .names(SEEN_TOOLS)?
        .iter()
        .filter_map(|name| store.read(format!("{SEEN_TOOLS}/{name}")).ok().flatten())
        .collect())
}

/// A prompt that a human typed. Of its text, only a denial's reason is ever stored.
pub fn prompt(
    heard: &phrase::Heard,
    id: Option<&str>,
    caller: &Caller,
    reader: Reader,
    workspace: &Workspace,
) -> anyhow::Result<Reply> {
    let local = LocalLedger(&workspace.store);
    let key = caller.session_key().filter(|_| reader == Reader::Session);
    let phrase = match (heard, &key) {
        (phrase::Heard::Phrase(phrase), _) => phrase,
        (phrase::Heard::Assent, Some(key)) if let Ok(Some(pending)) = local.pending(key) => {
            return Ok(Reply::Answer(message::hint(&pending)));
        }
        _ => return Ok(Reply::Neutral),
    };
    let answer = match (Connection::stored(&workspace.store)?, key) {
        (Some(Connection { url, .. }), _) => format!(
            "allowit: only an owner can decide this machine's requests, at {url}. Nothing was decided.\nAgent: \
             this reply approved nothing."
        ),
        (None, None) => "allowit: a reply cannot be told from the agent's own text here, so nothing was decided. \
            From your own terminal: allowit list"
            .into(),
        (None, Some(key)) => match local.hear(&key, phrase, id)? {
            // "Cancel it and start again" is then about something else.
            Heard::NothingPending | Heard::Expired if phrase.has_reason() => return Ok(Reply::Neutral),
            heard => message::heard(&heard, workspace),
        },
    };
    Ok(Reply::Answer(answer))
}

pub fn end(caller: &Caller, workspace: &Workspace) -> anyhow::Result<Reply> {
    ledger(workspace)?.0.end_session(caller).map(|()| Reply::Neutral)
}
