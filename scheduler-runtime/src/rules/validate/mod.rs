//! The one validation of jobs, triggers and calendars, whether they come from code, a file or HTTP.
//!
//! Each error names the key at fault as a file spells it, and says how to put it right.

mod calendar;
mod cycle;
mod job;
mod trigger;

use std::fmt::Display;
use std::time::Duration;

pub use calendar::calendar;
pub use cycle::cycle;
pub use job::{job, job_data};
pub use trigger::trigger;

use crate::model::Key;
use crate::{Error, Result};

/// No interval, delay or timeout is longer than this many years. A longer one is a slip of the unit.
const MOST_YEARS: u32 = 1000;
const LONGEST: Duration = Duration::from_secs(MOST_YEARS as u64 * 366 * 86_400);

#[cold]
fn refuse(field: &'static str, message: impl Display, help: impl Display) -> Result<()> {
    Err(Error::invalid(message).with_field(field).with_help(help))
}

/// Checks the name of a calendar, a bean or anything else that is stored under a name that users choose.
///
/// # Errors
///
/// If it is empty, too long or holds a control character. `what` begins the message.
pub fn name(what: &str, name: &str) -> Result<()> {
    let error = if name.trim().is_empty() {
        Error::invalid(format_args!("{what} is empty")).with_help("give it a name")
    } else if name.len() > Key::MAX_LEN {
        Error::invalid(format_args!("{what} is {} bytes long", name.len()))
            .with_help(format_args!("shorten it to {} bytes", Key::MAX_LEN))
    } else if let Some(control) = name.chars().find(|letter| letter.is_control()) {
        Error::invalid(format_args!("{what} {name:?} holds the control character {control:?}")).with_help("remove it")
    } else {
        return Ok(());
    };
    Err(error)
}

fn key(what: &str, key: &Key) -> Result<()> {
    name(what, key.as_str())?;
    let empty = if key.group().trim().is_empty() {
        "group"
    } else if key.name().trim().is_empty() {
        "name"
    } else {
        return Ok(());
    };
    Err(Error::invalid(format_args!("{what} `{key}` has an empty {empty}"))
        .with_help("write `group/name`, or a bare name"))
}

/// A length of time that may be zero.
fn wait(field: &'static str, length: Duration) -> Result<()> {
    if length > LONGEST {
        return refuse(field, format_args!("`{field}` is longer than {MOST_YEARS} years"), "check its unit");
    }
    Ok(())
}

/// A length of time that must be a millisecond or more.
fn period(field: &'static str, length: Duration) -> Result<()> {
    if length < Duration::from_millis(1) {
        let what = if length.is_zero() { "zero" } else { "shorter than a millisecond" };
        return refuse(field, format_args!("`{field}` is {what}"), "make it 1ms or longer");
    }
    wait(field, length)
}
