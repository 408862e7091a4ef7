//! Lengths of time as people write them: `500ms`, `1h 30m`, `30d`, `PT5S`.

use std::time::Duration;

use jiff::fmt::friendly::{SpanParser, SpanPrinter};
use jiff::{Span, SpanRelativeTo};

use crate::civil::DAY;
use crate::error::{Problem, Quoted, explains_problem};

const LONGEST_TEXT: usize = 128;
const UNITS: &str = "write whole numbers with the units `d`, `h`, `m`, `s` or `ms`, largest first, such as `1h 30m`";

/// Why a duration was refused. `Display` gives the message and the help.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DurationError {
    problem: Box<Problem>,
}

explains_problem!(DurationError);

/// Reads a duration with units, or in ISO 8601, in any letter case. A day is 24 hours.
///
/// # Errors
///
/// A bare number, a negative length, months and years (whose length varies), and anything unreadable.
pub fn parse(text: &str) -> Result<Duration, DurationError> {
    let text = text.trim();
    let refuse =
        |why: &str, help: &str| DurationError { problem: Problem::new(format!("{} {why}", Quoted(text)), help) };
    let unreadable = || refuse("is not a duration", UNITS);
    let negative = || refuse("is negative", "a duration is zero or more");
    if text.len() > LONGEST_TEXT {
        return Err(unreadable());
    }
    if text.starts_with('-') {
        return Err(negative());
    }
    if is_digits(&text.replacen('.', "", 1)) {
        return Err(refuse("has no unit", &format!("write `{text}s` for seconds or `{text}ms` for milliseconds")));
    }
    let lower = text.to_lowercase();
    let Ok(span) = lower.parse::<Span>() else {
        // A `Span` ends at 20,000 years, and `format` can write more.
        return SpanParser::new().parse_unsigned_duration(&lower).map_err(|_| unreadable());
    };
    if span.is_negative() {
        return Err(negative());
    }
    if span.get_years() != 0 || span.get_months() != 0 {
        let help = "write days, such as `30d`, or use a cron or calendar-interval schedule";
        return Err(refuse("counts months or years, whose length varies", help));
    }
    span.to_duration(SpanRelativeTo::days_are_24_hours()).and_then(Duration::try_from).map_err(|_| unreadable())
}

/// As [`parse`], but a bare whole number is milliseconds, as in Quartz's and Spring's settings.
///
/// # Errors
///
/// Those of [`parse`].
pub fn parse_or_millis(text: &str) -> Result<Duration, DurationError> {
    let text = text.trim();
    if !is_digits(text) {
        return parse(text);
    }
    text.parse().map(Duration::from_millis).map_err(|_| DurationError {
        problem: Problem::new(format!("{} milliseconds is too long", Quoted(text)), UNITS),
    })
}

/// Writes a duration so that [`parse`] reads it back exactly: `1h 30m`, `30d`, `0s`.
pub fn format(duration: Duration) -> String {
    let printer = SpanPrinter::new();
    let days = duration.as_secs() / DAY as u64;
    let days_fit_a_span = i64::try_from(days).is_ok_and(|days| Span::new().try_days(days).is_ok());
    if days == 0 || !days_fit_a_span {
        return printer.unsigned_duration_to_string(&duration);
    }
    match duration - Duration::from_secs(days * DAY as u64) {
        Duration::ZERO => format!("{days}d"),
        rest => format!("{days}d {}", printer.unsigned_duration_to_string(&rest)),
    }
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
