//! What replies hold. Whatever a person or a run wrote is masked on its way in here.

mod job;
mod run;
mod trigger;

use serde::Serialize;
use utoipa::ToSchema;

pub(super) use self::job::{JobView, definition_of};
pub(super) use self::run::{RunView, RunningView};
pub(super) use self::trigger::TriggerView;
use crate::config::Location;
use crate::model::stored::Pause;
use crate::model::{Moment, Origin};

/// Where a job, a trigger or a calendar came from.
#[derive(Serialize, ToSchema)]
pub(super) struct OriginView {
    /// Whether a file or an annotation declares it. The API cannot change it then.
    declared: bool,
    /// The application that declares it.
    application: Option<String>,
    /// The file that declares it, with the line if this node knows it.
    source: Option<String>,
}

impl OriginView {
    pub(super) fn new(origin: &Origin, place: Option<Location>) -> Self {
        let Origin::Declared(owner) = origin else { return Self { declared: false, application: None, source: None } };
        let source = place.map_or_else(|| owner.source.to_string(), |place| format!("{}:{}", place.file, place.line));
        Self { declared: true, application: Some(owner.application.to_string()), source: Some(source) }
    }
}

/// When something was paused, and from where.
#[derive(Serialize, ToSchema)]
pub(super) struct PauseView {
    at: Moment,
    by: String,
}

impl From<&Pause> for PauseView {
    fn from(pause: &Pause) -> Self {
        Self { at: pause.at, by: pause.by.to_string() }
    }
}
