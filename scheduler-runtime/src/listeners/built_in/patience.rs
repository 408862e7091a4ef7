//! How long, and how often, to try to hand on one event.

use std::time::Duration;

use crate::{Clock, Error, Result};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
const FIRST_BACKOFF: Duration = Duration::from_secs(1);
/// Later events wait meanwhile, and the tenth attempt is already eight minutes after the first.
const MOST_ATTEMPTS: u32 = 10;

pub(super) struct Patience {
    timeout: Duration,
    max_attempts: u32,
}

impl Patience {
    pub(super) fn new(timeout: Option<Duration>, max_attempts: u32) -> Result<Self> {
        let timeout = timeout.unwrap_or(DEFAULT_TIMEOUT);
        if timeout.is_zero() {
            Err(Error::invalid("`timeout` must be longer than zero"))
        } else if !(1..=MOST_ATTEMPTS).contains(&max_attempts) {
            Err(Error::invalid(format_args!("`maxAttempts` must be from 1 to {MOST_ATTEMPTS}")))
        } else {
            Ok(Self { timeout, max_attempts })
        }
    }

    /// Tries until it works, waiting twice as long each time. The timeout is in real time, as the other end is.
    pub(super) async fn persist<Trying>(&self, clock: &Clock, attempt: impl Fn() -> Trying) -> Result<(), String>
    where
        Trying: Future<Output = Result<(), String>>,
    {
        let mut backoffs = (1..self.max_attempts).map(|failures| FIRST_BACKOFF * (1 << (failures - 1)));
        loop {
            let result = tokio::time::timeout(self.timeout, attempt()).await;
            match (result.unwrap_or_else(|_| Err(format!("it took more than {:?}", self.timeout))), backoffs.next()) {
                (Err(_), Some(backoff)) => clock.sleep(backoff).await,
                (result, _) => return result,
            }
        }
    }
}
