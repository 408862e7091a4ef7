//! From files to something that can be applied: read, checked against the program, with its beans made.

use std::sync::Arc;

use hashbrown::HashMap;

use super::Scheduler;
use crate::config::{self, Context, Diagnostics, Location, Need, Place, Refusal, Sources};
use crate::engine::Wiring;
use crate::listeners::{self, Declared};
use crate::model::{AdminSettings, Declarations, Key, Settings, Target};
use crate::registry::{Beans, SuppliedBeans, Targets, check_beans};
use crate::rules::{Env, revision};
use crate::{Error, Result};

/// Runs work that may take long away from the threads that fire.
pub(crate) async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(tokio::task::JoinError::try_into_panic) {
        Ok(value) => value,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and is about to drop this task too.
        Err(Err(_)) => std::future::pending().await,
    }
}

pub(crate) async fn load(sources: &Sources) -> Result<Context, Refusal> {
    load_after(Arc::default(), sources).await
}

/// A load that shares what has not changed with `earlier`.
pub(super) async fn load_after(earlier: Arc<Declarations>, sources: &Sources) -> Result<Context, Refusal> {
    let sources = sources.clone();
    off_thread(move || config::load_for(Need::Everything, &sources, &earlier)).await
}

/// One error that shows each of these at its place in the files.
pub(crate) fn located<'a>(context: &Context, errors: impl IntoIterator<Item = (Place<'a>, Error)>) -> Error {
    errors.into_iter().map(|(place, error)| context.locations.diagnose(place, &error)).collect::<Diagnostics>().into()
}

fn refuse<'a>(context: &Context, errors: impl Iterator<Item = (Place<'a>, Error)>) -> Result<()> {
    let mut errors = errors.peekable();
    if errors.peek().is_some() { Err(located(context, errors)) } else { Ok(()) }
}

/// The enabled jobs whose targets `find` cannot find. Many jobs share a target, which is looked up once.
fn missing_targets<'a>(
    context: &'a Context,
    find: impl Fn(&Target) -> Result<()>,
) -> impl Iterator<Item = (Place<'a>, Error)> {
    let mut known = HashMap::new();
    let jobs = context.declarations.jobs.iter().filter(|(_, job)| !job.value.options.disabled);
    jobs.filter_map(move |(key, job)| {
        let target = &job.value.target;
        let found = if target.is_external() {
            find(target)
        } else {
            known.entry(target).or_insert_with(|| find(target)).clone()
        };
        Some((Place::Job(key), found.err()?))
    })
}

/// Finds every bean, listener and target that the program lacks, without making any bean.
pub(crate) fn check(context: &Context, targets: &Targets, supplied: &SuppliedBeans) -> Result<()> {
    let bad_beans = check_beans(supplied, &context.beans);
    let beans = bad_beans.iter().map(|(name, error)| (Place::Bean(name), error.clone()));
    let outline = Beans::outline(supplied, &context.beans);
    let find = |target: &Target| match target {
        // The bean's own error says it all.
        Target::Method(method) if bad_beans.iter().any(|(name, _)| *name == method.object) => Ok(()),
        _ => targets.resolve(target, &outline).map(drop),
    };
    let listeners = listeners::check(&context.listeners, supplied, &context.beans);
    refuse(context, beans.chain(listeners).chain(missing_targets(context, find)))
}

/// A configuration that this node can run.
pub(super) struct Prepared {
    pub(super) context: Context,
    pub(super) wiring: Arc<Wiring>,
    pub(super) listeners: Vec<Arc<Declared>>,
    pub(super) digest: revision::Digest,
    pub(super) places: HashMap<Key, Location>,
    pub(super) needs_restart: Vec<&'static str>,
}

impl Prepared {
    /// Makes the beans and listeners that differ from those of `scheduler`, and looks up every target.
    pub(super) async fn new(context: Context, scheduler: &Scheduler) -> Result<Self> {
        let (current, listening) = (scheduler.engine().wiring(), scheduler.0.listeners.declared());
        let program = scheduler.0.reloader.program;
        off_thread(move || {
            let beans = if current.dry_run {
                current.beans.clone()
            } else {
                let beans = current.beans.rebuild(&context.beans).map_err(|errors| {
                    located(&context, errors.iter().map(|(name, error)| (Place::Bean(name), error.clone())))
                })?;
                refuse(
                    &context,
                    missing_targets(&context, |target| current.targets.resolve(target, &beans).map(drop)),
                )?;
                Arc::new(beans)
            };
            let wanted = if current.dry_run { &[][..] } else { &context.listeners };
            let listeners =
                listeners::declare(wanted, &beans, &listening).map_err(|errors| located(&context, errors))?;
            let mut settings = context.settings.clone();
            let needs_restart = keep_fixed(&mut settings, &current);
            let wiring = Arc::new(Wiring {
                env: Env::new(&settings, current.env.instance_id.clone()),
                settings,
                targets: current.targets.clone(),
                beans,
                placeholders: context.placeholders.clone(),
                dry_run: current.dry_run,
            });
            let mut places = HashMap::with_capacity(context.declarations.jobs.len());
            places.extend(context.locations.of_jobs());
            Ok(Self {
                digest: revision::digest(&context.declarations, program),
                context,
                wiring,
                listeners,
                places,
                needs_restart,
            })
        })
        .await
    }
}

/// Puts back the settings that cannot change while the scheduler runs, and names those that tried to.
fn keep_fixed(settings: &mut Settings, current: &Wiring) -> Vec<&'static str> {
    fn keep<T: Clone + PartialEq>(new: &mut T, old: &T) -> bool {
        std::mem::replace(new, old.clone()) != *old
    }
    let old = &current.settings;
    let address = |settings: &Settings| settings.admin.as_ref().map(|admin| admin.listen);
    let fixed = [
        ("scheduler.jobStore.url", keep(&mut settings.job_store.url, &old.job_store.url) && !current.dry_run),
        ("scheduler.jobStore.tablePrefix", keep(&mut settings.job_store.table_prefix, &old.job_store.table_prefix)),
        ("scheduler.instanceName", keep(&mut settings.instance_name, &old.instance_name)),
        ("scheduler.instanceId", keep(&mut settings.instance_id, &old.instance_id)),
        ("scheduler.application", keep(&mut settings.application, &old.application)),
        ("scheduler.admin.listen", address(settings) != address(old) && !current.dry_run),
    ];
    // A new token, or the withdrawal of a right, applies at once even where the address must wait.
    match (&mut settings.admin, &old.admin) {
        (Some(new), Some(old)) => new.listen = old.listen,
        (new, old) => *new = old.clone().map(|old| AdminSettings { allow_commands: false, ..old }),
    }
    fixed.into_iter().filter(|(_, changed)| *changed).map(|(name, _)| name).collect()
}
