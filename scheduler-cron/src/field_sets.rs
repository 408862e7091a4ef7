//! An expression from the values of its fields.

use crate::error::Problem;
use crate::field::{Field, LAST_YEAR};
use crate::{Cron, CronError};

/// The values that each field matches, in any order. A day must match both `days` and `weekdays`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldSets {
    /// 0 to 59.
    pub seconds: Vec<u32>,
    /// 0 to 59.
    pub minutes: Vec<u32>,
    /// 0 to 23.
    pub hours: Vec<u32>,
    /// 1 to 31.
    pub days: Vec<u32>,
    /// 1 to 12.
    pub months: Vec<u32>,
    /// 1 (Sunday) to 7 (Saturday), as in Quartz and the `cron` crate.
    pub weekdays: Vec<u32>,
    /// From 1970. Years after 2099 are dropped, and all of 1970-2099 means every year.
    pub years: Vec<u32>,
}

impl Cron {
    /// The expression that matches exactly these values. Its text parses back to an equal `Cron`.
    ///
    /// # Errors
    ///
    /// A set is empty or holds a value outside its field.
    pub fn from_field_sets(mut sets: FieldSets) -> Result<Self, CronError> {
        sets.years.retain(|&year| year <= LAST_YEAR);
        let (days, weekdays) = (spell(Field::Day, sets.days)?, spell(Field::Weekday, sets.weekdays)?);
        let (days, weekdays) = match (days.as_str(), weekdays.as_str()) {
            (_, "*") => (days, "?".to_owned()),
            ("*", _) => ("?".to_owned(), weekdays),
            _ => (days, format!("+{weekdays}")),
        };
        let text = [
            spell(Field::Second, sets.seconds)?,
            spell(Field::Minute, sets.minutes)?,
            spell(Field::Hour, sets.hours)?,
            days,
            spell(Field::Month, sets.months)?,
            weekdays,
            spell(Field::Year, sets.years)?,
        ]
        .join(" ");
        Self::parse(text.strip_suffix(" *").unwrap_or(&text))
    }
}

fn spell(field: Field, mut values: Vec<u32>) -> Result<String, CronError> {
    values.sort_unstable();
    values.dedup();
    let (min, max) = field.limits();
    if values.is_empty() || values.iter().any(|value| !(min..=max).contains(value)) {
        let message = format!("the {} set is empty or out of range", field.label());
        return Err(Problem::new(message, format!("give one or more values from {min} to {max}")).at(0..0));
    }
    Ok(field.spell_all(&values))
}
