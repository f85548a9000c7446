//! Which effects trip which built-in rules.

use super::builtin::{Builtin, RULES, Trigger};
use super::guarded::Guarded;
use super::judge::{Hit, Judge};
use super::searches;
use crate::effects::{Change, Effect, Extent, Hazard, Kind, Sink, Verb};
use crate::phrase;
use crate::workspace::{Workspace, controls_access, files};

/// Every hit but those on unsaved work.
pub fn quick<'a>(judge: &Judge<'a>) -> Vec<(&'static Builtin, Hit<'a>)> {
    let (guarded, mut hits) = (Guarded::new(judge.policy, judge.workspace), Vec::new());
    let mut secrets = searches::Secrets::default();
    for effect in judge.effects.list.iter().filter(|effect| !matches!(effect.kind, Kind::Run(_) | Kind::Tool)) {
        let tripped = RULES.iter().filter(|rule| trips(rule.trigger, effect, &guarded, judge.workspace));
        hits.extend(tripped.map(|rule| (rule, Hit::of(effect))));
        if let Kind::Search(at, search) = &effect.kind {
            for rule in RULES.iter().filter(|rule| matches!(rule.trigger, Trigger::Search)) {
                let found = secrets.printed_by(search, &at.path, judge.workspace);
                hits.extend(Hit::each(effect, Ok(found)).into_iter().map(|hit| (rule, hit)));
            }
        }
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
        (Trigger::Loses(verbs), Kind::Hazard(Hazard::Discard, _)) => verbs.contains(&Verb::Discard),
        (Trigger::Access, Kind::Change(change)) => {
            !matches!(change.verb, Verb::MakeDirectory | Verb::Permissions)
                && change.at.spellings().any(|path| controls_access(path) && !workspace.is_scratch(path))
        }
        (Trigger::OwnSecrets, Kind::Read(at) | Kind::Search(at, _)) => guarded.is_own_secret(&at.path),
        (Trigger::Secret, Kind::Expose(at, Sink::Model)) => !workspace.history.is_literal(&at.path, workspace),
        (Trigger::System, Kind::Hazard(Hazard::RemoteSystem, _))
        | (Trigger::Access, Kind::Hazard(Hazard::Access, _))
        | (Trigger::Secret, Kind::Expose(..) | Kind::Hazard(Hazard::RemoteSecret, _))
        | (Trigger::Configuration, Kind::Hazard(Hazard::Configure, _)) => true,
        _ => false,
    }
}

pub fn is_system(change: &Change, workspace: &Workspace) -> bool {
    let path = &change.at.path;
    change.extent == Extent::Tree
        && matches!(change.verb, Verb::Remove | Verb::MoveAway | Verb::Permissions)
        && workspace.is_system(path)
        && files::kind(path).is_none_or(|kind| kind == files::FileKind::Directory)
}
