//! Programs that download, upload, or run a command on another machine.

use super::Act::{Code, Nothing, Sends};
use super::files::copy;
use super::interpreters::shell_on_input;
use super::wrappers::run_line;
use super::{Args, Program, flags, leading, output, program};
use crate::effects::machine::{Host, Machine, glob_matches};
use crate::effects::value::{Depth, HOLE, Source, Value};
use crate::effects::{Extent, Hazard, Sink, Verb};
use crate::text::listed;

const CURL_DATA: &str =
    "-d --data --data-binary --data-raw --data-ascii --data-urlencode --json -F --form --post-data --body-data";
const UPLOADS: &str = "-T --upload-file --post-file --body-file";
/// The ports of Elasticsearch, CouchDB and Qdrant, where deleting a top-level path drops an index or a database.
const DATA_STORES: [&str; 3] = [":9200/", ":5984/", ":6333/collections/"];

pub const PROGRAMS: &[Program] = &[
    program(
        "curl",
        flags(
            "-o= --output= -X= --request= -H= --header= -u= --user= -d= --data= --data-binary= --data-raw= \
             --data-ascii= --data-urlencode= --json= -F= --form= -T= --upload-file= -A= --user-agent= \
             -e= -b= --cookie= -c= -D= -w= --write-out= -m= --max-time= --connect-timeout= --retry= -x= \
             --proxy= --proto= -E= --cert= --key= --cacert= -K= --output-dir= --url= --unix-socket=",
        ),
        &[("", Code(fetch))],
    ),
    program(
        "wget",
        flags(
            "-O= --output-document= -o= -P= --directory-prefix= --header= --post-data= --post-file= \
             --body-data= --body-file= --method= -T= -t= -U=",
        ),
        &[("--spider", Nothing), ("", Code(fetch))],
    ),
    program("http https xh", flags("-o= --output= -a= --auth="), &[("", Code(fetch))]),
    program(
        "ssh",
        leading("-i= -p= -l= -o= -F= -J= -L= -R= -D= -W= -b= -c= -E= -e= -m= -O= -S="),
        &[("{-N,-V,-G,-O}", Nothing), ("git@*", Nothing), ("", Code(ssh))],
    ),
    program("sshpass", leading("-p= -f= -d="), &[("", super::Act::Wraps(0))]),
    program("scp", flags("-i= -P= -o= -F= -J= -l= -c= -S="), &[("", Code(synchronise))]),
    program(
        "rsync",
        flags(
            "-e= --rsh= --exclude= --include= --exclude-from= --files-from= -f= --filter= --chmod= --link-dest= \
             --backup-dir=",
        ),
        &[("{-n,--dry-run,--list-only}", Nothing), ("", Code(synchronise))],
    ),
    program("nc ncat netcat socat telnet mail mailx sendmail", flags(""), &[("", Code(send_input))]),
    program("pastebinit wgetpaste", flags(""), &[("", Sends)]),
];

/// Records that the secrets in these values go over the network.
pub(super) fn send<'a>(machine: &mut Machine, values: impl IntoIterator<Item = &'a Value>) {
    values.into_iter().for_each(|value| machine.expose(&value.taint, Sink::Network));
}

pub(super) fn upload(machine: &mut Machine, path: &Value) {
    let content = machine.read_tree(path);
    send(machine, [&content]);
}

/// Headers and `--user` are left out: a secret that authenticates a request is doing its job.
fn fetch(machine: &mut Machine, args: &Args) {
    let is_wget = args.program == "wget";
    let addresses: Vec<_> = args.operands().iter().chain(args.values("--url")).collect();
    send(machine, addresses.iter().copied().chain(args.values(CURL_DATA)));
    let attached = args
        .values(CURL_DATA)
        .chain(args.operands().iter().filter(|_| !listed("curl wget", args.program)))
        .filter_map(|data| {
            let (name, file) = data.split_once(['@', '<'])?;
            (!name.contains(['{', ' ', ':'])).then(|| data.with(file.split(';').next().unwrap_or_default()))
        });
    for file in
        attached.chain(args.values(UPLOADS).filter(|_| !is_wget || !args.has("-T")).cloned()).collect::<Vec<_>>()
    {
        upload(machine, &file);
    }
    if !listed("curl wget", args.program) {
        send(machine, &machine.input());
    }
    let deletes = args
        .value("-X --request --method")
        .or(args.operands().first())
        .is_some_and(|method| method.eq_ignore_ascii_case("delete"));
    for address in &addresses {
        let dropped =
            DATA_STORES.iter().find_map(|store| address.split_once(store)).map(|(_, path)| path.trim_end_matches('/'));
        if (deletes && (dropped.is_some_and(|path| !path.contains('/')) || address.ends_with("/_all")))
            || address.contains("/_delete_by_query")
        {
            machine.hazard(Hazard::Database, (*address).clone());
        }
        // OpenCode's local server takes prompts for a session.
        if address.contains("/session/") || address.contains("/tui/") {
            args.values(CURL_DATA)
                .filter(|data| data.is_known())
                .for_each(|data| super::agents::prompts_in(machine, data));
        }
    }
    let Some(address) = addresses.iter().find(|address| address.contains(['/', '.', ':', HOLE])) else { return };
    machine.memory.download = address.shown().into();
    let mut body = address.strip_prefix("file://").map_or_else(Value::unknown, |file| machine.read(&file.into()));
    body.taint.downloaded = true;
    let own_name =
        address.with(address.split(['?', '#']).next().unwrap_or_default().rsplit('/').next().unwrap_or_default());
    let in_directory = |name: &Value| {
        args.value("-P --directory-prefix --output-dir").map_or(name.clone(), |directory| directory.child(name))
    };
    match args.value(if is_wget { "-O --output-document" } else { "-o --output" }) {
        // Wget numbers a new file rather than overwrite an old one.
        None if is_wget => machine.write(&in_directory(&own_name), Verb::Create, &body),
        None if args.has("-O --remote-name") => machine.write(&in_directory(&own_name), Verb::Overwrite, &body),
        file => output(machine, file, body),
    }
}

fn ssh(machine: &mut Machine, args: &Args) {
    let Some((name, _)) = args.operands().split_first() else { return };
    // Options may come after the host, too.
    let command = Args::parse(PROGRAMS[3].syntax, args.program, &args.operands()[1..]);
    let input = machine.input();
    send(machine, command.operands().iter().chain(&input));
    let host = Host { name: name.shown().into(), mounts: Vec::new(), is_throwaway: false };
    machine.on_host(host, "/home/user".into(), |machine| match command.operands() {
        [] => shell_on_input(machine),
        words => run_line(machine, &Value::join(words, " ")),
    });
}

fn remote(path: &Value) -> Option<(&str, &str)> {
    path.split_once(':').filter(|(host, _)| !host.contains('/'))
}

/// `rsync` and `scp`.
fn synchronise(machine: &mut Machine, args: &Args) {
    let Some((target, sources)) = args.operands().split_last() else { return };
    let excluded: Vec<_> = args.values("--exclude").map(|pattern| pattern.trim_matches('/')).collect();
    let prunes = args.options.iter().any(|option| option.name.starts_with("--del") && option.name != "--delay-updates");
    for source in sources {
        let is_whole = !source.ends_with('/')
            && source.base_name() != "."
            && (machine.is_directory(target) || target.ends_with('/') || machine.is_directory(source));
        let name = remote(source).map_or(source.clone(), |(_, path)| source.with(path));
        let destination = if is_whole { target.child(name.base_name()) } else { target.clone() };
        if let Some((host, path)) = remote(target) {
            let mut content = machine.read_tree(source);
            content.taint.sources.retain(|source| {
                !source.file_name().is_some_and(|name| excluded.iter().any(|glob| glob_matches(glob, name)))
            });
            send(machine, [&content]);
            if prunes {
                let host = Host { name: host.into(), mounts: Vec::new(), is_throwaway: false };
                machine.on_host(host, "/home/user".into(), |machine| {
                    machine.change(&path.into(), Verb::Remove, Extent::Tree)
                });
            }
            continue;
        }
        if prunes && (sources.len() == 1 || is_whole) {
            prune(machine, source, &destination, &excluded);
        }
        let verb = if args.has("--ignore-existing -b --backup") { Verb::Create } else { Verb::Overwrite };
        match remote(source) {
            Some(_) => machine.change(
                &destination,
                if machine.is_directory(&destination) { Verb::Create } else { verb },
                Extent::Itself,
            ),
            None => copy(machine, source, &destination, verb, &excluded),
        }
        if args.has("--remove-source-files") {
            machine.change(source, Verb::MoveAway, Extent::Tree);
        }
    }
}

/// Deletes from `target` what `source` does not have. Of a source that cannot be seen, nothing is assumed.
pub(super) fn prune(machine: &mut Machine, source: &Value, target: &Value, excluded: &[&str]) {
    let entries =
        machine.entries(target).ok().filter(|_| machine.depth > Depth::Patterns && machine.place(target).is_some());
    let Some(entries) = entries else {
        return machine.change(&target.child(&Value::unknown()), Verb::Remove, Extent::Tree);
    };
    for (name, _) in entries.iter().filter(|(name, _)| !excluded.iter().any(|pattern| glob_matches(pattern, name))) {
        let (from, to) = (source.child(name), target.child(name));
        if machine.kind(&from).is_none() {
            machine.change(&to, Verb::Remove, Extent::Tree);
        } else if machine.is_directory(&from) {
            machine.nested(|machine| prune(machine, &from, &to, excluded));
        }
    }
}

impl Source {
    pub(super) fn file_name(&self) -> Option<&str> {
        if let Self::Secret(at) = self { at.path.file_name()?.to_str() } else { None }
    }
}

fn send_input(machine: &mut Machine, _: &Args) {
    let text = machine.input().unwrap_or_default();
    machine.expose(&text.taint, Sink::Network);
}
