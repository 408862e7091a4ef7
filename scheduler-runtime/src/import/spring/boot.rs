//! Spring Boot's `spring.quartz.*`.

use scheduler_cron::duration;

use crate::config::keys::binds;
use crate::import::Importer;
use crate::import::findings::Known;
use crate::import::properties::Setting;
use crate::import::quartz::{DataSource, Setup};

const PREFIX: &str = "spring.quartz.";

impl Importer<'_> {
    /// Adds Spring Boot's settings to the first scheduler.
    pub(in crate::import) fn spring_boot(&mut self, setups: &mut Vec<Setup>) {
        let settings = self.properties.take(|setting| setting.key.starts_with(PREFIX));
        let Some(first) = settings.first() else { return };
        if setups.is_empty() {
            setups.push(Setup::new(first.span));
        }
        for setting in settings {
            self.boot_setting(setting, &mut setups[0]).ok();
        }
        self.draft.settings.entry("waitForJobsToCompleteOnShutdown".into()).or_insert(false.into());
    }

    fn boot_setting(&mut self, setting: Setting, setup: &mut Setup) -> Known<()> {
        let (name, span) = (&setting.key[PREFIX.len()..], setting.span);
        if let Some(key) = name.strip_prefix("properties") {
            setup.add(Setting { key: key.trim_matches(['.', '[', ']']).into(), ..setting.clone() });
            return Ok(());
        }
        let is = |known: &str| binds(known, name);
        if is("overwriteExistingJobs") {
            self.findings.no_meaning(span, format!("`{}`: the file's declarations always hold", setting.key));
            return Ok(());
        }
        if name.starts_with("jdbc.") {
            let message =
                format!("`{}` is not carried over: the store makes its own tables, and never drops any", setting.key);
            self.findings.no_meaning(span, message);
            return Ok(());
        }
        let value = self.resolve_plain(&setting.value, span)?;
        if let Some(path) = ["autoStartup", "waitForJobsToCompleteOnShutdown"].into_iter().find(|path| is(path)) {
            let flag: bool = self.chosen(&value, "true or false", span)?;
            self.set(path, flag, span);
        } else if is("startupDelay") {
            // Unlike the bean's property, a bare number is milliseconds. Boot then keeps the whole seconds.
            let delay = duration::parse_or_millis(&value)
                .or_else(|error| self.findings.broken(span, error.message(), error.help().unwrap_or_default()))?;
            self.set("startupDelay", duration::format(std::time::Duration::from_secs(delay.as_secs())), span);
        } else if is("schedulerName") {
            setup.name = Some(Setting { key: "org.quartz.scheduler.instanceName".into(), ..setting.clone() });
            return Ok(());
        } else if is("jobStoreType") && binds("jdbc", &value) {
            let mut of_source = |name: &str| {
                ["", "hikari.", "druid."]
                    .iter()
                    .find_map(|pool| self.properties.relaxed(&format!("spring.datasource.{pool}{name}")))
            };
            let url = of_source("url").or_else(|| of_source("jdbcUrl"));
            setup.data_source = Some(DataSource { url, user: of_source("username"), password: of_source("password") });
        } else if !(is("jobStoreType") && binds("memory", &value)) {
            return self.findings.unknown(span, format!("Spring Boot has no such setting as this `{}`", setting.key));
        }
        self.findings.mapped(span, format!("`{}` is under `scheduler`", setting.key));
        Ok(())
    }
}
