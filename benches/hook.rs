//! Times whole processes, interleaved, beside `true` and any peers.
//!
//!     cargo bench --bench hook -- [--rounds N] [--commands FILE.jsonl] [--scale [PART]] ['PEER ARGUMENTS…']…
#![allow(clippy::unwrap_used, reason = "a benchmark fails by panicking")]

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/cli/world.rs"]
mod world;

use std::path::PathBuf;
use std::process::Stdio;
use std::time::Instant;

use clap::Parser;
use serde_json::{Value, json};
use world::{ASK, BINARY, World};

#[derive(Parser)]
struct Options {
    /// Other hooks that take Claude Code's payloads, each a quoted command line
    peers: Vec<String>,
    #[arg(long, default_value_t = 300)]
    rounds: usize,
    /// JSON Lines with a `command` in each, which are only ever sent as text
    #[arg(long, default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/cases/default-policy.jsonl"))]
    commands: PathBuf,
    /// Time allowit alone on large inputs, large policies and large state, or on one part of that
    #[arg(long, value_name = "PART", num_args = 0..=1, default_missing_value = "")]
    scale: Option<String>,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

struct Bench {
    world: World,
    /// A file fresh from the linker starts more slowly than a copy of it.
    binary: String,
    rounds: usize,
}

impl Bench {
    fn new(rounds: usize) -> Self {
        let world = World::new();
        let binary = world.home.join("allowit");
        std::fs::copy(BINARY, &binary).unwrap();
        Self { world, binary: binary.display().to_string(), rounds }
    }

    fn shell(&self, command: &str) -> String {
        self.world.call("Bash", json!({"command": command}), json!({}))
    }

    /// Prints each program's median in microseconds, and as a multiple of `true`'s.
    fn row(&self, name: &str, rounds: usize, arguments: &str, peers: &[String], payload: impl Fn(usize) -> String) {
        let lines = ["true".into(), format!("{} {arguments}", self.binary)].into_iter().chain(peers.iter().cloned());
        let programs: Vec<_> = lines.map(|line| shlex::split(&line).unwrap()).collect();
        let (mut times, mut order) = (vec![Vec::new(); programs.len()], Vec::from_iter(0..programs.len()));
        for round in 0..rounds {
            let input = self.world.write("../payload.json", &payload(round));
            fastrand::shuffle(&mut order);
            for &number in &order {
                let (program, arguments) = programs[number].split_first().unwrap();
                let mut command = self.world.command(allowit::dirs::on_path(program).unwrap());
                command
                    .args(arguments)
                    .stdin(std::fs::File::open(&input).unwrap())
                    .stdout(Stdio::null())
                    .stderr(Stdio::null());
                let start = Instant::now();
                command.status().unwrap();
                times[number].push(start.elapsed().as_secs_f64() * 1e6);
            }
        }
        let medians: Vec<_> =
            times.iter_mut().map(|times| *times.select_nth_unstable_by(rounds / 2, f64::total_cmp).1).collect();
        let cells: String =
            medians.iter().map(|median| format!("{median:>10.0} {:>7.2}x", median / medians[0])).collect();
        println!("{name:44}{cells}");
    }

    fn hook(&self, name: &str, rounds: usize, payload: impl Fn(usize) -> String) {
        self.row(name, rounds, "hook claude-code", &[], payload);
    }

    fn everyday(&self, options: &Options) {
        let text = std::fs::read_to_string(&options.commands).unwrap();
        let mut commands: Vec<_> = text
            .lines()
            .filter_map(|line| Some(serde_json::from_str::<Value>(line).ok()?["command"].as_str()?.to_owned()))
            .collect();
        fastrand::Rng::with_seed(1).shuffle(&mut commands);
        let edit = json!({"file_path": self.world.app.join("src/util.py"), "old_string": "42", "new_string": "43"});
        let heredoc = format!(
            "cat > docs/new.md <<'EOF'\n{}EOF",
            "a line of documentation that mentions rm -rf and git reset\n".repeat(1700)
        );
        let row = |name, payload: &dyn Fn(usize) -> String| {
            self.row(name, self.rounds, "hook claude-code", &options.peers, payload)
        };
        row("command", &|round| self.shell(&commands[round % commands.len()]));
        self.row("the end of one", self.rounds, "hook claude-code", &[], |round| {
            let call = self.shell(&commands[round % commands.len()]);
            self.world.send("claude-code", &call);
            call.replace("PreToolUse", "PostToolUse")
        });
        row("file edit", &|_| self.world.call("Edit", edit.clone(), json!({})));
        row("prompt", &|_| self.world.event("UserPromptSubmit", json!({"prompt": "please fix the failing test"})));
        row("100 KB heredoc", &|_| self.shell(&heredoc));
        row("refusal", &|round| self.shell(&format!("git push --force origin topic-{round}")));
        row("asks git", &|_| self.shell("rm -rf node_modules dist"));
    }

    fn dialects(&self) {
        for (harness, sample) in [
            ("claude-code", "pre-bash"),
            ("codex", "pre-bash"),
            ("cursor", "pre-shell"),
            ("gemini-cli", "pre-shell"),
            ("copilot", "pascal-pre-shell"),
            ("opencode", "pre-shell"),
        ] {
            let text = std::fs::read_to_string(format!(
                "{}/fixtures/payloads/{harness}/{sample}.json",
                env!("CARGO_MANIFEST_DIR")
            ))
            .unwrap();
            self.row(harness, self.rounds, &format!("hook {harness}"), &[], |_| {
                text.replace("/home/dev", self.world.home.to_str().unwrap())
            });
        }
    }

    fn large_input(&self) {
        for megabytes in [1, 10] {
            self.hook(&format!("heredoc of {megabytes} MB"), 9, |_| {
                self.shell(&format!("cat > new.md <<E\n{}E", "some text\n".repeat(megabytes * 100_000)))
            });
        }
        for count in [1_000, 10_000, 100_000] {
            self.hook(&format!("{count} commands in one call"), 9, |_| {
                self.shell(&"grep -n a README.md; ".repeat(count))
            });
        }
    }

    fn large_policy(&self) {
        let selectors = [
            "delete = [\"data-N/**\"]",
            "command = [\"tool-N deploy\"]",
            "write = [\"src/N/**/*.ts\"]\ncontent = 'debug_N\\('",
        ];
        let rule = |number: usize| {
            format!("[[rule]]\nid = \"r-N\"\naction = \"ask\"\n{}\n", selectors[number % 3])
                .replace('N', &number.to_string())
        };
        for count in [5, 500] {
            self.world.write(".allowit/policy.toml", &(0..count).map(rule).collect::<String>());
            self.hook(&format!("policy of {count} rules"), self.rounds, |_| {
                self.shell("git status && echo a > new.txt")
            });
        }
    }

    fn large_repository(&self) {
        self.world.policy("");
        self.world
            .really("for d in $(seq 100); do mkdir -p reports/big/$d; (cd reports/big/$d; touch $(seq 1000)); done");
        self.hook("100,000 untracked files: rm -r", 5, |_| self.shell("rm -r reports/big"));
        self.world.really("git add reports && git commit -qm Big");
        for command in [
            "rm -r reports/big",
            "rm reports/big/*/*",
            "find reports -type f -delete",
            "git reset --hard",
            "rm src/util.py",
            "git status | head",
        ] {
            self.hook(&format!("100,000 files: {command}"), 5, |round| {
                self.world.call("Bash", json!({"command": command}), json!({"session_id": format!("{command}{round}")}))
            });
        }
    }

    fn large_state(&self) {
        self.world.policy("");
        self.world.cli(&["install", "claude-code"]);
        let measure = |state: &str| {
            self.hook(&format!("{state}: new file"), self.rounds, |round| {
                self.shell(&format!("echo a > {}-{round}", state.len()))
            });
            self.hook(&format!("{state}: refusal"), self.rounds, |round| {
                self.shell(&format!("npm publish --tag {round}"))
            });
            for command in ["list", "status", "log"] {
                self.row(&format!("{state}: {command}"), 15, command, &[], |_| String::new());
            }
        };
        measure("fresh state");
        for number in 0..10_000 {
            self.world.shell(&format!("touch file-{number}"));
            let session = || json!({"session_id": number.to_string()});
            self.world.shell_with(&format!("npm publish --tag {number}; echo {ASK}"), session());
            self.world.send("claude-code", &self.world.event("SessionEnd", session()));
        }
        let log = std::fs::read_to_string(self.world.state().join("log.1.jsonl")).unwrap();
        for name in ["log.2.jsonl", "log.3.jsonl"] {
            std::fs::write(self.world.state().join(name), &log).unwrap();
        }
        measure("10,000 sessions and calls");
    }

    /// Each of 20 turns loses 1,000 files of 50 KB, which is as many losses as are kept, and nearly as many bytes.
    fn full_store(&self) {
        let world = &self.world;
        world.cli(&["install", "claude-code"]);
        for turn in 0..20 {
            for file in 0..1000 {
                world.write(&format!("work/{turn}/{file}.txt"), &format!("{turn:02} {file:06}\n").repeat(5000));
            }
            world.say("go");
            world.settle();
            world.does("report-tool", &format!("rm -r work/{turn}"), json!({}));
            world.ends_turn().says("went missing");
        }
        world.say("go");
        world.settle();
        for command in ["status", "log", "undo", "undo --all", "undo work/7/7.txt --to ../back"] {
            self.row(&format!("full store: {command}"), 5, command, &[], |_| {
                let _ = std::fs::remove_dir_all(world.home.join("back"));
                String::new()
            });
        }
        self.hook("full store: unknown program", self.rounds, |_| self.shell("report-tool"));
        self.hook("full store: rm of an unsaved file", 5, |_| self.shell("rm notes.txt"));
        self.hook("full store: end of a turn", 5, |_| {
            world.step("touch new.txt");
            world.event("Stop", json!({}))
        });
    }
}

type Part = fn(&Bench);

const PARTS: [(&str, Part); 6] = [
    ("dialects", Bench::dialects),
    ("input", Bench::large_input),
    ("policy", Bench::large_policy),
    ("repository", Bench::large_repository),
    ("state", Bench::large_state),
    ("store", Bench::full_store),
];

fn main() {
    let options = Options::parse();
    let names = ["true", "allowit"]
        .into_iter()
        .chain(options.peers.iter().map(|peer| peer.split(' ').next().unwrap().rsplit('/').next().unwrap()));
    println!("{:44}{}", "median microseconds", names.map(|name| format!("{name:>19}")).collect::<String>());
    let Some(chosen) = &options.scale else { return Bench::new(options.rounds).everyday(&options) };
    for (_, part) in PARTS.iter().filter(|(name, _)| name.starts_with(chosen)) {
        part(&Bench::new(options.rounds));
    }
}
