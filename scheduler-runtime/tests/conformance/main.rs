//! When triggers fire: fixed vectors, seeded properties, and the rules that neither covers.
#![expect(clippy::unwrap_used, reason = "a helper that cannot go on fails its test")]

mod support;
mod vectors;
