//! The `scheduler` section.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use scheduler_cron::duration;

use super::{Item, Reader};
use crate::config::diagnostics::Problem;
use crate::config::placeholders::Exposure;
use crate::config::quartz::jdbc;
use crate::model::{AdminSettings, Settings, StoreSettings};

const SCHEMES: [&str; 8] = ["memory", "sqlite", "postgres", "postgresql", "mysql", "mariadb", "redis", "rediss"];
const STORE_HELP: &str =
    "write `memory`, `sqlite:jobs.db`, or a URL that begins with postgres://, mysql:// or redis://";

impl Reader<'_> {
    pub(super) fn settings(&mut self, item: Item<'_>) -> Settings {
        let mut settings = Settings::default();
        self.set(&mut settings.instance_name, item, "instanceName", Self::name);
        self.set(&mut settings.application, item, "application", Self::name);
        settings.instance_id =
            self.optional(item, "instanceId", Self::name).filter(|id| !id.eq_ignore_ascii_case("AUTO"));
        settings.time_zone = self.optional(item, "timeZone", Self::zone);
        self.zone = settings.time_zone;
        self.dialect = self.optional(item, "cronDialect", Self::choice);
        self.set(&mut settings.auto_startup, item, "autoStartup", Self::flag);
        self.set(&mut settings.startup_delay, item, "startupDelay", Self::wait);
        self.set(
            &mut settings.wait_for_jobs_to_complete_on_shutdown,
            item,
            "waitForJobsToCompleteOnShutdown",
            Self::flag,
        );
        self.set(&mut settings.shutdown_timeout, item, "shutdownTimeout", Self::wait);
        self.set(&mut settings.max_concurrent_jobs, item, "maxConcurrentJobs", Self::integer);
        if let Some(pool) = item.get("threadPool") {
            self.set(&mut settings.thread_count, pool, "threadCount", Self::integer);
        }
        if let Some(store) = item.get("jobStore") {
            settings.job_store = self.job_store(store);
        }
        if let Some(history) = item.get("history") {
            self.set(&mut settings.history.keep, history, "keep", Self::choice);
            self.set(&mut settings.history.retention, history, "retention", Self::period);
            self.set(&mut settings.history.runs_per_trigger, history, "runsPerTrigger", Self::integer);
        }
        settings.group_limits = (item.each("groups"))
            .filter_map(|group| Some((group.key.into(), self.optional(group, "maxConcurrent", Self::integer)?)))
            .collect();
        settings.admin = item.get("admin").map(|admin| self.admin(admin, item));
        settings.context = item.get("context").map(|context| self.data(context, Self::private)).unwrap_or_default();
        settings
    }

    /// A duration that is safe to add to any time.
    fn wait(&mut self, item: Item<'_>) -> Option<Duration> {
        const CENTURY: Duration = Duration::from_secs(100 * 366 * 86_400);
        let length = self.duration(item)?;
        if length > CENTURY {
            return self.fail(
                Problem::new(item.node.span, format!("`{}` is longer than 100 years", item.key)).help("check its unit"),
            );
        }
        Some(length)
    }

    fn period(&mut self, item: Item<'_>) -> Option<Duration> {
        let length = self.wait(item)?;
        if length < Duration::from_millis(1) {
            return self.fail(
                Problem::new(item.node.span, format!("`{}` is under a millisecond", item.key))
                    .help("make it 1ms or longer"),
            );
        }
        Some(length)
    }

    fn job_store(&mut self, item: Item<'_>) -> StoreSettings {
        let mut store = StoreSettings::default();
        self.set(&mut store.url, item, "url", Self::store_url);
        self.set(&mut store.table_prefix, item, "tablePrefix", Self::table_prefix);
        self.set(&mut store.misfire_threshold, item, "misfireThreshold", Self::period);
        self.set(&mut store.cluster_checkin_interval, item, "clusterCheckinInterval", Self::period);
        let three_checkins = store.cluster_checkin_interval * 3;
        store.cluster_timeout = store.cluster_timeout.max(three_checkins);
        self.set(&mut store.cluster_timeout, item, "clusterTimeout", |reader, timeout| {
            let length = reader.period(timeout)?;
            if length < three_checkins {
                let problem = Problem::new(
                    timeout.node.span,
                    "`clusterTimeout` is shorter than three check-ins, so a live node could be taken for dead",
                );
                let least = duration::format(three_checkins);
                return reader
                    .fail(problem.help(format!("make it at least {least}, or shorten `clusterCheckinInterval`")));
            }
            Some(length)
        });
        store
    }

    fn table_prefix(&mut self, item: Item<'_>) -> Option<String> {
        let help = "use up to 32 letters, digits and `_`, and do not begin with a digit";
        self.parsed(item, "a prefix that a table's name can have", help, |text| {
            let is_identifier = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
            (is_identifier && text.len() <= 32 && !text.starts_with(|first: char| first.is_ascii_digit()))
                .then(|| text.into())
        })
    }

    // No message here quotes the URL: a malformed one may hold its password anywhere.
    fn store_url(&mut self, item: Item<'_>) -> Option<String> {
        let span = item.node.span;
        let text = self.expanded(item, Exposure::Hidden)?;
        self.report.secrets.add_passwords_of(&text);
        // Here the URL's end is known, so even a password with a space or a quote in it can be found.
        let credentials = text.split_once("://").and_then(|(_, rest)| rest.rsplit_once('@')?.0.split_once(':'));
        self.report.secrets.add(credentials.map_or("", |(_, password)| password));
        let url = if text.trim().starts_with("jdbc:") {
            jdbc::convert(text.trim(), None, None, span, self.report)?
        } else {
            text.trim().into()
        };
        if url.eq_ignore_ascii_case("memory") {
            return Some("memory".into());
        }
        let is_scheme = |scheme: &str| {
            scheme.len() > 1 && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-".contains(&byte))
        };
        let Some((scheme, rest)) = url.split_once(':').filter(|(scheme, _)| is_scheme(scheme)) else {
            return self.fail(Problem::new(span, "this is not the URL of a store").help(STORE_HELP));
        };
        let scheme = scheme.to_ascii_lowercase();
        match self.report.suggest(&scheme, SCHEMES) {
            Some(known) if known != scheme => self.fail(
                Problem::new(span, format!("there is no store `{scheme}`")).help(format!("did you mean `{known}`?")),
            ),
            _ if scheme == "sqlite" => {
                let rest = rest.strip_prefix("//").unwrap_or(rest);
                let (path, query) = rest.split_at(rest.find('?').unwrap_or(rest.len()));
                match path {
                    "" => self
                        .fail(Problem::new(span, "the SQLite URL names no file").help("write it like sqlite:jobs.db")),
                    ":memory:" => Some(format!("sqlite:{rest}")),
                    _ => Some(format!("sqlite:{}{query}", self.beside(span, path).display())),
                }
            }
            // Any other may be a store that the application registers.
            _ => Some(format!("{scheme}:{rest}")),
        }
    }

    fn admin(&mut self, item: Item<'_>, scheduler: Item<'_>) -> AdminSettings {
        let admin = AdminSettings {
            listen: self.optional(item, "listen", Self::address),
            token: self.optional(item, "token", Self::token),
            allow_commands: self.optional(item, "allowCommands", Self::flag).unwrap_or_default(),
        };
        if cfg!(not(feature = "admin")) {
            let problem = Problem::new(item.key_span, "this program was built without the admin API");
            self.lack::<()>(problem.help("turn on the Cargo feature `admin` of `scheduler-runtime`"));
        }
        let store = scheduler.node.get("jobStore");
        if !store.is_some_and(|store| store.is_broken() || store.get("url").is_some()) {
            let problem = Problem::new(
                item.key_span,
                "`admin` needs `jobStore.url` written out, because jobs made through the API live only in the store",
            );
            self.lack::<()>(problem.help(
                "set `jobStore: { url: \"sqlite:jobs.db\" }`, or `url: memory` if they may be lost at each restart",
            ));
        }
        if let Some(listen) = item.get("listen").filter(|_| item.get("token").is_none())
            && admin.listen.is_some_and(|address| !address.ip().is_loopback())
        {
            let problem =
                Problem::new(listen.node.span, "other machines can reach this address, and `admin` has no `token`");
            self.lack::<()>(problem.help("add `token: \"${ADMIN_TOKEN}\"`, or listen on 127.0.0.1"));
        }
        admin
    }

    fn address(&mut self, item: Item<'_>) -> Option<SocketAddr> {
        self.parsed(
            item,
            "an address with a port",
            "write it like 127.0.0.1:8080, or 0.0.0.0:8080 for every interface",
            |text| {
                let port = text.strip_prefix("localhost:").unwrap_or(text).parse();
                port.map(|port| (Ipv4Addr::LOCALHOST, port).into()).or_else(|_| text.parse()).ok()
            },
        )
    }

    fn token(&mut self, item: Item<'_>) -> Option<String> {
        let token = self.expanded(item, Exposure::Hidden)?.trim().to_owned();
        if token.is_empty() {
            let problem = Problem::new(item.node.span, "the admin token is empty");
            return self
                .fail(problem.help("set a long random one; on loopback, without `token`, one is made at each start"));
        }
        self.report.secrets.add(&token);
        Some(token)
    }
}
