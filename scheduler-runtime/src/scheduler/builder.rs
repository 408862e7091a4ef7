use std::path::PathBuf;
use std::sync::Arc;

use smol_str::{SmolStr, format_smolstr};
use tokio_util::sync::CancellationToken;

use super::prepare::{self, Prepared};
use super::reload::Reloader;
use super::{Inner, Scheduler};
use crate::clock::Clock;
use crate::config::{Context, Place, Sources};
use crate::engine::{Engine, Wiring};
use crate::listeners::{Listener, Roster};
use crate::model::Settings;
use crate::registry::{AsyncHandler, Beans, BlockingHandler, JobError, NamedTarget, SuppliedBeans, Targets};
use crate::rules::Env;
use crate::store::{Store, StoreClass, StoreOptions};
use crate::{Error, ErrorKind, Result};

/// Describes a [`Scheduler`]: its files, settings, beans and targets.
pub struct SchedulerBuilder {
    pub(crate) sources: Sources,
    pub(crate) beans: SuppliedBeans,
    pub(crate) targets: Vec<NamedTarget>,
    listeners: Vec<(SmolStr, Listener)>,
    /// Whether fires are only logged, with no bean made. It goes with [`Self::isolate`].
    pub(crate) dry_run: bool,
    /// Ends a build that is still waiting for a bean, the store or the cluster.
    pub(crate) give_up: CancellationToken,
    pub(crate) clock: Clock,
    pub(crate) store: Option<Arc<dyn Store>>,
    watch: bool,
    remote_targets: bool,
}

impl Default for SchedulerBuilder {
    fn default() -> Self {
        Self {
            sources: Sources { annotations: true, ..Sources::default() },
            beans: SuppliedBeans::default(),
            targets: Vec::new(),
            dry_run: false,
            give_up: CancellationToken::new(),
            listeners: Vec::new(),
            clock: Clock::system(),
            store: None,
            watch: true,
            remote_targets: false,
        }
    }
}

impl SchedulerBuilder {
    /// Adds a YAML, TOML or properties file, which is reloaded when it changes. A later one wins.
    #[must_use]
    pub fn config(mut self, path: impl Into<PathBuf>) -> Self {
        self.sources.files.push(path.into());
        self
    }

    /// Uses this YAML text as if it were a file.
    #[must_use]
    pub fn config_text(mut self, yaml: impl Into<String>) -> Self {
        self.sources.inline = Some(yaml.into());
        self
    }

    /// Also reads `<file>-<profile>.yaml`.
    #[must_use]
    pub fn profile(mut self, profile: impl Into<String>) -> Self {
        self.sources.profiles.push(profile.into());
        self
    }

    /// Sets any key of the file, such as `scheduler.jobStore.url` or `jobDetails[heartbeat].cron`, over every file.
    #[must_use]
    pub fn set(mut self, key: impl Into<String>, value: impl Into<serde_json::Value>) -> Self {
        self.sources.overrides.push((key.into(), value.into()));
        self
    }

    /// Supplies a bean, which targets find by its type.
    #[must_use]
    pub fn bean<T: Send + Sync + 'static>(mut self, value: T) -> Self {
        self.beans.add(None, value);
        self
    }

    /// Supplies a bean that `targetObject` and `{ ref: name }` can name.
    #[must_use]
    pub fn named_bean<T: Send + Sync + 'static>(mut self, name: &str, value: T) -> Self {
        self.beans.add(Some(name), value);
        self
    }

    /// Supplies a bean that is made only if jobs are going to run, such as a connection pool.
    #[must_use]
    pub fn bean_with<T, E, M, Making>(mut self, make: impl FnOnce() -> Making + Send + 'static) -> Self
    where
        T: Send + Sync + 'static,
        E: JobError<M>,
        Making: Future<Output = Result<T, E>> + Send + 'static,
    {
        self.beans.add_lazy(None, make);
        self
    }

    /// As [`Self::bean_with`], under a name.
    #[must_use]
    pub fn named_bean_with<T, E, M, Making>(
        mut self,
        name: &str,
        make: impl FnOnce() -> Making + Send + 'static,
    ) -> Self
    where
        T: Send + Sync + 'static,
        E: JobError<M>,
        Making: Future<Output = Result<T, E>> + Send + 'static,
    {
        self.beans.add_lazy(Some(name), make);
        self
    }

    /// Registers an async closure as a target, as `#[job]` does a function.
    #[must_use]
    #[track_caller]
    pub fn target<M>(mut self, name: &str, handler: impl AsyncHandler<M>) -> Self {
        self.targets.push(NamedTarget::new(name, handler));
        self
    }

    /// Registers a blocking closure as a target. It runs on the thread pool.
    #[must_use]
    #[track_caller]
    pub fn blocking_target<M>(mut self, name: &str, handler: impl BlockingHandler<M>) -> Self {
        self.targets.push(NamedTarget::blocking(name, handler));
        self
    }

    /// Adds a listener, in time to hear the declarations being stored. See [`Scheduler::add_listener`].
    #[must_use]
    pub fn listener(mut self, name: &str, listener: Listener) -> Self {
        self.listeners.push((name.into(), listener));
        self
    }

    /// With `false`, `#[scheduled]` attributes declare nothing, and only register their targets.
    #[must_use]
    pub fn annotations(mut self, declare: bool) -> Self {
        self.sources.annotations = declare;
        self
    }

    /// With `false`, files are read again only by [`Scheduler::reload`] and [`Scheduler::request_reload`].
    #[must_use]
    pub fn watch(mut self, watch: bool) -> Self {
        self.watch = watch;
        self
    }

    /// With `true`, the API accepts jobs whose targets only other nodes have. By default that is taken for a typo.
    #[must_use]
    pub fn remote_targets(mut self, allow: bool) -> Self {
        self.remote_targets = allow;
        self
    }

    /// Takes the time from `clock`, such as a [`TestClock`](crate::testing::TestClock).
    #[must_use]
    pub fn clock(mut self, clock: impl Into<Clock>) -> Self {
        self.clock = clock.into();
        self
    }

    /// Uses this store instead of the one that `jobStore.url` names. The scheduler closes it when it shuts down.
    #[must_use]
    pub fn store(mut self, store: Arc<dyn Store>) -> Self {
        self.store = Some(store);
        self
    }

    /// Reads the configuration, makes the beans, joins the cluster and stores what is declared.
    ///
    /// Nothing fires until [`Scheduler::start`].
    ///
    /// # Errors
    ///
    /// If the configuration is invalid (with every error in it), a target or a bean is missing, the store cannot be
    /// opened, or the declarations clash with what it holds.
    pub async fn build(mut self) -> Result<Scheduler> {
        let context = prepare::load(&self.sources).await?;
        self.sources.pin(&context);
        self.build_from(context).await
    }

    /// As [`Self::build`], from a configuration that has been read already.
    pub(crate) async fn build_from(mut self, context: Context) -> Result<Scheduler> {
        let targets = Arc::new(Targets::collect(std::mem::take(&mut self.targets))?);
        // Mistakes in the file are reported before anything connects to anywhere.
        prepare::check(&context, &targets, &self.beans)?;
        let give_up = self.give_up.clone();
        #[cfg(feature = "admin")]
        let server = crate::admin::Server::bind(context.settings.admin.as_ref())
            .await
            .map_err(|error| prepare::located(&context, [(Place::Settings, error)]))?;
        let beans = if self.dry_run {
            Beans::default()
        } else {
            unless(&give_up, Beans::supplied(std::mem::take(&mut self.beans))).await?
        };
        let scheduler = unless(&give_up, self.assemble(&context, targets, beans, true)).await?;
        let joined = async {
            for (name, listener) in self.listeners.drain(..) {
                scheduler.add_listener(&name, listener)?;
            }
            let prepared = Prepared::new(context, &scheduler).await?;
            scheduler.engine().join().await?;
            scheduler.declare_first(prepared).await
        };
        if let Err(error) = unless(&give_up, joined).await {
            scheduler.shutdown().await;
            return Err(error);
        }
        #[cfg(feature = "admin")]
        server.serve(&scheduler);
        scheduler.engine().launch(scheduler.clone());
        scheduler.follow_configuration(self.watch);
        Ok(scheduler)
    }

    /// Opens the store without joining the cluster: to schedule, pause and inspect from a program that runs no jobs.
    ///
    /// The declarations are not applied, no bean is made, targets are not looked up, and it cannot be started.
    ///
    /// # Errors
    ///
    /// If the configuration is invalid or the store cannot be opened.
    pub async fn connect(self) -> Result<Scheduler> {
        let context = prepare::load(&self.sources).await?;
        self.connect_from(&context).await
    }

    /// As [`Self::connect`], from a configuration that has been read already.
    pub(crate) async fn connect_from(mut self, context: &Context) -> Result<Scheduler> {
        let targets = Arc::new(Targets::collect(std::mem::take(&mut self.targets))?);
        self.remote_targets = true;
        self.assemble(context, targets, Beans::default(), false).await
    }

    /// Cuts the scheduler off from all but its jobs: a memory store, no admin server and no listener.
    pub(crate) fn isolate(&mut self, context: &mut Context) {
        self.store = None;
        context.settings.job_store.url = "memory".into();
        context.settings.admin = None;
        self.listeners.clear();
        // A dry run makes none, and still checks them.
        context.listeners.retain(|_| self.dry_run);
    }

    /// What the store would be opened with, unless one has been given.
    pub(crate) fn store_options(&self, settings: &Settings) -> Option<StoreOptions> {
        self.store.is_none().then(|| StoreOptions::from_settings(settings, self.clock.clone()))
    }

    /// Whether it has been given no configuration, store or target.
    pub(crate) fn describes_nothing(&self) -> bool {
        let Sources { files, inline, overrides, .. } = &self.sources;
        let is_unconfigured = files.is_empty() && inline.is_none() && overrides.is_empty() && self.store.is_none();
        is_unconfigured && self.targets.is_empty() && crate::__private::TARGETS.is_empty()
    }

    /// The store that was given, or else the one that `context` names.
    pub(crate) async fn open_store(&mut self, context: &Context, must_exist: bool) -> Result<Arc<dyn Store>> {
        if let Some(store) = self.store.take() {
            return Ok(store);
        }
        let options = StoreOptions { must_exist, ..StoreOptions::from_settings(&context.settings, self.clock.clone()) };
        let class =
            StoreClass::find(&options).map_err(|error| prepare::located(context, [(Place::Settings, error)]))?;
        let masked = |error: Error| Error::new(error.kind(), context.secrets.mask(&error.to_string()));
        (class.open)(options).await.map_err(masked)
    }

    async fn assemble(
        &mut self,
        context: &Context,
        targets: Arc<Targets>,
        beans: Beans,
        member: bool,
    ) -> Result<Scheduler> {
        let settings = context.settings.clone();
        let store = self.open_store(context, false).await?;
        let env = Env::new(&settings, settings.instance_id.clone().unwrap_or_else(automatic_id));
        let (beans, placeholders) = (Arc::new(beans), context.placeholders.clone());
        let wiring = Wiring { settings, env, targets, beans, placeholders, dry_run: self.dry_run };
        Ok(Scheduler(Arc::new(Inner {
            engine: Arc::new(Engine::new(store, self.clock.clone(), wiring, context.secrets.clone())),
            reloader: Reloader::new(self.sources.clone()),
            listeners: Roster::default(),
            member,
            remote_targets: self.remote_targets,
            switching: tokio::sync::Mutex::default(),
            ever_started: false.into(),
            #[cfg(feature = "admin")]
            admin: Default::default(),
        })))
    }
}

async fn unless<T>(give_up: &CancellationToken, step: impl Future<Output = Result<T>>) -> Result<T> {
    let stopped = || Err(Error::new(ErrorKind::ShutDown, "stopped while starting"));
    give_up.run_until_cancelled(step).await.unwrap_or_else(stopped)
}

/// The host's name, which people recognise, and enough chance to tell two processes there apart.
fn automatic_id() -> SmolStr {
    format_smolstr!("{}-{:06x}", gethostname::gethostname().to_string_lossy(), crate::engine::fresh_seed() >> 40)
}
