//! One connection, made when it is needed and again after each failure.

use std::time::Duration;

use redis::aio::MultiplexedConnection;
use redis::io::tcp::TcpSettings;
use redis::{AsyncConnectionConfig, Client, InfoDict, IntoConnectionInfo, RedisError, RedisResult};
use tokio::sync::Mutex;

use crate::{Error, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// Scripts need their first line to be understood, or a full server could stop one halfway.
const OLDEST_VERSION: u32 = 7;

/// What a request may take, and whether it is safe to send it twice.
#[derive(Clone, Copy)]
pub(super) struct Terms {
    pub(super) timeout: Duration,
    pub(super) repeatable: bool,
}

impl Terms {
    pub(super) const REPEATABLE: Self = Self { timeout: Duration::from_secs(15), repeatable: true };
    pub(super) const ONCE: Self = Self { repeatable: false, ..Self::REPEATABLE };
}

pub(super) fn client(url: &str) -> Result<Client> {
    let unreadable = |cause| {
        let error = Error::invalid("this is not a Redis URL").with_cause(cause).with_field("jobStore.url");
        error.with_help("write it like redis://user:password@host:6379/0")
    };
    let info = url.into_connection_info().map_err(unreadable)?;
    if matches!(info.addr(), redis::ConnectionAddr::TcpTls { .. }) {
        // The client takes the process's provider. This fails, harmlessly, if the application has chosen one.
        #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds much faster than aws-lc")]
        let _ = rustls::crypto::ring::default_provider().install_default();
    }
    Client::open(info.set_tcp_settings(TcpSettings::default().set_nodelay(true))).map_err(unreadable)
}

pub(super) struct Link {
    pub(super) client: Client,
    /// The connection, and how many have been made, so that a late failure of an old one does not discard the new.
    current: Mutex<(u64, Option<MultiplexedConnection>)>,
}

impl Link {
    pub(super) fn new(client: Client) -> Self {
        Self { client, current: Mutex::default() }
    }

    /// Names the server, without any password.
    pub(super) fn name(&self) -> String {
        format!("Redis at {}", self.client.get_connection_info().addr())
    }

    /// Runs `request`. A connection that it makes is driven by the caller's runtime.
    pub(super) async fn send<T, F>(&self, terms: Terms, request: impl Fn(MultiplexedConnection) -> F) -> Result<T>
    where
        F: Future<Output = RedisResult<T>>,
    {
        let mut may_repeat = terms.repeatable;
        loop {
            let connected = tokio::time::timeout(CONNECT_TIMEOUT, self.connection()).await;
            let (number, connection) = connected.map_err(|_| self.silence(CONNECT_TIMEOUT))??;
            let cause = match tokio::time::timeout(terms.timeout, request(connection)).await {
                Ok(Ok(reply)) => return Ok(reply),
                Ok(Err(cause)) => Some(cause),
                Err(_) => None,
            };
            // Whatever went wrong, the address may lead to a better server by now, as after a failover.
            self.discard(number);
            match cause {
                Some(cause) if cause.is_connection_dropped() && std::mem::take(&mut may_repeat) => {}
                Some(cause) => return Err(self.failure(cause)),
                None => return Err(self.silence(terms.timeout)),
            }
        }
    }

    /// Fails if the server is no longer fit for use, as everything else then will.
    pub(super) async fn vet_again(&self) -> Result<()> {
        let verdict = self.vet(&self.send(Terms::REPEATABLE, info).await?);
        if verdict.is_err() {
            self.close().await;
        }
        verdict
    }

    pub(super) async fn close(&self) {
        self.current.lock().await.1 = None;
    }

    /// If the lock is taken, somebody is connecting anew, or is about to meet the same failure.
    fn discard(&self, number: u64) {
        if let Ok(mut current) = self.current.try_lock()
            && current.0 == number
        {
            current.1 = None;
        }
    }

    async fn connection(&self) -> Result<(u64, MultiplexedConnection)> {
        let mut current = self.current.lock().await;
        if let (number, Some(connection)) = &*current {
            return Ok((*number, connection.clone()));
        }
        let config = AsyncConnectionConfig::new().set_connection_timeout(None).set_response_timeout(None);
        let connecting = self.client.get_multiplexed_async_connection_with_config(&config);
        let connection = connecting.await.map_err(|cause| self.failure(cause))?;
        self.vet(&info(connection.clone()).await.map_err(|cause| self.failure(cause))?)?;
        *current = (current.0 + 1, Some(connection.clone()));
        Ok((current.0, connection))
    }

    fn vet(&self, info: &InfoDict) -> Result<()> {
        let [version, policy] =
            ["redis_version", "maxmemory_policy"].map(|name| info.get::<String>(name).unwrap_or_default());
        if version
            .split('.')
            .next()
            .and_then(|major| major.parse().ok())
            .is_some_and(|major: u32| major < OLDEST_VERSION)
        {
            let error = Error::store(format_args!("{} is version {version}, which is too old", self.name()));
            return Err(error.with_help("use Redis 7.0 or later, or Valkey"));
        }
        if policy.starts_with("allkeys") {
            let problem = format_args!("{} would evict jobs: its maxmemory-policy is {policy}", self.name());
            return Err(Error::store(problem).with_help("set it to noeviction, or to one of the volatile policies"));
        }
        Ok(())
    }

    fn silence(&self, timeout: Duration) -> Error {
        Error::store(format_args!("{} did not answer within {} s", self.name(), timeout.as_secs()))
    }

    fn failure(&self, cause: RedisError) -> Error {
        let help = match cause.code() {
            _ if cause.kind() == redis::ErrorKind::AuthenticationFailed => {
                Some("check the user and password in the URL")
            }
            Some("NOAUTH") => Some("put the password in the URL: redis://:password@host"),
            Some("OOM") => Some("raise its maxmemory, or keep less with `scheduler.history`"),
            Some("READONLY") => Some("name the primary in the URL, not a replica"),
            Some("MOVED") => Some("name the primary that holds this slot: redirections are not followed"),
            _ => None,
        };
        let error = Error::store(self.name()).with_cause(cause);
        help.into_iter().fold(error, Error::with_help)
    }
}

async fn info(mut connection: MultiplexedConnection) -> RedisResult<InfoDict> {
    redis::cmd("INFO").query_async(&mut connection).await
}
