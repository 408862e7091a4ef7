//! The next fire is later, matches and skips nothing: random expressions against the brute-force model.

use fastrand::Rng;
use jiff::civil::date;
use jiff::{Timestamp, ToSpan};
use scheduler_cron::{Cron, Zone};

use crate::model::{Model, reading};
use crate::{cron, fires, instant, pick, second, zone};

const HOUR: i64 = 3600;
const DAY: i64 = 24 * HOUR;

/// Changes of an hour, of half an hour and of two hours, at midnight, by a whole day, and past the table of periods.
const CHANGES: [(&str, &str); 9] = [
    ("America/New_York", "2030-01-01T00:00:00Z"),
    ("America/New_York", "1965-01-01T00:00:00Z"),
    ("Europe/Berlin", "2105-06-01T00:00:00Z"),
    ("America/Santiago", "2024-01-01T00:00:00Z"),
    ("America/Havana", "2024-01-01T00:00:00Z"),
    ("Australia/Lord_Howe", "2030-01-01T00:00:00Z"),
    ("Antarctica/Troll", "2030-01-01T00:00:00Z"),
    ("Pacific/Apia", "2011-12-01T00:00:00Z"),
    ("Pacific/Kwajalein", "1969-01-01T00:00:00Z"),
];

fn clock_change(random: &mut Rng) -> (Zone, i64) {
    let (name, from) = pick(random, &CHANGES);
    let changes: Vec<_> = zone(name).time_zone().following(instant(from)).take(3).collect();
    (zone(name), changes[random.usize(..changes.len())].timestamp().as_second())
}

/// From many starting points, the next fire is the first expected one after it.
fn assert_fires(random: &mut Rng, cron: &Cron, zone: Zone, (start, end): (i64, i64), expected: &[i64]) {
    let near_fires = expected.iter().flat_map(|&fire| [fire - 1, fire]);
    for after in near_fires.chain([start]).chain((0..200).map(|_| random.i64(start..end))) {
        let next = expected.get(expected.partition_point(|&fire| fire <= after)).copied();
        assert_eq!(
            cron.next_after_second(after, zone).filter(|&fire| fire <= end),
            next,
            "{cron} in {zone} after {after}"
        );
    }
}

#[test]
fn days_agree_with_the_model() {
    let mut random = Rng::with_seed(1);
    for _ in 0..400 {
        let model = Model::with_any_days(&mut random);
        let (cron, zone) = (cron(&model.text), zone(pick(&mut random, &["UTC", "Europe/Berlin", "-11:00"])));
        let first = date(pick(&mut random, &[1968, 1999, 2027, 2098, 2399]), random.i8(1..=12), random.i8(1..=28));
        let expected: Vec<_> = first.series(1.day()).take(1100).filter(|&day| model.matches_date(day)).collect();
        let after = zone.resolve(first.into()).expect("in range") - 1.second();
        let days = fires(&cron, zone, after).map(|fire| zone.time_zone().to_datetime(fire).date());
        assert_eq!(days.take_while(|&day| day < first + 1100.days()).collect::<Vec<_>>(), expected, "{cron} in {zone}");
    }
}

#[test]
fn times_agree_with_the_model_across_clock_changes() {
    let mut random = Rng::with_seed(2);
    for round in 0..420 {
        let (zone, change) = clock_change(&mut random);
        let (tick, reach) = if round % 20 == 0 { (1, 3 * HOUR) } else { (60, 26 * HOUR) };
        let day = reading(zone.time_zone(), change - random.i64(0..2)).date();
        let model = Model::with_any_times(&mut random, day, tick == 60);
        if !model.text.ends_with('?') && !(1970..2100).contains(&day.year()) {
            continue;
        }
        let window = (change - reach, change + reach);
        let expected = model.fires(zone.time_zone(), window.0, window.1, tick);
        assert_fires(&mut random, &cron(&model.text), zone, window, &expected);
    }
}

#[test]
fn a_distant_start_finds_the_same_fire_as_a_near_one() {
    let mut random = Rng::with_seed(3);
    for _ in 0..2000 {
        let (zone, change) = clock_change(&mut random);
        let day = reading(zone.time_zone(), change - random.i64(0..2)).date();
        let model = Model::with_any_times(&mut random, day, false);
        if !model.text.ends_with('?') && (1970..2100).contains(&day.year()) {
            let next = |after| cron(&model.text).next_after_second(after, zone);
            assert_eq!(next(change - random.i64(3 * DAY..4000 * DAY)), next(change - 2 * DAY), "{}", model.text);
        }
    }
}

#[test]
fn matching_and_mismatching_seconds_agree_with_the_model() {
    let mut random = Rng::with_seed(4);
    for _ in 0..600 {
        let (zone, change) = clock_change(&mut random);
        let day = reading(zone.time_zone(), change).date().clamp(date(1970, 1, 1), date(2099, 1, 1));
        let model = Model::with_any_times(&mut random, day, false);
        let (cron, from) = (cron(&model.text), change + random.i64(-HOUR..HOUR));
        let matches = |second: i64| model.matches(reading(zone.time_zone(), second));
        // Starting on a fire makes sure that there is a stretch to skip.
        for from in [from].into_iter().chain(cron.next_after_second(from, zone)) {
            assert_eq!(cron.matches_second(from, zone), matches(from), "{cron} in {zone} at {from}");
            let within = from..from + 2 * HOUR;
            let found = cron.next_non_matching_second(from, zone).filter(|found| within.contains(found));
            assert_eq!(found, within.clone().find(|&second| !matches(second)), "{cron} in {zone} from {from}");
        }
    }
}

#[test]
fn without_a_year_a_schedule_outlives_2099() {
    let next = |text, after| cron(text).next_after(instant(after), zone("America/New_York"));
    assert_eq!(next("0 0 0 29 2 ?", "2096-03-01T00:00:00Z"), Some(instant("2104-02-29T05:00:00Z")));
    assert_eq!(next("0 0 0 ? 2 MON#5", "2072-03-01T00:00:00Z"), Some(instant("2112-02-29T05:00:00Z")));
    assert_eq!(next("0 0 0 29 2 ? 2000/1", "2096-03-01T00:00:00Z"), None);
    assert_eq!(next("0 0 0 1 1 ? 2099", "1800-01-01T00:00:00Z"), Some(instant("2099-01-01T05:00:00Z")));
}

#[test]
fn a_fraction_of_a_second_is_rounded_down_on_both_sides_of_1970() {
    let next = |after| cron("* * * * * ?").next_after(instant(after), Zone::utc());
    assert_eq!(next("1969-12-31T23:59:58.5Z"), Some(instant("1969-12-31T23:59:59Z")));
    assert_eq!(next("2030-01-01T00:00:00.999Z"), Some(instant("2030-01-01T00:00:01Z")));
}

#[test]
fn the_ends_of_time_give_an_answer() {
    let every_second = cron("* * * * * ?");
    for zone in [Zone::utc(), zone("America/New_York"), zone("+18:00"), zone("-18:00")] {
        assert_eq!(every_second.next_after(Timestamp::MAX, zone), None);
        assert_eq!(every_second.next_after_second(i64::MAX, zone), None);
        assert_eq!(every_second.next_after_second(i64::MIN, zone), Some(second("0001-01-01T00:00:00Z")));
        assert_eq!(cron("0 0 0 30 2 ?").next_after(Timestamp::MIN, zone), None);
        assert_eq!(cron("0 0 0 5C * ?").next_after_second_with(i64::MIN, zone, &|_| false), None);
        assert!(!every_second.matches_second(i64::MIN, zone));
        assert_eq!(every_second.next_non_matching_second(i64::MAX, zone), Some(i64::MAX));
    }
}
