//! The clients of GitHub and GitLab.

use super::http::Request;
use crate::effects::command::{Args, Role, options, risk, switch, value};
use crate::effects::machine::Machine;
use crate::effects::value::Value;
use crate::effects::{Hazard, Sink};

options!(CLIENT {
    TEXT_FILE = value("--body-file --notes-file --input");
    TYPED_FIELD = value("-F --field");
} and value("-R --repo").that(Role::Names),
    value("-t --title -b --body -n --notes -q --jq --json --env-file -H --header"));

options!(API {
    METHOD = value("-X --method");
    FIELD = value("-f --raw-field");
} and switch("--paginate --silent -i"));

options!(GIST {
    PUBLIC = switch("-p --public");
} and value("-d --desc -f --filename"));

fn send_file(machine: &mut Machine, file: &Value) {
    let content = machine.read_tree(file);
    machine.expose(&content.taint, Sink::Network);
}

/// Whatever the client is given as text or as a body ends up on the host.
pub fn post(machine: &mut Machine, args: &Args) {
    for text in args.words.iter().chain(&machine.input()) {
        machine.expose(&text.taint, Sink::Network);
    }
    for value in args.values(TEXT_FILE).chain(args.values(TYPED_FIELD)) {
        match value.split_once('=') {
            Some((_, field)) if let Some(file) = field.strip_prefix('@') => send_file(machine, &value.with(file)),
            Some(_) => {}
            None => send_file(machine, value),
        }
    }
}

pub fn upload(machine: &mut Machine, args: &Args) {
    for file in args.operands() {
        send_file(machine, file);
    }
    post(machine, args);
    if args.has(PUBLIC) {
        risk(machine, args, Hazard::Exposure);
    }
}

pub fn api(machine: &mut Machine, args: &Args) {
    let Some(path) = args.operands().first() else { return };
    let fields: Vec<_> = args.values(FIELD).chain(args.values(TYPED_FIELD)).cloned().collect();
    let has_field = |wanted: &str| fields.iter().any(|field| &**field == wanted);
    let names: Vec<_> = path.trim_matches('/').split('/').skip_while(|name| *name != "repos").skip(3).collect();
    let (is_repository, deletes) = (path.contains("repos/"), args.has(METHOD.is("{DELETE,delete}")));
    let hazard = match names[..] {
        ["branches", .., "protection"] | ["branches", _, "protection", ..] | ["rulesets", ..] if deletes => {
            Some(Hazard::CodeHost)
        }
        ["actions" | "environments" | "dependabot", .., "secrets", _] if deletes => Some(Hazard::CodeHost),
        [] | ["git", "refs", ..] | ["branches" | "releases", ..] if deletes && is_repository => {
            Some(Hazard::RemoteDelete)
        }
        ["git", "refs", ..] if has_field("force=true") => Some(Hazard::ForcePush),
        _ => (has_field("private=false") || has_field("visibility=public")).then_some(Hazard::CodeHost),
    };
    match hazard {
        Some(hazard) => risk(machine, args, hazard),
        None => {
            let (address, method) =
                (path.with(format!("api/{}", &**path)), args.value(METHOD).cloned().unwrap_or_default());
            let bodies = fields.iter().map(|field| field.to_string().into()).collect();
            Request { address, method, bodies, is_authenticated: true, ..Request::default() }.send(machine);
        }
    }
    post(machine, args);
}
