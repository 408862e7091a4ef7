//! Every line of `tests/vectors/`.

use jiff::Timestamp;
use scheduler_cron::{Cron, Zone};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::fires;

#[derive(Deserialize)]
struct Question {
    id: String,
    cron: Cron,
    zone: Zone,
    after: Timestamp,
    next: Vec<Timestamp>,
}

#[derive(Deserialize)]
pub struct Verdict {
    id: String,
    pub cron: String,
    #[serde(default)]
    accepted: bool,
}

pub fn load<T: DeserializeOwned>(name: &str) -> Vec<T> {
    let path = format!("{}/tests/vectors/{name}.jsonl", env!("CARGO_MANIFEST_DIR"));
    let text = std::fs::read_to_string(path).expect("a vector file");
    assert!(!text.is_empty());
    text.lines().map(|line| serde_json::from_str(line).unwrap_or_else(|error| panic!("{line}: {error}"))).collect()
}

fn gives_next(name: &str) {
    for Question { id, cron, zone, after, next } in load(name) {
        assert_eq!(fires(&cron, zone, after).take(5).collect::<Vec<_>>(), next, "{id}: {cron} in {zone}");
    }
}

fn gives_verdict(name: &str) {
    for Verdict { id, cron, accepted } in load(name) {
        let result = Cron::parse(&cron);
        assert_eq!(result.is_ok(), accepted, "{id}: {cron}: {result:?}");
        assert!(result.err().is_none_or(|error| error.help().is_some()), "{id} offers no fix");
    }
}

#[test]
fn ordinary_expressions() {
    gives_next("cron");
}

#[test]
fn clock_changes() {
    gives_next("cron-dst");
}

#[test]
fn lists_with_l_and_w() {
    gives_next("cron-2.5");
}

#[test]
fn cases_that_quartz_gets_wrong() {
    gives_next("quartz-faults");
}

#[test]
fn expressions_that_quartz_refuses() {
    gives_verdict("cron-invalid");
}

#[test]
fn malformed_expressions_that_quartz_accepts() {
    gives_verdict("cron-lenient");
}
