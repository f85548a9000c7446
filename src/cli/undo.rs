use std::ffi::OsString;
use std::path::{Path, PathBuf};

use chrono::{Local, SecondsFormat};
use serde_json::json;

use super::output::{self, complain, say};
use super::{Finished, Here, decline, exit_code, human};
use crate::copies::losses::{self, Group};
use crate::copies::{Copies, How, restore};
use crate::text::{counted, printable};

const SHOWN_FILES: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    /// The losses or the files to bring back [default: list this project's losses]
    #[arg(value_name = "ID|PATH")]
    words: Vec<OsString>,
    /// Also list the agents' own files, earlier versions and other projects
    #[arg(long, conflicts_with_all = ["words", "forget"])]
    all: bool,
    /// Print the list as JSON
    #[arg(long, conflicts_with_all = ["words", "forget"])]
    json: bool,
    /// Replace newer unsaved content too, after keeping a copy of it
    #[arg(long, requires = "words")]
    replace: bool,
    /// Write the files below this directory, and touch nothing else
    #[arg(long, value_name = "DIR", requires = "words", conflicts_with = "replace")]
    to: Option<PathBuf>,
    /// Drop the copies of these losses or files [default: all copies]
    #[arg(long, conflicts_with_all = ["replace", "to"])]
    forget: bool,
}

pub fn run(args: &Args, here: &Here) -> Finished {
    let copies = Copies::of(&here.workspace);
    if args.forget {
        return forget(&args.words, &copies, here);
    }
    if !args.words.is_empty() {
        return bring_back(args, here);
    }
    let groups = if args.all { copies.all() } else { copies.listed() };
    if args.json {
        output::json(&groups.iter().map(|group| as_json(group, &copies)).collect::<Vec<_>>())?;
    } else {
        list(&groups, args.all, &copies, here);
    }
    exit_code(true)
}

fn as_json(group: &Group, copies: &Copies) -> serde_json::Value {
    let files = group.losses.iter();
    let files =
        files.map(|loss| json!({"path": loss.path.to_string_lossy(), "how": loss.how, "kept": copies.is_kept(loss)}));
    json!({
        "id": group.id,
        "time": group.time.to_rfc3339_opts(SecondsFormat::Secs, true),
        "action": group.action,
        "files": files.collect::<Vec<_>>(),
        "commands": group.remedies,
    })
}

fn list(groups: &[Group], is_all: bool, copies: &Copies, here: &Here) {
    for Group { id, time, action, losses, remedies, .. } in groups {
        say(&format!("{id}  {}  {}", time.with_timezone(&Local).format("%Y-%m-%d %H:%M"), printable(action)));
        let shown = if is_all { losses.len() } else { losses.len().min(SHOWN_FILES) };
        for loss in &losses[..shown] {
            let how = if loss.how == How::Deleted { "deleted" } else { "replaced" };
            let gap = if copies.is_kept(loss) { "" } else { "  (no copy)" };
            say(&format!("  {how:8}  {}{gap}", here.show(&loss.path)));
        }
        if shown < losses.len() {
            say(&format!("  … and {} more: allowit undo --all", losses.len() - shown));
        }
        remedies.iter().for_each(|command| say(&format!("  dropped   to get it back: {}", printable(command))));
        say("");
    }
    say(match (groups.is_empty(), is_all) {
        (false, _) => "To bring files back: allowit undo ID, or allowit undo PATH",
        (true, false) => {
            "None of your work has been lost in this project. `allowit undo --all` also lists the agents' own."
        }
        (true, true) => "Nothing has been lost.",
    });
    copies.gaps().iter().for_each(|gap| say(&format!("Not copied: {}", printable(gap))));
}

fn bring_back(args: &Args, here: &Here) -> Finished {
    let to = args.to.as_ref().map(|directory| here.workspace.real(&here.cwd.join(directory)));
    let may_replace = |path: &Path| {
        let question = format!("{} has newer content. Replace it, and keep a copy of that? [y/N]", here.show(path));
        args.replace || (human::is_present() && human::agrees(&question).unwrap_or(false))
    };
    let mut is_complete = true;
    for word in &args.words {
        let groups = losses::chosen(&here.workspace, word, &here.cwd);
        if groups.is_empty() {
            let word = word.to_string_lossy();
            complain(&printable(&format!(
                "allowit: nothing is lost under {word}. `allowit undo --all` lists what is."
            )));
            is_complete = false;
        }
        for group in &groups {
            let results = match &to {
                Some(directory) => restore::elsewhere(group, directory, &here.workspace),
                None => restore::in_place(group, &here.workspace, may_replace),
            };
            for (loss, result) in results {
                let path = to.as_ref().map_or(loss.path.to_path_buf(), |to| restore::below(to, loss, &group.project));
                is_complete &= result.is_ok();
                match result {
                    Ok(()) => say(&format!("Brought back {}", here.show(&path))),
                    Err(why) => {
                        complain(&printable(&format!("allowit: {} was not brought back: {why}.", here.show(&path))))
                    }
                }
            }
            let shown = &group.losses[..group.losses.len().min(SHOWN_FILES)];
            for (path, id) in Copies::of(&here.workspace).edited_versions(shown) {
                say(&format!("For {} with the agent's later edits: allowit undo {id} --replace", here.show(path)));
            }
            for command in &group.remedies {
                say(&format!("To get the commits back, run: {}", printable(command)));
            }
        }
    }
    exit_code(is_complete)
}

fn forget(words: &[OsString], copies: &Copies, here: &Here) -> Finished {
    human::require("allowit undo --forget")?;
    let places: Vec<_> = words.iter().flat_map(|word| losses::places(&here.workspace, word, &here.cwd)).collect();
    let is_meant = |id: Option<&str>, path: &Path| {
        words.is_empty()
            || places.iter().any(|place| path.starts_with(place))
            || id.is_some_and(|id| words.iter().any(|word| losses::is_id(word, id)))
    };
    let groups = copies.all();
    let lost =
        groups.iter().flat_map(|group| &group.losses).filter(|loss| is_meant(Some(&loss.id), &loss.path)).count();
    if lost == 0 && !words.is_empty() && !places.iter().any(|place| place.symlink_metadata().is_ok()) {
        return decline("Nothing is kept under that id or path. `allowit undo --all` lists what is.");
    }
    let scope = if words.is_empty() { "every copy, in every project" } else { "those copies" };
    let what = format!("This drops {scope}. {} could then not be brought back.", counted(lost, "lost file"));
    human::confirm(&what, "Drop them?", here)?;
    copies.forget(is_meant)?;
    here.log("undo --forget".into());
    say("Dropped. A file that is still on disk is copied again at the next prompt, unless [copies] excludes it.");
    exit_code(true)
}
