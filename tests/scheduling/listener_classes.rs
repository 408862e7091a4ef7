//! Listeners that a file declares: the built-in classes, and an application's own.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc;

use scheduler_runtime::model::HistoryEntry;
use scheduler_runtime::prelude::*;
use scheduler_runtime::register_listener;
use serde_json::Value;

use crate::listeners::Ear;
use crate::rig::*;

/// Counts the runs that this one value has heard of.
#[derive(serde::Deserialize)]
struct Tally {
    label: Bean<Label>,
    ear: Bean<Ear>,
    #[serde(default)]
    count: AtomicU32,
}

#[derive(serde::Deserialize)]
struct Label {
    text: String,
}

#[component(config)]
impl Label {}

impl JobListener for Tally {
    async fn job_was_executed(&self, _: &HistoryEntry) {
        self.ear.note(format!("{} {}", self.label.text, self.count.fetch_add(1, Ordering::Relaxed) + 1));
    }
}
register_listener!(Tally as JobListener);

fn write_file(site: &Site, text: &str) -> PathBuf {
    let path = site.folder.path().join("applicationContext.yaml");
    std::fs::write(&path, text).unwrap();
    path
}

#[tokio::test]
async fn a_reload_rebuilds_only_the_listeners_that_changed_and_a_bad_one_changes_nothing() {
    let (site, ear) = (Site::new(), Ear::default());
    let file = |label: &str, jobs: &str, count: &str| {
        let text = format!(
            "beans: {{ label: {{ class: Label, properties: {{ text: {label} }} }} }}\n\
             listeners:\n  tally:\n    class: Tally\n    jobs: ['{jobs}']\n    \
             properties: {{ label: {{ ref: label }}, ear: {{ ref: ear }}, count: {count} }}\n"
        );
        write_file(&site, &text)
    };
    let scheduler = site.node(|builder| builder.config(file("old", "*", "0")).named_bean("ear", ear.clone())).await;
    scheduler.schedule(job("a"), every("t", 10).start_time(at(10))).await.unwrap();
    for (label, jobs, count, heard) in [
        ("old", "*", "0", &["old 1"][..]),
        ("old", "*", "0", &["old 2"]),
        ("new", "*", "many", &["old 3"]),
        ("new", "*", "0", &["new 1"]),
        ("new", "*", "50", &["new 51"]),
        ("new", "other/*", "50", &[]),
    ] {
        file(label, jobs, count);
        assert_eq!(scheduler.reload().await.is_ok(), count != "many");
        site.clock.advance(secs(10)).await;
        assert_eq!(ear.take(), heard);
    }
    file("last", "a", "0");
    scheduler.reload().await.unwrap();
    write_file(&site, "scheduler: { timeZone: UTC }");
    scheduler.reload().await.unwrap();
    site.clock.advance(secs(10)).await;
    assert!(ear.take().is_empty());
}

#[tokio::test]
async fn every_mistake_is_shown_at_its_line() {
    let site = Site::new();
    let text = "listeners:
  a: { class: webhok }
  b: { class: webhook, properties: { url: 'ftp://localhost/' } }
  c: { class: webhook, properties: { url: 'http://localhost/', maxAttempts: 11 } }
  d: { class: command, properties: { timeout: 1s } }
  e: { class: log, properties: { levl: warn } }
  f: { class: Tally, properties: { label: { ref: nobody }, ear: { ref: nobody } } }
  sound: { class: log, properties: { level: WARN } }
";
    let error = site.builder().config(write_file(&site, text)).build().await.unwrap_err().to_string();
    let clues =
        ["did you mean `webhook`?", "not an HTTP address", "from 1 to 10", "`command` or `shell`", "levl", "nobody"];
    for (line, clue) in (2..).zip(clues) {
        assert!(error.contains(&format!("applicationContext.yaml:{line}:")) && error.contains(clue), "{clue}: {error}");
    }
    assert!(!error.contains("applicationContext.yaml:8:"), "{error}");
}

/// A server on loopback that answers with these statuses in turn, or for 0 never. It hands on each head and body.
fn server(statuses: &'static [u16]) -> (String, mpsc::Receiver<(String, Value)>) {
    let (socket, (sender, requests)) = (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
    let url = format!("http://{}/hook", socket.local_addr().unwrap());
    std::thread::spawn(move || {
        let mut unanswered = Vec::new();
        for (status, stream) in statuses.iter().zip(socket.incoming()) {
            let (mut reader, mut head) = (BufReader::new(stream.unwrap()), String::new());
            while reader.read_line(&mut head).unwrap() > 2 {}
            let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
            let mut body = vec![0; length.parse().unwrap()];
            reader.read_exact(&mut body).unwrap();
            sender.send((head, serde_json::from_slice(&body).unwrap())).unwrap();
            match status {
                0 => unanswered.push(reader),
                _ => write!(reader.get_mut(), "HTTP/1.1 {status} X\r\ncontent-length: 0\r\n\r\n").unwrap(),
            }
        }
    });
    (url, requests)
}

#[tokio::test]
async fn a_webhook_posts_the_event_masks_secrets_and_tries_a_few_times() {
    let (url, requests) = server(&[500, 503, 500, 0, 200, 200]);
    let file = format!(
        "scheduler: {{ instanceId: north }}\n\
         listeners: {{ alerts: {{ class: webhook, events: [jobSucceeded], properties: \
         {{ url: '{url}', headers: {{ X-Key: '${{CARGO_MANIFEST_DIR}}' }}, timeout: 3s }} }} }}"
    );
    let rig = Rig::with(|builder| builder.config_text(file)).await;
    // Cargo sets this variable, and whatever a listener takes from the environment is a secret.
    let secret = std::env::var("CARGO_MANIFEST_DIR").unwrap();
    rig.add(job("a").data("result", format!("in {secret}")), every("t", 100)).await;
    let mut slots = Vec::new();
    for second in [0, 1, 2, 3, 99, 150] {
        rig.until(second).await;
        for (head, body) in requests.try_iter() {
            let lines =
                ["POST /hook ", &format!("x-key: {secret}"), "application/json", "scheduler-instance-id: north"];
            assert!(lines.iter().all(|line| head.contains(line)), "{head}");
            assert_eq!([&body["event"], &body["job"], &body["result"]], ["jobSucceeded", "a", "in ******"]);
            slots.push((second, second_of(body["scheduledTime"].as_str().unwrap().parse().unwrap())));
        }
    }
    assert_eq!(slots, [(0, 0), (1, 0), (3, 0), (150, 100), (150, 100)]);
}

#[cfg(unix)]
#[tokio::test]
async fn a_command_runs_beside_the_file_and_gets_the_event_as_text() {
    let site = Site::new();
    let text = r#"
listeners:
  script:
    class: command
    events: [jobFailed, schedulerStandby]
    properties:
      shell: printf '%s|%s|%s\n' "${SCHEDULER_EVENT_KIND}" "$SCHEDULER_JOB" "$SCHEDULER_EVENT" >> heard
"#;
    let scheduler = site.node(|builder| builder.config(write_file(&site, text))).await;
    scheduler.schedule(job("$(exit 1) \"a\"").data("failures", 1), once("t", 0)).await.unwrap();
    site.until(1).await;
    scheduler.standby().await;
    site.until(2).await;
    let heard = std::fs::read_to_string(site.folder.path().join("heard")).unwrap();
    let (first, last) = heard.split_once('\n').unwrap();
    let event: Value = serde_json::from_str(first.strip_prefix("jobFailed|$(exit 1) \"a\"|").unwrap()).unwrap();
    assert_eq!(event["message"], "attempt 1 failed");
    assert_eq!(last, "schedulerStandby||{\"event\":\"schedulerStandby\"}\n");
}

#[tokio::test]
async fn the_log_class_writes_each_event_at_its_level() {
    let log = log();
    let file = "listeners: { diary: { class: log, events: [jobAdded], properties: { level: warn } } }";
    let rig = Rig::with(|builder| builder.config_text(file)).await;
    rig.add(job("logged"), once("t", 0)).await;
    rig.until(1).await;
    let line = log.line_with("listener=diary");
    assert!(line.contains("WARN") && line.contains(r#"{"event":"jobAdded","job":"logged"}"#), "{line}");
}

#[cfg(unix)]
#[test]
fn a_dry_run_tells_no_listener() {
    use std::process::{Command, Stdio};

    for dry in [false, true] {
        let text = "jobDetails: { a: { shell: 'true', fixedRate: 50ms } }\nlisteners: { diary: { class: log } }";
        let site = Site::new();
        let mut child = Command::new(env!("CARGO_BIN_EXE_scheduler"))
            .args(["run", "-c"])
            .arg(write_file(&site, text))
            .args(dry.then_some("--dry-run"))
            .env_remove("RUST_LOG")
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
        let telling = lines.filter(|line| line.contains("would run") || line.contains("diary"));
        let heard: Vec<_> = telling.take(10).map(|line| line.contains("diary")).collect();
        child.kill().and_then(|()| child.wait()).unwrap();
        assert_eq!(heard, [!dry; 10]);
    }
}
