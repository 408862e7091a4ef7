//! Telling other nodes of new work through PostgreSQL.
//!
//! A commit that notifies takes a server-wide lock, so notices are gathered and sent afterwards, on their own.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use sqlx::postgres::{PgConnectOptions, PgListener, PgPoolOptions};
use tokio::task::JoinSet;

use crate::model::Moment;
use crate::store::sql::pool::Pool;
use crate::store::sql::session::PROMPT;
use crate::store::sql::{News, SqlStore};

const BETWEEN_NOTICES: Duration = Duration::from_millis(20);
const BEFORE_RECONNECTING: Duration = Duration::from_secs(1);
/// After this long without a notice, the connection is tested.
const QUIET: Duration = Duration::from_secs(60);

pub(super) fn start(store: &SqlStore, target: PgConnectOptions) -> JoinSet<()> {
    let (mut tasks, news, channel) = (JoinSet::new(), store.news.clone(), store.names.fill(News::CHANNEL));
    tasks.spawn(send(news.clone(), store.editing.clone()));
    tasks.spawn(async move {
        loop {
            let Err(error) = listen(&news, &target, &channel).await;
            tracing::debug!(%error, "not listening for notifications; polling goes on");
            tokio::time::sleep(BEFORE_RECONNECTING).await;
        }
    });
    tasks
}

async fn send(news: Arc<News>, pool: Arc<Pool>) {
    loop {
        news.bell.notified().await;
        news.send(&pool).await;
        tokio::time::sleep(BETWEEN_NOTICES).await;
    }
}

async fn listen(news: &News, target: &PgConnectOptions, channel: &str) -> anyhow::Result<Infallible> {
    let pool = PgPoolOptions::new().max_connections(1).max_lifetime(None).idle_timeout(None).acquire_timeout(PROMPT);
    let mut listener = PgListener::connect_with(&pool.connect_lazy_with(target.clone())).await?;
    loop {
        tokio::time::timeout(PROMPT, listener.listen(channel)).await??;
        while let Ok(notice) = tokio::time::timeout(QUIET, listener.recv()).await {
            news.hints.announce(notice?.payload().parse().map_or(Moment::MIN, Moment::from_millis));
        }
        tokio::time::timeout(PROMPT, listener.unlisten_all()).await??;
    }
}
