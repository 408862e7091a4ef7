//! Pure functions of state and time. Every scheduling rule is written here, once, for every store and every interface.

pub(crate) mod claim;
pub(crate) mod completion;
mod dependencies;
mod draft;
pub(crate) mod edit;
mod effects;
mod env;
mod lane;
pub(crate) mod liveness;
pub(crate) mod membership;
pub(crate) mod overdue;
mod pending;
pub(crate) mod placeholders;
pub(crate) mod reconcile;
mod retry;
pub(crate) mod revision;
pub mod timetable;
pub mod validate;
pub(crate) mod why;
pub(crate) mod wording;

pub(crate) use draft::{Draft, Known};
pub(crate) use effects::Effects;
pub(crate) use env::Env;
