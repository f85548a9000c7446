//! Books kept in the state directory, changed under one lock.
//!
//! Each session's book is a file of its own, `open/` says which book holds an open request, and `closed/` has the
//! rest. So no call reads more than its own session's, however many requests there have been. The book is the truth:
//! the other two are written before it and tidied after it, so a kill at any point grants nothing.

use std::fs::File;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use chrono::{DateTime, Utc};

use super::{Answer, Book, Caller, Decided, Decision, Heard, Ledger, NotOpen, Question, Request, RequestId, Status};
use crate::phrase::Phrase;
use crate::regular_file::Edition;
use crate::store::log::{self, Entry, Outcome};
use crate::store::{self, Durability, Fault, SessionFiles, Store, Stored};

const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3600);
const PRUNED_EVERY: Duration = Duration::from_secs(3600);
/// How much one call tidies, so that none pays for a long absence.
const PRUNED_AT_ONCE: usize = 50;
const WATCHED_EVERY: Duration = Duration::from_millis(200);

pub struct LocalLedger<'a>(pub &'a Store);

fn open_name(id: RequestId) -> PathBuf {
    format!("open/{id}").into()
}

fn closed_name(id: RequestId) -> PathBuf {
    format!("closed/{id}").into()
}

impl LocalLedger<'_> {
    fn book_name(&self, key: &str) -> PathBuf {
        SessionFiles::new(self.0, key).name("requests")
    }

    /// The book as it stands now. Nothing is written.
    fn peek(&self, key: &str) -> Stored<Book> {
        let mut book: Book = match self.0.read(self.book_name(key)) {
            Err(Fault::Damaged(_)) => Book::default(),
            book => book?.unwrap_or_default(),
        };
        book.advance(Utc::now());
        Ok(book)
    }

    fn update<T>(&self, key: &str, change: impl FnOnce(&mut Book, DateTime<Utc>) -> T) -> Stored<T> {
        let name = self.book_name(key);
        self.0.locked("requests", || {
            let before: Book = self.0.read_or_forget(&name)?.unwrap_or_default();
            let (mut book, now) = (before.clone(), Utc::now());
            book.advance(now);
            let result = change(&mut book, now);
            let closed = book.take_closed();
            for request in book.open().filter(|request| self.key_of(request.id).is_none()) {
                self.0.jot(open_name(request.id), &key)?;
            }
            for request in &closed {
                // History is worth less than the change itself, which may be a denial.
                let _ = self.0.jot(closed_name(request.id), request);
            }
            // What uses up or withdraws an approval must not come undone in a power cut.
            let had_approval = before.open().any(|request| request.status == Status::Approved);
            if book != before {
                self.0.write(&name, &book, if had_approval { Durability::OnDisk } else { Durability::Cached })?;
            }
            closed.iter().for_each(|request| drop(self.0.remove(open_name(request.id))));
            Ok(result)
        })
    }

    /// A call that is held locks its request's marker, so one whose process has gone is not shown as held.
    fn as_it_stands(&self, mut request: Request) -> Request {
        let is_free = || File::open(self.0.path(open_name(request.id))).is_ok_and(|marker| marker.try_lock().is_ok());
        if request.holding(Utc::now()).is_some() && is_free() {
            request.held_until = None;
        }
        request
    }

    fn key_of(&self, id: RequestId) -> Option<String> {
        self.0.read(open_name(id)).ok().flatten()
    }

    fn has_book(&self, key: &str) -> bool {
        self.0.path(self.book_name(key)).exists()
    }

    pub fn pending(&self, key: &str) -> Stored<Option<Request>> {
        Ok(self.peek(key)?.pending().cloned())
    }

    pub fn hear(&self, key: &str, phrase: &Phrase, prompt: Option<&str>) -> Stored<Heard> {
        let heard = self.update(key, |book, now| book.hear(phrase, prompt, now))?;
        if let Heard::Decided(requests) = &heard {
            requests.iter().for_each(|request| self.log(request));
        }
        Ok(heard)
    }

    pub fn decide(
        &self,
        id: RequestId,
        decision: Decision,
        by: &str,
        reason: Option<String>,
    ) -> Stored<Result<Request, NotOpen>> {
        let Some(key) = self.key_of(id) else {
            return Ok(Err(self.closed(id)?.map_or(NotOpen::Unknown, |request| NotOpen::Already(request.status))));
        };
        let result = self.update(&key, |book, at| book.decide(id, decision, Decided { by: by.into(), at, reason }))?;
        Ok(result.inspect(|request| self.log(request)))
    }

    fn closed(&self, id: RequestId) -> Stored<Option<Request>> {
        self.0.read_or_forget(closed_name(id))
    }

    fn log(&self, request: &Request) {
        let outcome = match request.status {
            Status::Approved => Outcome::Approved,
            Status::Denied => Outcome::Denied,
            _ => Outcome::Cancelled,
        };
        let detail = request.decided.as_ref().map(Decided::describe);
        let _ = log::append(
            self.0,
            Entry { request: Some(request.id.to_string()), detail, ..request.question.entry(outcome) },
        );
    }

    fn ids(&self, folder: &str) -> Stored<impl Iterator<Item = RequestId> + use<>> {
        Ok(self.0.names(folder)?.into_iter().filter_map(|name| name.parse().ok()))
    }

    /// The request, if it is still open. If not, it is taken out of `open/`.
    fn settle(&self, id: RequestId) -> Stored<Option<Request>> {
        let key = self.key_of(id);
        let still_open = |book: &Book| book.open().find(|request| request.id == id).cloned();
        if let Some(request) = key.as_deref().map(|key| self.peek(key)).transpose()?.as_ref().and_then(still_open) {
            return Ok(Some(request));
        }
        // Under the lock, since a request that is being filed is in `open/` before it is in its book.
        self.update(&key.or_else(|| self.key_of(id)).unwrap_or_default(), |book, _| {
            still_open(book).or_else(|| self.0.remove(open_name(id)).ok().and(None))
        })
    }

    fn prune(&self) {
        if !store::unchanged_for(&self.0.path("pruned"), PRUNED_EVERY) {
            return;
        }
        let stale = self
            .ids("open")
            .into_iter()
            .flatten()
            .filter(|id| store::unchanged_for(&self.0.path(open_name(*id)), PRUNED_EVERY));
        let settled = stale.filter(|id| matches!(self.settle(*id), Ok(None))).take(PRUNED_AT_ONCE).count();
        let removed = ["closed", SessionFiles::FOLDER].map(|folder| self.0.prune(folder, KEPT_FOR, PRUNED_AT_ONCE));
        if settled < PRUNED_AT_ONCE && !removed.contains(&PRUNED_AT_ONCE) {
            let _ = self.0.jot("pruned", &());
        }
    }
}

impl Ledger for LocalLedger<'_> {
    fn spend_or_file(&self, question: Question) -> anyhow::Result<Answer> {
        let is_taken = |id: RequestId| [open_name(id), closed_name(id)].iter().any(|name| self.0.path(name).exists());
        let mut id = RequestId::random()?;
        while is_taken(id) {
            id = RequestId::random()?;
        }
        self.prune();
        Ok(self.update(&question.book_key(), |book, now| book.ask(question, id, now))?)
    }

    fn is_approved(&self, question: &Question) -> anyhow::Result<bool> {
        Ok(self.peek(&question.book_key())?.is_approved(question))
    }

    fn end_session(&self, caller: &Caller) -> anyhow::Result<()> {
        if let Some(key) = caller.session_key().filter(|key| self.has_book(key)) {
            // If the book cannot be rewritten, as on a full disk, its approvals must still go.
            let cancelled = self.update(&key, Book::end).inspect_err(|fault| {
                if !matches!(fault, Fault::Newer(_)) {
                    let _ = self.0.remove(self.book_name(&key));
                }
            })?;
            cancelled.iter().for_each(|request| self.log(request));
        }
        if self.0.path(SessionFiles::FOLDER).exists() {
            self.prune();
        }
        Ok(())
    }

    fn list(&self, all: bool) -> anyhow::Result<Vec<Request>> {
        let mut requests =
            self.ids("open")?.filter_map(|id| self.settle(id).transpose()).collect::<Stored<Vec<_>>>()?;
        let open: std::collections::BTreeSet<_> = requests.iter().map(|request| request.id).collect();
        for id in if all { self.ids("closed")?.filter(|id| !open.contains(id)).collect() } else { Vec::new() } {
            requests.extend(self.closed(id)?);
        }
        requests.sort_by_key(|request| request.created_at);
        Ok(requests.into_iter().map(|request| self.as_it_stands(request)).collect())
    }

    fn find(&self, id: RequestId) -> anyhow::Result<Option<Request>> {
        let open = if self.key_of(id).is_some() { self.settle(id)? } else { None };
        Ok(if open.is_some() { open.map(|request| self.as_it_stands(request)) } else { self.closed(id)? })
    }

    fn watch(&self, id: RequestId, patience: Duration) -> anyhow::Result<Option<Request>> {
        let (book, start) = (self.0.path(self.book_name(&self.key_of(id).unwrap_or_default())), Instant::now());
        let _holding = File::open(self.0.path(open_name(id))).and_then(|marker| marker.lock_shared().map(|()| marker));
        // A book is replaced whole, so one `stat` says whether it is worth reading again.
        let edition = || Edition::of(&book);
        loop {
            let (seen, request) = (edition(), self.find(id)?);
            if request.as_ref().is_none_or(|request| request.status != Status::Pending) || start.elapsed() >= patience {
                return Ok(request);
            }
            while edition() == seen && start.elapsed() < patience {
                std::thread::sleep(WATCHED_EVERY.min(patience.saturating_sub(start.elapsed())));
            }
        }
    }
}
