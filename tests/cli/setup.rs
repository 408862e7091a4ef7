//! `init`, `schema`, `migrate` and `completions`.

use crate::harness::{Folder, assert_has};

#[test]
fn the_starter_file_works_and_overwrites_nothing() {
    let folder = Folder::empty();
    folder.ok("init");
    assert_has(&folder.ok("check"), &["0 notes", "sqlite:"]);
    assert_has(&folder.ok("exec hello"), &["hello from the run of 2"]);
    folder.write("applicationContext.yaml", "mine");
    for line in ["init", "init -c applicationContext.yaml"] {
        assert_has(&folder.refused(line), &["already exists"]);
    }
    assert_eq!(folder.read("applicationContext.yaml"), "mine");
    folder.ok("init -c etc/jobs.yaml");
    folder.ok("check -c etc/jobs.yaml");
}

#[test]
fn the_starter_file_does_not_hide_another() {
    let folder = Folder::empty();
    folder.write("applicationContext.toml", "");
    assert_has(&folder.refused("init"), &["applicationContext.toml already exists"]);
}

#[test]
fn the_schema_and_completions_need_no_file() {
    let folder = Folder::empty();
    assert!(folder.json("schema")["properties"]["jobDetails"].is_object());
    for shell in ["bash", "zsh", "fish"] {
        assert_has(&folder.ok(&format!("completions {shell}")), &["rerun", "no-targets"]);
    }
}

#[test]
fn migrate_makes_the_tables_or_only_prints_them() {
    let folder = Folder::with("scheduler: { jobStore: { url: 'sqlite:jobs.db', tablePrefix: mine_ } }");
    assert_has(&folder.ok("migrate --print"), &["CREATE TABLE", "mine_"]);
    assert!(!folder.path("jobs.db").exists());
    folder.ok("migrate");
    folder.ok("migrate");
    for command in ["list", "history", "nodes"] {
        assert_eq!(folder.json(command), serde_json::json!([]));
    }
}
