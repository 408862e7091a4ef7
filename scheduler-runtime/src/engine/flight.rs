//! One run on this node, from its launch to its end.

use std::any::Any;
use std::borrow::Cow;
use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::sync::{Arc, OnceLock};
use std::task::{Poll, Waker};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Either, select};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use super::{Engine, Veto, Wiring};
use crate::model::stored::{Interrupt, JobRecord, Run};
use crate::model::{Event, JobData, Outcome, Reason, Sparse, Target};
use crate::registry::Invoker;
use crate::rules::completion::{Ending, Report};
use crate::{JobContext, Result, Scheduler};

/// How long a cancelled future may take to wind down before it is dropped.
const FUTURE_GRACE: Duration = Duration::from_secs(1);
/// How long a process has between SIGTERM and SIGKILL.
pub(super) const PROCESS_GRACE: Duration = Duration::from_secs(3);
const LONGEST_MESSAGE: usize = 16 << 10;

/// What the runs of one claim share.
pub(crate) struct Launchpad {
    pub(crate) scheduler: Scheduler,
    pub(crate) wiring: Arc<Wiring>,
    pub(super) veto: Option<Arc<dyn Veto>>,
    /// When they were launched, by the clock that never steps.
    pub(super) launched: Duration,
}

/// Why a run has been cancelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    TimedOut,
    Interrupted(Interrupt),
    LeaseLost,
    Shutdown,
}

pub(crate) struct Flight {
    pub(crate) run: Run,
    pub(crate) job: JobRecord,
    pub(crate) pad: Arc<Launchpad>,
    /// Whether it counts against the thread pool.
    pub(super) pooled: bool,
    /// What a declared job is handed, with its placeholders filled in.
    resolved: OnceLock<Box<Resolved>>,
    state: Mutex<State>,
}

struct Resolved {
    target: Target,
    data: JobData,
}

#[derive(Default)]
struct State {
    stop: Option<Stop>,
    token: Option<CancellationToken>,
    watcher: Option<Waker>,
    overrunning: bool,
    ended: bool,
    report: Sparse<Report>,
}

/// A run that has ended and is not stored yet.
pub(super) struct Finished {
    pub(super) flight: Arc<Flight>,
    pub(super) ending: Ending,
    /// By the clock that never steps.
    pub(super) ended: Duration,
}

impl Flight {
    pub(super) fn new(run: Run, job: JobRecord, invoker: &Invoker, pad: Arc<Launchpad>) -> Self {
        let state = State { stop: run.interrupt.map(Stop::Interrupted), ..State::default() };
        Self { run, job, pad, pooled: is_pooled(invoker), resolved: OnceLock::new(), state: Mutex::new(state) }
    }

    pub(crate) fn engine(&self) -> &Engine {
        self.pad.scheduler.engine()
    }

    /// Cancels the run. The first reason stands.
    pub(crate) fn stop(&self, stop: Stop) {
        let mut state = self.state.lock();
        if state.stop.is_none() && !state.ended {
            state.stop = Some(stop);
            let (token, watcher) = (state.token.clone(), state.watcher.take());
            drop(state);
            token.iter().for_each(CancellationToken::cancel);
            watcher.into_iter().for_each(Waker::wake);
        }
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.state.lock().stop.is_some()
    }

    pub(super) fn has_ended(&self) -> bool {
        self.state.lock().ended
    }

    /// Whether it is a blocking function that has ignored its cancellation.
    pub(crate) fn is_overrunning(&self) -> bool {
        self.state.lock().overrunning
    }

    pub(crate) fn token(&self) -> CancellationToken {
        let mut state = self.state.lock();
        let token = state.token.get_or_insert_default().clone();
        if state.stop.is_some() {
            token.cancel();
        }
        token
    }

    pub(crate) fn report<T>(&self, use_it: impl FnOnce(&mut Sparse<Report>) -> T) -> T {
        use_it(&mut self.state.lock().report)
    }

    pub(crate) fn target(&self) -> &Target {
        self.resolved.get().map_or(&self.job.detail.target, |resolved| &resolved.target)
    }

    /// The job data as the run began with it.
    pub(crate) fn first_data(&self) -> Cow<'_, JobData> {
        let (job, trigger) = (&self.job.detail.options.job_data, &self.run.trigger.options.job_data);
        self.resolved
            .get()
            .map_or_else(|| Cow::Owned(self.merge(job.clone(), trigger.clone())), |it| Cow::Borrowed(&it.data))
    }

    fn merge(&self, mut of_job: JobData, of_trigger: JobData) -> JobData {
        of_job.extend(self.job.state.data.clone());
        of_job.extend(of_trigger);
        of_job.extend(self.run.fire.detail.data.clone());
        of_job
    }

    /// Fills in placeholders, but only in what was declared: never in what came through the API or from a run.
    fn resolve(&self) -> Result<()> {
        let (job, trigger) = (&self.job.detail, &self.run.trigger);
        let of_job = self.job.origin.is_declared() && (job.target.is_external() || !job.options.job_data.is_empty());
        let of_trigger = self.run.origin.is_declared() && !trigger.options.job_data.is_empty();
        if of_job || of_trigger {
            let (placeholders, secrets) = (&self.pad.wiring.placeholders, &self.engine().secrets);
            let data = |data: &JobData, declared| {
                if declared { placeholders.resolve_data(data, secrets) } else { Ok(data.clone()) }
            };
            let target = if of_job { placeholders.resolve_target(&job.target, secrets)? } else { job.target.clone() };
            let data = self.merge(data(&job.options.job_data, of_job)?, data(&trigger.options.job_data, of_trigger)?);
            self.resolved.get_or_init(|| Box::new(Resolved { target, data }));
        }
        Ok(())
    }

    fn stopped(&self) -> impl Future<Output = ()> {
        std::future::poll_fn(|context| {
            let mut state = self.state.lock();
            if state.stop.is_some() {
                return Poll::Ready(());
            }
            state.watcher = Some(context.waker().clone());
            Poll::Pending
        })
    }

    fn end(&self, verdict: Verdict) -> Ending {
        let mut state = self.state.lock();
        (state.ended, state.watcher) = (true, None);
        let (stop, mut report) = (state.stop, std::mem::take(&mut state.report));
        drop(state);
        let (mut outcome, mut reason, message) = match verdict {
            Verdict::Returned(Ok(())) | Verdict::Dropped => (Outcome::Succeeded, None, None),
            Verdict::Returned(Err(error)) => (Outcome::Failed, None, Some(error)),
            Verdict::Panicked(message) => (Outcome::Failed, Some(Reason::Panicked), Some(message)),
            Verdict::Vetoed(why) => (Outcome::Vetoed, None, Some(why)),
        };
        // However a cancelled job returns, it may have done only part of its work.
        if let Some(stop) = stop.filter(|_| outcome != Outcome::Vetoed) {
            (outcome, reason) = match stop {
                Stop::TimedOut => (Outcome::TimedOut, None),
                Stop::Interrupted(Interrupt::Requested) => (Outcome::Interrupted, None),
                Stop::Interrupted(Interrupt::Replaced) => (Outcome::Interrupted, Some(Reason::Replaced)),
                Stop::LeaseLost => (Outcome::Abandoned, Some(Reason::LeaseLost)),
                Stop::Shutdown => (Outcome::Abandoned, Some(Reason::Shutdown)),
            };
        }
        if outcome == Outcome::Succeeded {
            tracing::debug!("succeeded");
        } else {
            let message = message.map(|message| {
                let mut message = self.engine().secrets.mask(&message).into_owned();
                message.truncate(message.floor_char_boundary(LONGEST_MESSAGE));
                message
            });
            match outcome {
                Outcome::Failed | Outcome::TimedOut => tracing::error!(error = message, "{outcome}"),
                _ => tracing::warn!(reason = message.clone().or(reason.map(|reason| reason.to_string())), "{outcome}"),
            }
            (report.reason, report.message) = (reason, message);
        }
        Ending { outcome, report }
    }
}

pub(super) fn is_pooled(invoker: &Invoker) -> bool {
    !matches!(invoker, Invoker::Async(_))
}

enum Verdict {
    Returned(Result<(), String>),
    Panicked(String),
    Vetoed(String),
    /// It was cancelled, and its future was dropped or never made.
    Dropped,
}

fn panicked(payload: Box<dyn Any + Send>) -> Verdict {
    let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
    Verdict::Panicked(text.map_or("panicked".into(), |text| format!("panicked: {text}")))
}

/// Runs the flight and hands in its end.
pub(super) fn fly(flight: Arc<Flight>, invoker: Invoker) -> impl Future<Output = ()> + Send {
    let run = &flight.run;
    let span = tracing::info_span!("run", job = %run.job(), trigger = %run.trigger.key, attempt = run.fire.attempt, fire_id = %run.fire.id);
    let task = async move {
        let verdict = AssertUnwindSafe(attempt(&flight, invoker)).catch_unwind().await.unwrap_or_else(panicked);
        let ending = flight.end(verdict);
        let engine = flight.engine();
        engine.hand_in(Finished { flight: flight.clone(), ending, ended: engine.clock.elapsed() });
    };
    task.instrument(span)
}

async fn attempt(flight: &Arc<Flight>, invoker: Invoker) -> Verdict {
    let (engine, run) = (flight.engine(), &flight.run);
    if let Err(error) = flight.resolve() {
        return Verdict::Returned(Err(error.to_string()));
    }
    let context = JobContext::new(flight.clone());
    if let Some(veto) = &flight.pad.veto
        && let Some(why) = veto.veto(&context).await
    {
        return Verdict::Vetoed(why);
    }
    if flight.is_stopped() {
        return Verdict::Dropped;
    }
    engine.events.emit(|| Event::JobStarted {
        job: run.job().clone(),
        trigger: run.trigger.key.clone(),
        scheduled_time: run.fire.slot,
        attempt: run.fire.attempt,
        fire_id: run.fire.id,
    });
    let deadline = flight.job.detail.options.timeout.map(|timeout| engine.clock.elapsed().saturating_add(timeout));
    let (mut work, grace) = match invoker {
        Invoker::Async(call) => (call(context), Some(FUTURE_GRACE)),
        Invoker::Process(call) => (call(context), Some(PROCESS_GRACE)),
        Invoker::Blocking(call) => (on_thread(engine, move || call(context)), None),
    };
    match std::future::poll_fn(|context| Poll::Ready(work.as_mut().poll(context))).await {
        Poll::Ready(result) => Verdict::Returned(result),
        // Boxed, so that the many runs which end at once do not carry its timers.
        Poll::Pending => Box::pin(supervise(flight, work, deadline, grace)).await,
    }
}

type Work = BoxFuture<'static, Result<(), String>>;

fn on_thread(engine: &Engine, call: impl FnOnce() -> Result<(), String> + Send + 'static) -> Work {
    let (span, runtime) = (tracing::Span::current(), engine.runtime.clone());
    let thread = engine.side.handle().map(|side| {
        side.spawn_blocking(move || {
            let _runtime = runtime.enter();
            span.in_scope(call)
        })
    });
    Box::pin(async move {
        match thread.map_err(|error| error.to_string())?.await.map_err(tokio::task::JoinError::try_into_panic) {
            Ok(result) => result,
            Err(Ok(payload)) => std::panic::resume_unwind(payload),
            Err(Err(cancelled)) => Err(cancelled.to_string()),
        }
    })
}

/// Waits for `work`, cancels it at `deadline`, and drops it `grace` after any cancellation. A thread cannot be dropped.
async fn supervise(flight: &Flight, mut work: Work, deadline: Option<Duration>, grace: Option<Duration>) -> Verdict {
    let clock = &flight.engine().clock;
    let timed_out = async {
        match deadline {
            Some(deadline) => clock.alarm(deadline.saturating_sub(clock.elapsed())).await,
            None => std::future::pending().await,
        }
        flight.stop(Stop::TimedOut);
    };
    if let Either::Left((result, _)) = select(&mut work, select(pin!(flight.stopped()), pin!(timed_out))).await {
        return Verdict::Returned(result);
    }
    let mut wait = grace.unwrap_or(FUTURE_GRACE);
    if flight.state.lock().stop == Some(Stop::LeaseLost) {
        // It has to be gone within the last third of the lease.
        wait = wait.min(flight.pad.wiring.settings.job_store.cluster_timeout / 6);
    }
    if let Either::Left((result, _)) = select(&mut work, pin!(clock.alarm(wait))).await {
        return Verdict::Returned(result);
    }
    if grace.is_some() {
        return Verdict::Dropped;
    }
    flight.state.lock().overrunning = true;
    tracing::warn!("overrunning: it ignores its cancellation, and keeps its place until it returns");
    Verdict::Returned(clock.rest(work).await)
}
