//! The human's keyboard and screen: one program, in a tmux server of its own.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use crate::PATIENCE;
use crate::scratch::{Scratch, succeed};

/// Several harnesses take an Enter that closely follows other keys for part of a paste, and do not submit.
const PASTE_WINDOW: Duration = Duration::from_millis(250);

pub struct Terminal {
    socket: PathBuf,
    process: PathBuf,
    path: String,
}

impl Terminal {
    /// Starts a command in the project, with the scratch environment and `env`.
    pub fn open(scratch: &Scratch, name: &str, env: &[(&str, String)], command: &[&str]) -> Self {
        let socket = scratch.temp.join(format!("{name}.tmux"));
        let variables = scratch.env.iter().chain(env.iter().map(|(name, value)| (name, value)));
        let mut tmux = scratch.command("tmux");
        tmux.args(["-u", "-f", "/dev/null", "-S"]).arg(&socket);
        tmux.args(["set-option", "-g", "remain-on-exit", "on", ";"]);
        tmux.args(["new-session", "-d", "-x", "180", "-y", "90", "-P", "-F", "#{pane_pid}", "env", "-i"]);
        tmux.args(variables.map(|(name, value)| format!("{name}={value}"))).args(command);
        let process = Path::new("/proc").join(succeed(&mut tmux).trim());
        Self { socket, process, path: scratch.env["PATH"].clone() }
    }

    /// Types a line, and presses Enter once the program has shown it.
    #[track_caller]
    pub fn submit(&self, text: &str) {
        self.tmux(&["send-keys", "-l", text]);
        // A refusal on the screen has the phrases too, but in quotes.
        let is_prompt_sign = |c: char| !c.is_alphanumeric() && c != '"';
        let is_echo = |line: &str| line.trim_start_matches(is_prompt_sign).starts_with(text);
        self.wait_until(&format!("{text:?} to be echoed"), || self.screen().lines().any(is_echo));
        thread::sleep(PASTE_WINDOW);
        self.press(&["Enter"]);
    }

    /// Presses keys, by their names in tmux.
    pub fn press(&self, keys: &[&str]) {
        self.tmux(&[&["send-keys"], keys].concat());
    }

    /// Repeats keys that do no harm twice, for a dialog that drops whatever is pressed as it opens.
    #[track_caller]
    pub fn press_until(&self, keys: &[&str], text: &str) {
        self.wait_until(&format!("{text:?} to appear"), || {
            self.press(keys);
            self.screen().contains(text)
        });
    }

    #[track_caller]
    pub fn wait_for(&self, text: &str) {
        self.wait_until(&format!("{text:?} to appear"), || self.screen().contains(text));
    }

    #[track_caller]
    pub fn wait_while(&self, text: &str) {
        self.wait_until(&format!("{text:?} to go"), || !self.screen().contains(text));
    }

    #[track_caller]
    fn wait_until(&self, what: &str, condition: impl Fn() -> bool) {
        assert!(eventually(condition), "gave up waiting for {what}");
    }

    pub fn screen(&self) -> String {
        self.tmux(&["capture-pane", "-p", "-J", "-S", "-"])
    }

    /// Never panics, since `drop` uses it. A failure shows as an empty screen.
    fn tmux(&self, arguments: &[&str]) -> String {
        let mut tmux = Command::new("tmux");
        tmux.env_clear().env("PATH", &self.path).args(["-u", "-S"]).arg(&self.socket).args(arguments);
        tmux.output().map_or_default(|output| String::from_utf8_lossy_owned(output.stdout))
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if thread::panicking() {
            let screen = self.screen();
            let lines: Vec<_> = screen.lines().map(str::trim_end).filter(|line| !line.is_empty()).collect();
            eprintln!("The screen:\n{}", lines.join("\n"));
        }
        self.tmux(&["kill-server"]);
        // A harness writes to its home as it exits, which would race with the removal of that home.
        eventually(|| !self.process.join("cwd").exists());
    }
}

pub fn eventually(condition: impl Fn() -> bool) -> bool {
    let deadline = Instant::now() + PATIENCE;
    while !condition() {
        if Instant::now() > deadline {
            return false;
        }
        thread::sleep(Duration::from_millis(100));
    }
    true
}
