//! Adding and removing listeners while the scheduler runs.

use super::Scheduler;
use crate::Result;
use crate::listeners::Listener;

impl Scheduler {
    /// Tells `listener` what happens on this node from now on. It replaces one that code added under the same name.
    ///
    /// # Errors
    ///
    /// If the scheduler has been shut down, or the listener's thread cannot be started.
    pub fn add_listener(&self, name: &str, listener: Listener) -> Result<()> {
        self.ensure_open()?;
        self.0.listeners.add(self.engine(), name.into(), listener)
    }

    /// Removes a listener that code added, and says whether there was one. It still hears what is queued for it.
    pub fn remove_listener(&self, name: &str) -> bool {
        self.0.listeners.remove(self.engine(), name)
    }
}
