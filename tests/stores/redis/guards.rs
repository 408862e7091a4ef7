//! Servers that are unfit, full, or hold what they should not.

use std::collections::BTreeSet;
use std::process::Command;
use std::time::Duration;

use scheduler_runtime::model::HistorySettings;
use scheduler_runtime::prelude::*;
use scheduler_runtime::store::{self, StoreOptions};
use scheduler_runtime::testing::TestClock;
use scheduler_runtime::{ErrorKind, Result};

use super::rig::{Notes, PREFIX, batch, configure, eventually, key, once_now, open, refusal, send};
use crate::servers::{Kind, PASSWORD, Server, free_port};

#[tokio::test]
#[ignore = "needs Redis"]
async fn a_server_that_would_evict_jobs_is_refused() -> Result<()> {
    let server = Server::with_arguments(Kind::Redis, &["--maxmemory-policy", "allkeys-lru"]);
    let error = refusal(open(&server.url()).await);
    assert!(error.contains("maxmemory-policy is allkeys-lru") && error.contains("noeviction"), "{error}");
    assert_eq!(send::<u64>(&server, &["DBSIZE"]), 0);

    configure(&server, "maxmemory-policy", "volatile-lru");
    let store = open(&server.url()).await?;
    configure(&server, "maxmemory-policy", "allkeys-random");
    assert!(refusal(store.prune(&HistorySettings::default()).await).contains("allkeys-random"));
    assert!(refusal(store.census().await).contains("allkeys-random"));
    configure(&server, "maxmemory-policy", "noeviction");
    store.census().await.map(drop)
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn a_cluster_that_must_exist_is_not_made() -> Result<()> {
    let server = Server::redis();
    let existing = async |prefix: &str, cluster: &str| {
        let mut options = StoreOptions::new(server.url());
        (options.table_prefix, options.instance_name, options.must_exist) = (prefix.into(), cluster.into(), true);
        store::open(options).await
    };
    open(&server.url()).await?;
    existing("sched_", "scheduler").await?;
    let keys = send::<u64>(&server, &["DBSIZE"]);
    for (prefix, cluster, name) in [("shed_", "scheduler", "`shed_{scheduler}:*`"), ("sched_", "b", "`sched_{b}:*`")] {
        let error = existing(prefix, cluster).await.err().expect("it to be refused");
        assert!(error.kind() == ErrorKind::NotFound && error.message().contains(name), "{error}");
    }
    assert_eq!(send::<u64>(&server, &["DBSIZE"]), keys);
    Ok(())
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn a_newer_format_is_refused_by_name() -> Result<()> {
    let server = Server::redis();
    let store = open(&server.url()).await?;
    send::<()>(&server, &["HSET", &key("meta"), "format", "2"]);
    for error in [refusal(open(&server.url()).await), refusal(store.census().await)] {
        assert!(error.contains("in format 2, and this program knows format 1") && error.contains(PREFIX), "{error}");
    }
    assert_eq!(send::<String>(&server, &["HGET", &key("meta"), "format"]), "2");
    Ok(())
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn a_bad_url_is_explained_without_its_password() {
    let server = Server::redis();
    let address = format!("127.0.0.1:{}", server.port());
    for (url, expected) in [
        (format!("redis://:hunter2@{address}"), "check the user and password"),
        (format!("redis://{address}"), "put the password in the URL"),
        (format!("redis://:{PASSWORD}@{address}/jobs"), "not a Redis URL"),
        (format!("redis://:{PASSWORD}@{address}/99"), "out of range"),
    ] {
        let error = refusal(open(&url).await);
        assert!(error.contains(expected) && !error.contains("hunter2") && !error.contains(PASSWORD), "{error}");
    }
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn a_user_needs_the_documented_rights_and_no_more() -> Result<()> {
    let (server, notes) = (Server::redis(), Notes::default());
    let url = format!("valkey://jobs:secret@127.0.0.1:{}", server.port());
    let rule = "ACL SETUSER jobs on >secret ~sched_* +@read +@write +@scripting +@connection +info +time -zadd";
    send::<()>(&server, &rule.split(' ').collect::<Vec<_>>());
    assert!(refusal(open(&url).await).contains("does not let this user run ZADD"));

    // Without the channel, there is still polling.
    send::<()>(&server, &["ACL", "SETUSER", "jobs", "+zadd"]);
    let scheduler = notes.builder(&server).set("scheduler.jobStore.url", url).build().await?;
    scheduler.start().await?;
    scheduler.apply(batch([once_now("job")])).await?;
    eventually("it is in history", async || scheduler.history(&HistoryQuery::default()).await.unwrap().len() == 1)
        .await;
    scheduler.shutdown().await;
    Ok(())
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn a_replica_is_refused_until_it_is_promoted() -> Result<()> {
    let (primary, server) = (Server::redis(), Server::redis());
    let store = open(&server.url()).await?;
    send::<()>(&server, &["REPLICAOF", "127.0.0.1", &primary.port().to_string()]);
    assert!(refusal(store.census().await).contains("not a replica"));
    send::<()>(&server, &["REPLICAOF", "NO", "ONE"]);
    store.census().await.map(drop)
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn a_full_server_takes_no_new_work_and_loses_none() -> Result<()> {
    let (server, notes, clock) = (Server::redis(), Notes::default(), TestClock::new(Moment::from_millis(0)));
    let slow = async |context: JobContext| _ = context.sleep(Duration::from_secs(2)).await;
    let scheduler = notes.builder(&server).clock(&clock).target("slow", slow).build().await?;
    let soon = Trigger::new("waits", Schedule::at(Moment::from_millis(1000)));
    let slow = (JobDetail::new("slow", "slow"), Trigger::new("slow", Schedule::now()));
    let doomed = (JobDetail::new("doomed", "note"), Trigger::new("doomed", Schedule::at(Moment::from_millis(1 << 40))));
    scheduler.apply(batch([slow, doomed, (JobDetail::new("waits", "note"), soon)])).await?;
    scheduler.start().await?;
    clock.settle().await;

    configure(&server, "maxmemory", "1");
    let error = refusal(scheduler.apply(batch(["a", "b"].map(once_now))).await);
    assert!(error.contains("raise its maxmemory"), "{error}");
    scheduler.delete_job("doomed").await?;
    clock.advance(Duration::from_secs(20)).await;
    let history = scheduler.history(&HistoryQuery::default()).await?;
    assert_eq!(
        history.iter().map(|row| (row.job.as_str(), row.outcome)).collect::<Vec<_>>(),
        [("slow", Outcome::Succeeded)]
    );
    assert!(notes.all().is_empty());

    configure(&server, "maxmemory", "0");
    clock.advance(Duration::from_secs(1)).await;
    assert_eq!(notes.all().iter().map(|note| note.job.as_str()).collect::<Vec<_>>(), ["waits"]);
    scheduler.shutdown().await;
    Ok(())
}

fn all_keys(server: &Server) -> BTreeSet<String> {
    send(server, &["KEYS", "*"])
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn a_key_of_another_type_fails_a_batch_whole() -> Result<()> {
    let server = Server::redis();
    let scheduler = Notes::default().builder(&server).build().await?;
    for name in ["row-names", "lane-heads", "job-keys"] {
        send::<()>(&server, &["SET", &key(name), "somebody else's"]);
        let error = refusal(scheduler.apply(batch([once_now("job")])).await);
        assert!(error.contains(&format!("{} is a string", key(name))), "{error}");
        assert!(all_keys(&server).is_disjoint(&["jobs", "rows", "uses"].map(key).into()));
        assert_eq!(send::<String>(&server, &["GETDEL", &key(name)]), "somebody else's");
    }
    scheduler.apply(batch([once_now("job")])).await.map(drop)
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn an_unreadable_row_stops_no_other_and_runs_once_it_is_mended() -> Result<()> {
    let (server, notes, clock) = (Server::redis(), Notes::default(), TestClock::new(Moment::from_millis(0)));
    let builder = notes.builder(&server).clock(&clock).set("scheduler.jobStore.misfireThreshold", "1h");
    let scheduler = builder.set("scheduler.maxConcurrentJobs", 1).build().await?;
    scheduler.apply(batch(["broken", "sound"].map(once_now))).await?;
    let text: String = send(&server, &["HGET", &key("rows"), "broken"]);
    send::<()>(&server, &["HSET", &key("rows"), "broken", "{"]);
    assert!(refusal(scheduler.triggers(&TriggerQuery::default()).await).contains("trigger `broken` cannot be read"));
    scheduler.start().await?;
    clock.settle().await;
    assert_eq!(notes.all().len(), 1);

    send::<()>(&server, &["HSET", &key("rows"), "broken", &text]);
    clock.advance(Duration::from_secs(61)).await;
    assert_eq!(notes.all().iter().map(|note| note.job.as_str()).collect::<Vec<_>>(), ["sound", "broken"]);
    scheduler.shutdown().await;
    Ok(())
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn keys_share_a_tag_hold_readable_values_and_do_not_pile_up() -> Result<()> {
    let (server, notes, clock) = (Server::redis(), Notes::default(), TestClock::new(Moment::from_millis(0)));
    let scheduler = notes.builder(&server).clock(&clock).set("scheduler.history.retention", "10s").build().await?;
    let more = (0..5).map(|index| Trigger::new(format!("t{index}"), Schedule::now()).for_job("reports/purge"));
    scheduler.apply(more.fold(batch([once_now("reports/purge")]), Batch::add_trigger)).await?;
    assert!(all_keys(&server).iter().all(|key| key.starts_with(PREFIX)));
    let job: String = send(&server, &["HGET", &key("jobs"), "reports/purge"]);
    assert_eq!(job, r#"{"detail":{"key":"reports/purge","target":{"function":"note"}}}"#);

    scheduler.start().await?;
    clock.advance(Duration::from_secs(30)).await;
    scheduler.shutdown().await;
    assert_eq!(notes.all().len(), 6);
    let lasting: BTreeSet<_> = ["activity", "documents", "meta"].map(key).into();
    assert_eq!(all_keys(&server).difference(&lasting).collect::<Vec<_>>(), [""; 0]);
    Ok(())
}

#[test]
#[ignore = "needs Redis and the openssl command"]
fn tls_needs_a_certificate_that_is_trusted() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).display().to_string();
    for name in ["server", "stranger"] {
        let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test \
                       -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE";
        let files = ["-keyout", &path(&format!("{name}.key")), "-out", &path(name)];
        assert!(Command::new("openssl").args(request.split(' ')).args(files).output().unwrap().status.success());
    }
    let port = free_port();
    let files = ["--tls-cert-file", &path("server"), "--tls-key-file", &path("server.key")];
    let server = Server::with_arguments(
        Kind::Redis,
        &[files, ["--tls-port", &port.to_string(), "--tls-auth-clients", "no"]].concat(),
    );
    let url = server.url_through(port).replace("redis:", "rediss:");
    std::fs::write(path("jobs.yaml"), format!("scheduler: {{ jobStore: {{ url: '{url}' }} }}")).unwrap();
    let trusting = |name, verb| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_scheduler"));
        command.args([verb, "--json", "-c", &path("jobs.yaml")]).env_remove("SSL_CERT_DIR");
        command.env("SSL_CERT_FILE", path(name)).output().unwrap()
    };
    assert!(trusting("server", "migrate").status.success());
    let trusted = trusting("server", "list");
    assert_eq!(String::from_utf8_lossy(&trusted.stdout).trim(), "[]", "{trusted:?}");
    let refused = trusting("stranger", "list");
    assert!(!refused.status.success() && format!("{refused:?}").contains("certificate"), "{refused:?}");
}
