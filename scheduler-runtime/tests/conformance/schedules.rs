use std::time::Duration;

use jiff::civil::{date, time};
use scheduler_runtime::model::stored::Progress;
use scheduler_runtime::model::{At, Condition, DailyTimeInterval, Day, MisfireInstruction, Schedule, Trigger, Unit};
use scheduler_runtime::rules::timetable::{Timetable, describe};

use crate::support::*;

fn stored_at(trigger: &Trigger, now: &str) -> std::vec::IntoIter<scheduler_runtime::model::Moment> {
    let timetable = plain(trigger);
    timetable.fires(timetable.begin(at(now), THRESHOLD)).take(10).collect::<Vec<_>>().into_iter()
}

#[test]
fn progress_stays_small() {
    assert_eq!(size_of::<Progress>(), 40);
}

#[test]
fn an_interval_first_fires_when_stored_plus_its_delay() {
    assert_begins(stored_at(&rate(HOUR), "2030-01-01T09:10"), &["2030-01-01T09:10", "2030-01-01T10:10"]);
    assert_begins(
        stored_at(&rate(HOUR).initial_delay(MINUTE), "2030-01-01T09:10"),
        &["2030-01-01T09:11", "2030-01-01T10:11"],
    );
}

#[test]
fn a_cron_trigger_owes_nothing_from_before_it_was_stored() {
    for instruction in [MisfireInstruction::SmartPolicy, MisfireInstruction::IgnoreMisfires] {
        let trigger = cron("0 0 9 * * ?").misfire_instruction(instruction);
        assert_begins(stored_at(&trigger, "2030-01-01T09:00:00.001"), &["2030-01-02T09:00"]);
    }
}

#[test]
fn a_past_start_sets_the_phase_and_uses_up_the_count() {
    let start = at("2030-01-01T00:30");
    let hourly = DailyTimeInterval::new(1, Unit::Hour).between(time(0, 30, 0, 0), time(23, 30, 0, 0));
    for schedule in [
        Schedule::FixedRate(HOUR),
        Schedule::FixedDelay(HOUR),
        Schedule::calendar_interval(1, Unit::Hour),
        hourly.into(),
    ] {
        let trigger = Trigger::new("test", schedule).start_time(start).repeat_count(4);
        assert_all(stored_at(&trigger, "2030-01-01T03:00"), &["2030-01-01T03:30", "2030-01-01T04:30"]);
        assert_begins(stored_at(&trigger, "2030-01-01T03:31"), &["2030-01-01T03:30"]);
        assert_all(stored_at(&trigger, "2030-01-01T05:00"), &[]);
        let owing = trigger.misfire_instruction(MisfireInstruction::FireOnceNow);
        assert_begins(stored_at(&owing, "2030-01-01T03:00"), &["2030-01-01T00:30"]);
    }
}

#[test]
fn a_single_fire_in_the_past_is_owed() {
    let past = at("2020-01-01T00:00");
    for trigger in [Trigger::new("test", Schedule::at(past)), rate(HOUR).start_time(past).repeat_count(0)] {
        assert_all(stored_at(&trigger, "2030-01-01T00:00"), &["2020-01-01T00:00"]);
    }
}

#[test]
fn triggers_that_time_does_not_fire_have_no_slots() {
    for schedule in
        [Schedule::At(At::Startup), Schedule::after(["a"], Condition::Success), Schedule::cron("-").unwrap()]
    {
        assert_all(stored_at(&Trigger::new("test", schedule), "2030-01-01T00:00"), &[]);
    }
}

#[test]
fn a_fixed_delay_counts_from_the_end_of_the_run() {
    let trigger = Trigger::new("test", Schedule::FixedDelay(HOUR)).repeat_count(1);
    let timetable = plain(&trigger);
    let running = timetable.advance(&timetable.begin(at("2030-01-01T09:00"), THRESHOLD));
    assert_eq!(running.next, None);
    let second = timetable.after_run(&running, at("2030-01-01T09:20"));
    assert_all(timetable.fires(second), &["2030-01-01T10:20"]);
    let clock_stepped_back = timetable.after_run(&running, at("2030-01-01T05:00"));
    assert!(clock_stepped_back.next > running.previous);
}

#[test]
fn a_start_that_a_gap_skips_keeps_its_time_of_day() {
    let trigger =
        Trigger::new("test", Schedule::calendar_interval(1, Unit::Day)).start_time(date(2030, 3, 31).at(2, 30, 0, 0));
    let timetable = Timetable::new(&trigger, zone("Europe/Berlin"), None).unwrap();
    assert_begins(timetable.upcoming(at("2030-03-01T00:00")), &["2030-03-31T03:00+02:00", "2030-04-01T02:30+02:00"]);
}

#[test]
fn jitter_moves_the_due_time_by_an_amount_that_the_key_fixes() {
    let offset = |key: &str| {
        let trigger = Trigger::new(key, Schedule::cron("0 0 9 * * ?").unwrap()).jitter(HOUR);
        let timetable = plain(&trigger);
        let first = timetable.begin(at("2030-01-01T00:00"), THRESHOLD);
        let second = timetable.advance(&first);
        assert_eq!((first.next, second.next), (Some(at("2030-01-01T09:00")), Some(at("2030-01-02T09:00"))));
        assert_eq!(second.due, first.due.map(|due| due + 24 * HOUR));
        first.due.unwrap().since(first.next.unwrap())
    };
    let quarters: Vec<_> = (0..400).map(|tenant| offset(&format!("tenant/{tenant}")).as_secs() / 900).collect();
    assert!(quarters.iter().all(|quarter| *quarter < 4));
    assert!((0..4).all(|quarter| quarters.iter().filter(|it| **it == quarter).count() > 60));
    let hash = xxhash_rust::xxh3::xxh3_64(b"reports/daily");
    assert_eq!(offset("reports/daily"), Duration::from_millis(hash % 3_600_000));
}

#[test]
fn upcoming_fires_are_strictly_later() {
    assert_begins(plain(&rate(HOUR)).upcoming(at("2030-01-01T09:00")), &["2030-01-01T10:00"]);
    assert_begins(plain(&cron("0 0 9 * * ?")).upcoming(at("2030-01-01T09:00")), &["2030-01-02T09:00"]);
    assert_all(
        plain(&Trigger::new("test", Schedule::at(at("2030-01-01T09:00")))).upcoming(at("2030-01-01T09:00")),
        &[],
    );
}

#[cfg(feature = "cron")]
#[test]
fn a_schedule_of_the_cron_crate_is_a_schedule() {
    let from = |text: &str| Trigger::new("test", text.parse::<::cron::Schedule>().unwrap());
    let after = at("2030-01-01T00:00");
    assert_begins(plain(&from("0 30 9 13 * Fri")).upcoming(after), &["2030-09-13T09:30", "2030-12-13T09:30"]);
    assert_all(plain(&from("0 0 0 1 6 * 2031")).upcoming(after), &["2031-06-01T00:00"]);
}

#[test]
fn every_kind_describes_itself() {
    let of = |schedule: Schedule| describe(&Trigger::new("test", schedule));
    let office = DailyTimeInterval::new(15, Unit::Minute).between(time(9, 0, 0, 0), time(17, 0, 0, 0));
    assert_eq!(
        of(office.clone().on([Day::Sun, Day::Tue]).into()),
        "Every 15 minutes from 09:00:00 to 17:00:00, on Tuesday and Sunday"
    );
    assert!(of(office.on(Day::ALL[..5].to_vec()).into()).ends_with(", Monday to Friday"));
    assert_eq!(of(Schedule::FixedDelay(MINUTE)), "1m after each run ends");
    assert_eq!(of(Schedule::calendar_interval(1, Unit::Month)), "Every month");
    assert_eq!(of(Schedule::after(["a", "b", "c"], Condition::Failure)), "After a, b and c have each failed");
    assert_eq!(
        describe(&rate(HOUR).repeat_count(2).calendar("holidays").jitter(MINUTE)),
        "Every 1h, 3 times, except when the calendar holidays excludes it, up to 1m late"
    );
}
