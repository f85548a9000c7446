//! Seeded property tests of the pure parts.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod book;
mod commands;
mod mutants;
mod syntax;
