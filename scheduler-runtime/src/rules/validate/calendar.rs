use jiff::civil;

use super::refuse;
use crate::Result;
use crate::model::{Calendar, Exclusion, MonthDay};
use crate::rules::timetable;

const LONGEST_CHAIN: usize = 64;

/// Checks a calendar and its bases.
///
/// # Errors
///
/// If it names a day that no year has, or a custom class that cannot be built, or has too many bases.
pub fn calendar(calendar: &Calendar) -> Result<()> {
    if calendar.chain().nth(LONGEST_CHAIN).is_some() {
        let message = format_args!("the chain of base calendars is over {LONGEST_CHAIN} long");
        return refuse("base", message, "merge calendars of the same kind");
    }
    calendar.chain().try_for_each(|link| exclusion(&link.excludes))
}

fn exclusion(excludes: &Exclusion) -> Result<()> {
    match excludes {
        Exclusion::Annual(days) => days.iter().find(|day| !exists(**day)).map_or(Ok(()), |MonthDay { month, day }| {
            refuse(
                "days",
                format_args!("no year has the day {month:02}-{day:02}"),
                "write the month first, as in 12-25",
            )
        }),
        Exclusion::Monthly(days) => days.iter().find(|day| !(1..=31).contains(*day)).map_or(Ok(()), |day| {
            refuse(
                "days",
                format_args!("no month has a day {day}"),
                "days go from 1 to 31; a cron calendar has `L` for the last",
            )
        }),
        Exclusion::Cron(cron) if cron.uses_calendar() => {
            refuse("cron", "`C` has no meaning in a calendar's own expression", "remove the `C`")
        }
        Exclusion::Custom(custom) => timetable::check_calendar_class(custom),
        Exclusion::Weekly(_) | Exclusion::Holiday(_) | Exclusion::Daily { .. } | Exclusion::Cron(_) => Ok(()),
    }
}

fn exists(MonthDay { month, day }: MonthDay) -> bool {
    const LEAP_YEAR: i16 = 2000;
    civil::Date::new(LEAP_YEAR, month.cast_signed(), day.cast_signed()).is_ok()
}
