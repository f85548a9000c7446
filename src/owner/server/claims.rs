//! What the server makes of an agent's question, which is only a claim.

use std::collections::BTreeSet;

use allowit::consent::{Hold, Question, Request};
use allowit::digest::{self, Hasher};
use allowit::target::{Approver, Target};

use crate::refusal::{Handled, Refusal};

pub const MAX_LIFETIME_SECONDS: u32 = 24 * 3600;
/// Stands in for the harness of a request from allowit's own `run` or `request`.
const NO_HARNESS: &str = "cli";
const MAX_NAME_BYTES: usize = 256;
/// It cuts at 20,000 characters, and masks secrets afterwards.
const SHORTEST_CUT_BYTES: usize = 10_000;
const MAX_RULES: usize = 100;

/// A question on the server's terms.
pub struct Claim {
    pub book_key: String,
    question: Question,
}

/// Names a book without keeping the harness's id for its session.
pub fn book_key(session_key: &str) -> String {
    digest::file_name(session_key)
}

impl Claim {
    pub fn new(mut question: Question) -> Handled<Self> {
        let Question { fingerprint, likeness, caller, reasons, action, resource, targets, .. } = &question;
        let ids = [&caller.harness, &caller.session, &caller.agent, &caller.call, &caller.parent_call];
        let rules = reasons.iter().map(|reason| &reason.rule);
        let longest =
            ids.into_iter().flatten().chain([fingerprint, likeness]).chain(rules.clone()).map(String::len).max();
        if longest > Some(MAX_NAME_BYTES) || rules.collect::<BTreeSet<_>>().len() > MAX_RULES {
            let limits =
                format!("ids are at most {MAX_NAME_BYTES} bytes, and a question names at most {MAX_RULES} rules");
            return Err(Refusal::Malformed(limits));
        }
        // The digests are the agent's own. Tied to what the owner reads, a grant cannot be spent on anything else.
        let shown = Hasher::default().field(action).field(resource).clone();
        let tie = |claimed: &str, places: BTreeSet<[&String; 2]>| {
            format!("{claimed}/{}", shown.clone().list(places.into_iter().flatten()).hex())
        };
        let files = targets.iter().map(|Target { verb, subject, .. }| [verb, subject]);
        let folders = targets.iter().map(|target| [&target.verb, target.within.as_ref().unwrap_or(&target.subject)]);
        (question.fingerprint, question.likeness) =
            (tie(fingerprint, files.collect()), tie(likeness, folders.collect()));
        question.approver = Approver::Owner;
        question.lifetime_seconds = question.lifetime_seconds.clamp(1, MAX_LIFETIME_SECONDS);
        if let Some(Hold::Seconds(seconds)) = &mut question.hold {
            *seconds = MAX_LIFETIME_SECONDS.min(*seconds);
        }
        Ok(Self { book_key: book_key(&question.book_key()), question })
    }

    /// The question as its book keeps it.
    pub fn in_session(mut self, session_id: &str) -> Question {
        self.question.caller.session = self.question.caller.session_key().map(|_| session_id.into());
        self.question
    }
}

/// A client at 0.1 sends only the start of a long command, and counts the rest.
pub fn is_cut_short(question: &Question) -> bool {
    let count = question.action.strip_suffix(" more characters)").and_then(|start| start.rsplit_once("… ("));
    count.is_some_and(|(start, count)| start.len() > SHORTEST_CUT_BYTES && count.parse::<usize>().is_ok())
}

/// A request as it leaves the server: with the digests that the agent gave, and always with a harness and a session.
pub fn published(mut request: Request, session_id: &str) -> Request {
    let Question { fingerprint, likeness, caller, .. } = &mut request.question;
    for tied in [fingerprint, likeness] {
        tied.truncate(tied.rfind('/').unwrap_or(tied.len()));
    }
    caller.harness.get_or_insert_with(|| NO_HARNESS.into());
    caller.session = Some(session_id.into());
    request
}
