//! Refuses a literal that cannot work. Loading checks everything again, with placeholders filled in.

use proc_macro2::Span;
use scheduler_cron::{Cron, Dialect, Zone, duration, nearest};
use syn::{Error, Result};

use super::table::{DAYS, MISFIRE_INSTRUCTIONS, Shape};
use crate::error_with_help;

/// Checks a scalar. `dialect` is the attribute's `cron_dialect`, as written.
pub fn check(key: &str, shape: Shape, text: &str, span: Span, dialect: Option<&str>) -> Result<()> {
    let refuse = |message: &str, help: Option<&str>| match help {
        Some(help) => error_with_help(span, message, help),
        None => Error::new(span, message),
    };
    let require =
        |holds: bool, what: &str| if holds { Ok(()) } else { Err(refuse(&format!("`{key}` takes {what}"), None)) };
    let is = |words: &[&str]| words.iter().any(|word| plain(word) == plain(text));
    let choose = |fits: bool, words: &[&str]| match nearest(text, words.iter().copied()) {
        _ if fits => Ok(()),
        Some(word) => Err(refuse(&format!("`{key}` cannot be {text:?}"), Some(&format!("did you mean {word:?}?")))),
        None => require(false, &format!("one of \"{}\"", words.join("\", \""))),
    };
    let is_time = || jiff::fmt::temporal::Pieces::parse(text.trim()).is_ok();
    match shape {
        Shape::Flag => require(is(&["true", "false"]), "`true` or `false`"),
        Shape::Whole(least, most) => require(
            text.parse().is_ok_and(|number| (least..=most).contains(&number)),
            &format!("a whole number from {least} to {most}"),
        ),
        Shape::Factor => require(text.parse().is_ok_and(|factor: f64| factor >= 1.0), "a number of at least 1"),
        Shape::Duration | Shape::Limit | Shape::Delay | Shape::Period => {
            let parse =
                if matches!(shape, Shape::Delay | Shape::Period) { duration::parse_or_millis } else { duration::parse };
            let length = parse(text).map_err(|error| refuse(error.message(), error.help()))?;
            require(matches!(shape, Shape::Duration | Shape::Delay) || !length.is_zero(), "a duration longer than zero")
        }
        // A dialect that is a placeholder leaves the expression for later, and a wrong one has its own error.
        Shape::Cron => match dialect.map(str::parse).transpose() {
            Ok(dialect) => {
                Cron::parse_in(text, dialect).map(drop).map_err(|error| refuse(error.message(), error.help()))
            }
            Err(_) => Ok(()),
        },
        Shape::Dialect => choose(text.parse::<Dialect>().is_ok(), &["quartz", "spring", "unix"]),
        Shape::Zone => Zone::get(text).map(drop).map_err(|error| refuse(error.message(), error.help())),
        Shape::Time => require(is_time(), "a time such as \"2030-01-31T09:00:00\""),
        Shape::At => require(
            is(&["now", "startup"]) || is_time(),
            "\"now\", \"startup\" or a time such as \"2030-01-31T09:00:00\"",
        ),
        Shape::TimeOfDay => require(
            [text, &format!("0{text}")].iter().any(|text| text.parse::<jiff::civil::Time>().is_ok()),
            "a time of day such as \"09:30\"",
        ),
        Shape::Day => choose(is(DAYS) || DAYS.iter().any(|day| day[..3] == plain(text)), DAYS),
        Shape::Concurrency => require(
            is(&["true", "false", "perTrigger"]) || text.parse::<std::num::NonZeroU32>().is_ok(),
            "`true`, `false`, \"perTrigger\" or a limit of at least 1",
        ),
        Shape::Misfire => choose(is_misfire_instruction(text), MISFIRE_INSTRUCTIONS),
        Shape::Unit(units) => choose(units.contains(&plain(text).trim_end_matches('s')), units),
        Shape::Choice(words) => choose(is(words), words),
        Shape::Text | Shape::Several(_) | Shape::Data | Shape::Table(..) => Ok(()),
    }
}

/// Also by the name of Quartz's constant, such as `MISFIRE_INSTRUCTION_RESCHEDULE_NOW_WITH_EXISTING_REPEAT_COUNT`.
fn is_misfire_instruction(text: &str) -> bool {
    let short = plain(text).trim_start_matches("misfireinstruction").replace("reschedule", "").replace("repeat", "");
    matches!(&*short, "ignoremisfirepolicy" | "fireandproceed")
        || MISFIRE_INSTRUCTIONS.iter().any(|name| plain(name) == short)
}

/// A word without letter case, `-` and `_`.
pub fn plain(word: &str) -> String {
    word.trim().replace(['-', '_'], "").to_lowercase()
}
