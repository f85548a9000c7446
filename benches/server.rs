//! File-decide-spend cycles against the real server on loopback: `cargo bench --features server --bench server`.
//!
//! It fills the database through the API and then measures. It fails if the server misses its targets.

#![allow(clippy::unwrap_used)]

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/owner/server.rs"]
mod server;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::ops::Range;
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{fs, thread};

use server::{Client, Server, held_question, question};

const CONNECTIONS: usize = 100;
const STORED: usize = 100_000;
const MEASURED: usize = 50_000;
const HELD: usize = 500;
const CYCLES_PER_SESSION: usize = 5;
const LEAST_CYCLES_A_SECOND: f64 = 5000.0;
const MOST_MEGABYTES: f64 = 100.0;

/// One open connection. The tests' client would take about as much of the machine as the server does.
struct Line {
    socket: BufReader<TcpStream>,
    answer: String,
}

impl Line {
    fn to(server: &Server) -> Self {
        let socket = TcpStream::connect(server.url.trim_start_matches("http://")).unwrap();
        Self { socket: BufReader::new(socket), answer: String::new() }
    }

    fn post(&mut self, token: &str, path: &str, body: &str) -> &str {
        let (head, length) = (format!("POST /api/v1/{path} HTTP/1.1\r\nhost: localhost"), body.len());
        let call = format!("{head}\r\nauthorization: Bearer {token}\r\ncontent-length: {length}\r\n\r\n{body}");
        self.socket.get_mut().write_all(call.as_bytes()).unwrap();
        self.answer.clear();
        while !self.answer.ends_with("\r\n\r\n") {
            assert!(self.socket.read_line(&mut self.answer).unwrap() > 0, "the server hung up");
        }
        assert!(self.answer.starts_with("HTTP/1.1 200"), "{}", self.answer);
        let length = between(&self.answer, "content-length: ", '\r').parse().unwrap();
        self.answer.clear();
        (&mut self.socket).take(length).read_to_string(&mut self.answer).unwrap();
        &self.answer
    }

    /// Files, grants and spends one request.
    fn cycle(&mut self, agent: &str, owner: &str, question: &str) {
        let paused = self.post(agent, "agent/ask", question);
        let [id, session] = [r#""id":""#, r#""session":""#].map(|key| between(paused, key, '"').to_owned());
        let grant = format!(r#"{{"harness":"codex","sessionId":"{session}","action":"grant","reason":"Checked"}}"#);
        self.post(owner, &format!("consents/{id}/decision"), &grant);
        let passed = format!(r#"{{"Pass":{{"request":"{id}","is_redelivery":false}}}}"#);
        assert_eq!(self.post(agent, "agent/ask", question), passed);
    }
}

fn between<'a>(text: &'a str, start: &str, end: char) -> &'a str {
    text.split_once(start).and_then(|(_, rest)| rest.split_once(end)).unwrap().0
}

/// Runs the numbered cycles from every agent at once. Gives how long each took, sorted, and how long all did.
fn drive(server: &Server, agents: &[String], owner: &str, cycles: Range<usize>) -> (Vec<Duration>, Duration) {
    let ask = |number: usize| {
        let files = [1, 2, 3].map(|quarter| format!("reports/{number}/q{quarter}.csv"));
        question(&(number / CYCLES_PER_SESSION).to_string(), &files.each_ref().map(String::as_str)).to_string()
    };
    let questions: Vec<_> = cycles.map(ask).collect();
    let sessions = Mutex::new(questions.chunks(CYCLES_PER_SESSION));
    let work = |agent: &str| {
        let mut line = Line::to(server);
        let timed = std::iter::from_fn(|| sessions.lock().unwrap().next()).flatten().map(|question| {
            let start = Instant::now();
            line.cycle(agent, owner, question);
            start.elapsed()
        });
        timed.collect::<Vec<_>>()
    };
    let start = Instant::now();
    let mut times: Vec<_> = thread::scope(|scope| {
        let workers: Vec<_> = agents.iter().map(|agent| scope.spawn(|| work(agent))).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    });
    let whole = start.elapsed();
    times.sort_unstable();
    (times, whole)
}

/// Has that many calls wait for an answer, as a hook does, for as long as the server runs.
fn hold(server: &Server, calls: usize) {
    let token = server.token("agent", "holder");
    for number in 0..calls {
        let agent = Client::new(&server.url, &token);
        let id = agent.file(&held_question(&number.to_string()));
        let path = format!("/api/v1/agent/requests/{id}?wait=25000");
        thread::spawn(move || while agent.send("GET", &path, &serde_json::Value::Null).is_ok() {});
    }
}

fn peak_megabytes(server: &Server) -> f64 {
    let status = fs::read_to_string(format!("/proc/{}/status", server.process.id())).expect("this needs Linux");
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")).unwrap();
    peak.parse::<f64>().unwrap() * 1024.0 / 1e6
}

fn main() {
    // `cargo test --all-targets` runs this too, unoptimised.
    if !std::env::args().any(|argument| argument == "--bench") {
        return;
    }
    // One owner makes every decision, far faster than the default limit lets a token.
    let server = Server::start(&["--rate-limit", "1000000"]);
    let agents: Vec<_> = (0..CONNECTIONS).map(|number| server.token("agent", &format!("runner-{number}"))).collect();
    let owner = server.token("owner", "on-call");
    println!("stored requests  {}", drive(&server, &agents, &owner, 0..STORED).0.len());
    hold(&server, HELD);

    let (times, whole) = drive(&server, &agents, &owner, STORED..STORED + MEASURED);
    let rate = times.len() as f64 / whole.as_secs_f64();
    println!(
        "cycles a second  {rate:.0}, over {} cycles from {CONNECTIONS} connections, with {HELD} calls held",
        times.len()
    );
    println!(
        "one cycle        median {:.1?}, 99th percentile {:.1?}",
        times[times.len() / 2],
        times[times.len() * 99 / 100]
    );
    for status in ["open", "closed"] {
        let start = Instant::now();
        let listed = Client::new(&server.url, &owner).listed(&format!("?status={status}")).len();
        println!("list {status:11} {listed} requests in {:.1?}", start.elapsed());
    }
    let (memory, file) = (peak_megabytes(&server), server.data.path().join("allowit.db").metadata().unwrap());
    println!("peak memory      {memory:.1} MB\ndatabase         {} MB", file.len() / 1_000_000);
    assert!(rate >= LEAST_CYCLES_A_SECOND && memory < MOST_MEGABYTES, "the server missed its targets");
}
