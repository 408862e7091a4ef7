//! The steps of a transaction. Each is one script, sent again if it has had to wait for another transaction.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use futures_util::future::try_join;
use hashbrown::HashMap;
use jiff::Timestamp;
use redis::Script;
use serde::Serialize;
use serde::de::DeserializeOwned;
use smol_str::{SmolStr, format_smolstr};
use tokio::sync::SemaphorePermit;
use tokio::time::Instant;

use super::batches::Tally;
use super::commit::{Commit, Footing, Place};
use super::layout::{self, Seat};
use super::link::Terms;
use super::reading::{Found, Selection};
use super::server::{Caller, Progress, contended};
use super::{RedisStore, lists, scripts};
use crate::model::Moment;
use crate::model::stored::{Changes, Fence, JobRecord, NodeWrite, Reads, Run, RunSelect, Snapshot, Tag, TriggerSelect};
use crate::store::{Admission, Candidate, Due, LaneHead, LaneId, Locked, Purpose, Transaction};
use crate::{Error, Result};

/// How long one step waits for other transactions: longer than the longest lease.
const PATIENCE: Duration = Duration::from_secs(60);
/// The results that do not wait behind a lock are stored on their own once a completion has given up.
const COMPLETION_PATIENCE: Duration = Duration::from_secs(1);
const LONGEST_POLL: Duration = Duration::from_millis(20);
/// How long a row that cannot be read is put off, so that it does not stand in the way of the others.
const UNREADABLE_PAUSE: Duration = Duration::from_secs(60);
/// More than any lane holds, and exact as one of Lua's numbers.
const NO_LIMIT: usize = u32::MAX as usize;

pub(super) struct RedisTransaction<'a> {
    store: &'a RedisStore,
    purpose: Purpose,
    caller: Caller,
    /// Whether the server may know of it, so that dropping it must say so.
    announced: bool,
    now: Timestamp,
    lanes: HashMap<LaneId, SmolStr>,
    footing: Footing,
    _turn: Option<SemaphorePermit<'a>>,
}

impl<'a> RedisTransaction<'a> {
    pub(super) async fn begin(store: &'a RedisStore, purpose: Purpose) -> Result<Self> {
        static BEGUN: AtomicU64 = AtomicU64::new(0);
        let token = format!("{}-{}", store.server.handle, BEGUN.fetch_add(1, Ordering::Relaxed));
        let (name, node) = match purpose {
            Purpose::Look => ("look", None),
            Purpose::Claim(node) => ("claim", Some(node.to_string())),
            Purpose::Complete => ("complete", None),
            Purpose::Edit => ("edit", None),
            Purpose::Reshape => ("reshape", None),
        };
        let edits = matches!(purpose, Purpose::Edit | Purpose::Reshape);
        let turn = if edits {
            tokio::time::timeout(PATIENCE, store.edits.acquire()).await.map_err(|_| stuck(PATIENCE))?.ok()
        } else {
            None
        };
        let mut this = Self {
            store,
            purpose,
            caller: Caller { token, purpose: name, node: node.unwrap_or_default(), ..Caller::default() },
            announced: edits,
            now: Timestamp::UNIX_EPOCH,
            lanes: HashMap::new(),
            footing: Footing::default(),
            _turn: turn,
        };
        let micros: u64 = this.step(&scripts::BEGIN, true).await?;
        this.caller.holding = edits;
        this.now = if store.clock.is_manual() {
            store.clock.timestamp()
        } else {
            Timestamp::UNIX_EPOCH + Duration::from_micros(micros)
        };
        Ok(this)
    }

    /// Runs a script that does no harm if it runs twice.
    pub(super) async fn step<T: DeserializeOwned>(
        &mut self,
        script: &Script,
        step: impl Serialize + Sync,
    ) -> Result<T> {
        self.send(Terms::REPEATABLE, script, step).await
    }

    /// Runs a script after which the server knows of this transaction.
    async fn hold<T: DeserializeOwned>(
        &mut self,
        terms: Terms,
        script: &Script,
        step: impl Serialize + Sync,
    ) -> Result<T> {
        self.announced |= self.purpose != Purpose::Look;
        let value = self.send(terms, script, step).await?;
        self.caller.holding = self.announced;
        Ok(value)
    }

    async fn send<T: DeserializeOwned>(
        &mut self,
        terms: Terms,
        script: &Script,
        step: impl Serialize + Sync,
    ) -> Result<T> {
        let patience = if self.purpose == Purpose::Complete { COMPLETION_PATIENCE } else { PATIENCE };
        let (server, mut deadline) = (&self.store.server, None);
        loop {
            let other = match server.step(terms, script, &mut self.caller, &step).await? {
                Progress::Done(value) => return Ok(value),
                Progress::Wait(other) => other,
            };
            let deadline = *deadline.get_or_insert_with(|| Instant::now() + patience);
            for pause in (0..).map(Duration::from_millis) {
                if Instant::now() > deadline {
                    return Err(stuck(patience));
                }
                let watched = server.step(Terms::REPEATABLE, &scripts::WATCH, &mut self.caller, &other).await?;
                if !matches!(watched, Progress::Done(true)) {
                    break;
                }
                tokio::time::sleep(pause.min(LONGEST_POLL)).await;
            }
        }
    }

    async fn finish(&mut self, mut changes: Changes) -> Result<()> {
        let mut inherited = Vec::new();
        for write in &changes.nodes {
            if let NodeWrite::Inherit { from, to } = *write {
                let runs = self.read(&Reads { runs: vec![RunSelect::Node(from)], ..Reads::default() }).await?.runs;
                inherited.extend(runs.into_iter().map(|run| (run, to)));
            }
        }
        let (store, footing) = (self.store, std::mem::take(&mut self.footing));
        changes.collect.retain(|job| !footing.running.contains(job));
        let commit = Commit::new(footing, changes, inherited, Moment::floor(self.now), &store.server.handle)?;
        // A full server takes no new work, but lets runs end and things be deleted.
        let is_new_work = commit.adds_work && self.purpose != Purpose::Complete;
        let script = if is_new_work { &scripts::COMMIT_NEW_WORK } else { &scripts::COMMIT };
        let woke = self.hold(Terms::ONCE, script, &commit).await?;
        self.announced = false;
        if let Some(due) = if woke { Some(Moment::MIN) } else { commit.earliest } {
            store.hints.announce(due);
        }
        Ok(())
    }
}

fn stuck(patience: Duration) -> Error {
    Error::store(format_args!("gave up after waiting {} s", patience.as_secs())).with_cause(Locked)
}

fn lane_id(lane: &str) -> LaneId {
    LaneId(xxhash_rust::xxh3::xxh3_64(lane.as_bytes()) as i64)
}

#[async_trait]
impl Transaction for RedisTransaction<'_> {
    fn now(&self) -> Timestamp {
        self.now
    }

    async fn read(&mut self, reads: &Reads) -> Result<Snapshot> {
        if let (Purpose::Look, [TriggerSelect::Job(job)]) = (self.purpose, &reads.triggers[..])
            && let Some(triggers) = lists::rows_if_many(&self.store.server, job).await?
        {
            return Ok(Snapshot { triggers, ..self.read(&Reads { triggers: Vec::new(), ..reads.clone() }).await? });
        }
        let found: Found = self.hold(Terms::REPEATABLE, &scripts::READ, Selection::new(reads)).await?;
        let (mut snapshot, lanes) = found.decode(reads)?;
        snapshot.runs.retain(|run| !self.footing.released.contains_key(&run.fence));
        if self.purpose != Purpose::Look {
            self.footing.jobs.extend(snapshot.jobs.iter().map(|job| (job.key().clone(), job.clone())));
            for (row, lane) in snapshot.triggers.iter().zip(lanes) {
                self.footing.rows.entry(row.id()).or_insert_with(|| Place { row: row.clone(), lane, reserved: false });
            }
        }
        Ok(snapshot)
    }

    async fn has_tag(&mut self, tag: &Tag) -> Result<bool> {
        Ok(lists::count_filed(&self.store.server, "row-tags", &tag.to_string()).await? > 0)
    }

    async fn lanes(&mut self) -> Result<Vec<LaneHead>> {
        let (server, mut command) = (&self.store.server, redis::cmd("ZRANGE"));
        let heads: Vec<(String, f64)> =
            server.query(command.arg(server.key("lane-heads")).arg((0, -1, "WITHSCORES"))).await?;
        let head = |(name, due): (String, f64)| {
            let (id, lane) = (lane_id(&name), Arc::new(layout::decode("lane", &name, &name)?));
            self.lanes.insert(id, name.into());
            Ok(LaneHead { id, lane, due: Moment::from_millis(due as i64) })
        };
        heads.into_iter().map(head).collect()
    }

    async fn due(&mut self, lanes: &[LaneId], limit: usize) -> Result<Vec<Due>> {
        #[derive(Serialize)]
        struct Ask {
            lanes: Vec<SmolStr>,
            limit: usize,
            now: i64,
        }
        let now = Moment::floor(self.now);
        let lanes = lanes.iter().filter_map(|id| self.lanes.get(id)).cloned().collect();
        let ask = Ask { lanes, limit: limit.min(NO_LIMIT), now: now.as_millis() };
        let taken: Vec<(SmolStr, Vec<SmolStr>)> = self.hold(Terms::ONCE, &scripts::DUE, ask).await?;
        let members =
            || taken.iter().flat_map(|(lane, entries)| entries.iter().step_by(2).map(move |member| (lane, member)));
        let (names, mut keys): (Vec<_>, Vec<_>) = members().map(|(_, member)| layout::split_member(member)).unzip();
        let mut jobs: HashMap<&str, Result<JobRecord>> = HashMap::with_capacity(keys.len());
        keys.sort_unstable();
        keys.dedup();
        let server = &self.store.server;
        let (rows, job_texts) = try_join(server.fields("rows", &names), server.fields("jobs", &keys)).await?;
        for (key, text) in keys.into_iter().zip(job_texts) {
            jobs.insert(key, layout::decode("job", key, &text.unwrap_or_default()));
        }

        let mut found = Vec::with_capacity(rows.len());
        self.footing.rows.reserve(rows.len());
        for ((lane, member), text) in members().zip(rows) {
            let (name, job) = layout::split_member(member);
            let row = layout::decode_row(name, &text.unwrap_or_default(), None);
            match row.and_then(|row| Ok((row, jobs.get(job).cloned().ok_or_else(contended)??))) {
                Ok((row, job)) => {
                    self.footing.rows.insert(row.id(), Place { row: row.clone(), lane: lane.clone(), reserved: true });
                    self.footing.jobs.insert(job.key().clone(), job.clone());
                    found.push(Due { lane: lane_id(lane), row, job });
                }
                Err(error) => self.footing.put_off.push((lane.clone(), member.clone(), now + UNREADABLE_PAUSE, error)),
            }
        }
        if !self.footing.put_off.is_empty() {
            // If they are missing because this claim has been rolled back, its commit fails and nothing is amiss.
            let errors: Vec<_> = self.footing.put_off.iter().map(|(.., error)| error.clone()).collect();
            self.finish(Changes::default()).await?;
            errors.iter().for_each(|error| tracing::error!(%error, "a trigger that is due is put off"));
            return Err(contended());
        }
        found.sort_by_key(|due| due.row.progress.due);
        Ok(found)
    }

    async fn admit(&mut self, candidates: Vec<Candidate>) -> Result<Vec<Admission>> {
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Ask {
            gates: Vec<SmolStr>,
            asks: Vec<i64>,
            last_fence: u64,
        }
        if candidates.is_empty() {
            return Ok(Vec::new());
        }
        let (mut gates, mut asks) = (Tally::default(), Vec::with_capacity(6 * candidates.len()));
        for Candidate { run, limits } in &candidates {
            for (gate, limit) in Seat::of(run).gates().into_iter().zip(limits.in_order()) {
                asks.extend([gates.add(gate, 0) as i64 + 1, limit.map_or(-1, i64::from)]);
            }
        }
        let ask = Ask { gates: gates.into_names(), asks, last_fence: self.store.last_fence.load(Ordering::Relaxed) };
        let (mut fence, verdicts): (u64, Vec<usize>) = self.hold(Terms::ONCE, &scripts::ADMIT, ask).await?;

        let mut admissions = Vec::with_capacity(candidates.len());
        for (Candidate { run, limits }, verdict) in candidates.into_iter().zip(verdicts) {
            let full = verdict
                .checked_sub(1)
                .and_then(|position| run.gates().into_iter().zip(limits.in_order()).nth(position));
            admissions.push(if let Some((gate, limit)) = full {
                self.footing.refused.raise(format_smolstr!("{gate}"), limit.map_or(0, i64::from));
                Admission::Refused(gate)
            } else {
                fence += 1;
                let run = Run { fence: Fence(fence), ..run };
                self.footing.running.insert(run.job().clone());
                self.footing.admitted.push(run.clone());
                Admission::Admitted(run)
            });
        }
        self.store.last_fence.fetch_max(fence, Ordering::Relaxed);
        Ok(admissions)
    }

    async fn release(&mut self, fences: &[Fence]) -> Result<Vec<bool>> {
        let names: Vec<_> = fences.iter().map(|fence| format_smolstr!("{fence}")).collect();
        let runs = self.store.server.fields("runs", &names).await?;
        let release = |((fence, name), run): ((&Fence, &SmolStr), Option<String>)| match run {
            Some(run) => Ok(self.footing.released.insert(*fence, Seat::decode(name, &run)?).is_none()),
            None => Ok(false),
        };
        fences.iter().zip(&names).zip(runs).map(release).collect()
    }

    async fn commit(mut self: Box<Self>, changes: Changes) -> Result<()> {
        self.finish(changes).await
    }
}

impl Drop for RedisTransaction<'_> {
    fn drop(&mut self) {
        if self.announced {
            self.store.server.abandon(std::mem::take(&mut self.caller.token));
        }
    }
}
