//! What must not wait, in a store that runs more than one transaction at a time.
//!
//! Each case keeps a transaction open while it does other things. If those wait for it, either they fail, or the store
//! gives up on it and its commit does.

use super::prelude::*;

/// Claims, completions and check-ins go on, on the very handle that has a reshape open.
pub async fn a_reshape_holds_up_no_firing(scratch: &Scratch) -> Result<()> {
    let store = scratch.open_node(1).await?;
    store.add([row("edited", "edited", 1), row("t", "job", 0)]).await?;
    let changes = writing_rows([TriggerWrite::Advance(row("edited", "edited", 2))]);
    let (reshape, _) = store.begin_with(Purpose::Reshape, &reading_rows(TriggerSelect::Job("edited".into()))).await?;
    let runs = store.claim(1, ONE_PER_JOB).await?.runs;
    assert_eq!(store.check_in(Incarnation(1)).await?.runs.len(), 1);
    assert_eq!(store.release_with(&runs, recording([entry("job", "t", 0, Outcome::Failed)])).await?, [true]);
    reshape.commit(changes).await
}

/// A second node gets the rows behind those that the first is claiming, and the first can still check in.
pub async fn a_claim_passes_over_another(scratch: &Scratch) -> Result<()> {
    let (first, second) = (scratch.open_node(1).await?, scratch.open_node(2).await?);
    first.add([row("a", "a", -2), row("b", "b", -1), row("c", "c", 0)]).await?;
    let claiming = first.begin_claim(1, 1, ONE_PER_JOB).await?;
    assert_eq!(triggers_of(&second.claim(2, ONE_PER_JOB).await?.runs), ["b", "c"]);
    first.check_in(Incarnation(1)).await?;
    let by_due = TriggerQuery { order: TriggerOrder::Due, ..TriggerQuery::default() };
    assert_eq!(names(&second.triggers(&by_due).await?), ["a"], "it is not claimed until the commit");
    assert_eq!(second.census().await?, Census { jobs: 3, triggers: 1, running: 2, backlog: 1 });
    assert_eq!(triggers_of(&claiming.commit().await?.runs), ["a"]);
    Ok(())
}

/// Looks and lists neither wait for what an edit has read, nor keep it from being written.
pub async fn a_look_locks_nothing(scratch: &Scratch) -> Result<()> {
    let (store, other) = (scratch.open().await?, scratch.open().await?);
    store.add([row("t", "job", 0)]).await?;
    let reads = Reads { jobs: vec![JobSelect::All], ..reading_rows(TriggerSelect::All) };
    let (edit, expected) = store.begin_with(Purpose::Reshape, &reads).await?;
    let (look, seen) = other.begin_with(Purpose::Look, &reads).await?;
    assert_eq!(seen, expected);
    assert_eq!(other.jobs(&JobQuery::default()).await?, expected.jobs);
    assert_eq!(other.triggers(&TriggerQuery::default()).await?, expected.triggers);
    let triggers = vec![TriggerWrite::Delete(expected.triggers[0].id())];
    edit.commit(Changes { triggers, ..writing_jobs([JobWrite::Delete("job".into())]) }).await?;
    drop(look);
    Ok(())
}

/// Edits of different jobs neither wait for nor fail each other.
pub async fn edits_go_on_at_once(scratch: &Scratch) -> Result<()> {
    let store = scratch.open().await?;
    let changes = Changes { triggers: vec![insert(row("a", "a", 0))], ..writing_jobs([JobWrite::Insert(job("a"))]) };
    let first = store.prepare(&changes).await?;
    store.add([row("b", "b", 0)]).await?;
    first.commit(changes).await?;
    assert_eq!(names(&store.all_rows().await?), ["a", "b"]);
    Ok(())
}
