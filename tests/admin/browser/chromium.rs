//! Headless Chromium, driven through its DevTools pipe, which needs no driver and opens no port.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::Stdio;

use base64::Engine;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};

use crate::site::PATIENCE;

const FLAGS: &str = "--headless --remote-debugging-pipe --disable-gpu --disable-quic --no-first-run --disable-sync \
    --disable-background-networking --disable-component-update --no-proxy-server --hide-scrollbars";

pub struct Chromium {
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    session: Option<Value>,
    last_id: u64,
    /// Uncaught exceptions, warnings, and whatever the content security policy had to stop.
    complaints: Vec<Value>,
    process: Child,
    _profile: tempfile::TempDir,
}

impl Chromium {
    pub async fn start() -> Self {
        let profile = tempfile::tempdir().unwrap();
        let as_root = profile.path().metadata().unwrap().uid() == 0;
        let mut process = Command::new("sh")
            // It reads commands from descriptor 3 and answers on 4.
            .args(["-c", r#"exec "${CHROMIUM:-chromium}" "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#, "sh"])
            .args(FLAGS.split(' ').chain(as_root.then_some("--no-sandbox")))
            .arg("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .env("TZ", "Europe/Berlin")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        let (input, output) = (process.stdin.take().unwrap(), BufReader::new(process.stdout.take().unwrap()));
        let mut browser =
            Self { input, output, session: None, last_id: 0, complaints: Vec::new(), process, _profile: profile };
        let target = browser.call("Target.createTarget", json!({ "url": "about:blank" })).await["targetId"].take();
        let mut attached = browser.call("Target.attachToTarget", json!({ "targetId": target, "flatten": true })).await;
        browser.session = Some(attached["sessionId"].take());
        browser.call("Runtime.enable", json!({})).await;
        browser.call("Log.enable", json!({})).await;
        browser.resize(1280, 900).await;
        browser
    }

    /// The result, or null if the call failed, as one does while a page is being replaced.
    async fn call(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        let mut message = json!({ "id": self.last_id, "method": method, "params": params });
        if let Some(session) = &self.session {
            message["sessionId"] = session.clone();
        }
        self.input.write_all(format!("{message}\0").as_bytes()).await.unwrap();
        loop {
            let mut bytes = Vec::new();
            tokio::time::timeout(PATIENCE, self.output.read_until(0, &mut bytes)).await.expect(method).unwrap();
            assert!(bytes.pop().is_some(), "Chromium has gone: install it, or name it in CHROMIUM");
            let mut reply: Value = serde_json::from_slice(&bytes).unwrap();
            if reply["id"] == self.last_id {
                return reply["result"].take();
            }
            let noisy =
                matches!(reply["method"].as_str(), Some("Runtime.exceptionThrown" | "Runtime.consoleAPICalled"));
            if noisy || reply["params"]["entry"]["source"] == "security" {
                self.complaints.push(reply);
            }
        }
    }

    pub async fn open(&mut self, url: &str) {
        self.call("Page.navigate", json!({ "url": url })).await;
    }

    pub async fn eval(&mut self, expression: &str) -> Value {
        self.call("Runtime.evaluate", json!({ "expression": expression, "returnByValue": true })).await["result"]["value"].take()
    }

    /// Waits until `expression` is neither false nor null, and returns its value.
    pub async fn until(&mut self, expression: &str) -> Value {
        let began = std::time::Instant::now();
        loop {
            let value = self.eval(expression).await;
            assert!(self.complaints.is_empty(), "{:#}", json!(self.complaints));
            if !matches!(value, Value::Null | Value::Bool(false)) {
                return value;
            }
            if began.elapsed() > PATIENCE {
                panic!("never true: {expression}\non a page that says: {}", self.eval("document.body.innerText").await);
            }
            tokio::time::sleep(std::time::Duration::from_millis(50)).await;
        }
    }

    /// Waits until something that `selector` finds shows `text`.
    pub async fn sees(&mut self, selector: &str, text: &str) {
        self.until(&format!("!!{}", find(selector, text))).await;
    }

    /// Clicks with the mouse, so that whatever covers the element gets in the way.
    pub async fn click(&mut self, selector: &str, text: &str) {
        let centre = "it => { it?.scrollIntoView({ block: 'center' }); const box = it?.getClientRects()[0];
            return box && [box.x + box.width / 2, box.y + box.height / 2] }";
        let point = self.until(&format!("({centre})({})", find(selector, text))).await;
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({ "type": kind, "x": point[0], "y": point[1], "button": "left", "clickCount": 1 });
            self.call("Input.dispatchMouseEvent", event).await;
        }
    }

    /// Replaces what the field called `name` holds.
    pub async fn fill(&mut self, name: &str, text: &str) {
        self.until(&format!("(it => (it?.focus(), it?.select(), !!it))(document.querySelector('[name={name}]'))"))
            .await;
        self.write(text).await;
    }

    pub async fn write(&mut self, text: &str) {
        self.call("Input.insertText", json!({ "text": text })).await;
    }

    pub async fn press(&mut self, key: &str) {
        let (code, text) = match key {
            "Enter" => (13, "\r"),
            "Tab" => (9, ""),
            "Escape" => (27, ""),
            letter => (0, letter),
        };
        self.call(
            "Input.dispatchKeyEvent",
            json!({ "type": "keyDown", "key": key, "text": text, "windowsVirtualKeyCode": code }),
        )
        .await;
        self.call("Input.dispatchKeyEvent", json!({ "type": "keyUp", "key": key, "windowsVirtualKeyCode": code }))
            .await;
    }

    pub async fn resize(&mut self, width: u64, height: u64) {
        let metrics = json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false });
        self.call("Emulation.setDeviceMetricsOverride", metrics).await;
    }

    pub async fn prefer(&mut self, scheme: &str) {
        self.call(
            "Emulation.setEmulatedMedia",
            json!({ "features": [{ "name": "prefers-color-scheme", "value": scheme }] }),
        )
        .await;
    }

    /// Saves the whole page under `target/tmp/dashboard`, for people to look at.
    pub async fn photograph(&mut self, name: &str) {
        let size = self.eval("[innerWidth, document.querySelector('dialog') ? innerHeight : document.documentElement.scrollHeight, scrollY]").await;
        let clip = json!({ "x": 0, "y": size[2], "width": size[0], "height": size[1], "scale": 1 });
        let image = self.call("Page.captureScreenshot", json!({ "clip": clip, "captureBeyondViewport": true })).await;
        let bytes = base64::engine::general_purpose::STANDARD.decode(image["data"].as_str().unwrap()).unwrap();
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("dashboard");
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(folder.join(format!("{name}.png")), bytes).unwrap();
    }

    pub async fn finish(mut self) {
        self.until("true").await;
        self.abandon().await;
    }

    /// Closes it whatever it has complained of.
    pub async fn abandon(mut self) {
        // It shuts down when its pipe closes.
        drop(self.input);
        tokio::time::timeout(PATIENCE, self.process.wait()).await.unwrap().unwrap();
    }
}

fn find(selector: &str, text: &str) -> String {
    let (selector, text) = (json!(selector), json!(text));
    format!(
        "[...document.querySelectorAll({selector})].find(it => it.checkVisibility() && it.innerText.includes({text}))"
    )
}
