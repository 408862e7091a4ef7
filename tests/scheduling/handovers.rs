//! What changes in the store while a run is in flight, behind the back of its node.

use std::sync::Arc;

use scheduler_runtime::SchedulerBuilder;
use scheduler_runtime::model::stored::{CalendarRecord, Changes, Document, NodeWrite};
use scheduler_runtime::model::{Custom, Exclusion, Origin, Scope};
use scheduler_runtime::prelude::*;
use scheduler_runtime::store::{MemoryStore, Purpose, Store};

use crate::rig::*;

/// A site whose store a test can write to, as another node would.
struct Shared {
    site: Site,
    store: Arc<MemoryStore>,
}

impl Shared {
    fn new() -> Self {
        let site = Site::new();
        Self { store: Arc::new(MemoryStore::shared((&site.clock).into())), site }
    }

    fn builder(&self) -> SchedulerBuilder {
        self.site.builder().store(self.store.clone()).set("scheduler.jobStore.clusterCheckinInterval", "1s")
    }

    async fn node(&self) -> Scheduler {
        self.site.node(|_| self.builder()).await
    }

    async fn write(&self, changes: Changes) {
        self.store.begin(Purpose::Reshape).await.unwrap().commit(changes).await.unwrap();
    }

    async fn write_calendar(&self, calendar: Calendar) {
        let record = CalendarRecord { name: "off".into(), calendar: calendar.into(), origin: Origin::Api };
        let document = Document::Calendar(record);
        self.write(Changes { documents: vec![(document.id(), Some(document))], ..Changes::default() }).await;
    }
}

#[tokio::test]
async fn a_run_that_is_interrupted_on_a_dead_node_is_not_recovered() {
    let shared = Shared::new();
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
    let builder = shared.builder();
    let doomed = async {
        let doomed = builder.build().await?;
        doomed.schedule(job("a").data("takes", HOUR), once("t", 0)).await?;
        doomed.start().await
    };
    runtime.spawn(doomed).await.unwrap().unwrap();
    shared.site.until(1).await;
    tokio::task::spawn_blocking(|| drop(runtime)).await.unwrap();

    let survivor = shared.node().await;
    assert_eq!(survivor.interrupt("a").await.unwrap(), 1);
    shared.site.until(30).await;
    assert_eq!(shared.site.starts("a"), [0]);
    assert_eq!(entries(&survivor, "a").await[0].outcome, Outcome::Lost);
}

#[tokio::test]
async fn a_nodes_own_run_is_retried_after_the_node_has_joined_again() {
    let shared = Shared::new();
    let node = shared.node().await;
    let failing = job("a").scope(Scope::Node).data("takes", 10).data("failures", 1).retry(Retry::attempts(2));
    node.schedule(failing, once("t", 0)).await.unwrap();
    shared.site.until(2).await;
    let me = node.nodes().await.unwrap().remove(0);
    let nodes = vec![NodeWrite::Bury { node: me.incarnation, last_seen: me.last_seen }];
    shared.write(Changes { nodes, ..Changes::default() }).await;
    shared.site.until(40).await;
    assert_ne!(node.nodes().await.unwrap()[0].incarnation, me.incarnation);
    assert_eq!(shared.site.starts("a"), [0, 20]);
}

#[tokio::test]
async fn a_fixed_delay_goes_on_when_its_run_ends_on_a_node_that_lacks_its_calendar() {
    let shared = Shared::new();
    let node = shared.node().await;
    node.upsert_calendar("off", Calendar::weekly([Day::Sun])).await.unwrap();
    let delayed = Trigger::new("t", Schedule::FixedDelay(secs(10))).calendar("off");
    node.schedule(job("a").data("takes", 5), delayed).await.unwrap();
    shared.site.until(1).await;
    let unknown = Custom { class: "OfTheNextRelease".into(), properties: JobData::new() };
    shared.write_calendar(Exclusion::Custom(unknown).into()).await;
    shared.site.until(6).await;
    // From here on the node stands for one that has the class.
    shared.write_calendar(Calendar::cron("10-24 * * * * ?".parse().unwrap())).await;
    shared.site.until(26).await;
    assert_eq!(shared.site.starts("a"), [0, 25]);
}

#[tokio::test]
async fn a_run_stores_no_data_once_its_job_has_ceased_to_be_stateful() {
    let count = async |context: JobContext| {
        context.put("cursor", 9)?;
        context.sleep(secs(5)).await;
        scheduler_runtime::Result::<()>::Ok(())
    };
    let rig = Rig::with(|builder| builder.target("count", count)).await;
    let counter = |stateful| JobDetail::new("a", "count").durable(true).persist_job_data(stateful);
    rig.add(counter(true), once("t", 0)).await;
    rig.until(1).await;
    rig.upsert_job(counter(false)).await.unwrap();
    rig.until(10).await;
    assert_eq!(rig.outcomes("a").await, [(0, Outcome::Succeeded)]);
    assert!(rig.job("a").await.unwrap().unwrap().state.data.is_empty());
}
