//! To JSON, with defaults left out.

use std::time::Duration;

use serde_json::{Map, Value as Json};

use crate::config::keys::choices::{CalendarKind, Choice};
use crate::model::{
    At, Calendar, Concurrency, Cron, Custom, DailyTimeInterval, Day, Exclusion, JobData, JobDetail, MonthDay, Program,
    Retry, Schedule, Target, Trigger, TriggerOptions,
};

/// What [`job_from_json`](super::job_from_json) reads back as `job`.
pub fn job_to_json(job: &JobDetail) -> Json {
    let options = &*job.options;
    let concurrent = match options.concurrent {
        Concurrency::Forbidden => None,
        Concurrency::PerTrigger => Some(Json::from("perTrigger")),
        Concurrency::Limit(limit) => Some(limit.get().into()),
        Concurrency::Unlimited => Some(true.into()),
    };
    target(&job.target)
        .shared(&options.description, options.disabled, &options.job_data)
        .unless("durable", options.durable, false)
        .unless("persistJobData", options.persist_job_data, false)
        .maybe("concurrent", concurrent)
        .choice("whenBusy", options.when_busy)
        .maybe("retry", options.retry.map(retry))
        .duration("timeout", options.timeout)
        .unless("requestsRecovery", !options.at_most_once, true)
        .choice("onLeaseLoss", options.on_lease_loss)
        .choice("scope", options.scope)
        .duration("expectSuccessWithin", options.expect_success_within)
        .into()
}

/// What [`trigger_from_json`](super::trigger_from_json) reads back as `trigger`.
pub fn trigger_to_json(trigger: &Trigger) -> Json {
    let options = &*trigger.options;
    schedule(&trigger.schedule)
        .unless("jobDetail", trigger.job.as_str(), trigger.key.as_str())
        .shared(&options.description, options.disabled, &options.job_data)
        .text("zone", trigger.zone)
        .text("startTime", trigger.start_time)
        .text("endTime", options.end_time)
        .duration("initialDelay", options.initial_delay)
        .maybe("repeatCount", options.repeat_count)
        .text("calendar", options.calendar.as_ref())
        .unless("priority", options.priority, TriggerOptions::default().priority)
        .choice("misfireInstruction", options.misfire_instruction)
        .duration("misfireThreshold", options.misfire_threshold)
        .duration("jitter", options.jitter)
        .into()
}

/// What [`calendar_from_json`](super::calendar_from_json) reads back as `calendar`.
pub fn calendar_to_json(calendar: &Calendar) -> Json {
    let of_kind = |kind: CalendarKind| Keys::default().with("kind", kind.word());
    let keys = match &calendar.excludes {
        Exclusion::Annual(days) => of_kind(CalendarKind::Annual)
            .list("days", days.iter().map(|MonthDay { month, day }| format!("{month:02}-{day:02}"))),
        Exclusion::Monthly(days) => of_kind(CalendarKind::Monthly).list("days", days.iter().copied()),
        Exclusion::Weekly(days) => of_kind(CalendarKind::Weekly).list("daysOfWeek", days.iter().map(|day| day.word())),
        Exclusion::Holiday(dates) => {
            of_kind(CalendarKind::Holiday).list("dates", dates.iter().map(ToString::to_string))
        }
        Exclusion::Daily { from, to, invert } => {
            of_kind(CalendarKind::Daily).text("from", Some(from)).text("to", Some(to)).unless("invert", *invert, false)
        }
        Exclusion::Cron(cron) => of_kind(CalendarKind::Cron).cron(cron),
        Exclusion::Custom(custom) => of_kind(CalendarKind::Custom).custom(custom),
    };
    keys.text("zone", calendar.zone)
        .text("description", calendar.description.as_ref())
        .maybe("base", calendar.base.as_deref().map(calendar_to_json))
        .into()
}

fn target(target: &Target) -> Keys {
    let keys = Keys::default();
    match target {
        Target::Function(name) => keys.with("targetMethod", name.as_str()),
        Target::Method(method) => {
            keys.with("targetObject", method.object.as_str()).with("targetMethod", method.method.as_str())
        }
        Target::Class(class) => keys.with("jobClass", class.as_str()),
        Target::Process(process) => match &process.program {
            Program::Command(argv) => keys.with("command", argv.clone()),
            Program::Shell(line) => keys.with("shell", line.as_str()),
        }
        .map("env", process.env.clone())
        .text("envFile", process.env_file.as_ref().map(|path| path.display()))
        .text("workingDirectory", process.working_directory.as_ref().map(|path| path.display()))
        .text("user", process.user.as_ref()),
        Target::Http(request) => keys.with(
            "http",
            Keys::default()
                .unless("method", request.method.as_str(), if request.body.is_some() { "POST" } else { "GET" })
                .with("url", request.url.as_str())
                .map("headers", request.headers.clone())
                .text("body", request.body.as_ref()),
        ),
    }
}

fn retry(retry: Retry) -> Keys {
    let default = Retry::default();
    Keys::default()
        .with("maxAttempts", retry.max_attempts)
        .duration("backoff", Some(retry.backoff).filter(|backoff| *backoff != default.backoff))
        .unless("multiplier", retry.multiplier, default.multiplier)
        .duration("maxBackoff", retry.max_backoff)
}

fn schedule(schedule: &Schedule) -> Keys {
    let keys = Keys::default();
    match schedule {
        Schedule::Cron(cron) => keys.cron(cron),
        Schedule::FixedRate(step) => keys.duration("fixedRate", Some(*step)),
        Schedule::FixedDelay(delay) => keys.duration("fixedDelay", Some(*delay)),
        Schedule::At(At::Now) => keys.with("at", "now"),
        Schedule::At(At::Startup) => keys.with("at", "startup"),
        Schedule::At(At::Time(time)) => keys.text("at", Some(time)),
        Schedule::CalendarInterval(every) => keys.with(
            "calendarInterval",
            Keys::default().with("interval", every.interval).with("unit", every.unit.word()).unless(
                "skipDayIfHourDoesNotExist",
                every.skip_day_if_hour_does_not_exist,
                false,
            ),
        ),
        Schedule::DailyTimeInterval(daily) => {
            let all_day = DailyTimeInterval::new(daily.interval, daily.unit);
            let words = |days: &[Day]| days.iter().map(|day| day.word()).collect::<Vec<_>>();
            let window = Keys::default()
                .with("interval", daily.interval)
                .with("unit", daily.unit.word())
                .unless("startTimeOfDay", daily.start_time_of_day.to_string(), all_day.start_time_of_day.to_string())
                .unless("endTimeOfDay", daily.end_time_of_day.to_string(), all_day.end_time_of_day.to_string())
                .unless("daysOfWeek", words(&daily.days_of_week), words(&all_day.days_of_week));
            keys.with("dailyTimeInterval", window)
        }
        Schedule::After(after) => {
            keys.list("after", after.jobs.iter().map(|job| job.as_str())).choice("when", after.when)
        }
        Schedule::Custom(custom) => keys.with("custom", Keys::default().custom(custom)),
    }
}

/// A JSON object in the making.
#[derive(Default)]
struct Keys(Map<String, Json>);

impl From<Keys> for Json {
    fn from(keys: Keys) -> Self {
        keys.0.into()
    }
}

impl Keys {
    fn maybe(mut self, key: &str, value: Option<impl Into<Json>>) -> Self {
        self.0.extend(value.map(|value| (key.to_owned(), value.into())));
        self
    }

    fn with(self, key: &str, value: impl Into<Json>) -> Self {
        self.maybe(key, Some(value))
    }

    fn unless<T: Into<Json> + PartialEq>(self, key: &str, value: T, default: T) -> Self {
        self.maybe(key, (value != default).then_some(value))
    }

    fn text(self, key: &str, value: Option<impl ToString>) -> Self {
        self.maybe(key, value.map(|value| value.to_string()))
    }

    fn duration(self, key: &str, value: Option<Duration>) -> Self {
        self.maybe(key, value.map(scheduler_cron::duration::format))
    }

    fn choice<T: Choice + Default>(self, key: &str, value: T) -> Self {
        self.unless(key, value.word(), T::default().word())
    }

    fn list(self, key: &str, items: impl Iterator<Item = impl Into<Json>>) -> Self {
        self.with(key, items.collect::<Json>())
    }

    fn map(self, key: &str, entries: impl IntoIterator<Item = (String, impl Into<Json>)>) -> Self {
        self.unless(key, entries.into_iter().map(|(name, value)| (name, value.into())).collect(), Map::new())
    }

    fn shared(self, description: &Option<String>, disabled: bool, data: &JobData) -> Self {
        self.text("description", description.as_ref()).unless("enabled", !disabled, true).map("jobData", data.clone())
    }

    fn cron(self, cron: &Cron) -> Self {
        self.with("cron", cron.as_str()).maybe("cronDialect", cron.dialect().map(Choice::word))
    }

    fn custom(self, custom: &Custom) -> Self {
        self.with("class", custom.class.as_str()).map("properties", custom.properties.clone())
    }
}
