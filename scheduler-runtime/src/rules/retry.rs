//! Whether a slot gets another attempt: a retry, a recovery, or one that the job asked for.

use std::time::Duration;

use super::completion::{Ending, source_row};
use super::{Draft, pending};
use crate::Result;
use crate::model::stored::{Fire, JobRecord, Progress, Run, TriggerRecord};
use crate::model::{HistoryEntry, Outcome, Reason, Retry, Sparse};

/// A job that kills its node must not kill the whole cluster, one node after another.
const MOST_RECOVERIES: u32 = 3;
const DEFAULT_MAX_BACKOFF: Duration = Duration::from_secs(3600);

/// The wait after the given number of failures, from 1.
fn backoff(retry: &Retry, failures: u32) -> Duration {
    let longest = retry.max_backoff.unwrap_or(DEFAULT_MAX_BACKOFF.max(retry.backoff));
    let growth = retry.multiplier.powf(f64::from(failures.saturating_sub(1))).min(f64::MAX);
    let millis = (retry.backoff.as_secs_f64() * 1000.0 * growth).round();
    Duration::from_millis(millis as u64).min(longest)
}

/// Queues the next attempt if there is to be one, and notes it in `entry`. Otherwise an abandoned run is lost.
pub(super) fn queue_next_attempt(
    draft: &mut Draft<'_>,
    run: &Run,
    ending: &Ending,
    entry: &mut HistoryEntry,
) -> Result<()> {
    let may_repeat = match ending.outcome {
        Outcome::Abandoned => true,
        Outcome::Failed | Outcome::TimedOut => !ending.report.permanent && ending.report.unschedule.is_none(),
        Outcome::Succeeded => ending.report.again_in.is_some(),
        _ => false,
    };
    if !may_repeat {
        return Ok(());
    }
    let job = draft.job(run.job()).filter(|job| job.suspension().is_none());
    let Some((job, (fire, wait))) = job.and_then(|job| next_attempt(run, &job, ending).map(|next| (job, next))) else {
        if ending.outcome == Outcome::Abandoned {
            entry.outcome = Outcome::Lost;
        }
        return Ok(());
    };
    let row = source_row(draft, run);
    let switched_off = row.as_ref().and_then(TriggerRecord::hold).is_some_and(|hold| hold != Reason::Paused);
    if switched_off && ending.outcome != Outcome::Abandoned {
        return Ok(());
    }
    let mut source = TriggerRecord {
        trigger: run.trigger.clone(),
        origin: run.origin.clone(),
        zone: run.zone,
        progress: Progress::idle(draft.now),
        state: Sparse::default(),
    };
    source.state.paused = row.map_or(job.state.paused.clone(), |row| row.state.paused.clone());
    // A recovery goes ahead of the slots that came due while its node was silent.
    let due = if fire.detail.recovering { run.fire.slot.min(draft.now) } else { entry.ended + wait };
    entry.detail.next_attempt = Some(due.max(entry.ended));
    pending::queue(draft, &source, fire, due, run.pinned_to());
    Ok(())
}

fn next_attempt(run: &Run, job: &JobRecord, ending: &Ending) -> Option<(Fire, Duration)> {
    let options = &*job.detail.options;
    let mut fire = Fire { attempt: run.fire.attempt.checked_add(1)?, ..run.fire.clone() };
    let detail = &mut *fire.detail;
    detail.recovering = ending.outcome == Outcome::Abandoned;
    let wait = if detail.recovering {
        detail.recoveries += 1;
        // A run that was asked to stop has stopped, even if its node never heard.
        let is_wanted = !options.at_most_once && !run.pinned && run.interrupt.is_none();
        (is_wanted && detail.recoveries <= MOST_RECOVERIES).then_some(Duration::ZERO)?
    } else if let Some(wait) = ending.report.again_in {
        wait
    } else {
        detail.failures += 1;
        backoff(&options.retry.filter(|retry| detail.failures < retry.max_attempts)?, detail.failures)
    };
    Some((fire, wait))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backoff_grows_to_its_cap_without_overflow() {
        let retry = Retry::attempts(u32::MAX).max_backoff(Duration::from_secs(60));
        let seconds = [1, 2, 3, 4, u32::MAX].map(|failures| backoff(&retry, failures).as_secs());
        assert_eq!(seconds, [10, 20, 40, 60, 60]);
        assert_eq!(backoff(&retry.backoff(Duration::ZERO), u32::MAX), Duration::ZERO);
    }

    #[test]
    fn a_long_first_wait_is_not_cut_by_the_default_cap() {
        let day = Duration::from_secs(86_400);
        assert_eq!(backoff(&Retry::attempts(3).backoff(day), 2), day);
    }
}
