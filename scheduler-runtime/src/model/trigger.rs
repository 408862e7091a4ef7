use std::time::Duration;

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use super::serde_helpers::{is_default, optional_duration};
use super::sparse::blank_by_default;
use super::{JobData, Key, Schedule, Sparse, When, Zone};

/// When a job runs.
///
/// ```
/// use scheduler_runtime::model::{Schedule, Trigger};
///
/// let trigger = Trigger::new("reports/weekly", Schedule::cron("0 0 4 ? * SUN")?)
///     .for_job("reports/purge")
///     .zone("Europe/Berlin".parse()?)
///     .calendar("holidays");
/// assert_eq!(trigger.job.name(), "purge");
/// # Ok::<(), scheduler_runtime::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Trigger {
    /// Its group and name.
    pub key: Key,
    /// The job that it fires.
    pub job: Key,
    /// When it fires.
    pub schedule: Schedule,
    /// The zone of its wall-clock times. Without one, the scheduler's zone when the trigger is first stored.
    #[serde(default, skip_serializing_if = "is_default")]
    pub zone: Option<Zone>,
    /// When the schedule begins. Without one, when the trigger is first stored.
    #[serde(default, skip_serializing_if = "is_default")]
    pub start_time: Option<When>,
    /// Everything else that has a default.
    #[serde(default, skip_serializing_if = "is_default")]
    pub options: Sparse<TriggerOptions>,
}

/// The optional parts of a [`Trigger`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct TriggerOptions {
    /// What the trigger is for.
    #[serde(skip_serializing_if = "is_default")]
    pub description: Option<String>,
    /// A disabled trigger is listed and never fires.
    #[serde(skip_serializing_if = "is_default")]
    pub disabled: bool,
    /// When the schedule ends.
    #[serde(skip_serializing_if = "is_default")]
    pub end_time: Option<When>,
    /// How long after the start the schedule begins.
    #[serde(with = "optional_duration", skip_serializing_if = "is_default")]
    pub initial_delay: Option<Duration>,
    /// How many fires follow the first. Without it, there is no limit.
    #[serde(skip_serializing_if = "is_default")]
    pub repeat_count: Option<u32>,
    /// The name of the calendar that removes some of its fires.
    #[serde(skip_serializing_if = "is_default")]
    pub calendar: Option<SmolStr>,
    /// Among due triggers, the higher goes first when capacity is short. The default is 5.
    pub priority: i32,
    /// What to do when a fire is later than the misfire threshold.
    #[serde(skip_serializing_if = "is_default")]
    pub misfire_instruction: MisfireInstruction,
    /// Replaces the scheduler's misfire threshold.
    #[serde(with = "optional_duration", skip_serializing_if = "is_default")]
    pub misfire_threshold: Option<Duration>,
    /// Each fire is late by the same amount below this, which depends on the trigger's key.
    #[serde(with = "optional_duration", skip_serializing_if = "is_default")]
    pub jitter: Option<Duration>,
    /// Values for its runs, which win over the job's.
    #[serde(skip_serializing_if = "is_default")]
    pub job_data: JobData,
}
blank_by_default!(TriggerOptions);

impl Default for TriggerOptions {
    fn default() -> Self {
        Self {
            description: None,
            disabled: false,
            end_time: None,
            initial_delay: None,
            repeat_count: None,
            calendar: None,
            priority: 5,
            misfire_instruction: MisfireInstruction::default(),
            misfire_threshold: None,
            jitter: None,
            job_data: JobData::new(),
        }
    }
}

/// What a trigger does when a fire is later than the misfire threshold. These are Quartz's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum MisfireInstruction {
    /// One catch-up, except that an endless fixed rate just goes on.
    #[default]
    SmartPolicy,
    /// Every missed fire is made up.
    IgnoreMisfires,
    /// One fire now, then the original schedule.
    FireOnceNow,
    /// The original schedule, from now.
    DoNothing,
    /// A single fire runs now; a repeating trigger does as [`Self::NowWithRemainingCount`].
    FireNow,
    /// A fixed rate starts again now, with all the repeats that it has not made.
    NowWithExistingCount,
    /// A fixed rate starts again now, without the repeats that it missed.
    NowWithRemainingCount,
    /// A fixed rate keeps its original times, from now.
    NextWithRemainingCount,
    /// The same times as [`Self::NextWithRemainingCount`].
    NextWithExistingCount,
}

impl Trigger {
    /// A trigger for the job with the same key, or for the job that it is scheduled with.
    pub fn new(key: impl Into<Key>, schedule: impl Into<Schedule>) -> Self {
        let key = key.into();
        Self {
            job: key.clone(),
            key,
            schedule: schedule.into(),
            zone: None,
            start_time: None,
            options: Sparse::default(),
        }
    }

    /// Whether it may fire: it is not disabled, and its cron expression is not `-`.
    pub fn is_enabled(&self) -> bool {
        !self.options.disabled && !matches!(&self.schedule, Schedule::Cron(cron) if cron.is_disabled())
    }

    fn with(mut self, change: impl FnOnce(&mut TriggerOptions)) -> Self {
        change(&mut self.options);
        self
    }

    /// Sets the job that it fires.
    #[must_use]
    pub fn for_job(self, job: impl Into<Key>) -> Self {
        Self { job: job.into(), ..self }
    }

    /// Sets the zone of its wall-clock times.
    #[must_use]
    pub fn zone(self, zone: Zone) -> Self {
        Self { zone: Some(zone), ..self }
    }

    /// Sets when the schedule begins.
    #[must_use]
    pub fn start_time(self, time: impl Into<When>) -> Self {
        Self { start_time: Some(time.into()), ..self }
    }

    /// Sets when the schedule ends.
    #[must_use]
    pub fn end_time(self, time: impl Into<When>) -> Self {
        self.with(|options| options.end_time = Some(time.into()))
    }

    /// Says what the trigger is for.
    #[must_use]
    pub fn description(self, text: impl Into<String>) -> Self {
        self.with(|options| options.description = Some(text.into()))
    }

    /// With `false`, the trigger is listed and never fires.
    #[must_use]
    pub fn enabled(self, enabled: bool) -> Self {
        self.with(|options| options.disabled = !enabled)
    }

    /// Begins the schedule this long after its start.
    #[must_use]
    pub fn initial_delay(self, delay: Duration) -> Self {
        self.with(|options| options.initial_delay = Some(delay))
    }

    /// Ends the trigger after this many fires beyond the first.
    #[must_use]
    pub fn repeat_count(self, repeats: u32) -> Self {
        self.with(|options| options.repeat_count = Some(repeats))
    }

    /// Leaves out the fires that the named calendar excludes.
    #[must_use]
    pub fn calendar(self, name: &str) -> Self {
        self.with(|options| options.calendar = Some(name.into()))
    }

    /// Sets who goes first when capacity is short.
    #[must_use]
    pub fn priority(self, priority: i32) -> Self {
        self.with(|options| options.priority = priority)
    }

    /// Sets what to do when a fire is later than the misfire threshold.
    #[must_use]
    pub fn misfire_instruction(self, instruction: MisfireInstruction) -> Self {
        self.with(|options| options.misfire_instruction = instruction)
    }

    /// Replaces the scheduler's misfire threshold.
    #[must_use]
    pub fn misfire_threshold(self, threshold: Duration) -> Self {
        self.with(|options| options.misfire_threshold = Some(threshold))
    }

    /// Makes each fire late by the same amount below `most`, to spread triggers that share a schedule.
    #[must_use]
    pub fn jitter(self, most: Duration) -> Self {
        self.with(|options| options.jitter = Some(most))
    }

    /// Adds one value to the data of its runs.
    #[must_use]
    pub fn data(self, name: impl Into<String>, value: impl Into<serde_json::Value>) -> Self {
        self.with(|options| drop(options.job_data.insert(name.into(), value.into())))
    }
}
