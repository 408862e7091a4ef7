//! `quartz_data.xml`, of Quartz and of Quartz.NET, in the layouts of versions 1 and 2.

use std::time::Duration;

use super::{drafted, job};
use crate::config::syntax::Span;
use crate::import::Importer;
use crate::import::draft::{DraftTrigger, Keep, Owner};
use crate::import::files::File;
use crate::import::findings::Known;
use crate::import::properties::Resolved;
use crate::import::xml::Element;
use crate::model::{JobData, Key, Target};

pub const JOB_FILE_ROOTS: [&str; 2] = ["job-scheduling-data", "quartz"];

/// The children of a job or a trigger that have not been read yet.
struct Fields<'x> {
    of: &'x Element,
    left: Vec<&'x Element>,
}

impl<'x> Fields<'x> {
    fn new(of: &'x Element) -> Self {
        Self { of, left: of.children.iter().collect() }
    }

    fn element(&mut self, name: &str) -> Option<&'x Element> {
        self.left.iter().position(|child| child.name == name).map(|index| self.left.remove(index))
    }

    /// As in Quartz, text is trimmed, and none is as good as no element.
    fn take(&mut self, name: &str) -> Option<(&'x str, Span)> {
        self.element(name).map(|child| (child.text.trim(), child.span)).filter(|(text, _)| !text.is_empty())
    }

    fn text(&mut self, name: &str) -> Option<&'x str> {
        self.take(name).map(|(text, _)| text)
    }
}

/// What holds for one file.
#[derive(Clone, Copy)]
struct Reading {
    owner: Owner,
    keep: Keep,
    is_dotnet: bool,
}

impl Importer<'_> {
    /// Reads the job files at `locations`.
    pub(in crate::import) fn quartz_job_files(&mut self, locations: &str, span: Span, owner: Owner) {
        for file in self.open_resources(locations, None, span) {
            if let Some(root) = self.parse_xml(&file) {
                self.quartz_jobs(&file, &root, owner);
            }
        }
    }

    pub(in crate::import) fn quartz_jobs(&mut self, file: &File, root: &Element, owner: Owner) {
        if !self.files.first_use(file) {
            return;
        }
        let directive = root.child("processing-directives").and_then(|all| all.child("overwrite-existing-data"));
        let keep = if directive.is_some_and(|it| it.text.trim() == "false") { Keep::Earlier } else { Keep::Later };
        let reading = Reading {
            owner,
            keep,
            is_dotnet: ["job-type>", "//quartznet."].iter().any(|sign| file.text.contains(sign)),
        };
        let mut triggers = Vec::new();
        self.definitions(root, reading, &mut triggers);
        for (trigger, job) in triggers {
            self.file_trigger(trigger, job, reading).ok();
        }
    }

    /// Adds the jobs, and lists the triggers, each with the job that it is written in.
    fn definitions<'x>(
        &mut self,
        parent: &'x Element,
        reading: Reading,
        triggers: &mut Vec<(&'x Element, Option<Key>)>,
    ) {
        let mut around = None;
        for element in &parent.children {
            match element.name.as_str() {
                "schedule" => self.definitions(element, reading, triggers),
                "job" if element.child("job-detail").is_some() => self.definitions(element, reading, triggers),
                "job" => drop(self.file_job(element, reading)),
                "job-detail" => around = self.file_job(element, reading).ok(),
                "trigger" => triggers.extend(element.children.iter().map(|kind| (kind, around.clone()))),
                "pre-processing-commands" => element.children.iter().for_each(|command| {
                    let parts = command.children.iter().rev().chain([command]).map(|part| part.text.trim());
                    let what = parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("/");
                    let message =
                        format!("`<{}>` of `{what}` is not carried over: an import deletes nothing", command.name);
                    self.findings.no_meaning(command.span, message);
                }),
                "processing-directives" => element.children.iter().for_each(|directive| {
                    let message = format!("`<{}>` is not needed: the file's declarations always hold", directive.name);
                    self.findings.no_meaning(directive.span, message);
                }),
                _ => self.unread_element(element),
            }
        }
    }

    fn file_job(&mut self, element: &Element, reading: Reading) -> Known<Key> {
        let mut fields = self.fields(element)?;
        let key = self.file_key(&mut fields, "name", "group")?;
        let class = match fields.text("job-type") {
            Some(class) => class,
            None => self.required(&mut fields, "job-class")?.0,
        };
        let mut job = job(key, Target::class(&self.draft.types.type_for(class)));
        job.options.description = fields.text("description").map(Into::into);
        if let Some((flag, span)) = fields.take("recover") {
            job.options.at_most_once = !self.chosen::<bool>(flag, "true or false", span)?;
        }
        job.options.job_data = self.file_data(&mut fields)?;
        self.unread_fields(&fields);
        let key = self.add_job(job, reading.owner, reading.keep, element.span);
        self.draft.unseen_classes.push(key.clone());
        Ok(key)
    }

    fn file_trigger(&mut self, element: &Element, around: Option<Key>, reading: Reading) -> Known<()> {
        let mut fields = self.fields(element)?;
        let key = self.file_key(&mut fields, "name", "group")?;
        let job = match around.filter(|_| element.child("job-name").is_none()) {
            Some(job) => job,
            None => self
                .file_key(&mut fields, "job-name", "job-group")
                .map(|job| self.draft.jobs.key_of(reading.owner, &job))?,
        };
        let mut entry = drafted(key, job, element.span);
        let options = &mut entry.trigger.options;
        options.description = fields.text("description").map(Into::into);
        options.calendar = fields.text("calendar-name").map(Into::into);
        options.priority = self.field(&mut fields, "priority", "a whole number")?.unwrap_or(options.priority);
        options.job_data = self.file_data(&mut fields)?;
        let timing = self.file_timing(&mut entry, &mut fields, reading);
        if timing.is_ok() {
            self.unread_fields(&fields);
        }
        self.add_timed(entry, timing, reading.owner, reading.keep);
        Ok(())
    }

    fn file_timing(&mut self, entry: &mut DraftTrigger, fields: &mut Fields<'_>, reading: Reading) -> Known<()> {
        const TIME: &str = "a time like 2030-01-31T09:00:00";
        let trigger = &mut entry.trigger;
        let delay = self.field(fields, "start-time-seconds-in-future", "a number of seconds")?;
        trigger.start_time = self.field(fields, "start-time", TIME)?.filter(|_| delay.is_none());
        trigger.options.initial_delay = delay.filter(|&seconds| seconds > 0).map(Duration::from_secs);
        trigger.options.end_time = self.field(fields, "end-time", TIME)?;
        if let Some((name, span)) = fields.take("time-zone") {
            trigger.zone =
                Some(if reading.is_dotnet { self.dotnet_zone(name, span)? } else { self.java_zone(name, span) });
        }
        match fields.of.name.as_str() {
            "cron" => {
                let (text, span) = self.required(fields, "cron-expression")?;
                trigger.schedule = self.quartz_cron(text, span)?.into();
            }
            "simple" => {
                let repeats = match fields.take("repeat-count") {
                    Some(("REPEAT_INDEFINITELY" | "RepeatIndefinitely", _)) => -1,
                    Some((count, span)) => self.parsed(count, "a whole number", span)?,
                    None => 0,
                };
                let millis = self.field(fields, "repeat-interval", "a number of milliseconds")?;
                self.set_simple(entry, millis.unwrap_or(0), repeats)?;
            }
            "calendar-interval" | "date-interval" => {
                let (interval, span) = self.required(fields, "repeat-interval")?;
                let interval = self.parsed(interval, "a whole number", span)?;
                self.set_calendar_interval(entry, interval, fields.text("repeat-interval-unit").unwrap_or("day"))?;
            }
            other => {
                return self.findings.unknown(entry.span, format!("`<{other}>` is not a kind of trigger that is read"));
            }
        }
        fields
            .take("misfire-instruction")
            .map_or(Ok(()), |(name, span)| self.set_misfire(&mut entry.trigger, name, span))
    }

    fn fields<'x>(&mut self, element: &'x Element) -> Known<Fields<'x>> {
        element.children.iter().try_for_each(|child| self.legible(&child.text, child.span))?;
        Ok(Fields::new(element))
    }

    fn file_key(&mut self, fields: &mut Fields<'_>, name: &str, group: &str) -> Known<Key> {
        let (name, span) = self.required(fields, name)?;
        Ok(self.key(fields.text(group), name, span))
    }

    fn file_data(&mut self, fields: &mut Fields<'_>) -> Known<JobData> {
        let mut data = JobData::new();
        for entry in fields.element("job-data-map").iter().flat_map(|map| &map.children) {
            let mut fields = self.fields(entry)?;
            let (key, span) = self.required(&mut fields, "key")?;
            let value = Resolved::literal(fields.text("value").unwrap_or_default());
            data.insert(key.into(), self.written(key, &value, span).into());
            self.unread_fields(&fields);
        }
        Ok(data)
    }

    fn field<T: std::str::FromStr>(&mut self, fields: &mut Fields<'_>, name: &str, what: &str) -> Known<Option<T>> {
        fields.take(name).map(|(text, span)| self.parsed(text, what, span)).transpose()
    }

    fn required<'x>(&mut self, fields: &mut Fields<'x>, name: &str) -> Known<(&'x str, Span)> {
        let of = fields.of;
        fields
            .take(name)
            .map_or_else(|| self.findings.broken(of.span, format!("`<{}>` has no `<{name}>`", of.name), "add it"), Ok)
    }

    fn unread_fields(&mut self, fields: &Fields<'_>) {
        fields.left.iter().for_each(|element| self.unread_element(element));
    }

    fn unread_element(&mut self, element: &Element) {
        let name = element.name.as_str();
        match name {
            "durability" | "durable" | "volatility" | "volatile" => {
                self.findings.no_meaning(
                    element.span,
                    format!("`<{name}>`: what a file declares stays as long as it is declared"),
                );
            }
            _ => self.findings.person(element.span, format!("`<{name}>` is not carried over")),
        }
    }
}
