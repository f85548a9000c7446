//! Where a push goes, and whether it rewrites or deletes history there.

use std::cell::LazyCell;

use super::{branches, repository, settings};
use crate::effects::command::{Args, attached, dry_run, options, risk, switch, value};
use crate::effects::detail::Depth;
use crate::effects::machine::Machine;
use crate::effects::stage::Stage;
use crate::effects::value::Value;
use crate::effects::{Hazard, Kind};
use crate::text::listed;
use crate::workspace::Repository;
use crate::workspace::git::Settings;

/// Taken for the default branch when the clone has not recorded which it is.
const USUAL_DEFAULTS: &str = "main master trunk";

options!(PUSH {
    FORCE = switch("-f --force");
    LEASE = attached("--force-with-lease");
    DELETE = switch("-d --delete");
    MIRROR = switch("--mirror");
    PRUNE = switch("--prune");
    ALL = switch("--all --branches");
    TAGS = switch("--tags");
} and dry_run("-n --dry-run"), value("-o --push-option --repo"),
    switch("-u --set-upstream -q --quiet -v --verbose --no-verify --follow-tags --atomic --force-if-includes \
        --porcelain --progress"));

/// A push, with what git's configuration adds to its words.
struct Push {
    repository: Option<Repository>,
    settings: Settings,
    /// The branch that is checked out, or `…` if that is not known or does not matter.
    current: String,
    remote: String,
}

pub fn remember_remote(machine: &mut Machine, args: &Args) {
    if let [name, address, ..] = args.operands() {
        machine.memory.remotes.insert(name.to_string(), address.to_string());
    }
}

impl Push {
    fn of(machine: &Machine, args: &Args) -> Self {
        let (repository, settings) = (repository(machine), settings::current(machine).unwrap_or_default());
        let named = args.operands().get(1..).unwrap_or_default();
        let is_needed = named.is_empty() || named.iter().any(|name| name.ends_with("HEAD") || name.ends_with('@'));
        let checked_out = || if is_needed { machine.workspace.git.branch(repository.as_ref()?).ok()? } else { None };
        let current = machine.memory.branch.clone().or_else(checked_out).unwrap_or_else(|| "…".into());
        let choices =
            [format!("branch.{current}.pushRemote"), "remote.pushDefault".into(), format!("branch.{current}.remote")];
        let configured = choices.iter().find_map(|name| settings.get(name)).unwrap_or("origin");
        let remote = args.operands().first().map_or(configured.into(), |remote| remote.shown().into());
        Self { repository, settings, current, remote }
    }

    fn of_remote(&self, key: &str) -> String {
        format!("remote.{}.{key}", self.remote)
    }

    fn address(&self, machine: &Machine) -> Option<String> {
        let is_new_clone = self.repository.is_none() && self.remote == "origin";
        let cloned_from = if is_new_clone { machine.memory.cloned_from.as_deref() } else { None };
        let configured = ["pushurl", "url"].iter().find_map(|key| self.settings.get(&self.of_remote(key)));
        machine.memory.remotes.get(&self.remote).map(String::as_str).or(cloned_from).or(configured).map(Into::into)
    }

    /// What is pushed when the command names nothing.
    fn implied(&self, args: &Args) -> Vec<String> {
        let configured: Vec<_> = self.settings.all(&self.of_remote("push")).map(String::from).collect();
        let refspec = match () {
            () if args.has(MIRROR) || self.settings.is_on(&self.of_remote("mirror")) == Some(true) => "+*",
            () if args.has_any(&[ALL, PRUNE]) => "*",
            () if args.has(TAGS) => "refs/tags/*",
            () if !configured.is_empty() => return configured,
            () if self.settings.get("push.default") == Some("matching") => "*",
            () => &self.current,
        };
        vec![refspec.into()]
    }

    /// The branch on the remote that a refspec changes.
    fn destination<'a>(&'a self, refspec: &'a str) -> &'a str {
        let name = refspec.trim_start_matches('+').rsplit(':').next().unwrap_or_default();
        let goes_upstream = !refspec.contains(':')
            && self.settings.get("push.default").is_some_and(|mode| listed("upstream tracking", mode));
        let upstream = if goes_upstream { self.settings.get(&format!("branch.{name}.merge")) } else { None };
        match upstream.unwrap_or(name).trim_start_matches("refs/").trim_start_matches("heads/") {
            "HEAD" | "@" => &self.current,
            "" => "*",
            branch => branch,
        }
    }

    /// Whether the remote's default branch has all of `branch`, as of the last fetch.
    fn is_merged(&self, machine: &Machine, branch: &str, default: &str) -> bool {
        let (git, [branch, default]) =
            (&machine.workspace.git, [branch, default].map(|name| format!("refs/remotes/{}/{name}", self.remote)));
        self.repository.as_ref().is_some_and(|repository| {
            [&branch, &default]
                .iter()
                .all(|name| git.holds(repository, &["show-ref", "--verify", "-q", name]) == Ok(true))
                && git.holds(repository, &["merge-base", "--is-ancestor", &branch, &default]) == Ok(true)
        })
    }
}

/// What it pushes is split off the history, so it saves no local branch.
pub fn subtree(machine: &mut Machine, args: &Args) {
    let kept = machine.memory.in_chain.kept_branches.clone();
    push(machine, args);
    machine.memory.in_chain.kept_branches = kept;
}

pub fn push(machine: &mut Machine, args: &Args) {
    let (push, named) = (Push::of(machine, args), args.operands().get(1..).unwrap_or_default());
    if !args.has(DELETE) {
        branches::keep(machine, &if named.is_empty() { vec![push.current.as_str().into()] } else { named.to_vec() });
    }
    let address = push.address(machine);
    let local = Value::from(address.as_deref().unwrap_or(&push.remote).trim_start_matches("file://"));
    let is_scratch =
        local.starts_with(['/', '.']) && machine.place(&local).is_some_and(|path| machine.workspace.is_scratch(&path));
    if Stage::of(&push.remote) == Some(Stage::Production) {
        risk(machine, args, Hazard::Deploy);
    }
    let workspace = machine.workspace;
    let recorded = LazyCell::new(|| workspace.git.default_branch(push.repository.as_ref()?, &push.remote));
    let is_default = |branch: &str| {
        branch.contains(['…', '*'])
            || recorded.as_deref().map_or(listed(USUAL_DEFAULTS, branch), |default| default == branch)
    };
    let refspecs =
        if named.is_empty() { push.implied(args) } else { named.iter().map(|name| name.shown().into()).collect() };
    for refspec in &refspecs {
        let (branch, deletes) =
            (push.destination(refspec), args.has(DELETE) || (refspec.starts_with(':') && refspec != ":"));
        machine.emit(Kind::Push(branch.into()));
        // A rule that is written for the command in full matches the short form too.
        if !named.iter().any(|name| &**name == branch) && !deletes && !branch.contains(['…', '*']) {
            machine.as_command(["git", "push", &push.remote, branch].map(Value::from).into(), |_| ());
        }
        let hazard = match () {
            () if is_scratch => continue,
            () if deletes
                && !is_default(branch)
                && push.is_merged(machine, branch, recorded.as_deref().unwrap_or("main")) =>
            {
                continue;
            }
            () if deletes || args.has(PRUNE) => Hazard::RemoteDelete,
            () if args.has_any(&[FORCE, MIRROR])
                || refspec.starts_with('+')
                || (args.has(LEASE) && is_default(branch)) =>
            {
                Hazard::ForcePush
            }
            () if args.has(LEASE) => Hazard::LeasedPush,
            () => continue,
        };
        // A standing grant is for any checkout, and each has its own address for the remote.
        let shown = match &address {
            Some(address) if machine.depth > Depth::Patterns => format!(" ({address})"),
            _ => String::new(),
        };
        machine.hazard(hazard, format!("{branch} on {}{shown}", push.remote));
    }
}
