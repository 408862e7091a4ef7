//! A job scheduler.
