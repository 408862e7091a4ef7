//! Which beans a method runs on and is handed.

use std::sync::Arc;

use scheduler_runtime::SchedulerBuilder;
use scheduler_runtime::prelude::*;
use scheduler_runtime::registry::Targets;
use serde_json::json;

use crate::support::{refusal, result, run};

trait Greeting: Send + Sync {
    fn word(&self) -> &str;
}

#[derive(serde::Deserialize)]
struct Greeter {
    word: String,
}

impl Greeting for Greeter {
    fn word(&self) -> &str {
        &self.word
    }
}

#[component(config)]
impl Greeter {
    #[job]
    async fn greet(&self, context: JobContext) -> scheduler_runtime::Result<()> {
        context.set_result(&self.word)
    }

    #[job(name = "chorus")]
    fn join(self: Arc<Self>, context: JobContext, second: Bean<Self>) -> scheduler_runtime::Result<()> {
        context.set_result([&self.word, &second.word])
    }

    #[job]
    fn relay(context: JobContext, other: Bean<dyn Greeting>) -> scheduler_runtime::Result<()> {
        context.set_result(other.word())
    }

    #[cfg(any())]
    #[scheduled(cron = "@daily")]
    fn compiled_out(&self, _: Absent) {}

    #[cfg_attr(test, job, inline)]
    fn when_testing(&self) {}

    #[cfg_attr(not(test), job)]
    #[expect(dead_code, reason = "it is not a job here")]
    fn unless_testing(&self) {}
}

fn greeter(word: &str) -> Greeter {
    Greeter { word: word.into() }
}

fn two() -> SchedulerBuilder {
    Scheduler::builder().named_bean("first", greeter("hello")).named_bean("second", greeter("hallo"))
}

#[test]
fn only_methods_that_are_compiled_in_are_targets() -> anyhow::Result<()> {
    let targets = Targets::collect(Vec::new())?;
    let names: Vec<_> = targets.names().filter(|name| name.starts_with("Greeter.")).collect();
    assert_eq!(names, ["Greeter.greet", "Greeter.relay", "Greeter.when_testing"]);
    Ok(())
}

#[tokio::test]
async fn a_method_runs_on_the_only_bean_of_its_type_however_that_is_supplied() {
    for builder in [
        Scheduler::builder().bean(greeter("hi")),
        Scheduler::builder().bean(Arc::new(greeter("hi"))),
        Scheduler::builder().bean_with(async || anyhow::Ok(greeter("hi"))),
        Scheduler::builder().set("beans.any", json!({ "class": "Greeter", "properties": { "word": "hi" } })),
    ] {
        assert_eq!(result(&run(builder, json!({ "targetMethod": "Greeter.greet" })).await), "hi");
    }
}

#[tokio::test]
async fn target_object_chooses_among_several() {
    for method in ["greet", "Greeter.greet"] {
        assert_eq!(result(&run(two(), json!({ "targetObject": "second", "targetMethod": method })).await), "hallo");
    }
    let unnamed = two().bean(greeter("hej"));
    assert_eq!(result(&run(unnamed, json!({ "targetObject": "greeter", "targetMethod": "greet" })).await), "hej");
}

#[tokio::test]
async fn a_parameter_chooses_among_several_by_its_name() {
    let job = json!({ "targetObject": "first", "targetMethod": "join" });
    assert_eq!(result(&run(two(), job).await), json!(["hello", "hallo"]));
}

#[tokio::test]
async fn a_bean_may_be_a_trait_object() {
    let shared: Arc<dyn Greeting> = Arc::new(greeter("ciao"));
    assert_eq!(
        result(&run(Scheduler::builder().bean(shared), json!({ "targetMethod": "Greeter.relay" })).await),
        "ciao"
    );
}

#[tokio::test]
async fn a_method_without_its_bean_stops_the_start_with_a_fix() {
    for (builder, job, fix) in [
        (Scheduler::builder(), json!({ "targetMethod": "Greeter.greet" }), "supply one with `.bean(value)`"),
        (two(), json!({ "targetMethod": "Greeter.greet" }), "several beans of type `Greeter`: `first`, `second`"),
        (two(), json!({ "targetMethod": "greet" }), "did you mean `Greeter.greet`?"),
        (two(), json!({ "targetObject": "secnd", "targetMethod": "greet" }), "did you mean `second`?"),
        (two(), json!({ "targetObject": "first", "targetMethod": "gret" }), "did you mean `greet`?"),
    ] {
        let text = refusal(builder, job).await;
        assert!(text.contains(fix), "{text}");
    }
}

#[tokio::test]
async fn a_bean_of_an_unknown_class_is_not_also_reported_as_missing() {
    let builder = Scheduler::builder().set("beans.any.class", "Greter");
    let text = refusal(builder, json!({ "targetObject": "any", "targetMethod": "greet" })).await;
    assert!(text.contains("did you mean `Greeter`?") && !text.contains("no bean named"), "{text}");
}
