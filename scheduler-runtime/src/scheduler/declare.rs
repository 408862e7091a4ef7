//! Bringing the store in line with this node's declarations, if no newer revision outranks them.

use std::ops::Bound;
use std::sync::Arc;

use super::Scheduler;
use super::prepare::off_thread;
use crate::engine::Wiring;
use crate::model::stored::{
    Document, DocumentId, JobRecord, NodeRecord, NodeWrite, Reads, Revision, RowId, TriggerRecord, Wake,
};
use crate::model::{Declarations, Key, ReloadSummary};
use crate::rules::Draft;
use crate::rules::reconcile::{self, Culprit, Page, Plan};
use crate::rules::revision::{self, Standing};
use crate::store::{JobQuery, Purpose, TriggerQuery};
use crate::{Error, Result};

/// How many records of a durable store are in memory at once while it is compared.
const PAGE: usize = 5000;

/// The declarations that this node holds.
#[derive(Clone, Default)]
pub(super) struct Held {
    pub(super) declarations: Arc<Declarations>,
    pub(super) digest: revision::Digest,
}

#[expect(clippy::large_enum_variant, reason = "there is one for each reload")]
pub(super) enum Declaring {
    Done {
        summary: ReloadSummary,
        revision: u32,
        standing: Standing,
    },
    /// They clash with what the store holds, and nothing was changed.
    Refused(Vec<(Culprit, Error)>),
}

impl Scheduler {
    /// How `declarations` differ from the store, and the edition of the ledger that this was worked out against.
    ///
    /// It locks nothing, so that comparing a hundred thousand jobs holds up none of them.
    pub(super) async fn compare(&self, declarations: &Arc<Declarations>) -> Result<(Plan, u64)> {
        let (store, application) = (&self.engine().store, self.engine().wiring().settings.application.clone());
        let reads =
            Reads { documents: vec![DocumentId::Ledger(application.clone())], calendars: true, ..Reads::default() };
        let (mut plan, mut calendars, mut edition) = (Plan::default(), Vec::new(), 0);
        for document in self.look(&reads).await?.documents {
            match document {
                Document::Ledger(ledger) => edition = ledger.edition,
                Document::Calendar(record) if record.origin.application() == Some(&application) => {
                    calendars.push(record)
                }
                _ => {}
            }
        }
        plan.compare_calendars(declarations, calendars);
        // The memory store would search all of its records for each page.
        let (application, limit) = (Some(application), if store.traits().durable { PAGE } else { usize::MAX });
        let (jobs, triggers) = (
            &JobQuery { application: application.clone(), limit, ..JobQuery::default() },
            &TriggerQuery { application, limit, ..TriggerQuery::default() },
        );
        let jobs = |after| async move { store.jobs(&JobQuery { after, ..jobs.clone() }).await };
        let triggers = |after: Option<Key>| async move {
            store.triggers(&TriggerQuery { after: after.as_ref().map(RowId::main), ..triggers.clone() }).await
        };
        let plan = by_pages(plan, declarations, limit, jobs, JobRecord::key, Plan::compare_jobs).await?;
        Ok((by_pages(plan, declarations, limit, triggers, TriggerRecord::key, Plan::compare_triggers).await?, edition))
    }

    /// What applying `declarations` would change in the store.
    ///
    /// # Errors
    ///
    /// If the store cannot be read.
    pub async fn plan(&self, declarations: Declarations) -> Result<ReloadSummary> {
        Ok(self.compare(&Arc::new(declarations)).await?.0.summary)
    }

    /// Applies `held` in one transaction and switches this node to `wiring`. `compared` may save working out the plan.
    pub(super) async fn declare(
        &self,
        held: &Held,
        wiring: &Arc<Wiring>,
        mut compared: Option<(Plan, u64)>,
    ) -> Result<Declaring> {
        let engine = self.engine();
        let old = engine.wiring();
        // Parked rows were judged under limits that may be gone: those of the last reload, or of the last process.
        let wake_all = old.settings.group_limits != wiring.settings.group_limits || engine.me().revision == 0;
        let describe = |me: &mut NodeRecord, revision: &Revision| {
            let store = &wiring.settings.job_store;
            (me.revision, me.release) = (revision.number, revision.release);
            (me.checkin_interval, me.timeout) = (store.cluster_checkin_interval, store.cluster_timeout);
        };
        loop {
            let (plan, edition) = match compared.take() {
                Some(compared) => compared,
                None => self.compare(&held.declarations).await?,
            };
            let mut refusals = Vec::new();
            let rule = |draft: &mut Draft<'_>| {
                refusals.clear();
                let (mut ledger, mut me) = (draft.ledger(), engine.me());
                if ledger.edition != edition {
                    return Ok(None);
                }
                let revision = revision::enter(draft, &mut ledger, &held.digest);
                describe(&mut me, &revision);
                let standing = revision::standing(&me, draft.nodes(), draft.now);
                if standing == Standing::InForce && (ledger.current != me.revision || !plan.writes_nothing()) {
                    refusals = reconcile::apply(draft, &held.declarations, &plan);
                    revision::put_in_force(draft, ledger, me.revision);
                }
                draft.effects.changes.wake.extend(wake_all.then_some(Wake::All));
                draft.effects.changes.nodes.push(NodeWrite::Describe(me.clone()));
                refusals.first().map_or(Ok(Some((revision, standing))), |(_, error)| Err(error.clone()))
            };
            let first = |reads: &mut Reads| {
                reads.nodes = true;
                reads.documents.push(DocumentId::Ledger(wiring.settings.application.clone()));
                plan.first_reads(reads);
            };
            // No run may start with the new jobs and the old beans or values.
            let rewires = !old.beans.is_same(&wiring.beans) || old.placeholders != wiring.placeholders;
            let _no_claims = if rewires { Some(engine.claiming.lock().await) } else { None };
            match engine.transact(Purpose::Reshape, wiring, first, rule).await {
                Ok(None) => {}
                Ok(Some((revision, standing))) => {
                    engine.describe(|me| describe(me, &revision));
                    engine.set_unsure_of_standing(standing == Standing::Unsure);
                    engine.rewire(wiring.clone());
                    let summary = if standing == Standing::InForce { plan.summary } else { ReloadSummary::default() };
                    return Ok(Declaring::Done { summary, revision: revision.number, standing });
                }
                Err(error) if refusals.is_empty() || error.kind() == crate::ErrorKind::Store => return Err(error),
                Err(_) => return Ok(Declaring::Refused(refusals)),
            }
        }
    }
}

/// Adds to `plan` how `declarations` differ from each page of `limit` records.
async fn by_pages<T: Send + 'static, F: Future<Output = Result<Vec<T>>>>(
    mut plan: Plan,
    declarations: &Arc<Declarations>,
    limit: usize,
    page_after: impl Fn(Option<Key>) -> F,
    key: fn(&T) -> &Key,
    compare: fn(&mut Plan, &Declarations, Page<T>),
) -> Result<Plan> {
    let mut after = None;
    loop {
        let (records, declarations) = (page_after(after.clone()).await?, declarations.clone());
        let from = after.map_or(Bound::Unbounded, Bound::Excluded);
        after = records.last().filter(|_| records.len() == limit).map(key).cloned();
        let page = Page { records, keys: (from, after.clone().map_or(Bound::Unbounded, Bound::Included)) };
        plan = off_thread(move || {
            compare(&mut plan, &declarations, page);
            plan
        })
        .await;
        if after.is_none() {
            return Ok(plan);
        }
    }
}
