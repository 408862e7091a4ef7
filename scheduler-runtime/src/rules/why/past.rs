//! What history says of a slot, and why it may say nothing.

use scheduler_cron::duration::format;

use super::{Answer, Facts, Finding};
use crate::model::stored::TriggerRecord;
use crate::model::{HistoryEntry, Keep, Moment, Outcome, Reason};
use crate::rules::wording::{local, roughly};

impl Facts {
    /// What `entry` says of `slot`, which is one of those that it stands for.
    pub(super) fn recorded(&self, entry: &HistoryEntry, slot: Moment) -> Finding {
        let (zone, detail) = (self.zone_of(&entry.trigger), &*entry.detail);
        let because = detail.reason.map(|reason| format!(", because {reason}")).unwrap_or_default();
        let message = detail.message.as_deref().and_then(|message| message.lines().next());
        let message = message.map(|message| format!(": {}", message.trim_end_matches('.'))).unwrap_or_default();
        let (answer, what) = match (entry.outcome, detail.reason) {
            (Outcome::Missed, _) => (Answer::Misfired, format!("misfired{because}")),
            (Outcome::Skipped, Some(Reason::Paused)) => {
                let pause =
                    self.pauses.iter().find(|pause| pause.trigger == entry.trigger && pause.ended <= entry.ended);
                let since = pause.map(|pause| {
                    format!(
                        " on {}, by {}",
                        local(pause.ended, zone),
                        pause.detail.message.as_deref().unwrap_or("somebody")
                    )
                });
                (Answer::Paused, format!("was skipped, because it had been paused{}", since.unwrap_or_default()))
            }
            (Outcome::Skipped, reason) => {
                let answer = match reason {
                    Some(Reason::Disabled) => Answer::Disabled,
                    Some(Reason::Removed) => Answer::Retired,
                    Some(Reason::Excluded) => Answer::Excluded,
                    _ => Answer::Skipped,
                };
                (answer, format!("was skipped{because}"))
            }
            (Outcome::Vetoed, _) => (Answer::Vetoed, format!("was vetoed{message}")),
            (outcome, _) => {
                let ending = match outcome {
                    Outcome::Succeeded => "succeeded",
                    Outcome::TimedOut => "timed out",
                    Outcome::Interrupted => "was interrupted",
                    Outcome::Abandoned => "was abandoned",
                    Outcome::Lost => "was lost",
                    _ => "failed",
                };
                let attempt = if entry.attempt > 1 { format!(" (attempt {})", entry.attempt) } else { String::new() };
                let (start, took) =
                    (lateness(slot, entry.started.unwrap_or(slot)), roughly(entry.duration().unwrap_or_default()));
                (
                    Answer::Ran,
                    format!(
                        "ran on {}{attempt}, {start}, and {ending} after {took}{because}{message}",
                        entry.instance_id
                    ),
                )
            }
        };
        let mut text = format!("The slot of {} {what}.", self.when(slot, zone));
        if let (Some(count), Some(last)) = (detail.count, detail.last_scheduled_time) {
            text +=
                &format!(" It is one of {count}, from {} to {}.", local(entry.scheduled_time, zone), local(last, zone));
        }
        Finding { entry: Some(entry.clone()), ..Finding::new(answer, text).about(&entry.trigger, Some(slot)) }
    }

    /// A slot that `row` has passed, and that history has no entry for.
    pub(super) fn forgotten(&self, row: &TriggerRecord, slot: Moment) -> Finding {
        let cause = match self.kept.keep {
            Keep::None => "`history.keep` is none".to_owned(),
            _ if self.now.since(slot) > self.kept.retention => {
                format!("it is kept for {}", format(self.kept.retention))
            }
            Keep::Failures => "it keeps only failures, so the run most likely succeeded".to_owned(),
            Keep::All => format!(
                "it keeps the latest {} entries of a trigger, or else the schedule was different then",
                self.kept.runs_per_trigger
            ),
        };
        let text = format!("History has no record of the slot of {}: {cause}.", self.when(slot, row.zone));
        Finding::new(Answer::NoHistory, text).about(row.key(), Some(slot))
    }
}

pub(super) fn lateness(slot: Moment, started: Moment) -> String {
    match started.since(slot) {
        late if late.is_zero() => "on time".to_owned(),
        late => format!("{} late", roughly(late)),
    }
}
