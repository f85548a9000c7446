//! What the client and the server say to each other, beyond the types of `consent`. `server/openapi.json` has it all.

use serde::{Deserialize, Serialize};

pub const API: &str = "/api/v1";
pub const MAX_BODY_BYTES: usize = 2 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Reads every request, and decides
    Owner,
    /// Files, reads, spends and cancels one machine's requests
    Agent,
}

/// Whose a token is.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Identity {
    pub name: String,
    pub role: Role,
}

/// Part of a list, newest first.
#[derive(Serialize, Deserialize)]
pub struct Page<T> {
    pub consents: Vec<T>,
    /// The `cursor` that gets the next part.
    pub next: Option<i64>,
}

#[derive(Serialize, Deserialize)]
pub struct Checked {
    pub approved: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Withdrawal {
    pub reason: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Ended {
    pub cancelled: usize,
}

/// The body of every refusal.
#[derive(Debug, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Problem {
    pub error: String,
    pub message: String,
}

impl Problem {
    pub const UNKNOWN_REQUEST: &str = "unknown_request";
    pub const TOO_FAST: &str = "too_fast";
}
