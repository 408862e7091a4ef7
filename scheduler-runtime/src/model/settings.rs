use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use smol_str::SmolStr;

use super::{JobData, Zone};

/// The `scheduler` section of the file: the counterpart of `quartz.properties`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// Nodes that share a store and this name are one cluster.
    pub instance_name: SmolStr,
    /// Whose declarations this node holds. The default is the binary's name.
    pub application: SmolStr,
    /// This node's name. Without one (`AUTO`), each start makes its own.
    pub instance_id: Option<SmolStr>,
    /// The zone of triggers that name none. Without one, the system's.
    pub time_zone: Option<Zone>,
    /// Whether `run` starts firing, rather than standing by.
    pub auto_startup: bool,
    /// How long the first start waits before anything fires.
    pub startup_delay: Duration,
    /// Whether a shutdown lets runs in flight finish.
    pub wait_for_jobs_to_complete_on_shutdown: bool,
    /// How long it lets them.
    pub shutdown_timeout: Duration,
    /// The most runs in flight on this node.
    pub max_concurrent_jobs: usize,
    /// Of those, the most blocking functions and child processes.
    pub thread_count: usize,
    /// Where jobs and triggers are kept.
    pub job_store: StoreSettings,
    /// What is remembered of past runs.
    pub history: HistorySettings,
    /// The most runs in flight across the cluster, by job group.
    pub group_limits: BTreeMap<SmolStr, u32>,
    /// The admin API. Without it, there is none.
    pub admin: Option<AdminSettings>,
    /// The values that the scheduler context starts with.
    pub context: JobData,
}

/// `scheduler.jobStore`.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub struct StoreSettings {
    /// `memory`, or the URL of a database.
    pub url: String,
    /// What the names of the store's tables or keys begin with.
    pub table_prefix: String,
    /// How late a fire may be before its trigger's misfire instruction applies.
    pub misfire_threshold: Duration,
    /// How often a node tells the store that it is alive.
    pub cluster_checkin_interval: Duration,
    /// How long a node may be silent before it is dead.
    pub cluster_timeout: Duration,
}

/// `scheduler.history`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HistorySettings {
    /// Which outcomes are recorded.
    pub keep: Keep,
    /// How long history and retired jobs are kept.
    pub retention: Duration,
    /// The most entries kept for one trigger.
    pub runs_per_trigger: u32,
}

/// Which outcomes are recorded in history.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Keep {
    /// Every one.
    #[default]
    All,
    /// All but successes.
    Failures,
    /// None.
    None,
}

/// `scheduler.admin`.
#[derive(Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct AdminSettings {
    /// The address to serve on. Without one, the API is only mounted in the application's own router.
    pub listen: Option<SocketAddr>,
    /// What callers must present.
    pub token: Option<String>,
    /// Whether the API may create or alter `command`, `shell` and `http` jobs.
    pub allow_commands: bool,
}

impl Default for Settings {
    fn default() -> Self {
        let binary = std::env::current_exe().ok();
        let name = binary.as_deref().and_then(|path| path.file_stem()?.to_str());
        Self {
            instance_name: "scheduler".into(),
            application: name.unwrap_or("scheduler").into(),
            instance_id: None,
            time_zone: None,
            auto_startup: true,
            startup_delay: Duration::ZERO,
            wait_for_jobs_to_complete_on_shutdown: true,
            shutdown_timeout: Duration::from_secs(25),
            max_concurrent_jobs: 4096,
            thread_count: 64,
            job_store: StoreSettings::default(),
            history: HistorySettings::default(),
            group_limits: BTreeMap::new(),
            admin: None,
            context: JobData::new(),
        }
    }
}

impl Default for StoreSettings {
    fn default() -> Self {
        Self {
            url: "memory".into(),
            table_prefix: "sched_".into(),
            misfire_threshold: Duration::from_secs(60),
            cluster_checkin_interval: Duration::from_secs(1),
            cluster_timeout: Duration::from_secs(15),
        }
    }
}

impl Default for HistorySettings {
    fn default() -> Self {
        Self { keep: Keep::All, retention: Duration::from_secs(30 * 24 * 3600), runs_per_trigger: 1000 }
    }
}

// The URL may hold a password.
impl std::fmt::Debug for StoreSettings {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("StoreSettings").field("table_prefix", &self.table_prefix).finish_non_exhaustive()
    }
}

// The token is a secret.
impl std::fmt::Debug for AdminSettings {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("AdminSettings").field("listen", &self.listen).finish_non_exhaustive()
    }
}
