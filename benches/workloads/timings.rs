//! Durations, collected by name.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::Value;

use crate::steady::percentile;

#[derive(Default)]
pub struct Timings(RefCell<BTreeMap<String, Vec<i64>>>);

impl Timings {
    pub fn note(&self, name: &str, took: Duration) {
        self.0.borrow_mut().entry(name.to_owned()).or_default().push(took.as_micros() as i64);
    }

    pub async fn time<T>(&self, name: &str, work: impl Future<Output = Result<T>>) -> Result<T> {
        let start = Instant::now();
        work.await.inspect(|_| self.note(name, start.elapsed()))
    }

    pub fn names(&self) -> Vec<String> {
        self.0.borrow().keys().cloned().collect()
    }

    /// In milliseconds.
    pub fn medians(self) -> Value {
        self.0.into_inner().into_iter().map(|(name, mut micros)| (name, percentile(&mut micros, 0.5))).collect()
    }
}
