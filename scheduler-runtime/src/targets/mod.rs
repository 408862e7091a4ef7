//! The targets that need no Rust: child processes and HTTP requests. Listeners use them too.

pub(crate) mod echo;
pub(crate) mod http;
mod output;
pub(crate) mod process;

pub(crate) use output::Output;
