//! Where jobs, triggers, runs and history are kept, and the contract that every such place meets.
//!
//! A store holds no scheduling rule. It reads state, the rules say what changes, and it commits that only if the state
//! was locked or is unchanged. What it does enforce is order (lanes), gates, counters and fences.

mod class;
mod contract;
mod hints;
mod memory;
mod query;
#[cfg(feature = "redis")]
mod redis;
pub mod sql;
#[cfg(feature = "store-suite")]
pub mod suite;

pub use async_trait::async_trait;
pub use class::{Opening, StoreClass, StoreOptions, open};
pub use contract::{Admission, Candidate, Due, LaneHead, LaneId, Locked, Purpose, Roll, Store, Traits, Transaction};
pub use hints::{Hints, Subscription};
pub use memory::MemoryStore;
pub use query::{Activity, Census, HistoryQuery, HistoryRow, JobQuery, TriggerOrder, TriggerQuery};
