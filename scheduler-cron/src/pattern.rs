//! What an expression means, as bit sets. In each, bit 0 stands for the field's least value; for weekdays, Sunday.

use crate::field::FIRST_YEAR;

pub(crate) const ALL_SIXTY: u64 = (1 << 60) - 1;
pub(crate) const ALL_HOURS: u32 = (1 << 24) - 1;
pub(crate) const ALL_DAYS: u32 = (1 << 31) - 1;
pub(crate) const ALL_MONTHS: u16 = (1 << 12) - 1;
pub(crate) const ALL_WEEKDAYS: u8 = (1 << 7) - 1;

/// The plain values of the six fields that every expression has. The default matches nothing.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Sets {
    pub seconds: u64,
    pub minutes: u64,
    pub hours: u32,
    pub days: u32,
    pub months: u16,
    pub weekdays: u8,
    /// A day need match only one of the two day fields, as in Unix cron.
    pub either_day: bool,
    /// Not part of the meaning: it is kept here because these bytes would otherwise be padding.
    pub dialect: Option<crate::Dialect>,
}

/// What few expressions have. Each day set adds to the plain values of its field.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Extras {
    pub years: Option<Years>,
    /// `L-n`, at bit `n`.
    pub before_last: u32,
    /// `nW`.
    pub nearest_weekday: u32,
    /// `L-nW`, at bit `n`.
    pub nearest_weekday_before_last: u32,
    /// `nC` as the day of the month.
    pub calendar_days: u32,
    /// `d#n`: the weekdays for each `n`.
    pub nth_weekdays: [u8; 5],
    /// `dL`.
    pub last_weekdays: u8,
    /// `dC` as the day of the week.
    pub calendar_weekdays: u8,
}

impl Extras {
    pub fn uses_calendar(&self) -> bool {
        self.calendar_days != 0 || self.calendar_weekdays != 0
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Years([u64; 3]);

impl Years {
    pub fn insert(&mut self, year: u32) {
        let index = year - FIRST_YEAR;
        self.0[index as usize / 64] |= 1 << (index % 64);
    }

    pub fn contains(&self, year: u32) -> bool {
        let index = year.wrapping_sub(FIRST_YEAR);
        self.0.get(index as usize / 64).is_some_and(|word| word >> (index % 64) & 1 == 1)
    }

    pub fn iter(&self) -> impl Iterator<Item = u32> {
        (0..).zip(self.0).flat_map(|(index, word)| ones(word).map(move |bit| FIRST_YEAR + 64 * index + bit))
    }
}

/// A view of an expression's meaning.
#[derive(Clone, Copy)]
pub(crate) struct Pattern<'a> {
    pub sets: &'a Sets,
    pub extras: Option<&'a Extras>,
}

/// The positions of the set bits, ascending.
#[inline]
pub(crate) fn ones(bits: impl Into<u64>) -> impl Iterator<Item = u32> {
    let mut bits = bits.into();
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros());
        bits &= bits.wrapping_sub(1);
        lowest
    })
}
