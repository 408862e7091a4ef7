use scheduler_runtime::model::{Calendar, Day, MisfireInstruction, Schedule, Trigger};
use scheduler_runtime::rules::timetable::Timetable;

use crate::support::*;

#[test]
fn a_catch_up_keeps_its_slot_and_the_rest_are_missed() {
    let trigger = cron("0 0 * * * ?");
    let timetable = plain(&trigger);
    let late = timetable.begin(at("2030-01-01T00:30"), THRESHOLD);
    assert_eq!(timetable.misfire(&late, at("2030-01-01T01:01"), THRESHOLD), (late, None));

    let (catch_up, missed) = timetable.misfire(&late, at("2030-01-01T04:30"), THRESHOLD);
    assert_eq!(
        (catch_up.next, missed),
        (Some(at("2030-01-01T01:00")), slots("2030-01-01T02:00", "2030-01-01T04:00", 3))
    );
    assert_begins(timetable.fires(catch_up), &["2030-01-01T04:30", "2030-01-01T05:00"]);

    let (again, missed) = timetable.misfire(&catch_up, at("2030-01-01T06:00"), THRESHOLD);
    assert_eq!((again.next, missed), (catch_up.next, slots("2030-01-01T05:00", "2030-01-01T06:00", 2)));
    assert_eq!(timetable.advance(&again).previous, catch_up.next);
}

#[test]
fn the_triggers_own_threshold_wins() {
    let trigger = rate(HOUR).misfire_threshold(10 * MINUTE);
    let timetable = plain(&trigger);
    let progress = timetable.begin(at("2030-01-01T00:00"), THRESHOLD);
    assert_eq!(timetable.misfire(&progress, at("2030-01-01T00:10"), THRESHOLD).1, None);
    assert_eq!(
        timetable.misfire(&progress, at("2030-01-01T00:11"), HOUR).1,
        slots("2030-01-01T00:00", "2030-01-01T00:00", 1)
    );
}

#[test]
fn a_catch_up_waits_for_the_calendar_and_does_not_swallow_the_slot_it_meets() {
    let (trigger, calendar) = (cron("0 0 0 * * ?"), weekends());
    let timetable = under(&trigger, &calendar);
    let friday = timetable.begin(at("2030-01-03T12:00"), THRESHOLD);
    let (catch_up, missed) = timetable.misfire(&friday, at("2030-01-05T12:00"), THRESHOLD);
    assert_eq!((catch_up.next, catch_up.due, missed), (friday.next, Some(at("2030-01-07T00:00")), None));
    assert_eq!(timetable.advance(&catch_up).next, Some(at("2030-01-07T00:00")));
}

#[test]
fn a_catch_up_that_no_time_is_left_for_is_missed() {
    let trigger = cron("0 0 0 * * ?");
    let late = plain(&trigger).begin(at("2030-01-03T12:00"), THRESHOLD);
    let (progress, missed) =
        under(&trigger, &Calendar::weekly(Day::ALL)).misfire(&late, at("2030-01-05T12:00"), THRESHOLD);
    assert_eq!((progress.next, missed), (None, slots("2030-01-04T00:00", "2030-01-04T00:00", 1)));
}

#[test]
fn a_fixed_delay_fires_now_or_goes_on_one_delay_later() {
    let trigger = Trigger::new("test", Schedule::FixedDelay(HOUR));
    let timetable = plain(&trigger);
    let (late, now) = (timetable.begin(at("2030-01-01T00:00"), THRESHOLD), at("2030-01-01T05:20"));
    let (catch_up, missed) = timetable.misfire(&late, now, THRESHOLD);
    assert_eq!((catch_up.next, catch_up.due, missed), (late.next, Some(now), None));
    let (resumed, skipped) = timetable.skip_through(&late, now);
    assert_eq!((resumed.next, skipped), (Some(now + HOUR), slots("2030-01-01T00:00", "2030-01-01T00:00", 1)));
}

#[test]
fn jitter_is_not_lateness() {
    let trigger = rate(MINUTE).jitter(24 * HOUR);
    let timetable = plain(&trigger);
    assert!(timetable.jitter() > 10 * MINUTE);
    let first = timetable.begin(at("2030-01-01T00:00"), THRESHOLD);
    let due = first.due.unwrap();
    assert_eq!(timetable.misfire(&first, due + THRESHOLD, THRESHOLD), (first, None));
    assert_eq!(
        timetable.misfire(&first, due + 2 * MINUTE, THRESHOLD).1,
        slots("2030-01-01T00:00", "2030-01-01T00:02", 3)
    );
}

#[test]
fn long_outages_are_counted_exactly() {
    let count = |trigger: Trigger, calendar: Option<Calendar>, until: &str| {
        let trigger = trigger.misfire_instruction(MisfireInstruction::DoNothing);
        let timetable = Timetable::new(&trigger, zone("Europe/Berlin"), calendar.as_ref()).unwrap();
        let late = timetable.begin(at("2030-01-01T00:00+01:00"), THRESHOLD);
        timetable.misfire(&late, at(until) - MILLISECOND, THRESHOLD).1.unwrap().count
    };
    let year = "2031-01-01T00:00+01:00";
    assert_eq!(count(rate(MILLISECOND), None, "2030-01-03T00:00+01:00"), 172_800_000);
    assert_eq!(count(rate(MILLISECOND), Some(weekends()), year), 261 * 86_400_000);
    assert_eq!(count(rate(MILLISECOND), Some(cron_calendar("0/2 * * * * ?")), year), 365 * 43_200_000);
    assert_eq!(count(cron("* * * * * ?"), None, year), 365 * 86_400);
    assert_eq!(count(cron("0/2 * * * * ?"), None, year), 365 * 43_200);
    // The skipped hour gives one fire, and the repeated one fires once.
    assert_eq!(count(cron("* * 2 * * ?"), None, year), 364 * 3600 + 1);
}

#[test]
fn missed_slots_stay_missed_when_the_clock_steps_back() {
    let trigger = cron("0 0 * * * ?");
    let timetable = plain(&trigger);
    let late = timetable.begin(at("2030-01-01T00:30"), THRESHOLD);
    let (catch_up, _) = timetable.misfire(&late, at("2030-01-01T04:30"), THRESHOLD);
    let (resumed, skipped) = timetable.skip_through(&catch_up, at("2030-01-01T02:30"));
    assert_eq!(
        (resumed.next, skipped),
        (Some(at("2030-01-01T05:00")), slots("2030-01-01T01:00", "2030-01-01T01:00", 1))
    );
}
