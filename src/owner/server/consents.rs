//! The routes for reading and deciding requests.

use std::collections::BTreeSet;

use allowit::consent::{Decided, Decision, RequestId, View};
use allowit::owner::wire::{Page, Role};
use axum::Json;
use chrono::TimeDelta;
use serde::{Deserialize, Serialize, Serializer};

use crate::access::{Anyone, Owner};
use crate::claims::MAX_LIFETIME_SECONDS;
use crate::input::{self, Body, Id};
use crate::records::{self, Listing, PastDecision, Record};
use crate::refusal::{Handled, Refusal};
use crate::tokens::{Token, TokenId};
use crate::{App, books};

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

#[derive(Serialize)]
struct Consent<'a> {
    #[serde(flatten)]
    view: View<'a>,
    connection: &'a str,
    /// What a grant covers in place of the files, if it is bound to directories.
    directories: BTreeSet<&'a str>,
    decisions: &'a [PastDecision],
}

impl Serialize for Record {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { request, connection, decisions, .. } = self;
        let bound = request.question.targets.iter().filter(|_| request.binds_directories());
        let directories = bound.filter_map(|target| target.within.as_deref()).collect();
        Consent { view: View::of(request), connection, directories, decisions }.serialize(serializer)
    }
}

/// The one connection whose requests a token sees, unless it sees all.
fn scope(token: &Token) -> Option<TokenId> {
    (token.identity.role != Role::Owner).then_some(token.id)
}

pub async fn page(server: &App, token: Token, listing: Listing) -> Handled<Page<Record>> {
    let found = server.database.run(move |db, now| {
        books::expire(db, now)?;
        Ok(records::page(db, &listing, scope(&token))?)
    });
    found.await
}

pub async fn one(server: &App, token: Token, id: RequestId) -> Handled<Record> {
    let found = server.database.run(move |db, now| {
        books::expire(db, now)?;
        Ok(records::find(db, id, scope(&token))?)
    });
    found.await?.ok_or(Refusal::UnknownRequest)
}

pub async fn list(server: App, Anyone(token): Anyone, listing: Listing) -> Handled<Json<Page<Record>>> {
    page(&server, token, listing).await.map(Json)
}

pub async fn show(server: App, Anyone(token): Anyone, Id(id): Id) -> Handled<Json<Record>> {
    one(&server, token, id).await.map(Json)
}

pub async fn decide(server: App, Owner(owner): Owner, Id(id): Id, Body(ruling): Body<Ruling>) -> Handled<Json<Record>> {
    let reason = Some(input::reason(ruling.reason.as_deref())?.ok_or(Refusal::BlankReason)?);
    let most = MAX_LIFETIME_SECONDS / 60;
    if ruling.minutes.is_some_and(|minutes| !(1..=most).contains(&minutes)) {
        return Err(Refusal::Malformed(format!("minutes is from 1 to {most}")));
    }
    let decided = server.database.run(move |db, at| {
        let record = records::find(db, id, None)?.ok_or(Refusal::UnknownRequest)?;
        let question = &record.request.question;
        let chosen = ruling.minutes.map(|minutes| TimeDelta::minutes(minutes.into()));
        let decision = match ruling.action {
            _ if question.caller.harness != Some(ruling.harness) => return Err(Refusal::WrongHarness),
            _ if question.caller.session != Some(ruling.session_id) => return Err(Refusal::WrongSession),
            Action::Grant => {
                Decision::Approve { uses: 1, lasts: chosen.unwrap_or(question.lifetime().min(GRANT_LASTS)) }
            }
            Action::Deny => Decision::Deny,
            Action::Cancel => Decision::Cancel,
        };
        books::decide(db, &record, decision, Decided { by: owner.identity.name, at, reason })
    });
    decided.await.map(Json)
}
