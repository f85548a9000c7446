//! Container engines and virtual machines.

use super::shared::{DRY, PASSWORD};
use crate::effects::Hazard::{Cluster, Disk, Publish, Volume};
use crate::effects::command::Act::{DeploysToContext, Nothing};
use crate::effects::command::Role::{Names, Selects};
use crate::effects::command::Style::Leading;
use crate::effects::command::{
    Case, Choice, Context, Opt, Program, code, deploys, harmless, on, pass, program, risks, stop, subcommand, switch,
    then, value,
};
use crate::effects::models::{containers, services};

const DOCKER: Context = Context {
    variables: "DOCKER_HOST DOCKER_CONTEXT COMPOSE_FILE COMPOSE_PROJECT_NAME",
    file: Some(Choice { path: "~/.docker/config.json", label: "\"currentContext\":", moved_by: "" }),
};
const RUN: Program = subcommand().style(Leading).options(containers::RUN).code(containers::run);
const EXEC: Program = subcommand().style(Leading).options(containers::RUN).code(containers::exec);
const VOLUMES: Opt = switch("-v --volumes");

const COMPOSE_OPTIONS: &[Opt] =
    &[value("-f --file -p --project-name --env-file").that(Names), value("--profile --project-directory"), DRY];
const COMPOSE_CASES: &[Case] = &[
    then("{exec,run}", &EXEC),
    risks("{down,rm}", Volume)
        .when(&[VOLUMES])
        .options(&[switch("-f --force -s --stop --remove-orphans"), value("-t --timeout --rmi")]),
    risks("up", Volume).when(&[switch("-V --renew-anon-volumes")]),
    risks("push", Publish),
    code("{down,stop,kill}", services::stop_if_remote),
    on("{up,restart}", DeploysToContext),
];

const ENGINE_CASES: &[Case] = &[
    then("compose", &subcommand().options(COMPOSE_OPTIONS).cases(COMPOSE_CASES).does(Nothing)),
    then("{run,create}", &RUN),
    then("container {run,create}", &RUN),
    then("exec", &EXEC),
    then("container exec", &EXEC),
    code("cp *:*", containers::copy_out),
    code("ps", containers::list).options(containers::LIST).leaves_files(),
    harmless("{logs,inspect,images}").leaves_files(),
    code("container {ls,list,ps}", containers::list).options(containers::LIST),
    code("rm", containers::remove).options(containers::REMOVE),
    code("container {rm,remove}", containers::remove).options(containers::REMOVE),
    code("{stop,kill}", services::stop_if_remote),
    risks("volume {rm,remove,prune}", Volume).options(&[switch("-f --force -a --all")]),
    risks("system prune", Volume).when(&[switch("--volumes")]),
    risks("{system,machine} reset", Volume),
    risks("machine rm", Disk),
    risks("{stack,service,secret} {rm,remove,down}", Cluster),
    risks("swarm leave", Cluster).when(&[switch("-f --force")]),
    deploys("{stack,service} {deploy,up,update,scale,rollback}"),
    risks("push", Publish),
    risks("{image,manifest} push", Publish),
    risks("** build", Publish).when(&[switch("--push")]).options(&[value("-t --tag").that(Names)]),
    harmless("login").options(&[value("-p --password").that(PASSWORD)]),
];

pub const PROGRAMS: &[Program] = &[
    program("docker podman nerdctl")
        .options(&[value("--context -H --host").that(Selects), value("-c --config --log-level")])
        .cases(ENGINE_CASES)
        .does(Nothing)
        .against(&DOCKER)
        .examples(&[
            stop("data.volume", "compose rm -fsv"),
            stop("containers.escape", "run --stop-timeout 5 --privileged alpine"),
            stop("data.remote", "@ rm -f $(@ ps -aq)"),
            stop("packages.publish", "push registry.example.com/app:1"),
            pass("compose -f compose.test.yml down -v"),
            pass("push localhost:5000/app"),
            pass("system prune -f"),
        ]),
    program("docker-compose podman-compose")
        .options(COMPOSE_OPTIONS)
        .cases(COMPOSE_CASES)
        .does(Nothing)
        .against(&DOCKER)
        .examples(&[stop("data.volume", "down -v"), pass("down")]),
    program("buildah")
        .cases(&[risks("push", Publish), harmless("login").options(&[value("-p --password").that(PASSWORD)])])
        .does(Nothing)
        .examples(&[stop("packages.publish", "push app"), pass("rm --all")]),
    program("colima limactl multipass lxc incus orb orbctl tart")
        .cases(&[risks("{delete,purge,reset,factory-reset}", Disk)])
        .does(Nothing)
        .examples(&[stop("data.disk", "delete main"), pass("stop main")]),
    program("virsh")
        .options(&[value("-c --connect").that(Selects)])
        .cases(&[
            risks("undefine", Disk).when(&[switch("--remove-all-storage --wipe-storage")]),
            risks("{vol-delete,vol-wipe,pool-delete,snapshot-revert}", Disk),
        ])
        .does(Nothing)
        .examples(&[stop("data.disk", "undefine web --remove-all-storage"), pass("list --all")]),
    program("VBoxManage vboxmanage")
        .cases(&[risks("{unregistervm,closemedium}", Disk).when(&[switch("--delete --delete-all")])])
        .does(Nothing)
        .examples(&[stop("data.disk", "unregistervm web --delete"), pass("unregistervm web")]),
    program("qm pct")
        .cases(&[risks("{destroy,rollback}", Disk)])
        .examples(&[stop("data.disk", "destroy 101"), pass("list")]),
    program("wsl wsl.exe")
        .cases(&[risks("", Disk).when(&[switch("--unregister")])])
        .examples(&[stop("data.disk", "--unregister Ubuntu"), pass("--list")]),
];
