//! A request as programs see it, in `--json` and from the owner's server. These keys are stable.

use chrono::{DateTime, Utc};
use serde::Serialize;

use super::{Decided, Reason, Request, RequestId, Status};
use crate::target::Approver;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct View<'a> {
    pub id: RequestId,
    pub status: Status,
    pub action: &'a str,
    pub resource: &'a str,
    pub targets: Vec<&'a str>,
    /// For each target, in the same order, what would be done to it and where that comes from.
    pub effects: Vec<EffectView<'a>>,
    pub binds_directories: bool,
    pub reasons: &'a [Reason],
    pub approver: Approver,
    pub harness: Option<&'a str>,
    pub session_id: Option<&'a str>,
    pub created_at: DateTime<Utc>,
    pub expires_at: DateTime<Utc>,
    pub uses_left: u32,
    pub decided: Option<&'a Decided>,
    pub held_until: Option<DateTime<Utc>>,
    pub replaced_by: Option<RequestId>,
}

#[derive(Serialize)]
pub struct EffectView<'a> {
    pub verb: &'a str,
    pub origin: Option<&'a str>,
}

impl<'a> View<'a> {
    pub fn of(request: &'a Request) -> Self {
        let question = &request.question;
        Self {
            id: request.id,
            status: request.status,
            action: &question.action,
            resource: &question.resource,
            targets: question.targets.iter().map(|target| target.subject.as_str()).collect(),
            effects: question
                .targets
                .iter()
                .map(|target| EffectView { verb: &target.verb, origin: target.origin.as_deref() })
                .collect(),
            binds_directories: request.binds_directories(),
            reasons: &question.reasons,
            approver: question.approver,
            harness: question.caller.harness.as_deref(),
            session_id: question.caller.session.as_deref(),
            created_at: request.created_at,
            expires_at: request.expires_at,
            uses_left: request.uses_left,
            decided: request.decided.as_ref(),
            held_until: request.holding(Utc::now()),
            replaced_by: request.replaced_by,
        }
    }
}
