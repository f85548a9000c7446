//! Whether a file is a session's own work, going by when it changed and which calls were running then.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::calls::{Call, Naming};
use super::journal::Standing;
use super::record::Record;
use super::version::{Content, Time, Version};

/// How many of the versions that a session's edits went through are remembered, besides the first.
const LATEST_VERSIONS: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Basis {
    /// A call named it as new.
    Named,
    /// It appeared during a call.
    Born,
    /// Git had it, and the session's calls have named every edit since.
    Clean,
    /// They have named every edit since someone else's version, which git may or may not have.
    Edits,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Claim {
    pub session: String,
    pub basis: Basis,
    /// What it held before, oldest first.
    pub earlier: Vec<Content>,
    /// It holds nothing but what the session's calls have spelled out.
    pub is_literal: bool,
}

impl Claim {
    /// Whether nobody else's unsaved work is in it.
    pub fn is_whole(&self) -> bool {
        self.basis != Basis::Edits
    }
}

impl Record {
    /// The claim on what was seen at `path`. A change outside the session's calls ends a claim.
    pub fn claim(&self, path: &Path, version: &Version, seen: Time) -> Option<Claim> {
        let before = self.forerunner(path, &version.stamp);
        if let Some(before) = before.filter(|before| before.version.stamp == version.stamp) {
            return before.claim.clone();
        }
        let call = self.maker(path, version.stamp.changed, seen)?;
        let Some(before) = before else { return self.claim_to_new(path, call, version.stamp.born, seen) };
        let (session, naming) = (call.agent.session.clone(), call.naming(path));
        let is_renamed = before.version.stamp.identity() == version.stamp.identity();
        let is_named = naming.is_some() && (naming != Some(Naming::MovesHere) || is_renamed);
        // `sed -i.bak` makes its backup by renaming the original.
        let is_backup = is_renamed && !call.has_span && call.names.contains(&(path.into(), Naming::Makes));
        if is_backup && !self.files.contains_key(path) {
            return Some(Claim { session, basis: Basis::Born, earlier: Vec::new(), is_literal: false });
        }
        let old = before.claim.clone().filter(|claim| claim.session == session);
        let mut claim = match old {
            _ if before.version.has_content_of(version) => return old,
            Some(claim) if is_named || (naming.is_none() && matches!(claim.basis, Basis::Named | Basis::Born)) => claim,
            _ if !is_named => return None,
            _ if before.standing == Standing::Saved => {
                Claim { session, basis: Basis::Clean, earlier: Vec::new(), is_literal: false }
            }
            _ if before.version.content.is_none() => return None,
            _ => Claim { session, basis: Basis::Edits, earlier: Vec::new(), is_literal: false },
        };
        if claim.earlier.len() > LATEST_VERSIONS {
            claim.earlier.remove(1);
        }
        claim.earlier.extend(before.version.content.clone());
        claim.is_literal &= is_named && call.is_literal;
        Some(claim)
    }

    /// The claim on a file that `call` changed last, and that had not been seen before.
    pub fn claim_to_new(&self, path: &Path, call: &Call, born: Time, seen: Time) -> Option<Claim> {
        let session = call.agent.session.clone();
        let first = self.maker(path, born, seen).filter(|first| first.agent.session == session)?;
        // Saving a file often replaces it, so its birth makes it new only where an older one would be known.
        let is_new = (first.follows_scan && self.scan.covers(path)) || self.calls.is_in_made(path, &session);
        let basis = match first.naming(path) {
            Some(Naming::Makes) => Basis::Named,
            None | Some(Naming::Writes) if is_new => Basis::Born,
            _ => return None,
        };
        let is_literal = basis == Basis::Named && first.is_literal && first.start == call.start;
        Some(Claim { session, basis, earlier: Vec::new(), is_literal })
    }

    /// A span counts only in the project, and in directories that its session made.
    pub fn maker(&self, path: &Path, time: Time, seen: Time) -> Option<&Call> {
        self.calls.maker(path, time, seen).filter(|call| {
            call.naming(path).is_some()
                || path.starts_with(&*self.scan.project)
                || self.calls.is_in_made(path, &call.agent.session)
        })
    }
}
