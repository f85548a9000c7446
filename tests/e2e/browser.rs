//! Headless Chromium, driven over WebDriver. Elements are named by CSS selectors.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::scratch::Scratch;
use crate::server::Client;
use crate::terminal::eventually;

const SCREENSHOTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/target/screenshots");

pub struct Screen {
    pub name: &'static str,
    pub width: u32,
    pub height: u32,
    pub is_phone: bool,
    pub scheme: &'static str,
}

pub struct Browser {
    screen: Screen,
    session: Client,
    driver: Child,
    _scratch: Scratch,
}

impl Browser {
    pub fn open(screen: Screen) -> Self {
        let scratch = Scratch::new();
        let mut driver = scratch.command("chromedriver").arg("--port=0").stdout(Stdio::piped()).spawn().unwrap();
        let mut said = BufReader::new(driver.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
        let port = said.find_map(|line| Some(line.split_once("successfully on port ")?.1.replace('.', ""))).unwrap();
        let mut session = Client::new(&format!("http://127.0.0.1:{port}/session"), "");
        let metrics = json!({"width": screen.width, "height": screen.height, "mobile": screen.is_phone, "touch": screen.is_phone, "pixelRatio": 1});
        // Chromium's sandbox does not start as root, which the suite is in its namespaces.
        let options = json!({"args": ["--headless", "--no-sandbox"], "mobileEmulation": {"deviceMetrics": metrics}});
        let wanted = json!({"goog:chromeOptions": options, "goog:loggingPrefs": {"browser": "ALL"}, "acceptInsecureCerts": true});
        let started = session.send("POST", "", &json!({"capabilities": {"alwaysMatch": wanted}})).unwrap().ok();
        session.url = format!("{}/{}/", session.url, started["value"]["sessionId"].as_str().unwrap());
        let media = json!({"features": [{"name": "prefers-color-scheme", "value": screen.scheme}]});
        let browser = Self { screen, session, driver, _scratch: scratch };
        browser.command("goog/cdp/execute", json!({"cmd": "Emulation.setEmulatedMedia", "params": media}));
        browser
    }

    #[track_caller]
    fn command(&self, path: &str, body: Value) -> Value {
        self.session.send(if body.is_null() { "GET" } else { "POST" }, path, &body).unwrap().ok()["value"].take()
    }

    pub fn visit(&self, url: &str) {
        self.command("url", json!({"url": url}));
    }

    #[track_caller]
    pub fn evaluate(&self, expression: &str) -> Value {
        self.command("execute/sync", json!({"script": format!("return {expression}"), "args": []}))
    }

    /// What a person can read in the elements.
    pub fn text(&self, selector: &str) -> String {
        let shown = format!("[...document.querySelectorAll({})].filter(e => e.checkVisibility())", json!(selector));
        self.evaluate(&format!("{shown}.map(e => e.innerText).join()")).as_str().unwrap().into()
    }

    #[track_caller]
    pub fn wait_for(&self, selector: &str, text: &str) {
        assert!(eventually(|| self.text(selector).contains(text)), "no {text:?} in {selector}:\n{}", self.text("body"));
    }

    #[track_caller]
    pub fn wait_until_gone(&self, selector: &str) {
        assert!(eventually(|| self.text(selector).is_empty()), "{selector} stays:\n{}", self.text("body"));
    }

    /// An edge of the element, from the top of the screen.
    pub fn edge(&self, selector: &str, edge: &str) -> f64 {
        self.evaluate(&format!("document.querySelector({}).getBoundingClientRect().{edge}", json!(selector)))
            .as_f64()
            .unwrap()
    }

    pub fn is_in_view(&self, selector: &str) -> bool {
        self.edge(selector, "top") >= 0.0 && self.edge(selector, "bottom") <= self.screen.height.into()
    }

    pub fn property(&self, selector: &str, name: &str) -> Value {
        self.evaluate(&format!("document.querySelector({}).{name}", json!(selector)))
    }

    #[track_caller]
    fn act_on(&self, selector: &str, action: &str, body: Value) {
        let found = self.command("element", json!({"using": "css selector", "value": selector}));
        let element = found.as_object().unwrap().values().next().unwrap().as_str().unwrap();
        self.command(&format!("element/{element}/{action}"), body);
    }

    #[track_caller]
    pub fn click(&self, selector: &str) {
        self.act_on(selector, "click", json!({}));
    }

    #[track_caller]
    pub fn fill(&self, selector: &str, text: &str) {
        self.act_on(selector, "clear", json!({}));
        self.act_on(selector, "value", json!({"text": text}));
    }

    /// What the console has said since it was last asked, other than that a call was refused.
    pub fn complaints(&self) -> Vec<Value> {
        let log = self.command("se/log", json!({"type": "browser"}));
        log.as_array()
            .unwrap()
            .iter()
            .filter(|line| line["level"] == "SEVERE" && line["source"] != "network")
            .cloned()
            .collect()
    }

    /// Checks that the page fits the screen's width, and leaves a picture of it in `target/screenshots`.
    #[track_caller]
    pub fn look(&self, name: &str) {
        assert_eq!(self.evaluate("Math.max(document.documentElement.scrollWidth, innerWidth)"), self.screen.width);
        let shot = json!({"cmd": "Page.captureScreenshot", "params": {"captureBeyondViewport": false}});
        let picture = BASE64_STANDARD.decode(self.command("goog/cdp/execute", shot)["data"].as_str().unwrap()).unwrap();
        fs::create_dir_all(SCREENSHOTS).unwrap();
        fs::write(Path::new(SCREENSHOTS).join(format!("{}-{name}.png", self.screen.name)), picture).unwrap();
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        self.session.url.pop();
        let _ = self.session.send("DELETE", "", &Value::Null);
        let _ = self.driver.kill();
        let _ = self.driver.wait();
    }
}
