use std::collections::HashSet;
use std::time::Duration;

use super::{MOST_YEARS, job_data, key, name, period, refuse, wait};
use crate::Result;
use crate::model::{
    At, CalendarInterval, DailyTimeInterval, Key, MisfireInstruction, Schedule, Trigger, Unit, When, Zone,
};
use crate::rules::timetable;

/// Checks everything about a trigger that can be told from the trigger alone.
///
/// # Errors
///
/// If a key or its schedule cannot work, or an option has no meaning for that kind of schedule.
pub fn trigger(trigger: &Trigger) -> Result<()> {
    key("the trigger's key", &trigger.key)?;
    if trigger.job != trigger.key {
        key("the job's key", &trigger.job).map_err(|error| error.with_field("jobDetail"))?;
    }
    schedule(trigger)?;
    let options = &*trigger.options;
    options.initial_delay.map_or(Ok(()), |delay| wait("initialDelay", delay))?;
    options.jitter.map_or(Ok(()), |most| wait("jitter", most))?;
    options.misfire_threshold.map_or(Ok(()), |threshold| period("misfireThreshold", threshold))?;
    if let Some(calendar) = &options.calendar {
        name("the calendar's name", calendar).map_err(|error| error.with_field("calendar"))?;
    }
    options_fit_kind(trigger)?;
    end_follows_start(trigger)?;
    job_data(&options.job_data)
}

fn schedule(trigger: &Trigger) -> Result<()> {
    match &trigger.schedule {
        Schedule::Cron(cron) if cron.uses_calendar() && trigger.options.calendar.is_none() => refuse(
            "cron",
            "`C` moves a day to one that the trigger's calendar includes, and the trigger has no calendar",
            "name one with `calendar`, or remove the `C`",
        ),
        Schedule::Cron(_) | Schedule::At(_) => Ok(()),
        Schedule::FixedRate(step) => period("fixedRate", *step),
        Schedule::FixedDelay(delay) => period("fixedDelay", *delay),
        Schedule::CalendarInterval(every) => calendar_interval(every),
        Schedule::DailyTimeInterval(daily) => daily_time_interval(daily),
        Schedule::After(after) => upstream(&after.jobs, &trigger.job),
        Schedule::Custom(custom) => timetable::check_schedule_class(custom),
    }
}

/// The length of an interval, with months and years at their longest.
fn rough_length(interval: u32, unit: Unit) -> Duration {
    const DAY: u64 = 86_400;
    let seconds = match unit {
        Unit::Second => 1,
        Unit::Minute => 60,
        Unit::Hour => 3600,
        Unit::Day => DAY,
        Unit::Week => 7 * DAY,
        Unit::Month => 366 * DAY / 12,
        Unit::Year => 366 * DAY,
    };
    Duration::from_secs(u64::from(interval) * seconds)
}

fn calendar_interval(every: &CalendarInterval) -> Result<()> {
    const FIELD: &str = "calendarInterval";
    if every.interval == 0 {
        refuse(FIELD, "`interval` is zero", "make it 1 or more")
    } else if rough_length(every.interval, every.unit) > super::LONGEST {
        refuse(FIELD, format_args!("the interval is longer than {MOST_YEARS} years"), "check its unit")
    } else if every.skip_day_if_hour_does_not_exist && every.unit < Unit::Day {
        let message =
            "`skipDayIfHourDoesNotExist` has no meaning for seconds, minutes or hours, which are elapsed time";
        refuse(FIELD, message, "remove it, or count in days")
    } else {
        Ok(())
    }
}

fn daily_time_interval(daily: &DailyTimeInterval) -> Result<()> {
    const FIELD: &str = "dailyTimeInterval";
    let (opens, closes) = (daily.start_time_of_day, daily.end_time_of_day);
    if daily.interval == 0 {
        refuse(FIELD, "`interval` is zero", "make it 1 or more")
    } else if daily.unit > Unit::Hour || rough_length(daily.interval, daily.unit) > rough_length(1, Unit::Day) {
        let message = "a daily interval is in seconds, minutes or hours, and at most 24 hours";
        refuse(FIELD, message, "use `calendarInterval` for longer steps")
    } else if closes < opens {
        let message = format_args!("`endTimeOfDay` ({closes}) is before `startTimeOfDay` ({opens})");
        refuse(FIELD, message, "a window cannot cross midnight: use two triggers, or a cron expression")
    } else if daily.days_of_week.is_empty() {
        refuse(
            FIELD,
            "`daysOfWeek` is empty, so the trigger would never fire",
            "list some days, or leave it out for all",
        )
    } else {
        Ok(())
    }
}

fn upstream(jobs: &[Key], own: &Key) -> Result<()> {
    if jobs.is_empty() {
        return refuse("after", "`after` lists no job", "list the jobs to wait for");
    }
    let mut seen = HashSet::with_capacity(jobs.len());
    for job in jobs {
        key("the job's key", job).map_err(|error| error.with_field("after"))?;
        if job == own {
            let message = format_args!("`{job}` cannot run after itself");
            return refuse("after", message, "use `fixedDelay` to run a job again each time it has ended");
        }
        if !seen.insert(job) {
            return refuse("after", format_args!("`after` lists `{job}` twice"), "list it once");
        }
    }
    Ok(())
}

fn options_fit_kind(trigger: &Trigger) -> Result<()> {
    use MisfireInstruction::{
        NextWithExistingCount, NextWithRemainingCount, NowWithExistingCount, NowWithRemainingCount,
    };

    let (options, schedule) = (&*trigger.options, &trigger.schedule);
    let meaningless =
        |field, help| refuse(field, format_args!("`{field}` has no meaning for {}", kind(schedule)), help);
    match (schedule, options.repeat_count) {
        (Schedule::At(At::Now | At::Time(_)), Some(1..)) => {
            meaningless("repeatCount", "use `fixedRate` with a `startTime`")
        }
        (Schedule::Cron(_) | Schedule::Custom(_) | Schedule::After(_) | Schedule::At(At::Startup), Some(_)) => {
            meaningless("repeatCount", "end the trigger with `endTime`")
        }
        _ => Ok(()),
    }?;
    if matches!(schedule, Schedule::At(At::Now | At::Time(_))) && trigger.start_time.is_some() {
        return meaningless("startTime", "give the time in `at` alone");
    }
    match (schedule, options.misfire_instruction) {
        (Schedule::After(_) | Schedule::At(At::Startup), _) if options.jitter.is_some_and(|most| !most.is_zero()) => {
            meaningless("jitter", "delay its fires with `initialDelay`")
        }
        (Schedule::After(_) | Schedule::At(At::Startup), instruction) => match instruction {
            MisfireInstruction::SmartPolicy | MisfireInstruction::IgnoreMisfires
                if options.misfire_threshold.is_some() =>
            {
                meaningless("misfireThreshold", "remove it: these fires wait for as long as it takes")
            }
            MisfireInstruction::SmartPolicy | MisfireInstruction::IgnoreMisfires => Ok(()),
            _ => meaningless("misfireInstruction", "remove it: these fires wait for as long as it takes"),
        },
        (Schedule::FixedRate(_) | Schedule::FixedDelay(_) | Schedule::At(_), _) => Ok(()),
        (_, NowWithExistingCount | NowWithRemainingCount | NextWithExistingCount | NextWithRemainingCount) => refuse(
            "misfireInstruction",
            format_args!("this misfire instruction is for `fixedRate`, not for {}", kind(schedule)),
            "use `fireOnceNow`, `doNothing` or `ignoreMisfires`",
        ),
        _ => Ok(()),
    }
}

fn kind(schedule: &Schedule) -> &'static str {
    match schedule {
        Schedule::Cron(_) => "`cron`",
        Schedule::FixedRate(_) => "`fixedRate`",
        Schedule::FixedDelay(_) => "`fixedDelay`",
        Schedule::At(At::Startup) => "`at: startup`",
        Schedule::At(_) => "`at`",
        Schedule::CalendarInterval(_) => "`calendarInterval`",
        Schedule::DailyTimeInterval(_) => "`dailyTimeInterval`",
        Schedule::After(_) => "`after`",
        Schedule::Custom(_) => "`custom`",
    }
}

fn end_follows_start(trigger: &Trigger) -> Result<()> {
    let (field, start) = match trigger.schedule {
        Schedule::At(At::Time(time)) => ("at", Some(time)),
        _ => ("startTime", trigger.start_time),
    };
    let (Some(start), Some(end)) = (start, trigger.options.end_time) else { return Ok(()) };
    // Until the zone is known, a wall-clock time may lie this far to either side of an instant.
    let is_mixed = matches!(start, When::Local(_)) != matches!(end, When::Local(_));
    let doubt = Duration::from_secs(if is_mixed && trigger.zone.is_none() { 14 * 3600 } else { 0 });
    let zone = trigger.zone.unwrap_or(Zone::utc());
    let (first, last) = (start.resolve(zone), end.resolve(zone) + doubt);
    if last < first || (last == first && field == "at") {
        let message =
            format_args!("`endTime` ({end}) is not after `{field}` ({start}), so the trigger would never fire");
        return refuse("endTime", message, "move one of the two");
    }
    Ok(())
}
