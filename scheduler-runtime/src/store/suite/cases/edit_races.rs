//! Edits that overlap with claims, completions and each other.

use std::cell::Cell;

use futures_util::future::{try_join, try_join_all};

use super::claim_races::{one_running_one_due, three_nodes};
use super::prelude::*;

/// Adds one to the count that `job` keeps in its data.
async fn count_up(mut transaction: Open<'_>, job: &str) -> Result<()> {
    let mut job = transaction.read(&reading_job(job)).await?.jobs.remove(0);
    let count = count_of(&job) + 1;
    job.state.data.insert("count".into(), count.into());
    transaction.commit(writing_jobs([JobWrite::Update(job)])).await
}

fn count_of(job: &JobRecord) -> u64 {
    job.state.data.get("count").and_then(serde_json::Value::as_u64).unwrap_or_default()
}

/// A run stores job data and frees the gate while a claim that read the older data is under way.
pub async fn a_claim_never_runs_with_stale_job_data(scratch: &Scratch) -> Result<()> {
    let (store, other) = (scratch.open_node(1).await?, scratch.open().await?);
    let runs = one_running_one_due(&store, "job").await?;
    let mut transaction = store.begin(Purpose::Claim(Incarnation(1))).await?;
    let due = read_due(&mut transaction, 1, 1).await?;
    assert_eq!(count_of(&due[0].job), 0);
    let claim = async { Claiming::admit(transaction, due, 1, ONE_PER_JOB).await?.commit().await };
    let complete = retrying(async || count_up(other.begin_release(&runs).await?.0, "job").await);
    let (claimed, completed) = overlap(claim, complete).await;
    completed?;
    assert_eq!(unless_contended(claimed)?.unwrap_or_default().runs, []);
    assert_eq!(store.waiting().await?, NONE);
    Ok(())
}

/// Adds one to the used count of every row that is due, as a claim.
async fn fire_due_rows(store: &Handle) -> Result<(Open<'_>, Changes)> {
    let mut transaction = store.begin(Purpose::Claim(Incarnation(1))).await?;
    let due = read_due(&mut transaction, 1, 10).await?.into_iter();
    Ok((transaction, writing_rows(due.map(|due| TriggerWrite::Advance(with(due.row, |row| row.progress.used += 1))))))
}

/// Pauses every row, as an edit.
async fn pause_all_rows(store: &Handle, purpose: Purpose) -> Result<(Open<'_>, Changes)> {
    let reads = Reads { jobs: vec![JobSelect::All], ..reading_rows(TriggerSelect::All) };
    let (transaction, snapshot) = store.begin_with(purpose, &reads).await?;
    let paused = |row| TriggerWrite::Advance(with(row, |row: &mut TriggerRecord| row.state.paused = Some(pause())));
    Ok((transaction, writing_rows(snapshot.triggers.into_iter().map(paused))))
}

/// Commits, and returns how many rows that wrote.
async fn finish(prepared: Result<(Open<'_>, Changes)>) -> Result<u32> {
    let (transaction, changes) = prepared?;
    let written = changes.triggers.len() as u32;
    transaction.commit(changes).await.map(|()| written)
}

/// A pause and a fire of the same row, each begun first in turn.
pub async fn an_edit_and_a_claim_never_undo_each_other(scratch: &Scratch) -> Result<()> {
    let (store, editor) = (scratch.open_node(1).await?, scratch.open().await?);
    for claim_first in [true, false] {
        store.add([row("t", "job", 0)]).await?;
        let (claim, edit) = (fire_due_rows(&store), pause_all_rows(&editor, Purpose::Edit));
        let (fired, paused) = if claim_first {
            overlap(finish(claim.await), async { finish(edit.await).await }).await
        } else {
            let (paused, fired) = overlap(finish(edit.await), async { finish(claim.await).await }).await;
            (fired, paused)
        };
        let (fired, paused) = (unless_contended(fired)?, unless_contended(paused)?);
        assert!(fired.is_some() || paused.is_some(), "one of them gets through");
        let row = store.all_rows().await?.remove(0);
        assert_eq!((row.progress.used, row.state.paused.is_some()), (fired.unwrap_or(0), paused.is_some()));
        store.write(writing_rows([TriggerWrite::Delete(row.id())])).await?;
    }
    Ok(())
}

/// Edits and completions read, change and write the same job.
pub async fn concurrent_edits_lose_no_update(scratch: &Scratch) -> Result<()> {
    let nodes = three_nodes(scratch).await?;
    nodes[0].1.write(writing_jobs([JobWrite::Insert(job("job"))])).await?;
    let count = async |((_, store), purpose): (&(i64, Handle), Purpose)| -> Result<()> {
        for _ in 0..20 {
            retrying(async || count_up(store.begin(purpose).await?, "job").await).await?;
        }
        Ok(())
    };
    try_join_all(nodes.iter().zip([Purpose::Edit, Purpose::Edit, Purpose::Complete]).map(count)).await?;
    assert_eq!(count_of(&nodes[0].1.all_jobs().await?[0]), 60);
    Ok(())
}

/// An edit that takes far longer than a claim or a completion is not starved by them, and loses none of their writes.
pub async fn a_large_edit_gets_through_while_rows_fire(scratch: &Scratch) -> Result<()> {
    let (store, editor) = (scratch.open_node(1).await?, scratch.open().await?);
    store.add((0..2000).map(|index| row(&format!("t{index}"), &format!("job{index}"), index / 10))).await?;
    let (fired, done) = (Cell::new(0), Cell::new(false));
    let fire = async {
        while !done.get() {
            fired.set(fired.get() + retrying(async || finish(fire_due_rows(&store).await).await).await?);
            retrying(async || count_up(store.begin(Purpose::Complete).await?, "job0").await).await?;
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
        Ok(())
    };
    let slow_edit = async || {
        let prepared = pause_all_rows(&editor, Purpose::Reshape).await;
        tokio::time::sleep(Duration::from_millis(50)).await;
        finish(prepared).await
    };
    let edit = async {
        while fired.get() == 0 {
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
        let mut tries = 1;
        while unless_contended(slow_edit().await)?.is_none() {
            tries += 1;
            assert!(tries <= 10, "the edit is starved");
        }
        done.set(true);
        Result::<()>::Ok(())
    };
    try_join(fire, edit).await?;
    let rows = store.all_rows().await?;
    assert!(rows.iter().all(|row| row.state.paused.is_some()));
    assert_eq!(rows.iter().map(|row| row.progress.used).sum::<u32>(), fired.get());
    Ok(())
}

/// A job's last run ends while an edit has read it. It stays if the edit adds a row, and goes otherwise.
pub async fn a_job_is_never_collected_from_under_a_new_row(scratch: &Scratch) -> Result<()> {
    let (store, editor) = (scratch.open_node(1).await?, scratch.open().await?);
    for changes in [Changes::default(), writing_rows([insert(row("new", "job", 1))])] {
        store.add([row("t", "job", 0)]).await?;
        let runs = store.claim(1, NO_LIMITS).await?.runs;
        let (transaction, _) = editor.begin_with(Purpose::Edit, &reading_job("job")).await?;
        let adds = changes.triggers.len() as u64;
        let (edited, released) =
            overlap(transaction.commit(changes), store.release_with(&runs, collecting(&["job"]))).await;
        released?;
        let left = unless_contended(edited)?.map_or(0, |()| adds);
        assert_eq!(store.census().await?, Census { jobs: left, triggers: left, ..Census::default() });
    }
    Ok(())
}

/// Two completions that each leave the other's run must not both leave the job.
pub async fn the_last_of_two_releases_collects_the_job(scratch: &Scratch) -> Result<()> {
    let (store, other) = (scratch.open_node(1).await?, scratch.open().await?);
    for _ in 0..20 {
        store.add([row("a", "job", 0), row("b", "job", 0)]).await?;
        let runs = store.claim(1, NO_LIMITS).await?.runs;
        let collect = || collecting(&["job"]);
        try_join(store.release_with(&runs[..1], collect()), other.release_with(&runs[1..], collect())).await?;
        assert_eq!(store.census().await?, Census::default());
    }
    Ok(())
}

/// One edit deletes a job with the rows that it read, while another adds a row to it, each begun first in turn.
pub async fn a_deleted_job_leaves_no_row_behind(scratch: &Scratch) -> Result<()> {
    let (store, other) = (scratch.open().await?, scratch.open().await?);
    for (key, delete_first) in [("a", true), ("b", false)] {
        store.add([row(&format!("{key}/old"), key, 0)]).await?;
        let delete = async {
            let (mut transaction, _) = store.begin_with(Purpose::Edit, &reading_job(key)).await?;
            let rows = transaction.read(&reading_rows(TriggerSelect::Job(key.into()))).await?.triggers;
            let triggers = rows.iter().map(|row| TriggerWrite::Delete(row.id())).collect();
            Ok((transaction, Changes { triggers, ..writing_jobs([JobWrite::Delete(key.into())]) }))
        };
        let add = async {
            let (transaction, snapshot) = other.begin_with(Purpose::Edit, &reading_job(key)).await?;
            Ok((transaction, writing_rows(snapshot.jobs.iter().map(|_| insert(row(&format!("{key}/new"), key, 0))))))
        };
        let (one, another) = match delete_first {
            true => overlap(finish(delete.await), async { finish(add.await).await }).await,
            false => overlap(finish(add.await), async { finish(delete.await).await }).await,
        };
        assert!(unless_contended(one)?.or(unless_contended(another)?).is_some(), "one of them gets through");
        let (jobs, rows) =
            (store.look(reading_job(key)).await?.jobs, store.rows(TriggerSelect::Group(key.into())).await?);
        assert_eq!(rows.len(), 2 * jobs.len(), "either all is deleted, or the job has both rows");
    }
    Ok(())
}

/// Two edits read the same job, and then the same row, as absent.
pub async fn one_of_two_inserts_wins(scratch: &Scratch) -> Result<()> {
    let (store, other) = (scratch.open().await?, scratch.open().await?);
    store.write(writing_jobs(["a", "b"].map(job).map(JobWrite::Insert))).await?;
    let jobs = ["a", "b"].map(|name| JobRecord { origin: declared_by(name), ..job("job") });
    let rows = ["a", "b"].map(|job| row("t", job, 0));
    let race = async |[mine, theirs]: [Changes; 2]| -> Result<usize> {
        let transaction = store.prepare(&mine).await?;
        let (mine, theirs) = overlap(transaction.commit(mine), other.write(theirs)).await;
        let (mine, theirs) = (unless_contended(mine)?.is_some(), unless_contended(theirs)?.is_some());
        assert_ne!(mine, theirs);
        Ok(usize::from(theirs))
    };
    let winner = race(jobs.clone().map(|job| writing_jobs([JobWrite::Insert(job)]))).await?;
    assert_eq!(store.look(reading_job("job")).await?.jobs, jobs[winner..=winner]);
    let winner = race(rows.clone().map(|row| writing_rows([insert(row)]))).await?;
    assert_eq!(store.all_rows().await?, rows[winner..=winner]);
    Ok(())
}

/// Each adds a job only if it sees none. No row lock can keep both from doing so, and the later one's clock is read
/// after its wait.
pub async fn a_reshape_excludes_edits_and_reshapes(scratch: &Scratch) -> Result<()> {
    use Purpose::{Edit, Reshape};
    let (store, other) = (scratch.open().await?, scratch.open().await?);
    for (round, (first, second)) in (1..).zip([(Reshape, Edit), (Edit, Reshape), (Reshape, Reshape)]) {
        let group = format!("g{round}");
        let reads = Reads { jobs: vec![JobSelect::Group(group.as_str().into())], ..Reads::default() };
        let adding = |name| writing_jobs([JobWrite::Insert(job(&format!("{group}/{name}")))]);
        let (transaction, _) = store.begin_with(first, &reads).await?;
        let earlier = async {
            scratch.clock.set(at(round));
            transaction.commit(adding("first")).await
        };
        let later = retrying(async || {
            let (transaction, snapshot) = other.begin_with(second, &reads).await?;
            if snapshot.jobs.is_empty() {
                return transaction.commit(adding("second")).await;
            }
            assert_eq!(transaction.now(), at(round).timestamp());
            Ok(())
        });
        let (earlier, later) = overlap(earlier, later).await;
        unless_contended(earlier).and(later)?;
        assert_eq!(store.look(reads).await?.jobs.len(), 1, "{first:?}, then {second:?}");
    }
    Ok(())
}
