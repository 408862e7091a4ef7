//! Targets given to the builder.

use scheduler_runtime::prelude::*;
use scheduler_runtime::registry::{NamedTarget, Targets};
use serde_json::{Value, json};

use crate::support::{failure, result, run};

fn job() -> Value {
    json!({ "targetMethod": "closure", "jobData": { "n": 4 } })
}

#[tokio::test]
async fn a_closure_takes_extractors_and_returns_any_error() {
    let builder = || Scheduler::builder().bean(3_u64);
    let echo =
        async |Data(data): Data<Value>, bean: Bean<u64>, context: JobContext| context.set_result(json!([data, *bean]));
    assert_eq!(result(&run(builder().target("closure", echo), job()).await), json!([{ "n": 4 }, 3]));

    let chained = async || Err::<(), _>(anyhow::anyhow!("inner").context("outer"));
    assert_eq!(failure(&run(builder().target("closure", chained), job()).await), "outer: inner");

    let boxed = || Err::<(), Box<dyn std::error::Error + Send + Sync>>("boxed".into());
    assert_eq!(failure(&run(builder().blocking_target("closure", boxed), job()).await), "boxed");

    let panicked = run(builder().target("closure", || async { panic!("on purpose") }), job()).await;
    assert!(failure(&panicked).contains("on purpose"));
}

const ANNOTATED_LINE: u32 = line!() + 1;
#[job]
fn taken() {}

#[test]
fn two_targets_with_one_name_are_refused_with_both_lines() {
    let (twin, line) = (NamedTarget::blocking("taken", || {}), line!());
    let error = Targets::collect(vec![twin]).err().expect("the name is taken");
    assert_eq!(
        error.message(),
        format!("two targets are named `taken`: at {0}:{ANNOTATED_LINE} and at {0}:{line}", file!())
    );
}
