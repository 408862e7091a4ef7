use scheduler_runtime::{component, job, scheduled};

struct Reports;

impl Reports {
    #[scheduled(cron = "@daily")]
    fn outside_a_component(&self) {}
}

#[component]
impl Reports {
    #[job]
    fn exclusive(&mut self) {}

    #[job]
    fn consuming(self) {}
}

#[component(confg)]
impl Reports {}

#[component]
impl Default for Reports {
    fn default() -> Self {
        Self
    }
}

#[component]
struct Cache<T>(T);

#[component]
impl<T> Cache<T> {}

#[job]
struct NotAFunction;

#[job]
fn generic<T>() {}

#[job]
fn anonymous_generic(_: impl Send) {}

#[job]
fn borrowing(_: &str) {}

#[job]
unsafe fn dangerous() {}

#[job(cron = "@daily")]
fn has_a_schedule() {}

fn main() {}
