//! Random jobs and triggers, and the slots that they should have, worked out by plain arithmetic.

use std::collections::BTreeSet;
use std::time::Duration;

use fastrand::Rng;
use scheduler_runtime::model::{FireId, OnLeaseLoss};
use scheduler_runtime::prelude::*;
use serde_json::{Value, json};

/// The jobs of this group share a limit.
pub const CROWDED_GROUP: &str = "crowded";
pub const GROUP_LIMIT: usize = 2;

pub struct JobPlan {
    pub detail: JobDetail,
    /// Whether the file has it, rather than the API.
    pub declared: bool,
}

#[derive(Clone, Debug)]
pub enum Rhythm {
    /// Every so many seconds from the start.
    Rate(i64),
    /// On each second of the minute that this divides.
    Cron(i64),
    Once,
    Delay(i64),
    /// After each end of this job.
    After(Key),
}

/// A schedule, and the whole seconds from which and until which it held.
#[derive(Clone, Debug)]
pub struct Era {
    pub rhythm: Rhythm,
    start: i64,
    end: i64,
}

#[derive(Debug)]
pub struct TriggerPlan {
    pub key: Key,
    pub job: Key,
    pub declared: bool,
    /// Whether it is in the file or, for the API's, not deleted.
    pub present: bool,
    pub enabled: bool,
    pub priority: i32,
    misfire: MisfireInstruction,
    pub eras: Vec<Era>,
}

#[derive(Default)]
pub struct Plan {
    pub jobs: Vec<JobPlan>,
    pub triggers: Vec<TriggerPlan>,
    /// The runs that were asked for by hand.
    pub manual: Vec<FireId>,
    edition: u32,
}

fn seconds(count: i64) -> Duration {
    Duration::from_secs(count.unsigned_abs())
}

fn moment(second: i64) -> Moment {
    Moment::from_millis(second * 1000)
}

impl Rhythm {
    pub fn steady(chance: &mut Rng) -> Self {
        if chance.bool() { Self::Rate(chance.i64(1..12)) } else { Self::Cron(chance.choice([2, 5, 10, 20]).unwrap()) }
    }
}

impl TriggerPlan {
    pub fn rhythm(&self) -> &Rhythm {
        &self.eras.last().unwrap().rhythm
    }

    /// Leaves the current schedule its slots up to `now`, and no later ones.
    pub fn end_era(&mut self, now: Moment) {
        self.eras.last_mut().into_iter().for_each(|era| era.end = now.as_seconds());
    }

    pub fn begin_era(&mut self, rhythm: Rhythm, now: Moment, chance: &mut Rng) {
        let last_start = self.eras.last().map_or(0, |era| era.start);
        self.end_era(now);
        self.eras.push(Era { rhythm, start: now.as_seconds().max(last_start) + chance.i64(1..4), end: i64::MAX });
    }

    /// Every slot up to `now`, unless they depend on runs.
    pub fn slots(&self, now: Moment) -> Option<BTreeSet<Moment>> {
        let mut slots = BTreeSet::new();
        for &Era { ref rhythm, start, end } in &self.eras {
            let (origin, period) = match *rhythm {
                Rhythm::Rate(period) => (start, period),
                Rhythm::Cron(period) => (0, period),
                Rhythm::Once => (start, i64::MAX),
                Rhythm::Delay(_) | Rhythm::After(_) => return None,
            };
            slots.extend((start..=end.min(now.as_seconds())).filter(|it| (it - origin) % period == 0).map(moment));
        }
        Some(slots)
    }

    pub fn definition(&self) -> Trigger {
        let start = moment(self.eras.last().unwrap().start);
        let timed = |schedule| Trigger::new(&self.key, schedule).start_time(start).misfire_instruction(self.misfire);
        let trigger = match self.rhythm() {
            Rhythm::Rate(period) => timed(Schedule::FixedRate(seconds(*period))),
            Rhythm::Cron(period) => timed(Schedule::cron(&format!("0/{period} * * * * ?")).unwrap()),
            Rhythm::Delay(period) => timed(Schedule::FixedDelay(seconds(*period))),
            Rhythm::Once => Trigger::new(&self.key, Schedule::at(start)).misfire_instruction(self.misfire),
            Rhythm::After(job) => Trigger::new(&self.key, Schedule::after([job], Condition::Completion)),
        };
        trigger.for_job(&self.job).priority(self.priority).enabled(self.enabled)
    }

    fn file_keys(&self) -> Value {
        let trigger = self.definition();
        // A schedule is stored under the key that a file gives it.
        let mut keys = json!(trigger.schedule);
        keys["jobDetail"] = json!(self.job);
        keys["startTime"] = json!(trigger.start_time);
        keys["misfireInstruction"] = json!(self.misfire);
        keys["priority"] = json!(self.priority);
        keys["enabled"] = json!(self.enabled);
        keys
    }
}

impl JobPlan {
    fn random(number: usize, chance: &mut Rng) -> Self {
        let group = if chance.bool() { CROWDED_GROUP } else { "free" };
        let forms = [Concurrency::Forbidden, Concurrency::Forbidden, Concurrency::PerTrigger, 2.into(), true.into()];
        let mut detail = JobDetail::new(format!("{group}/job{number}"), "work")
            .durable(true)
            .concurrent(chance.choice(forms).unwrap())
            .when_busy(chance.choice([WhenBusy::Wait, WhenBusy::Wait, WhenBusy::Skip, WhenBusy::Replace]).unwrap())
            .retry(Retry::attempts(chance.u32(1..4)).backoff(seconds(2)))
            .timeout(seconds(chance.i64(5..30)))
            .requests_recovery(chance.u8(..4) > 0)
            .on_lease_loss(if chance.u8(..3) == 0 { OnLeaseLoss::Cancel } else { OnLeaseLoss::Continue });
        if detail.options.concurrent == Concurrency::Unlimited {
            detail = detail.when_busy(WhenBusy::Wait);
        }
        Self { detail, declared: number % 2 == 1 }
    }

    fn file_keys(&self) -> Value {
        let options = &self.detail.options;
        let concurrent = match options.concurrent {
            Concurrency::Forbidden => json!(false),
            Concurrency::PerTrigger => json!("perTrigger"),
            Concurrency::Limit(limit) => json!(limit),
            Concurrency::Unlimited => json!(true),
        };
        json!({
            "targetMethod": "work",
            "concurrent": concurrent,
            "whenBusy": options.when_busy,
            "retry": options.retry,
            "timeout": format!("{}s", options.timeout.unwrap().as_secs()),
            "requestsRecovery": !options.at_most_once,
            "onLeaseLoss": options.on_lease_loss,
        })
    }
}

impl Plan {
    pub fn random(now: Moment, chance: &mut Rng) -> Self {
        let mut plan = Self::default();
        for job in 0..6 {
            plan.jobs.push(JobPlan::random(job, chance));
            plan.add_trigger(job, Rhythm::steady(chance), now, chance);
            let second = match chance.u8(..4) {
                0 => Rhythm::Delay(chance.i64(1..8)),
                1 if job > 0 && job % 2 == 0 => Rhythm::After(plan.jobs[job - 2].detail.key.clone()),
                _ => Rhythm::steady(chance),
            };
            plan.add_trigger(job, second, now, chance);
        }
        plan
    }

    pub fn add_trigger(&mut self, job: usize, rhythm: Rhythm, now: Moment, chance: &mut Rng) -> &TriggerPlan {
        use MisfireInstruction::*;
        let mut trigger = TriggerPlan {
            key: format!("set{}/trigger{}", chance.u8(..2), self.triggers.len()).into(),
            job: self.jobs[job].detail.key.clone(),
            declared: self.jobs[job].declared,
            present: true,
            enabled: true,
            priority: chance.i32(4..7),
            misfire: chance.choice([SmartPolicy, IgnoreMisfires, FireOnceNow, DoNothing]).unwrap(),
            eras: Vec::new(),
        };
        trigger.begin_era(rhythm, now, chance);
        self.triggers.push(trigger);
        self.triggers.last().unwrap()
    }

    /// A declared job is in the file for as long as one of its triggers is.
    pub fn has(&self, job: &JobPlan) -> bool {
        !job.declared || self.triggers.iter().any(|trigger| trigger.job == job.detail.key && trigger.present)
    }

    /// The file. Each one differs from all before it, so that none is taken for a rollback.
    pub fn next_file(&mut self) -> String {
        self.edition += 1;
        let mut file =
            json!({ "jobDetails": { "edition": { "targetMethod": "work", "jobData": { "number": self.edition } } } });
        for job in self.jobs.iter().filter(|job| job.declared && self.has(job)) {
            file["jobDetails"][job.detail.key.as_str()] = job.file_keys();
        }
        for trigger in self.triggers.iter().filter(|trigger| trigger.declared && trigger.present) {
            file["triggers"][trigger.key.as_str()] = trigger.file_keys();
        }
        format!("{file:#}")
    }
}
