//! Reading the scripts and task files that a command runs, each by its language.

mod code;
pub mod just;
mod literal;
pub mod make;
pub mod mise;
pub mod npm;
mod program;
pub mod sql;
mod statements;
mod wipes;

pub use program::{Language, Started, execute, judge_by_name, run_code, run_file};
pub use wipes::{changes_rows, wiping_call};
