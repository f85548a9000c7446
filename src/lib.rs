//! allowit works out what a coding agent's tool call would do, and pauses the risky ones until a human allows them.
//!
//! ```text
//! payload ─ harness ─▶ Call ─ effects ─▶ Effects ─ policy ─▶ Verdict ─ consent ─▶ Outcome ─ harness ─▶ reply
//! ```
//!
//! [`gate`] is that pipeline. The library exists for the binaries and their tests, and its interface is not stable.

pub mod call;
pub mod cli;
pub mod consent;
pub mod copies;
pub mod digest;
pub mod dirs;
pub mod effects;
pub mod gate;
pub mod harness;
pub mod hook;
pub mod mask;
pub mod owner;
pub mod phrase;
pub mod policy;
pub mod profile;
mod regular_file;
mod secret_names;
pub mod shell;
pub mod store;
pub mod target;
pub mod text;
pub mod user_file;
pub mod workspace;
