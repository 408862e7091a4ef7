//! Declarations that several scenarios share.

use serde_json::{Value, json};

/// Three jobs that fire every second: one that ends at once, one that is always under way, and one that counts its runs.
pub fn steady_load() -> Value {
    json!({ "jobDetails": {
        "quick": every_second("work"),
        "slow": { "targetMethod": "work", "fixedRate": "1s", "concurrent": true, "jobData": { "millis": 1500 } },
        "counter": { "targetMethod": "work", "fixedRate": "1s", "persistJobData": true, "jobData": { "millis": 100 } },
    }})
}

pub fn every_second(target: &str) -> Value {
    json!({ "targetMethod": target, "fixedRate": "1s" })
}

/// A job that runs once, at once, and goes on until the scenario releases `name`. It has `options` besides.
pub fn held(name: &str, mut options: Value) -> Value {
    options["targetMethod"] = "work".into();
    options["at"] = "now".into();
    options["jobData"]["until"] = name.into();
    options
}

/// The declarations of `base`, and these jobs.
pub fn with<const N: usize>(mut base: Value, jobs: [(&str, Value); N]) -> Value {
    jobs.into_iter().for_each(|(name, job)| base["jobDetails"][name] = job);
    base
}

pub fn only<const N: usize>(jobs: [(&str, Value); N]) -> Value {
    with(json!({}), jobs)
}
