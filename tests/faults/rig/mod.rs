//! What the scenarios are made of.

mod audit;
mod cluster;
pub mod jobs;
mod journal;
mod node;
pub mod program;
mod proxy;
#[path = "../../support/servers.rs"]
pub mod servers;
mod store;

use std::sync::LazyLock;
use std::time::{Duration, Instant, SystemTime};

use scheduler_runtime::model::Moment;

pub use self::cluster::{CHECK_IN, Cluster, LEASE};
pub use self::journal::{Note, Step};
pub use self::node::Node;
pub use self::proxy::{Fate, Proxy};
pub use self::store::Store;

/// How long anything may take, on a machine that is busy with much else.
const PATIENCE: Duration = Duration::from_secs(90);

/// Polls until `look` finds something.
#[track_caller]
pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    insist(|| look().ok_or_else(|| what.to_owned()))
}

/// Polls until `check` no longer says what it is waiting for. Each new thing that it waits for gets the whole patience.
#[track_caller]
pub fn insist<T>(mut check: impl FnMut() -> Result<T, String>) -> T {
    let (mut began, mut awaited) = (Instant::now(), String::new());
    loop {
        match check() {
            Ok(found) => return found,
            Err(what) if what != awaited => (began, awaited) = (Instant::now(), what),
            Err(what) => assert!(began.elapsed() < PATIENCE, "gave up waiting: {what}"),
        }
        std::thread::sleep((began.elapsed() / 10).clamp(Duration::from_millis(50), Duration::from_millis(500)));
    }
}

/// The first value in an ordinary run, and the second under `scripts/soak`.
pub fn short_or_soak<T>(short: T, soak: T) -> T {
    if std::env::var_os("SCHEDULER_SOAK").is_some() { soak } else { short }
}

pub fn now() -> Moment {
    SystemTime::now().into()
}

pub fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

fn block_on<T>(future: impl Future<Output = T>) -> T {
    static RUNTIME: LazyLock<tokio::runtime::Runtime> =
        LazyLock::new(|| tokio::runtime::Runtime::new().expect("a runtime"));
    RUNTIME.block_on(future)
}
