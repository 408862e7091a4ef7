//! What an annotated function may take and return.

use std::error::Error;
use std::{fmt, io};

use scheduler_runtime::model::Outcome;
use scheduler_runtime::prelude::*;
use serde::Deserialize;
use serde_json::json;

use crate::support::{failure, refusal, result, run};

#[derive(Debug)]
struct Wrapped(io::Error);

impl fmt::Display for Wrapped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("saving")
    }
}

impl Error for Wrapped {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        Some(&self.0)
    }
}

fn wrapped() -> Wrapped {
    Wrapped(io::Error::other("disk full"))
}

#[derive(Debug)]
enum OnlyDebug {
    TooLate,
}

macro_rules! failing {
    ($($name:ident: $error:ty = $value:expr => $message:literal,)*) => {
        $(#[job] async fn $name() -> Result<u8, $error> { Err($value) })*
        const FAILING: &[(&str, &str)] = &[$((stringify!($name), $message)),*];
    };
}

failing! {
    with_own_error: Wrapped = wrapped() => "saving: disk full",
    with_anyhow: anyhow::Error = anyhow::Error::new(wrapped()).context("billing") => "billing: saving: disk full",
    with_io: io::Error = io::Error::other(wrapped()) => "saving: disk full",
    with_box: Box<dyn Error> = wrapped().into() => "saving: disk full",
    with_send_box: Box<dyn Error + Send + Sync> = wrapped().into() => "saving: disk full",
    with_string: String = "no".to_owned() => "no",
    with_display: char = 'x' => "x",
    with_debug: OnlyDebug = OnlyDebug::TooLate => "TooLate",
}

#[tokio::test]
async fn any_error_is_recorded_with_its_causes() {
    for (target, message) in FAILING {
        assert_eq!(failure(&run(Scheduler::builder(), json!({ "targetMethod": target })).await), *message);
    }
}

#[derive(Deserialize)]
struct Purge {
    older_than_days: u32,
}

#[job]
fn r#move(
    factor: Bean<u32>,
    #[cfg(any())] absent: Absent,
    Data(purge): Data<Purge>,
    context: JobContext,
) -> anyhow::Result<()> {
    // Blocking on a future would panic in a task.
    tokio::runtime::Builder::new_current_thread().build()?.block_on(async {});
    Ok(context.set_result(*factor * purge.older_than_days)?)
}

#[tokio::test]
async fn a_plain_function_may_block_and_takes_extractors_in_any_order() {
    let job = json!({ "targetMethod": "move", "jobData": { "olderThanDays": "${NO_SUCH_DAYS:90}", "other": 1 } });
    assert_eq!(result(&run(Scheduler::builder().bean(2_u32), job).await), 180);
}

#[tokio::test]
async fn data_that_does_not_fit_fails_the_run_and_names_the_key() {
    let job = json!({ "targetMethod": "move", "jobData": { "olderThanDays": "many" } });
    assert_eq!(
        failure(&run(Scheduler::builder().bean(2_u32), job).await),
        "job data: `olderThanDays`: invalid value: string \"many\", expected u32"
    );
}

#[job(name = "answers.ultimate")]
async fn answer() -> io::Result<u8> {
    Ok(42)
}

#[tokio::test]
async fn a_renamed_function_is_still_callable() -> io::Result<()> {
    assert_eq!(answer().await?, 42);
    assert_eq!(
        run(Scheduler::builder(), json!({ "targetMethod": "answers.ultimate" })).await.outcome,
        Outcome::Succeeded
    );
    Ok(())
}

#[derive(Deserialize)]
struct Scale {
    start_at: u32,
    by: Bean<u32>,
}

#[job]
impl Job for Scale {
    async fn execute(&self, context: JobContext) -> anyhow::Result<()> {
        anyhow::ensure!(self.start_at > 0, "nothing to scale");
        Ok(context.set_result(self.start_at * *self.by)?)
    }
}

#[derive(Deserialize)]
struct Ping;

#[job]
impl Job for Ping {
    async fn execute(&self, _: JobContext) {}
}

#[tokio::test]
async fn a_job_class_is_filled_from_the_job_data() {
    let builder = || Scheduler::builder().named_bean("two", 2_u32).named_bean("three", 3_u32);
    let scale = |start| json!({ "jobClass": "Scale", "jobData": { "startAt": start, "by": { "ref": "three" } } });
    assert_eq!(result(&run(builder(), scale("5")).await), 15);
    assert_eq!(failure(&run(builder(), scale("0")).await), "nothing to scale");
    assert_eq!(run(builder(), json!({ "jobClass": "Ping", "jobData": { "a": 1 } })).await.outcome, Outcome::Succeeded);
}

#[tokio::test]
async fn a_target_that_cannot_run_stops_the_start_with_a_fix() {
    for (job, fix) in [
        (json!({ "targetMethod": "with_anyhw" }), "did you mean `with_anyhow`?"),
        (json!({ "targetMethod": "elsewhere" }), "use that_crate as _;"),
        (json!({ "jobClass": "Scael" }), "did you mean `Scale`?"),
        (json!({ "jobClass": "move" }), "write `targetMethod: move`"),
        (json!({ "targetMethod": "move" }), "there is no bean of type `u32`"),
    ] {
        let text = refusal(Scheduler::builder(), job).await;
        assert!(text.contains(fix), "{text}");
    }
}
