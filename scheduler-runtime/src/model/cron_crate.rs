//! Schedules written with the `cron` crate.

use cron::TimeUnitSpec;
use scheduler_cron::FieldSets;

use super::{Cron, Moment, Schedule};

/// Only the values of its fields are taken, so clock changes go by this scheduler's rule.
impl From<&cron::Schedule> for Schedule {
    fn from(schedule: &cron::Schedule) -> Self {
        let sets = FieldSets {
            seconds: schedule.seconds().iter().collect(),
            minutes: schedule.minutes().iter().collect(),
            hours: schedule.hours().iter().collect(),
            days: schedule.days_of_month().iter().collect(),
            months: schedule.months().iter().collect(),
            weekdays: schedule.days_of_week().iter().collect(),
            years: schedule.years().iter().collect(),
        };
        // Only a schedule with no year before 2100 has no expression, and it never fires here.
        Cron::from_field_sets(sets).map_or(Self::at(Moment::MAX), Self::Cron)
    }
}

impl From<cron::Schedule> for Schedule {
    fn from(schedule: cron::Schedule) -> Self {
        Self::from(&schedule)
    }
}
