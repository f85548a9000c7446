//! A call's path, query and body as checked types, refused in the API's own format.

use std::time::Duration;

use allowit::consent::RequestId;
use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Path, Query, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use serde::de::DeserializeOwned;

use crate::refusal::{Handled, Refusal};

const BODY_TIME: Duration = Duration::from_secs(10);
const MAX_REASON_CHARS: usize = 2000;

pub struct Id(pub RequestId);
pub struct Parameters<T>(pub T);
pub struct Body<T>(pub T);

impl<S: Send + Sync> FromRequestParts<S> for Id {
    type Rejection = Refusal;

    async fn from_request_parts(call: &mut Parts, state: &S) -> Handled<Self> {
        Path::from_request_parts(call, state).await.map(|Path(id)| Self(id)).map_err(|_| Refusal::UnknownRequest)
    }
}

impl<S: Send + Sync, T: DeserializeOwned> FromRequestParts<S> for Parameters<T> {
    type Rejection = Refusal;

    async fn from_request_parts(call: &mut Parts, _: &S) -> Handled<Self> {
        Query::try_from_uri(&call.uri)
            .map(|Query(given)| Self(given))
            .map_err(|why| Refusal::Malformed(why.body_text()))
    }
}

impl<S: Send + Sync, T: DeserializeOwned> FromRequest<S> for Body<T> {
    type Rejection = Refusal;

    async fn from_request(call: Request, state: &S) -> Handled<Self> {
        let bytes = match tokio::time::timeout(BODY_TIME, Bytes::from_request(call, state)).await {
            Err(_) => return Err(Refusal::TooSlow),
            Ok(Err(why)) if why.status() == StatusCode::PAYLOAD_TOO_LARGE => return Err(Refusal::TooLarge),
            Ok(bytes) => bytes.map_err(|why| Refusal::Malformed(why.body_text()))?,
        };
        serde_json::from_slice(&bytes).map(Self).map_err(|why| Refusal::Malformed(why.to_string()))
    }
}

/// A reason as it is kept, or none if nothing in it would show.
pub fn reason(text: Option<&str>) -> Handled<Option<String>> {
    let text = text.unwrap_or_default().trim();
    if text.chars().count() > MAX_REASON_CHARS {
        return Err(Refusal::Malformed(format!("a reason is at most {MAX_REASON_CHARS} characters")));
    }
    let shows = |c: char| !c.is_whitespace() && allowit::text::printable(&c.to_string()) == c.to_string();
    Ok(text.contains(shows).then(|| text.into()))
}
