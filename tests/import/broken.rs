//! A broken source gets its line and its cause.

use crate::support::{beans, refusal, scheduler, with_trigger};

#[track_caller]
fn assert_refused(name: &str, text: &str, line: u32, cause: &str) {
    let said = refusal(&[(name, text)], &[name]);
    assert!(said.contains(&format!("{name}:{line}:")) && said.contains(cause), "{said}");
}

#[test]
fn xml_that_does_not_parse() {
    assert_refused("a.xml", "<beans>\n<bean>\n</beans>", 3, "expected 'bean'");
    assert_refused("a.xml", "<beans>\n<bean/>\n", 2, "never closed");
    assert_refused("a.xml", "<beans>\n\n<bean p:x='1'/></beans>", 3, "prefix 'p'");
    assert_refused("a.xml", "<beans>\n<property name='password' value='correct-horse&x'/></beans>", 2, "&amp;");
    assert_refused("a.xml", "<project/>", 1, "neither a Spring context nor");
    assert!(refusal(&[("a.xml", "")], &["a.xml"]).contains("the XML is broken"));
}

#[test]
fn values_that_the_old_scheduler_would_refuse() {
    for (class, attributes, cause) in [
        ("CronTriggerFactoryBean", "p:cronExpression='0 0 25 * * ?'", "25"),
        ("CronTriggerFactoryBean", "p:cronExpression='0 0 9 * * ?' p:timeZone='Europe/Berln'", "Europe/Berlin"),
        ("CronTriggerFactoryBean", "p:cronExpression='0 0 9 * * ?' p:misfireInstruction='4'", "misfire instruction"),
        ("SimpleTriggerFactoryBean", "p:repeatInterval='5s'", "`5s` is not a number"),
        ("SimpleTriggerFactoryBean", "", "interval of 0 ms"),
        ("CronTriggerFactoryBean", "parent='tick'", "circle"),
    ] {
        assert_refused("a.xml", &with_trigger(class, attributes, ""), 2, cause);
    }
    assert_refused(
        "jobs.xml",
        "<job-scheduling-data><schedule>\n<job><name>a</name></job></schedule></job-scheduling-data>",
        2,
        "<job-class>",
    );
    assert_refused("quartz.properties", "\norg.quartz.threadPool.threadCount=many", 2, "`many`");
    assert_refused("application.yml", "a: 1\n---\nspring:\n  quartz: [\n", 4, "");
}

#[test]
fn crontab_lines() {
    assert_refused("tab", "\n61 * * * * /bin/true", 2, "61");
    assert_refused("tab", "* * * * * /bin/true\n* * * * /bin/true", 2, "five time fields");
    assert_refused("tab", "0 0 9 * * ? /bin/true", 1, "five time fields");
    assert_refused("tab", "CRON_TZ=Mars/Olympus\n* * * * * /bin/true", 1, "Mars/Olympus");
    assert_refused("cron.d/tab", "* * * * * /bin/true", 1, "no user");
}

#[test]
fn text_in_another_encoding() {
    let folder = crate::support::folder_with(&[]);
    std::fs::write(folder.path().join("tab"), b"# caf\xe9\n* * * * * /bin/echo caf\xe9").expect("it is written");
    let said = String::from_utf8(scheduler(folder.path(), &["import", "tab"]).stderr).expect("UTF-8");
    assert!(said.contains("tab:2:") && !said.contains("tab:1:") && said.contains("--encoding"), "{said}");
    assert!(
        crate::support::Imported::in_folder(folder.path(), &["tab", "--encoding", "latin1"]).yaml.contains("echo café")
    );
}

#[test]
fn expansion_is_bounded() {
    let wide =
        format!("<!DOCTYPE beans [<!ENTITY a '{}'>]><beans>{}</beans>", "x".repeat(100_000), "&a;".repeat(10_000));
    assert_refused("a.xml", &wide, 1, "entities may expand");
    let levels: String = (1..12).map(|n| format!("<!ENTITY e{n} '{}'>", format!("&e{};", n - 1).repeat(10))).collect();
    assert_refused("a.xml", &format!("<!DOCTYPE beans [<!ENTITY e0 'x'>{levels}]><beans>&e11;</beans>"), 1, "entity");
    assert_refused("a.xml", &format!("<beans>{}{}</beans>", "<a>".repeat(50_000), "</a>".repeat(50_000)), 1, "nested");

    let job = |value| {
        format!(
            "<bean class='Q.JobDetailBean' p:jobClass='A'><property name='jobDataAsMap'><map><entry key='k' {value}/></map></property></bean>"
        )
    };
    let lists: String = (0..40)
        .map(|n| {
            format!(
                "<util:list id='l{n}'><value>{}</value><ref bean='l{m}'/><ref bean='l{m}'/></util:list>",
                "x".repeat(2000),
                m = n + 1
            )
        })
        .collect();
    assert_refused("a.xml", &beans(&(lists + &job("value-ref='l0'"))), 2, "64 MiB");
    let circle = "<util:list id='l'><ref bean='l'/></util:list>".to_owned() + &job("value-ref='l'");
    assert_refused("a.xml", &beans(&circle), 2, "refer to each other");
    let said = refusal(
        &[("a.xml", &beans(&job("value='${a}'"))), ("a.properties", "a=${b}\nb=${a}")],
        &["a.xml", "a.properties"],
    );
    assert!(said.contains("a.properties:") && said.contains("refers to itself"), "{said}");
}

#[test]
fn an_external_entity_is_not_read() {
    let xml = "<!DOCTYPE beans [<!ENTITY more SYSTEM 'more.txt'>]>\n<beans>&more;</beans>";
    let said = refusal(&[("a.xml", xml), ("more.txt", "correct-horse")], &["a.xml"]);
    assert!(said.contains("a.xml:2:") && said.contains("other files are not read"), "{said}");
}

#[test]
fn sources_that_are_absent_or_have_nothing() {
    assert!(refusal(&[], &["gone.xml"]).contains("cannot read gone.xml"));
    assert!(
        refusal(&[("a.xml", "<beans><bean id='dao' class='Dao'/></beans>")], &["a.xml"]).contains("nothing to import")
    );
    assert!(refusal(&[], &["--quartz-db", "oracle://me:correct-horse@localhost/x"]).contains("PostgreSQL or MySQL"));
    assert_eq!(scheduler(&crate::support::samples(), &["import"]).status.code(), Some(2));
}
