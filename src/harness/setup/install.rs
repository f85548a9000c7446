//! Adding and removing a hook.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Context;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::config::Settings;
use super::{Format, Handler, Level, Options, Site};
use crate::harness::Harness;
use crate::text::command_line;
use crate::user_file;
use crate::workspace::Workspace;

/// The line of the plugin that names the binary.
pub(super) const PLUGIN_BINARY: &str = "const ALLOWIT = ";
/// The line that has the hook's options and its timeout.
pub(super) const PLUGIN_HOOK: &str = "const HOOK = ";

#[derive(Default, Serialize, Deserialize)]
pub(super) struct PluginHook {
    pub options: Vec<String>,
    timeout: u128,
}

pub struct Change {
    pub file: PathBuf,
    pub is_changed: bool,
}

pub(super) fn plugin_text(template: &str, binary: &str, options: Options) -> String {
    let fitted = |line: &str| match options.timeout() {
        _ if line.starts_with(PLUGIN_BINARY) => format!("{PLUGIN_BINARY}{}\n", json!(binary)),
        Some(timeout) if line.starts_with(PLUGIN_HOOK) => {
            format!("{PLUGIN_HOOK}{}\n", json!(PluginHook { options: options.words(), timeout: timeout.as_millis() }))
        }
        _ => format!("{line}\n"),
    };
    template.lines().map(fitted).collect()
}

pub(super) fn hook_command(binary: &str, harness: &Harness, options: Options) -> String {
    command_line([binary, "hook", harness.name].into_iter().chain(options.words().iter().map(String::as_str)))
}

/// Only a call waits. The other handlers stay as they are, since Codex distrusts a changed one.
fn fit(handler: &mut Handler, binary: &str, harness: &Harness, options: Options) {
    let options = Options { wait: options.wait.filter(|_| handler.gets_calls()), ..options };
    handler.settings["command"] = hook_command(binary, harness, options).into();
    if let Some(timeout) = options.timeout() {
        let (key, unit) = harness.setup.timeout;
        handler.settings[key] = json!(timeout.as_millis() / unit.as_millis());
    }
}

impl Site<'_> {
    pub(super) fn file(&self, harness: &Harness, level: Level) -> PathBuf {
        if level == Level::Project {
            self.project().join(harness.profile.project_hook())
        } else {
            harness.profile.user_hook(self.dirs)
        }
    }

    /// The user's settings may be a link into their dotfiles. A project's must not lead out of the project.
    fn real_file(&self, harness: &Harness, level: Level, workspace: &Workspace) -> anyhow::Result<PathBuf> {
        let file = self.file(harness, level);
        if level == Level::Project {
            user_file::confined(workspace, &file, &self.project())
        } else {
            Ok(workspace.real(&file))
        }
    }

    /// A project's hook is shared through git, so it names no path of this machine, and never waits.
    pub fn install(
        &self,
        harness: &Harness,
        level: Level,
        binary: &Path,
        wait: Option<Duration>,
        workspace: &Workspace,
    ) -> anyhow::Result<Change> {
        let file = self.real_file(harness, level, workspace)?;
        let binary = if level == Level::Project {
            "allowit"
        } else {
            binary.to_str().context("the binary's path is not UTF-8")?
        };
        let is_project_hook = level == Level::Project;
        let options = Options { is_project_hook, wait: wait.filter(|_| !is_project_hook) };
        let old = user_file::read(&file)?;
        let new = match harness.setup.format {
            Format::Plugin(template) => plugin_text(template, binary, options),
            Format::Json(template) => {
                let fit = |handler: &mut Handler| fit(handler, binary, harness, options);
                let edit = || {
                    Settings::parse(old.as_deref().unwrap_or_default())
                        .and_then(|settings| settings.add(template, fit).map(|()| settings.text()))
                };
                edit().with_context(|| format!("{} was left as it is", file.display()))?
            }
        };
        if let Some((name, text)) = harness.setup.companion.filter(|_| level == Level::User) {
            user_file::write(&harness.profile.folder(self.dirs).join(name), text)?;
        }
        let is_changed = old.as_ref() != Some(&new);
        if is_changed {
            user_file::write(&file, &new)?;
        }
        Ok(Change { file, is_changed })
    }

    pub fn uninstall(&self, harness: &Harness, level: Level, workspace: &Workspace) -> anyhow::Result<Option<PathBuf>> {
        if self.installed(harness, level)?.is_none() {
            return Ok(None);
        }
        let file = self.real_file(harness, level, workspace)?;
        let rest = match harness.setup.format {
            Format::Plugin(_) => String::new(),
            Format::Json(_) => {
                let settings = Settings::parse(&user_file::read(&file)?.unwrap_or_default())?;
                settings.remove();
                settings.text()
            }
        };
        let is_empty = ["", "{}", "{\"version\":1}"].contains(&rest.replace(char::is_whitespace, "").as_str());
        // The user's own settings stay, even if nothing is left in them.
        let is_theirs = level == Level::User && !harness.profile.user.hook.contains("allowit");
        if !is_empty || is_theirs {
            user_file::write(&file, &rest)?;
            return Ok(Some(file));
        }
        let companion = harness
            .setup
            .companion
            .filter(|_| level == Level::User)
            .map(|(name, _)| harness.profile.folder(self.dirs).join(name));
        for path in [&file].into_iter().chain(companion.iter().filter(|path| path.exists())) {
            std::fs::remove_file(path).with_context(|| format!("cannot remove {}", path.display()))?;
            // An extension's own folders go with it.
            path.ancestors()
                .skip(1)
                .take_while(|folder| {
                    companion.as_ref().and_then(|path| path.parent()).is_some_and(|top| folder.starts_with(top))
                })
                .for_each(|folder| drop(std::fs::remove_dir(folder)));
        }
        Ok(Some(file))
    }
}
