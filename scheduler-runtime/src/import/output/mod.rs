//! The draft as text.

mod context;
mod stubs;
mod yaml;

pub use context::yaml;
pub use stubs::stubs;
pub use yaml::is_unprintable;
