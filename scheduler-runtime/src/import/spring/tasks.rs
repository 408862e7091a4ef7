//! `task:scheduled-tasks`, which Spring runs itself, without Quartz.

use std::sync::Arc;
use std::time::Duration;

use super::Context;
use super::definition::{Bean, Kind, Value};
use super::values::Unread;
use crate::config::syntax::Span;
use crate::import::Importer;
use crate::import::draft::{DraftTrigger, Keep, Origin, Owner};
use crate::import::findings::Known;
use crate::import::quartz::drafted;
use crate::model::{Cron, Dialect, JobDetail, MisfireInstruction, Schedule, Scope, Target, WhenBusy};

pub struct Task {
    job: JobDetail,
    entry: DraftTrigger,
    timing: Known<()>,
}

impl Importer<'_> {
    pub(in crate::import) fn add_tasks(&mut self, tasks: Vec<Task>) {
        for Task { mut job, mut entry, timing } in tasks {
            // Each JVM ran its own, as each process with a memory store does.
            if self.draft.is_durable() {
                job = job.scope(Scope::Node);
                self.findings.mapped(
                    entry.span,
                    format!("`{}` runs on every node, as in Spring: remove `scope` for only one", job.key),
                );
            }
            let key = self.add_job(job, Owner::Nobody, Keep::Later, entry.span);
            (entry.trigger.key, entry.trigger.job) = (key.clone(), key);
            self.add_timed(entry, timing, Owner::Nobody, Keep::Later);
        }
    }
}

impl Context<'_, '_> {
    pub(super) fn tasks(&mut self) -> Vec<Task> {
        std::mem::take(&mut self.scheduled).iter().filter_map(|element| self.task(element).ok()).collect()
    }

    fn task(&mut self, element: &Arc<Bean>) -> Known<Task> {
        let (mut task, span) = (self.open(element), element.span);
        let (Some(object), Some(method)) = (task.take("ref"), task.take("method")) else {
            return self.importer.findings.broken(
                span,
                "this task does not say what to run",
                "give it a `ref` and a `method`",
            );
        };
        let object = Value::new(Kind::Ref(self.text(&object)?.into()), span);
        let target = Target::method(&self.declare(&object)?, &self.text(&method)?.replace('$', ""));
        let key = self.importer.key(None, &target.to_string(), span);
        let mut entry = DraftTrigger { origin: Origin::SpringTask, ..drafted(key.clone(), key.clone(), span) };
        let mut job = JobDetail::new(key, target).requests_recovery(false);
        let timing = self.task_timing(&mut entry, &mut task);
        match entry.trigger.schedule {
            // Spring looks for the next time only when a run has ended.
            Schedule::Cron(_) => job = job.when_busy(WhenBusy::Skip),
            // Java's executor makes up each period that a long run has kept waiting.
            Schedule::FixedRate(_) => entry.trigger.options.misfire_instruction = MisfireInstruction::IgnoreMisfires,
            _ => {}
        }
        if timing.is_ok() {
            self.close(task, &[("it only applies to a rate or a delay", "initialDelay")]);
        }
        Ok(Task { job, entry, timing })
    }

    fn task_timing(&mut self, entry: &mut DraftTrigger, task: &mut Unread) -> Known<()> {
        let mut expression = task.take("cron");
        if let Some(name) = self.optional_text(task, "trigger") {
            let reference = Value::new(Kind::Ref(name.into()), entry.span);
            let trigger = self.bean(&reference, "a trigger")?;
            if trigger.kind() != "CronTrigger" || trigger.arguments.is_empty() {
                return self.unexpected(&Value::new(Kind::Bean(trigger), entry.span), "a schedule");
            }
            self.used.insert(trigger.span);
            entry.trigger.zone = trigger.arguments.get(1).map(|zone| self.zone(zone)).transpose()?;
            expression = trigger.arguments.first().cloned();
        }
        if let Some(expression) = expression {
            self.cron(entry, &expression, |context, text| context.spring_cron(text, expression.span))?;
            // A placeholder that is still to be set needs the dialect too.
            if let Schedule::Cron(cron) = &mut entry.trigger.schedule
                && let Ok(in_dialect) = Cron::parse_in(cron.as_str(), Some(Dialect::Spring))
            {
                *cron = in_dialect;
            }
            return Ok(());
        }
        let mut millis = |name| self.number(task, name).map(|millis| millis.map(Duration::from_millis));
        entry.trigger.options.initial_delay = millis("initialDelay")?.filter(|delay| !delay.is_zero());
        entry.trigger.schedule = match (millis("fixedRate")?, millis("fixedDelay")?) {
            (Some(rate), None) => Schedule::FixedRate(rate),
            (None, Some(delay)) => Schedule::FixedDelay(delay),
            _ => {
                let help = "give it one of `cron`, `fixed-rate`, `fixed-delay` and `trigger`";
                return self.importer.findings.broken(entry.span, "this task does not have exactly one schedule", help);
            }
        };
        Ok(())
    }

    fn spring_cron(&mut self, text: &str, span: Span) -> Known<Schedule> {
        let fields: Vec<_> = text.split_whitespace().collect();
        let findings = &mut self.importer.findings;
        let cron = Cron::parse_in(&fields.join(" "), Some(Dialect::Spring)).or_else(|error| {
            let message = format!("the cron expression `{text}` is not valid: {}", error.message());
            findings.broken(span, message, error.help().unwrap_or("mend the expression"))
        })?;
        let steps_from_any =
            |index: usize| fields.get(index).is_some_and(|field| field.starts_with("*/") && *field != "*/1");
        if steps_from_any(3) || steps_from_any(5) {
            let message = format!(
                "`{text}` is read as Spring 5.3 and later do, whose steps of days begin with the 1st and with Monday: \
                 before that, `*/10` was the 10th, 20th and 30th, and `*/2` began with Sunday"
            );
            findings.person(span, message);
        }
        Ok(cron.into())
    }
}
