//! Matching effects against the written and the built-in rules, and applying the exemptions.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::builtin::Builtin;
use super::glob::PathGlob;
use super::rule::{LazyRegex, Selector};
use super::{Action, Finding, Layer, Policy, Rule, SetBy, same_tool, triggers, trust};
use crate::call::Call;
use crate::effects::{Change, CommandPattern, Effect, Effects, Extent, Kind, Run, Verb};
use crate::target::{Approver, Target};
use crate::workspace::files::{self, MAX_FILES, TooMany};
use crate::workspace::{Repository, Workspace};

const UNTRUSTED: &str = "An entry in this project's policy would let this pass, but it is not trusted. If you \
    agree with it, run `allowit trust`.";
const CHANGED: &str =
    "It is exempt only while the script behind the command is as it is at HEAD, and that script has changed.";

/// An effect that trips a rule, narrowed to one file if it reaches several.
pub(super) struct Hit<'e> {
    pub effect: &'e Effect,
    pub file: Option<PathBuf>,
    /// The effect reaches too many files to list.
    pub is_whole: bool,
}

pub(super) struct Judge<'a> {
    pub policy: &'a Policy<'a>,
    pub workspace: &'a Workspace,
    pub call: &'a Call,
    pub effects: &'a Effects,
    cwd: PathBuf,
    findings: Vec<Finding>,
    unchanged: RefCell<BTreeMap<PathBuf, bool>>,
}

/// How a rule stands for one hit.
struct Standing {
    action: Action,
    set_by: SetBy,
    note: Option<&'static str>,
}

impl<'e> Hit<'e> {
    pub fn of(effect: &'e Effect) -> Self {
        Self { effect, file: None, is_whole: false }
    }

    pub fn each(effect: &'e Effect, files: Result<Vec<PathBuf>, TooMany>) -> Vec<Self> {
        match files {
            Ok(files) => files.into_iter().map(|file| Self { file: Some(file), ..Self::of(effect) }).collect(),
            Err(TooMany) => vec![Self { is_whole: true, ..Self::of(effect) }],
        }
    }

    fn path(&self) -> Option<&Path> {
        self.file.as_deref().or(self.effect.location().map(|at| &*at.path))
    }
}

impl Policy<'_> {
    /// Every rule that the effects trip. The order of rules makes no difference.
    pub fn judge(&self, call: &Call, effects: &Effects) -> Vec<Finding> {
        let (workspace, cwd) = (self.workspace, self.workspace.real(&call.cwd));
        let mut judge =
            Judge { policy: self, workspace, call, effects, cwd, findings: Vec::new(), unchanged: RefCell::default() };
        for (rule, hit) in triggers::quick(&judge) {
            judge.built_in(rule, &hit);
        }
        for layer in &self.layers {
            layer.rules.iter().filter(|rule| rule.action != Action::Allow).for_each(|rule| judge.written(layer, rule));
        }
        // Unsaved work can take git and a walk to find, and could not make a block any stricter.
        if judge.findings.iter().all(|finding| finding.action != Action::Block) {
            for (rule, hit) in triggers::losses(&judge) {
                judge.built_in(rule, &hit);
            }
        }
        let mut findings = judge.findings;
        findings.extend(self.mcp_finding(&call.tool).into_iter().chain(self.broken_finding(effects)));
        for finding in &mut findings {
            finding.targets = Target::sorted(std::mem::take(&mut finding.targets));
            finding.approver = finding.approver.max(self.approver());
        }
        findings
    }

    /// Whether a rule selects any of the effects, whatever it would then do.
    pub fn selects(&self, layer: &Layer, rule: &Rule, call: &Call, effects: &Effects) -> bool {
        let cwd = self.workspace.real(&call.cwd);
        let judge = Judge {
            policy: self,
            workspace: self.workspace,
            call,
            effects,
            cwd,
            findings: Vec::new(),
            unchanged: RefCell::default(),
        };
        judge.hits(layer, rule).iter().any(|hit| judge.through(layer, &rule.unless, hit).is_none())
    }

    /// What a built-in rule is set to for something that happens at `place`.
    pub fn level(&self, rule: &Builtin, place: &Path) -> Action {
        self.standing(rule, place).action
    }

    fn standing(&self, rule: &Builtin, place: &Path) -> Standing {
        let mut standing = Standing {
            action: rule.action,
            set_by: if rule.is_fixed() { SetBy::Above } else { SetBy::Default },
            note: None,
        };
        let (mut is_set, mut untrusted) = (false, false);
        for layer in self.layers.iter().filter(|_| !rule.is_fixed()) {
            let Some((pattern, action)) = layer.setting(rule.id) else { continue };
            let is_inside = layer.root().is_none_or(|root| place.starts_with(root));
            if action < rule.action
                && !(is_inside && layer.trusts(&trust::Entry::Builtin(pattern, action), self.workspace))
            {
                untrusted |= is_inside;
            } else if (is_inside || self.started_under(layer)) && (!is_set || action > standing.action) {
                (standing.action, is_set) = (action, true);
                standing.set_by = layer.root().map_or(SetBy::Above, |root| SetBy::Project(root.into()));
            }
        }
        standing.note = (untrusted && !is_set).then_some(UNTRUSTED);
        standing
    }

    pub(super) fn started_under(&self, layer: &Layer) -> bool {
        layer.root().is_none_or(|root| self.workspace.started_in().starts_with(root))
    }
}

impl<'a> Judge<'a> {
    /// Where a hit happens: at its file, or else where its command runs.
    fn place<'h>(&'h self, hit: &'h Hit) -> &'h Path {
        hit.path().or_else(|| hit.effect.origin.commands().find_map(|run| run.cwd.as_deref())).unwrap_or(&self.cwd)
    }

    fn built_in(&mut self, rule: &'static Builtin, hit: &Hit) {
        let mut standing = self.policy.standing(rule, self.place(hit));
        for layer in self.policy.layers.iter().filter(|_| standing.action <= Action::Ask && !rule.is_fixed()) {
            let is_own = layer.root().is_some_and(|root| standing.set_by == SetBy::Project(root.into()));
            let may_lift = match &standing.set_by {
                SetBy::Default => true,
                SetBy::Project(_) => is_own,
                // The user cannot lift what the organisation has set.
                SetBy::Above => {
                    layer.root().is_none()
                        && self
                            .policy
                            .layers
                            .iter()
                            .find(|layer| layer.setting(rule.id).is_some())
                            .is_some_and(|first| first.owner == layer.owner)
                }
            };
            for (allow, is_unchanged) in self.allows(layer, hit).filter(|_| may_lift) {
                match (layer.trusts(&trust::Entry::Allow(&allow.summary), self.workspace), is_unchanged) {
                    (true, true) => return,
                    (true, false) => standing.note = Some(CHANGED),
                    (false, _) => standing.note = Some(UNTRUSTED),
                }
            }
        }
        self.record(rule.id, rule.reason, Approver::Session, standing, hit);
    }

    fn written(&mut self, layer: &'a Layer, rule: &'a Rule) {
        for hit in self.hits(layer, rule) {
            let mut standing = Standing {
                action: rule.action,
                set_by: layer.root().map_or(SetBy::Above, |root| SetBy::Project(root.into())),
                note: None,
            };
            let allowed = self
                .allows(layer, &hit)
                .filter(|_| rule.action <= Action::Ask)
                .map(|(_, is_unchanged)| is_unchanged)
                .max();
            match self.through(layer, &rule.unless, &hit).max(allowed) {
                Some(true) => continue,
                Some(false) => (standing.action, standing.note) = (Action::Ask, Some(CHANGED)),
                None => {}
            }
            self.record(
                &rule.id,
                rule.reason.as_deref().unwrap_or("A rule in the policy covers this."),
                rule.approver,
                standing,
                &hit,
            );
        }
    }

    fn record(&mut self, rule: &str, reason: &str, approver: Approver, standing: Standing, hit: &Hit) {
        let Standing { action, set_by, note } = standing;
        if action == Action::Allow || (action <= Action::Ask && hit.effect.origin.is_gated()) {
            return;
        }
        let target = self.target(hit);
        match self
            .findings
            .iter_mut()
            .rfind(|finding| finding.rule == rule && finding.action == action && finding.set_by == set_by)
        {
            Some(finding) => {
                finding.targets.push(target);
                finding.approver = finding.approver.max(approver);
                finding.note = finding.note.take().or(note.map(Into::into));
            }
            None => self.findings.push(Finding {
                approver,
                set_by,
                note: note.map(Into::into),
                ..Finding::new(rule, action, reason, vec![target])
            }),
        }
    }

    fn target(&self, hit: &Hit) -> Target {
        let show = |path: &Path| self.workspace.show(path, &self.cwd);
        let subject = match (&hit.effect.kind, hit.path()) {
            (_, Some(path)) if hit.is_whole => {
                format!("{} (the whole directory: it has more than {MAX_FILES} files)", show(path))
            }
            (_, Some(path)) => show(path),
            (Kind::Run(run), _) => run.line(),
            (Kind::Hazard(_, subject), _) => subject.clone(),
            _ => self.call.tool.to_string(),
        };
        let tree = hit.effect.location().map(|at| &*at.path).filter(|tree| hit.path() != Some(tree));
        let within = tree.or(hit.path().and_then(Path::parent)).map(show);
        Target { origin: hit.effect.origin.describe(show), within, ..Target::new(hit.effect.label(), subject) }
    }

    /// The layer's `allow` rules that cover a hit, each with whether the scripts behind it are as committed.
    fn allows<'s>(&'s self, layer: &'s Layer, hit: &'s Hit) -> impl Iterator<Item = (&'s Rule, bool)> {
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

    /// Whether a hit comes through one of the commands, and if so, whether the scripts in between are as committed.
    fn through(&self, layer: &Layer, patterns: &[CommandPattern], hit: &Hit) -> Option<bool> {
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

    fn hits(&self, layer: &Layer, rule: &Rule) -> Vec<Hit<'a>> {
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
