//! Times and amounts as people read them.

use std::time::Duration;

use crate::model::{Moment, Zone};

/// `Mon 2030-01-07 09:00:00 CET`, with milliseconds if it has any.
pub(crate) fn local(time: Moment, zone: Zone) -> String {
    jiff::ZonedDateTime::new(time.timestamp(), zone.time_zone().clone())
        .strftime("%a %Y-%m-%d %H:%M:%S%.f %Z")
        .to_string()
}

/// A length in its two largest units: `3h 20m`.
pub(crate) fn roughly(length: Duration) -> String {
    let unit = match length.as_secs() {
        0 => 1,
        1..3600 => 1000,
        3600..86_400 => 60_000,
        86_400..864_000 => 3_600_000,
        _ => 86_400_000,
    };
    let millis = u64::try_from(length.as_millis()).unwrap_or(u64::MAX);
    scheduler_cron::duration::format(Duration::from_millis(millis - millis % unit))
}

/// `in 5m`, `2h 10m ago` or `now`.
pub(crate) fn relative(time: Moment, now: Moment) -> String {
    match (time.since(now), now.since(time)) {
        (ahead, _) if ahead.as_secs() > 0 => format!("in {}", roughly(ahead)),
        (_, behind) if behind.as_secs() > 0 => format!("{} ago", roughly(behind)),
        _ => "now".to_owned(),
    }
}

/// `1 job`, `2 jobs`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
