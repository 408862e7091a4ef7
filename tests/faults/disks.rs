//! The store is there, and cannot be written or read.

use std::fs;
use std::process::Command;

use crate::outages::{load_with_held_runs, ride_out};
use crate::rig::jobs::steady_load;
use crate::rig::{Cluster, Node, Step, Store};
use crate::starts::across;

/// Sets how far into any file the node may write.
fn limit_files(node: &Node, bytes: &str) {
    let status = Command::new("prlimit").args([format!("--pid={}", node.id()), format!("--fsize={bytes}:")]).status();
    assert!(status.expect("prlimit, of the package util-linux").success());
}

pub fn results_are_kept_while_the_store_is_full(store: Store) {
    // Redis's limit is one for the whole server.
    let own = (store == Store::Redis).then(|| store.own_server());
    let cluster = match &own {
        Some(server) => Cluster::at(store, Some(server), load_with_held_runs()),
        None => Cluster::new(store, load_with_held_runs()),
    };
    let nodes = cluster.start(["a", "b"]);
    cluster.await_note("counter", Step::Ended, 3);
    let (prefix, execute) = (&cluster.prefix, |text: &str| store.execute(&cluster.url, text));
    let fill = || match store {
        Store::Sqlite => {
            // The write-ahead log can grow no further. The nodes' other files are much shorter.
            let _no_writes = cluster.lock_file();
            let length = fs::metadata(cluster.path("jobs.db-wal")).expect("a write-ahead log").len();
            nodes.iter().for_each(|node| limit_files(node, &length.to_string()));
        }
        // The servers answer as they do when the table that grows fastest can grow no more.
        Store::Postgres => execute(&format!(
            "CREATE FUNCTION {prefix}full() RETURNS trigger LANGUAGE plpgsql AS \
             $$ BEGIN RAISE disk_full USING MESSAGE = 'No space left on device'; END $$; \
             CREATE TRIGGER {prefix}full BEFORE INSERT ON {prefix}history EXECUTE FUNCTION {prefix}full()"
        )),
        Store::Mariadb => execute(&format!(
            "CREATE TRIGGER {prefix}full BEFORE INSERT ON {prefix}history FOR EACH ROW \
             SIGNAL SQLSTATE 'HY000' SET MYSQL_ERRNO = 1114, MESSAGE_TEXT = 'No space left on device'"
        )),
        Store::Redis => execute("CONFIG SET maxmemory 1"),
    };
    let make_room = |()| match store {
        Store::Sqlite => nodes.iter().for_each(|node| limit_files(node, "unlimited")),
        Store::Postgres => execute(&format!("DROP FUNCTION {prefix}full CASCADE")),
        Store::Mariadb => execute(&format!("DROP TRIGGER {prefix}full")),
        Store::Redis => execute("CONFIG SET maxmemory 0"),
    };
    let reported = ride_out(&cluster, &nodes, fill, make_room);
    assert!(reported.contains(if store == Store::Redis { "memory" } else { "space" }), "{reported}");
}

pub fn a_locked_file_is_ridden_out(store: Store) {
    let cluster = Cluster::new(store, load_with_held_runs());
    let nodes = cluster.start(["a", "b"]);
    let lock = || {
        let lock = cluster.lock_file();
        let refusal = cluster.node("newcomer").refusal();
        assert!(refusal.contains("jobs.db") && refusal.contains("locked"), "{refusal}");
        lock
    };
    let reported = ride_out(&cluster, &nodes, lock, drop);
    assert!(reported.contains("locked"), "{reported}");
}

pub fn a_corrupt_file_is_a_clear_error_and_is_left_alone(store: Store) {
    let cluster = Cluster::new(store, steady_load());
    let file = cluster.path("jobs.db");
    across(&cluster, || {
        store.execute(&cluster.url, "PRAGMA wal_checkpoint(TRUNCATE)");
        let whole = fs::read(&file).expect("the database");
        let overwritten_from = |start: usize| [&whole[..start], &vec![0xA5; whole.len() - start]].concat();
        let damages =
            [("header", overwritten_from(0)), ("pages", overwritten_from(8192)), ("cut", whole[..10_000].to_vec())];
        for (name, damaged) in damages {
            fs::write(&file, &damaged).expect("a writable file");
            let refusal = cluster.node(name).refusal();
            assert!(refusal.contains("jobs.db") && refusal.contains("corrupt"), "{refusal}");
            assert!(fs::read(&file).is_ok_and(|after| after == damaged), "the file was changed");
        }
        fs::write(&file, whole).expect("a writable file");
    });
}
