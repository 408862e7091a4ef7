//! `exec`: one run of one job, by a scheduler of its own that holds nothing else.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use clap::Args;
use futures_util::future::BoxFuture;

use super::control::ExtraData;
use super::history::mask;
use crate::cli::invocation::{Invocation, unknown};
use crate::cli::output::{Output, whole_lines};
use crate::cli::signals::Signals;
use crate::cli::times;
use crate::engine::Veto;
use crate::model::{Declarations, Event, HistoryEntry, Key, Moment, Outcome, Schedule};
use crate::rules::edit::MANUAL_GROUP;
use crate::rules::wording::roughly;
use crate::targets::echo::Watcher;
use crate::{Error, ErrorKind, JobContext, Result, Scheduler};

#[derive(Args)]
pub(in crate::cli) struct Exec {
    /// The job, as group/name or a bare name
    job: Key,
    /// The trigger whose data the run gets [default: the job's only one]
    #[arg(long)]
    trigger: Option<Key>,
    /// The scheduled time that the run is told [default: now]
    #[arg(long, value_name = "TIME")]
    at: Option<String>,
    #[command(flatten)]
    data: ExtraData,
}

impl Exec {
    pub(super) async fn execute(self, mut invocation: Invocation, out: &mut Output) -> Result<()> {
        let signals = Signals::listen()?;
        let mut context = invocation.load().await?;
        let (mut builder, now) = (invocation.builder.watch(false), Moment::floor(jiff::Timestamp::now()));
        self.narrow(&mut context.declarations)?;
        let trigger = context.declarations.triggers.values().next().map(|trigger| &trigger.value);
        let zone =
            trigger.and_then(|trigger| trigger.zone).map_or_else(|| times::default_zone(&context.settings), Ok)?;
        let slot = self.at.as_ref().map_or(Ok(now), |text| times::parse("--at", text, zone, now))?;
        let trigger = trigger.map_or_else(|| Key::new(MANUAL_GROUP, self.job.as_str()), |trigger| trigger.key.clone());
        // A slot that has had no attempt yet, so that "another" is the first.
        let mut request = HistoryEntry::new(self.job.clone(), trigger, slot, Outcome::Missed, "".into(), now);
        request.detail.job_data = self.data.read()?;

        builder.isolate(&mut context);
        builder.give_up = signals.stop.clone();
        context.settings.startup_delay = std::time::Duration::ZERO;
        let scheduler = builder.build_from(context).await?;
        let was_shown = Arc::new(AtomicBool::new(false));
        if !out.is_json {
            scheduler.engine().output_watcher.get_or_init(|| watcher(was_shown.clone()));
        }
        let ended = attempt(&scheduler, &request, &signals).await;
        scheduler.shutdown().await;
        let mut entry = ended?;
        entry.detail.output.take_if(|_| was_shown.load(Ordering::Relaxed));
        show(entry, out)
    }

    /// Leaves the job and at most one trigger, which lends its key and data and never fires.
    fn narrow(&self, declared: &mut Declarations) -> Result<()> {
        let mut job = declared.jobs.remove(&self.job).ok_or_else(|| unknown("job", &self.job, declared.jobs.keys()))?;
        let options = &mut *Arc::make_mut(&mut job.value).options;
        (options.disabled, options.retry, options.expect_success_within) = (false, None, None);
        declared.jobs = [(self.job.clone(), job)].into();

        let triggers = &mut declared.triggers;
        triggers.retain(|_, trigger| trigger.value.job == self.job);
        match &self.trigger {
            Some(key) if !triggers.contains_key(key) => {
                return Err(unknown("trigger", key, triggers.keys()).context(&self.job));
            }
            Some(chosen) => triggers.retain(|key, _| key == chosen),
            None if triggers.len() > 1 => {
                if triggers.values().any(|trigger| !trigger.value.options.job_data.is_empty()) {
                    let some = triggers.keys().take(5).map(Key::as_str).collect::<Vec<_>>().join(", ");
                    let message =
                        format!("`{}` has several triggers, and the run's data depends on which fires", self.job);
                    return Err(
                        Error::invalid(message).with_help(format_args!("choose with `--trigger`, such as: {some}"))
                    );
                }
                triggers.clear();
            }
            None => {}
        }
        for declared in triggers.values_mut() {
            let trigger = Arc::make_mut(&mut declared.value);
            (trigger.schedule, trigger.options.disabled) = (Schedule::at(Moment::MAX), false);
        }
        Ok(())
    }
}

fn watcher(was_shown: Arc<AtomicBool>) -> Watcher {
    Arc::new(move |line| {
        was_shown.store(true, Ordering::Relaxed);
        // The job goes on when its reader has gone.
        std::io::stdout().write_all(whole_lines(line).as_bytes()).ok();
    })
}

/// Lets the first run through and no other, whatever that run asks for or schedules.
struct OnlyOnce(AtomicBool);

impl Veto for OnlyOnce {
    fn veto<'a>(&'a self, _: &'a JobContext) -> BoxFuture<'a, Option<String>> {
        Box::pin(std::future::ready(self.0.swap(true, Ordering::Relaxed).then(|| "`exec` makes one run".to_owned())))
    }
}

async fn attempt(scheduler: &Scheduler, request: &HistoryEntry, signals: &Signals) -> Result<HistoryEntry> {
    let mut events = scheduler.events();
    scheduler.engine().events.set_veto(Some(Arc::new(OnlyOnce(false.into()))));
    let fires = scheduler.rerun(request).await?;
    scheduler.start().await?;
    let mut interrupted = false;
    loop {
        tokio::select! {
            event = events.recv() => match event {
                Some(Event::Recorded(entry)) if entry.fire_id.is_some_and(|id| fires.contains(&id)) => return Ok((*entry).clone()),
                Some(_) => {}
                None => break,
            },
            () = signals.stop.cancelled(), if !interrupted => {
                scheduler.standby().await;
                interrupted = true;
                if scheduler.interrupt(&request.job).await? == 0 {
                    scheduler.shutdown().await;
                }
            }
        }
    }
    Err(Error::new(ErrorKind::ShutDown, "stopped before the run had ended"))
}

fn show(mut entry: HistoryEntry, out: &mut Output) -> Result<()> {
    mask(&mut entry, out.secrets());
    if out.is_json {
        out.json(&entry);
    } else {
        entry.detail.output.iter().for_each(|output| out.paragraph(output));
        entry.detail.result.iter().for_each(|result| out.paragraph(&result.to_string()));
    }
    out.flush();
    let ending = format!("{} {} after {}", entry.job, entry.outcome, roughly(entry.duration().unwrap_or_default()));
    match (entry.outcome, &entry.detail.message) {
        (Outcome::Succeeded, _) => {
            tracing::info!("{ending}");
            Ok(())
        }
        (_, Some(message)) => Err(Error::invalid(message).context(ending)),
        (_, None) => Err(Error::invalid(ending)),
    }
}
