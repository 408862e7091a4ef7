//! The keys of jobs and triggers.

use super::Shape::{self, Duration, Flag, Integer, Millis, Number, Text};
use super::choices::Choice;
use super::{DATA, Field, Record, TEXTS, field};
use crate::model::{Condition, Day, Dialect, MisfireInstruction, OnLeaseLoss, Scope, Unit, WhenBusy};

pub const TARGETS: &[&str] = &["targetMethod", "jobClass", "command", "shell", "http"];
pub const PROCESS_OPTIONS: &[&str] = &["env", "envFile", "workingDirectory", "user"];
pub const SCHEDULES: &[&str] =
    &["cron", "fixedRate", "fixedDelay", "at", "calendarInterval", "dailyTimeInterval", "after", "custom"];

const PROCESS: &[&[&str]] = &[TARGETS, &["targetObject"]];
const TARGET: &[&[&str]] = &[TARGETS, &["targetObject"], PROCESS_OPTIONS];
const SCHEDULE: &[&[&str]] = &[SCHEDULES, &["when"]];
pub(super) const DAYS: Shape = Shape::List(&Shape::Choice(Day::words));

pub static JOB: Record = Record {
    id: "job",
    what: "a job",
    example: "{ shell: ./backup.sh, cron: \"0 0 3 * * ?\" }",
    groups: &[&JOB_KEYS, &SHARED_KEYS, &TRIGGER_KEYS],
};

pub static API_JOB: Record = Record {
    id: "apiJob",
    what: "a job",
    example: "{ \"targetMethod\": \"heartbeat\", \"fixedRate\": \"30s\" }",
    groups: &[
        &JOB_KEYS,
        &SHARED_KEYS,
        &TRIGGER_KEYS,
        &[field("durable", Flag, "Whether the job stays after its last trigger has ended.").or(&["durability"])],
    ],
};

pub static TRIGGER: Record = Record {
    id: "trigger",
    what: "a trigger",
    example: "{ jobDetail: backup, cron: \"0 0 3 * * ?\" }",
    groups: &[
        &[field("jobDetail", Text, "The job that it fires. The default is the job with the trigger's own key.")],
        &SHARED_KEYS,
        &TRIGGER_KEYS,
    ],
};

/// Whether a key that is written on a job belongs to the job's own trigger.
pub fn is_trigger_key(name: &str) -> bool {
    TRIGGER_KEYS.iter().any(|field| field.name == name)
}

static SHARED_KEYS: [Field; 3] = [
    field("description", Text, "What it is for."),
    field("enabled", Flag, "With false, it is listed and never fires. The default is true."),
    field("jobData", DATA, "Values handed to each run. A trigger's win over its job's.")
        .or(&["jobDataAsMap", "jobDataMap"]),
];

static JOB_KEYS: [Field; 19] = [
    field("targetMethod", Text, "The Rust function or method to run.").replacing(TARGET),
    field("targetObject", Text, "The bean whose method runs.").or(&["targetBeanName"]),
    field("jobClass", Text, "The type that implements `Job`.").replacing(TARGET),
    field("command", TEXTS, "A program and its arguments, run without a shell.").replacing(PROCESS),
    field("shell", Text, "One line for `sh -c`. Placeholders are never expanded in it.").replacing(PROCESS),
    field("http", Shape::Record(&HTTP), "A request, which succeeds if the reply's status is 2xx.").replacing(TARGET),
    field("env", Shape::Named(&Text), "Variables added to the process's environment."),
    field("envFile", Text, "A file of NAME=value lines, read for each run."),
    field("workingDirectory", Text, "Where the process starts. The default is this file's folder."),
    field("user", Text, "The user that the process runs as."),
    field("persistJobData", Flag, "Whether the values that a run changes are stored for the next."),
    field(
        "concurrent",
        Shape::Concurrency,
        "How many runs may overlap: false (default), perTrigger, a number or true.",
    ),
    field("whenBusy", Shape::Choice(WhenBusy::words), "What a fire does when no more runs may overlap."),
    field("retry", Shape::Record(&RETRY), "Tries a failed run again. Without it, there is one attempt."),
    field("timeout", Duration, "How long a run may take before it is cancelled."),
    field("requestsRecovery", Flag, "Whether a run whose node died is run again. The default is true."),
    field(
        "onLeaseLoss",
        Shape::Choice(OnLeaseLoss::words),
        "What a run does while its node is cut off from the store.",
    ),
    field("scope", Shape::Choice(Scope::words), "Whether a slot runs on one node of the cluster or on each."),
    field("expectSuccessWithin", Duration, "The job is reported as overdue when it has not succeeded for this long."),
];

static TRIGGER_KEYS: [Field; 20] = [
    field("cron", Text, "A cron expression, such as \"0 0 9 ? * MON-FRI\". \"-\" disables the trigger.")
        .or(&["cronExpression"])
        .replacing(SCHEDULE),
    field("fixedRate", Millis, "The time from one fire to the next.").or(&["repeatInterval"]).replacing(SCHEDULE),
    field("fixedDelay", Millis, "The time from the end of one run to the next fire.").replacing(SCHEDULE),
    field("at", Text, "Fires once: at a time, `now`, or at each `startup`.").replacing(SCHEDULE),
    field("calendarInterval", Shape::Record(&CALENDAR_INTERVAL), "Fires every so many days, weeks or months.")
        .replacing(SCHEDULE),
    field("dailyTimeInterval", Shape::Record(&DAILY_INTERVAL), "Fires at equal steps within a window of each day.")
        .replacing(SCHEDULE),
    field("after", TEXTS, "Fires each time that all of these jobs have ended.").replacing(SCHEDULE),
    field("when", Shape::Choice(Condition::words), "How the `after` jobs must end. The default is success."),
    field("custom", Shape::Record(&CUSTOM), "A schedule class that the application registers.").replacing(SCHEDULE),
    field("zone", Text, "The zone of its wall-clock times. The default is the scheduler's.").or(&["timeZone"]),
    field("startTime", Text, "When the schedule begins. The default is when the trigger is first stored."),
    field("endTime", Text, "When the schedule ends."),
    field("initialDelay", Millis, "How long after the start the schedule begins.").or(&["startDelay"]),
    field("repeatCount", Integer(-1), "How many fires follow the first. The default, -1, is for ever."),
    field("calendar", Text, "The calendar that removes some of its fires.").or(&["calendarName"]),
    field("cronDialect", Shape::Choice(Dialect::words), "Whose rules `cron` follows."),
    field("priority", Integer(i32::MIN as i64), "The higher goes first when capacity is short. The default is 5."),
    field("misfireInstruction", Shape::Choice(MisfireInstruction::words), "What a fire does when it is too late.")
        .or(&["misfireInstructionName"]),
    field("misfireThreshold", Millis, "How late is too late. The default is the job store's."),
    field("jitter", Duration, "Each fire is late by the same amount below this, which depends on the trigger's key."),
];

static HTTP: Record = Record {
    id: "http",
    what: "`http`",
    example: "{ method: POST, url: \"https://example.com/hook\" }",
    groups: &[&[
        field("method", Text, "The default is GET, or POST if there is a body."),
        field("url", Text, "Where to send the request."),
        field("headers", Shape::Named(&Text), "The request's headers."),
        field("body", Text, "The request's body."),
    ]],
};

static RETRY: Record = Record {
    id: "retry",
    what: "`retry`",
    example: "{ maxAttempts: 5, backoff: 10s }",
    groups: &[&[
        field("maxAttempts", Integer(1), "The most attempts at one slot, the first included. The default is 3."),
        field("backoff", Duration, "The wait before the second attempt. The default is 10s."),
        field("multiplier", Number, "How much each wait grows. The default is 2."),
        field("maxBackoff", Duration, "The longest wait. The default is 1h or `backoff`, whichever is longer."),
    ]],
};

static INTERVAL_KEYS: [Field; 2] = [
    field("interval", Integer(1), "How many units lie between two fires.").or(&["repeatInterval"]),
    field("unit", Shape::Choice(Unit::words), "The interval's unit.").or(&["repeatIntervalUnit"]),
];

static CALENDAR_INTERVAL: Record = Record {
    id: "calendarInterval",
    what: "`calendarInterval`",
    example: "{ interval: 2, unit: week }",
    groups: &[
        &INTERVAL_KEYS,
        &[field(
            "skipDayIfHourDoesNotExist",
            Flag,
            "Whether a day on which a clock change skips the time has no fire.",
        )],
    ],
};

static DAILY_INTERVAL: Record = Record {
    id: "dailyTimeInterval",
    what: "`dailyTimeInterval`",
    example: "{ interval: 15, unit: minute, startTimeOfDay: \"09:00\", endTimeOfDay: \"17:00\" }",
    groups: &[
        &INTERVAL_KEYS,
        &[
            field("startTimeOfDay", Text, "The first fire of a day. The default is 00:00:00."),
            field("endTimeOfDay", Text, "The latest time for a fire, inclusive. The default is 23:59:59."),
            field("daysOfWeek", DAYS, "The days that have fires. The default is all."),
        ],
    ],
};

static CUSTOM: Record = Record {
    id: "custom",
    what: "`custom`",
    example: "{ class: Sunrise, properties: { latitude: 52.5 } }",
    groups: &[&CLASS_KEYS],
};

pub(super) static CLASS_KEYS: [Field; 2] = [
    field("class", Text, "The name under which the class is registered."),
    field("properties", DATA, "What the class is built from."),
];
