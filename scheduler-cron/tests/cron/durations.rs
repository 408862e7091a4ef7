//! Reading and writing lengths of time.

use std::time::Duration;

use scheduler_cron::duration::{format, parse, parse_or_millis};

#[test]
fn usual_spellings_are_read() {
    for (text, millis) in [
        ("500ms", 500),
        ("500MS", 500),
        ("0s", 0),
        (" 1h 30m ", 5_400_000),
        ("1H30M", 5_400_000),
        ("1.5h", 5_400_000),
        ("5 Minutes", 300_000),
        ("30d", 2_592_000_000),
        ("1w", 604_800_000),
        ("PT5S", 5000),
        ("pt0.25s", 250),
        ("P1DT1H", 90_000_000),
    ] {
        assert_eq!(parse(text), Ok(Duration::from_millis(millis)), "{text}");
        assert_eq!(parse_or_millis(text), parse(text));
    }
    assert_eq!(parse_or_millis("5000"), Ok(Duration::from_secs(5)));
}

#[test]
fn refusals_say_why() {
    for (text, why) in [
        ("30", "has no unit; write `30s`"),
        ("1.5", "has no unit"),
        ("-5s", "negative"),
        ("5s ago", "negative"),
        ("1mo", "months or years"),
        ("P1M", "months or years"),
        ("2 years", "months or years"),
        ("", "is not a duration"),
        ("5 secnds", "is not a duration"),
        ("99999999999999999999h", "is not a duration"),
    ] {
        let error = parse(text).expect_err(text).to_string();
        assert!(error.contains(why), "{error}");
    }
    assert!(parse_or_millis("99999999999999999999").is_err() && parse_or_millis("-1").is_err());
}

#[test]
fn formatting_is_short_and_round_trips() {
    for text in ["0s", "500ms", "1h 30m", "30d", "1d 1s 5ms"] {
        assert_eq!(format(parse(text).expect("valid")), text);
    }
    let mut random = fastrand::Rng::with_seed(10);
    let random = (0..2000).map(|_| Duration::new(random.u64(..) >> random.u32(..64), random.u32(..1_000_000_000)));
    let edge_of_span = (7_304_483..7_304_486).map(|days| Duration::from_secs(days * 86_400 + 86_399));
    for length in random.chain(edge_of_span).chain([Duration::MAX]) {
        assert_eq!(parse(&format(length)), Ok(length));
    }
}
