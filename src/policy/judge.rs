//! Matching effects against the written and the built-in rules, and applying the exemptions.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::builtin::Builtin;
use super::places::Places;
use super::{Action, AtRisk, Finding, Layer, Policy, Reach, Rule, SetBy, losses, triggers, trust};
use crate::call::Call;
use crate::effects::{Effect, Effects, Hazard, Kind};
use crate::target::{Approver, Target};
use crate::workspace::Workspace;
use crate::workspace::files::{MAX_FILES, TooMany};

const MAX_NAMED_PATHS: usize = 100;
const UNTRUSTED: &str = "An entry in this project's policy would let this pass, but it is not trusted. If you \
    agree with it, run `allowit trust`.";
const DOUBTFUL: &str = "The rule may cover it, as part of the command cannot be worked out. Spell that part out.";
const CHANGED: &str =
    "It is exempt only while the script behind the command is as it is at HEAD, and that script has changed.";

/// An effect that trips a rule, narrowed to one file if it reaches several.
pub(super) struct Hit<'e> {
    pub effect: &'e Effect,
    pub file: Option<PathBuf>,
    /// The effect reaches too many files to list.
    pub is_whole: bool,
    /// It is one only if a word that cannot be worked out is the right one.
    pub is_doubtful: bool,
}

pub(super) struct Judge<'a> {
    pub policy: &'a Policy<'a>,
    pub workspace: &'a Workspace,
    pub call: &'a Call,
    pub effects: &'a Effects,
    pub cwd: PathBuf,
    project: OnceCell<PathBuf>,
    /// The layers that set a built-in rule, or have an `allow` rule.
    adjusting: Vec<&'a Layer>,
    pub by_file: OnceCell<Places>,
    pub by_directory: OnceCell<Places>,
    findings: Vec<Finding>,
    /// For each script behind an exemption, whether it is as committed.
    pub unchanged: RefCell<BTreeMap<PathBuf, bool>>,
}

/// How a rule stands for one hit.
struct Standing {
    action: Action,
    set_by: SetBy,
    note: Option<&'static str>,
}

impl<'e> Hit<'e> {
    pub fn of(effect: &'e Effect) -> Self {
        Self { effect, file: None, is_whole: false, is_doubtful: false }
    }

    pub fn each(effect: &'e Effect, files: Result<Vec<PathBuf>, TooMany>) -> Vec<Self> {
        match files {
            Ok(files) => files.into_iter().map(|file| Self { file: Some(file), ..Self::of(effect) }).collect(),
            Err(TooMany) => vec![Self { is_whole: true, ..Self::of(effect) }],
        }
    }

    pub fn path(&self) -> Option<&Path> {
        self.file.as_deref().or(self.effect.location().map(|at| &*at.path))
    }
}

impl Policy<'_> {
    /// Every rule that the effects trip, and the unsaved files that they destroy. The order of rules makes no
    /// difference. `has_copies` says that the session's own work can be copied before it goes.
    pub fn judge(&self, call: &Call, effects: &Effects, has_copies: bool) -> (Vec<Finding>, Vec<AtRisk>) {
        let mut judge = Judge::new(self, call, effects);
        for (rule, hit) in triggers::quick(&judge) {
            judge.built_in(rule, &hit);
        }
        for layer in &self.layers {
            layer.rules.iter().filter(|rule| rule.action != Action::Allow).for_each(|rule| judge.written(layer, rule));
        }
        // Unsaved work can take git and a walk to find, and could not make a block any stricter.
        let is_blocked = judge.findings.iter().any(|finding| finding.action == Action::Block);
        let (hits, at_risk) = if is_blocked { Default::default() } else { losses::find(&judge, has_copies) };
        for (rule, hit) in hits {
            judge.built_in(rule, &hit);
        }
        let mut findings = judge.findings;
        findings.extend(self.mcp_finding(&call.tool).into_iter().chain(self.broken_finding(effects)));
        for finding in &mut findings {
            finding.targets = Target::sorted(std::mem::take(&mut finding.targets));
            finding.approver = finding.approver.max(self.approver());
        }
        (findings, at_risk)
    }

    /// Whether a rule selects any of the effects, whatever it would then do.
    pub fn selects(&self, layer: &Layer, rule: &Rule, call: &Call, effects: &Effects) -> bool {
        let judge = Judge::new(self, call, effects);
        judge
            .hits(layer, rule)
            .iter()
            .any(|hit| !hit.is_doubtful && judge.through(layer, &rule.unless, &[], hit).is_none())
    }

    /// What a built-in rule is set to for something that happens at `place`.
    pub fn level(&self, rule: &Builtin, place: &Path) -> Action {
        self.standing(rule, place, self.layers.iter()).action
    }

    fn standing<'l>(&self, rule: &Builtin, place: &Path, layers: impl Iterator<Item = &'l Layer>) -> Standing {
        let mut standing = Standing {
            action: rule.action,
            set_by: if rule.is_fixed() { SetBy::Above } else { SetBy::Default },
            note: None,
        };
        let (mut is_set, mut untrusted) = (false, false);
        for layer in layers.filter(|_| !rule.is_fixed()) {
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
    fn new(policy: &'a Policy, call: &'a Call, effects: &'a Effects) -> Self {
        let (workspace, cwd) = (policy.workspace, policy.workspace.real(&call.cwd));
        Self {
            policy,
            workspace,
            call,
            effects,
            cwd,
            project: OnceCell::new(),
            adjusting: policy.layers.iter().filter(|layer| layer.adjusts_built_ins()).collect(),
            by_file: OnceCell::new(),
            by_directory: OnceCell::new(),
            findings: Vec::new(),
            unchanged: RefCell::default(),
        }
    }

    /// Where a hit happens: at its file, or else where its command runs.
    fn place<'h>(&'h self, hit: &'h Hit) -> &'h Path {
        let own = hit.path().or(hit.effect.directory.as_deref());
        own.or_else(|| hit.effect.origin.commands().find_map(|run| run.cwd.as_deref())).unwrap_or(&self.cwd)
    }

    fn reach(&self, hit: &Hit) -> Reach {
        let project = self.project.get_or_init(|| self.workspace.top_level(&self.cwd));
        match hit.effect.kind {
            Kind::Hazard(Hazard::UnknownTarget, _) => Reach::Unknown,
            Kind::Hazard(Hazard::Disk | Hazard::ContainerEscape, _) => Reach::Outside,
            Kind::Hazard(..) if hit.effect.directory.is_none() => Reach::Outside,
            Kind::Hazard(..) if self.names_outside(hit.effect, project) => Reach::Outside,
            _ if self.place(hit).starts_with(project) => Reach::Inside,
            _ => Reach::Outside,
        }
    }

    /// Whether the command behind an effect is given a file outside the project, as in `npm publish ../other`.
    fn names_outside(&self, effect: &Effect, project: &Path) -> bool {
        let Some((run, cwd)) = effect.origin.commands().next().and_then(|run| Some((run, run.cwd.as_deref()?))) else {
            return false;
        };
        let values = run.arguments().map(|word| word.split_once('=').map_or(word, |(_, value)| value));
        let paths = values.filter(|value| value.starts_with('/') || value.contains("..")).map(|value| cwd.join(value));
        let mut paths = paths.take(MAX_NAMED_PATHS).filter(|path| path.exists()).map(|path| self.workspace.real(&path));
        paths.any(|path| !path.starts_with(project) && !path.starts_with("/dev") && !self.workspace.is_scratch(&path))
    }

    fn built_in(&mut self, rule: &'static Builtin, hit: &Hit) {
        let mut standing = self.policy.standing(rule, self.place(hit), self.adjusting.iter().copied());
        for layer in &self.adjusting {
            if !self.policy.may_allow(layer, rule, standing.action, &standing.set_by) {
                continue;
            }
            for (allow, is_unchanged) in self.allows(layer, hit) {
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
            if hit.is_doubtful && rule.action < Action::Ask {
                continue;
            } else if hit.is_doubtful {
                (standing.action, standing.note) = (Action::Ask, Some(DOUBTFUL));
            }
            let allowed = self
                .allows(layer, &hit)
                .filter(|_| rule.action <= Action::Ask)
                .map(|(_, is_unchanged)| is_unchanged)
                .max();
            match self.through(layer, &rule.unless, &[], &hit).max(allowed) {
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
        let (target, reach) = (self.target(hit), self.reach(hit));
        let is_like = |finding: &Finding| {
            finding.rule == rule && finding.action == action && finding.set_by == set_by && finding.reach == reach
        };
        let known = self.findings.iter().rposition(is_like);
        let number = known.unwrap_or_else(|| {
            self.findings.push(Finding { set_by, reach, ..Finding::new(rule, action, reason, Vec::new()) });
            self.findings.len() - 1
        });
        let finding = &mut self.findings[number];
        finding.targets.push(target);
        finding.typed_at.insert(hit.effect.typed_at);
        finding.approver = finding.approver.max(approver);
        finding.note = finding.note.take().or(note.map(Into::into));
    }

    fn target(&self, hit: &Hit) -> Target {
        let show = |path: &Path| self.workspace.show(path, &self.cwd);
        let subject = match (&hit.effect.kind, hit.path()) {
            (_, Some(path)) if hit.is_whole => {
                format!("{} (the whole directory: it has more than {MAX_FILES} files)", show(path))
            }
            (_, Some(path)) => show(path),
            (Kind::Run(run), _) => run.line(),
            (Kind::Hazard(_, subject) | Kind::Push(subject), _) => subject.clone(),
            _ => self.call.tool.to_string(),
        };
        let tree = hit.effect.location().map(|at| &*at.path).filter(|tree| hit.path() != Some(tree));
        let within = tree.or(hit.path().and_then(Path::parent)).map(show);
        Target { origin: hit.effect.origin.describe(show), within, ..Target::new(hit.effect.label(), subject) }
    }
}
