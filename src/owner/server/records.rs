//! The row that each request has, open or closed, for finding, listing and history.

use std::collections::BTreeSet;

use allowit::consent::{Decided, Question, Request, RequestId, Status};
use chrono::{DateTime, Utc};
use rusqlite::{Connection, OptionalExtension, Row, params};
use serde::{Deserialize, Serialize};

use crate::claims;
use crate::database::Encoded;
use crate::tokens::TokenId;

pub const SELECT: &str = "
    SELECT position, book, name, session_id, request,
        (SELECT json_group_array(json(decision) ORDER BY rowid) FROM decisions WHERE decisions.request = position),
        requests.token
    FROM requests CROSS JOIN books ON books.id = book CROSS JOIN tokens ON tokens.id = requests.token";
const PRUNED_AT_ONCE: u32 = 200;

#[derive(Clone, Copy)]
pub struct BookId(pub i64);

pub struct Record {
    pub position: i64,
    pub bytes: usize,
    token: TokenId,
    pub book: BookId,
    /// The name of the token that filed it.
    pub connection: String,
    pub request: Request,
    pub decisions: Vec<PastDecision>,
}

#[derive(Serialize, Deserialize)]
pub struct PastDecision {
    /// What it made of the request.
    status: Status,
    #[serde(flatten)]
    pub decided: Decided,
}

/// The last time that the same connection was denied the same command in the same place.
#[derive(Serialize)]
pub struct EarlierDenial {
    id: RequestId,
    #[serde(flatten)]
    decided: Decided,
}

impl PastDecision {
    pub fn latest(request: &Request) -> Option<Self> {
        Some(Self { status: request.status, decided: request.decided.clone()? })
    }
}

impl Record {
    pub fn read(row: &Row) -> rusqlite::Result<Self> {
        let (Encoded(request), Encoded(decisions)) = (row.get(4)?, row.get(5)?);
        Ok(Self {
            position: row.get(0)?,
            bytes: row.get_ref(4)?.as_bytes()?.len(),
            token: TokenId(row.get(6)?),
            book: BookId(row.get(1)?),
            connection: row.get(2)?,
            request: claims::published(request, row.get_ref(3)?.as_str()?),
            decisions,
        })
    }

    pub fn earlier_denial(&self, db: &Connection) -> rusqlite::Result<Option<EarlierDenial>> {
        let Question { resource, action, .. } = &self.request.question;
        let mut query = db.prepare_cached(
            "SELECT id, requests.request -> '$.decided' FROM denials CROSS JOIN requests ON position = denials.request
             WHERE denials.token = ? AND resource = ? AND action = ? AND denials.request < ?
             ORDER BY denials.request DESC LIMIT 1",
        )?;
        // An open request can still be granted, so a denial of a later one bears on it too.
        let before = if self.request.status.is_open() { i64::MAX } else { self.position };
        let denial = query.query_row(params![self.token.0, resource, action, before], |row| {
            let Encoded(decided) = row.get(1)?;
            Ok(EarlierDenial { id: RequestId(row.get(0)?), decided })
        });
        denial.optional()
    }
}

/// With `only`, another connection's request is not found.
pub fn find(db: &Connection, id: RequestId, only: Option<TokenId>) -> rusqlite::Result<Option<Record>> {
    db.prepare_cached(&format!("{SELECT} WHERE requests.id = ?1 AND (?2 IS NULL OR requests.token = ?2)"))?
        .query_row(params![id.0, only.map(|token| token.0)], Record::read)
        .optional()
}

/// `old` is the request as it was last saved.
pub fn save(
    db: &Connection,
    request: &Request,
    old: Option<&Request>,
    book: BookId,
    token: TokenId,
    now: DateTime<Utc>,
) -> rusqlite::Result<()> {
    // Rounded up, so that a row is never due before its book says so.
    let expires_at = request.expires_at.timestamp_millis() + 1;
    let closed_at = (!request.status.is_open()).then(|| now.timestamp_millis());
    let position = match old {
        None => db
            .prepare_cached(
                "INSERT INTO requests (id, book, token, expires_at, closed_at, request) VALUES (?, ?, ?, ?, ?, ?)",
            )?
            .insert(params![request.id.0, book.0, token.0, expires_at, closed_at, Encoded(request)])?,
        Some(_) => {
            let position = position(db, request.id)?.ok_or(rusqlite::Error::QueryReturnedNoRows)?;
            db.prepare_cached("UPDATE requests SET expires_at = ?, closed_at = ?, request = ? WHERE position = ?")?
                .execute(params![expires_at, closed_at, Encoded(request), position])?;
            position
        }
    };
    if old.is_none_or(|old| old.decided != request.decided)
        && let Some(decision) = PastDecision::latest(request)
    {
        db.prepare_cached("INSERT INTO decisions VALUES (?, ?)")?.execute(params![position, Encoded(decision)])?;
    }
    if request.status == Status::Denied {
        let Question { resource, action, .. } = &request.question;
        db.prepare_cached("INSERT INTO denials VALUES (?, ?, ?, ?)")?
            .execute(params![position, token.0, resource, action])?;
    }
    Ok(())
}

pub fn position(db: &Connection, id: RequestId) -> rusqlite::Result<Option<i64>> {
    db.prepare_cached("SELECT position FROM requests WHERE id = ?")?.query_row([id.0], |row| row.get(0)).optional()
}

pub fn count_open(db: &Connection, token: TokenId, now: DateTime<Utc>) -> rusqlite::Result<u32> {
    let sql = "SELECT count(*) FROM requests INDEXED BY open_by_token
        WHERE closed_at IS NULL AND token = ? AND expires_at > ?";
    db.prepare_cached(sql)?.query_row([token.0, now.timestamp_millis()], |row| row.get(0))
}

/// The books with an open request that meets `condition`.
pub fn open_books(db: &Connection, condition: &str, value: i64) -> rusqlite::Result<Vec<BookId>> {
    let mut query = db.prepare_cached(&format!("SELECT book FROM requests WHERE closed_at IS NULL AND {condition}"))?;
    let books: BTreeSet<i64> = query.query_map([value], |row| row.get(0))?.collect::<Result<_, _>>()?;
    Ok(books.into_iter().map(BookId).collect())
}

/// Removes some requests that closed before a time, and the books that this empties. Says how many requests.
pub fn prune(db: &Connection, before: DateTime<Utc>) -> rusqlite::Result<usize> {
    let mut delete = db.prepare_cached(
        "DELETE FROM requests WHERE position IN (SELECT position FROM requests WHERE closed_at < ? LIMIT ?)
         RETURNING book",
    )?;
    let books = delete.query_map(params![before.timestamp_millis(), PRUNED_AT_ONCE], |row| row.get(0))?;
    let books: Vec<i64> = books.collect::<Result<_, _>>()?;
    for book in &books {
        db.prepare_cached("DELETE FROM books WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM requests WHERE book = ?1)")?
            .execute([book])?;
    }
    Ok(books.len())
}
