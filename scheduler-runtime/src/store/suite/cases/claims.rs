//! Lanes, gates, parking and fences, one transaction at a time.

use std::sync::Arc;

use super::prelude::*;

async fn add_to_lanes(store: &Handle, rows: impl IntoIterator<Item = (&str, i64, Lane)>) -> Result<()> {
    let triggers = rows.into_iter().map(|(key, due, lane)| TriggerWrite::Insert(row(key, "job", due), lane)).collect();
    store.write(Changes { triggers, ..writing_jobs([JobWrite::Insert(job("job"))]) }).await
}

/// Lanes that differ in any field are apart, and each shows its earliest row, due yet or not.
pub async fn lanes_show_their_earliest_row(scratch: &Scratch) -> Result<()> {
    let store = scratch.open().await?;
    let lanes = [
        lane("work"),
        lane("Work"),
        lane(&"w".repeat(Key::MAX_LEN)),
        Lane { need: Need::Class("work".into()), ..lane("") },
        Lane { need: Need::from(&Target::method("bean", "work")), ..lane("") },
        Lane { need: Need::Nothing, ..lane("") },
        Lane { priority: i32::MIN, ..lane("work") },
        Lane { application: Some("billing".into()), ..lane("work") },
        Lane { node: Some(Incarnation(i64::MAX)), ..lane("work") },
        Lane { values: vec!["TOKEN".into()], ..lane("work") },
        Lane { classes: vec!["Lunar".into(), "Tidal".into()], ..lane("work") },
    ];
    let rows: Vec<_> = (-3..17).zip(lanes.iter().cycle()).map(|(due, lane)| (due.to_string(), due, lane)).collect();
    add_to_lanes(&store, rows.iter().rev().map(|(key, due, lane)| (&**key, *due, Lane::clone(lane)))).await?;

    let mut heads = store.begin(Purpose::Look).await?.lanes().await?;
    heads.sort_by_key(|head| head.due);
    let expected: Vec<_> = lanes.into_iter().map(Arc::new).zip((-3..).map(at)).collect();
    assert_eq!(heads.iter().map(|head| (head.lane.clone(), head.due)).collect::<Vec<_>>(), expected);
    assert_eq!(heads.iter().map(|head| head.id).collect::<std::collections::BTreeSet<_>>().len(), heads.len());
    Ok(())
}

/// The limit holds across the lanes that were asked, no other lane is touched, and nothing is early.
pub async fn due_rows_come_earliest_first(scratch: &Scratch) -> Result<()> {
    let store = scratch.open_node(1).await?;
    let rows = [("z", -50, "a"), ("y", -40, "b"), ("x", -30, "b"), ("w", -20, "a"), ("v", -10, "b"), ("u", -5, "a")];
    let rest = [("other", -25, "c"), ("on time", 0, "c"), ("early", 1, "c")];
    add_to_lanes(&store, rows.into_iter().chain(rest).map(|(key, due, name)| (key, due, lane(name)))).await?;

    let mut transaction = store.begin(Purpose::Claim(Incarnation(1))).await?;
    let mut heads = transaction.lanes().await?;
    heads.sort_by_key(|head| head.due);
    let (a, b, c) = (heads[0].id, heads[1].id, heads[2].id);
    let due = transaction.due(&[b, a], 4).await?;
    assert_eq!(names(due.iter().map(|due| &due.row)), ["z", "y", "x", "w"]);
    assert_eq!(due.iter().map(|due| due.lane).collect::<Vec<_>>(), [a, b, b, a]);
    assert!(due.iter().all(|due| due.job == job("job")));
    assert_eq!(names(transaction.due(&[c], PLENTY).await?.iter().map(|due| &due.row)), ["other", "on time"]);
    Ok(())
}

/// A store goes by [`TriggerRecord::due`], not by the row's progress alone, and leaves parked rows out.
pub async fn held_rows_are_never_due(scratch: &Scratch) -> Result<()> {
    let store = scratch.open_node(1).await?;
    let held = |key, change: fn(&mut TriggerRecord)| with(row(key, "job", -1), change);
    store
        .add([
            held("paused", |row| row.state.paused = Some(pause())),
            held("retired", |row| row.state.retired = Some(at(0))),
            held("suspended", |row| row.state.suspended = Some(Reason::Removed)),
            held("template", |row| row.state.role = Role::Template),
            held("finished", |row| row.progress.due = None),
            held("parked", |row| row.state.parked = Some(job_gate("job"))),
            redefined(row("disabled", "job", -1), |trigger| trigger.enabled(false)),
        ])
        .await?;
    assert_eq!(store.begin(Purpose::Look).await?.lanes().await?, []);
    store.add([row("due", "job", 0)]).await?;
    assert_eq!(triggers_of(&store.claim(1, NO_LIMITS).await?.runs), ["due"]);
    Ok(())
}

/// A row that a claim read is due again at the time that the claim wrote, or at its old one if it wrote none.
pub async fn rows_left_alone_stay_due(scratch: &Scratch) -> Result<()> {
    let store = scratch.open_node(1).await?;
    store.add([row("advanced", "job", -3), row("left", "job", -2), row("same", "job", -1)]).await?;
    let mut transaction = store.begin(Purpose::Claim(Incarnation(1))).await?;
    assert_eq!(read_due(&mut transaction, 1, PLENTY).await?.len(), 3);
    transaction
        .commit(writing_rows([row("advanced", "job", 10), row("same", "job", -1)].map(TriggerWrite::Advance)))
        .await?;
    assert_eq!(triggers_of(&store.claim(1, NO_LIMITS).await?.runs), ["left", "same"]);
    scratch.clock.set(at(10));
    assert_eq!(triggers_of(&store.claim(1, NO_LIMITS).await?.runs), ["advanced"]);
    Ok(())
}

/// Each kind of gate counts the runs before it in the batch and those already stored.
pub async fn gates_admit_up_to_their_limit(scratch: &Scratch) -> Result<()> {
    let store = scratch.open_node(1).await?;
    type Kind = (fn(i64) -> TriggerRecord, Limits, Gate);
    let kinds: [Kind; 3] = [
        (|n| row(&format!("j{n}"), "job", n), Limits { job: Some(3), ..NO_LIMITS }, job_gate("job")),
        (|n| part(row("t", "t", n), -n), Limits { trigger: Some(3), ..NO_LIMITS }, Gate::Trigger("t".into(), None)),
        (
            |n| row(&format!("g{n}"), &format!("g/{n}"), n),
            Limits { group: Some(3), ..NO_LIMITS },
            Gate::Group("g".into()),
        ),
    ];
    for (row, limits, gate) in kinds {
        store.add([row(-9)]).await?;
        assert_eq!(store.claim(1, limits).await?.runs.len(), 1);
        store.add((-8..-4).map(row)).await?;
        let claimed = store.claim(1, limits).await?;
        assert_eq!(claimed.runs.iter().map(|run| run.fire.slot).collect::<Vec<_>>(), [at(-8), at(-7)]);
        assert_eq!(claimed.refusals, [gate.clone(), gate.clone()]);
        assert_eq!(store.rows(TriggerSelect::Row(row(-5).id())).await?, [parked(row(-5), gate)]);
    }
    assert_eq!(store.all_runs().await?.len(), 9);
    Ok(())
}

/// Gates are checked in order, and a run that one refuses takes no place at another.
pub async fn the_first_full_gate_refuses(scratch: &Scratch) -> Result<()> {
    let store = scratch.open_node(1).await?;
    let rows = [("a", "g/x"), ("a", "g/x"), ("b", "g/x"), ("a", "g/x"), ("c", "g/y"), ("d", "g/y"), ("e", "g/y")];
    store.add((-9..).zip(rows).map(|(due, (key, job))| part(row(key, job, due), -due))).await?;
    let claimed = store.claim(1, Limits { job: Some(2), trigger: Some(1), group: Some(3) }).await?;
    assert_eq!(triggers_of(&claimed.runs), ["a", "b", "c"]);
    let group = Gate::Group("g".into());
    assert_eq!(claimed.refusals, [Gate::Trigger("a".into(), None), job_gate("g/x"), group.clone(), group]);
    Ok(())
}

/// A limit that is new, or lower than it was, counts the runs that are already there.
pub async fn gates_count_runs_admitted_without_a_limit(scratch: &Scratch) -> Result<()> {
    let store = scratch.open_node(1).await?;
    store.add((1..=3).map(|number| part(row("t", "g/job", 0), number))).await?;
    let runs = store.claim(1, NO_LIMITS).await?.runs;
    let limits = [
        Limits { job: Some(3), ..NO_LIMITS },
        Limits { trigger: Some(1), ..NO_LIMITS },
        Limits { group: Some(2), ..NO_LIMITS },
    ];
    for (number, (limits, gate)) in (4..).zip(limits.into_iter().zip(runs[0].gates())) {
        store.add([part(row("t", "g/job", 0), number)]).await?;
        assert_eq!(store.claim(1, limits).await?.refusals, [gate]);
    }
    store.release(&runs[..1]).await?;
    assert_eq!(store.waiting().await?, NONE, "a release wakes a row at each gate of the run");
    Ok(())
}

/// Each node's own runs have job and trigger gates to themselves, but share the group's.
pub async fn pinned_runs_count_apart(scratch: &Scratch) -> Result<()> {
    let (first, second) = (scratch.open_node(1).await?, scratch.open_node(2).await?);
    let limits = Limits { job: Some(1), trigger: Some(1), group: Some(3) };
    let rows = [row("t", "job", -9), pinned(row("t", "job", -8), 1), pinned(row("u", "job", -7), 1)];
    first.add(rows.into_iter().chain([pinned(row("t", "job", -6), 2), pinned(row("v", "other", -5), 2)])).await?;
    let claimed = first.claim(1, limits).await?;
    assert_eq!((claimed.runs.len(), claimed.refusals), (2, vec![Gate::Job("job".into(), Some(Incarnation(1)))]));
    let others = second.claim(2, limits).await?;
    assert_eq!((others.runs.len(), others.refusals), (1, vec![Gate::Group("DEFAULT".into())]));

    first.release(&claimed.runs[..1]).await?;
    assert_eq!(first.waiting().await?, ["u#1"]);
    first.release(&claimed.runs[1..]).await?;
    assert_eq!(first.waiting().await?, NONE);
    Ok(())
}

/// The answers are in the order of the fences, and a second release finds nothing.
pub async fn a_release_says_what_was_there(scratch: &Scratch) -> Result<()> {
    let store = scratch.open_node(1).await?;
    store.add([row("a", "job", -2), row("b", "job", -1), row("c", "job", 0)]).await?;
    let mut runs = store.claim(1, NO_LIMITS).await?.runs;
    assert_eq!(store.release(&runs[..1]).await?, [true]);
    runs.reverse();
    assert_eq!(store.release(&runs[1..]).await?, [true, false]);
    assert_eq!(store.release(&[]).await?, [false; 0]);
    assert_eq!(store.all_runs().await?, runs[..1]);
    store.add([row("d", "job", -1), row("e", "job", 0)]).await?;
    assert_eq!(triggers_of(&store.claim(1, Limits { job: Some(2), ..NO_LIMITS }).await?.runs), ["d"]);
    Ok(())
}

/// As many rows wake as runs were released, and they go back to their lanes as they were.
pub async fn a_release_wakes_one_row_at_each_gate(scratch: &Scratch) -> Result<()> {
    let store = scratch.open_node(1).await?;
    let three = Limits { job: Some(3), ..NO_LIMITS };
    store.add((-7..).zip(["a", "b", "c", "d", "e", "f", "g"]).map(|(due, key)| row(key, "job", due))).await?;
    let runs = store.claim(1, three).await?.runs;
    store.release(&runs[..2]).await?;
    assert_eq!(store.waiting().await?, ["f", "g"]);
    assert_eq!(store.rows(TriggerSelect::Key("d".into())).await?, [row("d", "job", -4)]);
    store.release(&runs[..2]).await?;
    assert_eq!(store.waiting().await?, ["f", "g"], "a run that was gone wakes nobody");

    let next = store.claim(1, three).await?.runs;
    assert_eq!(triggers_of(&next), ["d", "e"]);
    store.release(&next).await?;
    assert_eq!(store.waiting().await?, NONE, "runs admitted after the rows were parked wake them too");
    Ok(())
}

async fn wake(store: &Handle, wake: impl Into<Vec<Wake>>) -> Result<Vec<String>> {
    store.begin(Purpose::Complete).await?.commit(Changes { wake: wake.into(), ..Changes::default() }).await?;
    store.waiting().await
}

/// The highest priority goes first, and then the earliest due.
pub async fn rows_wake_by_priority_then_time(scratch: &Scratch) -> Result<()> {
    let store = scratch.open().await?;
    let long_ago = -at(1000).as_millis();
    let order =
        [("f", i32::MAX, 0), ("e", 10, long_ago), ("d", 10, -100), ("c", 10, -99), ("b", 9, -500), ("a", -1, -900)];
    let waiting = |(key, priority, due)| {
        parked(redefined(row(key, "job", due), |trigger| trigger.priority(priority)), job_gate("job"))
    };
    store.add(order.map(waiting)).await?;
    for left in (0..order.len()).rev() {
        assert_eq!(wake(&store, [Wake::First(job_gate("job"))]).await?, ["a", "b", "c", "d", "e"][..left]);
    }
    Ok(())
}

/// Each [`Wake`] does what it says, after the commit's own writes.
pub async fn wakes_reach_the_gates_that_they_name(scratch: &Scratch) -> Result<()> {
    let store = scratch.open().await?;
    let gates = [("a", job_gate("x")), ("b", Gate::Trigger("x".into(), None)), ("c", Gate::Group("x".into()))];
    let four = |(name, gate): &(&str, Gate)| {
        [1, 2, 3, 4].map(|n| parked(row(&format!("{name}{n}"), "x", n - 9), gate.clone()))
    };
    store.add(gates.iter().flat_map(four)).await?;
    let twice_and_idle = [job_gate("x"), job_gate("x"), job_gate("y")].map(Wake::First);
    assert_eq!(wake(&store, twice_and_idle).await?[..3], ["a3", "a4", "b1"]);
    assert_eq!(wake(&store, [Wake::FirstOfEach]).await?, ["a4", "b2", "b3", "b4", "c2", "c3", "c4"]);

    let triggers = vec![TriggerWrite::Delete(RowId::main(&"b2".into()))];
    store.write(Changes { triggers, wake: vec![Wake::First(gates[1].1.clone())], ..Changes::default() }).await?;
    assert_eq!(store.waiting().await?, ["a4", "b4", "c2", "c3", "c4"]);
    assert_eq!(wake(&store, [Wake::All]).await?, NONE);
    store.join(1).await?;
    assert_eq!(store.claim(1, NO_LIMITS).await?.runs.len(), 11);
    Ok(())
}

/// A row that is written without its gate no longer waits there, and does not use up a wake.
pub async fn editing_a_parked_row_takes_it_from_its_gate(scratch: &Scratch) -> Result<()> {
    let store = scratch.open_node(1).await?;
    store.add((-9..).zip(["running", "a", "b", "c", "last"]).map(|(due, key)| row(key, "job", due))).await?;
    let runs = store.claim(1, ONE_PER_JOB).await?.runs;
    store
        .write(writing_rows([
            TriggerWrite::Advance(row("a", "job", -8)),
            TriggerWrite::Replace(row("b", "job", 50), lane("other")),
            TriggerWrite::Delete(RowId::main(&"c".into())),
        ]))
        .await?;
    assert_eq!(store.waiting().await?, ["last"]);
    store.release(&runs).await?;
    assert_eq!(triggers_of(&store.claim(1, NO_LIMITS).await?.runs), ["a", "last"]);
    Ok(())
}

/// A job's fences grow within a batch, across handles, after its deletion and when the clock steps back.
pub async fn fences_grow(scratch: &Scratch) -> Result<()> {
    let stores = [(1, scratch.open_node(1).await?), (2, scratch.open_node(2).await?)];
    let (mut of_job, mut all) = (vec![Fence::default()], std::collections::BTreeSet::new());
    for (round, (node, store)) in (1..=6).zip(stores.iter().cycle()) {
        scratch.clock.set(at(-round * 1000));
        store.add([row("b", "job", -9002), row("other", "other", -9001), row("a", "job", -9000)]).await?;
        let runs = store.claim(*node, NO_LIMITS).await?.runs;
        of_job.extend([runs[0].fence, runs[2].fence]);
        all.extend(runs.iter().map(|run| run.fence));
        store.release_with(&runs, collecting(&["job"])).await?;
    }
    assert!(of_job.is_sorted_by(|a, b| a < b), "{of_job:?}");
    assert_eq!(all.len(), 18, "no two runs share a fence");
    Ok(())
}

/// Neither an admission nor a release lasts without a commit, and nothing stays locked.
pub async fn dropping_a_transaction_undoes_it(scratch: &Scratch) -> Result<()> {
    let (store, other) = (scratch.open_node(1).await?, scratch.open_node(2).await?);
    store.add([row("a", "job", -1), row("b", "job", 0)]).await?;
    assert_eq!(store.begin_claim(1, PLENTY, ONE_PER_JOB).await?.claimed.runs.len(), 1);
    assert_eq!(other.all_runs().await?, []);
    let runs = other.claim_soon(2, ONE_PER_JOB).await?.runs;
    assert_eq!(triggers_of(&runs), ["a"]);

    assert_eq!(store.begin_release(&runs).await?.1, [true]);
    assert_eq!((other.all_runs().await?, other.waiting().await?), (runs.clone(), vec!["b".to_owned()]));
    drop(store.begin_with(Purpose::Reshape, &reading_rows(TriggerSelect::All)).await?);
    retrying(async || other.write(writing_rows([TriggerWrite::Advance(row("b", "job", 0))])).await).await?;
    assert_eq!(other.claim_soon(2, ONE_PER_JOB).await?.refusals, [job_gate("job")]);
    assert_eq!(other.release(&runs).await?, [true]);
    Ok(())
}

/// A claim that is cut off at any of its waits happens whole or not at all, and the handle goes on working.
pub async fn dropping_a_future_harms_nothing(scratch: &Scratch) -> Result<()> {
    let store = scratch.open_node(1).await?;
    for waits in 1..=16 {
        store.add([row("t", "job", 0)]).await?;
        let mut claim = Box::pin(store.claim(1, ONE_PER_JOB));
        let mut polls = 0;
        let cut_short = std::future::poll_fn(|context| {
            polls += 1;
            let poll = claim.as_mut().poll(context);
            if polls == waits { std::task::Poll::Ready(None) } else { poll.map(Some) }
        });
        cut_short.await.transpose()?;
        drop(claim);
        while store.all_runs().await?.is_empty() {
            assert_eq!(store.claim(1, ONE_PER_JOB).await?.refusals, []);
        }
        assert_eq!(store.release(&store.all_runs().await?).await?, [true], "after {waits} waits");
        assert_eq!(store.all_rows().await?, []);
    }
    Ok(())
}

/// A handle's own commits reach its hints: a new row with its due time, and a woken one as due already.
pub async fn commits_are_announced(scratch: &Scratch) -> Result<()> {
    let store = scratch.open_node(1).await?;
    let hints = store.hints().subscribe();
    let heard_of = async |time| {
        while hints.plan(Moment::MAX) > time {
            hints.sooner().await;
        }
    };
    store.add([row("a", "job", 500), row("b", "job", 400)]).await?;
    heard_of(at(400)).await;
    scratch.clock.set(at(500));
    let runs = store.claim(1, ONE_PER_JOB).await?.runs;
    hints.begin_looking();
    store.release(&runs).await?;
    heard_of(at(500)).await;
    Ok(())
}
