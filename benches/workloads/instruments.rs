//! The wall clock, CPU time and memory of this process.

use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, ensure};
use nix::time::ClockId;

pub fn now_micros() -> i64 {
    SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_micros() as i64
}

/// User and system time together.
pub fn cpu_seconds() -> Result<f64> {
    Ok(Duration::from(ClockId::CLOCK_PROCESS_CPUTIME_ID.now()?).as_secs_f64())
}

/// A line of `/proc/self/status`, in bytes.
fn status_bytes(field: &str) -> Result<f64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix(field)).context("no such field")?;
    Ok(line.trim().trim_end_matches(" kB").parse::<f64>()? * 1024.0)
}

pub fn rss_bytes() -> Result<f64> {
    status_bytes("VmRSS:")
}

pub fn peak_rss_bytes() -> Result<f64> {
    status_bytes("VmHWM:")
}

/// What the allocator has handed out and not got back.
#[expect(unsafe_code, reason = "the C library has no safe wrapper for this")]
pub fn heap_bytes() -> f64 {
    // SAFETY: `mallinfo2` takes nothing and only reads the allocator's counters.
    let info = unsafe { nix::libc::mallinfo2() };
    (info.uordblks + info.hblkhd) as f64
}

pub const MIB: f64 = 1_048_576.0;

pub fn round(value: f64) -> f64 {
    (value * 1000.0).round() / 1000.0
}

/// Waits until `done`, and says whether that came within `limit`.
pub async fn eventually(limit: Duration, mut done: impl AsyncFnMut() -> Result<bool>) -> Result<bool> {
    let start = Instant::now();
    while !done().await? {
        if start.elapsed() > limit {
            return Ok(false);
        }
        tokio::time::sleep(Duration::from_millis(2)).await;
    }
    Ok(true)
}

/// Waits until `done`, and fails if that takes minutes.
pub async fn wait_for(what: &str, done: impl AsyncFnMut() -> Result<bool>) -> Result<()> {
    ensure!(eventually(Duration::from_secs(120), done).await?, "gave up waiting for {what}");
    Ok(())
}
