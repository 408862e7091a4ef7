use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{UnknownKeys, read};

#[derive(Debug, Default, Deserialize, PartialEq)]
#[serde(default)]
struct Purge {
    older_than_days: u32,
    dry_run: bool,
    ratio: f64,
    account: String,
    limit: Option<i64>,
    pause: Duration,
    ports: Vec<u16>,
    level: Option<Level>,
    labels: BTreeMap<String, String>,
    by_year: BTreeMap<u16, bool>,
    pair: (u8, u8),
    nested: Vec<Purge>,
    anything: Value,
}

#[derive(Debug, Deserialize, PartialEq)]
enum Level {
    VeryHigh,
    Exactly { per_day: u8 },
}

fn refusal(value: Value) -> String {
    read::<Purge>(&value, UnknownKeys::Refuse).expect_err("it does not fit").to_string()
}

#[test]
fn text_is_read_as_the_type_of_its_field() -> crate::Result<()> {
    let written = json!({
        "olderThanDays": " 90", "dry-run": "TRUE", "RATIO": "0.5", "account": 42, "limit": "-1", "pause": "1m 30s",
        "ports": "80, 443", "level": "very_high", "labels": { "costCentre": 7 }, "byYear": { "2030": "no" },
        "nested": [{ "level": { "exactly": { "perDay": "3" } }, "ports": 22, "limit": null }],
        "anything": { "keepMe": ["007", 1.5] },
    });
    let nested = Purge { level: Some(Level::Exactly { per_day: 3 }), ports: vec![22], ..Purge::default() };
    let expected = Purge {
        older_than_days: 90,
        dry_run: true,
        ratio: 0.5,
        account: "42".into(),
        limit: Some(-1),
        pause: Duration::from_secs(90),
        ports: vec![80, 443],
        level: Some(Level::VeryHigh),
        labels: [("costCentre".into(), "7".into())].into(),
        by_year: [(2030, false)].into(),
        pair: (0, 0),
        nested: vec![nested],
        anything: json!({ "keepMe": ["007", 1.5] }),
    };
    assert_eq!(read::<Purge>(&written, UnknownKeys::Refuse)?, expected);
    Ok(())
}

#[test]
fn errors_name_the_path_as_written() {
    assert_eq!(
        refusal(json!({ "nested": [{}, { "olderThanDays": "ninety" }] })),
        "`nested[1].olderThanDays`: invalid value: string \"ninety\", expected u32"
    );
    assert_eq!(refusal(json!({ "ports": [70000] })), "`ports[0]`: invalid value: integer `70000`, expected u16");
    assert_eq!(refusal(json!({ "pair": [1, 2, 3] })), "`pair`: expected 2 items, not 3");
    assert!(refusal(json!({ "dryRun": "maybe" })).ends_with("expected true or false"));
    assert!(refusal(json!({ "pause": 5 })).starts_with("`pause`: "));
}

#[test]
fn two_spellings_of_one_field_are_refused() {
    assert_eq!(refusal(json!({ "dryRun": true, "dry_run": false })), "`dry_run` is given twice, in two spellings");
}

#[test]
fn an_unknown_key_is_a_slip_only_in_properties() -> crate::Result<()> {
    #[derive(Debug, Deserialize)]
    struct Nothing;

    let written = json!({ "acount": "a" });
    assert_eq!(refusal(written.clone()), "unknown property `acount`\n  help: did you mean `account`?");
    assert_eq!(read::<Purge>(&written, UnknownKeys::Ignore)?, Purge::default());
    assert!(read::<Nothing>(&written, UnknownKeys::Refuse).is_err());
    read::<Nothing>(&written, UnknownKeys::Ignore).map(drop)
}
