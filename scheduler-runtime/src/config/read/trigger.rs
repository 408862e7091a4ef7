//! Triggers and their schedules.

use std::sync::Arc;

use super::times::date_and_time;
use super::{Item, Reader};
use crate::config::keys::SCHEDULES;
use crate::model::{At, CalendarInterval, Custom, DailyTimeInterval, Key, Schedule, Trigger, TriggerOptions};
use crate::rules::validate;

impl Reader<'_> {
    pub fn trigger(&mut self, item: Item<'_>, job: Option<Key>) -> Option<Trigger> {
        let schedule = self.schedule(item);
        let zone = self.optional(item, "zone", Self::zone).or(self.zone);
        let start_time = self.optional(item, "startTime", Self::when);
        let options = TriggerOptions {
            description: self.optional(item, "description", Self::string),
            disabled: self.optional(item, "enabled", Self::flag) == Some(false),
            end_time: self.optional(item, "endTime", Self::when),
            initial_delay: self.optional(item, "initialDelay", Self::duration),
            // Quartz writes -1 for no limit.
            repeat_count: self
                .optional(item, "repeatCount", Self::integer::<i32>)
                .and_then(|count| count.try_into().ok()),
            calendar: self.optional(item, "calendar", Self::name),
            priority: self.optional(item, "priority", Self::integer).unwrap_or(TriggerOptions::default().priority),
            misfire_instruction: self.optional(item, "misfireInstruction", Self::choice).unwrap_or_default(),
            misfire_threshold: self.optional(item, "misfireThreshold", Self::duration),
            jitter: self.optional(item, "jitter", Self::duration),
            job_data: self.job_data(item),
        };
        let trigger =
            Trigger { key: item.key.into(), job: job?, schedule: schedule?, zone, start_time, options: options.into() };
        self.check(item, validate::trigger(&trigger));
        Some(trigger)
    }

    /// The job that a trigger names, or else the one with its own key.
    pub fn job_of(&mut self, trigger: Item<'_>) -> Option<Key> {
        trigger.get("jobDetail").map_or(Some(trigger.key.into()), |job| self.key(job))
    }

    pub(super) fn key(&mut self, item: Item<'_>) -> Option<Key> {
        self.text(item).map(|text| text.as_ref().into())
    }

    fn schedule(&mut self, trigger: Item<'_>) -> Option<Schedule> {
        let item = self.exactly_one(trigger, SCHEDULES, "trigger", "schedule")?;
        if item.key != "after" {
            self.forbid(trigger, &["when"], "has no meaning without `after`");
        }
        if item.key != "cron" {
            // It is allowed, since an earlier layer's may outlive its expression, but it must be a dialect.
            self.optional(trigger, "cronDialect", Self::choice::<crate::model::Dialect>);
        }
        match item.key {
            "cron" => self.cron(trigger, item).map(Schedule::Cron),
            "fixedRate" => self.duration(item).map(Schedule::FixedRate),
            "fixedDelay" => self.duration(item).map(Schedule::FixedDelay),
            "at" => self.at(item).map(Schedule::At),
            "calendarInterval" => self.calendar_interval(item).map(Schedule::from),
            "dailyTimeInterval" => self.daily_time_interval(item).map(Schedule::from),
            "after" => {
                let when = self.optional(trigger, "when", Self::choice).unwrap_or_default();
                self.list(item, Self::key).map(|jobs| Schedule::after(jobs, when))
            }
            _ => self.custom(item).map(|custom| Schedule::Custom(Arc::new(custom))),
        }
    }

    fn at(&mut self, item: Item<'_>) -> Option<At> {
        let help = "write `now`, `startup`, or a time like 2030-01-31T09:00:00; `cron` fires at a time of each day";
        self.parsed(item, "a date and time", help, |text| match text.to_ascii_lowercase().as_str() {
            "now" => Some(At::Now),
            "startup" => Some(At::Startup),
            _ => date_and_time(text).map(At::Time),
        })
    }

    fn calendar_interval(&mut self, item: Item<'_>) -> Option<CalendarInterval> {
        let (interval, unit) =
            (self.required(item, "interval", Self::integer), self.required(item, "unit", Self::choice));
        let skips = self.optional(item, "skipDayIfHourDoesNotExist", Self::flag).unwrap_or_default();
        Some(CalendarInterval { interval: interval?, unit: unit?, skip_day_if_hour_does_not_exist: skips })
    }

    fn daily_time_interval(&mut self, item: Item<'_>) -> Option<DailyTimeInterval> {
        let (interval, unit) =
            (self.required(item, "interval", Self::integer), self.required(item, "unit", Self::choice));
        let start = self.optional(item, "startTimeOfDay", Self::time_of_day);
        let end = self.optional(item, "endTimeOfDay", Self::time_of_day);
        let days = self.optional(item, "daysOfWeek", Self::days_of_week);
        let all_day = DailyTimeInterval::new(interval?, unit?);
        Some(DailyTimeInterval {
            start_time_of_day: start.unwrap_or(all_day.start_time_of_day),
            end_time_of_day: end.unwrap_or(all_day.end_time_of_day),
            days_of_week: days.map_or(all_day.days_of_week, Vec::into_boxed_slice),
            ..all_day
        })
    }

    pub(super) fn custom(&mut self, item: Item<'_>) -> Option<Custom> {
        let properties =
            item.get("properties").map(|properties| self.data(properties, Self::string)).unwrap_or_default();
        Some(Custom { class: self.required(item, "class", Self::name)?, properties })
    }
}
