//! Scheduling inside the application's own transaction.

use std::time::Duration;

use scheduler_runtime::ErrorKind;
use scheduler_runtime::prelude::*;
use scheduler_runtime::store::sql::rusqlite;
use scheduler_runtime::store::sql::sqlx::{self, Connection};

use crate::database::{CROWD, Database, assert_says, due_now, eventually};

on_each!(
    a_rollback_leaves_nothing,
    a_refused_batch_leaves_the_transaction_usable,
    a_later_batch_sees_an_earlier_one;
    servers:
    nothing_fires_before_the_commit_and_the_rest_goes_on,
    many_add_triggers_to_one_job_at_once,
    a_held_job_holds_up_no_other_result,
    an_open_interrupt_holds_up_no_other_run
);

fn ticking(key: &str) -> Batch {
    Batch::new()
        .schedule(JobDetail::new(key, "note"), Trigger::new(key, Schedule::FixedDelay(Duration::from_millis(20))))
}

fn now() -> Schedule {
    Schedule::at(Moment::floor(jiff::Timestamp::now()))
}

async fn a_rollback_leaves_nothing(database: Database) {
    let (scheduler, fires) = database.scheduler().await;
    connected!(database, |connection| {
        let mut transaction = connection.begin().await.unwrap();
        scheduler.apply_in(&mut transaction, due_now("undone")).await.unwrap();
        transaction.rollback().await.unwrap();
        let mut transaction = connection.begin().await.unwrap();
        scheduler.apply_in(&mut transaction, due_now("done")).await.unwrap();
        transaction.commit().await.unwrap();
    });
    fires.reach("done", 1).await;
    assert_eq!((fires.of("undone"), scheduler.job("undone").await.unwrap()), (0, None));
    scheduler.shutdown().await;
}

async fn a_refused_batch_leaves_the_transaction_usable(database: Database) {
    let (scheduler, fires) = database.scheduler().await;
    database.execute("CREATE TABLE @orders (id INT)").await;
    connected!(database, |connection| {
        let mut transaction = connection.begin().await.unwrap();
        sqlx::raw_sql(database.sql("INSERT INTO @orders VALUES (1)")).execute(&mut *transaction).await.unwrap();
        let refused = scheduler.apply_in(&mut transaction, due_now("refused").run_now("absent")).await.unwrap_err();
        assert_eq!(refused.kind(), ErrorKind::NotFound);
        scheduler.apply_in(&mut transaction, due_now("accepted")).await.unwrap();
        transaction.commit().await.unwrap();
    });
    fires.reach("accepted", 1).await;
    assert_eq!((database.count("@orders").await, fires.of("refused")), (1, 0));
    scheduler.shutdown().await;
}

async fn a_later_batch_sees_an_earlier_one(database: Database) {
    let (scheduler, fires) = database.scheduler().await;
    connected!(database, |connection| {
        let mut transaction = connection.begin().await.unwrap();
        scheduler.apply_in(&mut transaction, due_now("first")).await.unwrap();
        assert_eq!(scheduler.apply_in(&mut transaction, due_now("first")).await.unwrap_err().kind(), ErrorKind::Clash);
        let follower = Trigger::new("second", Schedule::after(["first"], Condition::default()));
        let batch = Batch::new().schedule(JobDetail::new("second", "note"), follower);
        scheduler.apply_in(&mut transaction, batch.pause(Selection::Trigger("first".into()))).await.unwrap();
        scheduler.apply_in(&mut transaction, Batch::new().run_now("first")).await.unwrap();
        transaction.commit().await.unwrap();
    });
    fires.reach("second", 1).await;
    scheduler.shutdown().await;
}

async fn nothing_fires_before_the_commit_and_the_rest_goes_on(database: Database) {
    let (scheduler, fires) = database.scheduler().await;
    scheduler.apply(ticking("tick")).await.unwrap();
    connected!(database, |connection| {
        let mut transaction = connection.begin().await.unwrap();
        scheduler.apply_in(&mut transaction, due_now("pending")).await.unwrap();
        // Its keys lie next to the pending ones, where a gap lock would be in their way.
        scheduler.apply(due_now("pendinh")).await.unwrap();
        fires.reach("pendinh", 1).await;
        fires.reach("tick", fires.of("tick") + 20).await;
        assert_eq!(fires.of("pending"), 0);
        transaction.commit().await.unwrap();
    });
    fires.reach("pending", 1).await;
    scheduler.shutdown().await;
}

async fn many_add_triggers_to_one_job_at_once(database: Database) {
    let (scheduler, fires) = database.scheduler().await;
    scheduler.add_job(JobDetail::new("mail", "note").durable(true)).await.unwrap();
    let mail = |key| Batch::new().add_trigger(Trigger::new(key, now()).for_job("mail"));
    connected!(database, |first| connected!(database, |second| {
        let (mut first, mut second) = (first.begin().await.unwrap(), second.begin().await.unwrap());
        scheduler.apply_in(&mut first, mail("a")).await.unwrap();
        scheduler.apply_in(&mut second, mail("b")).await.unwrap();
        second.commit().await.unwrap();
        if database.is("postgres") {
            fires.reach("b", 1).await;
        }
        first.commit().await.unwrap();
    }));
    fires.reach("a", 1).await;
    fires.reach("b", 1).await;
    scheduler.shutdown().await;
}

/// The runs were claimed together, and so are stored together.
async fn an_open_interrupt_holds_up_no_other_run(database: Database) {
    let (scheduler, _) = database.crowded_scheduler().await;
    connected!(database, |connection| {
        let mut transaction = connection.begin().await.unwrap();
        scheduler.apply_in(&mut transaction, Batch::new().interrupt("crowd7")).await.unwrap();
        scheduler.apply(due_now("later")).await.unwrap();
        let others = (0..CROWD).filter(|index| *index != 7).map(|index| format!("crowd{index}"));
        scheduler.apply(others.fold(Batch::new(), Batch::interrupt)).await.unwrap();
        eventually(async || database.count("@history").await == CROWD as i64).await;
        transaction.commit().await.unwrap();
    });
    eventually(async || scheduler.census().await.unwrap().running == 0).await;
    scheduler.shutdown().await;
}

/// The run ends while the application holds its job, which its retry needs.
async fn a_held_job_holds_up_no_other_result(database: Database) {
    let (scheduler, fires) = database.scheduler().await;
    let job = JobDetail::new("held", "fail")
        .durable(true)
        .timeout(Duration::from_secs(2))
        .retry(Retry::attempts(100).backoff(Duration::ZERO));
    scheduler.apply(ticking("tick").schedule(job.clone(), Trigger::new("held", now()))).await.unwrap();
    fires.reach("held", 1).await;
    connected!(database, |connection| {
        let mut transaction = connection.begin().await.unwrap();
        scheduler.apply_in(&mut transaction, Batch::new().upsert_job(job.description("edited"))).await.unwrap();
        let attempts = fires.of("held");
        fires.reach("tick", fires.of("tick") + 200).await;
        assert!(fires.of("held") <= attempts + 1, "a run that had been claimed may have started, and no more");
        transaction.commit().await.unwrap();
    });
    fires.reach("held", fires.of("held") + 1).await;
    scheduler.delete_job("held").await.unwrap();
    scheduler.unschedule("tick").await.unwrap();
    eventually(async || scheduler.census().await.unwrap().running == 0).await;
    scheduler.shutdown().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn rusqlite_transactions_work_too() {
    let database = Database::sqlite();
    let (scheduler, fires) = database.scheduler().await;
    let mut connection = rusqlite::Connection::open(database.file()).unwrap();
    let transaction = connection.transaction().unwrap();
    scheduler.apply_in_rusqlite(&transaction, due_now("undone")).unwrap();
    transaction.rollback().unwrap();

    // On a thread with no runtime, and with a job for which the members have to be read.
    let everywhere = JobDetail::new("done", "note").scope(scheduler_runtime::model::Scope::Node);
    let handle = scheduler.clone();
    let work = move || {
        let transaction = connection.transaction().unwrap();
        let refused = handle.apply_in_rusqlite(&transaction, due_now("refused").run_now("absent"));
        assert_eq!(refused.unwrap_err().kind(), ErrorKind::NotFound);
        handle.apply_in_rusqlite(&transaction, Batch::new().schedule(everywhere, Trigger::new("done", now()))).unwrap();
        transaction.commit().unwrap();
    };
    std::thread::spawn(work).join().unwrap();
    fires.reach("done", 1).await;
    assert_eq!((fires.of("undone"), fires.of("refused")), (0, 0));
    scheduler.shutdown().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_transaction_on_another_database_is_refused() {
    let (ours, elsewhere) = (Database::sqlite(), Database::sqlite());
    let other = ours.with_url(elsewhere.url.clone());
    other.open().await.unwrap().close().await;
    let connection = rusqlite::Connection::open(other.file()).unwrap();
    let (scheduler, _) = ours.scheduler().await;
    assert_says(&scheduler.apply_in_rusqlite(&connection, due_now("a")).unwrap_err(), &["not on the database"]);
    scheduler.shutdown().await;

    let in_memory = Scheduler::builder().config_text("scheduler: {}").build().await.unwrap();
    assert_says(&in_memory.apply_in_rusqlite(&connection, Batch::new()).unwrap_err(), &["store is elsewhere"]);
    in_memory.shutdown().await;
}
