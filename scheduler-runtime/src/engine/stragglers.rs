//! Results that cannot be written because another transaction, such as an application's, holds their job.
//!
//! They are tried again away from the recorder, in ever smaller parts, so that only the job which is held has to wait.

use std::collections::VecDeque;
use std::sync::Arc;

use super::Engine;
use super::flight::Finished;
use super::outage::{Duty, OUTAGE_PAUSE};
use crate::store::Locked;

pub(super) async fn record(engine: Arc<Engine>, mut batch: Vec<Finished>) {
    batch.sort_by(|a, b| a.flight.run.job().cmp(b.flight.run.job()));
    let mut parts = VecDeque::from([batch]);
    while let Some(mut part) = parts.pop_front() {
        // Each try may wait for a while, and the pump needs the other connections.
        let turn = engine.straggling.lock().await;
        let result = engine.record(&part).await;
        drop(turn);
        if !result.as_ref().is_err_and(Locked::caused) {
            engine.note_store(Duty::Record, &result);
        }
        let jobs: Vec<_> = part.chunk_by(|a, b| a.flight.run.job() == b.flight.run.job()).map(<[_]>::len).collect();
        match result {
            Ok(()) => engine.forget(&part),
            Err(error) if Locked::caused(&error) && jobs.len() > 1 => {
                let rest = part.split_off(jobs[..jobs.len() / 2].iter().sum());
                parts.extend([part, rest]);
            }
            Err(_) => {
                parts.push_back(part);
                engine.clock.sleep(OUTAGE_PAUSE).await;
            }
        }
    }
}
