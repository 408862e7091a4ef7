//! What became, or will become, of the slot at a given time.

use std::time::Duration;

use hashbrown::HashSet;

use super::present::leading;
use super::{Answer, Facts, Finding};
use crate::model::stored::{Role, TriggerRecord};
use crate::model::{At, Exclusion, HistoryEntry, Moment, Schedule};
use crate::rules::timetable::{Timetable, describe};
use crate::rules::wording::local;

/// The instants that a time in a question stands for.
#[derive(Clone, Copy)]
pub(crate) struct Window {
    first: Moment,
    pub(crate) last: Moment,
}

impl Window {
    /// A whole second stands for all of itself: nobody remembers the milliseconds of an interval's slots.
    pub(crate) fn at(time: Moment) -> Self {
        let length = if time.as_millis() % 1000 == 0 { 999 } else { 0 };
        Self { first: time, last: time + Duration::from_millis(length) }
    }

    fn holds(self, time: Moment) -> bool {
        (self.first..=self.last).contains(&time)
    }
}

impl Facts {
    pub(super) fn about_slot(&self, window: Window) -> Vec<Finding> {
        let running = self.runs.iter().filter(|run| window.holds(run.fire.slot));
        let mut findings: Vec<_> = running.map(|run| self.running(run)).collect();
        for row in self.rows.iter().filter(|row| matches!(row.state.role, Role::Fire(_) | Role::Owed)) {
            findings.extend(row.progress.next.filter(|&slot| window.holds(slot)).map(|slot| self.waiting(row, slot)));
        }
        // Only the last attempt at a slot speaks for it, and a rerun speaks over the stretch that the slot was missed in.
        let (mut fires, mut answered) =
            (HashSet::new(), findings.iter().filter_map(|it| it.trigger.clone()).collect::<HashSet<_>>());
        for entry in &self.history {
            let Some(slot) = self.slot_within(entry, window) else { continue };
            let is_first = answered.insert(entry.trigger.clone());
            if entry.fire_id.map_or(is_first, |id| fires.insert(id)) {
                findings.push(self.recorded(entry, slot));
            }
        }
        let unanswered = self.triggers().filter_map(leading).filter(|row| !answered.contains(row.key()));
        let inferred: Vec<_> = unanswered.map(|row| self.by_schedule(row, window)).collect();
        // A trigger without a slot there is only worth a mention when no other has one.
        let any_has_a_slot = !findings.is_empty() || inferred.iter().any(|finding| finding.scheduled_time.is_some());
        findings.extend(inferred.into_iter().filter(|finding| !any_has_a_slot || finding.scheduled_time.is_some()));
        findings.sort_by_key(|finding| finding.answer);
        if findings.is_empty() {
            findings.push(self.stopped_job().unwrap_or_else(|| self.no_trigger()));
        }
        findings
    }

    /// The slot in `window` that `entry` stands for, if there is one.
    fn slot_within(&self, entry: &HistoryEntry, window: Window) -> Option<Moment> {
        let (first, last) = (entry.scheduled_time, entry.detail.last_scheduled_time.unwrap_or(entry.scheduled_time));
        if let Some(end) = [first, last].into_iter().find(|&end| window.holds(end)) {
            return Some(end);
        }
        if !(first..=last).contains(&window.first) {
            return None;
        }
        let row = self.row_of(&entry.trigger)?;
        // The trigger may have been given a new phase since, so the stretch is counted from its own first slot.
        let timetable = Timetable::new(&row.trigger, row.zone, self.calendar_of(row)).ok()?;
        let is_same_schedule = [first, last].into_iter().all(|end| timetable.slot_from(first, end) == Some(end));
        timetable.slot_from(first, window.first).filter(|&slot| is_same_schedule && window.holds(slot))
    }

    /// What the schedule says of a time that has left no record.
    fn by_schedule(&self, row: &TriggerRecord, window: Window) -> Finding {
        let slot = row.progress.next.filter(|&next| window.holds(next));
        let slot = slot.or(row.progress.previous.filter(|&previous| window.holds(previous)));
        let following = Timetable::new(&row.trigger, row.zone, self.calendar_of(row))
            .map(|timetable| timetable.slot_from(row.progress.anchor, window.first));
        let Some(slot) = slot.or(following.clone().ok().flatten().filter(|&slot| window.holds(slot))) else {
            return self
                .excluded(row, window.first, window.last)
                .unwrap_or_else(|| self.no_slot(row, window, following));
        };
        let is_ahead = row.progress.next.map_or(slot > self.now, |next| next <= slot);
        match is_ahead {
            _ if row.state.ended && row.progress.previous < Some(slot) => self.finished(row),
            true => self.waiting(row, slot),
            false => self.forgotten(row, slot),
        }
    }

    fn no_slot(&self, row: &TriggerRecord, window: Window, following: crate::Result<Option<Moment>>) -> Finding {
        let (time, schedule) = (local(window.first, row.zone), &row.trigger.schedule);
        let is_to_come = row.progress.previous < Some(window.first);
        if let Some(stopped) = self.held(row).filter(|held| is_to_come && held.answer != Answer::Paused) {
            return stopped;
        }
        let text = match following {
            _ if is_to_come && row.is_finished() => return self.finished(row),
            _ if is_to_come && matches!(schedule, Schedule::After(_)) => {
                return self.held(row).unwrap_or_else(|| self.untimed(row));
            }
            Err(error) => format!(
                "History has no slot at {time}, and this program cannot work out the schedule: {}.",
                error.message()
            ),
            Ok(_) if matches!(schedule, Schedule::After(_) | Schedule::At(At::Startup) | Schedule::FixedDelay(_)) => {
                format!("History has no slot at {time}, and the schedule names no times: {}.", describe(&row.trigger))
            }
            Ok(following) => {
                let text = match window.last < row.progress.anchor {
                    true => format!(
                        "{time} is too early: the schedule has only counted since {}.",
                        local(row.progress.anchor, row.zone)
                    ),
                    false => {
                        format!("{time} is not a slot of the schedule: {} ({}).", describe(&row.trigger), row.zone)
                    }
                };
                let following =
                    following.map(|slot| format!(" The first slot after that time is {}.", self.when(slot, row.zone)));
                text + &following.unwrap_or_default()
            }
        };
        Finding::new(Answer::NotASlot, text).about(row.key(), None)
    }

    /// The first slot that the calendar has left out since the trigger last fired.
    pub(super) fn lately_excluded(&self, row: &TriggerRecord) -> Option<Finding> {
        let since = row.progress.previous.map_or(row.progress.anchor, |previous| previous + Duration::from_millis(1));
        self.excluded(row, since, self.now)
    }

    /// The first slot from `from` to `to` that the schedule alone would have, if the calendar leaves it out.
    fn excluded(&self, row: &TriggerRecord, from: Moment, to: Moment) -> Option<Finding> {
        let (name, calendar) = (row.trigger.options.calendar.as_ref()?, self.calendar_of(row)?);
        let unfiltered = Timetable::new(&row.trigger, row.zone, None).ok()?;
        let slot = unfiltered.slot_from(row.progress.anchor, from).filter(|&slot| slot <= to)?;
        let link = Timetable::new(&row.trigger, row.zone, Some(calendar)).ok()?.excluded_by(slot)?;
        let rule = match &link.excludes {
            Exclusion::Annual(_) => "that day of every year".to_owned(),
            Exclusion::Monthly(_) => "that day of every month".to_owned(),
            Exclusion::Weekly(_) => "that day of the week".to_owned(),
            Exclusion::Holiday(_) => "that date".to_owned(),
            Exclusion::Daily { .. } => "that time of day".to_owned(),
            Exclusion::Cron(cron) => format!("the times that match `{cron}`"),
            Exclusion::Custom(custom) => format!("what the class {} says", custom.class),
        };
        let which = if std::ptr::eq(link, calendar) {
            "which".to_owned()
        } else {
            let named = self.calendars.iter().filter(|(_, other)| ***other == *link).map(|(name, _)| name).min();
            named.map_or_else(|| "whose base".to_owned(), |base| format!("whose base {base}"))
        };
        let text = format!(
            "The slot of {} is excluded by the calendar {name}, {which} leaves out {rule}.",
            self.when(slot, row.zone)
        );
        Some(Finding::new(Answer::Excluded, text).about(row.key(), Some(slot)))
    }
}
