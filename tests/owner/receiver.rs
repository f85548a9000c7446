//! A webhook's receiver on loopback. It has no script of its own: each post waits until the test answers it.

use std::time::Duration;

use serde_json::Value;
use tiny_http::{Header, Request, Response, Server};

/// The part of the URL that must never be printed.
pub const SECRET: &str = "T0/B0/s3cr3t";

pub struct Receiver(Server);

pub struct Post {
    pub body: Value,
    request: Request,
}

impl Receiver {
    pub fn start() -> Self {
        Self::at("127.0.0.1:0")
    }

    pub fn at(address: &str) -> Self {
        Self(Server::http(address).unwrap())
    }

    pub fn url(&self) -> String {
        format!("http://{}/{SECRET}", self.0.server_addr())
    }

    #[track_caller]
    pub fn next(&self) -> Post {
        let mut request = self.0.recv_timeout(Duration::from_secs(60)).unwrap().expect("something should be posted");
        let is_json = |header: &Header| header.field.equiv("content-type") && header.value == "application/json";
        assert!(request.headers().iter().any(is_json));
        assert_eq!((request.method().as_str(), &request.url()[1..]), ("POST", SECRET));
        Post { body: serde_json::from_reader(request.as_reader()).unwrap(), request }
    }
}

impl Post {
    pub fn answer(self, status: u16) -> Value {
        // The server may have given up on it.
        let _ = self.request.respond(Response::from_string("ok").with_status_code(status));
        self.body
    }
}
