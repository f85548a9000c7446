//! Which effects a written rule selects, and which of them its exemptions cover.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::glob::PathGlob;
use super::judge::{Hit, Judge};
use super::places::Places;
use super::rule::{LazyRegex, Selector};
use super::{Action, Layer, Rule, same_tool};
use crate::effects::{CommandPattern, Effect, Extent, Kind, Likeness, Run, Verb};
use crate::text::{may_start, wildcard};
use crate::workspace::Repository;

impl<'a> Judge<'a> {
    /// Whether a hit comes through one of the commands, and if so, whether the scripts in between are as committed.
    pub(super) fn through(
        &self,
        layer: &Layer,
        patterns: &[CommandPattern],
        places: &[PathGlob],
        hit: &Hit,
    ) -> Option<bool> {
        let is_inside =
            |run: &Run| layer.root().is_none_or(|root| run.cwd.as_deref().unwrap_or(&self.cwd).starts_with(root));
        let scripts = hit
            .effect
            .origin
            .through(|run| is_inside(run) && self.likeness(layer, patterns, places, run) == Likeness::Same)?;
        Some(scripts.iter().all(|script| self.is_as_committed(script)))
    }

    pub(super) fn is_as_committed(&self, script: &Path) -> bool {
        *self.unchanged.borrow_mut().entry(script.into()).or_insert_with(|| self.compare_with_commit(script))
    }

    fn compare_with_commit(&self, script: &Path) -> bool {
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

    fn likeness(&self, layer: &Layer, patterns: &[CommandPattern], places: &[PathGlob], run: &Run) -> Likeness {
        let root = || {
            layer.root().map_or_else(|| self.workspace.top_level(run.cwd.as_deref().unwrap_or(&self.cwd)), Into::into)
        };
        let likeness = patterns.iter().map(|pattern| pattern.likeness(run, root)).max().unwrap_or(Likeness::Different);
        if places.is_empty() || likeness == Likeness::Different {
            return likeness;
        }
        match run.directory() {
            Some(directory) if self.is_at(places, &self.workspace.real(&directory)) => likeness,
            Some(_) => Likeness::Different,
            None => Likeness::Possible,
        }
    }

    /// Only the real path counts, so that a link cannot widen an exemption.
    fn is_at(&self, globs: &[PathGlob], path: &Path) -> bool {
        globs
            .iter()
            .any(|glob| glob.matches(&glob.bases(&self.top(glob, path), self.workspace)[0], path, self.workspace))
    }

    /// A project's rules about commands hold in it, and in a session that started in it.
    fn applies(&self, layer: &Layer, cwd: Option<&Path>) -> bool {
        layer.root().is_none_or(|root| cwd.unwrap_or(&self.cwd).starts_with(root)) || self.policy.started_under(layer)
    }

    fn is_tool(&self, layer: &Layer, names: &[String], input: &[(String, LazyRegex)]) -> bool {
        let holds = |(name, regex): &(String, LazyRegex)| {
            let mut fields = self.call.input.iter().filter(|field| {
                field.name.strip_prefix(name.as_str()).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
            });
            fields.any(|field| regex.compiled().is_none_or(|regex| regex.is_match(&field.value)))
        };
        names.iter().any(|name| same_tool(name, &self.call.tool))
            && self.applies(layer, None)
            && input.iter().all(holds)
    }

    /// What a relative glob in the user's or the organisation's policy is relative to.
    pub(super) fn top(&self, glob: &PathGlob, path: &Path) -> PathBuf {
        if glob.is_anchored() {
            PathBuf::new()
        } else {
            Repository::containing(path).map_or_else(|| self.workspace.project().into(), |repository| repository.root)
        }
    }

    pub(super) fn hits(&self, layer: &Layer, rule: &Rule) -> Vec<Hit<'a>> {
        let on = |effect| self.hits_on(layer, &rule.selector, effect);
        let hits = match self.near(layer, &rule.selector) {
            Some(numbers) => numbers.into_iter().map(|number| &self.effects.list[number]).flat_map(on).collect(),
            None => self.effects.list.iter().flat_map(on).collect(),
        };
        if matches!(rule.selector, Selector::Modify(_)) { self.on_earlier_files(hits) } else { hits }
    }

    /// The only effects that a rule could select, if it is tied to some places.
    fn near(&self, layer: &Layer, selector: &Selector) -> Option<BTreeSet<usize>> {
        let numbered = || self.effects.list.iter().zip(0..);
        let Some(globs) = selector.globs() else {
            let root = layer.root().filter(|_| !self.policy.started_under(layer))?;
            let places = numbered().map(|(effect, number)| (directory_of(effect).unwrap_or(&self.cwd), number));
            return Some(self.by_directory.get_or_init(|| Places::of(places)).within(root));
        };
        if !globs.iter().all(PathGlob::is_anchored) {
            return None;
        }
        let located = numbered().filter_map(|(effect, number)| Some((effect.location()?, number)));
        let places = located.flat_map(|(at, number)| at.spellings().map(move |path| (path, number)));
        let by_file = self.by_file.get_or_init(|| Places::of(places));
        let bases = globs.iter().flat_map(|glob| glob.bases(Path::new(""), self.workspace));
        Some(bases.flat_map(|base| by_file.around(&base)).collect())
    }

    fn hits_on(&self, layer: &Layer, selector: &Selector, effect: &'a Effect) -> Vec<Hit<'a>> {
        let likeness = match (selector, &effect.kind) {
            (Selector::Command(patterns, places), Kind::Run(run)) => self.likeness(layer, patterns, places, run),
            (Selector::Push(globs), Kind::Push(branch)) => branch_likeness(globs, branch),
            (Selector::Tool(names, input), Kind::Tool) if self.is_tool(layer, names, input) => Likeness::Same,
            (_, Kind::Expose(..)) => return Vec::new(),
            _ => return self.hits_on_files(selector, effect),
        };
        let is_hit = likeness != Likeness::Different && self.applies(layer, directory_of(effect));
        Vec::from_iter(is_hit.then(|| Hit { is_doubtful: likeness == Likeness::Possible, ..Hit::of(effect) }))
    }

    /// The layer's `allow` rules that cover a hit, each with whether the scripts behind it are as committed.
    pub(super) fn allows<'s>(&'s self, layer: &'s Layer, hit: &'s Hit) -> impl Iterator<Item = (&'s Rule, bool)> {
        let covers = move |rule: &Rule| {
            let is_at = |globs| hit.path().is_some_and(|path| self.is_at(globs, path));
            match &rule.selector {
                Selector::Command(patterns, places) => self.through(layer, patterns, places, hit),
                Selector::Tool(names, input) => self.is_tool(layer, names, input).then_some(true),
                Selector::Push(globs) => self.pushes_only_to(globs, hit).then_some(true),
                selector => selector.globs_for(hit.effect).is_some_and(is_at).then_some(true),
            }
        };
        let allows = layer
            .rules
            .iter()
            .filter(move |rule| rule.action == Action::Allow && self.through(layer, &rule.unless, &[], hit).is_none());
        allows.filter_map(move |rule| Some((rule, covers(rule)?)))
    }

    /// Whether the hit comes of a push, all of whose branches match.
    fn pushes_only_to(&self, globs: &[String], hit: &Hit) -> bool {
        let is_beside = |effect: &&Effect| {
            effect.origin.commands().map(std::ptr::from_ref).eq(hit.effect.origin.commands().map(std::ptr::from_ref))
        };
        let branches = self.effects.list.iter().filter(is_beside).filter_map(|effect| match &effect.kind {
            Kind::Push(branch) => Some(branch_likeness(globs, branch)),
            _ => None,
        });
        branches.min() == Some(Likeness::Same)
    }
}

/// Where a command, or the push that it makes, runs.
fn directory_of(effect: &Effect) -> Option<&Path> {
    match &effect.kind {
        Kind::Run(run) => run.cwd.as_deref(),
        Kind::Push(_) => effect.origin.commands().find_map(|run| run.cwd.as_deref()),
        _ => None,
    }
}

fn branch_likeness(globs: &[String], branch: &str) -> Likeness {
    match branch.split_once(['*', '…']) {
        Some((start, _)) if globs.iter().any(|glob| may_start(glob, start)) => Likeness::Possible,
        None if globs.iter().any(|glob| wildcard(glob, branch)) => Likeness::Same,
        _ => Likeness::Different,
    }
}
