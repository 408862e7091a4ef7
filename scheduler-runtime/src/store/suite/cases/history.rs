//! History, its pruning, and the counts of outcomes.

use super::prelude::*;
use super::records::{AWKWARD_TEXT, awkward_data};

const MINUTE: i64 = 60_000;

fn entries(rows: Vec<HistoryRow>) -> Vec<HistoryEntry> {
    rows.into_iter().map(|row| row.entry).collect()
}

async fn prune(store: &Handle, retention: Duration, runs_per_trigger: u32) -> Result<()> {
    while store.prune(&HistorySettings { keep: Keep::All, retention, runs_per_trigger }).await? {}
    Ok(())
}

/// Every outcome and every detail, with any text in it.
pub async fn history_keeps_every_field(scratch: &Scratch) -> Result<()> {
    let store = scratch.open().await?;
    let detail = HistoryDetail {
        reason: Some(Reason::Panicked),
        message: Some(AWKWARD_TEXT.into()),
        count: Some(1 << 40),
        last_scheduled_time: Some(Moment::MAX),
        next_attempt: Some(at(9)),
        output: Some(AWKWARD_TEXT.repeat(2000)),
        result: Some(serde_json::json!([1.5, AWKWARD_TEXT, null])),
        job_data: awkward_data(),
        trigger_data: awkward_data(),
        zone: Some(crate::model::Zone::utc()),
        rerun: true,
    };
    let full = HistoryEntry {
        scheduled_time: Moment::MIN,
        attempt: u32::MAX,
        instance_id: "nœud 'one'".into(),
        fire_id: Some(fire(at(0)).id),
        started: Some(at(-1)),
        recovering: true,
        detail: detail.into(),
        ..entry("g/job", "h/trigger", 3, Outcome::Failed)
    };
    let mut written = Vec::from(Outcome::ALL.map(|outcome| entry("job", "t", 0, outcome)));
    written.push(full);
    store.write(recording(written.clone())).await?;
    written.reverse();
    assert_eq!(entries(store.all_history().await?), written);
    Ok(())
}

/// Entries are in the order in which they were appended, whatever their times, and keep their ids.
pub async fn history_is_listed_in_pages(scratch: &Scratch) -> Result<()> {
    let (store, other) = (scratch.open().await?, scratch.open().await?);
    let mut written: Vec<_> = (0..25).map(|index| entry("job", "t", index * 7 % 25, Outcome::Succeeded)).collect();
    for (batch, store) in written.chunks(10).zip([&store, &other, &store]) {
        store.write(recording(batch.to_vec())).await?;
    }
    written.reverse();
    let all = store.all_history().await?;
    assert!(all.is_sorted_by(|later, earlier| later.id > earlier.id));
    assert_eq!(entries(all.clone()), written);
    let mut query = HistoryQuery { limit: 4, ..HistoryQuery::default() };
    for page in all.chunks(4).chain([&[][..]]) {
        assert_eq!(other.history(&query).await?, page);
        query.before = page.last().map(|row| row.id);
    }
    assert_eq!(store.history(&HistoryQuery { before: Some(u64::MAX), ..query.clone() }).await?, all[..4]);
    assert_eq!(store.history(&HistoryQuery { limit: 0, ..query }).await?, []);
    Ok(())
}

/// Conditions combine, and the limit counts only what matches.
pub async fn history_is_filtered(scratch: &Scratch) -> Result<()> {
    let store = scratch.open().await?;
    let varied = |index: usize| {
        let outcome = [Outcome::Succeeded, Outcome::Failed, Outcome::Succeeded, Outcome::Missed, Outcome::Lost];
        entry(["a", "b"][index % 2], ["a", "b", "c"][index % 3], index as i64 * 7 % 60, outcome[index % 5])
    };
    store.write(recording((0..60).map(varied))).await?;
    let all = store.all_history().await?;
    assert_eq!(all.len(), 60);
    let keys = [None, Some("a"), Some("c")].map(|key| key.map(Key::from));
    let outcomes = [vec![], vec![Outcome::Failed, Outcome::Lost, Outcome::Failed], vec![Outcome::Succeeded]];
    for (job, trigger) in keys.iter().flat_map(|job| keys.clone().map(|trigger| (job.clone(), trigger))) {
        for outcomes in outcomes.clone() {
            let wide = HistoryQuery { job: job.clone(), trigger: trigger.clone(), outcomes, ..HistoryQuery::default() };
            let (scheduled_until, before) = (Some(at(30)), Some(all[7].id));
            for query in [HistoryQuery { scheduled_until, before, limit: 3, ..wide.clone() }, wide] {
                let expected: Vec<_> = all.iter().filter(|row| query.matches(row)).take(query.limit).cloned().collect();
                assert_eq!(store.history(&query).await?, expected, "{query:?}");
            }
        }
    }
    Ok(())
}

/// Entries go once they ended longer ago than the retention, however many they are, and ids are not used again.
pub async fn old_history_is_pruned(scratch: &Scratch) -> Result<()> {
    let store = scratch.open().await?;
    let old = (0..12_000).map(|index| entry("job", &format!("t{}", index % 40), -MINUTE - 1, Outcome::Failed));
    let late_run = HistoryEntry { scheduled_time: at(-9 * MINUTE), ..entry("job", "t0", -1, Outcome::Failed) };
    store.write(recording(old.chain([entry("job", "t0", -MINUTE, Outcome::Succeeded), late_run]))).await?;
    let kept = store.history(&HistoryQuery { limit: 2, ..HistoryQuery::default() }).await?;
    prune(&store, Duration::from_secs(60), 1000).await?;
    assert_eq!(store.all_history().await?, kept);
    assert_eq!(store.history(&HistoryQuery { job: Some("job".into()), ..HistoryQuery::default() }).await?, kept);

    scratch.clock.set(at(MINUTE));
    prune(&store, Duration::from_secs(60), 1000).await?;
    assert_eq!(store.all_history().await?, []);
    store.write(recording([entry("job", "t0", MINUTE, Outcome::Failed)])).await?;
    assert!(store.all_history().await?[0].id > kept[0].id);
    Ok(())
}

/// Each trigger keeps its latest entries, so a busy one cannot push out a quiet one's. A lowered cap applies to all.
pub async fn surplus_history_is_pruned(scratch: &Scratch) -> Result<()> {
    let store = scratch.open().await?;
    let record = |trigger, times: std::ops::Range<i64>| {
        store.write(recording(times.map(|time| entry("job", trigger, time, Outcome::Succeeded))))
    };
    let left_after_pruning = async |cap| -> Result<Vec<i64>> {
        scratch.clock.jump(Duration::from_secs(3600));
        prune(&store, Duration::from_secs(86_400), cap).await?;
        Ok(store.all_history().await?.iter().map(|row| row.ended.as_millis() - at(0).as_millis()).collect())
    };
    record("nightly", 0..2).await?;
    record("busy", 10..2500).await?;
    assert_eq!(left_after_pruning(3).await?, [2499, 2498, 2497, 1, 0]);
    record("busy", 3000..3002).await?;
    assert_eq!(left_after_pruning(3).await?, [3001, 3000, 2499, 1, 0]);
    assert_eq!(left_after_pruning(1).await?, [3001, 1]);
    Ok(())
}

/// Counts add up across commits and handles, without any history, and go after a day.
pub async fn activity_is_counted_by_the_minute(scratch: &Scratch) -> Result<()> {
    use Outcome::{Failed, Missed, Succeeded};
    let (store, other) = (scratch.open().await?, scratch.open().await?);
    let commits = [
        (&store, 0, vec![(Succeeded, 2), (Failed, 1)]),
        (&other, MINUTE - 1, vec![(Succeeded, 3)]),
        (&store, 10 * MINUTE + 5, vec![(Missed, 1 << 40)]),
    ];
    for (store, time, counts) in commits {
        scratch.clock.set(at(time));
        store.write(Changes { counts, ..Changes::default() }).await?;
    }
    let counted = [(0, Succeeded, 5), (0, Failed, 1), (10 * MINUTE, Missed, 1 << 40)];
    let expected = counted.map(|(minute, outcome, count)| Activity { minute: at(minute), outcome, count });
    let mut found = store.activity(at(30_000)).await?;
    assert!(found.is_sorted_by_key(|activity| activity.minute));
    found.sort_by_key(|activity| (activity.minute, activity.outcome));
    assert_eq!(found, expected);
    assert_eq!(store.activity(at(MINUTE)).await?, expected[2..]);

    scratch.clock.set(at(5 * MINUTE) + Activity::KEPT);
    prune(&store, Duration::from_secs(1), 1).await?;
    assert_eq!(store.activity(Moment::MIN).await?, expected[2..]);
    Ok(())
}
