//! Acts on each check-in: buries silent nodes, recovers their runs, and rejoins if this node was the one buried.

use std::sync::Arc;

use hashbrown::HashSet;

use super::flight::Stop;
use super::membership::fresh_incarnation;
use super::outage::Duty;
use super::{Engine, Sighting};
use crate::model::stored::{Incarnation, Need, NodeRecord, NodeWrite, Run, RunSelect};
use crate::model::{Moment, Reason};
use crate::rules::liveness::{self, Judge};
use crate::rules::revision::HELD_AFTER_DEATH;
use crate::rules::{Draft, membership};
use crate::store::Purpose;
use crate::{ErrorKind, Result};

pub(super) async fn run(engine: Arc<Engine>) {
    let mut sightings = engine.sightings.subscribe();
    let (mut next_life, mut cleared) = (fresh_incarnation(), HashSet::new());
    sightings.mark_changed();
    while engine.clock.rest(sightings.changed()).await.is_ok() {
        let Some(sighting) = sightings.borrow_and_update().clone() else { continue };
        let result = match &*sighting {
            Sighting::Cluster { now, nodes, judge } => engine.tend(nodes, *judge, *now, &mut cleared).await,
            Sighting::Outcast(buried) if *buried == engine.me().incarnation => {
                tracing::warn!("the cluster has declared this node dead, or the store has lost it; joining again");
                engine.rejoin(next_life).await.inspect(|()| next_life = fresh_incarnation())
            }
            Sighting::Outcast(_) => Ok(()),
        };
        if result.as_ref().is_err_and(|error| error.kind() == ErrorKind::Clash) {
            engine.flights().iter().for_each(|flight| flight.stop(Stop::LeaseLost));
        }
        engine.note_store(Duty::Tend, &result);
    }
}

impl Engine {
    /// `cleared` holds the dead nodes that are known to have no runs left.
    async fn tend(
        &self,
        nodes: &[NodeRecord],
        judge: Judge,
        now: Moment,
        cleared: &mut HashSet<Incarnation>,
    ) -> Result<()> {
        let me = self.me();
        cleared.retain(|cleared| nodes.iter().any(|node| node.incarnation == *cleared));
        for node in nodes {
            if node.incarnation == me.incarnation {
                if *node != (NodeRecord { last_seen: node.last_seen, disconnected: node.disconnected, ..me.clone() }) {
                    self.write_nodes(|draft| draft.effects.changes.nodes.push(NodeWrite::Describe(self.me()))).await?;
                }
                continue;
            }
            let dead = node.dead || (judge.patience(node).is_zero() && self.bury(node).await?);
            if !dead {
                continue;
            }
            if !cleared.contains(&node.incarnation) && self.recover(node, judge).await? {
                cleared.insert(node.incarnation);
            }
            if cleared.contains(&node.incarnation) && now.since(node.last_seen) >= HELD_AFTER_DEATH {
                self.write_nodes(|draft| membership::forget(draft, node.incarnation, Reason::NodeDied)).await?;
            }
        }
        Ok(())
    }

    async fn write_nodes(&self, rule: impl Fn(&mut Draft<'_>)) -> Result<()> {
        let rule = |draft: &mut Draft<'_>| {
            rule(draft);
            Ok(())
        };
        self.transact(Purpose::Complete, &self.wiring(), |_| {}, rule).await
    }

    /// Returns whether the node is dead now, as it is not if it has just checked in after all.
    async fn bury(&self, node: &NodeRecord) -> Result<bool> {
        let rule = |draft: &mut Draft<'_>| {
            let Some(current) = draft.nodes().iter().find(|other| other.incarnation == node.incarnation) else {
                return Ok(false);
            };
            if current.dead || current.last_seen != node.last_seen {
                return Ok(current.dead);
            }
            membership::bury(draft, node);
            Ok(true)
        };
        let dead = self.transact(Purpose::Complete, &self.wiring(), |reads| reads.nodes = true, rule).await?;
        if dead {
            tracing::warn!(instance_id = %node.instance_id, last_seen = %node.last_seen, "a node has died");
        }
        Ok(dead)
    }

    /// Gives up those of a dead node's runs that this node may touch yet. Returns whether that was all of them.
    async fn recover(&self, node: &NodeRecord, judge: Judge) -> Result<bool> {
        let wiring = self.wiring();
        let rule = |draft: &mut Draft<'_>| {
            let runs = draft.runs(RunSelect::Node(node.incarnation));
            let may_touch = |run: &&Run| {
                draft.job(run.job()).is_none_or(|job| {
                    let ours = job.origin.application().is_none_or(|owner| *owner == wiring.settings.application)
                        && wiring.invoker(&Need::from(&job.detail.target)).is_some();
                    // Nobody may ever have the target of a retired job again.
                    (ours || job.state.retired.is_some())
                        && (!liveness::is_careful(&job.detail) || judge.lease_has_run_out(node))
                })
            };
            Ok((runs.iter().filter(may_touch).cloned().collect::<Vec<_>>(), runs.len()))
        };
        let (orphans, held) = self.transact(Purpose::Look, &wiring, |_| {}, rule).await?;
        self.abandon(&orphans, Reason::NodeDied).await?;
        Ok(orphans.len() == held)
    }
}
