//! One exchange with the server: bounded in time and size, and believed only if it has the expected shape.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;
use ureq::http::{Method, Request, StatusCode, Uri, header};
use ureq::tls::{Certificate, PemItem, RootCerts, TlsConfig};

use super::Connection;
use super::connection::is_loopback;
use super::wire::{API, Identity, MAX_BODY_BYTES, Problem};
use crate::consent::Away;

/// With the three seconds that git may take, this stays inside the hook's own deadline.
const PATIENCE: Duration = Duration::from_secs(3);
const MAX_ANSWER_BYTES: u64 = 8 * MAX_BODY_BYTES as u64;

/// A few exchanges that share one deadline.
pub(super) struct Client<'a> {
    connection: &'a Connection,
    agent: ureq::Agent,
    deadline: Instant,
}

impl Connection {
    /// Asks the server whose token this is.
    pub fn identity(&self) -> anyhow::Result<Identity> {
        self.client()?.get("whoami")
    }

    pub(super) fn client(&self) -> anyhow::Result<Client<'_>> {
        let deadline = Instant::now() + PATIENCE;
        let agent = agent(self.url.uri(), self.authorities.as_deref());
        let agent = agent.with_context(|| format!("cannot check {} (see `--ca-file`)", self.url))?;
        Ok(Client { connection: self, agent, deadline })
    }
}

/// For talking to `address`. It follows no redirect, and trusts `authorities`, in PEM, or else the system's.
pub fn agent(address: &Uri, authorities: Option<&str>) -> anyhow::Result<ureq::Agent> {
    use_built_in_resolvers();
    let mut config = ureq::Agent::config_builder()
        .http_status_as_error(false)
        .max_redirects(0)
        .user_agent(concat!("allowit/", env!("CARGO_PKG_VERSION")));
    if is_loopback(address) {
        config = config.proxy(None);
    }
    if address.scheme_str() == Some("https") {
        #[expect(deprecated, reason = "aws-lc adds post-quantum key exchange, and a large C library to every call")]
        let provider = rustls::crypto::ring::default_provider();
        let tls = TlsConfig::builder()
            .unversioned_rustls_crypto_provider(Arc::new(provider))
            .root_certs(RootCerts::Specific(roots(authorities)?.into()));
        config = config.tls_config(tls.build());
    }
    Ok(config.build().into())
}

fn roots(authorities: Option<&str>) -> anyhow::Result<Vec<Certificate<'static>>> {
    let roots: Vec<_> = match authorities {
        Some(pem) => ureq::tls::parse_pem(pem.as_bytes())
            .filter_map(|item| if let Ok(PemItem::Certificate(root)) = item { Some(root) } else { None })
            .collect(),
        None => {
            let found = rustls_native_certs::load_native_certs().certs;
            found.iter().map(|root| Certificate::from_der(root).to_owned()).collect()
        }
    };
    ensure!(!roots.is_empty(), "found no certificate authority");
    Ok(roots)
}

impl Client<'_> {
    /// For an answer that the server is asked to keep back for this long.
    pub fn waiting(self, time: Duration) -> Self {
        Self { deadline: self.deadline + time, ..self }
    }

    pub fn get<T: DeserializeOwned>(&self, path: &str) -> anyhow::Result<T> {
        self.send(Method::GET, path, Vec::new())
    }

    pub fn post<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> anyhow::Result<T> {
        let body = serde_json::to_vec(body)?;
        ensure!(
            body.len() <= MAX_BODY_BYTES,
            "it is too long, or has too many targets, to put to an owner: split it up"
        );
        self.send(Method::POST, path, body)
    }

    fn send<T: DeserializeOwned>(&self, method: Method, path: &str, body: Vec<u8>) -> anyhow::Result<T> {
        let server = format!("the owner's server at {}", self.connection.url);
        let (status, answer) = self.exchange(method, path, body).map_err(|error| match error {
            ureq::Error::Timeout(_) => Away(format!("{server} did not answer within {} seconds", PATIENCE.as_secs())),
            ureq::Error::Io(error) => Away(format!("{server} cannot be reached: {error}")),
            error => Away(format!("{server} cannot be used: {error}")),
        })?;
        if status == StatusCode::OK
            && let Ok(answer) = serde_json::from_slice(&answer)
        {
            return Ok(answer);
        }
        match serde_json::from_slice::<Problem>(&answer) {
            Ok(problem) if status.is_server_error() || problem.error == Problem::TOO_FAST => {
                bail!(Away(format!("{server} said no: {problem}")))
            }
            Ok(problem) => Err(problem).context(format!("{server} said no")),
            Err(_) => bail!(Away(format!("{server} gave an answer that is not allowit's (HTTP {status})"))),
        }
    }

    fn exchange(&self, method: Method, path: &str, body: Vec<u8>) -> Result<(StatusCode, Vec<u8>), ureq::Error> {
        let request = Request::builder()
            .method(method)
            .uri(format!("{}{API}/{path}", self.connection.url))
            .header(header::AUTHORIZATION, format!("Bearer {}", self.connection.token))
            .header(header::CONTENT_TYPE, "application/json")
            .body(body)?;
        let left = self.deadline.saturating_duration_since(Instant::now());
        let mut answer = self.agent.run(self.agent.configure_request(request).timeout_global(Some(left)).build())?;
        Ok((answer.status(), answer.body_mut().with_config().limit(MAX_ANSWER_BYTES).read_to_vec()?))
    }
}

/// A static glibc has `/etc/hosts` and DNS built in. For any other source in `nsswitch.conf` it would load a module
/// made for the system's own glibc, which can crash it.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "no safe interface chooses glibc's sources of host names")]
fn use_built_in_resolvers() {
    unsafe extern "C" {
        fn __nss_configure_lookup(database: *const libc::c_char, sources: *const libc::c_char) -> libc::c_int;
    }
    static ONCE: std::sync::Once = std::sync::Once::new();
    // SAFETY: both strings are static and end in NUL, and this runs once, before the first lookup.
    ONCE.call_once(|| unsafe {
        let has_no_loader = libc::getauxval(libc::AT_BASE) == 0;
        if has_no_loader {
            __nss_configure_lookup(c"hosts".as_ptr(), c"files dns".as_ptr());
        }
    });
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn use_built_in_resolvers() {}
