//! The table of routes, and the headers that every answer carries.

use std::sync::Arc;

use allowit::owner::wire::{API, Identity, MAX_BODY_BYTES};
use axum::extract::DefaultBodyLimit;
use axum::http::{HeaderName, HeaderValue, header};
use axum::response::Response;
use axum::routing::{MethodRouter, get, post};
use axum::{Json, Router, middleware};

use crate::access::Anyone;
use crate::refusal::{Handled, Refusal};
use crate::{App, Server, agents, consents, inbox};

const OPENAPI: &str = include_str!("openapi.json");
const CONTENT_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";
const HEADERS: [(HeaderName, &str); 4] = [
    (header::CONTENT_SECURITY_POLICY, CONTENT_POLICY),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
];

fn api() -> Vec<(String, MethodRouter<Arc<Server>>)> {
    let routes = [
        ("whoami", get(whoami)),
        ("consents", get(consents::list)),
        ("consents/{id}", get(consents::show)),
        ("consents/{id}/decision", post(consents::decide)),
        ("agent/ask", post(agents::ask)),
        ("agent/check", post(agents::check)),
        ("agent/end", post(agents::end)),
        ("agent/requests", get(agents::list)),
        ("agent/requests/{id}", get(agents::show)),
        ("agent/requests/{id}/cancel", post(agents::cancel)),
        ("sign-in", post(inbox::sign_in)),
        ("sign-out", post(inbox::sign_out)),
    ];
    let versioned = routes.into_iter().map(|(path, route)| (format!("{API}/{path}"), route));
    versioned.chain([("/healthz".into(), get(health))]).collect()
}

pub fn router(server: Arc<Server>) -> Router {
    let files = inbox::FILES.into_iter().chain([("/openapi.json", "application/json", OPENAPI)]);
    let files = files.map(|(path, kind, text)| (path.into(), get(([(header::CONTENT_TYPE, kind)], text))));
    let routes = api().into_iter().chain(files).fold(Router::new(), |all, (path, route)| all.route(&path, route));
    routes
        .fallback(async || Refusal::UnknownRoute)
        .method_not_allowed_fallback(async || Refusal::WrongMethod)
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(middleware::map_response(harden))
        .with_state(server)
}

async fn harden(mut answer: Response) -> Response {
    answer.headers_mut().extend(HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value))));
    answer
}

async fn whoami(Anyone(token): Anyone) -> Json<Identity> {
    Json(token.identity)
}

async fn health(server: App) -> Handled<Json<serde_json::Value>> {
    server.doorman.probe().map(|()| Json(serde_json::json!({"ok": true})))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    #[test]
    fn the_openapi_file_has_exactly_the_routes_that_are_served() {
        let file: serde_json::Value = serde_json::from_str(super::OPENAPI).unwrap();
        let described: BTreeSet<_> = file["paths"].as_object().unwrap().keys().cloned().collect();
        assert_eq!(described, super::api().into_iter().map(|(path, _)| path).collect());
    }
}
