//! Rows that cannot be read, and tables that must not grow for ever.

use std::time::Duration;

use scheduler_runtime::model::stored::{Changes, Reads, RunSelect};
use scheduler_runtime::model::{HistoryEntry, HistorySettings};
use scheduler_runtime::prelude::*;
use scheduler_runtime::store::Purpose;

use crate::database::{CROWD, Database, assert_says, due_now, eventually};

on_each!(
    an_unreadable_row_stops_no_other_and_can_be_replaced,
    runs_that_cannot_be_told_apart_are_not_passed_over,
    finished_work_leaves_only_history
);

async fn an_unreadable_row_stops_no_other_and_can_be_replaced(database: Database) {
    let (scheduler, fires) = database.scheduler().await;
    scheduler.standby().await;
    for key in ["garbled", "newer", "orphan", "sound"] {
        scheduler.apply(due_now(key)).await.unwrap();
    }
    database.execute("UPDATE @triggers SET record = 'nonsense' WHERE trigger_key = 'garbled'").await;
    database.execute("UPDATE @triggers SET record = REPLACE(record, '[1,', '[2,') WHERE trigger_key = 'newer'").await;
    database.execute("UPDATE @jobs SET record = '' WHERE job_key = 'orphan'").await;
    scheduler.start().await.unwrap();
    fires.reach("sound", 1).await;
    let soon = jiff::Timestamp::now().as_millisecond() + 5000;
    eventually(async || database.count(&format!("@triggers WHERE due > {soon}")).await == 3).await;
    assert_eq!(["garbled", "newer", "orphan"].map(|key| fires.of(key)), [0; 3]);
    assert_eq!(database.count("@triggers WHERE record = 'nonsense'").await, 1);
    let listed = scheduler.triggers(&TriggerQuery { limit: 1, ..TriggerQuery::default() }).await.unwrap();
    assert_eq!(listed.iter().map(|row| row.key().as_str()).collect::<Vec<_>>(), ["orphan"]);

    for key in ["garbled", "orphan"] {
        let trigger = Trigger::new(key, Schedule::FixedRate(Duration::from_millis(100)));
        scheduler.upsert(JobDetail::new(key, "note"), trigger).await.unwrap();
        fires.reach(key, 1).await;
    }
    scheduler.shutdown().await;
}

async fn runs_that_cannot_be_told_apart_are_not_passed_over(database: Database) {
    let (scheduler, _) = database.crowded_scheduler().await;
    database.execute("UPDATE @runs SET members = 'nonsense'").await;
    let stranger = database.open().await.unwrap();
    let reads = Reads { runs: vec![RunSelect::Job("crowd7".into())], ..Reads::default() };
    let error = stranger.begin(Purpose::Look).await.unwrap().read(&reads).await.unwrap_err();
    assert_says(&error, &["`members`", "cannot be read"]);

    scheduler
        .apply((0..CROWD).map(|index| format!("crowd{index}")).fold(Batch::new(), Batch::interrupt))
        .await
        .unwrap();
    eventually(async || database.count("@runs").await == 0).await;
    scheduler.shutdown().await;
    stranger.prune(&HistorySettings::default()).await.unwrap();
    assert_eq!(database.count("@interrupts").await, 0);
}

async fn finished_work_leaves_only_history(database: Database) {
    let (scheduler, fires) = database.scheduler().await;
    let follower = Trigger::new("follower", Schedule::after(["leader"], Condition::default()));
    scheduler.apply(due_now("leader").schedule(JobDetail::new("follower", "note"), follower)).await.unwrap();
    fires.reach("follower", 1).await;
    scheduler.unschedule("follower").await.unwrap();
    eventually(async || database.count("@jobs").await == 0).await;
    scheduler.shutdown().await;
    database.open().await.unwrap().prune(&HistorySettings::default()).await.unwrap();
    let leftovers = (!database.is("sqlite")).then_some("leftovers");
    for table in ["triggers", "tags", "runs", "nodes", "permits"].into_iter().chain(leftovers) {
        assert_eq!(database.count(&format!("@{table}")).await, 0, "{table}");
    }
}

/// There are more of them than one step may follow up, and a quiet one must lose nothing.
#[tokio::test]
async fn many_busy_triggers_are_held_near_their_cap() {
    let database = Database::sqlite();
    const TRIGGERS: usize = 300;
    let (store, mut policy) = (database.open().await.unwrap(), HistorySettings::default());
    policy.runs_per_trigger = 250;
    let now = Moment::floor(jiff::Timestamp::now());
    let entry = |key: String| HistoryEntry::new((&key).into(), key.into(), now, Outcome::Succeeded, "node".into(), now);
    for round in 0..20 {
        let busy = (0..20 * TRIGGERS).map(|index| entry(format!("busy{}", index % TRIGGERS)));
        let history = busy.chain((round == 0).then(|| entry("quiet".into()))).collect();
        store.begin(Purpose::Complete).await.unwrap().commit(Changes { history, ..Changes::default() }).await.unwrap();
        while round >= 12 && store.prune(&policy).await.unwrap() {}
    }
    let kept = database.count("@history WHERE trigger_key <> 'quiet'").await as usize;
    assert!((250 * TRIGGERS..260 * TRIGGERS).contains(&kept), "{kept} of {}", 400 * TRIGGERS);
    assert_eq!(database.count("@history WHERE trigger_key = 'quiet'").await, 1);
}
