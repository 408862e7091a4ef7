//! Compares what is imported with what Spring and Quartz themselves make of the same sources.

use std::collections::BTreeSet;
use std::process::Command;
use std::sync::OnceLock;

use scheduler_runtime::model::{Concurrency, Key, MisfireInstruction, Moment, Schedule};
use scheduler_runtime::rules::timetable::Timetable;
use serde_json::json;

use crate::servers::Server;
use crate::support::{Imported, refusal, samples};

/// Not UTC, so that a time in the wrong zone shows.
const JVM_ZONE: &str = "America/New_York";
const JARS: &str = "quartz2 slf4j-api slf4j-nop commons-logging jaxb-api postgresql mariadb-java-client spring3-core \
                    spring3-beans spring3-context spring3-context.support spring3-aop spring3-expression \
                    spring3-transaction spring3-jdbc";

fn succeed(command: &mut Command) -> String {
    let output = command.output().expect("a JDK is installed; see scripts/test");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).expect("UTF-8")
}

fn ask_oracle(arguments: &[&str]) -> String {
    static CLASS_PATH: OnceLock<String> = OnceLock::new();
    let class_path = CLASS_PATH.get_or_init(|| {
        let classes = concat!(env!("CARGO_TARGET_TMPDIR"), "/import-oracle");
        let jars: String = JARS.split(' ').map(|jar| format!("/usr/share/java/{jar}.jar:")).collect();
        let sources = ["Oracle.java", "Shop.java"].map(|name| samples().with_file_name("java").join(name));
        succeed(Command::new("javac").args(["-d", classes, "-cp", &jars]).args(sources));
        format!("{jars}{classes}:{}", samples().join("spring").display())
    });
    let options = [&format!("-Duser.timezone={JVM_ZONE}"), "-XX:TieredStopAtLevel=1", "-cp", class_path, "Oracle"];
    succeed(Command::new("java").args(options).args(arguments))
}

/// The live triggers must be the oracle's, and have its jobs, options and fire times.
fn assert_same(imported: &Imported, oracle: &str) {
    let declarations = &imported.context.declarations;
    let mut unmatched: BTreeSet<_> = declarations
        .triggers
        .values()
        .map(|it| &it.value)
        .filter(|it| it.is_enabled())
        .map(|it| it.key.clone())
        .collect();
    assert!(!unmatched.is_empty());
    for line in oracle.lines() {
        let [key, job, priority, overlaps, recovers, start, fires] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("the oracle said: {line}");
        };
        // The oracle knows a task only by its method.
        let is = |ours: &Key, theirs: &str| *ours == theirs || ours.as_str().ends_with(&format!(".{theirs}"));
        let ours = unmatched.iter().find(|ours| is(ours, key)).cloned().unwrap_or_else(|| panic!("{key} is not live"));
        unmatched.remove(&ours);
        let trigger = imported.trigger(ours.as_str());
        let options = &imported.job(trigger.job.as_str()).options;
        assert!(is(&trigger.job, job), "{key} fires {job}");
        assert_eq!(
            json!([trigger.options.priority, options.concurrent == Concurrency::Unlimited, !options.at_most_once])
                .to_string(),
            format!("[{priority},{overlaps},{recovers}]"),
            "{key}"
        );

        // Both are asked as of the moment at which the original was made.
        let start = Moment::from_millis(start.parse().expect("milliseconds"));
        let is_anchored = trigger.start_time.is_some() || matches!(trigger.schedule, Schedule::At(_));
        let made = if is_anchored {
            Moment::from_millis(0)
        } else {
            start - trigger.options.initial_delay.unwrap_or_default()
        };
        assert!(made <= Moment::from(jiff::Timestamp::now()), "{key} has lost its delay");
        let calendar = trigger.options.calendar.as_ref().map(|name| &*declarations.calendars[name].value);
        let timetable =
            Timetable::new(trigger, trigger.zone.expect("the scheduler's zone"), calendar).expect("a timetable");
        let ours =
            timetable.fires(timetable.begin(made, std::time::Duration::from_secs(60))).take(40).map(Moment::as_millis);
        let mut theirs: Vec<i64> = serde_json::from_str(fires).expect("a list");
        let mut ours: Vec<_> = ours.collect();
        if imported.said("Will differ").contains(&format!("`{}` meets clock changes", trigger.key)) {
            let zone = trigger.zone.expect("a zone");
            let is_clear = |millis: &i64| zone.offset_at(millis / 1000 - 7200) == zone.offset_at(millis / 1000 + 7200);
            [&mut ours, &mut theirs].into_iter().for_each(|fires| fires.retain(is_clear));
            [&mut ours, &mut theirs].into_iter().for_each(|fires| fires.truncate(30));
        }
        assert_eq!(ours, theirs, "{key}");
    }
    assert!(unmatched.is_empty(), "{unmatched:?} would not have fired");
}

#[test]
#[ignore = "needs Java, Spring and Quartz"]
fn files_fire_at_the_same_times() {
    for (kind, file) in
        [("spring", "spring/scheduler.xml"), ("spring", "spring/tasks.xml"), ("jobs", "quartz/quartz_data.xml")]
    {
        let oracle = ask_oracle(&[kind, &samples().join(file).to_string_lossy()]);
        assert_same(&Imported::sample(&[file, "--zone", JVM_ZONE]), &oracle);
    }
}

fn tables_that_quartz_filled(server: &Server, dialect: &str, driver: &str, prefix: &str) {
    let url = server.url();
    let (credentials, address) = url.split_once("://").and_then(|(_, rest)| rest.split_once('@')).expect("a user");
    let (user, password) = credentials.split_once(':').expect("a password");
    let oracle = ask_oracle(&[dialect, &format!("jdbc:{driver}://{address}"), user, password, prefix]);

    let imported = Imported::sample(&["--quartz-db", &url, "--table-prefix", prefix, "--zone", JVM_ZONE]);
    assert_same(&imported, &oracle);
    assert!(imported.yaml.contains(&format!("{user}:${{JOB_STORE_PASSWORD:}}@{address}")), "{}", imported.yaml);
    assert_eq!(imported.data("billing/invoices"), json!({ "greeting": "Grüße = \"${name}\"", "apiToken": "" }));
    assert_eq!(imported.job("billing/invoices").options.description.as_deref(), Some("Bills ${tenant}"));
    assert_eq!(imported.trigger("tenants/acme").options.job_data["tenant"], "acme");
    assert_eq!(imported.trigger("tenants/acme").options.misfire_instruction, MisfireInstruction::DoNothing);
    assert_eq!(imported.trigger("partway").options.repeat_count, Some(1));
    assert!(imported.job("ledger").options.persist_job_data);
    assert!(imported.trigger("tenants/paused").options.disabled && imported.trigger("onWorkdays").options.disabled);
    imported.assert_said("Needs a person", "the data of the job `objects` is a serialized Java object");
    imported.assert_said("Needs a person", "the calendar `holidays` is a serialized Java object");
    assert!(!imported.said("Needs a person").contains("noData"), "{}", imported.report);

    assert!(refusal(&[], &["--quartz-db", &url, "--table-prefix", "OTHER_"]).contains("--table-prefix"));
    assert!(refusal(&[], &["--quartz-db", &url, "--table-prefix", "a b"]).contains("cannot begin"));
    assert!(
        refusal(&[], &["--quartz-db", &url.replace(credentials, "scheduler:correct-horse")]).contains("cannot read")
    );
}

#[test]
#[ignore = "needs Java, Quartz and PostgreSQL"]
fn tables_in_postgres() {
    tables_that_quartz_filled(&Server::postgres(), "postgres", "postgresql", "QRTZ_");
}

#[test]
#[ignore = "needs Java, Quartz and MariaDB"]
fn tables_in_mariadb() {
    tables_that_quartz_filled(&Server::mariadb(), "mysql_innodb", "mariadb", "JOBS_");
}
