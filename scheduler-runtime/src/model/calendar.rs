use std::collections::BTreeSet;

use jiff::civil;
use serde::{Deserialize, Serialize};

use super::serde_helpers::is_default;
use super::{Cron, Custom, Day, Zone};

/// Times at which a trigger does not fire. A calendar removes fires and never moves them.
///
/// ```
/// use scheduler_runtime::model::{Calendar, Day};
///
/// let working_days = Calendar::holidays([jiff::civil::date(2030, 12, 25)]).base(Calendar::weekly([Day::Sat, Day::Sun]));
/// assert_eq!(working_days.chain().count(), 2);
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Calendar {
    /// What it excludes.
    pub excludes: Exclusion,
    /// The zone of its days and times. Without one, that of the trigger which uses it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub zone: Option<Zone>,
    /// Another calendar, whose exclusions apply too.
    #[serde(default, skip_serializing_if = "is_default")]
    pub base: Option<Box<Calendar>>,
    /// What the calendar is for.
    #[serde(default, skip_serializing_if = "is_default")]
    pub description: Option<String>,
}

/// The kinds of calendar.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Exclusion {
    /// These days in every year.
    Annual(BTreeSet<MonthDay>),
    /// These days in every month.
    Monthly(BTreeSet<u8>),
    /// These days in every week.
    Weekly(BTreeSet<Day>),
    /// These dates.
    Holiday(BTreeSet<civil::Date>),
    /// A range of every day.
    Daily {
        /// The first millisecond of the range.
        from: civil::Time,
        /// The last millisecond of the range.
        to: civil::Time,
        /// Whether everything but the range is excluded instead.
        invert: bool,
    },
    /// Every whole second that matches.
    Cron(Cron),
    /// What a class that the application registers says.
    Custom(Custom),
}

/// A day that comes round every year.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct MonthDay {
    /// From 1 to 12.
    pub month: u8,
    /// From 1 to 31.
    pub day: u8,
}

impl From<Exclusion> for Calendar {
    fn from(excludes: Exclusion) -> Self {
        Self { excludes, zone: None, base: None, description: None }
    }
}

impl Calendar {
    /// Excludes these pairs of month and day in every year.
    pub fn annual(days: impl IntoIterator<Item = (u8, u8)>) -> Self {
        Exclusion::Annual(days.into_iter().map(|(month, day)| MonthDay { month, day }).collect()).into()
    }

    /// Excludes these days in every month.
    pub fn monthly(days: impl IntoIterator<Item = u8>) -> Self {
        Exclusion::Monthly(days.into_iter().collect()).into()
    }

    /// Excludes these days in every week.
    pub fn weekly(days: impl IntoIterator<Item = Day>) -> Self {
        Exclusion::Weekly(days.into_iter().collect()).into()
    }

    /// Excludes these dates.
    pub fn holidays(dates: impl IntoIterator<Item = civil::Date>) -> Self {
        Exclusion::Holiday(dates.into_iter().collect()).into()
    }

    /// Excludes `from` to `to`, both inclusive, on every day.
    pub fn daily(from: civil::Time, to: civil::Time) -> Self {
        Exclusion::Daily { from, to, invert: false }.into()
    }

    /// Excludes every second that `cron` matches.
    pub fn cron(cron: Cron) -> Self {
        Exclusion::Cron(cron).into()
    }

    /// Sets the zone of its days and times.
    #[must_use]
    pub fn zone(self, zone: Zone) -> Self {
        Self { zone: Some(zone), ..self }
    }

    /// Also excludes whatever `base` does.
    #[must_use]
    pub fn base(self, base: Calendar) -> Self {
        Self { base: Some(Box::new(base)), ..self }
    }

    /// This calendar, its base, and so on.
    pub fn chain(&self) -> impl Iterator<Item = &Calendar> {
        std::iter::successors(Some(self), |calendar| calendar.base.as_deref())
    }
}
