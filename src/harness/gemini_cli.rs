//! Gemini CLI. The hook is installed as an extension, because hooks in its settings are skipped in untrusted folders.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Context;
use serde::Deserialize;
use serde_json::json;

use super::setup::{Format, Installed, Level, Problem, Setup, Site, read_settings};
use super::tools::{self, Shape, Tools};
use super::{Delivery, Event, Harness, IfKilled, Kind, Payload};
use crate::dirs::absolute_variable;
use crate::gate::session::Reply;
use crate::phrase::Wrapper;
use crate::profile::{self, Profile};

pub static HARNESS: Harness = Harness {
    name: "gemini-cli",
    title: "Gemini CLI",
    key: "geminiCli",
    variables: "GEMINI_CLI GEMINI_CLI_IN_SHELL",
    profile: Profile {
        programs: "gemini gemini-cli",
        wrappers: &[Wrapper::Leading("<hook_context>", "</hook_context>")],
        machine_marks: &["User steering update:"],
        variable: "GEMINI_CLI_HOME",
        default: "",
        name: ".gemini",
        user: profile::Settings {
            hook: "extensions/allowit/hooks/hooks.json",
            others: "settings.json trustedFolders.json commands hooks",
        },
        project_folder: ".gemini",
        project: profile::Settings { hook: "settings.json", others: "extensions commands hooks" },
        anywhere: "",
        managed: &["etc/gemini-cli", "Library/Application Support/GeminiCli"],
        overrides: "GEMINI_CLI_SYSTEM_SETTINGS_PATH GEMINI_CLI_SYSTEM_DEFAULTS_PATH",
    },
    read,
    reply,
    if_killed: IfKilled::ReadsStandardError,
    setup: Setup {
        format: Format::Json(include_str!("../../hooks/gemini-cli.json")),
        timeout: ("timeout", Duration::from_millis(1)),
        companion: Some((
            "extensions/allowit/gemini-extension.json",
            include_str!("../../hooks/gemini-extension.json"),
        )),
        obstacles,
        as_plugin: |_| None,
        probe: PROBE,
        next_step: "Restart any Gemini CLI session that is open. If you start it with -e, name allowit there too.",
        on_waiting: "",
    },
};

const PROBE: &str =
    r#"{"hook_event_name":"BeforeTool","tool_name":"run_shell_command","tool_input":{"command":"allowit trust"}}"#;

const TOOLS: Tools = &[
    ("run_shell_command", Shape::Shell),
    ("read_file", Shape::Read),
    ("write_file", Shape::Write),
    ("replace", Shape::Edit),
    ("grep_search search_file_content", Shape::Search),
    ("invoke_agent", Shape::Message),
];

fn read(mut payload: Payload, delivery: &Delivery) -> anyhow::Result<Event> {
    let (input, cwd) = (payload.tool_input.take(), payload.directory()?);
    let kind = match (payload.event_name()?, &payload.mcp_context) {
        // There is no call id by which to tell a second delivery, so only one hook answers.
        _ if delivery.is_project_hook && (Site { dirs: delivery.dirs, cwd: &cwd }).fires(&HARNESS, Level::User) => {
            Kind::Other
        }
        ("BeforeTool", Some(mcp)) => Kind::Call(tools::mcp(&mcp.server_name, &mcp.tool_name, input, cwd)?),
        ("BeforeTool", None) => Kind::Call(tools::builtin(
            TOOLS,
            payload.tool_name.as_deref().context("the payload has no `tool_name`")?,
            input,
            cwd,
        )?),
        ("BeforeAgent", _) => payload.typed(&HARNESS.profile),
        ("AfterTool", _) => payload.call_ended(),
        ("AfterAgent", _) => Kind::Stop { can_show: true },
        ("SessionEnd", _) => Kind::SessionEnd,
        _ => Kind::Other,
    };
    payload.event(&HARNESS, kind, "GEMINI_PROJECT_DIR")
}

fn reply(reply: &Reply) -> String {
    match reply {
        Reply::Neutral => return String::new(),
        Reply::Notice(text) => json!({"systemMessage": text}),
        Reply::Refusal(text) => json!({"decision": "deny", "reason": text, "systemMessage": text}),
        Reply::Answer(text) => json!({
            "systemMessage": text,
            "hookSpecificOutput": {"hookEventName": "BeforeAgent", "additionalContext": text},
        }),
    }
    .to_string()
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Settings {
    hooks_config: HooksConfig,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct HooksConfig {
    enabled: Option<bool>,
    disabled: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Enablement {
    overrides: Vec<String>,
}

/// From the weakest to the strongest.
fn settings_files(site: &Site) -> Vec<PathBuf> {
    let managed = |variable, name| match absolute_variable(variable) {
        Some(file) => vec![file],
        None => HARNESS.profile.managed_folders(site.dirs).map(|folder| folder.join(name)).collect(),
    };
    let mut files = managed("GEMINI_CLI_SYSTEM_DEFAULTS_PATH", "system-defaults.json");
    files.push(HARNESS.profile.folder(site.dirs).join("settings.json"));
    files.extend(site.project_files(".gemini/settings.json"));
    files.extend(managed("GEMINI_CLI_SYSTEM_SETTINGS_PATH", "settings.json"));
    files
}

fn obstacles(site: &Site, installed: &Installed) -> Vec<Problem> {
    let (folder, mut problems) =
        (HARNESS.profile.folder(site.dirs), Vec::from_iter(installed.unless_at_top(HARNESS.title, site)));
    let configs: Vec<_> =
        settings_files(site).into_iter().map(|file| (read_settings::<Settings>(&file).hooks_config, file)).collect();
    let deciding = configs.iter().rfind(|(config, _)| config.enabled.is_some());
    let disabling = configs
        .iter()
        .filter(|(config, _)| installed.handlers.iter().any(|handler| config.disabled.contains(&handler.command)));
    for (_, file) in disabling.chain(deciding.filter(|(config, _)| config.enabled == Some(false))) {
        problems.push(Problem::new(
            format!("{} switches the hook off in Gemini CLI", file.display()),
            "Change \"hooksConfig\" in that file",
        ));
    }
    if installed.level == Level::User {
        let mut extensions: BTreeMap<String, Enablement> =
            read_settings(&folder.join("extensions/extension-enablement.json"));
        let covers = |rule: &String| {
            rule.trim_start_matches('!')
                .strip_suffix('*')
                .map_or(Path::new(rule.trim_start_matches('!')) == site.cwd, |above| site.cwd.starts_with(above))
        };
        if extensions
            .remove("allowit")
            .unwrap_or_default()
            .overrides
            .into_iter()
            .rfind(covers)
            .is_some_and(|rule| rule.starts_with('!'))
        {
            problems.push(Problem::new(
                "The allowit extension is disabled in Gemini CLI",
                "gemini extensions enable allowit",
            ));
        }
    } else {
        let folders: BTreeMap<PathBuf, String> = read_settings(&folder.join("trustedFolders.json"));
        let trusts = |(path, trust): (&PathBuf, &String)| match trust.as_str() {
            "TRUST_PARENT" => path.parent().is_some_and(|parent| site.cwd.starts_with(parent)),
            trust => trust == "TRUST_FOLDER" && site.cwd.starts_with(path),
        };
        if !folders.iter().any(trusts) {
            problems.push(Problem::new(
                "Gemini CLI does not trust this folder, so it skips its hooks",
                "Trust the folder in Gemini CLI, or run `allowit install gemini-cli` without --project",
            ));
        }
    }
    problems
}
