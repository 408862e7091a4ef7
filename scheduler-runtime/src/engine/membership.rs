//! Joining the cluster, and saying who this node is.

use std::sync::Arc;

use super::transact::fresh_seed;
use super::{Engine, Wiring};
use crate::model::stored::{Incarnation, NodeRecord, NodeWrite};
use crate::model::{Moment, Reason};
use crate::rules::liveness::Judge;
use crate::rules::{Draft, membership};
use crate::store::Purpose;
use crate::{Error, ErrorKind, Result};

pub(super) fn fresh_incarnation() -> Incarnation {
    Incarnation(fastrand::Rng::with_seed(fresh_seed()).i64(2..))
}

pub(super) fn newcomer(wiring: &Wiring) -> NodeRecord {
    let store = &wiring.settings.job_store;
    NodeRecord {
        incarnation: fresh_incarnation(),
        instance_id: wiring.env.instance_id.clone(),
        application: wiring.settings.application.clone(),
        revision: 0,
        release: 0,
        started: Moment::MIN,
        checkin_interval: store.cluster_checkin_interval,
        timeout: store.cluster_timeout,
        firing: false,
        lacks: Vec::new(),
        last_seen: Moment::MIN,
        disconnected: false,
        dead: false,
    }
}

/// The node, not known to be dead, that has the same name as `me`.
fn namesake(draft: &mut Draft<'_>, me: &NodeRecord) -> Option<NodeRecord> {
    let is_namesake =
        |node: &&NodeRecord| !node.dead && node.instance_id == me.instance_id && node.incarnation != me.incarnation;
    draft.nodes().iter().find(is_namesake).cloned()
}

fn name_in_use(node: &NodeRecord) -> Error {
    Error::new(ErrorKind::Clash, format_args!("another live node already has the instance id `{}`", node.instance_id))
        .with_field("instanceId")
        .with_help("give each node its own `scheduler.instanceId`, or leave it at AUTO")
}

impl Engine {
    /// Becomes a member. A holder of this node's name is waited out if it is dead, and is an error if it is alive.
    pub(crate) async fn join(self: &Arc<Self>) -> Result<()> {
        let (wiring, mut me) = (self.wiring(), self.me());
        let mut watched: Option<(NodeRecord, Judge)> = None;
        loop {
            let rule = |draft: &mut Draft<'_>| {
                me.started = draft.now;
                if let Some(holder) = namesake(draft, &me) {
                    let judge =
                        Judge::observe(watched.as_ref().map(|(_, judge)| *judge), draft.now, me.checkin_interval);
                    if watched.as_ref().is_some_and(|(before, _)| before.last_seen != holder.last_seen) {
                        return Err(name_in_use(&holder));
                    } else if !judge.patience(&holder).is_zero() {
                        return Ok(Some((holder, judge)));
                    }
                    membership::bury(draft, &holder);
                }
                membership::join(draft, &me);
                Ok(None)
            };
            let Some((holder, judge)) =
                self.transact(Purpose::Reshape, &wiring, |reads| reads.nodes = true, rule).await?
            else {
                break;
            };
            if watched.is_none() {
                tracing::info!(instance_id = %me.instance_id, "waiting to see whether the last holder of this id is dead");
            }
            let wait = judge.patience(&holder).min(me.checkin_interval);
            watched = Some((holder, judge));
            self.clock.sleep(wait).await;
        }
        *self.me.write() = me;
        if self.store.traits().shared { self.keep_lease() } else { Ok(()) }
    }

    /// Joins again as `next`, after being declared dead, and keeps the runs that nobody has taken over.
    pub(super) async fn rejoin(&self, next: Incarnation) -> Result<()> {
        let old = self.me();
        let me = NodeRecord { incarnation: next, ..old.clone() };
        let rule = |draft: &mut Draft<'_>| {
            if let Some(holder) = namesake(draft, &me) {
                return Err(name_in_use(&holder));
            }
            // An earlier try may have gone through without its reply.
            if draft.nodes().iter().all(|node| node.incarnation != next) {
                membership::join(draft, &me);
                membership::clear_rows(draft, old.incarnation, Reason::LeaseLost);
                draft.effects.changes.nodes.push(NodeWrite::Inherit { from: old.incarnation, to: next });
                draft.effects.changes.nodes.push(NodeWrite::Remove(old.incarnation));
            }
            Ok(())
        };
        self.transact(Purpose::Reshape, &self.wiring(), |reads| reads.nodes = true, rule).await?;
        self.me.write().incarnation = next;
        self.lease.bell.notify_one();
        Ok(())
    }

    /// Changes what this node says about itself. The warden brings the store up to date if the caller does not.
    pub(crate) fn describe(&self, change: impl FnOnce(&mut NodeRecord)) -> NodeRecord {
        let mut me = self.me.write();
        change(&mut me);
        me.clone()
    }
}
