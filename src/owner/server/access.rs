//! Who is calling, whether their role may, and whether they are calling too often. All before a body is read.

use std::net::IpAddr;
use std::num::NonZeroU32;
use std::sync::{Arc, Mutex, PoisonError};

use allowit::owner::wire::Role;
use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{HeaderMap, header};
use chrono::Utc;
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use rusqlite::Connection;

use crate::Server;
use crate::refusal::{Handled, Refusal};
use crate::tokens::{self, SignIn, Token, TokenId};

pub const COOKIE: &str = "allowit";
const CSRF_HEADER: &str = "x-csrf-token";

pub struct Doorman {
    /// Its own connection, so that a stranger never joins the queue of changes.
    reader: Mutex<Connection>,
    limiter: DefaultKeyedRateLimiter<Counted>,
}

/// Behind a proxy everyone has one address, so only strangers are counted by it.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Counted {
    Token(TokenId),
    Stranger(Option<IpAddr>),
}

pub struct Anyone(pub Token);
pub struct Owner(pub Token);
pub struct Agent(pub Token);

impl Doorman {
    pub fn new(reader: Connection, calls_a_second: NonZeroU32) -> Self {
        Self { reader: Mutex::new(reader), limiter: RateLimiter::keyed(Quota::per_second(calls_a_second)) }
    }

    pub fn forget_idle(&self) {
        self.limiter.retain_recent();
    }

    /// Whether the database can be read.
    pub fn probe(&self) -> Handled<()> {
        Ok(self.read(|db| tokens::find(db, "")).map(drop)?)
    }

    fn read<T>(&self, query: impl FnOnce(&Connection) -> T) -> T {
        query(&self.reader.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn admit(&self, call: &Parts, role: Option<Role>) -> Handled<Token> {
        let token = self.read(|db| match (bearer(&call.headers), sign_in(&call.headers)) {
            (Some(secret), _) => tokens::find(db, secret),
            (None, Some(sign_in)) => sign_in.token(db, Utc::now()),
            (None, None) => Ok(None),
        })?;
        let stranger = Counted::Stranger(call.extensions.get().copied());
        let counted = token.as_ref().map_or(stranger, |token| Counted::Token(token.id));
        self.limiter.check_key(&counted).map_err(|_| Refusal::TooFast)?;
        match (token.ok_or(Refusal::Unauthenticated)?, role) {
            (token, Some(role)) if token.identity.role != role => Err(Refusal::Needs(role)),
            (token, _) => Ok(token),
        }
    }
}

pub fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, secret) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| secret.trim())
}

pub fn sign_in(headers: &HeaderMap) -> Option<SignIn> {
    let lines = headers.get_all(header::COOKIE).iter().filter_map(|line| line.to_str().ok());
    let mut cookies = lines.flat_map(|line| line.split(';')).filter_map(|cookie| cookie.trim().split_once('='));
    let (_, cookie) = cookies.find(|(name, _)| *name == COOKIE)?;
    Some(SignIn { cookie: cookie.into(), csrf: headers.get(CSRF_HEADER)?.to_str().ok()?.into() })
}

macro_rules! admits {
    ($($extractor:ident: $role:expr),*) => {$(
        impl FromRequestParts<Arc<Server>> for $extractor {
            type Rejection = Refusal;

            async fn from_request_parts(call: &mut Parts, server: &Arc<Server>) -> Handled<Self> {
                server.doorman.admit(call, $role).map(Self)
            }
        }
    )*};
}
admits!(Anyone: None, Owner: Some(Role::Owner), Agent: Some(Role::Agent));
