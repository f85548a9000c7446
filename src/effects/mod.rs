//! What a call would do, worked out without running any of it.
//!
//! `machine` interprets shell, `programs` holds what is known of each program, and `scripts` reads the files that
//! they run. Nothing here knows of verdicts or harnesses.

mod effect;
mod hazard;
mod machine;
mod memory;
mod origin;
mod patch;
mod programs;
mod scripts;
mod tools;
mod value;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

pub use effect::*;
pub use hazard::Hazard;
use machine::Machine;
pub use machine::limits;
pub use origin::{Origin, Place, Run};
pub use programs::{CommandPattern, is_read_only_git};
use value::Depth;

use crate::call::Call;
use crate::workspace::{Touch, Workspace};

#[derive(Debug, Default)]
pub struct Effects {
    pub list: Vec<Effect>,
    /// Every file that was followed, with the SHA-256 of what it held.
    pub followed: BTreeMap<PathBuf, String>,
    /// The container images that would run.
    pub images: Vec<String>,
    /// What variables with a secret's name are set to.
    pub secrets: BTreeSet<String>,
}

/// The effects of `call` on the files as they stand.
pub fn of(call: &Call, workspace: &Workspace) -> Effects {
    // Listing a tree or reading a file is put off until it turns out that something depends on the result.
    let mut depth = Depth::Quick;
    loop {
        let (effects, wanted) = Machine::new(call, workspace, depth).analyse();
        if wanted <= depth {
            return effects;
        }
        depth = wanted;
    }
}

/// The effects of `call` with globs and listings left unexpanded, so that they are the same in any checkout.
pub fn as_patterns(call: &Call, workspace: &Workspace) -> Effects {
    Machine::new(call, workspace, Depth::Patterns).analyse().0
}

impl Effects {
    pub fn changes(&self) -> impl Iterator<Item = &Change> {
        self.list.iter().filter_map(|effect| match &effect.kind {
            Kind::Change(change) => Some(&**change),
            _ => None,
        })
    }

    /// What the session's journal should note before the call runs.
    pub fn touches(&self) -> impl Iterator<Item = (&Path, Touch<'_>)> {
        self.changes().filter(|change| change.at.is_certain).flat_map(|change| {
            let writes = !change.verb.deletes() && !matches!(change.verb, Verb::Permissions | Verb::Discard);
            let touch = change.moved_from.as_deref().map(Touch::MoveFrom).or(writes.then_some(Touch::Write));
            touch.into_iter().chain(change.holds_secret.then_some(Touch::Secret)).map(|touch| (&*change.at.path, touch))
        })
    }
}
