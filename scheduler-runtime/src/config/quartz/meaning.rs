//! What each of Quartz's keys means here.

use super::{Key, Keys, after};
use crate::config::diagnostics::Problem;
use crate::config::keys::binds;
use crate::config::read::Reader;

pub enum Meaning<'n> {
    /// Its value is that of these keys of the `scheduler` section.
    Settings(&'static [&'static str]),
    /// It sets that key to this other text.
    Rewritten(&'static str, String),
    /// It is this value of the scheduler context.
    Context(&'n str),
    /// It is a part of the store's URL, or its value has had an error.
    Store,
    /// It has none, for this reason.
    None(&'static str),
    /// To ignore it would change what the application does. This is the fix.
    Refused(&'static str),
    Unknown,
}

const SETTINGS: &[(&str, &[&str])] = &[
    ("scheduler.instanceName", &["instanceName"]),
    ("scheduler.instanceId", &["instanceId"]),
    // Quartz's pool limits all jobs.
    ("threadPool.threadCount", &["threadPool.threadCount", "maxConcurrentJobs"]),
    ("jobStore.misfireThreshold", &["jobStore.misfireThreshold"]),
    ("jobStore.clusterCheckinInterval", &["jobStore.clusterCheckinInterval"]),
    ("jobStore.tablePrefix", &["jobStore.tablePrefix"]),
];

const STORE: [&str; 2] = ["jobStore.class", "jobStore.dataSource"];

/// Switches that are harmless when off.
const REFUSED_WHEN_ON: &[(&str, &str)] = &[
    ("scheduler.rmi.export", "set `scheduler.admin` to serve the HTTP API instead"),
    ("scheduler.rmi.proxy", "call the other scheduler's HTTP API instead"),
    ("scheduler.jmx.proxy", "call the other scheduler's HTTP API instead"),
    ("scheduler.wrapJobExecutionInUserTransaction", "there is no JTA: open a transaction in each job that needs one"),
];

/// A reason, and the keys that it is for. One that ends in a dot stands for all that begin so.
const MEANINGLESS: &[(&str, &[&str])] = &[
    (
        "there are no Java classes to load",
        &[
            "scheduler.classLoadHelper.",
            "scheduler.jobFactory.",
            "scheduler.instanceIdGenerator.",
            "scheduler.threadsInheritContextClassLoaderOfInitializer",
            "scheduler.threadsInheritContextClassLoaderOfInitializingThread",
            "threadPool.threadsInheritContextClassLoaderOfInitializingThread",
            "jobStore.threadsInheritInitializersClassLoadContext",
            "threadPool.class",
            "threadExecutor.",
        ],
    ),
    (
        "the scheduler manages its own threads",
        &[
            "scheduler.threadName",
            "scheduler.makeSchedulerThreadDaemon",
            "threadPool.threadPriority",
            "threadPool.threadNamePrefix",
            "threadPool.makeThreadsDaemons",
            "threadPool.threadsInheritGroupOfInitializingThread",
            "jobStore.makeThreadsDaemons",
        ],
    ),
    (
        "the scheduler sizes its own batches and waits, and never fires early",
        &[
            "scheduler.idleWaitTime",
            "scheduler.dbFailureRetryInterval",
            "scheduler.batchTriggerAcquisitionMaxCount",
            "scheduler.batchTriggerAcquisitionFireAheadTimeWindow",
            "jobStore.maxMisfiresToHandleAtATime",
            "jobStore.dbRetryInterval",
        ],
    ),
    (
        "the store's URL says all that there is to say about the database",
        &[
            "jobStore.driverDelegateClass",
            "jobStore.driverDelegateInitString",
            "jobStore.useProperties",
            "jobStore.nonManagedTXDataSource",
            "jobStore.dontSetAutoCommitFalse",
            "jobStore.dontSetNonManagedTXConnectionAutoCommitFalse",
            "jobStore.selectWithLockSQL",
            "jobStore.txIsolationLevelSerializable",
            "jobStore.txIsolationLevelReadCommitted",
            "jobStore.acquireTriggersWithinLock",
            "jobStore.lockOnInsert",
            "jobStore.useDBLocks",
            "jobStore.doubleCheckLockMisfireHandler",
            "jobStore.lockHandler.",
        ],
    ),
    ("nodes that share a store are always a cluster", &["jobStore.isClustered"]),
    (
        "a shutdown cancels the runs that `shutdownTimeout` leaves unfinished",
        &["scheduler.interruptJobsOnShutdown", "scheduler.interruptJobsOnShutdownWithWait"],
    ),
    (
        "there is no RMI, JMX or JTA",
        &["scheduler.rmi.", "scheduler.jmx.", "scheduler.userTransactionURL", "managementRESTService."],
    ),
    ("the scheduler never checks for updates", &["scheduler.skipUpdateCheck"]),
];

pub fn known_keys() -> impl Iterator<Item = &'static str> {
    let meaningless = MEANINGLESS.iter().flat_map(|(_, keys)| keys.iter().copied()).filter(|key| !key.ends_with('.'));
    SETTINGS
        .iter()
        .map(|(key, _)| *key)
        .chain(STORE)
        .chain(REFUSED_WHEN_ON.iter().map(|(key, _)| *key))
        .chain(meaningless)
}

/// `data_source` is the one that the store uses.
pub fn of<'n>(key: &Key<'n>, keys: &Keys<'n>, data_source: Option<&str>, reader: &mut Reader<'_>) -> Meaning<'n> {
    let is = |name: &str| if name.ends_with('.') { after(key.name, name).is_some() } else { binds(name, key.name) };
    if let Some((name, paths)) = SETTINGS.iter().find(|(name, _)| is(name)) {
        setting(name, paths, key, reader)
    } else if STORE.iter().any(|name| is(name)) {
        Meaning::Store
    } else if let Some((_, help)) = REFUSED_WHEN_ON.iter().find(|(name, _)| is(name)) {
        if reader.flag(key.item()) == Some(true) {
            Meaning::Refused(help)
        } else {
            Meaning::None("there is no RMI, JMX or JTA")
        }
    } else if let Some((why, _)) = MEANINGLESS.iter().find(|(_, names)| names.iter().any(|name| is(name))) {
        Meaning::None(why)
    } else if let Some(name) = after(key.name, "context.key.") {
        Meaning::Context(name)
    } else if let Some(rest) = after(key.name, "dataSource.") {
        data_source_key(rest, data_source)
    } else if let Some((name, property)) = after(key.name, "plugin.").and_then(|rest| rest.split_once('.')) {
        let class = keys.get(&format!("plugin.{name}.class")).and_then(|class| class.entry.node.text());
        plugin(class.unwrap_or_default(), property)
    } else if is("jobListener.") || is("triggerListener.") {
        Meaning::Refused("Java listeners cannot run here: declare one under `listeners`, then remove the key")
    } else {
        Meaning::Unknown
    }
}

fn setting(name: &str, paths: &'static [&'static str], key: &Key<'_>, reader: &mut Reader<'_>) -> Meaning<'static> {
    match (name, key.entry.node.text()) {
        ("scheduler.instanceId", Some("NON_CLUSTERED")) => Meaning::Rewritten("instanceId", "AUTO".into()),
        ("scheduler.instanceId", Some("SYS_PROP")) => {
            Meaning::Refused("write AUTO, or a placeholder such as ${HOSTNAME}")
        }
        // Under the very same prefix, our tables would have the names of Quartz's.
        ("jobStore.tablePrefix", _) => reader.text(key.item()).map_or(Meaning::Store, |prefix| {
            let ours =
                if prefix.contains("${") { prefix.into() } else { prefix.to_ascii_lowercase().replace('.', "_") }
                    + "sched_";
            let message = format!("the tables here begin with `{ours}`, which keeps them apart from Quartz's own");
            reader.report.note(Problem::new(key.entry.node.span, message));
            Meaning::Rewritten("jobStore.tablePrefix", ours)
        }),
        _ => Meaning::Settings(paths),
    }
}

fn data_source_key(rest: &str, used: Option<&str>) -> Meaning<'static> {
    match used.and_then(|name| rest.strip_prefix(name)?.strip_prefix('.')) {
        None => Meaning::None("the job store does not use this data source"),
        Some(property) if ["URL", "user", "password"].iter().any(|name| binds(name, property)) => Meaning::Store,
        Some(property) if ["username", "pass", "passwd"].iter().any(|name| binds(name, property)) => {
            Meaning::Refused("Quartz's names are `user` and `password`")
        }
        Some(_) => Meaning::None("the store has its own driver and pool of connections"),
    }
}

fn plugin(class: &str, property: &str) -> Meaning<'static> {
    match class.rsplit('.').next().unwrap_or_default() {
        "ShutdownHookPlugin" if binds("cleanShutdown", property) => {
            Meaning::Settings(&["waitForJobsToCompleteOnShutdown"])
        }
        "ShutdownHookPlugin" => Meaning::None("the scheduler shuts down on SIGINT and SIGTERM"),
        "LoggingJobHistoryPlugin" | "LoggingTriggerHistoryPlugin" => {
            Meaning::None("runs are logged and kept in history already")
        }
        "XMLSchedulingDataProcessorPlugin" | "JobInitializationPlugin" => {
            Meaning::Refused("turn the XML files into YAML with the `import` command, then remove the plugin's keys")
        }
        "JobInterruptMonitorPlugin" => Meaning::Refused("give the jobs a `timeout`, then remove the plugin's keys"),
        _ => Meaning::Refused("Java plugins cannot run here: remove the plugin's keys"),
    }
}
