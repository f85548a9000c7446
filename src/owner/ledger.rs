//! The ledger of a connected machine. Making one touches no network; only its methods do.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Connection;
use super::http::Client;
use super::wire::{Checked, Ended, Page, Problem, Withdrawal};
use crate::consent::{Answer, Caller, Ledger, LocalLedger, Question, Request, RequestId};
use crate::store::{Durability, SessionFiles, Store};

/// Enough for every open request that a connection may have.
const MAX_LISTED: usize = 1000;

pub struct RemoteLedger<'a> {
    pub connection: Connection,
    pub store: &'a Store,
}

/// What the server has of a session. With no such record it has nothing, and need not hear of the session's end.
#[derive(PartialEq, Serialize, Deserialize)]
enum Trace {
    Filed,
    /// The session has ended, and the server has yet to hear of it.
    Ended,
}

impl RemoteLedger<'_> {
    /// Gives up a request, or its approval.
    pub fn withdraw(&self, id: RequestId, reason: Option<String>) -> anyhow::Result<Request> {
        self.connection.client()?.post(&format!("agent/requests/{id}/cancel"), &Withdrawal { reason })
    }

    fn trace_name(&self, caller: &Caller) -> Option<PathBuf> {
        Some(SessionFiles::new(self.store, &caller.session_key()?).name("owner"))
    }

    /// Notes that the session is about to file. If it is a resumed one, what it left open is cancelled first.
    fn begin(&self, caller: &Caller, client: &Client) -> anyhow::Result<()> {
        let Some(name) = self.trace_name(caller) else { return Ok(()) };
        match self.store.read_or_forget(&name)? {
            Some(Trace::Filed) => return Ok(()),
            Some(Trace::Ended) => end(caller, client)?,
            None => {}
        }
        Ok(self.store.write(name, &Trace::Filed, Durability::Cached)?)
    }
}

fn end(caller: &Caller, client: &Client) -> anyhow::Result<()> {
    client.post("agent/end", caller).map(|Ended { .. }| ())
}

impl Ledger for RemoteLedger<'_> {
    fn spend_or_file(&self, question: Question) -> anyhow::Result<Answer> {
        let client = self.connection.client()?;
        self.begin(&question.caller, &client)?;
        let mut answer = client.post("agent/ask", &question)?;
        if let Answer::Paused(pause) = &mut answer {
            // Behind a proxy, the server does not know its own address.
            pause.link = Some(self.connection.url.link(pause.request.id));
        }
        Ok(answer)
    }

    fn is_approved(&self, question: &Question) -> anyhow::Result<bool> {
        self.connection.client()?.post("agent/check", question).map(|Checked { approved }| approved)
    }

    fn end_session(&self, caller: &Caller) -> anyhow::Result<()> {
        // It may have filed here before the machine was connected. This also prunes the sessions' folders.
        let local = LocalLedger(self.store).end_session(caller);
        if let Some(name) = self.trace_name(caller).filter(|name| self.store.path(name).exists()) {
            // A full disk must not keep the server from hearing.
            let _ = self.store.write(&name, &Trace::Ended, Durability::Cached);
            end(caller, &self.connection.client()?)?;
            self.store.remove(name)?;
        }
        local
    }

    fn list(&self, all: bool) -> anyhow::Result<Vec<Request>> {
        let client = self.connection.client()?;
        let first = format!("agent/requests?limit=200&status={}", if all { "all" } else { "open" });
        let (mut requests, mut next) = (Vec::new(), Some(first.clone()));
        while let Some(path) = next.filter(|_| requests.len() < MAX_LISTED) {
            let page: Page<Request> = client.get(&path)?;
            requests.extend(page.consents);
            next = page.next.map(|cursor| format!("{first}&cursor={cursor}"));
        }
        requests.reverse();
        Ok(requests)
    }

    fn find(&self, id: RequestId) -> anyhow::Result<Option<Request>> {
        self.watch(id, Duration::ZERO)
    }

    fn watch(&self, id: RequestId, patience: Duration) -> anyhow::Result<Option<Request>> {
        let is_unknown = |problem: &Problem| problem.error == Problem::UNKNOWN_REQUEST;
        let path = format!("agent/requests/{id}?wait={}", patience.as_millis());
        match self.connection.client()?.waiting(patience).get(&path) {
            Err(error) if error.downcast_ref().is_some_and(is_unknown) => Ok(None),
            found => found.map(Some),
        }
    }
}
