//! What a reload does to the next fire, and to what is due or running.

use anyhow::Result;
use scheduler_runtime::model::stored::TriggerStatus;
use scheduler_runtime::prelude::*;

use crate::fixture::{Fixture, job_a};

#[tokio::test]
async fn other_changes_leave_the_next_fire_alone() -> Result<()> {
    let fixture = Fixture::new(&job_a("fixedRate: 100s")).await?;
    fixture.advance(30).await;
    for _ in 0..10 {
        assert!(fixture.reload(&job_a("fixedRate: 100s")).await?.is_empty());
    }
    fixture.reload(&job_a("fixedRate: 100s, priority: 9, description: new, jobData: { x: 1 }")).await?;
    fixture.advance(200).await;
    assert_eq!(fixture.runs.slots("a"), [0, 100, 200]);
    assert_eq!(fixture.last_result().await?["x"], 1);
    Ok(())
}

#[tokio::test]
async fn a_new_schedule_begins_from_now_and_nothing_fires_because_of_it() -> Result<()> {
    let fixture = Fixture::new(&job_a("fixedRate: 100s")).await?;
    fixture.advance(30).await;
    fixture.reload(&job_a("fixedRate: 7s")).await?;
    fixture.advance(10).await;
    fixture.reload(&job_a("cron: '0/20 * * * * ?'")).await?;
    fixture.advance(20).await;
    assert_eq!(fixture.runs.slots("a"), [0, 37, 60]);
    Ok(())
}

#[tokio::test]
async fn an_edited_single_fire_does_not_run_again_in_the_past() -> Result<()> {
    let fixture = Fixture::new(&job_a("at: 2030-01-01T00:00:10Z")).await?;
    fixture.advance(30).await;
    fixture.reload(&job_a("at: 2030-01-01T00:00:20Z")).await?;
    fixture.reload(&job_a("at: now")).await?;
    fixture.advance(5).await;
    assert_eq!(fixture.status("a").await?, TriggerStatus::Complete);
    fixture.reload(&job_a("at: 2030-01-01T00:01:00Z")).await?;
    fixture.advance(60).await;
    assert_eq!(fixture.runs.slots("a"), [10, 60]);
    Ok(())
}

#[tokio::test]
async fn a_zone_or_a_calendar_moves_the_next_fire() -> Result<()> {
    const DAY: u64 = 86_400;
    let file = |zone: &str, date: &str| {
        job_a(&format!("cron: '0 0 9 * * ?', zone: {zone}, calendar: off"))
            + &format!("calendars:\n  off: {{ kind: holiday, dates: [{date}] }}\n")
    };
    let fixture = Fixture::new(&file("UTC", "2031-01-01")).await?;
    assert_eq!(fixture.next("a").await?, Some(9 * 3600));
    fixture.reload(&file("Europe/Berlin", "2031-01-01")).await?;
    assert_eq!(fixture.next("a").await?, Some(8 * 3600));
    assert_eq!(fixture.reload(&file("Europe/Berlin", "2030-01-01")).await?.calendars.changed, ["off"]);
    assert_eq!(fixture.next("a").await?, Some(DAY + 8 * 3600));
    fixture.reload(&file("Europe/Berlin", "2031-01-01")).await?;
    assert_eq!(fixture.next("a").await?, Some(8 * 3600));
    Ok(())
}

#[tokio::test]
async fn a_slot_that_is_due_stays_owed() -> Result<()> {
    let fixture = Fixture::new(&job_a("cron: '10/10 * * * * ?'")).await?;
    fixture.scheduler.standby().await;
    fixture.advance(20).await;
    fixture.reload(&job_a("cron: '0/20 * * * * ?'")).await?;
    fixture.scheduler.start().await?;
    fixture.advance(25).await;
    assert_eq!(fixture.runs.slots("a"), [10, 20, 40]);
    Ok(())
}

#[tokio::test]
async fn a_long_run_finishes_and_still_blocks_overlap() -> Result<()> {
    let fixture = Fixture::new(&job_a("fixedRate: 1h, concurrent: true, jobData: { takes: 25 }")).await?;
    fixture.advance(5).await;
    fixture.reload(&job_a("fixedRate: 10s")).await?;
    fixture.advance(31).await;
    assert_eq!(fixture.runs.slots("a"), [0, 15, 25, 35]);
    assert_eq!(fixture.runs.starts("a"), [0, 25, 25, 35]);
    let history = fixture.scheduler.history(&HistoryQuery::default()).await?;
    assert!(history.iter().all(|row| row.outcome == Outcome::Succeeded), "{history:?}");
    Ok(())
}

#[tokio::test]
async fn a_run_blocks_overlap_even_if_its_job_is_removed_and_added_back() -> Result<()> {
    let file = job_a("fixedRate: 10s, jobData: { takes: 25 }");
    let fixture = Fixture::new(&file).await?;
    fixture.reload("jobDetails: {}").await?;
    fixture.advance(5).await;
    fixture.reload(&file).await?;
    fixture.advance(21).await;
    assert_eq!(fixture.runs.starts("a"), [0, 25]);
    Ok(())
}

#[tokio::test]
async fn a_new_delay_counts_from_the_end_of_the_run_in_flight() -> Result<()> {
    let fixture = Fixture::new(&job_a("fixedDelay: 1h, jobData: { takes: 25 }")).await?;
    fixture.advance(5).await;
    fixture.reload(&job_a("fixedDelay: 10s")).await?;
    fixture.advance(41).await;
    assert_eq!(fixture.runs.starts("a"), [0, 35, 45]);
    Ok(())
}

#[tokio::test]
async fn a_pause_survives() -> Result<()> {
    let fixture = Fixture::new(&job_a("cron: '5/10 * * * * ?'")).await?;
    fixture.scheduler.pause(Selection::trigger("a")).await?;
    fixture.reload(&job_a("cron: '7/10 * * * * ?'")).await?;
    fixture.reload("jobDetails: {}").await?;
    fixture.reload(&job_a("cron: '8/10 * * * * ?'")).await?;
    fixture.advance(30).await;
    assert_eq!(fixture.status("a").await?, TriggerStatus::Paused);
    fixture.scheduler.resume(Selection::trigger("a")).await?;
    fixture.advance(10).await;
    assert_eq!(fixture.runs.slots("a"), [38]);
    Ok(())
}

#[tokio::test]
async fn switching_off_and_on_catches_nothing_up() -> Result<()> {
    for off in ["cron: '5/10 * * * * ?', enabled: false", "cron: '-'"] {
        let fixture = Fixture::new(&job_a("cron: '5/10 * * * * ?'")).await?;
        fixture.advance(10).await;
        fixture.reload(&job_a(off)).await?;
        assert_eq!(fixture.status("a").await?, TriggerStatus::Disabled);
        fixture.advance(20).await;
        fixture.reload(&job_a("cron: '5/10 * * * * ?'")).await?;
        fixture.advance(10).await;
        assert_eq!(fixture.runs.slots("a"), [5, 35], "{off}");
    }
    Ok(())
}

#[tokio::test]
async fn a_fixed_delay_goes_on_when_it_is_given_another_job_during_a_run() -> Result<()> {
    let file = |job: &str| {
        job_a("jobData: { takes: 25 }")
            + &format!("  b: {{ targetMethod: note }}\ntriggers:\n  t: {{ jobDetail: {job}, fixedDelay: 10s }}\n")
    };
    let fixture = Fixture::new(&file("a")).await?;
    fixture.reload(&file("b")).await?;
    fixture.advance(45).await;
    assert_eq!((fixture.runs.starts("a"), fixture.runs.starts("b")), (vec![0], vec![10, 20, 30, 40]));
    Ok(())
}
