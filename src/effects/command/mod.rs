//! Reading a program's words by its row in the catalogue, and acting on what the row says.

mod args;
mod dispatch;
mod index;
mod option;
mod parser;
pub mod pattern;
mod reading;
mod row;
pub mod target;
pub mod unlisted;

pub use args::Args;
pub use dispatch::{edit_all, print_credential, run};
pub use index::Index;
pub(crate) use option::options;
pub use option::{Arity, Opt, Role, Secret, attached, dry_run, pair, switch, value};
pub use parser::{Style, Syntax};
pub use row::*;
pub use target::{Choice, Context, risk};
