use scheduler_runtime::model::Target;

use crate::support::{Imported, refusal, scheduler};

fn user_of(imported: &Imported, job: &str) -> Option<String> {
    match &imported.job(job).target {
        Target::Process(process) => process.user.clone(),
        other => panic!("{other} is not a process"),
    }
}

#[test]
fn a_users_own() {
    insta::assert_snapshot!(Imported::sample(&["crontab/user.crontab"]).yaml);
}

#[test]
fn the_systems() {
    insta::assert_snapshot!(Imported::sample(&["crontab/cron.d/shop"]).whole());
}

#[test]
fn either_day_field_is_enough() {
    let imported = Imported::files(&[("tab", "0 9 13 * 5 /bin/remind")], &["tab"]);
    let next =
        scheduler(imported.folder.path(), &["next", "--json", "--after", "2030-01-10T00:00:00Z", "--count", "3"]);
    let fires: serde_json::Value = serde_json::from_slice(&next.stdout).expect("JSON");
    assert_eq!(
        fires["remind"],
        serde_json::json!(["2030-01-11T09:00:00Z", "2030-01-13T09:00:00Z", "2030-01-18T09:00:00Z"])
    );
}

#[test]
fn commands_get_what_cron_would_give_them() {
    for shell in ["/bin/sh", "/bin/bash"] {
        let tab = format!(
            "SHELL={shell}\nWORD = ' ${{HOME}} \"x\" '\n{}",
            r#"* * * * * cat > out; printf '\%s|' "${WORD}" "${UNSET:-d}" 50\% >> out # note%it's $HOME%a\%b\n"#
        );
        let imported = Imported::files(&[("tab", &tab)], &["tab"]);
        let run = scheduler(imported.folder.path(), &["exec", "cat"]);
        assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));
        let written = std::fs::read_to_string(imported.folder.path().join("out")).expect("it ran in the home folder");
        assert_eq!(written, "it's $HOME\na%b\\n\n ${HOME} \"x\" |d|50%|");
    }
}

#[test]
fn passwords_in_a_command_move_to_its_environment() {
    let tab = r#"* * * * * echo mysql -pcorrect-horse --password='correct-horse' "db://me:correct-horse@h" TOKEN=$HOME > out"#;
    let imported = Imported::files(&[("tab", tab)], &["tab"]);
    let run = scheduler(imported.folder.path(), &["exec", "echo", "--set", "properties.ECHO_PASSWORD=a 'b"]);
    assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));
    let written = std::fs::read_to_string(imported.folder.path().join("out")).expect("it ran");
    let home = imported.folder.path().display();
    assert_eq!(written, format!("mysql -pa 'b --password=a 'b db://me:a 'b@h TOKEN={home}\n"));
}

#[test]
fn the_user_column_is_found_or_asked_about() {
    let doubtful = "0 1 * * * backup /srv/run";
    assert!(refusal(&[("tab", doubtful)], &["tab"]).contains("--crontab"));
    assert_eq!(user_of(&Imported::files(&[("tab", doubtful)], &["tab", "--crontab", "user"]), "backup"), None);
    assert_eq!(
        user_of(&Imported::files(&[("cron.d/tab", doubtful)], &["cron.d/tab"]), "run").as_deref(),
        Some("backup")
    );
    let with_root = format!("{doubtful}\n@daily root /srv/other");
    assert_eq!(user_of(&Imported::files(&[("tab", &with_root)], &["tab"]), "run").as_deref(), Some("backup"));
    assert_eq!(user_of(&Imported::files(&[("tab", "0 1 * * * php /srv/run.php")], &["tab"]), "run"), None);
}

#[test]
fn only_wildcard_entries_differ_at_a_clock_change() {
    let tab = "CRON_TZ=Europe/Berlin\n30 2 * * * /bin/fixed\n*/20 2 * * * /bin/wild\n*/20 * * * * /bin/always";
    let imported = Imported::files(&[("tab", tab)], &["tab"]);
    assert_eq!(
        ["`fixed`", "`wild`", "`always`"].map(|job| imported.said("Will differ").contains(job)),
        [false, true, false]
    );
}
