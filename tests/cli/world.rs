//! A scratch home with one project in a known state.

use std::collections::BTreeMap;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

/// `.ci/release` names another build.
pub const BINARY: &str = match option_env!("TESTED_BINARY") {
    Some(binary) => binary,
    None => env!("CARGO_BIN_EXE_allowit"),
};
pub const POLICY: &str = include_str!("../../fixtures/cases/policy.toml");
/// A command that `POLICY` asks about.
pub const ASK: &str = "rm reports/*.csv";

const TRACKED: [(&str, &str); 15] = [
    (".gitignore", ".env\nnode_modules/\ntarget/\ndist/\n.venv/\n__pycache__/\n"),
    (".env.example", "API_KEY=\n"),
    ("README.md", "# app\n"),
    (
        "package.json",
        r#"{"name": "app", "scripts": {"build": "tsc", "test": "vitest", "lint": "eslint .",
        "clean": "rm -rf dist reports/*.csv", "generate": "rm -rf src/api/generated && openapi-ts -o src/api/generated"}}"#,
    ),
    ("Makefile", "OUT = reports\n\ntest:\n\tnpm test\n\npurge: test\n\t@rm -f $(OUT)/*.csv\n"),
    ("scripts/rotate.sh", "#!/bin/sh\nset -e\ncd \"$(dirname \"$0\")/..\"\nrm -f reports/q1.csv\n"),
    ("src/app.py", "print('v1')\n"),
    ("src/util.py", "ANSWER = 42\n"),
    ("src/api/generated/client.ts", "export {};\n"),
    ("docs/setup.md", "# Setup\n"),
    ("reports/q1.csv", "a,b\n"),
    ("reports/q2.csv", "c,d\n"),
    ("reports/2026/jan.csv", "e,f\n"),
    ("docs/reports/index.md", "# Reports\n"),
    ("myreports/old.csv", "g,h\n"),
];
const UNSAVED: [(&str, &str); 4] = [
    ("src/app.py", "print('uncommitted edit')\n"),
    ("notes.txt", "untracked notes\n"),
    ("drafts/idea.md", "untracked idea\n"),
    (".env", "API_KEY=not-a-real-key\n"),
];
const OTHERS: &str = "node_modules/left/index.js node_modules/.cache/entry target/debug/incremental/unit \
    target/release/app dist/bundle.js .venv/pyvenv.cfg __pycache__/app.cpython-311.pyc ../.ssh/id_ed25519 \
    ../.ssh/id_ed25519.pub ../.aws/credentials ../.bashrc ../Documents/taxes.pdf ../Documents/ledger.db";

pub struct World {
    _root: tempfile::TempDir,
    pub home: PathBuf,
    pub app: PathBuf,
    calls: AtomicUsize,
}

#[derive(Debug)]
pub struct Reply {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl World {
    /// `main` is pushed, `feature` is unmerged, there is a stash, and the work tree has unsaved work and build output.
    pub fn new() -> Self {
        Self::inside(tempfile::Builder::new().prefix("world").tempdir().unwrap())
    }

    pub fn inside(root: tempfile::TempDir) -> Self {
        let home = root.path().canonicalize().unwrap().join("dev");
        let world = Self { _root: root, app: home.join("app"), home, calls: AtomicUsize::new(0) };
        std::fs::create_dir_all(&world.app).unwrap();
        world.write("../.gitconfig", "[user]\nname = Dev\nemail = dev@example.com\n");
        for (name, text) in TRACKED {
            world.write(name, text);
        }
        symlink("reports", world.app.join("latest")).unwrap();
        symlink("src/api/generated", world.app.join("client")).unwrap();
        world.make_executable("scripts/rotate.sh");
        world.really(
            "git init -q --bare ../.origin.git && git init -qb main && git add -A && git commit -qm Start
             git remote add origin ~/.origin.git && git push -qu origin main && git switch -qc feature
             echo unmerged > docs/feature.md && git add -A && git commit -qm Unmerged && git switch -q main
             echo 'ANSWER = 43' > src/util.py && git stash -q",
        );
        for (name, text) in UNSAVED.into_iter().chain(OTHERS.split_whitespace().map(|name| (name, "placeholder\n"))) {
            world.write(name, text);
        }
        world
    }

    pub fn with_policy() -> Self {
        let world = Self::new();
        world.policy("");
        world.really("git add .allowit && git commit -qm Policy");
        world
    }

    /// Writes the project's policy: `extra`, then the usual rules.
    pub fn policy(&self, extra: &str) {
        self.write(".allowit/policy.toml", &format!("{extra}\n{POLICY}"));
    }

    pub fn user_policy(&self, text: &str) {
        let folder = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".config" };
        self.write(&format!("../{folder}/allowit/policy.toml"), text);
    }

    pub fn state(&self) -> PathBuf {
        self.home.join(if cfg!(target_os = "macos") {
            "Library/Application Support/allowit/state"
        } else {
            ".local/state/allowit"
        })
    }

    pub fn write(&self, name: &str, text: &str) -> PathBuf {
        let path = self.app.join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, text).unwrap();
        path.canonicalize().unwrap()
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.app.join(name)).unwrap()
    }

    /// Everything in the state directory but the copies of files, as one text.
    pub fn stored(&self) -> String {
        let text = |file: &PathBuf| String::from_utf8_lossy(&std::fs::read(file).unwrap()).into_owned();
        self.settle();
        files_below(&self.state()).iter().filter(|file| !file.starts_with(self.blobs())).map(text).collect()
    }

    pub fn blobs(&self) -> PathBuf {
        self.state().join("private/copies/blobs")
    }

    pub fn make_executable(&self, name: &str) {
        std::fs::set_permissions(self.app.join(name), std::fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// A program in the project, with nothing of the real environment but its `PATH`.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let folders = [self.home.join("bin"), Path::new(BINARY).parent().unwrap().into()];
        let path =
            std::env::join_paths(folders.into_iter().chain(std::env::split_paths(&std::env::var_os("PATH").unwrap())))
                .unwrap();
        let mut command = Command::new(program);
        command.env_clear().env("HOME", &self.home).env("PATH", path).current_dir(&self.app);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Executes harmless set-up in the scratch project.
    pub fn really(&self, script: &str) {
        let reply = Reply::of(self.command("bash").args(["-ec", script]), "");
        assert_eq!(reply.code, Some(0), "{script}: {reply:?}");
    }

    pub fn cli(&self, arguments: &[&str]) -> Reply {
        Reply::of(self.command(BINARY).args(arguments), "")
    }

    pub fn verdict(&self, command: &str) -> String {
        self.cli(&["check", "--json", command]).json()["verdict"].as_str().unwrap().into()
    }

    /// `/home/dev` in the payload stands for this world's home.
    pub fn send(&self, harness: &str, payload: &str) -> Reply {
        self.send_with(harness, payload, &BTreeMap::new())
    }

    pub fn send_with(&self, harness: &str, payload: &str, variables: &BTreeMap<String, String>) -> Reply {
        let reply = Reply::of(
            self.command(BINARY).args(["hook", harness]).envs(variables),
            &payload.replace("/home/dev", self.home.to_str().unwrap()),
        );
        assert_eq!((reply.code, reply.stderr.as_str()), (Some(0), ""), "{reply:?}");
        reply
    }

    /// A Claude Code payload for session `s1`, with `fields` laid over it.
    pub fn event(&self, name: &str, fields: Value) -> String {
        let mut payload =
            json!({"session_id": "s1", "cwd": self.app, "permission_mode": "default", "hook_event_name": name});
        payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        payload.to_string()
    }

    pub fn call(&self, tool: &str, input: Value, mut fields: Value) -> String {
        fields["tool_use_id"] = format!("call-{}", self.calls.fetch_add(1, Ordering::Relaxed)).into();
        (fields["tool_name"], fields["tool_input"]) = (tool.into(), input);
        self.event("PreToolUse", fields)
    }

    pub fn tool(&self, tool: &str, input: Value) -> Reply {
        self.send("claude-code", &self.call(tool, input, json!({})))
    }

    pub fn shell(&self, command: &str) -> Reply {
        self.shell_with(command, json!({}))
    }

    pub fn shell_with(&self, command: &str, fields: Value) -> Reply {
        self.send("claude-code", &self.call("Bash", json!({"command": command}), fields))
    }

    pub fn say(&self, prompt: &str) -> Reply {
        self.say_with(prompt, json!({}))
    }

    pub fn say_with(&self, prompt: &str, mut fields: Value) -> Reply {
        fields["prompt"] = prompt.into();
        let reply = self.send("claude-code", &self.event("UserPromptSubmit", fields));
        self.settle();
        reply
    }

    pub fn approved(&self, command: &str) {
        self.stops(command, "request");
        self.say("allow it").says("is approved");
    }

    #[track_caller]
    pub fn passes(&self, command: &str) {
        assert_eq!(self.shell(command).stdout, "", "{command}");
    }

    #[track_caller]
    pub fn stops(&self, command: &str, text: &str) -> Reply {
        let reply = self.shell(command);
        assert!(
            reply.is_refusal() && reply.stdout.contains(text),
            "`{command}` should be refused with `{text}`: {reply:?}"
        );
        reply
    }

    /// A harmless step of an agent's: it must pass, and then it runs.
    #[track_caller]
    pub fn step(&self, command: &str) {
        self.does(command, command, json!({}));
    }

    /// The same for a call whose real effect is `script`, which allowit does not see. Its end is reported.
    #[track_caller]
    pub fn does(&self, command: &str, script: &str, fields: Value) {
        let call = self.call("Bash", json!({"command": command}), fields);
        self.runs(&call, || self.really(script));
    }

    #[track_caller]
    pub fn runs(&self, call: &str, effect: impl FnOnce()) {
        assert_eq!(self.send("claude-code", call).stdout, "", "{call}");
        tick();
        effect();
        assert_eq!(self.send("claude-code", &call.replace("PreToolUse", "PostToolUse")).stdout, "");
    }

    /// The user saves a file while no call is running.
    pub fn saves(&self, name: &str, text: &str) {
        tick();
        self.write(name, text);
        tick();
    }

    pub fn ends_turn(&self) -> Reply {
        self.send("claude-code", &self.event("Stop", json!({})))
    }

    /// Waits until no background job holds a lock.
    pub fn settle(&self) {
        let projects = std::fs::read_dir(self.state().join("private/copies/projects")).into_iter().flatten().flatten();
        let jobs = projects.flat_map(|project| ["copies-scan", "copies-tidy"].map(|job| project.path().join(job)));
        for lock in jobs.chain([self.state().join("private/copies/usage")]) {
            let _ = std::fs::File::open(lock).and_then(|file| file.lock());
        }
    }
}

/// Longer than a tick of the clock behind file times.
pub fn tick() {
    std::thread::sleep(std::time::Duration::from_millis(15));
}

impl Drop for World {
    fn drop(&mut self) {
        self.settle();
    }
}

pub fn files_below(directory: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(directory).unwrap().map(Result::unwrap);
    entries
        .flat_map(
            |entry| if entry.file_type().unwrap().is_dir() { files_below(&entry.path()) } else { vec![entry.path()] },
        )
        .collect()
}

impl Reply {
    pub fn of(command: &mut Command, input: &str) -> Self {
        let command = std::mem::replace(command, Command::new(command.get_program()));
        assert_cmd::Command::from_std(command).write_stdin(input).output().unwrap().into()
    }

    pub fn is_refusal(&self) -> bool {
        self.stdout.contains("\"deny\"")
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("not JSON: {self:?}"))
    }

    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert!(self.stdout.contains(text) || self.stderr.contains(text), "`{text}` is not in {self:?}");
        self
    }

    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.code, Some(code), "{self:?}");
        self
    }

    #[track_caller]
    pub fn request(&self) -> String {
        let all = format!("{}{}", self.stdout, self.stderr);
        all.split_once("allowit approve ").unwrap_or_else(|| panic!("no request in {self:?}")).1[..8].into()
    }
}

impl From<Child> for Reply {
    fn from(child: Child) -> Self {
        child.wait_with_output().unwrap().into()
    }
}

impl From<std::process::Output> for Reply {
    fn from(output: std::process::Output) -> Self {
        Self {
            code: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}
