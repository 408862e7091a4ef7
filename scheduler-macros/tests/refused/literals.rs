use scheduler_runtime::scheduled;

#[scheduled(cron = "0/5 * * * *?")]
fn cron() {}

#[scheduled(cron = "0 0 9 * * 1")]
fn ambiguous_weekday() {}

#[scheduled(cron = "0 0 9 * * ?", cron_dialect = "unix")]
fn wrong_dialect() {}

#[scheduled(cron = "@daily", zone = "Europe/Berln")]
fn zone() {}

#[scheduled(fixed_rate = "5 parsecs")]
fn duration() {}

#[scheduled(fixed_delay = 0)]
fn zero() {}

#[scheduled(fixed_rate = 500, timeout = 30)]
fn no_unit() {}

#[scheduled(fixed_rate = 5s)]
fn unquoted() {}

#[scheduled(cron = NIGHTLY)]
fn constant() {}

#[scheduled(at = "2030-02-30T09:00:00")]
fn time() {}

#[scheduled(at = "now", when_busy = "skipp", misfire_instruction = "panic", concurrent = 0)]
fn choices() {}

#[scheduled(at = "now", retry(max_attempts = 0, multiplier = 0.5))]
fn nested() {}

#[scheduled(daily_time_interval(interval = 1, unit = "day", end_time_of_day = "25:00", days_of_week = ["mnday"]))]
fn window() {}

fn main() {
    // It is still there to call.
    cron();
}
