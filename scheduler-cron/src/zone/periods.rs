//! The stretches of time between a zone's clock changes.

use jiff::Timestamp;
use jiff::tz::TimeZone;

/// The table covers the Unix seconds that fit 32 bits (1970-2106), in slices of 97 days.
const TABLE_END: i64 = 1 << 32;
const SLICE_BITS: u32 = 23;

/// A stretch of time with one UTC offset, in Unix seconds. `end` is the next one's `start`.
#[derive(Clone, Copy)]
pub(crate) struct Period {
    pub start: i64,
    pub end: i64,
    pub offset: i32,
    pub previous_offset: i32,
}

impl Period {
    pub(super) const UTC: Self = Self { start: i64::MIN, end: i64::MAX, offset: 0, previous_offset: 0 };

    #[cold]
    pub(super) fn at(zone: &TimeZone, second: i64) -> Self {
        let instant = |second: i64| {
            Timestamp::from_second(second).unwrap_or(if second < 0 { Timestamp::MIN } else { Timestamp::MAX })
        };
        let offset = |second| zone.to_offset(instant(second)).seconds();
        let start = zone.preceding(instant(second.saturating_add(1))).next();
        let start = start.map_or(i64::MIN, |change| change.timestamp().as_second());
        let end = zone.following(instant(second)).next().map_or(i64::MAX, |change| change.timestamp().as_second());
        Self { start, end, offset: offset(second), previous_offset: offset(start.saturating_sub(1)) }
    }
}

/// A zone's periods, found without a search.
pub(super) struct Periods {
    periods: Vec<Period>,
    /// For each slice, the period in which it begins.
    first_in_slice: Vec<u32>,
}

impl Periods {
    pub fn of(zone: &TimeZone) -> Self {
        let following = |period: &Period| (period.end < TABLE_END).then(|| Period::at(zone, period.end));
        let periods: Vec<_> = std::iter::successors(Some(Period::at(zone, 0)), following).collect();
        let first_in_slice = (0..TABLE_END >> SLICE_BITS)
            .map(|slice| periods.partition_point(|period| period.end <= slice << SLICE_BITS) as u32)
            .collect();
        Self { periods, first_in_slice }
    }

    /// `None` outside the table.
    #[inline]
    pub fn at(&self, second: i64) -> Option<Period> {
        let first = *self.first_in_slice.get(usize::try_from(second >> SLICE_BITS).ok()?)?;
        self.periods.get(first as usize..)?.iter().find(|period| second < period.end).copied()
    }
}
