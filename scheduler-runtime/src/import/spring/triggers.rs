//! Trigger beans.

use std::sync::Arc;
use std::time::Duration;

use super::Context;
use super::definition::{Bean, Kind, Role, Value};
use super::values::Unread;
use crate::import::draft::{DraftTrigger, Keep, Owner};
use crate::import::findings::Known;
use crate::import::properties::{is_property_name, lacking};
use crate::import::quartz::drafted;
use crate::model::{Key, Moment, Schedule, When, Zone};
use crate::rules::placeholders::split;

const MEANINGLESS: &[(&str, &str)] = &[("what a file declares stays as long as it is declared", "volatility")];

/// How a trigger is listed.
#[derive(Clone, Copy)]
pub struct Listing {
    pub owner: Owner,
    pub keep: Keep,
    pub is_live: bool,
}

impl Context<'_, '_> {
    /// People switch a trigger off by taking it out of its scheduler's list.
    pub(super) fn unlisted_triggers(&mut self, triggers: &[&Arc<Bean>], lacks_scheduler: bool) {
        for bean in triggers {
            if self.used.contains(&bean.span) {
                continue;
            }
            let findings = &mut self.importer.findings;
            if lacks_scheduler {
                let message = "no scheduler is in these files, so their triggers are disabled: import again with the file that has it";
                findings.person(triggers[0].span, message);
            } else {
                findings.mapped(bean.span, format!("no scheduler lists `{}`, so it is disabled", bean.label()));
            }
            self.trigger(bean, Listing { owner: Owner::Nobody, keep: Keep::Earlier, is_live: false }).ok();
        }
    }

    pub(super) fn trigger(&mut self, bean: &Arc<Bean>, listing: Listing) -> Known<()> {
        let mut bean = self.open(bean);
        let job = self.job_of(&mut bean, listing)?;
        let (key, owner) = self.key_of(&mut bean, job.name(), listing.owner);
        let mut entry = drafted(key, job, bean.bean.span);
        let options = &mut entry.trigger.options;
        options.disabled = !listing.is_live;
        options.description = self.optional_text(&mut bean, "description");
        options.job_data = self.job_data(&mut bean);
        // Spring's factory beans hand Quartz a 0, in place of its own default.
        let default = if bean.bean.kind().ends_with("FactoryBean") { 0 } else { options.priority };
        options.priority = self.number(&mut bean, "priority").ok().flatten().unwrap_or(default);
        let timing = self.timing(&mut entry, &mut bean);
        if timing.is_ok() {
            self.close(bean, MEANINGLESS);
        }
        self.importer.add_timed(entry, timing, owner, listing.keep);
        Ok(())
    }

    /// A job that cannot be read is named all the same, so that its trigger's schedule is not lost.
    fn job_of(&mut self, trigger: &mut Unread, listing: Listing) -> Known<Key> {
        let span = trigger.bean.span;
        let (name, group) = (self.optional_text(trigger, "jobName"), self.optional_text(trigger, "jobGroup"));
        let Some(value) = trigger.take("jobDetail") else {
            let Some(name) = name else {
                let message = format!("the trigger `{}` names no job, and is left out", trigger.bean.label());
                return self.importer.findings.unknown(span, message);
            };
            let key = self.importer.key(group.as_deref(), &name, span);
            return Ok(self.importer.draft.jobs.key_of(listing.owner, &key));
        };
        let name = match self.follow(&value).map(|followed| followed.kind) {
            Ok(Kind::Bean(job)) => match (job.role() == Role::Job).then(|| self.job(&job, listing.owner, listing.keep))
            {
                Some(Ok(key)) => return Ok(key),
                _ => job.label().to_owned(),
            },
            Ok(Kind::Ref(name)) => name.to_string(),
            _ => trigger.bean.label().to_owned(),
        };
        Ok(self.importer.key(None, &name, span))
    }

    fn timing(&mut self, entry: &mut DraftTrigger, bean: &mut Unread) -> Known<()> {
        let trigger = &mut entry.trigger;
        let delay = self.number::<i64>(bean, "startDelay")?.filter(|&millis| millis > 0);
        trigger.options.initial_delay = delay.map(|millis| Duration::from_millis(millis.unsigned_abs()));
        // A delay wins over a start time.
        trigger.start_time =
            bean.take("startTime").filter(|_| delay.is_none()).map(|time| self.date(&time)).transpose()?;
        trigger.options.end_time = bean.take("endTime").map(|time| self.date(&time)).transpose()?;
        trigger.zone = bean.take("timeZone").map(|zone| self.zone(&zone)).transpose()?;
        let calendar = bean.take("calendarName").map(|name| self.text(&name)).transpose()?;
        trigger.options.calendar = calendar.filter(|name| !name.is_empty()).map(Into::into);

        let kind = bean.bean.kind().to_owned();
        if let Some(expression) = bean.take("cronExpression") {
            self.cron(entry, &expression, |context, text| {
                context.importer.quartz_cron(text, expression.span).map(Schedule::Cron)
            })?;
        } else if kind.contains("CalendarInterval") {
            let interval = self.number(bean, "repeatInterval")?.unwrap_or(0);
            let unit = bean.take("repeatIntervalUnit").map_or(Ok("day".into()), |unit| self.text(&unit))?;
            self.importer.set_calendar_interval(entry, interval, &unit)?;
        } else if kind.contains("Simple") {
            // Spring's repeat for ever by default, and Quartz's own do not repeat.
            let repeats = self.number(bean, "repeatCount")?.unwrap_or(if kind.ends_with("Bean") { -1 } else { 0 });
            let millis = self.number(bean, "repeatInterval")?.unwrap_or(0);
            self.importer.set_simple(entry, millis, repeats)?;
        } else {
            return self
                .importer
                .findings
                .unknown(entry.span, format!("the schedule of `{}`, a {kind}, cannot be read", bean.bean.label()));
        }
        let Some(instruction) = bean.take_any(&["misfireInstructionName", "misfireInstruction"]) else { return Ok(()) };
        let name = self.text(&instruction)?;
        self.importer.set_misfire(&mut entry.trigger, &name, instruction.span)
    }

    /// Sets a cron schedule. An expression that is one placeholder stays one, with its value under `properties`.
    pub(super) fn cron(
        &mut self,
        entry: &mut DraftTrigger,
        value: &Value,
        parse: impl FnOnce(&mut Self, &str) -> Known<Schedule>,
    ) -> Known<()> {
        let placeholder = match &value.kind {
            Kind::Text(text) => text.trim().strip_prefix("${").and_then(|rest| split(rest).ok()),
            _ => None,
        };
        let placeholder = placeholder.filter(|(name, _, after)| after.is_empty() && is_property_name(name));
        if let Some((name, None, _)) = placeholder
            && self.importer.properties.get(name).is_none()
        {
            let message = format!(
                "{}, or set it under `properties`; until then `{}` never fires",
                lacking(name),
                entry.trigger.key
            );
            self.importer.findings.person(value.span, message);
        } else {
            let text = self.text(value)?;
            entry.trigger.schedule = parse(self, &text)?;
        }
        if let (Some((name, ..)), Schedule::Cron(cron)) = (placeholder, &entry.trigger.schedule) {
            let kept = self.importer.draft.properties.entry(name.into()).or_insert_with(|| cron.as_str().into());
            entry.cron_property = (kept == cron.as_str()).then(|| name.into());
        }
        Ok(())
    }

    pub(super) fn zone(&mut self, value: &Value) -> Known<Zone> {
        let followed = self.follow(value)?;
        let name = match &followed.kind {
            Kind::Bean(bean) => {
                self.used.insert(bean.span);
                let is_named = |name: &str| bean.factory_method.as_deref() == Some(name);
                match (bean.arguments.as_slice(), bean.properties.get("arguments")) {
                    ([], _) if is_named("getDefault") => return Ok(self.importer.home_zone),
                    ([name], _) if is_named("getTimeZone") || is_named("of") => {
                        return self.nested(value.span, |it| it.zone_named(name));
                    }
                    ([], Some(arguments)) if bean.kind() == "MethodInvokingFactoryBean" => self.list(arguments)?.pop(),
                    _ => None,
                }
            }
            _ => {
                // Since version 4, Spring itself refuses a name that Java does not know.
                let name = self.text(&followed)?;
                let may_be_abbreviation = name.len() == 3;
                if !may_be_abbreviation {
                    self.importer.named_zone(&name, followed.span)?;
                }
                return Ok(self.importer.java_zone(&name, followed.span));
            }
        };
        match name {
            Some(name) => self.nested(value.span, |context| context.zone_named(&name)),
            None => self.unexpected(&followed, "a time zone"),
        }
    }

    /// The argument of a method that makes a zone: its name, or another zone.
    fn zone_named(&mut self, name: &Value) -> Known<Zone> {
        if matches!(self.follow(name)?.kind, Kind::Bean(_)) {
            return self.zone(name);
        }
        self.text(name).map(|text| self.importer.java_zone(&text, name.span))
    }

    /// A date from milliseconds, or from text that begins with the year, alone or as the argument of a bean.
    fn date(&mut self, value: &Value) -> Known<When> {
        let followed = self.follow(value)?;
        let text = match &followed.kind {
            Kind::Bean(bean) => match bean.arguments.as_slice() {
                [argument] => {
                    self.used.insert(bean.span);
                    self.text(argument)?
                }
                _ => return self.unexpected(&followed, "a date"),
            },
            _ => self.text(&followed)?,
        };
        let from_millis =
            text.parse().ok().filter(|_| text.len() > "yyyyMMdd".len() && text.len() < "yyyyMMddHHmmss".len());
        let written = || text.replace('/', "-").parse().ok().filter(|_| text.contains(['-', '/']));
        match from_millis.map(|millis| Moment::from_millis(millis).into()).or_else(written) {
            Some(time) => Ok(time),
            None => self.importer.findings.unknown(value.span, format!("only Java can tell what date `{text}` is")),
        }
    }
}
