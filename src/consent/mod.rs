//! Requests and what becomes of them, and the other ways in which a human consents.
//!
//! `book` is the state machine: pure, with the clock passed in. `local` keeps books on disk. Nothing here knows of
//! shell or of any harness's formats.

mod announcement;
pub mod authenticator;
mod book;
pub mod grants;
mod local;
mod request;
pub mod snooze;
mod view;

use std::time::Duration;

pub use announcement::Announcement;
pub use book::{Answer, Book, Heard, NotOpen, Pause, Permit};
pub use local::LocalLedger;
pub use request::{Caller, Decided, Decision, Hold, Question, Reason, Request, RequestId, Status};
pub use view::View;

pub const LONGEST_HOLD: Duration = Duration::from_secs(24 * 3600);

/// A ledger's failure that may well pass, such as a server that is restarting.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Away(pub String);

/// Where requests are filed and spent.
pub trait Ledger {
    /// Uses up an approval of exactly this question if there is one, and otherwise files a request.
    fn spend_or_file(&self, question: Question) -> anyhow::Result<Answer>;

    /// Whether [`Ledger::spend_or_file`] would let it through. It changes nothing.
    fn is_approved(&self, question: &Question) -> anyhow::Result<bool>;

    /// Cancels the session's requests and approvals.
    fn end_session(&self, caller: &Caller) -> anyhow::Result<()>;

    /// The open requests, or with `all` the closed ones too, oldest first.
    fn list(&self, all: bool) -> anyhow::Result<Vec<Request>>;

    fn find(&self, id: RequestId) -> anyhow::Result<Option<Request>>;

    /// The same, once the request is no longer pending, or after about `patience`. It may come back sooner.
    fn watch(&self, id: RequestId, patience: Duration) -> anyhow::Result<Option<Request>>;
}
