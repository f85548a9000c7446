//! Owner approval from outside: the real server on loopback, and the real hook in a scratch home.

// Clippy's exemption for tests does not reach their helpers.
#![allow(clippy::unwrap_used)]

mod api;
mod connected;
mod contract;
mod faults;
mod machine;
mod onboard;
mod operation;
mod server;
#[allow(dead_code, reason = "the other suites use the rest")]
#[path = "../cli/terminal.rs"]
mod terminal;
mod tls;
#[allow(dead_code, reason = "the other suites use the rest")]
#[path = "../cli/world.rs"]
mod world;
