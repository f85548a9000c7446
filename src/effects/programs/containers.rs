//! Docker and its kin: volumes, what a container is given, and the command that runs in it.

use std::path::Path;

use super::Act::{Code, Nothing, Risks, Then};
use super::context::DOCKER;
use super::wrappers::run_command;
use super::{Args, Program, flags, leading, program};
use crate::effects::Hazard::{ContainerEscape, Publish, Volume};
use crate::effects::machine::{Host, Machine, Mount};
use crate::effects::value::{Depth, Value};
use crate::effects::{Extent, Verb};
use crate::text::listed;

const RUN_OPTIONS: &str = "-v= --volume= --mount= -w= --workdir= -e= --env= --env-file= -p= --publish= --name= \
    -u= --user= --network= --net= --entrypoint= --platform= -l= --label= -h= --hostname= -m= --memory= \
    --cpus= --cap-add= --cap-drop= --device= --pid= --ipc= --userns= --security-opt= --add-host= --restart= \
    --tmpfs= --shm-size= --gpus= --pull= --ulimit= --volumes-from= --link= --dns= --expose= --log-driver= \
    --log-opt= --health-cmd= --health-interval= --group-add= --runtime= --index=";

pub const PROGRAMS: &[Program] = &[
    program(
        "docker podman nerdctl",
        flags("--context= -c= -H= --host= --config= --log-level="),
        &[
            ("compose", Then(&COMPOSE)),
            ("{run,create}", Then(&RUN)),
            ("container {run,create}", Then(&RUN)),
            ("exec", Then(&EXEC)),
            ("container exec", Then(&EXEC)),
            ("cp *:*", Code(copy_out)),
            ("volume {rm,remove,prune}", Risks(Volume)),
            ("system prune --volumes", Risks(Volume)),
            ("system reset", Risks(Volume)),
            ("push", Risks(Publish)),
            ("image push", Risks(Publish)),
            ("** build --push", Risks(Publish)),
        ],
    )
    .against(&DOCKER),
    program("docker-compose podman-compose", COMPOSE.syntax, COMPOSE.cases).against(&DOCKER),
];

const COMPOSE: Program = program(
    "",
    flags("-f= --file= -p= --project-name= --profile= --env-file= --project-directory="),
    &[
        ("{exec,run}", Then(&EXEC)),
        ("--dry-run", Nothing),
        ("{down,rm} {-v,--volumes}", Risks(Volume)),
        ("push", Risks(Publish)),
    ],
);
const RUN: Program = program("", leading(RUN_OPTIONS), &[("", Code(|machine, args| contained(machine, args, true)))]);
const EXEC: Program = program("", leading(RUN_OPTIONS), &[("", Code(|machine, args| contained(machine, args, false)))]);

fn contained(machine: &mut Machine, args: &Args, is_new: bool) {
    let Some((name, command)) = args.operands().split_first() else { return };
    if is_new {
        machine.effects.images.push(name.shown().into());
    }
    let escapes = [("--privileged", ""), ("--pid", "host"), ("--cap-add", "ALL SYS_ADMIN CAP_SYS_ADMIN")];
    for (option, values) in escapes {
        if args.has(option) && (values.is_empty() || args.values(option).any(|value| listed(values, value))) {
            machine.hazard(ContainerEscape, format!("{option} to {}", name.shown()));
        }
    }
    let mounts = args.values("-v --volume --mount").filter_map(|spec| mount(machine, spec, name)).collect();
    let host = Host { name: name.shown().into(), mounts, is_throwaway: is_new };
    let directory = args.value("-w --workdir").cloned().unwrap_or_else(|| "/workdir".into());
    let command = [args.value("--entrypoint").cloned().as_slice(), command].concat();
    // Without `-i`, nothing reaches the container's input, typed or piped.
    let input = if args.has("-i --interactive -T") || args.program != "docker" || !is_new {
        machine.input()
    } else {
        Some(Value::default())
    };
    machine.on_host(host, directory, |machine| {
        args.values("-e --env").for_each(|setting| _ = machine.take_assignments(std::slice::from_ref(setting)));
        machine.feed(input, |machine| run_command(machine, &command));
    });
}

fn mount(machine: &mut Machine, spec: &Value, container: &Value) -> Option<Mount> {
    let field = |names: &str| {
        spec.split(',')
            .filter_map(|field| field.split_once('='))
            .find(|(name, _)| listed(names, name))
            .map(|(_, value)| value)
    };
    let mut parts = spec.split(':');
    let (outside, inside) =
        field("source src").zip(field("target destination dst")).or_else(|| parts.next().zip(parts.next()))?;
    let is_writable = !spec.split([':', ',']).any(|option| listed("ro readonly readonly=true", option));
    let source = spec.with(outside);
    let outside = outside.starts_with(['/', '.']).then(|| machine.place(&source)).flatten();
    let is_socket =
        source.ends_with("docker.sock") || source.ends_with("podman.sock") || source.ends_with("containerd.sock");
    if is_socket || outside.as_deref().is_some_and(|path| ["/", "/run", "/var/run"].map(Path::new).contains(&path)) {
        machine.hazard(ContainerEscape, format!("{} to {}", source.shown(), container.shown()));
    }
    // What an image does with a mount is unknown, so it passes. A standing grant still has to name the access.
    if machine.depth == Depth::Patterns && outside.is_some() {
        if is_writable { machine.change(&source, Verb::Edit, Extent::Tree) } else { drop(machine.read(&source)) }
    }
    Some(Mount { inside: inside.into(), outside, is_writable })
}

fn copy_out(machine: &mut Machine, args: &Args) {
    for file in args.operands().iter().filter(|file| !machine.is_directory(file) && &***file != "-").collect::<Vec<_>>()
    {
        machine.change(file, Verb::Overwrite, Extent::Itself);
    }
}
