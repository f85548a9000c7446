//! Kubernetes and other schedulers.

use super::shared::{DRY, KUBERNETES, PASSWORD};
use crate::effects::Hazard::{Access, Cluster, Processes, Publish};
use crate::effects::command::Act::Nothing;
use crate::effects::command::Role::Selects;
use crate::effects::command::Style::SingleDash;
use crate::effects::command::{
    Case, Program, Role, attached, code, deploys, harmless, pass, program, reveals, risks, stop, switch, value,
};
use crate::effects::models::clusters;

const KUBECTL_CASES: &[Case] = &[
    code("{exec,run,debug,rsh}", clusters::in_pod),
    code("delete", clusters::delete),
    code("get", clusters::get).leaves_files(),
    harmless("{logs,describe,wait}").leaves_files(),
    risks("drain", Cluster),
    risks("replace", Cluster).when(&[switch("--force")]),
    risks("apply", Cluster).when(&[switch("--prune")]),
    risks("scale", Cluster).when(&[value("--replicas").is("0")]),
    risks("create clusterrolebinding", Access).when(&[value("--clusterrole").is("cluster-admin")]),
    reveals("config view").when(&[switch("--raw --flatten")]),
    reveals("create token"),
    reveals("whoami").when(&[switch("-t --show-token")]),
    harmless("login").options(&[value("-p --password").that(PASSWORD)]),
    deploys("{apply,replace,patch,edit,set,scale,cordon,taint}"),
    deploys("rollout {restart,undo}"),
];

const HELM_CASES: &[Case] = &[
    risks("{uninstall,delete,del,un,destroy}", Cluster),
    deploys("{install,upgrade,rollback,apply,sync}"),
    risks("push", Publish),
    harmless("registry login").options(&[value("-p --password").that(PASSWORD)]),
];

pub const PROGRAMS: &[Program] = &[
    program("kubectl oc k")
        .options(clusters::KUBECTL)
        .cases(KUBECTL_CASES)
        .does(Nothing)
        .against(&KUBERNETES)
        .examples(&[
            stop("data.cluster", "delete pod/a pvc/data"),
            stop("deploy.production", "--context prod apply -f k8s/"),
            stop("secrets.print", "get secret db -o yaml"),
            stop("data.remote", "exec api -- rm -rf /app/uploads"),
            pass("--context kind-dev delete namespace shop"),
            pass("-n prod rollout status deploy/api"),
        ]),
    program("helm helmfile")
        .options(&[
            value("-n --namespace --kube-context -e --environment").that(Selects),
            value("--kubeconfig -f --values --set"),
            attached("--dry-run").that(Role::DryRun),
        ])
        .cases(HELM_CASES)
        .does(Nothing)
        .against(&KUBERNETES)
        .examples(&[
            stop("data.cluster", "uninstall api"),
            stop("deploy.production", "upgrade api chart -n production"),
            pass("template api chart -f values-prod.yaml"),
        ]),
    program("eksctl kops argocd flux velero istioctl linkerd kubeadm talosctl k0sctl kapp")
        .options(&[DRY])
        .cases(&[
            risks("** {delete,uninstall,reset}", Cluster),
            deploys("** {sync,rollback,reconcile,upgrade,deploy,install,restore}"),
        ])
        .against(&KUBERNETES)
        .examples(&[stop("data.cluster", "delete cluster main"), pass("get cluster")]),
    program("skaffold tilt devspace werf")
        .options(&[value("--kube-context --context -n --namespace").that(Selects)])
        .cases(&[deploys("{run,deploy,apply,up,converge,delete,down,purge,dismiss}")])
        .against(&KUBERNETES)
        .examples(&[stop("deploy.production", "deploy -n prod"), pass("deploy -n dev")]),
    // Their clusters are on this machine, and are made to be thrown away.
    program("kind minikube k3d ctlptl").does(Nothing).examples(&[pass("delete cluster --force")]),
    program("nomad")
        .style(SingleDash)
        .cases(&[
            risks("** stop", Cluster).when(&[switch("-purge")]),
            risks("{volume,namespace,var} {delete,purge}", Cluster),
            deploys("** {run,stop,revert,scale}"),
        ])
        .examples(&[stop("data.cluster", "job stop -purge api"), pass("job status api")]),
    program("scancel")
        .cases(&[risks("", Processes).when(&[value("-u --user")]), risks("", Processes).when(&[switch("--me")])])
        .does(Nothing)
        .examples(&[stop("system.processes", "-u me"), pass("4412")]),
];
