//! Times as people type them, and as tables show them.

use std::time::Duration;

use jiff::civil;

use super::output::{Cell, FAINT, PLAIN};
use crate::model::{Moment, Settings, When, Zone};
use crate::rules::wording;
use crate::{Error, Result};

/// The zone of triggers that name none.
pub(super) fn default_zone(settings: &Settings) -> Result<Zone> {
    Ok(settings.time_zone.map_or_else(Zone::system, Ok)?)
}

/// Reads the value of `option`: a date and time, `now`, `2h ago`, or a time of day, which is the latest such time.
pub(super) fn parse(option: &str, text: &str, zone: Zone, now: Moment) -> Result<Moment> {
    let text = text.trim();
    if text.eq_ignore_ascii_case("now") {
        return Ok(now);
    }
    if let Some(length) = text.strip_suffix("ago") {
        let length = scheduler_cron::duration::parse(length).map_err(|error| Error::invalid(error).context(option))?;
        return Ok(now - length);
    }
    // An offset or a date makes it more than a time of day, and so must not be dropped.
    let is_time_of_day = text.contains(':') && text.chars().all(|c| c.is_ascii_digit() || matches!(c, ':' | '.'));
    match text.parse::<civil::Time>() {
        Ok(time) if is_time_of_day => {
            let on = |day: Moment| When::Local(day.in_zone(zone).date().to_datetime(time)).resolve(zone);
            let midnight = When::Local(now.in_zone(zone).start_of_day()).resolve(zone);
            Ok(if on(now) <= now { on(now) } else { on(midnight - Duration::from_millis(1)) })
        }
        _ => Ok(text.parse::<When>().map_err(|error| error.context(option))?.resolve(zone)),
    }
}

/// The time on the clock, and how far that is from `now`.
pub(super) fn cells(time: Moment, zone: Zone, now: Moment) -> [Cell; 2] {
    [(PLAIN, wording::local(time, zone)), (FAINT, wording::relative(time, now))]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_read_in_the_zone() {
        let (zone, now) = ("Europe/Berlin".parse().unwrap(), "2030-01-10T08:00:00Z".parse().unwrap());
        for (text, meant) in [
            ("now", "2030-01-10T08:00:00Z"),
            ("1h 30m ago", "2030-01-10T06:30:00Z"),
            ("03:00", "2030-01-10T02:00:00Z"),
            ("23:15:30", "2030-01-09T22:15:30Z"),
            ("2030-07-01", "2030-06-30T22:00:00Z"),
            ("2030-07-01 03:00", "2030-07-01T01:00:00Z"),
            ("2030-07-01T03:00:00+09:00", "2030-06-30T18:00:00Z"),
        ] {
            assert_eq!(parse("--at", text, zone, now).unwrap().to_string(), meant, "{text}");
        }
        for text in ["", "3", "25:00", "03:00+09:00", "5 ago", "2030-02-30"] {
            assert!(parse("--at", text, zone, now).is_err_and(|error| error.message().starts_with("--at")), "{text}");
        }
    }
}
