//! Timers for closures, with no scheduler.

use std::time::Duration;

use scheduler_runtime::prelude::*;

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let (timer, step) = (Timer::new(), Duration::from_millis(100));
    let ticking = timer.fixed_rate(Duration::ZERO, step, || async { println!("tick") })?;
    timer.fixed_delay(step, step * 2, Blocking(|| println!("this one may block")))?;
    timer.after(step * 3, move || async move {
        ticking.cancel();
        println!("no more ticks");
    });

    tokio::time::sleep(step * 6).await;
    println!("timers left to cancel: {}", timer.cancel_all());
    Ok(())
}
