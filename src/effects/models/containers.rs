//! Docker and its kin: what a container is given, and the command that runs in it.

use std::path::Path;

use crate::effects::Hazard::{ContainerEscape, RemoteFiles};
use crate::effects::command::{Args, options, risk, switch, target, value};
use crate::effects::detail::Depth;
use crate::effects::machine::{Host, HostKind, Machine, Mount};
use crate::effects::value::{Source, Value};
use crate::effects::{Extent, Verb};
use crate::text::listed;

options!(RUN {
    MOUNT = value("-v --volume --mount");
    DIRECTORY = value("-w --workdir");
    VARIABLE = value("-e --env");
    ENTRY = value("--entrypoint");
    PRIVILEGED = switch("--privileged");
    PROCESSES = value("--pid");
    CAPABILITY = value("--cap-add");
    INTERACTIVE = switch("-i --interactive -T");
} and value("--env-file -p --publish --name -u --user --network --net --platform -l --label -h --hostname -m --memory \
        --cpus --cap-drop --device --ipc --userns --security-opt --add-host --restart --tmpfs --shm-size --gpus --pull \
        --ulimit --volumes-from --link --dns --expose --log-driver --log-opt --health-cmd --health-interval \
        --group-add --runtime --index --stop-timeout"),
    switch("--rm -t --tty -d --detach --init -P --read-only --no-deps --service-ports --build -q"));

options!(LIST {
    FILTER = value("-f --filter");
    LATEST = switch("-l --latest");
    LAST = value("-n --last");
} and value("--format"));

options!(REMOVE {
    ALL = switch("-a --all");
} and switch("-f --force -v --volumes"));

pub fn run(machine: &mut Machine, args: &Args) {
    if let Some(image) = args.operands().first() {
        machine.note_image(image);
    }
    contained(machine, args, HostKind::NewContainer);
}

pub fn exec(machine: &mut Machine, args: &Args) {
    contained(machine, args, HostKind::Container);
}

fn contained(machine: &mut Machine, args: &Args, kind: HostKind) {
    let Some((name, command)) = args.operands().split_first() else { return };
    for option in [PRIVILEGED, PROCESSES.is("host"), CAPABILITY.is("{ALL,SYS_ADMIN,CAP_SYS_ADMIN}")] {
        if args.has(option) {
            machine.hazard(ContainerEscape, format!("{} to {}", option.names, name.shown()));
        }
    }
    let mut host = Host::new(name, kind);
    host.mounts = args.values(MOUNT).filter_map(|spec| mount(machine, spec, name)).collect();
    host.stage = host.stage.max(target::named_stage(machine, args));
    let command = [args.value(ENTRY).cloned().as_slice(), command].concat();
    // Without `-i`, nothing reaches a new container's input, typed or piped.
    let has_input = args.has(INTERACTIVE) || kind != HostKind::NewContainer;
    let input = if has_input { machine.input() } else { Some(Value::default()) };
    machine.on_host(host, |machine| {
        if let Some(directory) = args.value(DIRECTORY) {
            machine.enter(directory);
        }
        for setting in args.values(VARIABLE) {
            machine.take_assignments(std::slice::from_ref(setting));
        }
        machine.feed(input, |machine| machine.run_wrapped(&command));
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

pub fn copy_out(machine: &mut Machine, args: &Args) {
    for file in args.operands() {
        if !machine.is_directory(file) && &**file != "-" {
            machine.change(file, Verb::Overwrite, Extent::Itself);
        }
    }
}

pub fn list(machine: &mut Machine, args: &Args) {
    if !args.has_any(&[FILTER, LATEST, LAST]) {
        machine.print_lines([&Value::from_source(Source::AllContainers)]);
    }
}

pub fn remove(machine: &mut Machine, args: &Args) {
    if args.has(ALL) || args.operands().iter().any(|id| id.taint.has(&Source::AllContainers)) {
        risk(machine, args, RemoteFiles);
    }
}
