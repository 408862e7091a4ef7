//! The working copy that rules read and write.
//!
//! A rule is straight-line code over a [`Draft`]. Whatever it asks for that has not been read yet looks absent and is
//! noted. If anything was noted, the caller throws the draft away, reads those things, and runs the rule again. So a
//! rule needs no I/O and no separate list of what it reads.

mod known;

use std::sync::Arc;

use hashbrown::{DefaultHashBuilder, HashMap};
use smol_str::SmolStr;

pub(crate) use self::known::Known;
use super::timetable::{Slots, Timetable};
use super::{Effects, Env, lane};
use crate::Result;
use crate::model::stored::{
    CalendarRecord, Document, DocumentId, JobRecord, JobSelect, JobWrite, Lane, Ledger, NodeRecord, PausedGroups,
    Reads, Role, RowId, Run, RunSelect, TriggerRecord, TriggerSelect, TriggerWrite,
};
use crate::model::{Calendar, Key, Moment, Outcome, Reason};

type Ordered<K, V> = indexmap::IndexMap<K, V, DefaultHashBuilder>;

pub(crate) struct Draft<'a> {
    pub(crate) now: Moment,
    pub(crate) env: &'a Env,
    /// Everything besides jobs, rows and documents.
    pub(crate) effects: Effects,
    known: &'a Known,
    missing: Reads,
    jobs: Ordered<Key, Option<JobRecord>>,
    /// A row has a lane here if more than its progress and state has changed.
    rows: Ordered<RowId, Option<(TriggerRecord, Option<Lane>)>>,
    /// The rows that this draft has added to selections which were read.
    joined: HashMap<TriggerSelect, Vec<RowId>>,
    documents: Ordered<DocumentId, Option<Document>>,
    random: fastrand::Rng,
}

impl<'a> Draft<'a> {
    pub(crate) fn new(known: &'a Known, env: &'a Env, now: Moment, seed: u64, announce: bool) -> Self {
        Self {
            now,
            env,
            effects: Effects::new(announce),
            known,
            missing: Reads::default(),
            jobs: Ordered::default(),
            rows: Ordered::default(),
            joined: HashMap::new(),
            documents: Ordered::default(),
            random: fastrand::Rng::with_seed(seed),
        }
    }

    /// What the rule would do, or what must be read before that can be known.
    pub(crate) fn finish(self) -> Result<Effects, Reads> {
        if !self.missing.is_empty() {
            return Err(self.missing);
        }
        let (known, mut effects) = (self.known, self.effects);
        let job_writes = self.jobs.into_iter().filter_map(|(key, job)| {
            match (known.jobs.get(&key).is_some_and(Option::is_some), job) {
                (false, job) => job.map(JobWrite::Insert),
                (true, Some(job)) => Some(JobWrite::Update(job)),
                (true, None) => Some(JobWrite::Delete(key)),
            }
        });
        effects.changes.jobs.extend(job_writes);
        let row_writes = self.rows.into_iter().filter_map(|(id, row)| {
            match (known.rows.get(&id).is_some_and(Option::is_some), row) {
                (true, None) => Some(TriggerWrite::Delete(id)),
                (true, Some((row, None))) => Some(TriggerWrite::Advance(row)),
                (true, Some((row, Some(lane)))) => Some(TriggerWrite::Replace(row, lane)),
                (false, Some((row, Some(lane)))) => Some(TriggerWrite::Insert(row, lane)),
                (false, _) => None,
            }
        });
        effects.changes.triggers.extend(row_writes);
        effects.changes.documents.extend(self.documents);
        Ok(effects)
    }

    /// A part number that no other row has.
    pub(super) fn fresh_part(&mut self) -> i64 {
        self.random.i64(2..)
    }

    pub(crate) fn job(&mut self, key: &Key) -> Option<JobRecord> {
        let found = self.jobs.get(key).or_else(|| self.known.jobs.get(key));
        if found.is_none() {
            self.missing.jobs.push(JobSelect::Key(key.clone()));
        }
        found?.clone()
    }

    /// The jobs of a group, or all.
    pub(super) fn jobs(&mut self, select: JobSelect) -> Vec<JobRecord> {
        let Some(stored) = self.known.job_sets.get(&select) else {
            self.missing.jobs.push(select);
            return Vec::new();
        };
        let written = self.jobs.values().flatten().filter(|job| JobSelect::holding(job).contains(&select));
        let mut keys: Vec<_> = stored.iter().chain(written.map(JobRecord::key)).cloned().collect();
        keys.sort_unstable();
        keys.dedup();
        keys.iter().filter_map(|key| self.job(key)).collect()
    }

    pub(super) fn put_job(&mut self, mut job: JobRecord) {
        job.state.shrink();
        self.jobs.insert(job.key().clone(), Some(job));
    }

    pub(super) fn delete_job(&mut self, key: &Key) {
        self.jobs.insert(key.clone(), None);
    }

    fn row_if_known(&self, id: &RowId) -> Option<Option<&TriggerRecord>> {
        let written = self.rows.get(id).map(|row| row.as_ref().map(|(row, _)| row));
        written.or_else(|| self.known.rows.get(id).map(Option::as_ref))
    }

    pub(super) fn row(&mut self, id: RowId) -> Option<TriggerRecord> {
        let found = self.row_if_known(&id).map(|row| row.cloned());
        if found.is_none() {
            self.missing.triggers.push(TriggerSelect::Row(id));
        }
        found.flatten()
    }

    /// The rows of any selection but a single row, in the order of their ids.
    pub(super) fn rows(&mut self, select: TriggerSelect) -> Vec<TriggerRecord> {
        let Some(stored) = self.known.row_sets.get(&select) else {
            self.missing.triggers.push(select);
            return Vec::new();
        };
        let mut ids: Vec<_> = stored.iter().chain(self.joined.get(&select).into_iter().flatten()).collect();
        ids.sort_unstable();
        ids.dedup();
        let rows = ids.into_iter().filter_map(|id| self.row_if_known(id).flatten());
        rows.filter(|row| TriggerSelect::holding(row).any(|other| other == select)).cloned().collect()
    }

    /// Whether it is worth asking who follows a job.
    pub(super) fn anybody_follows(&self) -> bool {
        !self.known.nobody_follows
    }

    /// Writes a row that is new, or whose definition, job or tags may have changed.
    pub(super) fn put_row(&mut self, row: TriggerRecord) {
        let Some(job) = self.job(&row.trigger.job) else { return };
        let follows_schedule = matches!(row.state.role, Role::Schedule | Role::Owed);
        let calendar = if follows_schedule { self.calendar_of(&row) } else { None };
        let lane = lane::of(&job, &row, calendar.as_deref());
        if !self.known.row_sets.is_empty() {
            for select in TriggerSelect::holding(&row).filter(|select| self.known.row_sets.contains_key(select)) {
                self.joined.entry(select).or_default().push(row.id());
            }
        }
        self.write_row(row, Some(lane));
    }

    /// Writes a row that was read, of which only progress and state have changed.
    pub(super) fn advance_row(&mut self, row: TriggerRecord) {
        let lane = self.rows.get_mut(&row.id()).and_then(|written| written.as_mut()?.1.take());
        self.write_row(row, lane);
    }

    fn write_row(&mut self, mut row: TriggerRecord, lane: Option<Lane>) {
        // The next claim judges it afresh, under whatever has changed.
        if row.state.parked.is_some() {
            row.state.parked = None;
        }
        row.state.shrink();
        self.pass_on_wake(&row.id());
        self.rows.insert(row.id(), Some((row, lane)));
    }

    pub(super) fn delete_row(&mut self, row: &TriggerRecord) {
        self.pass_on_wake(&row.id());
        self.effects.changes.collect.push(row.trigger.job.clone());
        self.rows.insert(row.id(), None);
    }

    /// A row that was woken for a free place may no longer take it, and the next in line must not be stranded.
    fn pass_on_wake(&mut self, id: &RowId) {
        if let Some(Some(stored)) = self.known.rows.get(id)
            && stored.state.waited.is_some()
            && stored.state.parked.is_none()
        {
            self.effects.wake_behind(stored, None);
        }
    }

    pub(crate) fn runs(&mut self, select: RunSelect) -> &'a [Run] {
        let found = self.known.run_sets.get(&select);
        if found.is_none() {
            self.missing.runs.push(select);
        }
        found.map_or(&[], Vec::as_slice)
    }

    pub(crate) fn nodes(&mut self) -> &'a [NodeRecord] {
        self.missing.nodes |= self.known.nodes.is_none();
        self.known.nodes.as_deref().unwrap_or_default()
    }

    fn document(&mut self, id: DocumentId) -> Option<Document> {
        let found = self.documents.get(&id).or_else(|| self.known.documents.get(&id));
        if found.is_none() {
            self.missing.documents.push(id);
        }
        found?.clone()
    }

    pub(super) fn put_document(&mut self, document: Document) {
        self.documents.insert(document.id(), Some(document));
    }

    pub(super) fn delete_document(&mut self, id: DocumentId) {
        self.documents.insert(id, None);
    }

    pub(super) fn calendar(&mut self, name: &SmolStr) -> Option<CalendarRecord> {
        self.document(DocumentId::Calendar(name.clone()))?.into_calendar()
    }

    pub(super) fn calendar_of(&mut self, row: &TriggerRecord) -> Option<Arc<Calendar>> {
        Some(self.calendar(row.trigger.options.calendar.as_ref()?)?.calendar)
    }

    pub(super) fn paused_groups(&mut self) -> Option<Arc<PausedGroups>> {
        match self.document(DocumentId::PausedGroups)? {
            Document::PausedGroups(groups) => Some(groups),
            _ => None,
        }
    }

    /// The ledger of this node's application.
    pub(crate) fn ledger(&mut self) -> Ledger {
        match self.document(DocumentId::Ledger(self.env.application.clone())) {
            Some(Document::Ledger(ledger)) => Arc::unwrap_or_clone(ledger),
            _ => Ledger { application: self.env.application.clone(), ..Ledger::default() },
        }
    }

    /// Asks the timetable of `row`, under its calendar as this draft has it.
    pub(super) fn ask<T>(&mut self, row: &TriggerRecord, question: impl FnOnce(&Timetable<'_>) -> T) -> Result<T> {
        let calendar = self.calendar_of(row);
        Ok(question(&Timetable::new(&row.trigger, row.zone, calendar.as_deref())?))
    }

    /// Records that these slots of `row` will not run.
    pub(super) fn record_skipped(&mut self, row: &TriggerRecord, slots: Slots, reason: Reason) {
        self.effects.record_unrun(row, slots, Outcome::Skipped, reason, self.env, self.now);
    }
}
