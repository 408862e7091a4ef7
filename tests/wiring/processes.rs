//! `command` and `shell` jobs.

use std::fs;

use scheduler_runtime::model::{HistoryEntry, Outcome};
use scheduler_runtime::prelude::*;
use serde_json::{Value, json};

use crate::support::{failure, output, run};

async fn process(job: Value) -> HistoryEntry {
    run(Scheduler::builder(), job).await
}

#[tokio::test]
async fn arguments_reach_a_command_as_they_are() {
    let entry = process(json!({ "command": ["printf", "[%s]", "two words", "$HOME; *", ""] })).await;
    assert_eq!((entry.outcome, output(&entry)), (Outcome::Succeeded, "[two words][$HOME; *][]"));
}

#[tokio::test]
async fn a_failure_has_the_status_and_both_streams_in_order() {
    let entry = process(json!({ "shell": "echo one; cat; echo two >&2; echo three; exit 3" })).await;
    assert_eq!((failure(&entry), output(&entry)), ("exit status 3: three", "one\ntwo\nthree\n"));
    assert_eq!(failure(&process(json!({ "shell": "kill -s KILL $$" })).await), "killed by signal 9 (SIGKILL)");
}

#[tokio::test]
async fn a_child_is_told_about_its_run() {
    let entry = process(json!({ "command": ["env"], "jobData": { "it's": "é\n" } })).await;
    for line in [
        "SCHEDULER_JOB=subject".to_owned(),
        "SCHEDULER_TRIGGER=subject".to_owned(),
        "SCHEDULER_ATTEMPT=1".to_owned(),
        r#"SCHEDULER_DATA={"it's":"é\n"}"#.to_owned(),
        format!("SCHEDULER_FIRE_ID={}", entry.fire_id.expect("it ran")),
        format!("SCHEDULER_SCHEDULED_TIME={}", entry.scheduled_time),
        format!("SCHEDULER_INSTANCE_ID={}", entry.instance_id),
    ] {
        assert!(output(&entry).lines().any(|each| each == line), "{line} is missing");
    }
}

#[tokio::test]
async fn env_wins_over_the_env_file_in_the_working_directory() -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("job.env"), "A=file\r\nexport B='from file'\r\n")?;
    let job = json!({
        "shell": "echo $A ${B} *",
        "env": { "A": "env" },
        "envFile": folder.path().join("job.env"),
        "workingDirectory": folder.path(),
    });
    assert_eq!(output(&process(job).await), "env from file job.env\n");
    Ok(())
}

#[tokio::test]
async fn what_cannot_start_says_which_part_is_missing() {
    for (job, cause) in [
        (json!({ "command": ["no-such-program"] }), "cannot start `no-such-program`: No such file"),
        (json!({ "shell": "true", "workingDirectory": "/no/such" }), "cannot enter the working directory /no/such"),
        (json!({ "shell": "true", "envFile": "/no/such" }), "cannot read the envFile /no/such"),
        (json!({ "shell": "true", "user": "no-such-user" }), "there is no user `no-such-user`"),
    ] {
        let entry = process(job).await;
        assert!(failure(&entry).starts_with(cause), "{entry:?}");
    }
}

#[tokio::test]
async fn only_root_runs_a_child_as_another_user() {
    let is_root = output(&process(json!({ "command": ["id", "-u"] })).await) == "0\n";
    let line = r#"[ "$(id -G)" = "$(id -G nobody)" ] && [ "$HOME" = ~nobody ] && echo $USER $(id -un) > /dev/stderr"#;
    let entry = process(json!({ "shell": line, "user": "nobody", "workingDirectory": "/" })).await;
    if is_root {
        assert_eq!(output(&entry), "nobody nobody\n");
    } else {
        assert_eq!(failure(&entry), "only a scheduler that runs as root can run a process as `nobody`");
    }
}

#[tokio::test]
async fn only_the_end_of_long_output_is_kept() {
    let entry = process(json!({ "shell": "yes 0123456789 | head -c 20000000; echo end" })).await;
    assert_eq!(output(&entry).len(), 64 * 1024);
    assert!(output(&entry).ends_with("end\n"));
}

#[tokio::test]
async fn a_value_from_the_environment_is_masked() {
    // Cargo sets this variable for tests.
    let job = json!({ "shell": "echo \"is $TOKEN\"; false", "env": { "TOKEN": "${CARGO_PKG_DESCRIPTION}" } });
    let entry = process(job).await;
    assert_eq!((failure(&entry), output(&entry)), ("exit status 1: is ******", "is ******\n"));
}

#[tokio::test]
async fn data_too_large_for_a_variable_comes_in_a_file() {
    let line = r#"echo ${SCHEDULER_DATA-unset} $(wc -c < "$SCHEDULER_DATA_FILE") "$SCHEDULER_DATA_FILE""#;
    let entry = process(json!({ "shell": line, "jobData": { "a": "x".repeat(500_000) } })).await;
    let path = output(&entry).trim_end().strip_prefix("unset 500008 ").expect("the file had the data");
    assert!(!std::path::Path::new(path).exists());
}
