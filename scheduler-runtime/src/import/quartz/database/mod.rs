//! The jobs and triggers in a live Quartz database.

mod tables;

use jiff::civil;

use self::tables::Row;
use super::{drafted, job};
use crate::config::quartz::jdbc;
use crate::config::syntax::{Span, properties};
use crate::import::Importer;
use crate::import::draft::{DraftTrigger, Keep, Owner};
use crate::import::findings::{Known, some_of};
use crate::import::names::escape;
use crate::import::properties::Resolved;
use crate::model::{DailyTimeInterval, Day, JobData, Moment, Schedule, Target, Unit, When};

const HERE: Span = Span::NOWHERE;
const SERIALIZED: [u8; 2] = [0xac, 0xed];
/// Quartz.NET's ticks are far beyond this, and Quartz's milliseconds far below.
const MOST_MILLIS: i64 = 1 << 56;

impl Importer<'_> {
    pub(in crate::import) async fn quartz_database(&mut self, url: &str) {
        let Ok((url, prefix)) = self.database_address(url) else { return };
        let tables = match tables::read(&url, &prefix).await {
            Ok(tables) => tables,
            Err(error) => {
                let help =
                    format!("check the URL, and that the tables begin with `{prefix}`, or pass `--table-prefix`");
                return self.findings.error(HERE, format!("cannot read Quartz's tables: {error}"), help);
            }
        };
        if tables.triggers.iter().any(|row| row.number("START_TIME") > MOST_MILLIS) {
            return self.findings.error(
                HERE,
                "these are Quartz.NET's tables, which are not read",
                "import its job files",
            );
        }
        let mut schedulers: Vec<_> = tables.jobs.iter().map(|row| row.text("SCHED_NAME")).collect();
        schedulers.dedup();
        match schedulers[..] {
            [] => self.findings.person(HERE, "Quartz's tables hold no jobs"),
            [name] => drop(self.draft.settings.entry("instanceName".into()).or_insert(escape(name).into())),
            _ => self.findings.person(HERE, format!("the schedulers {} become one", some_of(&schedulers))),
        }
        if !self.draft.is_durable() {
            let url = self.store_url(&url, HERE);
            self.set("jobStore.url", url, HERE);
            self.findings.person(
                HERE,
                "`jobStore.url` is Quartz's database, as the user that read it: that user must be able to write",
            );
        }
        // The first is taken for the files' first scheduler, whose definitions Quartz has stored too.
        let owner = |row: &Row| match schedulers.iter().position(|name| *name == row.text("SCHED_NAME")) {
            None | Some(0) => Owner::FIRST,
            Some(number) => Owner::Scheduler(usize::MAX - number),
        };
        tables.jobs.iter().for_each(|row| self.stored_job(row, owner(row)));
        tables.triggers.iter().for_each(|row| self.stored_trigger(row, owner(row)));
        for name in tables.calendars.iter().map(|row| row.text("CALENDAR_NAME")) {
            if !self.draft.calendars.contains_key(name) {
                self.findings
                    .person(HERE, format!("the calendar `{name}` is a serialized Java object, and is left out"));
            }
        }
    }

    fn database_address(&mut self, url: &str) -> Known<(String, String)> {
        if let Some(password) = crate::import::secrets::password_in(url) {
            self.findings.report.secrets.add(&url[password]);
        }
        let url = match url.starts_with("jdbc:") {
            true => jdbc::convert(url, None, None, HERE, &mut self.findings.report).unwrap_or_default(),
            false => url.replacen("mariadb://", "mysql://", 1),
        };
        if !["postgres://", "postgresql://", "mysql://"].iter().any(|scheme| url.starts_with(scheme)) {
            let help = "write it like postgres://user:password@host/database, or with mysql://";
            return self.findings.broken(HERE, "`--quartz-db` is not the URL of a PostgreSQL or MySQL database", help);
        }
        let prefix = self
            .request
            .table_prefix
            .as_ref()
            .or(self.draft.quartz_table_prefix.as_ref())
            .map_or("QRTZ_", String::as_str);
        if !prefix.chars().all(|letter| letter.is_ascii_alphanumeric() || "_.".contains(letter)) {
            let message = format!("`{prefix}` cannot begin the name of a table");
            return self.findings.broken(HERE, message, "use letters, digits, `_`, and a `.` after a schema");
        }
        Ok((url, prefix.into()))
    }

    fn stored_job(&mut self, row: &Row, owner: Owner) {
        let key = self.key(row.get("JOB_GROUP"), row.text("JOB_NAME"), HERE);
        let from_files = self.draft.jobs.entries.get(&self.draft.jobs.key_of(owner, &key));
        let known_data = from_files.map(|(job, _)| job.options.job_data.clone()).unwrap_or_default();
        let mut job = job(key, Target::class(&self.draft.types.type_for(row.text("JOB_CLASS_NAME"))))
            .concurrent(!row.flag("IS_NONCONCURRENT"))
            .persist_job_data(row.flag("IS_UPDATE_DATA"))
            .requests_recovery(row.flag("REQUESTS_RECOVERY"));
        job.options.description = row.get("DESCRIPTION").map(Into::into);
        job.options.job_data = self.stored_data(row, &format!("the job `{}`", job.key)).unwrap_or(known_data);
        let key = self.add_job(job, owner, Keep::Later, HERE);
        self.draft.unseen_classes.retain(|unseen| *unseen != key);
    }

    fn stored_trigger(&mut self, row: &Row, owner: Owner) {
        let key = self.key(row.get("TRIGGER_GROUP"), row.text("TRIGGER_NAME"), HERE);
        let job = self.key(row.get("JOB_GROUP"), row.text("JOB_NAME"), HERE);
        let (state, next) = (row.text("TRIGGER_STATE"), row.number("NEXT_FIRE_TIME"));
        if matches!(state, "COMPLETE" | "DELETED") || next <= 0 {
            return self.findings.no_meaning(HERE, format!("the trigger `{key}` has no fires left"));
        }
        let mut entry = drafted(key.clone(), self.draft.jobs.key_of(owner, &job), HERE);
        let options = &mut entry.trigger.options;
        options.description = row.get("DESCRIPTION").map(Into::into);
        options.calendar = row.get("CALENDAR_NAME").map(Into::into);
        options.priority = row.text("PRIORITY").parse().unwrap_or(options.priority);
        let from_files = self.draft.triggers.entries.get(&self.draft.triggers.key_of(owner, &key));
        let known_data = from_files.map(|known| known.trigger.options.job_data.clone()).unwrap_or_default();
        options.job_data = self.stored_data(row, &format!("the trigger `{key}`")).unwrap_or(known_data);
        options.disabled = state.starts_with("PAUSED") || state == "ERROR";
        if state == "ERROR" {
            self.findings
                .person(HERE, format!("Quartz had stopped the trigger `{key}` after an error, so it is disabled"));
        }
        let timing = self.stored_timing(&mut entry, row, Moment::from_millis(next));
        self.add_timed(entry, timing, owner, Keep::Later);
    }

    /// The trigger starts at its next fire, with the repeats that it has left, so that no slot of the past is owed again.
    fn stored_timing(&mut self, entry: &mut DraftTrigger, row: &Row, next: Moment) -> Known<()> {
        let time = |millis: i64| When::from(Moment::from_millis(millis));
        let left = |repeats: i64, fired: i64| if repeats < 0 { -1 } else { repeats.saturating_sub(fired).max(0) };
        let (trigger, now) = (&mut entry.trigger, Moment::from(jiff::Timestamp::now()));
        trigger.start_time = Some(next.into());
        // Quartz may owe a fire from after the end, when it has handled a misfire.
        trigger.options.end_time =
            Some(row.number("END_TIME")).filter(|end| *end > 0).map(|end| time(end.max(next.as_millis())));
        if next < now && !trigger.options.disabled {
            let message = format!(
                "`{}` was due at {next}: check whether a run is owed, since it may not be made up",
                trigger.key
            );
            self.findings.person(HERE, message);
        }
        let interval = u32::try_from(row.number("INT_PROP_1")).unwrap_or_default();
        match row.text("TRIGGER_TYPE") {
            "CRON" => {
                trigger.start_time = Some(row.number("START_TIME")).filter(|start| *start > now.as_millis()).map(time);
                trigger.zone = row.get("TIME_ZONE_ID").map(|name| self.java_zone(name, HERE));
                trigger.schedule = self.quartz_cron(row.text("CRON_EXPRESSION"), HERE)?.into();
            }
            "SIMPLE" => {
                let repeats = left(row.number("REPEAT_COUNT"), row.number("TIMES_TRIGGERED"));
                self.set_simple(entry, row.number("REPEAT_INTERVAL").unsigned_abs(), repeats)?;
            }
            "CAL_INT" => {
                trigger.zone = row.get("STR_PROP_2").map(|name| self.java_zone(name, HERE));
                self.set_calendar_interval(entry, interval, row.text("STR_PROP_1"))?;
                if let Schedule::CalendarInterval(every) = &mut entry.trigger.schedule {
                    every.skip_day_if_hour_does_not_exist = row.flag("BOOL_PROP_2") && every.unit >= Unit::Day;
                }
            }
            "DAILY_I" => {
                let unit = self.chosen(row.text("STR_PROP_1"), "a unit of a daily interval", HERE)?;
                trigger.schedule = daily_window(DailyTimeInterval::new(interval, unit), row).into();
                trigger.options.repeat_count =
                    left(row.number("LONG_PROP_1"), row.number("INT_PROP_2")).try_into().ok();
            }
            _ => {
                return self
                    .findings
                    .unknown(HERE, format!("the trigger `{}` is a serialized Java object", trigger.key));
            }
        }
        self.set_misfire(&mut entry.trigger, row.get("MISFIRE_INSTR").unwrap_or("0"), HERE)
    }

    /// Job data is text with `useProperties`, and otherwise a serialized Java object.
    fn stored_data(&mut self, row: &Row, of: &str) -> Known<JobData> {
        let pairs = row.text("JOB_DATA").as_bytes().chunks(2);
        let bytes: Vec<_> = pairs.filter_map(|pair| u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok()).collect();
        if bytes.starts_with(&SERIALIZED) {
            // A map with no entries ends with its capacity, a size of zero, and the one field of `JobDataMap`.
            return match bytes[..] {
                [.., 0x77, 8, _, _, _, _, 0, 0, 0, 0, 0x78, 0 | 1] => Ok(JobData::new()),
                _ => self
                    .findings
                    .unknown(HERE, format!("the data of {of} is a serialized Java object: write its `jobData`")),
            };
        }
        let text = encoding_rs::mem::decode_latin1(&bytes);
        let entry = |property: properties::Property| {
            let value = self.written(&property.key, &Resolved::literal(&property.value), HERE);
            (property.key, value.into())
        };
        Ok(properties::parse(&text).map(entry).collect())
    }
}

/// Quartz keeps the days as numbers from Sunday's 1, and the window as two triples of hour, minute and second.
fn daily_window(mut daily: DailyTimeInterval, row: &Row) -> DailyTimeInterval {
    let numbers =
        |column| row.text(column).split(',').map(|number| number.trim().parse().ok()).collect::<Vec<Option<i8>>>();
    let time = |parts: Option<&[Option<i8>]>| civil::Time::new(parts?[0]?, parts?[1]?, parts?[2]?, 0).ok();
    let (days, window) = (numbers("STR_PROP_2"), numbers("STR_PROP_3"));
    daily.start_time_of_day = time(window.get(..3)).unwrap_or(daily.start_time_of_day);
    daily.end_time_of_day = time(window.get(3..6)).unwrap_or(daily.end_time_of_day);
    if days.iter().any(Option::is_some) {
        daily = daily.on(Day::ALL.into_iter().filter(|day| days.contains(&Some((*day as i8 + 1) % 7 + 1))));
    }
    daily
}
