//! A store that holds nothing else, and the schedulers that work on it.

#[path = "../../tests/support/servers.rs"]
mod servers;

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use scheduler_runtime::SchedulerBuilder;
use scheduler_runtime::prelude::*;
use serde_json::{Value, json};
use sqlx::{AssertSqlSafe, Connection, MySqlConnection, PgConnection};

use self::servers::Server;
use crate::delay::further_away;
use crate::options::Options;

const PAIRS_PER_BATCH: usize = 5000;

pub struct Scratch {
    url: String,
    prefix: String,
    history: String,
    retention: Option<String>,
    nodes: usize,
    delay_ms: u64,
    _server: Option<Server>,
    _folder: tempfile::TempDir,
}

impl Scratch {
    pub fn new(options: &Options) -> Result<Self> {
        let (store, folder) = (options.text("store", "memory"), tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?);
        let server = match store {
            "postgres" => Some(Server::postgres()),
            "mariadb" => Some(Server::mariadb()),
            "redis" => Some(Server::redis()),
            _ => None,
        };
        let url = match &server {
            Some(server) => server.url().to_string(),
            None if store == "sqlite" => format!("sqlite:{}", folder.path().join("bench.db").display()),
            None => store.to_owned(),
        };
        let delay_ms = options.text("delay", "0").parse().context("delay= takes whole milliseconds")?;
        let url = if delay_ms == 0 { url } else { further_away(&url, Duration::from_millis(delay_ms))? };
        let (history, nodes) = (options.text("history", "all").to_owned(), options.number("nodes", 1)?);
        ensure!(nodes == 1 || url != "memory", "nodes above 1 needs a shared store");
        let retention = Some(options.text("retention", "").to_owned()).filter(|text| !text.is_empty());
        Ok(Self { url, prefix: fresh_prefix(), history, retention, nodes, delay_ms, _server: server, _folder: folder })
    }

    pub fn is_memory(&self) -> bool {
        self.url == "memory"
    }

    pub fn is_redis(&self) -> bool {
        self.url.starts_with("redis") || self.url.starts_with("valkey")
    }

    /// The URL and the table prefix, for a node in another process.
    pub fn address(&self) -> [&str; 2] {
        [&self.url, &self.prefix]
    }

    /// The settings, for the result. The URL is left out, since it may hold a password.
    pub fn describe(&self, n: usize, mut results: Value) -> Value {
        let settings = json!({
            "store": self.url.split(':').next(),
            "n": n,
            "nodes": self.nodes,
            "history": self.history,
            "retention": self.retention,
            "delay_ms": self.delay_ms,
        });
        settings.as_object().into_iter().flatten().for_each(|(key, value)| results[key] = value.clone());
        results
    }

    /// The settings that the options decide.
    pub fn settings(&self) -> [(&'static str, &str); 3] {
        [
            ("scheduler.jobStore.url", &self.url),
            ("scheduler.jobStore.tablePrefix", &self.prefix),
            ("scheduler.history.keep", &self.history),
        ]
    }

    /// Default settings, except that a late fire is run rather than dropped, as for the peers.
    pub fn builder(&self) -> SchedulerBuilder {
        let builder = Scheduler::builder().set("scheduler.jobStore.misfireThreshold", "1h");
        let retention = self.retention.as_deref().map(|text| ("scheduler.history.retention", text));
        self.settings().into_iter().chain(retention).fold(builder, |builder, (key, value)| builder.set(key, value))
    }

    /// One scheduler for each node, whose target `probe` calls `on_fire` with the node's number.
    pub async fn cluster(
        &self,
        on_fire: impl Fn(usize, &JobContext) + Clone + Send + Sync + 'static,
    ) -> Result<Vec<Scheduler>> {
        let mut cluster = Vec::new();
        for node in 0..self.nodes {
            let on_fire = on_fire.clone();
            let probe = move |context: JobContext| {
                on_fire(node, &context);
                std::future::ready(())
            };
            cluster.push(self.builder().target("probe", probe).build().await?);
        }
        Ok(cluster)
    }

    /// Registers `n` jobs with one trigger each.
    pub async fn schedule(
        &self,
        scheduler: &Scheduler,
        n: usize,
        trigger: impl Fn(usize, Key) -> Trigger,
    ) -> Result<()> {
        let pair = |batch: Batch, i| {
            batch.schedule(JobDetail::new(format!("job-{i}"), "probe"), trigger(i, format!("trigger-{i}").into()))
        };
        in_batches(scheduler, n, pair).await
    }

    /// Runs some pairs untimed. Returns an instant far enough ahead for the registration of `n` to be over by then.
    pub async fn warm_up(&mut self, n: usize) -> Result<Moment> {
        let (count, cluster) = (if self.is_memory() { 50_000 } else { 5000 }, self.cluster(|_, _| {}).await?);
        let start = Instant::now();
        self.schedule(&cluster[0], count, |_, key| Trigger::new(key, Schedule::now())).await?;
        let per_pair = start.elapsed().as_secs_f64() / count as f64;
        cluster[0].start().await?;
        crate::instruments::eventually(Duration::from_secs(60), async || is_drained(&cluster[0]).await).await?;
        self.close(cluster).await?;
        Ok(now() + Duration::from_secs_f64(1.5 + 2.0 * n as f64 * per_pair))
    }

    /// Refreshes the planner's statistics.
    pub async fn analyze(&self) -> Result<()> {
        self.on_each_table(|table| format!("ANALYZE {table}"), |table| format!("ANALYZE TABLE {table}")).await
    }

    /// Starts every node with fresh planner statistics, and waits for `instant`. Returns the seconds it waited.
    pub async fn start_before(&self, cluster: &[Scheduler], instant: Moment) -> Result<f64> {
        self.analyze().await?;
        for node in cluster {
            node.start().await?;
        }
        let spare = instant.since(now());
        ensure!(!spare.is_zero(), "registration ran past the first fire time; run again");
        sleep_until(instant).await;
        Ok(spare.as_secs_f64())
    }

    /// Shuts the nodes down, drops their tables, and moves on to fresh ones.
    pub async fn close(&mut self, cluster: Vec<Scheduler>) -> Result<()> {
        for node in &cluster {
            node.standby().await;
        }
        for node in cluster {
            node.shutdown().await;
        }
        self.on_each_table(|table| format!("DROP TABLE {table} CASCADE"), |table| format!("DROP TABLE {table}"))
            .await?;
        if self.is_redis() {
            let mut connection = redis::Client::open(self.url.as_str())?.get_connection()?;
            let keys: Vec<String> = redis::cmd("KEYS").arg(format!("{}*", self.prefix)).query(&mut connection)?;
            for keys in keys.chunks(1000) {
                redis::cmd("UNLINK").arg(keys).exec(&mut connection)?;
            }
        }
        self.prefix = fresh_prefix();
        Ok(())
    }

    async fn on_each_table(&self, postgres: fn(&str) -> String, mysql: fn(&str) -> String) -> Result<()> {
        let ours = format!(
            "SELECT concat(table_name) FROM information_schema.tables WHERE table_name LIKE '{}%'",
            self.prefix
        );
        macro_rules! run {
            ($connection:ty, $statement:expr) => {{
                let mut connection = <$connection>::connect(&self.url).await?;
                for table in sqlx::query_scalar::<_, String>(AssertSqlSafe(ours)).fetch_all(&mut connection).await? {
                    sqlx::raw_sql(AssertSqlSafe($statement(&table))).execute(&mut connection).await?;
                }
            }};
        }
        if self.url.starts_with("postgres") {
            run!(PgConnection, postgres);
        } else if self.url.starts_with("mysql") {
            run!(MySqlConnection, mysql);
        }
        Ok(())
    }
}

/// Prints the address of a throw-away server for the peers to share, and keeps it until standard input is closed.
pub fn serve_postgres() -> Result<Value> {
    let server = Server::postgres();
    println!("{}", json!({ "url": server.url() }));
    std::io::read_to_string(std::io::stdin())?;
    drop(server);
    std::process::exit(0)
}

pub fn now() -> Moment {
    std::time::SystemTime::now().into()
}

pub async fn sleep_until(time: Moment) {
    tokio::time::sleep(time.since(now())).await;
}

fn fresh_prefix() -> String {
    format!("bench{:08x}_", fastrand::u32(..))
}

pub async fn in_batches(scheduler: &Scheduler, n: usize, add: impl Fn(Batch, usize) -> Batch) -> Result<()> {
    for first in (0..n).step_by(PAIRS_PER_BATCH) {
        scheduler.apply((first..n.min(first + PAIRS_PER_BATCH)).fold(Batch::new(), &add)).await?;
    }
    Ok(())
}

/// Whether every one-shot job has gone from the store, which it does with its completion.
pub async fn is_drained(scheduler: &Scheduler) -> Result<bool> {
    Ok(scheduler.jobs(&JobQuery { limit: 1, ..JobQuery::default() }).await?.is_empty())
}
