//! Requests and what becomes of them, and the other ways in which a human consents.
//!
//! `book` is the state machine: pure, with the clock passed in. `local` keeps books on disk. Nothing here knows of
//! shell or of any harness's formats.

pub mod authenticator;
mod book;
pub mod grants;
mod local;
mod request;
pub mod snooze;
mod view;

pub use book::{Answer, Book, Heard, NotOpen, Pause, Permit};
pub use local::LocalLedger;
pub use request::{Caller, Decided, Decision, Question, Reason, Request, RequestId, Status};
pub use view::View;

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
}
