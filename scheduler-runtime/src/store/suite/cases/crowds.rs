//! Runs that are admitted by the hundred, which a store may keep together, and that then go their own ways.

use std::collections::BTreeSet;

use super::prelude::*;

/// Admits a run of each of `count` jobs in one claim by node 1. They are in the order of their keys.
async fn crowd(store: &Handle, group: &str, count: usize) -> Result<Vec<Run>> {
    store.add((0..count).map(|index| row(&format!("{group}-{index:04}"), &format!("{group}/{index:04}"), 0))).await?;
    let mut runs = store.claim(1, ONE_PER_JOB).await?.runs;
    assert_eq!(runs.len(), count);
    runs.sort_by_key(|run| run.trigger.key.clone());
    Ok(runs)
}

/// Another row for the job of each run.
fn followers<'a>(runs: impl IntoIterator<Item = &'a Run>) -> impl Iterator<Item = TriggerRecord> {
    runs.into_iter().map(|run| row(&format!("after-{}", run.trigger.key), run.job().as_str(), 0))
}

/// Whether they end singly or by the hundred, and whoever ends them, the rest are still there and unchanged.
pub async fn a_crowd_ends_in_any_order(scratch: &Scratch) -> Result<()> {
    let (store, other) = (scratch.open_node(1).await?, scratch.open().await?);
    for (seed, sizes) in [(1, &[1, 1, 2, 1, 1, 1, 300, 70][..]), (2, &[1090, 5]), (3, &[100, 100, 700, 150])] {
        let (mut random, mut left) = (fastrand::Rng::with_seed(seed), crowd(&store, "g", 1100).await?);
        for (turn, &size) in sizes.iter().chain(&[PLENTY]).enumerate() {
            let (ender, witness) = if turn % 2 == 0 { (&store, &other) } else { (&other, &store) };
            let asked = random.usize(..left.len());
            left[asked].interrupt = Some(Interrupt::Requested);
            let interrupts = vec![(left[asked].fence, Interrupt::Requested)];
            witness.write(Changes { interrupts, ..Changes::default() }).await?;

            let ending: Vec<_> = (0..size.min(left.len())).map(|_| left.remove(random.usize(..left.len()))).collect();
            assert_eq!(ender.release(&ending).await?, vec![true; ending.len()]);
            assert_eq!(witness.release(&ending).await?, vec![false; ending.len()]);
            witness.prune(&HistorySettings::default()).await?;
            assert_eq!(witness.all_runs().await?, left);
            assert_eq!(witness.census().await?.running, left.len() as u64);
            let mut roll = store.check_in(Incarnation(1)).await?.runs;
            roll.sort_by_key(|(fence, _)| left.iter().position(|run| run.fence == *fence));
            assert_eq!(roll, left.iter().map(|run| (run.fence, run.interrupt)).collect::<Vec<_>>());
        }
    }
    Ok(())
}

/// Another node is refused at each gate of a run in a crowd, and at none once that run has ended.
pub async fn a_crowd_fills_its_gates(scratch: &Scratch) -> Result<()> {
    let (store, other) = (scratch.open_node(1).await?, scratch.open_node(2).await?);
    let runs = crowd(&store, "g", 700).await?;
    store.release(&runs[..100]).await?;
    assert_eq!(other.runs(RunSelect::Job(runs[200].job().clone())).await?, runs[200..=200]);
    assert_eq!(other.runs(RunSelect::Trigger(runs[300].trigger.key.clone())).await?, runs[300..=300]);
    assert_eq!(other.runs(RunSelect::Job(runs[0].job().clone())).await?, []);

    store.add([row("last", "g/last", 0)]).await?;
    assert_eq!(other.claim(2, Limits { group: Some(600), ..NO_LIMITS }).await?.refusals, [Gate::Group("g".into())]);
    store.add([row(runs[400].trigger.key.as_str(), "elsewhere", 0)]).await?;
    let refusals = other.claim(2, Limits { trigger: Some(1), ..NO_LIMITS }).await?.refusals;
    assert_eq!(refusals, [Gate::Trigger(runs[400].trigger.key.clone(), None)]);
    // A few candidates, and then many.
    for (asking, free) in [(&runs[98..102], 2), (&runs[..98], 98), (&runs[102..], 0)] {
        store.add(followers(asking)).await?;
        let claimed = other.claim(2, ONE_PER_JOB).await?;
        assert_eq!((claimed.runs.len(), claimed.refusals.len()), (free, asking.len() - free));
    }
    store.release(&runs[100..690]).await?;
    assert_eq!(store.waiting().await?, names(&followers(&runs[690..]).collect::<Vec<_>>()));
    Ok(())
}

/// A job goes with its last run, and not before, wherever its other runs are.
pub async fn the_jobs_of_a_crowd_are_collected(scratch: &Scratch) -> Result<()> {
    let store = scratch.open_node(1).await?;
    let first = crowd(&store, "g", 600).await?;
    store.add(followers(&first[..100])).await?;
    let second = store.claim(1, NO_LIMITS).await?.runs;
    store.add(followers(&first[100..110]).map(|row| with(row, |row| row.progress.due = None))).await?;
    // In PostgreSQL this moves the job.
    let paused = with(job(first[599].job().as_str()), |job| job.state.paused = Some(pause()));
    store.write(writing_jobs([JobWrite::Update(paused)])).await?;

    let jobs_of = |runs: &[Run]| runs.iter().map(|run| run.job().clone()).collect::<Vec<_>>();
    for (ending, staying) in [(&first, &first[..110]), (&second, &first[100..110])] {
        store.release_with(ending, Changes { collect: jobs_of(ending), ..Changes::default() }).await?;
        let left: Vec<_> = store.all_jobs().await?.iter().map(|job| job.key().clone()).collect();
        assert_eq!(left, jobs_of(staying));
    }
    Ok(())
}

/// The heir has all that are left of a crowd.
pub async fn a_crowd_is_inherited(scratch: &Scratch) -> Result<()> {
    let store = scratch.open_node(1).await?;
    let mut runs = crowd(&store, "g", 200).await?;
    store.release(&runs.split_off(150)).await?;
    store.write(writing_nodes([bury(1, at(0))])).await?;
    let (from, to) = (Incarnation(1), Incarnation(3));
    store.write(writing_nodes([NodeWrite::Join(node(3)), NodeWrite::Inherit { from, to }])).await?;
    store.release(&runs.split_off(10)).await?;
    runs.iter_mut().for_each(|run| run.node = to);
    assert_eq!((store.runs(RunSelect::Node(to)).await?, store.runs(RunSelect::Node(from)).await?), (runs, Vec::new()));
    Ok(())
}

/// While most of a crowd is being released, a run that stays can be neither overlapped, nor missed, nor released twice.
pub async fn a_crowd_breaks_up_under_other_transactions(scratch: &Scratch) -> Result<()> {
    let (store, other) = (scratch.open_node(1).await?, scratch.open_node(2).await?);
    let runs = crowd(&store, "g", 100).await?;
    store.add(followers(&runs[..1])).await?;
    let (releasing, _) = store.begin_release(&runs[2..]).await?;
    let (released, claimed) = overlap(releasing.commit(Changes::default()), other.claim(2, ONE_PER_JOB)).await;
    unless_contended(released)?;
    assert_eq!(claimed?.runs, []);
    store.release(&runs).await?;
    let follower = other.claim_soon(2, ONE_PER_JOB).await?.runs;
    assert_eq!(other.release(&follower).await?, [true]);

    let runs = crowd(&store, "h", 100).await?;
    let (releasing, _) = store.begin_release(&runs[2..]).await?;
    let (mine, theirs) = overlap(releasing.commit(Changes::default()), other.release(&runs[1..3])).await;
    let went_first = unless_contended(mine)?.is_some();
    assert_eq!(theirs?, [true, !went_first]);
    store.release(&runs[2..]).await?;
    assert_eq!(other.all_runs().await?, runs[..1]);
    Ok(())
}

/// Three nodes claim by the hundred and release in pieces. No job has two runs at once, and every row gets its turn.
pub async fn crowds_never_overlap(scratch: &Scratch) -> Result<()> {
    const JOBS: usize = 400;
    let nodes = super::claim_races::three_nodes(scratch).await?;
    let rows = (0..3 * JOBS).map(|index| row(&format!("t{index}"), &format!("{}", index % JOBS), index as i64 - 9000));
    nodes[0].1.add(rows).await?;
    let (running, ended) = (std::cell::RefCell::new(BTreeSet::new()), std::cell::Cell::new(0));
    let work = async |(node, store): &(i64, Handle)| -> Result<()> {
        let (mut random, mut mine) = (fastrand::Rng::with_seed(*node as u64), Vec::new());
        while ended.get() < 3 * JOBS {
            let claim = async || store.begin_claim(*node, 150, ONE_PER_JOB).await?.commit().await;
            for run in retrying(claim).await?.runs {
                assert!(running.borrow_mut().insert(run.job().clone()), "two runs of {}", run.job());
                mine.push(run);
            }
            random.shuffle(&mut mine);
            let ending = mine.split_off(random.usize(..=mine.len() / 2));
            ending.iter().for_each(|run| _ = running.borrow_mut().remove(run.job()));
            assert_eq!(store.release(&ending).await?, vec![true; ending.len()]);
            ended.set(ended.get() + ending.len());
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
        Ok(())
    };
    futures_util::future::try_join_all(nodes.iter().map(work)).await?;
    assert_eq!(nodes[0].1.census().await?, Census { jobs: JOBS as u64, ..Census::default() });
    Ok(())
}
