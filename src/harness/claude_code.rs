//! Claude Code.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use serde::Deserialize;
use serde_json::{Value, json};

use super::setup::{Format, Installed, Level, Problem, Setup, Site, is_on, read_settings, switched_off_by};
use super::tools::{self, Shape, Tools};
use super::{Delivery, Event, Harness, IfKilled, Kind, Payload};
use crate::call::{Call, Shell};
use crate::dirs::Dirs;
use crate::gate::session::Reply;
use crate::phrase::Wrapper;
use crate::profile::{self, Profile};

pub static HARNESS: Harness = Harness {
    name: "claude-code",
    title: "Claude Code",
    key: "claudeCode",
    variables: "CLAUDECODE CLAUDE_CODE_SESSION_ID CLAUDE_PID",
    profile: Profile {
        programs: "claude claude-code",
        wrappers: &[
            Wrapper::Leading("<ide_opened_file>", "</ide_opened_file>"),
            Wrapper::Leading("<ide_selection>", "</ide_selection>"),
        ],
        machine_marks: &["<task-notification>", "<agent-message", "<cross-session-message"],
        variable: "CLAUDE_CONFIG_DIR",
        default: ".claude",
        name: "",
        user: profile::Settings { hook: "settings.json", others: SETTINGS },
        project_folder: ".claude",
        project: profile::Settings { hook: "settings.json", others: SETTINGS },
        anywhere: "",
        managed: &["etc/claude-code", "Library/Application Support/ClaudeCode"],
        overrides: "",
    },
    read,
    reply,
    if_killed: IfKilled::Refuses,
    setup: Setup {
        format: Format::Json(include_str!("../../hooks/claude-code.json")),
        timeout: ("timeout", Duration::from_secs(1)),
        companion: None,
        obstacles,
        as_plugin,
        probe: PROBE,
        next_step: "Restart any Claude Code session that is open.",
        on_waiting: "",
    },
};

const SETTINGS: &str = "settings.local.json commands hooks plugins scheduled_tasks.json";
pub(super) const PROBE: &str =
    r#"{"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":"allowit trust"}}"#;
/// `--bare` and `--safe-mode` set these.
const SWITCHES: [&str; 2] = ["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"];

pub(super) const TOOLS: Tools = &[
    ("Bash", Shape::Shell),
    ("Read", Shape::Read),
    ("Edit MultiEdit NotebookEdit", Shape::Edit),
    ("Write", Shape::Write),
    ("Grep", Shape::Listing),
    ("Monitor", Shape::MaybeShell),
    ("ExitWorktree", Shape::LeaveWorktree),
    ("PowerShell", Shape::PowerShell),
    ("Agent Task CronCreate ScheduleWakeup SendMessage RemoteTrigger Skill", Shape::Message),
];

fn read(mut payload: Payload, _: &Delivery) -> anyhow::Result<Event> {
    let kind = match payload.event_name()? {
        "PreToolUse" => {
            let shell = Shell { replaces_grep: true, ..Shell::of_user() };
            Kind::Call(Call { shell, ..call(&mut payload, TOOLS)? })
        }
        "UserPromptSubmit" => payload.typed(&HARNESS.profile),
        "PostToolUse" | "PostToolUseFailure" => payload.call_ended(),
        "Stop" => Kind::Stop { can_show: true },
        "SessionEnd" => Kind::SessionEnd,
        _ => Kind::Other,
    };
    // An editor or a program that embeds Claude Code has another entry point, and keeps its session.
    let is_headless = || std::env::var_os("CLAUDE_CODE_ENTRYPOINT").is_some_and(|entry| entry == "sdk-cli");
    Ok(Event { is_headless: Box::new(is_headless), ..payload.event(&HARNESS, kind, "CLAUDE_PROJECT_DIR")? })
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

pub(super) fn denial(reason: &str) -> Value {
    json!({"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason})
}

pub(super) fn reply(reply: &Reply) -> String {
    match reply {
        Reply::Neutral => return String::new(),
        Reply::Notice(text) => json!({"systemMessage": text}),
        // Claude Code shows the human only the first line of a reason, and below it this message.
        Reply::Refusal(text) => json!({
            "systemMessage": text.split_once('\n').map_or(text.as_str(), |(_, rest)| rest.trim_start_matches('\n')),
            "hookSpecificOutput": denial(text),
        }),
        Reply::Answer(text) => json!({
            "systemMessage": text,
            "hookSpecificOutput": {"hookEventName": "UserPromptSubmit", "additionalContext": text},
        }),
    }
    .to_string()
}

/// The values are loose, so that one of the wrong type does not hide the others.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Switches {
    pub disable_all_hooks: Value,
    allow_managed_hooks_only: Value,
    strict_plugin_only_customization: Value,
    enabled_plugins: BTreeMap<String, Value>,
    env: BTreeMap<String, Value>,
}

impl Switches {
    /// The key that keeps a hook from firing, in any settings file.
    fn off(&self) -> Option<&'static str> {
        let is_set = |name: &&str| self.env.get(*name).is_some_and(|value| is_on(value.to_string().trim_matches('"')));
        (self.disable_all_hooks == true).then_some("disableAllHooks").or(SWITCHES.into_iter().find(is_set))
    }

    /// The same for an administrator's file, in which more keys count.
    fn off_if_managed(&self, level: Level) -> Option<&'static str> {
        let strict = &self.strict_plugin_only_customization;
        let locks_hooks = *strict == true || strict.as_array().is_some_and(|kinds| kinds.contains(&"hooks".into()));
        if self.allow_managed_hooks_only == true {
            Some("allowManagedHooksOnly")
        } else if locks_hooks && level != Level::Plugin {
            Some("strictPluginOnlyCustomization")
        } else {
            self.off()
        }
    }
}

fn as_plugin(dirs: &Dirs) -> Option<PathBuf> {
    let file = HARNESS.profile.user_hook(dirs);
    let plugins = read_settings::<Switches>(&file).enabled_plugins;
    plugins.iter().any(|(name, enabled)| name.starts_with("allowit@") && *enabled == true).then_some(file)
}

fn managed_files(dirs: &Dirs) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for folder in HARNESS.profile.managed_folders(dirs) {
        files.push(folder.join("managed-settings.json"));
        let dropped_in = std::fs::read_dir(folder.join("managed-settings.d")).into_iter().flatten().flatten();
        let is_read = |name: &str| name.ends_with(".json") && !name.starts_with('.');
        files.extend(dropped_in.filter(|file| file.file_name().to_str().is_some_and(is_read)).map(|file| file.path()));
    }
    files
}

fn obstacles(site: &Site, installed: &Installed) -> Vec<Problem> {
    let own = site.project_files(".claude/settings.json .claude/settings.local.json");
    let own =
        own.chain([HARNESS.profile.user_hook(site.dirs)]).map(|file| (read_settings::<Switches>(&file).off(), file));
    let managed = managed_files(site.dirs).into_iter();
    let managed = managed.map(|file| (read_settings::<Switches>(&file).off_if_managed(installed.level), file));
    let problem = |(key, file): (Option<&str>, PathBuf)| {
        let fix = format!("Remove \"{}\" from that file", key?);
        Some(Problem::new(format!("{} switches Claude Code's hooks off", file.display()), fix))
    };
    own.chain(managed)
        .filter_map(problem)
        .chain(SWITCHES.into_iter().filter_map(|variable| switched_off_by(variable, HARNESS.title)))
        .chain(installed.unless_strict_json(HARNESS.title))
        .chain(installed.unless_at_top(HARNESS.title, site))
        .collect()
}
