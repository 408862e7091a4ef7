//! The time of day in English.

use super::phrases::{Stride, list, ranges, values};
use crate::pattern::Sets;

/// Up to this many times a day are listed one by one.
const MOST_CLOCK_TIMES: usize = 6;

pub(super) struct Time {
    pub text: String,
    /// It names times of day, and so does not say by itself that it repeats.
    pub is_clock_time: bool,
}

pub(super) fn describe(sets: &Sets) -> Time {
    let (seconds, minutes, hours) = (values(sets.seconds, 0), values(sets.minutes, 0), values(sets.hours, 0));
    let clock = |hour: u32, minute: u32, second: u32| match seconds[..] {
        [0] => format!("{hour:02}:{minute:02}"),
        _ => format!("{hour:02}:{minute:02}:{second:02}"),
    };
    let per_hour = seconds.len() * minutes.len();
    if per_hour * hours.len() <= MOST_CLOCK_TIMES
        || (per_hour == 1 && Stride::of(&hours).is_none() && hours.len() <= 12)
    {
        let mut times = Vec::new();
        for &hour in &hours {
            for &minute in &minutes {
                times.extend(seconds.iter().map(|&second| clock(hour, minute, second)));
            }
        }
        return Time { text: format!("at {}", list(times)), is_clock_time: true };
    }
    let text = match (&seconds[..], &minutes[..], Stride::of(&hours)) {
        (&[0], &[0], Some(hours)) if hours.fills(24) => hours.every("hour"),
        (&[second], &[minute], Some(hours)) if hours.step > 1 || !hours.fills(24) => {
            let (first, last) = (clock(hours.first, minute, second), clock(hours.last, minute, second));
            format!("{} from {first} to {last}", hours.every("hour"))
        }
        _ => field_by_field(&seconds, &minutes, &hours),
    };
    Time { text, is_clock_time: false }
}

fn field_by_field(seconds: &[u32], minutes: &[u32], hours: &[u32]) -> String {
    let steady = |values: &[u32]| Stride::of(values).filter(|stride| stride.fills(60));
    let (mut text, mut repeats) = match steady(seconds) {
        Some(stride) => (stride.every("second"), true),
        None => (format!("at {}", numbered("second", seconds)), false),
    };
    match (seconds, steady(minutes)) {
        ([0], Some(stride)) => (text, repeats) = (stride.every("minute"), true),
        ([0], None) => text = format!("at {}", numbered("minute", minutes)),
        (_, Some(Stride { step: 1, .. })) if repeats => {}
        (_, Some(stride)) if !repeats => {
            text += if stride.step == 1 { " of " } else { ", " };
            (text, repeats) = (text + &stride.every("minute"), true);
        }
        _ => (text, repeats) = (format!("{text} of {}", numbered("minute", minutes)), false),
    }
    if !repeats {
        text += if hours.len() == 24 { " of every hour" } else { " of the hour" };
    }
    if hours.len() < 24 {
        let stretches =
            hours.chunk_by(|&a, &b| a + 1 == b).filter_map(|stretch| Some((stretch.first()?, stretch.last()?)));
        let windows: Vec<_> = stretches.map(|(first, last)| format!("from {first:02}:00 to {last:02}:59")).collect();
        text += &match windows.len() {
            ..=3 => format!(", {}", list(windows)),
            _ => format!(", during {}", numbered("hour", hours)),
        };
    }
    text
}

/// `minute 5`, `minutes 10 to 20 and 30`, `minutes 0, 7, 14 … 56`.
fn numbered(unit: &str, values: &[u32]) -> String {
    match Stride::of(values) {
        Some(Stride { first, last, step }) if step > 1 && values.len() > 6 => {
            format!("{unit}s {first}, {}, {} … {last}", first + step, first + 2 * step)
        }
        _ => {
            format!("{unit}{} {}", if values.len() == 1 { "" } else { "s" }, ranges(values, |value| value.to_string()))
        }
    }
}
