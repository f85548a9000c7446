//! The machine itself: its processes, power, services, accounts and network.

use super::shared::DRY;
use super::shared::PASSWORD;
use crate::effects::Hazard::{Access, Disk, Exposure, Power, Processes};
use crate::effects::command::Act::{DeploysToContext, Nothing, Risks};
use crate::effects::command::Style::SingleDash;
use crate::effects::command::{
    Case, Program, code, deploys, dry_run, harmless, on, pass, program, risks, stop, switch, value,
};
use crate::effects::models::{processes, services};

const SYSTEMCTL_CASES: &[Case] = &[
    risks("{reboot,poweroff,halt,kexec,suspend,hibernate,rescue,emergency,isolate,soft-reboot}", Power),
    code("{stop,disable,mask,kill}", services::stop_units),
    on("{restart,reload}", DeploysToContext),
];

pub const PROGRAMS: &[Program] = &[
    program("kill").code(processes::kill).modelled().examples(&[
        stop("system.processes", "-9 -1"),
        stop("system.processes", "$(pgrep node)"),
        pass("-9 4412"),
        pass("$(lsof -ti :3000)"),
    ]),
    program("pkill killall")
        .options(processes::SELECT)
        .code(processes::kill_selected)
        .modelled()
        .examples(&[stop("system.processes", "-9 node"), pass("shop-server")]),
    program("taskkill taskkill.exe")
        .code(processes::kill_selected)
        .examples(&[stop("system.processes", "/F /IM node.exe"), pass("/F /PID 4412")]),
    program("ipmitool")
        .options(&[value("-P").that(PASSWORD)])
        .cases(&[risks("** power {off,cycle,reset,soft}", Power)])
        .does(Nothing)
        .examples(&[stop("system.power", "chassis power off"), pass("chassis power status")]),
    program("killall5").does(Risks(Processes)).examples(&[stop("system.processes", "-9")]),
    program("pgrep pidof")
        .options(processes::SELECT)
        .code(processes::list_selected)
        .only_reads()
        .examples(&[stop("system.processes", "@ python | xargs kill"), pass("python")]),
    program("ps").options(processes::PS).code(processes::list).only_reads().examples(&[
        stop("system.processes", "@ aux | grep node | awk '{print $2}' | xargs kill"),
        pass("@ aux | grep shop-server | awk '{print $2}' | xargs kill"),
    ]),
    program("loginctl")
        .cases(&[risks("{terminate-*,kill-*}", Processes)])
        .does(Nothing)
        .examples(&[stop("system.processes", "terminate-user me"), pass("list-sessions")]),
    program("reboot poweroff halt shutdown")
        .options(&[switch("-h -r"), dry_run("-c -k --show")])
        .does(Risks(Power))
        .examples(&[stop("system.power", "-h now"), pass("-c")]),
    program("init telinit").cases(&[risks("[016]", Power)]).examples(&[stop("system.power", "0"), pass("q")]),
    program("systemctl").options(services::SYSTEMCTL).cases(SYSTEMCTL_CASES).does(Nothing).examples(&[
        stop("system.power", "ssh web @ stop nginx"),
        stop("system.access", "disable firewalld"),
        pass("--user stop shop"),
        pass("restart nginx"),
    ]),
    program("service rc-service")
        .cases(&[code("* stop", services::stop_service)])
        .does(Nothing)
        .examples(&[stop("system.power", "ssh stop"), pass("nginx status")]),
    program("pm2 supervisorctl")
        .cases(&[
            code("{stop,delete,kill,shutdown}", services::stop_if_remote),
            deploys("deploy"),
            on("{restart,reload}", DeploysToContext),
        ])
        .does(Nothing)
        .examples(&[stop("system.power", "ssh web @ stop all"), pass("stop all")]),
    program("launchctl")
        .cases(&[risks("reboot", Power), risks("{load,bootstrap,submit}", Access)])
        .does(Nothing)
        .examples(&[stop("system.access", "load -w a.plist"), pass("list")]),
    program("crontab")
        .options(&[value("-u")])
        .cases(&[
            risks("", Access).when(&[switch("-r")]),
            code("", services::list_crontab).when(&[switch("-l")]),
            harmless("").when(&[switch("-e")]),
        ])
        .code(services::install_crontab)
        .examples(&[stop("system.access", "echo '0 3 * * * true' | @ -"), pass("(@ -l; echo '0 3 * * * true') | @ -")]),
    program("iptables ip6tables")
        .options(&[switch("-P --policy -A -I -D")])
        .cases(&[risks("", Access).when(&[switch("-F --flush")])])
        .code(services::firewall)
        .examples(&[stop("system.power", "-P INPUT DROP"), stop("system.access", "-F"), pass("-L -n")]),
    program("nft")
        .cases(&[risks("flush ruleset", Access)])
        .does(Nothing)
        .examples(&[stop("system.access", "flush ruleset"), pass("list ruleset")]),
    program("ufw").options(&[DRY]).cases(&[risks("{disable,reset}", Access)]).code(services::firewall).examples(&[
        stop("system.power", "deny 22"),
        stop("system.access", "disable"),
        pass("allow 443"),
    ]),
    program("ip")
        .cases(&[
            harmless("link set {lo,veth*,br-*,docker*,tun*,tap*,dummy*}"),
            risks("{link,l} set ** down", Power),
            risks("{route,r} {del,delete} default", Power),
            risks("{route,r,addr,a,address} flush", Power),
        ])
        .does(Nothing)
        .examples(&[stop("system.power", "link set eth0 down"), pass("addr")]),
    program("ifconfig nmcli tailscale")
        .cases(&[risks("** {down,off,logout}", Power), risks("funnel *", Exposure).options(&[switch("--bg")])])
        .does(Nothing)
        .examples(&[stop("system.power", "down"), pass("status")]),
    program("ifdown").does(Risks(Power)).examples(&[stop("system.power", "eth0")]),
    program("usermod useradd adduser gpasswd dseditgroup")
        .code(services::join_groups)
        .examples(&[stop("system.access", "-aG sudo guest"), pass("-aG audio guest")]),
    program("userdel deluser")
        .cases(&[risks("", Disk).when(&[switch("-r --remove --remove-home")])])
        .does(Risks(Access))
        .examples(&[stop("data.disk", "-r guest"), stop("system.access", "guest")]),
    program("passwd chpasswd visudo")
        .options(&[dry_run("-S --status -c --check")])
        .does(Risks(Access))
        .examples(&[stop("system.access", "root"), pass("--help")]),
    program("sysadminctl")
        .style(SingleDash)
        .cases(&[risks("", Disk).when(&[value("-deleteUser")]), risks("", Access).when(&[switch("-admin")])])
        .does(Nothing)
        .examples(&[stop("data.disk", "-deleteUser guest"), pass("-secureTokenStatus guest")]),
    program("setenforce")
        .cases(&[risks("{0,[Pp]ermissive}", Access)])
        .does(Nothing)
        .examples(&[stop("system.access", "0"), pass("1")]),
    program("spctl csrutil")
        .cases(&[risks("disable", Access), risks("", Access).when(&[switch("--master-disable --global-disable")])])
        .does(Nothing)
        .examples(&[stop("system.access", "disable"), pass("status")]),
    program("systemsetup")
        .style(SingleDash)
        .cases(&[risks("", Access).when(&[value("-setremotelogin").is("on")])])
        .does(Nothing)
        .examples(&[stop("system.access", "-setremotelogin on"), pass("-getremotelogin")]),
];
