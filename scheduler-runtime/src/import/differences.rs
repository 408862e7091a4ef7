//! Says which schedules fire otherwise than they did, at a clock change or a month's end.

use std::collections::HashMap;

use jiff::Timestamp;

use super::Importer;
use super::draft::{DraftTrigger, Origin};
use crate::config::syntax::Span;
use crate::model::{Cron, Moment, Schedule, Trigger, Unit, Zone};

/// Eight years of them, in which a change falls on each date that it can.
const CHANGES_AHEAD: usize = 16;
const DAY: i64 = 86_400;

/// One change of a zone's offset. Wall-clock times are seconds, as if they were UTC.
struct ClockChange {
    at: i64,
    /// The wall-clock times that it skips or repeats.
    times: std::ops::Range<i64>,
    is_gap: bool,
}

impl Importer<'_> {
    pub(super) fn report_differences(&mut self) {
        let mut changes = HashMap::new();
        let mut verdicts = HashMap::new();
        let mut uses_home_zone = false;
        for DraftTrigger { trigger, origin, span, .. } in self.draft.triggers.entries.values() {
            let zone = trigger.zone.unwrap_or(self.home_zone);
            let changes = changes.entry(zone.name()).or_insert_with(|| clock_changes(zone));
            let at_change = match &trigger.schedule {
                Schedule::Cron(cron) if cron.is_disabled() => continue,
                Schedule::Cron(cron) => {
                    let key = (cron.as_str(), zone.name(), *origin);
                    verdicts.entry(key).or_insert_with(|| cron_difference(cron, zone, *origin, changes)).clone()
                }
                Schedule::CalendarInterval(_) | Schedule::DailyTimeInterval(_) => {
                    interval_difference(trigger, zone, changes)
                }
                _ => continue,
            };
            uses_home_zone |= trigger.zone.is_none();
            for difference in at_change.into_iter().chain(month_end_difference(trigger, zone)) {
                self.findings.differs(*span, format!("`{}` {difference}", trigger.key));
            }
        }
        if uses_home_zone && self.request.zone.is_none() {
            let message =
                "triggers without a `zone` use the machine's: if the old one had another, import with `--zone`";
            self.findings.differs(Span::NOWHERE, message);
        }
    }
}

fn clock_changes(zone: Zone) -> Vec<ClockChange> {
    let change = |at: i64| {
        let (before, after) = (i64::from(zone.offset_at(at - 1)), i64::from(zone.offset_at(at)));
        ClockChange { at, times: at + before.min(after)..at + before.max(after), is_gap: after > before }
    };
    let ahead = zone.time_zone().following(Timestamp::now()).take(CHANGES_AHEAD);
    ahead.map(|transition| change(transition.timestamp().as_second())).collect()
}

fn cron_difference(cron: &Cron, zone: Zone, origin: Origin, changes: &[ClockChange]) -> Option<String> {
    let first_from = |start: i64, zone| cron.next_after_second(start - 1, zone).unwrap_or(i64::MAX);
    // Vixie cron makes up a skipped time and passes over a repeated one, unless the minute or the hour begins with `*`.
    let is_wild =
        cron.as_str() == "@hourly" || cron.as_str().split_whitespace().take(2).any(|field| field.starts_with('*'));
    let differs = |change: &&ClockChange| {
        let fires_after = first_from(change.at, zone) < change.at + (change.times.end - change.times.start);
        let is_made_up =
            first_from(change.at, zone) == change.at && !cron.matches_second(change.times.end, Zone::utc());
        first_from(change.times.start, Zone::utc()) < change.times.end
            && match (origin, change.is_gap) {
                (Origin::Crontab, true) => is_made_up && is_wild,
                (Origin::Crontab, false) => fires_after != is_wild,
                (_, true) => is_made_up,
                (Origin::Quartz, false) => true,
                (Origin::SpringTask, false) => !fires_after,
            }
    };
    let old = match origin {
        Origin::Quartz => "Quartz",
        Origin::SpringTask => "Spring",
        Origin::Crontab => "cron",
    };
    let sentence = |change: &ClockChange| {
        let date = Moment::from_millis(change.at * 1000).in_zone(zone).date();
        let repeats = first_from(change.at, zone) < change.at + (change.times.end - change.times.start);
        let (here, there) = match (change.is_gap, repeats, origin) {
            (true, ..) => ("a skipped time fires just after the gap", "drops it"),
            (false, true, Origin::Quartz) => ("a repeated time fires in both passes", "leaves one out"),
            (false, true, _) => ("a repeated time fires in both passes", "fires in the first"),
            (false, false, Origin::Quartz) => ("a repeated time fires in its first pass", "takes the second"),
            (false, false, Origin::SpringTask) => ("a repeated time fires in its first pass", "may fire in the second"),
            (false, false, Origin::Crontab) => ("a repeated time fires in its first pass", "fires in both"),
        };
        format!("on {date} {here}, and {old} {there}")
    };
    let first_of = |is_gap| changes.iter().filter(|change| change.is_gap == is_gap).find(differs).map(sentence);
    let sentences: Vec<_> = [true, false].into_iter().filter_map(first_of).collect();
    (!sentences.is_empty()).then(|| format!("meets clock changes in {zone}: {}", sentences.join("; ")))
}

fn interval_difference(trigger: &Trigger, zone: Zone, changes: &[ClockChange]) -> Option<String> {
    let is_affected = |time: jiff::civil::Time| {
        let second = time.duration_since(jiff::civil::Time::midnight()).as_secs();
        changes
            .iter()
            .any(|change| (second - change.times.start).rem_euclid(DAY) < change.times.end - change.times.start)
    };
    let may_meet = match &trigger.schedule {
        Schedule::CalendarInterval(every) if every.unit >= Unit::Day => trigger
            .start_time
            .map_or(!changes.is_empty(), |start| is_affected(start.resolve(zone).in_zone(zone).time())),
        Schedule::DailyTimeInterval(daily) => {
            is_affected(daily.start_time_of_day) || is_affected(daily.end_time_of_day)
        }
        _ => false,
    };
    may_meet.then(|| {
        format!(
            "may meet clock changes in {zone}: a skipped time fires just after the gap and a repeated one in its first \
             pass, where Quartz shifts it by the length of the change"
        )
    })
}

fn month_end_difference(trigger: &Trigger, zone: Zone) -> Option<String> {
    let Schedule::CalendarInterval(every) = &trigger.schedule else { return None };
    let start = trigger.start_time.map(|start| start.resolve(zone).in_zone(zone));
    let may_drift = match every.unit {
        Unit::Month => start.is_none_or(|start| start.day() > 28),
        Unit::Year => start.is_some_and(|start| (start.month(), start.day()) == (2, 29)),
        _ => false,
    };
    let condition = if start.is_none() { ", if it starts after a 28th" } else { "" };
    may_drift.then(|| {
        format!("differs at a month's end{condition}: after a short month it returns to its day, and Quartz keeps the earlier one")
    })
}
