use parking_lot::RwLock;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::model::JobData;
use crate::{Error, Result};

/// Values that all runs on one node share. It begins as `scheduler.context`, and is never stored.
#[derive(Debug, Default)]
pub struct SchedulerContext(RwLock<JobData>);

pub(super) fn read<T: DeserializeOwned>(name: &str, value: Option<&Value>) -> Result<Option<T>> {
    let typed = value.map(|value| crate::registry::from_value(value)).transpose();
    typed.map_err(|error: Error| error.context(format_args!("the value of `{name}`")))
}

impl SchedulerContext {
    pub(crate) fn new(values: &JobData) -> Self {
        Self(RwLock::new(values.clone()))
    }

    /// The value under `name`, if there is one.
    ///
    /// # Errors
    ///
    /// If it is not a `T`.
    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        read(name, self.0.read().get(name))
    }

    /// Sets the value under `name`.
    pub fn put(&self, name: impl Into<String>, value: impl Into<Value>) {
        self.0.write().insert(name.into(), value.into());
    }

    /// Reads and changes the values in one step, with no other run in between.
    pub fn update<T>(&self, change: impl FnOnce(&mut JobData) -> T) -> T {
        change(&mut self.0.write())
    }

    /// Applies what a reload changed, and leaves alone what runs have written under other names.
    pub(crate) fn reconfigure(&self, old: &JobData, new: &JobData) {
        let mut values = self.0.write();
        values.retain(|name, _| new.contains_key(name) || !old.contains_key(name));
        let changed = new.iter().filter(|(name, value)| old.get(*name) != Some(value));
        values.extend(changed.map(|(name, value)| (name.clone(), value.clone())));
    }
}
