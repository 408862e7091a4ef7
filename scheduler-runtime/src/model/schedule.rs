use std::sync::Arc;
use std::time::Duration;

use jiff::civil;
use serde::{Deserialize, Deserializer, Serialize};
use smol_str::SmolStr;

use super::serde_helpers::{duration, is_default, parse_text};
use super::{Cron, JobData, Key, When};
use crate::Result;

/// When a trigger fires.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Schedule {
    /// At the times that a cron expression matches.
    Cron(Cron),
    /// At equal steps of elapsed time from the start: Quartz's simple trigger.
    FixedRate(#[serde(with = "duration")] Duration),
    /// This long after the end of the last run.
    FixedDelay(#[serde(with = "duration")] Duration),
    /// Once.
    At(At),
    /// At steps of calendar units from the start.
    CalendarInterval(CalendarInterval),
    /// At equal steps within a window of each day.
    DailyTimeInterval(DailyTimeInterval),
    /// When other jobs have ended.
    After(Arc<After>),
    /// As a class that the application registers says.
    Custom(Arc<Custom>),
}

/// The time of a trigger that does not repeat.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum At {
    /// When the trigger is first stored.
    Now,
    /// Each time that a scheduler starts.
    Startup,
    /// At this time.
    #[serde(untagged)]
    Time(When),
}

impl<'de> Deserialize<'de> for At {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        parse_text(deserializer, |text| match text {
            "now" => Ok(Self::Now),
            "startup" => Ok(Self::Startup),
            time => time.parse().map(Self::Time),
        })
    }
}

/// A unit of an interval. Those up to the hour are elapsed time; longer ones keep the time on the wall clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Unit {
    Second,
    Minute,
    Hour,
    Day,
    Week,
    Month,
    Year,
}

/// A day of the week.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Day {
    Mon,
    Tue,
    Wed,
    Thu,
    Fri,
    Sat,
    Sun,
}

impl Day {
    /// Monday to Sunday.
    pub const ALL: [Self; 7] = [Self::Mon, Self::Tue, Self::Wed, Self::Thu, Self::Fri, Self::Sat, Self::Sun];
}

impl From<civil::Weekday> for Day {
    fn from(weekday: civil::Weekday) -> Self {
        Self::ALL[weekday.to_monday_zero_offset() as usize]
    }
}

/// Every so many calendar units, counted from the start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CalendarInterval {
    /// How many units lie between two fires.
    pub interval: u32,
    /// The unit.
    pub unit: Unit,
    /// Whether a day on which a clock change skips the time has no fire, rather than one after the gap.
    #[serde(default, skip_serializing_if = "is_default")]
    pub skip_day_if_hour_does_not_exist: bool,
}

/// Every so many seconds, minutes or hours, beginning afresh at the start of each day's window.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DailyTimeInterval {
    /// How many units lie between two fires.
    pub interval: u32,
    /// Second, minute or hour.
    pub unit: Unit,
    /// The first fire of a day.
    pub start_time_of_day: civil::Time,
    /// The latest time for a fire, inclusive.
    pub end_time_of_day: civil::Time,
    /// The days that have fires.
    pub days_of_week: Box<[Day]>,
}

impl DailyTimeInterval {
    /// All day, on every day.
    pub fn new(interval: u32, unit: Unit) -> Self {
        Self {
            interval,
            unit,
            start_time_of_day: civil::Time::midnight(),
            end_time_of_day: civil::time(23, 59, 59, 0),
            days_of_week: Day::ALL.into(),
        }
    }

    /// Only from `start` to `end`, both inclusive.
    #[must_use]
    pub fn between(self, start: civil::Time, end: civil::Time) -> Self {
        Self { start_time_of_day: start, end_time_of_day: end, ..self }
    }

    /// Only on these days.
    #[must_use]
    pub fn on(self, days: impl IntoIterator<Item = Day>) -> Self {
        Self { days_of_week: days.into_iter().collect(), ..self }
    }
}

/// Fires once each listed job has ended in the given way.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct After {
    /// The jobs to wait for.
    pub jobs: Vec<Key>,
    /// How they must end.
    pub when: Condition,
}

/// Which ends of a job count for an [`After`] trigger. Only a slot's final attempt is looked at.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Condition {
    /// It succeeded.
    #[default]
    Success,
    /// It failed, timed out, was interrupted or was lost.
    Failure,
    /// Either.
    Completion,
}

/// A schedule or a calendar of a class that the application registers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Custom {
    /// The registered name.
    pub class: SmolStr,
    /// What the class is deserialized from.
    #[serde(default, skip_serializing_if = "is_default")]
    pub properties: JobData,
}

impl Schedule {
    /// At the times that `expression` matches.
    ///
    /// # Errors
    ///
    /// If the expression is malformed, or could be read in two ways.
    pub fn cron(expression: &str) -> Result<Self> {
        Ok(Self::Cron(Cron::parse(expression)?))
    }

    /// Once, at `time`.
    pub fn at(time: impl Into<When>) -> Self {
        Self::At(At::Time(time.into()))
    }

    /// Once, as soon as the trigger is stored.
    pub fn now() -> Self {
        Self::At(At::Now)
    }

    /// Every `interval` calendar units.
    pub fn calendar_interval(interval: u32, unit: Unit) -> Self {
        Self::CalendarInterval(CalendarInterval { interval, unit, skip_day_if_hour_does_not_exist: false })
    }

    /// Each time that all of `jobs` have ended in the way that `when` says.
    pub fn after(jobs: impl IntoIterator<Item = impl Into<Key>>, when: Condition) -> Self {
        Self::After(Arc::new(After { jobs: jobs.into_iter().map(Into::into).collect(), when }))
    }

    /// As the registered `class`, built from `properties`, says.
    pub fn custom(class: &str, properties: JobData) -> Self {
        Self::Custom(Arc::new(Custom { class: class.into(), properties }))
    }

    /// The jobs that an `after` schedule waits for; none for any other.
    pub fn upstream(&self) -> &[Key] {
        match self {
            Self::After(after) => &after.jobs,
            _ => &[],
        }
    }
}

impl From<Cron> for Schedule {
    fn from(cron: Cron) -> Self {
        Self::Cron(cron)
    }
}

impl From<CalendarInterval> for Schedule {
    fn from(interval: CalendarInterval) -> Self {
        Self::CalendarInterval(interval)
    }
}

impl From<DailyTimeInterval> for Schedule {
    fn from(interval: DailyTimeInterval) -> Self {
        Self::DailyTimeInterval(interval)
    }
}
