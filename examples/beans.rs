//! Scheduled methods on a value that the program supplies, with another bean as a parameter.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use scheduler_runtime::prelude::*;

struct Mailer {
    sender: &'static str,
}

#[derive(Default)]
struct Outbox {
    waiting: AtomicU32,
}

#[component]
impl Outbox {
    #[scheduled(fixed_rate = "100ms")]
    async fn fill(&self) {
        self.waiting.fetch_add(1, Ordering::Relaxed);
    }

    /// This one is not async, so it runs on the thread pool.
    #[scheduled(fixed_delay = "300ms", initial_delay = "250ms")]
    fn flush(&self, mailer: Bean<Mailer>) {
        println!("{} sends {} letters", mailer.sender, self.waiting.swap(0, Ordering::Relaxed));
    }
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let scheduler =
        Scheduler::builder().bean(Outbox::default()).bean(Mailer { sender: "ops@example.com" }).build().await?;
    scheduler.start().await?;
    tokio::time::sleep(Duration::from_millis(700)).await;
    scheduler.shutdown().await;
    Ok(())
}
