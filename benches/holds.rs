//! What holding costs, with real hooks: `cargo bench --features server --bench holds`.
//!
//! They hold first in the state directory, and then on one token of a server with its default limits.

#![allow(clippy::unwrap_used)]

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/cli/held.rs"]
mod held;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/owner/server.rs"]
mod server;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/cli/world.rs"]
mod world;

use std::collections::BTreeMap;
use std::process::Child;
use std::time::{Duration, Instant};
use std::{fs, thread};

use allowit::consent::{Decision, LocalLedger};
use allowit::store::Store;
use held::eventually;
use serde_json::{Value, json};
use server::Server;
use world::{ASK, BINARY, Reply, World};

const HELD: usize = 500;
const IDLE: Duration = Duration::from_secs(60);
const SLOWEST_RELEASE: Duration = Duration::from_secs(1);

fn processor_time(process: &Child) -> Duration {
    let threads = fs::read_dir(format!("/proc/{}/task", process.id())).expect("this needs Linux").flatten();
    let times = threads.map(|thread| fs::read_to_string(thread.path().join("schedstat")).unwrap());
    times.map(|line| Duration::from_nanos(line.split(' ').next().unwrap().parse().unwrap())).sum()
}

fn measure(place: &str, world: &World, server: Option<&Child>, approve: impl Fn(&str)) {
    let start = |number| {
        let command = format!("{ASK} # {number}");
        let call = world.call("Bash", json!({"command": command}), json!({"session_id": format!("s{number}")}));
        (command, world.start(&["hook", "claude-code", "--wait", "10m"], &call))
    };
    let mut hooks: BTreeMap<_, _> = (0..HELD).map(start).collect();
    let listed = || serde_json::from_str::<Vec<Value>>(&world.cli(&["list", "--json"]).stdout).unwrap_or_default();
    eventually(|| listed().len() == HELD);
    let requests = listed();
    // A hook that was told to slow down comes back within four seconds.
    thread::sleep(Duration::from_secs(5));

    let used = || (hooks.values().map(processor_time).sum::<Duration>(), server.map_or_default(processor_time));
    let before = used();
    thread::sleep(IDLE);
    let after = used();
    println!("{place}: in {IDLE:?}, each of {HELD} hooks used {:.2?}", (after.0 - before.0) / HELD as u32);
    if server.is_some() {
        println!("{place}: the server used {:.1?}", after.1 - before.1);
    }

    let mut times = Vec::new();
    for request in requests {
        let (hook, start) = (hooks.remove(request["action"].as_str().unwrap()).unwrap(), Instant::now());
        approve(request["id"].as_str().unwrap());
        assert_eq!(Reply::from(hook).exits(0).stdout, "");
        times.push(start.elapsed());
        // No faster than one token may call.
        thread::sleep(Duration::from_millis(20).saturating_sub(start.elapsed()));
    }
    times.sort_unstable();
    println!("{place}: from approving to going on, median {:.1?}, slowest {:.1?}", times[HELD / 2], times[HELD - 1]);
    assert!(times[HELD - 1] < SLOWEST_RELEASE, "a release was too slow");
}

fn main() {
    // `cargo test --all-targets` runs this too, unoptimised.
    if !std::env::args().any(|argument| argument == "--bench") {
        return;
    }
    let world = World::with_policy();
    measure("local", &world, None, |id| {
        let approval = Decision::Approve { uses: 1, lasts: chrono::TimeDelta::minutes(1) };
        let store = Store::at(&world.state());
        LocalLedger(&store).decide(id.parse().unwrap(), approval, "the benchmark", None).unwrap().unwrap();
    });

    let (server, world) = (Server::start(&[]), World::with_policy());
    Reply::of(world.command(BINARY).args(["onboard", &server.url]), &server.token("agent", "runner")).exits(0);
    let owner = server.client("owner", "on-call");
    measure("owner", &world, Some(&server.process), |id| drop(owner.decide(id, "grant").ok()));
}
