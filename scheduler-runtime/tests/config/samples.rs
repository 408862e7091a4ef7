//! The files in `configs/`, and the schema.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use scheduler_runtime::config::{Context, Sources, load, parse_override, schema};
use serde_json::{Value, json};

use crate::formats;
use crate::support::{inline_sources, meaning, trigger_keys};

fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().join("configs").join(name)
}

fn load_sample(name: &str, profiles: &[&str]) -> Context {
    let variables = [
        ("DATABASE_URL", "postgres://app@db/jobs"),
        ("ADMIN_TOKEN", "let-me-in"),
        ("ALERT_URL", "https://example.com/"),
    ];
    let sources = Sources {
        files: vec![sample(name)],
        profiles: profiles.iter().map(ToString::to_string).collect(),
        environment: Some(variables.map(|(name, value)| (name.into(), value.into())).into()),
        ..inline_sources(None)
    };
    load(&sources).unwrap()
}

#[test]
fn the_toml_twin_says_the_same() {
    assert_eq!(
        meaning(&load_sample("applicationContext.toml", &[])),
        meaning(&load_sample("applicationContext.yaml", &[]))
    );
}

#[test]
fn the_production_profile_is_on_postgresql() {
    let settings = load_sample("applicationContext.yaml", &["production"]).settings;
    assert_eq!(settings.job_store.url, "postgres://app@db/jobs");
    assert_eq!(settings.admin.unwrap().token.unwrap(), "let-me-in");
}

#[test]
fn the_crontab_replacement_loads() {
    assert_eq!(
        trigger_keys(&load_sample("crontab/applicationContext.yaml", &[])),
        ["backup", "boot", "disk", "greeting", "verify"]
    );
}

/// After a change to the keys, run this with `UPDATE_SCHEMA=1`.
#[test]
fn the_kept_schema_is_current() {
    let path = sample("applicationContext.schema.json");
    if std::env::var_os("UPDATE_SCHEMA").is_some() {
        std::fs::write(&path, format!("{:#}\n", schema())).unwrap();
    }
    let kept: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    assert!(kept == schema(), "run this test with UPDATE_SCHEMA=1");
}

/// A YAML file as an editor sees it.
fn as_json(yaml: &str) -> Value {
    let indented = yaml.replace("${", "$${").replace('\n', "\n      ");
    let context = crate::support::inline(&format!("scheduler:\n  context:\n    file:\n      {indented}"));
    context.settings.context["file"].clone()
}

fn violations(file: &Value) -> Option<String> {
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    compiler.add_resource("urn:context", schema()).unwrap();
    let index = compiler.compile("urn:context", &mut schemas).unwrap();
    schemas.validate(file, index).err().map(|error| format!("{error:#}"))
}

#[test]
fn the_samples_satisfy_the_schema() {
    let read = |name| std::fs::read_to_string(sample(name)).unwrap();
    for name in ["applicationContext.yaml", "applicationContext-production.yaml", "crontab/applicationContext.yaml"] {
        assert_eq!(violations(&as_json(&read(name))), None, "{name}");
    }
    assert_eq!(violations(&toml::from_str(&read("applicationContext.toml")).unwrap()), None);
    assert_eq!(violations(&as_json(formats::YAML)), None);
    assert_eq!(
        violations(
            &json!({ "job-details": { "a": { "repeatInterval": 5, "when_busy": "SKIP", "enabled": "${ON}" } } })
        ),
        None
    );
}

#[test]
fn the_schema_catches_mistakes() {
    for job in [
        "{ comand: [a] }",
        "{ timeout: 5 }",
        "{ whenBusy: queue }",
        "{ retry: { max-attempts: 0 } }",
        "{ enabled: maybe }",
    ] {
        let (_, job) = parse_override(&format!("a={job}")).unwrap();
        assert!(violations(&json!({ "jobDetails": { "a": job } })).is_some(), "{job}");
    }
}

#[test]
fn every_key_is_tested_and_in_the_manual() {
    let schema = schema();
    let records = schema["definitions"].as_object().unwrap().values().chain([&schema]);
    let keys: BTreeSet<_> =
        records.filter_map(|record| record["properties"].as_object()).flat_map(|keys| keys.keys()).collect();
    let manual = include_str!("../../../docs/configuration.md");
    assert!(keys.len() > 80);
    for key in keys {
        // A custom schedule needs a registered class.
        assert!(formats::YAML.contains(&format!("{key}:")) || key == "custom", "everything.yaml lacks `{key}`");
        assert!(manual.contains(&format!("{key}`")), "the manual lacks `{key}`");
    }
}

#[test]
fn the_manuals_examples_load() {
    let example = |page: &'static str, language| {
        page.split(&format!("```{language}\n")).nth(1).unwrap().split("```").next().unwrap()
    };
    let folder = crate::support::Folder::new(&[
        ("applicationContext.yaml", example(include_str!("../../../docs/configuration.md"), "yaml")),
        ("quartz.properties", example(include_str!("../../../docs/quartz-properties.md"), "properties")),
    ]);
    let context = folder.env("DB_PASSWORD", "swordfish").load();
    assert_eq!((trigger_keys(&context), context.settings.thread_count), (vec!["backup", "weekly"], 25));
}
