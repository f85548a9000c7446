//! The routes for reading and deciding requests.

use std::collections::BTreeSet;
use std::sync::Arc;

use allowit::consent::{Decided, Decision, View};
use allowit::owner::wire::{Page, Role};
use axum::Json;
use chrono::TimeDelta;
use rusqlite::Connection;
use serde::{Deserialize, Serialize, Serializer};

use crate::access::{Anyone, Owner};
use crate::claims::{self, MAX_LIFETIME_SECONDS};
use crate::input::{self, Body, Id, Parameters};
use crate::listing::Listing;
use crate::records::{self, EarlierDenial, PastDecision, Record};
use crate::refusal::{Handled, Refusal};
use crate::tokens::{self, Token, TokenId};
use crate::{App, Server, books};

/// An agent may ask for a shorter grant than this. Only an owner can give a longer one.
const GRANT_LASTS: TimeDelta = TimeDelta::minutes(15);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Ruling {
    harness: String,
    session_id: String,
    action: Action,
    reason: Option<String>,
    minutes: Option<u32>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Action {
    Grant,
    Deny,
    Cancel,
}

/// A request, with what else an owner should know before deciding it.
pub struct Card {
    record: Record,
    denied_before: Option<EarlierDenial>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Consent<'a> {
    #[serde(flatten)]
    view: View<'a>,
    connection: &'a str,
    /// What a grant covers in place of the files, if it is bound to directories.
    directories: BTreeSet<&'a str>,
    decisions: &'a [PastDecision],
    denied_before: &'a Option<EarlierDenial>,
    cut_short: bool,
}

impl Card {
    fn of(mut record: Record, db: &Connection, server: &Server) -> rusqlite::Result<Self> {
        record.request = server.holds.as_it_stands(record.request);
        Ok(Self { denied_before: record.earlier_denial(db)?, record })
    }
}

impl Serialize for Card {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { record: Record { request, connection, decisions, .. }, denied_before } = self;
        let bound = request.question.targets.iter().filter(|_| request.binds_directories());
        let directories = bound.filter_map(|target| target.within.as_deref()).collect();
        let view = View::of(request);
        let cut_short = claims::is_cut_short(&request.question);
        Consent { view, connection, directories, decisions, denied_before, cut_short }.serialize(serializer)
    }
}

/// The one connection whose requests a token sees, unless it sees all.
fn scope(token: &Token) -> Option<TokenId> {
    (token.identity.role != Role::Owner).then_some(token.id)
}

pub async fn list(
    server: App,
    Anyone(token): Anyone,
    Parameters(listing): Parameters<Listing>,
) -> Handled<Json<Page<Card>>> {
    let shared = Arc::clone(&server);
    let found = server.database.run(move |db, now| {
        books::expire(db, now)?;
        let Page { consents, next } = listing.page(db, scope(&token))?;
        let cards = consents.into_iter().map(|record| Card::of(record, db, &shared));
        Ok(Page { consents: cards.collect::<Result<_, _>>()?, next })
    });
    found.await.map(Json)
}

pub async fn show(server: App, Anyone(token): Anyone, Id(id): Id) -> Handled<Json<Card>> {
    let shared = Arc::clone(&server);
    let found = server.database.run(move |db, now| {
        let Some(record) = books::current(db, id, scope(&token), now)? else { return Ok(None) };
        Ok(Some(Card::of(record, db, &shared)?))
    });
    found.await?.map(Json).ok_or(Refusal::UnknownRequest)
}

pub async fn decide(server: App, Owner(owner): Owner, Id(id): Id, Body(ruling): Body<Ruling>) -> Handled<Json<Card>> {
    let reason = Some(input::reason(ruling.reason.as_deref())?.ok_or(Refusal::BlankReason)?);
    let most = MAX_LIFETIME_SECONDS / 60;
    if ruling.minutes.is_some_and(|minutes| !(1..=most).contains(&minutes)) {
        return Err(Refusal::Malformed(format!("minutes is from 1 to {most}")));
    }
    let shared = Arc::clone(&server);
    let decided = server.database.run(move |db, at| {
        // A token that was revoked while the body arrived must leave no grant behind.
        if !tokens::is_live(db, owner.id)? {
            return Err(Refusal::Unauthenticated);
        }
        let record = records::find(db, id, None)?.ok_or(Refusal::UnknownRequest)?;
        let question = &record.request.question;
        let chosen = ruling.minutes.map(|minutes| TimeDelta::minutes(minutes.into()));
        let decision = match ruling.action {
            _ if question.caller.harness != Some(ruling.harness) => return Err(Refusal::WrongHarness),
            _ if question.caller.session != Some(ruling.session_id) => return Err(Refusal::WrongSession),
            Action::Grant if claims::is_cut_short(question) => return Err(Refusal::CutShort),
            Action::Grant => {
                Decision::Approve { uses: 1, lasts: chosen.unwrap_or(question.lifetime().min(GRANT_LASTS)) }
            }
            Action::Deny => Decision::Deny,
            Action::Cancel => Decision::Cancel,
        };
        let record = books::decide(db, record, decision, Decided { by: owner.identity.name, at, reason })?;
        // The agent's next read joins the queue behind this change, so it cannot come too early.
        shared.holds.wake(id);
        Ok(Card::of(record, db, &shared)?)
    });
    decided.await.map(Json)
}
