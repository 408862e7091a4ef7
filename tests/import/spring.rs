use scheduler_runtime::model::{Concurrency, Schedule, Scope};
use serde_json::json;

use crate::support::{Imported, beans, with_trigger};

const PERSON: &str = "Needs a person";

fn context(xml: &str) -> Imported {
    Imported::files(&[("context.xml", xml)], &["context.xml"])
}

fn cron_of(imported: &Imported, key: &str) -> String {
    match &imported.trigger(key).schedule {
        Schedule::Cron(cron) => cron.as_str().into(),
        other => panic!("{other:?} is not a cron schedule"),
    }
}

#[test]
fn a_context_in_several_files() {
    let imported = Imported::sample(&["spring/scheduler.xml"]);
    insta::assert_snapshot!(imported.whole());
    let named_too = Imported::sample(&["spring/scheduler.xml", "spring/services.xml", "spring/shop.properties"]);
    assert_eq!(named_too.yaml, imported.yaml);
}

#[test]
fn tasks() {
    insta::assert_snapshot!(Imported::sample(&["spring/tasks.xml"]).whole());
}

#[test]
fn legacy_beans_in_gbk() {
    insta::assert_snapshot!(Imported::sample(&["spring/legacy-gbk.xml"]).whole());
}

#[test]
fn boot_says_the_same_in_yaml_and_in_properties() {
    let imported = Imported::sample(&["boot/application.yml"]);
    insta::assert_snapshot!(imported.whole());
    assert_eq!(Imported::sample(&["boot/application.properties"]).context.settings, imported.context.settings);
    assert!(!Imported::sample(&["boot/application.yml", "--profile", "night"]).context.settings.auto_startup);
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let xml = with_trigger("CronTriggerFactoryBean", "p:cronExpression='0 0 9 * * ?' p:description='Grüße'", "");
    let clean = context(&xml).yaml;
    for saved in
        [format!("\u{feff}{xml}"), xml.replace('\n', "\r\n"), format!("\n<?xml version='1.0' encoding='UTF-16'?>{xml}")]
    {
        assert_eq!(context(&saved).yaml, clean);
    }
    let folder = crate::support::folder_with(&[]);
    let utf16: Vec<_> = format!("\u{feff}{xml}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    std::fs::write(folder.path().join("context.xml"), utf16).expect("it is written");
    assert_eq!(Imported::in_folder(folder.path(), &["context.xml"]).yaml, clean);
}

#[test]
fn an_expression_may_have_a_line_of_its_own() {
    let xml = with_trigger(
        "CronTriggerBean",
        "parent='daily'",
        "<bean id='daily' abstract='true'>
        <property name='cronExpression'><value>\n\t0 0 9 * * ?\n</value></property></bean>",
    );
    assert_eq!(cron_of(&context(&xml), "tick"), "0 0 9 * * ?");
}

#[test]
fn text_stays_text() {
    let texts = [
        "${never.set}",
        "${",
        "$${x}",
        "$",
        "a: b # c",
        "'",
        "\"\\",
        " 007 ",
        "true",
        "1e3",
        "null",
        "",
        "*a",
        "\u{85}\u{2028}\n\t",
    ];
    let entry = |(index, text)| format!("<entry key='k{index}'><value><![CDATA[{text}]]></value></entry>");
    let entries: String = texts.iter().enumerate().map(entry).collect();
    let imported = context(&beans(&format!(
        "<bean id='job' class='Q.JobDetailFactoryBean' p:jobClass='Work' p:name='a: b/${{' p:description='${{ and \"'>
           <property name='jobDataAsMap'><map>{entries}<entry key='&lt;&lt;' value='x'/></map></property></bean>
         <bean id='tick' class='Q.CronTriggerBean' p:jobDetail-ref='job' p:cronExpression='0 0 9 * * ?'/>"
    )));
    let key = imported.trigger("tick").job.as_str();
    assert_eq!(key, "DEFAULT/a: b/${");
    assert_eq!(imported.job(key).options.description.as_deref(), Some("${ and \""));
    let data = imported.data(key);
    texts.iter().enumerate().for_each(|(index, text)| assert_eq!(data[format!("k{index}")], *text));
    assert_eq!(data["<<"], "x");
}

#[test]
fn passwords_become_placeholders() {
    let xml = beans(
        "<bean id='job' class='Q.JobDetailFactoryBean' p:jobClass='Work'><property name='jobDataAsMap'><props>
           <prop key='ftpPassword'>correct-horse</prop><prop key='login'>me:${db.password}</prop>
           <prop key='feed'>https://me:correct-horse@example.com/a</prop><prop key='passwordExpiryDays'>90</prop>
         </props></property></bean>",
    );
    let imported =
        Imported::files(&[("a.xml", &xml), ("a.properties", "db.password=correct-horse")], &["a.xml", "a.properties"]);
    let expected = json!({
        "ftpPassword": "${FTP_PASSWORD:}", "login": "me:${DB_PASSWORD:}",
        "feed": "https://me:${FEED_PASSWORD:}@example.com/a", "passwordExpiryDays": "90",
    });
    assert_eq!(json!(imported.job("job").options.job_data), expected);
}

#[test]
fn a_trigger_that_cannot_be_read_whole_never_fires() {
    for (class, attributes, cause) in [
        ("CronTriggerFactoryBean", "p:cronExpression='${nightly.cron}'", "`${nightly.cron}` has no value"),
        ("CronTriggerFactoryBean", "p:cronExpression='0 0 ${hour} * * ?'", "`${hour}` has no value"),
        ("CronTriggerFactoryBean", "p:cronExpression='#{plan.next()}'", "only Java can tell"),
        (
            "CronTriggerFactoryBean",
            "p:cronExpression='0 0 9 * * ?' p:timeZone-ref='zone'",
            "`zone` is not in these files",
        ),
        (
            "CronTriggerFactoryBean",
            "p:cronExpression='0 0 9 * * ?' p:calendarName='holidays'",
            "the calendar `holidays`",
        ),
        ("SimpleTriggerFactoryBean", "p:repeatInterval='${every}'", "`${every}` has no value"),
    ] {
        let imported = context(&with_trigger(class, attributes, ""));
        assert!(!imported.trigger("tick").is_enabled(), "{attributes}");
        imported.assert_said(PERSON, cause);
        assert!(imported.yaml.contains(cause), "{}", imported.yaml);
    }
}

#[test]
fn the_first_configurer_wins_and_a_named_file_wins_over_it() {
    let configurers = "<context:property-placeholder location='classpath:a.properties, classpath:b.properties'/>
        <bean class='shop.SecretPlaceholderConfigurer' p:location='/WEB-INF/c.properties'/>";
    let xml =
        with_trigger("CronTriggerFactoryBean", "p:cronExpression='${second} ${minute} ${hour} * * ?'", configurers);
    let files = [
        ("WEB-INF/spring/jobs.xml", xml.as_str()),
        ("WEB-INF/classes/a.properties", "second=1\nminute=1"),
        ("WEB-INF/classes/b.properties", "minute=2"),
        ("WEB-INF/c.properties", "minute=3\nhour=3"),
        ("production.properties", "second=4"),
    ];
    assert_eq!(cron_of(&Imported::files(&files, &[files[0].0]), "tick"), "1 2 3 * * ?");
    assert_eq!(cron_of(&Imported::files(&files, &[files[0].0, files[4].0]), "tick"), "4 2 3 * * ?");
}

#[test]
fn imports_may_be_patterns_or_circles_and_are_never_fetched() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").expect("a free port");
    listener.set_nonblocking(true).expect("it can poll");
    let remote = format!("http://{}", listener.local_addr().expect("an address"));
    let root = beans(&format!(
        "<import resource='classpath*:jobs/*.xml'/><import resource='{remote}/more.xml'/><import resource='gone.xml'/>"
    ));
    let root = format!("<!DOCTYPE beans SYSTEM '{remote}/beans.dtd'>{root}");
    let inner =
        with_trigger("CronTriggerFactoryBean", "p:cronExpression='0 0 9 * * ?'", "<import resource='../root.xml'/>");
    let imported = Imported::files(&[("root.xml", &root), ("jobs/one.xml", &inner)], &["root.xml"]);
    assert!(imported.trigger("tick").is_enabled());
    imported.assert_said(PERSON, "more.xml` is not fetched");
    imported.assert_said(PERSON, "`gone.xml` was not found");
    assert!(listener.accept().is_err());
}

#[test]
fn only_what_a_running_scheduler_lists_is_live() {
    let triggers = "<bean id='job' class='Q.JobDetailFactoryBean' p:jobClass='Work'/>
        <bean id='a' class='Q.CronTriggerFactoryBean' p:jobDetail-ref='job' p:cronExpression='0 0 1 * * ?'/>
        <bean id='b' class='Q.CronTriggerFactoryBean' p:jobDetail-ref='job' p:cronExpression='0 0 2 * * ?'/>";
    let scheduler = |attributes| format!("<bean class='Q.SchedulerFactoryBean' {attributes}/>");
    for (schedulers, live) in [
        (String::new(), [false, false]),
        (scheduler("p:triggers-ref='b'"), [false, true]),
        (scheduler("autowire='byType'"), [true, true]),
        (scheduler("p:triggers-ref='a'") + &scheduler("p:triggers-ref='b' p:autoStartup='false'"), [true, false]),
        (format!("<beans profile='production'>{}</beans>", scheduler("p:triggers-ref='a'")), [false, false]),
        (format!("<beans profile='!test'>{}</beans>", scheduler("p:triggers-ref='a'")), [true, false]),
    ] {
        let imported = context(&beans(&format!("{triggers}{schedulers}")));
        assert_eq!(["a", "b"].map(|key| imported.trigger(key).is_enabled()), live, "{schedulers}");
        assert!(imported.context.settings.auto_startup);
    }
}

#[test]
fn two_schedulers_keep_their_triggers_of_one_name() {
    let scheduler = |hour| {
        format!(
            "<bean class='Q.SchedulerFactoryBean'><property name='triggers'>
               <bean class='Q.CronTriggerFactoryBean' p:name='tick' p:cronExpression='0 0 {hour} * * ?'><property name='jobDetail'>
                 <bean class='Q.JobDetailFactoryBean' p:name='job' p:jobClass='v{hour}.Work'/></property></bean></property></bean>"
        )
    };
    let imported = context(&beans(&(scheduler(1) + &scheduler(2))));
    assert_eq!([cron_of(&imported, "tick"), cron_of(&imported, "tick-2")], ["0 0 1 * * ?", "0 0 2 * * ?"]);
    assert_eq!(imported.job(imported.trigger("tick-2").job.as_str()).target.to_string(), "Work2");
    assert_eq!(imported.context.settings.max_concurrent_jobs, 20);
}

#[test]
fn a_database_that_is_not_named_never_becomes_memory() {
    for source in [
        "<bean id='db' class='JndiObjectFactoryBean' p:jndiName='jdbc/db'/>",
        "<bean id='db' class='Pool' p:url='jdbc:oracle:thin:@db:1521:x'/>",
        "",
    ] {
        let tasks = "<task:scheduled-tasks><task:scheduled ref='cache' method='refresh' fixed-delay='5000'/></task:scheduled-tasks>";
        let imported =
            context(&beans(&format!("{source}<bean class='Q.SchedulerFactoryBean' p:dataSource-ref='db'/>{tasks}")));
        assert!(imported.context.settings.job_store.url.contains(".invalid"), "{}", imported.yaml);
        imported.assert_said(PERSON, "JOB_STORE_URL");
        let task = &imported.job("cache.refresh").options;
        assert_eq!((task.scope, task.concurrent), (Scope::Node, Concurrency::Forbidden));
    }
}

#[test]
fn a_store_user_from_the_environment_stays_a_placeholder() {
    let text = "spring.quartz.job-store-type=jdbc\nspring.datasource.url=jdbc:mysql://db/shop\nspring.datasource.username=${DB_USER}";
    let imported = Imported::files(&[("a.properties", text)], &["a.properties"]);
    assert!(imported.yaml.contains("mysql://${DB_USER:}@db/shop"), "{}", imported.yaml);
}

#[test]
fn what_is_not_carried_over_is_said() {
    let more = "<task:annotation-driven/><bean id='audit' class='org.quartz.listeners.JobChainingJobListener'/><bean id='dao' class='shop.Dao'/>";
    let imported = context(&with_trigger(
        "CronTriggerBean",
        "p:cronExpression='0 0 9 * * ?' p:triggerListenerNames='audit'",
        more,
    ));
    for thing in ["@Scheduled", "`audit`", "`triggerListenerNames`"] {
        imported.assert_said(PERSON, thing);
    }
    imported.assert_said("No meaning", "`dao`");
}

#[test]
fn ten_thousand_beans() {
    let numbers = || 0..3334;
    let set = |n| {
        format!(
            "<bean id='s{n}' class='shop.Service{n}'/>
             <bean id='j{n}' class='Q.MethodInvokingJobDetailFactoryBean' p:targetObject-ref='s{n}' p:targetMethod='run'/>
             <bean id='t{n}' class='Q.CronTriggerFactoryBean' p:jobDetail-ref='j{n}' p:cronExpression='0 {} 3 * * ?'/>",
            n % 60
        )
    };
    let listed: String = numbers().map(|n| format!("<ref bean='t{n}'/>")).collect();
    let scheduler = format!(
        "<bean class='Q.SchedulerFactoryBean'><property name='triggers'><list>{listed}</list></property></bean>"
    );
    let imported = context(&beans(&(numbers().map(set).collect::<String>() + &scheduler)));
    assert_eq!(imported.context.declarations.triggers.values().filter(|it| it.value.is_enabled()).count(), 3334);
}
