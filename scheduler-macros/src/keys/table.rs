//! The keys of `#[scheduled]`: those that a file has for a job and for a trigger.

use Shape::*;

/// What a key takes.
#[derive(Clone, Copy)]
pub enum Shape {
    Text,
    Flag,
    /// A whole number in this range.
    Whole(i64, i64),
    /// A number of at least 1.
    Factor,
    /// A duration with a unit.
    Duration,
    /// A duration with a unit, longer than zero.
    Limit,
    /// A duration, or a number of milliseconds.
    Delay,
    /// A duration, or a number of milliseconds, longer than zero.
    Period,
    Cron,
    Dialect,
    Zone,
    Time,
    TimeOfDay,
    Day,
    /// `now`, `startup` or a time.
    At,
    /// `true`, `false`, a number or `perTrigger`.
    Concurrency,
    Misfire,
    /// One of these units, in the singular or the plural.
    Unit(&'static [&'static str]),
    Choice(&'static [&'static str]),
    /// One value or a list of them.
    Several(&'static Shape),
    /// Keys and values of the user's own.
    Data,
    /// These keys, of which the first so many are required.
    Table(Keys, usize),
}

pub type Keys = &'static [(&'static str, Shape)];

const POSITIVE: Shape = Whole(1, u32::MAX as i64);

/// A trigger has exactly one of these.
pub const SCHEDULES: Keys = &[
    ("cron", Cron),
    ("fixed_rate", Period),
    ("fixed_delay", Period),
    ("at", At),
    ("calendar_interval", Table(CALENDAR_INTERVAL, 2)),
    ("daily_time_interval", Table(DAILY_TIME_INTERVAL, 2)),
    ("after", Several(&Text)),
    ("custom", Table(&[("class", Text), ("properties", Data)], 1)),
];

/// The rest of what each of a target's attributes has for itself.
pub const TRIGGER: Keys = &[
    ("when", Choice(&["success", "failure", "completion"])),
    ("zone", Zone),
    ("start_time", Time),
    ("end_time", Time),
    ("initial_delay", Delay),
    ("repeat_count", Whole(-1, u32::MAX as i64)),
    ("calendar", Text),
    ("cron_dialect", Dialect),
    ("priority", Whole(i32::MIN as i64, i32::MAX as i64)),
    ("misfire_instruction", Misfire),
    ("misfire_threshold", Delay),
    ("jitter", Duration),
    ("description", Text),
    ("enabled", Flag),
    ("job_data", Data),
];

/// What a target's attributes share.
pub const JOB: Keys = &[
    ("name", Text),
    ("group", Text),
    ("persist_job_data", Flag),
    ("concurrent", Concurrency),
    ("when_busy", Choice(&["wait", "skip", "replace"])),
    ("retry", Table(RETRY, 0)),
    ("timeout", Limit),
    ("requests_recovery", Flag),
    ("on_lease_loss", Choice(&["continue", "cancel"])),
    ("scope", Choice(&["cluster", "node"])),
    ("expect_success_within", Limit),
];

const RETRY: Keys =
    &[("max_attempts", POSITIVE), ("backoff", Duration), ("multiplier", Factor), ("max_backoff", Duration)];

const CALENDAR_INTERVAL: Keys = &[
    ("interval", POSITIVE),
    ("unit", Unit(&["second", "minute", "hour", "day", "week", "month", "year"])),
    ("skip_day_if_hour_does_not_exist", Flag),
];

const DAILY_TIME_INTERVAL: Keys = &[
    ("interval", POSITIVE),
    ("unit", Unit(&["second", "minute", "hour"])),
    ("start_time_of_day", TimeOfDay),
    ("end_time_of_day", TimeOfDay),
    ("days_of_week", Several(&Day)),
];

pub const DAYS: &[&str] = &["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

pub const MISFIRE_INSTRUCTIONS: &[&str] = &[
    "smartPolicy",
    "ignoreMisfires",
    "fireOnceNow",
    "doNothing",
    "fireNow",
    "nowWithExistingCount",
    "nowWithRemainingCount",
    "nextWithRemainingCount",
    "nextWithExistingCount",
];

/// Spring's names, and the keys to suggest for them.
pub const SPRING_NAMES: &[(&str, &str)] = &[
    ("cron_expression", "cron"),
    ("time_zone", "zone"),
    ("repeat_interval", "fixed_rate"),
    ("start_delay", "initial_delay"),
    ("calendar_name", "calendar"),
    ("job_data_as_map", "job_data"),
];
