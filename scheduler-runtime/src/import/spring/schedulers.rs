//! `SchedulerFactoryBean`.

use std::sync::Arc;
use std::time::Duration;

use scheduler_cron::duration;

use super::Context;
use super::definition::{Bean, Kind, Role, Value};
use super::triggers::Listing;
use super::values::Unread;
use crate::import::draft::{Keep, Owner};
use crate::import::findings::Known;
use crate::import::quartz::{DataSource, Setup};

const MEANINGLESS: &[(&str, &str)] = &[
    ("a job asks for beans with `Bean<T>`", "applicationContextSchedulerContextKey jobFactory"),
    ("the store has its own connections and transactions", "transactionManager nonTransactionalDataSource"),
    ("there is no container around the scheduler", "phase exposeSchedulerInRepository schedulerFactoryClass scheduler"),
];

impl Context<'_, '_> {
    /// Adds what each scheduler lists, and gives their settings.
    pub(super) fn schedulers(&mut self, beans: &[&Arc<Bean>], triggers: &[&Arc<Bean>]) -> Vec<Setup> {
        // An accessor only adds to another scheduler's lists.
        let is_accessor = |bean: &Bean| bean.kind().ends_with("AccessorBean");
        let is_alone = beans.iter().filter(|bean| !is_accessor(bean)).count() == 1 && self.scheduled.is_empty();
        let mut setups = Vec::new();
        for bean in beans {
            let mut unread = self.open(bean);
            let owner = if is_accessor(bean) { Owner::FIRST } else { Owner::Scheduler(setups.len()) };
            let is_live = is_accessor(bean) || self.startup(&mut unread, is_alone);
            if let Some(value) = bean.properties.get("overwriteExistingJobs") {
                self.importer
                    .findings
                    .no_meaning(value.span, "`overwriteExistingJobs`: the file's declarations always hold");
            }
            let keep = if matches!(self.flag(&mut unread, "overwriteExistingJobs"), Ok(Some(true))) {
                Keep::Later
            } else {
                Keep::Earlier
            };
            self.lists(&mut unread, Listing { owner, keep, is_live }, triggers);
            if !is_accessor(bean) {
                setups.push(self.setup(&mut unread));
            }
            self.close(unread, MEANINGLESS);
        }
        setups
    }

    /// Sets how the scheduler starts and stops, and says whether its triggers are live. Only one that `is_alone` can
    /// stand by as a whole.
    fn startup(&mut self, bean: &mut Unread, is_alone: bool) -> bool {
        let span = bean.bean.span;
        if let Ok(Some(seconds @ 1..)) = self.number::<i64>(bean, "startupDelay") {
            self.importer.set("startupDelay", duration::format(Duration::from_secs(seconds.unsigned_abs())), span);
        }
        let waits = matches!(self.flag(bean, "waitForJobsToCompleteOnShutdown"), Ok(Some(true)));
        self.importer.set("waitForJobsToCompleteOnShutdown", waits, span);
        if matches!(self.flag(bean, "autoStartup"), Ok(None | Some(true))) {
            return true;
        }
        let outcome =
            if is_alone { "the scheduler stands by, with `autoStartup: false`" } else { "its triggers are disabled" };
        self.importer.findings.person(span, format!("`{}` may not start by itself, so {outcome}", bean.bean.label()));
        if is_alone {
            self.importer.set("autoStartup", false, span);
        }
        is_alone
    }

    fn lists(&mut self, bean: &mut Unread, listing: Listing, all_triggers: &[&Arc<Bean>]) {
        for job in self.listed(bean.take("jobDetails"), Role::Job, "a job") {
            self.job(&job, listing.owner, listing.keep).ok();
        }
        let triggers = match bean.take("triggers") {
            None if bean.bean.autowires_by_type => all_triggers.iter().copied().cloned().collect(),
            listed => self.listed(listed, Role::Trigger, "a trigger"),
        };
        let mut seen = std::collections::HashSet::new();
        for trigger in triggers.iter().filter(|trigger| seen.insert(trigger.span)) {
            self.trigger(trigger, listing).ok();
        }
        for (name, value) in bean.take("calendars").and_then(|map| self.map(&map).ok()).unwrap_or_default().iter() {
            self.add_calendar(name, value);
        }
        let locations = bean.take_any(&["jobSchedulingDataLocation", "jobSchedulingDataLocations"]);
        for location in locations.and_then(|list| self.list(&list).ok()).unwrap_or_default() {
            if let Ok(text) = self.text(&location) {
                self.importer.quartz_job_files(&text, location.span, listing.owner);
            }
        }
    }

    fn listed(&mut self, list: Option<Value>, role: Role, what: &str) -> Vec<Arc<Bean>> {
        let items = list.and_then(|list| self.list(&list).ok()).unwrap_or_default();
        let with_role = |item: &Value| match self.bean(item, what)? {
            bean if bean.role() == role => Ok(bean),
            bean => self.unexpected(&Value::new(Kind::Bean(bean), item.span), what),
        };
        items.iter().map(with_role).filter_map(Result::ok).collect()
    }

    fn setup(&mut self, bean: &mut Unread) -> Setup {
        const NAME: &str = "org.quartz.scheduler.instanceName";
        let span = bean.bean.span;
        let mut setup = Setup::new(span);
        if let Some((settings, files)) =
            bean.take("configLocation").and_then(|location| self.settings_at(&location, None).ok())
        {
            files.iter().for_each(|file| _ = self.importer.files.first_use(file));
            settings.into_iter().for_each(|setting| setup.add(setting));
        }
        let own = bean.take("quartzProperties").and_then(|value| self.settings(&value).ok());
        own.into_iter().flatten().for_each(|setting| setup.add(setting));
        setup.name = bean.take("schedulerName").and_then(|name| self.setting(NAME, &name).ok());
        setup.data_source = bean.take("dataSource").map(|source| self.data_source(&source).unwrap_or_default());
        if let Some(executor) = bean.take("taskExecutor") {
            setup.has_executor = true;
            self.importer
                .findings
                .person(executor.span, "`taskExecutor` limited how many jobs ran at once: set `maxConcurrentJobs`");
        }
        for (key, value) in
            bean.take("schedulerContextAsMap").and_then(|map| self.data_map(&map).ok()).unwrap_or_default()
        {
            match value.get("ref") {
                Some(_) => self
                    .importer
                    .findings
                    .person(span, format!("the context's `{key}` is a bean: jobs ask for it with `Bean<T>`")),
                None => self.importer.set(&format!("context.{key}"), value, span),
            }
        }
        setup
    }

    fn data_source(&mut self, value: &Value) -> Known<DataSource> {
        let bean = self.bean(value, "a data source")?;
        let mut bean = self.open(&bean);
        let mut setting = |names: &[&str]| {
            let key = format!("{}.{}", bean.bean.label(), names[0]);
            bean.take_any(names).map(|value| self.setting(&key, &value)).transpose()
        };
        let (url, user) = (setting(&["url", "jdbcUrl", "uRL", "driverUrl"])?, setting(&["username", "user"])?);
        let password = setting(&["password"])?;
        // A proxy has another as its target, and Hikari has its configuration as its argument.
        match bean.take("targetDataSource").or_else(|| bean.bean.arguments.first().cloned()) {
            Some(inner) if url.is_none() => self.nested(value.span, |context| context.data_source(&inner)),
            _ => {
                let message = format!("the pool and the driver of `{}`: the store has its own", bean.bean.label());
                self.importer.findings.no_meaning(bean.bean.span, message);
                Ok(DataSource { url, user, password })
            }
        }
    }
}
