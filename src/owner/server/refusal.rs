//! Every way in which the API says no.

use allowit::consent::{NotOpen, Status};
use allowit::owner::wire::{Problem, Role};
use axum::Json;
use axum::http::{StatusCode, header};
use axum::response::{AppendHeaders, IntoResponse, Response};

pub type Handled<T> = Result<T, Refusal>;

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("{0}")]
    Malformed(String),
    #[error("the token is missing, unknown or revoked")]
    Unauthenticated,
    #[error("only an {} token may do this", if *.0 == Role::Owner { "owner" } else { "agent" })]
    Needs(Role),
    #[error("there is no such request")]
    UnknownRequest,
    #[error("there is no such route")]
    UnknownRoute,
    #[error("this route takes another method")]
    WrongMethod,
    #[error("the body took too long to arrive")]
    TooSlow,
    #[error("sessionId is not the id under which the server stored this request's session")]
    WrongSession,
    #[error("the request is already {}", inbox_name(*.0))]
    Already(Status),
    #[error("the request came from another harness")]
    WrongHarness,
    #[error("the body is too large")]
    TooLarge,
    #[error("the end of this command was not sent, so it cannot be granted: upgrade allowit on that machine")]
    CutShort,
    #[error("the reason must not be blank")]
    BlankReason,
    #[error("too many calls: try again in a second")]
    TooFast,
    #[error("too many requests are open, for this session or for this token: have some decided, or let them expire")]
    TooManyOpen,
    #[error("the server failed, and its log says why")]
    Failed(#[from] anyhow::Error),
}

/// The word on a card's badge.
fn inbox_name(status: Status) -> &'static str {
    match status {
        Status::Approved => "granted",
        Status::Spent => "used",
        status => status.name(),
    }
}

impl Refusal {
    fn code(&self) -> (StatusCode, &'static str) {
        match self {
            Self::Malformed(_) => (StatusCode::BAD_REQUEST, "malformed"),
            Self::Unauthenticated => (StatusCode::UNAUTHORIZED, "unauthenticated"),
            Self::Needs(_) => (StatusCode::FORBIDDEN, "wrong_role"),
            Self::UnknownRequest => (StatusCode::NOT_FOUND, Problem::UNKNOWN_REQUEST),
            Self::UnknownRoute => (StatusCode::NOT_FOUND, "unknown_route"),
            Self::WrongMethod => (StatusCode::METHOD_NOT_ALLOWED, "wrong_method"),
            Self::TooSlow => (StatusCode::REQUEST_TIMEOUT, "too_slow"),
            Self::WrongSession => (StatusCode::CONFLICT, "wrong_session"),
            Self::Already(_) => (StatusCode::GONE, "not_open"),
            Self::WrongHarness => (StatusCode::PRECONDITION_FAILED, "wrong_harness"),
            Self::TooLarge => (StatusCode::PAYLOAD_TOO_LARGE, "too_large"),
            Self::BlankReason => (StatusCode::UNPROCESSABLE_ENTITY, "blank_reason"),
            Self::CutShort => (StatusCode::UNPROCESSABLE_ENTITY, "cut_short"),
            Self::TooFast => (StatusCode::TOO_MANY_REQUESTS, Problem::TOO_FAST),
            Self::TooManyOpen => (StatusCode::TOO_MANY_REQUESTS, "too_many_open"),
            Self::Failed(_) => (StatusCode::INTERNAL_SERVER_ERROR, "failed"),
        }
    }
}

impl From<rusqlite::Error> for Refusal {
    fn from(error: rusqlite::Error) -> Self {
        Self::Failed(error.into())
    }
}

impl From<NotOpen> for Refusal {
    fn from(why: NotOpen) -> Self {
        match why {
            NotOpen::Unknown => Self::UnknownRequest,
            NotOpen::Already(status) => Self::Already(status),
        }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        if let Self::Failed(error) = &self {
            crate::log(format_args!("A call failed: {error:#}"));
        }
        let hint = match self {
            Self::Unauthenticated => Some((header::WWW_AUTHENTICATE, "Bearer")),
            Self::TooFast => Some((header::RETRY_AFTER, "1")),
            _ => None,
        };
        let (status, error) = self.code();
        (status, AppendHeaders(hint), Json(Problem { error: error.into(), message: self.to_string() })).into_response()
    }
}
