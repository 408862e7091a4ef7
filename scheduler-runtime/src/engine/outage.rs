//! Whether the store is failing this node.
//!
//! A store that is full or locked still answers reads, and may take check-ins. So an outage lasts until each kind of use
//! that failed has worked again.

use std::collections::BTreeMap;
use std::time::Duration;

use parking_lot::Mutex;

use super::Engine;
use crate::model::Event;
use crate::{Error, ErrorKind, Result};

/// How long to leave a store alone after it has failed.
pub(super) const OUTAGE_PAUSE: Duration = Duration::from_millis(250);

/// What a node uses the store for in the background.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Duty {
    CheckIn,
    Record,
    Claim,
    Tend,
}

/// Why each duty last failed, unless it has worked since.
#[derive(Default)]
pub(super) struct Outage(Mutex<BTreeMap<Duty, String>>);

impl Engine {
    /// Why the store is failing, if it is.
    pub(crate) fn store_error(&self) -> Option<Error> {
        self.outage.0.lock().values().next().map(Error::store)
    }

    /// Notes how a duty went, and reports the beginning and the end of an outage once each.
    pub(super) fn note_store<T>(&self, duty: Duty, result: &Result<T>) {
        let mut failures = self.outage.0.lock();
        match result {
            Ok(_) => {
                if failures.remove(&duty).is_some() && failures.is_empty() {
                    tracing::info!("the store answers again");
                    self.events.emit(|| Event::StoreUp);
                }
            }
            Err(error) if matches!(error.kind(), ErrorKind::Contended | ErrorKind::LeaseLost) => {}
            Err(error) => {
                let error = self.secrets.mask(&error.to_string()).into_owned();
                if failures.is_empty() {
                    tracing::error!(%error, "the store has failed; results are kept until it is back");
                    self.events.emit(|| Event::StoreDown { error: error.clone() });
                }
                failures.insert(duty, error);
            }
        }
    }
}
