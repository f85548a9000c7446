use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::check::shell_line;
use super::output::{self, complain, say};
use super::{Finished, Here, decline, human};
use crate::call::Call;
use crate::consent::Caller;
use crate::consent::grants::{self, Access, Grant, Grants, Level};
use crate::gate::message::{self, Reader};
use crate::gate::{self, Ruling, access};
use crate::policy::lift::Lift;
use crate::policy::{self, Verdict, trust};
use crate::target::Target;
use crate::text::printable;
use crate::user_file;

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct Args {
    /// List this project's grants
    #[arg(long)]
    list: bool,
    /// Remove the grant whose key starts with this
    #[arg(long, value_name = "KEY")]
    revoke: Option<String>,
    /// A program and its arguments, or one quoted line of shell
    #[arg(trailing_var_arg = true)]
    command: Vec<String>,
}

/// A grant that is not recorded yet.
pub struct Proposal {
    pub grant: Grant,
    origins: BTreeMap<Access, Option<String>>,
    identity: access::Identity,
    root: PathBuf,
}

pub fn load(root: &Path, here: &Here) -> anyhow::Result<Grants> {
    Grants::load(&user_file::confined(&here.workspace, &root.join(grants::FILE), root)?)
}

impl Proposal {
    pub fn of(ruling: &Ruling, here: &Here) -> Self {
        let root = policy::project_root(&here.cwd, &here.workspace);
        let command = ruling.call.command().unwrap_or_default();
        let (grant, origins) = access::needed(command, ruling.call, &ruling.effects, &root, &here.workspace);
        Self { grant, origins, identity: access::Identity::of(command, ruling.call, &root, &here.workspace), root }
    }

    pub fn describe(&self) -> String {
        let mut accesses: Vec<_> = self.origins.iter().collect();
        accesses.sort_by_key(|(access, _)| std::cmp::Reverse(access.level));
        let rows = accesses.into_iter().map(|(access, origin)| Target {
            origin: origin.clone(),
            ..Target::new(access.level.name(), &access.access)
        });
        let pins = self.grant.scripts.keys().chain(&self.grant.images).map(|pinned| Target::new("pinned", pinned));
        message::body(&self.grant.command, &rows.chain(pins).collect::<Vec<_>>(), message::Extent::Whole, "")
    }

    pub fn record(self, here: &Here) -> anyhow::Result<()> {
        if let Some(image) = self.grant.unpinned_image() {
            return decline(format!(
                "The image {image} is named by a tag, which can be republished. Name it by digest, as in \
                 {image}@sha256:…"
            ));
        }
        load(&self.root, here)?;
        human::confirm(&self.describe(), "Let this run from now on, in every checkout?", here)?;
        here.workspace.store.locked("grants", || {
            let mut grants = load(&self.root, here)?;
            grants.all.retain(|old| !self.identity.is_of(old));
            grants.all.insert(self.grant.clone());
            grants.save()
        })?;
        trust::update(&here.workspace, &self.root, |trusted| {
            _ = trusted.insert(trust::Entry::Grant(&self.grant.key).to_string())
        })?;
        here.log(format!("authorize {}", self.grant.command));
        complain(&format!(
            "Recorded {:.12} in {}. Commit that file.",
            self.grant.key,
            here.show(&self.root.join(grants::FILE))
        ));
        Ok(())
    }
}

pub fn run(args: &Args, here: &Here) -> Finished {
    let root = policy::project_root(&here.cwd, &here.workspace);
    match (&args.revoke, args.list) {
        (Some(key), _) => revoke(key, &root, here)?,
        (None, true) => list(&root, here)?,
        (None, false) => grant(&args.command, here)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn grant(command: &[String], here: &Here) -> anyhow::Result<()> {
    human::require_local("allowit authorize", here)?;
    human::require("allowit authorize")?;
    let (call, caller) = (Call::shell(&shell_line(command), here.cwd.clone()), Caller::default());
    let ruling = gate::rule(&call, &caller, &here.workspace)?;
    let proposal = Proposal::of(&ruling, here);
    let asks = if let Verdict::Ask(findings) = &ruling.verdict { &findings[..] } else { &[] };
    if matches!(ruling.verdict, Verdict::Fix(_) | Verdict::Block(_)) {
        complain(&message::refusal(&ruling, Reader::Terminal));
        return decline("A standing grant cannot lift that.");
    }
    let root = policy::project_root(&here.cwd, &here.workspace);
    if let Some(finding) = asks.iter().find(|finding| !Lift::TrustedGrant(&root).lifts(finding)) {
        return decline(format!(
            "A standing grant cannot lift the rule {}: it needs a stricter approver, or is not this project's to lift.",
            finding.rule
        ));
    }
    if asks.is_empty() && proposal.grant.level() == Level::Low {
        say("This command passes and only reads, so it needs no grant.");
        return Ok(());
    }
    let needs_trust = asks.iter().any(|finding| !Lift::Grant(&root).lifts(finding));
    proposal.record(here)?;
    if needs_trust {
        say("It lifts a built-in rule, so other checkouts need `allowit trust` too (in CI, `allowit trust --yes`).");
    }
    Ok(())
}

fn list(root: &Path, here: &Here) -> anyhow::Result<()> {
    let (grants, trusted) = (load(root, here)?.all, trust::load(&here.workspace, root)?);
    if grants.is_empty() {
        say("This project has no standing grants.");
        return Ok(());
    }
    output::table(
        ["KEY", "LEVEL", "TRUSTED", "COMMAND"],
        3,
        grants.iter().map(|grant| {
            let is_trusted = trusted.contains(&trust::Entry::Grant(&grant.key).to_string());
            let place = if grant.directory == "." { String::new() } else { format!(" (in {})", grant.directory) };
            [
                format!("{:.12}", grant.key),
                grant.level().name().into(),
                if is_trusted { "yes" } else { "no" }.into(),
                grant.command.clone() + &place,
            ]
        }),
    );
    Ok(())
}

fn revoke(key: &str, root: &Path, here: &Here) -> anyhow::Result<()> {
    let grant = here.workspace.store.locked("grants", || {
        let mut grants = load(root, here)?;
        let [grant] =
            &grants.all.extract_if(.., |grant| key.len() >= 4 && grant.key.starts_with(key)).collect::<Vec<_>>()[..]
        else {
            return decline(format!(
                "`{key}` is not the start of exactly one grant's key. `allowit authorize --list` shows them."
            ));
        };
        grants.save().map(|()| grant.clone())
    })?;
    trust::update(&here.workspace, root, |trusted| _ = trusted.remove(&trust::Entry::Grant(&grant.key).to_string()))?;
    here.log(format!("authorize --revoke {:.12}", grant.key));
    say(&format!("Revoked the grant for {}. Commit {}.", printable(&grant.command), grants::FILE));
    Ok(())
}
