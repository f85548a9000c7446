//! The hook as it is linked for users, reaching the server by a host name through a proxy that adds TLS.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use rustls::pki_types::PrivateKeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use crate::server::Server;
use crate::world::{ASK, BINARY, Reply, World};

/// Starts a proxy with a certificate for `name` from a new authority. Gives its URL, and that authority in PEM.
fn proxy(server: &Server, name: &str) -> (String, String) {
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let certificate = CertificateParams::new([name.into()]).unwrap().signed_by(&key, &authority).unwrap();
    let key = PrivateKeyDer::try_from(key.serialize_der()).unwrap();
    #[expect(deprecated, reason = "it picks ring, as the client does")]
    let config = Arc::new(
        ServerConfig::builder().with_no_client_auth().with_single_cert(vec![certificate.into()], key).unwrap(),
    );

    let (socket, behind) = (TcpListener::bind("127.0.0.1:0").unwrap(), server.url.replace("http://", ""));
    let url = format!("https://localhost:{}", socket.local_addr().unwrap().port());
    thread::spawn(move || {
        for stream in socket.incoming().flatten() {
            let _ = relay(StreamOwned::new(ServerConnection::new(Arc::clone(&config)).unwrap(), stream), &behind);
        }
    });
    (url, authority.pem())
}

/// Passes one call on, and its answer back.
fn relay(client: impl Read + Write, behind: &str) -> io::Result<()> {
    let mut client = BufReader::new(client);
    let head: Vec<_> = client.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut server = TcpStream::connect(behind)?;
    write!(server, "{}\r\nconnection: close\r\n\r\n", head.join("\r\n"))?;
    io::copy(&mut client.by_ref().take(length.unwrap_or(0)), &mut server)?;
    io::copy(&mut server, client.get_mut())?;
    client.get_mut().flush()
}

fn trusting(world: &World, arguments: &[&str], input: &str) -> Reply {
    Reply::of(world.command(BINARY).args(arguments).env("SSL_CERT_FILE", "ca.pem"), input)
}

#[test]
fn a_private_authority_is_trusted_only_while_ssl_cert_file_names_it() {
    let (server, world) = (Server::start(&[]), World::guarded());
    let (url, authority) = proxy(&server, "localhost");
    world.write("ca.pem", &authority);
    trusting(&world, &["onboard", &url], &server.token("agent", "runner")).exits(0);
    let ask = || trusting(&world, &["hook", "claude-code"], &world.ask_payload());
    ask().says(&format!("{url}/#"));
    let owner = server.client("owner", "on-call");
    owner.decide(owner.listed("")[0]["id"].as_str().unwrap(), "grant").ok();
    world.stops(ASK, "certificate");
    assert_eq!(ask().stdout, "");
}

#[test]
fn an_authority_given_at_onboarding_is_kept_and_no_variable_overrides_it() {
    let (server, world) = (Server::start(&[]), World::guarded());
    let ((url, authority), (_, another)) = (proxy(&server, "localhost"), proxy(&server, "localhost"));
    let token = server.token("agent", "runner");
    world.write("ca.pem", &authority);
    world.write("another.pem", &another);
    trusting(&world, &["onboard", &url, "--ca-file", "another.pem"], &token).exits(2).says("certificate");
    world.onboard(&[&url, "--ca-file", "ca.pem"], &token).exits(0).says("Connected");
    world.write("ca.pem", "");
    world.stops(ASK, &format!("{url}/#"));
}

#[test]
fn a_certificate_for_another_name_is_refused() {
    let (server, world) = (Server::start(&[]), World::guarded());
    let (url, authority) = proxy(&server, "another.example");
    world.write("ca.pem", &authority);
    world.onboard(&[&url, "--ca-file", "ca.pem"], &server.token("agent", "runner")).exits(2).says("not valid for name");
}
