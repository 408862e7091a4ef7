//! What `cron-next` asks and how it is timed, for this scheduler and for the Rust peers.

use std::hint::black_box;
use std::time::{Duration, Instant};

pub const ALL: &[&str] = &[
    "* * * * * ?",
    "0 */5 * * * ?",
    "0 0 * * * ?",
    "0 0 12 * * ?",
    "0 15 10 ? * MON-FRI",
    "0 0/30 9-17 ? * MON-FRI",
    "15,45 10-20 6,18 * * ?",
    "0 0 0 1 JAN,APR,JUL,OCT ?",
    "0 15 10 L * ?",
    "0 0 9 15W * ?",
    "0 0 18 ? * FRIL",
    "0 30 8 ? * TUE#2",
];
/// Those without `L`, `W` or `#`.
pub const PLAIN: &[&str] = ALL.split_at(8).0;
pub const CHAIN_LENGTH: usize = 100;

/// The best of four half-second rounds.
pub fn rate_per_second<T>(operations_per_call: usize, call: impl Fn() -> T) -> u64 {
    let round = |_| {
        let (start, mut operations) = (Instant::now(), 0);
        while start.elapsed() < Duration::from_millis(500) {
            black_box(call());
            operations += operations_per_call;
        }
        (operations as f64 / start.elapsed().as_secs_f64()) as u64
    };
    (0..4).map(round).max().unwrap_or(0)
}
