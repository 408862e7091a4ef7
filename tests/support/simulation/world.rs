//! The nodes, and the things that happen to them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use fastrand::Rng;
use scheduler_runtime::prelude::*;
use scheduler_runtime::store::Store;
use scheduler_runtime::testing::TestClock;
use scheduler_runtime::{Clock, SchedulerBuilder};
use tempfile::NamedTempFile;

use super::journal::{self, Journal};
use super::link::{Link, Wire};
use super::oracle::Oracle;
use super::plan::{CROWDED_GROUP, GROUP_LIMIT, Plan, Rhythm};
use super::{Report, Simulation};

/// Long enough for every run, retry and recovery of the storm to end.
const RECOVERY: Duration = Duration::from_secs(50);
/// Longer than any schedule's period.
const CALM: Duration = Duration::from_millis(25_900);

struct Node {
    scheduler: Scheduler,
    link: Arc<Link>,
}

pub struct World<Open> {
    simulation: Simulation,
    open: Open,
    chance: Rng,
    clock: TestClock,
    plan: Plan,
    file: NamedTempFile,
    journal: Arc<Mutex<Journal>>,
    /// Makes the API's changes, over a link that never fails.
    operator: Scheduler,
    shared: bool,
    nodes: Vec<Node>,
    lives: usize,
    /// The nodes that have been cut off or stopped. No other may be taken for dead.
    troubled: BTreeSet<String>,
    story: Vec<String>,
}

fn builder(clock: &TestClock, store: Arc<dyn Store>) -> SchedulerBuilder {
    Scheduler::builder()
        .clock(clock)
        .store(store)
        .annotations(false)
        .watch(false)
        .set("scheduler.timeZone", "UTC")
        .set("scheduler.shutdownTimeout", "3s")
        .set("scheduler.maxConcurrentJobs", 6)
        .set("scheduler.history.runsPerTrigger", 1_000_000)
        .set("scheduler.jobStore.misfireThreshold", "8s")
        .set("scheduler.jobStore.clusterTimeout", "6s")
        .set(format!("scheduler.groups.{CROWDED_GROUP}.maxConcurrent"), GROUP_LIMIT)
}

impl<Open: AsyncFn(Clock) -> Arc<dyn Store>> World<Open> {
    pub async fn new(simulation: Simulation, open: Open) -> Self {
        let clock = TestClock::new("2030-01-01T00:00:00Z".parse::<Moment>().unwrap());
        let mut chance = Rng::with_seed(simulation.seed);
        let store = open((&clock).into()).await;
        Self {
            shared: store.traits().shared,
            operator: builder(&clock, store).connect().await.unwrap(),
            plan: Plan::random(clock.now(), &mut chance),
            file: NamedTempFile::with_suffix(".yaml").unwrap(),
            journal: Arc::new(Mutex::new(Journal::new(simulation.seed, &clock))),
            nodes: Vec::new(),
            lives: 0,
            troubled: BTreeSet::new(),
            story: Vec::new(),
            simulation,
            open,
            chance,
            clock,
        }
    }

    pub async fn run(mut self) -> Report {
        self.reload().await;
        self.start_nodes(self.simulation.nodes).await;
        let jobs = self.plan.jobs.iter().filter(|job| !job.declared);
        let batch = jobs.fold(Batch::new(), |batch, job| batch.add_job(job.detail.clone()));
        let triggers = self.plan.triggers.iter().filter(|trigger| !trigger.declared);
        self.operator.apply(triggers.fold(batch, |batch, it| batch.add_trigger(it.definition()))).await.unwrap();

        for _ in 0..self.simulation.steps {
            self.step().await;
            // Sometimes the next thing happens before the nodes have seen this one.
            if self.chance.u8(..5) > 0 {
                self.clock.advance(Duration::from_millis(250 * self.chance.u64(..20))).await;
            }
        }
        let calm_from = self.calm_down().await;
        self.clock.advance(CALM).await;

        let query = HistoryQuery { limit: 1_000_000, ..HistoryQuery::default() };
        let history = self.operator.history(&query).await.unwrap().into_iter().rev().map(|row| row.entry).collect();
        let calls = std::mem::take(&mut self.journal.lock().unwrap().calls);
        let oracle =
            Oracle { plan: self.plan, calls, history, troubled: self.troubled, calm_from, end: self.clock.now() };
        for scheduler in self.nodes.iter().map(|node| &node.scheduler).chain([&self.operator]) {
            tokio::join!(biased; scheduler.shutdown(), self.clock.advance(Duration::from_secs(8)));
        }
        let mut outcomes = BTreeMap::new();
        oracle.history.iter().for_each(|entry| *outcomes.entry(entry.outcome).or_default() += 1);
        Report { simulation: self.simulation, story: self.story, violations: oracle.violations(), outcomes }
    }

    /// Mends everything, and returns the whole second from which all should be well.
    async fn calm_down(&mut self) -> Moment {
        self.tell("the storm ends".into());
        self.journal.lock().unwrap().calm = true;
        self.mend();
        self.start_nodes(self.simulation.nodes).await;
        for trigger in self.plan.triggers.iter_mut().filter(|trigger| trigger.declared) {
            (trigger.present, trigger.enabled) = (true, true);
        }
        self.reload().await;
        self.operator.resume(Selection::All).await.unwrap();
        let calm_from = Moment::from_millis(self.latest().as_seconds() * 1000) + RECOVERY;
        self.clock.advance_to(calm_from).await;
        calm_from
    }

    fn tell(&mut self, what: String) {
        self.story.push(format!("{} {what}", self.clock.now()));
    }

    fn latest(&self) -> Moment {
        self.journal.lock().unwrap().latest()
    }

    async fn step(&mut self) {
        self.bury_the_dead();
        match self.chance.u8(..20) {
            0..3 => self.edit_file().await,
            3..6 => self.edit_through_api().await,
            6..9 => self.pause_or_resume().await,
            9..11 => self.run_or_interrupt().await,
            11 => self.upset_the_clock(),
            12..16 => self.upset_a_node(),
            16 | 17 => self.mend(),
            _ => self.start_nodes(self.simulation.nodes.min(self.nodes.len() + 1)).await,
        }
    }

    async fn start_nodes(&mut self, wanted: usize) {
        while self.nodes.len() < wanted {
            self.lives += 1;
            let name = format!("node{}", self.lives);
            let link = Link::new((self.open)((&self.clock).into()).await, self.simulation.defect);
            let (journal, own_link) = (self.journal.clone(), link.clone());
            let builder = builder(&self.clock, link.clone())
                .config(self.file.path())
                .set("scheduler.instanceId", name.as_str())
                .target("work", move |context: JobContext| journal::work(context, journal.clone(), own_link.clone()));
            let scheduler = builder.build().await.unwrap();
            scheduler.start().await.unwrap();
            self.nodes.push(Node { scheduler, link });
            self.tell(format!("{name} starts"));
        }
    }

    fn upset_a_node(&mut self) {
        let Some(index) = self.chance.choice(0..self.nodes.len()) else { return };
        let passing = [Wire::Cut, Wire::Cut, Wire::LosesCommit, Wire::LosesReply, Wire::CutAtReply].map(Some);
        // Only a shared store has anything to come back to.
        let fatal = [Some(Wire::Dead), Some(Wire::DiesAtReply), None].into_iter().filter(|_| self.shared);
        let fate = self.chance.choice(passing.into_iter().chain(fatal).collect::<Vec<_>>()).unwrap();
        let name = self.nodes[index].scheduler.instance_id().to_string();
        self.tell(format!("{name}: {}", fate.map_or("shuts down".into(), |wire| format!("{wire:?}"))));
        if !matches!(fate, Some(Wire::LosesCommit | Wire::LosesReply)) {
            self.troubled.insert(name);
        }
        match fate {
            Some(wire) => self.nodes[index].link.set(wire),
            None => stop(self.nodes.remove(index)),
        }
    }

    fn bury_the_dead(&mut self) {
        self.nodes.extract_if(.., |node| node.link.wire() == Wire::Dead).for_each(stop);
    }

    fn mend(&mut self) {
        self.tell("the links are mended".into());
        self.nodes.iter().for_each(|node| node.link.set(Wire::Sound));
        self.bury_the_dead();
    }

    fn upset_the_clock(&mut self) {
        self.latest();
        let span = Duration::from_millis(250 * self.chance.u64(1..120));
        let (what, now) = (self.chance.choice(["stalls", "steps forward", "steps back"]).unwrap(), self.clock.now());
        self.tell(format!("the clock {what} by {span:?}"));
        match what {
            "stalls" => self.clock.jump(span),
            "steps forward" => self.clock.set(now + span),
            _ => self.clock.set(now - span),
        }
    }

    async fn reload(&mut self) {
        std::fs::write(&self.file, self.plan.next_file()).unwrap();
        for node in &self.nodes {
            node.scheduler.reload().await.unwrap();
        }
    }

    /// Changes a steady schedule or else the priority. While the clock is behind, which slots are past is ambiguous.
    fn revise(&mut self, index: usize) {
        let (now, behind) = (self.clock.now(), self.clock.now() < self.latest());
        let trigger = &mut self.plan.triggers[index];
        if !behind && trigger.present && matches!(trigger.rhythm(), Rhythm::Rate(_) | Rhythm::Cron(_)) {
            trigger.begin_era(Rhythm::steady(&mut self.chance), now, &mut self.chance);
        } else {
            trigger.priority += 1;
        }
    }

    /// A trigger that is sure to be in the store.
    fn pick_trigger(&mut self, declared: bool) -> usize {
        let stored = self.plan.triggers.iter().enumerate().filter(|(_, trigger)| {
            trigger.declared == declared && (declared || trigger.present) && !matches!(trigger.rhythm(), Rhythm::Once)
        });
        self.chance.choice(stored.map(|(index, _)| index).collect::<Vec<_>>()).unwrap()
    }

    async fn edit_file(&mut self) {
        if self.nodes.is_empty() || self.nodes.iter().any(|node| node.link.wire() != Wire::Sound) {
            return;
        }
        let index = self.pick_trigger(true);
        match self.chance.u8(..4) {
            0 | 1 => self.plan.triggers[index].present ^= true,
            2 => self.plan.triggers[index].enabled ^= true,
            _ => self.revise(index),
        }
        self.tell(format!("the file says {:?}", self.plan.triggers[index]));
        self.reload().await;
    }

    async fn edit_through_api(&mut self) {
        let (now, mut index) = (self.clock.now(), self.pick_trigger(false));
        let roll = if now < self.latest() { u8::MAX } else { self.chance.u8(..6) };
        // The first trigger of each job stays, and so do those whose slots depend on runs.
        if roll == 0 && index >= 2 * self.plan.jobs.len() {
            let trigger = &mut self.plan.triggers[index];
            trigger.end_era(now);
            trigger.present = false;
            self.operator.unschedule(&trigger.key).await.unwrap();
        } else {
            if roll < 3 {
                let rhythm = if roll == 1 { Rhythm::Once } else { Rhythm::steady(&mut self.chance) };
                index = self.plan.triggers.len();
                self.plan.add_trigger(2 * self.chance.usize(..3), rhythm, now, &mut self.chance);
            } else {
                self.revise(index);
            }
            self.operator.upsert_trigger(self.plan.triggers[index].definition()).await.unwrap();
        }
        self.tell(format!("the API says {:?}", self.plan.triggers[index]));
    }

    async fn pause_or_resume(&mut self) {
        let declared = self.chance.bool();
        let index = self.pick_trigger(declared);
        let (key, job) = (&self.plan.triggers[index].key, &self.plan.triggers[index].job);
        let selections = [
            Selection::trigger(key),
            Selection::job(job),
            Selection::TriggerGroup(key.group().into()),
            Selection::JobGroup(job.group().into()),
            Selection::All,
        ];
        let (selection, pause) = (self.chance.choice(selections).unwrap(), self.chance.u8(..3) == 0);
        self.tell(format!("{} {selection:?}", if pause { "pause" } else { "resume" }));
        let result = if pause { self.operator.pause(selection).await } else { self.operator.resume(selection).await };
        // A planted defect may have lost the trigger, which is for the oracle to find.
        assert!(result.is_ok() || self.simulation.defect.is_some(), "{result:?}");
    }

    async fn run_or_interrupt(&mut self) {
        let job = self.chance.choice(&self.plan.jobs).unwrap();
        let (key, run) = (job.detail.key.clone(), self.plan.has(job) && self.chance.bool());
        self.tell(format!("{} {key}", if run { "run" } else { "interrupt" }));
        if run {
            self.plan.manual.extend(self.operator.run_now(key).await.unwrap());
        } else {
            self.operator.interrupt(key).await.unwrap();
        }
    }
}

/// Begins a node's shutdown, which goes on by itself. Over a dead link, it only frees the node's resources.
fn stop(node: Node) {
    let mut context = std::task::Context::from_waker(std::task::Waker::noop());
    let _ = std::pin::pin!(node.scheduler.shutdown()).poll(&mut context);
}
