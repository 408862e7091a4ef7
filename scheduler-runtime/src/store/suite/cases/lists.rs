//! Paged and filtered lists. The queries' own `matches` says what each should hold.

use super::prelude::*;
use super::records::awkward_keys;

const GROUPS: [Option<&str>; 5] = [None, Some("g"), Some("DEFAULT"), Some("g%"), Some("g/a")];
const SEARCHES: [&str; 14] = ["", "A", "g/A", "%", "_", "\\", "*", "'", " ", "á", "Á", "SS", "default", "🕰"];
const APPLICATIONS: [Option<&str>; 3] = [None, Some("billing"), Some("Billing")];

fn origin_of(index: usize) -> Origin {
    APPLICATIONS[index % 3].map_or(Origin::Api, declared_by)
}

async fn store_jobs(store: &Handle) -> Result<Vec<JobRecord>> {
    let varied = |(index, key): (usize, &String)| {
        with(JobRecord { origin: origin_of(index), ..job(key) }, |job| {
            job.state.retired = (index % 4 == 0).then(|| at(0))
        })
    };
    let jobs: Vec<_> = awkward_keys().iter().enumerate().map(varied).collect();
    store.write(writing_jobs(jobs.iter().rev().cloned().map(JobWrite::Insert))).await.map(|()| jobs)
}

/// Rows in the order of their ids, each with a due time of its own, though some are parked and some paused.
async fn store_rows(store: &Handle) -> Result<Vec<TriggerRecord>> {
    let mut rows = Vec::new();
    for (index, key) in awkward_keys().iter().enumerate() {
        for &number in &[0, 2, 10, i64::MAX][..[4, 1, 1, 2, 1][index % 5]] {
            let due = (rows.len() as i64 * 37) % 101 - 50;
            let mut row = part(row(key, ["a", "A"][index % 2], due), number);
            row = redefined(row, |trigger| trigger.priority(due as i32 % 3));
            row.origin = origin_of(index);
            match rows.len() % 7 {
                0 => row.state.paused = Some(pause()),
                1 | 2 => row.state.parked = Some(job_gate("a")),
                _ => {}
            }
            rows.push(row);
        }
    }
    store.add(rows.iter().rev().cloned()).await.map(|()| rows)
}

/// Pages follow each other in the byte order of keys, from a key that need not exist.
pub async fn jobs_are_listed_in_pages(scratch: &Scratch) -> Result<()> {
    let store = scratch.open().await?;
    let jobs = store_jobs(&store).await?;
    let mut query = JobQuery { limit: 4, ..JobQuery::default() };
    for page in jobs.chunks(4).chain([&[][..]]) {
        assert_eq!(store.jobs(&query).await?, page);
        query.after = page.last().map(|job| job.key().clone());
    }
    assert_eq!(keys(&store.jobs(&JobQuery { after: Some("aa".into()), limit: 1, ..query.clone() }).await?), ["ab"]);
    assert_eq!(store.jobs(&JobQuery { limit: 0, ..query }).await?, []);
    Ok(())
}

/// Conditions combine, the limit counts only what matches, and a search has no wildcards.
pub async fn job_lists_are_filtered(scratch: &Scratch) -> Result<()> {
    let store = scratch.open().await?;
    let mut jobs = store_jobs(&store).await?;
    (jobs[1].origin, jobs[2].origin, jobs[4].state.retired) = (Origin::Api, declared_by("billing"), None);
    store.write(writing_jobs(jobs[1..5].iter().cloned().map(JobWrite::Update))).await?;
    let searching = |text: &str| JobQuery { search: Some(text.into()), ..JobQuery::default() };
    let mut queries = Vec::from(SEARCHES.map(searching));
    for (group, application) in GROUPS.into_iter().flat_map(|group| APPLICATIONS.map(|other| (group, other))) {
        for retired in [None, Some(true), Some(false)] {
            let (group, application) = (group.map(Into::into), application.map(Into::into));
            let query = JobQuery { group, application, retired, ..JobQuery::default() };
            queries.push(JobQuery { after: Some("a%".into()), limit: 2, search: Some("a".into()), ..query.clone() });
            queries.push(query);
        }
    }
    for query in queries {
        let expected: Vec<_> = jobs.iter().filter(|job| query.matches(job)).take(query.limit).cloned().collect();
        assert_eq!(keys(&store.jobs(&query).await?), keys(&expected), "{query:?}");
    }
    Ok(())
}

/// Pages follow each other by key and then by the number of the part, with each row's gate.
pub async fn rows_are_listed_in_pages(scratch: &Scratch) -> Result<()> {
    let store = scratch.open().await?;
    let mut rows = store_rows(&store).await?;
    for all_parts in [true, false] {
        rows.retain(|row| all_parts || row.is_main());
        let mut query = TriggerQuery { all_parts, limit: 3, ..TriggerQuery::default() };
        for page in rows.chunks(3).chain([&[][..]]) {
            assert_eq!(store.triggers(&query).await?, page);
            query.after = page.last().map(TriggerRecord::id);
        }
        assert_eq!(store.triggers(&TriggerQuery { limit: 0, ..query }).await?, []);
    }
    Ok(())
}

fn row_queries(order: TriggerOrder) -> Vec<TriggerQuery> {
    let base = TriggerQuery { order, ..TriggerQuery::default() };
    let mut queries = Vec::from(SEARCHES.map(|text| TriggerQuery { search: Some(text.into()), ..base.clone() }));
    for (group, application) in GROUPS.into_iter().flat_map(|group| APPLICATIONS.map(|other| (group, other))) {
        for job in [None, Some("a"), Some("absent")] {
            let (group, application, job) = (group.map(Into::into), application.map(Into::into), job.map(Key::from));
            let query = TriggerQuery { group, application, job, ..base.clone() };
            let after = (order == TriggerOrder::Key).then(|| RowId { key: "a".into(), part: 1 });
            queries.push(TriggerQuery { all_parts: true, after, limit: 3, ..query.clone() });
            queries.push(TriggerQuery { limit: usize::MAX, ..query });
        }
    }
    queries
}

async fn assert_lists(store: &Handle, rows: &[TriggerRecord], order: TriggerOrder) -> Result<()> {
    for query in row_queries(order) {
        let expected = rows.iter().filter(|row| query.matches(row)).take(query.limit);
        assert_eq!(names(&store.triggers(&query).await?), names(expected), "{query:?}");
    }
    Ok(())
}

/// Conditions combine, and the limit counts only what matches.
pub async fn row_lists_are_filtered(scratch: &Scratch) -> Result<()> {
    let store = scratch.open().await?;
    assert_lists(&store, &store_rows(&store).await?, TriggerOrder::Key).await
}

/// The earliest come first, from every lane and gate. Rows that are held are left out.
pub async fn rows_are_listed_by_due_time(scratch: &Scratch) -> Result<()> {
    let store = scratch.open().await?;
    let mut rows = store_rows(&store).await?;
    rows.sort_by_key(TriggerRecord::due);
    assert_lists(&store, &rows, TriggerOrder::Due).await
}

/// Retired records count, parts are no triggers, and the backlog is what is due by now, parked or not.
pub async fn the_census_counts(scratch: &Scratch) -> Result<()> {
    let store = scratch.open_node(1).await?;
    store.write(writing_jobs([JobWrite::Insert(with(job("old"), |job| job.state.retired = Some(at(0))))])).await?;
    store.add([row("running", "job", -2), row("parked", "job", -1)]).await?;
    store.claim(1, ONE_PER_JOB).await?;
    let retired = with(row("retired", "old", -1), |row| row.state.retired = Some(at(0)));
    store.add([retired, row("due", "job", 0), part(row("due", "job", 0), 5), row("later", "job", 1)]).await?;
    assert_eq!(store.census().await?, Census { jobs: 2, triggers: 4, running: 1, backlog: 3 });
    scratch.clock.set(at(1));
    assert_eq!(store.census().await?.backlog, 4);
    store.claim(1, NO_LIMITS).await?;
    assert_eq!(store.census().await?, Census { jobs: 2, triggers: 2, running: 4, backlog: 1 });
    Ok(())
}
