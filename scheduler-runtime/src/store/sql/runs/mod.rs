//! The runs in flight.
//!
//! A row for each run is most of what a fire costs a server. So a large claim stores its runs in *parcels*: rows that
//! hold many, filed under the empty job key. A parcel pays while its runs end together. Once they turn out not to, the
//! rest are unpacked into rows of their own, which keeps parcels few enough for every search to look at them all.
//!
//! A run only ever moves out of a parcel. So whoever looks at the parcels first and at the other rows afterwards finds it.

mod find;
mod interrupts;
mod record;
mod row;
mod write;

use std::sync::Arc;

use hashbrown::HashMap;
use parking_lot::Mutex;

pub(super) use self::find::{Scope, held_by};
use self::row::Member;
pub(super) use self::row::{GOING, Occupant, RunRow};
use super::session::Session;

/// The fewest runs that a parcel holds.
const FEWEST: usize = 64;

/// The members of the parcels that this process has seen, by their digest.
#[derive(Default)]
pub(super) struct KnownParcels(Mutex<HashMap<i64, Arc<[Member]>>>);

/// The table, in one transaction.
pub(super) struct Runs<'a> {
    pub(super) session: &'a mut Session,
    pub(super) known: &'a KnownParcels,
}
