//! What all commands share: options, discovery, exit statuses and the manners of their output.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::harness::{Folder, assert_has};

fn job(name: &str) -> String {
    format!("jobDetails:\n  {name}: {{ shell: 'true', cron: '0 0 3 * * ?' }}\n")
}

fn keys(folder: &Folder, line: &str) -> Vec<String> {
    folder.json(line).as_object().expect("an object").keys().cloned().collect()
}

#[test]
fn options_before_and_after_the_command_add_up() {
    let folder = Folder::empty();
    for (file, name) in [("a.yaml", "a"), ("b.yaml", "b"), ("a-night.yaml", "n")] {
        folder.write(file, &job(name));
    }
    assert_eq!(keys(&folder, "-c a.yaml next -c b.yaml"), ["a", "b"]);
    assert_eq!(keys(&folder, "--profile night next -c a.yaml"), ["a", "n"]);
    let line = "--json --set jobDetails[a].cron=0~0~4~*~*~? next -c a.yaml --set scheduler.timeZone=Asia/Tokyo";
    let fires: Value =
        serde_json::from_str(&folder.ok(&format!("{line} --after 2030-01-01T00:00Z --count 1"))).expect("JSON");
    assert_eq!(fires, json!({ "a": ["2030-01-01T19:00:00Z"] }));
}

#[test]
fn the_file_is_named_or_else_in_the_environment_or_else_found() {
    let mut folder = Folder::empty();
    assert_has(&folder.refused("check"), &["no applicationContext.yaml", "scheduler init"]);
    assert_has(&folder.refused(""), &["no applicationContext.yaml"]);
    std::fs::create_dir(folder.path("configs")).expect("a folder");
    for (file, name) in [("configs/applicationContext.yaml", "found"), ("env.yaml", "env"), ("named.yaml", "named")] {
        folder.write(file, &job(name));
    }
    assert_eq!(keys(&folder, "next"), ["found"]);
    folder.env.push(("SCHEDULER_CONFIG", "env.yaml"));
    assert_eq!(keys(&folder, "next"), ["env"]);
    assert_eq!(keys(&folder, "next -c named.yaml"), ["named"]);
    assert_has(&folder.refused("next -c absent.yaml"), &["absent.yaml"]);
}

#[test]
fn wrong_usage_is_status_2() {
    let folder = Folder::with(&job("a"));
    for line in
        ["chek", "next --count many", "next --zone UTC", "pause", "pause a --all", "why", "history --outcome odd"]
    {
        assert_eq!(folder.ends(2, line).0, "", "{line}");
        let error: Value = serde_json::from_str(&folder.ends(2, &format!("{line} --json")).1).expect("JSON");
        assert_eq!(error["error"]["kind"], "usage");
    }
    assert_has(&folder.ok("--help"), &["rerun", "--config"]);
    assert_has(&folder.refused("check --set oops"), &["--set", "="]);
}

#[test]
fn colour_is_only_for_those_who_ask() {
    let mut folder = Folder::with(&job("a"));
    assert!(!folder.ok("check").contains('\x1b'));
    folder.env.push(("CLICOLOR_FORCE", "1"));
    assert!(folder.ok("check").contains('\x1b'));
    folder.env.push(("NO_COLOR", "1"));
    assert!(!folder.ok("check").contains('\x1b'));
}

#[test]
fn users_text_cannot_steer_the_terminal() {
    let folder = Folder::with("jobDetails:\n  a: { shell: \"echo '\\e[2J\\rgone'; false\", fixedRate: 1h }\n");
    let (output, error) = folder.ends(1, "exec a");
    for text in [folder.ok("check"), output, error, folder.refused("exec \x1b[2J")] {
        assert!(text.contains("[2J") && !text.contains(['\x1b', '\r']), "{text:?}");
    }
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let folder = Folder::with(&job("a"));
    for line in ["next --count 10000", "next --count 10000 --json", "check", "schema", "completions bash", "--help"] {
        let (reader, writer) = std::io::pipe().expect("a pipe");
        drop(reader);
        let output = folder.command(line).stdout(writer).stderr(Stdio::piped()).output().expect("it starts");
        assert_eq!((output.status.code(), &*String::from_utf8_lossy(&output.stderr)), (Some(0), ""), "{line}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_a_failure() {
    let full = std::fs::File::options().write(true).open("/dev/full").expect("/dev/full");
    let output = Folder::empty().command("schema").stdout(full).output().expect("it starts");
    assert_eq!(output.status.code(), Some(1));
    assert_has(&String::from_utf8_lossy(&output.stderr), &["cannot write to standard output"]);
}
