//! Mutated input never panics. `FUZZ_ROUNDS` makes the run longer.

use fastrand::Rng;
use scheduler_cron::{Cron, Dialect, Zone, duration};

use crate::vectors::{Verdict, load};
use crate::{pick, zone};

const PIECES: &str = "* ? , - / # + : . @ L W C l w 0 1 5 7 12 31 59 60 1970 2099 4294967295 99999999999999999999 \
                      MON SUNDAY FRIL DEC LW L- ？ – é İ 🕐 \u{a0} \0 \t \" h ms d P T";

fn rounds() -> u64 {
    std::env::var("FUZZ_ROUNDS").map_or(20_000, |rounds| rounds.parse().expect("a number"))
}

fn mutate(random: &mut Rng, seed: &str, pieces: &[&str]) -> String {
    let mut text: Vec<char> = seed.chars().collect();
    for _ in 0..random.u8(1..4) {
        let start = random.usize(..=text.len());
        let end = (start + random.usize(..3)).min(text.len());
        text.splice(start..end, pick(random, pieces).chars());
    }
    text.into_iter().collect()
}

fn pieces() -> Vec<&'static str> {
    PIECES.split(' ').chain(["", "", "", " ", " "]).collect()
}

#[test]
fn mutated_expressions_parse_or_point_at_whole_characters() {
    let mut seeds: Vec<_> = ["cron", "cron-2.5", "cron-invalid", "cron-lenient"]
        .into_iter()
        .flat_map(load::<Verdict>)
        .map(|vector| vector.cron)
        .collect();
    let other_dialects = ["*/5 1-3 1,15 * 0-7", "0 0 9 L * 1#2,5L", "0 0 9 13 * +FRI", "0 0 9 5C * *", "@daily", "-"];
    seeds.extend(other_dialects.repeat(200).into_iter().map(str::to_owned));
    let (mut random, pieces, zone, mut accepted) = (Rng::with_seed(8), pieces(), zone("America/Santiago"), 0);
    for _ in 0..rounds() {
        let seed = &seeds[random.usize(..seeds.len())];
        let text = mutate(&mut random, seed, &pieces);
        let dialect =
            pick(&mut random, &[None, None, Some(Dialect::Quartz), Some(Dialect::Spring), Some(Dialect::Unix)]);
        match Cron::parse_in(&text, dialect) {
            Err(error) => assert!(text.get(error.span()).is_some(), "{text:?}: {error:?}"),
            Ok(cron) => {
                accepted += 1;
                let after = random.i64(0..1 << 32);
                assert!(cron.next_after_second(after, zone).is_none_or(|next| next > after), "{cron:?}");
                let next = cron.next_after_second(after, Zone::utc());
                assert!(next.is_none_or(|next| cron.matches_second(next, Zone::utc())), "{cron:?}");
                assert_eq!(cron.next_after_second_with(after, Zone::utc(), &|_| true), next, "{cron:?}");
                assert!(cron.next_non_matching_second(after, zone).is_none_or(|end| !cron.matches_second(end, zone)));
                assert!(!cron.describe().is_empty() && cron.notes().iter().all(|note| !note.is_empty()));
            }
        }
    }
    assert!(accepted > rounds() / 100, "too few mutants reach the evaluator");
}

#[test]
fn mutated_zones_and_durations_round_trip_or_are_refused() {
    let seeds = ["GMT+8:00", "-0530", "Asia/Tokyo", "CET-1CEST,M3.5.0,M10.5.0/3", "1h 30m", "PT5.5S", "30d", "500"];
    let (mut random, pieces) = (Rng::with_seed(9), pieces());
    for _ in 0..rounds() / 40 {
        let seed = pick(&mut random, &seeds);
        let text = mutate(&mut random, seed, &pieces);
        if let Ok(zone) = Zone::get(&text) {
            assert_eq!(Zone::get(zone.name()), Ok(zone), "{text:?}");
            assert!(crate::cron("0 30 2 * * ?").next_after_second(1 << 31, zone).is_some_and(|next| next > 1 << 31));
        }
        if let Ok(length) = duration::parse_or_millis(&text) {
            assert_eq!(duration::parse(&duration::format(length)), Ok(length), "{text:?}");
        }
    }
}
