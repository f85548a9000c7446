//! GitHub Copilot: its CLI in both dialects, and the agent in VS Code, which loads the same hooks.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Context;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::claude_code::{self, Switches, denial};
use super::payload::given;
use super::setup::{Format, Installed, Level, Problem, Setup, Site, read_settings};
use super::tools::{self, Shape, Tools};
use super::{Delivery, Event, Harness, IfKilled, Kind, Payload, Phrases};
use crate::call::Call;
use crate::gate::session::Reply;
use crate::profile::{self, Profile};

pub static HARNESS: Harness = Harness {
    name: "copilot",
    title: "Copilot CLI",
    key: "copilot",
    variables: "COPILOT_CLI COPILOT_AGENT_SESSION_ID",
    profile: Profile {
        programs: "copilot",
        wrappers: &[],
        machine_marks: &["<system_notification>", "[Scheduled prompt #"],
        variable: "COPILOT_HOME",
        default: ".copilot",
        name: "",
        user: profile::Settings { hook: "hooks/allowit.json", others: "settings.json config.json" },
        project_folder: ".github",
        project: profile::Settings { hook: "hooks/allowit.json", others: "copilot" },
        anywhere: "",
        managed: &["etc/github-copilot"],
        overrides: "",
    },
    read,
    reply,
    if_killed: IfKilled::Refuses,
    setup: Setup {
        format: Format::Json(include_str!("../../hooks/copilot.json")),
        timeout: ("timeoutSec", Duration::from_secs(1)),
        companion: None,
        obstacles,
        as_plugin: |_| None,
        probe: claude_code::PROBE,
        next_step: "Restart any Copilot session that is open.",
        on_waiting: "",
    },
};

const TOOLS: Tools = &[
    ("Bash bash run_in_terminal", Shape::Shell),
    ("Read view read_file", Shape::Read),
    ("Write create create_file", Shape::Write),
    ("Edit edit", Shape::Edit),
    ("apply_patch", Shape::Patch),
    ("Grep grep rg", Shape::Search),
    ("powershell PowerShell", Shape::PowerShell),
    ("write_bash", Shape::Typing),
    ("Agent task write_agent manage_schedule runSubagent", Shape::Message),
];

fn read(mut payload: Payload, delivery: &Delivery) -> anyhow::Result<Event> {
    let cwd = payload.directory()?;
    let site = Site { dirs: delivery.dirs, cwd: &cwd };
    // In VS Code a sub-agent's prompt may look exactly like typing.
    let is_editor = payload.tool_use_id.is_some() || payload.transcript_path.is_some();
    // The CLI sends no call id by which to tell a second delivery, so only the first hook in this order answers.
    let before: &[Level] = match (delivery.hook.name == HARNESS.name, delivery.is_project_hook) {
        (true, false) => &[],
        (true, true) => &[Level::User],
        (false, _) => &[Level::User, Level::Project],
    };
    let kind = match payload.hook_event_name.as_str() {
        _ if !is_editor && before.iter().any(|level| site.fires(&HARNESS, *level)) => Kind::Other,
        // The camelCase dialect does not name its events.
        "" if payload.tool_result.is_some() => Kind::Other,
        "" if payload.tool_name.is_some() => Kind::Call(call(&mut payload, &site)?),
        "PreToolUse" => Kind::Call(call(&mut payload, &site)?),
        "PostToolUse" | "PostToolUseFailure" => payload.call_ended(),
        "Stop" => Kind::Stop { can_show: true },
        "UserPromptSubmit" | "" if payload.prompt.is_some() => payload.typed(&HARNESS.profile),
        "SessionEnd" | "" if payload.reason.is_some() && payload.agent_id.is_none() => Kind::SessionEnd,
        "" if payload.session_id.is_none() => anyhow::bail!("the payload has no event"),
        _ => Kind::Other,
    };
    let mut event = payload.event(&HARNESS, kind, "COPILOT_PROJECT_DIR")?;
    if let Some(parent) = given(&payload.parent_agent_id) {
        // The parent may be a sub-agent too.
        (event.alias, event.parent) = (event.caller.session.replace(parent.clone()), Some(parent));
    }
    if is_editor {
        // It is not known to go by a long timeout, or to refuse a call whose hook runs past one.
        (event.phrases, event.longest_hold) = (Phrases::Never, Duration::ZERO);
    }
    Ok(event)
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Config {
    mcp_servers: BTreeMap<String, IgnoredAny>,
    trusted_folders: Vec<PathBuf>,
}

fn call(payload: &mut Payload, site: &Site) -> anyhow::Result<Call> {
    let (input, cwd) = (tools::unwrapped(payload.tool_input.take()), site.cwd.to_path_buf());
    let name = payload.tool_name.as_deref().context("the payload has no `tool_name`")?;
    // No built-in tool has a dash in its name.
    if !name.contains('-') {
        return tools::builtin(TOOLS, name, input, cwd);
    }
    let files = site
        .project_files(".mcp.json .github/mcp.json")
        .chain([HARNESS.profile.folder(site.dirs).join("mcp-config.json")]);
    let servers: Vec<_> = files
        .flat_map(|file| read_settings::<Config>(&file).mcp_servers.into_keys())
        .chain(["github-mcp-server".into()])
        .collect();
    let (server, tool) = tools::split(name, '-', &servers).unwrap_or((name, ""));
    tools::mcp(server, tool, input, cwd)
}

/// The CLI reads the flat fields, and VS Code the nested ones.
fn reply(reply: &Reply) -> String {
    let (text, fields) = match reply {
        Reply::Neutral => return String::new(),
        Reply::Notice(text) => (text, json!({"systemMessage": text})),
        Reply::Refusal(text) => (
            text,
            json!({
                "permissionDecision": "deny",
                "permissionDecisionReason": text,
                "hookSpecificOutput": denial(text),
            }),
        ),
        Reply::Answer(text) => (text, json!({"additionalContext": text})),
    };
    // The CLI cuts a reason to one line of the screen, but shows a progress message whole.
    let progress =
        std::env::var_os("COPILOT_CLI").map(|_| format!("{}\n", json!({"type": "progress", "message": text})));
    format!("{}{fields}", progress.unwrap_or_default())
}

fn obstacles(site: &Site, installed: &Installed) -> Vec<Problem> {
    let folder = HARNESS.profile.folder(site.dirs);
    let project = site.project_files(
        ".github/copilot/settings.json .github/copilot/settings.local.json .claude/settings.json \
        .claude/settings.local.json",
    );
    let files = project.chain([folder.join("settings.json"), folder.join("config.json"), installed.file.clone()]);
    let switched_off = |file: &Path| {
        Problem::new(
            format!("{} switches Copilot's hooks off", file.display()),
            "Remove \"disableAllHooks\" from that file",
        )
    };
    let mut problems: Vec<_> = files
        .filter(|file| read_settings::<Switches>(file).disable_all_hooks == true)
        .map(|file| switched_off(&file))
        .collect();
    if installed.level == Level::Project
        && !read_settings::<Config>(&folder.join("config.json"))
            .trusted_folders
            .iter()
            .any(|trusted| site.cwd.starts_with(trusted))
    {
        problems.push(Problem::new(
            "Copilot does not trust this folder, so it skips its hooks",
            "Trust the folder in Copilot, or run `allowit install copilot` without --project",
        ));
    }
    problems
}
