//! What people get wrong, and what they are told.

use crate::support::{Folder, MAIN};

/// One snapshot of each mistake's name and errors.
fn told(file: &str, mistakes: &[(&str, &str)]) -> String {
    let tell = |(name, text): &(&str, &str)| {
        let folder = Folder::new(&[(file, text)]);
        let diagnostics = folder.try_load().expect_err(name).diagnostics;
        assert!(
            diagnostics.iter().all(|error| error.location.is_some() && error.help.is_some()),
            "{name}: {diagnostics}"
        );
        format!("===== {name}\n{}\n", folder.relative(diagnostics))
    };
    mistakes.iter().map(tell).collect::<Vec<_>>().join("\n")
}

/// The same, for lines of a job that has a target.
fn told_of_job(mistakes: &[(&str, &str)]) -> String {
    let in_job = |lines: &str| {
        format!("jobDetails:\n  backup:\n    shell: ./backup.sh\n    {}\n", lines.replace('\n', "\n    "))
    };
    let texts: Vec<_> = mistakes.iter().map(|(_, lines)| in_job(lines)).collect();
    told(MAIN, &mistakes.iter().zip(&texts).map(|((name, _), text)| (*name, text.as_str())).collect::<Vec<_>>())
}

#[test]
fn yaml_syntax() {
    let errors = told(
        MAIN,
        &[
            ("unquoted */5", "jobDetails:\n  a:\n    shell: x\n    cron: */5 * * * * # often\n"),
            ("unquoted stars", "jobDetails:\n  a:\n    shell: x\n    cron: * * * * *\n"),
            ("unquoted @daily", "jobDetails:\n  a:\n    shell: x\n    cron: @daily\n"),
            ("unquoted dash", "jobDetails:\n  a:\n    shell: x\n    cron: -\n"),
            ("star in braces", "jobDetails:\n  a: { shell: x, cron: */5 * * * * }\n"),
            ("comma in braces", "jobDetails:\n  a: { shell: x, cron: 0 0 9,17 * * ? }\n"),
            ("placeholder in braces", "scheduler:\n  jobStore: { url: ${DATABASE_URL} }\n"),
            ("tab", "jobDetails:\n  a:\n\tshell: x\n"),
            ("uneven indentation", "jobDetails:\n  a:\n    shell: x\n   cron: '@daily'\n"),
            ("too far indented", "jobDetails:\n  a:\n    shell: x\n      cron: '@daily'\n"),
            ("no space after the colon", "jobDetails:\n  a:\n    shell:x\n"),
            ("no colon", "jobDetails:\n  a:\n    shell: x\n    cron '@daily'\n    timeout: 1s\n"),
            ("colon in a value", "jobDetails:\n  a:\n    shell: echo note: done\n"),
            ("quoted program", "jobDetails:\n  a:\n    shell: \"$HOME/run\" --now\n"),
            ("shell test", "jobDetails:\n  a:\n    shell: [ -f x ] && rm x\n"),
            ("negated shell", "jobDetails:\n  a:\n    shell: ! test -f lock\n"),
            ("open quote", "jobDetails:\n  a:\n    shell: \"x\n    timeout: 1s\n"),
            ("open bracket", "jobDetails:\n  a:\n    command: [a, b\n    timeout: 1s\n"),
            ("Windows path", "jobDetails:\n  a:\n    shell: \"C:\\Users\\run.cmd\"\n"),
            ("unknown alias", "jobDetails:\n  a:\n    <<: *defaults\n"),
            ("second document", "scheduler: {}\n---\njobDetails: {}\n"),
            ("empty file", "# nothing yet\n"),
            ("no-break space", "jobDetails:\n  a:\n    shell:\u{a0}x\n"),
            ("curly quotes", "jobDetails:\n  a:\n    shell: x\n    timeout: “5s”\n"),
            ("Markdown fence", "```yaml\njobDetails: {}\n```\n"),
            ("merge conflict", "jobDetails:\n<<<<<<< HEAD\n  a: { shell: x }\n=======\n"),
        ],
    );
    insta::assert_snapshot!(errors);
}

#[test]
fn yaml_keys() {
    let errors = told(
        MAIN,
        &[
            ("misspelt key", "jobDetails:\n  a:\n    comand: [x]\n"),
            ("another scheduler's section", "jobs:\n  a: { shell: x }\n"),
            ("key at the wrong depth", "scheduler:\n  threadCount: 5\ntimeZone: UTC\n"),
            ("job keys not indented", "jobDetails:\n  a:\n  shell: x\n"),
            ("list of jobs", "jobDetails:\n  - name: a\n    shell: x\n"),
            ("repeated job", "jobDetails:\n  a: { shell: x }\n  DEFAULT/a: { shell: y }\n"),
            ("repeated key", "jobDetails:\n  a:\n    shell: x\n    fixedRate: 1s\n    fixed-rate: 2s\n"),
            ("no target", "jobDetails:\n  hartbeat:\n    fixedRate: 1s\n"),
            ("command as one line", "jobDetails:\n  a:\n    command: pg_dump -f x\n"),
            (
                "unknown job",
                "jobDetails:\n  reports/purge: { shell: x }\ntriggers:\n  t: { jobDetail: purge, at: now }\n",
            ),
            ("trigger without a job", "triggers:\n  t: { at: now }\n"),
            ("trigger declared twice", "jobDetails:\n  a: { shell: x, at: now }\ntriggers:\n  a: { at: startup }\n"),
            ("circle of jobs", "jobDetails:\n  a: { shell: x, after: [b] }\n  b: { shell: x, after: [a] }\n"),
            ("circle of calendars", "calendars:\n  a: { kind: monthly, days: [1], base: a }\n"),
            ("calendar of the wrong kind", "calendars:\n  a: { kind: weekly, days: [SAT] }\n"),
            ("ambiguous date", "calendars:\n  a: { kind: holiday, dates: [2030-01-02, 01/02/2030] }\n"),
            ("unknown event", "listeners:\n  a: { class: log, events: [jobFaild], jobs: [report*] }\n"),
            ("missing import", "imports: [jobs.yaml]\ntriggers:\n  t: { jobDetail: imported, at: now }\n"),
            ("admin without a store", "scheduler:\n  admin: { listen: 8080 }\n"),
            ("open admin", "scheduler:\n  jobStore: { url: memory }\n  admin: { listen: 0.0.0.0:8080 }\n"),
            ("empty token", "scheduler:\n  jobStore: { url: memory }\n  admin: { token: '${TOKEN:}' }\n"),
            ("store without a scheme", "scheduler:\n  jobStore: { url: jobs.db }\n"),
            ("hasty timeout", "scheduler:\n  jobStore: { clusterCheckinInterval: 10s, clusterTimeout: 15s }\n"),
            ("property that uses itself", "properties: { a: '${b}', b: '${a}' }\nscheduler:\n  application: ${a}\n"),
        ],
    );
    insta::assert_snapshot!(errors);
}

#[test]
fn yaml_values() {
    let errors = told_of_job(&[
        ("hour out of range", "cron: \"0 0 24 * * ?\""),
        ("ambiguous weekday", "cron: 0 0 9 * * 1"),
        ("unknown zone", "cron: '@daily'\nzone: Europe/Berln"),
        ("no unit", "timeout: 30"),
        ("no value", "cron:"),
        ("zero rate", "fixedRate: 0s"),
        ("time without a date", "at: 09:00"),
        ("two schedules", "cron: '@daily'\nfixedRate: 1h"),
        ("two targets", "targetMethod: backup"),
        ("zone without a schedule", "zone: UTC"),
        ("retry as a number", "retry: 3"),
        ("backoff beyond its limit", "retry:\n  backoff: 1h\n  maxBackoff: 1m"),
        ("unknown word", "whenBusy: queue\nenabled: maybe"),
        ("durable", "durability: true"),
        ("unknown calendar", "at: now\ncalendar: holidays"),
        ("unknown upstream", "after: [backups]"),
        ("interval without a unit", "calendarInterval: { interval: 2 }"),
        ("unresolved placeholder", "env:\n  REGION: ${app.region}"),
        ("shell's default", "timeout: ${LIMIT:-one hour}"),
        ("open placeholder", "timeout: ${LIMIT"),
        ("home folder", "workingDirectory: ~/backups"),
        ("all in one pass", "cron: */5 * * * *\ntimout: 5s\nzone: Mars\ndescription: a: b\nscope: everywhere"),
    ]);
    insta::assert_snapshot!(errors);
}

#[test]
fn toml() {
    let errors = told(
        "applicationContext.toml",
        &[
            ("unquoted text", "[jobDetails.a]\nshell = 'x'\nfixedRate = 30s\ncron = */5 * * * *\n"),
            ("YAML habits", "[jobDetails.a]\nshell: 'x'\n"),
            ("slash in a name", "[jobDetails.reports/purge]\nshell = 'x'\n"),
            ("repeated table", "[jobDetails.a]\nshell = 'x'\n[jobDetails.a]\nshell = 'y'\n"),
            ("array of tables", "[[jobDetails]]\nname = 'a'\n"),
            ("dot in a name", "[jobDetails.Reports.send_daily]\ncron = '@daily'\n"),
            ("top-level key below a table", "[scheduler]\ntimeZone = 'UTC'\nimports = ['a.toml']\n"),
            ("null", "[jobDetails]\na = null\n"),
            ("keys and values", "[jobDetails.a]\nshel = 'x'\ncron = '0 61 * * * ?'\ntimeout = 30\n"),
        ],
    );
    insta::assert_snapshot!(errors);
}

#[test]
fn properties() {
    let errors = told(
        "quartz.properties",
        &[
            ("misspelt key", "org.quartz.threadPool.threadCont = 5\n"),
            ("foreign key", "spring.datasource.url = jdbc:postgresql://db/jobs\n"),
            ("comment after a value", "org.quartz.threadPool.threadCount = 5 # enough\n"),
            ("repeated key", "org.quartz.scheduler.instanceName = a\norg.quartz.scheduler.instanceName = b\n"),
            ("backslash", "org.quartz.context.key.home = C:\\users\n"),
            ("JNDI", "org.quartz.jobStore.dataSource = a\norg.quartz.dataSource.a.jndiURL = java:/jobs\n"),
            ("other database", "org.quartz.jobStore.dataSource = a\norg.quartz.dataSource.a.URL = jdbc:h2:mem:jobs\n"),
            (
                "cluster in memory",
                "org.quartz.jobStore.class = org.quartz.simpl.RAMJobStore\norg.quartz.jobStore.isClustered = true\n",
            ),
            ("XML jobs", "org.quartz.plugin.jobs.class = org.quartz.plugins.xml.XMLSchedulingDataProcessorPlugin\n"),
            ("RMI", "org.quartz.scheduler.rmi.export = true\n"),
        ],
    );
    insta::assert_snapshot!(errors);
}

#[test]
fn overrides_and_profiles() {
    let folder = || Folder::yaml("jobDetails: { a: { command: [x] } }");
    let errors = [
        folder().set("scheduler.threadPool.threadCont=5").errors(),
        folder().set("jobDetails[a].cron=0 0 25 * * ?").errors(),
        folder().set("jobDetails[a].command[0]=y").errors(),
        folder().set("scheduler..application=y").errors(),
        folder().profile("prdo").errors(),
    ];
    insta::assert_snapshot!(errors.join("\n\n"));
}

#[test]
fn errors_serialize_with_their_place() {
    let folder = Folder::yaml("scheduler: { application: é, instanceName: é, timeZone: [] }");
    let json = serde_json::to_value(folder.try_load().unwrap_err().diagnostics).unwrap();
    let error = &json[0];
    assert_eq!((&error["severity"], &error["line"], &error["column"]), (&"error".into(), &1.into(), &57.into()));
    assert!(["message", "help", "file", "sourceLine"].iter().all(|key| error[key].is_string()), "{error}");
}
