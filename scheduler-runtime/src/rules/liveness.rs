//! Who is dead, and which of their runs may be taken over yet.

use std::time::Duration;

use crate::model::stored::NodeRecord;
use crate::model::{JobDetail, Moment, OnLeaseLoss};

/// How many check-ins a node whose connection is gone may miss.
const MISSED_CHECK_INS: u32 = 3;

/// One node's view of the others. Silence counts only while the judge itself has had the store.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Judge {
    /// When its unbroken row of check-ins began.
    since: Moment,
    now: Moment,
    /// Whether a check-in has failed since `now`.
    interrupted: bool,
    /// Whether the row began with the end of an outage, rather than with the judge's start.
    after_outage: bool,
}

impl Judge {
    /// The judge after it has reached the store at `now`. A gap, or a clock that went back, starts its count again.
    pub(crate) fn observe(before: Option<Self>, now: Moment, interval: Duration) -> Self {
        let is_unbroken = |before: &Self| {
            !before.interrupted && before.now <= now && now.since(before.now) < interval * MISSED_CHECK_INS
        };
        match before.filter(is_unbroken) {
            Some(before) => Self { now, ..before },
            None => Self { since: now, now, interrupted: false, after_outage: before.is_some() },
        }
    }

    /// The judge after it has failed to reach the store.
    pub(crate) fn interrupted(self) -> Self {
        Self { interrupted: true, ..self }
    }

    fn silence(self, node: &NodeRecord) -> Duration {
        // A check-in far in the future was made before the store's clock went back, and says nothing about now.
        let credible = node.last_seen <= self.now + node.checkin_interval;
        self.now.since(if credible { node.last_seen.max(self.since) } else { self.since })
    }

    /// How much longer `node` may stay silent. Zero means that it is to be declared dead.
    pub(crate) fn patience(self, node: &NodeRecord) -> Duration {
        // An outage breaks the connections of living nodes too, and some take longer than others to make new ones.
        let has_hung_up = node.disconnected && !(self.after_outage && node.last_seen < self.since);
        let allowed =
            if has_hung_up { node.timeout.min(node.checkin_interval * MISSED_CHECK_INS) } else { node.timeout };
        allowed.saturating_sub(self.silence(node))
    }

    /// Whether the lease of a dead node has surely run out, as it must have before its careful runs are touched.
    pub(crate) fn lease_has_run_out(self, node: &NodeRecord) -> bool {
        self.silence(node) >= node.timeout
    }
}

/// Whether `node` looks alive to an onlooker. It is for reports: only a [`Judge`] may act on silence.
pub(crate) fn is_responsive(node: &NodeRecord, now: Moment) -> bool {
    !node.dead && !node.disconnected && now.since(node.last_seen) < node.timeout
}

/// Whether a run of `job` must not be given up on the mere loss of a connection.
pub(crate) fn is_careful(job: &JobDetail) -> bool {
    job.options.at_most_once || job.options.on_lease_loss == OnLeaseLoss::Cancel
}

/// How long after a check-in a node's careful runs may go on.
pub(crate) fn safe_span(me: &NodeRecord) -> Duration {
    me.timeout * 2 / 3
}

/// How long after a check-in a node may start runs: less than anybody waits before declaring it dead.
pub(crate) fn sure_span(me: &NodeRecord) -> Duration {
    safe_span(me).min(me.checkin_interval * MISSED_CHECK_INS - me.checkin_interval / 2)
}
