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
    id: BookId,
    token: TokenId,
    session_id: String,
    book: Book,
}

impl Stored {
    fn select(db: &Connection, filter: &str, values: impl Params) -> rusqlite::Result<Option<Self>> {
        let mut query = db.prepare_cached(&format!("SELECT id, token, session_id, state FROM books WHERE {filter}"))?;
        let found = query.query_row(values, |row| {
            let Encoded(book) = row.get(3)?;
            Ok(Self { id: BookId(row.get(0)?), token: TokenId(row.get(1)?), session_id: row.get(2)?, book })
        });
        found.optional()
    }

    fn find(db: &Connection, token: TokenId, key: &str) -> rusqlite::Result<Option<Self>> {
        Self::select(db, "token = ? AND key = ?", params![token.0, key])
    }

    fn get(db: &Connection, id: BookId) -> rusqlite::Result<Self> {
        Self::select(db, "id = ?", [id.0])?.ok_or(rusqlite::Error::QueryReturnedNoRows)
    }

    fn create(db: &Connection, token: TokenId, key: &str) -> anyhow::Result<Self> {
        let (session_id, book) = (tokens::random_hex::<16>()?, Book::default());
        let mut insert = db.prepare_cached("INSERT INTO books (token, key, session_id, state) VALUES (?, ?, ?, ?)")?;
        let id = BookId(insert.insert(params![token.0, key, session_id, Encoded(&book)])?);
        Ok(Self { id, token, session_id, book })
    }

    fn change<T>(
        &mut self,
        db: &Connection,
        now: DateTime<Utc>,
        act: impl FnOnce(&mut Book) -> T,
    ) -> rusqlite::Result<T> {
        let before: Vec<_> = self.book.open().cloned().collect();
        self.book.advance(now);
        let result = act(&mut self.book);
        for request in self.book.take_closed().iter().chain(self.book.open()) {
            let old = before.iter().find(|old| old.id == request.id);
            if old != Some(request) {
                records::save(db, request, old, self.id, self.token, now)?;
            }
        }
        db.prepare_cached("UPDATE books SET state = ? WHERE id = ?")?
            .execute(params![Encoded(&self.book), self.id.0])?;
        Ok(result)
    }
}

pub fn ask(db: &Connection, token: TokenId, claim: Claim, now: DateTime<Utc>) -> Handled<Answer> {
    let mut stored = match Stored::find(db, token, &claim.book_key)? {
        Some(stored) => stored,
        None => Stored::create(db, token, &claim.book_key)?,
    };
    let mut id = RequestId::random()?;
    while records::find(db, id, None)?.is_some() {
        id = RequestId::random()?;
    }
    let question = claim.in_session(&stored.session_id);
    let mut answer = stored.change(db, now, |book| book.ask(question, id, now))?;
    if let Answer::Paused(pause) = &mut answer {
        // Only filing is limited: an approval can always be spent.
        if pause.request.id == id
            && (stored.book.open().count() > MAX_OPEN_PER_SESSION
                || records::count_open(db, token, now)? > MAX_OPEN_PER_CONNECTION)
        {
            return Err(Refusal::TooManyOpen);
        }
        pause.request = claims::published(pause.request.clone(), &stored.session_id);
    }
    Ok(answer)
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
    let mut stored = Stored::get(db, record.book)?;
    let request = stored.change(db, decided.at, |book| book.decide(id, decision, decided))??;
    record.decisions.extend(PastDecision::latest(&request));
    record.request = claims::published(request, &stored.session_id);
    Ok(record)
}

/// Ends a session, and gives the requests that this cancelled.
pub fn end(db: &Connection, token: TokenId, key: &str, now: DateTime<Utc>) -> rusqlite::Result<Vec<Request>> {
    Stored::find(db, token, key)?.map_or(Ok(Vec::new()), |mut stored| stored.change(db, now, |book| book.end(now)))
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
        cancelled += Stored::get(db, id)?.change(db, now, |book| book.cancel(is_left, &revoking).len())?;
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
    books.into_iter().try_for_each(|id| Stored::get(db, id)?.change(db, now, |_| ()))
}
