//! Drives Chromium as a reader would: with real clicks, keys, reloads and history.
//!
//! The browser takes its debugging protocol on descriptor 3 and answers on 4. Each message is JSON
//! that ends in a NUL.

use crate::support::*;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::time::{Duration, Instant};

/// What the scripts of a test may call.
const HELPERS: &str = "
    const all = (selector) => [...document.querySelectorAll(selector)];
    const count = (selector) => all(selector).length;
    const texts = (selector) => all(selector).map((it) => it.textContent);
    const canvas = (name) => document.querySelector(`canvas[aria-label='${name}']`);
    const dot = (name, x, y) => [...canvas(name).getContext('2d').getImageData(x, y, 1, 1).data];
";

/// One tab, in a browser that ends with it.
pub struct Page {
    browser: Child,
    answers: BufReader<ChildStdout>,
    /// The tab's name in the protocol.
    tab: Option<Value>,
    last_id: u64,
    /// The address of the report, without any state.
    report: String,
    /// What the page's script threw.
    errors: Vec<Value>,
}

impl Page {
    /// Opens the project's `report.html`.
    pub fn open(chromium: &Chromium, project: &Project) -> Self {
        let mut browser = project
            .command_for("sh")
            .args([
                "-c",
                r#"exec "$0" "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#,
            ])
            .arg(chromium.as_ref())
            .args(["--headless", "--no-sandbox", "--disable-gpu"])
            .args(["--disable-background-networking", "--remote-debugging-pipe"])
            .arg(format!(
                "--user-data-dir={}",
                project.aside("browser").display()
            ))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut page = Page {
            answers: BufReader::new(browser.stdout.take().unwrap()),
            browser,
            tab: None,
            last_id: 0,
            report: format!("file://{}", project.path("report.html").display()),
            errors: Vec::new(),
        };
        let clipboard = json!({"permissions": ["clipboardReadWrite", "clipboardSanitizedWrite"]});
        page.ask("Browser.grantPermissions", clipboard);
        let target = page.ask("Target.createTarget", json!({"url": "about:blank"}));
        let attach = json!({"targetId": target["targetId"], "flatten": true});
        page.tab = Some(page.ask("Target.attachToTarget", attach)["sessionId"].take());
        page.ask("Runtime.enable", json!({}));
        page.ask(
            "Emulation.setFocusEmulationEnabled",
            json!({"enabled": true}),
        );
        page.resize(1100).follow("");
        page
    }

    fn send(&mut self, method: &str, parameters: Value) -> std::io::Result<()> {
        self.last_id += 1;
        let mut message = json!({"id": self.last_id, "method": method, "params": parameters});
        if let Some(tab) = &self.tab {
            message["sessionId"] = tab.clone();
        }
        let input = self.browser.stdin.as_mut().unwrap();
        input.write_all(format!("{message}\0").as_bytes())
    }

    /// The answer is null if the browser refuses, as it may while a page loads.
    fn ask(&mut self, method: &str, parameters: Value) -> Value {
        self.send(method, parameters).unwrap();
        loop {
            let mut bytes = Vec::new();
            self.answers.read_until(0, &mut bytes).unwrap();
            assert_eq!(bytes.pop(), Some(0), "the browser ended");
            let mut message: Value = serde_json::from_slice(&bytes).unwrap();
            if message["id"] == self.last_id {
                return message["result"].take();
            }
            if message["method"] == "Runtime.exceptionThrown" {
                self.errors.push(message);
            }
        }
    }

    /// The value of a script's last expression, or the words for what it threw.
    pub fn get(&mut self, script: &str) -> Value {
        let expression = format!("{{ {HELPERS} {script} }}");
        let ask = json!({"expression": expression, "returnByValue": true, "awaitPromise": true});
        let mut result = self.ask("Runtime.evaluate", ask)["result"].take();
        let is_error = result["subtype"] == "error";
        result[if is_error { "description" } else { "value" }].take()
    }

    /// Waits until `script` gives `wanted`.
    #[track_caller]
    pub fn expect(&mut self, script: &str, wanted: impl Into<Value>) -> &mut Self {
        let (wanted, start) = (wanted.into(), Instant::now());
        let mut found = self.get(script);
        while found != wanted && start.elapsed() < Duration::from_secs(120) {
            std::thread::sleep(Duration::from_millis(20));
            found = self.get(script);
        }
        assert_eq!(self.errors, [Value::Null; 0], "the page's script failed");
        assert_eq!(found, wanted, "{script}");
        self
    }

    /// Waits until the page shows these words.
    #[track_caller]
    pub fn says(&mut self, words: &str) -> &mut Self {
        let words = json!(words);
        let script = format!("const it = document.body.innerText; it.includes({words}) || it");
        self.expect(&script, true)
    }

    /// Clicks the first element that matches `selector` and holds `words`.
    #[track_caller]
    pub fn click(&mut self, selector: &str, words: &str) -> &mut Self {
        let (selector, words) = (json!(selector), json!(words));
        let middle = self.get(&format!(
            "const it = all({selector}).find((it) => it.textContent.includes({words}));
            it.scrollIntoView({{ block: 'center' }});
            const box = it.getBoundingClientRect();
            [box.x + box.width / 2, box.y + box.height / 2]"
        ));
        assert!(middle.is_array(), "no {selector} holds {words}");
        for kind in ["mousePressed", "mouseReleased"] {
            let (x, y) = (&middle[0], &middle[1]);
            let event = json!({"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1});
            self.ask("Input.dispatchMouseEvent", event);
        }
        self
    }

    pub fn press(&mut self, label: &str) -> &mut Self {
        self.click("button", label)
    }

    pub fn type_keys(&mut self, keys: &str) -> &mut Self {
        for key in keys.chars() {
            let event = json!({"type": "keyDown", "key": key, "text": key});
            self.ask("Input.dispatchKeyEvent", event);
        }
        self
    }

    pub fn resize(&mut self, width: u32) -> &mut Self {
        let size = json!({"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false});
        self.ask("Emulation.setDeviceMetricsOverride", size);
        self
    }

    pub fn back(&mut self) -> &mut Self {
        self.get("history.back()");
        self
    }

    /// Goes to another page, from which Back leads to the report.
    pub fn leave(&mut self) -> &mut Self {
        self.ask("Page.navigate", json!({"url": "about:blank"}));
        self.expect("location.href", "about:blank")
    }

    /// Loads the report afresh, with `state` at the end of its address.
    pub fn follow(&mut self, state: &str) -> &mut Self {
        let url = format!("{}{state}", self.report);
        self.leave().ask("Page.navigate", json!({"url": url}));
        self.expect("count('#bar') && document.readyState", "complete")
    }

    /// Makes the functions of `script` known to the scripts that follow.
    pub fn define(&mut self, script: &str) -> &mut Self {
        self.ask("Runtime.evaluate", json!({"expression": script}));
        self
    }

    pub fn reload(&mut self) -> &mut Self {
        self.get("window.isOld = true");
        self.ask("Page.reload", json!({}));
        self.expect("window.isOld ?? document.readyState", "complete")
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        self.tab = None;
        if self.send("Browser.close", json!({})).is_err() {
            let _ = self.browser.kill();
        }
        let _ = self.browser.wait();
    }
}
