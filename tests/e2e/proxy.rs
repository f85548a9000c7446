//! Caddy in front of the server, as the docs set it up, with a certificate from its own authority.

use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Stdio};

use crate::scratch::Scratch;
use crate::terminal::eventually;

pub struct Proxy {
    pub url: String,
    port: u16,
    caddy: Option<Child>,
    scratch: Scratch,
}

impl Proxy {
    /// The server has to be told this address before there is anything to put behind it.
    pub fn planned() -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        Self { url: format!("https://localhost:{port}"), port, caddy: None, scratch: Scratch::new() }
    }

    pub fn start(&mut self, behind: &str) {
        let options = "admin off\nskip_install_trust\nauto_https disable_redirects";
        self.scratch
            .write("app/Caddyfile", format!("{{\n{options}\n}}\n{} {{\nreverse_proxy {behind}\n}}\n", self.url));
        self.caddy = Some(self.scratch.command("caddy").arg("run").stderr(Stdio::null()).spawn().unwrap());
        let certificate = self.data().join("certificates/local/localhost/localhost.json");
        assert!(eventually(|| certificate.exists() && TcpStream::connect(("127.0.0.1", self.port)).is_ok()));
    }

    pub fn authority(&self) -> PathBuf {
        self.data().join("pki/authorities/local/root.crt")
    }

    fn data(&self) -> PathBuf {
        self.scratch.home.join(".local/share/caddy")
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        if let Some(caddy) = &mut self.caddy {
            let _ = caddy.kill();
            let _ = caddy.wait();
        }
    }
}
