//! Telling a chat of each new request, in a form that a Slack incoming webhook takes.
//!
//! Whoever has the URL can post there, so it is never printed: no error that could hold it leaves this file.

use std::sync::Arc;
use std::time::Duration;

use allowit::consent::{Announcement, Request, RequestId};
use allowit::owner::{self, ServerUrl};
use anyhow::{Context, ensure};
use serde::Serialize;
use tokio::sync::Semaphore;
use ureq::http::{StatusCode, Uri, header};

const VARIABLE: &str = "ALLOWIT_WEBHOOK";
const PATIENCE: Duration = Duration::from_secs(10);
const RETRY_AFTER_SECONDS: [u64; 4] = [1, 4, 15, 60];
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(300);
const MAX_UNSENT: usize = 1000;
const MAX_AT_ONCE: usize = 4;

#[derive(clap::Args)]
pub struct Options {
    /// Post each new request here, as to a Slack incoming webhook. ALLOWIT_WEBHOOK keeps it out of `ps`
    #[arg(long, value_name = "URL")]
    webhook: Option<String>,
    /// The address at which owners open the inbox, for the webhook's links
    #[arg(long, value_name = "URL")]
    public_url: Option<ServerUrl>,
    /// Also post the command, with its secrets masked
    #[arg(long)]
    webhook_details: bool,
}

pub struct Webhook {
    url: Uri,
    agent: ureq::Agent,
    inbox: ServerUrl,
    sends_command: bool,
    unsent: Arc<Semaphore>,
    turns: Semaphore,
}

#[derive(Serialize)]
struct Message {
    text: String,
    request: Announcement,
}

struct Failure {
    why: String,
    /// The least time to leave before another try, if one is worth making.
    retry_after: Option<Duration>,
}

impl Webhook {
    pub fn configured(options: &Options) -> anyhow::Result<Option<Arc<Self>>> {
        let variable = std::env::var_os(VARIABLE).filter(|url| !url.is_empty());
        let Some(url) = options.webhook.clone().or(variable.map(|url| url.to_string_lossy().into())) else {
            ensure!(!options.webhook_details, "--webhook-details needs --webhook or {VARIABLE}");
            return Ok(None);
        };
        let is_safe = |url: &Uri| match url.scheme_str() {
            Some("http") => owner::is_loopback(url),
            scheme => scheme == Some("https"),
        };
        let url = url.trim().parse().ok().filter(is_safe);
        let url = url.context("the webhook must be an https:// URL, or an http:// one on loopback")?;
        Ok(Some(Arc::new(Self {
            inbox: options.public_url.clone().context("a webhook needs --public-url, to link to the inbox")?,
            agent: owner::agent(&url, None).context("cannot check the webhook's certificate")?,
            url,
            sends_command: options.webhook_details,
            unsent: Arc::new(Semaphore::new(MAX_UNSENT)),
            turns: Semaphore::new(MAX_AT_ONCE),
        })))
    }

    /// Returns at once.
    pub fn announce(self: &Arc<Self>, request: &Request) {
        let Ok(place) = Arc::clone(&self.unsent).try_acquire_owned() else {
            return give_up(request.id, "too many are waiting to be sent");
        };
        let mut announcement = Announcement::of(request, Some(self.inbox.link(request.id)));
        if self.sends_command {
            announcement = announcement.with_command(request);
        }
        let (webhook, message) = (Arc::clone(self), Message { text: announcement.line(), request: announcement });
        tokio::spawn(async move { drop((webhook.deliver(Arc::new(message)).await, place)) });
    }

    async fn deliver(self: Arc<Self>, message: Arc<Message>) {
        let mut pauses = RETRY_AFTER_SECONDS.map(Duration::from_secs).into_iter();
        loop {
            let turn = self.turns.acquire().await;
            let (webhook, sent) = (Arc::clone(&self), Arc::clone(&message));
            let Ok(Err(failure)) = tokio::task::spawn_blocking(move || webhook.post(&sent)).await else { return };
            drop(turn);
            let Some((asked, ours)) = failure.retry_after.zip(pauses.next()) else {
                return give_up(message.request.id, &failure.why);
            };
            crate::log(format_args!(
                "The webhook will be tried again for request {}: {}",
                message.request.id, failure.why
            ));
            tokio::time::sleep(asked.min(LONGEST_RETRY_AFTER).max(ours)).await;
        }
    }

    fn post(&self, message: &Message) -> Result<(), Failure> {
        let request = self.agent.post(&self.url).config().timeout_global(Some(PATIENCE)).build();
        let sent = request.content_type("application/json").send(serde_json::json!(message).to_string());
        let answer = sent.map_err(|error| Failure { why: describe(&error), retry_after: Some(Duration::ZERO) })?;
        let status = answer.status();
        if status.is_success() {
            return Ok(());
        }
        let may_pass =
            status.is_server_error() || matches!(status, StatusCode::TOO_MANY_REQUESTS | StatusCode::REQUEST_TIMEOUT);
        let asked = answer.headers().get(header::RETRY_AFTER).and_then(|seconds| seconds.to_str().ok()?.parse().ok());
        let retry_after = may_pass.then(|| Duration::from_secs(asked.unwrap_or(0)));
        Err(Failure { why: format!("it answered {status}"), retry_after })
    }
}

fn describe(error: &ureq::Error) -> String {
    match error {
        ureq::Error::Timeout(_) => format!("it did not answer within {} seconds", PATIENCE.as_secs()),
        ureq::Error::Io(error) if error.kind() == std::io::ErrorKind::InvalidData => "TLS failed".into(),
        ureq::Error::Io(error) => format!("it cannot be reached ({})", error.kind()),
        _ => "it cannot be reached, or does not speak HTTP".into(),
    }
}

fn give_up(id: RequestId, why: &str) {
    crate::log(format_args!("The webhook was not told of request {id}: {why}"));
}
