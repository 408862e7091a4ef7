use std::sync::Arc;

use crate::config::Placeholders;
use crate::model::stored::{Incarnation, Lane, Need};
use crate::model::{HttpRequest, Settings, Target};
use crate::registry::{Beans, Invoker, Targets};
use crate::rules::{Env, timetable};

/// What a reload replaces as a whole. A run keeps the one that it was claimed under.
pub(crate) struct Wiring {
    pub(crate) settings: Settings,
    pub(crate) env: Env,
    pub(crate) targets: Arc<Targets>,
    pub(crate) beans: Arc<Beans>,
    pub(crate) placeholders: Arc<Placeholders>,
    /// Whether fires are only logged.
    pub(crate) dry_run: bool,
}

impl Wiring {
    /// How this node would run the rows of `lane`, if it may claim them.
    pub(super) fn invoker_for(&self, lane: &Lane, me: Incarnation) -> Option<Invoker> {
        let ours = self.is_addressed_by(lane, me)
            && lane.classes.iter().all(|class| timetable::has_class(class))
            && lane.values.iter().all(|name| self.placeholders.has(name));
        ours.then(|| self.invoker(&lane.need)).flatten()
    }

    /// Whether the rows of `lane` are meant for this node's application and not pinned to another node.
    pub(super) fn is_addressed_by(&self, lane: &Lane, me: Incarnation) -> bool {
        lane.application.as_ref().is_none_or(|application| *application == self.settings.application)
            && lane.node.is_none_or(|node| node == me)
    }

    /// How this node would run a target with this need, if it can.
    pub(crate) fn invoker(&self, need: &Need) -> Option<Invoker> {
        // Processes and requests are read from the run's own job, so any one stands for its kind.
        let target = match need {
            Need::Nothing => return Some(only_log()),
            _ if self.dry_run => return Some(only_log()),
            Need::Function(name) => Target::Function(name.clone()),
            Need::Method(method) => Target::Method(method.clone()),
            Need::Class(name) => Target::Class(name.clone()),
            Need::Process => Target::shell(""),
            Need::Http => {
                HttpRequest { method: String::new(), url: String::new(), headers: [].into(), body: None }.into()
            }
        };
        self.targets.resolve(&target, &self.beans).ok()
    }
}

fn only_log() -> Invoker {
    Invoker::Async(Arc::new(|context| {
        tracing::info!(target = %context.job().target, scheduled = %context.scheduled_time(), "would run");
        Box::pin(std::future::ready(Ok(())))
    }))
}
