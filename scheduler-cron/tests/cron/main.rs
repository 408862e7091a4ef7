//! The crate as its users see it.

mod calendars;
mod cron_crate;
mod dialects;
mod durations;
mod errors;
mod fuzz;
mod model;
mod properties;
mod values;
mod vectors;
mod wording;
mod zones;

use jiff::Timestamp;
use scheduler_cron::{Cron, Zone};

fn cron(text: &str) -> Cron {
    Cron::parse(text).unwrap_or_else(|error| panic!("{text}: {error}"))
}

fn zone(name: &str) -> Zone {
    Zone::get(name).unwrap_or_else(|error| panic!("{name}: {error}"))
}

fn instant(text: &str) -> Timestamp {
    text.parse().expect("an RFC 3339 instant")
}

fn second(text: &str) -> i64 {
    instant(text).as_second()
}

fn fires(cron: &Cron, zone: Zone, after: Timestamp) -> impl Iterator<Item = Timestamp> {
    std::iter::successors(cron.next_after(after, zone), move |&last| cron.next_after(last, zone))
}

fn pick<T: Copy>(random: &mut fastrand::Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}
