//! Pure functions of state and time. Every scheduling rule is written here, once.

pub mod timetable;
pub mod validate;
