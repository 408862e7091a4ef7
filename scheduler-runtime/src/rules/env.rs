use std::collections::BTreeMap;
use std::time::Duration;

use smol_str::SmolStr;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed, xxh3_128_with_seed};

use crate::Result;
use crate::model::{FireId, Moment, Settings, Trigger, Zone};

/// The settings that rules depend on.
#[derive(Clone, Debug)]
pub(crate) struct Env {
    pub(crate) instance_id: SmolStr,
    pub(crate) application: SmolStr,
    /// An error only matters once a trigger needs the zone.
    pub(crate) default_zone: Result<Zone>,
    pub(crate) misfire_threshold: Duration,
    pub(crate) group_limits: BTreeMap<SmolStr, u32>,
    cluster: u64,
}

impl Env {
    pub(crate) fn new(settings: &Settings, instance_id: SmolStr) -> Self {
        Self {
            instance_id,
            application: settings.application.clone(),
            default_zone: settings.time_zone.map_or_else(|| Ok(Zone::system()?), Ok),
            misfire_threshold: settings.job_store.misfire_threshold,
            group_limits: settings.group_limits.clone(),
            cluster: xxh3_64(settings.instance_name.as_bytes()),
        }
    }

    /// The id of a slot. It is derived, not drawn, so that it holds even for a store that was lost and filled again.
    /// `salt` tells apart fires that share a trigger and a time.
    pub(crate) fn fire_id(&self, trigger: &Trigger, slot: Moment, salt: i64) -> FireId {
        let time = (i128::from(slot.as_millis()) << 64 | i128::from(salt)).to_le_bytes();
        let seed = xxh3_64_with_seed(trigger.job.as_str().as_bytes(), xxh3_64_with_seed(&time, self.cluster));
        let hash = xxh3_128_with_seed(trigger.key.as_str().as_bytes(), seed);
        FireId(uuid::Builder::from_custom_bytes(hash.to_be_bytes()).into_uuid())
    }
}
