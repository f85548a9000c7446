use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::process::ExitCode;

use super::output::say;
use super::{Finished, Here, authorize, human};
use crate::policy::{self, trust};
use crate::text::printable;

#[derive(clap::Args)]
pub struct Args {
    /// Do not ask, and need no terminal (for CI)
    #[arg(long)]
    yes: bool,
    /// Stop trusting this project. Its rules then only tighten
    #[arg(long, conflicts_with = "yes")]
    revoke: bool,
}

pub fn run(args: &Args, here: &Here) -> Finished {
    if args.revoke {
        return revoke(here);
    }
    if args.yes {
        human::require_for_yes("allowit trust --yes", here)?
    } else {
        human::require("allowit trust (without --yes)")?
    }
    // For each project: what is stored, and how it is shown.
    let mut projects = BTreeMap::<PathBuf, Vec<(String, String)>>::new();
    for layer in &here.policy()?.layers {
        if let Some(root) = layer.root() {
            projects.insert(
                root.into(),
                layer
                    .loosening()
                    .iter()
                    .map(|entry| (entry.to_string(), printable(&entry.to_string()).into()))
                    .collect(),
            );
        }
    }
    let root = policy::project_root(&here.cwd, &here.workspace);
    // A grant whose key does not fit its fields could show one thing and have the trust go to another.
    for grant in authorize::load(&root, here)?.all.into_iter().filter(|grant| grant.gaps(grant).is_empty()) {
        let accesses: String = grant
            .accesses
            .iter()
            .map(|access| format!("\n      {:8}  {}", access.level.name(), printable(&access.access)))
            .collect();
        let shown = format!("standing grant for {}{accesses}", printable(&grant.command));
        projects.entry(root.clone()).or_default().push((trust::Entry::Grant(&grant.key).to_string(), shown));
    }
    let mut listing = String::new();
    for (root, entries) in projects.iter().filter(|(_, entries)| !entries.is_empty()) {
        let trusted = trust::load(&here.workspace, root)?;
        listing += &format!("{} loosens these:\n", here.show(&root.join(policy::FOLDER)));
        listing.extend(
            entries
                .iter()
                .map(|(entry, shown)| format!("  {} {shown}\n", if trusted.contains(entry) { "   " } else { "new" })),
        );
    }
    if !listing.is_empty() {
        if args.yes { say(&listing) } else { human::confirm(&listing, "Trust them?", here)? }
    }
    for (root, entries) in projects {
        trust::update(&here.workspace, &root, |trusted| {
            *trusted = entries.into_iter().map(|(entry, _)| entry).collect::<BTreeSet<_>>()
        })?;
    }
    if listing.is_empty() {
        say("This project loosens nothing, so there is nothing to trust.");
    } else {
        here.log(format!("trust{}", if args.yes { " --yes" } else { "" }));
        say("Trusted. An entry that is added or changed needs trusting again.");
    }
    Ok(ExitCode::SUCCESS)
}

/// It only tightens, so it needs no terminal, and works while the policy is broken.
fn revoke(here: &Here) -> Finished {
    let mut count = 0;
    for root in here.workspace.real(&here.cwd).ancestors() {
        if !trust::load(&here.workspace, root)?.is_empty() {
            trust::update(&here.workspace, root, |trusted| count += std::mem::take(trusted).len())?;
        }
    }
    if count == 0 {
        say("Nothing is trusted in this project.");
    } else {
        here.log("trust --revoke".into());
        say("This project is no longer trusted: its entries loosen only its own rules.");
    }
    Ok(ExitCode::SUCCESS)
}
