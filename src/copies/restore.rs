//! Bringing a loss's files back, without destroying anything that is there.

use std::io;
use std::path::Path;

use super::calls::{Call, End, Naming};
use super::journal::{Doom, Line, Sighting, Standing};
use super::keeper::{Gap, Keeper, MAX_LOSS_BYTES};
use super::losses::Group;
use super::record::{Loss, Worth};
use super::version::{Stamp, Time, Version};
use super::{Copies, notice, place};
use crate::policy::Policy;
use crate::workspace::git::Refs;
use crate::workspace::{Repository, Workspace, files};

#[derive(Debug, thiserror::Error)]
pub enum Left {
    #[error("no copy of it was kept")]
    NoCopy,
    #[error("newer content is there, and --replace would replace it")]
    Newer,
    #[error("something else is there, and --to DIR would put it elsewhere")]
    Occupied,
    #[error("what is there would be lost, since {0}")]
    Unkept(Gap),
    #[error("{0}")]
    Failed(#[from] io::Error),
}

pub type Restored<'g> = Vec<(&'g Loss, Result<(), Left>)>;

impl Copies<'_> {
    fn write(&self, loss: &Loss, path: &Path, replaces: Option<Stamp>) -> Result<(), Left> {
        let content = loss.version.content.as_ref().filter(|_| self.is_kept(loss)).ok_or(Left::NoCopy)?;
        Ok(place::write(path, self.blobs.verified(content)?, &loss.version.stamp, replaces)?)
    }

    /// Whether what is at a loss's path is no newer work: the loss left it, or git has it.
    fn is_replaceable(&self, loss: &Loss, now: Stamp) -> bool {
        let is_committed = |repository: Repository| {
            !now.is_link
                && !self
                    .workspace
                    .git
                    .committed(&repository, std::slice::from_ref(&loss.path.0), Refs::Lasting)
                    .is_empty()
        };
        loss.left == Some(now) || Repository::containing(&loss.path).is_some_and(is_committed)
    }
}

/// Puts a group's files back at their paths. `may_replace` is asked about each that has newer content in its way.
pub fn in_place<'g>(
    group: &'g Group,
    workspace: &Workspace,
    mut may_replace: impl FnMut(&Path) -> bool,
) -> Restored<'g> {
    let workspace = workspace.elsewhere(&group.project);
    let (copies, policy) = (Copies::of(&workspace), Policy::at(&group.project, &workspace));
    // With the state read-only, as in an agent's sandbox, its hook has already done all that is recorded here.
    let _ = copies.journal.append(&copies.current().1.into_iter().map(Line::Saw).collect::<Vec<_>>());
    let mut keeper = Keeper::new(&copies, &policy, 0, Worth::Output);
    let (start, action) = (Time::now(), format!("allowit undo {}", group.id));
    let names = group.losses.iter().map(|loss| (loss.path.clone(), Naming::Writes)).collect();
    let call = Call { start, turn: start, key: group.id.clone(), action, names, is_edit_tool: true, ..Call::default() };
    let _ = copies.journal.append(&[Line::Began(Call { end: End::Assumed(start), ..call })]);
    let mut restore = |loss: &Loss| {
        copies.is_kept(loss).then_some(()).ok_or(Left::NoCopy)?;
        let Some(now) = Stamp::at(&loss.path) else {
            return if files::kind(&loss.path).is_some() {
                Err(Left::Occupied)
            } else {
                copies.write(loss, &loss.path, None)
            };
        };
        if loss.is_in_place() {
            return Ok(());
        }
        let is_newer = !copies.is_replaceable(loss, now);
        if is_newer && !may_replace(&loss.path) {
            return Err(Left::Newer);
        }
        let kept = keeper.keep(&loss.path, now, MAX_LOSS_BYTES).and_then(|version| {
            let doom = Some(Doom { call: start, is_agreed: true });
            let standing = if is_newer { Standing::Unsaved } else { Standing::Output };
            let sighting = Sighting { doom, ..Sighting::of(&loss.path, version, standing) };
            Ok(copies.journal.append(&[Line::Saw(sighting)])?)
        });
        match kept {
            Err(gap) if is_newer && !copies.has_copy_at(&loss.path, &now) => Err(Left::Unkept(gap)),
            _ => copies.write(loss, &loss.path, Some(now)),
        }
    };
    let results: Restored = group.losses.iter().map(|loss| (loss, restore(loss))).collect();
    let ended = Line::Ended { key: group.id.clone(), at: Time::now(), duration: None };
    let back = results.iter().filter(|(_, result)| result.is_ok()).filter_map(|(loss, _)| {
        let version = Version { stamp: Stamp::at(&loss.path)?, content: loss.version.content.clone() };
        Some(Line::Saw(Sighting::of(&loss.path, version, Standing::Unsaved)))
    });
    let _ = copies
        .journal
        .append(&back.chain(notice::noticed(group.losses.iter(), false)).chain([ended]).collect::<Vec<_>>());
    results
}

impl Copies<'_> {
    /// Whether a hook has already copied this version.
    fn has_copy_at(&self, path: &Path, stamp: &Stamp) -> bool {
        let record = self.current().0;
        let known = record.files.get(path).filter(|known| known.version.stamp == *stamp);
        known.and_then(|known| known.version.content.as_ref()).is_some_and(|content| self.blobs.has(content))
    }
}

/// Where a file goes below another directory: by its path in the project, or else by its whole path.
pub fn below(directory: &Path, loss: &Loss, project: &Path) -> std::path::PathBuf {
    directory.join(loss.path.strip_prefix(project).or(loss.path.strip_prefix("/")).unwrap_or(&loss.path))
}

/// Writes a group's files below `directory`, and replaces nothing there.
pub fn elsewhere<'g>(group: &'g Group, directory: &Path, workspace: &Workspace) -> Restored<'g> {
    let copies = Copies::of(workspace);
    let restore = |loss: &Loss| {
        let path = below(directory, loss, &group.project);
        match files::kind(&path) {
            None => copies.write(loss, &path, None),
            Some(_) if copies.is_kept(loss) && (Loss { path: (&*path).into(), ..loss.clone() }).is_in_place() => Ok(()),
            Some(_) => Err(Left::Occupied),
        }
    };
    group.losses.iter().map(|loss| (loss, restore(loss))).collect()
}
