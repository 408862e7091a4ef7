//! The seven fields: their names, their limits and how a set of their values is written.

pub(crate) const FIRST_YEAR: u32 = 1970;
pub(crate) const LAST_YEAR: u32 = 2099;

pub(crate) const WEEKDAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
pub(crate) const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Field {
    Second,
    Minute,
    Hour,
    Day,
    Month,
    Weekday,
    Year,
}

impl Field {
    pub fn label(self) -> &'static str {
        match self {
            Self::Second => "second",
            Self::Minute => "minute",
            Self::Hour => "hour",
            Self::Day => "day-of-month",
            Self::Month => "month",
            Self::Weekday => "day-of-week",
            Self::Year => "year",
        }
    }

    /// The least and greatest value, with weekdays as Quartz numbers them.
    #[inline]
    pub fn limits(self) -> (u32, u32) {
        match self {
            Self::Second | Self::Minute => (0, 59),
            Self::Hour => (0, 23),
            Self::Day => (1, 31),
            Self::Month => (1, 12),
            Self::Weekday => (1, 7),
            Self::Year => (FIRST_YEAR, LAST_YEAR),
        }
    }

    /// The English names of the values from 1 on, if they have any.
    #[inline]
    pub fn names(self) -> &'static [&'static str] {
        match self {
            Self::Month => &MONTHS,
            Self::Weekday => &WEEKDAYS,
            _ => &[],
        }
    }

    pub fn name_of(self, value: u32) -> Option<&'static str> {
        self.names().get(value.wrapping_sub(1) as usize).copied()
    }

    /// A value as it is best written in an expression: `MON`, `JAN`, `15`.
    pub fn spell(self, value: u32) -> String {
        self.name_of(value).map_or_else(|| value.to_string(), |name| name[..3].to_ascii_uppercase())
    }

    /// Ascending values as the text of a field: `*`, `MON-FRI`, `1,5-9`.
    pub fn spell_all(self, values: &[u32]) -> String {
        let runs = runs(values);
        if runs == [self.limits()] {
            return "*".to_owned();
        }
        let spell_run = |&(first, last): &(u32, u32)| match first == last {
            true => self.spell(first),
            false => format!("{}-{}", self.spell(first), self.spell(last)),
        };
        runs.iter().map(spell_run).collect::<Vec<_>>().join(",")
    }
}

/// The first and last of each stretch of three or more consecutive values, and every other value twice.
pub(crate) fn runs(values: &[u32]) -> Vec<(u32, u32)> {
    let mut runs = Vec::new();
    for stretch in values.chunk_by(|&a, &b| a + 1 == b) {
        match *stretch {
            [first, _, .., last] => runs.push((first, last)),
            _ => runs.extend(stretch.iter().map(|&value| (value, value))),
        }
    }
    runs
}
