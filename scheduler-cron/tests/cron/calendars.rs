//! Days marked `C`, and expressions that serve as calendars.

use fastrand::Rng;
use jiff::civil::{Date, Weekday, date};
use jiff::{Timestamp, ToSpan};
use scheduler_cron::Zone;

use crate::model::reading;
use crate::{cron, second, zone};

fn days(text: &str, after: &str, count: usize, includes: &dyn Fn(Date) -> bool) -> Vec<Date> {
    let (cron, zone) = (cron(text), zone("Asia/Tokyo"));
    let next = |after: &i64| cron.next_after_second_with(*after, zone, includes);
    let fires = std::iter::successors(next(&second(after)), next);
    fires.take(count).map(|fire| reading(zone.time_zone(), fire).date()).collect()
}

fn is_working_day(day: Date) -> bool {
    !matches!(day.weekday(), Weekday::Saturday | Weekday::Sunday)
}

#[test]
fn a_marked_day_moves_to_the_next_included_one() {
    let fires = days("0 0 8 5C * ?", "2030-01-01T00:00:00Z", 2, &is_working_day);
    assert_eq!(fires, [date(2030, 1, 7), date(2030, 2, 5)]);
    let fires = days("0 0 8 ? * 2C", "2030-01-01T00:00:00Z", 2, &|day| day != date(2030, 1, 7));
    assert_eq!(fires, [date(2030, 1, 8), date(2030, 1, 14)]);
}

#[test]
fn a_marked_day_may_move_out_of_its_month_and_year_and_is_still_owed_there() {
    for after in ["2033-12-01T00:00:00Z", "2034-01-01T05:00:00Z", "2034-01-01T22:59:59Z"] {
        assert_eq!(days("0 0 8 31C 12 ? 2033", after, 5, &is_working_day), [date(2034, 1, 2)], "{after}");
    }
}

#[test]
fn unmarked_days_stay_where_they_are() {
    assert_eq!(days("0 0 8 5 * ?", "2030-01-01T00:00:00Z", 1, &|_| false), [date(2030, 1, 5)]);
    let fires = days("0 0 8 5C,12 * ?", "2030-01-01T00:00:00Z", 2, &is_working_day);
    assert_eq!(fires, [date(2030, 1, 7), date(2030, 1, 12)]);
}

#[test]
fn a_calendar_that_includes_nothing_ends_the_search() {
    assert_eq!(days("0 0 8 ? * MONC", "2030-01-01T00:00:00Z", 1, &|_| false), []);
}

#[test]
fn without_a_calendar_a_marked_day_is_itself() {
    assert!(cron("0 0 8 5C * ?").uses_calendar() && !cron("0 0 8 5W * ?").uses_calendar());
    let next = cron("0 0 8 5C * ?").next_after_second(second("2030-01-01T00:00:00Z"), Zone::utc());
    assert_eq!(next, Some(second("2030-01-05T08:00:00Z")));
}

#[test]
fn marked_days_agree_with_a_walk_through_random_calendars() {
    let mut random = Rng::with_seed(5);
    let first = date(2030, 1, 1);
    for _ in 0..100 {
        let (marked, rarity) = (random.i8(1..=31), random.u8(2..40));
        let included: Vec<_> = first.series(1.day()).take(900).filter(|_| random.u8(..rarity) == 0).collect();
        let mut owed = false;
        let expected = first.series(1.day()).take(900).filter(|day| {
            owed |= day.day() == marked;
            included.contains(day) && std::mem::take(&mut owed)
        });
        let expected: Vec<_> = expected.collect();
        let includes = |day| day < first || included.contains(&day);
        let text = format!("0 0 8 {marked}C * ?");
        assert_eq!(days(&text, "2029-12-31T15:00:00Z", 100, &includes), expected, "{text}");
    }
}

#[test]
fn long_matching_stretches_are_skipped_whole() {
    let zone = zone("Europe/Berlin");
    let end = |text, from| {
        let end = cron(text).next_non_matching_second(second(from), zone)?;
        Some(Timestamp::from_second(end).expect("in range").to_string())
    };
    assert_eq!(end("* * * * * ?", "2030-01-01T00:00:00Z"), None);
    assert_eq!(end("* * * * * ?", "2030-03-31T00:00:00Z"), None);
    assert_eq!(end("* * * * * ? 2030-2090", "2030-01-01T00:00:00Z").as_deref(), Some("2090-12-31T23:00:00Z"));
    assert_eq!(end("* * * * 1-6 ?", "2030-01-01T00:00:00Z").as_deref(), Some("2030-06-30T22:00:00Z"));
    assert_eq!(end("* * 18-7 * * ?", "2030-01-01T20:00:00Z").as_deref(), Some("2030-01-02T07:00:00Z"));
    assert_eq!(end("* * 18-7 ? * TUE", "2030-01-01T20:00:00Z").as_deref(), Some("2030-01-01T23:00:00Z"));
    // The only excluded hour is skipped on 31 March.
    assert_eq!(end("* * 3-1 * * ?", "2030-03-30T12:00:00Z").as_deref(), Some("2030-04-01T00:00:00Z"));
}
