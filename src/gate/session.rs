//! What the gate does with each thing that happens in an agent's session.

use super::hold::{self, Wait};
use super::message::{self, Reader};
use super::{Outcome, Ruling, Terms, ledger};
use crate::call::{Call, Tool};
use crate::consent::{Caller, Heard, LocalLedger};
use crate::copies::{self, Copies};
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

/// How a call reached the hook. Its functions are asked only about a call that is paused.
pub struct Arrival<'a> {
    /// What the call's end will be reported by.
    pub key: &'a str,
    pub wait: Option<Wait<'a>>,
    pub reader: Reader,
    pub is_headless: &'a dyn Fn() -> bool,
    /// Whether the harness also sends its calls to a hook that waits.
    pub has_waiting_peer: &'a dyn Fn() -> bool,
}

pub fn call(call: &Call, caller: &Caller, arrival: &Arrival, workspace: &Workspace) -> anyhow::Result<Reply> {
    copies::went_on(caller, workspace);
    let (terms, wait) = (Terms { key: Some(arrival.key), ..Terms::default() }, arrival.wait.as_ref());
    hold::admit_waiting(call, caller, workspace, terms, wait, |ruling, outcome| reply(ruling, outcome, arrival))
}

fn reply(ruling: &Ruling, outcome: Outcome, arrival: &Arrival) -> Reply {
    let (&Ruling { call, caller, workspace, .. }, reader) = (ruling, arrival.reader);
    workspace.note_git_failure();
    let is_new_tool = matches!(call.tool, Tool::Mcp { .. }) && note_tool(&call.tool, caller, &workspace.store);
    match outcome {
        // A refusal from this hook would stand, whatever became of the other's hold.
        Outcome::Paused(pause)
            if (arrival.has_waiting_peer)() && hold::is_held_by_another(&pause, caller, workspace) =>
        {
            Reply::Neutral
        }
        Outcome::Paused(pause) => {
            let reader = if (arrival.is_headless)() { Reader::Headless } else { reader };
            Reply::Refusal(message::pause(&pause, ruling, reader, arrival.wait.as_ref()))
        }
        Outcome::Denied(request) => Reply::Refusal(message::denial(&request, ruling, reader)),
        Outcome::Refused => Reply::Refusal(message::refusal(ruling, reader)),
        Outcome::Runs(_) if is_new_tool && ruling.policy.mcp_standing(&call.tool) == McpStanding::Unapproved => {
            let name = printable(&command_line([&*call.tool.to_string()])).into_owned();
            Reply::Notice(format!(
                "allowit: the MCP tool {name} is not approved, and ran because the mode is observe. To approve \
                 it: allowit mcp approve {name}"
            ))
        }
        Outcome::Runs(_) => Reply::Neutral,
    }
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
    let answer = answer(heard, id, caller, reader, workspace);
    let notice = caller.session.as_ref().and_then(|_| Copies::of(workspace).prompted(caller));
    let texts: Vec<_> = [notice, answer?].into_iter().flatten().collect();
    Ok(if texts.is_empty() { Reply::Neutral } else { Reply::Answer(texts.join("\n\n")) })
}

fn answer(
    heard: &phrase::Heard,
    id: Option<&str>,
    caller: &Caller,
    reader: Reader,
    workspace: &Workspace,
) -> anyhow::Result<Option<String>> {
    let local = LocalLedger(&workspace.store);
    let key = caller.session_key().filter(|_| reader == Reader::Session);
    let phrase = match (heard, &key) {
        (phrase::Heard::Phrase(phrase), _) => phrase,
        (phrase::Heard::Assent, Some(key)) if let Ok(Some(pending)) = local.pending(key) => {
            return Ok(Some(message::hint(&pending)));
        }
        _ => return Ok(None),
    };
    let answer = match (Connection::stored(&workspace.store)?, key) {
        (Some(Connection { url, .. }), _) => format!(
            "allowit: only an owner can decide this machine's requests, at {url}. Nothing was decided. To \
             withdraw a request: allowit deny ID\nAgent: \
             this reply approved nothing."
        ),
        (None, None) => "allowit: a reply cannot be told from the agent's own text here, so nothing was decided. \
            From your own terminal: allowit list"
            .into(),
        (None, Some(key)) => match local.hear(&key, phrase, id)? {
            // "Cancel it and start again" is then about something else.
            Heard::NothingPending | Heard::Expired if phrase.has_reason() => return Ok(None),
            heard => message::heard(&heard, workspace),
        },
    };
    Ok(Some(answer))
}

pub fn stop(caller: &Caller, can_show: bool, workspace: &Workspace) -> Reply {
    Copies::of(workspace).turn_ended(caller, can_show && caller.agent.is_none()).map_or(Reply::Neutral, Reply::Notice)
}

pub fn end(caller: &Caller, workspace: &Workspace) -> anyhow::Result<Reply> {
    stop(caller, false, workspace);
    ledger(workspace)?.0.end_session(caller).map(|()| Reply::Neutral)
}
