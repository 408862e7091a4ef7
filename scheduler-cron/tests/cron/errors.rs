//! A refusal points at the field and offers the fix.

use scheduler_cron::Cron;

#[test]
fn errors_name_the_field_and_the_fix() {
    for (text, field, fix) in [
        ("0/5 * * * *?", "*?", "`0/5 * * * * ?`"),
        ("0 10,44 14 ? 3 WEB", "WEB", "`WED`"),
        ("0 0 9 ? * TUES", "TUES", "`TUE`"),
        ("0 0 9 1 SEPT ?", "SEPT", "`SEP`"),
        ("0 0 12 * * ？", "？", "`0 0 12 * * ?`"),
        ("0 0 9–17 * * ?", "9–17", "`0 0 9-17 * * ?`"),
        ("\"0 0 12 * * ?\"", "\"0", "`0 0 12 * * ?`"),
        ("0 0, 30 12 * * ?", "0,", "`0 0,30 12 * * ?`"),
        ("0,0,12,*,*,?", "0,0,12,*,*,?", "`0 0 12 * * ?`"),
        ("0 31 12x * * ?", "12x", "0 to 23"),
        ("0 0 24 * * ?", "24", "0 to 23"),
        ("61 * * * *", "61", "0 to 59"),
        ("0 */90 * * * ?", "*/90", "fixedRate"),
        ("0 */60 * * * *", "*/60", "`0`"),
        ("0 12 * * ?", "?", "`0 0 12 * * ?`"),
        ("0 0 12 ? * ?", "?", "`0 0 12 * * ?`"),
        ("0 0 9 * * 1", "1", "`0 0 9 ? * SUN` for Quartz's meaning or `0 0 9 ? * MON` for Spring's"),
        ("0 0 9 * * 1-5", "1-5", "`0 0 9 ? * SUN-THU` for Quartz's meaning or `0 0 9 ? * MON-FRI` for Spring's"),
        ("0 0 9 * * 6L", "6L", "`0 0 9 ? * FRIL` for Quartz's meaning or `0 0 9 ? * SATL` for Spring's"),
        ("0 0 9 * * */2", "*/2", "`0 0 9 ? * SUN,MON,WED,FRI` for Spring's"),
        ("0 0 9 * * 0", "0", "`0 0 9 ? * SUN`"),
        ("0 0 9 * * 9", "9", "SUN-SAT"),
        (
            "0 0 9 11 * WED",
            "WED",
            "`0 0 9 11 * ?` or `0 0 9 ? * WED`; for days that match both, write `0 0 9 11 * +WED`",
        ),
        ("0 0 9 ? * MON-6", "MON-6", "`MON-FRI`"),
        ("0 22-4 * * *", "22-4", "`22-23,0-4`"),
        ("0 0 9 1 1 ? 2036-2030", "2036-2030", "`2030-2036`"),
        ("0 0 9 * * ? * extra words", "extra words", "the fields are"),
        ("@dayly", "@dayly", "`@daily`"),
        ("@reboot", "@reboot", "`at: startup`"),
        ("@every 5m", "@every", "`fixedRate`"),
        ("TZ=UTC 0 0 12 * * ?", "TZ=UTC", "`zone`"),
    ] {
        let error = Cron::parse(text).expect_err(text);
        let help = error.help().expect("a fix");
        assert_eq!(&text[error.span()], field, "{text}: {error}");
        assert!(help.contains(fix), "{text}: {error}");
        assert_eq!(error.to_string(), format!("{}; {help}", error.message()));
    }
}

#[test]
fn an_over_long_expression_is_refused_without_being_echoed() {
    let error = Cron::parse(&format!("{}0 * * * * ?", "0,".repeat(1 << 20))).expect_err("too long");
    assert_eq!(error.message(), "the cron expression is 2097163 bytes long; the limit is 2048");
}

#[test]
fn control_characters_are_spelt_out() {
    let error = Cron::parse("0 0 \u{1b}[2J * * ?").expect_err("not an hour");
    assert_eq!(error.message(), "`\\u{1b}[2J` in the hour field is not valid");
}
