//! Holding a call until its request is decided, and then putting it through the gate again.
//!
//! Nothing here lets a call run: only [`admit`] does, by spending an approval of the call as it then stands.

use std::mem::ManuallyDrop;
use std::thread::sleep;
use std::time::{Duration, Instant};

use super::{Outcome, Ruling, Terms, admit, ledger};
use crate::call::Call;
use crate::consent::{Away, Caller, Hold, Pause, Request, RequestId, Status};
use crate::copies::Authorship;
use crate::workspace::Workspace;

/// Under the 30 seconds after which many proxies give up on a quiet answer.
const LONGEST_WATCH: Duration = Duration::from_secs(25);
/// A server with no room for one more waiting client answers at once.
const SHORTEST_WATCH: Duration = Duration::from_secs(1);
/// Calls that lost their server together come back spread over this long.
const SPREAD_MILLISECONDS: u32 = 3000;
/// Judging a call takes work, so it is repeated less and less often while the ledger is away.
const MOST_RESTS: u32 = 10;
/// How long a hook gives another, which was sent the same call, to start holding it.
const HANDOVER: Duration = Duration::from_secs(2);
const HANDOVER_POLL: Duration = Duration::from_millis(100);

/// The process that does the waiting.
pub trait Waiter {
    /// The call is held for this request from now on.
    fn holds(&self, _: &Pause, _: &Ruling) {}

    /// Comes before each step, with how long that will be idle. An error ends the hold, with nothing spent.
    fn goes_on(&self, _idle: Duration) -> anyhow::Result<()> {
        Ok(())
    }
}

pub struct Wait<'a> {
    pub time: Duration,
    start: Instant,
    waiter: &'a dyn Waiter,
}

impl<'a> Wait<'a> {
    /// `None` if there is no time to wait.
    pub fn new(time: Duration, waiter: &'a dyn Waiter) -> Option<Self> {
        (!time.is_zero()).then(|| Self { time, start: Instant::now(), waiter })
    }

    fn left(&self) -> Duration {
        self.time.saturating_sub(self.start.elapsed())
    }

    pub fn is_over(&self) -> bool {
        self.left().is_zero()
    }

    fn hold(&self) -> Hold {
        match self.left().as_millis().div_ceil(1000) {
            0 => Hold::Over,
            seconds => Hold::Seconds(seconds.try_into().unwrap_or(u32::MAX)),
        }
    }

    fn rest(&self) -> anyhow::Result<()> {
        let spread = Duration::from_millis((getrandom::u32().unwrap_or(0) % SPREAD_MILLISECONDS).into());
        let time = (SHORTEST_WATCH + spread).min(self.left());
        self.waiter.goes_on(time)?;
        sleep(time);
        Ok(())
    }

    /// Waits while the request is pending, and gives it back if it has been denied or cancelled.
    fn watch(&self, id: RequestId, workspace: &Workspace) -> anyhow::Result<Option<Request>> {
        let ledger = ledger(workspace)?.0;
        while !self.is_over() {
            let (patience, start) = (self.left().min(LONGEST_WATCH), Instant::now());
            self.waiter.goes_on(patience)?;
            match ledger.watch(id, patience) {
                Ok(Some(request)) => match request.status {
                    Status::Pending if start.elapsed() < SHORTEST_WATCH => self.rest()?,
                    Status::Pending => {}
                    Status::Denied | Status::Cancelled => return Ok(Some(request)),
                    _ => break,
                },
                Ok(None) => return self.rest().map(|()| None),
                Err(error) if error.is::<Away>() => self.rest()?,
                Err(error) => return Err(error),
            }
        }
        Ok(None)
    }
}

/// [`admit`], repeated while there is time to wait. `conclude` is given the last ruling, and what came of it.
pub fn admit_waiting<T>(
    call: &Call,
    caller: &Caller,
    workspace: &Workspace,
    terms: Terms,
    wait: Option<&Wait>,
    conclude: impl FnOnce(&Ruling, Outcome) -> T,
) -> anyhow::Result<T> {
    let Some(wait) = wait else {
        let (ruling, outcome) = admit(call, caller, workspace, &terms)?;
        // The process is about to end, and freeing thousands of effects would only delay that.
        return Ok(conclude(&ManuallyDrop::new(ruling), outcome));
    };
    let (mut later, mut rests, mut asked) = (None, 0, None);
    loop {
        let (workspace, hold) = (later.as_ref().unwrap_or(workspace), wait.hold());
        match admit(call, caller, workspace, &Terms { hold: Some(hold), ..terms }) {
            // A server at 0.1 holds nothing.
            Ok((ruling, Outcome::Paused(pause))) if hold != Hold::Over && pause.request.held_until.is_some() => {
                wait.waiter.holds(&pause, &ruling);
                asked = ruling.question(terms.step)?;
                if let Some(closed) = wait.watch(pause.request.id, workspace)? {
                    return Ok(conclude(&ruling, Outcome::Denied(Box::new(closed))));
                }
            }
            Ok((ruling, outcome)) => {
                // The approval was for this call. If the call no longer needs it, it must not be left for another.
                if let (Outcome::Runs(None), Some(question)) = (&outcome, &asked)
                    && ledger(workspace)?.0.is_approved(question)?
                {
                    let _spent = ruling.ask(question, None)?;
                }
                return Ok(conclude(&ruling, outcome));
            }
            Err(error) if hold != Hold::Over && error.is::<Away>() => {
                rests = MOST_RESTS.min(rests + 1);
                (0..rests).try_for_each(|_| wait.rest())?;
            }
            Err(error) => return Err(error),
        }
        wait.waiter.goes_on(Duration::ZERO)?;
        later = Some(afresh(workspace, caller));
    }
}

/// A workspace remembers what it has seen, and that may no longer be so.
fn afresh(old: &Workspace, caller: &Caller) -> Workspace {
    let session = caller.session_key();
    Workspace::new(old.dirs.clone(), old.profiles.clone(), old.started_in(), session.as_deref())
        .with_history(Authorship::of(caller))
}

/// Whether another hook is seen to hold this very call, and so will answer for it.
pub fn is_held_by_another(pause: &Pause, caller: &Caller, workspace: &Workspace) -> bool {
    let (Ok((ledger, _)), Some(_), start) = (ledger(workspace), &caller.call, Instant::now()) else { return false };
    while start.elapsed() < HANDOVER {
        match ledger.find(pause.request.id) {
            Ok(Some(request)) if request.holds_call(caller) => return true,
            Ok(_) => sleep(HANDOVER_POLL),
            Err(_) => break,
        }
    }
    false
}
