//! What is remembered, and for how long.

use scheduler_runtime::prelude::*;

use crate::rig::*;

#[tokio::test]
async fn keep_chooses_the_outcomes_and_all_are_counted() {
    for (keep, kept) in [("all", 2), ("failures", 1), ("none", 0)] {
        let rig = Rig::with(|builder| builder.set("scheduler.history.keep", keep)).await;
        rig.add(job("a").durable(true), once("bad", 0).data("failures", 1)).await;
        rig.add_trigger(once("good", 1).for_job("a")).await.unwrap();
        rig.until(2).await;
        assert_eq!(rig.outcomes("a").await, [(0, Outcome::Failed), (1, Outcome::Succeeded)][..kept]);
        assert_eq!(rig.activity(at(0)).await.unwrap().iter().map(|it| it.count).sum::<u64>(), 2);
    }
}

#[tokio::test]
async fn a_busy_trigger_keeps_its_latest_entries_and_pushes_out_no_others() {
    let rig = Rig::with(|builder| builder.set("scheduler.history.runsPerTrigger", 3)).await;
    rig.add(job("rare"), once("rare", 0)).await;
    rig.add(job("busy"), every("busy", 1).repeat_count(19)).await;
    // Housekeeping happens while the scheduler is awake.
    rig.add(job("later"), every("later", HOUR)).await;
    rig.until(3 * HOUR).await;
    assert_eq!(rig.outcomes("busy").await, [17, 18, 19].map(|slot| (slot, Outcome::Succeeded)));
    assert_eq!(rig.outcomes("rare").await.len(), 1);
}

#[tokio::test]
async fn entries_go_after_the_retention() {
    let rig = Rig::with(|builder| builder.set("scheduler.history.retention", "60h")).await;
    rig.add(job("a"), every("t", DAY)).await;
    rig.until(10 * DAY).await;
    assert_eq!(rig.outcomes("a").await, [8, 9, 10].map(|day| (day * DAY, Outcome::Succeeded)));
}

#[tokio::test]
async fn history_is_paged_from_the_latest_and_filtered() {
    let rig = Rig::of(job("a"), every("good", 10)).await;
    rig.add_trigger(once("bad", 15).data("failures", 1).for_job("a")).await.unwrap();
    rig.until(30).await;
    let slots = async |query: HistoryQuery| {
        rig.history(&query).await.unwrap().iter().map(|row| second_of(row.scheduled_time)).collect::<Vec<_>>()
    };
    let page = HistoryQuery { limit: 2, ..HistoryQuery::default() };
    let before = rig.history(&page).await.unwrap().last().map(|row| row.id);
    assert_eq!(slots(page.clone()).await, [30, 20]);
    assert_eq!(slots(HistoryQuery { before, ..page.clone() }).await, [15, 10]);
    assert_eq!(slots(HistoryQuery { outcomes: vec![Outcome::Failed], ..page.clone() }).await, [15]);
    let early = HistoryQuery { trigger: Some("good".into()), scheduled_until: Some(at(15)), ..page };
    assert_eq!(slots(early).await, [10, 0]);
}
