//! `${name:default}`, and the secrets behind it.

use scheduler_runtime::Secrets;
use scheduler_runtime::model::{Key, Target};
use serde_json::json;

use crate::support::{Folder, MAIN, assert_mentions, job, trigger};

#[test]
fn the_environment_comes_first_then_properties_then_the_default() {
    let context = Folder::yaml(
        r#"
properties: { a.b: file, c: { d: "<${a.b}>" }, user: me, which: a, port: "${port:80}" }
scheduler.context:
  values: ["${a.b}", "${c.d}", "${none:x:y}", "${none:}", "${none:${user}}", "${${which}.b}", "${port}", "${raw}"]
  others: ["$${a.b}", "$$ and $x", "${none:{a}}", "${none:-}", "${none:-1}"]
jobDetails: { a: { targetMethod: a, fixedRate: "${rate}", enabled: "${on:no}" } }"#,
    )
    .env("A_B", "env")
    .env("USER", "root")
    .env("raw", "${a.b}")
    .env("rate", "1500")
    .load();
    assert_eq!(context.settings.context["values"], json!(["env", "<env>", "x:y", "", "me", "env", "80", "${a.b}"]));
    assert_eq!(context.settings.context["others"], json!(["${a.b}", "$$ and $x", "{a}", "-", "-1"]));
    assert_eq!(trigger(&context, "a")["fixedRate"], "1s 500ms");
    assert_eq!(job(&context, "a")["enabled"], false);
}

#[test]
fn a_value_cannot_add_structure() {
    let context = Folder::yaml("scheduler:\n  application: ${name}").env("name", "a, instanceName: [b]").load();
    assert_eq!(context.settings.application, "a, instanceName: [b]");
}

#[test]
fn what_a_job_is_handed_is_stored_as_written_and_resolved_to_run() {
    let context = Folder::yaml(
        r#"
jobDetails:
  a: { command: [curl, "${KEY}", "$${KEY}"], workingDirectory: /, jobData: { deep: [{ key: "${KEY}" }] } }
  b: { shell: "echo ${KEY} ${UNSET}", env: { K: "${KEY}" } }
  c: { http: { url: "http://h/${KEY}", headers: { K: "${KEY}" }, body: "${KEY}" } }
listeners: { l: { class: command, properties: { shell: "echo ${UNSET}", user: "${KEY}", workingDirectory: / } } }"#,
    )
    .env("KEY", "open-sesame")
    .load();
    assert!(!format!("{:?}", context.declarations).contains("open-sesame"));
    assert_eq!(context.secrets.mask("open-sesame"), "******");
    assert_eq!(
        json!(context.listeners[0].properties),
        json!({ "shell": "echo ${UNSET}", "user": "open-sesame", "workingDirectory": "/" })
    );

    let secrets = Secrets::default();
    let declared = |key| &context.declarations.jobs[&Key::from(key)].value;
    let resolved = |key| context.placeholders.resolve_target(&declared(key).target, &secrets).unwrap();
    assert_eq!(resolved("a").to_string(), "curl open-sesame ${KEY}");
    assert_eq!(resolved("b").to_string(), "echo ${KEY} ${UNSET}");
    assert!(matches!(resolved("b"), Target::Process(process) if process.env["K"] == "open-sesame"));
    assert_eq!(format!("{:?}", resolved("c")).matches("open-sesame").count(), 3);
    let data = context.placeholders.resolve_data(&declared("a").options.job_data, &secrets).unwrap();
    assert_eq!(data["deep"], json!([{ "key": "open-sesame" }]));
    assert_eq!(secrets.mask("open-sesame"), "******");
    assert!(context.placeholders.resolve_target(&Target::command(["${ON_ANOTHER_NODE}"]), &secrets).is_err());
}

#[test]
fn the_variables_behind_the_store_and_the_token_are_hidden() {
    let context = Folder::yaml(
        "properties: { db: 'postgres://app:${DB_PW}@${db.host}/jobs' }
scheduler: { jobStore.url: '${db}', admin.token: '${ADMIN}', application: '${APP}' }",
    )
    .env("DB_PW", "swordfish")
    .env("DB_HOST", "db.internal")
    .env("ADMIN", "let-me-in\n")
    .env("APP", "billing-app")
    .load();
    assert_eq!(context.secrets.hidden_variables(), ["ADMIN", "DB_HOST", "DB_PW"]);
    assert_eq!(
        context.secrets.mask("swordfish let-me-in billing-app db.internal"),
        "****** ****** billing-app db.internal"
    );
}

#[test]
fn variables_that_every_program_needs_are_neither_hidden_nor_masked() {
    let yaml = "scheduler.jobStore.url: sqlite:${HOME}/jobs.db\njobDetails: { a: { command: [ls, '${PWD}'] } }";
    let secrets = Folder::yaml(yaml).env("HOME", "/home/app").env("PWD", "/srv/billing").load().secrets;
    assert_eq!(secrets.hidden_variables(), [""; 0]);
    assert_eq!(secrets.mask("/home/app /srv/billing"), "/home/app /srv/billing");
}

#[test]
fn no_error_quotes_a_secret() {
    for (name, text) in [
        (MAIN, "scheduler: { admin: { token: hunter2, lisen: x } }"),
        (MAIN, "scheduler:\n  admin:\n    token: *hunter2"),
        (MAIN, "scheduler:\n  admin:\n    token: @hunter2"),
        (MAIN, "scheduler:\n  admin:\n    token: \"hunter2"),
        (MAIN, "scheduler:\n  admin:\n    tokn: hunter2"),
        (MAIN, "scheduler:\n  admin: token:hunter2"),
        (MAIN, "scheduler:\n  admin: { token:hunter2 }"),
        (MAIN, "scheduler:\n  admin:\n\ttoken: hunter2"),
        (MAIN, "scheduler: { admin: { token: '${TOKEN:hunter2}' } }"),
        (MAIN, "scheduler: { admin: { token: '${TOKEN:-hunter2}' } }"),
        (MAIN, "scheduler.jobStore: { url: 'postgress://app:hunter2@db/x' }"),
        (MAIN, "scheduler.jobStore: { ulr: 'postgres://app:hunter2@db/x' }"),
        (MAIN, "scheduler.jobStore: { url: 'postgres//app:hunter2@db/x' }"),
        (MAIN, "scheduler.jobStore: { url: 'postgres://app:my hunter2@db/x', tablePrefix: 1 }"),
        (MAIN, "jobDetails: { a: { shell: x, env: { PGPASSWORD: hunter2 }, timeout: 5 } }"),
        (MAIN, "jobDetails: { a: { http: { url: x, headers: { Authorization: Bearer hunter2 } } } }"),
        (MAIN, "jobDetails: { a: { shell: x, env: { A: '${KEY}' }, timeout: '${KEY}' } }"),
        ("a.toml", "[scheduler.admin]\ntoken = hunter2"),
        ("a.toml", "scheduler = { admin = { token = 'hunter2', lisen = 1 } }"),
        ("a.properties", "org.quartz.dataSource.a.password hunter2\\u12"),
        ("a.properties", "org.quartz.dataSource.a.password=x\norg.quartz.dataSource.a.password=hunter2"),
        (
            "a.properties",
            "org.quartz.jobStore.dataSource=a\norg.quartz.dataSource.a.URL=jdbc:oracle:thin:app/hunter2@db",
        ),
    ] {
        let refusal = Folder::new(&[(name, text)]).env("KEY", "hunter2").try_load().expect_err(text);
        let shown = format!("{refusal}\n{}", serde_json::to_string(&refusal.diagnostics).unwrap());
        assert!(!shown.contains("hunter2"), "{shown}");
    }
    let errors = Folder::yaml("{}").set("scheduler.admin.token.x=hunter2").errors();
    assert_mentions(&errors, "scheduler.admin.token.x=******");
}
