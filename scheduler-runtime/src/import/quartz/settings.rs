//! A Quartz scheduler's settings. The configuration's own reader says what each `org.quartz.*` key means.

use std::fmt::Write;
use std::time::Duration;

use indexmap::IndexMap;
use scheduler_cron::duration;
use serde_json::Value as Json;

use crate::config::keys::binds;
use crate::config::syntax::Span;
use crate::config::{Diagnostic, quartz_settings};
use crate::import::Importer;
use crate::import::draft::Owner;
use crate::import::findings::Known;
use crate::import::names::escape;
use crate::import::properties::Setting;
use crate::import::secrets::password_in;

/// For a database that the sources do not name. The file can be checked, and no run can reach a store by mistake.
const UNKNOWN_STORE: &str = "${JOB_STORE_URL:postgres://set-job-store-url.invalid/jobs}";
const PREFIX: &str = "org.quartz.";
const NUMBERS: [&str; 3] = ["threadPool.threadCount", "jobStore.misfireThreshold", "jobStore.clusterCheckinInterval"];
const STORE: [&str; 4] =
    ["jobStore.class", "jobStore.dataSource", "jobStore.isClustered", "jobStore.driverDelegateClass"];
const DEFAULT_THREADS: u64 = 10;
/// The key reader takes a few thousand.
const MAX_KEYS: usize = 1000;

/// One scheduler.
pub struct Setup {
    pub span: Span,
    /// By what follows `org.quartz.`.
    keys: IndexMap<String, Setting>,
    /// The name that Spring gives it, in place of any that its keys do.
    pub name: Option<Setting>,
    /// The database that Spring hands it, in place of any that its keys name.
    pub data_source: Option<DataSource>,
    /// Whether something other than Quartz's pool runs its jobs.
    pub has_executor: bool,
}

/// Without a `url`, nothing in the sources says where the database is.
#[derive(Default)]
pub struct DataSource {
    pub url: Option<Setting>,
    pub user: Option<Setting>,
    pub password: Option<Setting>,
}

impl Setup {
    pub fn new(span: Span) -> Self {
        Self { span, keys: IndexMap::new(), name: None, data_source: None, has_executor: false }
    }

    /// Adds a setting, over an earlier one with its key.
    pub fn add(&mut self, setting: Setting) {
        self.keys.insert(setting.key.strip_prefix(PREFIX).unwrap_or(&setting.key).into(), setting);
    }

    /// Adds a setting, unless there is one with its key.
    pub fn add_default(&mut self, setting: Setting) {
        self.keys.entry(setting.key.strip_prefix(PREFIX).unwrap_or(&setting.key).into()).or_insert(setting);
    }

    fn put(&mut self, name: &str, value: &str, span: Span) {
        self.add(Setting { key: format!("{PREFIX}{name}"), value: value.into(), span });
    }
}

impl Importer<'_> {
    /// Gives the first scheduler Spring Boot's settings, and those of a `quartz.properties` that no context has read.
    pub(in crate::import) fn add_loose_settings(&mut self, setups: &mut Vec<Setup>) {
        self.spring_boot(setups);
        for setting in self.properties.take(|setting| setting.key.starts_with(PREFIX)) {
            if setups.is_empty() {
                setups.push(Setup::new(setting.span));
            }
            if !self.files.is_used(setting.span.source) {
                setups[0].add_default(setting);
            }
        }
    }

    pub(in crate::import) fn apply_setups(&mut self, setups: Vec<Setup>) {
        let Some(first) = setups.first().map(|setup| setup.span) else { return };
        if let Some(second) = setups.get(1) {
            let message = format!(
                "{} schedulers become one, which has the first one's name and the threads of all",
                setups.len()
            );
            self.findings.person(second.span, message);
        }
        let mut threads = Some(0);
        for (number, setup) in setups.into_iter().enumerate() {
            let is_unlimited = setup.has_executor;
            let count = self.apply_setup(setup, number).unwrap_or(DEFAULT_THREADS);
            threads = threads.filter(|_| !is_unlimited).map(|sum: u64| sum.saturating_add(count));
        }
        if let Some(threads) = threads {
            self.set("maxConcurrentJobs", threads, first);
            self.set("threadPool.threadCount", threads, first);
            self.findings.mapped(first, format!("at most {threads} jobs run at once, as in Quartz's pool"));
        }
        self.draft.has_quartz_settings = true;
    }

    /// RAMJobStore's threshold is not the 60 seconds of Quartz's other stores.
    pub(in crate::import) fn default_misfire_threshold(&mut self) {
        if self.draft.has_quartz_settings && !self.draft.is_durable() {
            self.draft.settings.entry("jobStore.misfireThreshold".into()).or_insert("5s".into());
        }
    }

    /// Gives the scheduler's number of threads, if it is set.
    fn apply_setup(&mut self, mut setup: Setup, number: usize) -> Option<u64> {
        if setup.keys.len() > MAX_KEYS {
            self.findings.error(
                setup.span,
                format!("a scheduler has more than {MAX_KEYS} settings"),
                "remove those not in use",
            );
            return None;
        }
        if let Some(name) = setup.name.take() {
            setup.add(name);
        }
        let mut lacks_store = false;
        if let Some(source) = setup.data_source.take() {
            lacks_store = source.url.is_none();
            Self::use_data_source(&mut setup, source);
        }
        self.job_file_plugins(&mut setup, Owner::Scheduler(number));
        let store = setup.keys.get("jobStore.dataSource").map(|name| format!("dataSource.{}.", name.value.trim()));
        let is_store = |name: &str| {
            STORE.iter().any(|key| binds(key, name)) || store.as_ref().is_some_and(|it| name.starts_with(it))
        };
        let mut settings = Vec::new();
        for (name, setting) in setup.keys {
            // The keys of other data sources have no meaning, whatever their values.
            let is_read = is_store(&name) || !name.starts_with("dataSource.");
            match if is_read { self.quartz_value(&name, &setting) } else { Ok(String::new()) } {
                Ok(value) => settings.push((name, Setting { value, ..setting })),
                Err(_) => lacks_store |= is_store(&name),
            }
        }
        settings.retain(|(name, _)| !(lacks_store && is_store(name)));
        let (section, refused) = self.read_keys(settings);
        lacks_store |= refused.iter().any(|name| is_store(name));
        if lacks_store && section["jobStore"].get("url").is_none() {
            self.findings
                .person(setup.span, "the jobs were in a database that could not be carried over: set JOB_STORE_URL");
            self.set("jobStore.url", UNKNOWN_STORE, setup.span);
        }
        self.set_section(&section, number, setup.span);
        text_of(&section["maxConcurrentJobs"]).parse().ok()
    }

    fn use_data_source(setup: &mut Setup, DataSource { url, user, password }: DataSource) {
        setup.keys.retain(|name, _| !matches!(name.as_str(), "jobStore.class" | "jobStore.dataSource"));
        setup.put("jobStore.dataSource", "spring", url.as_ref().map_or(setup.span, |url| url.span));
        for (name, setting) in [("URL", url), ("user", user), ("password", password)] {
            if let Some(setting) = setting {
                setup.keys.insert(format!("dataSource.spring.{name}"), setting);
            }
        }
    }

    /// Reads the files of each plugin that loads jobs, and takes its keys away.
    fn job_file_plugins(&mut self, setup: &mut Setup, owner: Owner) {
        let loads_jobs = |class: &str| {
            ["XMLSchedulingDataProcessorPlugin", "JobInitializationPlugin"].iter().any(|it| class.ends_with(it))
        };
        let plugins: Vec<_> = (setup.keys.iter())
            .filter(|(name, class)| name.starts_with("plugin.") && loads_jobs(class.value.trim()))
            .filter_map(|(name, class)| Some((name.strip_suffix("class")?.to_owned(), class.span)))
            .collect();
        for (plugin, span) in plugins {
            let (mut files, mut span) = (Ok("quartz_data.xml".to_owned()), span);
            for (name, setting) in setup.keys.extract_if(.., |name, _| name.starts_with(&plugin)) {
                if name.ends_with("fileNames") || name.ends_with("fileName") {
                    (files, span) = (self.resolve_plain(&setting.value, setting.span), setting.span);
                    self.findings.mapped(span, format!("the jobs of `{}` are declared here", setting.key));
                } else {
                    let message = format!(
                        "`{}` has no meaning here: the file is loaded and watched without a plugin",
                        setting.key
                    );
                    self.findings.no_meaning(setting.span, message);
                }
            }
            if let Ok(files) = files {
                self.quartz_job_files(&files, span, owner);
            }
        }
    }

    /// A key's value as the file must have it.
    fn quartz_value(&mut self, name: &str, Setting { key, value, span }: &Setting) -> Known<String> {
        let last = name.rsplit('.').next().unwrap_or_default();
        if name.starts_with("context.key.") {
            return self.resolve(value, *span).map(|value| self.written(last, &value, *span));
        }
        if name.starts_with("dataSource.") && binds("password", last) {
            let password = self.resolve(value, *span)?.plain().unwrap_or_else(str::to_owned);
            return Ok(if password.is_empty() { password } else { self.store_password(&password, *span) });
        }
        if name.starts_with("dataSource.")
            && binds("user", last)
            && let Err(missing) = self.resolve(value, *span)?.plain()
        {
            self.findings.person(*span, format!("the store's user is `${{{missing}}}`: set it in the environment"));
            return Ok(format!("${{{missing}:}}"));
        }
        let value = self.resolve_plain(value, *span)?;
        if NUMBERS.iter().any(|number| binds(number, name)) {
            self.parsed::<std::num::NonZeroU32>(&value, &format!("a number from 1, for `{key}`"), *span)?;
        } else if name == "jobStore.tablePrefix" {
            self.draft.quartz_table_prefix.get_or_insert_with(|| value.clone());
        }
        Ok(if name.starts_with("dataSource.") { self.store_url(&value, *span) } else { escape(&value) })
    }

    /// A database's URL, with a placeholder for its password.
    pub(super) fn store_url(&mut self, url: &str, span: Span) -> String {
        password_in(url).map_or(escape(url), |at| {
            [escape(&url[..at.start]), self.store_password(&url[at.clone()], span), escape(&url[at.end..])].concat()
        })
    }

    fn store_password(&mut self, password: &str, span: Span) -> String {
        if password.contains(|letter: char| !letter.is_ascii_alphanumeric() && !"-._~%".contains(letter)) {
            self.findings.person(span, "the store's password becomes part of a URL: percent-encode its punctuation");
        }
        self.hide("job store password", password, span)
    }

    /// The `scheduler` section for the keys, and the names of those that it cannot honour.
    fn read_keys(&mut self, mut settings: Vec<(String, Setting)>) -> (Json, Vec<String>) {
        let index_of = |diagnostic: &Diagnostic| Some(diagnostic.location.as_ref()?.line as usize - 1);
        let mut refused = Vec::new();
        loop {
            // One key a line, so that a diagnostic's line says which it is about.
            let line = |(name, setting): &(String, Setting)| {
                let prefix = if *name == setting.key { "" } else { PREFIX };
                format!("{prefix}{}={}\n", property_text(name), property_text(&setting.value))
            };
            let errors = match quartz_settings("quartz.properties", &settings.iter().map(line).collect::<String>()) {
                Ok((section, notes)) => {
                    for (index, (_, Setting { key, span, .. })) in settings.iter().enumerate() {
                        let own: Vec<_> = notes.iter().filter(|note| index_of(note) == Some(index)).collect();
                        own.iter().for_each(|note| self.findings.no_meaning(*span, &note.message));
                        if own.is_empty() {
                            self.findings.mapped(*span, format!("`{key}` is under `scheduler`"));
                        }
                    }
                    return (section, refused);
                }
                Err(errors) => errors,
            };
            let mut failed: Vec<_> = errors.iter().filter_map(|error| Some((index_of(error)?, error))).collect();
            failed.dedup_by_key(|(index, _)| *index);
            failed.retain(|(index, _)| *index < settings.len());
            if failed.is_empty() {
                errors
                    .iter()
                    .for_each(|error| self.findings.error(Span::NOWHERE, &error.message, "mend Quartz's settings"));
                return (Json::Null, refused);
            }
            for (index, error) in failed.into_iter().rev() {
                let (name, setting) = settings.remove(index);
                // After the first, errors about the store only follow from taking keys away.
                if !(STORE.contains(&name.as_str())
                    && refused.iter().any(|earlier: &String| earlier.contains("ataSource")))
                {
                    let help = error.help.as_deref().unwrap_or_default();
                    self.findings.person(setting.span, format!("{}, so it is left out ({help})", error.message));
                }
                refused.push(name);
            }
        }
    }

    fn set_section(&mut self, section: &Json, number: usize, span: Span) {
        let entries = |map: &Json| map.as_object().cloned().unwrap_or_default();
        let flat = entries(section).into_iter().flat_map(|(key, value)| match value {
            Json::Object(_) => {
                entries(&value).into_iter().map(|(inner, value)| (format!("{key}.{inner}"), value)).collect()
            }
            _ => vec![(key, value)],
        });
        for (path, value) in flat {
            match (path.as_str(), text_of(&value).as_str()) {
                ("maxConcurrentJobs" | "threadPool.threadCount", _)
                | ("jobStore.url", "memory")
                | ("instanceId", "AUTO") => {}
                ("instanceName" | "instanceId", _) if number > 0 => {}
                ("jobStore.misfireThreshold" | "jobStore.clusterCheckinInterval", millis) => {
                    self.set(&path, duration::format(Duration::from_millis(millis.parse().unwrap_or_default())), span);
                }
                ("waitForJobsToCompleteOnShutdown", flag) => self.set(&path, flag.eq_ignore_ascii_case("true"), span),
                _ => self.set(&path, value.clone(), span),
            }
        }
    }
}

fn text_of(value: &Json) -> String {
    value.as_str().map_or_else(|| value.to_string(), Into::into)
}

/// Text that the `.properties` format reads back as it is.
fn property_text(text: &str) -> String {
    text.encode_utf16().fold(String::new(), |mut escaped, unit| {
        _ = write!(escaped, "\\u{unit:04x}");
        escaped
    })
}
