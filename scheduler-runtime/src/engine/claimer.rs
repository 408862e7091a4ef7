//! Claims due rows for this node, in one transaction, and launches their runs.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use jiff::SignedDuration;
use smol_str::SmolStr;

use super::flight::{self, Flight, Launchpad};
use super::inbox::Room;
use super::{Engine, Wiring};
use crate::model::stored::{
    Document, DocumentId, Gate, Incarnation, JobRecord, JobSelect, Lane, Need, Reads, Run, RunSelect,
};
use crate::model::{Calendar, Moment};
use crate::registry::Invoker;
use crate::rules::Effects;
use crate::rules::claim::Claim;
use crate::store::{Admission, Candidate, Due, LaneHead, LaneId, Purpose, Transaction};
use crate::{Result, Scheduler};

/// The most rows in one claim. A database wants large batches; in memory, a claim holds the one lock.
const DURABLE_BATCH: usize = 2000;
const MEMORY_BATCH: usize = 1024;
/// So many runs are spawned by a task of their own, while the pump goes on.
const MANY: usize = 256;
/// Every check-in reads every node's record, so it must stay small.
const MOST_LACKS: usize = 256;

pub(super) struct Launch {
    run: Run,
    job: JobRecord,
    invoker: Invoker,
}

/// What a claim found.
pub(super) struct Claimed {
    pub(super) launches: Vec<Launch>,
    /// When there is next something to claim, by the store's clock.
    pub(super) next: Moment,
    /// Whether due rows were left for lack of room.
    pub(super) short_of_room: bool,
    /// Set, to the store's time, if due rows were all in another transaction's hands.
    pub(super) contended: Option<Moment>,
    /// How far the store's clock is ahead of this node's.
    pub(super) skew: SignedDuration,
}

/// Remembers which lanes this node can run, for as long as its wiring and its incarnation last.
pub(super) struct Claimer {
    pub(super) wiring: Arc<Wiring>,
    pub(super) me: Incarnation,
    invokers: HashMap<LaneId, (Arc<Lane>, Option<Invoker>)>,
    /// The lanes that the last claim found it could not run, if there has been one.
    foreign: Option<Vec<Arc<Lane>>>,
}

impl Claimer {
    pub(super) fn new(engine: &Engine) -> Self {
        Self { wiring: engine.wiring(), me: engine.me.read().incarnation, invokers: HashMap::new(), foreign: None }
    }

    pub(super) fn refresh(&mut self, engine: &Engine) {
        if !Arc::ptr_eq(&self.wiring, &engine.wiring.read()) || self.me != engine.me.read().incarnation {
            *self = Self::new(engine);
        }
    }

    fn invoker(&mut self, head: &LaneHead) -> Option<&Invoker> {
        let known =
            self.invokers.get(&head.id).is_some_and(|(lane, _)| Arc::ptr_eq(lane, &head.lane) || *lane == head.lane);
        if !known {
            self.invokers.insert(head.id, (head.lane.clone(), self.wiring.invoker_for(&head.lane, self.me)));
        }
        self.invokers.get(&head.id)?.1.as_ref()
    }

    pub(super) async fn claim(&mut self, engine: &Engine, room: Room) -> Result<Claimed> {
        let mut transaction = engine.store.begin(Purpose::Claim(self.me)).await?;
        let skew = transaction.now().duration_since(engine.clock.timestamp());
        let mut claimed =
            Claimed { launches: Vec::new(), next: Moment::MAX, short_of_room: false, contended: None, skew };
        let batch = if engine.store.traits().durable { DURABLE_BATCH } else { MEMORY_BATCH };
        let due = self.read_due(engine, &mut *transaction, room, batch, &mut claimed).await?;
        if due.is_empty() {
            return Ok(claimed);
        }
        let calendars = read_calendars(&mut *transaction, &due).await?;
        let (now, effects) = (Moment::floor(transaction.now()), Effects::new(engine.events.is_observed()));
        let mut claim = Claim { env: &self.wiring.env, now, node: self.me, calendars: &calendars, effects };
        claim.effects.changes.triggers.reserve(due.len());

        let (mut bids, mut candidates) = (Vec::with_capacity(due.len()), Vec::with_capacity(due.len()));
        for Due { lane, row, job } in due {
            let Some((_, Some(invoker))) = self.invokers.get(&lane) else { continue };
            if let Some((bid, run, limits)) = claim.bid(row, &job) {
                bids.push((bid, job, invoker));
                candidates.push(Candidate { run, limits });
            }
        }
        let mut crowded = Vec::new();
        claimed.launches.reserve(bids.len());
        for ((bid, job, invoker), admission) in bids.into_iter().zip(transaction.admit(candidates).await?) {
            match admission {
                Admission::Admitted(run) => {
                    claim.admitted(bid, &run);
                    claimed.launches.push(Launch { run, job, invoker: invoker.clone() });
                }
                Admission::Refused(gate) => {
                    let has_waited = bid.has_waited();
                    if claim.refused(bid, &job, &gate) {
                        crowded.push((RunSelect::Job(job.key().clone()), (gate, has_waited)));
                    }
                }
            }
        }
        make_way(&mut *transaction, &mut claim, crowded, &mut claimed.launches).await?;
        engine.commit(transaction, &self.wiring, claim.effects).await?;
        Ok(claimed)
    }

    /// Reads as many due rows as there is room for, highest priority first, and notes in `claimed` what is left.
    async fn read_due(
        &mut self,
        engine: &Engine,
        transaction: &mut (dyn Transaction + '_),
        room: Room,
        batch: usize,
        claimed: &mut Claimed,
    ) -> Result<Vec<Due>> {
        let now = Moment::floor(transaction.now());
        let heads = transaction.lanes().await?;
        if self.invokers.len() > 2 * heads.len() + 1000 {
            self.invokers.clear();
        }
        let (mut ready, mut foreign) = (Vec::new(), Vec::new());
        for head in &heads {
            let Some(invoker) = self.invoker(head) else {
                foreign.push(head.lane.clone());
                continue;
            };
            if head.due <= now {
                ready.push((Reverse(head.lane.priority), flight::is_pooled(invoker), head.due, head.id));
            } else {
                claimed.next = claimed.next.min(head.due);
            }
        }
        self.admit_to_lacking(engine, foreign);
        ready.sort_unstable();
        // Within a priority, whichever kind has waited longer goes first, so that neither starves the other.
        let mut classes: Vec<_> = ready.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)).collect();
        classes.sort_by_key(|class| (class[0].0, class[0].2));

        let (mut due, mut pooled_room) = (Vec::new(), room.pooled);
        for class in classes {
            let pooled = class[0].1;
            let fits = room.runs.saturating_sub(due.len()).min(if pooled { pooled_room } else { usize::MAX });
            let limit = fits.min(batch.saturating_sub(due.len()));
            claimed.short_of_room |= fits == 0;
            if limit > 0 {
                let lanes: Vec<_> = class.iter().map(|lane| lane.3).collect();
                let mut found = transaction.due(&lanes, limit).await?;
                pooled_room = pooled_room.saturating_sub(if pooled { found.len() } else { 0 });
                if found.is_empty() {
                    claimed.contended = Some(now);
                } else {
                    claimed.next = Moment::MIN;
                }
                due.append(&mut found);
            }
        }
        Ok(due)
    }

    /// Tells the cluster what this node would have to have to run `foreign`, so that `why` can say that nobody does.
    fn admit_to_lacking(&mut self, engine: &Engine, foreign: Vec<Arc<Lane>>) {
        if self.foreign.as_ref() != Some(&foreign) {
            let addressed = foreign.iter().filter(|lane| self.wiring.is_addressed_by(lane, self.me));
            let lacks: BTreeSet<_> = addressed.map(|lane| lane.digest_of_needs()).collect();
            engine.describe(|me| me.lacks = lacks.into_iter().take(MOST_LACKS).collect());
            self.foreign = Some(foreign);
        }
    }

    /// The runs that the store holds in this node's name and that it has not launched.
    pub(super) async fn read_back(&self, engine: &Engine) -> Result<Vec<Launch>> {
        // Noted first: a run whose result is stored during the read must not look as if it had never been launched.
        let launched: HashSet<_> = engine.flights.lock().keys().copied().collect();
        let mut transaction = engine.store.begin(Purpose::Look).await?;
        let mut runs =
            transaction.read(&Reads { runs: vec![RunSelect::Node(self.me)], ..Reads::default() }).await?.runs;
        runs.retain(|run| !launched.contains(&run.fence));
        let jobs = runs.iter().map(|run| JobSelect::Key(run.job().clone())).collect();
        let jobs = transaction.read(&Reads { jobs, ..Reads::default() }).await?.jobs;
        let jobs: HashMap<_, _> = jobs.iter().map(|job| (job.key(), job)).collect();
        let (mut launches, mut stranded) = (Vec::new(), Vec::new());
        for run in runs {
            let job = jobs.get(run.job());
            match job.and_then(|&job| Some((job.clone(), self.wiring.invoker(&Need::from(&job.detail.target))?))) {
                Some((job, invoker)) => launches.push(Launch { run, job, invoker }),
                None => stranded.push(run),
            }
        }
        drop(transaction);
        // Their job has been deleted, or given a target that this node lacks, since the claim.
        engine.abandon(&stranded, crate::model::Reason::LeaseLost).await?;
        Ok(launches)
    }

    pub(super) fn launch(&self, engine: &Engine, scheduler: &Scheduler, launches: Vec<Launch>) {
        let (wiring, veto, launched) = (self.wiring.clone(), engine.events.veto(), engine.clock.elapsed());
        let pad = Arc::new(Launchpad { scheduler: scheduler.clone(), wiring, veto, launched });
        let take_off = |Launch { run, job, invoker }| (Arc::new(Flight::new(run, job, &invoker, pad.clone())), invoker);
        let flights: Vec<_> = launches.into_iter().map(take_off).collect();
        engine.flights.lock().extend(flights.iter().map(|(flight, _)| (flight.run.fence, flight.clone())));
        let pooled = flights.iter().filter(|(flight, _)| flight.pooled).count();
        engine.inbox.lock().note_launched(flights.len(), pooled);
        let (many, clock, runtime) = (flights.len() >= MANY, engine.clock.clone(), engine.runtime.clone());
        let spawn_all = move || {
            for (flight, invoker) in flights {
                clock.spawn(&runtime, flight::fly(flight, invoker));
            }
        };
        if many {
            engine.clock.spawn(&engine.runtime, async { spawn_all() });
        } else {
            spawn_all();
        }
    }
}

async fn read_calendars(
    transaction: &mut (dyn Transaction + '_),
    due: &[Due],
) -> Result<HashMap<SmolStr, Arc<Calendar>>> {
    let mut documents: Vec<_> =
        due.iter().filter_map(|due| due.row.trigger.options.calendar.clone()).map(DocumentId::Calendar).collect();
    if documents.is_empty() {
        return Ok(HashMap::new());
    }
    documents.sort_unstable();
    documents.dedup();
    let documents = transaction.read(&Reads { documents, ..Reads::default() }).await?.documents;
    Ok(documents.into_iter().filter_map(Document::into_calendar).map(|record| (record.name, record.calendar)).collect())
}

/// Asks one run to stop at each of the gates where a fire wants to replace it.
async fn make_way(
    transaction: &mut (dyn Transaction + '_),
    claim: &mut Claim<'_>,
    crowded: Vec<(RunSelect, (Gate, bool))>,
    launches: &mut [Launch],
) -> Result<()> {
    if crowded.is_empty() {
        return Ok(());
    }
    let (runs, gates): (_, Vec<_>) = crowded.into_iter().unzip();
    let mut runs = transaction.read(&Reads { runs, ..Reads::default() }).await?.runs;
    // Whether a transaction reads its own admissions is up to the store.
    runs.extend(launches.iter().map(|launch| launch.run.clone()));
    runs.sort_by_key(|run| run.fence);
    runs.dedup_by_key(|run| run.fence);
    gates.iter().for_each(|(gate, has_waited)| claim.make_way(gate, *has_waited, &mut runs));
    for launch in launches {
        let position = runs.binary_search_by_key(&launch.run.fence, |run| run.fence);
        launch.run.interrupt = position.ok().and_then(|position| runs[position].interrupt);
    }
    Ok(())
}
