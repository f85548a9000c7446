//! Copying what a call would destroy before it goes ahead, and never promising a copy that is not made.

use std::path::PathBuf;

use super::{Outcome, Ruling, ledger, shown};
use crate::call::Call;
use crate::consent::{Caller, Question};
use crate::copies::Copies;
use crate::digest::Hasher;
use crate::policy::{Reach, Verdict};
use crate::store::SessionFiles;
use crate::text::listed;
use crate::workspace::Workspace;

/// The verbs of targets that no copy covers.
const BEYOND_COPIES: &str = "destroy rewrite publish";

/// A copy that the verdict counted on has failed. Ruling on the call again takes that into account.
pub struct CopyFailed;

fn failure_record(call: &Call, caller: &Caller, workspace: &Workspace) -> PathBuf {
    let mut identity = Hasher::default();
    identity.field(call.cwd.as_os_str().as_encoded_bytes()).list(call.input.iter().map(|field| &**field.value));
    SessionFiles::new(&workspace.store, &caller.session_key().unwrap_or_default()).name(&identity.hex())
}

/// Why copying failed when this call was last about to go ahead.
pub fn earlier_failure(call: &Call, caller: &Caller, workspace: &Workspace) -> Option<String> {
    workspace.store.read(failure_record(call, caller, workspace)).ok().flatten()
}

impl Ruling<'_> {
    /// Has `decide` act on the verdict, with the copies made before any approval of `question` is spent.
    pub(super) fn keeping(
        &self,
        question: Option<&Question>,
        key: Option<&str>,
        decide: impl FnOnce() -> anyhow::Result<Outcome>,
    ) -> anyhow::Result<Result<Outcome, CopyFailed>> {
        let Self { call, caller, workspace, effects, .. } = self;
        let is_recorded = if key.is_some() { effects.may_write() } else { !effects.remedies.is_empty() };
        if self.at_risk.is_empty() && !is_recorded {
            return decide().map(Ok);
        }
        let copies = Copies::of(workspace);
        let prepare = || copies.prepare(effects, &self.at_risk, caller, &self.policy);
        let is_promised = self.gap.is_none() && !self.at_risk.is_empty();
        let is_sure = match question {
            Some(question) => is_promised && ledger(workspace)?.0.is_approved(question)?,
            None => self.verdict.lets_run(),
        };
        let prepared = is_sure.then(prepare);
        let record = || failure_record(call, caller, workspace);
        if let Some(prepared) = &prepared
            && let Some(gap) = prepared.own_gap.as_ref().or(prepared.gap.as_ref().filter(|_| question.is_some()))
        {
            workspace.store.jot(record(), &gap.to_string())?;
            return Ok(Err(CopyFailed));
        }
        let outcome = decide()?;
        if let Outcome::Runs(request) = outcome {
            let is_agreed = question.is_some() || !self.granted.is_empty();
            let action = shown::summary(call, effects, &[]);
            prepared.unwrap_or_else(prepare).begin(
                &action,
                key.unwrap_or_default(),
                call.command().is_none(),
                request,
                is_agreed,
            )?;
            if self.gap.is_some() {
                let _ = workspace.store.remove(record());
            }
        }
        Ok(Ok(outcome))
    }

    /// What a pause says of bringing its targets back.
    pub(super) fn outlook(&self) -> Vec<String> {
        let Verdict::Ask(findings) = &self.verdict else { return Vec::new() };
        let files = self.at_risk.iter().any(|file| file.own.is_none()).then(|| match &self.gap {
            None => "If it runs, `allowit undo` can bring the unsaved files back.".into(),
            Some(gap) => format!("If it runs, these files cannot be brought back: {gap}."),
        });
        let refs = (!self.effects.remedies.is_empty())
            .then(|| "If it runs, `allowit undo` shows how to get the commits back.".into());
        let mut beyond = findings.iter().filter_map(|finding| {
            let listed = finding.targets.iter().map(|target| &*target.verb).find(|verb| listed(BEYOND_COPIES, verb));
            listed.or((finding.reach == Reach::Unknown).then_some("delete"))
        });
        let rest = beyond.next().map(|verb| format!("If it runs, allowit cannot undo the \"{verb}\"."));
        [files, refs, rest].into_iter().flatten().collect()
    }
}
