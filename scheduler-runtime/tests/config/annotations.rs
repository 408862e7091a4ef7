//! `#[scheduled]` as the first layer.

use scheduler_runtime::config::Place;
use scheduler_runtime::model::Key;
use scheduler_runtime::scheduled;
use serde_json::json;

use crate::support::{Folder, assert_mentions, job, trigger, trigger_keys};

#[scheduled(cron = "${beat.cron:0/5 * * * * ?}", zone = "Asia/Tokyo", timeout = "1m")]
async fn heartbeat() {}

#[scheduled(trigger = "morning", cron = "0 0 9 * * ?", timeout = "2m")]
#[scheduled(trigger = "evening", cron = "0 0 18 * * ?")]
async fn digest() {}

fn annotated(yaml: &str) -> Folder {
    let mut folder = Folder::yaml(yaml);
    folder.sources.annotations = true;
    folder
}

#[test]
fn annotations_declare_jobs_and_triggers() {
    let context = annotated("properties: { beat.cron: '@hourly' }").load();
    assert_eq!(trigger_keys(&context), ["evening", "heartbeat", "morning"]);
    assert_eq!(trigger(&context, "heartbeat"), json!({ "cron": "@hourly", "zone": "Asia/Tokyo" }));
    assert_eq!(trigger(&context, "morning"), json!({ "jobDetail": "digest", "cron": "0 0 9 * * ?" }));
    assert_eq!(job(&context, "digest"), json!({ "targetMethod": "digest", "timeout": "2m" }));
}

#[test]
fn the_file_overrides_only_what_it_names() {
    let context =
        annotated("jobDetails: { heartbeat: { fixedRate: 30s } }\ntriggers: { evening: { enabled: false } }").load();
    assert_eq!(job(&context, "heartbeat"), json!({ "targetMethod": "heartbeat", "timeout": "1m" }));
    assert_eq!(trigger(&context, "heartbeat"), json!({ "fixedRate": "30s", "zone": "Asia/Tokyo" }));
    assert_eq!(trigger(&context, "evening")["enabled"], false);
    let key = Key::from("heartbeat");
    assert_eq!(context.declarations.jobs[&key].owner.source, file!());
    assert_eq!(context.locations.of_field(Place::Trigger(&key), "zone").unwrap().line, 10);
}

#[test]
fn unsetting_a_job_takes_its_annotated_triggers_along() {
    assert_eq!(trigger_keys(&annotated("jobDetails: { digest: null }").load()), ["heartbeat"]);
}

#[test]
fn a_misspelt_override_is_told_the_annotated_name() {
    assert_mentions(&annotated("jobDetails: { hartbeat: { fixedRate: 1s } }").errors(), "override `heartbeat`?");
}

#[test]
fn a_bad_value_behind_an_annotation_points_at_it() {
    assert_mentions(&annotated("{}").env("BEAT_CRON", "0 0 25 * * ?").errors(), &format!("{}:10:1", file!()));
}
