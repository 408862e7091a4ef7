//! Claims that overlap with claims, releases and burials.
//!
//! Either may wait or fail as contended; what counts is the state that they leave.

use std::cell::RefCell;

use futures_util::future::try_join_all;

use super::prelude::*;

pub(super) async fn three_nodes(scratch: &Scratch) -> Result<[(i64, Handle); 3]> {
    Ok([(1, scratch.open_node(1).await?), (2, scratch.open_node(2).await?), (3, scratch.open_node(3).await?)])
}

async fn claim_some(store: &Handle, node: i64, limit: usize, limits: Limits) -> Result<Vec<Run>> {
    let runs = retrying(async || store.begin_claim(node, limit, limits).await?.commit().await).await?.runs;
    tokio::time::sleep(Duration::from_millis(1)).await;
    Ok(runs)
}

/// Three nodes drain one lane.
pub async fn concurrent_claims_take_each_row_once(scratch: &Scratch) -> Result<()> {
    let nodes = three_nodes(scratch).await?;
    let all: Vec<_> = (0..600).map(|index| format!("{index:03}")).collect();
    nodes[0].1.add((0..).zip(&all).map(|(index, key)| row(key, &format!("job{}", index % 50), -index % 7))).await?;
    let taken = RefCell::new(Vec::new());
    let drain = async |(node, store): &(i64, Handle)| -> Result<()> {
        while taken.borrow().len() < all.len() {
            let runs = claim_some(store, *node, 20, NO_LIMITS).await?;
            taken.borrow_mut().extend(runs);
        }
        Ok(())
    };
    try_join_all(nodes.iter().map(drain)).await?;
    let mut taken = taken.into_inner();
    taken.sort_by_key(|run| run.trigger.key.clone());
    assert_eq!(triggers_of(&taken), all);
    assert_eq!(nodes[0].1.all_runs().await?, taken);
    Ok(())
}

/// Three nodes claim and release behind job and group limits. No gate overfills, no row is stranded, and the runs of
/// each job start in the order of their fences.
pub async fn concurrent_claims_never_overfill_a_gate(scratch: &Scratch) -> Result<()> {
    const ROWS: usize = 90;
    let nodes = three_nodes(scratch).await?;
    nodes[0].1.add((0..ROWS).map(|index| row(&format!("t{index}"), &format!("g/{}", index % 5), 0))).await?;
    let (running, ended) = (RefCell::new(Vec::<Run>::new()), RefCell::new(Vec::<Run>::new()));
    let work = async |(node, store): &(i64, Handle)| -> Result<()> {
        while ended.borrow().len() < ROWS {
            let claim = async || {
                let mut claiming = store.begin_claim(*node, 4, Limits { group: Some(3), ..ONE_PER_JOB }).await?;
                // As the rules do: a row that is refused at one gate passes on the wake that it had from another.
                for row in claiming.changes.triggers.iter().filter_map(TriggerWrite::record) {
                    let others = Gate::all_for(&row.trigger, None).into_iter();
                    let others = others.filter(|gate| row.state.parked.as_ref() != Some(gate));
                    claiming.changes.wake.extend(others.map(Wake::First));
                }
                claiming.commit().await
            };
            let runs = retrying(claim).await?.runs;
            for run in &runs {
                assert!(running.borrow().iter().all(|other| other.job() != run.job()), "two runs of one job");
                assert!(ended.borrow().iter().all(|other| other.job() != run.job() || other.fence < run.fence));
                running.borrow_mut().push(run.clone());
            }
            assert!(running.borrow().len() <= 3, "the group is over its limit");
            tokio::time::sleep(Duration::from_millis(2)).await;
            ended.borrow_mut().extend(running.borrow_mut().extract_if(.., |run| run.node.0 == *node));
            assert_eq!(store.release(&runs).await?, vec![true; runs.len()]);
        }
        Ok(())
    };
    try_join_all(nodes.iter().map(work)).await?;
    assert_eq!(nodes[0].1.census().await?, Census { jobs: 5, ..Census::default() });
    Ok(())
}

/// Two claims under way at once, each for a row of its own, cannot both have the last place at a gate.
pub async fn overlapping_claims_share_one_place(scratch: &Scratch) -> Result<()> {
    let (first, second) = (scratch.open_node(1).await?, scratch.open_node(2).await?);
    for (jobs, limits) in [(["job"; 2], ONE_PER_JOB), (["g/a", "g/b"], Limits { group: Some(1), ..NO_LIMITS })] {
        first.add([row("a", jobs[0], -1), row("b", jobs[1], 0)]).await?;
        let claiming = first.begin_claim(1, 1, limits).await?;
        let (mine, theirs) = overlap(claiming.commit(), second.claim(2, limits)).await;
        unless_contended(mine).and(theirs)?;
        for _ in 0..2 {
            first.claim(1, limits).await?;
            let runs = first.all_runs().await?;
            assert_eq!(runs.len(), 1);
            first.release(&runs).await?;
        }
        assert_eq!(first.all_rows().await?, []);
    }
    Ok(())
}

/// A run of `job`, and a due row of the same job.
pub(super) async fn one_running_one_due(store: &Handle, job: &str) -> Result<Vec<Run>> {
    store.add([row("running", job, 0)]).await?;
    let runs = store.claim(1, NO_LIMITS).await?.runs;
    store.add([row("due", job, 0)]).await.map(|()| runs)
}

/// A limit of one at each gate that two triggers can share.
const SHARED_GATES: [(&str, Limits); 2] = [("a/job", ONE_PER_JOB), ("b/job", Limits { group: Some(1), ..NO_LIMITS })];

/// The run ends between a claim's refusal and its commit.
pub async fn a_release_never_misses_a_row_being_parked(scratch: &Scratch) -> Result<()> {
    let (store, other) = (scratch.open_node(1).await?, scratch.open().await?);
    for (job, limits) in SHARED_GATES {
        let runs = one_running_one_due(&store, job).await?;
        let claiming = store.begin_claim(1, 1, limits).await?;
        assert_eq!(claiming.claimed.refusals.len(), 1);
        let (parked, released) = overlap(claiming.commit(), other.release(&runs)).await;
        unless_contended(parked).and(released)?;
        assert_eq!(store.waiting().await?, NONE);
        assert_eq!(store.claim_soon(1, limits).await?.runs.len(), 1);
    }
    Ok(())
}

/// A whole claim comes between a release and its commit.
pub async fn a_park_never_misses_a_release_under_way(scratch: &Scratch) -> Result<()> {
    let (store, other) = (scratch.open_node(1).await?, scratch.open().await?);
    for (job, limits) in SHARED_GATES {
        let runs = one_running_one_due(&store, job).await?;
        let (releasing, _) = other.begin_release(&runs).await?;
        let (released, claimed) = overlap(releasing.commit(Changes::default()), store.claim(1, limits)).await;
        unless_contended(released).and(claimed)?;
        other.release(&runs).await?;
        assert_eq!(store.waiting().await?, NONE);
        store.claim(1, limits).await?;
        assert_eq!(triggers_of(&store.runs(RunSelect::Job(job.into())).await?), ["due"]);
    }
    Ok(())
}

/// Of a node that completes a run and one that recovers it, only one is told that it was there.
pub async fn a_run_is_released_once(scratch: &Scratch) -> Result<()> {
    let (store, other) = (scratch.open_node(1).await?, scratch.open().await?);
    let runs = one_running_one_due(&store, "job").await?;
    let (releasing, held) = store.begin_release(&runs).await?;
    assert_eq!(held, [true]);
    let (mine, theirs) = overlap(releasing.commit(Changes::default()), other.release(&runs)).await;
    assert_eq!(theirs?, [unless_contended(mine)?.is_none()]);
    Ok(())
}

/// Whoever has buried a node sees all the runs that it will ever have.
pub async fn a_burial_comes_after_a_claim_or_stops_it(scratch: &Scratch) -> Result<()> {
    let (store, judge) = (scratch.open_node(1).await?, scratch.open_node(2).await?);
    store.add([row("t", "job", 0)]).await?;
    let claiming = store.begin_claim(1, 1, ONE_PER_JOB).await?;
    let burial = async {
        retrying(async || judge.write(writing_nodes([bury(1, at(0))])).await).await?;
        judge.all_runs().await
    };
    match overlap(claiming.commit(), burial).await {
        (Ok(claimed), seen) => assert_eq!(seen?, claimed.runs),
        (Err(error), seen) => {
            assert!(matches!(error.kind(), ErrorKind::LeaseLost | ErrorKind::Contended), "{error}");
            assert_eq!(seen?, []);
            assert_eq!(judge.claim_soon(2, ONE_PER_JOB).await?.runs.len(), 1);
        }
    }
    Ok(())
}

/// The node checks in after the judge has read it.
pub async fn a_burial_and_a_check_in_never_both_succeed(scratch: &Scratch) -> Result<()> {
    let (store, judge) = (scratch.open_node(1).await?, scratch.open().await?);
    let burial = writing_nodes([bury(1, at(0))]);
    let transaction = judge.prepare(&burial).await?;
    scratch.clock.set(at(1));
    let (buried, checked_in) = overlap(transaction.commit(burial), store.check_in(Incarnation(1))).await;
    let dead = judge.all_nodes().await?[0].dead;
    let expected = if dead { (None, Some(ErrorKind::LeaseLost)) } else { (Some(ErrorKind::Contended), None) };
    assert_eq!((failure(buried), failure(checked_in)), expected);
    Ok(())
}
