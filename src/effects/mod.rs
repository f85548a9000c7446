//! What a call would do, worked out without running any of it.
//!
//! Each layer uses only those before it. `detail`, `effect`, `hazard`, `origin`, `search`, `stage` and `value`
//! are the vocabulary.
//! `machine` interprets shell, `command` reads a program's words by its row, `scripts` follows the files that programs
//! run, `models` has the programs that need code, and `catalogue` has the rows. `programs`, `tools` and `written` put
//! them to work. Nothing here knows of verdicts or harnesses.

mod catalogue;
mod command;
mod detail;
mod effect;
mod hazard;
mod machine;
mod models;
mod origin;
mod programs;
mod scripts;
mod search;
mod stage;
mod tools;
mod value;
mod written;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

pub use catalogue::{programs, secret_options};
pub use command::{Arity, Example, Opt, Program, Secret};
use detail::{Depth, Detail, Loops};
pub use effect::*;
pub use hazard::Hazard;
pub use machine::limits;
use machine::{Disk, Machine};
pub use origin::{Origin, Place, Run};
pub use search::{Matcher, Search};
pub use written::{CommandPattern, Likeness};

use crate::call::Call;
use crate::workspace::Workspace;

#[derive(Debug, Default)]
pub struct Effects {
    pub list: Vec<Effect>,
    /// Every file that was followed, with the SHA-256 of what it held.
    pub followed: BTreeMap<PathBuf, String>,
    /// The container images that would run.
    pub images: Vec<String>,
    /// What variables with a secret's name are set to.
    pub secrets: BTreeSet<String>,
    /// The git commands that would bring back the branches and stashes that are dropped.
    pub remedies: Vec<String>,
    /// The files that come back out of a stash, and so are not made by the call.
    pub unstashed: Vec<PathBuf>,
    /// It reads files of a listing or a loop that hold no secret, and so were left out. [`with_all_reads`] has them.
    pub has_unlisted_reads: bool,
    /// What it would delete in caches such as `node_modules` was left out. [`with_caches`] has it.
    pub has_unwalked_caches: bool,
    /// Something runs whose effects are not all known.
    pub(crate) ran_unknown: bool,
}

/// The effects of `call` on the files as they stand.
pub fn of(call: &Call, workspace: &Workspace) -> Effects {
    deepening(call, workspace, Detail { depth: Depth::Quick, unrolled: Loops::NONE, walks_caches: false })
}

pub fn with_caches(call: &Call, workspace: &Workspace) -> Effects {
    deepening(call, workspace, Detail { depth: Depth::Listings, unrolled: Loops::NONE, walks_caches: true })
}

pub fn with_all_reads(call: &Call, workspace: &Workspace) -> Effects {
    deepening(call, workspace, Detail { depth: Depth::Listings, unrolled: Loops::ALL, walks_caches: true })
}

/// Listing a tree or reading a file is put off until it turns out that something depends on the result.
fn deepening(call: &Call, workspace: &Workspace, mut detail: Detail) -> Effects {
    let disk = Disk::of(workspace);
    loop {
        let (effects, wanted) = analyse(call, &disk, detail);
        if wanted == detail {
            return effects;
        }
        detail = wanted;
    }
}

/// The effects of `call` with globs and listings left unexpanded, so that they are the same in any checkout.
pub fn as_patterns(call: &Call, workspace: &Workspace) -> Effects {
    analyse(call, &Disk::of(workspace), Detail { depth: Depth::Patterns, unrolled: Loops::ALL, walks_caches: true }).0
}

fn analyse<'a>(call: &'a Call, disk: &'a Disk<'a>, detail: Detail) -> (Effects, Detail) {
    let mut machine = Machine::new(call, disk, detail, programs::run);
    for operation in &call.operations {
        tools::perform(&mut machine, operation);
    }
    machine.finish()
}

impl Effects {
    pub fn changes(&self) -> impl Iterator<Item = &Change> {
        self.list.iter().filter_map(|effect| match &effect.kind {
            Kind::Change(change) => Some(&**change),
            _ => None,
        })
    }

    fn runs(&self) -> impl Iterator<Item = &Run> {
        self.list.iter().filter_map(|effect| if let Kind::Run(run) = &effect.kind { Some(&**run) } else { None })
    }

    /// Whether the call may write files that it does not name.
    pub fn may_write_more(&self) -> bool {
        self.ran_unknown
            || self.runs().any(Run::may_write_any_file)
            || self.changes().any(|change| !change.at.is_certain || matches!(change.extent, Extent::Typed(_)))
            || self.list.iter().any(|effect| matches!(effect.kind, Kind::Hazard(hazard, _) if hazard.hides_effects()))
    }

    pub fn may_write(&self) -> bool {
        self.changes().next().is_some() || self.may_write_more()
    }

    /// Whether every word that runs, and all text that is written, is known.
    pub fn is_spelled_out(&self) -> bool {
        self.runs().all(|run| run.words.iter().all(|word| word.is_known()))
            && self.changes().all(|change| change.text.as_ref().is_none_or(|text| !text.contains(value::HOLE)))
    }
}
