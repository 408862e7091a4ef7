//! One node's way to the store, which the simulation can break.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use jiff::Timestamp;

use scheduler_runtime::model::stored::{
    Changes, Fence, Incarnation, JobRecord, Limits, Reads, Snapshot, Tag, TriggerRecord, TriggerWrite,
};
use scheduler_runtime::model::{HistorySettings, Moment};
use scheduler_runtime::store::*;
use scheduler_runtime::{Clock, Error, Result};

/// How a link is working.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wire {
    Sound,
    /// Every call fails.
    Cut,
    /// The node has crashed, so every call fails for good.
    Dead,
    /// The next commit that starts or ends a run fails, and does not take effect.
    LosesCommit,
    /// The next such commit takes effect and reports a failure.
    LosesReply,
    /// As `LosesReply`, and then `Cut`.
    CutAtReply,
    /// As `LosesReply`, and then `Dead`.
    DiesAtReply,
}

/// Where a link takes ten seconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lag {
    BeforeCompleting,
    AfterReadingRuns,
}

/// A way for a store to be wrong.
#[derive(Clone, Copy, Debug)]
pub enum Defect {
    /// It lets every run through its gates.
    IgnoresLimits,
    /// It now and then drops history.
    ForgetsOutcomes,
    /// It now and then admits a run and leaves its trigger where it was.
    ForgetsProgress,
    /// It now and then deletes a trigger instead of moving it on.
    LosesTriggers,
}

pub struct Link {
    store: Arc<dyn Store>,
    wire: Mutex<Wire>,
    lag: Mutex<Option<(Lag, Clock)>>,
    defect: Option<Defect>,
    chance: Mutex<fastrand::Rng>,
}

impl Link {
    pub fn new(store: Arc<dyn Store>, defect: Option<Defect>) -> Arc<Self> {
        Arc::new(Self {
            store,
            wire: Mutex::new(Wire::Sound),
            lag: Mutex::default(),
            defect,
            chance: Mutex::new(fastrand::Rng::with_seed(0)),
        })
    }

    pub fn wire(&self) -> Wire {
        *self.wire.lock().unwrap()
    }

    pub fn set(&self, wire: Wire) {
        let mut current = self.wire.lock().unwrap();
        if *current != Wire::Dead {
            *current = wire;
        }
    }

    pub fn slow_down(&self, lag: Lag, clock: Clock) {
        *self.lag.lock().unwrap() = Some((lag, clock));
    }

    async fn pass(&self, place: Lag) {
        let lag = self.lag.lock().unwrap().clone();
        if let Some((_, clock)) = lag.filter(|(lag, _)| *lag == place) {
            clock.sleep(Duration::from_secs(10)).await;
        }
    }

    fn reach(&self) -> Result<&dyn Store> {
        match self.wire() {
            Wire::Cut | Wire::Dead => Err(Error::store("the link is down")),
            _ => Ok(&*self.store),
        }
    }

    fn spoil(&self, changes: &mut Changes) {
        let Some(defect) = self.defect.filter(|_| self.chance.lock().unwrap().u8(..20) == 0) else { return };
        let advanced = changes.triggers.iter().position(|write| matches!(write, TriggerWrite::Advance(_)));
        match (defect, advanced) {
            (Defect::ForgetsOutcomes, _) => changes.history.clear(),
            (Defect::ForgetsProgress, Some(index)) => drop(changes.triggers.remove(index)),
            (Defect::LosesTriggers, Some(index)) => {
                changes.triggers[index] = TriggerWrite::Delete(changes.triggers[index].record().unwrap().id());
            }
            _ => {}
        }
    }
}

#[async_trait]
impl Store for Link {
    fn traits(&self) -> Traits {
        self.store.traits()
    }

    fn hints(&self) -> &Hints {
        self.store.hints()
    }

    async fn begin<'a>(&'a self, purpose: Purpose) -> Result<Box<dyn Transaction + 'a>> {
        if purpose == Purpose::Complete {
            self.pass(Lag::BeforeCompleting).await;
        }
        Ok(Box::new(Relayed { inner: self.reach()?.begin(purpose).await?, link: self, moves_runs: false }))
    }

    async fn check_in(&self, node: Incarnation) -> Result<Roll> {
        self.reach()?.check_in(node).await
    }

    async fn jobs(&self, query: &JobQuery) -> Result<Vec<JobRecord>> {
        self.reach()?.jobs(query).await
    }

    async fn triggers(&self, query: &TriggerQuery) -> Result<Vec<TriggerRecord>> {
        self.reach()?.triggers(query).await
    }

    async fn history(&self, query: &HistoryQuery) -> Result<Vec<HistoryRow>> {
        self.reach()?.history(query).await
    }

    async fn activity(&self, since: Moment) -> Result<Vec<Activity>> {
        self.reach()?.activity(since).await
    }

    async fn census(&self) -> Result<Census> {
        self.reach()?.census().await
    }

    async fn prune(&self, policy: &HistorySettings) -> Result<bool> {
        self.reach()?.prune(policy).await
    }

    async fn close(&self) {
        self.store.close().await;
    }
}

struct Relayed<'a> {
    inner: Box<dyn Transaction + 'a>,
    link: &'a Link,
    moves_runs: bool,
}

#[async_trait]
impl Transaction for Relayed<'_> {
    fn now(&self) -> Timestamp {
        self.inner.now()
    }

    async fn read(&mut self, reads: &Reads) -> Result<Snapshot> {
        let snapshot = self.inner.read(reads).await;
        if !reads.runs.is_empty() {
            self.link.pass(Lag::AfterReadingRuns).await;
        }
        snapshot
    }

    async fn has_tag(&mut self, tag: &Tag) -> Result<bool> {
        self.inner.has_tag(tag).await
    }

    async fn lanes(&mut self) -> Result<Vec<LaneHead>> {
        self.inner.lanes().await
    }

    async fn due(&mut self, lanes: &[LaneId], limit: usize) -> Result<Vec<Due>> {
        self.inner.due(lanes, limit).await
    }

    async fn admit(&mut self, mut candidates: Vec<Candidate>) -> Result<Vec<Admission>> {
        self.moves_runs = true;
        if matches!(self.link.defect, Some(Defect::IgnoresLimits)) {
            candidates.iter_mut().for_each(|candidate| candidate.limits = Limits::default());
        }
        self.inner.admit(candidates).await
    }

    async fn release(&mut self, fences: &[Fence]) -> Result<Vec<bool>> {
        self.moves_runs = true;
        self.inner.release(fences).await
    }

    async fn commit(self: Box<Self>, mut changes: Changes) -> Result<()> {
        let Self { inner, link, moves_runs } = *self;
        link.reach()?;
        let wire = if moves_runs { link.wire() } else { Wire::Sound };
        if moves_runs {
            link.spoil(&mut changes);
        }
        if wire != Wire::LosesCommit {
            inner.commit(changes).await?;
        }
        link.set(match wire {
            Wire::Sound => return Ok(()),
            Wire::CutAtReply => Wire::Cut,
            Wire::DiesAtReply => Wire::Dead,
            _ => Wire::Sound,
        });
        Err(Error::store("no reply to the commit"))
    }
}
