//! allowit in the real harnesses, and its inbox in a real browser.
//! Run it with `.ci/e2e`, which installs them and takes the network away.
//!
//! A test plays both other parties: the human, at a tmux terminal, and the model, behind a server on loopback. The
//! harnesses' own permission prompts are off, so that only allowit stands between the model and the files.
//!
//! Phrases go through the interactive interface. Holding a call is tested in headless runs.

// Clippy's exemption for tests does not reach their helpers.
#![allow(clippy::unwrap_used)]

mod browser;
mod harness;
mod holding;
mod inbox;
mod inbox_faults;
mod model;
mod proxy;
#[allow(dead_code, reason = "the server's own tests use the rest")]
#[path = "../owner/receiver.rs"]
mod receiver;
mod scenarios;
mod scratch;
#[allow(dead_code, reason = "the server's own tests use the rest")]
#[path = "../owner/server.rs"]
mod server;
mod session;
mod terminal;
mod wire;

/// How long any one step may take. Only a failing test waits this long.
const PATIENCE: std::time::Duration = std::time::Duration::from_secs(60);
