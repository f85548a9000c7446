//! Tokens, and the inbox's sign-ins. Both are 256 random bits, so a plain hash is all that storing them needs.

use std::fmt;

use allowit::digest::{self, Hasher};
use allowit::owner::wire::{Identity, Role};
use anyhow::{Context, anyhow, ensure};
use chrono::{DateTime, TimeDelta, Utc};
use rusqlite::{Connection, OptionalExtension, Row, params};

pub const SIGN_IN_LASTS: TimeDelta = TimeDelta::hours(12);
const LIVE: &str = "SELECT id, name, is_owner, created_at FROM tokens WHERE revoked_at IS NULL";

/// For an agent's token, this is also its connection.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct TokenId(pub i64);

pub struct Token {
    pub id: TokenId,
    pub identity: Identity,
    created_at: DateTime<Utc>,
}

/// Two secrets that count only together. A script cannot read the first, and another site cannot send the second.
pub struct SignIn {
    pub cookie: String,
    pub csrf: String,
}

pub fn random_hex<const BYTES: usize>() -> anyhow::Result<String> {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).map(|()| hex::encode(bytes)).map_err(|error| anyhow!("no random numbers: {error}"))
}

pub fn create(db: &Connection, name: &str, role: Role, now: DateTime<Utc>) -> anyhow::Result<String> {
    let is_plain = name.chars().all(|c| c.is_alphanumeric() || "-_.@ ".contains(c)) && name == name.trim();
    ensure!(is_plain && (1..=64).contains(&name.len()), "a name is up to 64 letters, digits, spaces and - _ . @");
    let secret = format!("allowit_{}", random_hex::<32>()?);
    let added = db.execute(
        "INSERT INTO tokens (name, is_owner, hash, created_at) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING",
        params![name, role == Role::Owner, digest::of(&secret), now.timestamp_millis()],
    )?;
    ensure!(added == 1, "there is already a token called {name}: revoke it, or choose another name");
    Ok(secret)
}

pub fn list(db: &Connection) -> rusqlite::Result<Vec<Token>> {
    db.prepare(&format!("{LIVE} ORDER BY id"))?.query_map([], Token::read)?.collect()
}

pub fn revoke(db: &Connection, name: &str, now: DateTime<Utc>) -> anyhow::Result<Token> {
    let sql = "UPDATE tokens SET revoked_at = ? WHERE name = ? AND revoked_at IS NULL RETURNING id, name, is_owner, created_at";
    let token = db.query_one(sql, params![now.timestamp_millis(), name], Token::read).optional()?;
    token.with_context(|| format!("there is no token called {name}"))
}

pub fn find(db: &Connection, secret: &str) -> rusqlite::Result<Option<Token>> {
    db.prepare_cached(&format!("{LIVE} AND hash = ?"))?.query_row([digest::of(secret)], Token::read).optional()
}

pub fn is_live(db: &Connection, token: TokenId) -> rusqlite::Result<bool> {
    db.prepare_cached("SELECT 1 FROM tokens WHERE id = ? AND revoked_at IS NULL")?.exists([token.0])
}

pub fn prune(db: &Connection, now: DateTime<Utc>) -> rusqlite::Result<usize> {
    db.execute("DELETE FROM sign_ins WHERE expires_at <= ?", [now.timestamp_millis()])
}

impl Token {
    fn read(row: &Row) -> rusqlite::Result<Self> {
        let identity = Identity { name: row.get(1)?, role: if row.get(2)? { Role::Owner } else { Role::Agent } };
        let created_at = DateTime::from_timestamp_millis(row.get(3)?).unwrap_or_default();
        Ok(Self { id: TokenId(row.get(0)?), identity, created_at })
    }
}

impl fmt::Display for Token {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let role = if self.identity.role == Role::Owner { "owner" } else { "agent" };
        write!(formatter, "{role}  {}  {}", self.created_at.format("%F"), self.identity.name)
    }
}

impl SignIn {
    pub fn start(db: &Connection, token: TokenId, now: DateTime<Utc>) -> anyhow::Result<Self> {
        let sign_in = Self { cookie: random_hex::<32>()?, csrf: random_hex::<32>()? };
        let until = (now + SIGN_IN_LASTS).timestamp_millis();
        db.execute("INSERT INTO sign_ins VALUES (?, ?, ?)", params![sign_in.hash(), token.0, until])?;
        Ok(sign_in)
    }

    pub fn token(&self, db: &Connection, now: DateTime<Utc>) -> rusqlite::Result<Option<Token>> {
        let sql = format!("{LIVE} AND id = (SELECT token FROM sign_ins WHERE hash = ? AND expires_at > ?)");
        db.prepare_cached(&sql)?.query_row(params![self.hash(), now.timestamp_millis()], Token::read).optional()
    }

    pub fn end(&self, db: &Connection) -> rusqlite::Result<usize> {
        db.execute("DELETE FROM sign_ins WHERE hash = ?", [self.hash()])
    }

    fn hash(&self) -> String {
        Hasher::default().field(&self.cookie).field(&self.csrf).hex()
    }
}
