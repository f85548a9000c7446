//! Owner approval from outside: the real server on loopback, and the real hook in a scratch home.

// Clippy's exemption for tests does not reach their helpers.
#![allow(clippy::unwrap_used)]

mod api;
mod connected;
mod contract;
mod faults;
mod finding;
#[allow(dead_code, reason = "the other suites use the rest")]
#[path = "../cli/held.rs"]
mod held;
mod holding;
mod machine;
mod onboard;
mod operation;
mod receiver;
mod server;
#[allow(dead_code, reason = "the other suites use the rest")]
#[path = "../cli/terminal.rs"]
mod terminal;
mod tls;
mod upgrade;
mod webhook;
#[allow(dead_code, reason = "the other suites use the rest")]
#[path = "../cli/world.rs"]
mod world;
