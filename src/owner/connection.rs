//! Which server this machine's requests go to, and with what token.

use std::fmt;
use std::net::IpAddr;

use serde::{Deserialize, Serialize};
use ureq::http::Uri;

use crate::consent::RequestId;
use crate::store::{Durability, Fault, Store, Stored};

const RECORD: &str = "private/connection";

/// An address that a token may be sent to: HTTPS, or HTTP that stays on this machine.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct ServerUrl(Uri);

#[derive(Serialize, Deserialize)]
pub struct Connection {
    pub url: ServerUrl,
    pub token: String,
    /// In PEM: the only authorities to trust, in place of the system's.
    pub authorities: Option<String>,
}

impl Connection {
    /// Damaged state is an error: it must never read as "not connected", which would let a phrase approve.
    pub fn stored(store: &Store) -> anyhow::Result<Option<Self>> {
        store.read(RECORD).map_err(|fault| match fault {
            Fault::Damaged(_) => anyhow::anyhow!("{fault}. Run `allowit onboard URL` again, at a terminal"),
            fault => fault.into(),
        })
    }

    pub fn save(&self, store: &Store) -> Stored<()> {
        store.write(RECORD, self, Durability::OnDisk)
    }

    pub fn remove(store: &Store) -> Stored<()> {
        store.remove(RECORD)
    }
}

pub fn is_loopback(address: &Uri) -> bool {
    let host = address.host().unwrap_or_default();
    host.eq_ignore_ascii_case("localhost")
        || host.trim_matches(['[', ']']).parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

impl ServerUrl {
    pub(super) fn uri(&self) -> &Uri {
        &self.0
    }

    /// The request's place in the inbox.
    pub fn link(&self, id: RequestId) -> String {
        format!("{self}/#{id}")
    }
}

impl std::str::FromStr for ServerUrl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const SHAPE: &str = "give a URL such as https://allowit.example.com, with no user name, query or fragment";
        let url = Self(text.trim_end_matches('/').parse().map_err(|_| SHAPE)?);
        match url.0.scheme_str() {
            _ if text.contains(['@', '?', '#']) || url.0.host().is_none_or(str::is_empty) => Err(SHAPE),
            Some("https") => Ok(url),
            Some("http") if is_loopback(&url.0) => Ok(url),
            Some("http") => Err("plain HTTP is accepted only for loopback: use https://"),
            _ => Err(SHAPE),
        }
    }
}

impl fmt::Display for ServerUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.0.to_string().trim_end_matches('/'))
    }
}

impl From<ServerUrl> for String {
    fn from(url: ServerUrl) -> Self {
        url.to_string()
    }
}

impl TryFrom<String> for ServerUrl {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use super::ServerUrl;

    #[test]
    fn plain_http_is_accepted_only_for_loopback() {
        for url in ["http://127.0.0.1:7411", "http://[::1]:7411", "http://localhost", "https://a.example/allowit"] {
            assert_eq!(format!("{url}/").parse::<ServerUrl>().unwrap().to_string(), url);
        }
        let others = "http://a.example http://10.0.0.1 http://127.0.0.1.a.example http://localhost.a.example \
            http://localhost@a.example http://0.0.0.0 ftp://localhost localhost:7411 https://a.example/?x https://";
        for url in others.split(' ') {
            assert!(url.parse::<ServerUrl>().is_err(), "{url}");
        }
    }
}
