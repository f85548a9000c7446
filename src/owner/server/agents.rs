//! The routes behind a connected machine's ledger.

use allowit::consent::{Answer, Caller, Decided, Decision, Question, Request};
use allowit::owner::wire::{Checked, Ended, Page, Withdrawal};
use axum::Json;

use crate::access::Agent;
use crate::claims::{self, Claim};
use crate::input::{self, Body, Id};
use crate::records::{self, Listing};
use crate::refusal::{Handled, Refusal};
use crate::{App, books, consents};

pub async fn ask(server: App, Agent(agent): Agent, Body(question): Body<Question>) -> Handled<Json<Answer>> {
    let claim = Claim::new(question)?;
    server.database.run(move |db, now| books::ask(db, agent.id, claim, now)).await.map(Json)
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
    Ok(Json(Ended { cancelled }))
}

pub async fn list(server: App, Agent(agent): Agent, listing: Listing) -> Handled<Json<Page<Request>>> {
    let Page { consents, next } = consents::page(&server, agent, listing).await?;
    Ok(Json(Page { consents: consents.into_iter().map(|record| record.request).collect(), next }))
}

pub async fn show(server: App, Agent(agent): Agent, Id(id): Id) -> Handled<Json<Request>> {
    Ok(Json(consents::one(&server, agent, id).await?.request))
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
        books::decide(db, &record, Decision::Cancel, Decided { by: agent.identity.name, at, reason })
    });
    Ok(Json(cancelled.await?.request))
}
