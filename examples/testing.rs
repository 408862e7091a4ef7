//! Checks a whole year of a schedule in a moment, on a clock that the test advances.

use std::sync::{Arc, Mutex};

use scheduler_runtime::jiff::civil::{Date, date};
use scheduler_runtime::prelude::*;
use scheduler_runtime::testing::TestClock;

type Paydays = Mutex<Vec<Date>>;

/// On the last weekday of each month.
#[scheduled(cron = "0 0 6 LW * ?", zone = "Europe/Dublin")]
async fn pay(context: JobContext, paydays: Bean<Paydays>) {
    paydays.lock().expect("no run panics").push(context.scheduled_time().in_zone(context.zone()).date());
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let (clock, paydays) = (TestClock::new("2030-01-01T00:00:00Z".parse::<Moment>()?), Arc::<Paydays>::default());
    let scheduler = Scheduler::builder().clock(&clock).bean(paydays.clone()).build().await?;
    scheduler.start().await?;
    clock.advance_to("2031-01-01T00:00:00Z".parse::<Moment>()?).await;

    let paydays = paydays.lock().expect("no run panics");
    assert_eq!(paydays.len(), 12);
    assert_eq!(paydays[2], date(2030, 3, 29), "31 March is a Sunday");
    println!("{paydays:?}");
    Ok(())
}
