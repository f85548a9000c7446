use std::process::ExitCode;

use super::output::say;
use super::{Finished, Here, decline};
use crate::policy::{FILE, FOLDER};
use crate::user_file;
use crate::workspace::files;

pub fn run(here: &Here) -> Finished {
    let root = here.workspace.project();
    let file = root.join(FOLDER).join(FILE);
    if files::kind(&file).is_some() {
        return decline(format!("{} is already there, and was left as it is.", here.show(&file)));
    }
    user_file::write(&user_file::confined(&here.workspace, &file, root)?, include_str!("starter.toml"))?;
    say(&format!("Wrote {}. Edit it, check it with `allowit test`, and commit it.", here.show(&file)));
    Ok(ExitCode::SUCCESS)
}
