//! The refusal that is given when the hook cannot give one itself: on a panic, a crash or a deadline.
//!
//! Several harnesses let a call run when its hook dies or times out, so the hook must never do either in silence.
#![expect(
    unsafe_code,
    reason = "the standard library cannot handle signals, and a watchdog thread costs a tenth of a call"
)]

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::gate::message;
use crate::gate::session::Reply;
use crate::harness::Harness;

/// Well inside the 15 seconds that the installed hooks are given.
pub const DEADLINE_SECONDS: u32 = 8;
/// A failed allocation ends in `SIGABRT`, and so does a stack overflow if the runtime recognises it.
const SIGNALS: [libc::c_int; 5] = [libc::SIGALRM, libc::SIGABRT, libc::SIGSEGV, libc::SIGTERM, libc::SIGILL];
/// The others that end a process. Each costs a system call, so only a hook that holds catches them.
const RARE_SIGNALS: [libc::c_int; 11] = [
    libc::SIGINT,
    libc::SIGHUP,
    libc::SIGQUIT,
    libc::SIGUSR1,
    libc::SIGUSR2,
    libc::SIGXCPU,
    libc::SIGVTALRM,
    libc::SIGPROF,
    libc::SIGBUS,
    libc::SIGTRAP,
    libc::SIGSYS,
];

struct LastWords {
    harness: &'static Harness,
    is_call: bool,
    /// Made beforehand, since a signal handler must not allocate.
    on_signal: String,
}

/// For before the payload is read, and for after if that changes anything.
static LAST_WORDS: [OnceLock<LastWords>; 2] = [OnceLock::new(), OnceLock::new()];

static IS_REPLYING: AtomicBool = AtomicBool::new(false);

fn last_words() -> Option<&'static LastWords> {
    LAST_WORDS.iter().rev().find_map(OnceLock::get)
}

fn reply(harness: &Harness, is_call: bool, text: String) -> String {
    (harness.reply)(&if is_call { Reply::Refusal(text) } else { Reply::Neutral })
}

fn words(harness: &'static Harness, is_call: bool) -> LastWords {
    let text = "allowit refused this action: it ran out of time or memory, or was stopped, before it could work \
        out what the call does or get an answer for it.";
    LastWords { harness, is_call, on_signal: reply(harness, is_call, text.into()) }
}

pub fn arm(harness: &'static Harness) {
    let _ = LAST_WORDS[0].set(words(harness, true));
    std::panic::set_hook(Box::new(|panic| {
        let place = panic.location().map_or_default(|place| format!(" at {}:{}", place.file(), place.line()));
        let text = message::failure(&format!("it failed{place}, which is a bug in allowit"));
        let is_call = last_words().is_none_or(|last| last.is_call);
        super::finish(&last_words().map_or_default(|last| reply(last.harness, is_call, text)), is_call);
    }));
    catch(&SIGNALS);
    // SAFETY: it installs no handler. Past a limit on file size, a write should fail like any other.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
    postpone(Duration::ZERO);
}

fn catch(signals: &[libc::c_int]) {
    // SAFETY: a zeroed `sigaction` is valid, and the handler calls only async-signal-safe functions.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        (action.sa_sigaction, action.sa_flags) = (on_signal as extern "C" fn(libc::c_int) as usize, libc::SA_ONSTACK);
        for &signal in signals {
            libc::sigaction(signal, &raw const action, std::ptr::null_mut());
        }
    }
}

pub fn catch_every_signal() {
    catch(&RARE_SIGNALS);
}

/// Starts the deadline anew, with `idle` added to it.
pub fn postpone(idle: Duration) {
    let idle = u32::try_from(idle.as_secs()).unwrap_or_default();
    // SAFETY: it only sets the timer.
    unsafe { libc::alarm(DEADLINE_SECONDS + idle) };
}

/// Says who sent the payload, and whether it is a call. Anything else gets the neutral reply.
pub fn aim(harness: &'static Harness, is_call: bool) {
    if last_words().is_none_or(|last| last.harness.name != harness.name || !is_call) {
        let _ = LAST_WORDS[1].set(words(harness, is_call));
    }
}

/// Two replies would be read as none.
pub fn disarm() {
    IS_REPLYING.store(true, Ordering::SeqCst);
    // SAFETY: it only cancels the timer.
    unsafe { libc::alarm(0) };
}

pub fn on_signal_reply() -> &'static str {
    last_words().map_or("", |last| &last.on_signal)
}

extern "C" fn on_signal(_: libc::c_int) {
    if IS_REPLYING.swap(true, Ordering::SeqCst) {
        return;
    }
    let reply = on_signal_reply();
    // SAFETY: `write` and `_exit` are async-signal-safe, and the reply is never changed once it is set.
    unsafe {
        let is_written = libc::write(libc::STDOUT_FILENO, reply.as_ptr().cast(), reply.len()) >= 0;
        libc::_exit(super::status(is_written, last_words().is_none_or(|last| last.is_call)));
    }
}
