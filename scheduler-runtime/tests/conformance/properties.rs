//! Random triggers and calendars around clock changes. A failure names its seed.

use std::time::Duration;

use fastrand::Rng;
use jiff::civil::{Time, date, time};
use scheduler_runtime::model::{
    Calendar, DailyTimeInterval, Day, Exclusion, MisfireInstruction as Instruction, Moment, Schedule, Trigger, Unit,
    Zone,
};
use scheduler_runtime::rules::timetable::{Slots, Timetable, describe};
use scheduler_runtime::rules::validate;

use crate::support::*;

const KEEP_THE_SLOTS: [Instruction; 3] =
    [Instruction::IgnoreMisfires, Instruction::FireOnceNow, Instruction::DoNothing];
const RESTART: [Instruction; 3] = [Instruction::SmartPolicy, Instruction::NowWithExistingCount, Instruction::FireNow];
const UNITS: [Unit; 7] = [Unit::Second, Unit::Minute, Unit::Hour, Unit::Day, Unit::Week, Unit::Month, Unit::Year];

struct Random(Rng);

impl Random {
    fn pick<T, const N: usize>(&mut self, choices: [T; N]) -> T {
        self.0.choice(choices).unwrap()
    }

    fn zone(&mut self) -> Zone {
        zone(self.pick([
            "UTC",
            "Europe/Dublin",
            "America/Santiago",
            "Australia/Lord_Howe",
            "Pacific/Chatham",
            "America/Havana",
        ]))
    }

    fn below(&mut self, most: Duration) -> Duration {
        Duration::from_millis(self.0.u64(..most.as_millis() as u64))
    }

    fn time(&mut self) -> Time {
        time(self.0.i8(0..24), self.pick([0, 15, 30, 59]), 0, 0)
    }

    fn start(&mut self) -> Moment {
        let time = at(self.pick([
            "2030-03-05T00:00",
            "2030-03-25T00:00",
            "2030-09-01T00:00",
            "2030-09-26T00:00",
            "2030-10-22T00:00",
        ]));
        let offset = self.below(96 * HOUR);
        time + self.pick([Duration::ZERO, offset])
    }

    fn schedule(&mut self) -> Schedule {
        let (one, other) = (self.time(), self.time());
        let days = [Day::Sun, self.pick(Day::ALL), self.pick(Day::ALL)];
        let expression = self.pick([
            "0 0/20 * * * ?",
            "0 0/7 0-3 * * ?",
            "0-3 30 2 * * ?",
            "0 0/30 23,0,1 ? * SAT,SUN",
            "58-1 59,0 0-2,23 * * ?",
        ]);
        match self.0.u8(..5) {
            0 | 1 => Schedule::cron(expression).unwrap(),
            2 => Schedule::FixedRate(self.pick([17 * MINUTE + MILLISECOND, 30 * MINUTE, 5 * HOUR])),
            3 => Schedule::calendar_interval(self.0.u32(1..3), self.pick([Unit::Hour, Unit::Day])),
            _ => DailyTimeInterval::new(self.0.u32(7..70), Unit::Minute)
                .between(one.min(other), one.max(other))
                .on(days)
                .into(),
        }
    }

    fn calendar(&mut self) -> Calendar {
        let link = match self.0.u8(..6) {
            0 => Calendar::weekly([self.pick(Day::ALL)]),
            1 => Calendar::monthly([self.0.u8(1..=31), self.0.u8(1..=31)]),
            2 => Calendar::holidays([date(2030, 3, 31), date(2030, 9, 8), date(2030, 10, 27)]),
            3 => Exclusion::Daily { from: self.time(), to: self.time(), invert: false }.into(),
            _ => cron_calendar(self.pick(["* 0-29 * * * ?", "* 10-20,50-5 0-14 ? * FRI-SUN", "* * 1,2 * * ?"])),
        };
        let link = if self.0.bool() { link.zone(self.zone()) } else { link };
        if self.0.u8(..3) == 0 { link.base(self.calendar()) } else { link }
    }
}

fn each_seed(seeds: u64, check: impl Fn(&mut Random)) {
    for seed in 0..seeds {
        println!("seed {seed}");
        check(&mut Random(Rng::with_seed(seed)));
    }
}

fn summary(slots: &[Moment]) -> Option<Slots> {
    Some(Slots { first: *slots.first()?, last: *slots.last()?, count: slots.len() as u64 })
}

/// The slots up to `until` the slow way: the schedule one slot at a time, then the calendar one instant at a time.
fn enumerate(trigger: &Trigger, zone: Zone, calendar: Option<&Calendar>, start: Moment, until: Moment) -> Vec<Moment> {
    let (bare, filter) =
        (Timetable::new(trigger, zone, None).unwrap(), Timetable::new(trigger, zone, calendar).unwrap());
    let all = std::iter::successors(Some(bare.begin(start, THRESHOLD)), |progress| Some(bare.advance(progress)));
    let slots: Vec<_> = all.map_while(|progress| progress.next).take_while(|slot| *slot <= until).collect();
    assert!(slots.is_sorted_by(|earlier, later| earlier < later));
    slots.into_iter().filter(|slot| filter.excluded_by(*slot).is_none()).collect()
}

#[test]
fn slots_counted_are_the_slots_enumerated() {
    each_seed(200, |random| {
        let (trigger, zone, start) = (Trigger::new("test", random.schedule()), random.zone(), random.start());
        let calendar = random.0.bool().then(|| random.calendar());
        let until = start + random.below(30 * 24 * HOUR);
        let expected = enumerate(&trigger, zone, calendar.as_ref(), start, until);

        let timetable = Timetable::new(&trigger, zone, calendar.as_ref()).unwrap();
        let begun = timetable.begin(start, THRESHOLD);
        assert_eq!(timetable.fires(begun).take_while(|fire| *fire <= until).collect::<Vec<_>>(), expected);
        let (resumed, skipped) = timetable.skip_through(&begun, until);
        assert_eq!(skipped, summary(&expected), "{trigger:?} {zone:?} {calendar:?}");
        assert_eq!(resumed.next, timetable.fires(begun).find(|fire| *fire > until));
    });
}

#[test]
fn every_slot_is_taken_or_missed_exactly_once() {
    each_seed(150, |random| {
        let jitter = random.pick([Duration::ZERO, 3 * HOUR]);
        let trigger =
            Trigger::new("test", random.schedule()).misfire_instruction(random.pick(KEEP_THE_SLOTS)).jitter(jitter);
        let (zone, start, calendar) = (random.zone(), random.start(), random.0.bool().then(|| random.calendar()));
        let timetable = Timetable::new(&trigger, zone, calendar.as_ref()).unwrap();

        let (mut progress, mut now, mut outcomes) = (timetable.begin(start, THRESHOLD), start, Vec::new());
        for _ in 0..40 {
            let Some(due) = progress.due else { break };
            let delay = random.below(20 * HOUR);
            now = now.max(due) + random.pick([Duration::ZERO, Duration::ZERO, delay]);
            let pauses = random.0.u8(..10) == 0;
            let (next, passed) = if pauses {
                timetable.skip_through(&progress, now)
            } else {
                timetable.misfire(&progress, now, THRESHOLD)
            };
            progress = next;
            outcomes.extend(passed);
            if progress.due.is_some_and(|due| due <= now) && random.0.u8(..4) > 0 {
                outcomes.extend(summary(progress.next.as_slice()));
                progress = timetable.advance(&progress);
            }
        }
        let (_, rest) = timetable.skip_through(&progress, now);
        outcomes.extend(rest);

        let expected = enumerate(&trigger, zone, calendar.as_ref(), start, now);
        assert_eq!(outcomes.iter().map(|slots| slots.count).sum::<u64>(), expected.len() as u64);
        let edges = || outcomes.iter().flat_map(|slots| [slots.first, slots.last]);
        assert!(edges().all(|edge| expected.binary_search(&edge).is_ok()));
        assert!(expected.iter().all(|slot| outcomes.iter().any(|slots| (slots.first..=slots.last).contains(slot))));
    });
}

#[test]
fn a_restarted_rate_never_fires_more_than_its_count() {
    each_seed(300, |random| {
        let (repeats, instruction) = (random.0.u32(..12), random.pick(RESTART));
        let trigger = rate(HOUR).repeat_count(repeats).misfire_instruction(instruction);
        let timetable = plain(&trigger);
        let (mut progress, mut taken) = (timetable.begin(random.start(), THRESHOLD), Vec::new());
        while let Some(due) = progress.due {
            let delay = random.below(5 * HOUR);
            progress = timetable.misfire(&progress, due + random.pick([Duration::ZERO, delay]), THRESHOLD).0;
            taken.extend(progress.next);
            progress = timetable.advance(&progress);
        }
        assert!(taken.is_sorted_by(|earlier, later| earlier < later));
        let least = if instruction == Instruction::FireNow { 1 } else { repeats + 1 };
        assert!((least..=repeats + 1).contains(&(taken.len() as u32)));
    });
}

#[test]
fn no_value_overflows() {
    each_seed(500, |random| {
        let moment = |random: &mut Random| {
            random.pick([
                Moment::MIN,
                Moment::MIN + HOUR,
                at("1969-12-31T23:59:59.5"),
                at("2030-01-01T00:00"),
                Moment::MAX - HOUR,
                Moment::MAX,
            ])
        };
        let length = |random: &mut Random| random.pick([Duration::ZERO, Duration::from_nanos(1), HOUR, Duration::MAX]);
        let (interval, unit) = (random.pick([0, 1, u32::MAX]), random.pick(UNITS));
        let schedules = [
            Schedule::FixedRate(length(random)),
            Schedule::FixedDelay(length(random)),
            Schedule::at(random.pick([jiff::civil::DateTime::MIN, jiff::civil::DateTime::MAX])),
            Schedule::calendar_interval(interval, unit),
            DailyTimeInterval::new(interval, unit).into(),
            Schedule::cron("0 0 0 L * ?").unwrap(),
        ];
        let now = moment(random);
        let mut trigger = Trigger::new("test", random.pick(schedules)).start_time(now - length(random).min(HOUR));
        trigger.options.end_time = random.0.bool().then(|| moment(random).into());
        trigger.options.initial_delay = random.0.bool().then(|| length(random));
        trigger.options.jitter = random.0.bool().then(|| length(random));
        trigger.options.repeat_count = random.pick([None, Some(0), Some(u32::MAX)]);
        trigger.options.misfire_instruction = random.0.choice([KEEP_THE_SLOTS, RESTART].concat()).unwrap();
        let calendar = random.0.bool().then(|| random.calendar());
        drop((validate::trigger(&trigger), describe(&trigger)));

        let timetable = Timetable::new(&trigger, random.zone(), calendar.as_ref()).unwrap();
        let begun = timetable.begin(now, length(random));
        let later = begun.due.unwrap_or(now) + 50 * HOUR;
        let moved = [
            timetable.misfire(&begun, later, THRESHOLD).0,
            timetable.skip_through(&begun, now + 50 * HOUR).0,
            timetable.rescheduled(&rate(MINUTE), Zone::utc(), &begun, now),
        ];
        for progress in moved {
            assert!(progress.next <= progress.due);
            assert!(timetable.fires(progress).take(4).is_sorted());
        }
    });
}
