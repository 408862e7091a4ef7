use jiff::civil::date;
use scheduler_runtime::model::stored::Progress;
use scheduler_runtime::model::{Schedule, Trigger, Unit, Zone};
use scheduler_runtime::rules::timetable::{Timetable, same_timing};

use crate::support::*;

/// The progress of a trigger stored at the start of 2030, after it has fired `times`.
fn fired(trigger: &Trigger, times: usize) -> Progress {
    let timetable = plain(trigger);
    (0..times).fold(timetable.begin(at("2030-01-01T00:00"), THRESHOLD), |progress, _| timetable.advance(&progress))
}

fn edited(
    old: &Trigger,
    times: usize,
    new: &Trigger,
    now: &str,
) -> impl Iterator<Item = scheduler_runtime::model::Moment> {
    let timetable = Timetable::new(new, new.zone.unwrap_or(Zone::utc()), None).unwrap();
    let progress = timetable.rescheduled(old, Zone::utc(), &fired(old, times), at(now));
    timetable.fires(progress).take(10).collect::<Vec<_>>().into_iter()
}

#[test]
fn only_timing_moves_the_next_fire() {
    let trigger = rate(HOUR);
    assert!(same_timing(&trigger, &rate(HOUR).priority(9).description("new").data("a", 1).misfire_threshold(HOUR)));
    let later = at("2040-01-01T00:00");
    let changes = [
        rate(MINUTE),
        rate(HOUR).start_time(later),
        rate(HOUR).end_time(later),
        rate(HOUR).initial_delay(HOUR),
        rate(HOUR).repeat_count(1),
        rate(HOUR).calendar("holidays"),
        rate(HOUR).jitter(HOUR),
    ];
    assert!(changes.iter().all(|changed| !same_timing(&trigger, changed)));
}

#[test]
fn a_new_interval_counts_afresh_from_now() {
    let (old, now) = (rate(HOUR), "2030-01-31T00:10");
    assert_all(edited(&old, 1, &rate(MINUTE).repeat_count(1), now), &["2030-01-31T00:11", "2030-01-31T00:12"]);
    assert_begins(edited(&old, 1, &rate(MINUTE).initial_delay(HOUR), now), &["2030-01-31T01:10"]);
    let monthly = Trigger::new("test", Schedule::calendar_interval(1, Unit::Month)).repeat_count(1);
    assert_all(edited(&old, 1, &monthly, now), &["2030-02-28T00:10", "2030-03-31T00:10"]);
}

#[test]
fn nothing_fires_because_it_changed() {
    let (old, now) = (rate(HOUR), "2030-01-01T09:00");
    assert_begins(edited(&old, 1, &cron("0 0 9 * * ?"), now), &["2030-01-02T09:00"]);
    assert_all(edited(&old, 1, &Trigger::new("test", Schedule::at(at("2030-01-01T08:59:59"))), now), &[]);
}

#[test]
fn phase_and_count_survive_other_changes() {
    let old = rate(HOUR).repeat_count(2);
    let longer = rate(HOUR).repeat_count(3);
    assert_all(edited(&old, 2, &longer, "2030-01-01T01:10"), &["2030-01-01T02:00", "2030-01-01T03:00"]);
    assert_all(edited(&old, 3, &longer, "2030-01-01T02:10"), &["2030-01-01T03:00"]);
    assert_all(edited(&old, 3, &old.clone().jitter(MINUTE), "2030-01-01T02:10"), &[]);
}

#[test]
fn no_slot_comes_again_after_the_clock_has_stepped_back() {
    let old = cron("0 0 * * * ?");
    assert_begins(edited(&old, 4, &cron("0 0/30 * * * ?"), "2030-01-01T00:10"), &["2030-01-01T03:30"]);
    assert_begins(edited(&old, 4, &old.clone().calendar("none"), "2030-01-01T00:10"), &["2030-01-01T04:00"]);
}

#[test]
fn a_wall_clock_start_moves_with_the_zone_but_a_single_fire_is_not_repeated() {
    let (nine, new_york) = (date(2030, 1, 1).at(9, 0, 0, 0), zone("America/New_York"));
    let daily = Trigger::new("test", Schedule::calendar_interval(1, Unit::Day)).start_time(nine);
    assert_begins(edited(&daily, 1, &daily.clone().zone(new_york), "2030-01-02T00:00"), &["2030-01-02T14:00"]);

    let once = Trigger::new("test", Schedule::at(nine));
    let moved = once.clone().zone(new_york);
    assert_all(edited(&once, 0, &moved, "2030-01-01T08:00"), &["2030-01-01T14:00"]);
    assert_all(edited(&once, 0, &moved, "2030-01-01T10:00"), &[]);
    assert_all(edited(&once, 1, &moved, "2030-01-01T10:00"), &[]);
}

#[test]
fn a_slot_that_waits_for_its_jitter_is_left_to_the_caller() {
    let old = cron("0 0 9 * * ?").jitter(HOUR);
    let progress = fired(&old, 0);
    let now = progress.due.unwrap() - MILLISECOND;
    let new = old.clone().calendar("none");
    assert_eq!(plain(&new).rescheduled(&old, Zone::utc(), &progress, now).next, Some(at("2030-01-02T09:00")));
}
