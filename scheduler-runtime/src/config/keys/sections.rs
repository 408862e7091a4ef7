//! The file's sections, and the keys of all but jobs and triggers.

use super::Shape::{self, Duration, Flag, Integer, Keyed, Millis, Named, Text};
use super::choices::{CalendarKind, Choice};
use super::jobs::{CLASS_KEYS, DAYS};
use super::{DATA, JOB, Record, TEXTS, TRIGGER, field};
use crate::model::{Dialect, EventKind, Keep};

pub static ROOT: Record = Record {
    id: "applicationContext",
    what: "the file",
    example: "jobDetails: { backup: { shell: ./backup.sh, cron: \"0 0 3 * * ?\" } }",
    groups: &[&[
        field("imports", TEXTS, "Files and globs to read first, relative to this file."),
        field("properties", Shape::Flat, "Values for ${name} placeholders. The environment wins over them."),
        field("scheduler", Shape::Record(&SCHEDULER), "The scheduler's settings."),
        field("beans", Named(&Shape::Record(&BEAN)), "Objects built from a class and its properties, by name."),
        field("calendars", Named(&Shape::Record(&CALENDAR)), "Times at which triggers do not fire, by name."),
        field("jobDetails", Keyed(&Shape::Record(&JOB)), "What to run, by `name` or `group/name`."),
        field("triggers", Keyed(&Shape::Record(&TRIGGER)), "When to run it, by `name` or `group/name`."),
        field("listeners", Named(&Shape::Record(&LISTENER)), "What hears of events, by name."),
    ]],
};

pub static SCHEDULER: Record = Record {
    id: "scheduler",
    what: "`scheduler`",
    example: "{ timeZone: Europe/Berlin }",
    groups: &[&[
        field("instanceName", Text, "Nodes that share a store and this name are one cluster.").or(&["schedulerName"]),
        field("application", Text, "Whose declarations these are. The default is the binary's name."),
        field("instanceId", Text, "This node's name. The default, AUTO, makes one for each start."),
        field("timeZone", Text, "The zone of triggers that name none. The default is the system's.").or(&["zone"]),
        field("cronDialect", Shape::Choice(Dialect::words), "Whose rules cron expressions follow, unless they say."),
        field(
            "autoStartup",
            Flag,
            "Whether the scheduler starts firing, rather than standing by. The default is true.",
        ),
        field("startupDelay", Duration, "How long the first start waits before anything fires."),
        field("waitForJobsToCompleteOnShutdown", Flag, "Whether a shutdown lets runs finish. The default is true."),
        field("shutdownTimeout", Duration, "How long a shutdown lets runs finish. The default is 25s."),
        field("maxConcurrentJobs", Integer(1), "The most runs in flight on this node. The default is 4096."),
        field("threadPool", Shape::Record(&THREAD_POOL), "Limits blocking functions and child processes."),
        field("jobStore", Shape::Record(&JOB_STORE), "Where jobs and triggers are kept."),
        field("history", Shape::Record(&HISTORY), "What is remembered of past runs."),
        field("groups", Named(&Shape::Record(&GROUP)), "Limits across the cluster, by job group."),
        field("admin", Shape::Record(&ADMIN), "The admin API and dashboard. Without it, there is none."),
        field("context", DATA, "The values that the scheduler context starts with.").or(&["schedulerContextAsMap"]),
        field("quartzProperties", Shape::Flat, "Settings under Quartz's own org.quartz.* keys."),
    ]],
};

static THREAD_POOL: Record = Record {
    id: "threadPool",
    what: "`threadPool`",
    example: "{ threadCount: 10 }",
    groups: &[&[field(
        "threadCount",
        Integer(1),
        "The most blocking functions and child processes. The default is 64.",
    )]],
};

static JOB_STORE: Record = Record {
    id: "jobStore",
    what: "`jobStore`",
    example: "{ url: \"sqlite:jobs.db\" }",
    groups: &[&[
        field("url", Text, "memory (default), sqlite:jobs.db, postgres://…, mysql://… or redis://…"),
        field("tablePrefix", Text, "What the names of the store's tables or keys begin with. The default is sched_."),
        field("misfireThreshold", Millis, "How late a fire may be before it has misfired. The default is 60s."),
        field("clusterCheckinInterval", Millis, "How often a node says that it is alive. The default is 1s."),
        field("clusterTimeout", Duration, "How long a node may be silent. The default is 15s or three check-ins."),
    ]],
};

static HISTORY: Record = Record {
    id: "history",
    what: "`history`",
    example: "{ keep: failures, retention: 7d }",
    groups: &[&[
        field("keep", Shape::Choice(Keep::words), "Which outcomes are recorded. The default is all."),
        field("retention", Duration, "How long history and retired jobs are kept. The default is 30d."),
        field("runsPerTrigger", Integer(1), "The most entries kept for one trigger. The default is 1000."),
    ]],
};

static GROUP: Record = Record {
    id: "group",
    what: "a group",
    example: "{ maxConcurrent: 2 }",
    groups: &[&[field(
        "maxConcurrent",
        Integer(1),
        "The most runs of the group's jobs in flight, across the cluster.",
    )]],
};

static ADMIN: Record = Record {
    id: "admin",
    what: "`admin`",
    example: "{ listen: \"127.0.0.1:8080\" }",
    groups: &[&[
        field("listen", Text, "The address and port to serve on."),
        field("token", Text, "What callers must present. On loopback, one is made at start if none is set."),
        field("allowCommands", Flag, "Whether the API may create or alter command, shell and http jobs."),
    ]],
};

static BEAN: Record = Record {
    id: "bean",
    what: "a bean",
    example: "{ class: Reports, properties: { recipient: ops@example.com } }",
    groups: &[&CLASS_KEYS],
};

static LISTENER: Record = Record {
    id: "listener",
    what: "a listener",
    example: "{ class: log, events: [jobFailed] }",
    groups: &[
        &CLASS_KEYS,
        &[
            field("events", Shape::List(&Shape::Choice(EventKind::words)), "The events that it hears of."),
            field("jobs", TEXTS, "The jobs that it hears of: `key`, `group/*` or `*`. The default is all."),
            field("triggers", TEXTS, "The triggers that it hears of: `key`, `group/*` or `*`. The default is all."),
        ],
    ],
};

/// The keys that only some kinds of calendar have.
pub const CALENDAR_KIND_KEYS: &[&str] =
    &["days", "daysOfWeek", "dates", "from", "to", "invert", "cron", "cronDialect", "class", "properties"];

pub static CALENDAR: Record = Record {
    id: "calendar",
    what: "a calendar",
    example: "{ kind: holiday, dates: [2030-12-25] }",
    groups: &[
        &[
            field("kind", Shape::Choice(CalendarKind::words), "What it excludes.").replacing(&[CALENDAR_KIND_KEYS]),
            field("description", Text, "What it is for."),
            field("zone", Text, "The zone of its days and times. The default is the trigger's.").or(&["timeZone"]),
            field("base", Shape::NameOr(&CALENDAR), "Another calendar, whose exclusions apply too.")
                .or(&["baseCalendar"]),
            field("days", TEXTS, "annual: days of the year, such as 12-25. monthly: days of the month."),
            field("daysOfWeek", DAYS, "weekly: days of the week."),
            field("dates", TEXTS, "holiday: dates, such as 2030-12-25."),
            field("from", Text, "daily: the start of the range, such as 22:00."),
            field("to", Text, "daily: the end of the range, inclusive."),
            field("invert", Flag, "daily: whether everything but the range is excluded instead."),
            field("cron", Text, "cron: every second that matches is excluded.").or(&["cronExpression"]),
            field("cronDialect", Shape::Choice(Dialect::words), "cron: whose rules the expression follows."),
        ],
        &CLASS_KEYS,
    ],
};
