//! Timers for closures.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use scheduler_runtime::Clock;
use scheduler_runtime::prelude::*;
use scheduler_runtime::testing::TestClock;

use crate::rig::*;

/// The times at which something was called.
#[derive(Clone)]
struct Marks {
    clock: Clock,
    seconds: Arc<Mutex<Vec<i64>>>,
}

impl Marks {
    /// Returns how many there are now.
    fn mark(&self) -> usize {
        let mut seconds = self.seconds.lock().unwrap();
        seconds.push(second_of(self.clock.now()));
        seconds.len()
    }

    /// A task whose runs take these times in turn, and then none.
    fn taking(
        &self,
        takes: &'static [i64],
    ) -> impl FnMut() -> std::pin::Pin<Box<dyn Future<Output = ()> + Send>> + use<> {
        let marks = self.clone();
        move || {
            let (clock, takes) = (marks.clock.clone(), takes.get(marks.mark() - 1).copied().unwrap_or(0));
            Box::pin(async move { clock.sleep(secs(takes)).await })
        }
    }

    fn seconds(&self) -> Vec<i64> {
        self.seconds.lock().unwrap().clone()
    }
}

fn timer() -> (Timer, TestClock, Marks) {
    let clock = TestClock::new(at(0));
    let marks = Marks { clock: (&clock).into(), seconds: Arc::default() };
    (Timer::with_clock(&clock), clock, marks)
}

#[tokio::test]
async fn single_timers_run_in_order_even_if_the_timer_is_dropped() {
    let (timer, clock, marks) = timer();
    timer.after(secs(30), marks.taking(&[]));
    clock.advance(secs(1)).await;
    timer.at(at(20), marks.taking(&[]));
    timer.at(at(-HOUR), marks.taking(&[]));
    let blocking = marks.clone();
    let handle = timer.after(secs(9), Blocking(move || _ = blocking.mark()));
    drop(timer);
    clock.advance(secs(HOUR)).await;
    assert_eq!(marks.seconds(), [1, 10, 20, 30]);
    assert!(!handle.cancel());
}

#[tokio::test]
async fn a_rate_makes_up_late_runs_without_overlap_and_a_delay_counts_from_the_end() {
    let (timer, clock, rate) = timer();
    let delay = Marks { seconds: Arc::default(), ..rate.clone() };
    timer.fixed_rate(secs(5), secs(10), rate.taking(&[3, 24])).unwrap();
    timer.fixed_delay(secs(5), secs(10), delay.taking(&[3, 24])).unwrap();
    clock.advance(secs(55)).await;
    assert_eq!((rate.seconds(), delay.seconds()), (vec![5, 15, 39, 39, 45, 55], vec![5, 18, 52]));
    assert!(timer.fixed_rate(secs(0), secs(0), || async {}).is_err());
    assert!(timer.fixed_delay(secs(0), secs(0), || async {}).is_err());
}

#[tokio::test]
async fn only_a_time_of_day_follows_the_wall_clock() {
    let (timer, clock, marks) = timer();
    timer.at(at(HOUR), marks.taking(&[]));
    timer.after(secs(60), marks.taking(&[]));
    timer.after(Duration::MAX, marks.taking(&[]));
    clock.settle().await;
    clock.set(at(2 * HOUR));
    clock.advance(secs(DAY)).await;
    assert_eq!(marks.seconds(), [2 * HOUR, 2 * HOUR + 60]);
}

#[tokio::test]
async fn cancelling_frees_the_closure_at_once_and_lets_a_run_finish() {
    let (timer, clock, marks) = timer();
    let waiting = timer.after(secs(DAY), marks.taking(&[]));
    assert_eq!(Arc::strong_count(&marks.seconds), 2);
    assert!(waiting.cancel() && !waiting.cancel());
    assert_eq!(Arc::strong_count(&marks.seconds), 1);

    let ends = marks.clone();
    let slow = move || {
        let ends = ends.clone();
        async move {
            ends.clock.sleep(secs(5)).await;
            ends.mark();
        }
    };
    let running = timer.fixed_rate(secs(0), secs(10), slow).unwrap();
    clock.advance(secs(12)).await;
    assert!(running.cancel());
    clock.advance(secs(2 * DAY)).await;
    assert_eq!((marks.seconds(), Arc::strong_count(&marks.seconds)), (vec![5, 15], 1));
}

#[tokio::test]
async fn a_timer_cancels_all_of_its_own_and_stays_usable() {
    let (timer, clock, marks) = timer();
    let other = Timer::with_clock(&clock);
    timer.after(secs(1), marks.taking(&[]));
    timer.fixed_delay(secs(2), secs(2), marks.taking(&[])).unwrap();
    other.after(secs(3), marks.taking(&[]));
    assert_eq!((timer.cancel_all(), timer.pending(), other.pending()), (2, 0, 1));
    clock.advance(secs(10)).await;
    let (inner, task) = (timer.clone(), marks.taking(&[]));
    timer.after(secs(1), Blocking(move || drop(inner.after(secs(1), task))));
    clock.advance(secs(10)).await;
    assert_eq!(marks.seconds(), [3, 12]);
}

#[tokio::test]
async fn a_panic_stays_in_its_run() {
    let (timer, clock, marks) = timer();
    let (first, second) = (marks.clone(), marks.clone());
    let asynchronous = move || {
        first.mark();
        async { panic!("async") }
    };
    timer.fixed_rate(secs(0), secs(10), asynchronous).unwrap();
    timer.fixed_delay(secs(5), secs(10), Blocking(move || panic!("blocking {}", second.mark()))).unwrap();
    clock.advance(secs(20)).await;
    assert_eq!(marks.seconds(), [0, 5, 10, 15, 20]);
}

#[tokio::test]
async fn a_hundred_thousand_timers_share_one_task_which_ends_with_them() {
    let (timer, clock, _) = timer();
    let (runs, tasks) =
        (Arc::new(AtomicUsize::new(0)), || tokio::runtime::Handle::current().metrics().num_alive_tasks());
    for number in 0..100_000 {
        let runs = runs.clone();
        timer.after(secs(1 + number % 10), move || async move { _ = runs.fetch_add(1, Ordering::Relaxed) });
    }
    clock.settle().await;
    assert_eq!((timer.pending(), tasks()), (100_000, 1));
    clock.advance(secs(10)).await;
    assert_eq!((runs.load(Ordering::Relaxed), timer.pending(), tasks()), (100_000, 0, 0));
}

#[tokio::test(flavor = "multi_thread")]
async fn on_the_systems_clock_it_runs_and_is_not_early() {
    let (timer, delay, begun) = (Timer::new(), Duration::from_millis(20), Instant::now());
    let (sender, receiver) = tokio::sync::oneshot::channel();
    timer.after(secs(DAY), || async {});
    std::thread::spawn(move || timer.after(delay, || async move { sender.send(Instant::now()).unwrap() }));
    assert!(tokio::time::timeout(secs(60), receiver).await.unwrap().unwrap() >= begun + delay);
}
