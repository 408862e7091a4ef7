//! The words that keys take as values.

use super::binds;
use crate::model::{Condition, Day, Dialect, EventKind, Keep, MisfireInstruction, OnLeaseLoss, Scope, Unit, WhenBusy};

pub trait Choice: Copy + PartialEq + 'static {
    /// Each value with its words. The first is the one that we write.
    const WORDS: &'static [(Self, &'static [&'static str])];

    fn from_word(written: &str) -> Option<Self> {
        let is_meant = |words: &[&str]| words.iter().any(|word| binds(word, written));
        Self::WORDS.iter().find(|(_, words)| is_meant(words)).map(|(value, _)| *value)
    }

    fn word(self) -> &'static str {
        Self::WORDS.iter().find(|(value, _)| *value == self).map_or("", |(_, words)| words[0])
    }

    fn words() -> Vec<&'static str> {
        Self::WORDS.iter().map(|(_, words)| words[0]).collect()
    }
}

macro_rules! choices {
    ($($type:ty { $($variant:ident: $($word:literal)|+),+ $(,)? })+) => {$(
        impl Choice for $type {
            const WORDS: &'static [(Self, &'static [&'static str])] = &[$((Self::$variant, &[$($word),+])),+];

            // As a match, so that a variant without a word does not compile.
            fn word(self) -> &'static str {
                match self {
                    $(Self::$variant => [$($word),+][0],)+
                }
            }
        }
    )+};
}

impl Choice for bool {
    const WORDS: &'static [(Self, &'static [&'static str])] =
        &[(true, &["true", "yes", "on", "1"]), (false, &["false", "no", "off", "0"])];
}

#[derive(Clone, Copy, PartialEq)]
pub enum CalendarKind {
    Annual,
    Monthly,
    Weekly,
    Holiday,
    Daily,
    Cron,
    Custom,
}

choices! {
    CalendarKind {
        Annual: "annual", Monthly: "monthly", Weekly: "weekly", Holiday: "holiday" | "holidays", Daily: "daily",
        Cron: "cron", Custom: "custom",
    }
    Condition { Success: "success", Failure: "failure", Completion: "completion" }
    Day {
        Mon: "MON" | "monday", Tue: "TUE" | "tuesday", Wed: "WED" | "wednesday", Thu: "THU" | "thursday",
        Fri: "FRI" | "friday", Sat: "SAT" | "saturday", Sun: "SUN" | "sunday",
    }
    Dialect { Quartz: "quartz", Spring: "spring", Unix: "unix" }
    EventKind {
        JobStarted: "jobStarted", JobSucceeded: "jobSucceeded", JobFailed: "jobFailed", JobRetrying: "jobRetrying",
        JobSkipped: "jobSkipped", JobVetoed: "jobVetoed", JobOverdue: "jobOverdue", JobAdded: "jobAdded",
        JobRemoved: "jobRemoved", TriggerMisfired: "triggerMisfired", TriggerScheduled: "triggerScheduled",
        TriggerUnscheduled: "triggerUnscheduled", TriggerFinalized: "triggerFinalized", TriggerPaused: "triggerPaused",
        TriggerResumed: "triggerResumed", SchedulerStarted: "schedulerStarted", SchedulerStandby: "schedulerStandby",
        SchedulerShuttingDown: "schedulerShuttingDown", SchedulerShutdown: "schedulerShutdown", Reloaded: "reloaded",
        ReloadFailed: "reloadFailed", StoreDown: "storeDown", StoreUp: "storeUp", NodeDied: "nodeDied",
        Lagged: "lagged",
    }
    Keep { All: "all", Failures: "failures", None: "none" }
    MisfireInstruction {
        SmartPolicy: "smartPolicy" | "MISFIRE_INSTRUCTION_SMART_POLICY",
        IgnoreMisfires: "ignoreMisfires" | "IGNORE_MISFIRE_POLICY" | "MISFIRE_INSTRUCTION_IGNORE_MISFIRE_POLICY",
        FireOnceNow: "fireOnceNow" | "fireAndProceed" | "MISFIRE_INSTRUCTION_FIRE_ONCE_NOW",
        DoNothing: "doNothing" | "MISFIRE_INSTRUCTION_DO_NOTHING",
        FireNow: "fireNow" | "MISFIRE_INSTRUCTION_FIRE_NOW",
        NowWithExistingCount: "nowWithExistingCount" | "RESCHEDULE_NOW_WITH_EXISTING_REPEAT_COUNT"
            | "MISFIRE_INSTRUCTION_RESCHEDULE_NOW_WITH_EXISTING_REPEAT_COUNT",
        NowWithRemainingCount: "nowWithRemainingCount" | "RESCHEDULE_NOW_WITH_REMAINING_REPEAT_COUNT"
            | "MISFIRE_INSTRUCTION_RESCHEDULE_NOW_WITH_REMAINING_REPEAT_COUNT",
        NextWithRemainingCount: "nextWithRemainingCount" | "RESCHEDULE_NEXT_WITH_REMAINING_COUNT"
            | "MISFIRE_INSTRUCTION_RESCHEDULE_NEXT_WITH_REMAINING_COUNT",
        NextWithExistingCount: "nextWithExistingCount" | "RESCHEDULE_NEXT_WITH_EXISTING_COUNT"
            | "MISFIRE_INSTRUCTION_RESCHEDULE_NEXT_WITH_EXISTING_COUNT",
    }
    OnLeaseLoss { Continue: "continue", Cancel: "cancel" }
    Scope { Cluster: "cluster", Node: "node" }
    Unit {
        Second: "second" | "seconds", Minute: "minute" | "minutes", Hour: "hour" | "hours", Day: "day" | "days",
        Week: "week" | "weeks", Month: "month" | "months", Year: "year" | "years",
    }
    WhenBusy { Wait: "wait", Skip: "skip", Replace: "replace" }
}
