//! `kubectl`: which of the things that it deletes hold anything, and commands in pods.

use crate::effects::Hazard;
use crate::effects::command::{Args, Role, attached, options, print_credential, risk, switch, target, value};
use crate::effects::machine::{Host, HostKind, Machine};
use crate::effects::stage::Stage;
use crate::text::listed;

/// A controller makes these again, and they hold no data of their own.
const REMADE: &str = "pod pods po job jobs";
/// These are in no namespace.
const CLUSTER_WIDE: &str = "ns namespace namespaces pv persistentvolume persistentvolumes node nodes crd crds";

options!(KUBECTL {
    EVERY = switch("--all -A --all-namespaces");
    MANIFEST = value("-f --filename -k --kustomize");
    FORMAT = value("-o --output");
    IMAGE = value("--image");
    NAMESPACE = value("-n --namespace").that(Role::Selects);
} and value("--context").that(Role::Selects), attached("--dry-run").that(Role::DryRun),
    value("--kubeconfig --cluster -l --selector --field-selector -c --container --grace-period --timeout"),
    attached("--wait --cascade"), switch("-i -t -w --stdin --tty --rm --force --now --ignore-not-found"));

/// The kinds in `delete KIND,KIND NAME…` and `delete KIND/NAME…`.
fn kinds<'a>(args: &'a Args) -> Vec<&'a str> {
    let typed = args.operands().iter().filter_map(|operand| Some(operand.split_once('/')?.0));
    let first = args.operand(0).filter(|first| !first.contains('/'));
    typed
        .chain(first.into_iter().flat_map(|kinds| kinds.split(',')))
        .map(|kind| kind.split('.').next().unwrap_or(kind))
        .collect()
}

pub fn delete(machine: &mut Machine, args: &Args) {
    let kinds = kinds(args);
    if !args.has_any(&[EVERY, MANIFEST]) && !kinds.is_empty() && kinds.iter().all(|kind| listed(REMADE, kind)) {
        return;
    }
    let names = &args.operands()[usize::from(args.operand(0).is_some_and(|first| !first.contains('/')))..];
    let are_throwaways = !names.is_empty() && names.iter().all(|name| name.stage() == Some(Stage::Throwaway));
    let leaves_namespace = kinds.iter().any(|kind| listed(CLUSTER_WIDE, kind))
        && args.values(NAMESPACE).any(|namespace| namespace.stage() == Some(Stage::Throwaway));
    match target::stage(machine, args) {
        Some(Stage::Production) => risk(machine, args, Hazard::Cluster),
        _ if are_throwaways => {}
        _ if leaves_namespace => target::risk_anyway(machine, args, Hazard::Cluster),
        _ => risk(machine, args, Hazard::Cluster),
    }
}

pub fn get(machine: &mut Machine, args: &Args) {
    let shows_data = |format: &str| listed("yaml json", format) || format.contains(".data");
    if kinds(args).iter().any(|kind| listed("secret secrets", kind))
        && args.value(FORMAT).is_some_and(|format| shows_data(format))
    {
        print_credential(machine, args);
    }
}

pub fn in_pod(machine: &mut Machine, args: &Args) {
    let (before, after) = args.around_separator();
    let Some(pod) = before.first() else { return };
    let mut host = Host::new(pod, if args.has(IMAGE) { HostKind::NewContainer } else { HostKind::Pod });
    host.name += &target::describe(machine, args);
    host.stage = host.stage.max(target::selected_stage(machine, args));
    machine.on_host(host, |machine| machine.run_wrapped(after.unwrap_or(&before[1..])));
}
