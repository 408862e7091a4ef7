use scheduler_runtime::model::{MisfireInstruction, Schedule};

use crate::support::{Imported, samples, scheduler, with_trigger};

#[test]
fn settings_and_the_job_file_of_their_plugin() {
    let imported = Imported::sample(&["quartz/quartz.properties"]);
    insta::assert_snapshot!(imported.whole());
    assert_eq!(imported.data("billing/invoices")["template"], "Dear ${name}, it's \"due\"");
    assert_eq!(Imported::sample(&["quartz/quartz.properties", "quartz/quartz_data.xml"]).yaml, imported.yaml);
}

#[test]
fn quartz_net() {
    let imported = Imported::sample(&["quartz/dotnet_jobs.xml"]);
    assert_eq!(imported.trigger("nightly").zone.map(|zone| zone.name()), Some("Europe/Berlin"));
    assert_eq!(imported.trigger("nightly").options.misfire_instruction, MisfireInstruction::DoNothing);
    assert_eq!(imported.job("export").target.to_string(), "ExportJob");
    assert_eq!(
        imported.job("export").options.job_data["database"],
        "Server=db;User Id=shop;Password=${DATABASE_PASSWORD:};Pooling=true"
    );
    imported.assert_said("Will differ", "`nightly` meets clock changes in Europe/Berlin");
    imported.assert_said("Will differ", "`monthEnd` differs at a month's end");
}

#[test]
fn quartz_net_refuses_an_unknown_zone_and_minds_no_spaces() {
    let xml = std::fs::read_to_string(samples().join("quartz/dotnet_jobs.xml")).expect("the sample");
    let spaced = Imported::files(&[("a.xml", &xml.replace("W. Europe", "W.\u{a0} Europe"))], &["a.xml"]);
    assert_eq!(spaced.trigger("nightly").zone.map(|zone| zone.name()), Some("Europe/Berlin"));
    assert!(crate::support::refusal(&[("a.xml", &xml.replace("W. Europe", "West"))], &["a.xml"]).contains("a.xml:19:"));
}

#[test]
fn the_layout_of_version_one() {
    let xml = "<quartz><job>
        <job-detail><name>sync</name><group>old</group><job-class>a.Sync</job-class><volatility>false</volatility></job-detail>
        <trigger><simple><name>often</name><repeat-count>-1</repeat-count><repeat-interval>60000</repeat-interval></simple></trigger>
        </job></quartz>";
    let imported = Imported::files(&[("jobs.xml", xml)], &["jobs.xml"]);
    let trigger = imported.trigger("often");
    assert_eq!(
        (trigger.job.as_str(), &trigger.schedule),
        ("old/sync", &Schedule::FixedRate(std::time::Duration::from_secs(60)))
    );
}

#[test]
fn only_schedules_that_meet_a_clock_change_are_said_to_differ() {
    for (cron, zone, said) in [
        ("0 30 2 * * ?", "Europe/Berlin", &["Quartz drops it", "takes the second"][..]),
        ("0 30 1 * * ?", "America/New_York", &["takes the second"]),
        ("0 0/30 * * * ?", "Europe/Berlin", &["leaves one out"]),
        ("0 30 2 ? * MON-FRI", "Europe/Berlin", &[]),
        ("0 0 3 * * ?", "Europe/Berlin", &[]),
        ("0 30 2 * * ?", "Asia/Tokyo", &[]),
    ] {
        let xml = with_trigger("CronTriggerFactoryBean", &format!("p:cronExpression='{cron}'"), "");
        let imported = Imported::files(&[("a.xml", &xml)], &["a.xml", "--zone", zone]);
        let all = ["Quartz drops it", "takes the second", "leaves one out"];
        let found: Vec<_> = all.into_iter().filter(|words| imported.said("Will differ").contains(words)).collect();
        assert_eq!(found, said, "{cron} in {zone}");
        assert_eq!(imported.context.settings.time_zone.map(|zone| zone.name()), Some(zone));
    }
}

#[test]
fn json_has_the_file_and_the_findings() {
    let output = scheduler(&samples(), &["import", "--json", "quartz/quartz_data.xml"]);
    let json: serde_json::Value = serde_json::from_slice(&output.stdout).expect("JSON");
    assert_eq!(json["yaml"], Imported::sample(&["quartz/quartz_data.xml"]).yaml);
    let findings = json["findings"].as_array().expect("an array");
    let deletion = findings.iter().find(|finding| finding["line"] == 4).expect("one for the deletion");
    assert_eq!((&deletion["verdict"], &deletion["file"]), (&"noMeaning".into(), &"quartz/quartz_data.xml".into()));
}
