//! When a trigger fires: its schedule, start, end, count, calendar, jitter and misfire instruction, as pure functions.
//!
//! A *slot* is a time that the schedule names. It is *due* a fixed jitter later. Ends, counts and calendars are all
//! about slots, so jitter shifts a timetable as a whole and changes nothing else.

mod cron;
mod custom;
mod describe;
mod filter;
mod misfire;
mod reschedule;
mod search;
mod series;
mod wall;

use std::sync::Arc;
use std::time::Duration;

#[doc(hidden)]
pub use custom::Class;
pub use custom::{CustomCalendar, CustomSchedule, custom_classes, has_class};
pub(crate) use custom::{check_calendar_class, check_schedule_class};
pub use describe::describe;
pub use reschedule::same_timing;

use self::custom::BuiltSchedule;
use self::filter::Filter;
use self::series::{Dates, Run, Series};
use self::wall::{Millis, NEVER};
use crate::Result;
use crate::model::stored::{CatchUp, Progress};
use crate::model::{At, Calendar, MisfireInstruction, Moment, Schedule, Trigger, TriggerOptions, When, Zone};

/// Consecutive slots that did not run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slots {
    /// The earliest.
    pub first: Moment,
    /// The latest.
    pub last: Moment,
    /// How many there are. Where a custom class is involved, counting stops at a million.
    pub count: u64,
}

/// A trigger with its zone and calendar: everything that decides when it fires.
///
/// ```
/// use scheduler_runtime::model::{Calendar, Day, Schedule, Trigger};
/// use scheduler_runtime::rules::timetable::Timetable;
///
/// let trigger = Trigger::new("report", Schedule::cron("0 0 9 * * ?")?);
/// let weekends = Calendar::weekly([Day::Sat, Day::Sun]);
/// let timetable = Timetable::new(&trigger, "Europe/Berlin".parse()?, Some(&weekends))?;
/// let friday_noon = "2030-01-04T12:00:00Z".parse()?;
/// assert_eq!(timetable.upcoming(friday_noon).next(), Some("2030-01-07T08:00:00Z".parse()?));
/// # Ok::<(), scheduler_runtime::Error>(())
/// ```
pub struct Timetable<'a> {
    trigger: &'a Trigger,
    options: &'a TriggerOptions,
    zone: Zone,
    filter: Filter<'a>,
    custom: Option<Arc<BuiltSchedule>>,
    jitter: Millis,
    /// `endTime`, or [`NEVER`].
    end: Millis,
}

impl<'a> Timetable<'a> {
    /// The timetable of `trigger` in `zone`, which is also the zone of each calendar that names none.
    ///
    /// # Errors
    ///
    /// If a custom class is not registered, or refuses its properties.
    #[inline]
    pub fn new(trigger: &'a Trigger, zone: Zone, calendar: Option<&'a Calendar>) -> Result<Self> {
        let options = &*trigger.options;
        let custom = match &trigger.schedule {
            Schedule::Custom(definition) => Some(custom::schedule(definition)?),
            _ => None,
        };
        let end = options.end_time.map_or(NEVER, |end| end.resolve(zone).as_millis());
        Ok(Self {
            trigger,
            options,
            zone,
            filter: Filter::new(calendar, zone)?,
            custom,
            jitter: jitter_of(trigger),
            end,
        })
    }

    /// How long after its slot each fire is due.
    pub fn jitter(&self) -> Duration {
        Duration::from_millis(self.jitter.unsigned_abs())
    }

    /// The progress of a trigger that is first stored at `now`.
    ///
    /// A repeating trigger does not owe the slots that lie further back than the misfire threshold, unless it has a
    /// misfire instruction of its own.
    pub fn begin(&self, now: Moment, threshold: Duration) -> Progress {
        let fresh = Progress::idle(self.origin(now));
        if self.is_one_shot() || self.options.misfire_instruction != MisfireInstruction::SmartPolicy {
            return self.seek(fresh, fresh.anchor.as_millis());
        }
        self.join_at(fresh, (now - self.options.misfire_threshold.unwrap_or(threshold)).as_millis())
    }

    /// The progress once `next` has been taken. A fixed delay then has no next slot until [`Self::after_run`].
    #[inline]
    pub fn advance(&self, progress: &Progress) -> Progress {
        let Some(slot) = progress.next else { return *progress };
        let taken = Progress { previous: Some(slot), used: progress.used.saturating_add(1), ..*progress };
        if self.is_fixed_delay() {
            return self.place(taken, None);
        }
        self.seek(taken, self.resumes_at(progress, slot))
    }

    /// The progress of a fixed delay whose run ended at `ended`. Any other is unchanged.
    pub fn after_run(&self, progress: &Progress, ended: Moment) -> Progress {
        let Schedule::FixedDelay(delay) = self.trigger.schedule else { return *progress };
        // The wall clock may have stepped back during the run, and no slot may come twice.
        let not_before = progress.previous.map_or(Millis::MIN, |previous| previous.as_millis() + 1);
        let anchor = (ended + delay).as_millis().max(not_before);
        self.seek(Progress { anchor: Moment::from_millis(anchor), ..*progress }, anchor)
    }

    /// `progress`, moved on if it is that of a fixed delay which was resumed without its calendar and is excluded.
    #[inline]
    pub(crate) fn under_calendar(&self, progress: Progress) -> Progress {
        match progress.next {
            Some(slot) if self.is_fixed_delay() && progress.catch_up.is_none() && self.excluded_by(slot).is_some() => {
                self.seek(progress, slot.as_millis())
            }
            _ => progress,
        }
    }

    /// The due times from `progress` on. For a fixed delay, as if runs took no time.
    pub fn fires(&self, progress: Progress) -> impl Iterator<Item = Moment> {
        let mut last = None;
        std::iter::from_fn(move || {
            let current = match last {
                None => progress,
                Some(last @ Progress { due, .. }) => self.after_run(&self.advance(&last), due?),
            };
            last = Some(current);
            current.due
        })
    }

    /// The due times strictly later than `after`, had the trigger been stored at that instant.
    pub fn upcoming(&self, after: Moment) -> impl Iterator<Item = Moment> {
        self.fires(self.join_at(Progress::idle(self.origin(after)), after.as_millis() - self.jitter + 1))
    }

    /// The first slot at or after `from`, for a schedule that is counted from `anchor`, whether or not it was taken.
    pub fn slot_from(&self, anchor: Moment, from: Moment) -> Option<Moment> {
        self.join_at(Progress::idle(anchor), from.as_millis()).next
    }

    /// Whether `time` lies within the start and the end, and no calendar excludes it.
    pub fn admits(&self, time: Moment) -> bool {
        self.trigger.start_time.is_none_or(|start| start.resolve(self.zone) <= time)
            && time.as_millis() <= self.end
            && self.excluded_by(time).is_none()
    }

    /// The first calendar of the chain that excludes `time`.
    pub fn excluded_by(&self, time: Moment) -> Option<&'a Calendar> {
        self.filter.excluded_by(time.as_millis())
    }

    fn is_fixed_delay(&self) -> bool {
        matches!(self.trigger.schedule, Schedule::FixedDelay(_))
    }

    fn is_one_shot(&self) -> bool {
        match self.trigger.schedule {
            Schedule::At(_) => true,
            Schedule::FixedRate(_) | Schedule::FixedDelay(_) => self.options.repeat_count == Some(0),
            _ => false,
        }
    }

    /// The start that the trigger states, if it does.
    fn stated_start(&self) -> Option<When> {
        match self.trigger.schedule {
            Schedule::At(At::Time(time)) => Some(time),
            _ => self.trigger.start_time,
        }
    }

    /// Where the schedule of a trigger stored at `now` begins.
    fn origin(&self, now: Moment) -> Moment {
        let start = match (self.stated_start().map(|start| start.resolve(self.zone)), &self.trigger.schedule) {
            (None, _) => now,
            (Some(start), Schedule::Cron(_) | Schedule::DailyTimeInterval(_)) => {
                Moment::from_millis(wall::whole_second(start.as_millis()))
            }
            (Some(start), _) => start,
        };
        start + self.options.initial_delay.unwrap_or_default()
    }

    #[inline]
    fn series(&self, anchor: Moment) -> Series<'_> {
        let (zone, first) = (self.zone, anchor.as_millis());
        match &self.trigger.schedule {
            Schedule::Cron(cron) => Series::Cron(cron, zone),
            Schedule::FixedRate(step) | Schedule::FixedDelay(step) => {
                Series::Steps(Run::endless(first, wall::length(*step)))
            }
            Schedule::At(At::Startup) | Schedule::After(_) => Series::Empty,
            Schedule::At(_) => Series::Steps(Run::single(first)),
            Schedule::CalendarInterval(every) => match series::elapsed(every.interval, every.unit) {
                Some(step) => Series::Steps(Run::endless(first, step)),
                None => {
                    let start = match self.trigger.start_time {
                        Some(When::Local(start)) if wall::instant(zone, start) == first => start,
                        _ => anchor.in_zone(zone),
                    };
                    Series::Dates(Dates { every: *every, zone, anchor: first, start })
                }
            },
            Schedule::DailyTimeInterval(daily) => Series::Windows(daily, zone),
            Schedule::Custom(_) => self.custom.as_deref().map_or(Series::Empty, |custom| Series::Custom(custom, zone)),
        }
    }

    /// The latest instant at which a slot may still lie, or `None` if the count is used up.
    #[inline]
    fn last_chance(&self, progress: &Progress) -> Option<Millis> {
        let schedule = &self.trigger.schedule;
        // As in Quartz, only these kinds fire at the very end.
        let inclusive = matches!(schedule, Schedule::Cron(_) | Schedule::DailyTimeInterval(_));
        let end = (self.end - Millis::from(!inclusive)).min(NEVER - 1);
        match (schedule, self.options.repeat_count) {
            (Schedule::At(_), _) => (progress.used == 0).then_some(end),
            (_, None) => Some(end),
            (_, Some(repeats)) if progress.used > repeats => None,
            // A fixed rate counts slots, whether they fire or not.
            (Schedule::FixedRate(step), Some(repeats)) => {
                let span = wall::length(*step).saturating_mul(repeats.into());
                Some(end.min(progress.anchor.as_millis().saturating_add(span)))
            }
            (_, Some(_)) => Some(end),
        }
    }

    /// Where the slots go on after `slot`, which is the next one of `progress`.
    fn resumes_at(&self, progress: &Progress, slot: Moment) -> Millis {
        self.position(progress, slot) + Millis::from(progress.catch_up != Some(CatchUp::Deferred))
    }

    /// The place of the pending fire among the slots: its own slot, or for a catch-up the instant it was put off to.
    fn position(&self, progress: &Progress, slot: Moment) -> Millis {
        match (progress.catch_up, progress.due) {
            (Some(_), Some(due)) => (due.as_millis() - self.jitter).max(slot.as_millis()),
            _ => slot.as_millis(),
        }
    }

    /// Makes the first slot at or after `from` the next one.
    #[inline]
    fn seek(&self, progress: Progress, from: Millis) -> Progress {
        let from = from.max(progress.anchor.as_millis());
        let find = |to| search::first(self.series(progress.anchor), &self.filter, from, to);
        self.place(progress, self.last_chance(&progress).and_then(find))
    }

    fn place(&self, progress: Progress, slot: Option<Millis>) -> Progress {
        let due = slot.map(|slot| Moment::from_millis(slot + self.jitter));
        Progress { next: slot.map(Moment::from_millis), due, catch_up: None, ..progress }
    }

    /// The slots from `from` to `to`, both inclusive.
    fn slots(&self, progress: &Progress, from: Millis, to: Millis) -> Option<Slots> {
        let (from, to) = (from.max(progress.anchor.as_millis()), to.min(self.last_chance(progress)?));
        search::all(self.series(progress.anchor), &self.filter, from, to)
    }

    /// Enters a schedule at `from`. The slots before that are not owed, but they use up the count.
    fn join_at(&self, fresh: Progress, from: Millis) -> Progress {
        let passed = self.options.repeat_count.and_then(|_| self.slots(&fresh, Millis::MIN, from - 1));
        self.seek(with_used(fresh, passed.map_or(0, |slots| slots.count)), from)
    }
}

fn with_used(progress: Progress, more: u64) -> Progress {
    Progress { used: progress.used.saturating_add(u32::try_from(more).unwrap_or(u32::MAX)), ..progress }
}

/// The same on every node and in every release, since it decides stored times.
#[inline]
fn jitter_of(trigger: &Trigger) -> Millis {
    let below = |most| xxhash_rust::xxh3::xxh3_64(trigger.key.as_str().as_bytes()).checked_rem(most);
    trigger.options.jitter.and_then(|most| below(wall::length(most).unsigned_abs())).map_or(0, u64::cast_signed)
}
