//! Runs scripts and commands on one cluster's keys, and notices when the server has lost them.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use redis::{Cmd, FromRedisValue, Script};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use super::link::{self, Link, Terms};
use super::scripts;
use crate::store::StoreOptions;
use crate::{Error, ErrorKind, Result};

/// The version of the keys and of the values in them.
const FORMAT: &str = "1";
/// A server takes no longer argument unless it is told to.
const LONGEST_REQUEST: usize = 500 << 20;
const CHECK_IN: Terms = Terms { timeout: Duration::from_secs(3), repeatable: true };
/// Braces would move the hash tag.
const ESCAPED: &AsciiSet = &CONTROLS.add(b'{').add(b'}').add(b'%');

/// What a script answers.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Reply<T> {
    Done(T),
    Wait(String),
    Contended(IgnoredAny),
    Dead(IgnoredAny),
    /// The data is in another format.
    Format(String),
    /// The data is not that which the request was meant for.
    Epoch(String),
}

/// A step of a transaction that has not failed.
pub(super) enum Progress<T> {
    Done(T),
    /// It can be sent again once the transaction with this token has ended.
    Wait(String),
}

/// Which transaction a script acts for.
#[derive(Default, Serialize)]
pub(super) struct Caller {
    pub(super) token: String,
    pub(super) purpose: &'static str,
    /// The node that claims, if it is a claim.
    pub(super) node: String,
    /// Whether the server should know of it. If it does not, it has rolled it back.
    pub(super) holding: bool,
    /// Transactions of this handle that were dropped, for the script to roll back first.
    pub(super) abandoned: Vec<String>,
}

#[derive(Serialize)]
pub(super) struct Request<'a, T> {
    pub(super) by: &'a Caller,
    pub(super) step: T,
}

pub(super) struct Server {
    pub(super) link: Link,
    check_ins: Link,
    prefix: String,
    /// Tells this handle's transactions and hints from those of others.
    pub(super) handle: String,
    /// Empty until the first reply.
    epoch: Mutex<String>,
    abandoned: Mutex<Vec<String>>,
}

impl Server {
    pub(super) async fn open(options: &StoreOptions) -> Result<Self> {
        let client = link::client(&options.url)?;
        let [prefix, cluster] =
            [&options.table_prefix, &*options.instance_name].map(|name| utf8_percent_encode(name, ESCAPED));
        let server = Self {
            link: Link::new(client.clone()),
            check_ins: Link::new(client),
            prefix: format!("{prefix}{{{cluster}}}:"),
            // Unlike a generator, this cannot have been seeded alike in two processes.
            handle: format!("{:016x}", std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), ())),
            epoch: Mutex::default(),
            abandoned: Mutex::default(),
        };
        // Any script would make this key.
        if options.must_exist && !server.query::<bool>(redis::cmd("EXISTS").arg(server.key("meta"))).await? {
            let problem = format_args!("{} has no keys `{}*` yet", server.link.name(), server.prefix);
            return Err(Error::new(ErrorKind::NotFound, problem));
        }
        let forbidden: Vec<String> = server.run(&scripts::OPEN, &true).await?;
        if !forbidden.is_empty() {
            let problem = format_args!("{} does not let this user run {}", server.link.name(), forbidden.join(", "));
            return Err(Error::store(problem).with_help("allow it +@read +@write +@scripting +info +time"));
        }
        Ok(server)
    }

    pub(super) fn key(&self, name: &str) -> String {
        format!("{}{name}", self.prefix)
    }

    /// Sends a command that only reads.
    pub(super) async fn query<T: FromRedisValue>(&self, command: &Cmd) -> Result<T> {
        let query = |mut connection| async move { command.query_async(&mut connection).await };
        self.link.send(Terms::REPEATABLE, query).await
    }

    /// The values of some fields of a hash. Read like this, they need not pass through Lua.
    pub(super) async fn fields(&self, hash: &str, fields: &[impl AsRef<str>]) -> Result<Vec<Option<String>>> {
        if fields.is_empty() {
            return Ok(Vec::new());
        }
        let mut command = redis::cmd("HMGET");
        fields.iter().fold(command.arg(self.key(hash)), |command, field| command.arg(field.as_ref()));
        self.query(&command).await
    }

    /// Runs a script that never waits, and that does no harm if it runs twice.
    pub(super) async fn run<T: DeserializeOwned>(
        &self,
        script: &Script,
        request: &(impl Serialize + Sync),
    ) -> Result<T> {
        self.finished(self.send(&self.link, Terms::REPEATABLE, script, request).await?)
    }

    pub(super) async fn check_in<T: DeserializeOwned>(&self, request: &(impl Serialize + Sync)) -> Result<T> {
        self.finished(self.send(&self.check_ins, CHECK_IN, &scripts::CHECK_IN, request).await?)
    }

    /// Runs one step of a transaction.
    pub(super) async fn step<T: DeserializeOwned>(
        &self,
        terms: Terms,
        script: &Script,
        caller: &mut Caller,
        step: &(impl Serialize + Sync),
    ) -> Result<Progress<T>> {
        caller.abandoned = self.abandoned.lock().clone();
        let progress = self.send(&self.link, terms, script, &Request { by: caller, step }).await?;
        self.abandoned.lock().retain(|token| !caller.abandoned.contains(token));
        Ok(progress)
    }

    /// Has a transaction rolled back: at once if there is a runtime, and before this handle's next step in any case.
    pub(super) fn abandon(self: &Arc<Self>, token: String) {
        /// Any more are from a long outage, and their leases have run out.
        const MOST_REMEMBERED: usize = 64;
        let mut abandoned = self.abandoned.lock();
        if abandoned.len() >= MOST_REMEMBERED {
            abandoned.remove(0);
        }
        abandoned.push(token);
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            let server = self.clone();
            runtime.spawn(async move { server.roll_back_abandoned().await });
        }
    }

    /// If this fails, their leases run out.
    async fn roll_back_abandoned(&self) {
        if !self.abandoned.lock().is_empty() {
            let _ = self.step::<IgnoredAny>(Terms::REPEATABLE, &scripts::WATCH, &mut Caller::default(), &"").await;
        }
    }

    pub(super) async fn close(&self) {
        self.roll_back_abandoned().await;
        self.link.close().await;
        self.check_ins.close().await;
    }

    fn finished<T>(&self, progress: Progress<T>) -> Result<T> {
        match progress {
            Progress::Done(value) => Ok(value),
            Progress::Wait(_) => Err(Error::store(format_args!("{} asked for a needless wait", self.link.name()))),
        }
    }

    async fn send<T: DeserializeOwned>(
        &self,
        link: &Link,
        mut terms: Terms,
        script: &Script,
        request: &(impl Serialize + Sync),
    ) -> Result<Progress<T>> {
        let request = rmp_serde::to_vec_named(request)
            .map_err(|cause| Error::invalid("this change cannot be stored").with_cause(cause))?;
        if request.len() > LONGEST_REQUEST {
            let problem = format_args!("a batch of {} MiB is more than Redis takes at once", request.len() >> 20);
            return Err(Error::invalid(problem).with_help("split it into smaller batches"));
        }
        terms.timeout += Duration::from_millis(request.len() as u64 >> 12);
        loop {
            let epoch = self.epoch.lock().clone();
            let mut invocation = script.key(self.key("meta"));
            let invocation = &*invocation.arg(FORMAT).arg(&epoch).arg(&request);
            let invoke = |mut connection| async move { invocation.invoke_async(&mut connection).await };
            let reply: Vec<u8> = link.send(terms, invoke).await?;
            let unreadable =
                |cause| Error::store(format_args!("{} holds unreadable data", link.name())).with_cause(cause);
            return match rmp_serde::from_slice(&reply).map_err(unreadable)? {
                Reply::Done(value) => Ok(Progress::Done(value)),
                Reply::Wait(token) => Ok(Progress::Wait(token)),
                Reply::Contended(_) => Err(contended()),
                Reply::Dead(_) => Err(Error::new(ErrorKind::LeaseLost, "this node has been declared dead")),
                Reply::Format(format) => Err(self.other_format(&format)),
                Reply::Epoch(current) if epoch.is_empty() => {
                    *self.epoch.lock() = current;
                    continue;
                }
                Reply::Epoch(current) => Err(self.emptied(current)),
            };
        }
    }

    fn other_format(&self, format: &str) -> Error {
        let (server, keys) = (self.link.name(), &self.prefix);
        Error::store(format_args!(
            "the keys `{keys}*` of {server} are in format {format}, and this program knows format {FORMAT}"
        ))
        .with_help("a newer version has written them: upgrade this program, or choose another `tablePrefix`")
    }

    /// Fails the request that finds out, so that no transaction spans the loss, and goes on with the new data.
    fn emptied(&self, epoch: String) -> Error {
        let problem = format_args!("{} has come back empty: its jobs, triggers and history are lost", self.link.name());
        let error = Error::store(problem).with_help("declared jobs are applied again; schedule the others anew");
        if std::mem::replace(&mut *self.epoch.lock(), epoch.clone()) != epoch {
            tracing::error!("{error}");
        }
        error
    }
}

pub(super) fn contended() -> Error {
    Error::new(ErrorKind::Contended, "another transaction got there first")
}
