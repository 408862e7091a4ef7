//! What keeps the reload of a large file small.

use std::sync::Arc;

use anyhow::{Context, Result};

use crate::fixture::Fixture;

#[tokio::test]
async fn an_edit_is_found_on_any_page_of_a_durable_store() -> Result<()> {
    let job = |index: usize, rate: &str| {
        format!("  j{index:05}: {{ targetMethod: note, fixedRate: {rate}, initialDelay: 1d, timeout: {rate} }}\n")
    };
    let head = "scheduler.jobStore.url: sqlite:jobs.db\njobDetails:\n";
    // Exactly one page of even numbers, and then a few more.
    let stored = || (0..5003).map(|index| 2 * index);
    let fixture = Fixture::new(&stored().fold(head.to_owned(), |file, index| file + &job(index, "1h"))).await?;

    let kept = stored().filter(|index| ![0, 10_000].contains(index));
    let edited = kept.chain([9997, 9999, 20_000]).map(|index| match index {
        9998 | 10_002 => job(index, "2h"),
        _ => job(index, "1h"),
    });
    let summary = fixture.reload(&format!("{head}{}", edited.collect::<String>())).await?;
    for difference in [&summary.jobs, &summary.triggers] {
        assert_eq!(difference.added, ["j09997", "j09999", "j20000"]);
        assert_eq!(difference.changed, ["j09998", "j10002"]);
        assert_eq!(difference.retired, ["j00000", "j10000"]);
    }
    assert!(fixture.scheduler.reload().await?.is_empty());
    Ok(())
}

#[tokio::test]
async fn what_a_reload_leaves_alone_is_not_held_twice() -> Result<()> {
    let file = |rate| {
        format!(
            "jobDetails:\n  a: {{ targetMethod: note, at: 2031-01-01T00:00:00 }}\n  b: {{ targetMethod: note, fixedRate: {rate} }}"
        )
    };
    let fixture = Fixture::new(&file("1h")).await?;
    let (job, trigger) = (fixture.scheduler.job("a").await?.context("a is stored")?, fixture.trigger("a").await?);
    let holders = || (Arc::strong_count(&job.detail), Arc::strong_count(&trigger.trigger));
    let before = holders();
    for rate in ["2h", "3h"] {
        assert_eq!(fixture.reload(&file(rate)).await?.triggers.changed, ["b"]);
    }
    // The declarations in force still hold the store's own values. The old ones are freed in the background.
    let deadline = std::time::Instant::now() + crate::fixture::seconds(60);
    while holders() != before {
        assert!(std::time::Instant::now() < deadline, "{:?} holders, and {before:?} before", holders());
        tokio::time::sleep(std::time::Duration::from_millis(5)).await;
    }
    Ok(())
}
