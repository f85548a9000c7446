//! Programs that run a command on another machine, or on a device.

use crate::effects::command::{Args, Role, Style, Syntax, options, risk, switch, target, value};
use crate::effects::machine::{Host, HostKind, Machine};
use crate::effects::value::Value;
use crate::effects::{Hazard, Sink};

options!(SSH {
    REVERSE = value("-R");
    NO_COMMAND = switch("-N -V -G");
    CONTROL = value("-O");
} and value("-i -p -l -o -F -J -L -D -W -b -c -E -e -m -S"), switch("-t -T -q -v -n -A -C -f -X -Y -4 -6"));

options!(COMMAND {
    LINE = value("--command -C");
});

options!(ADB {
    SERIAL = value("-s").that(Role::Names);
    EMULATOR = switch("-e");
} and switch("-d"), value("-t -H -P"));

options!(ANSIBLE {
    MODULE = value("-m --module-name");
    ARGUMENTS = value("-a --args");
} and value("-i --inventory -l --limit").that(Role::Names), value("-u --user -e --extra-vars -f"),
    switch("-b --become -K -k -v"));

fn run_there(machine: &mut Machine, host: Host, words: &[Value]) {
    // The far end is meant to have the credentials that it is given.
    for text in words.iter().cloned().chain(machine.input()).collect::<Vec<_>>() {
        machine.expose(&text.without_credentials().taint, Sink::Network);
    }
    machine.on_host(host, |machine| match words {
        [] => machine.run_input(),
        words => machine.run_line(&Value::join(words, " ")),
    });
}

pub fn ssh(machine: &mut Machine, args: &Args) {
    let Some((name, rest)) = args.operands().split_first() else { return };
    // Options may come after the host, too.
    let after = Syntax::with(Style::Leading, SSH).parse(args.program, rest);
    if args.values(REVERSE).chain(after.values(REVERSE)).any(|tunnel| tunnel.ends_with(":22")) {
        risk(machine, args, Hazard::Access);
    }
    if ![args, &after].iter().any(|args| args.has_any(&[NO_COMMAND, CONTROL])) && !name.starts_with("git@") {
        run_there(machine, Host::new(name, HostKind::Machine), after.operands());
    }
}

/// A cloud's own way in, whose command is in an option or comes after `--`.
pub fn through_cloud(machine: &mut Machine, args: &Args) {
    let (names, after) = args.around_separator();
    let name = names.first().or(args.values_that(Role::Names).next()).cloned().unwrap_or_else(|| args.program.into());
    if let Some(command) = args.value(LINE).map(std::slice::from_ref).or(after) {
        run_there(machine, Host::new(&name, HostKind::Machine), command);
    }
}

/// A new machine that has the app's settings, and so reaches its databases.
pub fn in_app(machine: &mut Machine, args: &Args) {
    let app = args.values_that(Role::Names).next().cloned().unwrap_or_else(|| args.program.into());
    let words: Vec<_> = args.around_separator().1.unwrap_or(args.operands()).to_vec();
    let host = Host { kind: HostKind::Container, ..Host::new(&app, HostKind::Machine) };
    run_there(machine, host, &words);
}

pub fn adb_shell(machine: &mut Machine, args: &Args) {
    let name = args
        .value(SERIAL)
        .cloned()
        .unwrap_or_else(|| if args.has(EMULATOR) { "emulator" } else { "the device" }.into());
    run_there(machine, Host::new(&name, HostKind::Machine), args.words);
}

pub fn ansible(machine: &mut Machine, args: &Args) {
    let (Some(hosts), given) = (args.operands().first(), args.value(ARGUMENTS).cloned().unwrap_or_default()) else {
        return;
    };
    let mut host = Host::new(hosts, HostKind::Machine);
    host.stage = host.stage.max(target::named_stage(machine, args));
    let setting =
        |name: &str| given.split(' ').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('=')).unwrap_or_default();
    let line = match args.value(MODULE).map_or("command", |module| module.rsplit('.').next().unwrap_or_default()) {
        "command" | "shell" | "raw" => given.clone(),
        "reboot" => "reboot".into(),
        "file" if setting("state") == "absent" => format!("rm -rf {}{}", setting("path"), setting("dest")).into(),
        "service" | "systemd" if setting("state") == "stopped" => format!("systemctl stop {}", setting("name")).into(),
        _ => return,
    };
    run_there(machine, host, &[line]);
}
