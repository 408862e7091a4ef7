//! When triggers fire: fixed vectors, seeded properties, and the rules that neither covers.
#![expect(clippy::unwrap_used, reason = "a helper that cannot go on fails its test")]

mod calendars;
mod custom;
mod edits;
mod misfires;
mod properties;
mod schedules;
mod support;
mod validation;
mod vectors;
