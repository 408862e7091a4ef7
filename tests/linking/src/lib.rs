//! A crate of jobs, none of which a program calls.

#![forbid(unsafe_code)]

use scheduler_runtime::{component, scheduled};

#[scheduled(fixed_rate = "1m")]
async fn from_library() {}

#[derive(serde::Deserialize)]
struct Mailer;

#[component(config)]
impl Mailer {
    #[job]
    fn flush(&self) {}
}
