//! Housekeeping, off the firing path: old history, long-retired jobs, and rows left waiting at an open gate.

use std::sync::Arc;
use std::time::Duration;

use super::Engine;
use crate::Result;
use crate::model::stored::Wake;
use crate::rules::{Draft, membership};
use crate::store::{JobQuery, Purpose};

const PURGE_EVERY: Duration = Duration::from_secs(3600);

pub(super) async fn run(engine: Arc<Engine>) {
    let mut next_purge = Duration::ZERO;
    loop {
        engine.clock.rest(engine.chores_bell.notified()).await;
        let mut result = engine.tidy().await;
        if result.is_ok() && engine.clock.elapsed() >= next_purge {
            next_purge = engine.clock.elapsed() + PURGE_EVERY;
            result = engine.purge().await;
        }
        // An outage has been reported already.
        if let Err(error) = result
            && engine.store_error().is_none()
        {
            tracing::warn!(error = %engine.secrets.mask(&error.to_string()), "housekeeping failed, and will be tried again");
        }
    }
}

impl Engine {
    async fn tidy(&self) -> Result<()> {
        let wiring = self.wiring();
        // A row that was woken for a free place may lie in a lane that no live node runs.
        let sweep = |draft: &mut Draft<'_>| {
            draft.effects.changes.wake.push(Wake::FirstOfEach);
            Ok(())
        };
        self.transact(Purpose::Complete, &wiring, |_| {}, sweep).await?;
        while self.store.prune(&wiring.settings.history).await? {
            tokio::task::yield_now().await;
        }
        Ok(())
    }

    async fn purge(&self) -> Result<()> {
        let wiring = self.wiring();
        let application = Some(wiring.settings.application.clone());
        let query = JobQuery { application, retired: Some(true), limit: usize::MAX, ..JobQuery::default() };
        let retired: Vec<_> = self.store.jobs(&query).await?.iter().map(|job| job.key().clone()).collect();
        let rule = |draft: &mut Draft<'_>| membership::purge(draft, &retired, wiring.settings.history.retention);
        self.transact(Purpose::Edit, &wiring, |_| {}, rule).await
    }
}
