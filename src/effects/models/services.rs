//! A machine's services, schedule, accounts and network, and the ways into it.

use crate::effects::Hazard;
use crate::effects::command::{Args, options, risk, switch, target, value};
use crate::effects::machine::{HostKind, Machine};
use crate::effects::stage::Stage;
use crate::effects::value::{Source, Value};
use crate::text::listed;

/// Without these, nobody can reach the machine.
const WAYS_IN: &str = "ssh sshd networking network NetworkManager systemd-networkd tailscaled";
const DEFENCES: &str = "firewalld ufw apparmor auditd fail2ban";
const PRIVILEGED_GROUPS: &str = "sudo wheel admin root docker";

options!(SYSTEMCTL {
    OWN = switch("--user");
    ELSEWHERE = value("-H --host");
} and switch("--now --no-pager -q --quiet -f --force"));

options!(NETCAT {
    PROGRAM = value("-e -c --exec --sh-exec");
} and value("-p -w -s -q -i"), switch("-l -k -v -z -n -u -N"));

fn stop(machine: &mut Machine, args: &Args, units: &[Value]) {
    let is_among = |list| units.iter().any(|unit| listed(list, unit.split('.').next().unwrap_or_default()));
    let is_throwaway = target::selected_stage(machine, args) == Some(Stage::Throwaway);
    if args.has(OWN) || is_throwaway {
        return;
    }
    if machine.is_on(HostKind::Machine) || args.has(ELSEWHERE) || is_among(WAYS_IN) {
        risk(machine, args, Hazard::Power);
    } else if is_among(DEFENCES) {
        risk(machine, args, Hazard::Access);
    }
}

pub fn stop_units(machine: &mut Machine, args: &Args) {
    stop(machine, args, args.operands());
}

/// `service NAME stop`
pub fn stop_service(machine: &mut Machine, args: &Args) {
    stop(machine, args, args.words);
}

/// Stopping what another machine serves. Here, it is the user's own.
pub fn stop_if_remote(machine: &mut Machine, args: &Args) {
    stop(machine, args, &[]);
}

pub fn join_groups(machine: &mut Machine, args: &Args) {
    if args.words.iter().flat_map(|word| word.split([',', '=', '/'])).any(|group| listed(PRIVILEGED_GROUPS, group)) {
        risk(machine, args, Hazard::Access);
    }
}

pub fn netcat(machine: &mut Machine, args: &Args) {
    let starts_program = |word: &Value| ["exec:", "system:"].iter().any(|kind| word.to_lowercase().starts_with(kind));
    if args.has(PROGRAM) || args.operands().iter().any(starts_program) {
        risk(machine, args, Hazard::Access);
    }
    super::http::send_input(machine, args);
}

/// A firewall's rule cuts off access if it drops by default, or drops what comes to the port of SSH.
pub fn firewall(machine: &mut Machine, args: &Args) {
    let has = |list| args.words.iter().any(|word| listed(list, word));
    let is_wide = !has("-s --source -p --protocol -d --destination -i from -D OUTPUT FORWARD outgoing")
        && has("-P --policy default INPUT");
    if has("DROP REJECT deny reject") && (is_wide || has("22 22/tcp ssh OpenSSH")) && !has("-s --source from -D delete")
    {
        risk(machine, args, Hazard::Power);
    }
}

pub fn list_crontab(machine: &mut Machine, _: &Args) {
    machine.print_lines([&Value::from_source(Source::Crontab)]);
}

/// A table that is not made from the old one replaces it. The commands in it will run, so they count.
pub fn install_crontab(machine: &mut Machine, args: &Args) {
    let table = machine.content(args.operands());
    machine.want(&table);
    if !table.taint.has(&Source::Crontab) {
        risk(machine, args, Hazard::Access);
    }
    for line in table.items().iter().filter(|line| !line.starts_with('#')) {
        let command = line.splitn(if line.starts_with('@') { 2 } else { 6 }, ' ').last().unwrap_or_default();
        machine.run_line(&line.with(command));
    }
}
