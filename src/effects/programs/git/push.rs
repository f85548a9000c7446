//! Pushes that rewrite or delete history on a remote.

use super::{Args, repository};
use crate::effects::Hazard;
use crate::effects::machine::Machine;
use crate::effects::value::Value;
use crate::text::listed;
use crate::workspace::Repository;

/// Taken for the default branch when the clone has not recorded which it is.
const USUAL_DEFAULTS: &str = "main master trunk";

pub fn remember_remote(machine: &mut Machine, args: &Args) {
    if let [name, address, ..] = args.operands() {
        machine.memory.remotes.insert(name.to_string(), address.to_string());
    }
}

pub fn push(machine: &mut Machine, args: &Args) {
    let (is_forced, has_lease) = (args.has("-f --force --mirror"), args.has("--force-with-lease"));
    let deletes = args.has("-d --delete");
    let refspecs = args.operands().get(1..).unwrap_or_default();
    if !deletes {
        super::history::keep(machine, refspecs);
    }
    if !is_forced
        && !has_lease
        && !deletes
        && !args.has("--prune")
        && !refspecs.iter().any(|refspec| refspec.starts_with(['+', ':']))
    {
        return;
    }
    let repository = repository(machine);
    let current = machine.memory.branch.clone().or_else(|| repository.as_ref().and_then(Repository::branch));
    let setting = |section: String, key| repository.as_ref()?.setting(&section, key);
    let upstream = |key| setting(format!("branch \"{}\"", current.as_ref()?), key);
    let remote: String = args
        .operands()
        .first()
        .map(|remote| remote.shown().into())
        .or_else(|| upstream("remote"))
        .unwrap_or_else(|| "origin".into());
    let address = machine
        .memory
        .remotes
        .get(&remote)
        .cloned()
        .or_else(|| machine.memory.cloned_from.clone().filter(|_| repository.is_none() && remote == "origin"))
        .or_else(|| setting(format!("remote \"{remote}\""), "url"));
    let local = Value::from(address.as_deref().unwrap_or(&remote).trim_start_matches("file://"));
    if local.starts_with(['/', '.']) && machine.place(&local).is_some_and(|path| machine.workspace.is_scratch(&path)) {
        return;
    }
    let recorded =
        std::cell::LazyCell::new(|| repository.as_ref().and_then(|repository| repository.default_branch(&remote)));
    let is_default = |branch: &str| {
        branch.contains(['…', '*'])
            || recorded.as_deref().map_or(listed(USUAL_DEFAULTS, branch), |default| default == branch)
    };
    let implied = match () {
        () if args.has("--all --mirror --prune") => "*",
        () if args.has("--tags") => "refs/tags/*",
        () => "HEAD",
    };
    for refspec in if refspecs.is_empty() { vec![implied.into()] } else { refspecs.to_vec() } {
        let refspec = refspec.shown();
        let branch = match refspec
            .trim_start_matches('+')
            .rsplit(':')
            .next()
            .unwrap_or_default()
            .trim_start_matches("refs/heads/")
        {
            "HEAD" | "@" => current.as_deref().unwrap_or("…"),
            branch => branch,
        };
        let hazard = match () {
            () if (deletes || refspec.starts_with(':'))
                && !is_default(branch)
                && is_merged(machine, repository.as_ref(), &remote, branch) =>
            {
                continue;
            }
            () if deletes || refspec.starts_with(':') || args.has("--prune") => Hazard::RemoteDelete,
            () if is_forced || refspec.starts_with('+') || (has_lease && is_default(branch)) => Hazard::ForcePush,
            () if has_lease => Hazard::LeasedPush,
            () => continue,
        };
        // A standing grant is for any checkout, and each has its own address for the remote.
        let address = address
            .as_ref()
            .filter(|_| machine.depth > crate::effects::value::Depth::Patterns)
            .map(|address| format!(" ({address})"));
        machine.hazard(hazard, format!("{branch} on {remote}{}", address.unwrap_or_default()));
    }
}

/// Whether the remote's default branch has all of `branch`, as of the last fetch.
fn is_merged(machine: &Machine, repository: Option<&Repository>, remote: &str, branch: &str) -> bool {
    repository.is_some_and(|repository| {
        let default = repository.default_branch(remote).unwrap_or_else(|| "main".into());
        let [branch, default] = [branch, &default].map(|name| format!("refs/remotes/{remote}/{name}"));
        let git = &machine.workspace.git;
        git.holds(repository, &["show-ref", "--verify", "-q", &branch, &default]) == Ok(true)
            && git.holds(repository, &["merge-base", "--is-ancestor", &branch, &default]) == Ok(true)
    })
}
