//! A calendar that leaves out weekends and holidays, shown over two weeks of a test clock.

use std::time::Duration;

use scheduler_runtime::jiff::civil::date;
use scheduler_runtime::prelude::*;
use scheduler_runtime::testing::TestClock;

#[job]
async fn open_the_office(context: JobContext) {
    let time = context.scheduled_time().in_zone(context.zone());
    println!("open on {:?}, {}", time.weekday(), time.date());
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let clock = TestClock::new("2030-12-20T00:00:00Z".parse::<Moment>()?);
    let scheduler = Scheduler::builder().clock(&clock).build().await?;

    let holidays = Calendar::holidays([date(2030, 12, 25), date(2030, 12, 26), date(2031, 1, 1)]);
    scheduler.upsert_calendar("closed", holidays.base(Calendar::weekly([Day::Sat, Day::Sun]))).await?;
    let mornings = Trigger::new("mornings", Schedule::cron("0 0 9 * * ?")?).zone("Europe/Dublin".parse()?);
    scheduler.schedule(JobDetail::new("office", "open_the_office"), mornings.calendar("closed")).await?;

    scheduler.start().await?;
    clock.advance(Duration::from_secs(14 * 24 * 3600)).await;
    scheduler.shutdown().await;
    Ok(())
}
