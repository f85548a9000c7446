//! Owner approval: a machine's connection to an owner's server, and the ledger that is kept there.
//!
//! The server itself is in `server/`. That is a crate of its own, so the hook cannot carry any of it.

mod connection;
mod http;
mod ledger;
pub mod wire;

pub use connection::{Connection, ServerUrl, is_loopback};
pub use http::agent;
pub use ledger::RemoteLedger;
