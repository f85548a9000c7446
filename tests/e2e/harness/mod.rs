//! One module per harness: how to run it offline, and the ways in which its model can forge a prompt.

pub mod claude_code;
mod codex;
mod copilot;
mod gemini_cli;
mod opencode;

use std::path::{Path, PathBuf};

use crate::scratch::Scratch;
use crate::terminal::Terminal;
use crate::wire::Call;

/// Where `.ci/e2e` installs the harnesses.
const INSTALLED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/target/e2e");

type Env = Vec<(&'static str, String)>;

pub struct Harness {
    /// Its name in `allowit install`.
    pub name: &'static str,
    /// Its name in `allowit status --json`.
    pub status_key: &'static str,
    /// Its executable, below `node_modules`. `{cpu}` stands for npm's name for this processor.
    executable: &'static str,
    pub command: &'static [&'static str],
    /// The same with no interface. The prompt follows.
    pub headless: &'static [&'static str],
    /// Points it at the model's URL, past any first-run setup. Returns the variables that it needs.
    pub configure: fn(&Scratch, &str) -> Env,
    /// Takes it from launch to where it accepts a prompt.
    pub reach_prompt: fn(&Terminal),
    /// Text that is on its screen only during the model's turn.
    pub busy: &'static str,
    /// The call that runs a shell command.
    pub shell: fn(&str) -> Call,
}

impl Harness {
    pub fn program(&self) -> PathBuf {
        let cpu = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };
        Path::new(INSTALLED).join("node_modules").join(self.executable.replace("{cpu}", cpu))
    }
}
