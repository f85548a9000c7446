//! The binary, driven from outside, each test in a home of its own. Commands under test are only ever sent as text.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod approving;
mod catalogue;
mod consent;
mod copies;
mod docs;
mod failing_git;
mod git_runs;
mod harnesses;
mod held;
mod install;
mod layers;
mod limits;
mod masking;
mod notify;
mod ownership;
mod policy_files;
mod predictions;
mod run;
mod self_protection;
mod storage;
mod stretches;
mod terminal;
mod undo;
#[cfg(target_os = "linux")]
mod upgrade;
mod verdicts;
mod vocabulary;
mod waiting;
mod world;
