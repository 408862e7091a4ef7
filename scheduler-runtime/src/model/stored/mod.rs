//! The state that a store keeps beside users' definitions. Only those who write a store need these types.

mod progress;

pub use progress::{CatchUp, Progress};
