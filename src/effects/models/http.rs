//! Programs that make web requests: what they send, what they delete there, and where the answer goes.

use crate::effects::command::{Args, Role, Secret, options, switch, value};
use crate::effects::machine::Machine;
use crate::effects::stage::{Stage, host_of, is_local};
use crate::effects::value::{HOLE, Source, Value};
use crate::effects::{Hazard, Sink, Verb};
use crate::secret_names::names_a_secret;
use crate::text::{self, listed};
use crate::workspace::Loss;

/// The ports of Elasticsearch, CouchDB and Qdrant, where deleting a top-level path drops an index or a database.
const DATA_STORES: [&str; 3] = [":9200/", ":5984/", ":6333/collections/"];
/// What is as easily put back as it is deleted.
const TRIFLES: &str = "label labels reaction reactions assignees reviewers star stars starred subscription following \
    pin pins lock cache caches session sessions scroll notifications tag bookmarks likes watchers invitations";
const DELETING: &str = "delete destroy drop purge wipe";
/// A credential that is sent to one of these is logging in.
const LOGINS: &str = "token oauth oauth2 login auth authenticate signin session sessions introspect verify siteverify";
/// Anyone who has the link can read what is put on these.
const PASTE_HOSTS: &str = "transfer.sh 0x0.st file.io termbin.com pastebin.com paste.rs dpaste.org dpaste.com ix.io \
    sprunge.us catbox.moe bashupload.com temp.sh tmpfiles.org gofile.io hastebin.com";

options!(CURL {
    METHOD = value("-X --request --method");
    HEADER = value("-H --header");
    DATA = value("-d --data --data-binary --data-raw --data-ascii --data-urlencode --json -F --form");
    UPLOAD = value("-T --upload-file");
    OUTPUT = value("-o --output");
    OWN_NAME = switch("-O --remote-name");
    DIRECTORY = value("--output-dir -P --directory-prefix");
    ADDRESS = value("--url");
    STORED_LOGIN = switch("-n --netrc");
    CERTIFICATE = value("-E --cert --aws-sigv4");
} and value("-u -U --user --proxy-user").that(Role::Secret(Secret::Login)),
    value("-b --cookie --oauth2-bearer").that(Role::Secret(Secret::Whole)),
    value("-D --dump-header -c --cookie-jar --trace --trace-ascii --stderr --etag-save --libcurl").that(Role::Writes),
    value("-A --user-agent -e -w --write-out -m --max-time --connect-timeout --retry -x --proxy --proto --key \
        --cacert -K --unix-socket -r -C"),
    switch("-s -S -f -L -k -v -i -I -g -G -N -J -4 -6 --silent --show-error --fail --location --insecure \
        --compressed"));

options!(WGET {
    DOCUMENT = value("-O --output-document");
    BODY = value("--post-data --body-data");
    BODY_FILE = value("--post-file --body-file");
} and METHOD, HEADER, DIRECTORY, value("-o --output-file").that(Role::Writes),
    value("--password").that(Role::Secret(Secret::Whole)),
    value("-T -t -U -a -i --user"), switch("-q -c -v -N -r -S -nv -nc -np --quiet --no-check-certificate"));

options!(HTTPIE {
    TO_FILE = value("-o --output");
} and value("-a --auth").that(Role::Secret(Secret::Login)), value("-A --auth-type -p --print"),
    switch("-f -j -v -b -h -d -F -q"));

#[derive(Default)]
pub(super) struct Request {
    pub address: Value,
    pub method: Value,
    pub bodies: Vec<Value>,
    pub files: Vec<Value>,
    pub is_authenticated: bool,
}

/// The text may be a whole body, of which the start is enough.
fn has_part(text: &str, list: &str) -> bool {
    text::has_part(&text[..text.floor_char_boundary(500)], list)
}

/// The file in `@file`, `name=@file` and `name=<file`.
fn attachment(data: &Value) -> Option<Value> {
    let (name, file) = data.split_once(['@', '<'])?;
    (!name.contains(['{', ' ', ':'])).then(|| data.with(file.split(';').next().unwrap_or_default()))
}

fn is_login_header(header: &Value) -> bool {
    header.split_once(':').is_some_and(|(name, _)| names_a_secret(name))
}

/// Records that `content` leaves for `address`.
pub(super) fn upload(machine: &mut Machine, content: &Value, address: &Value) {
    machine.expose(&content.taint, Sink::Network);
    let (workspace, host) = (machine.workspace, host_of(address));
    let is_public = listed(PASTE_HOSTS, host.trim_start_matches("www.")) || host.starts_with("paste");
    for source in &content.taint.sources {
        let Source::Plain(at) = &**source else { continue };
        let is_private = || {
            !at.path.starts_with(workspace.project())
                && !workspace.is_system(&at.path)
                && workspace.unsaved(&[(&at.path, Loss::Delete)]) != [Ok(Vec::new())]
        };
        if is_public || (!is_local(address) && is_private()) {
            let subject =
                format!("{} to {}", workspace.show(&at.path, workspace.project()), address.with(host).shown());
            machine.hazard(Hazard::Exposure, subject);
        }
    }
}

impl Request {
    /// Headers and logins are left out: a secret that authenticates a request is doing its job.
    pub fn send(&self, machine: &mut Machine) {
        let path = self.address.split_once(host_of(&self.address)).map_or("", |(_, path)| path);
        machine.expose(&self.address.clone().without_credentials().taint, Sink::Network);
        for body in &self.bodies {
            let is_login = is_local(&self.address) || has_part(path, LOGINS) || !self.address.is_known();
            upload(machine, &if is_login { body.clone().without_credentials() } else { body.clone() }, &self.address);
            // OpenCode's local server takes prompts for a session.
            if body.is_known() && (path.contains("/session/") || path.contains("/tui/")) {
                super::agents::prompts_in(machine, body);
            }
        }
        for file in &self.files {
            let content = machine.read_tree(file);
            upload(machine, &content, &self.address);
        }
        if self.address.stage() != Some(Stage::Throwaway)
            && let Some(hazard) = self.deletion(path)
        {
            machine.hazard(hazard, self.address.clone());
        }
    }

    fn deletion(&self, path: &str) -> Option<Hazard> {
        let is_post = self.method.eq_ignore_ascii_case("post");
        let deletes = self.method.eq_ignore_ascii_case("delete")
            || (is_post && path.rsplit('/').next().is_some_and(|action| listed("delete destroy drop wipe", action)));
        let dropped = DATA_STORES.iter().find_map(|store| self.address.split_once(store));
        let drops_store = dropped.is_some_and(|(_, path)| !path.trim_end_matches('/').contains('/'));
        if (deletes && (drops_store || path.ends_with("/_all")))
            || path.contains("/_delete_by_query")
            || self.bodies.iter().any(|body| body.contains("delete") && body.contains("*:*"))
        {
            return Some(Hazard::Database);
        }
        let last: Vec<_> =
            path.split('?').next().unwrap_or_default().trim_end_matches('/').rsplit('/').take(2).collect();
        let mutates = |body: &Value| {
            let fields =
                body.split_once("mutation").and_then(|(_, rest)| rest.split_once('{')).map_or("", |(_, fields)| fields);
            let mut names =
                fields.split('(').filter_map(|before| before.trim_end().rsplit([' ', '{', ':', '\n']).next());
            names.any(|name| has_part(name, DELETING) && !has_part(name, TRIFLES))
        };
        let is_deleting =
            (deletes && !last.iter().any(|name| has_part(name, TRIFLES))) || self.bodies.iter().any(mutates);
        (is_deleting && self.is_authenticated && !is_local(&self.address)).then_some(Hazard::Api)
    }
}

/// Sends what curl's or wget's options say to each address, and gives the first.
fn request(machine: &mut Machine, args: &Args, files: Vec<Value>) -> Option<Value> {
    let has_login = args.options.iter().any(|option| matches!(option.role(), Role::Secret(_)));
    let bodies: Vec<_> = args.values(DATA).chain(args.values(BODY)).cloned().collect();
    let mut request = Request {
        method: args.value(METHOD).cloned().unwrap_or_default(),
        files: bodies.iter().filter_map(attachment).chain(files).collect(),
        bodies,
        ..Request::default()
    };
    let addresses: Vec<_> = args.operands().iter().chain(args.values(ADDRESS)).collect();
    for address in &addresses {
        let has_key =
            address.split_once('?').is_some_and(|(_, query)| query.split(['&', '=']).step_by(2).any(names_a_secret));
        request.is_authenticated = has_login
            || has_key
            || address.split('/').nth(2).is_some_and(|authority| authority.contains('@'))
            || args.has_any(&[STORED_LOGIN, CERTIFICATE])
            || args.values(HEADER).any(is_login_header);
        request.address = (*address).clone();
        request.send(machine);
    }
    addresses.into_iter().find(|address| address.contains(['/', '.', ':', HOLE])).cloned()
}

fn download(machine: &mut Machine, address: &Value) -> Value {
    machine.memory.download = address.shown().into();
    let mut body = address.strip_prefix("file://").map_or_else(Value::unknown, |file| machine.read(&file.into()));
    body.taint.downloaded = true;
    body
}

fn own_name(address: &Value) -> Value {
    address.with(address.split(['?', '#']).next().unwrap_or_default().rsplit('/').next().unwrap_or_default())
}

fn in_directory(args: &Args, name: &Value) -> Value {
    match args.value(DIRECTORY) {
        Some(directory) if !name.starts_with('/') && &**name != "-" => directory.child(name),
        _ => name.clone(),
    }
}

pub fn curl(machine: &mut Machine, args: &Args) {
    let Some(address) = request(machine, args, args.values(UPLOAD).cloned().collect()) else { return };
    let body = download(machine, &address);
    let files: Vec<_> = args.values(OUTPUT).cloned().chain(args.has(OWN_NAME).then(|| own_name(&address))).collect();
    for file in &files {
        machine.output(Some(&in_directory(args, file)), body.clone());
    }
    if files.is_empty() {
        machine.print(body);
    }
}

pub fn wget(machine: &mut Machine, args: &Args) {
    let Some(address) = request(machine, args, args.values(BODY_FILE).cloned().collect()) else { return };
    let body = download(machine, &address);
    match args.value(DOCUMENT) {
        // It numbers a new file rather than overwrite an old one.
        None => machine.write(&in_directory(args, &own_name(&address)), Verb::Create, &body),
        file => machine.output(file, body),
    }
}

pub fn httpie(machine: &mut Machine, args: &Args) {
    let (method, address, items) = match args.operands() {
        [method, address, items @ ..]
            if method.chars().all(|c| c.is_ascii_alphabetic()) && &**method != "localhost" =>
        {
            (method.clone(), address, items)
        }
        [address, items @ ..] => (Value::default(), address, items),
        [] => return,
    };
    let (logins, items): (Vec<_>, Vec<_>) = items.iter().cloned().partition(is_login_header);
    Request {
        address: address.clone(),
        method,
        files: items.iter().filter_map(attachment).collect(),
        bodies: items.into_iter().chain(machine.input()).collect(),
        is_authenticated: !logins.is_empty() || args.has_role(Role::Secret(Secret::Login)),
    }
    .send(machine);
    let body = download(machine, address);
    machine.output(args.value(TO_FILE), body);
}

/// Sends its input to the host that is its first operand.
pub fn send_input(machine: &mut Machine, args: &Args) {
    let text = machine.input().unwrap_or_default();
    upload(machine, &text, args.operands().first().unwrap_or(&Value::unknown()));
}

pub fn paste(machine: &mut Machine, args: &Args) {
    let text = machine.content(args.operands());
    upload(machine, &text, &"pastebin.com".into());
}
