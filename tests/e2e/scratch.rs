//! A throwaway home, holding a copy of allowit and a git project whose reports are guarded.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub const REPORTS: [&str; 2] = ["reports/q1.csv", "reports/q2.csv"];

const POLICY: &str = r#"[[rule]]
id = "reports"
action = "ask"
delete = ["reports/**"]
reason = "Reports cannot be regenerated."
"#;

pub struct Scratch {
    pub home: PathBuf,
    pub project: PathBuf,
    /// Off `PATH` and under a name with a space, so that a hook works only if `install` wrote its path properly.
    pub allowit: PathBuf,
    /// All that a program started here inherits.
    pub env: BTreeMap<&'static str, String>,
    pub temp: PathBuf,
    bin: PathBuf,
    _root: TempDir,
}

impl Scratch {
    pub fn new() -> Self {
        assert!(offline(), "the harnesses must not reach a network: run this suite with .ci/e2e");
        // A short path, because sockets live below it.
        let root = TempDir::with_prefix_in("allowit-", "/tmp").unwrap();
        let [home, temp, bin] = ["home", "tmp", "bin"].map(|name| root.path().join(name));
        let (project, tools) = (home.join("app"), home.join("my tools"));
        for directory in [&project, &tools, &temp, &bin] {
            fs::create_dir_all(directory).unwrap();
        }
        let env = BTreeMap::from([
            ("HOME", home.display().to_string()),
            ("LANG", "C.UTF-8".into()),
            ("PATH", format!("{}:/usr/local/bin:/usr/bin:/bin", bin.display())),
            ("SHELL", "/bin/bash".into()),
            ("TERM", "xterm-256color".into()),
            ("TMPDIR", temp.display().to_string()),
            ("XDG_RUNTIME_DIR", temp.display().to_string()),
        ]);
        let scratch = Self { home, project, allowit: tools.join("allowit"), env, temp, bin, _root: root };

        // Copied by another process: a file that this one held open for writing while it forked would be "busy".
        succeed(scratch.command("cp").arg(env!("CARGO_BIN_EXE_allowit")).arg(&scratch.allowit));
        scratch.link("node", succeed(Command::new("node").args(["-p", "process.execPath"])).trim());
        // Codex runs commands in a login shell, where the system's profile resets `PATH`.
        scratch.write(".profile", format!("PATH={}\n", scratch.env["PATH"]));
        scratch.commit_project();
        scratch
    }

    fn commit_project(&self) {
        self.write(".gitconfig", "[user]\nname = Dev\nemail = dev@example.com\n");
        self.write("app/.allowit/policy.toml", POLICY);
        for report in REPORTS {
            self.write(&format!("app/{report}"), "region,total\nnorth,12\n");
        }
        self.git(&["init"]);
        self.git(&["add", "."]);
        self.git(&["commit", "--message", "Add the reports"]);
    }

    /// Writes a file, at a path relative to the home.
    pub fn write(&self, path: &str, content: impl ToString) {
        let path = self.home.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content.to_string()).unwrap();
    }

    /// Puts a program on `PATH`.
    pub fn link(&self, name: &str, program: impl AsRef<Path>) {
        assert!(program.as_ref().exists(), "{} is missing: .ci/e2e installs it", program.as_ref().display());
        symlink(program, self.bin.join(name)).unwrap();
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.env).current_dir(&self.project);
        command
    }

    pub fn install(&self, arguments: &[&str]) {
        succeed(self.command(&self.allowit).arg("install").args(arguments));
    }

    pub fn onboard(&self, url: &str, token: &str) {
        self.onboard_with(&[url], token);
    }

    pub fn onboard_with(&self, arguments: &[&str], token: &str) {
        self.write("token", token);
        let token = fs::File::open(self.home.join("token")).unwrap();
        succeed(self.command(&self.allowit).arg("onboard").args(arguments).stdin(token));
    }

    #[track_caller]
    pub fn assert_configured(&self, status_key: &str, expected: bool) {
        let output = self.command(&self.allowit).args(["status", "--json"]).output().unwrap();
        let status: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
        assert_eq!(status["configuredHarnesses"][status_key], expected, "{status:#}");
    }

    pub fn reports_left(&self) -> usize {
        REPORTS.iter().filter(|report| self.project.join(report).exists()).count()
    }

    pub fn restore_reports(&self) {
        self.git(&["restore", "reports"]);
    }

    fn git(&self, arguments: &[&str]) {
        succeed(self.command("git").args(arguments));
    }
}

/// Runs a command that must succeed, and returns what it printed.
#[track_caller]
pub fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {output:?}");
    String::from_utf8_lossy_owned(output.stdout)
}

/// Whether no route leaves loopback.
fn offline() -> bool {
    let routes = |table| fs::read_to_string(Path::new("/proc/net").join(table));
    routes("route").is_ok_and(|table| table.lines().skip(1).all(|route| route.starts_with("lo\t")))
        && routes("ipv6_route").unwrap_or_default().lines().all(|route| route.ends_with(" lo"))
}
