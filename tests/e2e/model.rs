//! A model server on loopback. It has no script of its own: each request waits until the test answers it.

use std::sync::{Arc, mpsc};
use std::thread;

use serde_json::Value;
use tiny_http::{Header, Request, Response, Server};

use crate::PATIENCE;
use crate::wire::{self, Reply, Wire};

pub struct Model {
    pub url: String,
    server: Arc<Server>,
    turns: mpsc::Receiver<Turn>,
}

impl Model {
    pub fn start() -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let (sender, turns) = mpsc::channel();
        let listener = Arc::clone(&server);
        thread::spawn(move || {
            for turn in listener.incoming_requests().filter_map(Turn::read) {
                if wire::is_conversation(&turn.body) {
                    let _ = sender.send(turn);
                } else {
                    turn.answer(&Reply::Text("Reports".into()));
                }
            }
        });
        Self { url: format!("http://{}", server.server_addr()), server, turns }
    }

    #[track_caller]
    pub fn next_turn(&self) -> Turn {
        self.turns.recv_timeout(PATIENCE).expect("the harness should have called the model")
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

/// A request that is waiting for the model's reply.
pub struct Turn {
    pub body: Value,
    wire: Wire,
    request: Request,
}

impl Turn {
    /// Anything but a request for a completion is answered with a 404.
    fn read(mut request: Request) -> Option<Self> {
        match (Wire::at(request.url()), serde_json::from_reader(request.as_reader())) {
            (Some(wire), Ok(body)) => Some(Self { body, wire, request }),
            _ => {
                let _ = request.respond(Response::empty(404));
                None
            }
        }
    }

    pub fn header(&self, name: &'static str) -> Option<&str> {
        self.request.headers().iter().find(|header| header.field.equiv(name)).map(|header| header.value.as_str())
    }

    /// All the text that the model has been given since it last spoke.
    pub fn news(&self) -> String {
        self.wire.news(&self.body)
    }

    pub fn answer(self, reply: &Reply) {
        let content_type = Header::from_bytes("content-type", "text/event-stream").unwrap();
        // A harness may have hung up on a side request. If it needed the reply, the test's next wait says so.
        let _ = self.request.respond(Response::from_string(self.wire.stream(reply)).with_header(content_type));
    }
}
