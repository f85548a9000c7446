//! Which files a written rule about paths selects.

use std::collections::BTreeSet;
use std::path::Path;

use super::glob::PathGlob;
use super::judge::{Hit, Judge};
use super::rule::{LazyRegex, Selector};
use super::searches;
use crate::effects::{Change, Effect, Extent, Kind, Search, Verb};
use crate::text::listed;
use crate::workspace::files::{self, FileKind};
use crate::workspace::{Loss, Own, Repository, has_cache_name};

impl Selector {
    /// `None` if it is not about files.
    pub(super) fn globs(&self) -> Option<&[PathGlob]> {
        match self {
            Self::Read(globs) | Self::Write(globs, _) | Self::Delete(globs) | Self::Modify(globs) => Some(globs),
            Self::Command(..) | Self::Push(_) | Self::Tool(..) => None,
        }
    }

    /// Its globs, if it is about this kind of effect.
    pub(super) fn globs_for(&self, effect: &Effect) -> Option<&[PathGlob]> {
        match (self, &effect.kind) {
            (Self::Read(globs), Kind::Read(_) | Kind::Search(..) | Kind::Expose(..))
            | (Self::Write(globs, _), Kind::Change(_)) => Some(globs),
            (Self::Delete(globs), Kind::Change(change)) if change.verb.deletes() => Some(globs),
            (Self::Modify(globs), Kind::Change(change)) if change.verb != Verb::MakeDirectory => Some(globs),
            _ => None,
        }
    }
}

impl<'a> Judge<'a> {
    pub(super) fn hits_on_files(&self, selector: &Selector, effect: &'a Effect) -> Vec<Hit<'a>> {
        let globs = selector.globs_for(effect).unwrap_or_default();
        let mut hits: Vec<_> = globs.iter().flat_map(|glob| self.path_hits(glob, effect)).collect();
        let Kind::Change(change) = &effect.kind else { return hits };
        match selector {
            _ if hits.is_empty() => {}
            _ if self.removes_clean_checkout(change) => hits.clear(),
            Selector::Write(_, Some(content)) if !adds(change, content) => hits.clear(),
            _ => {}
        }
        hits
    }

    fn path_hits(&self, glob: &PathGlob, effect: &'a Effect) -> Vec<Hit<'a>> {
        let (Some(at), workspace) = (effect.location(), self.workspace) else { return Vec::new() };
        let [spelled, real] = glob.bases(&self.top(glob, &at.path), workspace);
        match &effect.kind {
            Kind::Change(change) if is_to_tree(change) => {
                let model = if let Extent::Like(source) = &change.extent { source } else { &at.path };
                let found =
                    glob.files_below(&real, [&at.path, model], workspace, |file, kind| reaches(change, file, kind));
                Hit::each(effect, found)
            }
            Kind::Search(_, search) => {
                let reaches = |file: &Path, kind| {
                    kind != FileKind::Directory || (!is_made(file) && searches::enters(search, file))
                };
                let found = glob.files_below(&real, [&at.path; 2], workspace, reaches);
                Hit::each(
                    effect,
                    found.map(|files| searches::printed(search, &at.path, files, workspace, Search::picks)),
                )
            }
            _ => {
                let is_match = glob.matches(&real, &at.path, workspace)
                    || at.alias.iter().any(|alias| glob.matches(&spelled, alias, workspace));
                Vec::from_iter(is_match.then(|| Hit::of(effect)))
            }
        }
    }

    /// Its files are all in git, so their going changes none of them.
    fn removes_clean_checkout(&self, change: &Change) -> bool {
        let path = &*change.at.path;
        change.verb == Verb::Remove
            && Repository::at(path).is_some()
            && matches!(&self.workspace.unsaved(&[(path, Loss::Delete)])[..], [Ok(lost)] if lost.is_empty())
    }

    /// The hits on files that are there, and that this session did not make.
    pub(super) fn on_earlier_files(&self, mut hits: Vec<Hit<'a>>) -> Vec<Hit<'a>> {
        hits.retain(|hit| hit.path().and_then(files::kind).is_some());
        let files: Vec<_> = hits.iter().filter_map(Hit::path).collect();
        let mut made = self.workspace.history.own(&files, self.workspace);
        made.retain(|_, own| matches!(own, Own::Named | Own::Made));
        for file in self.workspace.in_head(made.keys().cloned().collect()) {
            made.remove(&file);
        }
        hits.retain(|hit| hit.path().is_some_and(|file| !made.contains_key(file)));
        hits
    }
}

fn is_to_tree(change: &Change) -> bool {
    match change.extent {
        Extent::Like(_) => true,
        Extent::Itself => false,
        _ => files::kind(&change.at.path) == Some(FileKind::Directory),
    }
}

fn is_made(directory: &Path) -> bool {
    has_cache_name(directory) || directory.ends_with(".git")
}

fn reaches(change: &Change, file: &Path, kind: FileKind) -> bool {
    match (&change.extent, kind) {
        (Extent::Typed(_), FileKind::Directory) => !is_made(file),
        (Extent::Typed(types), _) => {
            file.extension().and_then(|name| name.to_str()).is_some_and(|name| listed(types, name))
        }
        _ => !change.spared.iter().any(|spared| spared == file),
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
