//! The agents that are waiting for an answer right now, and waking them. None of this is stored.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use allowit::consent::{Request, RequestId};
use tokio::sync::{Semaphore, SemaphorePermit, watch};

use crate::listener::MAX_CONNECTIONS;

/// The other connections are kept for owners, and for filing and spending.
const MAX_WAITING: usize = MAX_CONNECTIONS - 200;
/// An agent that holds is never away for longer between two calls.
const GAP: Duration = Duration::from_secs(6);

pub struct Holds {
    requests: Mutex<HashMap<u32, Hold>>,
    places: Semaphore,
}

struct Hold {
    bell: watch::Sender<()>,
    last_seen: Instant,
}

/// One agent's wait for one request.
pub struct Waiting<'a> {
    holds: &'a Holds,
    id: RequestId,
    bell: watch::Receiver<()>,
    _place: SemaphorePermit<'a>,
}

impl Hold {
    fn is_live(&self) -> bool {
        !self.bell.is_closed() || self.last_seen.elapsed() < GAP
    }
}

impl Holds {
    pub fn new() -> Self {
        Self { requests: Mutex::default(), places: Semaphore::new(MAX_WAITING) }
    }

    fn requests(&self) -> MutexGuard<'_, HashMap<u32, Hold>> {
        self.requests.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Notes that a request's agent is there.
    pub fn saw(&self, id: RequestId) -> watch::Receiver<()> {
        let (mut requests, last_seen) = (self.requests(), Instant::now());
        let hold = requests.entry(id.0).or_insert_with(|| Hold { bell: watch::Sender::new(()), last_seen });
        hold.last_seen = last_seen;
        hold.bell.subscribe()
    }

    /// `None` if there is no room, or the server is stopping.
    pub fn join(&self, id: RequestId) -> Option<Waiting<'_>> {
        let bell = self.saw(id);
        Some(Waiting { holds: self, id, bell, _place: self.places.try_acquire().ok()? })
    }

    /// The request, shown as held only if its agent is really there.
    pub fn as_it_stands(&self, mut request: Request) -> Request {
        request.held_until.take_if(|_| !self.requests().get(&request.id.0).is_some_and(Hold::is_live));
        request
    }

    pub fn wake(&self, id: RequestId) {
        if let Some(hold) = self.requests().get(&id.0) {
            hold.bell.send_replace(());
        }
    }

    pub fn wake_all(&self) {
        for hold in self.requests().values() {
            hold.bell.send_replace(());
        }
    }

    pub fn stop(&self) {
        self.places.close();
        self.wake_all();
    }

    /// Forgets the agents that have gone, and says whether any are left.
    pub fn tidy(&self) -> bool {
        let mut requests = self.requests();
        requests.retain(|_, hold| hold.is_live());
        !requests.is_empty()
    }
}

impl Waiting<'_> {
    /// Whether the request may have changed before `deadline`.
    pub async fn is_woken(&mut self, deadline: tokio::time::Instant) -> bool {
        !self.holds.places.is_closed() && tokio::time::timeout_at(deadline, self.bell.changed()).await.is_ok()
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.holds.saw(self.id);
    }
}
