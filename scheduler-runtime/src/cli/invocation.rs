//! The program's builder with the common options applied, and the ways in which commands use it.

use super::arguments::{Options, program};
use super::times;
use crate::config::{Context, Need, load_for, parse_override};
use crate::model::stored::JobRecord;
use crate::model::{Key, Zone};
use crate::rules::edit::not_found;
use crate::scheduler::prepare;
use crate::store::{JobQuery, StoreOptions, TriggerQuery};
use crate::{Error, ErrorKind, Result, Scheduler, SchedulerBuilder, Secrets};

pub(super) struct Invocation {
    pub(super) builder: SchedulerBuilder,
    secrets: Secrets,
}

impl Invocation {
    /// `secrets` learns each secret of the configuration, now and after any reload.
    pub(super) fn new(mut builder: SchedulerBuilder, options: &Options, secrets: &Secrets) -> Result<Self> {
        let sources = &mut builder.sources;
        if !options.configs.is_empty() {
            sources.files.clone_from(&options.configs);
        }
        sources.discover = sources.inline.is_none();
        sources.profiles.extend(options.profiles.iter().cloned());
        for argument in &options.overrides {
            sources.overrides.push(parse_override(argument).map_err(|error| error.context("--set"))?);
        }
        Ok(Self { builder, secrets: secrets.clone() })
    }

    /// Reads the configuration.
    pub(super) async fn load(&mut self) -> Result<Context> {
        self.load_for(Need::Everything).await
    }

    async fn load_for(&mut self, need: Need) -> Result<Context> {
        let sources = self.builder.sources.clone();
        let mut context = prepare::off_thread(move || load_for(need, &sources, &Default::default())).await?;
        self.secrets.absorb(&context.secrets);
        context.secrets = self.secrets.clone();
        self.builder.sources.pin(&context);
        if self.builder.describes_nothing() && context.declarations.jobs.is_empty() {
            let help = format!("name a file with `-c FILE`, or write one with `{} init`", program());
            let message = "there is no applicationContext.yaml here or in configs/, and this program has no jobs";
            return Err(Error::new(ErrorKind::NotFound, message).with_help(help));
        }
        Ok(context)
    }

    /// The store of `context`, if another process can reach it. A store that was given in code has no options.
    pub(super) fn shared_store(&self, context: &Context) -> Result<Option<StoreOptions>> {
        let options = self.builder.store_options(&context.settings);
        if options.as_ref().is_some_and(StoreOptions::is_in_memory) {
            return Err(Error::invalid("the store is `memory`, which only the scheduler's own process can see")
                .with_help(
                    "use the admin API of the running scheduler (`scheduler.admin`), \
                 or set `scheduler.jobStore.url` to a store such as `sqlite:jobs.db`",
                ));
        }
        Ok(options)
    }

    /// Opens the store for [`Self::with_store_of`], or fails as `NotFound`. A mistyped name leaves nothing behind.
    pub(super) async fn open_existing(&mut self, context: &Context) -> Result<()> {
        if let Some(file) = self.shared_store(context)?.as_ref().and_then(StoreOptions::absent_file) {
            return Err(Error::new(ErrorKind::NotFound, format_args!("there is no store at {} yet", file.display())));
        }
        self.builder.store = Some(self.builder.open_store(context, true).await?);
        Ok(())
    }

    /// Does `work` on a store that exists, without joining the cluster.
    pub(super) async fn with_store(mut self, work: impl AsyncFnOnce(&Connection) -> Result<()>) -> Result<()> {
        // Nodes run on through a bad edit, with secrets that this shell may lack. Their jobs must stay within reach.
        let context = self.load_for(Need::Store).await?;
        self.open_existing(&context).await.map_err(|error| match error.kind() {
            ErrorKind::NotFound => {
                error.with_help(format!("it is made by the first `{0} run`, or by `{0} migrate`", program()))
            }
            _ => error,
        })?;
        self.with_store_of(context, work).await
    }

    /// Opens or makes the store of `context`, does `work`, and closes the store however that ends.
    pub(super) async fn with_store_of(
        self,
        context: Context,
        work: impl AsyncFnOnce(&Connection) -> Result<()>,
    ) -> Result<()> {
        let connection = Connection { scheduler: self.builder.connect_from(&context).await?, context };
        let result = work(&connection).await;
        connection.scheduler.shutdown().await;
        result
    }
}

/// An open store, and the configuration that named it.
pub(super) struct Connection {
    pub(super) scheduler: Scheduler,
    pub(super) context: Context,
}

impl Connection {
    /// The stored job with this key.
    pub(super) async fn job(&self, key: &Key) -> Result<JobRecord> {
        self.suggesting(key, self.scheduler.job(key).await?.ok_or_else(|| not_found("job", key))).await
    }

    /// `result`, with a likely fix if it failed because the store lacks the job `key`.
    pub(super) async fn suggesting<T>(&self, key: &Key, result: Result<T>) -> Result<T> {
        match result {
            Err(error) if error.kind() == ErrorKind::NotFound && self.context.declarations.jobs.contains_key(key) => {
                Err(error.with_help("the configuration declares it, but no running scheduler has stored it yet"))
            }
            Err(error) if error.kind() == ErrorKind::NotFound => {
                let jobs = self.scheduler.jobs(&JobQuery { limit: usize::MAX, ..JobQuery::default() }).await?;
                Err(unknown("job", key, jobs.iter().map(JobRecord::key)))
            }
            result => result,
        }
    }

    /// The zone in which people think of a job's times: that of its triggers if they agree, else the scheduler's.
    pub(super) async fn zone_of(&self, job: &Key) -> Result<Zone> {
        let rows = self.scheduler.triggers(&TriggerQuery { job: Some(job.clone()), ..TriggerQuery::default() }).await?;
        match rows.split_first() {
            Some((first, others)) if others.iter().all(|other| other.zone == first.zone) => Ok(first.zone),
            _ => times::default_zone(&self.context.settings),
        }
    }
}

/// The error for a key that is not among those `known`, with the one that was probably meant.
pub(super) fn unknown<'a>(what: &str, key: &Key, known: impl Iterator<Item = &'a Key> + Clone) -> Error {
    let in_another_group = known.clone().find(|other| other.name() == key.name()).map(Key::as_str);
    match in_another_group.or_else(|| scheduler_cron::nearest(key.as_str(), known.map(Key::as_str))) {
        Some(nearest) => not_found(what, key).with_help(format_args!("did you mean `{nearest}`?")),
        None => not_found(what, key),
    }
}
