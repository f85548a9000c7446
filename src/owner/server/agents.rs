//! The routes behind a connected machine's ledger.

use std::time::Duration;

use allowit::consent::{Answer, Caller, Decided, Decision, Question, Request, Status};
use allowit::owner::wire::{Checked, Ended, Page, Withdrawal};
use axum::Json;
use serde::Deserialize;
use tokio::time::Instant;

use crate::access::Agent;
use crate::claims::{self, Claim};
use crate::input::{self, Body, Id, Parameters};
use crate::listing::Listing;
use crate::refusal::{Handled, Refusal};
use crate::{App, books, records};

const LONGEST_WAIT: Duration = Duration::from_secs(30);

#[derive(Deserialize)]
pub struct Patience {
    /// In milliseconds.
    #[serde(default)]
    wait: u64,
}

pub async fn ask(server: App, Agent(agent): Agent, Body(question): Body<Question>) -> Handled<Json<Answer>> {
    let claim = Claim::new(question)?;
    let answer = server.database.run(move |db, now| books::ask(db, agent.id, claim, now)).await?;
    if let Answer::Paused(pause) = &answer {
        if pause.request.held_until.is_some() {
            server.holds.saw(pause.request.id);
        }
        if let Some(webhook) = server.webhook.as_ref().filter(|_| pause.is_new) {
            webhook.announce(&pause.request);
        }
    }
    Ok(Json(answer))
}

pub async fn check(server: App, Agent(agent): Agent, Body(question): Body<Question>) -> Handled<Json<Checked>> {
    let claim = Claim::new(question)?;
    let approved = server.database.run(move |db, now| Ok(books::is_approved(db, agent.id, claim, now)?)).await?;
    Ok(Json(Checked { approved }))
}

pub async fn end(server: App, Agent(agent): Agent, Body(caller): Body<Caller>) -> Handled<Json<Ended>> {
    let session = caller.session_key().ok_or_else(|| Refusal::Malformed("give a harness and a session".into()))?;
    let key = claims::book_key(&session);
    let cancelled = server.database.run(move |db, now| Ok(books::end(db, agent.id, &key, now)?)).await?;
    for request in &cancelled {
        server.holds.wake(request.id);
    }
    Ok(Json(Ended { cancelled: cancelled.len() }))
}

pub async fn list(
    server: App,
    Agent(agent): Agent,
    Parameters(listing): Parameters<Listing>,
) -> Handled<Json<Page<Request>>> {
    let found = server.database.run(move |db, now| {
        books::expire(db, now)?;
        Ok(listing.page(db, Some(agent.id))?)
    });
    let Page { consents, next } = found.await?;
    let consents = consents.into_iter().map(|record| server.holds.as_it_stands(record.request)).collect();
    Ok(Json(Page { consents, next }))
}

/// With `wait`, the answer is kept back while the request is pending.
pub async fn show(
    server: App,
    Agent(agent): Agent,
    Id(id): Id,
    Parameters(Patience { wait }): Parameters<Patience>,
) -> Handled<Json<Request>> {
    let read = async || {
        let found = server.database.run(move |db, now| Ok(books::current(db, id, Some(agent.id), now)?)).await?;
        found.map(|record| Json(server.holds.as_it_stands(record.request))).ok_or(Refusal::UnknownRequest)
    };
    // Read before joining, so that no other connection can pass for the request's agent.
    let request = read().await?;
    let is_awaited = wait > 0 && request.status == Status::Pending;
    let Some(mut waiting) = is_awaited.then(|| server.holds.join(id)).flatten() else { return Ok(request) };
    let deadline = Instant::now() + Duration::from_millis(wait).min(LONGEST_WAIT);
    loop {
        let request = read().await?;
        if request.status != Status::Pending || !waiting.is_woken(deadline).await {
            return Ok(request);
        }
    }
}

pub async fn cancel(
    server: App,
    Agent(agent): Agent,
    Id(id): Id,
    Body(why): Body<Withdrawal>,
) -> Handled<Json<Request>> {
    let reason = input::reason(why.reason.as_deref())?;
    let cancelled = server.database.run(move |db, at| {
        let record = records::find(db, id, Some(agent.id))?.ok_or(Refusal::UnknownRequest)?;
        books::decide(db, record, Decision::Cancel, Decided { by: agent.identity.name, at, reason })
    });
    let record = cancelled.await?;
    server.holds.wake(id);
    Ok(Json(record.request))
}
