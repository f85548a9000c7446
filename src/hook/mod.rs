//! `allowit hook HARNESS`: one payload in, one reply out, and a refusal whatever goes wrong.

mod last_resort;
mod waiter;

use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

pub use last_resort::DEADLINE_SECONDS;
use waiter::HookWaiter;

use crate::copies::background::{self, Job};
use crate::copies::{Authorship, Copies};
use crate::dirs::Dirs;
use crate::gate::hold::Wait;
use crate::gate::message::{self, Reader};
use crate::gate::session::{self, Arrival, Reply};
use crate::harness::setup::{Options, Site};
use crate::harness::{self, Delivery, Event, Harness, Kind, MAX_PAYLOAD_BYTES, Occasion, Payload, Phrases};
use crate::store::log::{self, Entry, Outcome};
use crate::store::{SessionFiles, Store};
use crate::workspace::Workspace;

/// How much of a payload that is too large is still read, so that the harness does not see a broken pipe.
const DRAINED_BYTES: u64 = 512 << 20;
/// Enough for most payloads in one read.
const FIRST_BUFFER_BYTES: usize = 2 << 10;
const HEARD_A_PROMPT: &str = "prompt";

/// Always exits with 0: to some harnesses, any other status means "run the call".
pub fn run(hook: &'static Harness, options: Options) -> ! {
    last_resort::arm(hook);
    let mut bytes = Vec::new();
    let read = read_payload(&mut bytes);
    let payload = read.map_err(anyhow::Error::from).and_then(|()| Payload::parse(&bytes));
    let sender = payload.as_ref().map_or(hook, |payload| harness::sender(hook, payload));
    let mut occasion = payload.as_ref().map_or_else(|_| Occasion::guess(&bytes), Payload::occasion);
    drop(bytes);
    // A harness that runs another's hook may not go by its timeout.
    let wait = options.wait.filter(|_| sender.name == hook.name).map(|time| (time, HookWaiter::new(hook)));
    let result = Dirs::of_user().and_then(|dirs| {
        let payload = payload?;
        let key = payload.call_key();
        let event = (sender.read)(payload, &Delivery { hook, is_project_hook: options.is_project_hook, dirs: &dirs })?;
        occasion = match event.kind {
            Kind::Call(_) => Occasion::Call,
            Kind::Prompt(..) => Occasion::Prompt,
            _ => Occasion::Afterwards,
        };
        last_resort::aim(sender, occasion == Occasion::Call);
        answer(event, &key, sender, wait.as_ref(), dirs)
    });
    let reply = result.unwrap_or_else(|error| failed(&format!("{error:#}"), sender, occasion));
    let mut reply = (sender.reply)(&reply);
    if let Some((_, waiter)) = wait {
        reply = waiter.outrank(reply);
    }
    finish(&reply, occasion == Occasion::Call)
}

/// A job that a hook has started, and that nobody waits for.
pub fn background(job: Job, started_in: PathBuf) -> ExitCode {
    let workspace = Dirs::of_user().map(|dirs| Workspace::new(dirs, harness::profiles(), started_in, None));
    workspace.and_then(|workspace| background::run(job, workspace)).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn read_payload(bytes: &mut Vec<u8>) -> io::Result<()> {
    bytes.reserve(FIRST_BUFFER_BYTES);
    io::stdin().lock().take(MAX_PAYLOAD_BYTES as u64 + 1).read_to_end(bytes)?;
    if bytes.len() > MAX_PAYLOAD_BYTES {
        drain()?;
    }
    Ok(())
}

/// Inlined, its buffer would be on every call's stack.
#[inline(never)]
fn drain() -> io::Result<u64> {
    io::copy(&mut io::stdin().lock().take(DRAINED_BYTES), &mut io::sink())
}

/// Leaves without freeing anything, which would cost more than some calls do.
fn finish(reply: &str, is_call: bool) -> ! {
    last_resort::disarm();
    let written = reply.is_empty() || writeln!(io::stdout(), "{reply}").is_ok();
    std::process::exit(status(written, is_call))
}

/// Where a call's reply cannot be written, the status is all that is left to refuse it with.
fn status(is_written: bool, is_call: bool) -> i32 {
    if is_written || !is_call { 0 } else { 2 }
}

fn answer(
    event: Event,
    call_key: &str,
    sender: &Harness,
    wait: Option<&(Duration, HookWaiter)>,
    dirs: Dirs,
) -> anyhow::Result<Reply> {
    let Event { kind, mut caller, started_in, phrases, alias, parent, longest_hold, is_headless } = event;
    let store = Store::at(&dirs.state);
    let files =
        |id: &str| SessionFiles::new(&store, &format!("{}:{id}", caller.harness.as_deref().unwrap_or_default()));
    let root = parent.and_then(|parent| files(&parent).root()).filter(|root| Some(root) != caller.session.as_ref());
    if let (Some(alias), Some(session)) = (alias, root.as_ref().or(caller.session.as_ref())) {
        files(&alias).belongs_to(session);
    }
    if let Some(root) = root {
        let own = caller.session.replace(root);
        caller.agent = caller.agent.take().or(own);
    }
    let key = caller.session_key();
    let own_files = SessionFiles::new(&store, key.as_deref().unwrap_or_default());
    let reader = match (phrases, &kind) {
        _ if key.is_none() => Reader::SessionWithoutPhrases,
        (Phrases::Unproven, Kind::Prompt(..)) => {
            own_files.note(HEARD_A_PROMPT);
            Reader::Session
        }
        (Phrases::Unproven, _) if own_files.has(HEARD_A_PROMPT) => Reader::Session,
        (Phrases::Count, _) => Reader::Session,
        _ => Reader::SessionWithoutPhrases,
    };
    let workspace = Workspace::new(dirs, harness::profiles(), started_in, key.as_deref());
    let workspace = Box::leak(Box::new(workspace.with_history(Authorship::of(&caller))));
    match kind {
        Kind::Call(call) => {
            let has_waiting_peer =
                || wait.is_none() && Site { dirs: &workspace.dirs, cwd: &call.cwd }.wait(sender).is_some();
            let arrival = Arrival {
                key: call_key,
                wait: wait.and_then(|(time, waiter)| Wait::new(longest_hold.min(*time), waiter)),
                reader,
                is_headless: &is_headless,
                has_waiting_peer: &has_waiting_peer,
            };
            session::call(&call, &caller, &arrival, workspace)
        }
        Kind::Prompt(heard, id) => session::prompt(&heard, id.as_deref(), &caller, reader, workspace),
        Kind::CallEnded(duration) => {
            Copies::of(workspace).call_ended(&caller, call_key, duration);
            Ok(Reply::Neutral)
        }
        Kind::Stop { can_show } => Ok(session::stop(&caller, can_show, workspace)),
        // No harness reads a reply to this.
        Kind::SessionEnd => session::end(&caller, workspace).or(Ok(Reply::Neutral)),
        Kind::Other => Ok(Reply::Neutral),
    }
}

fn failed(cause: &str, harness: &Harness, occasion: Occasion) -> Reply {
    // Codex asks the model again, without end, when a stop hook fails.
    if occasion == Occasion::Afterwards {
        return Reply::Neutral;
    }
    if occasion == Occasion::Prompt {
        return Reply::Answer(format!(
            "allowit could not read this prompt, so nothing was decided: {}",
            crate::text::printable(cause)
        ));
    }
    log_failure(cause, harness);
    Reply::Refusal(message::failure(cause))
}

fn log_failure(cause: &str, harness: &Harness) {
    if let Ok(dirs) = Dirs::of_user() {
        // Serde quotes the value that it could not read, which is the agent's text.
        let detail = cause.split('"').next().map(crate::mask::text);
        let _ = log::append(
            &Store::at(&dirs.state),
            Entry { harness: Some(harness.name.into()), detail, ..Entry::new(Outcome::Error, "") },
        );
    }
}
