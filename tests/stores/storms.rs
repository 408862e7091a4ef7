//! The seeded simulation on each durable store, with one node and with three.

use crate::simulation::Simulation;

async fn weather(url: &str) {
    for (seed, nodes) in [(0, 1), (1, 3), (2, 3)] {
        Simulation::new(seed, nodes).on_url(url).await.assert_sound();
    }
}

#[tokio::test]
async fn sqlite() {
    let folder = tempfile::tempdir().unwrap();
    weather(&format!("sqlite:{}/jobs.db", folder.path().display())).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn postgres() {
    weather(&crate::servers::Server::postgres().url()).await;
}

#[tokio::test]
#[ignore = "needs MariaDB"]
async fn mysql() {
    weather(&crate::servers::Server::mysql_or_mariadb().url()).await;
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn redis() {
    weather(&crate::servers::Server::redis().url()).await;
}
