//! Small pieces of English.

use crate::field::runs;
use crate::pattern::ones;

/// The values in a bit set whose bit 0 stands for `least`.
pub(super) fn values(bits: impl Into<u64>, least: u32) -> Vec<u32> {
    ones(bits).map(|bit| bit + least).collect()
}

/// `a`, `a and b`, `a, b and c`.
pub(super) fn list(items: impl IntoIterator<Item = String>) -> String {
    match items.into_iter().collect::<Vec<_>>().as_slice() {
        [] => String::new(),
        [only] => only.clone(),
        [others @ .., last] => format!("{} and {last}", others.join(", ")),
    }
}

/// Ascending values with their stretches folded: `1, 5 to 9 and 12`.
pub(super) fn ranges(values: &[u32], word: impl Fn(u32) -> String) -> String {
    list(runs(values).into_iter().map(|(first, last)| match first == last {
        true => word(first),
        false => format!("{} to {}", word(first), word(last)),
    }))
}

pub(super) fn ordinal(number: u32) -> String {
    let suffix = match (number % 100, number % 10) {
        (11..=13, _) => "th",
        (_, 1) => "st",
        (_, 2) => "nd",
        (_, 3) => "rd",
        _ => "th",
    };
    format!("{number}{suffix}")
}

/// Two or more values at equal distances.
#[derive(Clone, Copy)]
pub(super) struct Stride {
    pub first: u32,
    pub last: u32,
    pub step: u32,
}

impl Stride {
    pub fn of(values: &[u32]) -> Option<Self> {
        let (&first, &last) = (values.first()?, values.last()?);
        let step = values.get(1)? - first;
        values.iter().copied().eq((first..=last).step_by(step as usize)).then_some(Self { first, last, step })
    }

    /// Whether it starts at 0 and keeps its pace into the next round of a field with `count` values.
    pub fn fills(self, count: u32) -> bool {
        self.first == 0 && self.last + self.step == count
    }

    /// `every minute`, `every 5 minutes`.
    pub fn every(self, unit: &str) -> String {
        if self.step == 1 { format!("every {unit}") } else { format!("every {} {unit}s", self.step) }
    }
}
