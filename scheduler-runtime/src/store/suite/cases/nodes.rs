//! Membership: checking in, burial, and what a node learns of its runs.

use super::prelude::*;

/// Only the store says when a node was seen and whether it is dead, and a node that is gone stays gone.
pub async fn nodes_join_check_in_and_leave(scratch: &Scratch) -> Result<()> {
    let (store, other) = (scratch.open().await?, scratch.open().await?);
    let boastful = |node| NodeRecord { last_seen: Moment::MAX, disconnected: true, dead: true, ..node };
    let seen = |node, time| NodeRecord { last_seen: at(time), ..node };
    scratch.clock.set(at(10));
    store.write(writing_nodes([node(1), node(i64::MAX)].map(boastful).map(NodeWrite::Join))).await?;
    other.check_in(Incarnation(i64::MAX)).await?;

    scratch.clock.set(at(20));
    let mut roll = store.check_in(Incarnation(1)).await?;
    roll.nodes.sort_by_key(|node| node.incarnation);
    assert_eq!(roll, Roll { now: at(20), nodes: vec![seen(node(1), 20), seen(node(i64::MAX), 10)], runs: vec![] });

    scratch.clock.set(at(30));
    let changed = NodeRecord { revision: 7, firing: false, timeout: Duration::from_millis(4500), ..node(1) };
    store.write(writing_nodes([NodeWrite::Describe(boastful(changed.clone()))])).await?;
    store.write(writing_nodes([NodeWrite::Remove(Incarnation(i64::MAX)), NodeWrite::Remove(Incarnation(9))])).await?;
    store.write(writing_nodes([NodeWrite::Describe(node(i64::MAX))])).await?;
    assert_eq!(other.all_nodes().await?, [seen(changed, 20)]);
    Ok(())
}

/// A node that is dead or unknown can neither check in nor claim, and death is for good.
pub async fn a_dead_node_can_do_nothing(scratch: &Scratch) -> Result<()> {
    let store = scratch.open_node(1).await?;
    store.add([row("t", "job", 0)]).await?;
    store.write(writing_nodes([bury(1, at(0))])).await?;
    store.write(writing_nodes([NodeWrite::Describe(node(1))])).await?;
    scratch.clock.set(at(5));
    for node in [1, 2] {
        assert_eq!(failure(store.check_in(Incarnation(node)).await), Some(ErrorKind::LeaseLost));
        assert_eq!(failure(store.claim(node, NO_LIMITS).await), Some(ErrorKind::LeaseLost));
    }
    let nodes = store.all_nodes().await?;
    assert_eq!(nodes.iter().map(|node| (node.dead, node.last_seen)).collect::<Vec<_>>(), [(true, at(0))]);
    assert_eq!(store.census().await?, Census { jobs: 1, triggers: 1, running: 0, backlog: 1 });
    Ok(())
}

/// A burial fails if the node has checked in since, is dead already, or is gone. It leaves the node's runs.
pub async fn a_burial_needs_the_last_check_in(scratch: &Scratch) -> Result<()> {
    let (store, judge) = (scratch.open_node(1).await?, scratch.open().await?);
    store.add([row("t", "job", 0)]).await?;
    let runs = store.claim(1, NO_LIMITS).await?.runs;
    scratch.clock.set(at(1));
    store.check_in(Incarnation(1)).await?;
    let contended = Some(ErrorKind::Contended);
    for (node, seen, expected) in [(1, 0, contended), (2, 1, contended), (1, 1, None), (1, 1, contended)] {
        assert_eq!(failure(judge.write(writing_nodes([bury(node, at(seen))])).await), expected);
    }
    assert_eq!(judge.runs(RunSelect::Node(Incarnation(1))).await?, runs);
    Ok(())
}

async fn roll_call(store: &Handle, node: i64) -> Result<Vec<(Fence, Option<Interrupt>)>> {
    let mut runs = store.check_in(Incarnation(node)).await?.runs;
    runs.sort_by_key(|(fence, _)| *fence);
    Ok(runs)
}

/// A check-in lists the node's own runs with their interrupts, even one made by the claim that admitted the run.
pub async fn interrupts_reach_the_holder(scratch: &Scratch) -> Result<()> {
    let (store, other) = (scratch.open_node(1).await?, scratch.open_node(2).await?);
    store.add((-4..0).map(|due| row(&format!("t{}", due + 4), "job", due))).await?;
    let mut claiming = store.begin_claim(1, PLENTY, NO_LIMITS).await?;
    claiming.changes.interrupts.push((claiming.claimed.runs[0].fence, Interrupt::Replaced));
    let runs = claiming.commit().await?.runs;
    store.release(&runs[3..]).await?;
    let interrupts = [1, 3].map(|index| (runs[index].fence, Interrupt::Requested)).into();
    other.write(Changes { interrupts, ..Changes::default() }).await?;

    let expected = [Some(Interrupt::Replaced), Some(Interrupt::Requested), None];
    assert_eq!(roll_call(&store, 1).await?, runs.iter().map(|run| run.fence).zip(expected).collect::<Vec<_>>());
    assert_eq!(other.all_runs().await?.iter().map(|run| run.interrupt).collect::<Vec<_>>(), expected);
    assert_eq!(roll_call(&other, 2).await?, []);
    Ok(())
}

/// Inherited runs keep their fences, their interrupts and their places. A pinned one counts for the new node.
pub async fn runs_are_inherited(scratch: &Scratch) -> Result<()> {
    let (store, other) = (scratch.open_node(1).await?, scratch.open_node(2).await?);
    store.add([row("theirs", "theirs", 0)]).await?;
    let theirs = other.claim(2, ONE_PER_JOB).await?.runs;
    store.add([row("a", "job", -1), pinned(row("b", "job", 0), 1)]).await?;
    let mut runs = store.claim(1, ONE_PER_JOB).await?.runs;
    let interrupts = vec![(runs[0].fence, Interrupt::Requested)];
    other.write(Changes { interrupts, ..writing_nodes([bury(1, at(0))]) }).await?;

    let (from, to) = (Incarnation(1), Incarnation(3));
    store
        .write(writing_nodes([NodeWrite::Join(node(3)), NodeWrite::Inherit { from, to }, NodeWrite::Remove(from)]))
        .await?;
    runs.iter_mut().for_each(|run| run.node = to);
    runs[0].interrupt = Some(Interrupt::Requested);
    assert_eq!(store.runs(RunSelect::Node(to)).await?, runs);
    assert_eq!(store.runs(RunSelect::Node(from)).await?, []);
    assert_eq!(store.runs(RunSelect::Node(Incarnation(2))).await?, theirs);
    assert_eq!(roll_call(&store, 3).await?, runs.iter().map(|run| (run.fence, run.interrupt)).collect::<Vec<_>>());

    store.add([row("c", "job", -1), pinned(row("d", "job", 0), 3)]).await?;
    assert_eq!(store.claim(3, ONE_PER_JOB).await?.refusals, [job_gate("job"), Gate::Job("job".into(), Some(to))]);
    assert_eq!(store.release(&runs).await?, [true, true]);
    assert_eq!(store.claim(3, ONE_PER_JOB).await?.runs.len(), 2);
    Ok(())
}
