//! Likely slips in valid expressions.

use super::phrases::{list, ordinal, values};
use crate::field::Field;
use crate::parse::{Layout, Syntax, has_numbered_weekday, weekdays_by_name};
use crate::pattern::{ALL_DAYS, ALL_HOURS, ALL_SIXTY, ALL_WEEKDAYS, Sets};
use crate::{Cron, Zone};

pub(crate) fn notes(cron: &Cron) -> Vec<String> {
    let Ok(Some(layout)) = Layout::of(cron.as_str(), cron.dialect()) else { return Vec::new() };
    if cron.next_after_second(-1, Zone::utc()).is_none() {
        return vec!["it never fires: no date matches its day, month and year fields".to_owned()];
    }
    let sets = cron.pattern().sets;
    let mut notes = Vec::new();
    notes.extend(stray_star(&layout, sets));
    notes.extend(uneven_step(&layout, Field::Second, "minute"));
    notes.extend(uneven_step(&layout, Field::Minute, "hour"));
    notes.extend(uneven_step(&layout, Field::Hour, "day"));
    notes.extend(day_step(&layout));
    notes.extend(short_months(cron));
    notes.extend(weekday_spelling(&layout));
    notes.extend(two_day_fields(&layout, sets));
    notes
}

/// `* */10 * * * ?` fires sixty times in each of those minutes.
fn stray_star(layout: &Layout<'_>, sets: &Sets) -> Option<String> {
    let is_star = |field| layout.word(field).text == "*";
    let minutes = is_star(Field::Minute) && sets.hours != ALL_HOURS && sets.hours & (sets.hours >> 1) == 0;
    let seconds = is_star(Field::Second) && (minutes || sets.minutes != ALL_SIXTY);
    let (field, within, changes): (_, _, &[_]) = match (seconds, minutes) {
        (true, true) => ("second", "hour", &[(Field::Second, "0"), (Field::Minute, "0")]),
        (true, false) => ("second", "minute", &[(Field::Second, "0")]),
        (false, true) if sets.seconds.count_ones() == 1 => ("minute", "hour", &[(Field::Minute, "0")]),
        _ => return None,
    };
    Some(format!("it fires every {field} of each matching {within}; to fire once, write `{}`", layout.with(changes)))
}

/// The step of a field that is one open-ended item, such as `*/7` or `5/7`.
fn open_step(layout: &Layout<'_>, field: Field) -> Option<u32> {
    let (start, step) = layout.word(field).text.split_once('/')?;
    step.parse().ok().filter(|_| !start.contains([',', '-']))
}

fn uneven_step(layout: &Layout<'_>, field: Field, round: &str) -> Option<String> {
    let step = open_step(layout, field)?;
    let (text, unit) = (layout.word(field).text, field.label());
    (!(field.limits().1 + 1).is_multiple_of(step)).then(|| {
        format!("`{text}` starts afresh each {round}, so fires are not always {step} {unit}s apart; `fixedRate` keeps an even pace")
    })
}

fn day_step(layout: &Layout<'_>) -> Option<String> {
    let step = open_step(layout, Field::Day).filter(|&step| step > 1)?;
    let text = layout.word(Field::Day).text;
    Some(format!(
        "`{text}` starts afresh each month, so fires are not always {step} days apart; `calendarInterval` keeps an even pace"
    ))
}

/// A monthly job on the 31st runs seven times a year.
fn short_months(cron: &Cron) -> Option<String> {
    const SHORTEST: [u32; 12] = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
    let pattern = cron.pattern();
    let extras = pattern.extras.copied().unwrap_or_default();
    let from_end = extras.before_last | extras.nearest_weekday_before_last;
    let earliest = (pattern.sets.days | extras.nearest_weekday | extras.calendar_days).trailing_zeros() + 1;
    let months = values(pattern.sets.months, 1).into_iter();
    let short: Vec<_> = months.filter(|&month| SHORTEST[month as usize - 1] < earliest).collect();
    if short.is_empty() || pattern.sets.months.is_power_of_two() || from_end != 0 || pattern.sets.either_day {
        return None;
    }
    let names = list(short.into_iter().filter_map(|month| Field::Month.name_of(month)).map(str::to_owned));
    let leap = if earliest == 29 { " outside leap years" } else { "" };
    Some(format!("it skips {names}{leap}, for want of a {}; `L` is the last day of any month", ordinal(earliest)))
}

fn weekday_spelling(layout: &Layout<'_>) -> Option<String> {
    let text = layout.word(Field::Weekday).text;
    let names = weekdays_by_name(text, layout.syntax)?;
    let in_spring = weekdays_by_name(text, Syntax::Spring);
    match layout.syntax {
        _ if text.eq_ignore_ascii_case("L") => {
            Some("`L` alone as the day of the week is every Saturday; the month's last Saturday is `SATL`".to_owned())
        }
        Syntax::Quartz if has_numbered_weekday(text) && names != "*" => Some(format!(
            "the day of the week `{text}` is `{names}`: 1 is Sunday in Quartz, but Monday in Spring and Unix; names leave no doubt"
        )),
        Syntax::Shared => in_spring
            .filter(|in_spring| *in_spring != names)
            .map(|in_spring| format!("the day of the week `{text}` is `{names}` here, but `{in_spring}` in Spring")),
        _ => None,
    }
}

fn two_day_fields(layout: &Layout<'_>, sets: &Sets) -> Option<String> {
    let note = match (sets.either_day, sets.days != ALL_DAYS && sets.weekdays != ALL_WEEKDAYS) {
        _ if layout.syntax != Syntax::Unix => return None,
        (true, _) => "it fires on days that match either day field, not only on those that match both",
        (false, true) => {
            "a day field starts with `*`, so as in Unix cron it fires only on days that match both day fields"
        }
        (false, false) => return None,
    };
    Some(note.to_owned())
}
