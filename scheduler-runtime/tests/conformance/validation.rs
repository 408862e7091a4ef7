use std::time::Duration;

use jiff::civil::{date, time};
use scheduler_runtime::Result;
use scheduler_runtime::model::{
    At, Calendar, Condition, DailyTimeInterval, HttpRequest, JobDetail, Key, MisfireInstruction, Process, Program,
    Retry, Schedule, Target, Trigger, Unit, WhenBusy,
};
use scheduler_runtime::rules::validate;
use serde_json::json;

use crate::support::*;

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(check: fn(&T) -> Result<()>, cases: impl IntoIterator<Item = (&'static str, T)>) {
    for (field, value) in cases {
        let error = check(&value).err().unwrap_or_else(|| panic!("{value:?} was accepted"));
        assert_eq!(error.field().unwrap_or("key"), field, "{error}");
        assert!(error.help().is_some(), "{error}");
    }
}

fn of(schedule: impl Into<Schedule>) -> Trigger {
    Trigger::new("test", schedule)
}

fn after(job: &str, upstream: &[&str]) -> Trigger {
    Trigger::new(job, Schedule::after(upstream.iter().copied(), Condition::Success))
}

#[test]
fn keys() {
    let long = "k".repeat(Key::MAX_LEN + 1);
    let bad = ["", " ", "/name", "group/", "DEFAULT/", "a\nb", "a\0", &long];
    assert_refused(validate::job, bad.map(|key| ("key", JobDetail::new(key, "target"))));
    assert_refused(validate::trigger, bad.map(|key| ("jobDetail", rate(HOUR).for_job(key))));
    for key in ["größe/日報 2", "a/b/c", &long[1..]] {
        validate::trigger(&Trigger::new(key, Schedule::now())).unwrap();
    }
}

#[test]
fn triggers_that_cannot_work() {
    let (early, late) = (at("2030-01-01T00:00"), at("2030-01-02T00:00"));
    let hourly = || DailyTimeInterval::new(1, Unit::Hour);
    let cases = [
        ("fixedRate", rate(Duration::ZERO)),
        ("fixedRate", rate(Duration::from_micros(999))),
        ("fixedDelay", of(Schedule::FixedDelay(Duration::MAX))),
        ("calendarInterval", of(Schedule::calendar_interval(0, Unit::Day))),
        ("calendarInterval", of(Schedule::calendar_interval(u32::MAX, Unit::Year))),
        ("dailyTimeInterval", of(DailyTimeInterval::new(25, Unit::Hour))),
        ("dailyTimeInterval", of(DailyTimeInterval::new(1, Unit::Day))),
        ("dailyTimeInterval", of(hourly().on([]))),
        ("dailyTimeInterval", of(hourly().between(time(22, 0, 0, 0), time(6, 0, 0, 0)))),
        ("endTime", rate(HOUR).start_time(late).end_time(early)),
        ("endTime", rate(HOUR).start_time(late).end_time(date(2030, 1, 1).at(0, 0, 0, 0))),
        ("endTime", of(Schedule::at(late)).end_time(late)),
        ("startTime", of(Schedule::at(late)).start_time(early)),
        ("repeatCount", cron("0 0 9 * * ?").repeat_count(1)),
        ("repeatCount", of(Schedule::now()).repeat_count(1)),
        ("cron", cron("0 0 9 5C * ?")),
        ("calendar", rate(HOUR).calendar("")),
        ("initialDelay", rate(HOUR).initial_delay(Duration::MAX)),
        ("jitter", of(Schedule::At(At::Startup)).jitter(HOUR)),
        ("misfireThreshold", rate(HOUR).misfire_threshold(Duration::ZERO)),
        ("misfireInstruction", cron("0 0 9 * * ?").misfire_instruction(MisfireInstruction::NowWithExistingCount)),
        ("misfireInstruction", after("a", &["b"]).misfire_instruction(MisfireInstruction::DoNothing)),
        ("after", after("a", &[])),
        ("after", after("a", &["b", "DEFAULT/b"])),
        ("after", after("a", &["a"])),
    ];
    assert_refused(validate::trigger, cases);
}

#[test]
fn triggers_that_can() {
    let cases = [
        rate(MILLISECOND).misfire_instruction(MisfireInstruction::DoNothing),
        of(Schedule::now()).misfire_instruction(MisfireInstruction::FireOnceNow).initial_delay(HOUR),
        cron("0 0 9 5C * ?").calendar("holidays").misfire_instruction(MisfireInstruction::FireNow),
        after("a", &["b", "c"]).initial_delay(HOUR),
        // In Los Angeles this end comes after the start.
        rate(HOUR).start_time(at("2030-01-01T12:00")).end_time(date(2030, 1, 1).at(9, 0, 0, 0)),
    ];
    cases.iter().try_for_each(validate::trigger).unwrap();
}

#[test]
fn jobs_that_cannot_work() {
    let job = || JobDetail::new("test", "target");
    let with_env = |name: &str, value: &str| {
        JobDetail::new(
            "test",
            Process { env: [(name.into(), value.into())].into(), ..Program::Shell("true".into()).into() },
        )
    };
    let request = |url: &str, header: &str| {
        let headers = [("X-Note".into(), header.into())].into();
        JobDetail::new("test", HttpRequest { method: "GET".into(), url: url.into(), headers, body: None })
    };
    let cases = [
        ("targetMethod", JobDetail::new("test", "")),
        ("command", JobDetail::new("test", Target::command([""; 0]))),
        ("command", JobDetail::new("test", Target::command(["echo", "a\0b"]))),
        ("shell", JobDetail::new("test", Target::shell(" "))),
        ("env", with_env("A=B", "")),
        ("env", with_env("A", "\0")),
        ("http", request("example.com", "")),
        ("http", request("https://example.com", "a\r\nb")),
        ("retry", job().retry(Retry::attempts(0))),
        ("retry", job().retry(Retry::default().multiplier(f64::NAN))),
        ("retry", job().retry(Retry::default().multiplier(0.5))),
        ("retry", job().retry(Retry::default().backoff(Duration::MAX))),
        ("retry", job().retry(Retry::default().backoff(HOUR).max_backoff(MINUTE))),
        ("timeout", job().timeout(Duration::ZERO)),
        ("expectSuccessWithin", job().expect_success_within(Duration::ZERO)),
        ("whenBusy", job().concurrent(true).when_busy(WhenBusy::Skip)),
        ("jobData", job().data("deep", (0..64).fold(json!(1), |inner, _| json!([inner])))),
    ];
    assert_refused(validate::job, cases);
    [with_env("A", "b"), request("${URL}", "${TOKEN}")].iter().try_for_each(validate::job).unwrap();
}

#[test]
fn job_data_may_be_one_mebibyte() {
    let of_size = |bytes: usize| rate(HOUR).data("a", "x".repeat(bytes - r#"{"a":""}"#.len()));
    validate::trigger(&of_size(1 << 20)).unwrap();
    assert_eq!(validate::trigger(&of_size((1 << 20) + 1)).unwrap_err().field(), Some("jobData"));
}

#[test]
fn calendars_that_cannot_work() {
    let cases = [
        ("days", Calendar::annual([(2, 30)])),
        ("days", Calendar::annual([(255, 255)])),
        ("days", weekends().base(Calendar::monthly([0]))),
        ("cron", cron_calendar("* * * 5C * ?")),
        ("base", (0..64).fold(weekends(), |base, _| weekends().base(base))),
    ];
    assert_refused(validate::calendar, cases);
    validate::calendar(&Calendar::annual([(2, 29)]).base(Calendar::monthly([31]))).unwrap();
}

#[test]
fn cycles() {
    let diamond = [after("b", &["a"]), after("c", &["a"]), after("d", &["b", "c"]), after("A", &["d"])];
    assert_eq!(validate::cycle(&diamond), None);
    let closed = after("a", &["d"]);
    assert_eq!(validate::cycle(diamond.iter().chain([&closed])).unwrap(), ["d", "b", "a"]);

    const LENGTH: usize = 50_000;
    let ring: Vec<_> = (0..LENGTH).map(|job| after(&job.to_string(), &[&((job + 1) % LENGTH).to_string()])).collect();
    assert_eq!(validate::cycle(&ring).unwrap().len(), LENGTH);
    assert_eq!(validate::cycle(&ring[1..]), None);
}
