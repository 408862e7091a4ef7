use std::time::Duration;

use jiff::civil::{date, time};
use scheduler_runtime::model::{Calendar, Condition, Day, Exclusion, Schedule, Trigger};
use scheduler_runtime::rules::timetable::Timetable;

use crate::support::*;

#[test]
fn a_fast_rate_jumps_over_what_is_excluded() {
    for calendar in [weekends(), cron_calendar("* * * ? * SAT,SUN")] {
        let fires = ["2030-01-04T23:59:59.999", "2030-01-07T00:00:00", "2030-01-07T00:00:00.001"];
        assert_begins(under(&rate(MILLISECOND), &calendar).upcoming(at("2030-01-04T23:59:59.998")), &fires);
    }
}

#[test]
fn a_calendar_that_excludes_every_slot_ends_the_trigger() {
    let weekdays = Calendar::weekly(Day::ALL[..5].to_vec());
    let cases = [
        (rate(MILLISECOND), Calendar::weekly(Day::ALL)),
        (rate(MILLISECOND), weekdays.base(weekends())),
        (rate(MILLISECOND), Calendar::monthly(1..=31)),
        (rate(MILLISECOND), cron_calendar("* * * * * ?")),
        (rate(Duration::from_millis(1001)), cron_calendar("0/2 * * * * ?").base(cron_calendar("1/2 * * * * ?"))),
        (rate(2000 * MILLISECOND), cron_calendar("0/2 * * * * ?")),
        (cron("0 0 3 * * ?"), Calendar::daily(time(1, 0, 0, 0), time(5, 0, 0, 0))),
        (cron("0 0 3 5C * ?"), Calendar::weekly(Day::ALL)),
    ];
    for (trigger, calendar) in cases {
        let timetable = Timetable::new(&trigger, zone("Europe/Berlin"), Some(&calendar)).unwrap();
        assert_eq!(timetable.begin(at("2030-01-01T00:00"), THRESHOLD).next, None, "{calendar:?}");
    }
}

#[test]
fn a_distant_fire_is_found() {
    let now = at("2030-01-01T00:00");
    assert_begins(
        under(&rate(MILLISECOND), &cron_calendar("* * * * * ? 2030-2098")).upcoming(now),
        &["2099-01-01T00:00"],
    );

    let all_but_leap_day =
        (1..=12).flat_map(|month| (1..=31).map(move |day| (month, day))).filter(|day| *day != (2, 29));
    let leap_monday = Calendar::annual(all_but_leap_day).base(Calendar::weekly(Day::ALL[1..].to_vec()));
    assert_begins(
        under(&cron("0 0 0 * * ?"), &leap_monday).upcoming(now),
        &["2044-02-29T00:00", "2072-02-29T00:00", "2112-02-29T00:00"],
    );

    let dates = date(2030, 1, 1).series(jiff::Span::new().days(1)).take_while(|date| date.year() < 2150);
    assert_begins(under(&rate(HOUR), &Calendar::holidays(dates)).upcoming(now), &["2150-01-01T00:00"]);

    let drifting = rate(7 * 24 * HOUR + 10_000 * MILLISECOND).start_time(at("2030-01-06T00:00"));
    assert_eq!(under(&drifting, &weekends()).upcoming(now).next(), Some(at("2030-01-07T00:00") + 8640 * 7 * 24 * HOUR));
}

#[test]
fn a_day_marked_c_moves_to_one_that_the_calendar_includes() {
    let calendar = Calendar::holidays([date(2030, 1, 7)]).base(weekends());
    let fires = ["2030-01-08T09:00", "2030-02-05T09:00"];
    assert_begins(under(&cron("0 0 9 5C * ?"), &calendar).upcoming(at("2030-01-01T00:00")), &fires);
    assert_begins(under(&cron("0 0 9 5C * ?"), &calendar).upcoming(at("2030-01-06T00:00")), &fires);
    assert_begins(
        under(&cron("0 0 9 ? * 2C"), &calendar).upcoming(at("2030-01-01T00:00")),
        &["2030-01-08T09:00", "2030-01-14T09:00"],
    );
}

#[test]
fn a_day_marked_c_is_judged_at_the_time_of_the_fire() {
    // Saturday begins in New York five hours into the UTC day, and Monday too.
    let calendar = weekends().zone(zone("America/New_York"));
    assert_begins(under(&cron("0 0 9 5C * ?"), &calendar).upcoming(at("2030-01-01T00:00")), &["2030-01-07T09:00"]);
    assert_begins(under(&cron("0 0 3 6C * ?"), &calendar).upcoming(at("2030-01-01T00:00")), &["2030-01-08T03:00"]);
}

#[test]
fn a_daily_range_may_cross_midnight() {
    let (from, to) = (time(22, 0, 0, 0), time(6, 0, 0, 0));
    let (trigger, now) = (cron("0 0 0/6 * * ?"), at("2030-01-01T00:00"));
    let nights = Calendar::daily(from, to);
    assert_begins(
        under(&trigger, &nights).upcoming(now),
        &["2030-01-01T12:00", "2030-01-01T18:00", "2030-01-02T12:00"],
    );
    let days = Exclusion::Daily { from, to, invert: true }.into();
    assert_begins(under(&trigger, &days).upcoming(now), &["2030-01-01T06:00", "2030-01-02T00:00", "2030-01-02T06:00"]);
}

#[test]
fn the_link_that_excludes_a_time_is_named() {
    let calendar = Calendar::holidays([date(2030, 1, 7)]).base(weekends());
    let trigger = Trigger::new("test", Schedule::after(["a"], Condition::Success))
        .start_time(at("2030-01-03T00:00"))
        .end_time(at("2030-01-10T00:00"));
    let timetable = under(&trigger, &calendar);
    assert_eq!(timetable.excluded_by(at("2030-01-06T12:00")), Some(&weekends()));
    assert_eq!(timetable.excluded_by(at("2030-01-07T12:00")), Some(&calendar));
    let admitted: Vec<_> = (1..=11).filter(|day| timetable.admits(at(&format!("2030-01-{day:02}T12:00")))).collect();
    assert_eq!(admitted, [3, 4, 8, 9]);
}
