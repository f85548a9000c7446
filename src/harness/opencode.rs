//! OpenCode, which has no command hooks. A plugin, `hooks/opencode.js`, forwards its callbacks' arguments.

use std::time::Duration;

use anyhow::Context;
use serde::Deserialize;
use serde_json::{Value, json};

use super::payload::given;
use super::setup::{Format, Setup, switched_off_by};
use super::tools::{self, Shape, Tools};
use super::{Delivery, Event, Harness, IfKilled, Kind, Payload};
use crate::gate::session::Reply;
use crate::phrase::Wrapper;
use crate::profile::{self, Profile};
use crate::text::listed;

pub static HARNESS: Harness = Harness {
    name: "opencode",
    title: "OpenCode",
    key: "opencode",
    variables: "OPENCODE OPENCODE_PID",
    profile: Profile {
        programs: "opencode opencode-ai",
        wrappers: &[Wrapper::Around("\"")],
        machine_marks: &[],
        variable: "XDG_CONFIG_HOME",
        default: ".config",
        name: "opencode",
        user: profile::Settings { hook: "plugins/allowit.js", others: SETTINGS },
        project_folder: ".opencode",
        project: profile::Settings { hook: "plugins/allowit.js", others: SETTINGS },
        anywhere: "opencode.json opencode.jsonc",
        managed: &["etc/opencode", "Library/Application Support/opencode"],
        overrides: "OPENCODE_CONFIG_DIR OPENCODE_CONFIG",
    },
    read,
    reply,
    if_killed: IfKilled::Refuses,
    setup: Setup {
        format: Format::Plugin(include_str!("../../hooks/opencode.js")),
        timeout: ("timeout", Duration::from_millis(1)),
        companion: None,
        obstacles: |_, _| Vec::from_iter(switched_off_by("OPENCODE_PURE", "OpenCode")),
        as_plugin: |_| None,
        probe: PROBE,
        next_step: "Restart any OpenCode session that is open.",
        on_waiting: " OpenCode does nothing else meanwhile.",
    },
};

const SETTINGS: &str = "plugin command commands";
const PROBE: &str =
    r#"{"callback":"tool.execute.before","input":{"tool":"bash"},"output":{"args":{"command":"allowit trust"}}}"#;

const TOOLS: Tools = &[
    ("bash", Shape::Shell),
    ("read", Shape::Read),
    ("write", Shape::Write),
    ("edit multiedit", Shape::Edit),
    ("apply_patch patch", Shape::Patch),
    ("grep", Shape::Search),
    ("task", Shape::Message),
];
/// Any other name with an underscore is a server's and a tool's, joined.
const WITH_UNDERSCORE: &str = "apply_patch plan_enter plan_exit";

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Input {
    tool: Option<String>,
    #[serde(rename = "sessionID")]
    session: Option<String>,
    #[serde(rename = "callID")]
    pub call: Option<String>,
    /// Set on a prompt that the `task` tool made, even in the root session.
    #[serde(rename = "messageID")]
    message: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Output {
    args: Value,
    parts: Vec<Part>,
    message: Message,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    id: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Part {
    text: Option<String>,
    synthetic: bool,
}

fn read(mut payload: Payload, _: &Delivery) -> anyhow::Result<Event> {
    payload.session_id = given(&payload.root_session_id).or(payload.input.session.clone());
    payload.agent_id = payload.input.session.clone().filter(|own| Some(own) != payload.session_id.as_ref());
    payload.tool_use_id = payload.input.call.take();
    payload.prompt_id = payload.output.message.id.take();
    let (input, cwd) = (payload.output.args.take(), payload.directory()?);
    let typed: Vec<_> =
        payload.output.parts.iter().filter(|part| !part.synthetic).filter_map(|part| part.text.as_deref()).collect();
    payload.prompt = (!typed.is_empty() && payload.input.message.is_none()).then(|| typed.join("\n"));
    let kind = match payload.event_name()? {
        "tool.execute.before" => {
            let name = payload.input.tool.as_deref().context("the payload has no `tool`")?;
            Kind::Call(match tools::split(name, '_', &payload.mcp_servers).filter(|_| !listed(WITH_UNDERSCORE, name)) {
                Some((server, tool)) => tools::mcp(server, tool, input, cwd)?,
                None => tools::builtin(TOOLS, name, input, cwd)?,
            })
        }
        "chat.message" => payload.typed(&HARNESS.profile),
        "tool.execute.after" => payload.call_ended(),
        "session.idle" => Kind::Stop { can_show: true },
        "dispose" => Kind::SessionEnd,
        _ => Kind::Other,
    };
    let is_headless = payload.is_headless;
    Ok(Event { is_headless: Box::new(move || is_headless), ..payload.event(&HARNESS, kind, "")? })
}

fn reply(reply: &Reply) -> String {
    match reply {
        Reply::Neutral => json!({}),
        Reply::Notice(text) | Reply::Answer(text) => json!({"message": text}),
        Reply::Refusal(text) => json!({"decision": "deny", "message": text}),
    }
    .to_string()
}
