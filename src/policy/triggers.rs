//! Which effects trip which built-in rules.

use super::builtin::{Builtin, RULES, Trigger};
use super::guarded::Guarded;
use super::judge::{Hit, Judge};
use crate::effects::{Change, Effect, Extent, Hazard, Kind, Verb};
use crate::phrase;
use crate::workspace::{Loss, Workspace, files, is_secret};

/// The hits that need neither git nor a walk.
pub fn quick<'a>(judge: &Judge<'a>) -> Vec<(&'static Builtin, Hit<'a>)> {
    let (guarded, mut hits) = (Guarded::new(judge.policy, judge.workspace), Vec::new());
    for effect in judge.effects.list.iter().filter(|effect| !matches!(effect.kind, Kind::Run(_) | Kind::Tool)) {
        let tripped = RULES.iter().filter(|rule| trips(rule.trigger, effect, &guarded, judge.workspace));
        hits.extend(tripped.map(|rule| (rule, Hit::of(effect))));
    }
    hits
}

fn trips(trigger: Trigger, effect: &Effect, guarded: &Guarded, workspace: &Workspace) -> bool {
    match (trigger, &effect.kind) {
        (Trigger::Hazards(hazards), Kind::Hazard(hazard, _)) => hazards.contains(hazard),
        (Trigger::Phrase, Kind::Hazard(Hazard::Prompt, text)) => {
            // Some harnesses' wrappers nest in others': `opencode run` adds quotes to whatever it is given.
            let wrappers: Vec<_> = workspace.profiles.iter().flat_map(|profile| profile.wrappers).copied().collect();
            matches!(phrase::hear(text, &wrappers), phrase::Heard::Phrase(_))
        }
        (Trigger::Root, Kind::Change(change)) => {
            change.verb == Verb::Remove
                && change.extent == Extent::Tree
                && change.at.is_certain
                && workspace.home().starts_with(&change.at.path)
        }
        (Trigger::System, Kind::Change(change)) => is_system(change, workspace),
        (Trigger::Configuration, Kind::Change(change)) => guarded.is_configuration(change),
        (Trigger::OwnFiles, Kind::Change(change)) => guarded.is_own(change),
        (Trigger::OwnSecrets, Kind::Read(at)) => guarded.is_own_secret(&at.path),
        (Trigger::System, Kind::Hazard(Hazard::RemoteSystem, _))
        | (Trigger::Secret, Kind::Expose(..) | Kind::Hazard(Hazard::RemoteSecret, _))
        | (Trigger::Configuration, Kind::Hazard(Hazard::Configure, _)) => true,
        _ => false,
    }
}

fn is_system(change: &Change, workspace: &Workspace) -> bool {
    let path = &change.at.path;
    change.extent == Extent::Tree
        && matches!(change.verb, Verb::Remove | Verb::MoveAway | Verb::Permissions)
        && workspace.is_system(path)
        && files::kind(path).is_none_or(|kind| kind == files::FileKind::Directory)
}

/// The unsaved files that the changes would lose.
pub fn losses<'a>(judge: &Judge<'a>) -> Vec<(&'static Builtin, Hit<'a>)> {
    let at_risk = |effect: &'a Effect| {
        let Kind::Change(change) = &effect.kind else { return None };
        let path = change.at_stake.as_deref()?;
        let loss = match change.verb {
            Verb::Discard => Loss::Discard,
            Verb::Overwrite if change.extent == Extent::Itself && !path.is_dir() => Loss::Overwrite,
            // An agent's own tools may replace any file but a secret one, which it cannot have read.
            Verb::Replace if is_secret(path) => Loss::Overwrite,
            Verb::Remove | Verb::Clean | Verb::Empty | Verb::Revert if !is_system(change, judge.workspace) => {
                Loss::Delete
            }
            _ => return None,
        };
        let rule =
            RULES.iter().find(|rule| matches!(rule.trigger, Trigger::Loses(verbs) if verbs.contains(&change.verb)))?;
        Some(((rule, effect, &**change), (path, loss)))
    };
    let (changes, losses): (Vec<_>, Vec<_>) = judge.effects.list.iter().filter_map(at_risk).unzip();
    let mut hits = Vec::new();
    for ((rule, effect, change), mut lost) in changes.into_iter().zip(judge.workspace.unsaved(&losses)) {
        if let (Ok(lost), false) = (&mut lost, change.spared.is_empty()) {
            let spared: std::collections::BTreeSet<_> = change.spared.iter().map(|path| path.as_os_str()).collect();
            lost.retain(|file| !file.ancestors().any(|above| spared.contains(above.as_os_str())));
        }
        if let (Ok(lost), Some(source)) = (&mut lost, &change.copy_of) {
            lost.retain(|file| !files::have_same_content(file, source));
        }
        hits.extend(Hit::each(effect, lost).into_iter().map(|hit| (rule, hit)));
    }
    hits
}
