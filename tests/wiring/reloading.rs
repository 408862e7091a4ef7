//! Beans across a reload.

use scheduler_runtime::prelude::*;
use tokio::sync::{Semaphore, mpsc};

struct Desk {
    heard: mpsc::UnboundedSender<u32>,
    gate: Semaphore,
}

#[derive(serde::Deserialize)]
struct Tariff {
    cents: u32,
    desk: Bean<Desk>,
}

#[component(config)]
impl Tariff {
    #[job]
    async fn quote(&self) -> anyhow::Result<()> {
        self.desk.heard.send(self.cents)?;
        self.desk.gate.acquire().await?.forget();
        Ok(self.desk.heard.send(self.cents)?)
    }
}

#[tokio::test]
async fn a_run_keeps_its_bean_and_a_broken_bean_changes_nothing() -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("applicationContext.yaml");
    let save = |cents: &str| {
        let beans = format!(
            "beans: {{ tariff: {{ class: Tariff, properties: {{ cents: {cents}, desk: {{ ref: desk }} }} }} }}"
        );
        std::fs::write(&path, beans + "\njobDetails: { quote: { targetObject: tariff, targetMethod: quote } }\n")
    };
    let (heard, mut quotes) = mpsc::unbounded_channel();
    let desk = std::sync::Arc::new(Desk { heard, gate: Semaphore::new(0) });
    save("1")?;
    let scheduler =
        Scheduler::builder().annotations(false).watch(false).config(&path).bean(desk.clone()).build().await?;
    scheduler.start().await?;
    scheduler.run_now("quote").await?;
    assert_eq!(quotes.recv().await, Some(1));

    save("2")?;
    scheduler.reload().await?;
    save("free")?;
    let error = scheduler.reload().await.expect_err("the bean cannot be built").to_string();
    assert!(error.contains("`cents`: invalid value") && error.contains("applicationContext.yaml:1:"), "{error}");

    desk.gate.add_permits(2);
    assert_eq!(quotes.recv().await, Some(1));
    scheduler.run_now("quote").await?;
    assert_eq!(quotes.recv().await, Some(2));
    scheduler.shutdown().await;
    Ok(())
}
