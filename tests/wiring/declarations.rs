//! `#[scheduled]` declares what the same keys in a file would.

use std::collections::BTreeMap;

use scheduler_runtime::config::{Context, Sources, load};
use scheduler_runtime::prelude::*;
use scheduler_runtime::registry::annotations;
use scheduler_runtime::{CustomSchedule, Error, register_schedule};

#[scheduled(
    cron = "0 0 9 * * 1",
    cron_dialect = "spring",
    zone = "GMT+8:00",
    start_time = "2030-01-01",
    end_time = "2031-01-01T00:00:00Z",
    calendar = "holidays",
    priority = -3,
    misfire_instruction = "MISFIRE_INSTRUCTION_DO_NOTHING",
    misfire_threshold = 500,
    jitter = "5s",
    description = "says \"all\"",
    enabled = false,
    job_data(type = "a", "x-y" = [1, -2.5, true], nested(db = { ref = "main" }), token = "${token:t}"),
    persist_job_data,
    concurrent = 3,
    when_busy = "skip",
    retry(max_attempts = 5, backoff = "10s", multiplier = 1.5, max_backoff = "PT10M"),
    timeout = "1h 30m",
    requests_recovery = false,
    on_lease_loss = "cancel",
    scope = "cluster",
    expect_success_within = "2d"
)]
fn every_key() {}

#[derive(serde::Deserialize)]
struct Tides {
    hours: u64,
}

impl CustomSchedule for Tides {
    fn next_after(&self, after: Moment, _: Zone) -> Option<Moment> {
        Some(after + std::time::Duration::from_hours(self.hours))
    }
}
register_schedule!(Tides);

const FIRST_LINE: u32 = line!() + 1;
#[scheduled(fixed_rate = "${rate:5s}", initial_delay = 250, repeat_count = 2)]
#[scheduled(trigger = "delay", fixed_delay = 1000, job_data(region = "eu"), group = "billing", name = "invoice")]
#[scheduler_runtime::scheduled(trigger = "start", at = "startup", concurrent = "perTrigger")]
#[scheduled(trigger = "months", calendar_interval(interval = 2, unit = "months", skip_day_if_hour_does_not_exist))]
#[scheduled(
    trigger = "office",
    daily_time_interval(
        interval = 15,
        unit = "minute",
        start_time_of_day = "09:00",
        end_time_of_day = "17:00",
        days_of_week = ["MON", "friday"]
    )
)]
#[scheduled(trigger = "mend", after = ["every_key"], when = "failure")]
#[scheduled(trigger = "tides", custom(class = "Tides", properties(hours = 12)))]
async fn every_schedule() {}

const SAME_IN_A_FILE: &str = r#"
jobDetails:
  every_key:
    targetMethod: every_key
    cron: "0 0 9 * * 1"
    cronDialect: spring
    zone: "GMT+8:00"
    startTime: 2030-01-01
    endTime: 2031-01-01T00:00:00Z
    calendar: holidays
    priority: -3
    misfireInstruction: doNothing
    misfireThreshold: 500ms
    jitter: 5s
    description: says "all"
    enabled: false
    jobData: { type: a, x-y: [1, -2.5, true], nested: { db: { ref: main } }, token: "${token:t}" }
    persistJobData: true
    concurrent: 3
    whenBusy: skip
    retry: { maxAttempts: 5, backoff: 10s, multiplier: 1.5, maxBackoff: 10m }
    timeout: 90m
    requestsRecovery: false
    onLeaseLoss: cancel
    expectSuccessWithin: 2d
  billing/invoice: { targetMethod: invoice, concurrent: perTrigger, fixedRate: 5s, initialDelay: 250ms, repeatCount: 2 }
triggers:
  billing/delay: { jobDetail: billing/invoice, fixedDelay: 1s, jobData: { region: eu } }
  billing/start: { jobDetail: billing/invoice, at: startup }
  billing/months:
    jobDetail: billing/invoice
    calendarInterval: { interval: 2, unit: month, skipDayIfHourDoesNotExist: true }
  billing/office:
    jobDetail: billing/invoice
    dailyTimeInterval: { interval: 15, unit: minute, startTimeOfDay: "09:00", endTimeOfDay: "17:00", daysOfWeek: [MON, FRI] }
  billing/mend: { jobDetail: billing/invoice, after: [every_key], when: failure }
  billing/tides: { jobDetail: billing/invoice, custom: { class: Tides, properties: { hours: 12 } } }
"#;

fn read(annotations: bool, file: &str) -> scheduler_runtime::Result<Context> {
    let inline = Some(format!("calendars: {{ holidays: {{ kind: holiday, dates: [2030-12-25] }} }}\n{file}"));
    let sources = Sources { annotations, inline, environment: Some(BTreeMap::new()), ..Sources::default() };
    load(&sources).map_err(|refusal| Error::from(refusal.diagnostics))
}

#[test]
fn every_key_means_what_it_does_in_a_file() -> anyhow::Result<()> {
    let definitions = |Context { declarations, .. }| {
        let jobs: Vec<_> = declarations.jobs.into_values().map(|job| job.value).collect();
        (jobs, declarations.triggers.into_values().map(|trigger| trigger.value).collect::<Vec<_>>())
    };
    let annotated = definitions(read(true, "")?);
    assert_eq!((annotated.0.len(), annotated.1.len()), (2, 8));
    assert_eq!(annotated, definitions(read(false, SAME_IN_A_FILE)?));
    Ok(())
}

#[test]
fn each_attribute_knows_its_own_line() {
    let lines = annotations().into_iter().filter(|each| each.target == "invoice").map(|each| each.line - FIRST_LINE);
    assert_eq!(lines.collect::<Vec<_>>(), [0, 1, 2, 3, 4, 14, 15]);
}

#[test]
fn a_placeholder_is_checked_at_load_and_blamed_on_its_attribute() {
    let text = read(true, "properties: { rate: often }").map(drop).expect_err("it is no duration").to_string();
    assert!(
        text.contains("`often` is not a duration") && text.contains(&format!("{}:{FIRST_LINE}", file!())),
        "{text}"
    );
}
