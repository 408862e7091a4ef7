//! What each dialect, and none, makes of the same text.

use scheduler_cron::Dialect::{self, Quartz, Spring, Unix};
use scheduler_cron::{Cron, Zone};

use crate::{cron, fires, instant};

/// The days on which it fires in September 2030, which begins on a Sunday.
fn days(text: &str, dialect: Option<Dialect>) -> Vec<i8> {
    let cron = Cron::parse_in(text, dialect).unwrap_or_else(|error| panic!("{text}: {error}"));
    let dates =
        fires(&cron, Zone::utc(), instant("2030-08-31T23:59:59Z")).map(|fire| jiff::tz::Offset::UTC.to_datetime(fire));
    dates.take_while(|date| (date.year(), date.month()) == (2030, 9)).map(|date| date.day()).collect()
}

#[test]
fn each_dialect_numbers_the_week_its_own_way() {
    let cases: &[(&str, Dialect, &[i8])] = &[
        ("1", Quartz, &[1]),
        ("1", Spring, &[2]),
        ("1", Unix, &[2]),
        ("7", Quartz, &[7]),
        ("7", Spring, &[1]),
        ("7", Unix, &[1]),
        ("0", Spring, &[1]),
        ("0", Unix, &[1]),
        ("*/2", Quartz, &[1, 3, 5, 7]),
        ("*/2", Spring, &[1, 2, 4, 6]),
        ("*/2", Unix, &[1, 3, 5, 7]),
        ("MON/2", Quartz, &[2, 4, 6]),
        ("MON/2", Spring, &[1, 2, 4, 6]),
        ("FRI-MON", Quartz, &[1, 2, 6, 7]),
        ("SAT-SUN", Spring, &[1, 7]),
        ("SAT-SUN", Unix, &[1, 7]),
        ("5-7", Unix, &[1, 6, 7]),
        ("SUN-TUE", Spring, &[1, 2, 3]),
        ("SUN-TUE", Unix, &[1, 2, 3]),
        ("MON-3", Spring, &[2, 3, 4]),
    ];
    for &(field, dialect, expected) in cases {
        let text = format!("{}0 9 * * {field}", if dialect == Unix { "" } else { "0 " });
        let first_week: Vec<_> = days(&text, Some(dialect)).into_iter().filter(|&day| day <= 7).collect();
        assert_eq!(first_week, expected, "{text} in {dialect}");
    }
}

#[test]
fn two_restricted_day_fields() {
    assert_eq!(days("0 9 13,14 * FRI", None), [6, 13, 14, 20, 27]);
    assert_eq!(days("0 9 1-31 * FRI", None).len(), 30);
    assert_eq!(days("0 9 */2 * FRI", None), [13, 27]);
    assert_eq!(days("0 9 1-31/10 * FRI", None), [1, 6, 11, 13, 20, 21, 27]);
    assert_eq!(days("0 0 9 13,14 * FRI", Some(Spring)), [13]);
    assert_eq!(days("0 0 9 13,14 * +FRI", None), [13]);
    assert_eq!(days("0 0 9 L * MON", Some(Spring)), [30]);
}

#[test]
fn spring_has_its_own_marks() {
    assert_eq!(days("0 0 9 ? * 5L", Some(Spring)), [27]);
    assert_eq!(days("0 0 9 ? * 1#1,FRI#3,0L", Some(Spring)), [2, 20, 29]);
    assert_eq!(days("0 0 9 1W,L-3 * *", Some(Spring)), [2, 27]);
    assert_eq!(days("0 0 9 ? * ?", Some(Spring)).len(), 30);
}

#[test]
fn forms_beyond_quartz_mean_what_they_say() {
    for (text, same_as) in [
        ("0 0 9 ? * MON-FRI/2", "0 0 9 ? * 2,4,6"),
        ("0 0 9 ? * monday-Friday", "0 0 9 ? * 2-6"),
        ("0 0 9 ? * FridayL", "0 0 9 ? * 6L"),
        ("0 0 9 1 JAN/3 ?", "0 0 9 1 1,4,7,10 ?"),
        ("0 0 9 1 April,JULY ?", "0 0 9 1 4,7 ?"),
        ("0 0 9 * * MON", "0 0 9 ? * 2"),
        ("0 0 9 * * MON#2", "0 0 9 ? * 2#2"),
        ("0 0 9 23 * * 2031", "0 0 9 23 * ? 2031"),
        ("*/20 9 * * 1-5", "0 0,20,40 9 ? * MON-FRI"),
        ("0 */24 * * *", "0 0 0 * * ?"),
        (" 0\t0  9 * * ?\r\n", "0 0 9 * * ?"),
        ("@hourly", "0 0 * * * ?"),
        ("@DAILY", "0 0 0 * * ?"),
        ("@midnight", "0 0 0 * * ?"),
        ("@weekly", "0 0 0 ? * SUN"),
        ("@monthly", "0 0 0 1 * ?"),
        ("@yearly", "0 0 0 1 1 ?"),
        ("@annually", "0 0 0 1 1 ?"),
    ] {
        let first =
            |text| fires(&cron(text), Zone::utc(), instant("2030-01-01T00:00:00Z")).take(40).collect::<Vec<_>>();
        assert_eq!(first(text), first(same_as), "{text}");
    }
}

#[test]
fn a_dialect_refuses_what_it_lacks() {
    let cases: [(Dialect, &[&str]); 3] = [
        (Quartz, &["0 9 * * *", "0 0 9 1 * MON", "0 0 9 ? * 0", "0 0 9 * * MON#1,FRI#3", "0 0 9 13 * +FRI"]),
        (
            Spring,
            &[
                "0 9 * * *",
                "0 0 9 * * ? 2030",
                "0 0 22-4 * * *",
                "0 0 9 5C * ?",
                "0 0 9 L-2W * ?",
                "0 0 9 ? * L",
                "/5 * * * * *",
            ],
        ),
        (Unix, &["0 0 9 * * *", "0 9 * * ?", "0 9 L * *", "0 9 * * 5#2", "0 22-4 * * *", "0 9 * * 8"]),
    ];
    for (dialect, texts) in cases {
        for text in texts {
            assert!(Cron::parse_in(text, Some(dialect)).is_err(), "{text} in {dialect}");
        }
    }
}

#[test]
fn a_dash_is_disabled_in_every_dialect() {
    for dialect in [None, Some(Quartz), Some(Spring), Some(Unix)] {
        let disabled = Cron::parse_in("-", dialect).expect("valid");
        assert!(disabled.is_disabled() && !disabled.matches_second(0, Zone::utc()));
        assert_eq!((disabled.next_after_second(0, Zone::utc()), disabled.dialect()), (None, dialect));
    }
    assert!(!cron("0 0 0 30 2 ?").is_disabled());
}
