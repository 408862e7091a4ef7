//! Gregorian arithmetic on plain integers. Days count from 1970-01-01, and a *reading* is what a wall clock shows,
//! in seconds from that day's midnight.

use jiff::civil::{Date, date};
use jiff::{SignedDuration, Timestamp};

pub(crate) const MINUTE: i64 = 60;
pub(crate) const HOUR: i64 = 3600;
pub(crate) const DAY: i64 = 86_400;

/// Searches stay between 0001-01-01 and the last instant that a `Timestamp` holds.
pub(crate) const FIRST_SECOND: i64 = -62_135_596_800;
pub(crate) const LAST_SECOND: i64 = 253_402_207_200;

/// Days from 0000-03-01 to 1970-01-01. Years that begin in March have their leap day last.
const MARCH_EPOCH: i64 = 719_468;
const DAYS_IN_400_YEARS: u32 = 146_097;
const DAYS_IN_4_YEARS: u32 = 1461;

/// The whole second that `instant` lies in.
pub(crate) fn floor_second(instant: Timestamp) -> i64 {
    instant.as_second() - i64::from(instant.subsec_nanosecond() < 0)
}

/// A reading's day and its second of that day.
#[inline]
pub(crate) fn split(reading: i64) -> (i64, u32) {
    let since_march_epoch = (reading + MARCH_EPOCH * DAY) as u64;
    ((since_march_epoch / DAY as u64) as i64 - MARCH_EPOCH, (since_march_epoch % DAY as u64) as u32)
}

/// 0 for Sunday to 6 for Saturday.
#[inline]
pub(crate) fn weekday(day: i64) -> u32 {
    // 0000-03-01 was a Wednesday.
    (day + MARCH_EPOCH + 3) as u32 % 7
}

pub(crate) fn to_date(day: i64) -> Option<Date> {
    date(1970, 1, 1).checked_add(SignedDuration::from_secs(day * DAY)).ok()
}

/// One month of one year.
#[derive(Clone, Copy)]
pub(crate) struct Month {
    pub year: u32,
    /// 1 to 12.
    pub number: u32,
    pub first_day: i64,
}

impl Month {
    #[inline]
    pub fn containing(day: i64) -> Self {
        let quarter_days = 4 * (day + MARCH_EPOCH) as u32 + 3;
        let century = quarter_days / DAYS_IN_400_YEARS;
        let in_century = (quarter_days % DAYS_IN_400_YEARS) | 3;
        let year = 100 * century + in_century / DAYS_IN_4_YEARS;
        let in_year = in_century % DAYS_IN_4_YEARS / 4;
        // From March on, every five months have 153 days.
        let since_march = (5 * in_year + 2) / 153;
        let first_day = day - i64::from(in_year - (153 * since_march + 2) / 5);
        match since_march {
            0..10 => Self { year, number: since_march + 3, first_day },
            _ => Self { year: year + 1, number: since_march - 9, first_day },
        }
    }

    #[inline]
    pub fn length(self) -> u32 {
        match self.number {
            2 => 28 + u32::from(self.year.is_multiple_of(if self.year.is_multiple_of(100) { 400 } else { 4 })),
            number => 30 + ((number + number / 8) & 1),
        }
    }

    #[inline]
    pub fn next(self) -> Self {
        let first_day = self.first_day + i64::from(self.length());
        match self.number {
            12 => Self { year: self.year + 1, number: 1, first_day },
            number => Self { year: self.year, number: number + 1, first_day },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn months_and_weekdays_agree_with_jiff() {
        for day in (FIRST_SECOND / DAY..LAST_SECOND / DAY).step_by(97).chain(0..60_000) {
            let (date, month) = (to_date(day).expect("in range"), Month::containing(day));
            assert_eq!((month.year, month.number), (date.year() as u32, date.month() as u32), "{date}");
            assert_eq!(day - month.first_day + 1, i64::from(date.day()), "{date}");
            assert_eq!(month.length(), date.days_in_month() as u32, "{date}");
            assert_eq!(weekday(day), date.weekday().to_sunday_zero_offset() as u32, "{date}");
        }
        assert_eq!(LAST_SECOND, Timestamp::MAX.as_second());
    }
}
