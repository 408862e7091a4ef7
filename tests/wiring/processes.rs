//! `command` and `shell` jobs.

use std::fs;
use std::os::unix::fs::PermissionsExt;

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
async fn a_program_is_sought_on_the_jobs_own_path_as_a_shell_would() -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    for (name, mode) in [("plain", 0o644), ("bin", 0o755)] {
        let script = folder.path().join(name).join("greet");
        fs::create_dir(folder.path().join(name))?;
        // Without a `#!` line, and written by another process, so that no child of this one holds it open.
        let mut write = std::process::Command::new("sh");
        assert!(write.args(["-c", r#"echo 'echo $0 "$@"' > "$0""#]).arg(&script).status()?.success());
        fs::set_permissions(script, fs::Permissions::from_mode(mode))?;
    }
    let on = |path| json!({ "command": ["greet", "you"], "env": { "PATH": path }, "workingDirectory": folder.path() });
    assert_eq!(output(&process(on("/no/such:plain:bin")).await), "bin/greet you\n");
    assert!(failure(&process(on("plain:/no/such")).await).starts_with("cannot start `greet`: Permission denied"));
    Ok(())
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_child_leads_a_session_and_gets_signals_as_from_a_shell() {
    let entry = process(json!({ "command": ["cat", "/proc/self/status"] })).await;
    let field = |name| output(&entry).lines().find_map(|line| line.strip_prefix(name)).expect("it is listed").trim();
    assert_eq!([field("NSsid:"), field("NSpgid:")], [field("NSpid:"); 2]);
    let signals = |name| u64::from_str_radix(field(name), 16).expect("a mask");
    assert_eq!((signals("SigBlk:"), signals("SigIgn:") & 1 << (nix::libc::SIGPIPE - 1)), (0, 0));
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn starting_a_child_copies_nothing_of_the_scheduler_and_leaves_no_zombie() -> anyhow::Result<()> {
    use std::sync::atomic::{AtomicU32, Ordering};

    use crate::support::{eventually, start};

    static FORKS: AtomicU32 = AtomicU32::new(0);
    extern "C" fn count() {
        FORKS.fetch_add(1, Ordering::Relaxed);
    }
    // Other tests have children too, so this one runs again in a process of its own.
    if std::env::var_os("ALONE").is_none() {
        let mut alone = tokio::process::Command::new(std::env::current_exe()?);
        let printed = alone.arg("processes::starting_a_child_copies").env("ALONE", "").output().await?.stdout;
        assert!(String::from_utf8_lossy(&printed).contains(" 1 passed"), "{}", String::from_utf8_lossy(&printed));
        return Ok(());
    }
    // SAFETY: the handler only counts.
    #[expect(unsafe_code, reason = "nothing else sees a `fork`")]
    let refused = unsafe { nix::libc::pthread_atfork(Some(count), None, None) };
    let folder = tempfile::tempdir()?;
    let job = json!({ "shell": "trap '' TERM; echo $$ > pid; exec sleep 300", "workingDirectory": folder.path() });
    let scheduler = start(Scheduler::builder().set("scheduler.shutdownTimeout", "1ms"), job).await?;
    let read = async || fs::read_to_string(folder.path().join("pid")).ok()?.trim().parse::<u32>().ok();
    let pid = eventually("the child has started", read).await;
    assert_eq!((refused, FORKS.load(Ordering::Relaxed)), (0, 0));
    scheduler.shutdown().await;
    eventually("the child is reaped", async || fs::metadata(format!("/proc/{pid}")).err()).await;
    Ok(())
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
