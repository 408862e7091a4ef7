//! Listeners that code adds, and the event stream.

use std::sync::{Arc, Mutex};

use scheduler_runtime::listeners::Firing;
use scheduler_runtime::model::HistoryEntry;
use scheduler_runtime::prelude::*;
use serde_json::json;

use crate::rig::*;

/// What a listener has heard, one line for each call.
#[derive(Clone, Default)]
pub struct Ear(Arc<Mutex<Vec<String>>>);

impl Ear {
    pub fn note(&self, line: impl ToString) {
        self.0.lock().unwrap().push(line.to_string());
    }

    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap())
    }

    /// A listener that notes the kind and the job of each event.
    fn for_events(&self) -> Listener {
        let ear = self.clone();
        Listener::event(move |event: Event| {
            ear.note(format!("{:?} {}", event.kind(), event.job().map_or("-", Key::as_str)));
            async {}
        })
    }
}

macro_rules! noting {
    ($($method:ident($($value:ident: $type:ty)?) $(=> $detail:expr)?;)*) => {$(
        async fn $method(&self, $($value: $type)?) {
            self.note([stringify!($method).to_owned(), $($detail.to_string())?].join(" "));
        }
    )*};
}

impl JobListener for Ear {
    noting! {
        job_to_be_executed(firing: &Firing) => firing.attempt;
        job_execution_vetoed(entry: &HistoryEntry) => entry.job;
        job_was_executed(entry: &HistoryEntry) => entry.outcome;
    }

    async fn job_overdue(&self, job: &Key, _: Option<Moment>) {
        self.note(format!("job_overdue {job}"));
    }
}

impl TriggerListener for Ear {
    noting! {
        trigger_fired(firing: &Firing) => second_of(firing.scheduled_time);
        trigger_misfired(entry: &HistoryEntry) => entry.settled_slots();
        trigger_skipped(entry: &HistoryEntry) => second_of(entry.scheduled_time);
        trigger_complete(entry: &HistoryEntry) => entry.outcome;
    }

    async fn veto_job_execution(&self, context: &JobContext) -> bool {
        match context.get::<String>("veto").unwrap().as_deref() {
            Some("panic") => panic!("undecided"),
            Some("ponder") => context.sleep(secs(HOUR)).await,
            None => return false,
            Some(_) => {}
        }
        true
    }
}

impl SchedulerListener for Ear {
    noting! {
        job_added(job: &Key) => job;
        job_deleted(job: &Key) => job;
        job_scheduled(trigger: &Key) => trigger;
        job_unscheduled(trigger: &Key) => trigger;
        trigger_finalized(trigger: &Key) => trigger;
        trigger_paused(trigger: &Key) => trigger;
        trigger_resumed(trigger: &Key) => trigger;
        scheduler_started();
        scheduler_in_standby_mode();
        scheduler_shutting_down();
        scheduler_shutdown();
    }
}

#[tokio::test]
async fn a_job_listener_hears_each_attempt() {
    let ear = Ear::default();
    let rig = Rig::with(|builder| builder.listener("ear", Listener::job(ear.clone()))).await;
    rig.add(job("a").data("failures", 1).retry(Retry::attempts(2)).expect_success_within(secs(60)), once("t", 0)).await;
    rig.until(100).await;
    let attempts = ["job_to_be_executed 1", "job_was_executed failed", "job_to_be_executed 2"];
    assert_eq!(ear.take(), [&attempts[..], &["job_was_executed succeeded", "job_overdue a"]].concat());
}

#[tokio::test]
async fn a_trigger_listener_hears_what_becomes_of_each_slot() {
    let ear = Ear::default();
    let rig = Rig::with(|builder| builder.listener("ear", Listener::trigger(ear.clone()))).await;
    let flaky = job("a").data("failures", 1).retry(Retry::attempts(2).backoff(secs(1)));
    rig.add(flaky, every("t", 100)).await;
    rig.until(50).await;
    assert_eq!(ear.take(), ["trigger_fired 0", "trigger_fired 0", "trigger_complete succeeded"]);
    rig.site.clock.jump(secs(300));
    rig.until(360).await;
    rig.pause(Selection::All).await.unwrap();
    rig.until(450).await;
    rig.resume(Selection::All).await.unwrap();
    rig.until(460).await;
    assert_eq!(ear.take(), ["trigger_misfired 3", "trigger_skipped 400"]);
}

#[tokio::test]
async fn a_veto_ends_the_slot_unless_it_is_too_slow_or_panics() {
    let ear = Ear::default();
    let rig = Rig::with(|builder| builder.listener("ear", Listener::job(ear.clone()).for_jobs("g/yes"))).await;
    rig.add_listener("guard", Listener::trigger(Ear::default()).for_jobs(Matcher::group("g"))).unwrap();
    for (key, veto) in [("g/yes", "yes"), ("g/panic", "panic"), ("g/ponder", "ponder"), ("unmatched", "yes")] {
        rig.add(job(key).data("veto", veto).retry(Retry::attempts(3)), every(key, 100)).await;
    }
    rig.until(99).await;
    assert_eq!(["g/yes", "g/panic", "g/ponder", "unmatched"].map(|key| rig.starts(key)), [&[][..], &[0], &[5], &[0]]);
    assert_eq!(rig.outcomes("g/yes").await, [(0, Outcome::Vetoed)]);
    assert_eq!(rig.entries("g/yes").await[0].detail.message.as_deref(), Some("vetoed by the listener `guard`"));
    assert_eq!(ear.take(), ["job_execution_vetoed g/yes"]);
    assert!(rig.remove_listener("guard") && !rig.remove_listener("guard"));
    rig.until(100).await;
    assert_eq!(rig.starts("g/yes"), [100]);
}

#[tokio::test]
async fn a_scheduler_listener_hears_from_the_declarations_to_the_shutdown() {
    let ear = Ear::default();
    let file = "jobDetails: { declared: { targetMethod: work, at: now } }";
    let rig = Rig::with(|builder| builder.config_text(file).listener("ear", Listener::scheduler(ear.clone()))).await;
    rig.until(1).await;
    let start = ["job_added declared", "job_scheduled declared", "scheduler_started", "trigger_finalized declared"];
    assert_eq!(ear.take(), start);
    rig.add(job("a"), once("t", 100)).await;
    rig.pause(Selection::job("a")).await.unwrap();
    rig.resume(Selection::job("a")).await.unwrap();
    rig.delete_job("a").await.unwrap();
    rig.standby().await;
    rig.shutdown().await;
    let expected = "job_added a, job_scheduled t, trigger_paused t, trigger_resumed t, job_unscheduled t, job_deleted a, \
                    scheduler_in_standby_mode, scheduler_shutting_down, scheduler_shutdown";
    assert_eq!(ear.take().join(", "), expected);
    assert!(rig.add_listener("late", ear.for_events()).is_err());
}

#[tokio::test]
async fn matchers_choose_by_job_trigger_and_kind() {
    let (ear, rig) = (Ear::default(), Rig::start().await);
    let kinds = [EventKind::JobSucceeded, EventKind::SchedulerStandby];
    let listener = ear.for_events().for_jobs("g/*").for_jobs("solo").for_triggers("t/*").for_events(kinds);
    rig.add_listener("ear", listener).unwrap();
    for (second, (key, trigger)) in (0..).zip([("g/a", "t/1"), ("g/b", "u/2"), ("solo", "t/3"), ("other", "t/4")]) {
        rig.add(job(key), once(trigger, second)).await;
    }
    rig.until(10).await;
    rig.standby().await;
    rig.site.clock.settle().await;
    assert_eq!(ear.take(), ["JobSucceeded g/a", "JobSucceeded solo", "SchedulerStandby -"]);
}

#[tokio::test]
async fn a_replaced_or_removed_listener_hears_no_more() {
    let (first, second, rig) = (Ear::default(), Ear::default(), Rig::start().await);
    rig.add(job("a"), every("t", 10).start_time(at(1))).await;
    for (ear, until) in [(&first, 5), (&second, 25)] {
        rig.add_listener("ear", ear.for_events().for_events([EventKind::JobSucceeded])).unwrap();
        rig.until(until).await;
    }
    rig.remove_listener("ear");
    rig.until(100).await;
    assert_eq!((first.take().len(), second.take().len()), (1, 2));
}

#[tokio::test]
async fn a_listener_that_panics_hears_the_next_event() {
    let (ear, rig) = (Ear::default(), Rig::start().await);
    let heard = ear.clone();
    let clumsy = Listener::event(move |_| {
        heard.note("called");
        async { panic!("dropped it") }
    });
    rig.add_listener("clumsy", clumsy.for_events([EventKind::JobStarted])).unwrap();
    rig.add(job("a"), every("t", 10)).await;
    rig.until(20).await;
    assert_eq!((ear.take().len(), rig.starts("a")), (3, vec![0, 10, 20]));
}

#[tokio::test]
async fn a_listener_that_blocks_its_thread_holds_up_neither_firing_nor_the_shutdown() {
    let rig = Rig::start().await;
    let (release, held) = std::sync::mpsc::channel::<()>();
    let held = Mutex::new(held);
    let stuck = move |_| {
        held.lock().unwrap().recv().ok();
        async {}
    };
    rig.add_listener("stuck", Listener::event(stuck)).unwrap();
    rig.add(job("a").durable(true), once("t", 0)).await;
    rig.run_now("a").await.unwrap();
    eventually(async || rig.entries("a").await.len() == 2).await;
    rig.shutdown().await;
    drop(release);
}

#[tokio::test]
async fn a_slow_listener_is_told_how_much_it_missed() {
    let (ear, site) = (Ear::default(), Site::new());
    // What is counted here never reaches the store.
    let scheduler = site.node(|builder| builder.set("scheduler.jobStore.url", "memory")).await;
    let (heard, clock) = (ear.clone(), scheduler_runtime::Clock::from(&site.clock));
    let slow = move |event: Event| {
        heard.note(if let Event::Lagged { missed } = event { missed } else { 0 });
        let clock = clock.clone();
        async move { clock.sleep(at(HOUR).since(clock.now())).await }
    };
    scheduler.add_listener("slow", Listener::event(slow)).unwrap();
    for _ in 0..35_000 {
        scheduler.standby().await;
        scheduler.start().await.unwrap();
    }
    site.until(HOUR).await;
    let (lags, events): (Vec<usize>, Vec<_>) =
        ear.take().iter().map(|it| it.parse::<usize>().unwrap()).partition(|it| *it > 0);
    assert!(lags.len() == 1 && lags[0] + events.len() == 70_000, "{lags:?} and {}", events.len());
}

#[tokio::test]
async fn an_event_is_one_flat_object_of_json() {
    let rig = Rig::with(|builder| builder.set("scheduler.instanceId", "north")).await;
    rig.add(job("a").data("failures", 1), every("t", 10).start_time(at(1))).await;
    let mut events = rig.events();
    rig.until(1).await;
    rig.standby().await;
    let (id, time) = (rig.site.calls("a")[0].context.fire_id(), "2030-01-01T00:00:01Z");
    assert_eq!(
        json!(std::iter::from_fn(|| events.try_recv()).collect::<Vec<_>>()),
        json!([
            { "event": "jobStarted", "job": "a", "trigger": "t", "scheduledTime": time, "attempt": 1, "fireId": id },
            { "event": "jobFailed", "job": "a", "trigger": "t", "scheduledTime": time, "attempt": 1, "fireId": id,
              "instanceId": "north", "outcome": "failed", "started": time, "ended": time, "message": "attempt 1 failed" },
            { "event": "schedulerStandby" },
        ])
    );
}
