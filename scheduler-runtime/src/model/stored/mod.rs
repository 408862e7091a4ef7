//! The state that a store keeps beside users' definitions, and how the rules ask for it and change it.
//!
//! Only those who write a store need these types.

mod changes;
mod document;
mod gate;
mod job;
mod lane;
mod node;
mod progress;
mod reads;
mod run;
mod trigger;

pub use changes::{Changes, JobWrite, NodeWrite, TriggerWrite, Wake};
pub use document::{CalendarRecord, Document, DocumentId, Ledger, PausedGroups, Revision};
pub use gate::{Gate, Limits};
pub use job::{JobRecord, JobState, Pause};
pub use lane::{Lane, Need};
pub use node::{Incarnation, NodeRecord};
pub use progress::{CatchUp, Progress};
pub use reads::{JobSelect, Reads, RunSelect, Snapshot, Tag, TriggerSelect};
pub use run::{Fence, Fire, FireDetail, Interrupt, Run, Upstream};
pub use trigger::{Role, RowId, TriggerRecord, TriggerState, TriggerStatus};
