use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use crate::model::Moment;
use crate::model::serde_helpers::duration;

/// One life of one node: a random positive number, chosen each time it joins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Incarnation(pub i64);

impl fmt::Display for Incarnation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A member of the cluster, alive or lately dead.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct NodeRecord {
    /// Which life of the node this is.
    pub incarnation: Incarnation,
    /// Its name.
    pub instance_id: SmolStr,
    /// The application whose declarations it holds.
    pub application: SmolStr,
    /// The number of the revision that it holds.
    pub revision: u32,
    /// That revision's [release](super::Revision::release).
    pub release: u32,
    /// When its process first joined.
    pub started: Moment,
    /// How often it checks in.
    #[serde(with = "duration")]
    pub checkin_interval: Duration,
    /// How long it may be silent.
    #[serde(with = "duration")]
    pub timeout: Duration,
    /// Whether it is claiming runs, rather than standing by.
    pub firing: bool,
    /// The [digests](super::Lane::digest_of_needs) of what stored rows need and it does not have. Usually none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lacks: Vec<u32>,
    /// When it last checked in. Only the store sets this.
    pub last_seen: Moment,
    /// Whether the store can see that its connection or file lock is gone. Only the store sets this.
    pub disconnected: bool,
    /// Whether it has been declared dead, which is for good. Only the store sets this.
    pub dead: bool,
}
