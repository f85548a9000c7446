//! Whether a harness's hook will really fire here.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::Context;
use serde::de::DeserializeOwned;

use super::config::Settings;
use super::install::{PLUGIN_BINARY, PLUGIN_HOOK, PluginHook, hook_command, plugin_text};
use super::{Format, Handler, Installed, Level, Options, Problem, Site};
use crate::harness::Harness;
use crate::user_file;
use crate::{digest, dirs};

const CURRENT: &str = "current";
/// The digest of the plugin that 0.1 installed, less the line that names the binary.
const FIRST_PLUGIN: &str = "70e71ae30d8357983ab56c7224436c0dc2684024b203391ad74a417f912d7902";
/// What a hook may need after its wait: a last answer from the server, and judging the call once more.
const LEAST_MARGIN: Duration = Duration::from_secs(30);
const PROBE_PATIENCE: Duration = Duration::from_secs(5);

pub struct Health {
    /// The files that hold a hook of ours, whether or not it will fire.
    pub files: Vec<PathBuf>,
    pub fires: bool,
    pub problems: Vec<Problem>,
}

impl Site<'_> {
    pub fn installed(&self, harness: &Harness, level: Level) -> anyhow::Result<Option<Installed>> {
        if level == Level::Plugin {
            self.as_plugin(harness)
        } else {
            self.installed_in(harness, level, self.file(harness, level))
        }
    }

    fn installed_in(&self, harness: &Harness, level: Level, file: PathBuf) -> anyhow::Result<Option<Installed>> {
        let Some(text) = user_file::read(&file)? else { return Ok(None) };
        let (handlers, mut other_keys) = match harness.setup.format {
            Format::Json(_) => Settings::parse(&text)
                .map(|settings| (settings.handlers(), settings.keys()))
                .with_context(|| format!("{} cannot be read", file.display()))?,
            Format::Plugin(template) => {
                let binary: String = constant(&text, PLUGIN_BINARY);
                let options = Options::read(&constant::<PluginHook>(&text, PLUGIN_HOOK).options).unwrap_or_default();
                let rest: Vec<_> = text.lines().filter(|line| !line.starts_with(PLUGIN_BINARY)).collect();
                let edition = match () {
                    () if text.lines().eq(plugin_text(template, &binary, options).lines()) => CURRENT,
                    () if digest::of(rest.join("\n")) == FIRST_PLUGIN && text.lines().count() == rest.len() + 1 => {
                        FIRST_PLUGIN
                    }
                    () => "",
                };
                let command = hook_command(&binary, harness, options);
                (
                    vec![Handler {
                        event: String::new(),
                        position: (0, 0),
                        matcher: None,
                        command,
                        settings: edition.into(),
                    }],
                    Vec::new(),
                )
            }
        };
        other_keys.retain(|key| key != "hooks");
        Ok((!handlers.is_empty()).then_some(Installed { level, file, handlers, other_keys }))
    }

    /// A plugin's handlers are the template's, and the harness's settings say whether it is enabled.
    fn as_plugin(&self, harness: &Harness) -> anyhow::Result<Option<Installed>> {
        let (Some(file), Format::Json(template)) = ((harness.setup.as_plugin)(self.dirs), harness.setup.format) else {
            return Ok(None);
        };
        let handlers = Settings::parse(template)?.handlers();
        Ok(Some(Installed { level: Level::Plugin, file, handlers, other_keys: Vec::new() }))
    }

    /// Whether the hook at one level is there and has no problem that can be seen without running it.
    pub(in crate::harness) fn fires(&self, harness: &Harness, level: Level) -> bool {
        matches!(self.installed(harness, level), Ok(Some(installed)) if are_minor(&self.problems(harness, &installed)))
    }

    /// For how long the user's hook holds a call, if it does.
    pub fn wait(&self, harness: &Harness) -> Option<Duration> {
        self.installed(harness, Level::User).ok()??.handlers.iter().find_map(|handler| handler.options()?.wait)
    }

    pub fn health(&self, harness: &Harness) -> Health {
        let mut health = Health { files: Vec::new(), fires: false, problems: Vec::new() };
        let local = self.project().join(harness.profile.project_hook()).with_extension("local.json");
        let found = [Level::User, Level::Project, Level::Plugin].map(|level| self.installed(harness, level));
        for installed in found.into_iter().chain([self.installed_in(harness, Level::Project, local)]) {
            let problems = match installed {
                Ok(Some(installed)) if !health.files.contains(&installed.file) || installed.level == Level::Plugin => {
                    let mut problems = self.problems(harness, &installed);
                    if are_minor(&problems)
                        && let Err(error) = self_test(harness, &installed.handlers[0].command)
                    {
                        problems.push(Problem::new(
                            format!("{}'s hook failed its self-test: {error:#}", harness.title),
                            repair(harness, installed.level),
                        ));
                    }
                    let is_spare = health.fires && !are_minor(&problems);
                    health.fires |= are_minor(&problems);
                    if is_spare {
                        // A hook that the harness skips does no harm beside one that fires.
                        let obstacles = (harness.setup.obstacles)(self, &installed);
                        problems.retain(|problem| !obstacles.contains(problem));
                    }
                    health.files.push(installed.file);
                    problems
                }
                Ok(_) => continue,
                Err(error) => vec![Problem::new(format!("{error:#}"), "Mend that file")],
            };
            health
                .problems
                .extend(problems.into_iter().filter(|problem| !health.problems.contains(problem)).collect::<Vec<_>>());
        }
        health
    }

    fn problems(&self, harness: &Harness, installed: &Installed) -> Vec<Problem> {
        let (mut faults, mut is_deaf) = (Vec::new(), false);
        match harness.setup.format {
            Format::Plugin(_) => match installed.handlers[0].settings.as_str() {
                Some(CURRENT) => {}
                Some(FIRST_PLUGIN) => is_deaf = true,
                _ => faults.push("has been edited, or is from another version".into()),
            },
            Format::Json(template) => {
                for wanted in Settings::parse(template).map_or_default(|template| template.handlers()) {
                    let is_like = |handler: &&Handler| handler.event == wanted.event && handler.sees(&wanted.matcher);
                    match installed.handlers.iter().find(is_like) {
                        None if wanted.only_watches() => is_deaf = true,
                        Some(_) if wanted.only_watches() => {}
                        None => faults.push(format!("does not cover every {} event", wanted.event)),
                        Some(handler)
                            if ["onFailure", "failClosed", "async"].iter().any(|key| {
                                handler.settings.get(key).filter(|value| **value != false) != wanted.settings.get(key)
                            }) =>
                        {
                            faults.push(format!("would let a call run if it failed on {}", wanted.event));
                        }
                        Some(handler) if is_timed_out_early(handler, harness) => {
                            faults.push(format!("has too short a timeout for its --wait on {}", wanted.event));
                        }
                        Some(_) => {}
                    }
                }
            }
        }
        let companion = harness
            .setup
            .companion
            .filter(|_| installed.level == Level::User)
            .map(|(name, _)| harness.profile.folder(self.dirs).join(name));
        faults.extend(companion.filter(|file| !file.exists()).map(|file| format!("lacks {}", file.display())));
        faults.extend(
            installed.handlers.iter().find_map(|handler| command_fault(harness, installed.level, &handler.command)),
        );
        let needs_path = installed.handlers.iter().any(|handler| handler.command.starts_with("allowit "))
            && dirs::on_path("allowit").is_none();
        let missing = needs_path.then(|| {
            Problem::new(
                format!("{}'s hook runs allowit, which is not on the PATH", harness.title),
                "Put the binary's folder on your PATH",
            )
        });
        let problem = |fault: String| {
            Problem::new(
                format!("{}'s hook in {} {fault}", harness.title, installed.file.display()),
                repair(harness, installed.level),
            )
        };
        let deaf = (is_deaf && faults.is_empty()).then(|| {
            let why = format!(
                "{}'s hook lacks the events for the ends of calls and turns, which `allowit install` adds",
                harness.title
            );
            Problem::deaf(&why, repair(harness, installed.level))
        });
        faults
            .into_iter()
            .map(problem)
            .chain(missing)
            .chain((harness.setup.obstacles)(self, installed))
            .chain(deaf)
            .collect()
    }
}

/// The value that a line of the plugin gives, as JSON.
fn constant<T: DeserializeOwned + Default>(plugin: &str, start: &str) -> T {
    plugin.lines().find_map(|line| serde_json::from_str(line.strip_prefix(start)?).ok()).unwrap_or_default()
}

fn is_timed_out_early(handler: &Handler, harness: &Harness) -> bool {
    let (key, unit) = harness.setup.timeout;
    let timeout = handler.settings[key].as_f64().unwrap_or_default() * unit.as_secs_f64();
    let wait = handler.options().and_then(|options| options.wait);
    wait.is_some_and(|wait| timeout < (wait + LEAST_MARGIN).as_secs_f64())
}

fn are_minor(problems: &[Problem]) -> bool {
    problems.iter().all(|problem| problem.is_minor)
}

fn repair(harness: &Harness, level: Level) -> String {
    format!("allowit install {}{}", harness.name, if level == Level::Project { " --project" } else { "" })
}

/// A project's command comes from whoever wrote the repository, so only the standard one is ever run.
fn command_fault(harness: &Harness, level: Level, command: &str) -> Option<String> {
    let words = shlex::split(command).unwrap_or_default();
    match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [_, "hook", _, "--wait", _] if level == Level::Project => Some("waits, which only your own hook may".into()),
        [program, "hook", name, ref options @ ..] if name == harness.name && Options::read(options).is_some() => {
            match program {
                "allowit" => None,
                _ if level == Level::Project => Some("names a path, which other checkouts will not have".into()),
                _ => (!Path::new(program).is_absolute() || !dirs::is_executable(program.as_ref()))
                    .then(|| format!("runs {program}, which is not there")),
            }
        }
        _ => Some(format!("does not run `allowit hook {}`", harness.name)),
    }
}

/// Sends the configured command a call that must be blocked, in a home of its own so that nothing is logged.
fn self_test(harness: &Harness, command: &str) -> anyhow::Result<()> {
    let words = shlex::split(command).unwrap_or_default();
    let program = dirs::on_path(&words[0]).unwrap_or_else(|| words[0].clone().into());
    let (home, mut output) = (tempfile::tempdir()?, tempfile::tempfile()?);
    let mut hook = Command::new(program)
        .args(&words[1..])
        .env_clear()
        .env("HOME", home.path())
        .current_dir(home.path())
        .stdin(Stdio::piped())
        .stdout(output.try_clone()?)
        .stderr(Stdio::null())
        .spawn()?;
    let _ = hook.stdin.take().map(|mut stdin| stdin.write_all(harness.setup.probe.as_bytes()));
    let start = Instant::now();
    while hook.try_wait()?.is_none() {
        if start.elapsed() > PROBE_PATIENCE {
            hook.kill()?;
        }
        std::thread::sleep(Duration::from_micros(200));
    }
    std::io::Seek::rewind(&mut output)?;
    anyhow::ensure!(
        std::io::read_to_string(output)?.contains("self.approve"),
        "it did not block a call that it must block"
    );
    Ok(())
}
