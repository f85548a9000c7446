//! Codex CLI.

use std::collections::BTreeMap;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;

use super::setup::{Format, Handler, Installed, Level, Problem, Setup, Site};
use super::tools::{Shape, Tools};
use super::{Delivery, Event, Harness, IfKilled, Kind, Payload, claude_code};
use crate::call::{Call, Shell};
use crate::digest;
use crate::dirs::Dirs;
use crate::gate::session::Reply;
use crate::phrase::Wrapper;
use crate::profile::{self, Profile};
use crate::workspace::files;

pub static HARNESS: Harness = Harness {
    name: "codex",
    title: "Codex",
    key: "codex",
    variables: "CODEX_SESSION_ID CODEX_THREAD_ID CODEX_SANDBOX",
    profile: Profile {
        programs: "codex",
        wrappers: &[Wrapper::Leading("# Context from my IDE setup:", "## My request for Codex:")],
        machine_marks: &[],
        variable: "CODEX_HOME",
        default: ".codex",
        name: "",
        user: profile::Settings { hook: "hooks.json", others: SETTINGS },
        project_folder: ".codex",
        project: profile::Settings { hook: "hooks.json", others: SETTINGS },
        anywhere: "",
        managed: &["etc/codex"],
        overrides: "",
    },
    read,
    reply,
    if_killed: IfKilled::Refuses,
    setup: Setup {
        format: Format::Json(include_str!("../../hooks/codex.json")),
        timeout: ("timeout", Duration::from_secs(1)),
        companion: None,
        obstacles,
        as_plugin,
        probe: claude_code::PROBE,
        next_step: "Start codex and accept the hook review. Until then it skips the hook without saying so.",
        on_waiting: " In code mode, which most models use, that is 25 seconds at most. Each change of the time needs \
            a new review in Codex.",
    },
};

const SETTINGS: &str = "config.toml prompts plugins automations";
/// How the id of a call starts when the model makes it from JavaScript.
const CODE_MODE_CALL: &str = "exec-";
/// Such a script hands back to the model after about 31 seconds, finished or not.
const CODE_MODE_HOLD: Duration = Duration::from_secs(25);
const MAX_FIRST_LINE_BYTES: u64 = 1 << 20;

const TOOLS: Tools = &[
    ("Bash", Shape::Shell),
    ("apply_patch", Shape::Patch),
    ("view_image", Shape::Read),
    ("write_stdin", Shape::Typing),
    (
        "spawn_agent send_input multi_agent_v1send_input multi_agent_v1spawn_agent collaborationspawn_agent \
         collaborationsend_message collaborationfollowup_task mcp__codex_tui__send_message_to_thread \
         mcp__codex_tui__create_thread automation_update",
        Shape::Message,
    ),
];

fn read(mut payload: Payload, _: &Delivery) -> anyhow::Result<Event> {
    let kind = match payload.event_name()? {
        // `write_stdin` does not reach any hook.
        "PreToolUse" => {
            let shell = Shell { hides_typing: true, ..Shell::of_user() };
            Kind::Call(Call { shell, ..claude_code::call(&mut payload, TOOLS)? })
        }
        "UserPromptSubmit" => payload.typed(&HARNESS.profile),
        "PostToolUse" | "PostToolUseFailure" => payload.call_ended(),
        "Stop" => Kind::Stop { can_show: true },
        "SessionEnd" => Kind::SessionEnd,
        _ => Kind::Other,
    };
    // The payload's directory follows each command's, while the hook itself stays in the session's.
    let mut event = payload.event(&HARNESS, kind, "")?;
    if let Ok(directory) = std::env::current_dir() {
        event.started_in = directory;
    }
    if event.caller.call.as_ref().is_some_and(|id| id.starts_with(CODE_MODE_CALL)) {
        event.longest_hold = CODE_MODE_HOLD;
    }
    let transcript = payload.transcript_path;
    event.is_headless = Box::new(move || transcript.as_ref().and_then(|path| path.as_str()).is_some_and(is_from_exec));
    Ok(event)
}

#[derive(Deserialize)]
struct TranscriptLine {
    payload: SessionMeta,
}

#[derive(Deserialize)]
struct SessionMeta {
    originator: String,
}

/// A transcript's first line says what started its session.
fn is_from_exec(transcript: &str) -> bool {
    let Ok((file, _)) = crate::regular_file::open(transcript.as_ref()) else { return false };
    let mut lines = serde_json::Deserializer::from_reader(BufReader::new(file.take(MAX_FIRST_LINE_BYTES))).into_iter();
    matches!(lines.next(), Some(Ok(TranscriptLine { payload })) if payload.originator == "codex_exec")
}

/// Codex takes Claude Code's replies, and runs the call if a denial has any field that it does not know.
fn reply(reply: &Reply) -> String {
    match reply {
        // It shows the human the whole reason.
        Reply::Refusal(text) => json!({"hookSpecificOutput": claude_code::denial(text)}).to_string(),
        other => claude_code::reply(other),
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    /// It counts only among an administrator's requirements.
    allow_managed_hooks_only: bool,
    plugins: BTreeMap<String, Plugin>,
    features: Features,
    hooks: Hooks,
    projects: BTreeMap<String, Project>,
}

#[derive(Default, Deserialize)]
struct Features {
    hooks: Option<bool>,
    /// Its older name.
    codex_hooks: Option<bool>,
}

#[derive(Deserialize)]
struct Plugin {
    enabled: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Hooks {
    state: BTreeMap<String, HookState>,
}

#[derive(Deserialize)]
struct HookState {
    trusted_hash: Option<String>,
    enabled: Option<bool>,
}

#[derive(Deserialize)]
struct Project {
    trust_level: Option<String>,
}

fn config(file: &Path) -> Config {
    toml::from_str(&files::read_text(file).unwrap_or_default()).unwrap_or_default()
}

fn as_plugin(dirs: &Dirs) -> Option<PathBuf> {
    let file = HARNESS.profile.folder(dirs).join("config.toml");
    let is_ours = |(name, plugin): (&String, &Plugin)| name.starts_with("allowit@") && plugin.enabled != Some(false);
    config(&file).plugins.iter().any(is_ours).then_some(file)
}

/// `trusted` are the project's files that Codex reads. Of the files that set the feature, the last one counts.
fn switched_off(dirs: &Dirs, trusted: Vec<PathBuf>) -> Option<Problem> {
    let managed = |name| HARNESS.profile.managed_folders(dirs).map(move |folder| folder.join(name));
    let problem = |file: PathBuf, fix| Problem::new(format!("{} switches Codex's hooks off", file.display()), fix);
    if let Some(file) = managed("requirements.toml").find(|file| config(file).allow_managed_hooks_only) {
        return Some(problem(file, "Have `allow_managed_hooks_only` removed from it, or the hook added there"));
    }
    let files = managed("config.toml").chain([HARNESS.profile.folder(dirs).join("config.toml")]).chain(trusted);
    let files = files.chain(managed("managed_config.toml")).chain(managed("requirements.toml"));
    let setting = |file: PathBuf| {
        let Features { hooks, codex_hooks } = config(&file).features;
        Some((hooks.or(codex_hooks)?, file))
    };
    let (is_on, file) = files.filter_map(setting).last()?;
    (!is_on).then(|| problem(file, "Remove `hooks = false` or `codex_hooks = false` from its [features]"))
}

fn snake_case(event: &str) -> String {
    event.chars().flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain(c.to_lowercase())).skip(1).collect()
}

/// What Codex records when the user accepts a handler: the digest of its settings, with the defaults filled in.
fn trusted_hash(handler: &Handler) -> String {
    let timeout = handler.settings["timeout"].as_u64();
    let timeout = if handler.event == "SessionEnd" { timeout.unwrap_or(1).min(3) } else { timeout.unwrap_or(600) };
    let mut hook = json!({"async": false, "command": handler.command, "timeout": timeout, "type": "command"});
    for key in ["onFailure", "statusMessage"].into_iter().filter(|key| !handler.settings[key].is_null()) {
        hook[key] = handler.settings[key].clone();
    }
    let mut group = json!({"event_name": snake_case(&handler.event), "hooks": [hook]});
    if let Some(matcher) = handler.matcher.as_deref().filter(|_| handler.event != "UserPromptSubmit") {
        group["matcher"] = matcher.into();
    }
    format!("sha256:{}", digest::of(group.to_string()))
}

fn obstacles(site: &Site, installed: &Installed) -> Vec<Problem> {
    let user_file = HARNESS.profile.folder(site.dirs).join("config.toml");
    let (user, mut problems) = (config(&user_file), Vec::from_iter(installed.unless_strict_json(HARNESS.title)));
    let is_project_trusted = site.project_files("").any(|root| {
        user.projects
            .iter()
            .any(|(path, project)| Path::new(path) == root && project.trust_level.as_deref() == Some("trusted"))
    });
    let trusted = if is_project_trusted { site.project_files(".codex/config.toml").collect() } else { Vec::new() };
    problems.extend(switched_off(site.dirs, trusted));
    if installed.level == Level::Project && !is_project_trusted {
        problems.push(Problem::new(
            "Codex does not trust this project, so it skips its hooks",
            "Start codex here and trust the folder",
        ));
    }
    if let Some(key) = installed.other_keys.iter().find(|key| *key != "description") {
        problems.push(Problem::new(
            format!("Codex ignores all of {}, because of the key \"{key}\"", installed.file.display()),
            "Remove that key",
        ));
    }
    let state = |handler: &Handler| {
        let place = format!(":{}:{}:{}", snake_case(&handler.event), handler.position.0, handler.position.1);
        let is_ours = |key: &str| {
            if installed.level == Level::Plugin {
                key.starts_with("allowit@")
            } else {
                Path::new(key) == installed.file
            }
        };
        user.hooks.state.iter().find(|(key, _)| key.strip_suffix(&place).is_some_and(is_ours)).map(|(_, state)| state)
    };
    // A plugin's hash has the digest of the plugin's files after the handler's own.
    let is_trusted = |handler: &Handler| {
        state(handler)
            .and_then(|state| state.trusted_hash.as_ref())
            .is_some_and(|hash| hash.starts_with(&trusted_hash(handler)))
    };
    let is_disabled = |handler: &Handler| state(handler).is_some_and(|state| state.enabled == Some(false));
    let guarding = || installed.handlers.iter().filter(|handler| !handler.only_watches());
    if !guarding().all(is_trusted) {
        problems.push(Problem::new("Codex has not trusted the hook", "Start codex and accept the hook review"));
    } else if guarding().any(is_disabled) {
        problems.push(Problem::new("The hook is disabled in Codex", "Start codex and enable it under /hooks"));
    } else if installed.handlers.iter().any(|handler| !is_trusted(handler) || is_disabled(handler)) {
        let why = "Codex skips the hook's handlers for the ends of calls and turns";
        problems.push(Problem::deaf(why, "Start codex, and accept the hook review or enable them under /hooks"));
    }
    problems
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hash_is_the_one_that_codex_recorded() {
        let settings = json!({"timeout": 10, "onFailure": "block"});
        let handler = Handler {
            event: "PreToolUse".into(),
            position: (0, 0),
            matcher: None,
            command: "'/bin/true' hook \"codéx\"".into(),
            settings,
        };
        assert_eq!(trusted_hash(&handler), "sha256:09b4c2e856426b387b7687d9efa1d49e45eef914b2a1f873768b5f6689235546");
    }
}
