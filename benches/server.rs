//! File-decide-spend cycles against the real server on loopback: `cargo bench --features server --bench server`.
//!
//! It fills the database through the API and then measures. It fails if the server misses its targets.

#![allow(clippy::unwrap_used)]

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/owner/server.rs"]
mod server;

use std::sync::atomic::{AtomicUsize, Ordering};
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

/// Runs the numbered cycles from every agent at once, and gives how long each took, sorted.
fn drive(agents: &[Client], owner: &Client, cycles: std::ops::Range<usize>) -> Vec<Duration> {
    let next = AtomicUsize::new(cycles.start);
    let work = |agent: &Client| {
        // A copy of a client shares its socket, so each thread holds one connection.
        let mut as_owner = agent.clone();
        as_owner.headers.clone_from(&owner.headers);
        let sessions = std::iter::repeat_with(|| next.fetch_add(CYCLES_PER_SESSION, Ordering::Relaxed));
        let numbers =
            sessions.take_while(|first| *first < cycles.end).flat_map(|first| first..first + CYCLES_PER_SESSION);
        let timed = numbers.map(|number| {
            let files = [1, 2, 3].map(|quarter| format!("reports/{number}/q{quarter}.csv"));
            let asked = question(&(number / CYCLES_PER_SESSION).to_string(), &files.each_ref().map(String::as_str));
            let start = Instant::now();
            agent.cycle(&as_owner, &asked, |_| {}).unwrap();
            start.elapsed()
        });
        timed.collect::<Vec<_>>()
    };
    let mut times: Vec<_> = thread::scope(|scope| {
        let workers: Vec<_> = agents.iter().map(|agent| scope.spawn(|| work(agent))).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    });
    times.sort_unstable();
    times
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
    let agents: Vec<_> = (0..CONNECTIONS).map(|number| server.client("agent", &format!("runner-{number}"))).collect();
    let owner = server.client("owner", "on-call");
    println!("stored requests  {}", drive(&agents, &owner, 0..STORED).len());
    hold(&server, HELD);

    let start = Instant::now();
    let times = drive(&agents, &owner, STORED..STORED + MEASURED);
    let rate = times.len() as f64 / start.elapsed().as_secs_f64();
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
        let listed = owner.listed(&format!("?status={status}")).len();
        println!("list {status:11} {listed} requests in {:.1?}", start.elapsed());
    }
    let (memory, file) = (peak_megabytes(&server), server.data.path().join("allowit.db").metadata().unwrap());
    println!("peak memory      {memory:.1} MB\ndatabase         {} MB", file.len() / 1_000_000);
    assert!(rate >= LEAST_CYCLES_A_SECOND && memory < MOST_MEGABYTES, "the server missed its targets");
}
