//! A headless Chromium, driven through WebDriver.

use crate::report;
use crate::support::http;
use crate::support::process::{Process, free_port, on_path};
use serde_json::{Value, json};
use std::path::Path;
use std::process::Command;

pub const ENTER: char = '\u{e007}';
pub const TAB: char = '\u{e004}';
pub const RIGHT: char = '\u{e014}';

pub fn missing() -> Option<String> {
    ["chromium", "chromedriver"].into_iter().find(|name| on_path(name).is_none()).map(String::from)
}

pub struct Browser {
    driver: Process,
    port: u16,
    session: String,
}

impl Browser {
    pub fn start() -> Self {
        let (port, folder) = (free_port(), tempfile::tempdir().unwrap());
        let mut driver = Process::start(Command::new("chromedriver").arg(format!("--port={port}")), folder);
        driver.wait_for("the driver's start", |_| http::request("GET", port, "/status", ""));
        let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
            --disable-component-update --disable-sync --window-size=1300,1100";
        let mut flags: Vec<_> = flags.split(' ').map(String::from).collect();
        flags.push(format!("--user-data-dir={}", driver.path("profile").display()));
        // Chromium's sandbox does not run as root.
        flags.extend(rustix::process::geteuid().is_root().then(|| "--no-sandbox".into()));
        let options = json!({
            "goog:chromeOptions": {"binary": on_path("chromium"), "args": flags},
            "goog:loggingPrefs": {"browser": "ALL"},
        });
        let reply =
            http::json("POST", port, "/session", &json!({"capabilities": {"alwaysMatch": options}}).to_string());
        Self { driver, port, session: format!("/session/{}", reply["value"]["sessionId"].as_str().unwrap()) }
    }

    #[track_caller]
    pub fn post(&self, path: &str, body: Value) -> Value {
        http::json("POST", self.port, &format!("{}{path}", self.session), &body.to_string())["value"].take()
    }

    /// Opens the page that `report --html` makes of a path.
    pub fn open_report(&self, logs: &Path) {
        self.open(&report::page(logs, &[]));
    }

    pub fn open(&self, page: &str) {
        let path = self.driver.path("report.html");
        std::fs::write(&path, page).unwrap();
        self.post("/url", json!({"url": "about:blank"}));
        self.post("/url", json!({"url": format!("file://{}", path.display())}));
    }

    /// Goes to a view of the open page, as a link to it would.
    pub fn go(&self, fragment: &str) {
        self.value(&format!("location.hash = {fragment:?}"));
    }

    pub fn devtools(&self, command: &str, parameters: Value) -> Value {
        self.post("/goog/cdp/execute", json!({"cmd": command, "params": parameters}))
    }

    /// The value of an expression, once the page has handled what it was sent.
    #[track_caller]
    pub fn value(&self, expression: &str) -> Value {
        let script = format!("return new Promise(done => setTimeout(done, 50)).then(() => {expression})");
        self.post("/execute/sync", json!({"script": script, "args": []}))
    }

    pub fn texts(&self, selector: &str) -> Vec<String> {
        let texts = self.value(&format!("[...document.querySelectorAll({selector:?})].map(node => node.textContent)"));
        serde_json::from_value(texts).unwrap()
    }

    #[track_caller]
    pub fn text(&self, selector: &str) -> String {
        self.texts(selector).into_iter().next().unwrap_or_else(|| panic!("the page has no {selector}"))
    }

    /// The text that a reader can see.
    pub fn visible_text(&self) -> String {
        self.value("document.body.innerText").as_str().unwrap().into()
    }

    /// The left, the top, the width and the height of each element, in pixels.
    pub fn boxes(&self, selector: &str) -> Vec<[f64; 4]> {
        let boxes = format!("[...document.querySelectorAll({selector:?})].map(node => node.getBoundingClientRect())");
        serde_json::from_value(self.value(&format!("{boxes}.map(box => [box.left, box.top, box.width, box.height])")))
            .unwrap()
    }

    /// Whether all of an element is in the window.
    pub fn shows(&self, selector: &str) -> bool {
        let [_, top, _, height] = self.boxes(selector)[0];
        height > 0.0 && top > -1.0 && Some(top + height - 1.0) <= self.value("innerHeight").as_f64()
    }

    /// The view's failed requests, slow requests, errors and warnings, as the page prints them.
    pub fn totals(&self) -> Vec<String> {
        self.texts("#totals b").iter().map(|total| total.replace(',', "")).collect()
    }

    pub fn click(&self, selector: &str) {
        let found = self.post("/element", json!({"using": "css selector", "value": selector}));
        let id = found.as_object().unwrap().values().next().unwrap().as_str().unwrap();
        self.post(&format!("/element/{id}/click"), json!({}));
    }

    pub fn press(&self, keys: impl IntoIterator<Item = char>) {
        let strokes =
            keys.into_iter().flat_map(|key| ["keyDown", "keyUp"].map(|kind| json!({"type": kind, "value": key})));
        self.post(
            "/actions",
            json!({"actions": [{"type": "key", "id": "keys", "actions": strokes.collect::<Value>()}]}),
        );
    }

    /// Drags across an element, between two shares of its width.
    pub fn drag(&self, selector: &str, shares: [f64; 2]) {
        let [left, top, width, _] = self.boxes(selector)[0];
        let [from, to] =
            shares.map(|share| json!({"type": "pointerMove", "x": (left + share * width) as u32, "y": top as u32 + 5}));
        let moves = json!([from, {"type": "pointerDown", "button": 0}, to, {"type": "pointerUp", "button": 0}]);
        self.post("/actions", json!({"actions": [{"type": "pointer", "id": "mouse", "actions": moves}]}));
    }

    /// Errors in the script, and whatever the page was refused.
    pub fn complaints(&self) -> Value {
        self.post("/se/log", json!({"type": "browser"}))
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        http::request("DELETE", self.port, &self.session, "");
    }
}
