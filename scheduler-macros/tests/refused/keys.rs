use scheduler_runtime::scheduled;

#[scheduled]
fn no_schedule() {}

#[scheduled(cron = "@daily", fixed_rate = "5s")]
fn two_schedules() {}

#[scheduled(fixed_rat = "5s")]
fn misspelt() {}

#[scheduled(fixedDelay = "5s")]
fn camel_case() {}

#[scheduled(cron = "@daily", time_zone = "UTC")]
fn springs_name() {}

#[scheduled(at = "now", shell = "true")]
fn another_target() {}

#[scheduled(at = "now", retry(max_atempts = 2))]
fn nested() {}

#[scheduled("0 0 9 * * ?")]
fn no_key() {}

#[scheduled(at = "now", at = "startup")]
fn twice() {}

#[scheduled(at = "now", retry = 3)]
fn not_a_table() {}

#[scheduled(calendar_interval(interval = 2))]
fn incomplete() {}

#[scheduled(at = "now", when = "failure")]
fn stray_when() {}

#[scheduled(after = [])]
fn after_nothing() {}

#[scheduled(at = "now", name = "${name}")]
fn placeholder_name() {}

#[scheduled(at = "now")]
#[scheduled(at = "startup")]
fn unnamed_repeat() {}

#[scheduled(trigger = "a", at = "now")]
#[scheduled(trigger = "a", at = "startup")]
fn same_trigger() {}

#[scheduled(trigger = "a", at = "now", timeout = "1s")]
#[scheduled(trigger = "b", at = "startup", timeout = "2s")]
fn disagreement() {}

fn main() {
    // It is still there to call.
    no_schedule();
}
