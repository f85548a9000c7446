//! Which effects a written rule selects, and which of them its exemptions cover.

use super::glob::PathGlob;
use super::judge::{Hit, Judge};
use super::rule::{LazyRegex, Selector};
use super::{Action, Layer, Rule, same_tool};
use crate::effects::{Change, CommandPattern, Effect, Extent, Kind, Run, Verb};
use crate::workspace::Repository;
use crate::workspace::files::{self};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

impl<'a> Judge<'a> {
    /// Whether a hit comes through one of the commands, and if so, whether the scripts in between are as committed.
    pub(super) fn through(&self, layer: &Layer, patterns: &[CommandPattern], hit: &Hit) -> Option<bool> {
        let is_inside =
            |run: &Run| layer.root().is_none_or(|root| run.cwd.as_deref().unwrap_or(&self.cwd).starts_with(root));
        let scripts = hit.effect.origin.through(|run| is_inside(run) && self.is_command(layer, patterns, run))?;
        Some(scripts.iter().all(|script| {
            *self.unchanged.borrow_mut().entry(script.clone()).or_insert_with(|| self.is_as_committed(script))
        }))
    }

    fn is_as_committed(&self, script: &Path) -> bool {
        let is_touched = self.effects.changes().any(|change| {
            script.starts_with(&change.at.path)
                && !matches!(change.verb, Verb::Permissions | Verb::MakeDirectory)
                && !matches!(change.extent, Extent::Typed(_))
        });
        // A new dependency changes a manifest, but not its scripts.
        let scripts_of = |text: &str| {
            serde_json::from_str::<serde_json::Value>(text).ok().map(|mut manifest| manifest["scripts"].take())
        };
        let is_same = |(head, now): (String, String)| {
            head.lines().eq(now.lines())
                || (script.ends_with("package.json")
                    && now.trim_start().starts_with('{')
                    && head.trim_start().starts_with('{')
                    && scripts_of(&head) == scripts_of(&now))
        };
        !is_touched && self.workspace.git.head_and_now(script).is_some_and(is_same)
    }

    fn is_command(&self, layer: &Layer, patterns: &[CommandPattern], run: &Run) -> bool {
        let root = || {
            layer.root().map_or_else(|| self.workspace.top_level(run.cwd.as_deref().unwrap_or(&self.cwd)), Into::into)
        };
        patterns.iter().any(|pattern| pattern.matches(run, root))
    }

    fn is_tool(&self, layer: &Layer, names: &[String], input: &[(String, LazyRegex)]) -> bool {
        let holds = |(name, regex): &(String, LazyRegex)| {
            let mut fields = self.call.input.iter().filter(|field| {
                field.name.strip_prefix(name.as_str()).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
            });
            fields.any(|field| regex.compiled().is_none_or(|regex| regex.is_match(&field.value)))
        };
        let applies = || layer.root().is_none_or(|root| self.cwd.starts_with(root)) || self.policy.started_under(layer);
        names.iter().any(|name| same_tool(name, &self.call.tool)) && applies() && input.iter().all(holds)
    }

    /// What a relative glob in the user's or the organisation's policy is relative to.
    fn top(&self, glob: &PathGlob, path: &Path) -> PathBuf {
        if glob.is_anchored() {
            PathBuf::new()
        } else {
            Repository::containing(path).map_or_else(|| self.workspace.project().into(), |repository| repository.root)
        }
    }

    pub(super) fn hits(&self, layer: &Layer, rule: &Rule) -> Vec<Hit<'a>> {
        let mut hits = Vec::new();
        for effect in &self.effects.list {
            match (&rule.selector, &effect.kind) {
                (Selector::Command(patterns), Kind::Run(run)) if self.is_command(layer, patterns, run) => {
                    let is_inside =
                        layer.root().is_none_or(|root| run.cwd.as_deref().unwrap_or(&self.cwd).starts_with(root));
                    hits.extend((is_inside || self.policy.started_under(layer)).then(|| Hit::of(effect)));
                }
                (Selector::Tool(names, input), Kind::Tool) if self.is_tool(layer, names, input) => {
                    hits.push(Hit::of(effect))
                }
                (_, Kind::Expose(..)) => {}
                (selector, kind) => {
                    let before = hits.len();
                    globs_for(selector, effect)
                        .into_iter()
                        .flatten()
                        .for_each(|glob| self.path_hits(glob, effect, &mut hits));
                    if let (Selector::Write(_, Some(content)), Kind::Change(change)) = (selector, kind)
                        && hits.len() > before
                        && !adds(change, content)
                    {
                        hits.truncate(before);
                    }
                }
            }
        }
        hits
    }

    fn path_hits(&self, glob: &PathGlob, effect: &'a Effect, hits: &mut Vec<Hit<'a>>) {
        let Some(at) = effect.location() else { return };
        let [spelled, real] = glob.bases(&self.top(glob, &at.path), self.workspace);
        match &effect.kind {
            Kind::Change(change)
                if matches!(change.extent, Extent::Like(_))
                    || (change.extent != Extent::Itself
                        && files::kind(&at.path) == Some(files::FileKind::Directory)) =>
            {
                hits.extend(Hit::each(effect, glob.files_below(&real, &at.path, change, self.workspace)));
            }
            _ => {
                let is_match = glob.matches(&real, &at.path, self.workspace)
                    || at.alias.iter().any(|alias| glob.matches(&spelled, alias, self.workspace));
                hits.extend(is_match.then(|| Hit::of(effect)));
            }
        }
    }

    /// The layer's `allow` rules that cover a hit, each with whether the scripts behind it are as committed.
    pub(super) fn allows<'s>(&'s self, layer: &'s Layer, hit: &'s Hit) -> impl Iterator<Item = (&'s Rule, bool)> {
        let covers = move |rule: &Rule| {
            // Only the real path counts, so that a link cannot widen an exemption.
            let is_at = |globs: &[PathGlob]| {
                hit.path().is_some_and(|path| {
                    globs.iter().any(|glob| {
                        glob.matches(&glob.bases(&self.top(glob, path), self.workspace)[0], path, self.workspace)
                    })
                })
            };
            match (&rule.selector, &hit.effect.kind) {
                (Selector::Command(patterns), _) => self.through(layer, patterns, hit),
                (Selector::Tool(names, input), _) => self.is_tool(layer, names, input).then_some(true),
                (selector, _) => globs_for(selector, hit.effect).is_some_and(is_at).then_some(true),
            }
        };
        let allows = layer
            .rules
            .iter()
            .filter(move |rule| rule.action == Action::Allow && self.through(layer, &rule.unless, hit).is_none());
        allows.filter_map(move |rule| Some((rule, covers(rule)?)))
    }
}

/// A selector's globs, if it is about this kind of effect.
fn globs_for<'r>(selector: &'r Selector, effect: &Effect) -> Option<&'r [PathGlob]> {
    match (selector, &effect.kind) {
        (Selector::Read(globs), Kind::Read(_) | Kind::Expose(..)) | (Selector::Write(globs, _), Kind::Change(_)) => {
            Some(globs)
        }
        (Selector::Delete(globs), Kind::Change(change)) if change.verb.deletes() => Some(globs),
        _ => None,
    }
}

/// Whether a change adds text that matches. Lines that were there before are not added.
fn adds(change: &Change, content: &LazyRegex) -> bool {
    let Some(text) = change.text.as_deref().filter(|text| !text.is_empty()) else { return false };
    let Some(regex) = content.compiled() else { return true };
    if !regex.is_match(text) {
        return false;
    }
    let replaced = || {
        matches!(change.verb, Verb::Overwrite | Verb::Replace)
            .then(|| files::read_text(change.at_stake.as_ref()?).ok())
            .flatten()
    };
    let old = change.old_text.clone().or_else(replaced).unwrap_or_default();
    let known: BTreeSet<_> = old.lines().map(str::trim).collect();
    let new_lines: Vec<_> = text.lines().filter(|line| !known.contains(line.trim())).collect();
    regex.is_match(&new_lines.join("\n")) || regex.find_iter(text).count() > regex.find_iter(&old).count()
}
