//! The two day fields, the month and the year. A month's days are found at once, as a mask whose bit 0 is the 1st.

use super::Calendar;
use crate::civil::{self, Month};
use crate::field::LAST_YEAR;
use crate::pattern::{ALL_DAYS, ALL_MONTHS, ALL_WEEKDAYS, Extras, Pattern, ones};

/// The rarest day, 29 February on a given weekday, comes round within 40 years.
const SEARCH_YEARS: u32 = 41;
/// How far a day marked `C` may move.
const LONGEST_MOVE: i64 = 3653;

/// Which of the listed days a search is for.
#[derive(Clone, Copy)]
enum Listed {
    All,
    MarkedC,
    Unmarked,
}

impl Pattern<'_> {
    /// The first matching day at or after `from`.
    #[inline]
    pub(super) fn next_day(self, from: i64) -> Option<i64> {
        let sets = self.sets;
        if self.extras.is_none() && sets.days == ALL_DAYS && sets.months == ALL_MONTHS {
            if sets.weekdays == ALL_WEEKDAYS || sets.either_day {
                return Some(from);
            }
            return Some(from + i64::from(weekly(sets.weekdays, civil::weekday(from)).trailing_zeros()));
        }
        self.scan(from, |month| self.days_of(month, Listed::All))
    }

    /// As `next_day`, with each day marked `C` moved on to one that the calendar includes.
    pub(super) fn next_day_with(self, from: i64, calendar: Calendar<'_>) -> Option<i64> {
        let included = |day: &i64| civil::to_date(*day).is_some_and(calendar);
        // A marked day among the excluded ones just before `from` has yet to fire.
        let floor = (from - LONGEST_MOVE).max(civil::FIRST_SECOND / civil::DAY);
        let pending_since = (floor..from).rev().find(included).map_or(floor, |day| day + 1);
        let moved = self
            .scan(pending_since, |month| self.days_of(month, Listed::MarkedC))
            .and_then(|marked| (marked.max(from)..=marked.max(from) + LONGEST_MOVE).find(included));
        let unmarked = self.scan(from, |month| self.days_of(month, Listed::Unmarked));
        moved.into_iter().chain(unmarked).min()
    }

    pub(super) fn matches_day(self, day: i64) -> bool {
        let month = Month::containing(day);
        self.days_of(month, Listed::All) >> (day - month.first_day) & 1 == 1
    }

    pub(super) fn next_mismatched_day(self, from: i64) -> Option<i64> {
        self.scan(from, |month| !self.days_of(month, Listed::All) & whole(month))
    }

    /// The first day at or after `from` that is in its month's mask.
    #[inline]
    fn scan(self, from: i64, mask_of: impl Fn(Month) -> u32) -> Option<i64> {
        let mut month = Month::containing(from);
        let last_year = match self.extras {
            Some(Extras { years: Some(_), .. }) => month.year.max(LAST_YEAR + 1),
            _ => month.year + SEARCH_YEARS,
        };
        let mut remaining = u32::MAX << (from - month.first_day);
        while month.year <= last_year {
            let days = mask_of(month) & remaining;
            if days != 0 {
                return Some(month.first_day + i64::from(days.trailing_zeros()));
            }
            (month, remaining) = (month.next(), u32::MAX);
        }
        None
    }

    #[inline(always)]
    fn days_of(self, month: Month, listed: Listed) -> u32 {
        let sets = self.sets;
        if sets.months >> (month.number - 1) & 1 == 0 {
            return 0;
        }
        let first_weekday = civil::weekday(month.first_day);
        let (mut by_date, mut by_weekday) = (sets.days, weekly(sets.weekdays, first_weekday));
        if let Some(extras) = self.extras {
            if extras.years.is_some_and(|years| !years.contains(month.year)) {
                return 0;
            }
            // Beside a `C` the other day field is never restricted.
            let marked = extras.calendar_days | weekly(extras.calendar_weekdays, first_weekday);
            match listed {
                Listed::MarkedC => return marked & whole(month),
                Listed::All => (by_date, by_weekday) = (by_date | marked, by_weekday | marked),
                Listed::Unmarked => {}
            }
            by_date |= extras.by_date(month.length(), first_weekday);
            by_weekday |= extras.by_weekday(month.length(), first_weekday);
        }
        whole(month) & if sets.either_day { by_date | by_weekday } else { by_date & by_weekday }
    }
}

impl Extras {
    /// The days that `L` and `W` pick.
    #[inline]
    fn by_date(&self, length: u32, first_weekday: u32) -> u32 {
        let from_end = |offsets: u32| if offsets == 0 { 0 } else { offsets.reverse_bits() >> (32 - length) };
        let targets = self.nearest_weekday | from_end(self.nearest_weekday_before_last);
        ones(targets).filter(|&day| day < length).fold(from_end(self.before_last), |days, day| {
            let nearest = match (first_weekday + day) % 7 {
                6 if day == 0 => day + 2,
                6 => day - 1,
                0 if day + 1 == length => day - 2,
                0 => day + 1,
                _ => day,
            };
            days | 1 << nearest
        })
    }

    /// The days that `#` and `L` pick.
    #[inline]
    fn by_weekday(&self, length: u32, first_weekday: u32) -> u32 {
        let in_week = |weekdays: u8, start: u32| weekly(weekdays, first_weekday) & u32::from(ALL_WEEKDAYS) << start;
        let last = in_week(self.last_weekdays, length - 7);
        (0..)
            .zip(self.nth_weekdays)
            .filter(|&(_, weekdays)| weekdays != 0)
            .fold(last, |days, (week, weekdays)| days | in_week(weekdays, 7 * week))
    }
}

#[inline]
fn whole(month: Month) -> u32 {
    (1 << month.length()) - 1
}

/// The days that fall on `weekdays`, among 32 that begin on `first_weekday`.
#[inline]
fn weekly(weekdays: u8, first_weekday: u32) -> u32 {
    const SIX_WEEKS: u64 = 1 | 1 << 7 | 1 << 14 | 1 << 21 | 1 << 28 | 1 << 35;
    ((u64::from(weekdays) * SIX_WEEKS) >> first_weekday) as u32
}
