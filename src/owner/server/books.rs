//! Every change to a request: load its session's `Book`, let the state machine act, and store what differs.

use allowit::consent::{Answer, Book, Decided, Decision, Request, RequestId};
use allowit::owner::wire::{Identity, Role};
use chrono::{DateTime, Utc};
use rusqlite::{Connection, OptionalExtension, Params, params};

use crate::claims::{self, Claim};
use crate::database::Encoded;
use crate::records::{self, BookId, PastDecision, Record};
use crate::refusal::{Handled, Refusal};
use crate::tokens::{self, Token, TokenId};

const MAX_OPEN_PER_CONNECTION: u32 = 1000;
/// A book is rewritten whole, so it has to stay small.
const MAX_OPEN_PER_SESSION: usize = 50;

struct Stored {
    place: Place,
    token: TokenId,
    session_id: String,
    book: Book,
}

enum Place {
    Row(BookId),
    /// It is yet to be stored, under this key.
    New(String),
}

impl Stored {
    fn select(db: &Connection, filter: &str, values: impl Params) -> rusqlite::Result<Option<Self>> {
        let mut query = db.prepare_cached(&format!("SELECT id, token, session_id, state FROM books WHERE {filter}"))?;
        let found = query.query_row(values, |row| {
            let (place, Encoded(book)) = (Place::Row(BookId(row.get(0)?)), row.get(3)?);
            Ok(Self { place, token: TokenId(row.get(1)?), session_id: row.get(2)?, book })
        });
        found.optional()
    }

    fn find(db: &Connection, token: TokenId, key: &str) -> rusqlite::Result<Option<Self>> {
        Self::select(db, "token = ? AND key = ?", params![token.0, key])
    }

    fn get(db: &Connection, id: BookId) -> rusqlite::Result<Self> {
        Self::select(db, "id = ?", [id.0])?.ok_or(rusqlite::Error::QueryReturnedNoRows)
    }

    fn new(token: TokenId, key: &str) -> anyhow::Result<Self> {
        let session_id = tokens::random_hex::<16>()?;
        Ok(Self { place: Place::New(key.into()), token, session_id, book: Book::default() })
    }

    /// If `act` refuses, nothing is stored.
    fn change<T, E: From<rusqlite::Error>>(
        mut self,
        db: &Connection,
        now: DateTime<Utc>,
        act: impl FnOnce(&mut Book) -> Result<T, E>,
    ) -> Result<T, E> {
        let before: Vec<_> = self.book.open().cloned().collect();
        self.book.advance(now);
        let result = act(&mut self.book)?;
        let (closed, id) = (self.book.take_closed(), self.save(db)?);
        for request in closed.iter().chain(self.book.open()) {
            let old = before.iter().find(|old| old.id == request.id);
            if old != Some(request) {
                records::save(db, request, old, id, self.token, now)?;
            }
        }
        Ok(result)
    }

    fn save(&self, db: &Connection) -> rusqlite::Result<BookId> {
        let state = Encoded(&self.book);
        match &self.place {
            Place::Row(id) => {
                db.prepare_cached("UPDATE books SET state = ? WHERE id = ?")?.execute(params![state, id.0]).map(|_| *id)
            }
            Place::New(key) => db
                .prepare_cached("INSERT INTO books (token, key, session_id, state) VALUES (?, ?, ?, ?)")?
                .insert(params![self.token.0, key, self.session_id, state])
                .map(BookId),
        }
    }
}

pub fn ask(db: &Connection, token: TokenId, claim: Claim, now: DateTime<Utc>) -> Handled<Answer> {
    let stored = match Stored::find(db, token, &claim.book_key)? {
        Some(stored) => stored,
        None => Stored::new(token, &claim.book_key)?,
    };
    let mut id = RequestId::random()?;
    while records::position(db, id)?.is_some() {
        id = RequestId::random()?;
    }
    let session_id = stored.session_id.clone();
    stored.change(db, now, |book| {
        // Only filing is limited: an approval can always be spent.
        let mut pause = match book.ask(claim.in_session(&session_id), id, now) {
            Answer::Paused(pause) => pause,
            pass => return Ok(pass),
        };
        if pause.is_new
            && pause.replaced.is_none()
            && (book.open().count() > MAX_OPEN_PER_SESSION
                || records::count_open(db, token, now)? >= MAX_OPEN_PER_CONNECTION)
        {
            return Err(Refusal::TooManyOpen);
        }
        pause.request = claims::published(pause.request, &session_id);
        Ok(Answer::Paused(pause))
    })
}

pub fn is_approved(db: &Connection, token: TokenId, claim: Claim, now: DateTime<Utc>) -> rusqlite::Result<bool> {
    Ok(Stored::find(db, token, &claim.book_key)?.is_some_and(|Stored { mut book, session_id, .. }| {
        book.advance(now);
        book.is_approved(&claim.in_session(&session_id))
    }))
}

pub fn decide(db: &Connection, mut record: Record, decision: Decision, decided: Decided) -> Handled<Record> {
    let Request { id, status, .. } = record.request;
    if !status.is_open() {
        return Err(Refusal::Already(status));
    }
    let stored = Stored::get(db, record.book)?;
    let session_id = stored.session_id.clone();
    let request = stored.change(db, decided.at, |book| book.decide(id, decision, decided).map_err(Refusal::from))?;
    record.decisions.extend(PastDecision::latest(&request));
    record.request = claims::published(request, &session_id);
    Ok(record)
}

/// Ends a session, and gives the requests that this cancelled.
pub fn end(db: &Connection, token: TokenId, key: &str, now: DateTime<Utc>) -> rusqlite::Result<Vec<Request>> {
    Stored::find(db, token, key)?.map_or(Ok(Vec::new()), |stored| stored.change(db, now, |book| Ok(book.end(now))))
}

/// Cancels what a revoked token leaves open, and says how many: an agent's requests, or an owner's unused grants.
pub fn revoke(db: &Connection, token: &Token, now: DateTime<Utc>) -> rusqlite::Result<usize> {
    let Identity { name, role } = &token.identity;
    let revoking = Decided { by: format!("revoking the token {name}"), at: now, reason: None };
    let books = match role {
        Role::Agent => records::open_books(db, "token = ?", token.id.0)?,
        Role::Owner => records::open_books(db, "expires_at > ?", now.timestamp_millis())?,
    };
    let is_left =
        |request: &Request| *role == Role::Agent || request.decided.as_ref().is_some_and(|grant| grant.by == *name);
    let mut cancelled = 0;
    for id in books {
        let cancel = |book: &mut Book| Ok::<_, rusqlite::Error>(book.cancel(is_left, &revoking));
        cancelled += Stored::get(db, id)?.change(db, now, cancel)?.len();
    }
    Ok(cancelled)
}

/// A request as it stands now. With `only`, another connection's is not found.
pub fn current(
    db: &Connection,
    id: RequestId,
    only: Option<TokenId>,
    now: DateTime<Utc>,
) -> rusqlite::Result<Option<Record>> {
    expire(db, now)?;
    records::find(db, id, only)
}

/// Closes the requests whose time is up.
pub fn expire(db: &Connection, now: DateTime<Utc>) -> rusqlite::Result<()> {
    let books = records::open_books(db, "expires_at <= ?", now.timestamp_millis())?;
    books.into_iter().try_for_each(|id| Stored::get(db, id)?.change(db, now, |_| Ok(())))
}
