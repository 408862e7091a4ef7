use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use crate::model::serde_helpers::is_default;
use crate::model::sparse::blank_by_default;
use crate::model::{JobData, JobDetail, Key, Moment, Origin, Reason, Sparse};

/// A job as it is stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JobRecord {
    /// Its definition.
    pub detail: Arc<JobDetail>,
    /// Where it came from.
    #[serde(default, skip_serializing_if = "is_default")]
    pub origin: Origin,
    /// What has happened to it since.
    #[serde(default, skip_serializing_if = "is_default")]
    pub state: Sparse<JobState>,
}

/// What has happened to a job since it was defined.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct JobState {
    /// While this is set, its new triggers begin paused.
    #[serde(skip_serializing_if = "is_default")]
    pub paused: Option<Pause>,
    /// When it ceased to be declared.
    #[serde(skip_serializing_if = "is_default")]
    pub retired: Option<Moment>,
    /// The values that its runs have stored. They win over the definition's.
    #[serde(skip_serializing_if = "is_default")]
    pub data: JobData,
}
blank_by_default!(JobState);

/// When something was paused, and from where.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pause {
    /// When.
    pub at: Moment,
    /// From where, in words.
    pub by: SmolStr,
}

impl JobRecord {
    /// The job's key.
    pub fn key(&self) -> &Key {
        &self.detail.key
    }

    /// Whether the job goes once it has no trigger and no run.
    pub fn is_transient(&self) -> bool {
        self.detail.options.is_transient_from(&self.origin)
    }

    /// Why the job may not run at all, if it may not.
    pub fn suspension(&self) -> Option<Reason> {
        if self.state.retired.is_some() {
            Some(Reason::Removed)
        } else {
            self.detail.options.disabled.then_some(Reason::Disabled)
        }
    }
}
