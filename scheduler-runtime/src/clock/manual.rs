//! Time that stands still until a test moves it, and the bookkeeping that tells when it may.
//!
//! Each of the scheduler's tasks is busy or resting. It rests from the moment it waits on something that only time or
//! another task can end, until it is woken. Whoever wakes it marks it busy before going to rest itself, so the count
//! of busy tasks reaches zero only when there is nothing left to do at this instant.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::pin::Pin;
use std::sync::{Arc, Weak};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use parking_lot::Mutex;
use pin_project_lite::pin_project;

use crate::model::Moment;

type AlarmId = (Duration, u64);

#[derive(Debug)]
pub(crate) struct Manual {
    time: Mutex<Time>,
    work: Mutex<Work>,
}

#[derive(Debug)]
struct Time {
    wall: Moment,
    elapsed: Duration,
    alarms: BTreeMap<AlarmId, Waiting>,
    last_alarm: u64,
}

#[derive(Debug)]
struct Waiting {
    waker: Option<Waker>,
    rings_on_step: bool,
}

#[derive(Debug, Default)]
struct Work {
    busy: usize,
    settling: Vec<Waker>,
}

impl Manual {
    pub(crate) fn new(wall: Moment) -> Self {
        let time = Time { wall, elapsed: Duration::ZERO, alarms: BTreeMap::new(), last_alarm: 0 };
        Self { time: Mutex::new(time), work: Mutex::default() }
    }

    pub(crate) fn wall(&self) -> Moment {
        self.time.lock().wall
    }

    pub(crate) fn elapsed(&self) -> Duration {
        self.time.lock().elapsed
    }

    /// How long it is until the first alarm.
    pub(crate) fn until_next_alarm(&self) -> Option<Duration> {
        let time = self.time.lock();
        time.alarms.first_key_value().map(|((at, _), _)| at.saturating_sub(time.elapsed))
    }

    /// Lets `duration` pass at once.
    pub(crate) fn pass(&self, duration: Duration) {
        let mut time = self.time.lock();
        time.wall = time.wall + duration;
        time.elapsed = time.elapsed.saturating_add(duration);
        let later = (time.elapsed, u64::MAX);
        let later = time.alarms.split_off(&later);
        let rung = std::mem::replace(&mut time.alarms, later);
        drop(time);
        rung.into_values().filter_map(|waiting| waiting.waker).for_each(Waker::wake);
    }

    /// Sets the wall clock, while no time passes.
    pub(crate) fn step(&self, wall: Moment) {
        let mut time = self.time.lock();
        time.wall = wall;
        let rung: Vec<_> = time.alarms.extract_if(.., |_, waiting| waiting.rings_on_step).collect();
        drop(time);
        rung.into_iter().filter_map(|(_, waiting)| waiting.waker).for_each(Waker::wake);
    }

    pub(crate) fn poll_settled(&self, context: &Context<'_>) -> Poll<()> {
        let mut work = self.work.lock();
        if work.busy == 0 {
            return Poll::Ready(());
        }
        work.settling.push(context.waker().clone());
        Poll::Pending
    }

    pub(super) fn alarm(self: &Arc<Self>, duration: Duration, rings_on_step: bool) -> Alarm {
        let mut time = self.time.lock();
        time.last_alarm += 1;
        let id = (time.elapsed.saturating_add(Moment::whole(duration)), time.last_alarm);
        if !duration.is_zero() {
            time.alarms.insert(id, Waiting { waker: None, rings_on_step });
        }
        Alarm { clock: self.clone(), id }
    }

    pub(super) fn track<F: Future>(self: &Arc<Self>, task: F) -> Tracked<F> {
        self.work.lock().busy += 1;
        let state = Mutex::new(TaskState { status: Status::Woken, waker: None });
        Tracked { inner: Box::pin(task), task: Arc::new(Task { clock: self.clone(), state }) }
    }

    fn one_less_busy(&self) {
        let mut work = self.work.lock();
        work.busy -= 1;
        if work.busy == 0 {
            work.settling.drain(..).for_each(Waker::wake);
        }
    }
}

pub(super) struct Alarm {
    clock: Arc<Manual>,
    id: AlarmId,
}

impl Future for Alarm {
    type Output = ();

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<()> {
        let mut time = self.clock.time.lock();
        let Some(waiting) = time.alarms.get_mut(&self.id) else { return Poll::Ready(()) };
        waiting.waker = Some(context.waker().clone());
        Poll::Pending
    }
}

impl Drop for Alarm {
    fn drop(&mut self) {
        let waiting = self.clock.time.lock().alarms.remove(&self.id);
        drop(waiting);
    }
}

thread_local! {
    /// A token for each restful wait of the task being polled. One that has ended, or lost a `select!`, is dead.
    static RESTS: RefCell<Vec<Weak<()>>> = const { RefCell::new(Vec::new()) };
}

pin_project! {
    pub(super) struct Resting<F> {
        #[pin]
        inner: F,
        // Held until the wait is over, and only under a test clock.
        token: Option<Arc<()>>,
    }
}

impl<F> Resting<F> {
    pub(super) fn new(inner: F, tracked: bool) -> Self {
        Self { inner, token: tracked.then(Arc::default) }
    }
}

impl<F: Future> Future for Resting<F> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        let this = self.project();
        let Some(token) = this.token else { return this.inner.poll(context) };
        // Out of budget, tokio leaves a ready future pending and wakes it later, which would look like rest.
        let result = std::pin::pin!(tokio::task::coop::unconstrained(this.inner)).poll(context);
        if result.is_pending() {
            RESTS.with_borrow_mut(|rests| rests.push(Arc::downgrade(token)));
        } else {
            *this.token = None;
        }
        result
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Status {
    Woken,
    Working,
    Resting,
    Ended,
}

struct TaskState {
    status: Status,
    waker: Option<Waker>,
}

struct Task {
    clock: Arc<Manual>,
    state: Mutex<TaskState>,
}

impl Wake for Task {
    fn wake(self: Arc<Self>) {
        let mut state = self.state.lock();
        match state.status {
            Status::Ended => return,
            Status::Resting => self.clock.work.lock().busy += 1,
            Status::Woken | Status::Working => {}
        }
        state.status = Status::Woken;
        let waker = state.waker.take();
        drop(state);
        waker.into_iter().for_each(Waker::wake);
    }
}

pub(super) struct Tracked<F> {
    inner: Pin<Box<F>>,
    task: Arc<Task>,
}

impl<F: Future> Future for Tracked<F> {
    type Output = F::Output;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        let task = self.task.clone();
        let before = std::mem::replace(
            &mut *task.state.lock(),
            TaskState { status: Status::Working, waker: Some(context.waker().clone()) },
        );
        if before.status == Status::Resting {
            task.clock.work.lock().busy += 1;
        }
        RESTS.with_borrow_mut(Vec::clear);
        let result = self.inner.as_mut().poll(&mut Context::from_waker(&task.clone().into()));
        let mut state = task.state.lock();
        let rests = RESTS.with_borrow(|rests| rests.iter().any(|token| token.strong_count() > 0));
        if result.is_pending() && state.status == Status::Working && rests {
            // A task that ran out of budget may have ready work that tokio has put off.
            if tokio::task::coop::has_budget_remaining() {
                state.status = Status::Resting;
                task.clock.one_less_busy();
            } else {
                context.waker().wake_by_ref();
            }
        }
        result
    }
}

impl<F> Drop for Tracked<F> {
    fn drop(&mut self) {
        if std::mem::replace(&mut self.task.state.lock().status, Status::Ended) != Status::Resting {
            self.task.clock.one_less_busy();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::clock::Clock;

    #[test]
    fn a_sleep_that_lost_a_select_is_no_rest() {
        let manual = Arc::new(Manual::new(Moment::from_millis(0)));
        let clock = Clock::manual(manual.clone());
        let task = manual.track(async {
            tokio::select! {
                biased;
                () = clock.sleep(Duration::from_secs(1)) => {}
                () = std::future::ready(()) => {}
            }
            std::future::pending::<()>().await;
        });
        let (mut task, mut context) = (std::pin::pin!(task), Context::from_waker(Waker::noop()));
        assert!(task.as_mut().poll(&mut context).is_pending());
        assert!(manual.poll_settled(&context).is_pending(), "the task is still working");
    }
}
