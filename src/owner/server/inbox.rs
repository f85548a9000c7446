//! The owners' page: its files, and signing in to it. For the rest it uses the same API as any other client.

use axum::Json;
use axum::http::{HeaderMap, HeaderName, StatusCode, header};
use axum::response::IntoResponse;
use serde::Serialize;

use crate::App;
use crate::access::{self, COOKIE, Owner};
use crate::refusal::{Handled, Refusal};
use crate::tokens::{SIGN_IN_LASTS, SignIn};

/// Path, media type and content.
pub const FILES: [(&str, &str, &str); 7] = [
    ("/", "text/html; charset=utf-8", include_str!("inbox/index.html")),
    ("/inbox.css", "text/css; charset=utf-8", include_str!("inbox/inbox.css")),
    ("/inbox.js", "text/javascript; charset=utf-8", include_str!("inbox/inbox.js")),
    ("/api.js", "text/javascript; charset=utf-8", include_str!("inbox/api.js")),
    ("/list.js", "text/javascript; charset=utf-8", include_str!("inbox/list.js")),
    ("/card.js", "text/javascript; charset=utf-8", include_str!("inbox/card.js")),
    ("/icon.svg", "image/svg+xml", include_str!("inbox/icon.svg")),
];

#[derive(Serialize)]
struct SignedIn {
    csrf: String,
}

/// Needs the token itself, so that a sign-in cannot prolong itself and another site cannot start one.
pub async fn sign_in(server: App, Owner(owner): Owner, headers: HeaderMap) -> Handled<impl IntoResponse> {
    access::bearer(&headers).ok_or(Refusal::Unauthenticated)?;
    let SignIn { cookie, csrf } = server.database.run(move |db, now| Ok(SignIn::start(db, owner.id, now)?)).await?;
    Ok((set_cookie(&cookie, SIGN_IN_LASTS.num_seconds(), &headers), Json(SignedIn { csrf })))
}

pub async fn sign_out(server: App, _: Owner, headers: HeaderMap) -> Handled<impl IntoResponse> {
    let sign_in = access::sign_in(&headers).ok_or(Refusal::Unauthenticated)?;
    server.database.run(move |db, _| Ok(sign_in.end(db)?)).await?;
    Ok((StatusCode::NO_CONTENT, set_cookie("", 0, &headers)))
}

/// With no `Path`, the cookie goes only to the API, wherever a proxy has mounted that.
fn set_cookie(value: &str, seconds: i64, call: &HeaderMap) -> [(HeaderName, String); 1] {
    let is_https = call.get(header::ORIGIN).is_some_and(|origin| origin.as_bytes().starts_with(b"https://"));
    let secure = if is_https { "; Secure" } else { "" };
    [(header::SET_COOKIE, format!("{COOKIE}={value}; Max-Age={seconds}; HttpOnly; SameSite=Strict{secure}"))]
}
