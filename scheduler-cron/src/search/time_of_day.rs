//! The second, minute and hour fields. A time is a second of the day.

use crate::civil::{HOUR, MINUTE};
use crate::pattern::{ALL_HOURS, ALL_SIXTY, Sets};

impl Sets {
    pub(super) fn matches_time(&self, time: u32) -> bool {
        let (hour, minute, second) = split(time);
        has(self.hours.into(), hour) && has(self.minutes, minute) && has(self.seconds, second)
    }

    #[inline]
    pub(super) fn first_time(&self) -> Option<u32> {
        Some(join(next(self.hours.into(), 0)?, self.minutes.trailing_zeros(), self.seconds.trailing_zeros()))
    }

    /// The first matching time at or after `from` on the same day.
    #[inline]
    pub(super) fn next_time(&self, from: u32) -> Option<u32> {
        let (hour, minute, second) = split(from);
        if has(self.hours.into(), hour) {
            if has(self.minutes, minute)
                && let Some(second) = next(self.seconds, second)
            {
                return Some(join(hour, minute, second));
            }
            if let Some(minute) = next(self.minutes, minute + 1) {
                return Some(join(hour, minute, self.seconds.trailing_zeros()));
            }
        }
        Some(join(next(self.hours.into(), hour + 1)?, self.minutes.trailing_zeros(), self.seconds.trailing_zeros()))
    }

    /// The first time at or after `from`, on the same day, that some field does not match.
    pub(super) fn next_mismatched_time(&self, from: u32) -> Option<u32> {
        let every = Sets { seconds: ALL_SIXTY, minutes: ALL_SIXTY, hours: ALL_HOURS, ..*self };
        let complements = [
            Sets { seconds: ALL_SIXTY & !self.seconds, ..every },
            Sets { minutes: ALL_SIXTY & !self.minutes, ..every },
            Sets { hours: ALL_HOURS & !self.hours, ..every },
        ];
        complements
            .iter()
            .filter(|complement| complement.seconds != 0 && complement.minutes != 0)
            .filter_map(|complement| complement.next_time(from))
            .min()
    }
}

#[inline]
fn split(time: u32) -> (u32, u32, u32) {
    let minutes = time / MINUTE as u32;
    let hour = time / HOUR as u32;
    (hour, minutes - hour * 60, time - minutes * 60)
}

#[inline]
fn join(hour: u32, minute: u32, second: u32) -> u32 {
    hour * HOUR as u32 + minute * MINUTE as u32 + second
}

#[inline]
fn has(bits: u64, position: u32) -> bool {
    bits >> position & 1 == 1
}

/// The first set bit at or after `from`.
#[inline]
fn next(bits: u64, from: u32) -> Option<u32> {
    let rest = bits >> from;
    (rest != 0).then(|| from + rest.trailing_zeros())
}
