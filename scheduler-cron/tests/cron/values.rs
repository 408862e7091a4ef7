//! Size, serde, and the did-you-mean helper.

use scheduler_cron::{Cron, Dialect, Zone, nearest};
use serde_json::{from_value, json};

use crate::{cron, zone};

#[test]
fn values_are_small() {
    assert!(size_of::<Option<Cron>>() <= 56);
    assert!(size_of::<Option<Zone>>() <= 8);
}

#[test]
fn serde_writes_the_text_and_any_named_dialect() {
    let plain = cron("0 0 9  ? * mon");
    let spring = Cron::parse_in("0 0 9 * * 1", Some(Dialect::Spring)).expect("valid");
    for (cron, written) in
        [(plain, json!("0 0 9  ? * mon")), (spring, json!({"expression": "0 0 9 * * 1", "dialect": "spring"}))]
    {
        assert_eq!(json!(cron), written);
        assert_eq!(from_value::<Cron>(written).expect("valid"), cron);
    }
    assert!(from_value::<Cron>(json!("0 0 9 * * 1")).is_err());
    assert!(from_value::<Cron>(json!({"expression": "@daily", "dialekt": "unix"})).is_err());
    assert_eq!(json!(zone("europe/berlin")), json!("Europe/Berlin"));
    assert_eq!(from_value::<Zone>(json!("GMT+8")).expect("valid"), zone("+08:00"));
}

#[test]
fn dialects_are_read_in_any_case() {
    assert_eq!("QUARTZ".parse(), Ok(Dialect::Quartz));
    assert_eq!(from_value::<Dialect>(json!("Unix")).expect("valid"), Dialect::Unix);
    assert_eq!("sprnig".parse::<Dialect>().expect_err("a slip").help(), Some("did you mean `spring`?"));
}

#[test]
fn nearest_forgives_slips_but_not_other_words() {
    let keys = ["fixedRate", "fixedDelay", "cron", "at", "zone"];
    for (word, meant) in [
        ("fixed_rat", Some("fixedRate")),
        ("FIXED-DELAY", Some("fixedDelay")),
        ("corn", Some("cron")),
        ("schedule", None),
        ("a", None),
        ("", None),
    ] {
        assert_eq!(nearest(word, keys), meant, "{word}");
    }
}
