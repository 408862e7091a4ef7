//! Single definitions as JSON.

use scheduler_runtime::config::{
    calendar_from_json, calendar_to_json, job_from_json, job_to_json, trigger_from_json, trigger_to_json,
};
use scheduler_runtime::model::Key;
use serde_json::{Value, json};

use crate::formats::YAML;
use crate::support::Folder;

#[test]
fn everything_survives_a_round_trip() {
    assert_round_trips(&Folder::yaml(YAML).load());
}

pub fn assert_round_trips(context: &scheduler_runtime::config::Context) {
    let declared = &context.declarations;
    for (key, job) in &declared.jobs {
        assert_eq!(job_from_json(key, &job_to_json(&job.value)), Ok(((*job.value).clone(), None)));
    }
    for (key, trigger) in &declared.triggers {
        assert_eq!(trigger_from_json(key, &trigger_to_json(&trigger.value)).as_ref(), Ok(&*trigger.value));
    }
    for (name, calendar) in &declared.calendars {
        assert_eq!(calendar_from_json(name, &calendar_to_json(&calendar.value)).as_ref(), Ok(&*calendar.value));
    }
}

#[test]
fn a_job_may_be_durable_and_bring_its_trigger_and_nothing_is_expanded() {
    let job = json!({ "targetMethod": "${HOME}", "durable": true, "jobData": { "a": "${HOME}", "b": null, "c": "1" } });
    let mut body = job.clone();
    body["fixed-rate"] = 1000.into();
    let (detail, trigger) = job_from_json(&Key::from("g/a"), &body).unwrap();
    assert_eq!(job_to_json(&detail), job);
    assert_eq!(trigger_to_json(&trigger.unwrap()), json!({ "fixedRate": "1s" }));
}

#[test]
fn every_error_names_its_field() {
    let fields = |body: Value| {
        job_from_json(&Key::from("a"), &body).unwrap_err().into_iter().map(|error| error.field).collect::<Vec<_>>()
    };
    let body = json!({ "command": ["a", {}], "cron": "x", "retry": { "backoff": 5, "tries": 1 } });
    assert_eq!(fields(body), ["command[1]", "cron", "retry.backoff", "retry.tries"]);
    assert_eq!(fields(json!({ "shell": "a", "zone": "UTC" })), ["zone"]);
    assert_eq!(fields(json!({ "shell": "a", "fixedRate": "0s" })), ["fixedRate"]);
    for body in [json!({}), json!([]), json!(null), json!("a")] {
        assert_eq!(fields(body), [""]);
    }
    let errors = calendar_from_json("a", &json!({ "kind": "monthly", "days": [1], "base": "other" })).unwrap_err();
    assert_eq!(errors[0].field, "base");
}
