//! Seeing that a node is gone, and getting over a database that is busy, silent or restarted.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use scheduler_runtime::ErrorKind;
use scheduler_runtime::model::Moment;
use scheduler_runtime::model::stored::{Changes, Incarnation};
use scheduler_runtime::store::sql::rusqlite;
use scheduler_runtime::store::{Purpose, Store};
use tokio::net::{TcpListener, TcpStream};

use crate::database::{Database, assert_says, due_now, eventually};
use crate::servers::Server;

on_each!(a_node_whose_connection_is_gone_shows_as_disconnected; servers: a_silent_server_is_given_up_and_found_again);

async fn disconnected(store: &Arc<dyn Store>) -> Vec<i64> {
    let nodes = store.check_in(Incarnation(1)).await.unwrap().nodes;
    nodes.iter().filter(|node| node.disconnected).map(|node| node.incarnation.0).collect()
}

async fn a_node_whose_connection_is_gone_shows_as_disconnected(database: Database) {
    let (judge, other) = (database.node(1).await, database.node(2).await);
    assert_eq!(disconnected(&judge).await, [0; 0], "it has not checked in yet");
    other.check_in(Incarnation(2)).await.unwrap();
    assert_eq!(disconnected(&judge).await, [0; 0]);
    drop(other);
    eventually(async || disconnected(&judge).await == [2]).await;
    let back = database.open().await.unwrap();
    back.check_in(Incarnation(2)).await.unwrap();
    assert_eq!(disconnected(&judge).await, [0; 0]);
}

/// Passes connections on to `target`. Raising the number makes those that are open fall silent without closing.
async fn proxy(target: String) -> (u16, Arc<AtomicU32>) {
    let (listener, era) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), Arc::new(AtomicU32::new(0)));
    let (port, current) = (listener.local_addr().unwrap().port(), era.clone());
    tokio::spawn(async move {
        while let Ok((mut client, _)) = listener.accept().await {
            let (mut server, current) = (TcpStream::connect(&target).await.unwrap(), current.clone());
            let born = current.load(Ordering::SeqCst);
            tokio::spawn(async move {
                let mut copy = std::pin::pin!(tokio::io::copy_bidirectional(&mut client, &mut server));
                let while_heard = |context: &mut std::task::Context<'_>| match current.load(Ordering::SeqCst) == born {
                    true => copy.as_mut().poll(context),
                    false => std::task::Poll::Pending,
                };
                std::future::poll_fn(while_heard).await.ok();
            });
        }
    });
    (port, era)
}

async fn a_silent_server_is_given_up_and_found_again(database: Database) {
    let address = database.url.split(['@', '/']).nth(3).unwrap();
    let (port, era) = proxy(address.into()).await;
    let store = database.with_url(database.url.replace(address, &format!("127.0.0.1:{port}"))).node(1).await;
    let (check_in, claim) = (|| store.check_in(Incarnation(1)), || store.begin(Purpose::Claim(Incarnation(1))));
    check_in().await.unwrap();
    claim().await.unwrap().commit(Changes::default()).await.unwrap();

    era.fetch_add(1, Ordering::SeqCst);
    let (checked, claimed) = tokio::join!(check_in(), claim());
    for error in [checked.err(), claimed.err()].map(|error| error.expect("no answer")) {
        assert_eq!(error.kind(), ErrorKind::Store);
        assert_says(&error, &["did not answer"]);
    }
    check_in().await.unwrap();
    claim().await.unwrap().commit(Changes::default()).await.unwrap();
}

async fn the_first_call_after_a_restart_works(mut server: Server) {
    let store = Database::at(server.url()).node(1).await;
    store.check_in(Incarnation(1)).await.unwrap();
    server.kill();
    server.start();
    assert_eq!(disconnected(&store).await, [0; 0]);
    assert_eq!(store.census().await.unwrap().jobs, 0);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL and MariaDB"]
async fn a_restart_costs_no_call() {
    the_first_call_after_a_restart_works(Server::postgres()).await;
    the_first_call_after_a_restart_works(Server::mysql_or_mariadb()).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn postgres_passes_hints_between_processes() {
    let database = Database::postgres();
    let (listener, (scheduler, _)) = (database.open().await.unwrap(), database.scheduler().await);
    let hints = listener.hints().subscribe();
    hints.plan(Moment::MAX);
    // The listener connects in the background, so the first may go unheard.
    eventually(async || {
        scheduler.apply(due_now(&fastrand::u64(..).to_string())).await.unwrap();
        tokio::time::timeout(Duration::from_millis(200), hints.sooner()).await.is_ok()
    })
    .await;
    scheduler.shutdown().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_locked_sqlite_file_is_named_and_stops_no_check_in() {
    let database = Database::sqlite();
    let store = database.node(1).await;
    let before = store.check_in(Incarnation(1)).await.unwrap().nodes[0].last_seen;
    let writer = rusqlite::Connection::open(database.file()).unwrap();
    writer.execute_batch("BEGIN IMMEDIATE").unwrap();

    let refused = store.begin(Purpose::Edit).await.err().expect("no second writer");
    assert_says(&refused, &["jobs.db", "locked", "another program"]);
    assert!(store.check_in(Incarnation(1)).await.unwrap().nodes[0].last_seen > before);
    assert_eq!(store.census().await.unwrap().jobs, 0);
    drop(writer);
    store.begin(Purpose::Edit).await.unwrap().commit(Changes::default()).await.unwrap();
}
