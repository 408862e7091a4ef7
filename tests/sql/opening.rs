//! Making the tables, and each way in which a store can refuse to open.

use scheduler_runtime::ErrorKind;
use scheduler_runtime::store::sql::migration_script;
use scheduler_runtime::store::{self, StoreOptions};

use crate::database::{Database, assert_says, due_now};
use crate::servers::PASSWORD;

on_each!(
    a_table_that_is_not_ours_is_left_alone,
    a_newer_schema_is_refused_by_name,
    the_printed_script_makes_a_store;
    servers:
    a_wrong_password_is_named_and_not_shown,
    a_missing_database_is_named
);

async fn a_table_that_is_not_ours_is_left_alone(database: Database) {
    for table in ["triggers", "migrations"] {
        database.execute(&format!("CREATE TABLE @{table} (theirs INT); INSERT INTO @{table} VALUES (7)")).await;
        let error = database.refusal().await;
        assert_eq!(error.kind(), ErrorKind::Clash, "{error}");
        assert_says(&error, &[&format!("{}{table}", database.prefix), "tablePrefix"]);
        assert_eq!(database.count(&format!("@{table} WHERE theirs = 7")).await, 1);
        database.execute(&format!("DROP TABLE @{table}")).await;
    }
    database.open().await.expect("the refusals to have left nothing behind");
}

async fn a_newer_schema_is_refused_by_name(database: Database) {
    database.open().await.unwrap().close().await;
    database.execute("INSERT INTO @migrations VALUES (99)").await;
    assert_says(&database.refusal().await, &["version 99", "newer", &database.prefix]);
}

/// On a server, the store is then used by a role that may not make or change tables.
async fn the_printed_script_makes_a_store(database: Database) {
    database.execute(&migration_script(&database.options()).unwrap()).await;
    if database.is("postgres") {
        let grants = "GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO @user; \
            GRANT USAGE ON SEQUENCE @fences TO @user";
        database.execute(&format!("CREATE ROLE @user LOGIN PASSWORD '{PASSWORD}'; {grants}")).await;
    } else if database.is("mysql") {
        let grants = "GRANT SELECT, INSERT, UPDATE, DELETE ON scheduler.* TO @user";
        database.execute(&format!("CREATE USER @user IDENTIFIED BY '{PASSWORD}'; {grants}")).await;
    }
    let humble = database.with_url(database.url.replace("//scheduler:", &format!("//{}user:", database.prefix)));
    let (scheduler, fires) = humble.scheduler().await;
    scheduler.apply(due_now("first")).await.unwrap();
    fires.reach("first", 1).await;
    scheduler.shutdown().await;
    assert_eq!(database.count("@history WHERE outcome = 'succeeded'").await, 1);

    if !database.is("sqlite") {
        let without_tables = Database::at(humble.url.clone());
        assert_says(&without_tables.refusal().await, &["could not make the store's tables", "migrate --print"]);
    }
}

async fn a_wrong_password_is_named_and_not_shown(database: Database) {
    for (password, words) in [("hunter2", "check the user and the password"), ("hunter2/x", "%")] {
        let error = database.with_url(database.url.replace(PASSWORD, password)).refusal().await;
        assert_says(&error, &[words]);
        assert!(!error.to_string().contains("hunter2"), "{error}");
    }
}

async fn a_missing_database_is_named(database: Database) {
    let error = database.with_url(format!("{}_nowhere", database.url)).refusal().await;
    assert_says(&error, &["_nowhere", "make the database"]);
}

#[test]
fn a_prefix_must_be_an_identifier() {
    let script = |prefix: &str| {
        let mut options = StoreOptions::new("postgres://");
        options.table_prefix = prefix.into();
        migration_script(&options)
    };
    for prefix in ["", "1st_", "a b", "a.b_", "x; DROP TABLE y; --", "é_", &"a".repeat(41)] {
        assert_eq!(script(prefix).unwrap_err().field(), Some("jobStore.tablePrefix"), "{prefix}");
    }
    assert!(script("QRTZ2_").unwrap().contains("CREATE TABLE qrtz2_jobs"));
    assert_says(&migration_script(&StoreOptions::new("memory")).unwrap_err(), &["no tables"]);
}

#[tokio::test]
async fn a_sqlite_url_names_a_file() {
    let database = Database::sqlite();
    for url in
        [format!("sqlite://{}", database.file()), format!("SQLite:{}?mode=rwc", database.file().replace('j', "%6A"))]
    {
        store::open(StoreOptions::new(url)).await.unwrap().close().await;
        std::fs::remove_file(database.file()).expect("that very file to have been made");
    }
    for (url, words) in
        [("sqlite:", "no file"), ("sqlite::memory:", "write `memory`"), ("sqlite:a?cache=shared", "parameters")]
    {
        assert_says(&database.with_url(url.into()).refusal().await, &[words]);
    }
}

#[tokio::test]
async fn a_missing_folder_is_named() {
    let database = Database::sqlite();
    let error = database.with_url(database.url.replace("jobs.db", "absent/jobs.db")).refusal().await;
    assert_says(&error, &["no folder", "absent"]);
}

#[tokio::test]
async fn a_corrupt_file_is_named_and_left_as_it_is() {
    let database = Database::sqlite();
    database.open().await.unwrap().close().await;
    let mut bytes = std::fs::read(database.file()).unwrap();
    for from in [100, 0] {
        bytes[from..].fill(0x55);
        std::fs::write(database.file(), &bytes).unwrap();
        assert_says(&database.refusal().await, &["jobs.db", "corrupt"]);
        assert!(std::fs::read(database.file()).unwrap() == bytes);
    }
}
