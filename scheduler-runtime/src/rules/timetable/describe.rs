//! A trigger's timing in English.

use scheduler_cron::duration::format;

use crate::model::{At, Condition, DailyTimeInterval, Day, Key, Schedule, Trigger, Unit};

/// When the trigger fires, in English: its schedule, then whatever limits or delays it.
pub fn describe(trigger: &Trigger) -> String {
    let options = &*trigger.options;
    let times =
        |repeats: u32| if repeats == 0 { "once".to_owned() } else { format!("{} times", u64::from(repeats) + 1) };
    let parts = [
        Some(schedule(&trigger.schedule)),
        trigger.start_time.map(|start| format!("from {start}")),
        options
            .initial_delay
            .filter(|delay| !delay.is_zero())
            .map(|delay| format!("after a delay of {}", format(delay))),
        options.end_time.map(|end| format!("until {end}")),
        options.repeat_count.filter(|_| !matches!(trigger.schedule, Schedule::At(_))).map(times),
        options.calendar.as_ref().map(|name| format!("except when the calendar {name} excludes it")),
        options.jitter.filter(|most| !most.is_zero()).map(|most| format!("up to {} late", format(most))),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn schedule(schedule: &Schedule) -> String {
    match schedule {
        Schedule::Cron(cron) => cron.describe(),
        Schedule::FixedRate(step) => format!("Every {}", format(*step)),
        Schedule::FixedDelay(delay) => format!("{} after each run ends", format(*delay)),
        Schedule::At(At::Now) => "Once, when first stored".to_owned(),
        Schedule::At(At::Startup) => "Each time a scheduler starts".to_owned(),
        Schedule::At(At::Time(time)) => format!("Once, at {time}"),
        Schedule::CalendarInterval(interval) if interval.skip_day_if_hour_does_not_exist => {
            format!("{}, unless a clock change skips the time", every(interval.interval, interval.unit))
        }
        Schedule::CalendarInterval(interval) => every(interval.interval, interval.unit),
        Schedule::DailyTimeInterval(daily) => window(daily),
        Schedule::After(after) => {
            let (one, many) = match after.when {
                Condition::Success => ("succeeds", "succeeded"),
                Condition::Failure => ("fails", "failed"),
                Condition::Completion => ("ends", "ended"),
            };
            match after.jobs.as_slice() {
                [job] => format!("After {job} {one}"),
                jobs => format!("After {} have each {many}", list(jobs.iter().map(Key::as_str).collect())),
            }
        }
        Schedule::Custom(custom) => format!("As the class {} says", custom.class),
    }
}

fn every(interval: u32, unit: Unit) -> String {
    let unit = format!("{unit:?}").to_lowercase();
    if interval == 1 { format!("Every {unit}") } else { format!("Every {interval} {unit}s") }
}

fn window(daily: &DailyTimeInterval) -> String {
    const NAMES: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
    let days: Vec<_> =
        Day::ALL.iter().zip(NAMES).filter(|(day, _)| daily.days_of_week.contains(day)).map(|(_, name)| name).collect();
    let days = match days.len() {
        7 => "every day".to_owned(),
        5 if days.last() == Some(&"Friday") => "Monday to Friday".to_owned(),
        _ => format!("on {}", list(days)),
    };
    format!(
        "{} from {} to {}, {days}",
        every(daily.interval, daily.unit),
        daily.start_time_of_day,
        daily.end_time_of_day
    )
}

fn list(words: Vec<&str>) -> String {
    match words.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => words.concat(),
    }
}
