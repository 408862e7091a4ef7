//! Days, months and years in English.

use super::phrases::{Stride, list, ordinal, ranges, values};
use crate::field::{Field, runs};
use crate::pattern::{ALL_DAYS, ALL_MONTHS, ALL_WEEKDAYS, Extras, Pattern, ones};

/// A clause for each thing that is restricted: none if it fires every day.
pub(super) fn describe(pattern: Pattern<'_>) -> Vec<String> {
    let (sets, extras) = (pattern.sets, pattern.extras.copied().unwrap_or_default());
    let by_date = (sets.days != ALL_DAYS).then(|| by_date(sets.days, &extras));
    let by_weekday = (sets.weekdays != ALL_WEEKDAYS).then(|| by_weekday(sets.weekdays, &extras));
    let days = match (by_date, by_weekday) {
        (Some(date), Some(weekday)) if sets.either_day => Some(format!("on {date} and also on {weekday}")),
        (Some(date), Some(weekday)) => Some(format!("on {date} if it falls on {weekday}")),
        _ if sets.either_day => None,
        (None, Some(weekday)) if weekday.contains(" to ") => Some(weekday),
        (date, weekday) => date.or(weekday).map(|days| format!("on {days}")),
    };
    let months = (sets.months != ALL_MONTHS).then(|| within(ranges(&values(sets.months, 1), name(Field::Month))));
    let years = extras.years.map(|years| in_years(&years.iter().collect::<Vec<_>>()));
    let days = days.or_else(|| (months.is_some() || years.is_some()).then(|| "every day".to_owned()));
    [days, months, years].into_iter().flatten().collect()
}

fn by_date(days: u32, extras: &Extras) -> String {
    let from_end = |offset| match offset {
        0 => "the last day".to_owned(),
        _ => format!("the {} day before the last", ordinal(offset)),
    };
    let days = values(days, 1);
    let mut items: Vec<_> = match Stride::of(&days) {
        Some(Stride { first, last, step }) if step > 1 && days.len() > 4 => {
            vec![format!("every {} day from the {} to the {}", ordinal(step), ordinal(first), ordinal(last))]
        }
        _ if days.is_empty() => Vec::new(),
        _ => vec![format!("the {}", ranges(&days, ordinal))],
    };
    items.extend(ones(extras.nearest_weekday).map(|bit| format!("the weekday nearest the {}", ordinal(bit + 1))));
    items.extend(ones(extras.calendar_days).map(|bit| first_included(&format!("the {}", ordinal(bit + 1)))));
    items.extend(ones(extras.before_last).map(from_end));
    items.extend(ones(extras.nearest_weekday_before_last).map(|offset| match offset {
        0 => "the last weekday".to_owned(),
        _ => format!("the weekday nearest {}", from_end(offset)),
    }));
    format!("{} of the month", list(items))
}

fn by_weekday(weekdays: u8, extras: &Extras) -> String {
    let names = |weekdays: u8| values(weekdays, 1).into_iter().map(name(Field::Weekday));
    // Sunday goes last, unless it only makes sense at the start of a stretch.
    let mut plain = values(weekdays, 1);
    if runs(&plain).first() == Some(&(1, 1)) {
        plain.remove(0);
        plain.push(8);
    }
    let mut items = Vec::new();
    if !plain.is_empty() {
        items.push(ranges(&plain, |weekday| name(Field::Weekday)((weekday - 1) % 7 + 1)));
    }
    let weeks = ["first", "second", "third", "fourth", "fifth"].into_iter().zip(extras.nth_weekdays);
    for (week, weekdays) in weeks.chain([("last", extras.last_weekdays)]) {
        items.extend(names(weekdays).map(|weekday| format!("the {week} {weekday} of the month")));
    }
    items.extend(names(extras.calendar_weekdays).map(|weekday| first_included(&weekday)));
    list(items)
}

fn first_included(day: &str) -> String {
    format!("the calendar's first included day on or after {day}")
}

fn in_years(years: &[u32]) -> String {
    match Stride::of(years) {
        Some(stride) if stride.step > 1 && years.len() > 4 => {
            format!("{} from {} to {}", stride.every("year"), stride.first, stride.last)
        }
        _ => within(ranges(years, |year| year.to_string())),
    }
}

/// `in June`, but `June to August`.
fn within(periods: String) -> String {
    if periods.contains(" to ") { periods } else { format!("in {periods}") }
}

fn name(field: Field) -> impl Fn(u32) -> String {
    move |value| field.name_of(value).unwrap_or_default().to_owned()
}
