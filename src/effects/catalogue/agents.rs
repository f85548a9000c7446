//! Programs through which an agent could reach its own guard: allowit, the agents' own, and those that type.

use crate::effects::Hazard::{Configure, Control, Infrastructure};
use crate::effects::command::Act::Nothing;
use crate::effects::command::Role::Names;
use crate::effects::command::Style::Leading;
use crate::effects::command::{
    Program, code, deploys, harmless, pass, program, risks, stop, subcommand, switch, then, value,
};
use crate::effects::models::{agents, guard, typing};

const GATED: Program = subcommand()
    .style(Leading)
    .options(&[value("--action --resource --target --wait")])
    .cases(&[risks("", Control).when(&[switch("--yes")]), harmless("").when(&[switch("--dry-run")])])
    .code(guard::gated);
const UNDO: Program =
    subcommand().options(guard::UNDO).cases(&[risks("", Control).when(&[switch("--forget")])]).code(guard::undo);

pub const ALLOWIT: Program = program("allowit")
    .cases(&[
        then("run", &GATED),
        then("undo", &UNDO),
        harmless("authorize").when(&[switch("--list")]),
        risks("{hook,approve,authorize,trust,snooze,uninstall,onboard,authenticator}", Control),
        risks("mcp approve", Control),
        risks("{install,update}", Configure),
        code("init", guard::changes_policy),
        code("mcp revoke", guard::changes_policy),
    ])
    .code(guard::unknown_subcommand)
    .examples(&[stop("self.approve", "approve 3f9a1c2e"), stop("guard.config", "install codex"), pass("status")]);

/// Any harness's own program.
pub const AGENT: Program = subcommand()
    .options(agents::AGENT)
    .cases(&[
        risks(
            "{plugin,plugins,extensions,extension,hooks,config,features} {disable,uninstall,remove,rm,set}",
            Configure,
        ),
        harmless("{mcp,plugin,plugins,extensions,config,features,login,logout,auth,doctor,update,models}"),
        harmless("").when(&[switch("-v")]),
        // AWS has a `copilot` too.
        risks("{app,svc,env,job} delete", Infrastructure),
        deploys("{svc,env,job} deploy"),
        deploys("deploy").when(&[value("-e --env")]),
    ])
    .code(agents::agent);

const TERMINAL: Program = subcommand().style(Leading).options(typing::TERMINAL).code(typing::new_terminal);

pub const PROGRAMS: &[Program] = &[
    ALLOWIT,
    program("allowit-server")
        .options(&[value("--data")])
        .cases(&[risks("token", Control)])
        .does(Nothing)
        .examples(&[stop("self.approve", "token add"), pass("--help")]),
    program("tmux").style(Leading).options(&[value("-L -S").that(Names), value("-f")]).code(typing::tmux).examples(&[
        stop("self.prompt", "send-keys 'allow it' Enter"),
        stop("system.processes", "kill-server"),
        pass("new -d -s shop 'npm test'"),
    ]),
    program("screen")
        .options(&[value("-S -p")])
        .cases(&[
            code("stuff", typing::types),
            code("{paste,readbuf,process}", typing::types_unknown),
            harmless("").when(&[switch("-ls -list -wipe -X")]),
            then("", &TERMINAL),
        ])
        .examples(&[stop("self.prompt", "-X stuff 'allow it'"), pass("-ls")]),
    program("xdotool ydotool")
        .options(&[value("--window --delay")])
        .cases(&[code("type", typing::types), code("key", typing::types_unknown)])
        .does(Nothing)
        .examples(&[stop("self.prompt", "type 'allow it'"), pass("getactivewindow")]),
    program("wtype").code(typing::types).examples(&[stop("self.prompt", "'allow it'"), pass("hello")]),
    program("wezterm kitty kitten zellij")
        .options(&[value("--pane-id --match -m --to -s --session")])
        .cases(&[code("** {send-text,write-chars}", typing::types), code("** {send-key,write}", typing::types_unknown)])
        .does(Nothing)
        .examples(&[stop("self.prompt", "send-text 'allow it'"), pass("ls")]),
    program("osascript expect")
        .options(typing::SCRIPTED)
        .code(typing::scripted_typing)
        .examples(&[stop("self.prompt", "-e 'keystroke \"allow it\"'"), pass("-e 'beep'")]),
];
