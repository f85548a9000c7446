//! A running `allowit-server`, and clients for it. The end-to-end suite and the benchmark use this too.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;
use ureq::http::{HeaderMap, Request};

pub struct Server {
    pub url: String,
    pub process: Child,
    pub data: TempDir,
}

#[derive(Clone)]
pub struct Client {
    pub url: String,
    pub headers: Vec<(&'static str, String)>,
    /// Sees each method, path, body and answer.
    pub observer: fn(&str, &str, &Value, &Answer),
    agent: ureq::Agent,
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Value,
}

impl Server {
    pub fn start(options: &[&str]) -> Self {
        // Not the system's temporary directory, which may be in memory and make flushing free.
        let data = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let (process, url) = serve(command(data.path().into()), "127.0.0.1:0", options);
        Self { url, process, data }
    }

    pub fn command(&self) -> Command {
        command(self.data.path().into())
    }

    pub fn token(&self, role: &str, name: &str) -> String {
        let output = self.command().args(["token", "create", "--role", role, name]).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap().trim().into()
    }

    pub fn client(&self, role: &str, name: &str) -> Client {
        Client::new(&self.url, &self.token(role, name))
    }

    /// As `kill -9` does.
    pub fn kill(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }

    /// Starts again, on the same data and at the same address.
    pub fn restart(&mut self, options: &[&str]) {
        self.kill();
        self.process = serve(self.command(), self.url.trim_start_matches("http://"), options).0;
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}

pub fn command(data: PathBuf) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_allowit-server"));
    command.env_clear().arg("--data").arg(data).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn serve(mut command: Command, address: &str, options: &[&str]) -> (Child, String) {
    command.args(["serve", "--listen", address]).args(options);
    let (mut process, mut line) = (command.spawn().unwrap(), String::new());
    BufReader::new(process.stdout.take().unwrap()).read_line(&mut line).unwrap();
    match line.trim().strip_prefix("Listening on ") {
        Some(url) => (process, url.into()),
        None => panic!("the server did not start: {:?}", process.wait_with_output()),
    }
}

impl Client {
    pub fn new(url: &str, token: &str) -> Self {
        let agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
        let headers = vec![("authorization", format!("Bearer {token}"))];
        Self { url: url.into(), headers, observer: |_, _, _, _| {}, agent }
    }

    /// A body that is not JSON comes back as a string.
    pub fn send(&self, method: &str, path: &str, body: &Value) -> Result<Answer, ureq::Error> {
        let request = Request::builder().method(method).uri(format!("{}{path}", self.url));
        let request = self.headers.iter().fold(request, |request, (name, value)| request.header(*name, value));
        let sent = if body.is_null() { String::new() } else { body.to_string() };
        let (head, mut received) = self.agent.run(request.body(sent)?)?.into_parts();
        let text = received.read_to_string()?;
        let parsed = serde_json::from_str(&text).unwrap_or(text.into());
        let answer = Answer { status: head.status.as_u16(), headers: head.headers, body: parsed };
        (self.observer)(method, path, body, &answer);
        Ok(answer)
    }

    pub fn get(&self, path: &str) -> Answer {
        self.send("GET", &format!("/api/v1/{path}"), &Value::Null).unwrap()
    }

    pub fn post(&self, path: &str, body: &Value) -> Answer {
        self.send("POST", &format!("/api/v1/{path}"), body).unwrap()
    }

    /// Files a request, and gives its id.
    #[track_caller]
    pub fn file(&self, question: &Value) -> String {
        let answer = self.post("agent/ask", question).ok();
        answer["Paused"]["request"]["id"].as_str().unwrap_or_else(|| panic!("it was not paused: {answer}")).into()
    }

    #[track_caller]
    pub fn consent(&self, id: &str) -> Value {
        self.get(&format!("consents/{id}")).ok()
    }

    #[track_caller]
    pub fn listed(&self, query: &str) -> Vec<Value> {
        self.get(&format!("consents{query}")).ok()["consents"].as_array().unwrap().clone()
    }

    #[track_caller]
    pub fn decide(&self, id: &str, action: &str) -> Answer {
        self.post(&format!("consents/{id}/decision"), &ruling(&self.consent(id), action))
    }

    /// Files, grants and spends one request. `granted` hears of the grant as soon as it is acknowledged.
    pub fn cycle(&self, owner: &Self, question: &Value, granted: impl FnOnce(&str)) -> Result<(), ureq::Error> {
        let ask = || self.send("POST", "/api/v1/agent/ask", question).map(Answer::ok);
        let request = &ask()?["Paused"]["request"];
        let (id, caller) = (request["id"].as_str().unwrap(), &request["question"]["caller"]);
        let grant = ruling(&json!({"harness": caller["harness"], "sessionId": caller["session"]}), "grant");
        owner.send("POST", &format!("/api/v1/consents/{id}/decision"), &grant)?.ok();
        granted(id);
        assert_eq!(ask()?["Pass"], json!({"request": id, "is_redelivery": false}));
        Ok(())
    }
}

impl Answer {
    #[track_caller]
    pub fn ok(self) -> Value {
        assert_eq!(self.status, 200, "{}", self.body);
        self.body
    }
}

pub fn ruling(consent: &Value, action: &str) -> Value {
    json!({"harness": consent["harness"], "sessionId": consent["sessionId"], "action": action, "reason": "Checked"})
}

/// What a hook in that session would ask before deleting those files.
pub fn question(session: &str, files: &[&str]) -> Value {
    let command = format!("rm {}", files.join(" "));
    let digest = allowit::digest::of(&command);
    json!({
        "fingerprint": digest, "likeness": digest, "action": command, "summary": command, "resource": "/srv/app",
        "reasons": [{"rule": "reports", "text": "Reports cannot be regenerated."}],
        "targets": files.iter().map(|file| json!({"subject": file, "verb": "delete"})).collect::<Vec<_>>(),
        "approver": "owner", "lifetime_seconds": 900, "caller": {"harness": "codex", "session": session},
    })
}

/// The same from a hook that will hold the call for an hour.
pub fn held_question(session: &str) -> Value {
    let mut asked = question(session, &["a"]);
    asked["hold"] = json!({"seconds": 3600});
    asked
}
