//! An expression in words: what it means, and what its author may have got wrong.

mod dates;
mod notes;
mod phrases;
mod times;

pub(crate) use notes::notes;

use crate::Cron;

pub(crate) fn describe(cron: &Cron) -> String {
    if cron.is_disabled() {
        return "Disabled".to_owned();
    }
    let pattern = cron.pattern();
    let (time, dates) = (times::describe(pattern.sets), dates::describe(pattern));
    let mut text = match (time.is_clock_time, dates.is_empty()) {
        (true, true) => format!("{}, every day", time.text),
        (false, true) => time.text,
        (_, false) => format!("{}, {}", time.text, dates.join(", ")),
    };
    if let Some(initial) = text.get_mut(..1) {
        initial.make_ascii_uppercase();
    }
    text
}
