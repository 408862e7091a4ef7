//! What each selection finds, and what each write does.

use super::prelude::*;

/// A job is found by its key and its group, and only once however many selections hold it.
pub async fn selections_find_jobs(scratch: &Scratch) -> Result<()> {
    let store = scratch.open().await?;
    let all = ["DEFAULT/a/b", "a", "g", "g/a", "g/b/c", "gg/a"];
    store.write(writing_jobs(all.map(job).map(JobWrite::Insert))).await?;
    let (key, group) = (|key: &str| JobSelect::Key(key.into()), |name: &str| JobSelect::Group(name.into()));
    let cases: [(_, &[&str]); 6] = [
        (vec![key("a"), key("absent"), key("a")], &["a"]),
        (vec![group("g")], &["g/a", "g/b/c"]),
        (vec![group("DEFAULT")], &["DEFAULT/a/b", "a", "g"]),
        (vec![group("g/b"), group("absent")], &[]),
        (vec![group("g"), key("g/a"), key("g")], &["g", "g/a", "g/b/c"]),
        (vec![JobSelect::All, group("g"), key("a")], &all),
    ];
    for (jobs, expected) in cases {
        let reads = Reads { jobs, ..Reads::default() };
        assert_eq!(keys(&store.look(reads.clone()).await?.jobs), expected, "{reads:?}");
        assert_eq!(store.begin_with(Purpose::Edit, &reads).await?.1.jobs.len(), expected.len(), "{reads:?}");
    }
    Ok(())
}

/// A row is found by its id, its key, its job and its own group, and only once.
pub async fn selections_find_rows(scratch: &Scratch) -> Result<()> {
    use TriggerSelect::{All, Group, Job, Key, Row};
    let store = scratch.open().await?;
    let rows = [row("a", "a", 0), part(row("a", "b", 0), 7), row("b", "a", 0), row("g/a", "b", 0), row("z", "g/j", 0)];
    store.add(rows.into_iter().chain([part(row("g/lone", "b", 0), 2)])).await?;
    let id = |key: &str, part| Row(RowId { key: key.into(), part });
    let cases: [(_, &[&str]); 9] = [
        (vec![id("a", 0), id("a", 0), id("a", 8), id("g/lone", 0)], &["a"]),
        (vec![id("a", 7)], &["a#7"]),
        (vec![Key("a".into()), Key("g/lone".into()), Key("g".into())], &["a", "a#7", "g/lone#2"]),
        (vec![Job("a".into())], &["a", "b"]),
        (vec![Job("b".into()), Job("z".into())], &["a#7", "g/a", "g/lone#2"]),
        (vec![Group("g".into())], &["g/a", "g/lone#2"]),
        (vec![Group("DEFAULT".into())], &["a", "a#7", "b", "z"]),
        (vec![Job("a".into()), Key("a".into()), id("b", 0)], &["a", "a#7", "b"]),
        (vec![All, Key("a".into())], &["a", "a#7", "b", "g/a", "g/lone#2", "z"]),
    ];
    for (triggers, expected) in cases {
        let reads = Reads { triggers, ..Reads::default() };
        assert_eq!(names(&store.look(reads.clone()).await?.triggers), expected, "{reads:?}");
        assert_eq!(store.begin_with(Purpose::Edit, &reads).await?.1.triggers.len(), expected.len(), "{reads:?}");
    }
    Ok(())
}

/// Each tag finds the rows that have it, until they are deleted.
pub async fn tags_find_rows(scratch: &Scratch) -> Result<()> {
    let store = scratch.open().await?;
    let scheduled = |key, schedule| redefined(row(key, "job", 0), |trigger| Trigger { schedule, ..trigger });
    let rows = [
        scheduled("both", Schedule::after(["x", "y", "x"], Condition::Success)),
        scheduled("one", Schedule::after(["x"], Condition::Success)),
        part(scheduled("one", Schedule::after(["x"], Condition::Success)), 3),
        scheduled("startup", Schedule::At(At::Startup)),
        redefined(row("calendar", "job", 0), |trigger| trigger.calendar("x")),
        pinned(row("pinned", "job", 0), 1),
        pinned(row("pinned", "job", 0), 12),
        with(row("template", "job", 0), |row| row.state.role = Role::Template),
        with(part(row("watch", "job", 0), 1), |row| row.state.role = Role::Watch),
        with(row("retired", "job", 0), |row| row.state.retired = Some(at(0))),
        row("plain", "job", 0),
    ];
    store.add(rows.clone()).await?;
    let cases: [(_, &[&str]); 10] = [
        (Tag::Follows("x".into()), &["both", "one"]),
        (Tag::Follows("y".into()), &["both"]),
        (Tag::Follows("job".into()), &[]),
        (Tag::Follower, &["both", "one"]),
        (Tag::Startup, &["startup"]),
        (Tag::Calendar("x".into()), &["calendar"]),
        (Tag::Node(Incarnation(1)), &["pinned#1"]),
        (Tag::Template, &["template"]),
        (Tag::Watch, &["watch#1"]),
        (Tag::Retired, &["retired"]),
    ];
    for (tag, expected) in &cases {
        assert_eq!(names(&store.rows(TriggerSelect::Tag(tag.clone())).await?), *expected, "{tag}");
        assert_eq!(store.begin(Purpose::Complete).await?.has_tag(tag).await?, !expected.is_empty(), "{tag}");
    }
    let every_tag = Reads { triggers: cases.map(|(tag, _)| TriggerSelect::Tag(tag)).into(), ..Reads::default() };
    assert_eq!(store.look(every_tag.clone()).await?.triggers.len(), 8);

    store.write(writing_rows(rows.iter().map(|row| TriggerWrite::Delete(row.id())))).await?;
    store.add(rows.iter().map(|old| part(row(old.key().as_str(), "job", 0), old.state.part))).await?;
    assert_eq!(store.look(every_tag).await?.triggers, []);
    assert!(!store.begin(Purpose::Complete).await?.has_tag(&Tag::Follower).await?);
    Ok(())
}

/// A run is found by its job, its trigger and its node, and only once.
pub async fn selections_find_runs(scratch: &Scratch) -> Result<()> {
    use RunSelect::{All, Job, Node, Trigger};
    let (store, other) = (scratch.open_node(1).await?, scratch.open_node(12).await?);
    store.add([row("a", "x", 0), row("b", "a", 0)]).await?;
    store.claim(1, NO_LIMITS).await?;
    store.add([row("c", "x", 0)]).await?;
    other.claim(12, NO_LIMITS).await?;
    let cases: [(_, &[&str]); 6] = [
        (vec![Job("x".into())], &["a", "c"]),
        (vec![Trigger("a".into()), Trigger("x".into())], &["a"]),
        (vec![Node(Incarnation(1))], &["a", "b"]),
        (vec![Node(Incarnation(2)), Job("b".into())], &[]),
        (vec![Node(Incarnation(12)), Job("x".into()), Trigger("c".into())], &["a", "c"]),
        (vec![All, Job("x".into())], &["a", "b", "c"]),
    ];
    for (runs, expected) in cases {
        let reads = Reads { runs, ..Reads::default() };
        assert_eq!(triggers_of(&store.look(reads.clone()).await?.runs), expected, "{reads:?}");
    }
    Ok(())
}

async fn heads(store: &Handle) -> Result<Vec<(Lane, Moment)>> {
    let heads = store.begin(Purpose::Look).await?.lanes().await?;
    Ok(heads.into_iter().map(|head| (Lane::clone(&head.lane), head.due)).collect())
}

/// A replaced row has its new job, lane and tags, and none of its old ones.
pub async fn replacing_a_row_moves_it(scratch: &Scratch) -> Result<()> {
    let store = scratch.open().await?;
    let using = |row, name| redefined(row, |trigger| trigger.calendar(name));
    store.add([using(row("t", "old", 0), "old")]).await?;
    let moved = using(row("t", "new", 5), "new");
    store
        .write(Changes {
            jobs: vec![JobWrite::Insert(job("new"))],
            triggers: vec![TriggerWrite::Replace(moved.clone(), lane("other"))],
            ..collecting(&["old", "new"])
        })
        .await?;
    assert_eq!(keys(&store.all_jobs().await?), ["new"]);
    assert_eq!(heads(&store).await?, [(lane("other"), at(5))]);
    for (name, expected) in [("old", vec![]), ("new", vec![moved])] {
        assert_eq!(store.rows(TriggerSelect::Job(name.into())).await?, expected);
        assert_eq!(store.rows(TriggerSelect::Tag(Tag::Calendar(name.into()))).await?, expected);
    }
    Ok(())
}

/// A row leaves its lane when it is paused or has no due time, and comes back to the same one.
pub async fn advancing_a_row_keeps_its_lane_and_tags(scratch: &Scratch) -> Result<()> {
    let store = scratch.open().await?;
    let due_at = |due| redefined(row("t", "job", due), |trigger| trigger.calendar("c"));
    let triggers = vec![TriggerWrite::Insert(due_at(0), lane("rare"))];
    store.write(Changes { triggers, ..writing_jobs([JobWrite::Insert(job("job"))]) }).await?;
    let paused = with(due_at(9), |row| row.state.paused = Some(pause()));
    for row in [due_at(9), paused, due_at(-3), with(due_at(0), |row| row.progress.due = None), due_at(4)] {
        store.write(writing_rows([TriggerWrite::Advance(row.clone())])).await?;
        assert_eq!(heads(&store).await?, Vec::from_iter(row.due().map(|due| (lane("rare"), due))));
        assert_eq!(store.rows(TriggerSelect::Tag(Tag::Calendar("c".into()))).await?, [row]);
    }
    Ok(())
}

/// The runs of a deleted job still hold its gate when a job of that key is added again.
pub async fn deleting_a_job_keeps_its_runs_and_history(scratch: &Scratch) -> Result<()> {
    let store = scratch.open_node(1).await?;
    let later = row("later", "job", 1);
    store.add([row("now", "job", 0), later.clone()]).await?;
    let runs = store.claim(1, ONE_PER_JOB).await?.runs;
    store.write(recording([entry("job", "now", 0, Outcome::Failed)])).await?;
    let triggers = vec![TriggerWrite::Delete(later.id())];
    store.write(Changes { triggers, ..writing_jobs([JobWrite::Delete("job".into())]) }).await?;
    assert_eq!(store.census().await?, Census { running: 1, ..Census::default() });
    assert_eq!(heads(&store).await?, []);
    assert_eq!(store.runs(RunSelect::Job("job".into())).await?, runs);
    assert_eq!(store.history(&HistoryQuery { job: Some("job".into()), ..HistoryQuery::default() }).await?.len(), 1);

    store.add([row("again", "job", 0)]).await?;
    assert_eq!(store.claim(1, ONE_PER_JOB).await?.refusals, [job_gate("job")]);
    assert_eq!(store.release(&runs).await?, [true]);
    assert_eq!(store.waiting().await?, NONE);
    Ok(())
}

/// Collecting goes by the state after the commit's own admissions, releases and writes.
pub async fn only_unused_transient_jobs_are_collected(scratch: &Scratch) -> Result<()> {
    let store = scratch.open_node(1).await?;
    let defined = |detail: JobDetail| JobRecord { detail: detail.into(), ..job("") };
    let lasting = [
        JobRecord { origin: declared_by("billing"), ..job("declared") },
        defined(JobDetail::new("durable", "work").durable(true)),
        defined(JobDetail::new("watched", "work").expect_success_within(Duration::from_secs(1))),
    ];
    store.write(writing_jobs(lasting.into_iter().chain(["idle", "unasked"].map(job)).map(JobWrite::Insert))).await?;
    store.add([row("a", "running", 0), pinned(row("b", "pinned", 0), 1), part(row("c", "retried", 1), 4)]).await?;

    let asked = ["declared", "durable", "watched", "idle", "idle", "running", "pinned", "retried", "absent"];
    let mut claiming = store.begin_claim(1, PLENTY, NO_LIMITS).await?;
    claiming.changes.collect = collecting(&asked).collect;
    let runs = claiming.commit().await?.runs;
    let left = ["declared", "durable", "pinned", "retried", "running", "unasked", "watched"];
    assert_eq!(keys(&store.all_jobs().await?), left);

    store.release_with(&runs, collecting(&asked)).await?;
    assert_eq!(keys(&store.all_jobs().await?), ["declared", "durable", "retried", "unasked", "watched"]);
    store
        .write(Changes {
            jobs: vec![JobWrite::Update(job("durable")), JobWrite::Insert(job("idle"))],
            triggers: vec![TriggerWrite::Delete(RowId { key: "c".into(), part: 4 }), insert(row("d", "unasked", 0))],
            ..collecting(&["durable", "idle", "retried", "unasked"])
        })
        .await?;
    assert_eq!(keys(&store.jobs(&JobQuery::default()).await?), ["declared", "unasked", "watched"]);
    Ok(())
}

/// A commit that fails for one of its changes makes none of them, and keeps the runs that it released.
pub async fn a_failed_commit_writes_nothing(scratch: &Scratch) -> Result<()> {
    let store = scratch.open_node(1).await?;
    store.add([row("running", "job", -1), row("waiting", "job", 0)]).await?;
    let runs = store.claim(1, ONE_PER_JOB).await?.runs;
    let spoilers: [fn(&mut Changes); 3] = [
        |changes| changes.jobs.push(JobWrite::Insert(job("job"))),
        |changes| changes.triggers.push(insert(row("waiting", "new", 0))),
        |changes| changes.nodes.push(bury(1, at(-1))),
    ];
    for spoil in spoilers {
        let changes = Changes {
            jobs: vec![JobWrite::Insert(job("new"))],
            triggers: vec![insert(row("new", "new", 0))],
            wake: vec![Wake::All],
            counts: vec![(Outcome::Failed, 1)],
            ..recording([entry("job", "running", 0, Outcome::Failed)])
        };
        let (transaction, _) = store.begin_release(&runs).await?;
        assert_eq!(failure(transaction.commit(with(changes, spoil)).await), Some(ErrorKind::Contended));
        assert_eq!(store.census().await?, Census { jobs: 1, triggers: 1, running: 1, backlog: 1 });
        assert_eq!(store.waiting().await?, ["waiting"]);
        assert_eq!((store.all_history().await?, store.activity(at(0)).await?), (vec![], vec![]));
    }
    Ok(())
}
